"""The largest likelihood in the family of tilted beta distributions, near a sum whose estimate is known."""

from collections.abc import Iterator
from functools import lru_cache

import sympy as sp
from flint import acb, acb_poly, arb, arb_poly, arb_series, ctx, fmpq

from ..errors import UnableError
from .betas import Beta
from .discs import Disc
from .nodes import Peak
from .objectives import Objective
from .programs import formula
from .quadrature import GUARD, magnitude
from .rules import Panel
from .values import ONE, spread
from .working import precision

DEGREE, MOST_TANGENTS = 32, 400
_MEAN = sp.Dummy("mean", real=True)


@lru_cache(maxsize=16)
def _objective(alpha: fmpq, beta: fmpq) -> Objective:
    """The log-likelihood per outcome, for draws with the mean `_MEAN`."""
    tilt, a, b = sp.Dummy("tilt", real=True), formula(alpha), formula(alpha + beta)
    return Objective(Peak(tilt * _MEAN - sp.log(sp.hyper([a], [b], tilt)), (tilt, -sp.oo, sp.oo)))


def _taylor(draw: Beta, unit: arb, count: int) -> list[arb]:
    """Of the mean of exp(y unit u)."""
    coefficients, factor = [], 1 / draw.transform()
    for j in range(count):
        coefficients.append(draw.transform(order=j) * factor)
        factor *= unit / (j + 1)
    return coefficients


def _reach(draw: Beta, step: arb) -> arb:
    """How far the mean can move in the complex plane, while the tilt follows analytically within that step.

    With φ the mean of exp(wu), the tilt moves by a root w of (φ' - mean φ) - move φ. By Rouché's theorem there is one.
    """
    terms, weighted = _taylor(draw, step, DEGREE + 3), Beta(draw.alpha + 1, draw.beta, draw.tilt)
    slopes = [c * (j + 1) / step for j, c in enumerate(terms[1:])]
    # The terms are positive, so the later ones add up to what the first lack at a real point.
    wholes = (part.transform(step) / part.transform() for part in (draw, weighted))
    rests = (next(wholes) - sum(terms), next(wholes) * draw.mean - sum(slopes))
    value, slope = (
        acb_poly([*row[:-1], row[-1] + spread(rest, acb(0))]) for row, rest in zip((terms, slopes), rests, strict=True)
    )
    centred = (Disc.around(arb(0), step, DEGREE) * -draw.mean).exp().flat()
    above, below = (Disc(part * centred, DEGREE) for part in (value, (slope - value * draw.mean).right_shift(1)))
    return (1 / (above * below.power(-ONE)).bound()).lower()


class Tangent:
    """For sums within `radius` of the `centre`, the largest likelihood M is analytic.

    There |log(M / L)| is at most `rise`, where L is the likelihood of the member `draw`.
    """

    def __init__(self, draw: Beta, length: int, bits: int) -> None:
        self.draw, self.length, self.centre = draw, length, draw.mean * length
        self.side = -1 if draw.tilt > 0 else 1  # with a negative tilt, less cancels
        self.own = draw if self.side > 0 else draw.mirrored()
        variance = self.own.transform(order=2) / self.own.transform() - self.own.mean**2
        self.step = (abs(draw.tilt) * 0.6 + 3).min((bits / (variance * length * 2)).sqrt()).mid()
        for _ in range(40):
            self.reach = _reach(self.own, self.step)
            if self.reach * 4 > variance * self.step:
                self.radius = (self.reach * length).lower()
                self.rise = self.radius * self.step / 2  # by Schwarz's lemma
                return
            self.step *= 0.75
        raise UnableError("The family could not be followed to the end of its range.")

    def likelihood(self, total: arb) -> arb:
        """L."""
        return self.draw.likelihood(total, self.length)

    def ratio(self, panel: Panel, start: arb, bits: int) -> tuple[arb_poly, arb]:
        """M / L at `start` plus a panel that y crosses from -1 to 1, and the error of that polynomial."""
        middle, half = start + panel.span[0], panel.span[1]
        share = ((abs(middle - self.centre) + half) / self.radius).upper()
        count = int(max(magnitude(self.rise.exp()) + bits + 2, 2) / -float(share.log_base(2))) + 2
        with precision(bits + GUARD + 3 * count):
            ctx.cap, own = count + 1, Beta(self.own.alpha, self.own.beta, self.own.tilt)
            cumulant = arb_series(_taylor(own, self.step, count + 1), prec=count + 1).log()
            means = [c * self.length / self.step / self.radius for c in cumulant.derivative().coeffs()[1:]]
            tilts = arb_series([0, *means], prec=count).reversion()
            series = (tilts.integral() * self.step * self.radius).exp()
            sums = arb_poly([middle, half]) if self.side > 0 else arb_poly([self.length - middle, -half])
            place = (sums - own.mean * self.length) * (1 / self.radius)
            poly = arb_poly([series[j] for j in range(count)])(place)
        return poly, self.rise.exp() * share**count / (1 - share) if share < 1 else arb.nan()


def tangents(
    draw: Beta, length: int, low: arb, high: arb, bits: int, share: float = 0.5
) -> Iterator[tuple[Tangent, arb]]:
    """From low on, each with the sum up to which it serves. Those sums are within that share of its radius."""
    objective, half = _objective(draw.alpha, draw.beta), (high - low) / 2
    for _ in range(MOST_TANGENTS):
        if not (found := objective.search({_MEAN: ((low + half.min((high - low) / 2)) / length).mid()})):
            break
        tangent = Tangent(Beta(draw.alpha, draw.beta, found[0].mid()), length, bits)
        if abs(tangent.centre - low) < (room := tangent.radius * share):
            low = tangent.centre + room
            yield tangent, low
            if not low < high:
                return
        half = room * 0.8 if low > tangent.centre else half.min(room) * 0.75
    raise UnableError("The family could not be followed to the end of its range.")
