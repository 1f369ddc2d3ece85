"""Arithmetic on values.

A value is an exact `fmpq`, a real ball `arb`, a complex ball `acb` or a `Model` of a function. A complex ball always
asks for the analytic continuation from the real line: the result is finite only if the function is analytic on it.
"""

from math import prod
from typing import Any

from flint import acb, arb, fmpq

from ..errors import InputError

Value = Any
NAN = arb.nan()
ZERO, HALF, ONE = fmpq(0), fmpq(1, 2), fmpq(1)
UNIT = arb(0.5, 0.5)
_INFINITY, _BALLS = arb.pos_inf(), (arb, acb)
EXACT_BITS = 4096  # larger rationals become balls


class Model:
    """An enclosure that knows more than a ball. Subclasses give +, *, `exp`, `log`, `power`, `special` and `ball`."""

    is_constant = False  # it stands for one number
    is_wide = False  # it stands for a function on a disc
    is_asymptotic = False  # it stands for a function near infinity

    def __radd__(self: Value, other: Value) -> Value:
        return self + other

    def __rmul__(self: Value, other: Value) -> Value:
        return self * other

    def __neg__(self: Value) -> Value:
        return self * -ONE

    def __sub__(self: Value, other: Value) -> Value:
        return self + -other

    def __rsub__(self: Value, other: Value) -> Value:
        return -self + other

    def sign(self: Value) -> int | None:
        return sign(self.ball())


def ball(z: Value) -> Value:
    """A real or complex ball around the value."""
    if isinstance(z, _BALLS):
        return z
    return z.ball() if isinstance(z, Model) else arb(z)  # type: ignore[attr-defined]


def spread(radius: arb, like: Value) -> Value:
    """All numbers up to that size, real or complex as `like` is."""
    error = arb(0, radius.abs_upper()) if radius.is_finite() else NAN
    return acb(error, error) if isinstance(like, acb) else error


def is_integer(z: Value) -> bool:
    return isinstance(z, fmpq) and z.q == 1


def is_zero(z: Value) -> bool:
    return z == 0 if isinstance(z, fmpq) else isinstance(z, arb | acb) and z.is_zero()


def is_wide(z: Value) -> bool:
    if isinstance(z, Model):
        return z.is_wide
    return isinstance(z, arb | acb) and z.rel_accuracy_bits() < 30 and z.rad() > 2**-60


def sign(z: Value) -> int | None:
    """The sign of the real part where it is certain."""
    if isinstance(z, Model):
        return z.sign()
    if isinstance(z, fmpq):
        return (z > 0) - (z < 0)
    if not z.is_finite():
        return None
    return 1 if z.real > 0 else -1 if z.real < 0 else 0 if z.is_zero() else None


def either(deciding: Value, *options: Value) -> Value:
    """One of the options, when `deciding` is too wide to say which. That is no analytic function."""
    balls = [ball(option) for option in options]
    if not all(isinstance(b, arb) and b.is_finite() for b in (ball(deciding), *balls)):
        return NAN
    return arb.union(*balls)


def add(*terms: Value) -> Value:
    return sum(terms[1:], terms[0])


def multiply(*factors: Value) -> Value:
    product: Value = prod(factors[1:], start=factors[0])
    if type(product) is arb and product.is_nan() and any(map(is_zero, factors)):
        # 0 log 0 = 0. Only log 0 gives an exact infinity.
        return ZERO if all(ball(f).is_finite() or ball(f).is_exact() and not ball(f).is_nan() for f in factors) else NAN
    return product


def divide(a: Value, b: Value) -> Value:
    return a * power(b, -ONE)


def exp(z: Value) -> Value:
    if isinstance(z, fmpq):
        return arb(z).exp() if z else ONE
    return NAN if type(z) is arb and z == _INFINITY else z.exp()


def log(z: Value) -> Value:
    if isinstance(z, acb):
        return z.log(analytic=True)
    if isinstance(z, Model):
        return z.log()  # type: ignore[attr-defined]
    if z < 0:
        raise InputError("The value is not real: it takes a logarithm or a fractional power of a negative number.")
    return arb.neg_inf() if is_zero(z) else arb(z).log()


def power(base: Value, exponent: Value) -> Value:
    """base**exponent, with 0**0 = 1."""
    if isinstance(base, Model):
        return base.power(exponent) if isinstance(exponent, fmpq) else exp(exponent * log(base))  # type: ignore[attr-defined]
    if is_zero(base):
        side = None if isinstance(exponent, acb) else sign(exponent)
        if side == -1 and isinstance(base, fmpq):
            raise InputError("The value is undefined: it divides by zero.")
        return ZERO if side == 1 else ONE if side == 0 else NAN
    if is_integer(exponent) and exponent.height_bits() > 256:
        return exp(log(absolute(base)) * exponent) * step(base, fmpq((-1) ** int(exponent.p % 2)), ZERO, ONE)
    if is_integer(exponent):
        n = exponent.p
        if isinstance(base, fmpq) and base.height_bits() * abs(n) <= EXACT_BITS:
            return base ** int(n)
        base = ball(base)
        if not base.is_finite():
            return NAN
        if n > 0 and base.contains(0):  # Arb's real power gives nan here
            return (acb(base) ** n).real if isinstance(base, arb) else base**n
        return base**n
    if isinstance(exponent, fmpq) and exponent.q == 2 and sign(base) == 1:
        return power(ball(base).sqrt(), 2 * exponent)
    if sign(base) == -1 and not isinstance(exponent, fmpq) and ball(exponent).contains_integer():
        return NAN
    return exp(exponent * log(base))


def absolute(z: Value) -> Value:
    side = sign(z)
    return either(z, z, -z) if side is None else z * fmpq(side)


def maximum(first: Value, *rest: Value) -> Value:
    for other in rest:
        side = sign(first - other)
        first = either(first - other, first, other) if side is None else first if side > 0 else other
    return first


def step(z: Value, below: Value, at: Value, above: Value) -> Value:
    side = sign(z)
    return either(z, either(z, below, at), above) if side is None else (below, at, above)[side + 1]


def floor(z: Value) -> Value:
    if isinstance(z, fmpq):
        return fmpq(z.floor())
    b = ball(z)
    if b.is_finite() and abs(b) < 2**EXACT_BITS and (n := b.real.floor().unique_fmpz()) is not None:
        return fmpq(n)
    return z - UNIT if isinstance(b, arb) else NAN
