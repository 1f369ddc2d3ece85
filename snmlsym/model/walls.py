"""Ends of a range at which the family stops being steep. The maximum has no known expansion there."""

from collections.abc import Callable

import sympy as sp

from snmlsym.balls import Between, Capped
from snmlsym.exact import is_analytic, remembered
from snmlsym.model.model import Model
from snmlsym.model.structure import End, Form, Means


@remembered
def singular_ends(model: Model, form: Form, means: Means) -> list[End]:
    """The ends that clamp, and at which the cumulant may not be analytic. It is where the statistic is bounded."""
    clamping, theta = [end for end in means.ends if end.clamps], model.space[-1]
    cells = (model.known.plus(*(v._replace(closed=(True, True)) for v in cell)) for cell in model.supports)
    finite = all(end.is_finite for cell in model.supports for variable in cell for end in variable[1:3])
    if not clamping or (finite and all(is_analytic(form.statistic[0], cell) for cell in cells)):
        return []
    spaces = {end: model.space.replaced(theta._replace(closed=(not end.upper, end.upper))) for end in clamping}
    return [end for end, space in spaces.items() if not is_analytic(form.cumulant, space)]


def bounded_near_walls(
    ends: list[End], inner: sp.Expr, peak: Callable[[sp.Expr], sp.Expr], mean: sp.Expr, length: sp.Expr
) -> sp.Expr:
    """The maximum `peak(mean)`, for a mean that is not clamped, with a bound near each of these singular ends."""
    value, branches = peak(mean), []
    for end in ends:
        wall, rise, margin = _chord(end, inner, peak, mean, length)
        branches.append((wall + Capped(value - wall, rise), margin > 0))
    return sp.Piecewise(*branches, (value, True))


def bounded_at_kinks(
    means: Means, inner: sp.Expr, peak: Callable[[sp.Expr], sp.Expr], mean: sp.Expr, length: sp.Expr
) -> sp.Expr:
    """The same for a panel on which the estimate reaches an end, so that no stationary point can be certified."""
    value = peak(mean)
    for end in (end for end in means.ends if end.clamps):
        wall, rise, margin = _chord(end, inner, peak, mean, length)
        value = Between(value, wall, wall + rise, margin)
    return value


def _chord(
    end: End, inner: sp.Expr, peak: Callable[[sp.Expr], sp.Expr], mean: sp.Expr, length: sp.Expr
) -> tuple[sp.Expr, sp.Expr, sp.Expr]:
    """The likelihood at an end, a bound on the maximum's rise above it, and a margin that is positive where that holds.

    Over that likelihood, the maximum is 1 at the end's mean and at least 1 elsewhere. It is convex in the mean, so it
    lies below its chord to an inner mean.
    """
    wall, there = (sp.exp(length * (end.natural * at - end.cumulant)) for at in (mean, inner))
    chord = (peak(inner) / there - 1) * (mean - end.mean) / (inner - end.mean)
    return wall, wall * chord, end.side * (mean - inner)
