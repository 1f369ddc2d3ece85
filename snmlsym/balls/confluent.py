"""The digits of a `BetaNormalizer`, with no limit on their number.

On each panel of sums, the largest likelihood is that of one member times a polynomial. The first factor integrates to
the likelihood of the prefix, and leaves the mean of the polynomial under that member.
"""

from collections.abc import Callable, Iterator
from functools import lru_cache, partial

import sympy as sp
from flint import arb, arb_poly, ctx, fmpq
from sympy.core.function import AppliedUndef

from ..errors import UnableError
from .betas import Beta, expected
from .curves import number
from .mixtures import INEXACT, filled_in
from .nodes import Peak
from .objectives import Objective
from .programs import RULES, Point, constant, evaluate, formula, rational
from .quadrature import GUARD, magnitude
from .rules import Panel
from .tangents import Tangent, tangents
from .values import NAN, UNIT, ZERO, Value, ball, spread
from .vouched import BetaNormalizer, Normalizer
from .working import precision

_MEAN = sp.Dummy("mean", real=True)


@lru_cache(maxsize=16)
def _objective(alpha: fmpq, beta: fmpq) -> Objective:
    """The log-likelihood per outcome, for draws with the mean `_MEAN`."""
    tilt, a, b = sp.Dummy("tilt", real=True), formula(alpha), formula(alpha + beta)
    return Objective(Peak(tilt * _MEAN - sp.log(sp.hyper([a], [b], tilt)), (tilt, -sp.oo, sp.oo)))


def beta_tangents(
    draw: Beta, length: int, low: arb, high: arb, bits: int, share: float = 0.5
) -> Iterator[tuple[Tangent[Beta], arb]]:
    """The `tangents` of its family between two sums."""

    def near(total: arb) -> Tangent[Beta] | None:
        found = _objective(draw.alpha, draw.beta).search({_MEAN: (total / length).mid()})
        return Tangent(Beta(draw.alpha, draw.beta, found[0].mid()), length, bits) if found else None

    return tangents(near, low, high, share, high - low)


class Future:
    """A prefix whose draws add up to `total`, and the sums of the `steps` draws to come."""

    def __init__(self, data: sp.Tuple) -> None:
        alpha, beta, self.ends, total, given, length = data
        self.flat, self.total = Beta(rational(alpha), rational(beta), arb(0)), ball(constant(total))
        self.given, self.length, self.steps = int(given), int(length), int(length - given)

    def mass(self, draw: Beta) -> arb:
        """The likelihood of the prefix."""
        return draw.likelihood(self.total, self.given)

    def cut(self, whole: arb) -> fmpq:
        """The sum to come that gives about this sum of all draws, or the nearest that is possible."""
        return min(max((whole - self.total).mid().fmpq(), ZERO), fmpq(self.steps))

    def wall(self, side: int, goal: int) -> tuple[fmpq, arb, arb]:
        """The cut beyond which the estimate stays at that end, what those sums add, and the prefix's likelihood."""
        if (end := self.ends[side > 0]).is_infinite:
            return fmpq(self.steps * (side > 0)), arb(0), arb(0)
        draws = [Beta(self.flat.alpha, self.flat.beta, number(end) + shift) for shift in (-1, 0, 1)]
        (below, place, above), draw = (part.mean * self.length for part in draws), draws[1]
        # Between the cut and its true place the tilt moves by less than 1, so both likelihoods are nearly equal.
        cut, blur = self.cut(place), (place - self.total).rad()
        error = spread(2 * blur.expm1(), place) if below < place - 2 * blur and place + 2 * blur < above else NAN
        is_low = 2 * cut < self.steps  # the shorter side is the quicker
        panel = Panel(ZERO, cut, False) if is_low else Panel(cut, fmpq(self.steps), False)
        share = expected(draw, self.steps, arb_poly([1]), panel, goal) if panel.width else ZERO
        return cut, self.mass(draw) * (error + (share if is_low == (side < 0) else 1 - share)), self.mass(draw)


@lru_cache(maxsize=256)
def _normalizer(data: sp.Tuple, goal: int) -> arb:
    future = Future(data)
    (low, below, first), (high, above, last) = (future.wall(side, goal + 4) for side in (-1, 1))
    first_sum, last_sum = future.total + low, future.total + high
    pieces = list(beta_tangents(future.flat, future.length, first_sum, last_sum, goal)) if low < high else []
    masses = [future.mass(tangent.draw) for tangent, _ in pieces]
    value, scale = below + above, max((first, last, *masses), key=arb.mid) / 16 / (len(pieces) + 1)
    for (tangent, end), mass in zip(pieces, masses, strict=True):
        panel = Panel(low, high if tangent is pieces[-1][0] else min(future.cut(end), high), False)
        bits, low = goal + int(magnitude(mass / scale)), panel.high
        if bits + magnitude(most := tangent.rise.exp()) < 1:
            value += mass * most * UNIT
        else:
            poly, error = tangent.ratio(future.total + panel.span[0], arb(panel.span[1]), max(bits, 1))
            bits = max(bits + int(magnitude(sum(map(abs, poly.coeffs())))), 1)
            value += mass * (expected(tangent.draw, future.steps, poly, panel, bits) + spread(error, mass))
    return value


def by_method(method: Callable[[sp.Tuple, int], arb], node: Normalizer, point: Point, exact: bool) -> Value:
    """The rule for a node whose method takes its data and a number of bits. Its value may have a slower one."""
    (value, carrier, symbolic), goal = node.args, ctx.prec - GUARD
    try:
        if (data := filled_in(symbolic, point)) is None:
            raise UnableError(INEXACT)
        with precision(2 * ctx.prec):
            found = method(data, goal)
    except UnableError:
        if value.has(AppliedUndef):
            raise
        return evaluate(value, point, exact)
    return evaluate(carrier, point) * found


RULES[BetaNormalizer] = partial(by_method, _normalizer)
