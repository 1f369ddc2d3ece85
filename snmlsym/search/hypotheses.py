"""Look for verdicts on the hypotheses of Theorem 3.3."""

from collections.abc import Iterator
from itertools import combinations, islice, product
from typing import Any

import sympy as sp

from snmlsym.exact import NONNEGATIVE, is_infinite, sign
from snmlsym.logic import Ledger
from snmlsym.logic.structure import mean_symbols
from snmlsym.search.analysis import extended, just
from snmlsym.search.estimates import inversions, solved
from snmlsym.search.members import border_members, members
from snmlsym.search.points import outcomes


def hypotheses(ledger: Ledger) -> Ledger:
    ledger = ledger if ledger.get("information") else extended(ledger, members)
    ledger = extended(ledger, just("exponential", "not_exponential"), _ranks, _ranges)
    return ledger if ledger.get("maximal") else extended(ledger, border_members, just("open_border"))


def _ranks(ledger: Ledger) -> Iterator[tuple[Any, ...]]:
    yield from (("no_rank",), ("full_rank",), ("regular_member",))
    yield from curved(ledger)


def curved(ledger: Ledger) -> Iterator[tuple[Any, ...]]:
    model, form = ledger.get("model"), ledger.get("form")
    if form and model.supports and not model.constants:
        count = len(form.natural) + 1
        places = [
            [sp.Rational((step + 1) ** (index + 1), 2) for index in range(len(model.theta))] for step in range(count)
        ]
        parameters = dict.fromkeys(
            tuple(map(space.sample(place).get, model.theta)) for place in places for space in model.spaces
        )
        for points in islice(combinations(outcomes(model), count), 5):
            yield "curved", tuple(parameters)[:count], points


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
        bounds += [natural.xreplace({v.symbol: end}) for v in space for end in v[1:3] if not is_infinite(end)]
        for bound in dict.fromkeys(bounds):
            if bound.is_number and bound.is_finite and sign(side * (bound - natural), space) <= NONNEGATIVE:
                step = (abs(bound) or sp.S.One) / 2
                yield "room_beyond", index, side, (*inner[:index], bound + side * step, *inner[index + 1 :], bound)
