"""The digits of a `ShapesMarginal`, as an integral over r = a + b and the share p of the smaller shape.

The determinant in Jeffreys' prior cancels wherever a shape is small or large, so no ball shows its root to be analytic.
With g = 1 / ψ', it is ψ'(a) ψ'(b) ψ'(r) ab times the mean of g'' on the parallelogram that a and b span. On the wedge
2 |Im z| <= Re z + 1/8, both g'' and z² ψ'(z) have a positive real part. There the prior is a function of (r, p) over
r √(p (1 - p)) that is analytic and at most 6 √max(1, |r|). The tests check the inequalities that this takes.
"""

from functools import lru_cache, partial
from itertools import product
from math import frexp
from typing import NamedTuple

import sympy as sp
from flint import arb, arb_poly, ctx, fmpq

from ..errors import UnableError
from .bidiscs import Bidisc
from .confluent import by_method
from .planes import Cubature, Rectangle, Side
from .programs import RULES, constant
from .quadrature import GUARD, octaves
from .rules import Nodes, Panel
from .special import taylor_coefficients, taylor_rest
from .values import HALF, NAN, ONE, ZERO, ball, spread
from .vouched import ShapesMarginal
from .working import precision

APEX, ROOT_BOUND = fmpq(1, 8), 6
CELLS = 32  # of Taylor polynomials for ψ', in each octave


class Sample(NamedTuple):
    """The sums s and t in both orders, since either shape may be the smaller."""

    sums: tuple[tuple[arb, arb], ...]
    length: int
    rate: arb  # no binomial probability exceeds 1, so the likelihood is at most (r p (1 - p))^n exp(-rate r)


@lru_cache(maxsize=4096)
def _cell(index: int, octave: int, bits: int) -> tuple[arb, arb, arb_poly]:
    width, degree = arb(2) ** octave / (2 * CELLS), bits // CELLS.bit_length() + 1
    centre, radius = (index + HALF) * width, width * 9 / 16
    terms = taylor_coefficients(sp.polygamma, [ONE], centre, degree + 1)
    terms[-1] += spread(taylor_rest(sp.polygamma, [ONE], centre, radius, degree), centre)
    return centre, radius, arb_poly(terms)


def _trigamma(z: arb) -> arb:
    """Ten times quicker than Arb's, for many arguments."""
    mantissa, octave = frexp(min(float(z), 1e300))
    centre, radius, poly = _cell(int(2 * CELLS * mantissa), octave, ctx.prec)
    return poly(step) if abs(step := z - centre) < radius else arb(2).zeta(z)


def _shares(side: Side, degree: int, ellipse: int) -> tuple[Nodes, arb]:
    """From 0 on, the integrand is analytic over √p, and so even in that root. Gauss's rule in it has the same error."""
    nodes, error = Panel(*side, False, ellipse=ellipse).rule(degree)
    if side.low:
        return nodes, error
    roots, _ = Panel(-ONE, ONE, False).rule(4 * len(nodes) - 1)
    return [(side.high * t**2, 2 * side.high * t * w) for t, w in roots if t > 0], error


def _product_rule(box: Rectangle, degree: int, ellipse: int) -> tuple[arb, arb]:
    (sums, n, _), (across, along), total = box.f, box.sides, arb(0)
    (radii, one), (shares, other) = Panel(*across, False, ellipse=ellipse).rule(degree), _shares(along, degree, ellipse)
    for r, weight in radii:
        whole, slope, row = r.lgamma(), _trigamma(r), arb(0)
        for p, w in shares:
            b = r - (a := r * p)
            level, first, second = n * (whole - a.lgamma() - b.lgamma()), _trigamma(a), _trigamma(b)
            prior = (first * second - slope * (first + second)).sqrt()
            row += w * prior * sum((level + s * a + t * b).exp() for s, t in sums)
        total += weight * r * row
    return total, one * (along.high - along.low) + other * (across.high - across.low)


def _outer_bound(box: Rectangle) -> arb:
    """The log-likelihood is concave, so it lies below a tangent plane. At an open end of r, the rate bounds it."""
    (sums, n, rate), ((start, end), (low, high)) = box.f, box.sides
    mass = 2 * ROOT_BOUND * (arb(2 * high).sqrt() - arb(2 * low).sqrt())
    if start and end:
        a, b = (arb(start + end) * share / 4 for share in (low + high, 2 - low - high))
        level, whole = (a + b).lgamma() - a.lgamma() - b.lgamma(), (a + b).digamma()
        one, other, top = whole - a.digamma(), whole - b.digamma(), arb.neg_inf()
        for (s, t), r, p in product(sums, (start, end), (low, high)):
            u, v = r * p, r * (1 - p)
            top = top.max((n * (level + one * (u - a) + other * (v - b)) + s * u + t * v).upper())
        return 2 * mass * top.exp() * arb(max(end, ONE)).sqrt() * arb(end / start).log()
    mass *= 2 * arb(high * (1 - high)) ** n
    if end:
        return mass * arb(end) ** n / n if end <= 1 else NAN
    fall = rate * start - n
    return mass * arb(start) ** (n + HALF) * (-rate * start).exp() / fall if fall > 0 and start >= 1 else NAN


def _on_discs(box: Rectangle, radii: list[arb]) -> arb:
    """A bound where r and p are that near their middles. The shapes are linear in r and in r times the change of p."""
    (sums, n, _), (across, along) = box.f, box.sides
    middle, share = (arb(side.low + side.high) / 2 for side in box.sides)
    r, move = Bidisc.around(middle, radii[0], 0), Bidisc.around(arb(0), (middle + radii[0]) * radii[1], 1)
    a, b = r * share + move, r * (1 - share) - move
    shift = int(not (across.low and along.low))  # which takes the zeros of 1 / Γ out of the logarithm
    whole, first, second = ((z + fmpq(shift)).special(sp.loggamma, []) for z in (r, a, b))
    exponents = (Bidisc.of((whole - first - second) * fmpq(n) + a * s + b * t) for s, t in sums)
    most = sum((exponent.poly[0] + exponent.reach).upper().exp() for exponent in exponents)
    factors = (middle, radii[0], -ONE), (share, radii[1], -HALF * bool(along.low)), (1 - share, radii[1], -HALF)
    for centre, radius, power in factors:
        power += shift * n
        most *= (centre + radius if power >= 0 else centre - radius) ** power
    weight = ONE if along.low else 2 / arb(along.high).sqrt()  # the mean of 1 / √p
    return (most * weight * ROOT_BOUND * (middle + radii[0]).max(1).sqrt()).upper()


def _inner_bound(box: Rectangle, ellipse: fmpq, axes: tuple[int, ...] = (0, 1)) -> tuple[arb, bool]:
    """With one variable on its ellipse and the other real, which is all that a product rule's error asks for."""
    (_, end), halves, most = box.sides[0], [arb(high - low) / 2 for low, high in box.sides], arb(0)
    major, minor = ((ellipse + side / ellipse) / 2 for side in (1, -1))
    for axis in axes:
        # 1 - p is farther inside the wedge than p.
        depth = box.sides[axis].low + halves[axis] * (1 - arb(major**2 + 4 * minor**2).sqrt())
        if not depth * (end if axis else 1) + APEX > 0:
            return NAN, False
        most += _on_discs(box, [half * major if k == axis else half for k, half in enumerate(halves)])
    return most, most.is_finite()


class _Posterior(Cubature):
    outer_bound, inner_bound, rule = staticmethod(_outer_bound), staticmethod(_inner_bound), staticmethod(_product_rule)
    ellipse = fmpq(5, 2)  # around an octave, it fits the wedge


@lru_cache(maxsize=256)
def _marginal(data: sp.Tuple, goal: int) -> arb:
    s, t, n = ball(constant(data[0])), ball(constant(data[1])), int(data[2])
    rate = -n * ((s / n).exp() + (t / n).exp()).log()
    if not rate > 0:
        raise UnableError("The outcomes are too close together.")
    with precision(goal + GUARD + 2 * octaves(n / rate)):
        sample = Sample(((s, t), (t, s)), n, rate)
        return ball(_Posterior(goal).total([Rectangle(sample, (Side(ZERO, None), Side(ZERO, HALF)))]))


RULES[ShapesMarginal] = partial(by_method, _marginal)
