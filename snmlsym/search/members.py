"""Choose a member of a family to draw a long prefix from."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import islice, product
from typing import Any

import sympy as sp

from snmlsym.errors import UnableError
from snmlsym.logic import Ledger
from snmlsym.logic.members import tilted
from snmlsym.model import Vector
from snmlsym.search.analysis import is_full
from snmlsym.search.integration import find_plan
from snmlsym.search.points import values_of


def members(ledger: Ledger) -> Iterator[tuple[Any, ...]]:
    return (("member", *place) for place in _places(ledger) if is_full(ledger))


def curved_members(ledger: Ledger) -> Iterator[tuple[Any, ...]]:
    model, form = ledger.get("model"), ledger.get("form")
    for place in islice(_places(ledger), 0, 6, 2) if ledger.get("full_rank") else ():
        with suppress(UnableError):
            plans = []
            for integrand, region in tilted(model, form, *place):
                if (found := find_plan(integrand, model.x, region, form.statistic)) is None:
                    return
                plans.append(found[0])
            yield "curved_member", *place, tuple(plans)


def _places(ledger: Ledger) -> Iterator[tuple[Vector, sp.Expr]]:
    """A plain parameter with ever smaller reaches, and then a less plain one: whole numbers tend to be special."""
    model = ledger.get("model")
    if ledger.get("member") or model.constants or not (ledger.get("form") and ledger.get("density")):
        return
    piece, _ = model.pieces[-1]
    plain: dict[sp.Symbol, sp.Expr] = {}
    for index, variable in enumerate(piece):
        values = [value for value in values_of(variable.substituted(plain)) if value != 0] or [sp.S.Zero]
        is_line = variable[1:3] == (-sp.oo, sp.oo)  # large natural parameters crowd the mass into a corner
        plain[variable.symbol] = sp.Rational((-1) ** index, 2) if is_line else values[index % min(len(values), 2)]
    generic = piece.sample(sp.Rational(index + 8, 7) for index in range(len(piece)))
    for point, power in product((plain, generic), (4, 8, 16, 32)):
        values = [
            value if value.is_Rational else sp.Rational(str(value.evalf(3))) for value in map(point.get, model.theta)
        ]
        yield tuple(values), sp.Rational(1, 2**power)
