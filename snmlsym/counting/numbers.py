"""Exact values too large for SymPy's own arithmetic, and values too large to write out at all."""

from collections.abc import Callable, Iterable, Sequence
from hashlib import sha256
from math import prod
from typing import Any, TypeVar

import sympy as sp
from flint import arb, ctx, fmpq, fmpz

from snmlsym.balls import compare, precision
from snmlsym.balls.functions import ball
from snmlsym.balls.nodes import Enclosed
from snmlsym.balls.programs import RULES, evaluate
from snmlsym.errors import UnableError
from snmlsym.text import long_integers

Item = TypeVar("Item")
Exact = Any  # a flint rational where the value is rational, else a SymPy expression; the two mix in arithmetic


def quick(value: Exact) -> Exact:
    """A rational as flint's, whose gcd does not take quadratic time."""
    if isinstance(value, sp.Rational):
        return fmpq(value.p, value.q)
    return value if isinstance(value, sp.Expr) else fmpq(value)


def expression(value: Exact) -> sp.Expr:
    """The value in SymPy, without a second gcd."""
    value = value if isinstance(value, sp.Expr) else fmpq(value)
    return sp.Rational.from_coprime_ints(int(value.p), int(value.q)) if isinstance(value, fmpq) else value


def _fold(values: Iterable[Exact], pair: Callable[[fmpq, fmpq], fmpq], join: type[sp.Expr]) -> Exact:
    rationals: list[fmpq] = []
    others: list[sp.Expr] = []
    for value in map(quick, values):
        (rationals if isinstance(value, fmpq) else others).append(value)
    while len(rationals) > 1:  # a balanced tree keeps most operands small
        rationals = [*map(pair, rationals[::2], rationals[1::2]), *rationals[len(rationals) // 2 * 2 :]]
    return rationals[0] if rationals and not others else quick(join(*map(expression, rationals), *others))


def total(values: Iterable[Exact]) -> Exact:
    return _fold(values, fmpq.__add__, sp.Add)


def product(values: Iterable[Exact]) -> Exact:
    return _fold(values, fmpq.__mul__, sp.Mul)


def self_power(count: int) -> fmpz:
    """count**count, which is 1 at 0."""
    return fmpz(count) ** count


def to_ball(value: Exact, symbols: Sequence[sp.Symbol] = (), point: Iterable[Any] = ()) -> arb:
    """A ball at the working precision, with rationals or balls put in for the symbols. It may be nan."""
    if not isinstance(value, sp.Expr):
        return arb(value)
    values = {symbol: fmpq(x) if type(x) is int else x for symbol, x in zip(symbols, point, strict=True)}
    try:
        return ball(evaluate(value, values))
    except KeyError as error:
        raise UnableError(f"The answer depends on {error.args[0]}. Give it a value first.") from None


def order(a: Exact, b: Exact) -> int | None:
    """The sign of a - b, or None if it cannot be proved."""
    a, b = quick(a), quick(b)
    if isinstance(a, fmpq) and isinstance(b, fmpq):
        return (a > b) - (a < b)
    a, b = expression(a), expression(b)
    if a == b:
        return 0
    if a.free_symbols or b.free_symbols:
        return None
    (left, shared), (right, other) = a.as_coeff_Mul(), b.as_coeff_Mul()
    if shared == other:  # such as pi, beside rationals that may agree to thousands of digits
        side = compare(shared, 0)
        return side and side * (order(left, right) or 0)
    return compare(a, b)


def settle(candidates: Iterable[tuple[Exact, Item]]) -> tuple[Exact, Item]:
    """The largest value and the first item that has it. Values whose order is not proved stay in an unevaluated Max."""
    kept: list[tuple[Exact, Item]] = []
    for value, item in candidates:
        sides = [order(value, other) for other, _ in kept]
        if not any(side in (0, -1) for side in sides):
            kept = [*(other for other, side in zip(kept, sides, strict=True) if side is None), (value, item)]
    if len(kept) == 1:
        return kept[0]
    return sp.Max(*(expression(value) for value, _ in kept), evaluate=False), kept[0][1]


def largest(values: Iterable[Exact]) -> Exact:
    return settle((value, None) for value in values)[0]


class Deferred(Enclosed, sp.AtomicExpr):
    """A positive number whose exact form would fill megabytes. `enclose`, `float` and `evalf` give its digits.

    It is `function(*arguments)`, a ball at the working precision. The label and the arguments' text identify it.
    """

    __slots__ = ("label", "function", "arguments", "_digest")
    is_commutative = is_positive = is_finite = is_number = True

    def __new__(cls, label: str, function: Callable[..., arb], *arguments: Any) -> "Deferred":
        self = super().__new__(cls)
        self.label, self.function, self.arguments = label, function, arguments
        with long_integers():
            self._digest = sha256(repr(arguments).encode()).hexdigest()
        return self

    def __getnewargs__(self) -> tuple[Any, ...]:
        return self.label, self.function, *self.arguments

    def _hashable_content(self) -> tuple[str, str]:
        return self.label, self._digest

    def sort_key(self, order: Any = None) -> Any:
        return self.class_key(), (2, self._hashable_content()), sp.S.One.sort_key(), sp.S.One

    def _sympystr(self, printer: Any) -> str:
        return f"<{self.label}>"

    _sympyrepr = _sympystr

    def _latex(self, printer: Any) -> str:
        return rf"\left\langle\text{{{self.label}}}\right\rangle"

    def _ball(self, *_: Any) -> arb:
        # Spare bits for a long computation, in whole steps so that nearby requests share remembered work.
        with precision((ctx.prec // 128 + 2) * 128 - 64):
            return self.function(*self.arguments)


RULES[Deferred] = Deferred._ball


def long_product(factors: Sequence[sp.Expr]) -> sp.Expr:
    """The product, deferred if its positive rational factors have over a million bits."""
    values = tuple(map(quick, factors))
    if all(isinstance(v, fmpq) and v > 0 for v in values) and sum(v.height_bits() for v in values) > 10**6:
        return Deferred(f"product of {len(values)} fractions", _product_ball, *values)
    return expression(product(values))


def _product_ball(*values: fmpq) -> arb:
    return prod(map(arb, values))
