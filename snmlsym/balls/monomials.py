"""Orders of growth: products of powers of x, log x, log log x, ... and of exponentials of larger and larger ones."""

from collections.abc import Iterable
from functools import cached_property, cmp_to_key, lru_cache, reduce
from itertools import count
from weakref import WeakValueDictionary

import sympy as sp
from flint import arb, fmpq

from ..errors import UnableError
from .programs import RULES, constant, formula, normal
from .values import NAN, UNIT, ball, sign


class Unknown(sp.AtomicExpr):
    """An exponent of which only a ball is known. It may vary with x."""

    is_commutative = True
    _serials = count()

    def __new__(cls, value: arb) -> "Unknown":
        self = super().__new__(cls)
        self.value, self.serial = value, next(cls._serials)
        return self

    def _hashable_content(self) -> tuple[int]:
        return (self.serial,)

    def _sympystr(self, printer: object) -> str:
        return f"unknown{self.serial}"


RULES[Unknown] = lambda node, point, exact: node.value


class Monomial:
    """The product over `factors` of l_k**a for a key k, where l_0 = x and l_(k+1) = log l_k, and exp(a m) for a key m.

    It is positive for large x. Equal monomials are one object, so that they hash quickly.
    """

    _made: "WeakValueDictionary[frozenset, Monomial]" = WeakValueDictionary()
    factors: "dict[int | Monomial, sp.Expr]"
    levels: list[int] | None  # the keys in order, when there is no exponential

    def __new__(cls, factors: "Iterable[tuple[int | Monomial, sp.Expr]]" = ()) -> "Monomial":
        merged: dict[int | Monomial, sp.Expr] = {}
        for key, exponent in factors:
            merged[key] = normal(merged.get(key, 0) + exponent)
        merged = {key: exponent for key, exponent in merged.items() if exponent != 0}
        if (self := cls._made.get(identity := frozenset(merged.items()))) is None:
            self = super().__new__(cls)
            levels = sorted(key for key in merged if isinstance(key, int))
            self.factors, self.levels = merged, levels if len(levels) == len(merged) else None
            cls._made[identity] = self
        return self

    @cached_property
    def is_vague(self) -> bool:
        return any(a.has(Unknown) or isinstance(key, Monomial) and key.is_vague for key, a in self.factors.items())

    def logarithm(self) -> "list[tuple[Monomial, sp.Expr]]":
        """The terms of log(self), largest first."""
        terms = [(level(key + 1) if isinstance(key, int) else key, a) for key, a in self.factors.items()]
        return sorted(terms, key=lambda term: by_size(term[0]), reverse=True)


UNITY = Monomial()


def level(k: int, exponent: sp.Expr = sp.S.One) -> Monomial:
    return Monomial([(k, exponent)])


def exponential(m: Monomial, coefficient: sp.Expr) -> Monomial:
    """exp(coefficient m), for m that tends to infinity."""
    if m.levels and m.levels[0] > 0 and m is level(m.levels[0]):
        return level(m.levels[0] - 1, coefficient)
    return Monomial([(m, coefficient)])


@lru_cache(maxsize=1 << 17)
def times(a: Monomial, b: Monomial) -> Monomial:
    return Monomial([*a.factors.items(), *b.factors.items()])


@lru_cache(maxsize=1 << 14)
def raised(m: Monomial, exponent: sp.Expr) -> Monomial:
    return Monomial((key, a * exponent) for key, a in m.factors.items())


@lru_cache(maxsize=1 << 17)
def over(a: Monomial, b: Monomial) -> Monomial:
    return times(a, raised(b, sp.S.NegativeOne))


@lru_cache(maxsize=1 << 14)
def growth(m: Monomial) -> int:
    """1 if it tends to infinity, -1 if to zero, and 0 if it is 1."""
    if m is UNITY:
        return 0
    if side := sign(constant(m.factors[m.levels[0]] if m.levels else m.logarithm()[0][1])):
        return side
    raise UnableError("Two rates of growth could not be told apart.")


by_size = cmp_to_key(lambda a, b: growth(over(a, b)))


def majorant(m: Monomial) -> Monomial:
    """A monomial with known exponents that is at least m for x >= 3."""
    factors = []
    for key, a in m.factors.items():
        top = ball(constant(a)).upper()
        if not abs(top) < 2**64 or (key.is_vague if isinstance(key, Monomial) else key > 1 and a.has(Unknown)):
            raise UnableError("A rate of growth is too uncertain.")
        factors.append((key, formula(fmpq((top * 2**20).ceil().fmpz(), 2**20)) if a.has(Unknown) else a))
    return Monomial(factors)


def value_at(m: Monomial, x: arb) -> arb:
    value = arb(1)
    for key, a in m.factors.items():
        base = reduce(lambda z, _: z.log(), range(key), x) if isinstance(key, int) else value_at(key, x).exp()
        value *= base ** ball(constant(a))
    return value


def has_logarithm(m: Monomial, start: arb) -> bool:
    """Whether all the iterated logarithms in log(m) are positive from `start` on."""
    return all(
        has_logarithm(key, start) if isinstance(key, Monomial) else value_at(level(key + 1), start) > 0
        for key in m.factors
    )


def supremum(m: Monomial, start: arb) -> arb:
    """An upper bound for x >= start, or nan. Where m may still rise, as x**9 exp(-x) does, it is bounded in steps."""
    top = arb(0)
    for _ in range(24):
        if (rest := _falling(m, start)).is_finite() or growth(m) > 0 or not has_logarithm(m, start):
            return top.max(rest)
        stretch = start.union(start := start * 1.25)
        logarithm: arb = sum(ball(constant(a)) * value_at(term, stretch) for term, a in m.logarithm())
        top = top.max(logarithm.upper().exp())
    return NAN


def _falling(m: Monomial, start: arb, decreasing: bool = False) -> arb:
    """The same in one step. For a product of powers it can also insist that m decreases there."""
    if growth(m) >= 0:
        return arb(1) if m is UNITY else NAN
    if m.levels:
        logs = [start]
        while len(logs) <= m.levels[-1]:
            logs.append(logs[-1].log())
        value, slope, damping = arb(1), arb(0), arb(1)
        for k in range(m.levels[0], len(logs)):
            a = ball(constant(m.factors.get(k, sp.S.Zero)))
            value *= logs[k] ** a
            if k > m.levels[0]:
                damping /= logs[k]
                a = a.max(0)
            slope += a * damping  # bounds d log m / d log l, where l is the leading logarithm
        if logs[-1] > 0 and not slope < 0 and not decreasing and m.levels == [m.levels[0], m.levels[0] + 1]:
            a, b = (ball(constant(m.factors[k])) for k in m.levels)
            return ((b * (b / -a).log() - b).exp()).upper()  # the top of l**a log(l)**b
        return value.upper() if logs[-1] > 0 and slope < 0 else NAN
    (lead, first), *rest = m.logarithm()
    rate, lower = ball(constant(first)), arb(0)
    for term, a in rest:
        if sign(constant(a)) != -1:
            rate += ball(constant(a)) * _falling(over(term, lead), start)
        elif (inverse := _falling(over(UNITY, term), start)) > 0:  # beside a tiny leading rate, these do the work
            lower += ball(constant(a)) / inverse
    return (
        (rate.upper() / _falling(over(UNITY, lead), start) + lower).exp().upper()
        if rate < 0 and has_logarithm(m, start)
        else NAN
    )


def is_summable(m: Monomial) -> bool:
    """Whether the integral to infinity converges: the border is 1/(x log x log log x ...)."""
    border = Monomial((k, sp.S.NegativeOne) for k in range(2 + _depth(m)))
    return growth(over(m, border)) < 0


def _depth(m: Monomial) -> int:
    return max((key if isinstance(key, int) else 1 + _depth(key) for key in m.factors), default=0)


def tail(m: Monomial, start: arb, discrete: bool) -> arb:
    """A ball around the integral over x >= start, or the sum from that integer on; nan if none is found."""
    if not (start > 1 and is_summable(m)):
        return NAN
    a, b = (ball(constant(m.factors.get(k, sp.S.Zero))) for k in (0, 1))
    if m.levels == [0]:
        return (-a).zeta(start) if discrete else start ** (a + 1) / -(a + 1)
    if m.levels and discrete:
        return tail(m, start, False) + UNIT * _falling(m, start, decreasing=True)
    if m.levels and m.factors[0] == -1:
        return tail(Monomial((k - 1, m.factors[k]) for k in m.levels[1:]), start.log(), False)
    if m.levels == [0, 1] and start > 3:
        return (-(a + 1) * start.log()).gamma_upper(b + 1) / (-(a + 1)) ** (b + 1)
    if not discrete and set(m.factors) <= {0, level(0)}:  # x**a exp(-rate x)
        rate = -ball(constant(m.factors[level(0)]))
        if (value := (rate * start).gamma_upper(a + 1) / rate ** (a + 1)).rel_accuracy_bits() > 0:
            return value
    for exponent in sp.Integer(-2), sp.Rational(-9, 8):
        plain = level(0, exponent)
        if (ratio := supremum(over(m, plain), start)).is_finite():
            return UNIT * ratio * tail(plain, start, discrete)
    return NAN
