"""The end of a contour at a wall, beyond which M is the likelihood at the wall.

The waves of the leg and of those sums nearly cancel, but fall only like a power. So they are cut off smoothly.
"""

from collections.abc import Iterable
from itertools import accumulate
from math import comb, sqrt

import sympy as sp
from flint import acb, arb, fmpq

from .decay import UNKNOWN, Cell, cutoff
from .programs import formula
from .values import spread
from .waves import PANEL, SERVED, Closure, Piece, Segment

MOST_PANELS = 12  # for each bit


class Wall(Segment):
    """The leg below the centre of a piece. The sums beyond it add a pole at the shift 0."""

    def __init__(self, piece: Piece, depth: arb) -> None:
        self.depth = depth.min(piece.tangent.radius * SERVED).lower()
        super().__init__(piece, acb(0), acb(0, -self.depth))

    def _inner(self, shift: acb) -> acb:
        return super()._inner(shift) - 1 / shift

    def _height(self, shift: acb, box: acb) -> arb:
        return super()._height(shift, box) + 1 / box.abs_lower()

    def closure(self, side: int, natural: sp.Expr = sp.nan, cells: Iterable[sp.Tuple] = ()) -> Closure:
        """Without the cells of the support, and the exact natural parameter, the waves are not known to fall."""
        piece, draw, depth = self.piece, self.piece.draw, self.depth
        with piece.precision():
            room, way = max((piece.slack(way) / 2, way) for way in (-1, 1))
            shift, panel = (way * room).mid(), PANEL * room
            size, small = piece.factor(shift), piece.small * 2**6
            # On the leg, M exceeds the wall's likelihood at most like the square of the depth.
            excess = size * (piece.tangent.rise * (depth / piece.tangent.radius) ** 2).expm1()
            tilt, total = (
                natural + formula(shift.fmpq()),
                draw.centred(shift) * (draw.mean * shift + draw.cumulant).exp(),
            )
            tiny = (small / excess / piece.steps / 2**24).mid()
            path = [part for cell in cells for part in Cell(cell, tilt, total, draw.variance.sqrt(), tiny).stretches()]
            least = (size / small).log().max(1) / depth
            most = least + panel * piece.bits * (MOST_PANELS if path else 2) * (1 + sqrt(piece.steps) / 8)
            place = draw.mean * piece.steps - piece.excess
            start, step, order, error = cutoff(
                path or [UNKNOWN], piece.steps, place, depth, (least, most), small / excess
            )
            error = excess * error + size * (-start * depth).exp() / (start * depth)
            small = small.max(error / 8).mid()
            value = self.ray(shift, panel, arb(0), start, small)
            for j, chance in enumerate(accumulate(fmpq(comb(order, j), 2**order) for j in range(order))):
                ends = start + step * j, start + step * (j + 1)
                value += (1 - chance) * self.ray(shift, panel, *ends, (small / order / (1 - chance)).mid())
            residue = piece.mass if way != side else 0
            return Closure(residue - side * value.imag / arb.pi() + spread(error, error), draw.tilt + shift, depth)
