"""The slope of the regret's second-order term, from values of the cumulant alone.

With the cumulants κ of the statistic, and indices raised by the inverse covariance, that term is
c = κ^{ij}_{ij} / 8 - κ^{ijk} κ_{ijk} / 6. The κ are derivatives of A in η. They come from forward differences with a
tiny step, so A may hold any function that has real values.
"""

from functools import lru_cache, reduce
from itertools import combinations_with_replacement, product
from math import factorial

import sympy as sp
from flint import arb, arb_mat, ctx

from ..errors import UnableError
from .newton import dot
from .programs import RULES, Point, constant, evaluate
from .quadrature import GUARD
from .values import Value, ball
from .vouched import Drift, SmoothDrift
from .working import precision

ORDER = 5
_MARGIN, _STRIDE = 24, 80  # bits that the contractions tend to lose; coarse goals let requests share one table
Tensor = list[arb]  # flat, with the first index slowest


def _norm(matrix: arb_mat) -> arb:
    return reduce(arb.max, (sum(map(abs, row), arb(0)).upper() for row in matrix.tolist()))


def _inverse(matrix: arb_mat) -> arb_mat:
    try:
        return matrix.inv()
    except ZeroDivisionError:
        raise UnableError("The family is not seen to be of full rank at this parameter.") from None


class _Chart:
    """A as a function of η, near one parameter. There θ - Y (η(θ) - target) contracts by 1/2, which inverts η."""

    def __init__(self, family: sp.Lambda, centre: sp.Tuple, reach: sp.Expr) -> None:
        self.theta, self.cumulant, self.natural = family.variables, family.expr[0], family.expr[1:]
        self.centre = arb_mat([[constant(value)] for value in centre])
        self.origin, d = self._at(self.natural, self.centre), len(centre)
        slopes = [part.diff(theta) for part in self.natural for theta in self.theta]
        self.guess = _inverse(arb_mat(d, d, self._at(slopes, self.centre).entries())).mid()
        self.reach = ball(constant(reach))
        for _ in range(12):
            box = self.centre + arb_mat([[self.reach * arb(0, 1)]] * d)
            if _norm(self.guess * arb_mat(d, d, self._at(slopes, box).entries()) - self.guess**0) < 0.5:
                return
            self.reach /= 4
        raise UnableError("The natural parameter is not seen to be regular at this parameter.")

    def _at(self, exprs: list[sp.Expr], theta: arb_mat) -> arb_mat:
        point = dict(zip(self.theta, theta.entries(), strict=True))
        return arb_mat([[ball(evaluate(expr, point))] for expr in exprs])

    def __call__(self, axes: tuple[int, ...], step: arb) -> arb:
        """A, after a step in η along each of the axes."""
        d, theta = len(self.theta), self.centre.mid()
        target = self.origin + arb_mat([[axes.count(axis) * step] for axis in range(d)])
        for _ in range(ctx.prec):
            miss = self.guess * (self._at(self.natural, theta) - target)
            if not _norm(miss.mid()) > 4 * _norm(miss - miss.mid()) + _norm(theta) * arb(2) ** (8 - ctx.prec):
                break
            theta = (theta - miss).mid()
        theta += arb_mat([[2 * _norm(miss) * arb(0, 1)]] * d)
        return self._at([self.cumulant], theta)[0, 0] if _norm(theta - self.centre) < self.reach else arb.nan()

    def radius(self) -> arb:
        """Of a complex polydisc on which A changes by at most log 2.

        E exp(a max |T|) is at most the sum B of the moment generating function at ±a on the axes. By convexity,
        E exp(r Σ |T|) - 1 is then at most r d B / a.
        """
        a, d, level = (self.reach / _norm(self.guess) / 4).mid(), len(self.theta), self((), arb(0))
        bound = sum((self((axis,), step) - level).exp() for axis in range(d) for step in (a, -a))
        return (a / (2 * d * bound)).min(1).lower()


def _cumulants(family: sp.Lambda, centre: sp.Tuple, reach: sp.Expr, goal: int) -> list[Tensor]:
    """A difference is a mean of its derivative nearby, and Cauchy's estimate bounds the next derivative."""
    with precision(GUARD + _MARGIN):
        radius = _Chart(family, centre, reach).radius()
        if not radius > 0:
            raise UnableError("The cumulant has no finite bound near this parameter.")
        slope = ORDER * factorial(ORDER + 1) * (2 / radius) ** (ORDER + 1)
        bits = goal + int(slope.upper().ceil().unique_fmpz().bit_length())
    with precision(ORDER * bits + goal + GUARD):
        chart, step, axes = _Chart(family, centre, reach), arb(2) ** -bits, range(len(centre))
        orders = range(ORDER + 1)
        values = {moves: chart(moves, step) for k in orders for moves in combinations_with_replacement(axes, k)}
        for axis, k in product(axes, orders[1:]):  # Newton's table, in place and from the far end
            for moves in (moves for moves in reversed(values) if moves.count(axis) >= k):
                first = moves.index(axis)
                values[moves] = (values[moves] - values[moves[:first] + moves[first + 1 :]]) / step
    error = arb(0, arb(2) ** -goal)
    return [[values[tuple(sorted(index))] + error for index in product(axes, repeat=k)] for k in orders[1:]]


def _contracted(one: Tensor, other: Tensor, size: int) -> Tensor:
    """The sum over the leading indices of both, which take `size` values together."""
    left, right = (arb_mat(size, len(tensor) // size, tensor) for tensor in (one, other))
    return (left.transpose() * right).entries()


@lru_cache(maxsize=64)
def _gradient(family: sp.Lambda, centre: sp.Tuple, reach: sp.Expr, goal: int) -> tuple[Tensor, Tensor]:
    """The mean, and the gradient of c in it."""
    mean, second, third, fourth, fifth = _cumulants(family, centre, reach, goal)
    d = len(mean)
    inverse = _inverse(arb_mat(d, d, second)).entries()

    def raised(tensor: Tensor, count: int) -> Tensor:
        """With the leading indices raised, and moved to the end."""
        return _contracted(raised(tensor, count - 1), inverse, d) if count else tensor

    def traced(tensor: Tensor) -> Tensor:
        return _contracted(inverse, tensor, d**2)

    terms = zip(
        traced(traced(fifth)),
        _contracted(raised(traced(fourth), 2), third, d**2),
        _contracted(raised(third, 3), fourth, d**3),
        _contracted(_contracted(raised(third, 3), raised(third, 1), d**2), third, d**2),
        strict=True,
    )
    return mean, raised([a / 8 - b / 4 - c / 3 + e / 2 for a, b, c, e in terms], 1)


def _drift(node: Drift, point: Point, exact: bool) -> Value:
    statistic, *member = node.args
    goal = -(-(max(ctx.prec - GUARD, 0) + _MARGIN) // _STRIDE) * _STRIDE
    with precision(goal + GUARD):
        mean, gradient = _gradient(*member, goal)
    return dot(gradient, [evaluate(part, point) - average for part, average in zip(statistic, mean, strict=True)])


RULES[Drift] = _drift
RULES[SmoothDrift] = lambda node, point, exact: evaluate(node.args[1], point, exact)
