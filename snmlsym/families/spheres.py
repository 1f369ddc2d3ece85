"""Families whose statistic is uniform on a sphere, with any natural parameter. Only the length of a sum matters."""

from collections.abc import Sequence
from contextlib import suppress
from itertools import repeat
from typing import NamedTuple

import sympy as sp

from snmlsym.balls import Peak, SphereNormalizer
from snmlsym.errors import UnableError
from snmlsym.exact import Region, Variable, is_zero, monotone_ends, normal, positive, remembered, require
from snmlsym.exact.maxima import is_circle
from snmlsym.model import Likelihood, Model, Point, Vector, fresh, unevaluated
from snmlsym.model.structure import dot


class Sphere(NamedTuple):
    """With each part squared and weighted, the statistic adds up to 1. The carrier gives that sphere this mass."""

    found: Likelihood
    weights: Vector
    mass: sp.Expr

    def _summary(self, sample: Sequence[Point], region: Region) -> tuple[sp.Expr, sp.Expr, sp.Symbol]:
        """The carriers over their masses, the squared length of the sum on the unit sphere, and a concentration."""
        carrier, total = self.found.summary(sample, region)
        kappa = fresh("kappa", {*self.found.model.symbols, *region.symbols})
        return carrier / self.mass ** len(sample), dot(self.weights, tuple(part**2 for part in total)), kappa

    def _transform(self, z: sp.Expr) -> sp.Expr:
        return _transform(len(self.found.model.theta), z)

    def _peak(self, square: sp.Expr, length: int, kappa: sp.Symbol) -> sp.Expr:
        return sp.exp(Peak(kappa * sp.sqrt(square) - length * sp.log(self._transform(kappa)), (kappa, 0, sp.oo)))

    def maximum(self, sample: Sequence[Point], region: Region) -> sp.Expr:
        carrier, square, kappa = self._summary(sample, region)
        if carrier == 0 or is_zero(square, region):
            return carrier
        return sp.oo if self.found.is_repeated(sample, region) else carrier * self._peak(square, len(sample), kappa)

    def normalizer(self, sample: Sequence[Point], steps: int, region: Region) -> sp.Expr:
        """As an integral over the squared length of the whole sum, whose density is only named."""
        (carrier, square, kappa), given = self._summary(sample, region), len(sample)
        if self.found.is_repeated(sample, region):
            return sp.oo if carrier != 0 else carrier
        q = fresh("q", {*self.found.model.symbols, *region.symbols})
        walk = self._peak(q, given + steps, kappa) * sp.Function(f"walk_{steps}")(square, q)
        value = carrier * unevaluated(walk, [q], region.plus(Variable(q, sp.S.Zero, sp.oo)))
        return SphereNormalizer(value, carrier, sp.Tuple(len(self.found.model.theta), square, given, given + steps))

    def jeffreys_marginal(self, sample: Sequence[Point], region: Region) -> sp.Expr:
        """The information is A'' along the natural parameter and A' over its length across it."""
        (carrier, square, kappa), half = self._summary(sample, region), sp.Rational(len(self.found.model.theta), 2)
        if self.found.is_repeated(sample, region):
            return sp.oo if carrier != 0 else carrier
        mean = sp.expand_log(sp.log(self._transform(kappa)), force=True).diff(kappa)
        prior = sp.sqrt(mean.diff(kappa)) * (kappa * mean) ** (half - sp.S.Half) * 2 * sp.pi**half / sp.gamma(half)
        along = sp.S.One if is_zero(square, region) else self._transform(kappa * sp.sqrt(square))
        weight = along / self._transform(kappa) ** len(sample) * prior
        return carrier * unevaluated(weight, [kappa], region.plus(Variable(kappa, sp.S.Zero, sp.oo)))


def _transform(dimension: int, z: sp.Expr) -> sp.Expr:
    """The mean of exp(η · u) over the unit sphere, where η has the length z."""
    order, t = sp.Rational(dimension, 2) - 1, sp.Dummy(positive=True)
    return sp.besselsimp(sp.gamma(order + 1) * sp.besseli(order, t) / (t / 2) ** order).xreplace({t: z})


@remembered
def sphere(found: Likelihood) -> Sphere | None:
    """The statistic is uniform if it has that transform."""
    model, form = found.model, found.form
    with suppress(UnableError):
        if form and len(model.spaces) == 1 and any(map(is_circle, model.space.only(model.theta))):
            scales, natural = zip(
                *(part.as_independent(*model.theta, as_Add=False) for part in form.natural), strict=True
            )
            length, cell = _length(natural, model), model.known.plus(*model.supports[0])
            squares = ((scale * part) ** 2 for scale, part in zip(scales, form.statistic, strict=True))
            square = normal(sp.trigsimp(sp.Add(*squares)), cell)
            require(not square.has(*model.x) and positive(square, model.known), "the statistic is on no sphere")
            mass = sp.exp(form.cumulant) / _transform(len(model.theta), sp.sqrt(square) * length)
            require(all(is_zero(sp.log(mass).diff(t), model.space) for t in model.theta), "it is not uniform")
            somewhere = model.space.only(model.theta).sample(repeat(sp.S.One))
            return Sphere(
                found, tuple(scale**2 / square for scale in scales), normal(mass.xreplace(somewhere), model.known)
            )
    return None


def _length(vector: Vector, model: Model) -> sp.Expr:
    """The length of a vector, if the parameters give it almost every value once.

    An angle turns two of its parts, and leaves their length in their place. That has half a turn left to make.
    """
    space, parts, length = model.space, list(vector), None
    free = list(space.only(model.theta))
    require(len(free) == len(parts) > 1 and not any(v.has_mass or v.outer & set(model.theta) for v in free), "no box")
    while free[1:]:
        turns = [v for v in free if v.hi - v.lo == (sp.pi if length else 2 * sp.pi)]
        angles = [v for v in turns if sum(part.has(v.symbol) for part in parts) == 2]
        require(bool(angles), "no angle turns two parts")
        t, pair = angles[0].symbol, [part for part in parts if part.has(angles[0].symbol)]
        slopes = ((pair[0].diff(t) - side * pair[1], pair[1].diff(t) + side * pair[0]) for side in (1, -1))
        require(any(all(is_zero(gap, space) for gap in gaps) for gaps in slopes), "they do not turn")
        require(not length or length in pair and is_zero(length.subs(t, angles[0].lo), space), "it starts at no pole")
        length = normal(sp.sqrt(normal(pair[0] ** 2 + pair[1] ** 2, space)), space)
        parts, free = [*(part for part in parts if part not in pair), length], [v for v in free if v.symbol != t]
    require(monotone_ends(parts[0], free[0].symbol, space)[1:] == (0, sp.oo), "some lengths are missing")
    return parts[0]
