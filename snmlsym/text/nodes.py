"""What untrusted input may build, and the one guarded way to build it. Formulas and certificates share it."""

import re
from collections.abc import Callable
from typing import TypeVar

import sympy as sp
from flint import fmpz
from sympy.logic.boolalg import Boolean

from snmlsym.budget import budget
from snmlsym.errors import InputError, LimitError
from snmlsym.text.limits import MAX_SECONDS, check_digits, check_value, check_work
from snmlsym.text.moduli import AbsGamma

T = TypeVar("T")

_FUNCTION_NAMES = """
    exp log sin cos tan cot sec csc asin acos atan acot asec acsc atan2 sinh cosh tanh coth sech csch
    asinh acosh atanh acoth asech acsch gamma loggamma factorial binomial beta RisingFactorial FallingFactorial
    polygamma digamma trigamma harmonic erf erfc erfi erfinv Ei Si Ci expint besseli besselj besselk zeta polylog
    factorial2 bell catalan fibonacci airyai sinc erfcinv lerchphi betainc betainc_regularized
    lowergamma uppergamma LambertW Abs sign re im Min Max floor ceiling Piecewise And Or Not
    Heaviside DiracDelta KroneckerDelta
"""
FUNCTIONS = {name: getattr(sp, name) for name in _FUNCTION_NAMES.split()} | {"Eq": sp.Eq, "Ne": sp.Ne}
FUNCTIONS["AbsGamma"] = AbsGamma
CONSTANTS = {
    "pi": sp.pi,
    "E": sp.E,
    "oo": sp.oo,
    "EulerGamma": sp.EulerGamma,
    "Catalan": sp.Catalan,
    "True": sp.true,
    "False": sp.false,
}
DECIMAL = r"(?:[0-9]+(?:\.(?!\.)[0-9]*)?|\.[0-9]+)(?:[eE][-+]?[0-9]+)?"
NUMBER = re.compile(rf"[-+]?(?:[0-9]+/[0-9]+|{DECIMAL})")


def number(text: str) -> sp.Rational:
    """The exact value of text that matches NUMBER. Unlike int, fmpz reads any number of digits.

    >>> number("-2.5e-3")
    -1/400
    """
    top, _, bottom = text.lower().partition("/")
    mantissa, _, exponent = top.partition("e")
    whole, _, decimals = mantissa.partition(".")
    check_digits(max(len(mantissa) + abs(float(exponent or 0)), len(bottom)))
    shift = int(float(exponent or 0)) - len(decimals)
    p, q = (
        fmpz(whole.lstrip("+") + decimals) * fmpz(10) ** max(shift, 0),
        fmpz(bottom or 1) * fmpz(10) ** max(-shift, 0),
    )
    if q == 0:
        raise InputError("The value is undefined: a fraction has the denominator 0.")
    common = p.gcd(q)
    return sp.Rational.from_coprime_ints(int(p // common), int(q // common))


def is_condition(value: sp.Basic) -> bool:
    return isinstance(value, Boolean) and not isinstance(value, sp.Expr)  # a Symbol is both


def build(head: type, *args: sp.Basic) -> sp.Basic:
    """head(*args), if the arguments are of the right kind and the work is within the limits.

    >>> build(sp.Pow, sp.Integer(2), sp.Integer(10))
    1024
    """
    _check_kinds(head, args)
    check_work(head, args)
    try:
        value = head(*args)
    except RecursionError:
        raise
    except Exception as error:  # SymPy has no one class for arguments that it rejects
        raise InputError(f"{head.__name__} is not defined for these arguments.") from error
    check_value(value)
    return value


def _check_kinds(head: type[sp.Basic], args: tuple[sp.Basic, ...]) -> None:
    counts = {sp.Pow: [2], sp.Not: [1], sp.Interval: [4], sp.Range: [3], sp.lerchphi: [3], sp.hyper: [3]}.get(head)
    if not counts and issubclass(head, sp.Function) and head is not sp.Piecewise:
        counts = list(head.nargs) if head.nargs.is_FiniteSet else [1, 2]
    elif issubclass(head, sp.Rel):
        counts = [2]
    if counts and len(args) not in counts:
        raise InputError(f"{head.__name__} takes {' or '.join(map(str, counts))} argument(s), not {len(args)}.")
    if head is sp.Piecewise:
        if not all(isinstance(a, sp.Tuple) and len(a) == 2 and _is_term(a[0]) and is_condition(a[1]) for a in args):
            raise InputError("Piecewise takes pairs (value, condition), as in Piecewise((1, x < 0), (2, True)).")
    elif head in (sp.And, sp.Or, sp.Not, sp.ITE):
        if not all(map(is_condition, args)):
            raise InputError("Only conditions, such as x < 1, can be joined by and, or, not.")
    elif head is sp.hyper:
        if not (
            all(isinstance(row, sp.Tuple) for row in args[:2]) and all(map(_is_term, (*args[0], *args[1], args[2])))
        ):
            raise InputError("A hypergeometric function takes two lists of numbers, and a number.")
    elif head is sp.Union:
        if not all(isinstance(arg, sp.Set) for arg in args):
            raise InputError("A union takes sets.")
    elif head not in (sp.Tuple, sp.FiniteSet) and not all(map(_is_term, args[:2] if head is sp.Interval else args)):
        raise InputError("A condition, pair or set stands where a number belongs. For cases, use Piecewise.")


def _is_term(value: sp.Basic) -> bool:
    return isinstance(value, sp.Expr)


def guarded(read: Callable[[], T]) -> T:
    """read(), with a refusal if it runs out of time or stack."""
    try:
        with budget(MAX_SECONDS):
            return read()
    except RecursionError:
        raise LimitError("The input is nested too deeply. Write it with fewer levels.") from None
    raise LimitError(f"Reading the input took over {MAX_SECONDS} seconds. Use a simpler form or smaller numbers.")
