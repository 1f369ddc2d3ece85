"""Rules that say that the formula is a density."""

from collections.abc import Callable, Iterator, Sequence

import sympy as sp

from snmlsym.exact import Plan, Region, cases, is_zero, iterated, require, settled
from snmlsym.logic.checker import rule
from snmlsym.model import Cell, Model, Vector, unevaluated

Weight = Callable[[sp.Expr, Region], sp.Expr]  # of the log density on a cell


def mass(model: Model, index: int, weight: Weight, plans: Sequence[Plan | None]) -> sp.Expr:
    """The integral of weight(log density) times the density, on one piece of the parameters. None leaves it open."""
    values = []
    for (region, density), plan in zip(model.pieces[index][1], plans, strict=True):
        integrand = weight(sp.log(density), region) * density
        values.append(
            unevaluated(integrand, model.x, region) if plan is None else iterated(integrand, model.x, region, plan)
        )
    return sp.Add(*values)


def portions(model: Model, joined: bool, cuts: Sequence[sp.Expr]) -> Iterator[tuple[Region, list[Cell]]]:
    """Pieces of the parameters, on which the `cuts` have one sign, each with the integrals that make up its mass.

    These are over the cells or, if they are `joined`, over the whole ranges that the cells were cut from.
    """
    for whole, cells in model.pieces:
        for piece, _ in cases(lambda part: [settled(cut, part, strict=True) for cut in cuts], whole, model.theta):
            if joined:
                regions = (piece.plus(*outcomes) for outcomes in model.domains)
                yield piece, [Cell(region, model.value(model.formula, region)) for region in regions]
            else:
                yield piece, [Cell(piece.plus(*region.only(model.x)), formula) for region, formula in cells]


@rule("density", "model")
def density(model: Model, plans: tuple[tuple[Plan, ...], ...], joined: bool = False, cuts: Vector = ()) -> str:
    """The formula is positive on its cells and zero elsewhere, and their integrals add up to one."""
    for (piece, cells), own in zip(portions(model, joined, cuts), plans, strict=True):
        parts = zip(cells, own, strict=True)
        total = sp.Add(*(iterated(formula, model.x, region, plan) for (region, formula), plan in parts))
        require(total is not sp.oo and is_zero(total - 1, piece), "the formula does not integrate to one")
    return "proved"


@rule("density", "model")
def assumed_density(model: Model) -> str:
    require(model.assume_density and bool(model.cells), "the family does not assume that its formula is a density")
    return "assumed"
