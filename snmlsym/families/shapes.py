"""Families whose cumulant is the logarithm of a beta function of two free shapes."""

from collections.abc import Sequence
from contextlib import suppress
from itertools import repeat
from typing import NamedTuple

import sympy as sp

from snmlsym.balls import ShapesMarginal
from snmlsym.errors import UnableError
from snmlsym.exact import Region, monotone_ends, normal, remembered, require, symbols_of
from snmlsym.model import Likelihood, Point, Vector
from snmlsym.model.structure import dot


class Shapes(NamedTuple):
    """The natural parameters, and last log B(a, b) less the cumulant, are affine in the shapes a and b.

    `rows` holds the slopes in a, those in b, and the constant terms.
    """

    found: Likelihood
    rows: tuple[Vector, ...]

    def jeffreys_marginal(self, sample: Sequence[Point], region: Region) -> sp.Expr:
        assert self.found.information is not None
        carrier, total = self.found.summary(sample, region)
        if carrier == 0 or self.found.is_repeated(sample, region):
            return sp.oo if carrier != 0 else carrier
        s, t, rest = (dot(row, (*total, sp.Integer(len(sample)))) for row in self.rows)
        value = self.found.marginal(sample, self.found.information.jeffreys, region)
        return ShapesMarginal(value, carrier * sp.exp(rest), sp.Tuple(s, t, len(sample)))


@remembered
def shapes(found: Likelihood) -> Shapes | None:
    """Each shape must be monotone in a parameter of its own, and take all positive values."""
    model, form = found.model, found.form
    with suppress(UnableError):
        if form and len(model.theta) == len(form.natural) == 2 and model.sheets == 1:
            space, theta = model.space, set(model.theta)
            require(not any(variable.outer & theta for variable in space), "the parameters fill no box")
            arguments = [part.args[0] for part in sp.ordered(form.cumulant.atoms(sp.gamma))]
            own = {symbol: z for z in arguments for symbol in model.theta if symbols_of(z) & theta == {symbol}}
            require(len(own) == 2, "there are no two shapes")
            require(all(monotone_ends(z, symbol, space)[1:] == (0, sp.oo) for symbol, z in own.items()), "some lack")
            a, b = own.values()
            parts = *form.natural, sp.log(sp.gamma(a) * sp.gamma(b) / sp.gamma(a + b)) - form.cumulant
            slopes = [tuple(normal(part.diff(one) / z.diff(one), space) for part in parts) for one, z in own.items()]
            require(not sp.Tuple(*slopes).has(*theta), "the cumulant is another")
            rest = (part - a * one - b * other for part, one, other in zip(parts, *slopes, strict=True))
            somewhere = space.only(model.theta).sample(repeat(sp.S.One))
            return Shapes(found, (*slopes, tuple(normal(part.xreplace(somewhere), model.known) for part in rest)))
    return None
