"""Rules that say that the formula is a density."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress

import sympy as sp

from snmlsym.errors import UnableError
from snmlsym.exact import (
    Plan,
    Region,
    Variable,
    cases,
    is_infinite,
    is_zero,
    iterated,
    limit,
    monotone_ends,
    normal,
    positive,
    require,
    require_analytic,
    roots,
    settled,
)
from snmlsym.exact.integrals import rescaled
from snmlsym.logic.checker import require_only, rule
from snmlsym.model import Cell, Model, Vector, inside, unevaluated
from snmlsym.model.constraints import constrained

Weight = Callable[[sp.Expr, Region], sp.Expr]  # of the log density on a cell


def expectation(model: Model, weight: Weight, plans: Sequence[Plan | None]) -> sp.Expr:
    """The mean of weight(log density), where the parameters are one piece. A plan of None leaves an integral open."""
    values = []
    for (region, density), plan in zip(model.cells, plans, strict=True):
        integrand = weight(sp.log(density), region) * density
        if plan is None:
            pivoted = _pivoted(integrand, density, model, region)
            integrand, region = pivoted or (_standardized(integrand, model, region), region)
            values.append(unevaluated(integrand, model.x, region))
        else:
            values.append(iterated(integrand, model.x, region, plan))
    return sp.Add(*values)


def _pivoted(integrand: sp.Expr, density: sp.Expr, model: Model, region: Region) -> tuple[sp.Expr, Region] | None:
    """The same integral over one of the density's exponents, if the parameters are then at most a factor."""
    x, new = region[-1], sp.Dummy(real=True)
    powers = (part.as_base_exp() for part in sp.ordered(density.atoms(sp.exp, sp.Pow)))
    pivots = (exponent * sp.log(base) for base, exponent in powers if exponent.has(*model.theta))
    for pivot in (pivot for pivot in pivots if pivot.has(x.symbol) and len(model.x) == 1 and not x.has_mass):
        with suppress(UnableError):
            direction, lo, hi = monotone_ends(require_analytic(pivot, region), x.symbol, region)
            image = region.without(x.symbol).plus(Variable(new, lo, hi))
            require(direction != 0 and not image[-1].outer, "the range moves")
            for root in roots(pivot - new, x.symbol, region.plus(image[-1])):
                back = {x.symbol: require_analytic(root, image)}
                value = normal(direction * integrand.xreplace(back) * root.diff(new), image)
                is_inverse = inside([x], back, image) and is_zero(pivot.xreplace(back) - new, image)
                if is_inverse and not value.as_independent(new, as_Add=False)[1].has(*model.theta):
                    return value.xreplace({new: x.symbol}), image.substituted({new: x.symbol})
    return None


def _standardized(integrand: sp.Expr, model: Model, region: Region) -> sp.Expr:
    """An integrand with the same integral, in which a scale or a location is at most a factor.

    A function of x - θ with equal limits at fixed ends has the same integral for every θ, so θ gets a value.
    """
    x, (theta, *others) = region[-1], region.only(model.theta)
    with suppress(UnableError):
        scaled = normal(rescaled(integrand, theta.symbol, model.x, region), region)
        if not scaled.as_independent(*model.x, as_Add=False)[1].has(*model.theta):
            return scaled
    with suppress(UnableError):
        require(not (others or x.has_mass or x.outer or theta.has_mass) and len(model.x) == 1, "there is no shift")
        shifted = require_analytic(integrand, region)
        require(is_zero(shifted.diff(x.symbol) + shifted.diff(theta.symbol), region), "there is no shift")
        low, high = (limit(shifted, x.symbol, upper, region) for upper in (False, True))
        if not is_infinite(low) and is_zero(low - high, region):
            return shifted.xreplace({theta.symbol: theta.inside()})
    return integrand


def portions(
    model: Model, joined: bool, cuts: Sequence[sp.Expr], reordered: bool = False, frame: Vector = ()
) -> Iterator[tuple[Region, list[Cell]]]:
    """Pieces of the parameters, on which the `cuts` have one sign, each with the integrals that make up its mass.

    These are over the cells or, if they are `joined`, over the whole ranges that the cells were cut from. Nested ranges
    may be `reordered`, by Tonelli, once the last outcome is measured in a `frame`.
    """
    for whole, cells in model.pieces:
        for piece, _ in cases(lambda part: [settled(cut, part, strict=True) for cut in cuts], whole, model.theta):
            if joined:
                regions = (piece.plus(*outcomes) for outcomes in model.domains)
                yield piece, [Cell(region, model.value(model.formula, region)) for region in regions]
            elif reordered:
                framed = [_framed(cell, *frame) for cell in cells] if frame else cells
                yield piece, [Cell(_reordered(region.only(model.x), piece), formula) for region, formula in framed]
            else:
                yield piece, [Cell(piece.plus(*region.only(model.x)), formula) for region, formula in cells]


def _framed(cell: Cell, origin: sp.Expr, unit: sp.Expr) -> Cell:
    """The same integral, with origin + unit x for the last outcome x."""
    x, before = cell.region[-1], Region(cell.region[:-1])
    require_only((origin, unit), before.symbols, "a frame")
    origin, unit = (require_analytic(part, before) for part in (origin, unit))
    require(positive(unit, before), "a unit is positive")
    lo, hi = (end if is_infinite(end) else normal((end - origin) / unit, before) for end in x[1:3])
    return Cell(
        before.plus(x._replace(lo=lo, hi=hi)), unit * cell.density.xreplace({x.symbol: origin + unit * x.symbol})
    )


def _reordered(outcomes: Region, piece: Region) -> Region:
    require(outcomes.dimension == len(outcomes), "only intervals are reordered")
    return Region(map(Variable.opened, constrained(outcomes, sp.true, piece)))


@rule("density", "model")
def density(
    model: Model,
    plans: tuple[tuple[Plan, ...], ...],
    joined: bool = False,
    cuts: Vector = (),
    reordered: bool = False,
    frame: Vector = (),
) -> str:
    """The formula is positive on its cells and zero elsewhere, and their integrals add up to one."""
    for (piece, cells), own in zip(portions(model, joined, cuts, reordered, frame), plans, strict=True):
        parts = zip(cells, own, strict=True)
        total = sp.Add(*(iterated(formula, model.x, region, plan) for (region, formula), plan in parts))
        require(total is not sp.oo and is_zero(total - 1, piece), "the formula does not integrate to one")
    return "proved"


@rule("density", "model")
def assumed_density(model: Model) -> str:
    require(model.assume_density and bool(model.cells), "the family does not assume that its formula is a density")
    return "assumed"
