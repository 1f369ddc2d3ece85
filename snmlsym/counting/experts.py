"""Classes that are given outright and have no density: finitely many experts, and an arbitrary i.i.d. class."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import sympy as sp
from flint import fmpq

from snmlsym.counting.classes import ExpertClass, IndependentClass, Outcome, Sample
from snmlsym.counting.multinomial import whole
from snmlsym.counting.numbers import Exact, expression, largest, order, product, quick, total
from snmlsym.counting.walks import TotalsWalk, Walk
from snmlsym.errors import InputError, LimitError, UnableError
from snmlsym.text import abridged_repr, exact, plain, read_sequence

MAX_OUTCOMES = 10**4
Forecast = tuple[Exact, ...]  # one probability for each letter


class NumberedClass(ExpertClass):
    """A class on the outcomes 0, ..., outcomes - 1."""

    outcomes: int

    def _set_outcomes(self, outcomes: Any) -> None:
        if (count := whole(outcomes, "The number of outcomes", 2)) > MAX_OUTCOMES:
            raise LimitError(f"This class takes at most {MAX_OUTCOMES:,} outcomes.")
        object.__setattr__(self, "outcomes", count)

    @property
    def variable(self) -> sp.Symbol:
        return sp.Symbol("x")

    @cached_property
    def alphabet(self) -> Sample:
        return tuple(map(sp.Integer, range(self.outcomes)))

    def read(self, sequence: Any) -> Sample:
        letters = set(self.alphabet)
        sample = read_sequence(sequence, letters.__contains__)
        if strangers := [outcome for outcome in sample if outcome not in letters]:
            shown = plain(sp.sympify(strangers[0], strict=True))
            raise InputError(f"{shown} is not an outcome. Use the whole numbers from 0 to {self.outcomes - 1}.")
        return sample

    def normalizer(self, horizon: sp.Expr, given: Sample) -> sp.Expr:
        if not horizon.is_Integer:
            raise UnableError("This class has no normalizer for a symbolic horizon. Give a number.")
        return self.walk(given, int(horizon) - len(given)).normalizer()

    def _indicator(self, outcome: Outcome) -> tuple[sp.Expr, ...]:
        return tuple(sp.Integer(letter == outcome) for letter in self.alphabet)


@dataclass(frozen=True, repr=False)
class Experts(NumberedClass):
    """Finitely many forecasters of the outcomes 0, ..., outcomes - 1.

    An expert is a forecast, or a function from the past outcomes (a tuple of ints) to a forecast. A forecast lists
    the probabilities of the outcomes; with two outcomes, that of 1 is enough. Probabilities may be symbolic.

    >>> def repeats(past):
    ...     return 0.9 if past[-1:] == (1,) else 0.1
    >>> Experts([0.5, repeats]).likelihoods([0, 0, 1])
    (1/8, 81/1000)
    """

    experts: Any
    outcomes: int = None  # type: ignore[assignment]  # from the first forecast
    __repr__ = abridged_repr

    def __post_init__(self) -> None:
        if not _is_list(self.experts) or not (experts := list(self.experts)):
            raise InputError("Give the experts as a list with at least one entry, such as [0.25, 0.75].")
        if self.outcomes is None:
            first = experts[0](()) if _is_function(experts[0]) else experts[0]
            object.__setattr__(self, "outcomes", len(first) if _is_list(first) else 2)
        self._set_outcomes(self.outcomes)
        checked = (f if _is_function(f) else tuple(map(expression, self._forecast(f))) for f in experts)
        object.__setattr__(self, "experts", tuple(checked))

    def _forecast(self, forecast: Any) -> Forecast:
        chances = [exact(chance) for chance in (forecast if _is_list(forecast) else [forecast])]
        if not _is_list(forecast):
            chances.insert(0, 1 - chances[0])
        if len(chances) != self.outcomes:
            raise InputError(f"A forecast must list {self.outcomes} probabilities, one for each outcome.")
        if any(p.is_infinite or p.is_extended_real is False or order(p, 0) == -1 or p.is_negative for p in chances):
            raise InputError(f"The forecast {plain(sp.Tuple(*chances))} has an entry that is no probability.")
        excess = sp.Add(*chances, -1)
        if order(sp.cancel(excess) if excess.free_symbols else excess, 0) != 0:
            raise InputError(
                f"The forecast {plain(sp.Tuple(*chances))} does not sum to exactly 1. "
                "Use fractions, or write the last entry as 1 minus the others."
            )
        return tuple(map(quick, chances))

    @cached_property
    def _checked(self) -> dict[Any, Forecast]:
        """The answers seen so far, since most experts have only a few."""
        return {}

    def _ask(self, expert: Any, past: tuple[int, ...]) -> Forecast:
        answer = expert(past)
        key = (
            repr(answer) if type(answer) is float else tuple(map(exact, answer)) if _is_list(answer) else exact(answer)
        )
        if key not in self._checked:
            self._checked[key] = self._forecast(answer)
        return self._checked[key]

    def forecasts(self, sample: Sample) -> Iterator[tuple[int, list[Forecast]]]:
        """Each outcome of the sample, with what every expert said before it."""
        past = tuple(map(ord, self.path_of(sample) or ""))
        constant = [None if _is_function(f) else tuple(map(quick, f)) for f in self.experts]
        for step, outcome in enumerate(past):
            yield outcome, [known or self._ask(f, past[:step]) for f, known in zip(self.experts, constant, strict=True)]

    def chances(self, sample: Sample) -> list[list[Exact]]:
        """For each outcome of the sample, the probability that every expert gave it."""
        return [[forecast[outcome] for forecast in row] for outcome, row in self.forecasts(sample)]

    def likelihoods(self, sequence: Any) -> tuple[sp.Expr, ...]:
        """The probability that each expert gives to the sequence."""
        rows = self.chances(self.read(sequence))
        return tuple(expression(product(row[index] for row in rows)) for index in range(len(self.experts)))

    def max_likelihood(self, sequence: Any) -> sp.Expr:
        return expression(largest(self.likelihoods(sequence)))

    def prior(self, prior: Any) -> sp.Expr:
        weights = [exact(weight) for weight in prior] if _is_list(prior) else []
        if len(weights) != len(self.experts) or any(w.is_positive is False or w.is_infinite for w in weights):
            raise InputError(f"The prior must list {len(self.experts)} positive weights, one for each expert.")
        return sp.Tuple(*weights)

    def marginal(self, sample: Sample, prior: sp.Expr | None) -> sp.Expr:
        return self._mixture(self.likelihoods(sample), prior)

    def type_marginal(self, counts: tuple[sp.Expr, ...], prior: sp.Expr | None) -> sp.Expr:
        if any(map(_is_function, self.experts)):
            return super().type_marginal(counts, prior)
        return self._mixture(self._powers(counts), prior)

    def _mixture(self, likelihoods: Iterable[Exact], prior: sp.Expr | None) -> sp.Expr:
        """No prior means equal weights."""
        weights = [1] * len(self.experts) if prior is None else prior
        return expression(total(w * f for w, f in zip(weights, likelihoods, strict=True)))

    def step_ratios(self, sample: Sample, start: int) -> list[sp.Expr]:
        weights, ratios = [fmpq(1)] * len(self.experts), []
        for step, (outcome, row) in enumerate(self.forecasts(sample)):
            if step >= start:
                peaks = [largest(w * f[x] for w, f in zip(weights, row, strict=True)) for x in range(self.outcomes)]
                ratios.append(expression(total(peaks) / largest(weights)))
            weights = [w * f[outcome] for w, f in zip(weights, row, strict=True)]
            if isinstance(leader := largest(weights), fmpq):  # keeps the leader's arithmetic small
                weights = [weight / leader for weight in weights]
        return ratios

    def walk(self, given: Sample, steps: int) -> Walk:
        if any(map(_is_function, self.experts)):
            return super().walk(given, steps)
        pairs = {x: (self._indicator(x), sp.S.One) for x in self.alphabet}
        return TotalsWalk(list(pairs.values()), [pairs[x] for x in given], self._peak, steps)

    def _peak(self, counts: tuple[sp.Expr, ...], length: int) -> sp.Expr:
        return expression(largest(self._powers(counts)))

    def _powers(self, counts: tuple[sp.Expr, ...]) -> list[Exact]:
        """The likelihoods of experts that ignore the past."""
        return [product(p**count for p, count in zip(f, counts, strict=True)) for f in self.experts]


def _is_function(expert: Any) -> bool:
    return callable(expert) and not isinstance(expert, sp.Basic)  # a SymPy symbol may be callable too


def _is_list(value: Any) -> bool:
    unordered = isinstance(value, str | Mapping | set | frozenset)
    return isinstance(value, Iterable) and not unordered and getattr(value, "shape", None) != ()


@dataclass(frozen=True)
class ArbitraryClass(NumberedClass, IndependentClass):
    """Any i.i.d. class on the outcomes 0, ..., outcomes - 1: M of each type is a free positive symbol.

    >>> ArbitraryClass(2).max_likelihood([1, 0, 1])
    M_1_2
    """

    outcomes: int = 2
    saturated = False

    def __post_init__(self) -> None:
        self._set_outcomes(self.outcomes)

    def statistic_of(self, outcome: Outcome) -> tuple[sp.Expr, ...]:
        return self._indicator(outcome)

    def carrier_of(self, outcome: Outcome) -> sp.Expr:
        return sp.S.One

    def peak(self, total: tuple[sp.Expr, ...], length: int) -> sp.Expr:
        if not all(count.is_Integer for count in total):
            raise UnableError("An arbitrary class has one symbol for each type, so its counts must be numbers.")
        return sp.Symbol("_".join(["M", *map(str, total)]), positive=True) if length else sp.S.One

    def max_likelihood(self, sequence: Any) -> sp.Expr:
        tally = Counter(self.read(sequence))
        return self.peak(tuple(sp.Integer(tally[letter]) for letter in self.alphabet), tally.total())

    def marginal(self, sample: Sample, prior: sp.Expr | None) -> sp.Expr:
        raise InputError("An arbitrary class has no parameters to mix over. Use SNML or NML.")
