"""Taylor models in two variables, which bound a function on a product of two complex discs."""

from functools import cached_property, partial
from typing import Any

import sympy as sp
from flint import acb, arb, arb_poly, arb_series, ctx, fmpq

from .envelopes import Envelope
from .expansions import Coefficients, exp_coefficients, log_coefficients, power_coefficients
from .programs import Point
from .special import special, taylor_coefficients
from .values import NAN, ONE, Model, Value, ball, is_integer, power, spread

DEGREE = 12
# s**i t**j is kept as z**((i + j) STRIDE + j). No two terms of a product collide, and a truncation goes by degree.
STRIDE = 2 * DEGREE + 1
LENGTH = (DEGREE + 1) * STRIDE
_NO_ERROR = arb(0)


def _norm(poly: arb_poly) -> arb:
    return sum(map(abs, poly.coeffs()), _NO_ERROR).upper()


class Bidisc(Model):
    """A function within `error` of poly(s, t) for complex |s|, |t| <= 1. A finite model also says that it is analytic.

    >>> x, y = Bidisc.around(arb(1000), arb(100), 0), Bidisc.around(arb(2000), arb(100), 1)
    >>> bool(((x * y).log() - x.log() - y.log()).size < 1e-6)
    True
    """

    is_wide = True

    def __init__(self, poly: arb_poly, error: arb = _NO_ERROR) -> None:
        if poly.length() > LENGTH:
            poly, error = poly.truncate(LENGTH), error + _norm(poly.right_shift(LENGTH))
        self.poly, self.error = poly, error

    @classmethod
    def around(cls, centre: arb, radius: arb, axis: int) -> "Bidisc":
        return cls(arb_poly([radius]).left_shift(STRIDE + axis) + centre)

    @classmethod
    def of(cls, value: Value) -> "Bidisc":
        if isinstance(value, Bidisc):
            return value
        middle = (value := ball(value)).real.mid()
        return cls(arb_poly([middle]), abs(value - middle).upper())

    @cached_property
    def reach(self) -> arb:
        """A bound on the distance from the constant term."""
        return _norm(self.poly.right_shift(1)) + self.error

    @property
    def size(self) -> arb:
        return abs(self.poly[0]) + self.reach

    @property
    def least(self) -> arb:
        """A lower bound on the modulus, which is positive only if there is no zero."""
        plain = (abs(self.poly[0]) - self.reach).lower()
        return plain if plain > 0 else (1 / self.inverse().size.upper()).lower()

    def ball(self) -> acb:
        return self.poly[0] + spread(self.reach, acb())

    def __add__(self, other: Value) -> "Bidisc":
        other = Bidisc.of(other)
        return Bidisc(self.poly + other.poly, self.error + other.error)

    def __mul__(self, other: Value) -> "Bidisc":
        other = Bidisc.of(other)
        errors = (a.error * b.size for a, b in ((self, other), (other, self)) if not a.error.is_zero())
        return Bidisc(self.poly * other.poly, sum(errors, _NO_ERROR))

    def _compose(self, coefficients: Coefficients, worst: int = 0) -> "Bidisc":
        """By Taylor's theorem. If all later terms have one sign at centre + worst reach, the rest is largest there.

        `worst` is 1 for an entire function, -1 for one whose nearest singular point is 0, and otherwise 0.
        """
        centre = self.poly[0].mid()
        step = Bidisc(self.poly - centre, self.error)
        reach, first = step.size.upper(), coefficients(centre, DEGREE + 1)
        if worst > 0 or worst and centre > reach:
            rest = coefficients(centre + worst * reach, 1)[0] - arb_poly(first)(worst * reach)
        else:
            rest = coefficients(self.ball(), DEGREE + 2)[-1] * reach ** (DEGREE + 1)
        if self.error.is_zero() and self.poly.length() <= 2 * STRIDE:  # it is linear, so nothing has to be cut off
            return Bidisc(arb_poly(first)(step.poly), abs(rest))
        total = Bidisc(arb_poly([first.pop()]))
        for c in reversed(first):
            total = total * step
            total = Bidisc(total.poly + c, total.error)
        return Bidisc(total.poly, total.error + abs(rest))

    def inverse(self) -> "Bidisc":
        """1 / f = guess / (1 - miss), where the guess is its Taylor polynomial and miss = 1 - guess f."""
        if not abs(self.poly[0]) > self.error or not self.reach.is_finite():
            return Bidisc.of(NAN)
        ctx.cap = LENGTH
        series = arb_series(self.poly.coeffs(), prec=LENGTH).inv().coeffs()
        guess = Bidisc(arb_poly([c.mid() if k % STRIDE <= k // STRIDE else 0 for k, c in enumerate(series)]))
        miss = (guess * self - ONE).size
        return Bidisc(guess.poly, guess.size * miss / (1 - miss) if miss < 1 else NAN)

    def exp(self) -> "Bidisc":
        return self._compose(exp_coefficients, 1)

    def log(self) -> "Bidisc":
        return self._compose(log_coefficients, -1)

    def power(self, exponent: fmpq) -> Value:
        if not is_integer(exponent) or abs(exponent) > 64:
            return self._compose(partial(power_coefficients, exponent), -1 if exponent < DEGREE else 0)
        if exponent < 0:
            return self.inverse().power(-exponent)
        if exponent < 2:
            return self if exponent else ONE
        root = self.power(fmpq(exponent.p // 2))
        return root * root * self if exponent.p % 2 else root * root

    def special(self, function: Any, parameters: list[Value]) -> Value:
        if not any(isinstance(parameter, acb) for parameter in parameters):
            worst = -1 if function in (sp.loggamma, sp.polygamma) else 0
            if (value := self._compose(partial(taylor_coefficients, function, parameters), worst)).size.is_finite():
                return value
        return Bidisc.of(special(function, *parameters, self.ball()))


def disc_bound(f: Envelope, point: Point) -> tuple[arb, bool]:
    """A bound on |f|, and whether f is analytic too: a base without zeros has an analytic root."""
    exponent, factors = f.at(point)
    exponent, is_analytic = Bidisc.of(exponent), True
    bound = (exponent.poly[0] + exponent.reach).upper().exp()
    for value, k, is_radicand in factors:
        base = Bidisc.of(value)
        bound *= power(base.size.upper() if k >= 0 else base.least, k)
        has_root = (base.poly[0] if is_radicand else abs(base.poly[0])) > base.error and base.least > 0
        if is_radicand and not has_root:
            return NAN, False
        is_analytic &= is_integer(k) or has_root
    return bound.upper(), is_analytic and bound.is_finite()
