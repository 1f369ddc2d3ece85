"""Where to cut off the waves at a wall, and a bound on what that leaves out.

The cut-off is start + step j, averaged over a binomial j. For a sum at the distance t from the wall, what is left out
then has the factor exp(i start t) ((1 + exp(i step t)) / 2)**order. Each outcome moves along a path on which its
statistic T has a positive imaginary part, where the first factor is small. The path is real only where T' vanishes and
at the ends of a cell. The step makes the second factor small for the sums of such outcomes.
"""

from collections.abc import Iterator
from itertools import count, pairwise
from math import ceil
from typing import NamedTuple

import numpy as np
import sympy as sp
from flint import acb, arb, arb_poly, fmpq

from ..errors import UnableError
from .curves import number
from .discs import Disc
from .pieces import inside
from .programs import constant, evaluate, formula
from .quadrature import GUARD, attempt, magnitude, octaves
from .values import NAN, ball, sign
from .working import precision

MOST_STRETCHES, MOST_SUMS = 20_000, 2000
FINE = 2**-20  # of the deviation of T, by which it may vary on a real stretch
_LOST = "The density could not be continued to complex outcomes."


class Stretch(NamedTuple):
    """A part of the path, with at most that mass. There Re T lies in `place`, and Im T is at least `rise`."""

    mass: arb
    place: arb
    rise: arb


UNKNOWN = Stretch(arb(1), NAN, arb(0))


class Cell:
    """`(Lambda(x, (h, T)), low, high)` under a tilt, with the mass `total` on all cells. A point has a unit weight."""

    def __init__(self, cell: sp.Tuple, tilt: sp.Expr, total: arb, deviation: arb, small: arb) -> None:
        curve, self.low, self.high = cell
        (self.x,), (carrier, self.statistic) = curve.variables, curve.expr
        self.density, self.slope = carrier * sp.exp(tilt * self.statistic), self.statistic.diff(self.x)
        self.total, self.deviation, self.small = total, deviation, small

    def _at(self, f: sp.Expr, z: arb | acb) -> arb | acb:
        return ball(attempt(lambda z: evaluate(f, {self.x: z}), z))

    def _size(self, z: arb | acb) -> arb:
        return abs(self._at(self.density, z)) / self.total

    def _most(self, box: arb | acb, enough: arb) -> arb:
        """The size on a box that is as high as wide. A Taylor model bears large terms that cancel."""
        if (plain := self._size(box)) < enough:
            return plain
        model = attempt(
            lambda z: evaluate(self.density, {self.x: z}), Disc.around(box.real.mid(), box.real.rad() * 2.3, 3)
        )
        closer = model.bound() / self.total if isinstance(model, Disc) else NAN
        return closer if closer < plain.upper() or not plain.is_finite() else plain

    def _outward(self, end: sp.Expr) -> tuple[list[fmpq], Stretch]:
        """Points from the middle towards an end, and the real stretch beyond them. It has little mass, or one place."""
        middle = inside(self.low, self.high)
        points = [ball(constant(middle)).mid().fmpq()]
        for octave in range(1, MOST_STRETCHES // 8):
            with precision(_bits(points[0], fmpq(1, 2**octave))):
                if end.is_infinite:
                    x, place = arb(points[0] + int(sp.sign(end)) * (2**octave - 1)).mid(), NAN
                else:
                    x = (number(end) + (points[0] - number(end)) / 2**octave).mid()
                    place = self._at(self.statistic, x.union(number(end)))
                mass = self._size(x) * abs(x - points[-1])
                points.append(x.fmpq())
            is_narrow = place.is_finite() and place.rad() < self.deviation * FINE
            if is_narrow or (mass < self.small and octave > 2):
                rest = sp.Integral(self.density, (self.x, *sorted((formula(points[-1]), end))))
                with precision(4 + GUARD):
                    mass = abs(constant(rest)) / self.total
                if is_narrow or mass < 2**10 * self.small:
                    return points, Stretch(mass, place, arb(0))
        raise UnableError(_LOST)

    def _box(self, low: fmpq, high: fmpq) -> tuple[Stretch, arb] | None:
        """Over an interval, with the height of the path. `rise` is per unit of that, and `mass` of its length."""
        with precision(_bits(high, high - low)):
            line, height = arb(low).union(arb(high)), arb(high - low)
            place, enough = self._at(self.statistic, line), 16 * self._size(line.mid()) + self.small / height
            closer = self._at(self.statistic, line.mid()) + (slope := self._at(self.slope, line)) * (line - line.mid())
            place = closer if closer.rad() < place.rad() else place
            if side := sign(slope):
                box = acb(line, arb(0).union(side * height))
                slope = self._at(self.slope, box) * side
                if (
                    slope.real > abs(slope.imag).max(2 * slope.real.rad()) / 2
                    and (most := self._most(box, enough)) < enough
                ):
                    return Stretch(most, place + height * slope.imag * arb(0, 1), slope.real.lower()), height
            mass = self._most(line, self.small / height)
            is_done = mass * height < self.small or place.rad() < self.deviation * FINE
            return (Stretch(mass, place, arb(0)), arb(0)) if mass.is_finite() and is_done else None

    def stretches(self) -> Iterator[Stretch]:
        """Each box gives its top, and the parts of its sides that stand above its neighbours."""
        if self.low == self.high:
            yield Stretch(self._size(number(self.low)), self._at(self.statistic, number(self.low)), arb(0))
            return
        (below, first), (above, last) = map(self._outward, (self.low, self.high))
        waiting, boxes, tries = [*pairwise([*below[:0:-1], *above])][::-1], [], count()
        while waiting:
            low, high = waiting.pop()
            if next(tries) > MOST_STRETCHES:
                raise UnableError(_LOST)
            if found := self._box(low, high):
                boxes.append((*found, high - low))
            else:
                waiting += [(middle := (low + high) / 2, high), (low, middle)]
        heights = [arb(0), *(height for _, height, _ in boxes), arb(0)]
        for (stretch, height, width), left, right in zip(boxes, heights, heights[2:], strict=False):
            length = width + sum((height - other).max(0) for other in (left, right))
            yield Stretch(stretch.mass * length, stretch.place, stretch.rise * height.min(left).min(right))
        yield from (first, last)


def _bits(place: fmpq, width: fmpq) -> int:
    """Enough to tell the ends of an interval apart."""
    return 2 * GUARD + 2 * octaves(arb((abs(place) + 1) / width))


class Cutoff(NamedTuple):
    """`error` bounds the mean size of the factor, integrated against y / depth² down the leg."""

    start: arb
    step: arb
    order: int
    error: arb


def _best_step(places: list[arb], steps: int, wall: arb, unit: arb) -> tuple[arb, float]:
    """A step that damps all sums of those places, and the bits that each order gains. Nothing rests on this."""
    singles = np.unique(np.round([float((place - wall / steps) / unit) for place in places], 4))
    sums = np.zeros(1)
    for _ in range(steps if len(singles) > 1 else 0):
        if len(sums := np.unique(np.round(np.add.outer(sums, singles), 3))) > MOST_SUMS:
            return 1 / unit, 0
    sums = sums if len(singles) > 1 else singles * steps
    if not len(sums) or not (nearest := np.abs(sums).min()) > 0:
        return 1 / unit, 0
    trials = np.pi / nearest * 2 ** np.linspace(-8, 0.5, 400)
    gains = -np.log2(np.abs(3 + np.exp(1j * np.outer(trials, sums))) / 4).max(axis=1)
    best = np.argmax(gains / (trials + 0.5 / nearest))
    return (trials[best] / unit).mid(), gains[best]


def _damped(near: list[Stretch], steps: int, wall: arb, step: arb, order: int) -> arb:
    """The second factor is at most |(3 + exp(i step Re t)) / 4|**order, a polynomial whose mean is a sum of powers.

    The slope of its logarithm is at most 3/8 of order step, which pays for moving a stretch to its midpoint.
    """
    half = arb_poly([fmpq(3, 4), fmpq(1, 4)]) ** (order // 2)
    weights = (half * arb_poly(half.coeffs()[::-1])).coeffs()[order // 2 :]
    terms = [acb((mass * (order * step * place.rad() * 3 / 8).exp()).upper()) for mass, place, _ in near]
    turns, total = [acb(0, step * (place.mid() - wall / steps)).exp() for _, place, _ in near], arb(0)
    for j, weight in enumerate(weights):
        total += weight * (2 if j else 1) * (sum(terms, acb(0)) ** steps).real
        terms = list(map(acb.__mul__, terms, turns))
    return total


def cutoff(path: list[Stretch], steps: int, wall: arb, depth: arb, starts: tuple[arb, arb], small: arb) -> Cutoff:
    """Between those starts, the first with that error, or else the best."""
    least, most = starts
    real = [place.mid() for mass, place, rise in path if rise == 0 and place.is_finite() and mass > small]
    (step, gain), start, found = _best_step(real, steps, wall, 1 / least), least.mid(), list[Cutoff]()
    while not found or (start < most and not found[-1].error < small):
        near, far, leg = [], arb(0), (1 / (start * depth) ** 2).min(0.5)
        for mass, place, rise in path:
            mass = (mass * (-start * rise).exp()).upper()
            if place.is_finite() and mass > small / len(path) / steps / 4 and (rise > 0 or place.rad() * start < 1):
                near.append(Stretch(mass, place, rise))
            else:
                far += mass
        whole = sum((mass for mass, _, _ in near), far)
        found.append(Cutoff(start, step, 0, (whole**steps * leg).upper()))
        order = 2 * ceil((octaves(found[-1].error / small) + 6) / gain / 2) if gain and found[-1].error > small else 0
        if 0 < order * step < 2 * start and order < 8 * -magnitude(small) + 1000:
            with precision(2 * order + 2 * GUARD + octaves(wall * step)):
                error = _damped(near, steps, wall, step, order) + steps * far * whole ** (steps - 1)
            found.append(Cutoff(start, step, order, (error * leg).upper()))
        start = (start * 1.3).mid()
    return min(found, key=lambda option: option.error if option.error.is_finite() else arb.pos_inf())
