"""Values as users get them. Where a closed form cancels, SymPy's `evalf` gives up in silence and returns noise."""

from collections.abc import Callable
from functools import lru_cache, wraps
from typing import Any, ParamSpec

import sympy as sp
from flint import arb
from mpmath.libmp import NoConvergence, prec_to_dps
from sympy.core.evalf import evalf, evalf_table

from ..errors import InputError, UnableError
from ..text.abridged import Parenthesized, Wrapper
from ..text.values import exact
from .enclosure import enclose
from .nodes import Enclosed, Real
from .programs import RULES, evaluate
from .quiet import building, unprompted
from .working import precision

Arguments = ParamSpec("Arguments")
_SPARE_DIGITS = 60  # SymPy spares 100 by default, which leaves a margin at other precisions
_LONG = 40  # operations
_TAME = sp.exp, sp.log, sp.Abs, sp.Piecewise


class Shielded(Wrapper, Parenthesized, Real):
    """A number whose `float` and `evalf` go through `enclose`. Where SymPy's own are right, it is the plain number.

    >>> Shielded(1 - sp.erf(1)) == 1 - sp.erf(1), Shielded(1 - sp.erf(30)).evalf(5)
    (True, 2.5647e-393)
    """

    def __new__(cls, number: sp.Expr) -> sp.Expr:
        is_needed = number.args and not number.free_symbols and (number.atoms(Enclosed) or _misleads(number))
        return super().__new__(cls, number) if is_needed else number

    @property
    def definition(self) -> sp.Expr:
        return self.args[0]

    def normal(self) -> sp.Expr:
        """The first thing that `simplify` asks of each part. A number that is known to mislead stays shielded."""
        return self.definition if self.definition.atoms(Enclosed) else self

    def doit(self, **hints: Any) -> sp.Expr:
        return self if self.normal() is self else self.definition.doit(**hints)

    def _eval_expand_basic(self, **hints: Any) -> sp.Expr:
        return self.normal()


class _Formula(Wrapper):
    """An ordinary sum or product, which is shielded anew when numbers are put in."""

    plain: Any

    def __new__(cls, *parts: sp.Expr, **options: Any) -> sp.Expr:
        return shielded(cls.plain(*parts, **options))

    @property
    def definition(self: Any) -> sp.Expr:
        return self.plain._from_args(self.args)

    def _eval_subs(self: Any, old: sp.Basic, new: sp.Basic) -> sp.Expr | None:
        if new.is_Float:  # the terms would be rounded before they cancel
            value = self._subs(old, exact(new))
            return value if value.free_symbols else value.evalf(prec_to_dps(new._prec))
        return None if old.is_Symbol else self.definition._subs(old, new)


class ShieldedSum(_Formula, sp.Add):
    """A sum that may cancel.

    >>> x = sp.Symbol("x")
    >>> ShieldedSum(1, -sp.erf(x)).subs(x, 30.0)
    2.56465620375611e-393
    """

    plain = sp.Add


class ShieldedProduct(_Formula, sp.Mul):
    """A product with such a sum in several symbols, which SymPy multiplies out if the rest becomes a number first."""

    plain = sp.Mul


def _with_substitutions(formula: Any, prec: int, options: dict[str, Any]) -> Any:
    """For `evalf(subs=...)`, which takes any class that it does not know term by term."""
    given = {old: sp.sympify(new) for old, new in options.get("subs", {}).items()}
    value = formula.subs({old: exact(new) if new.is_Float else new for old, new in given.items()})
    return evalf(value.definition if isinstance(value, _Formula) else value, prec, options)


evalf_table.update(dict.fromkeys((ShieldedSum, ShieldedProduct), _with_substitutions))
RULES[Wrapper] = lambda node, point, is_exact: evaluate(node.definition, point, is_exact)


@lru_cache(maxsize=1024)
def _misleads(number: sp.Expr) -> bool:
    """Whether SymPy's digits are not confirmed. A logarithm near 1 fails only at a low precision."""
    try:
        own = {digits: number.evalf(digits, maxn=_SPARE_DIGITS) for digits in (3, 20)}
    except (ArithmeticError, ValueError, NoConvergence):
        own = {20: sp.nan}
    try:
        true = enclose(number, 22)
    except InputError:
        return False
    except UnableError:  # SymPy marks a result of which no digit is left
        return any(value.is_Float and value._prec == 1 for value in own.values())
    with precision(100):
        return not all(
            value.is_Number and value.is_finite and abs(arb(str(value)) - true) * 10 ** (digits - 1) <= abs(true)
            for digits, value in own.items()
        )


def _may_cancel(total: sp.Add) -> bool:
    """Whether ordinary numbers might cost it a hundred digits. Short sums of exponentials and logarithms are safe."""
    functions = [part for part in total.atoms(sp.Function) if part.free_symbols]
    is_special = total.atoms(Enclosed) or not all(isinstance(part, _TAME) for part in total.atoms(sp.Function))
    is_algebraic = not (functions or any(power.exp.free_symbols for power in total.atoms(sp.Pow)))
    return bool(is_special or (not is_algebraic and sp.count_ops(total) > _LONG))


def _is_exposed(factor: sp.Expr) -> bool:
    """Whether it relies on the product for a shield. An exponent that becomes 0 has no digits of its own."""
    if isinstance(factor, ShieldedSum):
        return len(factor.free_symbols) > 1
    return isinstance(factor, sp.exp) and any(part.free_symbols for part in factor.atoms(Enclosed))


def shielded(value: sp.Basic) -> sp.Basic:
    """The value with a shield on each part that needs one, now or after a substitution."""
    if not value.args or isinstance(value, Enclosed | Wrapper):
        return value
    is_stable = value.is_Mul or (value.is_Pow and value.exp.is_Rational)  # it is as accurate as its parts
    if isinstance(value, sp.Expr) and not (is_stable or value.free_symbols):
        return Shielded(value)
    if value.is_Add and _may_cancel(value):
        return ShieldedSum._from_args(value.args)
    parts = tuple(map(shielded, value.args))
    if value.is_Mul and any(map(_is_exposed, parts)):
        return ShieldedProduct._from_args(parts)
    return value if parts == value.args else value.func(*parts)


def for_users(build: Callable[Arguments, sp.Expr]) -> Callable[Arguments, sp.Expr]:
    """Builds a value `unprompted`, and shields it unless it is a part of another."""

    @wraps(build)
    def built(*arguments: Arguments.args, **options: Arguments.kwargs) -> sp.Expr:
        is_part = building.get()
        with unprompted():
            value = build(*arguments, **options)
            return value if is_part else shielded(value)

    return built
