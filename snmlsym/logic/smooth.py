"""The rule about one member of a smooth family that need not have an exponential form."""

from collections import defaultdict
from collections.abc import Callable
from functools import partial

import sympy as sp

from snmlsym.balls import SmoothDrift, compare, sign_on_box
from snmlsym.exact import normal, require
from snmlsym.exact.functions import GAMMAS, applied
from snmlsym.logic.checker import rule
from snmlsym.logic.envelopes import smooth_cell
from snmlsym.logic.members import FIRST_DIGITS, Member, box_around
from snmlsym.model import Cell, Model, Vector, dot, fresh, inside, unevaluated

Values = dict[sp.Symbol, sp.Expr]


@rule("member", "model density")
def smooth_member(model: Model, _: str, parameter: Vector, reach: sp.Expr) -> Member:
    """The drift is half of what the scores leave unexplained of the log density's Laplacian.

    One ball that holds the second moments for all parameters nearby shows it to be continuous there.
    """
    smooth_cell(model)
    (moved, nearby), (x,), d = box_around(model, parameter, reach), model.x, len(model.theta)
    require(bool(inside(model.space, moved, nearby)), "the parameter is not well inside its set")
    names = {
        (a, *b): sp.Dummy() for a in range(d) for b in ((), *zip(range(a + 1)))
    }  # of the log density's derivatives
    cells = [(cell, _derivatives(model, cell, names)) for cell in model.cells]
    at, bound = dict(zip(model.theta, parameter, strict=True)), {x: fresh("u", model.symbols)}

    def mean(expr: sp.Expr, point: Values) -> sp.Expr:
        terms = ((region, applied(density, GAMMAS) * expr.xreplace(values)) for (region, density), values in cells)
        return sp.Add(*(unevaluated(f.xreplace(point | bound), [bound[x]], on.substituted(bound)) for on, f in terms))

    size = mean(sp.Add(*(name**2 for name in names.values())), {})
    box = {theta: nearby.variable(moved[theta])[1:3] for theta in model.theta}
    require(sign_on_box(1 + size, box) == 1, "the scores are not seen to have moments nearby")
    means = defaultdict[sp.Expr, sp.Expr](sp.Dummy)  # the algebra takes each mean for one symbol
    volume, drift = _residual(names, d, lambda one, other: means[one * other])
    known = {name: SmoothDrift(sp.Tuple(), mean(product, at)) for product, name in means.items()}
    require(compare(volume.xreplace(known), sp.S.Zero, FIRST_DIGITS) == 1, "the family is not seen to be regular there")
    ordered = sorted(cells, key=lambda pair: not pair[0].region[-1].is_point)
    tests = [sp.Eq(x, cell.region[-1].lo) for cell, _ in ordered[:-1]] + [sp.true]
    statistic = (sp.Piecewise(*zip((own[name] for _, own in ordered), tests, strict=True)) for name in names.values())
    value = SmoothDrift(sp.Tuple(*model.x), drift.xreplace(known) / 2)
    return Member("smooth", parameter, value, (x, *names.values()), sp.Tuple(x, *statistic).xreplace(at).args)


def _derivatives(model: Model, cell: Cell, names: dict[tuple[int, ...], sp.Symbol]) -> Values:
    found: dict[tuple[int, ...], sp.Expr] = {(): normal(sp.log(applied(cell.density, GAMMAS)), cell.region)}
    for axes in names:
        found[axes] = found[axes[:-1]].diff(model.theta[axes[-1]])  # over one denominator, balls would cancel
    return {name: found[axes] for axes, name in names.items()}


def _residual(
    names: dict[tuple[int, ...], sp.Symbol], d: int, mean: Callable[[sp.Expr, sp.Expr], sp.Expr]
) -> tuple[sp.Expr, sp.Expr]:
    """The Fisher information's determinant, and the Laplacian less its regression on 1 and the scores."""
    scores = tuple(names[a,] for a in range(d))
    fisher = sp.Matrix(d, d, lambda a, b: mean(scores[a], scores[b]))
    inverse, volume = fisher.adjugate(), fisher.det()

    def traced(weigh: Callable[[sp.Expr], sp.Expr]) -> sp.Expr:
        return sp.Add(*(entry * weigh(names[max(axes), min(axes)]) for axes, entry in inverse.todok().items())) / volume

    along = tuple(traced(partial(mean, score)) for score in scores)
    explained = dot(tuple(dot(row, along) for row in inverse.tolist()), scores) / volume
    return volume, traced(lambda bend: bend) + d - explained
