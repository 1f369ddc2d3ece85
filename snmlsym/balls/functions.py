"""SymPy's functions in terms of the arithmetic of values and of the special functions."""

from collections.abc import Callable
from functools import partial
from math import comb, factorial
from typing import Any

import sympy as sp
from flint import acb, arb, ctx, fmpq

from ..errors import InputError, UnableError
from ..text.moduli import AbsGamma
from .named import LowerGamma, UpperGamma, ZetaDerivative
from .nodes import Largest, Least
from .special import SPECIAL, log_modulus, special
from .values import (
    EXACT_BITS,
    HALF,
    NAN,
    ONE,
    ZERO,
    Model,
    Value,
    absolute,
    add,
    ball,
    divide,
    exp,
    floor,
    is_integer,
    is_wide,
    is_zero,
    log,
    maximum,
    multiply,
    power,
    sign,
    spread,
    step,
)

MOST_ORDER = 150  # of an incomplete integral that is built up by a recurrence


def _is_between_branches(*arguments: Value) -> bool:
    """To the right of the imaginary axis, log Γ is not the principal logarithm of Γ. No complex path may cross it."""
    return any(isinstance(z, acb) and not sign(z) for z in arguments)


def gamma(z: Value, exponent: Value = ONE) -> Value:
    """gamma(z)**exponent, which is 0 at the poles for a negative exponent."""
    is_branched = isinstance(z, acb) and not is_integer(exponent)
    if (isinstance(z, Model) or is_wide(z) or is_branched) and sign(z) == 1:
        return exp(special(sp.loggamma, z) * exponent)
    if is_branched and _is_between_branches(z):
        return acb(NAN)
    if is_integer(z) and z <= 0 and sign(exponent) == 1:
        raise InputError("The value is undefined: it takes the gamma function or a factorial at a pole.")
    if is_integer(z) and 0 < z < 200:
        return power(fmpq(factorial(int(z.p) - 1)), exponent)
    return power(ball(z).rgamma(), -exponent) if sign(exponent) == -1 else power(ball(z).gamma(), exponent)


def beta(a: Value, b: Value) -> Value:
    return gamma(a) * gamma(b) * gamma(a + b, -ONE)


def log_gamma(z: Value) -> Value:
    if _is_between_branches(z):
        return acb(NAN)
    return special(sp.loggamma, z) if sign(z) == 1 and not is_integer(z) else log(gamma(z))


def log_beta(a: Value, b: Value) -> Value:
    if _is_between_branches(a, b):
        return acb(NAN)
    return log_gamma(a) + log_gamma(b) - log_gamma(a + b) if sign(a) == sign(b) == 1 else log(beta(a, b))


def rising(z: Value, n: Value) -> Value:
    if is_integer(n) and 0 <= n <= 32:
        return multiply(ONE, *(z + fmpq(k) for k in range(int(n.p))))
    if is_integer(n) and n > 0 and sign(z + n - ONE) == -1:
        return power(-ONE, n) * rising(ONE - z - n, n)
    if is_integer(n) and is_integer(z) and z <= 0 < z + n:
        return ZERO
    return gamma(z + n) * gamma(z, -ONE)


def binomial(n: Value, k: Value) -> Value:
    if is_integer(k) and k < 0:
        return ZERO
    if is_integer(k) and is_integer(n) and 0 <= n <= EXACT_BITS:
        return fmpq(comb(int(n.p), int(k.p)))
    falling = rising(n - k + ONE, k) if is_integer(k) else gamma(n + ONE) * gamma(n - k + ONE, -ONE)
    return falling * gamma(k + ONE, -ONE)


def _near_identity(z: Value, method: Callable[[arb], arb]) -> Value:
    """log(1 + z) or exp(z) - 1, which are z (1 + O(z)), with the relative accuracy of a small z. None for others."""
    if isinstance(z, arb) and abs(z) < 0.5:
        return method(z)
    if isinstance(z, Model) and z.is_wide and abs(small := ball(z)) * 2 ** (ctx.prec // 2) < 1:
        return z * (1 + spread(abs(small), small))
    return None


def log1p(z: Value, whole: Value) -> Value:
    """log(whole), for whole = 1 + z."""
    return log(whole) if (value := _near_identity(z, arb.log1p)) is None else value


def expm1(factor: Value, z: Value, whole: Value) -> Value:
    """factor (whole - 1), for whole = exp(z)."""
    return factor * (whole - ONE if (value := _near_identity(z, arb.expm1)) is None else value)


def _sinh(z: Value) -> Value:
    return z.sinh() if isinstance(z, arb) and z.is_finite() else (exp(z) - exp(-z)) * HALF


def _cosh(z: Value) -> Value:
    return (exp(z) + exp(-z)) * HALF


def _tanh(z: Value) -> Value:
    return divide(_sinh(z), _cosh(z)) if isinstance(z, Model) else ball(z).tanh()


def _asin(z: Value) -> Value:
    return special(sp.atan, divide(z, ONE + power(ONE - z * z, HALF))) * fmpq(2)


def _atan2(y: Value, x: Value) -> Value:
    if is_zero(y) and sign(x) == -1:
        return arb.pi()
    return special(sp.atan, divide(y, x + power(x * x + y * y, HALF))) * fmpq(2)


def _asinh(z: Value) -> Value:
    return -_asinh(-z) if sign(z) == -1 else log(z + power(z * z + ONE, HALF))


def _atanh(z: Value) -> Value:
    return log(divide(ONE + z, ONE - z)) * HALF


def _harmonic(n: Value, order: Value = ONE) -> Value:
    if not (is_integer(order) and 0 < order < 100):
        return _zeta_of(order) - _zeta_of(order, n + ONE)
    difference = special(sp.polygamma, order - 1, n + ONE) - special(sp.polygamma, order - 1, ONE)
    return difference * power(-ONE, order - 1) * gamma(order, -ONE)


def _zeta_of(s: Value, a: Value = None) -> Value:
    return special(ZetaDerivative, ZERO, ONE, s) if a is None else special(sp.zeta, s, a)


def _bessel(function: Any, order: Value, z: Value) -> Value:
    """I or J. For an order that varies in the right half plane, by the power series in z: from any term on, the later
    ones are at most that term times those of exp|q / (order + 1)|."""
    if not isinstance(order, Model) or order.is_constant or sign(ball(order) if order.is_wide else order) != 1:
        return special(function, order, z)
    q, terms = z * z * fmpq(1 if function is sp.besseli else -1, 4), [ONE]
    for k in map(fmpq, range(1, 9)):
        terms.append(terms[-1] * divide(q, (order + k) * k))
    terms[-1] *= spread(abs(ball(divide(q, order + ONE))).exp(), ball(terms[-1]))
    return power(z * HALF, order) * gamma(order + ONE, -ONE) * add(*terms)


def _first_order(order: Value) -> fmpq:
    """Where a recurrence starts. Its elementary terms bear wide arguments, as a high order's own bounds do not."""
    if not (is_integer(order + order) and 0 < order <= MOST_ORDER):  # in a tail, each step nests an exact formula
        raise UnableError("The order of this incomplete integral must be half an integer from 1 to 300.")
    return ONE if is_integer(order) else HALF


def _incomplete_gamma(a: Value, z: Value) -> Value:
    """By DLMF 8.8.1, which models can follow."""
    if isinstance(z, fmpq) and a > MOST_ORDER:
        return special(sp.lowergamma, a, z)
    term, decay = power(z, p := _first_order(a)), exp(-z)
    total, rest = ONE - decay if p == 1 else special(sp.erf, term) * gamma(HALF), ZERO
    while p < a:
        total, rest, term, p = total * p, rest * p + term, term * z, p + 1
    return total - rest * decay


def _incomplete_beta(a: Value, b: Value, z: Value) -> Value:
    """From 0 to z, by DLMF 8.17.20 and 8.17.21."""
    p, q = _first_order(a), _first_order(b)
    if is_zero(z) or is_zero(z - ONE):
        return ZERO if is_zero(z) else beta(a, b)
    left, right = power(z, p), power(ONE - z, q)
    total = left * (1 / p) if q == 1 else (ONE - right) * (1 / q) if p == 1 else _asin(left) * fmpq(2)
    term = left * right
    while q < b:
        total, term, q = (total * q + term) * (1 / (p + q)), term * (ONE - z), q + 1
    while p < a:
        total, term, p = (total * p - term) * (1 / (p + q)), term * z, p + 1
    return total


FUNCTIONS: dict[Any, Any] = {
    sp.Tuple: lambda *values: values,
    **{f: lambda *arguments, f=f: special(f, *arguments) for f in SPECIAL},
    **{f: partial(_bessel, f) for f in (sp.besseli, sp.besselj)},
    sp.Add: add,
    sp.Mul: multiply,
    sp.Pow: power,
    sp.exp: exp,
    sp.log: lambda z, base=None: log(z) if base is None else divide(log(z), log(base)),
    sp.Abs: absolute,
    **dict.fromkeys((sp.Max, Largest), maximum),
    **dict.fromkeys((sp.Min, Least), lambda *values: -maximum(*(-v for v in values))),
    sp.sign: lambda z: step(z, -ONE, ZERO, ONE),
    sp.Heaviside: lambda z, at=HALF: step(z, ZERO, at, ONE),
    sp.KroneckerDelta: lambda a, b: step(a - b, ZERO, ONE, ZERO),
    sp.floor: floor,
    sp.ceiling: lambda z: -floor(-z),
    sp.frac: lambda z: z - floor(z),
    sp.Mod: lambda a, b: a - b * floor(divide(a, b)),
    sp.re: lambda z: z,
    sp.im: lambda z: z * ZERO,
    sp.conjugate: lambda z: z,
    sp.UnevaluatedExpr: lambda z: z,
    sp.tan: lambda z: divide(special(sp.sin, z), special(sp.cos, z)),
    sp.cot: lambda z: divide(special(sp.cos, z), special(sp.sin, z)),
    sp.sec: lambda z: divide(ONE, special(sp.cos, z)),
    sp.csc: lambda z: divide(ONE, special(sp.sin, z)),
    sp.sinc: lambda z: divide(special(sp.sin, z), z) if isinstance(z, Model) else ball(z).sinc(),
    sp.sinh: _sinh,
    sp.cosh: _cosh,
    sp.tanh: _tanh,
    sp.coth: lambda z: divide(ONE, _tanh(z)),
    sp.sech: lambda z: divide(ONE, _cosh(z)),
    sp.csch: lambda z: divide(ONE, _sinh(z)),
    sp.asin: _asin,
    sp.acos: lambda z: _asin(power((ONE - z) * HALF, HALF)) * fmpq(2),
    sp.acot: lambda z: arb.pi() / 2 if is_zero(z) else special(sp.atan, divide(ONE, z)),
    sp.atan2: _atan2,
    sp.asinh: _asinh,
    sp.acosh: lambda z: log(z + power(z - ONE, HALF) * power(z + ONE, HALF)),
    sp.atanh: _atanh,
    sp.acoth: lambda z: _atanh(divide(ONE, z)),
    sp.erfinv: lambda z: ball(z).erfinv() if isinstance(ball(z), arb) else NAN,
    sp.gamma: gamma,
    AbsGamma: lambda a, y: exp(special(log_modulus, a, y)),
    sp.factorial: lambda z, exponent=ONE: gamma(z + ONE, exponent),
    sp.beta: beta,
    sp.betainc: lambda a, b, low, high: _incomplete_beta(a, b, high) - _incomplete_beta(a, b, low),
    LowerGamma: _incomplete_gamma,
    UpperGamma: partial(special, sp.uppergamma),
    sp.binomial: binomial,
    sp.RisingFactorial: rising,
    sp.FallingFactorial: lambda z, n: rising(z - n + ONE, n),
    sp.digamma: lambda z: special(sp.polygamma, ZERO, z),
    sp.trigamma: lambda z: special(sp.polygamma, ONE, z),
    sp.harmonic: _harmonic,
    sp.zeta: _zeta_of,
    ZetaDerivative: lambda order, s, a=ONE: special(ZetaDerivative, order, a, s) if sign(a) == 1 else NAN,
    sp.LambertW: lambda z, branch=ZERO: special(sp.LambertW, branch, z) if is_integer(branch) else NAN,
    sp.expint: lambda n, z: power(z, n - ONE) * special(sp.uppergamma, ONE - n, z),
    sp.Ei: lambda z: -special(sp.uppergamma, ZERO, -z) if sign(z) == -1 else special(sp.Ei, z),
}
FUNCTIONS[sp.asec] = lambda z: FUNCTIONS[sp.acos](divide(ONE, z))
FUNCTIONS[sp.acsc] = lambda z: _asin(divide(ONE, z))
FUNCTIONS[sp.asech] = lambda z: FUNCTIONS[sp.acosh](divide(ONE, z))
FUNCTIONS[sp.acsch] = lambda z: _asinh(divide(ONE, z))
