"""The largest log-likelihood per outcome, where several parameters have no formula and some of them are restricted.

Let each of their ends be a hyperplane in the natural parameters. By concavity, a point is then the maximum
if the scores of the parameters on an end point outward, and the others vanish. A stationary point is sought
past the ends too, so that it can be certified as it reaches them.

The same goes for a parameter beside an angle, whose values are nested ellipses.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import product, repeat
from typing import NamedTuple

import sympy as sp

from snmlsym.balls import AtPeak
from snmlsym.errors import UnableError
from snmlsym.exact import (
    Region,
    Variable,
    is_analytic,
    normal,
    positive,
    remembered,
    require,
    resolved,
    settled,
    sign,
    symbols_of,
)
from snmlsym.exact.functions import with_gammas_related
from snmlsym.exact.linear import determinant, solve
from snmlsym.exact.maxima import is_circle
from snmlsym.model.model import Model
from snmlsym.model.stationary import at_best_angle, fenced_peak, fences, solution, stationary_value
from snmlsym.model.structure import Form, Vector, dot

_MARGINS = (sp.Rational(1, 4), sp.Rational(1, 64), sp.Rational(1, 4096))

Regime = tuple[sp.Expr, sp.Basic]  # a value, and where it holds


class Slab(NamedTuple):
    """A parameter's range, and a wider one on which the family goes on. By Landau's theorem, A is its cumulant."""

    own: Variable
    wide: Variable

    @property
    def walls(self) -> dict[int, sp.Expr]:
        """The ends that restrict it, by their sides."""
        return {side: self.own[k] for side, k in ((-1, 1), (1, 2)) if self.own[k] != self.wide[k]}


def own_naturals(model: Model, form: Form) -> dict[sp.Symbol, sp.Expr]:
    """For each parameter that fixes a natural parameter alone, the first such."""
    holders = ((symbols_of(part) & set(model.theta), part) for part in reversed(form.natural))
    return {next(iter(held)): part for held, part in holders if len(held) == 1}


@remembered
def _is_flat(theta: sp.Symbol, model: Model, form: Form) -> bool:
    """Whether each of its values is a hyperplane in the natural parameters, which has larger values on one side."""
    if theta in own_naturals(model, form):
        return True
    space = model.space
    if any(variable.outer for variable in space.only(model.theta)):
        return False
    # The gradient of theta in the natural parameters, taken at one point of its level set.
    level, others = space.variable(theta), space.only(model.theta).without(theta)
    level = level._replace(symbol=sp.Dummy(real=True))
    at, both = others.sample(repeat(sp.Rational(7, 5))) | {theta: level.symbol}, space.plus(level)
    with suppress(UnableError):
        rows = [[normal(part.diff(one).xreplace(at), both) for part in form.natural] for one in model.theta]
        if (gradient := solve(rows, [sp.Integer(one == theta) for one in model.theta])) is not None:
            height = dot(tuple(gradient), tuple(part - part.xreplace(at) for part in form.natural))
            ratio = normal(height / (theta - level.symbol), both)
            return is_analytic(ratio, both) and positive(ratio, both)
    return False


def is_polyhedral(model: Model, form: Form) -> bool:
    return all(_is_flat(theta, model, form) for theta in model.theta)


def slabs(model: Model, form: Form) -> list[Slab]:
    box = model.space.only(model.theta)
    flat = {theta for theta in model.theta if _is_flat(theta, model, form)}
    has_angle = len(box) == 2 and any(is_circle(v) and v.symbol not in flat for v in box)  # a flat one is no angle
    chosen = [v for v in box if v.symbol in flat or (has_angle and not is_circle(v))]
    return list(restrictions(model, form, chosen))


def restrictions(model: Model, form: Form, variables: Iterable[Variable]) -> Iterator[Slab]:
    """The ranges among these past which the family goes on, with a regular natural parameter."""
    space = model.space
    if any(variable.outer for variable in space.only(model.theta)):
        return
    jacobian = determinant([[normal(part.diff(one), space) for part in form.natural] for one in model.theta], space)

    def goes_on(variable: Variable) -> bool:
        wider = space.replaced(variable)
        is_smooth = all(is_analytic(part, wider) for part in (*form.natural, form.cumulant, jacobian))
        return is_smooth and 0 not in sign(jacobian, wider)

    for variable in variables:
        wide = variable
        for end, side in ("lo", -1), ("hi", 1):
            here = getattr(variable, end)
            usual = (gap for stop in (side, 0) if (gap := side * (stop - here)).is_positive)  # up to 0, 1 or -1
            margins = (sp.oo, *usual, *_MARGINS)
            moved = (wide._replace(**{end: here + side * margin}) for margin in margins)
            wide = next((one for one in moved if one != wide and goes_on(one)), wide)
        if wide != variable:
            space = space.replaced(wide)
            yield Slab(variable, wide)


def widened(model: Model, found: Iterable[Slab]) -> Model:
    sets = dict(model.parameters) | {wide.symbol: sp.Interval.open(wide.lo, wide.hi) for _, wide in found}
    return replace(model, parameters=tuple(sets.items()))


def slab_value(model: Model, form: Form, found: Sequence[Slab], mean: Vector, region: Region) -> sp.Expr:
    wider = widened(model, found)
    exponent, box = form.exponent(mean, sp.S.One), wider.space.only(model.theta)
    if len(box) == 2 and (angle := next(filter(is_circle, box), None)):
        profile = at_best_angle(exponent, angle, region.plus(*box))
        require(profile is not None, "the best angle has no formula")
        exponent, box = profile, box.without(angle.symbol)
    inner = stationary_value(wider, form, None, mean, region)
    regimes = at_walls(exponent, found, box, partial(_on_face, wider, form, region=region))
    return resolved(sp.Piecewise(*regimes, (inner, True)), region)


def at_walls(
    exponent: sp.Expr, found: Sequence[Slab], box: Region, on_face: Callable[[sp.Expr, list[sp.Expr], Region], Regime]
) -> list[Regime]:
    """For each face, the maximum over its free parameters, and when that is the maximum of all."""

    def regime(sides: tuple[int, ...]) -> Regime:
        ends = {slab.own.symbol: slab.walls[side] for slab, side in zip(found, sides, strict=True) if side}
        gaps: list[sp.Expr] = []
        for slab, side in zip(found, sides, strict=True):
            theta = slab.own.symbol
            inward = (outward * (end - theta) for outward, end in slab.walls.items())
            gaps += [side * exponent.diff(theta).xreplace(ends)] if side else inward
        return on_face(exponent.xreplace(ends), gaps, box.without(*ends))

    return [regime(sides) for sides in product(*((*slab.walls, 0) for slab in found)) if any(sides)]


def _on_face(model: Model, form: Form, exponent: sp.Expr, gaps: list[sp.Expr], box: Region, region: Region) -> Regime:
    """The exponent at its stationary point, and the condition that no gap is negative there."""
    for other in box:
        whole = region.plus(*box)
        if (root := solution(with_gammas_related(exponent).diff(other.symbol), other, whole, whole)) is not None:
            exponent, *gaps = sp.Tuple(exponent, *gaps).xreplace({other.symbol: root})
            box = box.without(other.symbol)
    if not box:
        return normal(exponent, region), sp.And(*(normal(gap, region) >= 0 for gap in gaps))
    other, whole = box[0], region.plus(*box)
    peak = fenced_peak(fences(model, form), exponent, box)
    # Beside a curved end, the estimate on this face may stop short of a stationary point that the score leads to.
    is_unimodal = len(box) == 1 and is_polyhedral(model, form)

    def signed(gap: sp.Expr) -> sp.Expr:
        """A factor of one sign is dropped. Or the score at the root of a monotone gap tells where the estimate lies."""
        fixed, moving = normal(gap, whole).as_independent(*box.symbols, as_Add=False)
        if (sides := sign(moving, whole)) in ({1}, {-1}):
            return sum(sides) * fixed
        with suppress(UnableError):
            if is_unimodal and (root := solution(gap, other, whole, whole)) is not None:
                slope = settled(normal(gap.diff(other.symbol), whole), whole, strict=True)
                return normal(slope * exponent.diff(other.symbol).xreplace({other.symbol: root}), region)
        return AtPeak(gap, *peak.args)

    return peak, sp.And(*(signed(gap) >= 0 for gap in gaps))
