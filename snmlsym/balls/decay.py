"""A bound on the characteristic function of a statistic at high frequencies, by integration by parts.

Where T' does not vanish, the integral of p exp(iωT) is at most the values of p / T' at the two ends and its variation,
over ω. The rest of the support adds at most its mass.
"""

from functools import lru_cache

import sympy as sp
from flint import arb, fmpq

from .curves import number
from .pieces import inside
from .programs import constant, evaluate
from .quadrature import GUARD, Part, Quadrature
from .values import ONE, ZERO, ball
from .working import precision

BITS, OCTAVES = 16, 24


@lru_cache(maxsize=64)
def _parts(branch: sp.Tuple, tilt: sp.Expr) -> tuple[sp.Expr, sp.Expr, sp.Expr]:
    """p, p / T' and the size of its derivative."""
    carrier, statistic = branch[0].expr
    density, (x,) = carrier * sp.exp(tilt * statistic), branch[0].variables
    ratio = density / statistic.diff(x)
    return (
        density,
        ratio,
        density * sp.Abs(sp.Add(*(f.diff(x) / f for f in sp.Mul.make_args(ratio))) / statistic.diff(x)),
    )


def _places(low: sp.Expr, high: sp.Expr) -> list[fmpq]:
    """Points between the ends, at distances from each that grow by a factor."""
    middle, found = arb(ball(constant(inside(low, high))).mid()), []
    for side, end in (-1, low), (1, high):
        factors = (arb(2) ** fmpq(k, 2) for k in range(2 * OCTAVES))
        if end.is_infinite:
            found += [middle + side * (factor - 1) for factor in factors]
        else:
            found += [constant(end) + (middle - constant(end)) / factor for factor in factors]
    places = {place.mid().fmpq() for place in found}  # rounding may have moved some beyond an end
    return sorted(place for place in places if number(low) < arb(place) < number(high))


def _integral(f: sp.Expr, x: sp.Symbol, low: fmpq, high: fmpq, bits: int) -> arb:
    whole = Part(lambda u, exact=False: evaluate(f, {x: u * (high - low) + low}), ZERO, ONE, False)
    return Quadrature(bits, arb(0)).total([whole]) * (high - low)


@precision(BITS + GUARD)
def largest_wave(branches: sp.Tuple, tilt: sp.Expr, total: arb, frequency: arb) -> arb:
    """From that frequency on. A branch is `(Lambda(x, (h, T)), low, high)`, and `total` the mass of h exp(tilt T)."""
    gain = arb(0)
    for branch in branches:
        (x,), (density, ratio, slope) = branch[0].variables, _parts(branch, tilt)
        rows = ((z, *(ball(evaluate(f, {x: arb(z)})) for f in (density, slope))) for z in _places(*branch[1:]))
        if (good := [z for z, p, rise in rows if p * 2**60 > total and rise < p * frequency])[1:]:
            ends = good[0], good[-1]
            variation = _integral(slope, x, *ends, 3) + sum(abs(ball(evaluate(ratio, {x: arb(z)}))) for z in ends)
            gain += (_integral(density, x, *ends, BITS) - variation / frequency).max(0)
    return (1 - gain / total).upper() if gain.is_finite() else arb(1)
