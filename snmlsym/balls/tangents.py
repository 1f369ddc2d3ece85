"""The largest likelihood in an exponential family with one parameter, near a sum whose estimate is known."""

from collections.abc import Callable, Iterator
from typing import Generic, Protocol, TypeVar

from flint import acb, acb_poly, arb, arb_poly, arb_series, ctx

from ..errors import UnableError
from .curves import LOST
from .discs import Disc
from .quadrature import GUARD, magnitude
from .values import NAN, ONE, spread
from .working import precision

DEGREE, MOST_TANGENTS = 52, 4000
FALL = 0.75  # a step over the radius on which Cauchy's estimate is taken


class Draw(Protocol):
    """One member. Write ψ(w) for its mean of exp(w (T - mean)), which is finite for |w| up to its `room`."""

    @property
    def mean(self) -> arb: ...
    @property
    def variance(self) -> arb: ...
    @property
    def room(self) -> arb: ...
    def centred(self, shift: arb) -> arb:
        """ψ."""

    def taylor(self, unit: arb, count: int) -> list[arb]:
        """The first coefficients of ψ(unit y)."""


D = TypeVar("D", bound=Draw)


def largest(draw: Draw, step: arb) -> arb:
    """A bound on |ψ - 1| within the radius of Cauchy's estimate, since |exp(z) - 1 - z| <= 2 cosh|z| - 2."""
    return (draw.centred(step / FALL) + draw.centred(-step / FALL) - 2).abs_upper()


def _terms(draw: Draw, step: arb, count: int) -> list[arb]:
    """ψ(step y) on the unit disc. The last coefficient stands for all later terms."""
    rest = largest(draw, step) * arb(FALL) ** count / (1 - FALL)
    return [arb(1), arb(0), *draw.taylor(step, count)[2:], spread(rest, step)]


def _reach(terms: list[arb], step: arb) -> arb:
    """How far the mean can move in the complex plane, while the tilt follows analytically within that step.

    The tilt moves by a root of ψ' - move ψ. By Rouché's theorem there is one.
    """
    slopes = [c * j for j, c in enumerate(terms[:-1])][2:] + [terms[-1] * (len(terms) + 1 / (1 - FALL))]
    above, below = (Disc(acb_poly([*row[:-1], spread(row[-1], acb(0))]), DEGREE) for row in (terms, slopes))
    return (1 / (above * below.power(-ONE)).bound() / step).lower()


class Tangent(Generic[D]):
    """For sums of `length` outcomes within `radius` of the `centre`, the largest likelihood M is analytic.

    There the tilt of the estimate is within `step` of that of the member `draw`, which has the likelihood L. At a
    share of the radius, |log(M / L)| is at most `rise` times its square, by Schwarz's lemma.
    """

    def __init__(self, draw: D, length: int, bits: int) -> None:
        self.draw, self.length, self.centre = draw, length, draw.mean * length
        self.step = (draw.room * FALL).min((bits / (draw.variance * length * 2)).sqrt()).mid()
        for _ in range(80):
            if largest(draw, self.step) < 2**10:
                self.reach = _reach(_terms(draw, self.step, DEGREE), self.step) * 0.98  # later terms are new balls
                if self.reach * 4 > draw.variance * self.step:
                    self.radius = (self.reach * length).lower()
                    self.rise = self.radius * self.step / 2
                    return
            self.step = (self.step * 0.75).mid()
        raise UnableError(LOST)

    def ratio(self, middle: arb, half: arb, bits: int) -> tuple[arb_poly, arb]:
        """M / L at the sum middle + half y, and the error of that polynomial for complex |y| <= 1.

        Balls would swell in the inverse series, so it takes their midpoints. To move ψ changes a stationary value by
        at most its change at the stationary point, where |log ψ| is at most 3 rise / length.
        """
        if not (share := ((abs(middle - self.centre) + half) / self.radius).upper()) < 1:
            return arb_poly(), NAN
        most, gain = (self.rise * share**2).exp(), self.length * (3 * self.rise / self.length).exp()
        count = int(max(magnitude(self.rise.exp()) + bits + 2, 2) / -float(share.log_base(2))) + 2
        known = int((bits + magnitude(most * gain) + 16) / -float((share.max(0.5) * FALL).log_base(2)))
        terms = _terms(self.draw, self.step, max(known, DEGREE))
        miss = gain * arb_poly([c.rad() for c in terms])(share) if _reach(terms, self.step) > self.reach else NAN
        with precision(bits + GUARD + 3 * count):
            ctx.cap, (step, radius) = count + 1, (self.step, self.radius)
            cumulant = arb_series([c.mid() for c in terms], prec=count + 1).log()
            means = [c * self.length / step / radius for c in cumulant.derivative().coeffs()[1:]]
            series = (arb_series([0, *means], prec=count).reversion().integral() * step * radius).exp()
        poly = arb_poly([series[j] for j in range(count)])(arb_poly([middle - self.centre, half]) * (1 / radius))
        return poly, self.rise.exp() * share**count / (1 - share) + most * miss.expm1()


def tangents(
    near: Callable[[arb], Tangent[D] | None], start: arb, stop: arb, share: float, guess: arb
) -> Iterator[tuple[Tangent[D], arb]]:
    """From one sum towards another, each with the sum up to which it serves, within that share of its radius.

    `near` gives a tangent at about a sum, and the first is guessed to lie that far from the start.
    """
    side, last = 1 if stop > start else -1, None
    for _ in range(MOST_TANGENTS):
        guess = guess.min(abs(stop - start) / 2)
        if (tangent := near(start + side * guess)) is None:
            guess /= 2
        elif abs(tangent.centre - start) < (room := tangent.radius * share):
            start = (tangent.centre + side * room).mid()
            yield tangent, start
            if not (stop - start) * side > 0:
                return
            guess, last = room * 0.95 * (room / (last or room * 1.2)).min(1.5), room
        else:
            guess = guess.min(room) * 0.75
    raise UnableError(LOST)
