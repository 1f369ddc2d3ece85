"""Choose a member of a family to draw a long prefix from."""

import math
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice, product, repeat
from typing import Any

import sympy as sp

from snmlsym.errors import UnableError
from snmlsym.exact import Region, Variable, is_infinite, roots
from snmlsym.exact.floats import rough
from snmlsym.logic import Ledger
from snmlsym.logic.members import tilted
from snmlsym.logic.structure import mean_symbols
from snmlsym.model import Form, Model, Vector
from snmlsym.search.analysis import is_full
from snmlsym.search.integration import find_plan
from snmlsym.search.points import values_of
from snmlsym.search.tidying import size

_REACHES = [sp.Rational(1, 2**power) for power in (4, 8, 16, 32)]


def members(ledger: Ledger, skipped: int = 0) -> Iterator[tuple[Any, ...]]:
    places = islice(_places(ledger, _REACHES), skipped * len(_REACHES), None)
    return (("member", *place) for place in places if is_full(ledger))


def curved_members(ledger: Ledger) -> Iterator[tuple[Any, ...]]:
    model, form = ledger.get("model"), ledger.get("form")
    for place in _places(ledger, _REACHES[-1:]) if ledger.get("full_rank") else ():
        with suppress(UnableError):
            plans = []
            for integrand, region in tilted(model, form, *place):
                if (found := find_plan(integrand, model.x, region, form.statistic)) is None:
                    return
                plans.append(found[0])
            yield "curved_member", *place, tuple(plans)


def smooth_members(ledger: Ledger) -> Iterator[tuple[Any, ...]]:
    return (("smooth_member", *place) for place in _places(ledger, _REACHES[-1:]))


def border_members(ledger: Ledger) -> Iterator[tuple[Any, ...]]:
    """Points on the ends of the parameters at which the formulas stay finite."""
    model, form, information = map(ledger.get, ("model", "form", "information"))
    if ledger.get("member") or model.constants or not (information and information.mean):
        return
    parts = sp.Tuple(form.cumulant, *form.natural, 1 / information.jeffreys)
    for space in model.spaces:
        for (theta, *ends, _, _), upper in product(space, (False, True)):
            end = ends[upper]
            point = {} if is_infinite(end) else _plain(space.replaced(Variable.point(theta, end)))
            if point and all(math.isfinite(rough(part.xreplace(point), {})) for part in parts):
                gaps = [_missed(other, point) for other in model.spaces if other != space]
                if None not in gaps:
                    gaps.insert(0, end - theta if upper else theta - end)
                    readings = [_reading(model, form, gap, space) for gap in gaps]
                    for reach in _REACHES:
                        yield "border_member", tuple(map(point.get, model.theta)), reach, theta, upper, *readings


def _missed(cell: Region, point: dict[sp.Symbol, sp.Expr]) -> sp.Expr | None:
    """The distance from the first end of the cell that the point lies beyond."""
    gaps = (gap for theta, lo, hi, *_ in cell for gap in (theta - lo, hi - theta) if not gap.has(sp.oo))
    return next((gap for gap in gaps if rough(gap.xreplace(point), {}) < 0), None)


def _reading(model: Model, form: Form, gap: sp.Expr, space: Region) -> sp.Expr:
    """A function of the parameters as one of the natural parameter, by the roots that fit at one point."""
    natural = dict(zip(mean_symbols(model, len(model.theta)), form.natural, strict=True))
    point = {theta: rough(value, {}) for theta, value in _generic(space).items()}
    point |= {symbol: rough(part, point) for symbol, part in natural.items()}
    waiting = [part - symbol for symbol, part in natural.items()]
    while waiting:
        equation, *waiting = sorted(waiting, key=size)
        guesses = ((theta, root) for theta in model.theta for root in roots(equation, theta, space))
        fitting = ({theta: root} for theta, root in guesses if math.isclose(rough(root, point), point[theta]))
        gap, *waiting = sp.Tuple(gap, *waiting).xreplace(next(fitting, {}))
    return sp.factor(gap)


def _generic(region: Region) -> dict[sp.Symbol, sp.Expr]:
    return region.sample(sp.Rational(index + 8, 7) for index in range(len(region)))


def _plain(region: Region) -> dict[sp.Symbol, sp.Expr]:
    point: dict[sp.Symbol, sp.Expr] = {}
    for index, variable in enumerate(region):
        values = [value for value in values_of(variable.substituted(point)) if value != 0] or [sp.S.Zero]
        is_line = variable[1:3] == (-sp.oo, sp.oo)  # large natural parameters crowd the mass into a corner
        point[variable.symbol] = sp.Rational((-1) ** index, 2) if is_line else values[index % min(len(values), 2)]
    return point


def _places(ledger: Ledger, reaches: list[sp.Expr]) -> Iterator[tuple[Vector, sp.Expr]]:
    """A plain parameter with ever smaller reaches, then a less plain one, and the middle: any may be special."""
    model = ledger.get("model")
    if ledger.get("member") or model.constants or not ledger.get("density"):
        return
    piece, _ = model.pieces[-1]
    for point in _plain(piece), _generic(piece), piece.sample(repeat(sp.S.One)):
        yield from product([tuple(map(point.get, model.theta))], reaches)
