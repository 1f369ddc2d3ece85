"""One-parameter families whose normalizer is left as an integral, in the terms that `balls/tilts.py` takes."""

from contextlib import suppress
from typing import NamedTuple

import sympy as sp

from snmlsym.balls import LogTransform, Peak, compare
from snmlsym.errors import UnableError
from snmlsym.exact import (
    Region,
    Variable,
    is_analytic,
    is_infinite,
    monotone_ends,
    normal,
    remembered,
    resolved,
    symbols_of,
)
from snmlsym.exact.growth import Growth, growth
from snmlsym.exact.normalizers import as_normalizers
from snmlsym.model.model import Model
from snmlsym.model.structure import Form, Information, Vector, along


class Tilting(NamedTuple):
    """The family's own natural parameter is origin + side η, where η runs between the `ends`."""

    family: sp.Tuple
    origin: sp.Expr
    side: int
    ends: Vector

    @property
    def is_cut_short(self) -> bool:
        return self.ends != (-sp.oo, self.family[-1])

    def of(self, carrier: sp.Expr, total: Vector, given: int, length: int) -> tuple[sp.Expr, sp.Tuple]:
        """The carrier and the data of a node, for a prefix with that summary."""
        data = sp.Tuple(self.family, self.ends, self.side * total[0], given, length)
        return carrier * sp.exp(self.origin * total[0]), data


def is_integrated(model: Model, form: Form | None) -> bool:
    """Whether the family's normalizer is left as an integral."""
    return form is not None and any(node.has(*model.theta) for node in form.cumulant.atoms(sp.Integral))


@remembered
def tilting(model: Model, form: Form | None, information: Information | None) -> Tilting | None:
    """None unless the outcome fills one interval, and the natural parameter a half line or part of a whole one."""
    if not (form and information and information.regular and is_integrated(model, form)):
        return None
    (outcome, *others), *cells = model.supports
    if others or cells or outcome.has_mass or len(model.theta) > 1 or len(model.spaces) > 1:
        return None
    with suppress(UnableError):
        _, lo, hi = monotone_ends(form.natural[0], model.theta[0], model.space)
        cell = model.known.plus(outcome)
        carrier, statistic = (resolved(part, cell) for part in (form.carrier, *form.statistic))

        def stated(origin: sp.Expr, side: int, top: sp.Expr, *ends: sp.Expr) -> Tilting:
            family = along(outcome, normal(carrier * sp.exp(origin * statistic), cell), side * statistic)
            return Tilting(sp.Tuple(*family, top), origin, side, ends)

        natural = Variable(sp.Dummy(real=True))
        mass = as_normalizers(sp.Integral(carrier * sp.exp(natural.symbol * statistic), outcome[:3]))
        ends = [end for end in (lo, hi) if not is_infinite(end)]
        if not ends or (all(end.is_Rational for end in ends) and is_analytic(mass, model.known.plus(natural))):
            return stated(sp.S.Zero, 1, sp.oo, lo, hi)
        if len(ends) == 1:
            return stated(ends[0], 1 if is_infinite(lo) else -1, sp.S.Zero, -sp.oo, sp.S.Zero)
    return None


class Entire(NamedTuple):
    """A bounded statistic has a cumulant for every η. The family's own η runs between the `ends`."""

    family: sp.Tuple
    ends: Vector

    def peak(self, mean: sp.Expr, length: sp.Expr, may_clamp: bool) -> sp.Expr:
        """The largest likelihood, less the carriers."""
        natural = sp.Dummy("eta", real=True)
        best = sp.exp(
            length * Peak(natural * mean - LogTransform(sp.S.Zero, natural, self.family), (natural, -sp.oo, sp.oo))
        )
        walls = []
        for side, end in zip((-1, 1), self.ends, strict=True):
            if may_clamp and not is_infinite(end):
                height, turn = (LogTransform(sp.Integer(order), end, self.family) for order in (0, 1))
                wall, beyond = sp.exp(length * (end * mean - height)), side * (mean - turn)
                if (order := None if symbols_of(beyond) else compare(beyond, sp.S.Zero, 20)) is None:
                    walls.append((wall, sp.Ge(beyond, 0, evaluate=False)))
                elif order >= 0:
                    return wall
        # SymPy would enclose a tie for ever, if it were to evaluate the conditions.
        return sp.Piecewise(*walls, (best, True), evaluate=False) if walls else best


@remembered
def entire(model: Model, form: Form | None, information: Information | None) -> Entire | None:
    """None unless the statistic is bounded on one interval, and no formula for the cumulant serves up to the walls."""
    if not (form and information and information.regular and len(model.theta) == len(model.spaces) == 1):
        return None
    if model.is_lattice or len(model.x) > 1 or len(model.supports) > 1:
        return None
    with suppress(UnableError):
        (outcome,), cell, theta = model.supports[0], model.known.plus(*model.supports[0]), model.space[-1]
        carrier, statistic = (resolved(part, cell) for part in (form.carrier, *form.statistic))
        if growth(statistic, Region([outcome])) != Growth.BOUNDED or outcome.outer:
            return None
        side, *ends = monotone_ends(form.natural[0], theta.symbol, model.space)
        walls = (
            Variable.point(theta.symbol, at)
            for at, end in zip(theta[1:3], ends[::side], strict=True)
            if not is_infinite(end)
        )
        is_regular = (
            not is_infinite(wall.lo) and is_analytic(form.cumulant, model.space.replaced(wall)) for wall in walls
        )
        if is_integrated(model, form) or not (model.is_elementary or all(is_regular)):
            return Entire(sp.Tuple(*along(outcome, carrier, statistic), sp.oo), tuple(ends))
    return None
