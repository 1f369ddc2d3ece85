"""A `RapidSum` as its first terms, on any ball or disc, and a tail whose bound serves all values nearby."""

from contextlib import suppress
from functools import lru_cache

import sympy as sp
from flint import acb, arb, ctx, fmpq

from ..errors import UnableError
from .monomials import tail
from .nodes import CertifiedSum, RapidSum
from .programs import RULES, Point, evaluate, symbols_of
from .quadrature import GUARD, expansion
from .series import Series
from .values import NAN, ZERO, Value, ball, is_wide, spread

_MOST_TERMS, _STRIDE = 256, 8
Box = tuple[fmpq, fmpq, fmpq | None]  # the ends of the real part, and the size of the imaginary part if there is one


def _box(value: Value) -> Box:
    """Ends with few bits, so that nearby values share them."""
    mantissa, exponent = value.abs_upper().man_exp()
    unit = fmpq(2) ** int(exponent + mantissa.bit_length() - 3)
    low, high, height = (
        unit * (end / unit).upper().ceil().fmpz() for end in (-value.real, value.real, abs(value.imag))
    )
    return -low, high, height if isinstance(value, acb) else None


@lru_cache(maxsize=1 << 14)
def _tail(node: RapidSum, side: int, start: fmpq, boxes: tuple[Box, ...]) -> arb:
    """A bound on the total size of the terms from side * start outward."""
    reals = [arb(low).union(arb(high)) for low, high, _ in boxes]
    values = (real if box[2] is None else acb(real, arb(0, box[2])) for real, box in zip(reals, boxes, strict=True))
    point, index = dict(zip(symbols_of(node), values, strict=True)), node.limits[0][0]
    series = expansion(lambda k, exact: evaluate(node.function, {**point, index: k * fmpq(side)}, exact), start, 4)
    with suppress(UnableError):
        return (
            NAN if series is None else sum((abs(ball(c) * tail(m, arb(start), True)) for m, c in series.terms), arb(0))
        )
    return NAN


def _by_terms(node: RapidSum, point: Point, bits: int) -> Value:
    """The sum, if its first few hundred terms leave a tail that is smaller by that many bits."""
    ((index, low, _),), balls = node.limits, [ball(value) for value in point.values()]
    sides, total = (1, -1) if low.is_infinite else (1,), ZERO
    for k in range(0 if low.is_infinite else int(low), _MOST_TERMS):
        terms = [evaluate(node.function, {**point, index: fmpq(j)}) for j in {side * k for side in sides}]
        total += sum(terms, ZERO)
        if k > 0 and k % _STRIDE == 0:
            if not (small := abs(ball(total)).upper() / 2**bits).is_finite():
                break
            if all(abs(ball(term)) < small for term in terms):
                error = sum((_tail(node, side, fmpq(k + 1), tuple(map(_box, balls))) for side in sides), arb(0))
                if error < small:
                    return total + spread(error, sum(balls))
                if k > _STRIDE and not error.is_finite():
                    break
    return NAN


def _rapid_sum(node: RapidSum, point: Point, exact: bool) -> Value:
    ((_, low, high),), point = node.limits, {symbol: point[symbol] for symbol in symbols_of(node)}
    sizes = (NAN if isinstance(value, Series) else abs(ball(value)).upper() for value in point.values())
    wide, value = any(map(is_wide, point.values())), NAN
    is_run = high is sp.oo and (low is -sp.oo or (low.is_Integer and low >= 0))
    if is_run and all(s == 0 or 2.0**-999 < s < 2**64 for s in sizes):
        value = _by_terms(node, point, 24 if wide else ctx.prec - GUARD // 2)
    return value if wide or ball(value).is_finite() else RULES[sp.Sum](CertifiedSum(*node.args), point, exact)


RULES[RapidSum] = _rapid_sum
