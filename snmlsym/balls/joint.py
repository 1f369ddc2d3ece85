"""A(η) with its means and covariances, for several statistics that are analytic on a closed interval.

One quadrature rule serves all η near a point of a grid. It is centred on the mean there, so that little cancels.
"""

from functools import lru_cache, partial
from itertools import chain, combinations_with_replacement
from math import prod
from typing import NamedTuple

import sympy as sp
from flint import acb, acb_mat, acb_poly, arb, arb_mat, ctx, fmpq

from ..errors import UnableError
from .discs import Disc, bound_of, centre_of
from .newton import Vector, dot
from .programs import RULES, Point, evaluate, symbols_of
from .quadrature import GUARD, attempt, magnitude
from .rules import Panel
from .series import Series
from .values import NAN, ONE, ZERO, Value, ball, exp, is_wide, log, power, spread
from .vouched import JointTransform, Twice

FEW_BITS = 40  # on discs and wide balls, which only bound an integrand
MOST_PANELS, STEEPEST = 400, 2**30

Key = tuple[int, ...]  # the statistics in a product, or the parameters in a derivative


class Stretch(NamedTuple):
    """h and T: on a disc through the ends of a panel, on one around its ellipse, and weighted at its nodes."""

    near: Vector
    far: Vector
    nodes: list[Vector]
    error: arb  # of the rule, for a function that is at most 1 on the far disc


class Miss(NamedTuple):
    """A bound on what a rule misses of h exp(centre · T) on one panel, and balls that hold T - mean for that bound."""

    error: arb
    gaps: Vector

    def at(self, steps: Vector) -> arb:
        """The same for a moment of order up to 2, at the centre plus these steps."""
        return self.error * bound_of(exp(dot(steps, self.gaps))) * (1 + sum(gap.abs_upper() for gap in self.gaps)) ** 2


class Rule(NamedTuple):
    """Each node has a row of gaps T - mean, and a column of its weight times their products."""

    mean: Vector
    mass: arb
    gaps: arb_mat
    weights: arb_mat
    misses: list[Miss]

    def moments(self, steps: Vector) -> Vector:
        if not (error := sum(miss.at(steps) for miss in self.misses)) * 2**16 < self.mass:
            return [NAN] * self.weights.nrows()
        if disc := next((step for step in steps if isinstance(step, Disc)), None):
            degree = disc.degree
            polys = [Disc((disc * ZERO + step).flat(), degree).poly for step in steps]
            exponents = acb_mat(self.gaps) * acb_mat([[poly[k] for k in range(degree + 1)] for poly in polys])
            terms = [Disc(acb_poly(row), degree).exp().flat() for row in exponents.tolist()]
            rows = acb_mat(self.weights) * acb_mat([[term[k] for k in range(degree + 1)] for term in terms])
            sums, like = [Disc(acb_poly(row), degree) for row in rows.tolist()], acb(0)
        else:
            matrix = acb_mat if isinstance(like := sum(steps := list(map(ball, steps))), acb) else arb_mat
            exponents = (self.gaps * matrix([[step] for step in steps])).entries()
            sums = (self.weights * matrix(len(exponents), 1, [exponent.exp() for exponent in exponents])).entries()
        return [total + spread(error, like) for total in sums]


class Joint:
    """For `Lambda(x, (h, *T))` between two finite ends."""

    def __init__(self, curve: sp.Lambda, low: sp.Expr, high: sp.Expr) -> None:
        self.share = sp.Dummy("u", real=True)
        carrier, *statistics = curve(low + (high - low) * self.share)
        self.parts = carrier * (high - low), *statistics
        self.keys = [key for k in range(3) for key in combinations_with_replacement(range(len(statistics)), k)]
        _, *columns = zip(*(self._at(arb(k) / 17) for k in range(18)), strict=True)
        self.widths = [arb(max(map(float, column)) - min(map(float, column))) for column in columns]
        self.last: tuple[int, Vector, dict[Key, Value]] = 0, [], {}
        for name in "_rule", "_stretch":
            setattr(self, name, lru_cache(1024)(getattr(self, name)))

    def _at(self, share: Value) -> Vector:
        return [attempt(partial(evaluate, part), {self.share: share}) for part in self.parts]

    def __call__(self, naturals: Vector) -> dict[Key, Value]:
        """The last answer is kept, since one evaluation asks for each derivative in turn."""
        bits, before, _ = self.last
        if bits != ctx.prec or any(one is not other for one, other in zip(naturals, before, strict=True)):
            self.last = ctx.prec, naturals, self._cumulants(naturals)
        return self.last[2]

    def _cumulants(self, naturals: Vector) -> dict[Key, Value]:
        if not all(not isinstance(part, Series) and abs(ball(part)) < STEEPEST for part in naturals):
            return dict.fromkeys(self.keys, NAN)
        middles = [centre_of(part).mid() for part in naturals]
        # A steep tilt has a narrow peak, on which a longer step changes as little.
        octave = max(int(magnitude(1 + dot(list(map(abs, middles)), self.widths))) // 2, 2)
        units = tuple(fmpq(2) ** (octave - int(magnitude(width))) for width in self.widths)
        centre = tuple((at.fmpq() / unit + fmpq(1, 2)).floor() * unit for at, unit in zip(middles, units, strict=True))
        rule = self._rule(centre, units, FEW_BITS if any(map(is_wide, naturals)) else ctx.prec - 16, ctx.prec)
        mass, *moments = rule.moments([part - origin for part, origin in zip(naturals, centre, strict=True)])
        found: dict[Key, Value] = {(): log(mass) + dot(naturals, rule.mean)}
        inverse = power(mass, -ONE)
        shares = {key: moment * inverse for key, moment in zip(self.keys[1:], moments, strict=True)}
        for key, share in shares.items():
            found[key] = share - shares[key[:1]] * shares[key[1:]] if key[1:] else share + rule.mean[key[0]]
        return found

    def _stretch(self, low: fmpq, high: fmpq, bits: int, working: int) -> Stretch:
        points, error = Panel(low, high, False).rule(2 * bits // 3 + 20)
        nodes = [[ball(h) * weight, *map(ball, rest)] for x, weight in points for h, *rest in [self._at(x)]]
        middle, radius = arb((low + high) / 2), arb((high - low) / 2)
        return Stretch(
            self._at(Disc.around(middle, radius)), self._at(Disc.around(middle, radius * 5 / 3)), nodes, error
        )

    def _rule(self, centre: tuple[fmpq, ...], units: tuple[fmpq, ...], bits: int, working: int) -> Rule:
        """Panels are halved until each is negligible or well served, within a unit of the centre."""
        waiting, tilt, steps = [(ZERO, ONE)], list(centre), [arb(0, unit / 2) for unit in units]
        kept: list[Vector] = []
        bounds: list[tuple[arb, Vector]] = []
        while waiting:
            if len(bounds) + len(waiting) > MOST_PANELS:
                raise UnableError("The normalizer needs too many panels.")
            stretches = [self._stretch(*ends, bits, working) for ends in waiting]
            tilted = [[[h * dot(tilt, t).exp(), *t] for h, *t in stretch.nodes] for stretch in stretches]
            weights, *columns = map(list, zip(*kept, *chain(*tilted), strict=True))
            mass = sum(weights)
            mean, halves = [(dot(weights, column) / mass).mid() for column in columns], []
            for (low, high), stretch, nodes in zip(waiting, stretches, tilted, strict=True):
                for (h, *t), share, used in (stretch.near, high - low, []), (stretch.far, stretch.error, nodes):
                    bound = bound_of(h * exp(dot(tilt, t))) * share, list(map(ball, t))
                    if _miss(*bound, mean).at(steps) * 2**bits < mass:
                        bounds.append(bound)
                        kept += used
                        break
                else:
                    halves += [(low, (low + high) / 2), ((low + high) / 2, high)]
            waiting = halves
        scale, gaps = exp(-dot(tilt, mean)), [[t - m for t, m in zip(row[1:], mean, strict=True)] for row in kept]
        rows = [
            [row[0] * scale * prod(gap[k] for k in key) for row, gap in zip(kept, gaps, strict=True)]
            for key in self.keys
        ]
        return Rule(
            mean, mass * scale, arb_mat(gaps), arb_mat(rows), [_miss(error * scale, t, mean) for error, t in bounds]
        )


def _miss(error: arb, statistics: Vector, mean: Vector) -> Miss:
    return Miss(error, [t - m for t, m in zip(statistics, mean, strict=True)])


_joint = lru_cache(maxsize=32)(Joint)


def _joint_transform(node: JointTransform, point: Point, exact: bool) -> Value:
    key, naturals, family = node.args
    if symbols_of(family):
        return NAN
    return _joint(*family)([evaluate(part, point) for part in naturals])[tuple(map(int, key))]


def _twice(node: Twice, point: Point, exact: bool) -> Value:
    """A formula is far quicker for a narrow peak. Near a wall it cancels, or its estimate runs off to infinity."""
    found = attempt(partial(evaluate, node.args[1]), point)
    is_rough = any(is_wide(point[symbol]) for symbol in symbols_of(node))
    is_good = ball(found).is_finite() and (is_rough or ball(found).rad() * 2 ** (ctx.prec - GUARD // 2) < 1)
    return found if is_good else evaluate(node.args[0], point)


RULES.update({JointTransform: _joint_transform, Twice: _twice})
