"""A constant whose set has gaps, as c ≠ 0 has, may need a derivation for each part of that set."""

from dataclasses import replace
from typing import Any

import sympy as sp

from snmlsym.exact import require
from snmlsym.logic.checker import Conclusion, Step, replay, rule
from snmlsym.model import Model, Point

LABELS = (*"abcdef", "exponential", "full_rank", "maximal")


def parts(model: Model) -> list[Model]:
    """The model on each part of the first such set, or nothing if there is none."""
    for symbol, members in model.constants:
        if isinstance(members, sp.Union | sp.FiniteSet) and len(members.args) > 1:
            sets = members.args if isinstance(members, sp.Union) else map(sp.FiniteSet, members.args)
            return [replace(model, constants=tuple((dict(model.constants) | {symbol: one}).items())) for one in sets]
    return []


def _by_parts(label: str) -> None:
    def check(model: Model, given: tuple[Point, ...] | None, *derivations: tuple[int, Any]) -> Conclusion:
        """A proof needs all the parts. Any other verdict needs one."""
        models = parts(model)
        ledgers = tuple(replay(models[index], given, (Step(*step) for step in steps)) for index, steps in derivations)
        first, *others = (ledger.facts[label] for ledger in ledgers)
        needed = list(range(len(models))) if first.status == "proved" else [derivations[0][0]]
        is_whole = [index for index, _ in derivations] == needed and all(one.status == "proved" for one in others)
        require(is_whole, "the parts do not cover the set")
        return Conclusion(first.status, parts=ledgers)

    check.__name__ = f"parts_{label}"
    rule(label, "model given")(check)


for _label in LABELS:
    _by_parts(_label)
