"""Mixtures of the experts."""

from collections.abc import Iterator
from dataclasses import dataclass
from math import prod
from typing import Any

import sympy as sp
from flint import arb

from snmlsym.counting import multinomial
from snmlsym.counting.classes import Sample
from snmlsym.counting.numbers import Exact, product, quick, settle, to_ball
from snmlsym.errors import UnableError
from snmlsym.strategies.allocation import Allocation, letter_factors
from snmlsym.strategies.inputs import divisor, quotient
from snmlsym.strategies.paths import heaviest_types
from snmlsym.strategies.strategy import Strategy


@dataclass(frozen=True, repr=False)
class Bayes(Strategy):
    """The mixture ∫ p(x^t | θ) prior(θ) dθ, divided by that of the prefix. No prior means Jeffreys'.

    >>> from snmlsym import families
    >>> Bayes(families.bernoulli(), prior=1).prob([1], given=[1, 1, 0])
    3/5
    """

    prior: Any = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.prior is not None:
            object.__setattr__(self, "prior", self.family.prior(self.prior))

    def _prob(self, sample: Sample, start: int) -> sp.Expr:
        total = self._total(sample[:start])
        return quotient(self.family.marginal(sample, self.prior), total)

    def _total(self, prefix: Sample) -> sp.Expr:
        what = "The Jeffreys marginal" if self.prior is None else "The marginal under this prior"
        return divisor(self.family.marginal(prefix, self.prior), what, self.family, prefix, self.prior)

    def _worst_paths(self, prefix: Sample, lengths: range) -> Iterator[tuple[Exact, str]]:
        """The regret depends on the type alone, through the marginal: a formula in the counts if there is one."""
        family, total, lead = self.family, quick(self._total(prefix)), self.family.path_of(prefix) or ""
        start = family.counts(lead)
        added = [sp.Dummy(integer=True, nonnegative=True) for _ in start]
        try:
            formula = family.type_marginal(tuple(c + k for c, k in zip(start, added, strict=True)), self.prior)
        except UnableError:
            walk = family.walk(prefix, lengths[-1])
            return heaviest_types(walk, lengths, lambda _, path: self._path_ratio(prefix, path), cost=2000)

        def extra(path: str) -> list[int]:
            return [now - before for now, before in zip(family.counts(lead + path), start, strict=True)]

        def exact(path: str, best: Exact) -> Exact:
            marginal = formula.xreplace(dict(zip(added, map(sp.Integer, extra(path)), strict=True)))
            return product([best, total / quick(marginal)]) if best != 0 else 0

        if family.multinomial_counts(prefix) and (factors := letter_factors(formula, added)):
            allocation = Allocation(start, factors, lengths[-1])

            def scored(path: str) -> tuple[Exact, str]:
                return exact(path, multinomial.max_likelihood(family.counts(lead + path))), path

            if allocation.is_accurate:
                return (settle(map(scored, allocation.candidates(length))) for length in lengths)

        walk = family.walk(prefix, lengths[-1])

        def carriers(path: str, number: Any) -> Any:
            return prod(number(carrier) ** path.count(chr(x)) for x, carrier in enumerate(walk.carriers))

        return heaviest_types(
            walk,
            lengths,
            lambda state, path: exact(path, walk.peak(state, len(path)) * carriers(path, quick)),
            ball=lambda state, path: (
                walk.peak_ball(state, len(path)) * carriers(path, arb) / to_ball(formula, added, extra(path))
            ),
            cost=300,
        )

    def _formula_name(self, horizon: sp.Expr) -> str:
        return "jeffreys" if self.prior is None else super()._formula_name(horizon)
