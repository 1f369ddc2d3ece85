"""Coordinates on a cell of the support, in which a density may be log-concave."""

from typing import NamedTuple

import sympy as sp

from snmlsym.exact import (
    NONNEGATIVE,
    Region,
    Variable,
    is_zero,
    monotone_ends,
    normal,
    positive,
    require,
    require_analytic,
    sign,
)
from snmlsym.logic.checker import require_only
from snmlsym.logic.structure import derivative
from snmlsym.model import Vector

# For one outcome symbol: its place, a function of the outcome; the inverse, in which each symbol stands for its place;
# and whether the coordinate is stretched, which makes it the logarithm of the place.
Axis = tuple[sp.Expr, sp.Expr, bool]


class Chart(NamedTuple):
    cell: Region
    box: Region  # of the places, where a count is any real number
    outcome: tuple[tuple[sp.Symbol, sp.Expr], ...]
    coordinates: Vector
    stretched: frozenset[sp.Symbol]

    def restated(self, expr: sp.Expr) -> sp.Expr:
        """A function of the outcome, as one of the places. Products are multiplied out, so that roots cancel."""
        joined = sp.logcombine(require_analytic(expr, self.cell), force=True)  # each logarithm is real
        joined = joined.replace(sp.log, lambda z: sp.log(sp.expand_mul(sp.numer(z)) / sp.expand_mul(sp.denom(z))))
        value = joined.xreplace(dict(self.outcome))
        undone = {sp.asinh(f): f.args[0] for f in value.atoms(sp.sinh)}
        squares = {f**2: sp.cosh(*f.args) ** 2 - 1 for f in value.atoms(sp.sinh)}
        return require_analytic(value.xreplace(undone | squares), self.box)

    @property
    def log_jacobian(self) -> sp.Expr:
        return sp.Add(*(sp.log(self.along(value, x, self.box) ** 2) / 2 for x, value in self.outcome))

    @property
    def is_line(self) -> bool:
        """Whether there is one coordinate, which takes every real value."""
        return [variable[1:3] for variable in self.box] == [(0 if self.stretched else -sp.oo, sp.oo)]

    def along(self, expr: sp.Expr, x: sp.Symbol, region: Region) -> sp.Expr:
        return normal(derivative(expr, x, region) * (x if x in self.stretched else 1), region)

    def is_concave(self, expr: sp.Expr, space: Region) -> bool:
        region, symbols = space.plus(*self.box), self.box.symbols
        gradient = [self.along(require_analytic(expr, region), x, region) for x in symbols]
        return _is_semidefinite([[self.along(-slope, x, region) for x in symbols] for slope in gradient], region)


def free_part(cell: Region) -> Region:
    """The cell without the variables that are single points."""
    return Region(v._replace(lo=cell.pin(v.lo), hi=cell.pin(v.hi)) for v in cell if not v.is_point)


def chart(cell: Region, axes: tuple[Axis, ...]) -> Chart:
    """Each place is monotone in its own symbol, and fills an interval whatever the earlier symbols are."""
    free, box, places, outcome, stretched = free_part(cell), Region(), {}, {}, set()
    for variable, (place, inverse, is_stretched) in zip(free, axes, strict=True):
        x, so_far = variable.symbol, Region(free[: len(box) + 1])
        require_only([place, inverse], so_far.symbols, "an axis")
        if variable.integer:
            is_shift = (shift := place - x).is_Integer
            require(is_shift and (not is_stretched or len(free) == 1), "the place of a count is no count")
            box = box.plus(variable._replace(lo=variable.lo + shift, hi=variable.hi + shift, integer=False))
        else:
            box = box.plus(Variable(x, *monotone_ends(require_analytic(place, so_far), x, so_far)[1:]))
        require(not box[-1].outer and (not is_stretched or positive(x, box)), "the chart is not convex")
        places[x], outcome[x] = place, require_analytic(inverse, box)
        require(is_zero(outcome[x].xreplace(places) - x, so_far), "an inverse is wrong")
        stretched |= {x} if is_stretched else set()
    coordinates = tuple(sp.log(place) if x in stretched else place for x, place in places.items())
    return Chart(cell, box, tuple(outcome.items()), coordinates, frozenset(stretched))


def _is_semidefinite(matrix: list[list[sp.Expr]], region: Region) -> bool:
    if not matrix:
        return True
    (pivot, *row), *others = matrix
    if not any(row):
        return sign(pivot, region) <= NONNEGATIVE and _is_semidefinite([other[1:] for other in others], region)
    rest = (
        [normal(b - first * a / pivot, region) for a, b in zip(row, other, strict=True)] for first, *other in others
    )
    return positive(pivot, region) and _is_semidefinite(list(rest), region)
