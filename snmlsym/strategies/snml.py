"""Sequential normalized maximum likelihood."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from operator import mul
from typing import Any

import sympy as sp

from snmlsym.counting import multinomial
from snmlsym.counting.classes import Sample
from snmlsym.counting.numbers import Exact
from snmlsym.counting.walks import Walk
from snmlsym.strategies.inputs import divisor, is_unbounded, quotient
from snmlsym.strategies.paths import Steps
from snmlsym.strategies.strategy import Strategy


@dataclass(frozen=True, repr=False)
class SNML(Strategy):
    """Predicts x after x^t in proportion to the maximized likelihood M(x^t, x).

    >>> from snmlsym import families
    >>> SNML(families.bernoulli()).prob([0, 1, 1], given=[1, 0])
    4/43
    """

    def _prob(self, sample: Sample, start: int) -> sp.Expr:
        if start == len(sample):
            return sp.S.One
        if start + 1 == len(sample):
            return quotient(self.family.max_likelihood(sample), self._step_normalizer(sample[:start]))
        best = self.family.max_likelihood(sample)
        if best == 0:  # later step ratios would be 0/0
            self._step_normalizer(sample[:start])
            return best
        return quotient(best, self._regret_ratio(sample, start, best))

    def _next(self, prefix: Sample) -> list[sp.Expr]:
        peaks = [self.family.max_likelihood((*prefix, letter)) for letter in self.family.alphabet or ()]
        total = divisor(sp.Add(*peaks), "The SNML normalizer", self.family, prefix)
        return [peak / total for peak in peaks]

    def _regret_ratio(self, sample: Sample, start: int, best: sp.Expr) -> sp.Expr:
        """M(prefix) times the step ratios, since the other maximized likelihoods cancel."""
        prefix = sample[:start]
        first = divisor(self.family.max_likelihood(prefix), "The maximized likelihood", self.family, prefix)
        steps = self.family.step_product(sample, start)
        if is_unbounded(steps) or steps is sp.nan:
            for length in range(start, len(sample)):
                self._step_normalizer(sample[:length])
        return first * divisor(steps, "An SNML normalizer", self.family, prefix)

    def _step_normalizer(self, prefix: Sample) -> sp.Expr:
        total = self.family.normalizer(sp.Integer(len(prefix) + 1), prefix)
        return divisor(total, "The SNML normalizer", self.family, prefix)

    def _worst_paths(self, prefix: Sample, lengths: range) -> Iterator[tuple[Exact, str]]:
        if not (counts := self.family.multinomial_counts(prefix)):
            yield from super()._worst_paths(prefix, lengths)
            return
        first, longest = self.family.max_likelihood(prefix), multinomial.balancing_path(counts, lengths[-1])
        for length in lengths:
            yield first * multinomial.step_product(counts, longest[:length]), longest[:length]

    def _steps(self, walk: Walk, prefix: Sample) -> Steps:
        """Every edge from a state has its step ratio as the factor, unless no expert can go that way."""

        def ratios(peak: Any) -> Any:
            peak = lru_cache(maxsize=2**17)(peak)

            def factors(state: int, path: str) -> list[Any]:
                peaks = [peak(new, len(path) + 1) for new in walk.successors(state)]
                ratio = sum(map(mul, peaks, walk.carriers)) / peak(state, len(path))
                return [new if new == 0 else ratio for new in peaks]

            return factors

        return Steps(ratios(walk.peak_ball), ratios(walk.peak), with_peak=False, cost=16)

    def _formula_name(self, horizon: sp.Expr) -> str:
        return "snml"
