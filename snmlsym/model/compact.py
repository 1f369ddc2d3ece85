"""Several statistics that are analytic on a closed interval. Their cumulant is entire, unlike its formula."""

from contextlib import suppress
from typing import NamedTuple

import sympy as sp

from snmlsym.balls import AtPeak, JointTransform, Peak, Twice
from snmlsym.errors import UnableError
from snmlsym.exact import Region, Variable, is_analytic, is_infinite, monotone_ends, remembered, resolved
from snmlsym.model.model import Model
from snmlsym.model.slabs import Regime, Slab, at_walls, own_naturals
from snmlsym.model.structure import Form, Vector, along, dot
from snmlsym.model.tilts import is_integrated


class Compact(NamedTuple):
    """The carrier and the statistics with their interval, and the box that the natural parameters fill."""

    family: sp.Tuple
    box: Region

    def value(self, mean: Vector, region: Region, by_formula: sp.Expr | None) -> sp.Expr:
        """The largest log-likelihood per outcome, given another expression for it inside the walls, if there is one."""
        naturals = self.box.symbols
        exponent = dot(naturals, mean) - JointTransform((), naturals, self.family)
        whole = Region(map(Variable, naturals))
        slabs = [Slab(own, wide) for own, wide in zip(self.box, whole, strict=True)]
        inner, _ = _on_face(exponent, [], whole)
        inner = inner if by_formula is None else Twice(inner, by_formula)
        return resolved(sp.Piecewise(*at_walls(exponent, slabs, whole, _on_face), (inner, True)), region)


def _on_face(exponent: sp.Expr, gaps: list[sp.Expr], free: Region) -> Regime:
    if not free:
        return exponent, sp.And(*(gap >= 0 for gap in gaps))
    peak, natural = Peak(exponent, *(variable[:3] for variable in free)), free[0].symbol

    def signed(gap: sp.Expr) -> sp.Expr:
        """On an edge, the score at a corner tells on which side of it the estimate lies."""
        if len(free) > 1 or gap.has(JointTransform):
            return AtPeak(gap, *peak.args)
        slope = gap.diff(natural)
        return slope * exponent.diff(natural).xreplace({natural: natural - gap / slope})

    return peak, sp.And(*(signed(gap) >= 0 for gap in gaps))


@remembered
def compact(model: Model, form: Form) -> Compact | None:
    """For a density with a natural parameter for each of its own, unless a formula for the cumulant serves them all."""
    is_open = len(model.spaces) == 1 and not model.is_discrete
    if model.is_elementary or not (is_open and len(form.natural) == len(model.theta) > 1 == len(model.supports)):
        return None
    (outcome, *others), space = model.supports[0], model.space
    holders = {part: theta for theta, part in own_naturals(model, form).items()}
    if len(holders) < len(model.theta):
        return None
    if others or outcome.has_mass or any(map(is_infinite, outcome[1:3])) or any(v.outer or v.has_mass for v in space):
        return None
    with suppress(UnableError):
        parts = sp.Tuple(*(resolved(part, model.known.plus(outcome)) for part in (form.carrier, *form.statistic)))
        box = Region(
            Variable(sp.Dummy(f"eta_{index + 1}", real=True), *monotone_ends(part, holders[part], space)[1:])
            for index, part in enumerate(form.natural)
        )
        closed = model.known.plus(outcome._replace(closed=(True, True)))
        has_wall = any(not is_infinite(end) for variable in box for end in variable[1:3])
        if (has_wall or is_integrated(model, form)) and all(is_analytic(part, closed) for part in parts):
            return Compact(along(outcome, *parts), box)
    return None
