"""Look for verdicts on the hypotheses of Theorem 3.3."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import cycle, islice, product
from random import Random
from typing import Any

import sympy as sp

from snmlsym.exact import NONNEGATIVE, Region, is_infinite, sign
from snmlsym.exact.linear import is_independent
from snmlsym.logic import Ledger
from snmlsym.logic.structure import mean_symbols
from snmlsym.model import Vector
from snmlsym.search.analysis import extended, just
from snmlsym.search.estimates import inversions, solved
from snmlsym.search.members import border_members, members


def hypotheses(ledger: Ledger) -> Ledger:
    ledger = ledger if ledger.get("information") else extended(ledger, members)
    ledger = extended(ledger, just("exponential", "not_exponential"), _ranks, _ranges)
    return ledger if ledger.get("maximal") else extended(ledger, border_members, just("open_border"))


def _ranks(ledger: Ledger) -> Iterator[tuple[Any, ...]]:
    yield from (("no_rank",), ("full_rank",), ("regular_member",))
    yield from curved(ledger)


def curved(ledger: Ledger) -> Iterator[tuple[Any, ...]]:
    model, form = ledger.get("model"), ledger.get("form")
    if form and model.supports and not model.constants and len(form.natural) > model.spaces[-1].dimension:
        yield (
            "curved",
            _spanning(form.natural, model.spaces, model.theta),
            _spanning(form.statistic, model.supports, model.x),
        )


def _spanning(functions: Vector, regions: list[Region], symbols: Vector) -> tuple[Vector, ...]:
    """Points at which the values of the functions and 1 are linearly independent, as many as are found."""
    choose, rows = Random(0).randint, dict[Vector, Vector]()
    for region in islice(cycle(regions), len(regions) + 20 * len(functions)):
        point = region.sample(sp.Rational(choose(1, 12), 2 if v.integer else 5) for v in region)
        row = (sp.S.One, *(part.xreplace(point) for part in functions))
        if (
            len(rows) <= len(functions)
            and not sp.Tuple(*row).has(sp.nan, sp.zoo)
            and is_independent([*rows.values(), row])
        ):
            rows[tuple(map(point.get, symbols))] = row
    return tuple(rows)


def _ranges(ledger: Ledger) -> Iterator[tuple[Any, ...]]:
    yield from (("no_range",), ("too_thin",), ("steep",), ("gap",))
    model, form, information = map(ledger.get, ("model", "form", "information"))
    if not ((information and information.mean) or ledger.get("member")):
        return
    symbols = mean_symbols(model, len(form.natural))
    for stages in inversions(model, form.natural, symbols):
        if (cumulant := solved(form.cumulant, stages)) is not None:
            yield "walled", stages, cumulant
    if information and not model.constants:
        yield from _beyond(ledger)


def _beyond(ledger: Ledger) -> Iterator[tuple[Any, ...]]:
    """Natural parameters just past a bound that one coordinate keeps to."""
    model, form, means = map(ledger.get, ("model", "form", "means"))
    space = model.space
    inner = [part.xreplace(space.sample([sp.S.One] * len(space))) for part in form.natural]
    for (index, natural), side in product(enumerate(form.natural), (-1, 1)):
        bounds = [end.natural for end in means.ends if end.side == side] if means and means.ends else [sp.S.Zero]
        for symbol, end in ((v.symbol, end) for v in space for end in v[1:3] if not is_infinite(end)):
            with suppress(TypeError):  # SymPy's, if a function meets an undefined argument there
                bounds.append(natural.xreplace({symbol: end}))
        for bound in dict.fromkeys(bounds):
            if bound.is_number and bound.is_finite and sign(side * (bound - natural), space) <= NONNEGATIVE:
                step = (abs(bound) or sp.S.One) / 2
                yield "room_beyond", index, side, (*inner[:index], bound + side * step, *inner[index + 1 :], bound)
