"""Look for short sequences on which two sides of a statement differ."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import count, islice, product
from typing import Any

import sympy as sp
from flint import arb

from snmlsym.balls import compare, decimal, enclose, is_dear, precision
from snmlsym.errors import InputError, UnableError
from snmlsym.exact import Plan
from snmlsym.logic import Ledger
from snmlsym.logic.witnesses import WITNESSES, Definitions, Sample, last_unit
from snmlsym.model import Point
from snmlsym.search.analysis import likelihood
from snmlsym.search.trials import COSTLY_DIGITS, SHOWN_DIGITS, integrator, is_implicit

# Each statement's sequences, spelled with two outcomes y and z, shortest first.
_ORDERS = (("yz", "zy"), ("yyz", "yzy"), ("yzz", "zzy"), ("yyyz", "yyzy"))
_PAIRS = (("y", "z"), ("yy", "yz"), ("yz", "zz"), ("yyy", "yyz"))
_SPELLINGS = {
    "a": _ORDERS,
    "b": _ORDERS,
    "c": _ORDERS,
    "d": (("y",), ("z",), ("yy",), ("yyy",)),
    "e": _PAIRS,
    "f": _PAIRS,
}


def search_digits(ledger: Ledger) -> tuple[int, ...]:
    """How closely to compare two sides, round by round."""
    return (7, 12, 20) if is_implicit(likelihood(ledger)) else (7, 25, 60)


def _shown(one: sp.Expr, other: sp.Expr, least: int) -> int:
    """Enough digits for two unequal values to differ by two units or more in the last."""
    for digits in count(least):
        texts = [decimal(value, digits) for value in (one, other)]
        with precision(4 * len("".join(texts)) + 64):
            if all(2 * abs(arb(texts[0]) - arb(texts[1])) > 3 * last_unit(text, digits) for text in texts):
                break
    return digits


def witnesses(
    ledger: Ledger, statement: str, options: list[tuple[Sample, Point, Point]], digits: int, agreed: list[bool]
) -> Iterator[tuple[Any, ...]]:
    """Steps that refute the statement with sides that differ within that many digits. `agreed` counts the others."""
    found = likelihood(ledger)
    attempts = product(_SPELLINGS[statement], options)
    # Each attempt with an implicit estimate takes seconds, and the first almost always succeeds if any does.
    for spelling, (prefix, y, z) in islice(attempts, 3 if is_implicit(found) else None):
        sequences = tuple(tuple({"y": y, "z": z}[letter] for letter in word) for word in spelling)
        with suppress(UnableError, InputError):
            used: list[Plan] = []
            definitions = Definitions(found, prefix, integrator(found, used))
            for start in {prefix, prefix if ledger.get("given") is None else ledger.get("given")}:
                definitions._replace(prefix=start).onward(())  # the checker needs its plans too
            values = getattr(definitions, WITNESSES[statement])(*sequences)
            if compare(values[0], values[1], digits) not in (-1, 1):
                for value in values:  # a side that cannot be enclosed is no agreement
                    enclose(sp.exp(value) if statement in "bf" else value, digits)  # a regret may be zero
                agreed.append(True)
            else:
                costly = is_implicit(found) or is_dear(sp.Tuple(*values))
                shown = _shown(values[0], values[1], COSTLY_DIGITS if costly else SHOWN_DIGITS)
                yield (
                    f"witness_{statement}",
                    prefix,
                    sequences,
                    tuple(decimal(value, shown) for value in values),
                    shown,
                    tuple(sorted(used, key=len, reverse=True)),
                )
