"""Look for coordinates in which every member of a family is log-concave."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import chain, combinations, islice
from typing import Any

import sympy as sp

from snmlsym.errors import UnableError
from snmlsym.exact import Region, Variable, is_infinite, normal, resolved, roots, sign
from snmlsym.logic import Ledger
from snmlsym.logic.charts import Axis, free_part
from snmlsym.logic.tails import tamed
from snmlsym.model import Form, Model


def tails(ledger: Ledger) -> Iterator[tuple[Any, ...]]:
    model, form = ledger.get("model"), ledger.get("form")
    with suppress(UnableError):
        yield "tails", tuple(_axes(model, form, cell, at_ends=False) for cell in model.supports)
    if len(form.natural) > 1:  # one statistic has quicker rules
        yield "far_tails", tuple(_axes(model, form, cell, at_ends=True) for cell in model.supports)


def _axes(model: Model, form: Form, cell: Region, at_ends: bool) -> tuple[Axis, ...] | None:
    for axes in chain(
        [None], by_ranges(free_part(cell)), _by_shift(free_part(cell)), by_statistics(form.statistic, cell)
    ):
        with suppress(UnableError):
            tamed(model, form, cell, axes, at_ends)
            return axes
    raise UnableError("no chart was found")


def by_ranges(free: Region) -> Iterator[tuple[Axis, ...]]:
    """Some ranges stretched over the whole line, and the others as they are."""
    ranges = [v for v in free if not v.integer and not (is_infinite(v.lo) and is_infinite(v.hi))]
    mixed = (choice for count in range(1, len(ranges)) for choice in combinations(ranges, count))
    for stretched in dict.fromkeys(chain([tuple(ranges), ()], islice(mixed, 6))):
        outcome: dict[sp.Symbol, sp.Expr] = {}
        for variable in stretched:
            outcome[variable.symbol] = variable.inside(variable.symbol).xreplace(outcome)
        yield tuple(
            (_place(v), outcome[v.symbol], True) if v in stretched else (v.symbol, v.symbol, False) for v in free
        )


def _by_shift(free: Region) -> Iterator[tuple[Axis, ...]]:
    """The logarithm of a lone count, which is moved to start at 1."""
    if len(free) == 1 and free[0].integer and free[0].lo.is_Integer:
        x, shift = free[0].symbol, 1 - free[0].lo
        yield ((x + shift, x - shift, True),)


def _place(variable: Variable) -> sp.Expr:
    """The inverse of `Variable.inside`."""
    x, lo, hi, *_ = variable
    return (1 if is_infinite(lo) else x - lo) / (1 if is_infinite(hi) else hi - x)


def by_statistics(statistic: Sequence[sp.Expr], cell: Region) -> Iterator[tuple[Axis, ...]]:
    """For one outcome symbol: a statistic, or the slope of one by another. No transformation of x changes those."""
    if len(free := free_part(cell)) != 1:
        return
    (x,), place, parts = free.symbols, sp.Dummy(real=True), [resolved(part, cell) for part in statistic]
    slopes = [normal(one.diff(x) / other.diff(x), free) for one, other in combinations(parts, 2) if other.has(x)]
    slopes = [sp.trigsimp(slope) if slope.has(sp.sin, sp.cos) else slope for slope in slopes]
    guesses = [guess.as_independent(x, as_Add=False)[1] for guess in (*slopes, *parts, sp.Add(*parts)) if guess.has(x)]
    options = [(side * guess, True) for guess in guesses for side in (1, -1) if sign(side * guess, free) == {1}]
    options += [(1 / function, True) for function, _ in options]
    for function, is_stretched in dict.fromkeys([*options, *((guess, False) for guess in (*parts, *guesses))]):
        places = Variable(place, sp.S.Zero if is_stretched else -sp.oo)
        for root in islice(roots(function - place, x, free.plus(places)), 3):
            yield ((function, root.xreplace({place: x}), is_stretched),)
