"""The carrier's convolution with several statistics, from parts of it on which they move along one line.

The coordinates of an outcome go apart if the carrier is a product over them. A coordinate goes apart into its cells by
the binomial theorem. What is left of the carrier is that of a family with one parameter.
"""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import reduce
from itertools import islice, product
from math import prod
from typing import NamedTuple

import sympy as sp

from snmlsym.balls import Capped, CountConvolution, DensityConvolution, decimal
from snmlsym.errors import UnableError
from snmlsym.exact import Region, Variable, is_zero, normal, remembered, require
from snmlsym.exact.functions import with_gammas_related
from snmlsym.families.convolutions import convolved
from snmlsym.model import Likelihood, Model, Vector, dot, fresh
from snmlsym.model.structure import Weight
from snmlsym.search.analysis import analysis, likelihood
from snmlsym.search.integration import find_plan

MOST_WEIGHTS = 200


class Part(NamedTuple):
    """Cells of one coordinate, with its factor of the carrier and its terms of the statistic."""

    cells: tuple[Variable, ...]
    carrier: sp.Expr
    statistic: Vector


class Line(NamedTuple):
    """On a part, the carrier is the family's times `scale` exp(`rate` T), and the statistic `origin` plus `slope` T."""

    family: Likelihood
    scale: sp.Expr
    rate: sp.Expr
    origin: Vector
    slope: Vector


def split_weights(found: Likelihood, steps: sp.Expr, region: Region) -> list[Weight]:
    """In symbols that are new to the region. Empty if not found."""
    with suppress(UnableError):
        parts, taken = _coordinates(found), {*found.model.symbols, *region.symbols}
        cells = [cell for part in parts for cell in part.cells if not cell.is_point]
        names = {cell: fresh(f"s_{index + 1}", taken) for index, cell in enumerate(cells)}
        choices = [list(islice(powers(found, part, steps, names), MOST_WEIGHTS + 1)) for part in parts]
        require(prod(map(len, choices)) <= MOST_WEIGHTS, "there are too many cases")
        return [reduce(_together, weights) for weights in product(*choices)]
    return []


def _coordinates(found: Likelihood) -> list[Part]:
    model, form = found.model, found.form
    if form is None or len(form.statistic) == 1 or len(model.x) == len(model.supports) == 1:
        raise UnableError("there is nothing to split")
    cells = [tuple(dict.fromkeys(column)) for column in zip(*model.supports, strict=True)]
    is_tied = any(cell.outer & set(model.x) for column in cells for cell in column)
    require(not is_tied and prod(map(len, cells)) == len(model.supports), "the support is no product")

    def share(expr: sp.Expr, kind: type[sp.Expr], x: sp.Symbol) -> sp.Expr:
        """What holds no coordinate goes to the first."""
        held = [(item, [y for y in model.x if item.has(y)] or [model.x[0]]) for item in kind.make_args(expr)]
        require(all(len(symbols) == 1 for _, symbols in held), "the coordinates are tied")
        return kind(*(item for item, symbols in held if symbols == [x]))

    carrier, statistic = sp.expand_power_exp(form.carrier), [sp.expand_mul(part) for part in form.statistic]
    return [
        Part(column, share(carrier, sp.Mul, x), tuple(share(part, sp.Add, x) for part in statistic))
        for x, column in zip(model.x, cells, strict=True)
    ]


def _together(one: Weight, other: Weight) -> Weight:
    return Weight(
        tuple(map(sp.Add, one.total, other.total)), one.ranges.plus(*other.ranges), one.density * other.density
    )


def powers(found: Likelihood, part: Part, steps: sp.Expr, names: dict[Variable, sp.Symbol]) -> Iterator[Weight]:
    first, *others = part.cells
    runs = [cell for cell in part.cells if not cell.is_point]
    if steps == 0:
        yield Weight((sp.S.Zero,) * len(part.statistic), Region(), sp.S.One)
    elif not (runs or others):
        carrier, *statistic = _values(found.model, first, part.carrier, *part.statistic)
        yield Weight(tuple(steps * value for value in statistic), Region(), carrier**steps)
    elif runs and (line := _line(found, part)) and (weights := _convolved(line, steps, names[runs[0]])):
        for (s,), ranges, density in weights:
            total = tuple(steps * origin + slope * s for origin, slope in zip(line.origin, line.slope, strict=True))
            yield Weight(total, ranges, line.scale**steps * sp.exp(line.rate) ** s * density)
    else:
        require(bool(others) and steps.is_Integer, "a part of the carrier has no known convolution")
        for count in map(sp.Integer, range(steps + 1)):
            head = powers(found, part._replace(cells=(first,)), count, names)
            rest = powers(found, part._replace(cells=tuple(others)), steps - count, names)
            for weight in map(_together, *zip(*product(head, islice(rest, MOST_WEIGHTS + 1)), strict=True)):
                yield weight._replace(density=sp.binomial(steps, count) * weight.density)


def _convolved(line: Line, steps: sp.Expr, s: sp.Symbol) -> list[Weight]:
    """The line's family has walls only as its range is short. They do not spare the whole family a bound on a tail."""
    weights = convolved(line.family, steps, s)
    tails = (density for _, ranges, density in weights if ranges[-1].hi is sp.oo and not density.has(Capped))
    return [] if sp.Tuple(*tails).has(CountConvolution, DensityConvolution) else weights


def _values(model: Model, cell: Variable, *exprs: sp.Expr) -> list[sp.Expr]:
    alone = replace(model, support=tuple(entry for entry in model.support if entry[0] == cell.symbol))
    return [normal(alone.value(expr, model.known.plus(cell)), model.known.plus(cell)) for expr in exprs]


def _straight(model: Model, part: Part, own: sp.Expr) -> tuple[Vector, Vector]:
    """The origin and the slope of the part's statistic, as a linear function of this one."""
    run = next(cell for cell in part.cells if not cell.is_point)
    (u, *statistic), x, region = _values(model, run, own, *part.statistic), run.symbol, model.known.plus(run)
    slope = tuple(normal(one.diff(x) / u.diff(x), region) for one in statistic)
    origin = tuple(normal(one - rise * u, region) for one, rise in zip(statistic, slope, strict=True))
    require(not sp.Tuple(*origin, *slope).has(x, sp.nan, sp.zoo), "the statistic bends")
    gaps = [one - start - rise * own for one, start, rise in zip(part.statistic, origin, slope, strict=True)]
    rest = ((gap, model.known.plus(cell)) for cell in part.cells for gap in _values(model, cell, *gaps))
    require(all(is_zero(*pair) for pair in rest), "the cells are not in line")
    return origin, slope


def tilts_near(found: Likelihood, direction: Vector, is_count: bool) -> Variable:
    """A convolution does not depend on the range of the tilt, so a short one near a member of the family will do."""
    assert found.form is not None
    space, natural = found.model.spaces[0], dot(found.form.natural, direction)
    member = space.sample([sp.Rational(7, 5)] * len(space))
    near = sp.Rational(decimal((sp.exp(natural) if is_count else natural).xreplace(member), 3))
    require(near != 0, "the range of the tilt is empty")
    return Variable(fresh("v", found.model.symbols), near - abs(near) / 100, near + abs(near) / 100)


@remembered
def _line(found: Likelihood, part: Part) -> Line | None:
    model, runs = found.model, [cell for cell in part.cells if not cell.is_point]
    x = runs[0].symbol
    if len(part.cells) == 1:
        carrier, *statistic = _values(model, runs[0], part.carrier, *part.statistic)
        part = Part(part.cells, carrier, tuple(statistic))
    with suppress(UnableError):
        own = next((one for one in part.statistic if _values(model, runs[0], one)[0].has(x)), None)
        require(own is not None and len({run.integer for run in runs}) == 1, "the statistic does not move")
        tilts = tilts_near(found, _straight(model, part, own)[1], runs[0].integer)
        kernel = part.carrier * (tilts.symbol**own if runs[0].integer else sp.exp(tilts.symbol * own))
        cells = ((_values(model, cell, kernel)[0], model.known.plus(tilts, cell)) for cell in part.cells)
        masses = [find_plan(term, [x], region) for term, region in cells]
        require(all(plan and plan[1] is not sp.oo for plan in masses), "the transform is not known")
        density = kernel / sp.Add(*(plan[1] for plan in masses if plan))
        family = likelihood(analysis(_on_cells(model, part.cells, density, tilts)))
        if family.form is not None and family.means is not None:
            (own,), ratio = family.form.statistic, with_gammas_related(part.carrier / family.form.carrier)
            (scale,), (rate,) = _straight(model, part._replace(statistic=(sp.log(ratio),)), own)
            return Line(family, sp.exp(scale), rate, *_straight(model, part, own))
    return None


def _on_cells(model: Model, cells: tuple[Variable, ...], density: sp.Expr, parameter: Variable) -> Model:
    """The model with that one coordinate and that one parameter."""
    x, is_count = cells[0].symbol, any(cell.integer for cell in cells)
    atoms = () if is_count else tuple(cell.lo for cell in cells if cell.is_point)
    sets = [
        sp.Range(lo, hi + 1) if is_count else sp.Interval.open(lo, hi)
        for _, lo, hi, *_ in cells
        if is_count or lo != hi
    ]
    parameters = ((parameter.symbol, sp.Interval.open(*parameter[1:3])),)
    return Model(density, ((x, sp.Union(*sets)),), parameters, model.constants, ((x, atoms),) * bool(atoms))
