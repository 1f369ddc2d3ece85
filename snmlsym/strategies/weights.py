"""The exponentially weighted average of finitely many experts."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import sympy as sp
from flint import arb

from snmlsym.counting.classes import Sample
from snmlsym.counting.experts import Experts
from snmlsym.counting.numbers import Deferred, Exact, expression, product, quick, to_ball
from snmlsym.errors import InputError
from snmlsym.strategies.inputs import divisor
from snmlsym.strategies.strategy import Strategy
from snmlsym.text import exact, plain

_WRITTEN_STEPS = 200  # a longer product of predictions is left unevaluated


@dataclass(frozen=True, repr=False)
class ExponentialWeights(Strategy):
    """Averages the experts' forecasts with the weights exp(-rate * loss so far) = likelihood^rate.

    >>> ExponentialWeights(Experts([0.25, 0.75]), rate=2).prob([1], given=[1])
    7/10
    """

    family: Experts
    rate: Any = 1

    def __post_init__(self) -> None:
        if not isinstance(self.family, Experts):
            raise InputError("Exponential weights need finitely many experts, as in Experts([0.25, 0.75]).")
        object.__setattr__(self, "rate", rate := exact(self.rate))
        if rate.is_nonnegative is False or rate.is_infinite:
            raise InputError(f"The learning rate must be a number, 0 or more, or a symbol, not {plain(rate)}.")

    def _prob(self, sample: Sample, start: int) -> sp.Expr:
        table, prefix = self.family.chances(sample), sample[:start]
        if self.rate == 0:  # all experts keep their weights
            possible = all(any(p != 0 for p in row) for row in table[start:])
        else:
            divisor(self.family.max_likelihood(prefix), "Every expert's likelihood", self.family, prefix)
            possible = not table or any(all(p != 0 for p in column) for column in zip(*table, strict=True))
        if not possible:
            return sp.S.Zero
        symbolic = any(isinstance(p, sp.Expr) and p.free_symbols for row in [*table, [self.rate]] for p in row)
        if len(sample) > _WRITTEN_STEPS and len(sample) > start and not symbolic:
            return Deferred(f"product of {len(sample) - start} weighted averages", _ball, table, start, self.rate)
        return expression(product(_averages(table, start, lambda p: quick(expression(p) ** self.rate))))


def _averages(table: Sequence[Sequence[Any]], start: int, weigh: Any) -> list[Any]:
    """The prediction of each outcome from `start` on, in exact values or in balls."""
    weights, averages = [1] * len(table[0]) if table else [], []
    for step, row in enumerate(table):
        if step >= start:
            averages.append(sum(w * p for w, p in zip(weights, row, strict=True)) / sum(weights))
        weights = [weight * weigh(p) for weight, p in zip(weights, row, strict=True)]
    return averages


def _ball(table: Sequence[Sequence[Exact]], start: int, rate: sp.Expr) -> arb:
    exponent, value = to_ball(rate), arb(1)
    balls = [list(map(to_ball, row)) for row in table]
    for average in _averages(balls, start, lambda p: p if p.is_zero() and rate != 0 else p**exponent):
        value *= average
    return value
