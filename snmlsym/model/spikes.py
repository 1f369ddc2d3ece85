"""Samples of one repeated outcome, on which a family may concentrate."""

from contextlib import suppress
from itertools import permutations

import sympy as sp

from snmlsym.errors import UnableError
from snmlsym.exact import Region, Variable, is_analytic, is_zero, limit, resolved, roots
from snmlsym.model.model import Model, Point
from snmlsym.model.ranges import inside
from snmlsym.model.structure import Form


def has_spike(model: Model, form: Form, point: Point, known: Region) -> bool:
    """Whether the density there tends to infinity, along members for which η · T is stationary at that outcome."""
    place = dict(zip(model.x, point, strict=True))
    space, cells = model.pieces[0]
    box = space.only(model.theta)
    if len(box) > 2 or len(place) != 1 or any(variable.outer for variable in box) or box.dimension != len(box):
        return False
    for region, density in cells:
        if not region[-1].has_mass and inside(region[-1:], place, known):
            slope = resolved(form.exponent(form.statistic, sp.S.Zero), region).diff(*model.x).xreplace(place)
            if len(box) == 1:
                return is_zero(slope, space) and _is_unbounded(density.xreplace(place), known.plus(*box))
            return any(_grows(density.xreplace(place), slope, *order, known) for order in permutations(box, 2))
    return False


def _grows(density: sp.Expr, slope: sp.Expr, free: Variable, tied: Variable, known: Region) -> bool:
    line = known.plus(free)
    paths = ({tied.symbol: root} for root in roots(slope, tied.symbol, line.plus(tied)) if is_analytic(root, line))
    return any(inside([tied], path, line) and _is_unbounded(density.xreplace(path), line) for path in paths)


def _is_unbounded(density: sp.Expr, line: Region) -> bool:
    for upper in True, False:
        with suppress(UnableError):
            if limit(density, line[-1].symbol, upper, line) is sp.oo:
                return True
    return False
