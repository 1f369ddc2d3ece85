"""What a strategy needs to know about a class of experts."""

from abc import ABC, abstractmethod
from typing import Any, TypeAlias

import sympy as sp

from snmlsym.counting import multinomial
from snmlsym.counting.numbers import Deferred, long_product, quick
from snmlsym.counting.symbolic import symbolic_normalizer
from snmlsym.counting.walks import WRITTEN_PEAKS, SequenceWalk, TotalsWalk, Walk, step_ball
from snmlsym.errors import UnableError

Outcome: TypeAlias = sp.Expr | tuple[sp.Expr, ...]
Sample = tuple[Outcome, ...]

_WRITTEN_STEPS = 100  # a longer product of step ratios is left unevaluated


class ExpertClass(ABC):
    """A set of distributions on sequences: an i.i.d. family, the Markov chains, or finitely many experts."""

    context: int = 0  # how many leading outcomes are given and never predicted

    @property
    @abstractmethod
    def variable(self) -> Outcome:
        """The symbol, or tuple of symbols, in which a prediction is written."""

    @property
    @abstractmethod
    def alphabet(self) -> Sample | None:
        """All outcomes, or None if there are infinitely many."""

    @abstractmethod
    def read(self, sequence: Any) -> Sample:
        """A user's sequence as exact outcomes, each checked against the support."""

    @abstractmethod
    def max_likelihood(self, sequence: Any) -> sp.Expr:
        """M(sequence): the supremum of the likelihood, which may be `oo`."""

    @abstractmethod
    def normalizer(self, horizon: sp.Expr, given: Sample) -> sp.Expr:
        """The sum or integral of M over all ways to continue `given` to `horizon` outcomes; `oo` if it diverges."""

    @abstractmethod
    def marginal(self, sample: Sample, prior: sp.Expr | None) -> sp.Expr:
        """The likelihood integrated against the prior (None is Jeffreys), not normalized; `oo` if it diverges."""

    def step_ratios(self, sample: Sample, start: int) -> list[sp.Expr]:
        """R(sample[:t]) for t from `start` to len(sample) - 1."""
        return [
            self.normalizer(sp.Integer(t + 1), sample[:t]) / self.max_likelihood(sample[:t])
            for t in range(start, len(sample))
        ]

    def step_product(self, sample: Sample, start: int) -> sp.Expr:
        """The product of `step_ratios(sample, start)`."""
        return long_product(self.step_ratios(sample, start))

    def where_possible(self, sample: Sample) -> sp.Expr:
        """1, or nan for those values of symbolic constants at which no expert can produce the sample."""
        return sp.S.One

    def holes(self, prediction: sp.Expr) -> list[sp.Expr]:
        """Outcomes at which a formula in `variable` has no value, although it may have a limit."""
        return []

    def prefix_advice(self, prior: sp.Expr | None = None) -> str:
        """A sentence on which prefix would make the strategies normalize, or Bayes under the user's own prior."""
        remedy = "Pass" if prior is None else "Use a proper prior, or"
        return f"{remedy} a longer or a different prefix as `given`."

    def prior(self, prior: Any) -> sp.Expr:
        """A user's prior, checked, as an exact expression."""
        raise UnableError("This class has no parameters to put a prior on. Use SNML or NML.")

    def joint_formula(self, strategy_name: str, horizon: sp.Expr, given: Sample) -> sp.Expr:
        """The joint of "snml", "nml" or "jeffreys" after `given`, for a horizon that may be a symbol."""
        raise UnableError("This class has no joint formula for every n. Use `prob` on a sequence.")

    def conditional_formula(self, strategy_name: str, horizon: sp.Expr) -> sp.Expr:
        """The density of outcome number `horizon`, which may be a symbol, after those before it."""
        raise UnableError("This class has no conditional formula for every n. Use `predict` after a prefix.")

    def tidy(self, value: sp.Expr, sample: Sample) -> sp.Expr:
        """The same value in a shorter form, using that the symbols in `sample` are outcomes."""
        return value

    # The rest is for finite alphabets.

    def path_of(self, sample: Sample) -> str | None:
        """The sample with character i for letter i, or None unless it consists of letters."""
        codes = {letter: chr(index) for index, letter in enumerate(self.alphabet or ())}
        return "".join(map(codes.__getitem__, sample)) if codes and set(sample) <= codes.keys() else None

    def spell(self, path: str) -> Sample:
        """The inverse of `path_of`."""
        return tuple(map((self.alphabet or ()).__getitem__, map(ord, path)))

    def counts(self, path: str) -> tuple[int, ...]:
        """The type of a path, as `type_marginal` takes it: how often each letter occurs."""
        return tuple(path.count(chr(letter)) for letter in range(len(self.alphabet or ())))

    def multinomial_counts(self, sample: Sample) -> tuple[int, ...] | None:
        """The counts of the letters, if M of this sample and its continuations is the multinomial's."""
        return None

    def type_marginal(self, counts: tuple[sp.Expr, ...], prior: sp.Expr | None) -> sp.Expr:
        """`marginal` of one sample of this type, carriers included.

        Each count is a SymPy integer, plus perhaps a nonnegative integer symbol.
        """
        raise UnableError("This class has no formula for the marginal in terms of counts.")

    def walk(self, given: Sample, steps: int) -> Walk:
        """The continuations of `given`, merged where they have the same M and marginals from then on."""
        return SequenceWalk(
            len(self.alphabet or ()), lambda path: quick(self.max_likelihood(given + self.spell(path))), steps
        )


class IndependentClass(ExpertClass):
    """An i.i.d. class with M(x_1..x_t) = carrier(x_1)...carrier(x_t) * peak(statistic(x_1) + ... + statistic(x_t), t).

    The hooks below are used on finite alphabets only, to count types and not sequences.
    """

    @property
    @abstractmethod
    def saturated(self) -> bool:
        """Whether the class is dense in all distributions on its alphabet, so that M is the multinomial's."""

    @abstractmethod
    def statistic_of(self, outcome: Outcome) -> tuple[sp.Expr, ...]: ...

    @abstractmethod
    def carrier_of(self, outcome: Outcome) -> sp.Expr: ...

    @abstractmethod
    def peak(self, total: tuple[sp.Expr, ...], length: int) -> sp.Expr:
        """Long samples and symbolic horizons pass symbols for both; raise UnableError if there is no formula."""

    def walk(self, given: Sample, steps: int) -> TotalsWalk:
        known = {x: (self.statistic_of(x), self.carrier_of(x)) for x in (*(self.alphabet or ()), *set(given))}
        return TotalsWalk([known[x] for x in self.alphabet or ()], [known[x] for x in given], self.peak, steps)

    def multinomial_counts(self, sample: Sample) -> tuple[int, ...] | None:
        path = self.path_of(sample)
        return self.counts(path) if path is not None and self.saturated else None

    def finite_normalizer(self, horizon: sp.Expr, given: Sample) -> sp.Expr:
        """`normalizer` on a finite alphabet, as a sum over types. A symbolic horizon leaves the sum unevaluated."""
        if not sp.sympify(horizon, strict=True).is_Integer:
            return symbolic_normalizer(self, horizon, given)
        counts, further = self.multinomial_counts(given), int(horizon) - len(given)
        return multinomial.continuation_sum(counts, further) if counts else self.walk(given, further).normalizer()

    def step_product(self, sample: Sample, start: int) -> sp.Expr:
        path = self.path_of(sample)
        if path is not None and self.saturated:
            return multinomial.step_product(self.counts(path[:start]), path[start:])
        if path is not None and (steps := len(path) - start) > 1 and steps * len(self.alphabet or ()) > WRITTEN_PEAKS:
            walk = self.walk(sample[:start], steps)
            if (steps > _WRITTEN_STEPS or walk.is_implicit) and walk.formula and walk.is_numeric:
                return Deferred(f"product of {walk.steps} step ratios", step_ball, walk, path[start:])
        return super().step_product(sample, start)
