"""Values as users get them. Where a closed form cancels, SymPy's `evalf` gives up in silence and returns noise."""

from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache, wraps
from typing import Any, ParamSpec

import sympy as sp
from flint import arb
from mpmath.libmp import NoConvergence

from ..errors import SnmlsymError
from .functions import FUNCTIONS
from .nodes import Enclosed, Real
from .programs import constant, evaluate, symbols_of
from .quiet import building, unprompted
from .values import ONE, ball
from .working import precision

Arguments = ParamSpec("Arguments")
_BITS = 320
_DIGITS, _SPARE_DIGITS = 20, 60  # SymPy spares 100 by default, which leaves a margin at other precisions
_LONG, _FAR = 40, 1000


class Shielded(Real, sp.UnevaluatedExpr):
    """An expression whose `float` and `evalf` go through `enclose`. It goes away once SymPy's own are seen to be right.

    >>> x = sp.Symbol("x")
    >>> tail = Shielded(1 - sp.erf(x))
    >>> tail.subs(x, 1) == 1 - sp.erf(1), tail.subs(x, 30).evalf(5)
    (True, 2.5647e-393)
    """

    def __new__(cls, expr: sp.Expr) -> sp.Expr:
        is_needed = expr.args and (expr.free_symbols or expr.atoms(Enclosed) or _misleads(expr))
        return super().__new__(cls, expr) if is_needed else expr

    def normal(self) -> sp.Expr:
        """The first thing that `simplify` asks of each part."""
        return self.args[0]

    def _eval_expand_basic(self, **hints: Any) -> sp.Expr:
        return self.args[0]

    def _eval_derivative(self, x: sp.Symbol) -> sp.Expr:
        return Shielded(self.args[0].diff(x))


FUNCTIONS[Shielded] = FUNCTIONS[sp.UnevaluatedExpr]


@lru_cache(maxsize=1024)
def _misleads(number: sp.Expr) -> bool:
    """Whether SymPy's digits of a finite real number are not confirmed."""
    with precision(_BITS), suppress(SnmlsymError):
        true = ball(constant(number))
        if not true.is_finite():
            return not true.is_exact() or true.is_nan()
        try:
            own = number.evalf(_DIGITS, maxn=_SPARE_DIGITS)
        except (ArithmeticError, ValueError, NoConvergence):
            return True
        return not (own.is_Number and own.is_finite and abs(arb(str(own)) - true) * 10 ** (_DIGITS - 1) <= abs(true))
    return False


def _may_cancel(total: sp.Add) -> bool:
    """Whether substituting ordinary numbers might cost a hundred digits. A short sum does that only far out."""
    if total.atoms(Enclosed):
        return True
    symbols = symbols_of(total)
    if not any(map(symbols_of, (*total.atoms(sp.Function), *(power.exp for power in total.atoms(sp.Pow))))):
        return False
    for far in _FAR, -_FAR:
        with precision(_BITS), suppress(SnmlsymError, KeyError):  # x[1] is no plain symbol
            point = {symbol: ONE * far * (index + 1) for index, symbol in enumerate(symbols)}
            terms = [ball(evaluate(term, point)) for term in total.args]
            if abs(sum(terms)) * 2**128 < sum(map(abs, terms)):
                return True
    return sp.count_ops(total) > _LONG


def shielded(value: sp.Basic) -> sp.Basic:
    """The value with a shield on each part that needs one, now or after a substitution."""
    if not value.args or isinstance(value, Enclosed):
        return value
    is_number = isinstance(value, sp.Expr) and not value.free_symbols
    if (value.is_Add or value.is_Piecewise) and is_number or value.is_Add and _may_cancel(value):
        return Shielded(value)
    if (parts := tuple(map(shielded, value.args))) != value.args:
        return value.func(*parts)
    is_stable = value.is_Mul or (value.is_Pow and value.exp.is_Rational)  # it is as accurate as its parts
    return Shielded(value) if is_number and not (is_stable or value.atoms(Enclosed)) else value


def for_users(build: Callable[Arguments, sp.Expr]) -> Callable[Arguments, sp.Expr]:
    """Builds a value `unprompted`, and shields it unless it is a part of another."""

    @wraps(build)
    def built(*arguments: Arguments.args, **options: Arguments.kwargs) -> sp.Expr:
        is_part = building.get()
        with unprompted():
            value = build(*arguments, **options)
            return value if is_part else shielded(value)

    return built
