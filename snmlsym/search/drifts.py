"""Look for a witness in the limit of a long prefix."""

from collections.abc import Iterator
from contextlib import suppress
from functools import cache, partial
from itertools import cycle, permutations, product
from typing import Any

import sympy as sp

from snmlsym.balls import compare, decimal
from snmlsym.errors import UnableError
from snmlsym.exact import Region
from snmlsym.logic import Ledger
from snmlsym.logic.drifts import limit_of
from snmlsym.logic.members import FIRST_DIGITS
from snmlsym.model import Model
from snmlsym.search.analysis import analysis, basics, extended, informations, is_full, just, likelihood
from snmlsym.search.charts import tails
from snmlsym.search.envelopes import envelopes
from snmlsym.search.hypotheses import curved
from snmlsym.search.members import border_members, curved_members, members, smooth_members
from snmlsym.search.points import outcomes
from snmlsym.search.trials import SHOWN_DIGITS


def is_vast(model: Model) -> bool:
    """Whether many parameters share a sum over still more outcomes, so that the Fisher information would fill pages."""
    if len(model.theta) <= 3 or not is_full(ledger := basics(model)):
        return False
    sums = (part.args[0] for part in ledger.get("form").cumulant.atoms(sp.log))
    return any(len(sp.Add.make_args(total)) > len(total.free_symbols) + 1 > 4 for total in sums)


def lacks_estimate(model: Model) -> bool:
    """Whether the support is fixed, and the largest likelihood no formula in the mean of a statistic."""
    if not (basics(model).get("density") and model.supports):
        return False
    return not is_full(basics(model)) or is_vast(model) or analysis(model).get("conjugate") is None


def has_cheap_witnesses(model: Model) -> bool:
    """Without such a formula, short witnesses are quick only along one line, and with a cumulant in closed form."""
    ledger = basics(model)
    if not ledger.get("form"):
        return len(model.theta) == 1
    is_line = len(model.x) == 1 and is_full(ledger) and not ledger.get("form").cumulant.has(sp.Sum, sp.Integral)
    return len(model.theta) == 1 and (model.is_finite or is_line)


def has_drift(ledger: Ledger) -> bool:
    """Whether the regret's second-order term is seen to vary, so that the marginal is no C(t) M."""
    return any(_limits("d", extended(ledger, members)))


def with_limits(ledger: Ledger, statements: list[str]) -> Ledger:
    """The ledger with those of the statements that a limit refutes."""
    limits = [partial(_limits, statement) for statement in statements]
    full = (members,), (just("moments"), border_members), (partial(members, skipped=1),)  # a symmetry may stop a drift
    for finding in full if is_full(ledger) else ((curved, curved_members),):
        if (found := extended(ledger, *finding)).get("member") and any(_limits("a", found)):
            if (found := extended(found, tails)).get("tails") is None and len(ledger.get("model").theta) == 1:
                found = extended(found, informations, _proper_tails)
            return extended(found, *limits)
    if not is_full(ledger) and (found := extended(ledger, envelopes)).get("envelope"):
        return extended(found, smooth_members, *limits)
    return ledger


def _proper_tails(ledger: Ledger) -> Iterator[tuple[Any, ...]]:
    sample = outcomes(ledger.get("model"))[:5] * 2
    yield "proper_tails", likelihood(ledger).summary(sample, Region())[1], sp.Integer(len(sample))


def _limits(statement: str, ledger: Ledger) -> Iterator[tuple[Any, ...]]:
    model, at = ledger.get("model"), ledger.get("member")
    if at is None:
        return
    points = outcomes(model)[:8]
    if at.kind == "border":  # which may be far from plain outcomes
        cell, sizes = model.supports[-1], map(sp.Integer, (2, *(10**power for power in range(1, 10))))
        places = (cycle(pair) for size in sizes for pair in product((size, 1 / size), repeat=min(len(cell), 2)))
        points += [tuple(cell.sample(place).values()) for place in places]
    drift = cache(partial(at.drift_at, model))
    for pair in sorted(permutations(points, 2), key=lambda pair: max(map(points.index, pair))):
        with suppress(UnableError):
            value, _ = limit_of(statement, at, *map(drift, pair))
            if compare(value, sp.S.Zero, FIRST_DIGITS) in (-1, 1):
                yield f"limit_{statement}", *pair, decimal(value, SHOWN_DIGITS), SHOWN_DIGITS
                return
