"""That the strategies are defined after every long typical prefix, in a smooth family with no exponential form.

Each rule checks one reason for a bound on all members at once. docs/smooth.md proves that it suffices.
"""

from collections import Counter
from collections.abc import Sequence
from itertools import repeat
from typing import Literal, NamedTuple

import sympy as sp

from snmlsym.exact import (
    NONNEGATIVE,
    NONPOSITIVE,
    Region,
    Variable,
    canonical,
    is_infinite,
    is_zero,
    limit,
    normal,
    require,
    require_analytic,
    sign,
)
from snmlsym.exact.functions import GAMMAS, applied
from snmlsym.exact.growth import is_definable
from snmlsym.exact.polynomials import terms
from snmlsym.logic.charts import Axis, Chart, chart
from snmlsym.logic.checker import require_only, rule
from snmlsym.logic.jumps import require_no_jumps
from snmlsym.model import Cell, Model, Point, Vector, dot, holding


class Envelope(NamedTuple):
    needs: Literal["nothing", "one", "two distinct", "no half tied", "three above the least"]  # of a prefix's outcomes
    is_proper: bool = True  # Jeffreys' posterior is seen to be


def smooth_cell(model: Model) -> Cell:
    """The family but for its atoms, as one formula that does not oscillate. A count is taken for any real number."""
    require(not model.constants and len(model.x) == len(model.pieces) == 1 and bool(model.supports), "there are cases")
    require(model.space.dimension == len(model.theta), "a parameter takes isolated values")
    require_no_jumps(model)
    cells = [
        Cell(region.replaced(region[-1]._replace(integer=False)), applied(density, GAMMAS))
        for region, density in model.cells
    ]
    for region, density in cells:
        require_analytic(sp.log(density), region)
        require(is_definable(sp.Tuple(density), region), "the density may oscillate")
    wide = [cell for cell in cells if not cell.region[-1].is_point]
    require(len(wide) == 1, "the outcome has several ranges")
    return wide[0]


def _is_count(model: Model) -> bool:
    return any(variable.integer for (variable,) in model.supports)


def charted(model: Model, axis: Axis) -> tuple[Chart, sp.Expr]:
    """The logarithm of the density of the chart's coordinate."""
    region, density = smooth_cell(model)
    require(not _is_count(model), "a count has no chart")
    found = chart(region.only(model.x), (axis,))
    region, outcome = model.space.plus(*found.box), dict(found.outcome)
    return found, normal(require_analytic(sp.log(density.xreplace(outcome)) + found.log_jacobian, region), region)


@rule("envelope", "model density")
def compact_envelope(model: Model, _: str) -> Envelope:
    """The outcomes are finitely many, or the density is analytic on a closed box that holds all ranges."""
    region, density = smooth_cell(model)
    box = Region(variable._replace(closed=(True, True)) for variable in (region[-1:] if _is_count(model) else region))
    require(not any(v.outer or is_infinite(v.lo) or is_infinite(v.hi) for v in box), "the ranges are no box")
    if not _is_count(model):
        require_analytic(density, box)
    return Envelope("nothing")


@rule("envelope", "model density")
def mixed_envelope(model: Model, _: str, weights: Vector, parts: Vector) -> Envelope:
    """Every member mixes the same few functions of the outcome."""
    region, density = smooth_cell(model)
    require_only(weights, model.theta, "a weight")
    require_only(parts, model.x, "a part")
    require(is_definable(sp.Tuple(*weights, *parts), region), "a weight may oscillate")
    signs = (sign(require_analytic(one, region), region) for one in (*weights, *parts))
    require(all(side <= NONNEGATIVE for side in signs), "a factor may be negative")
    require(is_zero(dot(weights, parts) - density, region), "the mixture is not the density")
    return Envelope("nothing")


@rule("envelope", "model density")
def affine_envelope(model: Model, _: str, axis: Axis, centre: sp.Expr, scale: sp.Expr) -> Envelope:
    """In the chart, all members are shifted and scaled copies of one density that falls at least like Cauchy's."""
    (found, logarithm), space, (u,) = charted(model, axis), model.space, model.x
    require(found.is_line, "the chart is not the whole line")
    require_only((centre, scale), model.theta, "the centre or the scale")
    require_analytic(centre + sp.log(scale), space)
    line, coordinate = Region([Variable(u)]), centre + scale * u
    moved = logarithm.xreplace({u: sp.exp(coordinate) if found.stretched else coordinate}) + sp.log(scale)
    standard = normal(require_analytic(moved, space.plus(*line)), space.plus(*line))
    require(all(is_zero(standard.diff(one), space.plus(*line)) for one in model.theta), "the shape changes")
    shape = standard.xreplace(space.sample(repeat(sp.S.One)))
    weighted = canonical(sp.exp(shape), line) * u**2
    require(not any(is_infinite(limit(weighted, u, upper, line)) for upper in (False, True)), "a tail is too heavy")
    if not scale.free_symbols:
        return Envelope("one")
    is_concave = sign(normal(shape.diff(u, 2), line), line) <= NONPOSITIVE
    return Envelope("two distinct" if is_concave else "no half tied")


@rule("envelope", "model density")
def concave_envelope(model: Model, _: str, axis: Axis, bend: tuple[sp.Expr, sp.Expr] | None) -> Envelope:
    """Every member is log-concave in the chart. With a `bend` (a, b), the logarithm's slope s has s' + bs + a >= 0."""
    found, logarithm = charted(model, axis)
    errors = sp.Add(*(term for term in terms(logarithm) if term.has(sp.erf, sp.erfc)))  # have a sign of their own
    is_concave = all(found.is_concave(part, model.space) for part in (errors, logarithm - errors))
    require(is_concave, "the density is not seen to be log-concave")
    if bend is not None:
        require(all(part.is_Rational for part in bend), "the bend is no pair of numbers")
        region, (x,), (offset, share) = model.space.plus(*found.box), model.x, bend
        slope = found.along(logarithm, x, region)
        require(sign(found.along(slope, x, region) + share * slope + offset, region) <= NONNEGATIVE, "it bends more")
    return Envelope("two distinct", bend is not None)


@rule("envelope", "model density")
def ratio_envelope(model: Model, _: str, origin: sp.Expr | None) -> Envelope:
    """The ratio r of successive probabilities falls. With an `origin`, (j + 1) r - j does, at j steps above it."""
    region, density = smooth_cell(model)
    count, (x,) = region[-1], model.x
    require(_is_count(model), "the outcome is no count")
    ratio = canonical(density.xreplace({x: x + 1}) / density, region)
    if origin is not None:
        require(origin.is_Integer and origin <= count.lo, "the origin is no count at or below the least")
        ratio, region = (x - origin + 1) * ratio - x, region.replaced(count._replace(lo=max(count.lo, origin + 1)))
    require(is_infinite(count.hi), "the count is bounded")
    slope = normal(ratio.diff(x), region)
    require(sign(slope, region) <= NONPOSITIVE, "the ratio is not seen to fall")
    if origin is None:
        return Envelope("one")
    return Envelope("three above the least", sign(normal(slope.diff(x), region), region) <= NONNEGATIVE)


def admits(model: Model, envelope: Envelope, prefix: Sequence[Point]) -> bool:
    """Whether SNML is defined after these very outcomes."""
    line, counts = smooth_cell(model).region[-1], Counter[sp.Expr]()
    for (value,), count in Counter(prefix).items():
        cell = holding(model.supports, {line.symbol: value}, Region())
        if cell is None:
            return False
        counts.update({} if cell[0].is_point else {value: count})
    length = counts.total()
    # Only rational outcomes are sure to differ if they are written differently.
    rational = [count for value, count in counts.items() if value.is_Rational]
    tied = max(rational, default=0) + length - sum(rational)
    above = sum(count for value, count in counts.items() if value.is_Integer and value != line.lo)
    return {
        "nothing": True,
        "one": length > 0,
        "no half tied": length > 2 * tied,
        "two distinct": length > tied,
        "three above the least": above > 2,
    }[envelope.needs]
