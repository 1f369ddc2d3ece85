"""The digits of a `WalledNormalizer`, from the characteristic function of the statistic.

The range is cut into strips, and each is a family with two walls. Its largest likelihood M, less the likelihoods at
both walls, falls exponentially against that of a member in between. So a Fourier series with a long period gives its
mean under that member.
"""

from contextlib import suppress
from functools import lru_cache
from itertools import pairwise

import sympy as sp
from flint import acb, acb_poly, arb, arb_poly, ctx, fmpq

from ..errors import UnableError
from .curves import Curve, Member, number
from .decay import largest_wave
from .mixtures import FEW_BITS, INEXACT, MOST_BITS, filled_in
from .nodes import DensityConvolution, Normalizer, WalledNormalizer
from .programs import RULES, Point, evaluate, formula
from .quadrature import GUARD, Part, Quadrature, attempt, magnitude
from .values import NAN, ONE, UNIT, ZERO, Value, ball, is_wide, spread
from .working import precision

MOST_STRIPS, MOST_WAVES, MOST_BOXES, BLOCK = 64, 4096, 4096, 64
FEW_CARRIERS = 3


class Strip:
    """The members between two, in the order of η. Sums are those of the statistic over the outcomes to come."""

    def __init__(self, curve: Curve, spectrum: sp.Tuple, low: Member, high: Member) -> None:
        self.curve, (self.transform, self.branches), self.low, self.high = curve, spectrum, low, high
        self.steps, self.width = curve.length - curve.given, high.natural - low.natural
        with precision(20 + int(max(magnitude(low.natural / self.width), 0))):
            self.tilt = (low.natural + self.width * 0.47).mid().fmpq()  # the very middle is often a removable pole
        self.total = self._transform(arb(0)).real
        self.middle = Member(NAN, arb(self.tilt), self.total.log(), NAN)
        if not (low.natural < self.tilt < high.natural and self.total > 0):
            raise UnableError("The family could not be followed between the ends of its range.")
        # M is a mixture of ramps over η. So its transform is at most this over ω².
        self.ramps = self._height(low).max(self._height(high)) * self.width

    def _transform(self, frequency: arb) -> acb:
        return acb(ball(evaluate(self.transform.expr, {self.transform.variables[0]: acb(self.tilt, frequency)})))

    def _height(self, best: Member) -> Value:
        """M over the middle member's density of the outcomes to come, where that member is the estimate."""
        return self.curve.ratio(best, self.middle, best.mean) * self.curve.mass(self.middle)

    def _sum(self, best: Member) -> Value:
        return best.mean * fmpq(self.curve.length) - self.curve.mean * self.curve.given

    def _step(self, small: arb) -> tuple[arb, arb]:
        """Between frequencies, with the error from other periods. There M is within its factor over a wall's likelihood
        at the far wall."""
        curve, walls = self.curve, ((self.low, self.high), (self.high, self.low))
        sides = [(curve.mass(w) * curve.ratio(far, w, far.mean), abs(w.natural - self.tilt)) for w, far in walls]
        with precision(20):  # special functions cancel, which an exact argument bears best
            step = min((2 * arb.pi() * gap / (size / small).log().max(1)).mid() for size, gap in sides)
        return step, sum(size / ((2 * arb.pi() * gap / step).exp() - 1) for size, gap in sides)

    def _rest(self, frequency: arb) -> arb:
        """The error from all later waves."""
        wave = largest_wave(self.branches, formula(self.tilt), self.total, frequency)
        return wave**self.steps * self.ramps / (arb.pi() * frequency)

    def _waves(self, step: arb, count: int) -> list[acb]:
        """The coefficients of the sum's density. The formula is the transform only if it is analytic on the way."""
        waiting, unit = [(arb(0), step * count)], step / arb.pi()
        for _ in range(MOST_BOXES):
            if not waiting:
                return [acb(unit / 2), *(self._wave(step * j) ** self.steps * unit for j in range(1, count + 1))]
            low, high = waiting.pop()
            if not attempt(self._transform, low.union(high)).is_finite():
                waiting += [(low, middle := ((low + high) / 2).mid()), (middle, high)]
        raise UnableError("The family's normalizer could not be continued to complex parameters.")

    def _wave(self, frequency: arb) -> acb:
        for bits in (ctx.prec << k for k in range(4)):
            with precision(bits):
                wave = self._transform(frequency) / self.total
            if wave.rad() * 2 ** (ctx.prec - GUARD) < 1:
                return wave
        raise UnableError("The family's normalizer loses its digits at complex parameters.")

    def excess(self, small: arb, most: int) -> arb:
        """The normalizer, less the likelihood of the prefix at both walls. An error of `small` will do."""
        small = small.max(self._rest(self._step(small)[0] * most) / 1024).mid()
        (step, error), count = self._step(small), max(most // 128, 16)
        while not (rest := self._rest(step * count)) < small and count < most:
            count *= 2
        waves, error, dropped = self._waves(step, count), error + rest, arb(0)
        while waves[1:] and dropped + (last := abs(waves[-1]) * self.ramps / (step * (len(waves) - 1)) ** 2) < error:
            dropped += last  # that bound is crude, and the waves themselves are smaller
            waves.pop()
        goal = int(max(magnitude(self.curve.mass(self.middle) / error), 0)) + 6
        outer = self._outer(self.high, waves, step) - self._outer(self.low, waves, step)
        return self._inner(waves, step, goal) + outer + spread(error + dropped, step)

    def _outer(self, wall: Member, waves: list[acb], step: arb) -> arb:
        """From a wall's own likelihood, on the side of the strip."""
        turns, place = ((wave, acb(0, step * j)) for j, wave in enumerate(waves)), self._sum(wall)
        terms = (wave * (-turn * place).exp() / (turn + self.tilt - wall.natural) for wave, turn in turns)
        return self._height(wall) * sum(terms, acb(0)).real

    def _inner(self, waves: list[acb], step: arb, goal: int) -> arb:
        """From M, for the samples with their estimate in the strip."""
        blocks = [acb_poly(waves[start : start + BLOCK]) for start in range(0, len(waves), BLOCK)]
        majorant, reach = arb_poly([wave.abs_upper() for wave in waves]), self.high.theta - self.low.theta

        def density(s: Value) -> Value:
            """In blocks, since Horner's scheme loses up to half a bit at each step."""
            if is_wide(s) or isinstance(s, acb):
                return spread(majorant((abs(acb(ball(s)).imag).upper() * step).exp()), ball(s))
            turn, leap = (acb(0, -s * step * size).exp() for size in (1, BLOCK))
            return acb_poly([block(turn) for block in blocks])(leap).real

        def integrand(u: Value, exact: bool = False) -> Value:
            best = self.curve.member(u * reach + self.low.theta)
            return self._height(best) * density(self._sum(best)) * self.curve.speed(best)

        return Quadrature(goal, step).total([Part(integrand, ZERO, ONE, False)]) * reach * self.curve.length


def _cuts(curve: Curve, walls: sp.Tuple, bits: int) -> list[Member]:
    """From a wall to the other, or on until the prefix is unlikely. A wide strip costs bits, and a narrow one waves."""
    side = 1 if walls[0] else -1
    (start, end), room = map(number, curve.ends[::side]), min(6 + curve.length - curve.given, 2 * bits)
    cuts, step = [curve.member(start)], (abs(start) + 1) * side
    for _ in range(MOST_STRIPS):
        last, step = cuts[-1], step * 8
        for _ in range(200):
            is_last = all(walls) and not abs(step) * 1.25 < abs(end - last.theta)
            step = end - last.theta if is_last else min(step, (end - last.theta) * 0.875, key=abs)
            new = curve.member(end if is_last else (last.theta + step).mid())
            if (new.natural - last.natural) * (new.mean - last.mean) * curve.length < room:
                break
            step *= 0.7
        else:
            break
        cuts.append(new)
        if is_last or not all(walls) and curve.mass(new) * 2**bits < max(map(curve.mass, cuts), key=arb.mid):
            return cuts
    raise UnableError("The range of the parameter is too wide for this horizon, or singular at an end.")


def _waved(curve: Curve, walls: sp.Tuple, spectrum: sp.Tuple, goal: int) -> arb:
    """Each strip adds its own normalizer, less the likelihood of the prefix at a wall that it shares."""
    bits = min(goal, 12 + 6 * (curve.length - curve.given))  # the waves of a short sum fall too slowly for more
    cuts = _cuts(curve, walls, bits)
    masses, most = list(map(curve.mass, cuts)), MOST_WAVES >> (len(cuts) - 1).bit_length() // 2
    small, total = max(masses, key=arb.mid) / 2 ** (bits + 4) / len(cuts), sum(masses)
    for pair in pairwise(cuts):
        total += Strip(curve, spectrum, *sorted(pair, key=lambda member: member.natural.mid())).excess(small, most)
    if all(walls):
        return total
    is_beyond = (cuts[-1].mean - curve.mean) * (cuts[-1].mean - cuts[0].mean) > 0
    return total + curve.rise(cuts[-1], curve.ends[bool(walls[0])]) * UNIT if is_beyond else NAN


@lru_cache(maxsize=256)
def _attempts(data: sp.Tuple) -> dict[int, arb]:
    """The balls so far, by their goals. Each is dear."""
    return {}


def _walled(node: WalledNormalizer, point: Point, exact: bool) -> Value:
    """A mixture is quicker, where the walls do not matter. So is the value, unless it convolves many carriers."""
    (value, carrier, symbolic), goal = node.args, min(ctx.prec - GUARD, MOST_BITS)
    if (whole := filled_in(symbolic, point)) is None:
        raise UnableError(INEXACT)
    *data, walls, spectrum = whole
    is_slower = goal <= FEW_BITS and data[-1] - data[-2] > FEW_CARRIERS and value.has(DensityConvolution)
    if not is_slower:
        with suppress(UnableError):
            best = evaluate(Normalizer(value, carrier, symbolic[:-2]), point, exact)
            if ball(best).rel_accuracy_bits() >= goal - 3:
                return best
    known = _attempts(whole)
    if not any(bits >= goal or found.rel_accuracy_bits() < bits - 3 for bits, found in known.items()):
        with precision(3 * goal // 2 + 2 * GUARD + 16):
            known[goal] = _waved(Curve(sp.Tuple(*data)), walls, spectrum, goal)
    return evaluate(carrier, point) * max(known.values(), key=arb.rel_accuracy_bits)


RULES[WalledNormalizer] = _walled
