"""Rough floating-point values. They steer a search or end a hopeless one, and never establish anything."""

import math
from collections.abc import Callable, Mapping

import sympy as sp

from snmlsym.balls import in_floats
from snmlsym.exact.regions import Region, is_infinite, symbols_of

_NAMES = "exp log sin cos tan sinh cosh tanh asin acos atan asinh acosh atanh erf erfc gamma"
_FUNCTIONS: dict[type, Callable[..., float]] = {getattr(sp, name): getattr(math, name) for name in _NAMES.split()}
_FUNCTIONS |= {sp.Abs: abs, sp.Max: max, sp.Min: min, sp.Pow: math.pow, sp.loggamma: math.lgamma}
_FUNCTIONS |= {sp.Mul: lambda *parts: math.prod(parts), sp.factorial: lambda z: math.gamma(z + 1)}
_PLACES = (0.83, 3.1, 0.19, 1.37, 9.7, 0.071, 0.47)


def _value(expr: sp.Expr, point: Mapping[sp.Symbol, float], margin: float) -> float:
    if expr.is_Atom:
        return point[expr] if expr.is_Symbol else expr.p / expr.q if expr.is_Rational else float(expr)
    inner = 1e-5 if margin and expr.is_Add else margin  # a term's own noise must stay below the margin
    parts = [_value(part, point, inner) for part in expr.args]
    if expr.is_Add:  # what is left after cancellation is noise
        total, size = sum(parts), max(map(abs, parts))
        return math.nan if abs(total) < margin * size else 0.0 if abs(total) < 1e-10 * size else total
    if expr.is_Function and expr.func not in _FUNCTIONS:
        return in_floats(expr.func, *parts)
    return float(_FUNCTIONS[type(expr)](*parts))


def rough(expr: sp.Expr, point: Mapping[sp.Symbol, float], margin: float = 0.0) -> float:
    """The value at a point, or nan, as where a sum is left with less than `margin` of its terms' size."""
    try:
        return _value(expr, point, margin)
    except (KeyError, ValueError, TypeError, ArithmeticError):
        return math.nan


def seen_signs(expr: sp.Expr, region: Region) -> set[int]:
    """The nonzero signs that `expr` seems to take at a few points of the region."""
    free = sorted(symbols_of(expr) - set(region.symbols), key=str)
    variables = [*map(region.variable, free), *region]
    seen = set()
    for trial in range(len(_PLACES)):
        point: dict[sp.Symbol, float] = {}
        for index, (symbol, lo, hi, *_) in enumerate(variables):
            place = _PLACES[(trial + index * (1 + trial % 3)) % len(_PLACES)] * (1 + index / 53)
            low, high = rough(lo, point), rough(hi, point)
            if is_infinite(lo):
                point[symbol] = place - 1 / place if is_infinite(hi) else high - 1 / place
            else:
                point[symbol] = low + place if is_infinite(hi) else (low + high * place) / (1 + place)
        value = rough(expr, point, 1e-10)  # lost digits would pass for a difference
        if value > 0 or value < 0:
            seen.add(1 if value > 0 else -1)
    return seen
