"""Sums of independent draws from a beta distribution that is tilted by exp(τu). Its transform is Kummer's."""

from dataclasses import dataclass
from functools import cached_property
from math import ceil, comb, factorial, log2

from flint import acb, acb_poly, acb_series, arb, arb_poly, arb_series, ctx, fmpq

from ..errors import UnableError
from .discs import size
from .quadrature import GUARD, magnitude
from .rules import Panel
from .values import HALF, NAN, ZERO, spread
from .working import precision

MOST_TERMS = 50_000  # of a series, and the highest frequency


def _whole(bits: float) -> int:
    return int(max(bits, 0))


@dataclass(frozen=True)
class Beta:
    """The density is u**(alpha - 1) (1 - u)**(beta - 1) exp(tilt u) on (0, 1), over its total."""

    alpha: fmpq
    beta: fmpq
    tilt: arb

    def mirrored(self) -> "Beta":
        """The distribution of 1 - u."""
        return Beta(self.beta, self.alpha, -self.tilt)

    def transform(self, shift: arb | acb | int = 0, order: int = 0) -> arb | acb:
        """The mean of u**order exp((tilt + shift) u) without the tilt, for a real or an imaginary shift.

        Between its two series Arb loses digits, so it gets an exact argument. As u < 1, the slope is below the mean.
        """
        z, wanted = self.tilt + shift, ctx.prec - GUARD // 2
        for bits in (ctx.prec << k for k in range(5)):
            with precision(bits):
                a, b = arb(self.alpha), arb(self.alpha + self.beta)
                value = z.mid().hypgeom_1f1(a + order, b + order) * a.rising(order) / b.rising(order)
            most = self._total if isinstance(z, acb) else value
            if value.is_finite() and value.rad() * 2**wanted < most:
                return value + spread(2 * most * z.rad().expm1(), z)
        raise UnableError("The family's normalizer loses its digits at a large parameter.")

    @cached_property
    def _total(self) -> arb:
        return self.transform()

    @cached_property
    def mean(self) -> arb:
        return self.transform(order=1) / self.transform()

    @cached_property
    def variance(self) -> arb:
        near = self._near_zero
        return near.transform(order=2) / near.transform() - near.mean**2

    @property
    def room(self) -> arb:
        """Beyond this, the transform soon has complex zeros."""
        return abs(self.tilt) * 0.8 + 4

    @cached_property
    def _near_zero(self) -> "Beta":
        """This or its mirror image. With a negative tilt, less cancels."""
        return self.mirrored() if self.tilt > 0 else self

    def centred(self, shift: arb) -> arb:
        return self.transform(shift) * (-self.mean * shift).exp() / self._total

    def taylor(self, unit: arb, count: int) -> list[arb]:
        near, terms = self._near_zero, []
        factor, unit, ctx.cap = 1 / near._total, unit if near is self else -unit, count
        for j in range(count):
            terms.append(near.transform(order=j) * factor)
            factor *= unit / (j + 1)
        series = arb_series(terms, prec=count) * arb_series([0, -near.mean * unit], prec=count).exp()
        return [series[j] for j in range(count)]

    def likelihood(self, total: arb, count: int) -> arb:
        """Of that many draws with that sum, against the distribution without the tilt."""
        return (self.tilt * total).exp() / self.transform() ** count

    def at_zero(self) -> arb:
        """The density over u**(alpha - 1), as u tends to 0."""
        a, b = arb(self.alpha), arb(self.beta)
        return (a + b).gamma() / (a.gamma() * b.gamma() * self.transform())

    def factors(self, count: int) -> tuple[arb_series, arb_series]:
        """The power series of (1 - u)**(beta - 1) and of exp(tilt u)."""
        ctx.cap = count
        u = arb_series([0, 1], prec=count)
        return (1 - u) ** arb(self.beta - 1), (u * self.tilt).exp()

    def watson(self, count: int, unit: arb | acb) -> acb_series:
        """The first terms of the transform at the tilt minus 1 / (unit x), in x, over at_zero (unit x)**alpha."""
        power, exponential = self.factors(count)
        series, a = power * exponential, arb(self.alpha)
        return acb_series([series[j] * (a + j).gamma() * unit**j for j in range(count)], prec=count)

    def watson_bound(self, count: int, frequency: int) -> arb_poly:
        """The sizes of the terms that 0 gives the characteristic function, with x = frequency / ω and without x**alpha.

        The last bounds the rest. The path leaves 0 upward, where the tilt is bounded and the power grows slowly.
        """
        power, exponential = (arb_poly([*map(abs, part.coeffs())]) for part in self.factors(count + 1))
        terms, a = power * exponential, arb(self.alpha)
        rates = [arb(frequency)] * count + [arb(frequency - self.beta)]
        return arb_poly([terms[j] * (a + j).gamma() / rate ** (a + j) for j, rate in enumerate(rates)]) * self.at_zero()


def expected(draw: Beta, steps: int, poly: arb_poly, panel: Panel, bits: int) -> arb:
    """The integral of poly(y) against the density of a sum of draws, over a panel that y crosses from -1 to 1.

    The error is about 2**-bits times the size of the polynomial.
    """
    exact = arb_poly([c.mid() for c in poly.coeffs()])
    if panel.high <= HALF:
        value = _near_zero(draw, steps, exact, panel, bits)
    elif steps - panel.low <= HALF:
        mirrored = Panel(steps - panel.high, steps - panel.low, False)
        value = _near_zero(draw.mirrored(), steps, exact(arb_poly([0, -1])), mirrored, bits)
    else:
        value = _by_waves(draw, steps, exact, panel, bits)
    return value + spread(size(acb_poly(poly - exact)), value)


def _near_zero(draw: Beta, steps: int, poly: arb_poly, panel: Panel, bits: int) -> arb:
    """There the density is s**(order - 1) times a power series, which Cauchy's estimate cuts off."""
    order, high, reach = arb(steps * draw.alpha), arb(panel.high), arb(panel.high * fmpq(9, 5))
    scale, growth = (draw.at_zero() * high**draw.alpha) ** steps, abs(draw.tilt) * reach
    most = scale * arb(draw.alpha).gamma() ** steps * (order + 1).rgamma() * growth.exp()
    most /= (1 - reach) ** abs(draw.beta - 1)
    count, (centre, radius) = ceil(_whole(magnitude(most) + bits + 2) / log2(1.8)) + 1, panel.span
    if count > MOST_TERMS:
        raise UnableError("The estimate is too large for this horizon.")
    with precision(bits + GUARD + 2 * count + poly.length() * (int(3 * panel.high / radius).bit_length() + 1)):
        order, terms = arb(steps * draw.alpha), draw.watson(count, arb(panel.high)) ** steps
        density = arb_poly([terms[j].real * (order + j).rgamma() for j in range(count)])
        whole = density * poly(arb_poly([-centre / radius, panel.high / radius]))
        primitive = arb_poly([c / (order + j) for j, c in enumerate(whole.coeffs())])
        low = arb(panel.low / panel.high)
        value = primitive(1) - (primitive(low) * low**order if panel.low else 0)
    return value * scale + spread(size(acb_poly(poly)) * most * fmpq(9, 4) * arb(fmpq(5, 9)) ** count, value)


def _by_waves(draw: Beta, steps: int, poly: arb_poly, panel: Panel, bits: int) -> arb:
    """Parseval's identity. Gauss's rule takes the low frequencies, and Watson's series the others."""
    most = size(acb_poly(poly)) * panel.width  # of the polynomial's transform
    top, count, missed = _cutoff(draw, steps, bits + _whole(magnitude(arb(panel.width))))
    waves, height = Panel(ZERO, fmpq(top), False, ellipse=2), arb(top * fmpq(3, 8))
    with precision(bits + GUARD):
        # The integrand is entire, and at most what it is for a real tilt at the top or the bottom of that ellipse.
        normal, sides = draw.transform() ** steps, ((height, panel.low), (-height, panel.high))
        growth = sum(draw.transform(y) ** steps * (-y * end).exp() for y, end in sides) / normal + 1
        nodes, error = waves.rule(_whole(magnitude(growth * top * panel.width)) + bits + 4)
        weights = [(omega, w * draw.transform(acb(0, omega)) ** steps) for omega, w in nodes]
    # By parts, the transform is a sum over both ends. Their terms cancel, most at the least frequency.
    lost = magnitude(_end(poly, panel, 1, absolute=True)(1 / min(arb(1), *(omega for omega, _ in nodes))) / most)
    with precision(bits + GUARD + _whole(lost)):
        ends = [(end, _end(poly, panel, side)) for side, end in ((-1, panel.low), (1, panel.high))]
        low = acb(0)
        for omega, w in weights:
            turn = acb(0, -omega.mid())
            transform = sum((turn * end).exp() * terms(-1 / turn) for end, terms in ends)
            low += w * (transform + spread(most * steps * omega.rad(), transform))
    lost = magnitude(_end(poly, panel, 1, absolute=True)(arb(fmpq(1, top))) / most)
    with precision(bits + GUARD + _whole(lost)):
        high = _high_waves(draw, steps, ends, top, count) if count else 0
    return ((low / normal + high).real + spread((error * growth + missed) * most, most)) / arb.pi()


def _end(poly: arb_poly, panel: Panel, side: int, absolute: bool = False) -> acb_poly:
    """Q with exp(-iω end) Q(1 / iω) the share of one end in the polynomial's transform. Or a bound on it."""
    coefficients, radius = poly.coeffs(), panel.span[1]
    moved = arb_poly([*map(abs, coefficients)] if absolute else coefficients)(arb_poly([side, 1 / radius]))
    return acb_poly([0, *(-side * c * factorial(j) for j, c in enumerate(moved.coeffs()))])


def _cutoff(draw: Beta, steps: int, bits: int) -> tuple[int, int, arb]:
    """A frequency and a number of terms, with the integral of what Watson's series then misses beyond it."""
    top = int(abs(draw.tilt).upper().ceil().fmpz() + max(draw.alpha, draw.beta).ceil()) + 4
    while top < MOST_TERMS:
        count = min(top, bits + 8)
        with precision(bits + GUARD):
            terms = draw.watson_bound(count, top) + draw.mirrored().watson_bound(count, top)
            kept = arb_series(terms.coeffs(), prec=count) ** steps
            missed = (terms(1) ** steps - sum(kept.coeffs())) * top / (count - 1)
            whole = terms(1) ** steps * top / (decay - 1) if (decay := steps * min(draw.alpha, draw.beta)) > 1 else NAN
        if whole * 2**bits < 1:
            return top, 0, whole
        if abs(missed) * 2**bits < 1:
            return top, count, missed
        top += top // 5 + 1
    raise UnableError("The horizon or the estimate is too large for that many digits.")


def _high_waves(draw: Beta, steps: int, ends: list[tuple[fmpq, acb_poly]], top: int, count: int) -> acb:
    """Each draw adds the series of 0, or that of 1 times exp(iω). So each term is a power times one wave."""
    unit, total = acb(0, fmpq(1, top)), acb(0)
    zero, one = (
        part.watson(count, turn) * (part.at_zero() * turn ** arb(part.alpha))
        for part, turn in ((draw, unit), (draw.mirrored(), -unit))
    )
    ends = [(end, terms(acb_poly([0, -unit])).right_shift(1)) for end, terms in ends]
    for ones in range(steps + 1):
        series = acb_poly((zero ** (steps - ones) * one**ones).coeffs()) * comb(steps, ones)
        order = (steps - ones) * draw.alpha + ones * draw.beta + 1
        for end, terms in ends:
            total += _exponential_integrals((series * terms).coeffs(), order, (ones - end) * top)
    return total * top


def _exponential_integrals(weights: list[acb], order: fmpq, frequency: fmpq) -> acb:
    """The integral of exp(i frequency t) Σ weights[j] / t**(order + j) over t > 1, by an unstable recurrence."""
    turns, total = int(abs(frequency)), acb(0)
    lost = ceil(len(weights) * log2(1 + 3 * turns / len(weights)))
    with precision(ctx.prec + lost + (2 * turns if turns < ctx.prec + lost else 0)):
        z, nu = acb(0, -frequency), arb(order)
        integral, wave = z.expint(nu) if frequency else 1 / (nu - 1), (-z).exp()
        for weight in weights:
            total += weight * integral
            integral, nu = (wave - z * integral) / nu, nu + 1
    return total
