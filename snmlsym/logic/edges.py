"""The identity marginal = C(t) M for a support that moves with the parameters, such as uniform(0, θ).

A parameter that moves an end of the support is an edge. A sample enters through its mean statistic and through the
tightest value of each edge at which the support still holds it.
"""

from contextlib import suppress
from itertools import repeat

import sympy as sp

from snmlsym.errors import UnableError
from snmlsym.exact import (
    NONNEGATIVE,
    Plan,
    Region,
    Variable,
    iterated,
    limit,
    normal,
    require,
    require_analytic,
    settled,
    sign,
    supremum,
    symbols_of,
)
from snmlsym.exact.forms import extreme
from snmlsym.logic.checker import require_only, rule
from snmlsym.logic.jumps import require_no_jumps
from snmlsym.logic.mixtures import Mixture, established, estimates, lengths
from snmlsym.logic.structure import mean_symbols
from snmlsym.model import Form, Model


def edges(model: Model) -> list[sp.Symbol]:
    return [symbol for symbol in model.space.only(model.theta).symbols if symbol in model.in_ends]


def outlines(model: Model) -> list[Region]:
    """The outcome variables of each cell. If those differ between pieces of the parameters, neighbours are joined."""
    pieces = [[cell.region.only(model.x) for cell in cells] for _, cells in model.pieces]
    first, *others = map(_joined, pieces) if pieces[1:] else pieces
    require(all(other == first for other in others), "the support has no one formula")
    return first


def _joined(cells: list[Region]) -> list[Region]:
    found: list[Region] = []
    for cell in cells:
        if found and found[-1][:-1] == cell[:-1] and found[-1][-1].hi == cell[-1].lo and cell.dimension == len(cell):
            cell = cell.replaced(cell[-1]._replace(lo=found.pop()[-1].lo))
        found.append(cell)
    return found


def fewest_outcomes(model: Model, form: Form) -> int:
    """From this length on, almost no sample has a summary on the boundary: a coordinate sets one thing per outcome."""
    support, *others = outlines(model)
    if others:
        return len(edges(model)) + len(form.statistic)
    tied = any(variable.outer & set(model.x) for variable in support)
    is_shared = any(len(symbols_of(part) & set(model.x)) > 1 for part in form.statistic)
    if is_shared and not tied and len(form.statistic) == 1:  # one of its coordinates must be on no edge
        own = support.around(form.statistic[0])
        held = frozenset().union(*(variable.outer for variable in own)) & set(model.theta)
        return max(len(held) // len(own) + 1, *(len(v.outer & set(model.theta)) for v in support))
    if tied or is_shared:
        return len(edges(model)) + len(form.statistic)
    return max(
        len(v.outer & set(model.theta)) + sum(v.symbol in symbols_of(part) for part in form.statistic) for v in support
    )


def edge_likelihood(model: Model, form: Form, length: Variable) -> tuple[sp.Expr, Region]:
    """The likelihood of almost any sample, less its carriers, and the parameters whose support holds the sample.

    Cells that are disjoint and all grow never trade an outcome, so those parameters are a box.
    """
    require(length.lo >= fewest_outcomes(model, form), "the sample is too short")
    space, moving, supports = model.space, edges(model), outlines(model)
    hats = {edge: estimates(model)[edge] for edge in moving}
    is_steady = not any(v.has_mass and v.outer for cell in model.cells for v in cell.region.only(model.x))
    require(bool(moving) and is_steady, "no end of an interval moves, or a count does")
    require(all(_varies(part, model, cell) for part in form.statistic for cell, _ in model.cells), "a mean may tie")
    ends = [(end, space.plus(*support)) for support in supports for v in support for end in (-v.lo, v.hi)]
    require(all(len(symbols_of(end) & set(moving)) <= 1 for end, _ in ends), "an end moves with two parameters")
    feasible = space.only(model.theta)
    widest = [[v[1:3] for v in support if not (v.has_mass or v.outer & set(model.x))] for support in supports]
    for edge in reversed(moving):
        slopes = ((require_analytic(end, cell).diff(edge), cell) for end, cell in ends if edge in symbols_of(end))
        outward, *others = (settled(slope, cell, strict=True) for slope, cell in slopes)
        require(set(others) <= {outward}, "the supports are not nested")
        near, far = space.variable(edge)[1:3][::outward]
        require(
            not symbols_of(far) & set(model.theta) and not symbols_of(near) & (set(model.theta) - set(moving)),
            "the ranges are tangled",
        )
        # If the support shrinks to nothing at the near end, every sample has a tightest value inside the range. If not,
        # it may be that end. Where the end is fixed, the identity extends to it by monotone convergence.
        tightest = (([limit(end, edge, outward < 0, space) for end in pair] for pair in cell) for cell in widest)
        require(
            not symbols_of(near) & set(model.theta)
            or all(any(lo == hi or sign(lo - hi, space) <= NONNEGATIVE for lo, hi in cell) for cell in tightest),
            "the support does not shrink to nothing",
        )
        widest = [[tuple(limit(end, edge, outward > 0, space) for end in pair) for pair in cell] for cell in widest]
        feasible = feasible.replaced(Variable(edge, *(hats[edge], far)[::outward]))
    require(not any(variable.outer & set(moving) for variable in feasible), "the ranges are tangled")
    summary = model.known.plus(length, *space.only(moving).substituted(hats))
    symbols = mean_symbols(model, len(form.statistic))
    means: dict[sp.Expr, Variable] = {}
    for part, mean in zip(form.statistic, symbols, strict=True):
        means[part] = _range_of(part, mean, summary, [support.substituted(hats) for support in supports])
        for other, earlier in means.items() if means[part].hi is sp.oo else ():
            if (scale := part / other**2).is_Rational and scale > 0:
                means[part] = Variable(mean, scale * earlier.symbol**2)  # by Jensen's inequality
    region = summary.plus(*means.values(), *feasible)
    gaps = (gap for symbol, lo, hi, *_ in space.only(moving) for gap in (symbol - lo, hi - symbol))
    require(all(sign(gap, region) <= NONNEGATIVE for gap in gaps), "the ranges are tangled")
    return sp.exp(length.symbol * form.exponent(symbols, sp.S.One)), region


def _varies(statistic: sp.Expr, model: Model, cell: Region) -> bool:
    """Whether it takes no value with positive mass on the cell, so that no mean lies at an end of its range."""
    outcomes = cell.only(model.x)
    if len(model.cells) == 1 and outcomes.dimension == len(outcomes):
        return True
    counts = [variable.symbol for variable in outcomes if variable.has_mass]
    point = cell.without(*model.known.symbols, *counts).sample(repeat(sp.Rational(5, 7)))
    slopes = (require_analytic(statistic, cell).diff(x).xreplace(point) for x in model.x if x not in counts)
    return any(0 not in sign(slope, model.known.plus(*outcomes.only(counts))) for slope in slopes)


def _range_of(statistic: sp.Expr, mean: sp.Symbol, outer: Region, supports: list[Region]) -> Variable:
    """An interval that holds the mean of a statistic over outcomes in the support."""

    def largest(expr: sp.Expr) -> sp.Expr:
        regions = ((own, outer.plus(*own)) for own in (support.around(expr) for support in supports))
        tops = [supremum(sp.exp(require_analytic(expr, region)), own.symbols, region) for own, region in regions]
        return sp.oo if sp.oo in tops else normal(sp.log(extreme(sp.Max, tops, outer)), outer)

    with suppress(UnableError):
        return Variable(mean, -largest(-statistic), largest(statistic))
    return Variable(mean)


@rule("mixture", "model density form")
def edge_mixture(
    model: Model, _: str, form: Form, prior: sp.Expr, least: int, plan: Plan, constant: sp.Expr
) -> Mixture:
    """The marginal under this prior and the maximum, as functions of the sample's summary, have a fixed ratio."""
    require_only([prior], model.space.symbols, "the prior")
    require(sign(require_analytic(prior, model.space), model.space) <= NONNEGATIVE, "the prior may be negative")
    require_no_jumps(model, outcomes_too=True)
    length = lengths(model, least)
    likelihood, region = edge_likelihood(model, form, length)
    maximum = supremum(likelihood, region.only(model.theta).symbols, region)
    marginal = iterated(likelihood * prior, model.theta, region, plan)
    require(sp.oo not in (maximum, marginal), "the integral diverges")
    return established(model, prior, False, length, marginal / maximum, region.without(*model.theta), constant)
