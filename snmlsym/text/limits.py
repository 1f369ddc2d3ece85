"""Estimates of what SymPy would compute while it builds an expression, so that too much is refused beforehand.

Symbols count as numbers near 1: 2**(10**12*x) is as unusable as 2**(10**12), once x has a value.
"""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from math import lcm, log2, prod

import sympy as sp

from snmlsym.errors import InputError, LimitError

MAX_LENGTH = 10_000  # characters in a formula
MAX_DEPTH = 50  # levels of nesting in a formula
MAX_DIGITS = 1_000_000  # in an exact number
MAX_ROOT_DIGITS = 1_000  # under a root, which SymPy tries to factor
MAX_ARGUMENT_DIGITS = 1_000  # before the point, in the argument of a function
MAX_OUTCOMES = 2_000_000  # in a sequence
MAX_SECONDS = 5  # for whatever the estimates miss

_BITS = log2(10)
# SymPy expands these functions term by term, so their leading arguments are bounded.
_GROWING = {
    **dict.fromkeys([sp.factorial, sp.factorial2, sp.catalan, sp.fibonacci, sp.gamma, sp.loggamma], (100_000,)),
    **dict.fromkeys([sp.binomial, sp.beta], (100_000, 100_000)),
    **dict.fromkeys([sp.rf, sp.ff], (100_000, 200)),
    **dict.fromkeys([sp.zeta, sp.polygamma], (100, 1_000)),
    **dict.fromkeys([sp.digamma, sp.trigamma, sp.harmonic], (1_000, 100)),
    **dict.fromkeys([sp.bell, sp.polylog, sp.lowergamma, sp.uppergamma, sp.expint], (200,)),
    **dict.fromkeys([sp.besseli, sp.besselj, sp.besselk], (10_000,)),
}
_TAME = (sp.log, sp.Abs, sp.sign, sp.Heaviside, sp.Piecewise)
_EXPONENTIAL = (sp.exp, sp.sinh, sp.cosh, sp.besseli, sp.Ei, sp.erfi)


def check_digits(digits: float) -> None:
    if digits > MAX_DIGITS:
        raise LimitError(f"A number or power here needs over {MAX_DIGITS:,} digits. Use a smaller one, or a symbol.")


def check_work(head: type, args: Sequence[sp.Basic]) -> None:
    """Refuse head(*args) if SymPy would take long over it."""
    if head is sp.Pow and args[0].as_base_exp()[0] is sp.E:
        head, args = sp.exp, [args[0].as_base_exp()[1] * args[1]]
    check_digits(_exact_bits(head, args) / _BITS)
    if head is sp.Mul:
        _check_roots([root for arg in args for root in _roots(arg, sp.S.One)])
    elif head is sp.Pow:
        _check_roots(list(_roots(*args)))
    elif head is sp.exp:
        _check_roots([root for power in _hidden_powers(args[0]) for root in _roots(*power)])
    if issubclass(head, sp.Function) and head not in _TAME and max(map(_scale, args)) > MAX_ARGUMENT_DIGITS * _BITS:
        raise LimitError(f"The argument of {head.__name__} is past 10^{MAX_ARGUMENT_DIGITS}. Rescale it.")
    if head is sp.hyper:  # its series holds their gamma functions
        for part in (*args[0], *args[1]):
            check_work(sp.gamma, [part])
    if head is sp.binomial and args[0].is_number and not args[0].is_Integer:
        head = sp.ff  # which is how SymPy computes it
    for arg, bound in zip(args, _GROWING.get(head, ()), strict=False):
        if _size(arg) > bound * 1.001:
            raise LimitError(f"An argument of {head.__name__} is past {bound:,}. Use a smaller one, or a symbol.")


@lru_cache(maxsize=1024)
def check_value(value: sp.Basic) -> float:
    """Refuse a value that is undefined, not real or too large; otherwise give the bits that it may expand to."""
    if value in (sp.nan, sp.zoo) or isinstance(value, sp.AccumBounds):
        raise InputError("The value is undefined, as 1/0, log(0) and oo - oo are.")
    if value is sp.I or (value.is_Pow and value.base is sp.S.NegativeOne and value.exp.is_Rational):
        raise InputError("The value is not real: it holds i, or a root or logarithm of a negative number.")
    bits = log2(max(abs(value.p), value.q)) if value.is_Rational else _exact_bits(type(value), value.args)
    check_digits(bits / _BITS)
    return bits


def _exact_bits(head: type, args: Sequence[sp.Basic]) -> float:
    bits = [check_value(arg) for arg in args]
    if head is sp.Mul:
        return sum(bits)
    if head is sp.Pow:
        return bits[0] * _size(args[1])
    if head is sp.exp:
        return 1 + sum(check_value(base) * _size(exponent) for base, exponent in _hidden_powers(args[0]))
    return 1 if issubclass(head, sp.Function) else max(bits, default=1)


def _hidden_powers(exponent: sp.Expr) -> Iterator[tuple[sp.Expr, sp.Expr]]:
    """Each (b, c) with c*log(b) inside the exponent, since exp turns that into b**c."""
    for product in exponent.atoms(sp.Mul):
        for factor in product.args:
            if isinstance(factor, sp.log):
                yield factor.args[0], product / factor


def _size(value: sp.Basic) -> float:
    return 2 ** min(_scale(value), 100)


@lru_cache(maxsize=1024)
def _scale(value: sp.Basic) -> float:
    """Roughly log2 |value|, erring on the large side."""
    if value.is_Rational:
        return log2(abs(value.p) or 1) - log2(value.q)
    scales = [_scale(arg) for arg in value.args]
    largest = max(scales, default=0)
    if value.is_Mul:
        return sum(scales)
    if value.is_Add:
        return largest + log2(sum(2 ** (scale - largest) for scale in scales))
    if value.is_Pow:
        size = _size(value.exp)
        return scales[0] * (-size if value.exp.could_extract_minus_sign() else size)
    if isinstance(value, sp.log):
        return log2(1 + abs(largest))
    if isinstance(value, _EXPONENTIAL) and value.is_number:
        return 0 if isinstance(value, sp.exp) and value.exp.is_negative else 1.5 * _size(value.args[-1])
    if type(value) in _GROWING and value.is_number:
        return max(largest, 0) * 2 ** min(largest, 100)
    return 2 if value.is_NumberSymbol else max(largest, 0)


def _roots(base: sp.Expr, exponent: sp.Expr) -> Iterator[tuple[int, int]]:
    """Each (n, q) for which base**exponent takes a q-th root of the integer n."""
    for factor in sp.Mul.make_args(base):
        number, power = (factor, sp.S.One) if factor.is_Rational else factor.as_base_exp()
        if number.is_Rational and number != 0 and (power := power * exponent).is_Rational and power.q > 1:
            yield abs(number.p) * number.q, power.q


def _check_roots(roots: list[tuple[int, int]]) -> None:
    digits = sum(log2(number) for number, _ in roots) / _BITS
    if digits > MAX_ROOT_DIGITS:
        raise LimitError(f"A root of a number of over {MAX_ROOT_DIGITS:,} digits is too much work. Use a symbol.")
    # SymPy writes 12**(p/q) as the q-th root of one integer, which can have about q digits. It does not if
    # every prime occurs equally often.
    if log2(lcm(*(q for _, q in roots))) + log2(digits or 1) > log2(20 * MAX_ROOT_DIGITS):
        primes = sp.factorint(prod(number for number, _ in roots), limit=2**15)
        if len(set(primes.values())) > 1:
            raise LimitError("A number is raised to a fraction with too large a denominator. Round the exponent.")
