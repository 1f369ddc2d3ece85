"""Suprema, by cutting each variable's range until the function is monotone on every piece."""

from collections.abc import Callable, Sequence
from contextlib import suppress

import sympy as sp

from snmlsym.errors import UnableError
from snmlsym.exact.cuts import cases
from snmlsym.exact.forms import extreme, normal, resolved
from snmlsym.exact.limits import limit
from snmlsym.exact.regions import Region, Variable, derivative, is_infinite, symbols_of
from snmlsym.exact.signs import is_zero, require_analytic, settled

Symbols = tuple[sp.Symbol, ...]
Climb = Callable[[sp.Expr, sp.Symbol, Region], sp.Expr]  # the supremum over one piece of a range, or `Unsettled`


def is_circle(variable: Variable) -> bool:
    return bool(variable.hi - variable.lo == 2 * sp.pi and not variable.integer)


def at_best_end(expr: sp.Expr, symbol: sp.Symbol, region: Region) -> sp.Expr:
    """The supremum of a monotone function, or of c exp(a cos θ + b sin θ) around the circle."""
    expr = require_analytic(expr, region)
    slope = normal(sp.Add(*(derivative(factor, symbol) / factor for factor in sp.Mul.make_args(expr))), region)
    if is_circle(region.variable(symbol)) and is_zero(slope + slope.diff(symbol, 2), region):
        start, a, b = (limit(part, symbol, False, region) for part in (expr, -slope.diff(symbol), slope))
        return start * sp.exp(sp.sqrt(a**2 + b**2) - a)  # with θ measured from the lower end
    return limit(expr, symbol, settled(slope, region) > 0, region)


def supremum(expr: sp.Expr, symbols: Sequence[sp.Symbol], region: Region, climb: Climb = at_best_end) -> sp.Expr:
    """The supremum of a nonnegative expression over the last variables of the region.

    >>> from snmlsym.exact import Variable
    >>> p = sp.Symbol("p", real=True)
    >>> supremum(p**2 * (1 - p), [p], Region([Variable(p, sp.S.Zero, sp.S.One)]))
    4/27
    """
    intervals = tuple(symbol for symbol in symbols if not region.variable(symbol).has_mass)
    found = _candidates(expr, tuple(symbols), region, climb, intervals)
    return sp.oo if sp.oo in found else extreme(sp.Max, found or [sp.S.Zero], region.without(*symbols))


def is_undefined(expr: sp.Expr, region: Region) -> bool:
    """Whether it has no value anywhere on the region. A branch that is still open may never be taken."""
    value = resolved(expr, region)
    return value.has(sp.nan, sp.zoo) and not value.has(sp.Piecewise)


def _candidates(expr: sp.Expr, symbols: Symbols, region: Region, climb: Climb, intervals: Symbols) -> list[sp.Expr]:
    if not symbols:
        if is_undefined(expr, region):  # at a point of an interval, its limits stand for it
            if any(region.variable(symbol).is_point for symbol in intervals):
                return []
            raise UnableError("the likelihood is infinite or undefined at one of the parameters")
        value = normal(require_analytic(expr, region), region)
        return [value] if value != 0 else []
    symbol, inner = symbols[0], symbols[1:]

    def on(piece: Region) -> list[tuple[sp.Expr, sp.Expr]]:
        values, outer = _candidates(expr, inner, piece, climb, intervals), piece.without(*inner)
        return [(value, value if value is sp.oo else climb(value, symbol, outer)) for value in values]

    # Only a Piecewise can be larger at a cut than on both sides of it.
    pieces = cases(on, region, [symbol], points=expr.has(sp.Piecewise, sp.sign))
    beaten: dict[sp.Expr, set[sp.Expr]] = {}
    for piece, found in pieces:
        for value, best in found:
            beaten.setdefault(best, set()).update(_at_ends(value, symbol, piece.without(*inner)) if pieces[1:] else ())
    for best in list(beaten):  # a piece's supremum is no less than the limits at its ends, where others may peak
        if winner := next((lower for other, lower in beaten.items() if other != best and best in lower), None):
            winner |= beaten.pop(best)
    return [best for best in beaten if best != 0]


def _at_ends(expr: sp.Expr, symbol: sp.Symbol, region: Region) -> list[sp.Expr]:
    found = []
    for upper, end in enumerate(region.variable(symbol)[1:3]):
        if symbol in symbols_of(expr) and not is_infinite(end):
            with suppress(UnableError):
                found.append(limit(expr, symbol, bool(upper), region))
    return found
