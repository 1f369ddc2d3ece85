"""Three places where SymPy fails on a long integer, mended without changing any answer that a caller gets from it.

A test for primality takes hours at 100,000 digits, in a call that no timeout can interrupt. SymPy makes one to take a
root, and at random to learn a sign. To sort terms it calls `str`, which Python refuses past 4,300 digits.
"""

import operator
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import partial
from typing import Any

import sympy as sp
from flint import fmpq, fmpz
from sympy.printing.str import StrPrinter

_LONG_BITS = 2000
_SIGNS = {"negative": operator.lt, "nonnegative": operator.ge, "positive": operator.gt, "nonpositive": operator.le}
_mending = ContextVar("mending", default=False)


def is_long(expr: Any) -> bool:
    """Whether the expression holds a rational of over 600 digits.

    >>> is_long(sp.Symbol("x") / 10**1000), is_long(sp.Integer(10) ** 100)
    (True, False)
    """
    numbers = (node for node in sp.preorder_traversal(expr) if isinstance(node, sp.Rational))
    return any(max(abs(number.p), number.q).bit_length() > _LONG_BITS for number in numbers)


@contextmanager
def long_integers() -> Iterator[None]:
    """Within the block, and in this thread only, SymPy prints integers of any length and factors no long one.

    >>> with long_integers():
    ...     len(str(sp.sqrt(7**6000 + 1)))
    5077
    """
    token = _mending.set(True)
    try:
        yield
    finally:
        _mending.reset(token)


def _compared_with_zero(relation: Any, integer: sp.Integer) -> bool:
    return relation(integer.p, 0)


def _factors(integer: sp.Integer, limit: int | None = None, **options: Any) -> dict[int, int]:
    """With a limit, as for a root, the primes up to it and what is left."""
    if not (_mending.get() and limit and integer.p > 0 and is_long(integer)):
        try:
            return sp.Rational.factors(integer, limit, **options)
        except OverflowError:  # past 2**1024, its search for a perfect power may turn the number into a float
            if not limit or integer.p < 0:
                raise
    rest, found = fmpz(integer.p), {}
    for prime, _ in rest.gcd(fmpz.primorial_ui(limit)).factor():
        found[int(prime)] = power = sp.multiplicity(prime, rest)
        rest //= prime**power
    return found | ({int(rest): 1} if rest > 1 else {})


def _printing(usual: Any) -> Any:
    def printed(printer: StrPrinter, number: sp.Rational) -> str:
        return str(fmpq(number.p, number.q)) if _mending.get() and is_long(number) else usual(printer, number)

    return printed


for _sign, _relation in (_SIGNS | {"nonzero": operator.ne}).items():
    for _fact in (_sign, f"extended_{_sign}"):
        sp.Integer._prop_handler[_fact] = partial(_compared_with_zero, _relation)
sp.Integer.factors = _factors
StrPrinter._print_Integer = _printing(StrPrinter._print_Integer)
StrPrinter._print_Rational = _printing(StrPrinter._print_Rational)
