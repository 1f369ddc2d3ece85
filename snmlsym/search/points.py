"""Plain outcomes and values of the constants to try."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial
from itertools import islice, pairwise, product, repeat

import sympy as sp

from snmlsym.errors import UnableError
from snmlsym.exact import Region, Variable, cases, is_infinite, normal, roots
from snmlsym.exact.floats import rough
from snmlsym.logic.witnesses import Sample
from snmlsym.model import Likelihood, Model, Point, inside
from snmlsym.model.ranges import ranges

MOST_CELLS = 6
_SMALL = [*map(sp.Integer, (0, 1, 2, 3, 5, -1, -2, 4, -3))]
_PLACES = [sp.S.One, sp.Rational(1, 3), sp.Integer(3), sp.Rational(1, 7), sp.Integer(7)]


def values_of(variable: Variable) -> list[sp.Expr]:
    """A few plain values inside a range."""
    if variable.is_point:
        return [variable.lo]
    start = variable.lo if not is_infinite(variable.lo) else variable.hi if not is_infinite(variable.hi) else sp.S.Zero
    guesses = [*_SMALL, *(sp.floor(start) + step for step in _SMALL), *map(variable.inside, _PLACES)]
    found = [value for value in dict.fromkeys(guesses) if inside([variable], {variable.symbol: value}, Region())]
    if len(found) > 3 and not all(value.is_Integer for value in found[:3]):  # evenly spread in a short interval
        found = [*map(variable.inside, _PLACES)]
    return found[:5]


def constant_values(model: Model, given: Sample | None) -> Iterator[tuple[tuple[sp.Symbol, sp.Expr], ...]]:
    """Values for the constants, away from 0 and 1, where families tend to be special. They allow the prefix.

    Equal constants may be special too, so the second choice sets them apart.
    """
    allowed = _allowing(model, given) if given and model.constants else model.known
    for choice in range(2):
        point: dict[sp.Symbol, sp.Expr] = {}
        for place, (symbol, members) in enumerate(model.constants, 1):
            is_cut = allowed.variable(symbol) != model.known.variable(symbol)
            parts = [allowed.variable(symbol)] if is_cut else ranges(symbol, members)
            values = [value for part in parts for value in values_of(part.substituted(point))]
            point[symbol] = sorted(values, key=lambda value: value in (0, 1, -1))[choice * place % len(values)]
        yield tuple(point.items())


def _allowing(model: Model, given: Sample) -> Region:
    """A range of the constants whose support holds the prefix."""
    with suppress(UnableError):
        found = cases(partial(model.holds, given), model.known, model.known.symbols)
        pieces = [piece for piece, allowed in found if allowed]
        return min(pieces, key=lambda piece: sum(variable.is_point for variable in piece), default=model.known)
    return model.known


def _points(region: Region) -> list[Point]:
    """Outcomes in a cell, whose coordinates vary together so that no two of them lie on a line."""
    points = []
    for start in range(5):
        point: dict[sp.Symbol, sp.Expr] = {}
        for index, variable in enumerate(region):
            values = values_of(variable.substituted(point))
            point[variable.symbol] = values[(start * (index + 1) + index * (start > 1)) % len(values)]
        points.append(tuple(point.values()))
    return list(dict.fromkeys(points))


def outcomes(model: Model) -> list[Point]:
    """Plain outcomes that have positive density for some parameter."""
    cells = [_points(region) for region in (model.supports or model.outcome_ranges)[:50]]
    found = [points[index] for index in range(5) for points in cells if index < len(points)]
    if not model.supports:
        found += [
            point
            for cell in model.cells
            for place in _PLACES[:3]
            for point in [tuple(map(cell.region.sample([place] * len(cell.region)).get, model.x))]
        ]
        found = [
            point
            for point in dict.fromkeys(found)
            if any(
                inside(cell.region.only(model.x), dict(zip(model.x, point, strict=True)), cell.region) is not False
                for cell in model.cells
            )
        ]
    return found


def _turning_means(found: Likelihood) -> list[sp.Expr]:
    """At walls, at the first gap in the range, or where the best of a list of members changes."""
    if found.means:
        return [end.mean for end in found.means.ends if end.clamps and end.mean is not None]
    if found.envelope:
        return found.envelope[1][:1]
    spaces, mean = found.model.spaces, found.information and found.information.mean
    if found.form and len(found.form.natural) == 1 and (run := spaces[0][-1]).integer:
        first, line = values_of(run)[0], sp.Tuple(*found.form.natural, found.form.cumulant)
        (low, before), (high, after) = (line.xreplace({run.symbol: first + step}) for step in (0, 1))
        return [(after - before) / (high - low)]
    if mean and len(mean) == 1 < len(spaces):
        theta, _, hi, *_ = spaces[0][-1]
        return [end] if (end := mean[0].xreplace({theta: hi})).is_finite else []
    return []


def near_cuts(found: Likelihood, prefix: Sample, step: sp.Expr) -> Iterator[Point]:
    """Outcomes that bring the mean statistic near an end of a restricted range, where the restriction shows most."""
    for mean in _turning_means(found):
        assert found.form is not None
        target = (len(prefix) + 1) * mean - found.summary(prefix, Region())[1][0]
        for cell in found.model.supports:
            x, scale = cell[0].symbol, sp.S.One if cell[0].integer else abs(mean) / 4 + 1
            diagonal = found.form.statistic[0].xreplace(dict.fromkeys(cell.symbols, x))
            for near in _plain_roots(diagonal - target, cell[0]):
                edge = cell[0].hi if step > 0 else cell[0].lo
                values = (near + step, near * (1 + step / 4), near + step * scale, (2 * near + edge) / 3)
                points = (dict.fromkeys(cell.symbols, value) for value in values if value.is_Rational)
                yield from islice((tuple(at.values()) for at in points if inside(cell, at, Region())), 1)


def between_members(model: Model) -> list[Point]:
    """An outcome on each stretch between the ends of a few members' supports and the crossings of their densities.

    Where the range has gaps or the support moves, one member may be the best for all plain outcomes.
    """
    if len(model.x) > 1 or (model.supports and len(model.spaces) == 1):
        return []
    rows = dict.fromkeys(
        sp.Tuple(density, *region[-1][1:3]).xreplace(region.without(*model.x).sample(repeat(place)))
        for region, density in model.cells[:MOST_CELLS]
        for place in _PLACES[:3]
    )
    cells = [(Variable(model.x[0], lo, hi), density) for density, lo, hi in rows]
    places = {end for line, _ in cells for end in line[1:3] if end.is_Rational}
    for (line, one), (_, other) in pairwise(cells) if model.supports or model.is_listed else ():
        with suppress(UnableError):
            places.update(_plain_roots(normal(sp.log(one / other), Region([line])), line))
    ends = sorted(places)
    middles = [(2 * low + high) / 3 for low, high in pairwise([ends[0] - 1, *ends, ends[-1] + 3])] if ends else []
    points = dict.fromkeys((sp.ceiling(middle) if model.is_lattice else middle,) for middle in middles)
    return [point for point in points if model.contains(point, Region())]


def within_members(model: Model) -> Iterator[list[Point]]:
    """For a few members, outcomes in the middle of the support and near both of its ends, off the diagonal."""
    cells = dict.fromkeys(cells[-1].region for _, cells in (model.pieces[-1], model.pieces[0]) if cells)

    def outcome(cell: Region, member: sp.Expr, place: sp.Expr) -> Point:
        places = [member] * (len(cell) - len(model.x)) + [place / (index + 1) for index in range(len(model.x))]
        return tuple(map(cell.sample(places).__getitem__, model.x))

    for cell, member in product(cells, _PLACES[:3:2]):
        yield [outcome(cell, member, place) for place in (sp.S.One, sp.Rational(1, 7), sp.Integer(3))]


def _plain_roots(expr: sp.Expr, variable: Variable) -> Iterator[sp.Expr]:
    """Rational numbers near the real roots."""
    for root in roots(expr, variable.symbol, Region([variable])):
        if (place := rough(root, {})) == place:
            yield sp.floor(root) if variable.integer else root if root.is_Rational else sp.Rational(f"{place:.3g}")


def beside(model: Model, point: Point, steps: Sequence[int], fineness: int) -> list[Point]:
    unit = sp.Rational(1, 1 if model.is_lattice else fineness)
    return [tuple(value + step * unit for value in point) for step in steps]
