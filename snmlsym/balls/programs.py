"""Expressions compiled to straight-line programs, which run on any kind of value."""

from collections.abc import Callable
from decimal import Decimal
from functools import lru_cache
from itertools import product
from typing import Any, TypeGuard

import sympy as sp
from flint import arb, ctx, fmpq, fmpz_poly

from ..errors import InputError, LimitError, UnableError
from ..text.abridged import Abridged
from .functions import FUNCTIONS, expm1, log1p, log_beta, log_gamma
from .named import ZetaDerivative, with_zeta_derivatives
from .special import special
from .values import Model, Value, ball, exp, log, power, sign

Point = dict[sp.Symbol, Value]

# Nodes that evaluate their own arguments, as rule(node, point, exact). Sums, peaks and branches add themselves.
RULES: dict[type, Callable[[Any, Point, bool], Value]] = {}

_CONSTANTS = {
    sp.pi: arb.pi,
    sp.E: arb.const_e,
    sp.EulerGamma: arb.const_euler,
    sp.Catalan: arb.const_catalan,
    sp.GoldenRatio: lambda: (1 + arb(5).sqrt()) / 2,
}


class Exact(Model):
    """A constant that can also give its formula, so that terms which cancel are proved to."""

    is_constant = True

    def __init__(self, value: Value, build: Callable[..., sp.Expr], *arguments: Value) -> None:
        self.value, self.build, self.arguments = ball(value), build, arguments

    def form(self) -> sp.Expr:
        if self.arguments:
            form = self.build(*map(formula, self.arguments))
            self.build, self.arguments = lambda: form, ()
        return self.build()

    def ball(self) -> arb:
        return self.value

    def __add__(self, other: Value) -> Value:
        if not isinstance(other, fmpq | Exact):
            return other + (self if isinstance(other, Model) else self.value)
        return Exact(self.value + ball(other), sp.Add, self, other)._or_zero()

    def _or_zero(self) -> Value:
        return fmpq(0) if self.value.is_finite() and self.value.contains(0) and normal(self.form()) == 0 else self

    def __mul__(self, other: Value) -> Value:
        if not isinstance(other, fmpq | Exact):
            return other * (self if isinstance(other, Model) else self.value)
        if isinstance(other, fmpq) and other == 0 and self.value.is_finite():  # SymPy would examine the whole formula
            return other
        return Exact(self.value * ball(other), sp.Mul, self, other)

    def exp(self) -> "Exact":
        return Exact(exp(self.value), sp.exp, self)

    def log(self) -> Value:
        return Exact(log(self.value), sp.log, self)._or_zero()

    def power(self, exponent: fmpq) -> Value:
        value = power(self.value, exponent)
        return Exact(value, sp.Pow, self, exponent) if exponent.height_bits() < 12 else value

    def special(self, function: Any, parameters: list[Value]) -> Value:
        value = special(function, *(p.value if isinstance(p, Exact) else p for p in parameters), self.value)
        return value if parameters or not isinstance(function, type) else Exact(value, function, self)._or_zero()


def formula(constant: Value) -> sp.Expr:
    return constant.form() if isinstance(constant, Exact) else sp.Rational(int(constant.p), int(constant.q))


@lru_cache(maxsize=4096)
def normal(form: sp.Expr) -> sp.Expr:
    """A form in which equal constants usually coincide."""
    if form.is_Atom:
        return form
    form = sp.expand(form)
    numbers = (n for logarithm in form.atoms(sp.log) for n in logarithm.atoms(sp.Rational))
    return sp.expand(sp.expand_log(form, factor=all(max(abs(n.p), n.q) < 2**64 for n in numbers)))  # or factoring hangs


def rational(number: Any) -> fmpq:
    """A SymPy number or a float exactly. A float of any kind means the decimal that it prints as."""
    if isinstance(number, sp.Rational):
        return fmpq(number.p, number.q)
    try:
        printed = Decimal(str(number))
        if printed.is_finite() and abs(printed.adjusted()) > 10**5:
            raise LimitError("A float's exponent is past 100,000. Write the number with a power of ten.")
        return fmpq(*printed.as_integer_ratio())
    except LimitError:
        raise
    except (ArithmeticError, ValueError):
        raise InputError(f"{number} is not a finite real number.") from None


def _root(node: sp.CRootOf) -> arb:
    polynomial = fmpz_poly([int(c) for c in reversed(node.poly.clear_denoms()[1].all_coeffs())])
    # Arb gives disjoint balls, and the real roots have an imaginary part of exactly zero. SymPy counts those first.
    roots = sorted(
        (z.real for z, count in polynomial.complex_roots() for _ in range(count) if z.imag == 0), key=arb.mid
    )
    if node.index >= len(roots):
        raise InputError("The value is not real: it holds a complex root of a polynomial.")
    return roots[node.index]


def _scaled_exp(factor: fmpq, z: Value) -> Value:
    return z.exp(factor) if is_series(z) else exp(factor * z)


def _rational_power(base: fmpq, logarithm: Value, z: Value) -> Value:
    return exp(z * logarithm) if is_series(z) else power(base, z)


def _length(squares: Value) -> Value:
    """The root of a sum of squares, whose ball may reach below zero."""
    if isinstance(squares, arb) and squares.is_finite() and squares.contains(0):
        return arb(0).union(squares.abs_upper().sqrt())
    return power(squares, fmpq(1, 2))


def _is_square(term: sp.Expr) -> bool:
    scale, rest = term.as_coeff_Mul()
    return bool(scale > 0 and rest.is_Pow and rest.exp == 2)


def is_series(z: Value) -> TypeGuard[Any]:
    return isinstance(z, Model) and z.is_asymptotic


def _operation(node: sp.Basic) -> tuple[Callable[..., Value], tuple[sp.Basic, ...]]:
    """The function of values that a node stands for, and its arguments."""
    if node.is_Rational or node.is_Float:
        return lambda: rational(node), ()
    if node in _CONSTANTS:
        return _CONSTANTS[node], ()
    if isinstance(node, sp.CRootOf):
        return lambda: _root(node), ()
    if isinstance(node, sp.exp) and (split := node.exp.as_coeff_Mul(rational=True))[0] != 1:
        return _scaled_exp, split
    if node.is_Pow and node.base.is_Rational and node.base > 0 and symbols_of(node):
        return _rational_power, (node.base, sp.log(node.base, evaluate=False), node.exp)
    if node.is_Pow and node.exp == sp.S.Half and all(map(_is_square, sp.Add.make_args(node.base))):
        return _length, (node.base,)
    if isinstance(node, sp.log) and isinstance(node.args[0], sp.gamma | sp.beta) and len(node.args) == 1:
        return (log_gamma if isinstance(node.args[0], sp.gamma) else log_beta), node.args[0].args
    if isinstance(node, sp.log) and len(node.args) == 1 and (split := node.args[0].as_coeff_Add())[0] == 1:
        return log1p, (split[1], *node.args)
    if (
        node.is_Add
        and (split := node.as_coeff_Add())[0] in (1, -1)
        and isinstance(rest := -split[0] * split[1], sp.exp)
    ):
        return expm1, (-split[0], rest.exp, rest)
    if isinstance(node, sp.hyper):
        return FUNCTIONS[sp.hyper], (sp.Integer(len(node.ap)), *node.ap, *node.bq, node.argument)
    if node.is_Pow and isinstance(node.base, sp.gamma | sp.factorial) and not symbols_of(node.exp):
        return FUNCTIONS[node.base.func], (node.base.args[0], node.exp)
    if isinstance(node, sp.Derivative) and node.expr.func is sp.zeta and node.expr.args == tuple(set(node.variables)):
        return FUNCTIONS[ZetaDerivative], (sp.Integer(node.derivative_count), *node.expr.args)
    if isinstance(node, sp.zeta) and len(node.args) == 2 and node.args[1].is_Rational and node.args[1] > 0:
        return lambda value: value, (with_zeta_derivatives(node),)
    if node.func in FUNCTIONS:
        return FUNCTIONS[node.func], node.args
    if node in (sp.oo, -sp.oo, sp.zoo, sp.nan, sp.I):
        raise InputError(f"The value is not a finite real number: it holds {node}.")
    raise UnableError(f"There is no rigorous method for {type(node).__name__}. Write it in other functions.")


@lru_cache(maxsize=1 << 14)
def symbols_of(node: sp.Basic) -> tuple[sp.Symbol, ...]:
    return tuple(sorted(node.free_symbols, key=sp.default_sort_key))


def _rule(node: sp.Basic) -> Callable[[Any, Point, bool], Value] | None:
    if node.is_Add and _errors(node):
        return _error_sum
    return next((RULES[kind] for kind in type(node).__mro__ if kind in RULES), None)


class Program:
    """An expression in which each distinct part is computed once, and each constant part once per precision.

    >>> x = sp.Symbol("x")
    >>> Program(x**2 + 1)({x: fmpq(1, 2)})
    5/4
    """

    def __init__(self, expr: sp.Basic) -> None:
        self.slots: dict[sp.Basic, int] = {}
        self.symbols: list[tuple[int, sp.Symbol]] = []
        self.constants: list[tuple[int, sp.Basic]] = []
        self.steps: list[tuple[int, Any, Any]] = []
        self.starts: dict[bool, tuple[int, list[Value]]] = {}
        self._compile(expr, is_root=True)

    def _compile(self, node: sp.Basic, is_root: bool = False) -> int:
        if node in self.slots:
            return self.slots[node]
        if node.is_Symbol:
            self.symbols.append((len(self.slots), node))
        elif not is_root and not symbols_of(node):
            self.constants.append((len(self.slots), node))
        elif rule := _rule(node):
            self.steps.append((len(self.slots), lambda point, exact: rule(node, point, exact), None))
        else:
            function, arguments = _operation(node)
            slots = [self._compile(argument) for argument in arguments]
            self.steps.append((len(self.slots), function, slots))
        return self.slots.setdefault(node, len(self.slots))

    def __call__(self, point: Point, exact: bool = False) -> Value:
        """The value at a point. With `exact`, irrational constants keep their formulas."""
        bits, start = self.starts.get(exact, (0, []))
        if bits != ctx.prec:
            start = [None] * len(self.slots)
            for slot, node in self.constants:
                start[slot] = constant(node, exact)
            self.starts[exact] = ctx.prec, start
        values = start.copy()
        for slot, symbol in self.symbols:
            values[slot] = point[symbol]
        for slot, function, slots in self.steps:
            values[slot] = function(point, exact) if slots is None else function(*[values[i] for i in slots])
        return values[-1]


program = lru_cache(maxsize=4096)(Program)


@lru_cache(maxsize=4096)
def _constant(node: sp.Basic, bits: int) -> Value:
    return program(node)({})


def constant(node: sp.Basic, exact: bool = False) -> Value:
    """The value of a closed expression. It is remembered, so each sum and integral is computed once."""
    value = _constant(node, ctx.prec)
    return Exact(value, lambda: node) if exact and isinstance(value, arb) and not node.has(sp.Float) else value


def evaluate(expr: sp.Basic, point: Point, exact: bool = False) -> Value:
    return program(expr)(point, exact) if symbols_of(expr) else constant(expr, exact)


class _Tail(sp.Function):
    """erfc, which SymPy leaves as it is."""


class _Middle(sp.Function):
    """erf, likewise."""


def _factors(term: sp.Expr) -> list[sp.Expr]:
    """With low powers written out, and erfc(-z) where SymPy has made 2 - erfc(z) of it."""
    found = [e for f in sp.Mul.make_args(term) for e in ([f.base] * f.exp if f.is_Pow and f.exp in (2, 3, 4) else [f])]
    return [sp.erfc(-(2 - e).args[0], evaluate=False) if e.is_Add and type(2 - e) is sp.erfc else e for e in found]


@lru_cache(maxsize=256)
def _errors(node: sp.Add) -> list[sp.Expr]:
    return list(dict.fromkeys(e for term in node.args for e in _factors(term) if isinstance(e, sp.erf | sp.erfc)))


@lru_cache(maxsize=256)
def _by_tails(node: sp.Add, sides: tuple[int, ...]) -> sp.Expr:
    forms = {
        e: s - s * _Tail(s * e.args[0]) if s else _Middle(*e.args) for e, s in zip(_errors(node), sides, strict=True)
    }
    forms = {e: form if isinstance(e, sp.erf) else 1 - form for e, form in forms.items()}
    factors = ([sp.Add.make_args(forms[e]) if e in forms else [e] for e in _factors(t)] for t in node.args)
    return sp.Add(*(sp.Mul(*choice) for options in factors for choice in product(*options)))


def _error_sum(node: sp.Add, point: Point, exact: bool) -> Value:
    """1 + erf(z) or erf(a) - erf(b), through erf(z) = s - s erfc(s z) for s = +-1, so that the ones cancel exactly.
    Near 0, where they would bury the value, the side is 0 and erf stays."""
    arguments = (evaluate(e.args[0], point, exact) for e in _errors(node))
    sides = tuple(0 if abs(ball(z)) < 1 else sign(z) or 1 for z in arguments)
    return evaluate(_by_tails(node, sides), point, exact)


RULES[Abridged] = lambda node, point, exact: constant(node.definition)
FUNCTIONS[_Tail], FUNCTIONS[_Middle] = FUNCTIONS[sp.erfc], FUNCTIONS[sp.erf]
