"""Show that a formula integrates to one, or refuse it where it is shown not to."""

from collections.abc import Iterator
from typing import Any

import sympy as sp

from snmlsym.balls import compare, decimal, diverges
from snmlsym.errors import InputError
from snmlsym.exact import Region, is_zero
from snmlsym.logic import Ledger
from snmlsym.search.integration import closed, find_plan
from snmlsym.search.tidying import shortest
from snmlsym.text import plain


def densities(ledger: Ledger) -> Iterator[tuple[Any, ...]]:
    model, form = ledger.get("model"), ledger.get("form")
    plans, hints = [], form.statistic if form else ()
    for piece, cells in model.pieces:
        found = [find_plan(density, model.x, region, hints, depth=3) for region, density in cells]
        total = sp.Add(*(closed(density, model.x, region, hints, depth=3) for region, density in cells))
        if not (all(found) and total is not sp.oo and is_zero(total - 1, piece)):
            _refuse_unless_one(total, piece)
        plans.append(tuple(one and one[0] for one in found))
    if all(all(piece) for piece in plans):
        yield "density", tuple(plans)
    yield ("assumed_density",)


def _digits(value: sp.Expr) -> int:
    """How far to look for a difference: quadrature is dear, and nested quadrature dearer."""
    depth = max(
        (len(node.limits) + node.function.has(sp.Sum, sp.Integral) for node in value.atoms(sp.Sum, sp.Integral)),
        default=0,
    )
    return {0: 3000, 1: 40}.get(depth, 6)


def _refuse_unless_one(total: sp.Expr, piece: Region) -> None:
    for place in (sp.S.One, sp.Rational(2, 7), sp.Integer(3)):
        point = piece.sample([place * sp.Rational(index + 2, 2) for index in range(len(piece))])
        value = total.xreplace(point)
        if value is sp.oo or any(
            diverges(part.as_independent(sp.Sum, sp.Integral, as_Add=False)[1]) for part in sp.Add.make_args(value)
        ):
            amount = "infinite"
        elif compare(value, sp.S.One, _digits(value)) in (-1, 1):
            near = compare(abs(value - 1), sp.Rational(1, 1000), 10) == -1
            amount = f"1 + ({decimal(value - 1, 3)})" if near else decimal(value, 6)
        else:
            continue
        where = ", ".join(f"{plain(symbol)} = {plain(number)}" for symbol, number in point.items())
        closed_form = (
            ""
            if total.has(sp.Sum, sp.Integral, sp.oo)
            else f" Divide it by {plain(shortest(total, piece), abridge=True)}."
        )
        advice = closed_form or " Check it against the declared sets."
        raise InputError(f"The formula is no density: its total mass is {amount} at {where}, not 1.{advice}")
