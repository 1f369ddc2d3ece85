"""Rules about one member of a family: how a further outcome moves the regret of a long sample from it."""

from functools import reduce
from typing import NamedTuple

import sympy as sp

from snmlsym.balls import Drift, compare
from snmlsym.exact import Plan, Region, Variable, iterated, normal, require, require_analytic
from snmlsym.exact.linear import determinant, solve
from snmlsym.logic.checker import PROVED, Conclusion, rule
from snmlsym.logic.structure import mean_symbols
from snmlsym.model import Form, Model, Vector, dot, inside

FIRST_DIGITS = 7


class Member(NamedTuple):
    """A regular parameter. After n draws from it, a further outcome lowers Jeffreys' regret by drift / n^order."""

    parameter: Vector
    statistic: Vector  # the symbols for that outcome's, in the drift
    drift: sp.Expr
    order: int

    @property
    def is_full(self) -> bool:
        return len(self.parameter) == len(self.statistic)

    def drift_at(self, statistic: Vector) -> sp.Expr:
        return self.drift.xreplace(dict(zip(self.statistic, statistic, strict=True)))


def _near(model: Model, form: Form, parameter: Vector, reach: sp.Expr) -> Vector:
    """The cumulant and the natural parameter, as analytic formulas within reach of the parameter."""
    require(bool(model.supports) and not model.constants, "the support moves, or the constants have no values")
    require(all(value.is_Rational for value in (*parameter, reach)) and reach > 0, "the parameter is not rational")
    moved = {theta: sp.Dummy(real=True) for theta in model.theta}
    nearby = Region(Variable(s, p - reach, p + reach) for s, p in zip(moved.values(), parameter, strict=True))
    piece = next((piece for piece, _ in model.pieces if inside(piece, moved, nearby)), None)
    require(piece is not None, "the parameter is not well inside its set")
    return tuple(require_analytic(part, piece or Region()) for part in (form.cumulant, *form.natural))


@rule("member", "model density form")
def member(model: Model, _: str, form: Form, parameter: Vector, reach: sp.Expr) -> Member:
    """In a full family the drift comes from the second-order term. It has a ball only where the family is regular."""
    require(len(form.natural) == len(model.theta), "the family is not of full rank")
    curve, symbols = sp.Lambda(model.theta, _near(model, form, parameter, reach)), mean_symbols(model, len(parameter))
    found = Member(parameter, symbols, Drift(sp.Tuple(*symbols), curve, sp.Tuple(*parameter), reach), 2)
    size = 1 + found.drift_at((sp.S.Zero,) * len(parameter)) ** 2
    require(compare(size, sp.S.Zero, FIRST_DIGITS) == 1, "the family is not seen to be regular there")
    return found


@rule("full_rank", "member")
def regular_member(at: Member) -> Conclusion:
    """The natural parameters fill an open set, and the statistic's covariance is regular."""
    require(at.is_full, "the family is curved")
    return PROVED


def tilted(model: Model, form: Form, parameter: Vector, reach: sp.Expr) -> list[tuple[sp.Expr, Region]]:
    """For each cell, the integrand of the statistic's generating function at the parameter, for small arguments."""
    at, tilts = dict(zip(model.theta, parameter, strict=True)), mean_symbols(model, len(form.natural))
    natural = (
        part.xreplace(at) + tilt for part, tilt in zip(_near(model, form, parameter, reach)[1:], tilts, strict=True)
    )
    integrand = form.carrier * sp.exp(dot(tuple(natural), form.statistic))
    regions = (Region(Variable(tilt, -reach, reach) for tilt in tilts).plus(*cell) for cell in model.supports)
    return [(require_analytic(integrand, region), region) for region in regions]


@rule("member", "model density form full_rank")
def curved_member(
    model: Model, _: str, form: Form, rank: Conclusion, parameter: Vector, reach: sp.Expr, plans: tuple[Plan, ...]
) -> Member:
    """In a curved family it is half the mean curvature: the part of the Laplacian of η that is normal to the family."""
    require(rank.status == "refuted", "the form is not known to be minimal")
    parts = zip(tilted(model, form, parameter, reach), plans, strict=True)
    mass = sp.Add(*(iterated(integrand, model.x, region, plan) for (integrand, region), plan in parts))
    symbols, natural = mean_symbols(model, len(form.natural)), _near(model, form, parameter, reach)[1:]
    cumulant = sp.log(require_analytic(mass, Region(Variable(tilt, -reach, reach) for tilt in symbols)))
    origin = dict.fromkeys(symbols, sp.S.Zero) | dict(zip(model.theta, parameter, strict=True))

    def value(expr: sp.Expr, *variables: sp.Symbol) -> sp.Expr:
        slope = reduce(lambda f, variable: f.diff(variable), variables, expr)  # SymPy would simplify a higher one
        return normal(require_analytic(slope.xreplace(origin), Region()), Region())

    covariance = [tuple(value(cumulant, one, other) for other in symbols) for one in symbols]
    tangents = [tuple(value(part, theta) for part in natural) for theta in model.theta]
    lowered = [tuple(dot(row, tangent) for row in covariance) for tangent in tangents]
    fisher = [[dot(one, other) for other in tangents] for one in lowered]
    require(compare(determinant(fisher, Region()), sp.S.Zero) == 1, "the family is not seen to be regular there")
    inverse = [tuple(solve(fisher, [sp.S(int(a == b)) for b in model.theta]) or ()) for a in model.theta]
    laplacian = tuple(
        sum(
            dot(row, tuple(value(part, a, b) for b in model.theta)) for a, row in zip(model.theta, inverse, strict=True)
        )
        for part in natural
    )
    centred = tuple(symbol - value(cumulant, symbol) for symbol in symbols)
    along, score = (tuple(dot(row, v) for row in rows) for rows, v in ((lowered, laplacian), (tangents, centred)))
    drift = dot(laplacian, centred) - dot(tuple(dot(row, along) for row in inverse), score)
    return Member(parameter, symbols, drift / 2, 1)
