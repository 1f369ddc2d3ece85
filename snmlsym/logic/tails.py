"""That the strategies are defined after every long typical prefix, shown without enclosing them.

docs/limits.md proves that these conditions suffice.
"""

from collections import defaultdict
from collections.abc import Sequence

import sympy as sp

from snmlsym.balls import compare
from snmlsym.exact import Region, normal, require, require_analytic
from snmlsym.exact.functions import HYPERBOLIC, applied
from snmlsym.exact.growth import Growth, growth, is_definable
from snmlsym.exact.linear import is_independent
from snmlsym.exact.polynomials import terms
from snmlsym.logic.charts import Axis, Chart, chart
from snmlsym.logic.checker import require_only, rule
from snmlsym.logic.ends import ends
from snmlsym.logic.witnesses import slopes
from snmlsym.model import Form, Information, Model, Point, Vector, inside, unevaluated
from snmlsym.model.samples import Samples

MOST_SPANNING = 40  # outcomes of a prefix that are looked at
Charts = tuple[Chart | None, ...]  # for each cell, with None where the statistic is bounded; or none at all
Choices = tuple[tuple[Axis, ...] | None, ...]  # their axes


@rule("tails", "model density form")
def tails(model: Model, _: str, form: Form, axes: Choices) -> Charts:
    """On each cell the statistic is bounded, or every member is log-concave in a chart."""
    return _each_cell(model, form, axes, at_ends=False)


@rule("tails", "model density form information")
def proper_tails(model: Model, _: str, form: Form, information: Information, total: Vector, length: sp.Expr) -> Charts:
    """With one parameter, it is enough that some likelihood has a finite integral against Jeffreys' prior."""
    require(bool(model.supports) and not model.constants and len(model.theta) == 1, "this is no plain curve")
    require_only((*total, length), (), "the sum or the length")
    exponent = require_analytic(form.exponent(total, length), model.space)
    require(is_definable(sp.Tuple(form.cumulant, *form.natural), model.space), "the cumulant may oscillate")
    marginal = unevaluated(sp.exp(exponent) * information.jeffreys, model.theta, model.space)
    require(compare(marginal, sp.S.Zero, 10) == 1, "the marginal is not seen to be finite")
    return ()


@rule("tails", "model density form")
def far_tails(model: Model, _: str, form: Form, axes: Choices) -> Charts:
    """Bounded terms do not matter. Along one coordinate only the ends do, where a light carrier is enough too."""
    _each_cell(model, form, axes, at_ends=True)
    return ()


def _each_cell(model: Model, form: Form, axes: Choices, at_ends: bool) -> Charts:
    require(bool(model.supports) and not model.constants, "the support moves, or the constants have no values")
    return tuple(tamed(model, form, *pair, at_ends) for pair in zip(model.supports, axes, strict=True))


def tamed(model: Model, form: Form, cell: Region, axes: tuple[Axis, ...] | None, at_ends: bool) -> Chart | None:
    if axes is None:
        is_finite = all(variable.is_finite for variable in cell)
        rates = (growth(_spelled(require_analytic(part, cell), cell), cell) for part in form.statistic)
        require(is_finite or not any(rates), "the statistic is not seen to be bounded")
        return None
    found = chart(cell, axes)
    carrier = normal(found.restated(sp.log(form.carrier)) + found.log_jacobian, found.box)
    statistic = [_spelled(found.restated(part), found.box) for part in form.statistic]
    if at_ends and len(found.box) == 1:
        for end in ends(found):
            if not end.is_light(carrier, statistic):
                _require_concave(model, form, end.chart, end.leading_carrier(carrier), *map(end.leading, statistic))
    else:
        parts = (_unbounded(part, found.box) if at_ends else part for part in (carrier, *statistic))
        _require_concave(model, form, found, *parts)
    return found


def _require_concave(model: Model, form: Form, found: Chart, log_carrier: sp.Expr, *statistic: sp.Expr) -> None:
    slow, fast = [log_carrier], defaultdict[sp.Expr, sp.Expr](int)  # the coefficient of each exponential function
    for natural, part in zip(form.natural, statistic, strict=True):
        for term in terms(part):
            scale, function = term.as_coeff_Mul()
            rate = growth(function, found.box, found.stretched)
            require(rate != Growth.UNKNOWN, "a statistic may grow faster than an exponential")
            if rate == Growth.EXPONENTIAL:
                fast[function] += scale * natural
            else:
                slow.append(natural * term)
    parts = sp.Add(*slow), *(coefficient * function for function, coefficient in fast.items())
    is_concave = all(found.is_concave(part, space) for part in parts for space in model.spaces)
    require(is_concave, "the density is not seen to be log-concave")


def _unbounded(expr: sp.Expr, box: Region) -> sp.Expr:
    return sp.Add(*(term for term in terms(expr) if growth(term, box) != Growth.BOUNDED))


def _spelled(expr: sp.Expr, region: Region) -> sp.Expr:
    return normal(applied(expr, HYPERBOLIC), region)


def is_admissible(model: Model, form: Form, charts: Charts | None, prefix: Sequence[Point]) -> bool:
    """Whether SNML is defined after these very outcomes, since they lie on no hyperplane."""
    rows = {point: Samples(model, form).summary([point], Region()) for point in dict.fromkeys(prefix)}
    if not all(model.contains(point, Region()) and carrier != 0 for point, (carrier, _) in rows.items()):
        return False
    if model.is_finite:
        return True
    distinct = list(rows)[:MOST_SPANNING]
    moves = [slope for point in distinct for slope in slopes(model, form, point)]
    if (len(form.natural) == 1 or (charts and not any(charts))) and _spans(
        [rows[point][1] for point in distinct], moves
    ):
        return True
    if not charts or len(charts) > 1 or (only := charts[0]) is None:
        return False
    if any(variable.integer for variable in only.cell) and (len(model.x) > 1 or only.stretched):
        return False
    places = [dict(zip(model.x, point, strict=True)) for point in rows]
    if not all(inside(only.cell, at, Region()) for at in places):  # the chart bounds no density on the cell's edge
        return False
    return _spans([sp.Tuple(*only.coordinates).xreplace(at) for at in places[:MOST_SPANNING]])


def _spans(points: Sequence[Vector], directions: Sequence[Vector] = ()) -> bool:
    """Whether no hyperplane holds the points and runs along the directions."""
    rows = [(sp.S.One, *point) for point in points] + [(sp.S.Zero, *direction) for direction in directions]
    return bool(points) and is_independent(list(zip(*rows, strict=True)))
