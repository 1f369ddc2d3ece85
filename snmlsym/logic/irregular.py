"""Rules that show a family to lack a carrier or a Fisher information, and the statements that then have no meaning."""

from collections.abc import Iterable

import sympy as sp

from snmlsym.exact import (
    Region,
    Variable,
    is_zero,
    limit,
    require,
    require_analytic,
    sign,
    symbols_of,
)
from snmlsym.logic.checker import Conclusion, require_only, rule
from snmlsym.model import Model, Point, Vector, inside

MOST_ORDER = 4


@rule("moving", "model")
def moving_support(model: Model, outcome: Point, holding: Vector, missing: Vector) -> str:
    """Near this outcome the density is positive near one parameter and zero near another."""
    require_only((*outcome, *holding, *missing), model.known.symbols, "a point")
    for value in (*outcome, *holding, *missing):
        require_analytic(value, model.known)

    def is_among(regions: Iterable[Region], parameter: Vector) -> bool:
        point = dict(zip((*model.x, *model.theta), (*outcome, *parameter), strict=True))
        return any(inside(map(Variable.opened, one[len(model.known) :]), point, model.known) for one in regions)

    require(is_among((cell.region for cell in model.cells), holding), "the first parameter does not hold the outcome")
    voids = (void for piece, _ in model.pieces for void in model.voids(piece))
    require(is_among(voids, missing), "the second parameter holds the outcome too")
    return "the support moves with the parameter"


def seams(model: Model) -> list[int]:
    """Where two cells meet at a point that moves with the parameters: the order of the first derivative to jump."""
    require(len(model.x) == 1, "moving kinks are understood for one outcome symbol only")
    x, orders = model.x[0], []
    for piece, cells in model.pieces:
        sides: dict[sp.Expr, list[tuple[Region, sp.Expr, bool]]] = {}
        for region, formula in cells:
            for upper, end in enumerate(region[-1][1:3]):
                if moves := symbols_of(end) & set(model.theta):
                    require(not (region[-1].integer or region[-1].is_point), "a kink moves along a lattice")
                    require(
                        any(0 not in sign(end.diff(symbol), piece) for symbol in moves), "a kink is not seen to move"
                    )
                    sides.setdefault(end, []).append((region, formula, bool(upper)))
        for meeting in sides.values():
            require(len(meeting) == 2, "an end of the support moves")
            order = 0
            while order < MOST_ORDER:
                left, right = (limit(formula.diff(x, order), x, upper, region) for region, formula, upper in meeting)
                if not is_zero(left - right, piece):
                    require(0 not in sign(left - right, piece), "a kink could not be examined")
                    break
                order += 1
            orders.append(order)
    return orders


@rule("kinked", "model")
def moving_kink(model: Model) -> str:
    """An exponential family's log-densities span a space of finite dimension, and kinks at all these places do not."""
    require(bool(model.space) and any(order < MOST_ORDER for order in seams(model)), "no kink moves")
    return "the density has a kink that moves with the parameter"


@rule("no_carrier", "density moving? kinked?")
def no_carrier(_: str, moving: str | None, kinked: str | None) -> str:
    require(bool(moving or kinked), "the family may have a carrier")
    return f"{moving or kinked}, so there is no carrier h"


@rule("no_information", "model density moving?")
def no_information(model: Model, _: str, moving: str | None) -> str:
    """The Fisher information is defined for parameters on intervals, and a support that is free of them."""
    require(bool(moving) or model.is_discrete, "the family may have a Fisher information")
    return f"{moving or 'a parameter takes isolated values'}, so the Fisher information is not defined"


@rule("c", "no_carrier")
def meaningless_c(reason: str) -> Conclusion:
    return Conclusion("inapplicable", reason)


@rule("d", "no_information")
def meaningless_d(reason: str) -> Conclusion:
    return Conclusion("inapplicable", reason)


@rule("f", "no_information")
def meaningless_f(reason: str) -> Conclusion:
    return Conclusion("inapplicable", reason)


@rule("d", "model density")
def endless_d(model: Model, _: bool) -> Conclusion:
    """A periodic likelihood has an infinite integral against a periodic prior."""
    require(model.is_wound, "no parameter has infinitely many periods")
    return Conclusion(
        "inapplicable", "a parameter goes through endless periods, so Jeffreys' posterior is never proper"
    )


@rule("f", "model density")
def endless_f(model: Model, density: bool) -> Conclusion:
    return endless_d(model, density)
