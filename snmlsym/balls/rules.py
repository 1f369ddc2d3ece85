"""Nodes and weights for a sum or integral over one panel, with the error for a function that is bounded by 1.

A function bounded by M on the ellipse of size R is within 2 M R**-d / (R - 1) of a polynomial of degree d (Bernstein).
"""

from functools import lru_cache
from math import factorial
from typing import NamedTuple

from flint import acb, arb, arb_poly, arb_series, ctx, fmpq, fmpq_poly

from .values import ZERO, Value
from .working import precision

Nodes = list[tuple[arb, arb]]  # each with its weight


@lru_cache(maxsize=256)
def _gauss(n: int, bits: int) -> Nodes:
    half = [arb.legendre_p_root(n, k, weight=True) for k in range(n // 2)]
    return half + [(-x, w) for x, w in reversed(half)]


def _weighted(moments: list[Value]) -> Nodes:
    """Weights at the Gauss nodes that give the powers 0, 1, ... these totals."""
    n = len(moments)
    legendre = arb_poly(fmpq_poly.legendre_p(n))
    # The total of (P(z) - P(y)) / (z - y) over y, which at a root of P is P'(z) times that of Lagrange's polynomial.
    above, below = (legendre * arb_poly(moments[::-1])).right_shift(n), legendre.derivative()
    return [(x, above(x) / below(x)) for x, _ in _gauss(n, ctx.prec)]


@lru_cache(maxsize=256)
def _summation(n: int, length: int, bits: int) -> Nodes:
    """For twice the mean over the midpoints of equal cells."""
    ends = [fmpq_poly.bernoulli_poly(k + 1)(fmpq(1 + length, 2)) for k in range(0, n, 2)]
    with precision(bits + 3 * n):
        return _weighted([ZERO if k % 2 else 2 * ends[k // 2] / (k + 1) * fmpq(2, length) ** (k + 1) for k in range(n)])


@lru_cache(maxsize=256)
def _harmonic(n: int, low: fmpq, high: fmpq, bits: int) -> Nodes:
    """For the sum of p(y) / (radius k) over low <= k < high, where log k = centre + radius y.

    The sum of exp(s y) / k generates the moments, and is a difference of Hurwitz's zeta function.
    """
    with precision(bits + n * (6 + high.height_bits().bit_length())):
        (centre, radius), ctx.cap = Panel(low, high, True, True).span, n
        s = arb_series([0, 1 / radius], prec=n)
        sums = ((1 - s).zeta(arb(low), deflate=True) - (1 - s).zeta(arb(high), deflate=True)) * (-centre * s).exp()
        return _weighted([sums[k] * factorial(k) / radius for k in range(n)])


class Panel(NamedTuple):
    """The range [low, high), or its integers. If it is logarithmic, the bounded function is x f(x), of log x."""

    low: fmpq
    high: fmpq
    discrete: bool
    is_logarithmic: bool = False
    ellipse: int = 3  # the sum of its half axes, in units of the radius

    @property
    def span(self) -> tuple[Value, Value]:
        """The centre and the radius. A plain sum's panel is centred on its integers."""
        if self.is_logarithmic:
            return arb(self.low * self.high).log() / 2, arb(self.high / self.low).log() / 2
        return (self.low + self.high - int(self.discrete)) / 2, (self.high - self.low) / 2

    @property
    def width(self) -> Value:
        """The total if the function is 1, or more. A sum of 1 / k exceeds the integral by at most its first term."""
        return 2 * self.span[1] + (1 / self.low if self.is_logarithmic and self.discrete else 0)

    def box(self) -> acb:
        """A rectangle around the ellipse."""
        (centre, radius), size = self.span, fmpq(self.ellipse)
        major, minor = (arb(0, (size + side / size) / 2 * radius) for side in (1, -1))
        return acb(centre + major, minor)

    def rule(self, degree: int) -> tuple[Nodes, arb]:
        """Nodes and weights for f that are exact up to at least that degree, and their error."""
        (centre, radius), n = self.span, degree + 1 if self.discrete else degree // 2 + 1
        n += -n % max(2, 1 << max(n.bit_length() - 3, 0))  # few sizes, so that rules are reused
        if not self.discrete:
            plain = _gauss(n, ctx.prec)
        elif self.is_logarithmic:
            plain = _harmonic(n, self.low, self.high, ctx.prec)
        else:
            plain = _summation(n, int((self.high - self.low).p), ctx.prec)
        distance = arb(2) / (self.ellipse - 1) / arb(self.ellipse) ** (n - 1 if self.discrete else 2 * n - 1)
        nodes = [(centre + radius * y, w * radius) for y, w in plain]
        error = distance * (self.width + sum(abs(w) for _, w in nodes))
        return [(x := v.exp(), w * x) for v, w in nodes] if self.is_logarithmic else nodes, error
