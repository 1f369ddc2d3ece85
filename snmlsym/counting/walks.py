"""Sequences on a finite alphabet, merged into states that decide the maximized likelihood: their types.

A path is a string whose character i stands for letter i of the alphabet. A state is an integer.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from math import lcm
from typing import Any

import sympy as sp
from flint import arb, arb_poly, fmpq

from snmlsym.balls import Peak
from snmlsym.counting.numbers import Deferred, Exact, expression, product, quick, to_ball, total
from snmlsym.errors import LimitError, UnableError
from snmlsym.text import plain

MAX_WORK = 5 * 10**7  # additions of one letter to one state; about 15 seconds
MAX_STATES = 2 * 10**6  # at one length
MAX_DEGREE = 2 * 10**5
WRITTEN_PEAKS = 50  # states whose M has no formula
_WRITTEN_SUM = 10**5  # states times outcomes; a larger sum is left unevaluated


class Walk(ABC):
    """The types of all continuations of one prefix by up to `steps` outcomes. The prefix itself is state 0."""

    steps: int
    carriers: Sequence[Exact]  # one for each letter

    @abstractmethod
    def successors(self, state: int) -> Sequence[int]:
        """The state after each letter."""

    @abstractmethod
    def peak(self, state: int, step: int) -> Exact:
        """M of the prefix and any path of `step` letters to this state, divided by the carriers along the path."""

    def peak_ball(self, state: int, step: int) -> arb:
        return to_ball(self.peak(state, step))

    def check(self, step: int, size: int, growth: int, cost: int = 1, final_cost: int = 0) -> None:
        """Refuse as soon as the layers so far show that the whole walk is past the limit."""
        left = self.steps - step
        final = size + max(growth, 0) * left
        work = (size * step // 4 + (size + final) * left // 2) * len(self.carriers) * cost + final * final_cost
        if work > MAX_WORK or final > MAX_STATES:
            raise LimitError(
                f"{self.steps} further outcomes have too many types to go through. Use a shorter horizon, "
                "or `regret` on the sequences that you care about."
            )

    def layers(self, cost: int = 1, final_cost: int = 0) -> Iterator[dict[int, str]]:
        """For each length from 0 on, a path to each state. The costs are the caller's, per edge and per last state."""
        layer, letters = {0: ""}, [chr(letter) for letter in range(len(self.carriers))]
        for step in range(1, self.steps + 1):
            yield layer
            size, successors = len(layer), self.successors
            layer = {new: path + x for old, path in layer.items() for new, x in zip(successors(old), letters)}  # noqa: B905
            self.check(step, len(layer), len(layer) - size, cost, final_cost)
        yield layer

    def normalizer(self) -> sp.Expr:
        """The sum of M over all continuations."""
        layer, scale = self._weights
        return expression(total(weight * self.peak(state, self.steps) for state, weight in layer.items()) / scale)

    @cached_property
    def _weights(self) -> tuple[dict[int, int], fmpq]:
        """For each last state, the sum of the carriers over the paths to it, times a common denominator."""
        # Python's integers are quicker than flint's at this size.
        scale = lcm(*(int(carrier.q) for carrier in self.carriers))
        carriers = [int(carrier * scale) for carrier in self.carriers]
        layer = {0: 1}
        for step in range(1, self.steps + 1):
            following: dict[int, int] = {}
            for state, weight in layer.items():
                for new, carrier in zip(self.successors(state), carriers):  # noqa: B905
                    following[new] = following.get(new, 0) + weight * carrier
            self.check(step, len(following), len(following) - len(layer), final_cost=50 + self.steps**2 // 300)
            layer = following
        return layer, fmpq(scale) ** self.steps


class TotalsWalk(Walk):
    """A walk on the sum of a statistic, for M = carrier(x_1)...carrier(x_t) peak(sum of the statistic, t).

    The statistics lie in a lattice whose axes are their irrational parts, such as 1 and log 2, so a state is a
    vector of integers, written as the digits of one integer. Irrational parts of the carriers get axes too.
    """

    def __init__(
        self,
        letters: Sequence[tuple[tuple[sp.Expr, ...], sp.Expr]],
        prefix: Sequence[tuple[tuple[sp.Expr, ...], sp.Expr]],
        peak: Callable[[tuple[sp.Expr, ...], Any], sp.Expr],
        steps: int,
    ) -> None:
        """`letters` and `prefix` hold pairs of a statistic and a carrier."""
        self.steps, self._peak, self._length, width = steps, peak, len(prefix), len(letters[0][0])
        self._origin = [total(statistic[i] for statistic, _ in prefix) for i in range(width)]
        self._factor = product(carrier for _, carrier in prefix)
        self.carriers, vectors = [], []
        for statistic, carrier in letters:
            rational, rest = carrier.as_coeff_Mul(rational=True)
            self.carriers.append(quick(rational))
            vector: dict[tuple[int | None, sp.Expr], sp.Expr] = {
                (i, unit): c for i, part in enumerate(statistic) for unit, c in part.as_coefficients_dict().items()
            }
            vectors.append(vector | ({} if rest == 1 else {(None, rest): sp.S.One}))
        self._axes, self._moves, place = [], [0] * len(letters), 1
        for index, unit in dict.fromkeys(axis for vector in vectors for axis in vector):
            values = [fmpq(quick(vector.get((index, unit), 0))) for vector in vectors]
            lowest, scale = min(values), lcm(*(int(value.q) for value in values))
            digits = [int((value - lowest) * scale) for value in values]
            self._moves = [move + place * digit for move, digit in zip(self._moves, digits, strict=True)]
            radix = max(digits) * steps + 1
            self._axes.append((index, quick(unit), lowest, scale, radix))
            place *= radix

    def __repr__(self) -> str:
        return repr(
            (
                self.formula,
                self._axes,
                self._moves,
                self.carriers,
                self._origin,
                self._length,
                self.steps,
                plain(expression(self._factor)),
            )
        )

    def successors(self, state: int) -> list[int]:
        return [state + move for move in self._moves]

    def _locate(self, state: int, step: int) -> tuple[list[Exact], Exact]:
        """The sum of the statistic, and the carriers that are not in `carriers`."""
        sums, factor = self._origin.copy(), self._factor
        for index, unit, lowest, scale, radix in self._axes:
            state, digit = divmod(state, radix)
            amount = lowest * step + fmpq(digit, scale)
            if index is None:
                factor = factor * unit ** int(amount)
            else:
                sums[index] = sums[index] + unit * amount
        return sums, factor

    def peak(self, state: int, step: int) -> Exact:
        sums, factor = self._locate(state, step)
        length = self._length + step
        return factor * quick(self._peak(tuple(map(expression, sums)), length) if length else 1)

    @cached_property
    def formula(self) -> tuple[sp.Expr, tuple[sp.Symbol, ...]] | None:
        """The peak in symbols for the sums and the length, which is far cheaper to enclose than its exact values."""
        sums = [sp.Symbol(f"_sum{i}", real=True) for i in range(len(self._origin))]
        length = sp.Symbol("_length", integer=True, positive=True)
        try:
            return self._peak(tuple(sums), length), (*sums, length)
        except UnableError:
            return None

    @property
    def is_implicit(self) -> bool:
        return self.formula is not None and self.formula[0].has(Peak)

    @property
    def is_numeric(self) -> bool:
        """Whether no constant or outcome is left symbolic."""
        if self.formula and self.formula[0].free_symbols - set(self.formula[1]):
            return False
        return not any(expression(self.peak(state, 1)).free_symbols for state in self.successors(0))

    def peak_ball(self, state: int, step: int) -> arb:
        sums, factor = self._locate(state, step)
        if self.formula and self._length + step:
            point = [to_ball(value) if isinstance(value, sp.Expr) else value for value in sums]
            value = to_ball(factor) * to_ball(*self.formula, [*point, self._length + step])
            if value > 0:
                return value
        return super().peak_ball(state, step)  # a boundary at which the formula is 0/0

    def normalizer(self) -> sp.Expr:
        degree = max(self._moves) * self.steps
        is_large = self.steps > 10 and degree * (self._length + self.steps) > _WRITTEN_SUM and degree <= MAX_DEGREE
        if self.steps > 1 and degree > WRITTEN_PEAKS and self.is_implicit:
            is_large = degree <= MAX_DEGREE or len(self._weights[0]) > WRITTEN_PEAKS
        if is_large and self.formula and self.is_numeric:
            return Deferred(f"sum of M over {self.steps} more outcomes", TotalsWalk._normalizer_ball, self)
        return super().normalizer()

    def _normalizer_ball(self) -> arb:
        """The states are the exponents in (Σ carrier z^move)^steps, and their weights are its coefficients."""
        if max(self._moves) * self.steps > MAX_DEGREE:
            layer, scale = self._weights
            return sum(weight * self.peak_ball(state, self.steps) for state, weight in layer.items()) / scale
        one_step = sum(
            arb_poly([carrier]).left_shift(move) for move, carrier in zip(self._moves, self.carriers, strict=True)
        )
        weights = enumerate((one_step**self.steps).coeffs())
        return sum(weight * self.peak_ball(state, self.steps) for state, weight in weights if not weight.is_zero())


def step_ball(walk: Walk, path: str) -> arb:
    """The product of the step ratios along a path."""
    carriers, state, peak, value = list(map(to_ball, walk.carriers)), 0, walk.peak_ball(0, 0), arb(1)
    for step, letter in enumerate(map(ord, path), 1):
        states = walk.successors(state)
        peaks = [walk.peak_ball(new, step) for new in states]
        value *= sum(carrier * new for carrier, new in zip(carriers, peaks, strict=True)) / peak
        state, peak = states[letter], peaks[letter]
    return value


class SequenceWalk(Walk):
    """The walk that merges nothing, for classes in which the order of the outcomes matters."""

    def __init__(self, letters: int, likelihood: Callable[[str], Exact], steps: int) -> None:
        self.steps, self.carriers, self._likelihood = steps, [fmpq(1)] * letters, likelihood
        if letters ** min(steps, 64) > 2**16:
            raise LimitError(
                f"These experts depend on the past, so all {letters}^{steps} sequences count, and the limit is 65,536. "
                "Use a shorter horizon, or `regret` on the sequences that you care about."
            )

    def successors(self, state: int) -> range:
        return range(state * len(self.carriers), (state + 1) * len(self.carriers))

    def peak(self, state: int, step: int) -> Exact:
        base = len(self.carriers)
        return self._likelihood("".join(chr(state // base**place % base) for place in reversed(range(step))))
