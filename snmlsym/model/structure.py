"""What the checker has established about the shape of a family."""

from collections.abc import Iterable, Sequence
from itertools import permutations
from typing import NamedTuple

import sympy as sp
from sympy.utilities.iterables import connected_components

from snmlsym.exact import Region, Variable, symbols_of
from snmlsym.exact.large import exponential, substituted
from snmlsym.exact.normalizers import INDEX

Vector = tuple[sp.Expr, ...]


def dot(left: Vector, right: Vector) -> sp.Expr:
    return sp.Add(*(one * other for one, other in zip(left, right, strict=True)))


def tied_groups(symbols: Sequence[sp.Symbol], parts: Iterable[sp.Basic]) -> list[list[sp.Symbol]]:
    """The symbols in the smallest groups such that no part holds symbols of two."""
    ties = [pair for part in parts for pair in permutations(symbols_of(part) & {*symbols}, 2)]
    return connected_components((list(symbols), ties))


class Form(NamedTuple):
    """On its support the density is carrier(x) exp(natural(θ) · statistic(x) - cumulant(θ))."""

    carrier: sp.Expr
    statistic: Vector
    natural: Vector
    cumulant: sp.Expr

    def exponent(self, total: Vector, length: sp.Expr) -> sp.Expr:
        """The log-likelihood of a sample, less its carriers."""
        return dot(self.natural, total) - length * self.cumulant


def along(outcome: Variable, carrier: sp.Expr, *statistic: sp.Expr) -> sp.Tuple:
    """`(Lambda(x, (h, *T)), low, high)`, as the nodes of `balls` take a family on one interval."""
    return sp.Tuple(sp.Lambda(INDEX, sp.Tuple(carrier, *statistic).xreplace({outcome.symbol: INDEX})), *outcome[1:3])


class Information(NamedTuple):
    """The Fisher information, and Jeffreys' prior, the root of its determinant."""

    fisher: tuple[Vector, ...]
    jeffreys: sp.Expr
    mean: Vector | None = None  # of the statistic, in a full exponential family
    regular: bool = False  # the natural parameter's Jacobian is nowhere singular


class End(NamedTuple):
    """An end of a one-parameter range. `side` is the way the mean moves on nearing it; unknown limits are None."""

    upper: bool
    side: int
    natural: sp.Expr
    mean: sp.Expr | None
    cumulant: sp.Expr | None

    @property
    def clamps(self) -> bool:
        """Whether samples with a mean beyond this end have their estimate here."""
        return self.cumulant is not None

    def likelihood(self, total: sp.Expr, length: sp.Expr) -> sp.Expr:
        """At an end that clamps, less the carriers."""
        return exponential(self.natural * total - length * self.cumulant)


class Means(NamedTuple):
    """A convex open set of values that the mean of the statistic takes, after the constants."""

    symbols: tuple[sp.Symbol, ...]
    region: Region
    ends: tuple[End, ...] = ()

    @property
    def covers(self) -> bool:
        """Whether its closure holds the mean statistic of every sample."""
        return not any(end.clamps for end in self.ends)

    @property
    def wall(self) -> End | None:
        """The end that holds the estimate of every sample with a large mean."""
        return next((end for end in self.ends if end.clamps and end.side > 0), None)


class Weight(NamedTuple):
    """The carrier's convolution has `density` where the sum of the statistics, `total`, runs over `ranges`."""

    total: Vector
    ranges: Region
    density: sp.Expr

    @classmethod
    def along(cls, total: Variable, density: sp.Expr) -> "Weight":
        return cls((total.symbol,), Region([total]), density)


class Convolution(NamedTuple):
    """The carrier's `length`-fold convolution has `density` on the range of `total`."""

    length: Variable
    total: Variable
    density: sp.Expr

    def of(self, steps: sp.Expr, total: sp.Symbol) -> Weight:
        names = {self.length.symbol: steps, self.total.symbol: total}
        return Weight.along(self.total.substituted(names), substituted(self.density, names))


class Face(NamedTuple):
    """Where natural parameter `axis` ends, on that `side`. The other statistic's `mean` fixes the rest."""

    axis: int
    side: int
    mean: Variable
    conjugate: sp.Expr  # the largest log-likelihood per outcome on the face
    edge: sp.Expr  # the mean of statistic `axis` there; a sample's that is beyond it has its estimate on the face
    bound: sp.Expr | None = None  # a formula for a value beyond the edge, if that is left as a sum
