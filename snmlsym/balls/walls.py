"""The end of a contour at a wall, beyond which M is the likelihood at the wall.

The waves of the leg and of those sums nearly cancel, but fall only like a power. So they are cut off smoothly.
"""

from collections.abc import Iterable
from itertools import accumulate
from math import ceil, comb, sqrt

import sympy as sp
from flint import acb, arb, fmpq

from .decay import UNKNOWN, Cell, Cutoff, cutoff
from .programs import formula
from .quadrature import octaves
from .values import ONE, spread
from .waves import PANEL, SERVED, Closure, Piece, Segment, frequency

MOST_PANELS = 12  # for each bit
MOST_TURNS = 8  # of a lattice's period, in one step of a cut-off


def _shares(order: int) -> list[fmpq]:
    """The chances that a binomial count exceeds 0, 1, ..."""
    return [1 - chance for chance in accumulate(fmpq(comb(order, j), 2**order) for j in range(order))]


class Wall(Segment):
    """The leg below a cut, at an offset from the centre of a piece. The sums beyond it add a pole at the shift 0.

    Without the cells of the support, and the exact natural parameter, the waves are not known to fall.
    """

    def __init__(
        self, piece: Piece, depth: arb, natural: sp.Expr = sp.nan, cells: Iterable[sp.Tuple] = (), offset: arb | int = 0
    ) -> None:
        self.depth, self.natural, self.cells = depth.min(piece.tangent.radius * SERVED).lower(), natural, cells
        self.offset = arb(offset)
        super().__init__(piece, acb(offset), acb(offset, -self.depth))

    def _inner(self, shift: acb) -> acb:
        return super()._inner(shift) - (-shift * self.offset).exp() / shift

    def _height(self, shift: acb, box: acb) -> arb:
        return super()._height(shift, box) + (-shift.real * self.offset).exp() / box.abs_lower()

    def _excess(self, distance: arb) -> arb:
        """A bound on |M / L - 1| within that distance of the centre. It falls at least like the square."""
        return (self.piece.tangent.rise * (distance / self.piece.tangent.radius) ** 2).expm1()

    def _cutoff(self, shift: arb, size: arb, least: arb, small: arb) -> Cutoff:
        """From that frequency on, with the error of the leg, where a unit mass at the cut has waves of that size."""
        piece, draw, excess = self.piece, self.piece.draw, size * self._excess(self.depth)
        tilt, total = (
            self.natural + formula(shift.fmpq()),
            draw.centred(shift) * (draw.mean * shift + draw.cumulant).exp(),
        )
        tiny = (small / excess / piece.steps / 2**24).mid()
        path = [part for cell in self.cells for part in Cell(cell, tilt, total, draw.variance.sqrt(), tiny).stretches()]
        most = least + PANEL * abs(shift) * piece.bits * (MOST_PANELS if path else 2) * (1 + sqrt(piece.steps) / 8)
        place = draw.mean * piece.steps - piece.excess
        found = cutoff(path or [UNKNOWN], piece.steps, place, self.depth, (least, most), small / excess)
        return found._replace(error=excess * found.error)

    def _smoothed(self, shift: arb, panel: arb, cut: Cutoff, small: arb) -> acb:
        """The ray up to the cut-off."""
        value = self.ray(shift, panel, arb(0), cut.start, small)
        for j, share in enumerate(_shares(cut.order)):
            ends = cut.start + cut.step * j, cut.start + cut.step * (j + 1)
            value += share * self.ray(shift, panel, *ends, (small / cut.order / share).mid())
        return value

    def closure(self, side: int) -> Closure:
        piece, depth = self.piece, self.depth
        with piece.precision():
            room, way = max((piece.slack(way) / 2, way) for way in (-1, 1))
            shift, panel = (way * room).mid(), PANEL * room
            size, small = piece.factor(shift) * (-shift * self.offset).exp(), piece.small * 2**6
            cut = self._cutoff(shift, size, frequency(size / small, depth, panel), small)
            error = cut.error + size * (-cut.start * depth).exp() / (cut.start * depth)
            value = self._smoothed(shift, panel, cut, small.max(error / 8).mid())
            residue = piece.mass if way != side else 0
            return Closure(
                residue - side * value.imag / arb.pi() + spread(error, error), piece.draw.tilt + shift, depth
            )


class LatticeWall(Wall):
    """Where the sums lie a whole number of spans from an origin, the cut moves towards the middle of the wall's gap.

    A step of some whole periods then turns the waves of all sums alike, by about half a turn. The transform repeats
    itself but for that turn, so the ray is folded onto its first period.
    """

    def __init__(self, piece: Piece, depth: arb, origin: arb, span: arb) -> None:
        place, reach = (piece.tangent.centre - origin) / span, (piece.tangent.radius * SERVED / span).lower()
        gap = place.mid().floor()
        cut = (gap + 0.5).max(place - reach).min(place + reach).mid()
        super().__init__(piece, depth, offset=(cut - place) * span)
        self.span, self.period, self.clearance = span, 2 * arb.pi() / span, (cut - gap).min(gap + 1 - cut)
        self.turn, self.weights = acb(-2 * place).exp_pi_i(), list[acb]()
        self.doubt = piece.mass * self._excess(2 * place.rad() * span)  # a sum may lie on the other side of the wall

    @property
    def is_clear(self) -> bool:
        return bool(2 * MOST_TURNS * self.clearance > 1)

    def _inner(self, shift: acb) -> acb:
        plain = super()._inner
        return sum((w * plain(shift + acb(0, self.period * j)) for j, w in enumerate(self.weights)), acb(0))

    def _height(self, shift: acb, box: acb) -> arb:
        return len(self.weights) * super()._height(shift, acb(box.real))  # the leg's waves fall with the frequency

    def _cutoff(self, shift: arb, size: arb, least: arb, small: arb) -> Cutoff:
        first, turns = int((least / self.period).upper().ceil().fmpz()), max(round(0.45 / float(self.clearance)), 1)
        rate, start = abs((turns * self.clearance).cos_pi()).max(0.5).upper(), self.period * first
        error = size * self._excess(abs(self.ends[1])) / (self.clearance * self.span * start)
        order = ceil(octaves(error / small) / -float(rate.log_base(2)))
        shares = [*[ONE] * first, *(share for share in _shares(order) for _ in range(turns))]
        self.weights = [self.turn**j * share for j, share in enumerate(shares)]
        return Cutoff(start, self.period * turns, order, error * rate**order + self.doubt)

    def _smoothed(self, shift: arb, panel: arb, cut: Cutoff, small: arb) -> acb:
        return self.ray(shift, panel, arb(0), self.period, small)
