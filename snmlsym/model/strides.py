"""Outcomes that go in steps, such as 0, 2, 4, ... A model counts the steps, so that its runs of integers have no gaps.

An outcome and its index are one-to-one under counting measure, so both have the same probabilities and verdicts.
"""

from collections.abc import Collection
from itertools import permutations
from typing import NamedTuple

import sympy as sp

from snmlsym.exact import Variable
from snmlsym.text.sets import AS_RANGE

_WHOLE = sp.Dummy(integer=True)


class Stride(NamedTuple):
    """outcome = origin + step * index, where `members` is the set that was declared for the outcome."""

    outcome: sp.Symbol
    origin: sp.Expr
    step: sp.Expr
    index: sp.Symbol
    members: sp.Range

    @classmethod
    def along(cls, outcome: sp.Symbol, members: sp.Range, index: sp.Symbol) -> "Stride":
        start, stop, step = members.args
        return cls(outcome, *((stop - step, -step) if start.is_infinite else (start, step)), index, members)

    @property
    def indices(self) -> sp.Range:
        start, stop, step = self.members.args
        if start.is_infinite or stop.is_infinite:
            return sp.Range(sp.oo)
        share, whole = ((stop - start) / step).as_coeff_Add()  # a model refuses an end that is not whole
        return sp.Range(whole + sp.ceiling(share))

    def outcome_at(self, index: sp.Expr) -> sp.Expr:
        return self.origin + self.step * index

    def index_of(self, outcome: sp.Expr) -> sp.Expr:
        return (outcome - self.origin) / self.step

    def span(self, indices: Variable) -> Variable:
        """A run of integers that holds the outcomes with these indices."""
        outcome, *ends = map(self.outcome_at, indices[:3])
        return Variable.integers(outcome, *ends[:: sp.sign(self.step)])

    def restated(self, expr: sp.Basic) -> sp.Basic:
        """In the index. While that is known to be whole, SymPy simplifies such factors as (-1)**x."""
        return expr.subs(self.outcome, self.outcome_at(_WHOLE)).xreplace({_WHOLE: self.index})


def needs_index(members: sp.Set, constants: Collection[sp.Symbol]) -> bool:
    """Whether a set goes in steps from a known origin, and is no list of numbers."""
    if not (isinstance(members, sp.Range) and members.step.is_Integer and abs(members.step) > 1):
        return False
    origin = members.stop if members.start.is_infinite else members.start
    return origin.free_symbols <= set(constants) and not all(end.is_Integer for end in members.args)


def without_gaps(density: sp.Expr, x: sp.Symbol, members: sp.Set) -> sp.Set:
    """The set of x, less the even or the odd counts if a factor such as 1 + (-1)**x is zero at those."""
    run = AS_RANGE.get(members, members)
    alternates = density.has(sp.cos, sp.sin, sp.Mod) or any(power.base == -1 for power in density.atoms(sp.Pow))
    if alternates and isinstance(run, sp.Range) and run.start.is_Integer and run.stop is sp.oo and run.step == 1:
        for gap, start in permutations((run.start, run.start + 1)):
            if density.subs(x, gap + 2 * _WHOLE) == 0:
                return sp.Range(start, sp.oo, 2)
    return members
