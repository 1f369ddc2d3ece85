"""The largest likelihood M along a segment of complex sums, integrated against the waves of the sum's distribution.

A wave is exp(kA(ζ)) times the integral of M(u) exp(-ζu) over the segment, for k outcomes to come with the sum u. Sums
are measured from the centre of a tangent, and ζ as a shift from its tilt.
"""

from contextlib import AbstractContextManager
from functools import cached_property
from itertools import accumulate, pairwise
from math import log2
from operator import mul
from typing import NamedTuple

from flint import acb, acb_poly, arb, arb_poly, ctx, fmpq

from ..errors import UnableError
from .curves import LOST, Curve
from .discs import size
from .quadrature import GUARD, magnitude, octaves
from .rules import Panel
from .tangents import Tangent
from .transforms import Tilted
from .values import NAN, ONE, spread
from .working import precision

SHARE = 0.5  # of a tangent's radius, within which all its segments lie
SERVED = 0.35  # of that radius, along the real line and below it
LOSS = 0.5  # of the bits that are wanted, which a ray may lose to cancellation for longer panels
PANEL = 1.45  # on a ray, in units of how far its tilt may move, which Bernstein's ellipse then nearly uses
MOST_PANELS, MOST_FALLING = 10**6, 2000  # on a ray, and before its waves have fallen


class Closure(NamedTuple):
    """What lies beyond the last cut, together with the ray that its leg, of that depth, has from that tilt."""

    value: arb
    tilt: arb
    depth: arb


def frequency(fall: arb, depth: arb, panel: arb) -> arb:
    """At which the waves of sums at that depth have fallen by that factor."""
    top = (fall.log().max(1) / depth).upper()
    if not top < MOST_FALLING * panel:
        raise UnableError("A member near an end of the range is too skewed for this method. Narrow the range.")
    return top


class Piece:
    """A tangent of a curve, whose waves are wanted within `small`. The prefix has the likelihood `mass` there."""

    def __init__(self, tangent: Tangent[Tilted], curve: Curve, small: arb) -> None:
        self.tangent, self.draw, self.small = tangent, (draw := tangent.draw), small
        self.steps, self.most = curve.length - curve.given, (tangent.rise * SHARE**2).exp()
        with precision(ctx.prec + draw.large):
            self.mass, self.excess = curve.mass(draw.member), (curve.mean - draw.mean) * curve.given
        self.bits = octaves(self.mass * self.most / small)

    def precision(self) -> AbstractContextManager[None]:
        bits = 2 * self.bits + self.draw.large + GUARD
        return precision(bits + -bits % 32)  # few sizes, so that rules are reused

    def factor(self, shift: arb) -> arb:
        """The wave of a unit mass at the centre."""
        return self.mass * self.draw.centred(shift) ** self.steps * (shift * self.excess).exp()

    def slack(self, side: int) -> arb:
        """How far the tilt can go that way before the waves grow too large."""
        shift, room, most = self.tangent.step / 4, self.draw.room_towards(side), self.mass * 2 ** (LOSS * self.bits + 8)
        for factor in 16, 4, 4, 2, 1.4, 1.2:
            further = (factor * shift).min(room).mid()
            if self.factor(side * further) * (further * self.tangent.radius * SERVED).exp() < most:
                shift = further
        return shift.mid()

    @cached_property
    def ratio(self) -> tuple[acb_poly, arb]:
        """M over the member's likelihood, in a sum over its largest size, and the error of that polynomial."""
        bits = int(self.bits * (1 + LOSS / 2)) + 12
        poly, error = self.tangent.ratio(self.tangent.centre, self.tangent.radius * SHARE, bits)
        return acb_poly(poly), error

    def _leg(self, corner: acb) -> "Segment":
        return Segment(self, acb(corner.real - self.tangent.centre), corner - self.tangent.centre)

    def across(self, start: acb, stop: acb) -> tuple[arb, acb]:
        """A tilt, and the waves along its ray for a segment below the real line, which fall at least by its depth."""
        segment = Segment(self, start - self.tangent.centre, stop - self.tangent.centre)
        below, above, depth = self.slack(-1), self.slack(1), (-start.imag).min(-stop.imag)
        shift = (above * 0.49 - below * 0.51).mid()  # the very middle is often a removable pole
        panel = PANEL * 0.49 * (below + above)
        top = frequency(segment.bound(acb(shift)) / depth / self.small, depth, panel)
        value = segment.ray(shift, panel, arb(0), top, self.small)
        return self.draw.tilt + shift, value + spread(segment.bound(acb(shift, top)) / depth, value)

    def turn(self, corner: acb, start: arb, stop: arb) -> acb:
        """The waves between two real tilts, for the leg down to that corner."""
        return self._leg(corner).integral(acb(start - self.draw.tilt), acb(stop - self.draw.tilt), self.small)

    def closure(self, cut: arb, depth: arb, clearance: arb) -> Closure:
        """At a cut that exceeds every sum by the clearance. The ray of its leg is at most one wave over that."""
        with self.precision():
            shift = ((self.bits + 8) * 0.7 / clearance).mid()
            error = self._leg(acb(cut, -depth)).bound(acb(shift)) / clearance
            return Closure(spread(error, shift), self.draw.tilt + shift, depth)


class Segment:
    """The waves of a piece between two sums."""

    def __init__(self, piece: Piece, start: acb, stop: acb) -> None:
        self.piece, self.unit = piece, piece.tangent.radius * SHARE
        self.middle, self.half, self.ends = (start + stop) / 2, (stop - start) / 2, (start, stop)
        self._short: dict[int, list[acb_poly]] = {}
        if not all(abs(end) < self.unit for end in self.ends):
            raise UnableError(LOST)

    def _height(self, shift: acb, box: acb) -> arb:
        """A bound on the wave at a corner of the box, less the factor at its real part."""
        return 2 * abs(self.half) * self.piece.most * arb.max(*((-shift * end).real for end in self.ends)).exp()

    def bound(self, box: acb) -> arb:
        """On a box of shifts. The logarithm of this bound is convex, so the corners decide."""
        sides = ((part.lower(), part.upper()) for part in (box.real, box.imag))
        (left, right), levels = sides
        sizes = [self.piece.factor(x) * self._height(acb(x, y), box) for x in (left, right) for y in levels]
        return max(map(arb.upper, sizes)) if all(map(arb.is_finite, sizes)) else NAN

    @cached_property
    def _forms(self) -> tuple[int, acb_poly, list[acb_poly], arb]:
        """For the integral of q(y) exp(λy) from -1 to 1: its series for |λ| up to a limit, and its ends in 1 / λ."""
        ratio, error = self.piece.ratio
        poly = ratio(acb_poly([self.middle, self.half]) * (1 / self.unit))
        limit, degree = poly.degree() // 8 + 4, poly.degree()
        count = 3 * limit + self.piece.bits + 16
        powers = arb_poly([fmpq(2 - 2 * (j % 2), j + 1) for j in range(degree + count)])
        moments = (acb_poly(poly.coeffs()[::-1]) * powers).right_shift(degree)
        factorials = list(accumulate(range(1, max(count, degree) + 1), mul, initial=arb(1)))
        series = acb_poly([moments[j] / factorials[j] for j in range(count)])
        ends = [acb_poly([*map(mul, poly(acb_poly([side, 1])).coeffs(), factorials)]) for side in (-1, 1)]
        return limit, series, ends, error + 2 * size(poly) * arb(limit) ** count / factorials[count]

    def _shortened(self, octave: int) -> list[acb_poly]:
        """The ends without the last terms, which add up to less than the error for |λ| from 2**octave on."""
        *_, ends, error = self._forms
        rows = [part.coeffs() for part in ends]
        for row in rows:
            rest = arb(0)
            while row and (rest := rest + abs(row[-1]) / arb(2) ** (octave * (len(row) - 1))) < error:
                row.pop()
        return list(map(acb_poly, rows))

    def _inner(self, shift: acb) -> acb:
        """The integral of M exp(-shift u) over the member's likelihood."""
        limit, series, _, error = self._forms
        if (speed := abs(rate := -shift * self.half)) < limit:
            value = series(rate)
        elif speed > 1:
            inverse, octave = -1 / rate, speed.lower().floor().fmpz().bit_length() - 1
            below, above = self._short.get(octave) or self._short.setdefault(octave, self._shortened(octave))
            value = (below(inverse) / (grown := rate.exp()) - above(inverse) * grown) * inverse
        else:
            return acb(NAN)
        value += spread(4 * error * abs(rate.real).exp(), rate)
        return value * self.half * (-shift * self.middle).exp()

    def integral(self, start: acb, stop: acb, small: arb, ellipse: int = 3) -> acb:
        """Of the wave between two shifts, with about that error."""
        middle, half, panel = (start + stop) / 2, (stop - start) / 2, Panel(-ONE, ONE, False, ellipse=ellipse)
        least = self.bound(middle + half * arb(0, 1)) * abs(half)
        if not least.is_finite():
            raise UnableError(LOST)
        if least < small or (least := least * self._fading(middle, half)) < small:
            return spread(2 * least, half)
        most = self.bound(middle + half * panel.box()) * abs(half)
        if not most < small * 2 ** (2 * magnitude(least / small) + self.piece.bits + 32):
            return self.integral(start, middle, small / 2) + self.integral(middle, stop, small / 2)
        nodes, error = panel.rule(int(octaves(most / small) / log2(ellipse)) + 2)
        piece, shifts = self.piece, [middle + half * y for y, _ in nodes]
        rows = zip(nodes, shifts, piece.draw.waves(shifts, octaves(least * piece.steps / small) + 2), strict=True)
        waves = (
            w * value**piece.steps * (shift * piece.excess).exp() * self._inner(shift) for (_, w), shift, value in rows
        )
        return half * piece.mass * sum(waves) + spread(error * most, half)

    def _fading(self, middle: acb, half: acb) -> arb:
        """A bound on the characteristic function's power along a vertical panel. Its slope is at most the deviation,
        which the mean of a hyperbolic cosine bounds."""
        piece, tilt, step = self.piece, middle.real.mid(), abs(half).upper()
        if piece.steps < 16 or not (half.real.is_zero() and middle.real.is_exact()):
            return arb(1)
        below, at, above = (piece.draw.centred(tilt + side * step) for side in (-1, 0, 1))
        most = abs(piece.draw.waves([middle], 20)[0]) / at + ((below + above) / at - 2).abs_upper().sqrt()
        return most.upper() ** piece.steps if most < 1 else arb(1)

    def ray(self, shift: arb, panel: arb, low: arb, high: arb, small: arb) -> acb:
        """Of the wave over a real shift between two frequencies, in panels up to that length."""
        if not (count := ((high - low) / panel).upper()) < MOST_PANELS:
            raise UnableError("This horizon needs too many waves.")
        self.piece.draw.transform.follow(lambda t: self.piece.draw.tilt + acb(shift, low + (high - low) * t))
        ellipse, count = max(int(2.6 / max(float(count), 0.1)), 3), max(int(count.ceil().fmpz()), 1)
        ends = (acb(shift, low + (high - low) / count * j) for j in range(count + 1))
        return sum((self.integral(*pair, small / count, ellipse) for pair in pairwise(ends)), acb(0))
