"""Asymptotic series whose remainders hold for all x beyond a start.

A series is a sum of monomials with ball coefficients. It encloses f if for every x >= start some numbers in those
balls make it equal f(x). A term that is dropped widens the coefficient of a larger one, so no error is ever lost.
"""

from collections.abc import Iterable
from functools import cache, cached_property, partial
from typing import Any

import sympy as sp
from flint import acb, arb, fmpq

from ..errors import UnableError
from .expansions import Coefficients, at_infinity, at_pole, exp_coefficients, log_coefficients, power_coefficients
from .monomials import (
    UNITY,
    Monomial,
    Unknown,
    by_size,
    exponential,
    growth,
    has_logarithm,
    level,
    majorant,
    over,
    raised,
    supremum,
    times,
)
from .programs import Exact, constant, formula, normal
from .special import taylor_coefficients
from .values import NAN, ONE, UNIT, ZERO, Model, Value, ball, is_integer, is_zero, log, multiply, power, sign, spread

Term = tuple[Monomial, Value]
EXACT_TERMS = 8  # later coefficients are only balls


class Horizon:
    """The range x >= start, and how many terms a series keeps there."""

    def __init__(self, start: Value, length: int) -> None:
        self.start, self.length = arb(start), length
        self.ranges: dict[Monomial, arb] = {UNITY: arb(1)}

    def range(self, m: Monomial) -> arb:
        if m not in self.ranges:
            self.ranges[m] = UNIT * supremum(m, self.start)
        return self.ranges[m]

    def variable(self) -> "Series":
        return Series(self, [(level(0), ONE)])


def _exactly(c: Value) -> Value:
    """A rational as a constant whose functions keep their formulas."""
    return Exact(c, lambda: formula(c)) if isinstance(c, fmpq) else c


def definite(terms: Iterable[Term]) -> list[Term]:
    """Wider terms whose monomials are known. The values of such a series form a convex set, so it holds means too."""
    return [(majorant(m), ball(c) * UNIT) if m.is_vague else (m, c) for m, c in terms]


class Series(Model):
    """See the module's description. The terms are kept largest first.

    >>> x = Horizon(100, 5).variable()
    >>> [c for _, c in (x * (ONE + x.power(-ONE)).log()).terms[:3]]
    [1, -1/2, 1/3]
    """

    is_asymptotic = True

    def __init__(self, horizon: Horizon, terms: Iterable[Term], length: int | None = None) -> None:
        merged: dict[Monomial, Value] = {}
        for m, c in terms:
            merged[m] = merged[m] + c if m in merged else c
        try:
            order = sorted((m for m, c in merged.items() if not is_zero(c)), key=by_size, reverse=True)
        except UnableError:
            if not any(m.is_vague for m in merged):
                raise
            # Rates that are only known roughly cannot be ranked, but their upper bounds can.
            merged = dict(Series(horizon, definite(merged.items()), length).terms)
            order = list(merged)
        self.horizon = horizon
        self.terms: list[Term] = [
            (m, merged[m] if rank < EXACT_TERMS else ball(merged[m])) for rank, m in enumerate(order)
        ]
        if len(order) > (length := length or horizon.length):
            self.terms[length - 1 :] = [(order[length - 1], self._folded()[length - 1])]

    def _folded(self) -> list[Value]:
        """For each term, the coefficient that it needs to stand for all later terms too."""
        folded = [self.terms[-1][1]]
        for (m, c), (smaller, _) in zip(self.terms[-2::-1], self.terms[:0:-1], strict=True):
            folded.append(ball(c) + ball(folded[-1]) * self.horizon.range(over(smaller, m)))
        return folded[::-1]

    def _lift(self, other: Value) -> "Series":
        return other if isinstance(other, Series) else Series(self.horizon, [(UNITY, other)])

    @property
    def is_real(self) -> bool:
        return not any(isinstance(c, acb) for _, c in self.terms)

    def leading(self) -> Term:
        """One term that encloses the whole series."""
        return (self.terms[0][0], self._folded()[0]) if self.terms else (UNITY, ZERO)

    def sign(self) -> int | None:
        return sign(self.leading()[1])

    def ball(self) -> Value:
        m, c = self.leading()
        return ball(c) * self.horizon.range(m)

    def __add__(self, other: Value) -> "Series":
        return Series(self.horizon, self.terms + self._lift(other).terms)

    def __mul__(self, other: Value, length: int | None = None) -> "Series":
        other, length = self._lift(other), length or self.horizon.length
        if not other.terms:
            return other
        # The product of terms i and j has at least i + j larger ones before it, so later ones can be folded first.
        folded, products = other._folded(), []
        for i, (m, c) in enumerate(self.terms):
            last = min(max(length - 1 - i, 0), len(other.terms) - 1)
            products += [(times(m, n), c * d) for n, d in other.terms[:last]]
            products.append((times(m, other.terms[last][0]), c * folded[last]))
        return Series(self.horizon, products, length)

    def polynomial(self, coefficients: list[Value]) -> "Series":
        """The polynomial with these coefficients, of a series that tends to 0."""
        terms, product = [(UNITY, coefficients[0])], self._lift(ONE)
        for k, a in enumerate(coefficients[1:]):
            product = product.__mul__(self, max(self.horizon.length - k, 1))
            terms += [(m, c * a) for m, c in product.terms]
        return Series(self.horizon, terms)

    def compose(self, coefficients: Coefficients, centre: Value) -> "Series":
        """f(centre + self) by Taylor's theorem, for a series that tends to 0."""
        if not self.terms:
            return self._lift(coefficients(centre, 1)[0])
        n = self.horizon.length - 1
        return self.polynomial([*coefficients(centre, n), coefficients(ball(centre) + self.ball(), n + 1)[n]])

    def at(self, w: "Series") -> "Series":
        """The series at another one, which has to stay beyond this one's start."""

        @cache
        def factor(key: int | Monomial, a: sp.Expr) -> Value:
            if isinstance(key, Monomial):
                return (monomial(key) * constant(a, exact=True)).exp()
            if a == 1:
                return log(factor(key - 1, a)) if key else w
            if a.is_Integer and -64 < a < -1:
                return factor(key, a + 1) * factor(key, sp.S.NegativeOne)
            return power(factor(key, sp.S.One), constant(a, exact=True))

        def monomial(m: Monomial) -> Value:
            return multiply(*(factor(key, a) for key, a in m.factors.items())) if m.factors else ONE

        return Series(w.horizon, [term for m, c in definite(self.terms) for term in w._lift(monomial(m) * c).terms])

    def parts(self) -> tuple[list[Term], Value, "Series"]:
        """The terms that grow, the constant and the rest."""
        small = Series(self.horizon, [term for term in self.terms if growth(term[0]) < 0])
        return [term for term in self.terms if growth(term[0]) > 0], dict(self.terms).get(UNITY, ZERO), small

    def _factored(self) -> tuple[Monomial, Value, "Series"]:
        """m, c and h with self = c m (1 + h)."""
        (m, c), *rest = self.terms
        inverse = power_coefficients(-ONE, c, 1)[0]
        return m, c, Series(self.horizon, [(over(n, m), d * inverse) for n, d in rest])

    @cached_property
    def _growing(self) -> Term:
        """The exponential of the terms that grow. It is kept, so that even a vague exp(2 f) / exp(f)**2 cancels."""
        m, phase = UNITY, ONE
        for n, c in self.parts()[0]:
            if not ball(c).is_finite():
                return UNITY, NAN
            c = c if isinstance(c, Exact | fmpq) else ball(c)
            if isinstance(c, acb):  # the imaginary part only turns the phase
                c, phase = c.real, spread(arb(1), c)
            m = times(m, exponential(n, Unknown(c) if isinstance(c, arb) else normal(formula(c))))
        return m, phase

    def exp(self, factor: fmpq = ONE) -> "Series":
        """exp(factor self)."""
        (m, phase), (_, centre, small) = self._growing, self.parts()
        lead = raised(m, formula(factor)), phase if is_zero(centre) else _exactly(centre * factor).exp() * phase
        return (small * factor).compose(exp_coefficients, ZERO) * Series(self.horizon, [lead])

    def log(self) -> Value:
        if not self.terms or sign(self.terms[0][1]) != 1 or not has_logarithm(self.terms[0][0], self.horizon.start):
            return NAN
        m, c, h = self._factored()
        terms = [(n, constant(a, exact=True)) for n, a in m.logarithm()]
        offset = ZERO if isinstance(c, fmpq) and c == 1 else _exactly(c).log()
        return Series(self.horizon, [*terms, (UNITY, offset), *h.compose(log_coefficients, ONE).terms])

    def power(self, exponent: fmpq) -> Value:
        if is_integer(exponent) and 0 <= exponent <= 4:
            return self.power(exponent - 1) * self if exponent else ONE
        if not self.terms:
            return ZERO if exponent > 0 else NAN
        m, c, h = self._factored()
        if is_integer(exponent) or isinstance(c, fmpq) and c == 1:
            factor = power_coefficients(exponent, ONE if isinstance(c, fmpq) and c == 1 else c, 1)[0]
        else:
            factor = power_coefficients(exponent, _exactly(c), 1)[0]
        lead = Series(self.horizon, [(raised(m, formula(exponent)), factor)])
        return h.compose(partial(power_coefficients, exponent), ONE) * lead

    def special(self, function: Any, parameters: list[Value]) -> Value:
        large, centre, small = self.parts()
        if large:
            return at_infinity(function, parameters, self, self.horizon.length)
        if (value := at_pole(function, parameters, centre, small)) is not None:
            return value

        def coefficients(z: Value, count: int) -> list[Value]:
            values = taylor_coefficients(function, parameters, z, count)
            if z is centre and not isinstance(z, arb | acb) and values[0].is_finite() and not values[0].is_exact():
                values[0] = _exactly(z).special(function, parameters)
            return [v.fmpq() if isinstance(v, arb) and v.is_exact() and 2**-99 < abs(v) < 2**99 else v for v in values]

        return small.compose(coefficients, centre)
