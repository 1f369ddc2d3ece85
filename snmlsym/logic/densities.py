"""Rules that say that the formula is a density."""

from collections.abc import Callable, Sequence

import sympy as sp

from snmlsym.exact import Plan, Region, is_zero, iterated, require
from snmlsym.logic.checker import rule
from snmlsym.model import Model, unevaluated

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


@rule("density", "model")
def density(model: Model, plans: tuple[tuple[Plan, ...], ...]) -> str:
    """The formula is positive on its cells and zero elsewhere, and their integrals add up to one."""
    require(len(plans) == len(model.pieces), "each piece of the parameters needs its integrals")
    for index, (piece, _) in enumerate(model.pieces):
        total = mass(model, index, lambda *_: sp.S.One, plans[index])
        require(total is not sp.oo and is_zero(total - 1, piece), "the formula does not integrate to one")
    return "proved"


@rule("density", "model")
def assumed_density(model: Model) -> str:
    require(model.assume_density and bool(model.cells), "the family does not assume that its formula is a density")
    return "assumed"
