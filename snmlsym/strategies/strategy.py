"""What all strategies share."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from itertools import product
from typing import Any

import sympy as sp

from snmlsym.balls import for_users, shielded
from snmlsym.balls.quiet import unprompted
from snmlsym.counting.classes import ExpertClass, Outcome, Sample
from snmlsym.counting.numbers import Exact, expression, quick, settle, to_ball
from snmlsym.counting.walks import Walk
from snmlsym.errors import InputError, LimitError, SnmlsymError, UnableError
from snmlsym.strategies.inputs import divisor, is_unbounded, read_class, read_horizon, tidy
from snmlsym.strategies.paths import Steps, heaviest_paths
from snmlsym.text import abridged_repr

MAX_HORIZON = 10**6
MAX_HORIZONS = 20_000
MAX_SYMBOLIC_STEPS = 100


@dataclass(frozen=True, repr=False)
class WorstCase:
    """The largest regret at one horizon, and the outcomes after the prefix that attain it.

    If sequences agree to 60 digits but are not proved to tie, the regret holds their Max, and `sequence` is one.
    """

    regret: sp.Expr
    _spell: Callable[[], Sample] = field(repr=False, compare=False)  # thousands of horizons need not all be spelled
    __repr__ = abridged_repr

    def __post_init__(self) -> None:
        object.__setattr__(self, "regret", shielded(self.regret))

    @property
    def sequence(self) -> Sample:
        return self._spell()


@dataclass(frozen=True, repr=False)
class Strategy(ABC):
    """A way to give probabilities to sequences, measured against the class of experts `family`."""

    family: ExpertClass
    __repr__ = abridged_repr

    def __post_init__(self) -> None:
        read_class(self.family)

    @for_users
    def prob(self, sequence: Any, given: Any = ()) -> sp.Expr:
        """The probability or density of `sequence` after the prefix `given`."""
        sample, start = self._read(sequence, given)
        return tidy(self.family, self._prob(sample, start), sample)

    @for_users
    def predict(self, given: Any = ()) -> sp.Expr:
        """The probability or density of the next outcome, as an expression in the outcome symbol."""
        family, prefix = self.family, self.family.read(given)
        if len(prefix) < family.context:
            raise InputError(f"The first {family.context} outcomes are context and are not predicted: give them.")
        symbols = _parts(family.variable)
        if any(part.has(*symbols) for outcome in prefix for part in _parts(outcome)):
            raise InputError(f"{family.variable} stands for the next outcome. Use other symbols in `given`.")
        if family.alphabet is None:
            sample = (*prefix, family.variable)
            formula = tidy(family, self._prob(sample, len(prefix)), sample)
            for outcome in family.holes(formula):
                with suppress(SnmlsymError):
                    formula = sp.Piecewise((self.prob([outcome], prefix), sp.Eq(*symbols, outcome)), (formula, True))
            return formula
        cases = [
            (tidy(family, chance, prefix), sp.And(*map(sp.Eq, symbols, _parts(letter))))
            for letter, chance in zip(family.alphabet, self._next(prefix), strict=True)
        ]
        return sp.Piecewise(*cases, (0, True))

    @for_users
    def regret(self, sequence: Any, given: Any = ()) -> sp.Expr:
        """log M(given, sequence) - log prob(sequence | given), in nats."""
        sample, start = self._read(sequence, given)
        best = self.family.max_likelihood(sample)
        if best == 0:
            raise InputError("Every expert gives this sequence probability 0, so it has no regret.")
        ratio = self._regret_ratio(sample, start, best)
        possible = self.family.where_possible(sample)  # M may have cancelled from the ratio
        return possible * sp.oo if is_unbounded(ratio) else logarithm(tidy(self.family, possible * ratio, sample))

    @unprompted()
    def worst_case(self, n: Any, given: Any = ()) -> WorstCase:
        """The largest regret over all continuations of `given` to n outcomes, certified.

        >>> from snmlsym import SNML, families
        >>> worst = SNML(families.bernoulli()).worst_case(3)
        >>> worst.regret, worst.sequence
        (log(80/27), (0, 1, 0))
        """
        prefix = self.family.read(given)
        horizon = _whole_horizon(n, max(len(prefix), self.family.context), MAX_HORIZON)
        return self._worst_cases(prefix, range(horizon, horizon + 1))[horizon]

    @unprompted()
    def worst_cases(self, up_to: Any, given: Any = ()) -> dict[int, WorstCase]:
        """`worst_case` for each horizon at which something is predicted, with the work shared between them."""
        prefix = self.family.read(given)
        start = max(len(prefix), self.family.context)
        horizons = range(start + 1, _whole_horizon(up_to, start, start + MAX_HORIZONS) + 1)
        return self._worst_cases(prefix, horizons) if horizons else {}

    @for_users
    def joint(self, n: Any, given: Any = ()) -> sp.Expr:
        """A formula for the joint density of the outcomes after `given` up to number n, which may be a symbol."""
        prefix = self.family.read(given)
        horizon = read_horizon(n, len(prefix))
        return self.family.joint_formula(self._formula_name(horizon), horizon, prefix)

    @for_users
    def conditional(self, n: Any) -> sp.Expr:
        """A formula for the density of outcome number n, which may be a symbol, after those before it."""
        horizon = read_horizon(n, 1)
        return self.family.conditional_formula(self._formula_name(horizon), horizon)

    def _read(self, sequence: Any, given: Any) -> tuple[Sample, int]:
        """The whole sample, and the position of its first predicted outcome."""
        prefix = self.family.read(given)
        sample = prefix + self.family.read(sequence)
        if len(sample) < self.family.context:
            raise InputError(f"The first {self.family.context} outcomes are context: give at least that many.")
        return sample, max(len(prefix), self.family.context)

    @abstractmethod
    def _prob(self, sample: Sample, start: int) -> sp.Expr:
        """The probability of sample[start:] after sample[:start]."""

    def _next(self, prefix: Sample) -> list[sp.Expr]:
        """The probability of each letter of a finite alphabet."""
        return [self._prob((*prefix, letter), len(prefix)) for letter in self.family.alphabet or ()]

    def _regret_ratio(self, sample: Sample, start: int, best: sp.Expr) -> sp.Expr:
        """The exponential of the regret, where `best` is M(sample)."""
        return best / self._prob(sample, start)

    def _worst_cases(self, prefix: Sample, horizons: range) -> dict[int, WorstCase]:
        family = self.family
        if family.alphabet is None:
            return {n: self._constant_regret(prefix, n) for n in horizons}
        start = max(len(prefix), family.context)
        lengths, columns = range(horizons.start - start, horizons.stop - start), []
        # Where the prefix leaves the context open, the context is part of the worst case.
        for context in product(family.alphabet, repeat=start - len(prefix)):
            whole, lead = prefix + context, family.path_of(context) or ""
            probe = whole + family.alphabet[:2][: lengths[-1]]
            if family.max_likelihood(probe).free_symbols or self._prob(probe, start).free_symbols:
                return {n: self._constant_regret(prefix, n) for n in horizons}
            divisor(family.max_likelihood(whole), "The maximized likelihood", family, whole)
            columns.append([(ratio, lead + path) for ratio, path in self._worst_paths(whole, lengths)])
        found = map(settle, zip(*columns, strict=True))
        return {
            n: WorstCase(logarithm(expression(ratio)), partial(family.spell, path))
            for n, (ratio, path) in zip(horizons, found, strict=True)
        }

    def _constant_regret(self, prefix: Sample, horizon: int) -> WorstCase:
        """Where no search is possible, the worst case is known if the regret of symbolic outcomes is free of them."""
        if horizon - len(prefix) <= MAX_SYMBOLIC_STEPS:
            sequence = self._any_sequence(prefix, horizon)
            with suppress(UnableError, *([InputError] if self.family.alphabet else [])):
                regret = self.regret(sequence, prefix)
                if not regret.has(*sp.flatten(sequence)):
                    return WorstCase(regret, partial(tuple, sequence))
        raise UnableError(
            "The worst case needs a finite alphabet with no symbol left open, or a regret that is shown to be the same "
            f"for all sequences (up to {MAX_SYMBOLIC_STEPS} outcomes). Use `regret` on a sequence, or NML."
        )

    def _any_sequence(self, prefix: Sample, horizon: int) -> Sample:
        """New symbols for the outcomes after the prefix."""
        taken = {symbol.name for symbol in sp.Tuple(*prefix).free_symbols}

        def numbered(symbol: sp.Symbol, position: int) -> sp.Symbol:
            name = f"{symbol.name}_{position}"
            return (sp.Dummy if name in taken else sp.Symbol)(name, **symbol.assumptions0)

        variable = self.family.variable
        rows = (tuple(numbered(s, t + 1) for s in _parts(variable)) for t in range(len(prefix), horizon))
        return tuple(row if isinstance(variable, tuple) else row[0] for row in rows)

    def _worst_paths(self, prefix: Sample, lengths: range) -> Iterator[tuple[Exact, str]]:
        """For each number of further outcomes, the largest exp(regret) and a path that has it."""
        walk = self.family.walk(prefix, lengths[-1])
        for path in heaviest_paths(walk, lengths, self._steps(walk, prefix)):
            yield self._path_ratio(prefix, path), path

    def _steps(self, walk: Walk, prefix: Sample) -> Steps:
        """exp(regret) as a product over the steps of a path: M of its end, over each prediction."""

        def factors(state: int, path: str) -> list[Exact]:
            chances = self._next(prefix + self.family.spell(path))
            return [c / quick(p) if p != 0 else 0 for c, p in zip(walk.carriers, chances, strict=True)]

        return Steps(lambda state, path: list(map(to_ball, factors(state, path))), factors, with_peak=True, cost=1000)

    def _path_ratio(self, prefix: Sample, path: str) -> Exact:
        sample = prefix + self.family.spell(path)
        best = self.family.max_likelihood(sample)
        return quick(tidy(self.family, self._regret_ratio(sample, len(prefix), best), sample)) if best != 0 else 0

    def _formula_name(self, horizon: sp.Expr) -> str:
        raise UnableError("Formulas in n are derived for SNML, NML and the Jeffreys prior. Use `prob` or `predict`.")


def _whole_horizon(n: Any, at_least: int, at_most: int) -> int:
    if not (horizon := read_horizon(n, at_least)).is_Integer:
        raise InputError("The worst case needs a number for the horizon. For NML and a symbol, use log(shtarkov(...)).")
    if horizon > at_most:
        raise LimitError(f"This goes to a horizon of {at_most:,}. For NML on K free letters, use log_complexity(n, K).")
    return int(horizon)


def logarithm(ratio: sp.Expr) -> sp.Expr:
    # To learn the sign of a huge integer, SymPy may test whether it is prime.
    return sp.log(ratio, evaluate=not (ratio.is_Rational and ratio.p.bit_length() > 1000))


def _parts(outcome: Outcome) -> tuple[sp.Expr, ...]:
    return outcome if isinstance(outcome, tuple) else (outcome,)
