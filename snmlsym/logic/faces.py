"""A family of two parameters that is not steep: the largest likelihood of some samples lies on a face of its range."""

import sympy as sp

from snmlsym.balls import RapidSum
from snmlsym.exact import (
    NONPOSITIVE,
    Plan,
    Region,
    Variable,
    is_infinite,
    is_zero,
    iterated,
    normal,
    positive,
    require,
    require_analytic,
    sign,
)
from snmlsym.exact.normalizers import INDEX
from snmlsym.logic.checker import require_only, rule
from snmlsym.logic.structure import Stage, image, mean_symbols
from snmlsym.model import Face, Form, Model, Vector, inside


@rule("face", "model density form")
def face(
    model: Model,
    _: str,
    form: Form,
    stages: tuple[Stage, ...],
    index: int,
    ends: Vector,
    estimate: sp.Expr,
    plans: tuple[Plan, ...],
) -> Face:
    """The natural parameters fill a box, and coordinate `index` ends at 0 on one side.

    On that face, the `estimate` for the other coordinate gives its statistic a mean m between the `ends`. By Jensen's
    inequality it beats every member, for a sample with that mean whose statistic `index` is beyond the face's own.
    The `plans` give the mass and both means. Without the third, that mean is left as a sum.
    """
    symbols, (cell,) = mean_symbols(model, 2), model.supports
    box = image(model, form.natural, symbols, stages).only(symbols)
    require(len(form.natural) == 2 == len(cell) + 1 and index in (0, 1), "there are no two statistics of one outcome")
    require(not any(v.outer for v in box), "the range is no box")
    lo, hi = box.variable(symbols[index])[1:3]
    require(0 in (lo, hi) and (is_infinite(lo) or is_infinite(hi)), "the coordinate does not end at 0")
    mean = Variable(m := symbols[1 - index], *ends)
    require_only(ends, (), "an end of the means")
    require_only([estimate], {*model.known.symbols, m}, "the estimate")
    means, region = model.known.plus(mean), model.known.plus(mean, *cell)
    require(positive(mean.hi - mean.lo, means), "there are no means")
    require(bool(inside([box.variable(m)], {m: require_analytic(estimate, means)}, means)), "the estimate is outside")
    free, limited, side = form.statistic[1 - index], form.statistic[index], 1 if hi == 0 else -1
    tilted = require_analytic(form.carrier * sp.exp(estimate * free), region)
    require(len(plans) in (2, 3), "there are two or three plans")
    weights = zip((1, free, limited), plans, strict=False)
    mass, first, *second = (iterated(weight * tilted, model.x, region, plan) for weight, plan in weights)
    require(sp.oo not in (mass, first, *second) and is_zero(first - m * mass, means), "the estimate has another mean")
    found = index, side, mean, estimate * m - sp.log(mass)
    if second:
        return Face(*found, second[0] / mass)
    require(free == cell[0].symbol and cell[0].integer, "the other statistic is not a count")
    bound = side * _radau(side * limited, cell[0], m, 1 / estimate.diff(m), means)
    term = (limited * tilted).xreplace({free: INDEX})  # a sample's mean may hold the outcome's own symbol
    return Face(*found, RapidSum(term, (INDEX, *cell[0][1:3])) / mass, bound)


def _radau(f: sp.Expr, line: Variable, mean: sp.Symbol, variance: sp.Expr, known: Region) -> sp.Expr:
    """An upper bound on the mean of f, by Radau's rule with three nodes, which errs by a fifth derivative.

    It is Gauss's rule for the chord's slope from the lower end, with outcomes weighted by their distance from there.
    Their cumulants are derivatives by the natural parameter.
    """
    x, lo = line[:2]
    whole = known.plus(Variable(x, lo, sp.oo, (True, False)))
    error = normal(require_analytic(f, whole).diff(x, 5), whole)
    require(not is_infinite(lo) and sign(error, whole) <= NONPOSITIVE, "the fifth derivative may be positive")
    centre = normal(mean + variance / (mean - lo), known)
    spread = normal(variance * centre.diff(mean), known)
    shift = normal(variance * spread.diff(mean) / spread / 2, known)
    radius, first = sp.sqrt(sp.expand(shift**2 + spread)), f.xreplace({x: lo})
    nodes = {centre + shift + side * radius: (1 - side * shift / radius) / 2 for side in (1, -1)}
    return first + (mean - lo) * sum(share * (f.xreplace({x: at}) - first) / (at - lo) for at, share in nodes.items())
