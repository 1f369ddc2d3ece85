"""Sums of p(k) exp(-t (k + c)²) over the counts, for a polynomial p and a t so small that the terms are too many.

Euler's summation gives the integral and a series in t. After n derivatives, its rest is at most 4 / (2π)**n times the
integral of the size of the next, and Cauchy's estimate bounds that.
"""

from functools import lru_cache
from math import factorial
from typing import NamedTuple

import sympy as sp
from flint import arb, ctx, fmpq, fmpq_poly

from .programs import rational
from .series import Series
from .tables import X
from .values import HALF, NAN, ZERO, Value, ball, exp, power, sign, spread

MOST_SHIFT = 64


class Theta(NamedTuple):
    """The statistic is scale u² + offset at u = X + shift, and the carrier has these coefficients in u."""

    scale: fmpq
    offset: fmpq
    shift: fmpq
    carrier: tuple[fmpq, ...]

    def total(self, rate: Value, bits: int) -> Value:
        """With exp(rate statistic). It is nan unless t is small, and near the positive axis."""
        t = rate * -self.scale
        size, whole = abs(z := ball(t)).upper(), int(self.shift.floor())
        secant, is_right = (1, sign(t) == 1) if isinstance(z, arb) else (4, 3 * z.real > abs(z.imag))
        if not (size * bits < 1 and is_right):
            return NAN
        length = t.horizon.length // 2 if isinstance(t, Series) else 1
        while not (parts := _expansion(self, length, secant, ctx.prec))[2] * size**length * 2**bits < 1:
            if (length := 2 * length) > bits:
                return NAN
        (integrals, series, rest), root = parts, power(t, -HALF)
        total = _at(integrals, root) * root + _at([*series[:-1], series[-1] + spread(rest, z)], t)
        for k in range(min(whole, 0), max(whole, 0)):  # the expansion is for a shift in [0, 1)
            u = self.shift - whole + k
            total += exp(t * -(u * u)) * (fmpq_poly(list(self.carrier))(u) * (1 if whole < 0 else -1))
        return total * exp(rate * self.offset) if self.offset else total


@lru_cache(maxsize=256)
def theta(carrier: sp.Expr, statistics: sp.Tuple) -> Theta | None:
    """For functions of X."""
    weight, energy = (f.as_poly(X) for f in (carrier, statistics[0])) if len(statistics) == 1 else (None, None)
    if not (
        weight and energy and energy.degree() == 2 and all(c.is_Rational for c in weight.coeffs() + energy.coeffs())
    ):
        return None
    shift = energy.nth(1) / energy.LC() / 2
    carrier = weight.to_field().shift(-shift).all_coeffs()[::-1]
    shape = Theta(rational(energy.LC()), rational(energy.eval(-shift)), rational(shift), tuple(map(rational, carrier)))
    return shape if abs(shift) <= MOST_SHIFT else None


def _at(coefficients: list[arb], z: Value) -> Value:
    """From the top, which on a disc keeps a large power in the exponent."""
    total = coefficients[-1]
    for c in reversed(coefficients[:-1]):
        total = z * total + c if not c.is_zero() else z * total
    return total


@lru_cache(maxsize=1024)
def _expansion(shape: Theta, length: int, secant: int, bits: int) -> tuple[list[arb], list[arb], arb]:
    """The coefficients of t**(-(j + 1) / 2) and of t**m, and a bound on the rest over |t|**length."""
    phase, weights = shape.shift - shape.shift.floor(), list(enumerate(shape.carrier))

    def coefficient(m: int) -> fmpq:
        zetas = (-weight * fmpq_poly.bernoulli_poly(n := j + 2 * m + 1)(phase) / n for j, weight in weights)
        return sum(zetas, ZERO) * fmpq((-1) ** m, factorial(m))

    return (
        [weight * arb.gamma_fmpq(fmpq(j + 1, 2)) / 2 for j, weight in weights],
        [arb(coefficient(m)) for m in range(length + 1)],
        sum((abs(weight) * _rest(j, j + 2 * length + 1, arb(secant)) for j, weight in weights), arb(0)),
    )


def _rest(j: int, n: int, s: arb) -> arb:
    """For the carrier u**j, n derivatives, and |t| = 1 <= s Re t. Within r of a real v, let w = (v - rs) / √s. Then
    |exp(-t z²)| is at most exp(r² + r²s - w²), and |z|**j at most (r + rs + j√s)**j exp|w|."""
    r = (n / (2 + 2 * s)).sqrt()
    mass = (r + r * s + j * s.sqrt()) ** j * 4 * s.sqrt()  # exp(|w| - w²) has an integral below 4
    return 4 * mass * arb.fac_ui(n) * (r * r * (1 + s)).exp() / (2 * arb.pi() * r) ** n
