"""Look for a witness in the limit of a long prefix."""

from collections.abc import Iterator
from functools import partial
from itertools import combinations, islice
from typing import Any

import sympy as sp

from snmlsym.balls import compare, decimal
from snmlsym.logic import Ledger
from snmlsym.logic.drifts import limit_of
from snmlsym.logic.members import FIRST_DIGITS
from snmlsym.model import Model
from snmlsym.search.analysis import analysis, basics, extended, is_full
from snmlsym.search.charts import tails
from snmlsym.search.hypotheses import curved
from snmlsym.search.members import curved_members, members
from snmlsym.search.points import outcomes
from snmlsym.search.trials import SHOWN_DIGITS


def is_vast(model: Model) -> bool:
    """Whether many parameters share a sum over still more outcomes, so that the Fisher information would fill pages."""
    if len(model.theta) <= 3 or not is_full(ledger := basics(model)):
        return False
    sums = (part.args[0] for part in ledger.get("form").cumulant.atoms(sp.log))
    return any(len(sp.Add.make_args(total)) > len(total.free_symbols) + 1 > 4 for total in sums)


def lacks_estimate(model: Model) -> bool:
    """Whether the family is exponential, and its largest likelihood no formula in the mean."""
    if not (basics(model).get("form") and model.supports):
        return False
    return not is_full(basics(model)) or is_vast(model) or analysis(model).get("conjugate") is None


def has_cheap_witnesses(model: Model) -> bool:
    """Without such a formula, short witnesses are quick only along one line. Otherwise they take long, or fail."""
    return len(model.theta) == 1 and (model.is_finite or (len(model.x) == 1 and is_full(basics(model))))


def with_limits(ledger: Ledger, statements: list[str]) -> Ledger:
    """The ledger with those of the statements that a limit refutes."""
    ledger = extended(ledger, members) if is_full(ledger) else extended(ledger, curved, curved_members)
    if not (ledger.get("member") and any(_limits("a", ledger))):
        return ledger
    return extended(ledger, tails, *(partial(_limits, statement) for statement in statements))


def _limits(statement: str, ledger: Ledger) -> Iterator[tuple[Any, ...]]:
    model, form, at = map(ledger.get, ("model", "form", "member"))
    for y, z in islice(combinations(outcomes(model), 2), 8):
        for pair in (y, z), (z, y):
            _, value = limit_of(statement, model, form, at, *pair)
            if compare(value, sp.S.Zero, FIRST_DIGITS) in (-1, 1):
                yield f"limit_{statement}", *pair, decimal(value, SHOWN_DIGITS), SHOWN_DIGITS
                return
