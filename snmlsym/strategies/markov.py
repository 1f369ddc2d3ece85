"""The class of Markov chains. It lives beside the strategies because a general prior needs the integrator."""

from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import sympy as sp

from snmlsym.counting import multinomial
from snmlsym.counting.chains import ChainWalk, contexts
from snmlsym.counting.classes import Sample
from snmlsym.counting.experts import NumberedClass
from snmlsym.counting.numbers import expression, product
from snmlsym.errors import InputError, LimitError, UnableError
from snmlsym.text import exact, plain

MAX_TRANSITIONS = 2**16


@dataclass(frozen=True)
class Markov(NumberedClass):
    """The chains of that order over 0, ..., outcomes - 1. The first `order` outcomes are context, not predicted.

    >>> from snmlsym import Bayes, shtarkov
    >>> chains = Markov(2, 1)
    >>> shtarkov(chains, 5, given=[0])
    34681/6912
    >>> Bayes(chains, chains.dirichlet(0.5)).prob([1], given=[0, 1, 0])
    3/4
    """

    outcomes: int
    order: int

    def __post_init__(self) -> None:
        self._set_outcomes(self.outcomes)
        object.__setattr__(self, "order", multinomial.whole(self.order, "The order", 0))
        if self.outcomes ** min(self.order + 1, 64) > MAX_TRANSITIONS:
            raise LimitError(f"outcomes^(order + 1) may be at most {MAX_TRANSITIONS:,}. Use a lower order.")

    @property
    def context(self) -> int:  # type: ignore[override]
        return self.order

    @cached_property
    def transitions(self) -> dict[tuple[int, ...], tuple[sp.Expr, ...]]:
        """For each context the probabilities of the outcomes: p_0_1_1 is that of 1 after 0, 1."""
        rows = {}
        for index in range(self.outcomes**self.order):
            context = tuple(index // self.outcomes**place % self.outcomes for place in reversed(range(self.order)))
            names = ("_".join(map(str, ("p", *context, outcome))) for outcome in range(1, self.outcomes))
            free = [sp.Symbol(name, positive=True) for name in names]
            rows[context] = (1 - sp.Add(*free), *free)
        return rows

    @property
    def parameters(self) -> tuple[sp.Symbol, ...]:
        """The symbols in which a prior is written. Outcome 0 has the probability that they leave."""
        return tuple(symbol for row in self.transitions.values() for symbol in row[1:])

    def dirichlet(self, alpha: Any) -> sp.Expr:
        """The prior Π p^(alpha - 1) over all transitions, whose mixture is the add-alpha rule in each context."""
        alpha = exact(alpha)
        if alpha.is_nonnegative is False or alpha.is_infinite:
            raise InputError(f"alpha must be a number, 0 or more, or a symbol, not {plain(alpha)}.")
        return sp.Mul(*(chance ** (alpha - 1) for row in self.transitions.values() for chance in row))

    def prior(self, prior: Any) -> sp.Expr:
        prior, own = exact(prior), {symbol.name: symbol for symbol in self.parameters}
        # A namesake with other assumptions is the same parameter.
        prior = prior.xreplace({s: own[s.name] for s in prior.free_symbols if s.name in own})
        constants = prior.free_symbols - set(own.values())
        if strangers := [s for s in constants if s.name.startswith("p_") or not s.is_positive]:
            raise InputError(
                f"The prior holds {min(map(str, strangers))}, which is neither a positive constant nor one of the "
                f"parameters {', '.join(list(own)[:4])}, ... Use `.parameters` or `.dirichlet(alpha)`."
            )
        if not isinstance(prior, sp.Expr) or prior.is_infinite or not self._is_nonnegative(prior) or prior == 0:
            raise InputError("The prior must be finite, nonnegative and not zero. Write it as a sum of such terms.")
        return prior

    def _is_nonnegative(self, prior: sp.Expr) -> bool:
        """Proved with each row written as positive weights over their sum."""
        powers, rest = self._split(prior)
        if not rest.is_nonnegative:
            for row in self.transitions.values():
                weights = [sp.Dummy(positive=True) for _ in row]
                rest = rest.xreplace({p: w / sum(weights) for p, w in zip(row[1:], weights[1:], strict=True)})
            rest = rest.replace(lambda node: node.is_Add, sp.factor)
        return all(power.is_real for power in powers.values()) and bool(rest.is_nonnegative)

    def _split(self, prior: sp.Expr) -> tuple[dict[sp.Expr, sp.Expr], sp.Expr]:
        """The prior as powers of the transition probabilities, times a rest."""
        powers = {chance: sp.S.Zero for row in self.transitions.values() for chance in row}
        parameters, rest = set(self.parameters), []
        for factor in sp.Mul.make_args(prior):
            base, exponent = factor.as_base_exp()
            if base in powers and not exponent.free_symbols & parameters:
                powers[base] += exponent
            else:
                rest.append(factor)
        return powers, sp.Mul(*rest)

    def counts(self, path: str) -> tuple[int, ...]:
        """How often each transition occurs, context by context."""
        counts = [0] * self.outcomes ** (self.order + 1)
        for context, letter in zip(contexts(path, self.outcomes, self.order), path[self.order :], strict=False):
            counts[context * self.outcomes + ord(letter)] += 1
        return tuple(counts)

    def multinomial_counts(self, sample: Sample) -> tuple[int, ...] | None:
        return None if self.order else self.counts(self._path(sample))

    def _path(self, sample: Sample) -> str:
        return self.path_of(sample) or ""

    def _row(self, counts: tuple[Any, ...], context: int) -> tuple[Any, ...]:
        return counts[context * self.outcomes : (context + 1) * self.outcomes]

    def max_likelihood(self, sequence: Any) -> sp.Expr:
        path = self._path(self.read(sequence))
        counts, visited = self.counts(path), set(contexts(path, self.outcomes, self.order))
        return expression(product(multinomial.max_likelihood(self._row(counts, context)) for context in visited))

    def walk(self, given: Sample, steps: int) -> ChainWalk:
        *_, last = contexts(path := self._path(given), self.outcomes, self.order)
        return ChainWalk(self.outcomes, self.counts(path), last, steps)

    def normalizer(self, horizon: sp.Expr, given: Sample) -> sp.Expr:
        if (counts := self.multinomial_counts(given)) and horizon.is_Integer:
            return multinomial.continuation_sum(counts, int(horizon) - len(given))
        if len(given) < self.order and self.order > 1:
            raise InputError(f"The normalizer depends on the first {self.order} outcomes. Pass them as `given`.")
        # A context of one outcome can be relabelled as 0.
        return super().normalizer(horizon, given or self.alphabet[: self.order])

    def step_product(self, sample: Sample, start: int) -> sp.Expr:
        """A step ratio involves only the current context, so each context contributes as an i.i.d. class does."""
        path, followers = self._path(sample), defaultdict(list)
        for context, letter in zip(
            contexts(path[start - self.order :], self.outcomes, self.order), path[start:], strict=False
        ):
            followers[context].append(letter)
        counts = self.counts(path[:start])
        return expression(
            product(
                multinomial.step_product(self._row(counts, c), "".join(letters)) for c, letters in followers.items()
            )
        )

    def marginal(self, sample: Sample, prior: sp.Expr | None) -> sp.Expr:
        return self._integral(tuple(map(sp.Integer, self.counts(self._path(sample)))), prior)

    def type_marginal(self, counts: tuple[sp.Expr, ...], prior: sp.Expr | None) -> sp.Expr:
        if prior is not None and any(self._split(term)[1].has(*self.parameters) for term in sp.Add.make_args(prior)):
            raise UnableError("Only sums of Dirichlet priors have a marginal in terms of counts.")
        return self._integral(counts, prior)

    def _integral(self, counts: tuple[sp.Expr, ...], prior: sp.Expr | None) -> sp.Expr:
        if prior is None:
            raise InputError(
                "Bayes needs an explicit prior on Markov chains. For the add-1/2 rule, which is not this class's "
                "Jeffreys prior, use Bayes(chains, chains.dirichlet(0.5))."
            )
        terms = sp.Add.make_args(prior)
        if len(terms) > 1 and all(map(self._is_nonnegative, terms)):
            return sp.Add(*(self._integral(counts, term) for term in terms))
        powers, rest = self._split(prior)
        factors, integrand, limits, tangled = [], rest, [], rest.free_symbols
        for context, row in enumerate(self.transitions.values()):
            shapes = [count + powers[p] + 1 for count, p in zip(self._row(counts, context), row, strict=True)]
            if tangled.intersection(row[1:]):
                integrand *= sp.Mul(*(p ** (shape - 1) for p, shape in zip(row, shapes, strict=True)))
                limits += [(p, 0, 1 - sp.Add(*row[index + 1 :])) for index, p in enumerate(row[1:], 1)]
            elif any(shape.is_nonpositive for shape in shapes):
                return sp.oo
            elif all(shape.is_positive for shape in shapes):  # Dirichlet's integral
                factors += [*map(sp.gamma, shapes), 1 / sp.gamma(sp.Add(*shapes))]
            else:
                raise UnableError("The marginal may diverge. Write the prior's exponents as positive symbols minus 1.")
        if limits:
            from snmlsym.search import integrate

            integrand = integrate(integrand, *limits)
        return expression(product([integrand, *factors]))

    def prefix_advice(self, prior: sp.Expr | None = None) -> str:
        return "An improper prior needs a prefix in which the transitions where it diverges all occur."
