"""The digits of a `FourierNormalizer`, by Fourier's inversion along a path of complex sums.

Tangents cover the sums. Between two cuts, the integral of M is Im / π of that of its waves along a ray from any tilt
upward. M is analytic, so the sums may go below the real line instead: down a leg, across, and up a leg. Across, the
waves fall exponentially. Neighbours share a leg, and by Cauchy's theorem its two rays differ by a real stretch.
"""

from contextlib import suppress
from functools import lru_cache
from itertools import chain, pairwise

import sympy as sp
from flint import acb, arb, ctx

from ..errors import UnableError
from .curves import Curve, Member, number
from .mixtures import FEW_BITS, INEXACT, filled_in, is_mixed
from .named import CountConvolution, DensityConvolution, GumbelConvolution
from .programs import RULES, Point, evaluate
from .quadrature import GUARD, magnitude, octaves
from .tangents import Tangent, tangents
from .transforms import Tilted, Transform
from .values import UNIT, Value, ball
from .vouched import FourierNormalizer, Normalizer
from .walls import LatticeWall, Wall
from .waves import SERVED, Closure, Piece
from .working import precision

SPARE_BITS = 11  # for adding up the errors of all pieces
MOST_BITS = 1000
MOST_LENGTH, MOST_GROWTH = 10**7, 10**4  # the second is over a prefix. The tangents grow like their roots.


class Contour:
    """The data of a `FourierNormalizer`. Sums are those of all outcomes, and a side is -1 or 1 as η falls or rises."""

    def __init__(self, data: sp.Tuple, goal: int) -> None:
        *line, (formula, ends, self.cells, lattice) = data
        self.curve, self.goal = (curve := Curve(sp.Tuple(*line))), goal
        self.ends, naturals, walls = (dict(zip((-1, 1), part, strict=True)) for part in zip(*ends, strict=True))
        if curve.length > (MOST_LENGTH if all(walls.values()) else min(MOST_GROWTH * curve.given, MOST_LENGTH)):
            raise UnableError("The horizon is too far ahead. Use a nearer one, or give more outcomes.")
        self.transform, self.lattice = Transform(formula, naturals), list(map(number, lattice))
        # The family's own parameter may be singular at a wall, as a root is. η never is.
        cumulant = sp.Lambda(formula.variables, (*formula.variables, sp.log(formula.expr), 0, 0))
        natural = Curve(sp.Tuple(cumulant, tuple(naturals.values()), *line[2:]))
        members = {side: natural.member(number(end)) for side, end in naturals.items() if walls[side]}
        for side, member in members.items():
            self.transform.widen(side, 8 / natural.variance(member).sqrt())
        self.walls = {side: self._tangent(natural, member) for side, member in members.items()}  # their θ is η
        tops = list(self.walls.values())
        if curve.given:
            with suppress(UnableError):
                tops.append(self._tangent(curve, curve.member(curve.top())))
        if not tops:
            raise UnableError("The prefix has no estimate inside the range.")
        self.first = max(tops, key=lambda tangent: curve.mass(tangent.draw.member).mid())
        self.small = (curve.mass(self.first.draw.member) / 2 ** (goal + SPARE_BITS)).mid()

    def _tangent(self, curve: Curve, member: Member) -> Tangent[Tilted]:
        return Tangent(Tilted(self.transform, member, curve.variance(member)), curve.length, self.goal)

    def _near(self, total: arb) -> Tangent[Tilted] | None:
        with precision(ctx.prec + octaves(total)):  # the tilt is that close to an end
            member = self.curve.estimate(total / self.curve.length)
            return member and self._tangent(self.curve, member)

    def _outward(self, side: int) -> tuple[list[Piece], list[arb], Closure]:
        """The pieces with their outer cuts, as far as a wall, beyond all sums, or to where a wall would not matter."""
        first, wall = self.first, self.walls.get(side)
        start = first.centre + side * (room := first.radius * SERVED)
        stop = wall.centre if wall else side * arb.pos_inf()
        pieces, cuts = list[Piece](), list[arb]()
        for tangent, cut in chain([(first, start)], tangents(self._near, start, stop, SERVED, room * 0.75)):
            pieces.append(piece := Piece(tangent, self.curve, self.small))
            depth, left = (tangent.radius * SERVED).lower(), piece.mass * tangent.rise.min(1) / self.small
            if wall and not (stop - cut) * side > 0:
                last, natural = Piece(wall, self.curve, self.small), self.transform.exact_ends[side]
                if self.lattice and (moved := LatticeWall(last, depth, *self.lattice)).is_clear:
                    return [*pieces, last], [*cuts, stop, stop + moved.offset], moved.closure(side)
                return pieces, [*cuts, stop], Wall(last, depth, natural, self.cells).closure(side)
            if (clearance := self._clearance(cut, side)) > depth / 2:
                return pieces, [*cuts, cut], piece.closure(cut, depth, side * clearance)
            if left < 16 and (tangent.draw.mean - self.curve.mean) * side > 0 and tangent not in self.walls.values():
                value, *leg = Wall(piece, depth).closure(side)
                value += self.curve.rise(tangent.draw.member, self.ends[side]) * UNIT
                return pieces, [*cuts, tangent.centre], Closure(value, *leg)
            fallen = self.goal + SPARE_BITS - magnitude(left)
            if not wall and abs(magnitude(tangent.radius / first.radius)) > 32 + 6 * fallen:
                break
            cuts.append(cut)
        raise UnableError(
            "The likelihood of the prefix falls too slowly towards an end. Give several times as many outcomes."
        )

    def _clearance(self, cut: arb, side: int) -> arb:
        """How far the cut lies beyond the sum of every sample, if the tilt can go all the way to that side."""
        edge = self.curve.hull[side > 0] * self.curve.length
        return (cut - edge) * side if edge.is_finite() and self.transform.exact_ends[side].is_infinite else arb(0)

    def normalizer(self) -> arb:
        (lower, left, below), (upper, right, above) = map(self._outward, (-1, 1))
        pieces, cuts = [*lower[:0:-1], *upper], [*left[::-1], *right]
        shared = (min(a.tangent.radius, b.tangent.radius) * SERVED for a, b in pairwise(pieces))
        corners = list(map(acb, cuts, (-depth for depth in (below.depth, *shared, above.depth))))
        tilt, total = below.tilt, acb(0)
        for piece, (start, stop) in zip(pieces, pairwise(corners), strict=True):
            with piece.precision():
                own, across = piece.across(start, stop)
                total, tilt = total + across + piece.turn(start, own, tilt), own
        with piece.precision():
            total += piece.turn(stop, above.tilt, tilt)
        return below.value + above.value + total.imag / arb.pi()


@lru_cache(maxsize=256)
def _attempts(data: sp.Tuple) -> dict[int, arb | str]:
    """The balls or obstacles so far, by their goals. Each is dear."""
    return {}


def _inverted(data: sp.Tuple, goal: int) -> arb:
    """A ball with about that many bits, or the best that is found. A goal that was missed is not raised."""
    known = _attempts(data)
    reached = {bits: found.rel_accuracy_bits() if isinstance(found, arb) else 0 for bits, found in known.items()}
    if not any(got >= goal - 3 or (bits <= goal and got < bits - 3) for bits, got in reached.items()):
        try:
            with precision(2 * goal + 2 * GUARD):
                known[goal] = Contour(data, goal).normalizer()
        except UnableError as obstacle:
            known[goal] = str(obstacle)
    if not (balls := [found for found in known.values() if isinstance(found, arb)]):
        raise UnableError(next(iter(known.values())))
    return max(balls, key=arb.rel_accuracy_bits)


def _fourier(node: FourierNormalizer, point: Point, exact: bool) -> Value:
    """The better of a contour and a plain `Normalizer`. That is the quicker by a mixture for a few digits, and by
    its value unless that has to convolve densities over all sums."""
    (value, carrier, symbolic), goal = node.args, min(ctx.prec - GUARD, MOST_BITS)
    if (data := filled_in(symbolic, point)) is None:
        raise UnableError(INEXACT)
    methods = [
        lambda: evaluate(carrier, point) * _inverted(data, goal),
        lambda: ball(evaluate(Normalizer(value, carrier, symbolic[:-1]), point, exact)),
    ]
    is_quick = value.has(CountConvolution, GumbelConvolution) or (value.has(DensityConvolution) and not data[-3])
    is_quick = is_quick or (goal <= FEW_BITS and is_mixed(sp.Tuple(*data[:-1]), goal))
    balls, obstacles = [], []
    for method in methods[:: -1 if is_quick else 1]:
        try:
            balls.append(method())
        except UnableError as obstacle:
            obstacles.append(obstacle)
        if balls and balls[-1].rel_accuracy_bits() >= goal - 3:
            break
    if not balls:
        raise obstacles[0]
    return max(balls, key=arb.rel_accuracy_bits)


RULES[FourierNormalizer] = _fourier
