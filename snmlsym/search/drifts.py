"""Look for a witness in the limit of a long prefix."""

from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from itertools import combinations, islice, product
from typing import Any

import sympy as sp

from snmlsym.balls import compare, decimal
from snmlsym.errors import UnableError
from snmlsym.logic import Ledger
from snmlsym.logic.drifts import FIRST_DIGITS, limit_of
from snmlsym.logic.names import Reading, require_reading
from snmlsym.logic.structure import mean_symbols
from snmlsym.model import Model
from snmlsym.search.analysis import analysis, basics, extended, is_full
from snmlsym.search.charts import tails
from snmlsym.search.points import outcomes, values_of
from snmlsym.search.trials import SHOWN_DIGITS


def is_vast(model: Model) -> bool:
    """Whether many parameters share a sum over still more outcomes, so that the Fisher information would fill pages."""
    if len(model.theta) <= 3 or not is_full(ledger := basics(model)):
        return False
    sums = (part.args[0] for part in ledger.get("form").cumulant.atoms(sp.log))
    return any(len(sp.Add.make_args(total)) > len(total.free_symbols) + 1 > 4 for total in sums)


def lacks_estimate(model: Model) -> bool:
    """Whether a full family's largest likelihood has no formula, which makes short witnesses slow or impossible."""
    return is_vast(model) or (is_full(basics(model)) and analysis(model).get("conjugate") is None)


def with_limits(ledger: Ledger, statements: list[str]) -> Ledger:
    """The ledger with those of the statements that a limit refutes."""
    ledger = extended(ledger, members)
    if not (statements and ledger.get("member") and any(_limits("a", ledger))):
        return ledger
    return extended(ledger, tails, _readings, *(partial(_limits, statement) for statement in statements))


def members(ledger: Ledger) -> Iterator[tuple[Any, ...]]:
    """Plain parameters, and then less plain ones, since whole numbers tend to be singular for special functions."""
    model = ledger.get("model")
    if ledger.get("member") or model.constants or not (is_full(ledger) and ledger.get("density")):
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
        yield "member", tuple(values), sp.Rational(1, 2**power)


def _limits(statement: str, ledger: Ledger) -> Iterator[tuple[Any, ...]]:
    model, form, at = map(ledger.get, ("model", "form", "member"))
    for y, z in islice(combinations(outcomes(model), 2), 8):
        for pair in (y, z), (z, y):
            _, value = limit_of(statement, model, form, at, *pair)
            if compare(value, sp.S.Zero, FIRST_DIGITS) in (-1, 1):
                yield f"limit_{statement}", *pair, decimal(value, SHOWN_DIGITS), SHOWN_DIGITS
                return


def _readings(ledger: Ledger) -> Iterator[tuple[Any, ...]]:
    model, form = ledger.get("model"), ledger.get("form")
    symbols = mean_symbols(model, len(form.natural))
    pairs = list(combinations(symbols, 2))
    single = [*symbols, sum(e**2 for e in symbols), *(f for a, b in pairs for f in (a * b, a / b, b / a, a + b, a - b))]
    candidates = [*((function,) for function in single), *pairs]
    found: dict[sp.Symbol, Reading] = {}
    while len(found) < len(model.theta):
        waiting = (theta for theta in model.theta if theta not in found)
        for functions, theta in product(candidates, waiting):
            with suppress(UnableError):
                require_reading(model, form, list(found), (theta, functions))
                found[theta] = theta, functions
                break
        else:
            return
    yield "one_to_one", tuple(found.values())
