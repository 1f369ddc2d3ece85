"""Normalizers of one-parameter families that end in a member with a heavy tail, such as a power law with a cutoff.

The estimate nears that end too quickly to be followed. So the integral runs over the estimate, which gives the sum.
"""

from collections.abc import Sequence
from contextlib import suppress

import sympy as sp

from snmlsym.balls import Capped, DensityConvolution, compare
from snmlsym.errors import UnableError
from snmlsym.exact import Region, Variable, is_infinite, limit, remembered, require, symbols_of
from snmlsym.families.convolutions import convolved, pushed_forward
from snmlsym.model import End, Likelihood, Point, fresh
from snmlsym.model.stationary import stationary_value
from snmlsym.model.walls import singular_ends
from snmlsym.search.integration import closed

_PLACES = [sp.Integer(4) ** power for power in (*range(-6, 7), *range(8, 65, 4))]


def by_estimates(found: Likelihood, sample: Sequence[Point], steps: sp.Expr) -> sp.Expr | None:
    """For numbers as the sample and the steps."""
    with suppress(UnableError):
        if sample and steps.is_Integer and not symbols_of(sp.Tuple(*sample)) and (end := _heavy_end(found)):
            return _normalizer(found, end, sample, int(steps))
    return None


@remembered
def _heavy_end(found: Likelihood) -> End | None:
    """An end at which the cumulant is finite but singular. At the other one it must not be."""
    model, form, means = found.model, found.form, found.means
    is_plain = form and not (model.constants or model.is_lattice or form.cumulant.has(sp.Sum, sp.Integral))
    if not (is_plain and form and means and means.ends and found.conjugate is None and len(model.pieces) == 1):
        return None
    unreached = (end for end in means.ends if not (end.clamps or is_infinite(end.natural)))
    ends = [end for end in unreached if not is_infinite(limit(form.cumulant, model.theta[0], end.upper, model.space))]
    ends += singular_ends(model, form, means)
    return ends[0] if len(ends) == 1 else None


def _weight(found: Likelihood, steps: int, s: sp.Symbol) -> tuple[Variable, sp.Expr]:
    """The range of the sum of the statistics to come, and its carrier."""
    assert found.form
    if steps == 1:
        line, carrier = pushed_forward(found.model, found.form)
        return line._replace(symbol=s), carrier.xreplace({line.symbol: s})
    weights = convolved(found, sp.Integer(steps), s)
    require(len(weights) == 1, "the sum has no one density")
    return weights[0].ranges[-1], weights[0].density.replace(Capped, lambda density, _: density)


def _normalizer(found: Likelihood, end: End, sample: Sequence[Point], steps: int) -> sp.Expr:
    model, form, means, information = found.model, found.form, found.means, found.information
    assert form and means and information and information.mean
    require(information.regular, "a stationary point need not be the estimate")
    (theta, *stops, _, _), length = model.space[-1], sp.Integer(len(sample) + steps)
    line, density = _weight(found, steps, s := fresh("s", model.symbols))
    (start, stop), other = line[1:3][:: end.side], means.ends[not end.upper]
    require(is_infinite(stop) and (end.clamps or not density.has(DensityConvolution)), "the tail is not bounded")
    carrier, (before,) = found.summary(sample, Region())
    require(carrier != 0, "the sample is impossible")
    total = length * information.mean[0]

    def is_reached(mean: sp.Expr) -> bool:
        side = end.side if is_infinite(start) else compare(length * mean - before, start, 20)
        require(side is not None, "an estimate lies at an end of the sums")
        return side == end.side

    if other.clamps and is_reached(other.mean):
        first, cut, near = stops[other.upper], length * other.mean - before, other.likelihood(before + s, length)
    else:
        places = map(model.space[-1].inside, (place if end.upper else 1 / place for place in _PLACES))
        first = next((place for place in places if is_reached(information.mean[0].xreplace({theta: place}))), None)
        require(first is not None, "the estimate stays at the end")
        cut = total.xreplace({theta: first}) - before
        near = sp.exp(length * stationary_value(model, form, means, ((before + s) / length,), Region([line])))
    # The likelihood at a wall integrates to that of the sample, and M exceeds it only for sums on the near side.
    wall = end.likelihood if end.clamps else lambda *_: sp.S.Zero
    slope = length * information.fisher[0][0] / form.natural[0].diff(theta) * (end.side if end.upper else -end.side)
    far = (
        density.xreplace({s: total - before}) * slope * (sp.exp(form.exponent((total,), length)) - wall(total, length))
    )
    parts = (
        (density * (near - wall(before + s, length)), Variable(s, *(start, cut)[:: end.side])),
        (far, Variable(theta, *(first, stops[end.upper])[:: 1 if end.upper else -1])),
    )
    inner = [closed(integrand, [variable.symbol], Region([variable]), depth=None) for integrand, variable in parts]
    return sp.oo if sp.oo in inner else carrier * sp.Add(wall(before, sp.Integer(len(sample))), *inner)
