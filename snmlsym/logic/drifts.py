"""Rules that refute one of (a) to (f) in the limit of a long typical prefix, where no short witness can be enclosed.

The sides are those of `witnesses.py`. docs/limits.md derives the limit of their logarithmic ratio.
"""

from typing import NamedTuple

import sympy as sp

from snmlsym.balls import Drift, compare
from snmlsym.exact import Region, Variable, require, require_analytic
from snmlsym.logic.checker import PROVED, Conclusion, require_only, rule
from snmlsym.logic.tails import Charts, is_admissible
from snmlsym.logic.witnesses import MOST_WITNESS_DIGITS, WITNESSES, Evidence, Sample, is_rounding
from snmlsym.model import Form, Model, Point, Vector, inside

FIRST_DIGITS = 7


class Member(NamedTuple):
    """A parameter at which the natural parameter is regular, and the statistic's covariance too."""

    curve: sp.Lambda
    parameter: sp.Tuple
    reach: sp.Expr

    def drift(self, statistic: Vector) -> sp.Expr:
        return Drift(sp.Tuple(*statistic), *self)


@rule("member", "model density form")
def member(model: Model, _: str, form: Form, parameter: Vector, reach: sp.Expr) -> Member:
    require(bool(model.supports) and not model.constants, "the support moves, or the constants have no values")
    require(len(form.natural) == len(model.theta), "the family is not of full rank")
    require(all(value.is_Rational for value in (*parameter, reach)) and reach > 0, "the parameter is not rational")
    moved = {theta: sp.Dummy(real=True) for theta in model.theta}
    nearby = Region(Variable(s, p - reach, p + reach) for s, p in zip(moved.values(), parameter, strict=True))
    piece = next((piece for piece, _ in model.pieces if inside(piece, moved, nearby)), None)
    require(piece is not None, "the parameter is not well inside its set")
    parts = tuple(require_analytic(part, piece or Region()) for part in (form.cumulant, *form.natural))
    found = Member(sp.Lambda(model.theta, parts), sp.Tuple(*parameter), reach)
    size = 1 + found.drift((sp.S.Zero,) * len(parameter)) ** 2
    require(compare(size, sp.S.Zero, FIRST_DIGITS) == 1, "the family is not seen to be regular there")
    return found


@rule("full_rank", "member")
def regular_member(_: Member) -> Conclusion:
    """An analytic determinant that is not zero somewhere is not zero almost everywhere."""
    return PROVED


def statistic_at(model: Model, form: Form, outcome: Point) -> Vector:
    """Inside a cell, where the statistic is continuous, so that a difference persists nearby."""
    require_only(outcome, (), "an outcome")
    place = dict(zip(model.x, (require_analytic(value, Region()) for value in outcome), strict=True))
    cell = next((cell for cell in model.supports if inside(cell, place, Region())), None)
    require(cell is not None, "an outcome is not inside a cell")
    return tuple(require_analytic(part, cell or Region()).xreplace(place) for part in form.statistic)


def limit_of(
    statement: str, model: Model, form: Form, at: Member, y: Point, z: Point
) -> tuple[tuple[Sample, ...], sp.Expr]:
    """The sequences of a witness, and the limit of its scaled logarithmic ratio."""
    one, other = (at.drift(statistic_at(model, form, outcome)) for outcome in (y, z))
    if statement == "d":
        return ((y,),), -one
    return ((y,), (z,)) if statement in "ef" else ((y, z), (z, y)), one - other if statement == "b" else other - one


def _refuted(statement: str) -> None:
    uses_jeffreys = statement in "df"

    def check(
        model: Model,
        given: Sample | None,
        form: Form,
        at: Member,
        charts: Charts | None,
        is_one_to_one: bool | None,
        y: Point,
        z: Point,
        decimal: str,
        digits: int,
    ) -> Conclusion:
        require(0 < digits <= MOST_WITNESS_DIGITS, "the witness is too large")
        is_defined = charts is not None or (len(model.theta) == 1 and not uses_jeffreys)
        require(is_defined and bool(is_one_to_one or not uses_jeffreys), "a strategy is not seen to be defined")
        require(given is None or is_admissible(model, form, charts, given), "the prefix is not seen to be admissible")
        sequences, value = limit_of(statement, model, form, at, y, z)
        require(compare(value, sp.S.Zero, digits + 5) in (-1, 1), "the limit is not seen to differ from zero")
        require(is_rounding(decimal, value, digits), "the stated value is wrong")
        evidence = Evidence(
            WITNESSES[statement], given or (), sequences, (value, sp.S.Zero), (decimal, "0"), at.parameter
        )
        return Conclusion("refuted", evidence=evidence)

    check.__name__ = f"limit_{statement}"
    rule(statement, "model given form member tails? one_to_one?")(check)


for _statement in WITNESSES:
    _refuted(_statement)
