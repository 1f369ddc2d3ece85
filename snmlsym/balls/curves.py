"""A one-parameter exponential family, with a prefix and a horizon, in the terms that a mixture takes."""

from functools import cached_property
from typing import NamedTuple

import sympy as sp
from flint import arb, fmpq

from ..errors import UnableError
from .nodes import Peak
from .objectives import Objective
from .programs import constant, evaluate, formula
from .quadrature import GUARD, magnitude
from .values import Value, ball, divide
from .working import precision

LOST = (
    "NML has no digits this far ahead: the estimate could not be followed to an end of its range, as where a heavy "
    "tail is cut off. Use a horizon one step ahead, or keep the parameter away from that end."
)
_MEAN = sp.Dummy("mean", real=True)


class Member(NamedTuple):
    """The distribution at θ, which may be a disc, as the estimate of the samples with that mean."""

    theta: Value
    natural: Value
    cumulant: Value
    mean: Value

    def exponent(self, mean: Value) -> Value:
        """The log-likelihood per outcome. Among all members it is largest at the one with that mean."""
        return self.natural * mean - self.cumulant


def number(end: sp.Expr) -> arb:
    return arb(float(end)) if end.is_infinite else ball(constant(end))


class Curve:
    """For a prefix of `given` outcomes with the statistic's mean `mean`, and for `length` outcomes in all.

    L(θ) is the likelihood of a whole sample, and w(θ) that of its prefix, which is L(θ) with the rest integrated out.
    """

    theta, extra = sp.Dummy(), sp.S.Zero

    def __init__(self, data: sp.Tuple) -> None:
        curve, self.ends, hull, total, given, length = data
        (self.theta,), (natural, cumulant, self.extra, self.outflow) = curve.args
        self.weight = natural * total - given * cumulant + self.extra
        self._exponent = natural * _MEAN - cumulant
        self._natural = sp.Tuple(natural, natural.diff(self.theta))
        self._slopes = sp.Tuple(natural.diff(self.theta), natural.diff(self.theta, 2))
        self._cumulant = Objective(Peak(cumulant, (self.theta, *self.ends)))  # it bridges removable singularities
        self.mean, self.given, self.length = constant(total / max(given, 1)), int(given), int(length)
        self.hull = [number((total + (length - given) * end) / length) for end in hull]  # of the whole sample's mean

    def member(self, theta: Value) -> Member:
        natural, slope = evaluate(self._natural, {self.theta: theta})
        cumulant, (rise,), _ = self._cumulant.jet([theta], {}, range(2))
        return Member(theta, natural, cumulant, divide(rise, slope))

    def variance(self, member: Member) -> arb:
        """Of the statistic, which is the derivative of the mean by η."""
        slope, turn = evaluate(self._slopes, {self.theta: member.theta})
        return ball(self._cumulant.jet([member.theta], {}, range(2, 3))[2][0][0] - member.mean * turn) / slope**2

    @cached_property
    def _likelihood(self) -> Objective:
        return Objective(Peak(self._exponent, (self.theta, *self.ends)))

    def estimate(self, mean: arb) -> Member | None:
        """A member with about that mean."""
        found = self._likelihood.search({_MEAN: mean.mid()})
        return self.member(found[0].mid()) if found else None

    def mass(self, node: Member) -> arb:
        """w at the node."""
        return ball(node.exponent(self.mean) * self.given + evaluate(self.extra, {self.theta: node.theta})).exp()

    def ratio(self, node: Member, other: Member, mean: Value) -> Value:
        """L(node) / L(other), for samples with that mean."""
        return ((mean * (node.natural - other.natural) - (node.cumulant - other.cumulant)) * fmpq(self.length)).exp()

    def side(self, node: Member) -> int:
        """-1 or 1 if the mean of the node is below or above that of every sample."""
        return (node.mean > self.hull[1]) - (node.mean < self.hull[0])

    def is_reached(self, one: Member, other: Member) -> bool:
        """Whether a sample's mean may lie between theirs."""
        return abs(self.side(one) + self.side(other)) < 2

    def rise(self, last: Member, end: sp.Expr) -> arb:
        """A bound on the rise of L from there to the end, integrated over the samples, beyond the prefix's estimate."""
        limits = self.theta, formula(last.theta.fmpq()), end
        closeness = magnitude(last.theta / (last.theta - number(end))) if end.is_finite else 0
        with precision(int(max(closeness - GUARD // 2, 4)) + GUARD):
            return abs(constant(sp.Integral(self.outflow, limits)))

    def lost(self) -> arb:
        """What a range that is shorter than `ends` takes from the normalizer."""
        return arb(0)

    def top(self) -> arb:
        """Near the estimate of the prefix."""
        if (top := Objective(Peak(self.weight, (self.theta, *self.ends))).search({})) is None:
            raise UnableError("The prefix has no estimate inside the range.")
        return top[0].mid()
