"""Numbers that are exact but too long to write out, such as 1000000**1000000."""

from collections.abc import Mapping
from typing import Any

import sympy as sp

from snmlsym.balls.named import LowerGamma, UpperGamma
from snmlsym.balls.nodes import Enclosed
from snmlsym.balls.programs import RULES, evaluate

MOST_BITS = 100_000
MOST_WRITTEN = 100  # the order of an incomplete gamma function, which SymPy writes out at half a whole one
_INCOMPLETE = {sp.lowergamma: LowerGamma, sp.uppergamma: UpperGamma}


class Large(Enclosed, sp.Function):
    """A positive number that is too long to multiply out. `enclose`, `float` and `evalf` give its digits."""

    kind: Any
    is_positive = is_finite = True

    @property
    def held(self) -> sp.Expr:
        return self.kind(*self.args, evaluate=False)

    def _sympystr(self, printer: Any) -> str:
        return f"({printer._print(self.held)})"

    def _latex(self, printer: Any, exp: str | None = None) -> str:
        return printer._print(self.held) if exp is None else rf"\left({printer._print(self.held)}\right)^{{{exp}}}"


class LargePower(Large):
    kind = sp.Pow

    def _latex(self, printer: Any, exp: str | None = None) -> str:
        """SymPy's printer would multiply out a negative power of a fraction."""
        base, exponent = map(printer._print, self.args)
        power = rf"{base}^{{{exponent}}}" if self.args[0].is_Integer else rf"\left({base}\right)^{{{exponent}}}"
        return power if exp is None else rf"\left({power}\right)^{{{exp}}}"


class LargeGamma(Large):
    kind = sp.gamma


for _node in (LargePower, LargeGamma):
    RULES[_node] = lambda node, *_: evaluate(node.held, {})


def substituted(expr: sp.Expr, values: Mapping[sp.Symbol, sp.Expr]) -> sp.Expr:
    """`expr.xreplace(values)`, leaving powers and factorials of more than `MOST_BITS` bits unevaluated.

    >>> n = sp.Symbol("n")
    >>> substituted(n**n / sp.factorial(n), {n: sp.Integer(10**9)})
    (1000000000**1000000000)/(gamma(1000000001))
    """
    if not expr.args or not isinstance(expr, sp.Add | sp.Mul | sp.Pow | sp.Function) or isinstance(expr, sp.Piecewise):
        return expr.xreplace(values)
    parts = [substituted(part, values) for part in expr.args]
    if isinstance(expr, sp.exp):
        return exponential(parts[0])
    counts = isinstance(expr, sp.gamma | sp.factorial | sp.binomial) and all(n.is_Rational and n.p >= 0 for n in parts)
    if counts and int(top := parts[0]) * int(top).bit_length() > MOST_BITS:
        if len(parts) == 1:
            return LargeGamma(top + int(isinstance(expr, sp.factorial)))
        if min(parts[1], top - parts[1]) > 100:
            return LargeGamma(top + 1) / (LargeGamma(parts[1] + 1) * LargeGamma(top - parts[1] + 1))
    if type(expr) in _INCOMPLETE and parts[1].is_Rational and (2 * parts[0]).is_Integer and parts[0] > MOST_WRITTEN:
        return _INCOMPLETE[type(expr)](*parts)
    return power(*parts) if expr.is_Pow else expr.func(*parts)


def power(base: sp.Expr, exponent: sp.Expr) -> sp.Expr:
    scale, rest = base.as_coeff_Mul()
    numeric = exponent.is_Rational and scale.is_Rational and abs(scale) not in (0, 1)
    if numeric and abs(exponent) * (scale.p.bit_length() + scale.q.bit_length()) > MOST_BITS:
        return LargePower(abs(scale), exponent) * (sp.sign(scale) * rest) ** exponent
    return base**exponent


def exponential(exponent: sp.Expr) -> sp.Expr:
    """exp, which in SymPy turns k log r into r**k however large k is."""
    terms = [
        term.as_coeff_Mul() for term in sp.Add.make_args(sp.expand_mul(exponent) if exponent.is_number else exponent)
    ]
    return sp.Mul(*(power(rest.args[0], k) if isinstance(rest, sp.log) else sp.exp(k * rest) for k, rest in terms))
