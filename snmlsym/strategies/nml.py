"""Normalized maximum likelihood and its normalizer."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

import sympy as sp

from snmlsym.balls import for_users
from snmlsym.counting.classes import ExpertClass, IndependentClass, Sample
from snmlsym.counting.numbers import Exact, quick
from snmlsym.errors import InputError
from snmlsym.strategies.inputs import divisor, quotient, read_class, read_horizon, tidy
from snmlsym.strategies.paths import heaviest_types
from snmlsym.strategies.strategy import Strategy, WorstCase, logarithm
from snmlsym.text import plain


@for_users
def shtarkov(family: ExpertClass, n: Any, given: Any = ()) -> sp.Expr:
    """The sum or integral of M(x^n) over all x^n that start with `given`; `oo` if it diverges.

    >>> from snmlsym import families
    >>> shtarkov(families.bernoulli(), 2)
    5/2
    """
    prefix = read_class(family).read(given)
    return tidy(family, _normalizer(family, read_horizon(n, len(prefix)), prefix), prefix)


def _normalizer(family: ExpertClass, horizon: sp.Expr, prefix: Sample) -> sp.Expr:
    if horizon == len(prefix):
        return family.max_likelihood(prefix)
    if isinstance(family, IndependentClass) and family.alphabet:
        return family.finite_normalizer(horizon, prefix)
    return family.normalizer(horizon, prefix)


@dataclass(frozen=True, repr=False)
class NML(Strategy):
    """Gives x^n the probability M(x^n) / shtarkov(family, n), and shorter sequences the marginals of that.

    >>> from snmlsym import families
    >>> NML(families.bernoulli(), horizon=3).prob([0, 0])
    31/78
    """

    horizon: Any

    def __post_init__(self) -> None:
        super().__post_init__()
        object.__setattr__(self, "horizon", read_horizon(self.horizon))

    def _prob(self, sample: Sample, start: int) -> sp.Expr:
        read_horizon(self.horizon, len(sample))
        total = self._total(sample[:start])
        return quotient(_normalizer(self.family, self.horizon, sample), total)

    def _next(self, prefix: Sample) -> list[sp.Expr]:
        read_horizon(self.horizon, len(prefix) + 1)
        parts = [_normalizer(self.family, self.horizon, (*prefix, letter)) for letter in self.family.alphabet or ()]
        total = divisor(sp.Add(*parts), "The NML normalizer", self.family, prefix)
        return [part / total for part in parts]

    def _regret_ratio(self, sample: Sample, start: int, best: sp.Expr) -> sp.Expr:
        if self.horizon == len(sample):
            return self._total(sample[:start])
        return super()._regret_ratio(sample, start, best)

    def _worst_cases(self, prefix: Sample, horizons: range) -> dict[int, WorstCase]:
        read_horizon(self.horizon, horizons[-1])
        if horizons[-1] != self.horizon or len(prefix) < self.family.context:
            return super()._worst_cases(prefix, horizons)
        # At its own horizon NML has the same regret on every sequence, whatever the alphabet.
        regret = logarithm(tidy(self.family, self._total(prefix), prefix))
        earlier = super()._worst_cases(prefix, horizons[:-1]) if horizons[:-1] else {}
        return earlier | {horizons[-1]: WorstCase(regret, partial(self._possible_sequence, prefix, horizons[-1]))}

    def _possible_sequence(self, prefix: Sample, horizon: int) -> Sample:
        """A continuation to which some expert gives positive probability."""
        letters, likelihood = self.family.alphabet, self.family.max_likelihood
        if letters is None:
            return self._any_sequence(prefix, horizon)
        if likelihood(prefix + (sequence := letters[:1] * (horizon - len(prefix)))) != 0:
            return sequence
        sample = prefix
        while len(sample) < horizon:
            sample = next((*sample, letter) for letter in letters if likelihood((*sample, letter)) != 0)
        return sample[len(prefix) :]

    def _worst_paths(self, prefix: Sample, lengths: range) -> Iterator[tuple[Exact, str]]:
        family, total = self.family, quick(self._total(prefix))

        def ratio(state: int, path: str) -> Exact:
            sample = prefix + family.spell(path)
            best = quick(family.max_likelihood(sample))
            return best / quick(_normalizer(family, self.horizon, sample)) * total if best != 0 else 0

        if earlier := [length for length in lengths if len(prefix) + length != self.horizon]:
            walk = family.walk(prefix, earlier[-1])
            yield from heaviest_types(walk, set(earlier), ratio, cost=10**4)
        if len(earlier) < len(lengths):
            yield total, family.path_of(self._possible_sequence(prefix, int(self.horizon))) or ""

    def _total(self, prefix: Sample) -> sp.Expr:
        return divisor(_normalizer(self.family, self.horizon, prefix), "The NML normalizer", self.family, prefix)

    def _formula_name(self, horizon: sp.Expr) -> str:
        if horizon != self.horizon:
            raise InputError(f"The formulas of this NML are for its own horizon: pass n = {plain(self.horizon)}.")
        return "nml"
