"""Jeffreys' marginal and the Shtarkov integral of a family that is known by its carrier and statistic alone."""

from functools import lru_cache, partial

import sympy as sp
from flint import arb, ctx, fmpq

from ..errors import UnableError
from .cumulants import ACCURACY, cumulant_of
from .curves import Curve, Member
from .mixtures import FEW_BITS, by_value_or_mixture, filled_in
from .posteriors import OpenEnd, Wall
from .programs import RULES, Point, constant, evaluate
from .quadrature import GUARD, Part, Quadrature
from .values import HALF, NAN, Value, exp, power, spread
from .vouched import LogTransform, TiltedMarginal, TiltedNormalizer
from .working import precision

BITS, MOST_STEPS = 128, 200


@lru_cache(maxsize=16)
def _bounds(family: sp.Tuple) -> dict[int, OpenEnd | Wall]:
    with precision(BITS):
        cumulant = cumulant_of(family, 0)
        return {1: Wall(cumulant) if cumulant.is_walled else OpenEnd(cumulant, 1), -1: OpenEnd(cumulant, -1)}


class Tilts(Curve):
    """The members are named by the natural parameter."""

    def __init__(self, data: sp.Tuple, bits: int = 0) -> None:
        family, walls, total, given, length = data
        self.cumulant, self.bounds = cumulant_of(family, bits), _bounds(family)
        self.mean, self.given, self.length = constant(total / given), int(given), int(length)
        self.ends, self.hull = (-sp.oo, family[-1]), [arb.neg_inf(), arb.pos_inf()]
        cuts = zip((-1, 1), walls, self.ends, strict=True)
        self.walls = {side: constant(wall) for side, wall, end in cuts if wall != end}  # where the range is cut short

    def marginal(self, bits: int) -> arb:
        top = self.top()
        return self._jeffreys(top, -1, bits, self.walls) + self._jeffreys(top, 1, bits, self.walls)

    @precision(BITS)
    def lost(self) -> arb:
        """A wall beyond the prefix's estimate takes away at most the rise of L past it."""
        lost = arb(0)
        for side, wall in self.walls.items():
            if not (self.cumulant(arb(wall))[1] - self.mean) * side > 0:
                return NAN
            start = (arb(wall).lower() if side > 0 else arb(wall).upper()).mid()
            lost += self._rise(start, side)
        return lost.union(0)

    def member(self, theta: Value) -> Member:
        with precision(self.cumulant.bits + ACCURACY):
            return Member(theta, theta, *self.cumulant(theta)[:2])

    def _moved(self, natural: arb, step: arb) -> arb:
        return (natural + (step.min(-natural * 3 / 4) if self.cumulant.is_walled else step)).mid()

    @precision(BITS)
    def top(self) -> arb:
        """By Newton's method, in steps that are short for the Fisher information. Nothing rests on this."""
        natural = arb(self.cumulant.base)
        for _ in range(MOST_STEPS):
            _, mean, variance = self.cumulant(natural)
            if abs(distance := (self.mean - mean) / variance.sqrt()) * self.given < 2**-10:
                return natural
            natural = self._moved(natural, distance / (1 + abs(distance)).sqrt() / variance.sqrt())
        raise UnableError("No estimate was found for the prefix.")

    @precision(BITS)
    def rise(self, last: Member, end: sp.Expr) -> arb:
        return self._rise(last.theta, -1 if end is -sp.oo else 1)

    def _rise(self, start: arb, side: int) -> arb:
        """With the outflow of `Likelihood.curve`."""
        return self._jeffreys(start, side, 0, {}) * arb(self.length - self.given).sqrt() / 2

    def _posterior(self, natural: Value, exact: bool = False) -> Value:
        """w times Jeffreys' prior."""
        cumulant, _, variance = self.cumulant(natural)
        return exp((natural * self.mean - cumulant) * fmpq(self.given)) * power(variance, HALF)

    def _jeffreys(self, here: arb, side: int, bits: int, walls: dict[int, fmpq]) -> arb:
        """The integral of that on one side of a point, stretch by stretch up to a wall or a small rest."""
        total, nearest = arb(0), 2.0 ** -min(23 + self.given, 36)  # to a wall. After few outcomes, more gains little
        for _ in range(MOST_STEPS):
            there = self._moved(here, side / (self.cumulant(here)[2] * self.given).sqrt())
            low, high = sorted((here.fmpq(), there.fmpq()))
            low, high = max(low, walls.get(-1, low)), min(high, walls.get(1, high))
            quadrature = Quadrature(bits + 1, here)
            quadrature.scale = total.abs_lower()  # later stretches need fewer digits
            total, here = (
                total + (quadrature.total([Part(self._posterior, low, high, False)]) if low < high else 0),
                there,
            )
            if side in walls and (here.fmpq() - walls[side]) * side >= 0:
                return total
            rest = self.bounds[side].rest(here, self.mean, self.given)
            if rest * 2**bits < total or self.cumulant.is_walled and here > -nearest:
                return total + spread(rest, total)
        raise UnableError("The likelihood of the prefix does not fall quickly enough.")


_FINE = partial(Tilts, bits=192)  # a close mixture has large shares of both signs


@lru_cache(maxsize=256)
def _marginal(data: sp.Tuple, bits: int) -> arb:
    with precision(bits + BITS):
        return Tilts(data, bits + 24).marginal(bits)


def _filled_in(node: sp.Expr, point: Point) -> sp.Tuple:
    if (data := filled_in(node.args[2], point)) is None:
        raise UnableError("With a normalizer that is left as an integral, each outcome must be one exact number.")
    return data


def _tilted_marginal(node: TiltedMarginal, point: Point, exact: bool) -> Value:
    bits = -(-(ctx.prec - GUARD) // FEW_BITS) * FEW_BITS
    return evaluate(node.args[1], point) * _marginal(_filled_in(node, point), bits)


def _tilted_normalizer(node: TiltedNormalizer, point: Point, exact: bool) -> Value:
    if not node.has(LogTransform):
        _bounds(_filled_in(node, point)[0])  # a mixture would hide the reason for a refusal
    return by_value_or_mixture(Tilts, _FINE, node, point, exact)


RULES[TiltedMarginal], RULES[TiltedNormalizer] = _tilted_marginal, _tilted_normalizer
