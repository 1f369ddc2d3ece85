"""Crude bounds on a double integral towards its infinite and singular ends.

On a sector, x and y are constants times powers of u and v, which run from 1 up to their extents. A function is enclosed
there by monomials with ball coefficients, and its integral is bounded term by term.
"""

from collections.abc import Iterable
from fractions import Fraction
from functools import cached_property, lru_cache, partial
from math import ceil
from operator import add, sub
from typing import Any

import sympy as sp
from flint import arb, fmpq

from .envelopes import Envelope
from .expansions import Coefficients, at_infinity, at_pole, exp_coefficients, log_coefficients, power_coefficients
from .programs import Point
from .special import special, taylor_coefficients
from .values import NAN, ONE, UNIT, ZERO, Model, Value, ball, is_integer, is_zero, log, power, sign

Powers = tuple[Any, ...]  # of u, v, 1 + log u and 1 + log v, as integers or fractions. The last two are whole.
Extents = tuple[fmpq | None, ...]  # None is infinite
Rays = tuple[tuple[int, int], tuple[int, int]]
UNITY, LOGARITHMS = (0, 0, 0, 0), ((0, 0, 1, 0), (0, 0, 0, 1))


def _rational(number: int | Fraction) -> fmpq:
    return fmpq(number.numerator, number.denominator)


def _range(i: int | Fraction, k: int, extent: fmpq | None) -> arb:
    """A ball around u**i (1 + log u)**k for 1 <= u <= extent."""
    a = arb(_rational(i))
    if extent is not None:
        return arb(1).union(arb(extent) ** a) * arb(1).union((1 + arb(extent).log()) ** k)
    if i > 0 or i == 0 and k >= 0:
        return arb(1) if i == k == 0 else NAN
    return UNIT * ((k / -a) ** k * (-a - k).exp() if k > -i else 1)  # the top is where 1 + log u = k / -i


def _mass(i: int | Fraction, k: int, extent: fmpq | None) -> arb:
    """A bound on its integral against du / u. The infinite one comes by parts."""
    if extent is not None:
        return _range(i, k, extent).upper() * arb(extent).log()
    return (1 + (k and k * _mass(i, k - 1, None))) / -arb(_rational(i)) if i < 0 else NAN


class Sector:
    """1 <= u <= extents[0] and 1 <= v <= extents[1]."""

    def __init__(self, extents: Extents) -> None:
        self.extents = extents
        self.range = lru_cache(None)(lambda m: _range(m[0], m[2], extents[0]) * _range(m[1], m[3], extents[1]))

    def growth(self, m: Powers) -> Powers:
        """The part of a monomial in the variables that are unbounded."""
        return tuple(e if self.extents[k % 2] is None else 0 for k, e in enumerate(m))


class Terms(Model):
    """It encloses f if at every point of the sector some numbers in the balls make the sum equal f.

    >>> u = Terms(Sector((None, None)), [((1, 0, 0, 0), fmpq(8))])
    >>> bool(abs((u * (ONE + u.power(-ONE)).log()).ball() - 1) < 0.2)
    True
    """

    is_real = True

    def __init__(self, sector: Sector, terms: Iterable[tuple[Powers, Value]]) -> None:
        merged: dict[Powers, Value] = {}
        for m, c in terms:
            merged[m] = merged[m] + c if m in merged else c
        self.sector, self.terms = sector, {m: c for m, c in merged.items() if not is_zero(c)}

    def lift(self, other: Value) -> "Terms":
        if isinstance(other, Terms):
            return other
        return Terms(self.sector, [(UNITY, other if isinstance(other, fmpq) else ball(other))])

    def ball(self) -> arb:
        return sum((c * self.sector.range(m) for m, c in self.terms.items()), arb(0))

    def __add__(self, other: Value) -> "Terms":
        return Terms(self.sector, [*self.terms.items(), *self.lift(other).terms.items()])

    def __mul__(self, other: Value) -> "Terms":
        others = self.lift(other).terms.items()
        return Terms(self.sector, ((tuple(map(add, m, n)), c * d) for m, c in self.terms.items() for n, d in others))

    def polynomial(self, coefficients: list[Value]) -> "Terms":
        return self * self.polynomial(coefficients[1:]) + coefficients[0] if coefficients else self.lift(ZERO)

    def _compose(self, coefficients: Coefficients) -> "Terms":
        """By the mean value theorem where the terms are near their constant, and otherwise as a ball."""
        centre, whole = ball(self.terms.get(UNITY, ZERO)).mid(), self.ball()
        if not whole.is_finite():
            return self.lift(NAN)
        if not 4 * abs(whole - centre) < abs(centre).max(int(centre.is_zero())):
            return self.lift(coefficients(whole, 1)[0])
        exact = c if isinstance(c := self.terms.get(UNITY, ZERO), fmpq) else centre
        value = coefficients(ONE if exact == 1 else exact, 1)[0]
        return (self - exact) * coefficients(whole.union(ball(exact)), 2)[1] + value

    @cached_property
    def _factored(self) -> tuple[Powers, Value, "Terms"]:
        """m, c and h with self = c m h, where c is exact and c m is the largest term, if one is."""
        m = max(self.terms, key=lambda m: (self.sector.growth(m), abs(ball(self.terms[m])).mid()), default=UNITY)
        c = c if isinstance(c := self.terms.get(m, ONE), fmpq) else c.mid()
        return m, c, Terms(self.sector, ((tuple(map(sub, n, m)), d / c) for n, d in self.terms.items()))

    def sign(self) -> int | None:
        _, c, h = self._factored
        return sign(c * h.ball())

    def log(self) -> "Terms":
        m, c, h = self._factored
        if any(m[2:]) or self.sign() != 1:
            return self.lift(NAN)
        i, j = map(_rational, m[:2])
        logarithm = Terms(self.sector, [*zip(LOGARITHMS, (i, j), strict=True), (UNITY, -i - j)])
        return logarithm + (ZERO if c == 1 else log(c)) + h._compose(log_coefficients)

    def power(self, exponent: fmpq) -> Value:
        if is_integer(exponent) and 0 <= exponent <= 4:
            return self.power(exponent - 1) * self if exponent else self.lift(ONE)
        m, c, h = self._factored
        if any(m[2:]) or not (self.sign() == 1 or self.sign() and is_integer(exponent)):
            return self.lift(NAN)
        k = int(exponent.p) if is_integer(exponent) else Fraction(int(exponent.p), int(exponent.q))
        lead = Terms(self.sector, [((m[0] * k, m[1] * k, 0, 0), power(c, exponent))])
        return lead * h._compose(partial(power_coefficients, exponent))

    def special(self, function: Any, parameters: list[Value]) -> Value:
        whole = self.ball()
        if not whole.is_finite():
            return self.lift(at_infinity(function, parameters, self, 1))
        has_pole = function in (sp.loggamma, sp.polygamma) and whole > -0.5 and whole.contains(0)
        if has_pole and (value := at_pole(function, parameters, ZERO, self)) is not None:
            return self.lift(value)
        value = self._compose(partial(taylor_coefficients, function, parameters))
        return value if value.ball().is_finite() else self.lift(special(function, *parameters, whole))

    def exp(self) -> "Terms":
        """Between 0 and one monomial, if the exponent is unbounded."""
        if self.ball().is_finite():
            return self._compose(exp_coefficients)
        sector = self.sector
        parts = ((sector.growth(m), m, c) for m, c in self.terms.items())
        merged = Terms(sector, ((g, c * sector.range(tuple(map(sub, m, g)))) for g, m, c in parts)).terms
        if not all(c.is_finite() for c in merged.values()):
            return self.lift(NAN)
        tops = {m: c.upper() for m, c in merged.items()}
        # A monomial without negative powers is at least its tangent in log u and log v, and a logarithm equals it.
        tangents = {m: c for m, c in tops.items() if m in (UNITY, *LOGARITHMS) or c < 0 and min(m) >= 0}
        tangents.setdefault(UNITY, arb(0))
        for m, c in tops.items():
            if m not in tangents and c > 0:  # it is charged to a term that it never outgrows
                costs = ((n, d + c * sector.range(tuple(map(sub, m, n))).upper()) for n, d in tangents.items())
                options = [(n, d.upper()) for n, d in costs if d.is_finite() and (n in (UNITY, *LOGARITHMS) or d < 0)]
                if not options:
                    return self.lift(NAN)
                tangents.update([min(options, key=lambda option: (option[0] != UNITY, option[1]))])
        slopes = [sum((c * _rational(m[k] + m[k + 2]) for m, c in tangents.items()), arb(0)) for k in (0, 1)]
        if not all(slope < 2**20 for slope in slopes):
            return self.lift(NAN)
        rounded_up = (Fraction(int((64 * slope.max(-(2**20))).upper().ceil().fmpz()), 64) for slope in slopes)
        return Terms(sector, [((*rounded_up, 0, 0), UNIT * sum(tangents.values(), arb(0)).upper().exp())])

    def majorant(self, exponent: fmpq) -> "Terms":
        """Terms whose sizes add up to at least |self|**exponent: n**(k - 1) times the sum of k-th powers, for k > 1."""
        if exponent < 0 and len(self.terms) > 1 and all(sign(c) == 1 for c in self.terms.values()):
            m = self._factored[0]  # a sum of positive terms is at least one of them
            return Terms(self.sector, [(m, self.terms[m])]).majorant(exponent)
        if exponent < 0:
            return self.power(-ONE).majorant(-exponent)
        k, most = Fraction(int(exponent.p), int(exponent.q)), arb(len(self.terms)) ** arb(max(exponent - 1, ZERO))
        return Terms(
            self.sector,
            (
                ((m[0] * k, m[1] * k, ceil(m[2] * k), ceil(m[3] * k)), most * power(ball(c).abs_upper(), exponent))
                for m, c in self.terms.items()
            ),
        )


def sector_bound(f: Envelope, origin: Point, rays: Rays, extents: Extents) -> arb:
    """A bound on the integral of |f| where coordinate k is origin[k] u**rays[k][0] v**rays[k][1].

    The rays have determinant 1 or -1, so dx dy = x y du dv / (u v).
    """
    sector, (u, v) = Sector(extents), extents
    x, y = (Terms(sector, [((*ray, 0, 0), start)]) for start, ray in zip(origin.values(), rays, strict=True))
    exponent, factors = f.at(dict(zip(origin, (x, y), strict=True)))
    total = x * y * x.lift(exponent).exp()
    for value, k, is_radicand in factors:
        base = x.lift(value)
        if is_radicand and not (all(sign(c) == 1 for c in base.terms.values()) or base.sign() == 1):
            return NAN
        total *= base.majorant(k)
    return sum((abs(c) * _mass(m[0], m[2], u) * _mass(m[1], m[3], v) for m, c in total.terms.items()), arb(0)).upper()
