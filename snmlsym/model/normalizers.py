"""Sums and integrals inside a density, such as a normalizer: closed, or else shown to be analytic."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import compress, product

import sympy as sp

from snmlsym.errors import InputError, LimitError, UnableError
from snmlsym.exact import Region, Variable, cases, is_analytic, is_infinite, is_zero, settled
from snmlsym.exact.cuts import is_whole
from snmlsym.exact.normalizers import INDEX, as_normalizers
from snmlsym.model.integrators import Integrator
from snmlsym.model.model import Model, inside
from snmlsym.text import bounded, plain

NODES = (sp.Sum, sp.Integral)
MOST_ADDED = 1000


def with_closed_forms(model: Model, integrate: Integrator) -> Model:
    """The model whose density is the same formula at almost all parameters, with closed forms where any are found."""
    if not model.density.has(*NODES):
        return model
    density = model.density.replace(sp.Sum, _added)
    # A value may have a removable singularity where a parameter is zero, as (exp(a) - 1) / a has.
    pieces = (
        piece
        for space in model.spaces
        for piece, _ in cases(lambda part: [settled(one, part) for one in model.theta], space, model.theta)
    )
    regions = [piece.plus(*outcomes) for piece in pieces for outcomes in model.domains] if density.has(*NODES) else []
    closed = _closed(density, regions, integrate)
    if regions and any(_jumps(density, closed, face, integrate) for face in _faces(model)):
        raise InputError("A sum or integral in the density jumps at one value of a parameter. Leave that value out.")
    return replace(model, density=closed)


def _jumps(density: sp.Expr, closed: sp.Expr, face: Region, integrate: Integrator) -> bool:
    """An integral need not be continuous where a piece of the parameters ends."""
    with suppress(UnableError, InputError):
        gap = _closed(face.pin(density), [face], integrate) - face.pin(closed)
        return not gap.has(sp.nan, sp.zoo, *NODES) and not is_zero(gap, face)
    return False


def _faces(model: Model) -> Iterator[Region]:
    for space, outcomes in product(model.closed_spaces, model.domains):
        for variable in space.only(model.theta):
            for value in {*compress(variable[1:3], variable.closed), sp.S.Zero}:
                if inside([variable], {variable.symbol: value}, space):
                    yield space.replaced(Variable.point(variable.symbol, value)).plus(*outcomes)


def _added(term: sp.Expr, *limits: sp.Tuple) -> sp.Expr:
    """A sum between whole numbers, written out."""
    index, lo, hi = limits[-1]
    if not (lo.is_Integer and hi.is_Integer and lo <= hi):
        return sp.Sum(term, *limits)
    if hi - lo >= MOST_ADDED or len(limits) > 1 or term.has(*NODES):
        raise LimitError(f"A finite sum in a density has one index and at most {MOST_ADDED:,} terms. Close it first.")
    return sp.Add(*(bounded(term, {index: sp.Integer(value)}) for value in range(lo, hi + 1)))


def _closed(expr: sp.Basic, regions: list[Region], integrate: Integrator) -> sp.Basic:
    if not isinstance(expr, NODES):
        return expr.func(*(_closed(part, regions, integrate) for part in expr.args)) if expr.has(*NODES) else expr
    if expr.variables == [INDEX]:  # from a certificate or another model, whose steps speak of it as it stands
        return _kept(expr, regions)
    if any(len(limit) != 3 for limit in expr.limits):
        raise InputError(f"The density holds {plain(expr, abridge=True)}. Give it two ends, as in (u, 0, x).")
    *inner, (bound, lo, hi) = expr.limits
    u, is_sum = sp.Dummy(bound.name, real=True), isinstance(expr, sp.Sum)
    if lo == hi and not is_sum:  # a range that is one point would count as a mass
        return sp.S.Zero
    if is_sum and not all(is_infinite(end) or is_whole(end, region) for end in (lo, hi) for region in regions):
        raise InputError(f"The density holds {plain(expr, abridge=True)}, whose ends are not seen to be integers.")
    wider = [region.plus((Variable.integers if is_sum else Variable)(u, lo, hi)) for region in regions]
    body = _closed((expr.func(expr.function, *inner) if inner else expr.function).subs(bound, u), wider, integrate)
    first, *others = (integrate(body, [u], region) for region in wider)
    if sp.oo in (first, *others):
        raise InputError(f"The density holds {plain(expr, abridge=True)}, which diverges. Narrow the parameters' sets.")
    same = (is_zero(value - first, region) for value, region in zip(others, regions[1:], strict=True))
    if not sp.Tuple(first, *others).has(*NODES) and all(same):
        return first
    return _kept(expr.func(body, (u, lo, hi)), regions)


def _kept(expr: sp.Expr, regions: list[Region]) -> sp.Expr:
    node = as_normalizers(expr)
    if not all(is_analytic(node, region) for region in regions):
        raise UnableError(
            f"The density holds {plain(node, abridge=True)}, which has no known closed form and is not seen to "
            "converge quickly. Write it with special functions, or truncate the family so that it is a finite sum."
        )
    return node
