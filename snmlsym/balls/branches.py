"""Nodes that choose between formulas: by a condition, or between a value and its bounds."""

from functools import lru_cache

import sympy as sp
from flint import arb, fmpq

from ..errors import InputError, UnableError
from .programs import RULES, Point, evaluate, is_series, symbols_of
from .values import NAN, UNIT, Value, ball, either, is_wide, sign
from .vouched import Between, Capped

TRUE_SIGNS = {"==": {0}, "!=": {-1, 1}, "<": {-1}, "<=": {-1, 0}, ">": {1}, ">=": {0, 1}}


@lru_cache(maxsize=1024)
def _has_open_sum(condition: sp.Basic) -> bool:
    """Such a sum is dear, and has no series in a tail."""
    return any(symbols_of(node) and node.limits[0].has(sp.oo) for node in condition.atoms(sp.Sum))


def _holds(condition: sp.Basic, point: Point, exact: bool, doubts: list[Value]) -> bool | None:
    """The truth of a condition, or None with the differences that left it open added to `doubts`."""
    if condition in (sp.true, sp.false):
        return bool(condition)
    if condition.is_Relational:
        if infinite := [
            s * (1 if e > 0 else -1) for s, e in zip((1, -1), condition.args, strict=True) if e in (sp.oo, -sp.oo)
        ]:
            return infinite[0] in TRUE_SIGNS[condition.rel_op]
        is_out_of_reach = _has_open_sum(condition) and any(is_series(point[x]) for x in symbols_of(condition))
        difference = (
            NAN if is_out_of_reach else evaluate(condition.lhs, point, exact) - evaluate(condition.rhs, point, exact)
        )
        if (side := sign(difference)) is None:
            doubts.append(difference)
        return None if side is None else side in TRUE_SIGNS[condition.rel_op]
    if isinstance(condition, sp.And | sp.Or):
        decisive, is_open = isinstance(condition, sp.Or), False
        for part in sorted(condition.args, key=_has_open_sum):
            if (truth := _holds(part, point, exact, doubts)) == decisive:
                return decisive
            is_open |= truth is None
        return None if is_open else not decisive
    if isinstance(condition, sp.Not | sp.ITE | sp.Xor | sp.Implies) and (plain := condition.to_nnf()) != condition:
        return _holds(plain, point, exact, doubts)
    raise UnableError(f"There is no rigorous method for a condition of type {type(condition).__name__}.")


def _piecewise(node: sp.Piecewise, point: Point, exact: bool, first: int = 0) -> Value:
    for index in range(first, len(node.args)):
        branch, condition = node.args[index].args
        doubts: list[Value] = []
        truth = _holds(condition, point, exact, doubts)
        if truth:
            return evaluate(branch, point, exact)
        if truth is None:
            doubt = sum(map(ball, doubts))
            if not (isinstance(doubt, arb) and doubt.is_finite()):
                return NAN
            try:
                return either(doubt, evaluate(branch, point, exact), _piecewise(node, point, exact, index + 1))
            except InputError:  # perhaps on a branch that is not taken
                return NAN
    raise InputError("The value is undefined: no condition of a Piecewise holds.")


def _capped(node: Capped, point: Point, exact: bool) -> Value:
    """The bound stands in on tails and wide ranges. It holds for real values only."""
    values = [point[symbol] for symbol in symbols_of(node)]
    is_real = all(value.is_real if is_series(value) else isinstance(ball(value), arb) for value in values)
    if is_real and any(is_series(value) or is_wide(value) for value in values):
        return evaluate(node.args[1], point, exact) * UNIT
    return evaluate(node.args[0], point, exact)


def _between(node: Between, point: Point, exact: bool) -> Value:
    value, low, high, margin = node.args
    found = evaluate(value, point, exact)
    is_real = all(isinstance(point[symbol], arb | fmpq) for symbol in symbols_of(node))
    if not is_real or ball(found).is_finite() or sign(evaluate(margin, point)) != 1:
        return found
    return evaluate(low, point) + evaluate(high - low, point) * UNIT


RULES.update({sp.Piecewise: _piecewise, Capped: _capped, Between: _between})
