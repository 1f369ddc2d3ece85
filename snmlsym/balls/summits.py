"""The largest value of a sequence that rises and then falls, by a search on the sign of its steps."""

from functools import lru_cache
from math import inf

import sympy as sp
from flint import fmpq

from .nodes import Summit
from .parts import integer_end
from .programs import RULES, Point, evaluate, is_series
from .values import NAN, Value, either, sign
from .working import precision

MOST_LOOKS, MOST_TAIL_LOOKS = 1000, 12  # in a tail the maximum may move on for ever


@lru_cache(maxsize=256)
def _steps(node: Summit) -> tuple[sp.Expr, list[int]]:
    """f(k + 1) - f(k), in which the terms that are linear in k have cancelled, and the place of the last maximum."""
    k = node.limits[0][0]
    return sp.expand_mul(node.function.xreplace({k: k + 1}) - node.function), [0]


def _places(node: Summit, point: Point, exact: bool) -> tuple[list[int], Value]:
    """The place of the maximum; or two places, with the step that leaves it open; or none."""
    ((k, *ends),), (step, last) = node.limits, _steps(node)
    low, high = (
        side * inf if (at := integer_end(end, point)) is None else int(at.p)
        for side, end in zip((-1, 1), ends, strict=True)
    )
    place, stride, doubt, rise = last[0], 1, None, NAN
    is_tail = any(map(is_series, point.values()))
    for _ in range(MOST_TAIL_LOOKS if is_tail else MOST_LOOKS):  # the maximum stays between low and high
        if low == high or (low, high - 1) == (doubt, doubt):
            last[0] = int(low)
            return [*range(int(low), int(high) + 1)], rise
        if doubt is not None:  # its neighbours settle the rest
            place = doubt - 1 if low < doubt else doubt + 1
        if not low <= place < high:
            place = int(min(max(place, low), high - 1) if high - low == inf else (low + high) // 2)
        if side := sign(difference := evaluate(step, {**point, k: fmpq(place)}, exact)):
            low, high = (place + 1, high) if side > 0 else (low, place)
            place, stride = place + side * stride, 2 * stride
        elif doubt is None:
            doubt, rise = place, difference
        else:
            break
    return [], NAN


def _summit(node: Summit, point: Point, exact: bool) -> Value:
    places, doubt = _places(node, point, exact)
    values = [evaluate(node.function, {**point, node.limits[0][0]: fmpq(place)}, exact) for place in places]
    return either(doubt, *values) if values[1:] else values[0] if values else NAN


def attained(node: Summit) -> sp.Expr:
    """The term that is largest, if the node is a number and balls show which."""
    with precision(256):
        places = [] if node.free_symbols else _places(node, {}, False)[0]
    return node.function.xreplace({node.limits[0][0]: sp.Integer(*places)}) if len(places) == 1 else node


RULES[Summit] = _summit
