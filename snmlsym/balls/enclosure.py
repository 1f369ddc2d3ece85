"""Certified digits: the precision rises until the ball is narrow enough."""

import numbers
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import lru_cache
from math import ceil, log2, nan
from typing import Any

import sympy as sp
from flint import arb, fmpq, fmpz

from ..errors import InputError, LimitError, SnmlsymError, UnableError
from ..text.abridged import released
from .functions import FUNCTIONS
from .named import DensityConvolution
from .nodes import Peak, spelled_out
from .programs import constant, evaluate, formula, normal, rational
from .quadrature import GUARD
from .ranges import is_dear
from .values import Value, ball, sign
from .vouched import LogTransform
from .working import precision

_COSTLY = sp.Sum, sp.Integral, sp.Product, Peak


def _closed(value: Any) -> sp.Expr:
    """The value as a real expression without free symbols."""
    if isinstance(value, fmpz | fmpq):
        value = formula(fmpq(value))
    elif isinstance(value, numbers.Rational) and not isinstance(value, sp.Basic):
        value = sp.Rational(int(value.numerator), int(value.denominator))
    elif isinstance(value, numbers.Number) and not isinstance(value, sp.Basic):
        value = formula(rational(value))
    if not isinstance(value, sp.Expr):
        raise InputError(f"Expected a number or a SymPy expression, not a {type(value).__name__}.")
    if symbols := value.free_symbols:
        raise InputError(f"The value depends on {', '.join(sorted(map(str, symbols)))}. Substitute numbers first.")
    if value.has(sp.I) and not value.has(*_COSTLY):
        real, imaginary = value.as_real_imag()
        if normal(imaginary) == 0:
            return real
    return _unshadowed(released(value), frozenset())


@lru_cache(maxsize=4096)
def _unshadowed(expr: sp.Basic, outer: frozenset[sp.Symbol]) -> sp.Basic:
    """With new names for variables that are bound twice over, since substitution would confuse the two."""
    if not expr.has(*_COSTLY):
        return expr
    if not isinstance(expr, _COSTLY):
        parts = tuple(_unshadowed(part, outer) for part in expr.args)
        return expr if parts == expr.args else expr.func(*parts)
    bound = [limit[0] for limit in expr.limits]
    function, *limits = (_unshadowed(part, outer.union(bound)) for part in expr.args)
    for index, symbol in enumerate(bound):
        if symbol in outer.union(bound[index + 1 :]):  # it is bound in the function and in the ends of earlier limits
            name = {symbol: sp.Dummy(symbol.name, **symbol.assumptions0)}
            function, limits[:index] = function.xreplace(name), [limit.xreplace(name) for limit in limits[:index]]
            limits[index] = sp.Tuple(name[symbol], *limits[index][1:])
    return expr if (function, *limits) == expr.args else expr.func(function, *limits)


def _limits(expr: sp.Expr) -> tuple[int, int]:
    """The most digits, and the most bits of cancellation, by how costly the expression is."""
    if expr.has(DensityConvolution):
        return 60, 40
    if expr.has(LogTransform, *_COSTLY):
        return 300 if expr.has(LogTransform) else 2000, 300
    is_elementary = all(isinstance(f, sp.exp | sp.log) for f in expr.atoms(sp.Function, sp.CRootOf))
    return (10**6, 2**19) if is_elementary else (10**4, 2**12)


def _bits(digits: int, expr: sp.Expr) -> int:
    if not isinstance(digits, numbers.Integral) or digits < 1:
        raise InputError("The number of digits must be a positive integer.")
    if digits > (most := _limits(expr)[0]):
        raise LimitError(f"This value can be had to at most {most:,} digits. Ask for fewer.")
    return ceil(int(digits) * log2(10)) + 1


def _value(expr: sp.Expr, bits: int) -> Value:
    # Whole steps of precision let different requests share the remembered integrals.
    with precision(-(-bits // 4) * 4 + GUARD):
        return constant(expr)


@contextmanager
def _shallow() -> Iterator[None]:
    try:
        yield
    except RecursionError:
        raise LimitError("The expression is nested too deeply. Evaluate it in parts.") from None


def _is_zero(expr: sp.Expr) -> bool:
    """Whether a short expansion shows that the expression is zero."""
    expr = spelled_out(expr)
    powers = [p.exp for p in expr.atoms(sp.Pow) if not p.exp.free_symbols]
    small = all(not e.has(sp.Pow) and all(abs(n) <= 16 for n in e.atoms(sp.Number)) for e in powers)
    return small and not expr.has(sp.Float, *_COSTLY) and sp.count_ops(expr) < 200 and normal(expr) == 0


@_shallow()
def enclose(value: Any, digits: int = 30) -> arb:
    """A finite ball that contains the value, with a radius of at most 10**-digits times its size.

    >>> x = sp.Symbol("x")
    >>> print(enclose(sp.Integral(sp.exp(-(x**2)), (x, -sp.oo, sp.oo)) ** 2).str(20, radius=False))
    3.1415926535897932385
    """
    expr = _closed(value)
    return _enclosed(expr, _bits(digits, expr))


def _enclosed(expr: sp.Expr, bits: int) -> arb:
    extra = 3
    while extra <= max(_limits(expr)[1], bits):
        value = _value(expr, bits + extra)
        with precision(bits + GUARD):
            result = ball(value)
            if result.is_finite() and (result.is_zero() or result.rel_accuracy_bits() >= bits):
                return result
            if result.is_exact() and not result.is_nan():
                raise InputError("The value is not finite: it takes the logarithm of zero.")
            if extra == 38 and result.is_finite() and result.contains(0) and _is_zero(expr):
                return arb(0)
        lacking = bits - result.rel_accuracy_bits()
        extra = 2 * extra + (lacking if expr.has(*_COSTLY) and lacking < min(bits, 32) else 32)
    if not result.is_finite():
        raise UnableError("No finite bound was found. The value may be undefined, infinite or too large.")
    with precision(bits + GUARD):
        shown = result.str(max(min(result.rel_accuracy_bits(), bits) // 3 + 1, 10))
        raise UnableError(f"The value lies in {shown}, but the digits asked for could not be proved.")


@_shallow()
def compare(a: Any, b: Any, digits: int = 60) -> int | None:
    """The sign of a - b where it is proved within that many digits, else None. Zero means exactly equal.

    >>> compare(sp.pi, sp.Rational(22, 7)), compare(sp.log(6), sp.log(2) + sp.log(3))
    (-1, 0)
    """
    a, b = _closed(a), _closed(b)
    most = min(_bits(digits, a), _bits(digits, b))
    bits = min(17 if is_dear(a) or is_dear(b) else 25, most)  # enough to show the balls too, without a second pass
    while True:
        try:
            left, right = _value(a, bits + 3), _value(b, bits + 3)
        except UnableError:
            return None
        with precision(bits + 2 * GUARD):
            side, finite = sign(left - right), ball(left - right).is_finite()
        if side is not None:
            return side
        if finite and (a == b or bits == most and _is_zero(sp.Add(a, sp.Mul(-1, b, evaluate=False), evaluate=False))):
            return 0
        if bits == most:
            return None
        bits = min(2 * bits + 3, most)


def sign_on_box(expr: sp.Expr, box: dict[sp.Symbol, tuple[sp.Expr, sp.Expr]]) -> int | None:
    """The sign, if one ball shows it for all values of the symbols between their constant ends."""
    with precision(GUARD), suppress(InputError, UnableError):
        return sign(evaluate(expr, {x: ball(constant(lo)).union(ball(constant(hi))) for x, (lo, hi) in box.items()}))
    return None


@lru_cache(maxsize=4096)
def in_floats(function: Any, *arguments: float) -> float:
    """A function that Arb has, to about a float's digits, or else nan."""
    with precision(2 * GUARD), suppress(SnmlsymError):
        if (
            function in FUNCTIONS
            and (value := ball(FUNCTIONS[function](*map(rational, arguments)))).rel_accuracy_bits() > 40
        ):
            return float(value)
    return nan


@_shallow()
def decimal(value: Any, digits: int) -> str:
    """That many significant digits, off by less than one unit in the last. An exact short decimal gets no padding.

    >>> decimal(sp.Rational(4, 43), 5), decimal(sp.Rational(1, 4), 5), decimal(sp.exp(-(10**6)), 3)
    ('0.093023', '0.25', '3.30e-434295')
    """
    expr = _closed(value)
    result = _enclosed(expr, _bits(digits, expr) + (1 if is_dear(expr) else 10))  # more would round better
    if result.is_zero():
        return "0"
    with precision(ceil(digits * log2(10)) + GUARD):
        middle, _, exponent = result.mid().mid_rad_10exp(digits + 5)
    excess = len(str(abs(middle))) - digits
    rounded = (2 * abs(middle) * fmpz(10) ** max(-excess, 0) // fmpz(10) ** max(excess, 0) + 1) // 2
    scale = exponent + excess
    text, leading = str(rounded)[:digits], scale + len(str(rounded)) - 1
    if expr.is_Number and abs(scale) < 10**6 and abs(rational(expr)) == rounded * fmpq(10) ** int(scale):
        text = text.rstrip("0")
    if -5 <= leading < digits:
        text = "0" * -int(leading) + text.ljust(int(leading) + 1, "0")
        point, suffix = max(int(leading), 0) + 1, ""
    else:
        point, suffix = 1, f"e{'+' if leading > 0 else ''}{leading}"
    return f"{'-' if middle < 0 else ''}{text[:point]}.{text[point:]}".rstrip(".") + suffix
