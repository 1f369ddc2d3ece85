"""Rules about one member of a family: how a further outcome moves the regret of a long sample from it."""

from functools import reduce
from typing import Literal, NamedTuple

import sympy as sp

from snmlsym.balls import Drift, compare
from snmlsym.exact import (
    NONNEGATIVE,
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
from snmlsym.exact.linear import determinant, is_independent, solve
from snmlsym.logic.checker import PROVED, Conclusion, require_only, rule
from snmlsym.logic.structure import mean_symbols
from snmlsym.model import Form, Information, Model, Point, Vector, dot, holding, inside

FIRST_DIGITS = 7


class Member(NamedTuple):
    """A regular parameter, and the `drift` that a further outcome gives a long sample from it. See docs/limits.md."""

    kind: Literal["full", "curved", "balanced", "border", "smooth"]
    parameter: Vector
    drift: sp.Expr
    symbols: Vector  # in the drift, for the `statistic` of that outcome
    statistic: Vector

    def drift_at(self, model: Model, outcome: Point) -> sp.Expr:
        """Inside a cell, where the statistic is continuous, so that a difference persists nearby."""
        require_only(outcome, (), "an outcome")
        place = dict(zip(model.x, (require_analytic(value, Region()) for value in outcome), strict=True))
        cell = holding(model.supports, place, Region())
        require(cell is not None, "an outcome is not inside a cell")
        values = (require_analytic(part, cell or Region()).xreplace(place) for part in self.statistic)
        return self.drift.xreplace(dict(zip(self.symbols, values, strict=True)))


def box_around(model: Model, parameter: Vector, reach: sp.Expr) -> tuple[dict[sp.Symbol, sp.Expr], Region]:
    """Other symbols for the parameters, and their ranges within reach of this one."""
    require(bool(model.supports) and not model.constants, "the support moves, or the constants have no values")
    require_only(parameter, (), "the parameter")
    require(reach.is_Rational and reach > 0, "the reach is not positive")
    moved = {theta: sp.Dummy(real=True) for theta in model.theta}
    centres = zip(moved.values(), (require_analytic(value, Region()) for value in parameter), strict=True)
    return moved, Region(Variable(symbol, centre - reach, centre + reach) for symbol, centre in centres)


def _near(model: Model, form: Form, parameter: Vector, reach: sp.Expr) -> Vector:
    """The cumulant and the natural parameter, as analytic formulas within reach of the parameter."""
    moved, nearby = box_around(model, parameter, reach)
    piece = holding((piece for piece, _ in model.pieces), moved, nearby)
    require(piece is not None, "the parameter is not well inside its set")
    return tuple(require_analytic(part, piece or Region()) for part in (form.cumulant, *form.natural))


@rule("member", "model density form")
def member(model: Model, _: str, form: Form, parameter: Vector, reach: sp.Expr) -> Member:
    """In a full family the drift comes from the second-order term. It has a ball only where the family is regular."""
    require(len(form.natural) == len(model.theta), "the family is not of full rank")
    curve, symbols = sp.Lambda(model.theta, _near(model, form, parameter, reach)), mean_symbols(model, len(parameter))
    drift = Drift(sp.Tuple(*symbols), curve, sp.Tuple(*parameter), reach)
    size = 1 + drift.xreplace(dict.fromkeys(symbols, sp.S.Zero)) ** 2
    require(compare(size, sp.S.Zero, FIRST_DIGITS) == 1, "the family is not seen to be regular there")
    return Member("full", parameter, drift, symbols, form.statistic)


@rule("full_rank", "member")
def regular_member(at: Member) -> Conclusion:
    """The natural parameters fill an open set, and the statistic's covariance is regular."""
    require(at.kind in ("full", "border"), "the family is not full")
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
    """In a curved family it is half the mean curvature. Where that vanishes nearby, it is a quarter of tr(K²)."""
    require(rank.status == "refuted", "the form is not known to be minimal")
    parts = zip(tilted(model, form, parameter, reach), plans, strict=True)
    mass = sp.Add(*(iterated(integrand, model.x, region, plan) for (integrand, region), plan in parts))
    symbols, natural = mean_symbols(model, len(form.natural)), _near(model, form, parameter, reach)[1:]
    cumulant = sp.log(require_analytic(mass, Region(Variable(tilt, -reach, reach) for tilt in symbols)))
    at = dict(zip(model.theta, parameter, strict=True))

    def shape(place: dict[sp.Symbol, sp.Expr], region: Region) -> sp.Matrix:
        tilts = {s: part.xreplace(place) - part.xreplace(at) for s, part in zip(symbols, natural, strict=True)}
        return _shape_operator(model.theta, natural, cumulant, tilts, place, region)

    bending, statistics = shape(at, Region()), Region(map(Variable, symbols))
    if is_zero(bending.trace(), statistics):
        moved, nearby = box_around(model, parameter, reach)
        require(
            is_zero(shape(moved, nearby).trace(), nearby.plus(*statistics)), "the mean curvature vanishes only here"
        )
        return Member("balanced", parameter, (bending * bending).trace() / 4, symbols, form.statistic)
    return Member("curved", parameter, bending.trace() / 2, symbols, form.statistic)


def _shape_operator(
    theta: Vector,
    natural: Vector,
    cumulant: sp.Expr,
    tilts: dict[sp.Symbol, sp.Expr],
    place: dict[sp.Symbol, sp.Expr],
    region: Region,
) -> sp.Matrix:
    """K = 1 - I⁻¹J, for the observed information J of a mean statistic less its part along the family.

    The symbols of the tilts, in which the cumulant is written, also stand for that statistic.
    """

    def value(expr: sp.Expr, *variables: sp.Symbol) -> sp.Expr:
        slope = reduce(lambda f, variable: f.diff(variable), variables, expr)  # SymPy would simplify a higher one
        return normal(require_analytic(slope.xreplace(tilts | place), region), region)

    covariance = [tuple(value(cumulant, one, other) for other in tilts) for one in tilts]
    tangents = [tuple(value(part, one) for part in natural) for one in theta]
    lowered = [tuple(dot(row, tangent) for row in covariance) for tangent in tangents]
    inverse = _inverse([tuple(dot(one, other) for other in tangents) for one in lowered], region)
    centred = tuple(symbol - value(cumulant, symbol) for symbol in tilts)
    step = tuple(dot(row, tuple(dot(tangent, centred) for tangent in tangents)) for row in inverse)
    across = tuple(part - dot(step, column) for part, column in zip(centred, zip(*lowered, strict=True), strict=True))
    bends = [[dot(tuple(value(part, a, b) for part in natural), across) for b in theta] for a in theta]
    return sp.Matrix([[normal(dot(row, tuple(bend)), region) for bend in bends] for row in inverse])


def _inverse(fisher: list[Vector], region: Region) -> list[Vector]:
    require(positive(determinant(fisher, region), region), "the family is not seen to be regular there")
    return [tuple(solve(fisher, [sp.S(int(a == b)) for b in range(len(fisher))]) or ()) for a in range(len(fisher))]


@rule("member", "model density form information")
def border_member(
    model: Model,
    _: str,
    form: Form,
    information: Information,
    parameter: Vector,
    reach: sp.Expr,
    theta: sp.Symbol,
    upper: bool,
    reading: sp.Expr,
    *fences: sp.Expr,
) -> Member:
    """A full family goes on past an end of θ. The drift is how far an outcome moves the estimate inward from there.

    The distance from that end is a function of η, the `reading`, so no other member lies just beyond it. Each other
    cell of the parameters has a fence: a function of η that is negative within reach, and nowhere on that cell. By
    Landau's theorem, A is finite where it stays analytic in η. Its formula in θ shows that only if η is regular.
    """
    require(information.mean is not None and theta in model.theta, "the family is not of full rank")
    symbols, at = mean_symbols(model, len(model.theta)), dict(zip(model.theta, parameter, strict=True))
    moved, nearby = box_around(model, parameter, reach)
    box = nearby.substituted({symbol: own for own, symbol in moved.items()})

    def ends_here(space: Region) -> bool:
        variable = space.variable(theta)
        end, beyond = (variable.hi, {"hi": sp.oo}) if upper else (variable.lo, {"lo": -sp.oo})
        is_alone = not variable.has_mass and inside(space.replaced(variable._replace(**beyond)), moved, nearby)
        return bool(is_alone) and not is_infinite(end) and is_zero((end - theta).xreplace(at), Region())

    space = next(filter(ends_here, model.spaces), Region())
    require(bool(space), "this is no end, or another end is within reach")
    require_only((reading, *fences), symbols, "a function of the natural parameter")
    read, *fenced = sp.Tuple(reading, *fences).xreplace(dict(zip(symbols, form.natural, strict=True)))
    gap = space.variable(theta).hi - theta if upper else theta - space.variable(theta).lo
    require(is_zero(require_analytic(read, space) - gap, space), "the reading is not the distance")
    for fence, other in zip(fenced, (other for other in model.spaces if other != space), strict=True):
        there, here = (sign(normal(require_analytic(fence, region), region), region) for region in (other, box))
        require(there <= NONNEGATIVE and here == {-1}, "another cell may come near")

    def value(expr: sp.Expr, *variable: sp.Symbol) -> sp.Expr:
        expr = require_analytic(expr, box)
        return normal((expr.diff(*variable) if variable else expr).xreplace(at), Region())

    tangents = [[value(part, one) for part in form.natural] for one in model.theta]
    require(is_independent(tangents), "the natural parameter is not seen to be regular there")
    inward, exponent = tuple(value(read, one) for one in model.theta), form.exponent(symbols, sp.S.One)
    inverse = _inverse([tuple(map(value, row)) for row in information.fisher], Region())
    score = tuple(value(exponent, one) for one in model.theta)
    return Member("border", parameter, dot(tuple(dot(row, inward) for row in inverse), score), symbols, form.statistic)


@rule("maximal", "member")
def open_border(at: Member) -> Conclusion:
    require(at.kind == "border", "the member is on no border")
    return Conclusion("refuted", "the family goes on past an end of its parameters")
