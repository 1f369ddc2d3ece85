"""Where a function whose roots have no formula keeps its sign. Bisecting a whole integrand would cost far more."""

from contextlib import suppress
from itertools import pairwise

import sympy as sp
from flint import arb, ctx, fmpq

from ..errors import InputError, UnableError
from .nodes import AtPeak
from .programs import constant, evaluate, formula
from .quadrature import expansion
from .values import NAN, ball, sign

_SMOOTH = sp.exp, sp.log, sp.sin, sp.cos, sp.polygamma, sp.besseli
_STARTS = 2**4, 2**8
_WIDEST_ANGLE = 2**8

Stretch = tuple[sp.Expr, sp.Expr, int]  # two ends and the sign between them, which is 0 in a tiny gap around a root


def stretches(g: sp.Expr, x: sp.Symbol, a: sp.Expr, b: sp.Expr) -> list[Stretch]:
    """Adjacent stretches between a and b: all of it, one towards an infinite end, some around a root, or none."""
    parts = (part for part in sp.preorder_traversal(g) if not isinstance(part, AtPeak))
    has_binders = any(sp.Tuple in map(type, part.args) and part.has(x) for part in parts)
    if has_binders or not all(isinstance(node, _SMOOTH) for node in g.atoms(sp.Function) if node.has(x)):
        return []
    span = NAN if a.is_infinite or b.is_infinite else ball(constant(a)).union(ball(constant(b)))
    if span.is_finite() and (side := _sign(g, x, span)):
        return [(a, b, side)]
    return _tail(g, x, a, b) or (_around_root(g, x, _samples(a, b)) if _has_few_turns(g, x, span) else [])


def _value(g: sp.Expr, x: sp.Symbol, place: fmpq | arb) -> arb:
    with suppress(InputError, UnableError):
        return ball(evaluate(g, {x: ball(place)}))
    return NAN


def _sign(g: sp.Expr, x: sp.Symbol, place: fmpq | arb) -> int:
    """0 if it is not known."""
    return sign(_value(g, x, place)) or 0


def _has_few_turns(g: sp.Expr, x: sp.Symbol, span: arb) -> bool:
    """Otherwise cutting at one root after another may never end."""
    angles = (_value(wave.args[0], x, span) for wave in g.atoms(sp.sin, sp.cos) if wave.has(x))
    return all(angle.is_finite() and 2 * angle.rad() < _WIDEST_ANGLE for angle in angles)


def _tail(g: sp.Expr, x: sp.Symbol, a: sp.Expr, b: sp.Expr) -> list[Stretch]:
    for start in _STARTS if b is sp.oo else ():
        series = expansion(lambda z, exact: evaluate(g, {x: z}, exact), start, 4)
        if series is not None and (side := sign(series)) and (a is -sp.oo or constant(a) < start):
            return [(sp.Integer(start), b, side)]
    return []


def _around_root(g: sp.Expr, x: sp.Symbol, places: list[fmpq]) -> list[Stretch]:
    """A change of sign between two samples is narrowed down, and holds for as far as the slope is seen to.

    The function itself must be finite there too, since a pole or a jump may cancel in its derivative.
    """
    for (low, before), (high, slope) in pairwise((place, _sign(g, x, place)) for place in places):
        if slope and before == -slope:
            reach, derivative = high - low, g.diff(x)
            for _ in range(ctx.prec // 2):
                middle = (2 * low + 3 * high) / 5  # seldom a root
                low, high = (low, middle) if _sign(g, x, middle) == slope else (middle, high)
            low, high = (arb(end).mid().fmpq() for end in (2 * low - high, 2 * high - low))
            while _sign(g, x, high) == slope == -_sign(g, x, low) and (reach := reach / 2) > high - low:
                start, stop = low - reach, high + reach
                span, is_inside = arb(start).union(stop), places[0] < start and stop < places[-1]
                if is_inside and _sign(derivative, x, span) == slope and _value(g, x, span).is_finite():
                    ends = pairwise(map(formula, (start, low, high, stop)))
                    return [(*pair, side) for pair, side in zip(ends, (-slope, 0, slope), strict=True)]
    return []


def _samples(a: sp.Expr, b: sp.Expr) -> list[fmpq]:
    """Points strictly between the ends, which crowd towards a finite one."""
    low, high = (None if end.is_infinite else ball(constant(end)) for end in (a, b))
    steps = [arb(2) ** k for k in range(-12, 13)]
    if low is not None and high is not None:
        points = [(low + high * step) / (1 + step) for step in steps]
    else:
        origin = next((end for end in (low, high) if end is not None), 0)
        points = [origin + side * step for side, end in ((-1, low), (1, high)) if end is None for step in steps]
    inner = (p for p in map(arb.mid, points) if (low is None or low < p) and (high is None or p < high))
    return sorted(map(arb.fmpq, inner))
