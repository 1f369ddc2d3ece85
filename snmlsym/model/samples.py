"""A sample as the likelihood sees it: a product of densities, or a carrier and a sum of statistics."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise, product

import numpy as np
import sympy as sp

from snmlsym.errors import InputError
from snmlsym.exact import (
    Region,
    Variable,
    cases,
    is_zero,
    remembered,
    require,
    resolved,
    settled,
    symbols_of,
)
from snmlsym.exact.floats import rough
from snmlsym.exact.forms import switches
from snmlsym.exact.large import power
from snmlsym.model.model import Model, Point
from snmlsym.model.ranges import inside, membership, settled_inside
from snmlsym.model.structure import Convolution, Face, Form, Information, Means, Vector
from snmlsym.text import plain
from snmlsym.text.abridged import Abridged

_JUMPS = sp.Piecewise, sp.sign
FEW_OUTCOMES = 2  # the sums of so few are short enough for algebra


def _is_spread(statistics: list[Vector]) -> bool:
    """Whether floats see them in general position. Otherwise their sums are tied, which algebra has to see."""
    points = np.array([[1, *(rough(part, {}) for part in row)] for row in statistics])
    points = points[np.isfinite(points).all(axis=1)]
    return len(points) > 0 and np.linalg.matrix_rank(points) == min(points.shape)


def _abridged(total: sp.Expr) -> sp.Expr:
    """With one constant for the terms that hold no symbol, if they are many."""
    rest, numbers = sp.sift(sp.Add.make_args(total), lambda term: bool(symbols_of(term)), binary=True)
    number = sp.Add(*numbers)
    is_long = len(numbers) > FEW_OUTCOMES and number.is_real and not number.has(sp.Sum, sp.Integral)
    return sp.Add(*rest, Abridged(number)) if is_long else total


@dataclass(frozen=True)
class Samples:
    """A model with what is known of its structure. A `region` argument holds the constants and symbolic outcomes."""

    model: Model
    form: Form | None = None  # on a support that does not move
    information: Information | None = None
    means: Means | None = None
    conjugate: sp.Expr | None = None  # sup(natural · mean - cumulant), in the symbols of `means`
    convolution: Convolution | None = None
    face: Face | None = None
    is_density: bool = False  # so that the cumulant is the integral that it should be

    def _product(self, sample: Sequence[Point], region: Region) -> sp.Expr:
        model, counts = self.model, Counter(sample)
        formulas = dict.fromkeys(counts, model.formula)
        if len(model.cells) == len(model.x) == 1 and not model.density.has(sp.Piecewise):
            # The support is one interval, which holds the inner outcomes if it holds the least and the greatest.
            formulas |= dict.fromkeys(sorted(point for point in counts if point[0].is_Rational)[1:-1], model.density)
        return sp.Mul(*(self._at(formulas[point], point, region) ** times for point, times in counts.items()))

    def _at(self, expr: sp.Expr, point: Point, region: Region) -> sp.Expr:
        point = tuple(map(region.pin, point))
        if any(map(symbols_of, point)):
            return resolved(expr.xreplace(dict(zip(self.model.x, point, strict=True))), region)
        return self.model.value(expr, self._known(region).plus(*map(Variable.point, self.model.x, point)))

    def _known(self, region: Region) -> Region:
        """The ranges of the constants, which may have been cut."""
        return region.only(self.model.known.symbols)

    def summary(self, sample: Sequence[Point], region: Region) -> tuple[sp.Expr, Vector]:
        """The product of the carriers, and the sum of the statistics."""
        assert self.form is not None
        known, counts = self.model.known.symbols, Counter(sample)
        rows = [(self._row(point, region.around(sp.Tuple(*known, *point))), times) for point, times in counts.items()]
        sums = [sp.Add(*(times * row[index + 1] for row, times in rows)) for index in range(len(self.form.statistic))]
        carrier = sp.Mul(*(power(row[0], sp.Integer(times)) for row, times in rows))
        is_long = len(rows) > FEW_OUTCOMES and any(len(sp.Add.make_args(total)) > FEW_OUTCOMES for total in sums)
        return carrier, tuple(map(_abridged, sums) if is_long and _is_spread([row[1:] for row, _ in rows]) else sums)

    def is_repeated(self, sample: Sequence[Point], region: Region) -> bool:
        """Whether all its outcomes have one statistic."""
        rows = (self.summary([point], region)[1] for point in dict.fromkeys(sample))
        return all(is_zero(a - b, region) for one, other in pairwise(rows) for a, b in zip(one, other, strict=True))

    @remembered
    def _row(self, point: Point, region: Region) -> Vector:
        assert self.form is not None
        model, point = self.model, tuple(map(region.pin, point))
        row = tuple(self._at(part, point, region) for part in (self.form.carrier, *self.form.statistic))
        place = dict(zip(model.x, point, strict=True))
        if any(map(symbols_of, point)):
            return (row[0] * self._at(model.indicator, point, region), *row[1:])
        if any(settled_inside(cell, place, region) for cell in model.supports):
            return row
        # The form was checked on the cells only, and this outcome is on an edge or outside.
        density = self._at(model.formula, point, region)
        if density == 0:
            return (density, *(sp.S.Zero for _ in row[1:]))
        if sp.Tuple(density, *row).has(sp.nan, sp.zoo, sp.oo, -sp.oo):
            raise InputError(f"The density is infinite or undefined at the outcome {', '.join(map(plain, point))}.")
        gap = density - row[0] * sp.exp(self.form.exponent(row[1:], sp.S.One))
        continues = any(self._is_limit(row[1:], point, cell, self._known(region)) for cell in model.supports)
        steady = continues and all(is_zero(gap, region.plus(*piece.only(model.theta))) for piece, _ in model.pieces)
        require(steady, "the density jumps at an outcome of the sample")
        return row

    @cached_property
    def seams(self) -> sp.Basic:
        """The condition for outcomes between cells at which the density is not seen to be that of the form."""
        model, form = self.model, self.form
        if form is None or not model.formula.has(*_JUMPS):
            return sp.false
        gap = model.formula - model.indicator * form.carrier * sp.exp(form.exponent(form.statistic, sp.S.One))

        def is_seam(piece: Region) -> bool:
            for jump in sp.ordered(resolved(gap, piece).atoms(*_JUMPS)):
                for switch in filter(lambda switch: switch.has(*model.x), switches(jump, piece)):
                    settled(switch, piece, strict=True)
            is_cut = any(v.is_point and not whole.variable(v.symbol).has_mass for v in piece.only(model.x))
            return is_cut and not is_zero(gap, piece)

        found = []
        for (space, _), outcomes in product(model.pieces, model.outcome_ranges):
            if outcomes.dimension:
                pieces = cases(is_seam, whole := space.plus(*outcomes), model.x, points=True)
                found += [piece.only(model.x) for piece, is_found in pieces if is_found]
        return sp.Or(*(sp.And(*(sp.Eq(*v[:2]) if v.is_point else membership(v) for v in seam)) for seam in found))

    def _is_limit(self, statistic: Vector, point: Point, cell: Region, known: Region) -> bool:
        """Whether the point is on the cell's edge with the cell's own statistic, and so within the hull of T."""
        assert self.form is not None
        closure = (variable._replace(closed=(True, True)) for variable in cell)
        own = (self._at(resolved(part, known.plus(*cell)), point, known) for part in self.form.statistic)
        touches = inside(closure, dict(zip(self.model.x, point, strict=True)), known)
        return bool(touches) and all(is_zero(one - other, known) for one, other in zip(own, statistic, strict=True))
