"""Expansions of functions with their remainders, in terms of values, so that every model can use them."""

from collections.abc import Callable
from functools import partial
from math import comb, factorial, prod
from typing import Any

import sympy as sp
from flint import acb, acb_series, arb, ctx, fmpq

from .functions import gamma
from .named import ZetaDerivative
from .programs import constant, formula
from .special import log_modulus, special, taylor_coefficients
from .values import HALF, NAN, ONE, UNIT, ZERO, Value, ball, exp, is_integer, is_zero, log, power, sign, spread

Coefficients = Callable[[Value, int], list[Value]]  # the first Taylor coefficients of a function at a point
_ROOT_PI, _ROOT_2PI = sp.sqrt(sp.pi), sp.sqrt(2 * sp.pi)


def exp_coefficients(z: Value, count: int) -> list[Value]:
    value = exp(z)
    return [value * fmpq(1, factorial(k)) for k in range(count)]


def log_coefficients(z: Value, count: int) -> list[Value]:
    if sign(z) != 1:
        return [NAN] * count
    return [ZERO if z is ONE else log(z), *(power(-z, fmpq(-k)) * fmpq(-1, k) for k in range(1, count))]


def power_coefficients(exponent: fmpq, z: Value, count: int) -> list[Value]:
    if not is_integer(exponent) and sign(z) != 1:
        return [NAN] * count
    coefficients, inverse = [ONE if z is ONE else power(z, exponent)], power(z, -ONE)
    for k in range(1, count):
        coefficients.append(coefficients[-1] * inverse * ((exponent - k + 1) / k))
    return coefficients


def _tricomi(a: Value, b: Value, z: Value, n: int) -> Value:
    """z**a U(a, b, z), by n terms and Olver's bound (DLMF 13.7.5), its constants rounded up for |z| >= 8|b - 2a|."""
    w = power(z, -ONE)
    size, first, second = ball(w).abs_upper(), ball(a), ball(b)
    if not 8 * abs(second - 2 * first) * size <= 1:
        return NAN
    terms = [ONE]
    for k in map(fmpq, range(n)):
        terms.append(terms[-1] * (a + k) * (a - b + k + ONE) * (-1 / (k + 1)))
    rho = abs(2 * first * (first - second) + second) / 2 + 1
    bound = 5 * (n + 1) * arb(fmpq(101, 100)) ** n * abs(ball(terms.pop())) * (5 * rho * size).exp()
    return w.polynomial([*terms, spread(bound, ball(w) + first + second)])


def _stirling(order: int, z: Value, n: int) -> Value:
    """The derivative of that order of log gamma. For z > 0 the rest lies between 0 and the first omitted term."""
    w = power(z, -ONE)
    if not isinstance(ball(w), arb):
        return NAN
    terms = [fmpq.bernoulli(2 * k) * fmpq(factorial(2 * k + order - 2), factorial(2 * k)) for k in range(1, n + 2)]
    rest = (w * w).polynomial([*terms[:-1], terms[-1] * UNIT]) * power(w, fmpq(order + 1))
    if order == 0:
        return (z - HALF) * log(z) - z + log(constant(_ROOT_2PI, True)) + rest
    main = -log(z) if order == 1 else power(w, fmpq(order - 1)) * fmpq(factorial(order - 2))
    return (main + power(w, fmpq(order)) * fmpq(factorial(order - 1), 2) + rest) * fmpq((-1) ** order)


def _stirling_across(a: Value, y: Value, n: int) -> Value:
    """log |Γ(z)| at z = a + iy with a > 0. The rest is at most 2**k times term k, the first omitted (DLMF 5.11(ii))."""
    square = y * y + a * a
    inverse = power(square, -ONE)
    total = (a - HALF) * log(square) * HALF - y * special(sp.atan, y * power(a, -ONE)) - a
    before, real = ONE, a * inverse  # the real parts of successive powers of 1 / z
    for k in range(1, n + 1):
        total += real * (fmpq.bernoulli(2 * k) / (2 * k * (2 * k - 1)))
        for _ in range(2):
            before, real = real, (real * a * fmpq(2) - before) * inverse
    size = fmpq.bernoulli(2 * n + 2) * 2 ** (n + 1) / ((2 * n + 2) * (2 * n + 1))
    return total + log(constant(_ROOT_2PI, True)) + power(inverse, n + HALF) * arb(0, abs(size))


def confluent(function: Any, parameters: list[Value], z: Value, n: int) -> Value:
    """The functions that Tricomi's U expresses, for large z in the right or left half plane. None for the others."""
    if function is sp.erf:
        return ONE - confluent(sp.erfc, parameters, z, n)
    if function is sp.erfc and sign(z) == -1:
        return fmpq(2) - confluent(sp.erfc, parameters, -z, n)
    if function is sp.besseli and sign(z) == -1 and is_integer(parameters[0]):
        return confluent(function, parameters, -z, n) * power(-ONE, parameters[0])
    if function not in (sp.erfc, sp.erfi, sp.uppergamma, sp.lowergamma, sp.besseli, sp.besselk):
        return None
    if sign(z) != 1:
        return NAN
    if function is sp.erfc:
        return exp(-z * z) * power(z * constant(_ROOT_PI, True), -ONE) * _tricomi(HALF, HALF, z * z, n)
    if function is sp.erfi:  # it differs from ±i erfc(±iz) by ±i
        main = exp(z * z) * power(z * constant(_ROOT_PI, True), -ONE) * _tricomi(HALF, HALF, -z * z, n)
        return main + spread(arb(1), ball(power(z, -ONE)))
    (a,) = parameters
    if function is sp.lowergamma:
        return gamma(a) - confluent(sp.uppergamma, parameters, z, n)
    if function is sp.uppergamma:
        return exp(-z) * power(z, a - ONE) * _tricomi(ONE - a, ONE - a, z, n)
    wave = partial(_tricomi, a + HALF, a + a + ONE)
    factor = power(z, -HALF) * power(constant(_ROOT_2PI, True), -ONE)
    if function is sp.besselk:
        return factor * exp(-z) * wave(z + z, n) * constant(sp.pi, True)
    if isinstance(ball(a), acb):
        return NAN
    phase = spread(arb(1), ball(factor))  # of modulus 1 for a real order
    return factor * exp(z) * (wave(-z - z, n) + exp(-z - z) * wave(z + z, 1) * phase)


def at_infinity(function: Any, parameters: list[Value], z: Value, n: int) -> Value:
    """A special function of a series z that tends to plus or minus infinity, by about n terms."""
    if (value := confluent(function, parameters, z, n)) is not None:
        return value
    side, order = sign(z), parameters[0] if parameters else None
    if not (z.is_real and side):
        return NAN
    if function in (sp.sin, sp.cos) or function is sp.besselj and side == 1 and sign(order) in (0, 1):
        return arb(0, 1) if order is None or not isinstance(order, acb) else NAN
    if function is sp.atan:
        return constant(sp.pi, True) * fmpq(side, 2) - special(sp.atan, power(z, -ONE))
    if function is log_modulus:
        return _stirling_across(order, z, n) if isinstance(ball(order), arb) and sign(order) == 1 else NAN
    if side != 1 or order is not None and not (is_integer(order) and 0 <= order < 100):
        return NAN
    if function in (sp.loggamma, sp.polygamma):
        return _stirling(0 if order is None else int(order.p) + 1, z, n)
    if function is ZetaDerivative and isinstance(a := parameters[1], fmpq) and sign(z - fmpq(2)) == 1:
        *rates, last = (constant(sp.log(1 + j / formula(a)), True) for j in (1, 2, 3))
        # The later terms shrink at least as fast as the first of them, and at z = 2 they are part of the whole sum.
        rest = exp((fmpq(2) - z) * last) * UNIT * special(function, order, a, fmpq(2))
        return sum((power(-rate, order) * exp(-z * rate) for rate in rates), fmpq(int(order == 0)) + rest)
    if function is sp.LambertW and order == 0 and sign(z - fmpq(3)) == 1:
        return log(z) - log(log(z)) * UNIT
    return NAN


def _deflated_zeta(order: int, a: arb, z: Value, count: int) -> list[Value]:
    """Taylor coefficients of a derivative of zeta(1 + z, a) - 1/z, for a >= 1.

    By Euler's summation, that is (a**-z - 1) / z + a**(-1 - z) / 2 and an integral. For |z| <= 3/4 the last two are
    at most 1/2 and 7/2, and the first is at most a log a. Cauchy's estimate does the rest.
    """
    ctx.cap = length = order + count
    if z is ZERO:
        series = acb_series([1, 1], prec=length + 1).zeta(a, deflate=True)
        plain = [series[k].real for k in range(length)]
    else:
        plain = [spread((4 + a * a.log()) * 4**k if abs(z) < 0.5 else NAN, z) for k in range(length)]
    return [plain[k + order] * (factorial(k + order) // factorial(k)) for k in range(count)]


def _reciprocal(order: int, h: Value) -> Value:
    """A derivative of 1/h."""
    return power(h, fmpq(-order - 1)) * fmpq((-1) ** order * factorial(order))


def _zeta_near_pole(order: int, a: Value, h: Value) -> Value:
    """A derivative of 1 + a**s zeta(s, a + 1) at s = 1 + h, by Leibniz's rule."""
    terms = (
        (h.compose(partial(_deflated_zeta, k, ball(a) + 1), ZERO) + _reciprocal(k, h))
        * power(log(a), fmpq(order - k))
        * fmpq(comb(order, k))
        for k in range(order if a == 1 else 0, order + 1)
    )
    return fmpq(int(order == 0)) + power(a, h + ONE) * sum(terms, ZERO)


def _small_bessel_k(n: int, z: Value) -> Value:
    """K_n(z) for |z| < 1 (DLMF 10.31.1). The k-th coefficient of either infinite series is at most 2 / k!."""
    half, count = z * HALF, z.horizon.length if z.is_asymptotic else 8
    square = half * half
    while not z.is_asymptotic and count > 1 and abs(ball(square)) ** (count - 1) < 2**-40:
        count -= 1
    first = [fmpq((-1) ** k * factorial(n - k - 1), factorial(k)) for k in range(n)]
    plain = [fmpq(1, factorial(k) * factorial(n + k)) for k in range(count)]
    weighted = [c * (fmpq.harmonic(k) + fmpq.harmonic(n + k)) for k, c in enumerate(plain)]
    rest = spread(arb(3) / factorial(count), ball(z))
    regular = square.polynomial([*weighted, rest]) * HALF
    regular -= square.polynomial([*plain, rest]) * (log(half) + constant(sp.EulerGamma, True))
    return square.polynomial(first or [ZERO]) * power(half, fmpq(-n)) * HALF + regular * power(-half, fmpq(n))


def _hypergeometric(parameters: list[Value], z: Value, count: int) -> list[Value]:
    """Taylor coefficients, which are exact at 0. The first parameter counts the upper ones."""
    if z is not ZERO:
        return taylor_coefficients(sp.hyper, parameters, z, count)
    terms, split = [ONE], int(parameters[0].p) + 1
    for k in map(fmpq, range(count - 1)):
        above, below = (prod((a + k for a in row), start=ONE) for row in (parameters[1:split], parameters[split:]))
        terms.append(terms[-1] * above * power(below * (k + 1), -ONE))
    return terms


def _polylog(s: fmpq, centre: fmpq, h: Value) -> Value:
    """At centre + h, for a series with |h| < 1/2. Near 1 it is a series in the logarithm (DLMF 25.12.12), whose k-th
    coefficient is below 4**(s + 1 - k) from k = s + 2 on, by the functional equation."""
    count, order = h.horizon.length + int(s.floor()) + 3, formula(s)
    if centre == 0:  # the k-th coefficient is at most k
        terms = [constant(sp.Integer(k) ** -order, True) for k in range(1, count)]
        return h.polynomial([ZERO, *terms, spread(arb(2 * count + 2), ball(h))])
    z = log(h + ONE)
    terms = [ZERO if order - k == 1 else constant(sp.zeta(order - k) / factorial(k), True) for k in range(count)]
    if is_integer(s) and s > 0:
        pole = (fmpq.harmonic(int(s.p) - 1) - log(-z)) * power(z, s - 1) * gamma(s, -ONE)
    else:
        pole = power(-z, s - 1) * constant(sp.gamma(1 - order), True)
    return z.polynomial([*terms, spread(arb(1), ball(h))]) + pole


def at_pole(function: Any, parameters: list[Value], centre: Value, h: Value) -> Value:
    """A special function of centre + h for a model h near 0. None unless it is singular at the centre, or has
    exact Taylor coefficients there, with which a removable singularity cancels."""
    a = parameters[0] if parameters else ZERO
    if function is sp.polylog and isinstance(centre, fmpq) and centre in (0, 1):
        return _polylog(a, centre, h) if isinstance(a, fmpq) and -1 < a < 20 and abs(ball(h)) < 0.5 else NAN
    if not isinstance(centre, fmpq) or centre != (function is ZetaDerivative):
        return None
    if function is sp.loggamma:
        return special(function, h + ONE) - log(h)
    if function in (sp.polygamma, ZetaDerivative) and is_integer(a) and 0 <= a < 100:
        if function is sp.polygamma:
            return special(function, a, h + ONE) - _reciprocal(int(a.p), h)
        return _zeta_near_pole(int(a.p), parameters[1], h)
    if function is sp.hyper:
        return h.compose(partial(_hypergeometric, parameters), ZERO)
    if function in (sp.erf, sp.erfc, sp.erfi):  # DLMF 7.6.1
        series = special(sp.hyper, ONE, HALF, fmpq(3, 2), h * h if function is sp.erfi else -h * h)
        odd = h * series * constant(2 / _ROOT_PI, True)
        return ONE - odd if function is sp.erfc else odd
    if function in (sp.besseli, sp.besselj) and not (is_integer(a) and a < 0):
        square = h * h * fmpq(1 if function is sp.besseli else -1, 4)
        return power(h * HALF, a) * gamma(a + ONE, -ONE) * special(sp.hyper, ZERO, a + ONE, square)
    if function is sp.uppergamma and is_integer(a) and -32 < a < 0:  # DLMF 8.8.2
        return (special(function, a + 1, h) - power(h, a) * exp(-h)) * (1 / a)
    if function is sp.lowergamma or function is sp.uppergamma and a != 0:
        lower = power(h, a) * power(a, -ONE) * special(sp.hyper, ONE, a, a + ONE, -h)
        return lower if function is sp.lowergamma else gamma(a) - lower
    if function is sp.uppergamma and is_zero(a):  # the exponential integral, DLMF 6.6.2
        return h * special(sp.hyper, fmpq(2), ONE, ONE, fmpq(2), fmpq(2), -h) - log(h) - constant(sp.EulerGamma, True)
    if function is sp.besselk and is_integer(a):
        return _small_bessel_k(abs(int(a.p)), h) if abs(a) < 100 and abs(ball(h)) < 1 else NAN
    if function is sp.besselk:  # DLMF 10.27.4
        return (special(sp.besseli, -a, h) - special(sp.besseli, a, h)) * gamma(a) * gamma(ONE - a) * HALF
    return None
