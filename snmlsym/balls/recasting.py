"""The same `Peak` in terms that suit the place of its stationary point."""

from collections.abc import Hashable
from functools import lru_cache

import sympy as sp
from flint import arb

from .far import point_at, tail_of
from .newton import Vector
from .nodes import Peak
from .objectives import objective_of
from .parts import highest_power
from .programs import Point, constant, evaluate
from .values import ball
from .working import precision

MOST_EXPANDED = 12


@lru_cache(maxsize=256)
def _logarithmic(node: Peak, side: int) -> Peak:
    """In terms of the logarithm of the distance from the lower end, or for side -1 the upper."""
    (theta, *ends), s = node.limits[0], sp.Dummy(real=True)
    return Peak(
        node.function.xreplace({theta: ends[side < 0] + side * sp.exp(s)}), (s, -sp.oo, sp.log(ends[1] - ends[0]))
    )


def tamed(node: Peak, start: Vector) -> tuple[Peak, Vector]:
    """Where the mean grows exponentially, an estimate near an end nears it as fast, which no polynomial can follow."""
    objective = objective_of(node)
    for side, end in zip((1, -1), objective.ends(*objective.thetas), strict=True):
        if end is not None and abs(start[0] - end) < 0.25:
            return _logarithmic(node, side), [abs(start[0] - end).log().mid()]
    return node, start


def from_ends(node: Peak, place: Point, near: float) -> tuple[Peak, Point]:
    """In terms of the distances from the ends that the place is near, which rounding would lose."""
    f, limits = node.function, list(node.limits)
    for index, (theta, low, high) in enumerate(node.limits):
        for inward, end in (1, low), (-1, high):
            if end.is_finite and end != 0 and (distance := abs(place[theta] - constant(end))) < near:
                gap = sp.Dummy(positive=True)
                f, limits[index] = _expanded(f.xreplace({theta: end + inward * gap}), gap), (gap, 0, high - low)
                place = place | {gap: distance}
                break
    return Peak(f, *limits), place


def _expanded(f: sp.Expr, gap: sp.Symbol) -> sp.Expr:
    """With the polynomials under logarithms multiplied out, so that their terms cancel exactly."""
    inner = (part.args[0] for part in f.atoms(sp.log) if part.has(gap))
    return f.xreplace({g: g.expand() for g in inner if g.is_polynomial() and highest_power(g, gap) <= MOST_EXPANDED})


def _balanced(node: Peak, place: Point) -> Peak:
    """With the logarithms of positive variables taken out of those of sums that they dominate, and out of poles of
    the gamma function. They may cancel, which a series in powers of log x would never show."""
    positive = {theta for theta, low, _ in node.limits if low.is_nonnegative}

    def split(term: sp.Expr) -> tuple[sp.Expr, sp.Expr]:
        """Its powers of those variables, and their logarithm."""
        powers = [
            (b, e) for b, e in (g.as_base_exp() for g in sp.Mul.make_args(term)) if b in positive and e.is_Integer
        ]
        return sp.Mul(*(b**e for b, e in powers)), sp.Add(*(e * sp.log(b) for b, e in powers))

    sums, poles = {}, {}
    for part in (part for part in node.function.atoms(sp.log) if part.free_symbols <= set(place)):
        if (g := part.args[0]).is_Add and len(g.free_symbols & positive) > 1:
            factor, logarithm = split(max(g.args, key=lambda term: abs(ball(evaluate(term, place))).mid()))
            sums[part] = logarithm + sp.log(sp.Add(*(term / factor for term in g.args)))
        elif isinstance(g, sp.gamma) and (z := g.args[0]) in positive and place[z] < 1:
            poles[part] = sp.log(sp.gamma(z + 1)) - sp.log(z)
    return Peak(node.function.xreplace(sums | poles), *node.limits) if sums else node


@lru_cache(maxsize=256)
def _recast(node: Peak) -> dict[Hashable, Peak]:
    return {}


def for_tail(node: Peak, point: Point) -> Peak:
    """For a point of real series."""
    if len(node.limits) == 1 and all(end == 0 or end.is_infinite for end in node.limits[0][1:]):
        return node
    if (tail := tail_of(point)) not in (known := _recast(node)):
        with precision(512):
            place = objective_of(node).located(point_at(point, arb(2) ** 96))
            known[tail] = _balanced(*from_ends(node, place, 0.4)) if place else node
    return known[tail]
