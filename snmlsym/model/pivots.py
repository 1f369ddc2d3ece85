"""NML normalizers where a kink or an end of the support moves with one parameter, whose estimate is an order statistic.

On each side of that point the parameter's score is free of x, and the two scores have a constant ratio. So the estimate
puts the point on the outcome of one rank, or else stays at an end of its range. As the score has mean 0, each side has
a constant mass. A second parameter may set the rate at which the density falls off from the point.
"""

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial
from typing import NamedTuple

import sympy as sp

from snmlsym.errors import UnableError
from snmlsym.exact import (
    NEGATIVE,
    POSITIVE,
    Region,
    Variable,
    cases,
    is_analytic,
    is_infinite,
    is_zero,
    limit,
    normal,
    positive,
    remembered,
    require,
    require_analytic,
    settled,
    sign,
    supremum,
)
from snmlsym.model.integrators import Integrator, added
from snmlsym.model.model import Cell, Model, Point, fresh


class Pivot(NamedTuple):
    """The moving point. A side is -1 below it and 1 above it."""

    theta: sp.Symbol
    place: sp.Expr
    height: sp.Expr  # of the density there
    densities: dict[int, sp.Expr]  # on the sides that have mass
    masses: dict[int, sp.Rational]
    walls: dict[int, sp.Expr]  # the parameter at which the point stops, towards a side
    brinks: dict[int, sp.Expr]  # the fixed end of the support, on a side where the point may near it
    flux: sp.Expr  # the height, per unit of the parameter
    rate: sp.Expr  # its factor that holds the second parameter

    def rank(self, length: int) -> int:
        """Of the outcome on which the estimate puts the point, unless a wall stops it."""
        return max(int(sp.ceiling(self.masses.get(-1, sp.S.Zero) * length)), 1)


@remembered
def pivot_of(model: Model) -> Pivot | None:
    with suppress(UnableError):
        return _pivot(model)
    return None


def _pivot(model: Model) -> Pivot:
    require(len(model.x) == len(model.domains) == len(model.pieces) == 1, "there are further cells")
    require(not model.is_lattice and not any(v.outer for v in model.space.only(model.theta)), "the ranges are tied")
    space, places = model.space, {end for region, _ in model.cells for end in region[-1][1:3] if end.has(*model.theta)}
    require(len(places) == 1 == sum(map(sp.Tuple(*places).has, model.theta)), "no one parameter moves one point")
    (place,) = places
    theta, *others = sorted(model.theta, key=place.has, reverse=True)
    sides = {(cell.region[-1].lo == place) - (cell.region[-1].hi == place): cell for cell in model.cells}
    require(0 not in sides and len(sides) == len(model.cells) and len(others) < 2, "there are further cells")
    direction = settled(place.diff(theta), space, strict=True)
    pulls = {side: normal(side * direction * f.diff(theta) / f, region) for side, (region, f) in sides.items()}
    require(all(not pull.has(*model.x) and positive(pull, space) for pull in pulls.values()), "no rank is best")
    masses = {
        side: normal(1 / pull / sum(1 / other for other in pulls.values()), space) for side, pull in pulls.items()
    }
    require(all(mass.is_Rational for mass in masses.values()), "the best rank moves")
    flux = normal(masses[max(sides)] * pulls[max(sides)], space)
    rate = flux.as_independent(*others, as_Add=False)[1] if others else sp.S.One
    for other in others:  # by its transform, t is exponential on a side where p is rate exp(-rate t) times a constant
        require(rate.has(other) and not rate.has(theta) and positive(rate, space), "there is no rate")
        depths = (normal((f / rate).diff(other) * rate / f / rate.diff(other), region) for region, f in sides.values())
        require(not sp.Tuple(*depths).has(other), "there is no rate")
    walls = dict(_walls(model, theta, place, direction, sides))
    densities = {side: cell.density for side, cell in sides.items()}
    ends = {side: cell.region[-1][1 + (side > 0)] for side, cell in sides.items()}
    brinks = {side: end for side, end in ends.items() if side not in walls and not is_infinite(end)}
    return Pivot(theta, place, _height(model, place), densities, masses, walls, brinks, flux, rate)


def _walls(
    model: Model, theta: sp.Symbol, place: sp.Expr, direction: int, sides: dict[int, Cell]
) -> Iterator[tuple[int, sp.Expr]]:
    """The ends of the range that leave outcomes beyond the point, or on it."""
    own = model.closed_spaces[0].variable(theta)
    for upper, side in enumerate((-direction, direction)):
        end = own[1 + upper]
        if side in sides and limit(place, theta, bool(upper), model.space) != sides[side].region[-1][1 + (side > 0)]:
            faces = (Cell(region.replaced(Variable.point(theta, end)), f) for region, f in sides.values())
            require(not is_infinite(end) and all(is_analytic(f, face) for face, f in faces), "an end is singular")
            yield side, end
        elif side not in sides and own.closed[upper]:
            yield side, end


def _ends(region: Region) -> list[sp.Expr]:
    return [end for end in region[-1][1:3] if not is_infinite(end)]


def _height(model: Model, place: sp.Expr) -> sp.Expr:
    """The sides must meet at the point, and the density at a single outcome is 0 or that of a cell beside it."""
    (x,), space = model.x, model.space
    height, *others = (normal(f.xreplace({x: place}), space) for _, f in model.cells)
    require(is_analytic(height, space) and all(is_zero(other - height, space) for other in others), "the density jumps")
    if model.density.has(sp.Piecewise, sp.sign):
        whole = model.closed_spaces[0].plus(*model.outcome_ranges[0])
        for piece, f in cases(lambda part: require_analytic(model.value(model.formula, part), part), whole, [x], True):
            if piece[-1].is_point and f != 0:
                beside = (g for region, g in model.cells if any(is_zero(x - end, piece) for end in _ends(region)))
                require(any(is_zero(f - g, piece) for g in beside), "the density has a spike")
    return height


def by_pivot(
    model: Model, pivot: Pivot, sample: Sequence[Point], steps: int, region: Region, integrate: Integrator
) -> sp.Expr:
    """The samples go by their estimate: on a wall, on a given outcome, or on one of those to come."""
    numbers, others = sp.sift((x for (x,) in sample), lambda x: x.is_Rational, binary=True)
    numbers.sort()
    rank, parts = pivot.rank(len(sample) + steps), []
    for side, brink in pivot.brinks.items():  # the point never reaches it, though the likelihood may rise that way
        on_brink = numbers.count(brink) + sum(is_zero(x - brink, region) for x in others)
        if on_brink >= pivot.masses[side] * (len(sample) + steps) > 0:
            require(not steps, "so many outcomes lie on an end of the support that there is no estimate")
            whole = sp.Mul(*(model.formula.xreplace({model.x[0]: region.pin(x)}) for (x,) in sample))
            return supremum(whole, model.theta, region.plus(*model.closed_spaces[0].only(model.theta)))

    def sides(piece: Region) -> list[int] | None:
        """Of the given outcomes. None are needed once so many lie on one side that the point is not the estimate."""
        start = bisect_left(numbers, True, key=lambda x: sign(x - pivot.place, piece) != NEGATIVE)
        stop = bisect_left(numbers, True, start, key=lambda x: sign(x - pivot.place, piece) == POSITIVE)
        if not piece[-1].is_point and (start >= rank or stop + len(others) + steps < rank):
            return None
        side = partial(_side, pivot, piece)
        if start < stop:  # the first cut goes where it rules out the most
            side(numbers[min(max(rank - 1, start), stop - 1)])
        return [-1] * start + [*map(side, numbers[start:stop])] + [1] * (len(numbers) - stop) + [*map(side, others)]

    walls = ((side, Variable.point(pivot.theta, end)) for side, end in pivot.walls.items())
    for wall, variable in (0, model.space.variable(pivot.theta)), *walls:
        for piece, found in cases(sides, region.plus(variable), [pivot.theta], points=True):
            taken = piece.only([pivot.theta]).dimension  # how many outcomes to come lie on the point
            if found is not None and (share := _share(pivot, rank, found, steps, wall, taken)):
                weight = _likelihood(model, pivot, [*numbers, *others], found, wall) * pivot.flux**taken
                parts.append(share * _integral(model, pivot, weight, steps - taken, piece, integrate))
    return added(parts)


def _side(pivot: Pivot, region: Region, outcome: sp.Expr) -> int:
    return settled(outcome - pivot.place, region, strict=True)


def _likelihood(model: Model, pivot: Pivot, outcomes: list[sp.Expr], sides: list[int], wall: int) -> sp.Expr:
    """An outcome on the point counts with the height, if the point can near it from where that is the limit."""
    numbers = [x for x in outcomes if x.is_Rational]

    def density(x: sp.Expr, side: int) -> sp.Expr:
        if not side and (not wall or wall in pivot.masses):
            return pivot.height
        is_inside = x.is_Rational and side in pivot.densities and x not in (numbers[0], numbers[-1])
        return (pivot.densities[side] if is_inside else model.formula).xreplace({model.x[0]: x})

    return sp.Mul(*(density(*pair) ** times for pair, times in Counter(zip(outcomes, sides, strict=True)).items()))


def _share(pivot: Pivot, rank: int, sides: list[int], steps: int, wall: int, taken: int) -> sp.Expr:
    """The chance that the outcomes to come fall so that the point is the estimate, given the sides of the others."""
    low, high = (pivot.masses.get(side, sp.S.Zero) for side in (-1, 1))
    rest = steps - taken
    least = 0 if wall > 0 else max(rank - sides.count(-1) - sides.count(0) - taken, 0)
    most = rest if wall < 0 else min(rank - sides.count(-1) - 1, rest)
    chances = (sp.binomial(rest, below) * low**below * high ** (rest - below) for below in range(least, most + 1))
    return steps**taken * sp.Add(*chances)


def _integral(model: Model, pivot: Pivot, weight: sp.Expr, rest: int, region: Region, integrate: Integrator) -> sp.Expr:
    """Over the parameter, and over the sum of the other outcomes' distances t from the point."""
    symbols, others = [pivot.theta], model.space.only(model.theta).without(pivot.theta)
    if others and rest:
        symbols.append(s := fresh("s", {*model.symbols, *region.symbols}))
        region = region.plus(Variable(s, sp.S.Zero, sp.oo))
        weight *= (pivot.rate * s) ** rest * sp.exp(-pivot.rate * s) / s / sp.factorial(rest - 1)

    def best(piece: Region) -> sp.Expr:
        value = supremum(piece.pin(weight), others.symbols, piece.plus(*others))
        return value if value is sp.oo else require_analytic(value, piece)

    return added(f if f in (0, sp.oo) else integrate(f, symbols, piece) for piece, f in cases(best, region, symbols))
