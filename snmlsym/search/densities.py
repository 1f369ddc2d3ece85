"""Show that a formula integrates to one, or refuse it where it is shown not to."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import product
from typing import Any

import sympy as sp

from snmlsym.balls import compare, decimal, diverges
from snmlsym.errors import InputError, UnableError
from snmlsym.exact import Plan, Region, is_infinite, is_zero, normal, sign, symbols_of
from snmlsym.logic import Ledger
from snmlsym.logic.densities import portions
from snmlsym.model import Cell, Model, Vector
from snmlsym.search.integration import closed, find_plan, in_statistic
from snmlsym.search.tidying import shortest
from snmlsym.text import plain

_DEPTH = 3


def densities(ledger: Ledger) -> Iterator[tuple[Any, ...]]:
    model, form = ledger.get("model"), ledger.get("form")
    hints = form.statistic if form else ()
    for depth, layout in product((0, _DEPTH), _layouts(model, hints)):
        with suppress(UnableError):
            plans = tuple(_plans(model, piece, cells, hints, depth) for piece, cells in portions(model, *layout))
            yield "density", plans, *(layout if any(layout) else ())
    for piece, cells in model.pieces:
        _refuse_unless_one(sp.Add(*(closed(formula, model.x, cell, hints, _DEPTH) for cell, formula in cells)), piece)
    yield ("assumed_density",)


def _layouts(model: Model, statistic: Vector) -> Iterator[tuple[Any, ...]]:
    """Cell by cell, also without roots in their ends; across kinks; and for each sign of a lone parameter or a rate."""
    yield False, ()
    ends = (end for cell in model.domains for variable in cell for end in variable[1:3] if end.has(*model.x))
    if not all(end.is_rational_function() for end in ends):
        yield False, (), True
    yield from ((False, (), True, frame) for frame in dict.fromkeys(_frames(model, statistic)))
    if model.supports and len(model.supports) > len(model.domains):
        yield True, ()
    if len(model.theta) == 1 and any(sign(model.theta[0], piece) >= {-1, 1} for piece, _ in model.pieces):
        yield False, model.theta
    rates = (normal(formula.diff(x) / formula, region) for region, formula in model.cells for x in model.x)
    steady = [rate for rate in dict.fromkeys(rates) if not symbols_of(rate) & set(model.x)] if len(model.x) > 1 else []
    if cuts := tuple(rate for rate in steady if any(sign(rate, piece) >= {-1, 1} for piece, _ in model.pieces)):
        yield False, cuts


def _frames(model: Model, statistic: Vector) -> Iterator[Vector]:
    """Origins and units for the last outcome: a moving end of a half line, or what makes it a statistic."""
    *earlier, last = model.x
    for cell in model.supports if earlier and not model.is_lattice else ():
        lo, hi = cell[-1][1:3]
        yield from ((end, sp.S.One) for end in (lo, hi) if end.has(*earlier) and (is_infinite(lo) or is_infinite(hi)))
        slopes = (part / last for part in statistic if not (part / last).has(last))
        yield from ((sp.S.Zero, 1 / slope) for slope in slopes if slope.has(*earlier) and not is_infinite(hi - lo))


def _plans(model: Model, piece: Region, cells: Sequence[Cell], hints: Vector, depth: int) -> tuple[Plan, ...]:
    """A plan for each of the integrals that add up to one."""
    plans, total = [], sp.S.Zero
    for region, formula in cells:
        found = find_plan(formula, model.x, region, hints, depth)
        if found is None and len(model.x) == 1:
            found = in_statistic(formula, region, hints, depth)
        if found is None:
            raise UnableError("an integral has no closed form")
        plans.append(found[0])
        total += found[1]
    if total is sp.oo or not is_zero(total - 1, piece):
        _refuse_unless_one(total, piece)
        raise UnableError("the total mass is not seen to be one")
    return tuple(plans)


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
