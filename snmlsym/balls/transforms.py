"""exp(A) at complex natural parameters, from a formula that is known to hold on a real interval."""

from collections.abc import Callable
from functools import reduce
from operator import mul

import sympy as sp
from flint import acb, arb, ctx, fmpq

from ..errors import UnableError
from .curves import Member, number
from .discs import Disc
from .programs import evaluate
from .quadrature import GUARD, MOST_OCTAVES, attempt, magnitude, octaves
from .tangents import FALL, largest
from .values import NAN, UNIT, Value, ball, spread
from .working import precision

MOST_BOXES = 4096


class Transform:
    """The Laplace transform of the statistic's carrier. It is finite for real parts between the `ends`."""

    def __init__(self, formula: sp.Lambda, ends: dict[int, sp.Expr]) -> None:
        (self.symbol,), self.formula, self.exact_ends, self._lost = formula.variables, formula.expr, ends, 0
        with precision(8 * ctx.prec):  # tilts come very close
            self.ends = {side: number(end) for side, end in ends.items()}

    def _plain(self, z: Value) -> Value:
        return ball(evaluate(self.formula, {self.symbol: z}))

    def __call__(self, points: list[Value], bits: int) -> list[Value]:
        """With about that many bits, at real points or on a path that was followed.

        Special functions may cancel, which they bear at exact arguments. The next points need about the same precision.
        """
        if not all(self.ends[-1] < z.real < self.ends[1] for z in points):
            return [NAN] * len(points)
        for _ in range(5):
            with precision(ctx.prec + self._lost):
                values = [attempt(self._plain, z) for z in points]
            if (spare := min(value.rel_accuracy_bits() for value in values) - bits) >= 0:
                self._lost = max(self._lost - spare // 2, 0)
                return values
            self._lost += min(16 - spare, ctx.prec + self._lost)
        self._lost = 0
        return values

    def is_analytic(self, path: Callable[[arb], acb], most: int = MOST_BOXES) -> bool:
        """Along a path from 0 to 1. If that starts between the ends, the formula is the transform all the way."""
        waiting = [UNIT]
        for _ in range(most):
            if not waiting:
                return True
            if not attempt(self._plain, path(part := waiting.pop())).is_finite():
                waiting += [arb(part.mid() + side * part.rad() / 2, part.rad() / 2) for side in (-1, 1)]
        return False

    def follow(self, path: Callable[[arb], acb]) -> None:
        if not self.is_analytic(path):
            raise UnableError("The family's normalizer could not be continued to complex parameters.")

    def widen(self, side: int, guess: arb) -> None:
        """Move that end outward. By Landau's theorem, the transform converges as far as its formula is analytic."""
        end, step = self.ends[side], guess.mid()
        shifted = self.formula.xreplace({self.symbol: self.symbol + self.exact_ends[side]})
        for _ in range(80):  # a model divides out a removable singularity at its centre
            if ball(attempt(lambda z: evaluate(shifted, {self.symbol: z}), Disc.around(arb(0), step))).is_finite():
                break
            step = (step * 0.7).mid()
        else:
            raise UnableError("The family's normalizer is singular at an end of the range that the estimate reaches.")
        while step < 16 * guess and self.is_analytic(lambda t: acb(end + side * step * (1 + t / 2)), 16):  # noqa: B023
            step *= 1.5
        self.ends[side] = end + side * step


class Tilted:
    """A member as a `Draw`."""

    def __init__(self, transform: Transform, member: Member, variance: arb) -> None:
        self.transform, self.member, self.variance = transform, member, variance
        self.tilt, self.cumulant, self.mean = map(ball, member[1:])
        self.unit = self.room.min(1 / variance.sqrt()).mid()
        sizes = self.tilt / self.unit, self.mean * self.unit, self.cumulant
        self.large = max(map(octaves, sizes))  # the bits that cancel
        self._real: dict[object, arb] = {}

    @property
    def room(self) -> arb:
        return self.room_towards(-1).min(self.room_towards(1))

    def room_towards(self, side: int) -> arb:
        end = self.transform.ends[side]
        return (abs(end - self.tilt) * 0.92).mid() if end.is_finite() else arb.pos_inf()

    def _centred(self, points: list[Value], bits: int) -> list[Value]:
        factors = ((self.mean * (self.tilt - z) - self.cumulant).exp() for z in points)
        return list(map(mul, self.transform(points, bits), factors))

    def centred(self, shift: arb) -> arb:
        """Roughly, for bounds. The panels of a ray all ask for the same few."""
        key = shift.mid().man_exp(), shift.rad().man_exp()
        if key not in self._real:
            with precision(GUARD + self.large):
                (self._real[key],) = self._centred([self.tilt + shift], GUARD // 2)
        return self._real[key]

    def waves(self, shifts: list[acb], bits: int) -> list[acb]:
        """ψ with about that many bits. Cauchy's estimate bounds what it changes on the way to exact arguments."""
        places = reduce(arb.union, (shift.real for shift in shifts))
        low, high = places.lower(), places.upper()
        gaps = (abs(end - self.tilt - x) for end, x in zip(self.transform.ends.values(), (low, high), strict=True))
        step = arb(2) ** int(max(min(map(magnitude, (self.unit, *gaps))), -MOST_OCTAVES) - 3)
        for _ in range(64):  # a skewed member's ψ soars within one deviation
            places = (low / step - 1).lower().floor(), (high / step + 1).upper().ceil()
            sizes = [self.centred(x * step) for x in places]
            if (most := arb.max(*sizes)) < 2**16 or most < 2**16 * self.centred(low).max(self.centred(high)):
                break
            step /= 2
        else:
            return [acb(NAN)] * len(shifts)
        bits += octaves(most / (arb.min(*sizes) if low * high > 0 else 1))
        with precision(bits + self.large + GUARD // 2):
            points = [self.tilt + shift for shift in shifts]
            blur = 2 * max(z.rad() for z in points) / step
            error = spread(2 * blur * most if 2 * blur < 1 else NAN, acb(0))
            return [value + error for value in self._centred([z.mid() for z in points], bits)]

    def taylor(self, unit: arb, count: int) -> list[arb]:
        """From values on the circle of half that radius. Cauchy's estimate bounds the later terms that they mix in."""
        self.transform.follow(lambda t: acb(t).exp_pi_i() * unit / 2 + self.tilt)
        half = -(-count // 2)
        upper = self.waves([acb(fmpq(j, half)).exp_pi_i() * unit / 2 for j in range(half + 1)], 3 * half)
        sums = acb.dft([*upper, *(value.conjugate() for value in upper[-2:0:-1])])
        error = 2 * largest(self, unit) * arb(FALL / 2) ** (2 * half)
        return [sums[j].real * 2**j / (2 * half) + spread(error * arb(FALL) ** j, unit) for j in range(count)]
