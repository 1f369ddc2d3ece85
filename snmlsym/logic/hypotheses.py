"""Rules that end in a verdict on the hypotheses of Theorem 3.3."""

from contextlib import suppress
from itertools import pairwise, product, repeat

import sympy as sp

from snmlsym.balls import compare
from snmlsym.errors import UnableError
from snmlsym.exact import (
    NONNEGATIVE,
    Region,
    Variable,
    is_infinite,
    limit,
    normal,
    positive,
    require,
    require_analytic,
    settled,
    sign,
)
from snmlsym.exact.linear import is_independent
from snmlsym.logic.checker import PROVED, Conclusion, require_only, rule
from snmlsym.logic.members import Member
from snmlsym.logic.structure import Stage, image, mean_symbols
from snmlsym.model import Form, Information, Means, Model, Vector, dot, inside, unevaluated
from snmlsym.text import plain


@rule("exponential", "model density form")
def exponential(model: Model, _: str, form: Form) -> Conclusion:
    require(bool(model.supports), "the support moves")
    return PROVED


@rule("exponential", "no_carrier")
def not_exponential(reason: str) -> Conclusion:
    return Conclusion("refuted", reason)


def _without_form(exponential: Conclusion) -> Conclusion:
    require(exponential.status == "refuted", "the family is exponential")
    return Conclusion("inapplicable", "there is no natural parameter")


@rule("full_rank", "exponential")
def no_rank(exponential: Conclusion) -> Conclusion:
    return _without_form(exponential)


@rule("maximal", "exponential")
def no_range(exponential: Conclusion) -> Conclusion:
    return _without_form(exponential)


@rule("full_rank", "information")
def full_rank(information: Information) -> Conclusion:
    """There are as many statistics as parameters, and the Fisher information is not singular."""
    require(information.mean is not None, "the statistics are not known to match the parameters")
    return PROVED


def _spans(
    functions: Vector, regions: list[Region], points: tuple[Vector, ...], symbols: tuple[sp.Symbol, ...]
) -> bool:
    """Whether the functions and 1 are linearly independent, as their values at the points show."""
    require_only((value for point in points for value in point), (), "a point")
    places = [{s: require_analytic(v, Region()) for s, v in zip(symbols, point, strict=True)} for point in points]
    require(all(any(inside(region, place, Region()) for region in regions) for place in places), "a point is outside")
    rows = [[sp.S.One, *(normal(part.xreplace(place), Region()) for part in functions)] for place in places]
    return len(rows) == len(functions) + 1 and is_independent(rows)


@rule("full_rank", "model density form")
def curved(
    model: Model, _: str, form: Form, parameters: tuple[Vector, ...], outcomes: tuple[Vector, ...]
) -> Conclusion:
    """The form is minimal, and the parameters have too few dimensions to fill an open set of natural parameters."""
    dimension = max(space.only(model.theta).dimension for space in model.spaces)
    require(not model.constants and len(form.natural) > dimension, "the parameters may fill an open set")
    require(_spans(form.natural, model.spaces, parameters, model.theta), "the natural parameters are dependent")
    require(_spans(form.statistic, model.supports, outcomes, model.x), "the statistics are dependent")
    return Conclusion(
        "refuted", f"the natural parameter has dimension {len(form.natural)}, and the parameters fill {dimension}"
    )


@rule("maximal", "full_rank")
def too_thin(full_rank: Conclusion) -> Conclusion:
    require(full_rank.status == "refuted", "the family may be of full rank")
    return Conclusion("refuted", "the natural parameters fill no open set")


@rule("maximal", "model form information")
def gap(model: Model, form: Form, information: Information) -> Conclusion:
    """A monotone natural parameter skips what the parameter skips, and A is finite in between by convexity."""
    require(information.mean is not None and len(model.theta) == 1, "the family is not of full rank")
    parts = [space[-1] for space in model.spaces]
    skips = any(positive(other.lo - one.hi, model.known) for one, other in pairwise(parts))
    require(skips or (bool(model.holes) and not model.is_traded), "the parameter skips nothing")
    whole = model.known.plus(parts[0]._replace(hi=parts[-1].hi))
    settled(normal(require_analytic(form.natural[0], whole).diff(*model.theta), whole), whole)
    return Conclusion("refuted", "the natural parameter skips values inside its range")


@rule("maximal", "model means")
def steep(model: Model, means: Means) -> Conclusion:
    """The mean map is one-to-one on the interior of {A < oo}, and the family already takes every value of it."""
    require(means.covers and not model.holes, "the means do not cover the statistic's range")
    return PROVED


@rule("maximal", "model form information? member?")
def walled(
    model: Model,
    form: Form,
    information: Information | None,
    member: Member | None,
    stages: tuple[Stage, ...],
    cumulant: sp.Expr,
) -> Conclusion:
    """The natural parameters fill a box beyond whose finite faces A is infinite; its domain is convex."""
    symbols = mean_symbols(model, len(form.natural))
    is_full = (member is not None and member.kind in ("full", "border")) or (
        information is not None and information.mean is not None
    )
    require(is_full and not model.holes, "the family is not of full rank, or has holes")
    box = image(model, form.natural, symbols, stages)
    natural = box.only(symbols)
    require(not any(variable.outer & set(symbols) for variable in natural), "the natural parameters fill no box")
    for variable, upper in product(natural, (False, True)):
        if not (is_infinite(variable[1 + upper]) or _diverges_beyond(model, form, natural, variable, upper)):
            require_only([cumulant], box.symbols, "the cumulant")
            restated = require_analytic(cumulant, box).xreplace(dict(zip(symbols, form.natural, strict=True)))
            require(normal(restated - form.cumulant, model.space) == 0, "this is not the cumulant")
            require(limit(cumulant, variable.symbol, upper, box) is sp.oo, "a face is no wall")
    return PROVED


def _diverges_beyond(model: Model, form: Form, box: Region, variable: Variable, upper: bool) -> bool:
    """Whether, however near one inner point of a face, the tilted carrier is too large at an end of the support."""
    step = Variable(sp.Dummy(real=True), sp.S.Zero, sp.S.One)
    beyond = variable.hi + step.symbol if upper else variable.lo - step.symbol
    point = box.sample(repeat(sp.S.One)) | {variable.symbol: beyond}
    natural = tuple(point[symbol] for symbol in mean_symbols(model, len(box)))  # the box is in the stages' order
    exponent = sp.log(form.carrier) + dot(natural, form.statistic)
    for (x,), side in product(model.supports if len(model.x) == 1 else (), (False, True)):
        end, region = x[1 + side], model.known.plus(step, x)
        distance = sp.S.One if is_infinite(end) else abs(x.symbol - end)
        with suppress(UnableError):
            if is_infinite(end) or not x.has_mass:
                size = normal(require_analytic(exponent + sp.log(distance), region), region)
                if limit(size, x.symbol, side, region) is sp.oo:
                    return True
    return False


@rule("maximal", "model density form information")
def room_beyond(
    model: Model, _: str, form: Form, information: Information, index: int, side: int, beyond: Vector
) -> Conclusion:
    """A is finite at a natural parameter that lies strictly beyond the family's in one coordinate.

    By convexity the interior of {A < oo} then reaches beyond the family too.
    """
    require(information.mean is not None and side in (-1, 1) and not model.constants, "the family is not of full rank")
    *point, bound = (require_analytic(value, Region()) for value in beyond)
    require_only(beyond, (), "a natural parameter")
    require(sign(side * (point[index] - bound), Region()) == {1}, "the point is not beyond the bound")
    require(sign(side * (bound - form.natural[index]), model.space) <= NONNEGATIVE, "the family passes the bound")
    tilted = form.carrier * sp.exp(dot(tuple(point), form.statistic))
    mass = sp.Add(*(unevaluated(require_analytic(tilted, cell), model.x, cell) for cell in model.supports))
    require(compare(mass, sp.S.Zero) == 1, "A is not seen to be finite there")
    return Conclusion(
        "refuted", f"A is also finite at the natural parameter {', '.join(map(plain, point))}, outside the range"
    )
