"""Guess a shift of index, and the parameters, that turn a summand into a lemma's."""

import math
from collections.abc import Iterator
from contextlib import suppress
from itertools import product

import sympy as sp

from snmlsym.errors import UnableError
from snmlsym.exact import Method, Region, is_infinite, normal, roots, symbols_of
from snmlsym.exact.floats import rough
from snmlsym.exact.functions import GAMMAS, applied, with_gammas_related
from snmlsym.exact.lemmas import SERIES, Lemma, a, b, c, u

Values = dict[sp.Symbol, sp.Expr]
_BESSEL = (sp.besseli, sp.besselk)


def term_ratio(summand: sp.Expr, x: sp.Symbol, region: Region) -> sp.Expr:
    return normal(with_gammas_related(summand.xreplace({x: x + 1}) / summand), region)


def series_lemmas(summand: sp.Expr, x: sp.Symbol, region: Region) -> Iterator[Method]:
    """Methods by the lemmas, whose terms are a shape times a geometric factor."""
    term = _Term(summand, x, region)
    # A summand that holds Hurwitz's function is normalized by it, and not by Riemann's less some terms.
    shifted = any(len(part.args) == 2 for part in summand.atoms(sp.zeta))
    for index, name in product(term.indices(), ["hurwitz"] * shifted + list(SERIES)):
        lemma = SERIES[name]
        with suppress(UnableError):
            for values in term.shapes(name, index) if term.spans(lemma) else ():
                shape = lemma.kernel.subs(1 - b, 1) if name.startswith("lagrange") else lemma.kernel
                shape = shape if b in values else shape.xreplace({b: sp.S.One})
                if term.may_be_geometric_times(shape, values, index):
                    ratio = term_ratio(summand / shape.xreplace(values | {u: index}), x, region) ** term.side
                    for rate in () if x in symbols_of(ratio) else term.rates(name, ratio, values):
                        yield "lemma", name, index, tuple(({b: rate} | values)[key] for key in lemma.parameters)


def telescopes(summand: sp.Expr, x: sp.Symbol) -> Iterator[Method]:
    """A discretized distribution is typed as a difference of two values of its distribution or survival function."""
    for factor in sp.Mul.make_args(summand):
        if factor.is_Add and len(factor.args) == 2 and x in symbols_of(factor):
            for term in factor.args:
                yield "antiderivative", -term * summand / factor


class _Term:
    """A summand as a product of powers, with the linear functions of x that are their bases or arguments."""

    def __init__(self, summand: sp.Expr, x: sp.Symbol, region: Region) -> None:
        self.x, self.region, self.variable = x, region, region.variable(x)
        self.side = -1 if is_infinite(self.variable.lo) and not is_infinite(self.variable.hi) else 1
        self.first = self.variable.hi if self.side < 0 else self.variable.lo
        self.form = normal(applied(summand, GAMMAS), region)
        self.moving = self.form.as_independent(x, as_Add=False)[1]
        self.factors = [part.as_base_exp() for part in sp.Mul.make_args(self.moving)]
        inner = (base.args[0] if isinstance(base, (sp.gamma, *_BESSEL)) else base for base, _ in self.factors)
        self.linear = [part for part in inner if x in symbols_of(part) and x not in symbols_of(part.diff(x))]
        outer = region.without(x)
        point = outer.sample(sp.Rational(27 + 4 * index, 7) for index in range(len(outer)))
        self.point = {symbol: rough(value, {}) for symbol, value in point.items()}

    def spans(self, lemma: Lemma) -> bool:
        """Whether the lemma has as many infinite ends, and the same Bessel functions."""
        ends = [sum(map(is_infinite, (one.lo, one.hi))) for one in (lemma, self.variable)]
        return ends[0] == ends[1] and all(lemma.kernel.has(kind) == self.moving.has(kind) for kind in _BESSEL)

    def offset(self, part: sp.Expr, index: sp.Expr) -> sp.Expr:
        """A linear function is a multiple of the index plus this."""
        return normal(self.side * part / part.diff(self.x) - index, self.region)

    def indices(self) -> list[sp.Expr]:
        if is_infinite(self.first):
            return [part.args[0] for part in sp.ordered(self.moving.atoms(sp.Abs))]
        plain = self.side * self.x
        shifts = [self.offset(part, plain) - step for part in self.linear for step in (1, 0)]
        shifts = [-self.side * self.first, *shifts]
        return [plain + shift for shift in dict.fromkeys(shifts) if (self.side * self.first + shift).is_Integer]

    def shapes(self, name: str, index: sp.Expr) -> list[Values]:
        """Guesses at the parameters that the geometric factor does not give."""
        x, offsets = self.x, [self.offset(part, index) for part in self.linear]
        powers = [-power for base, power in self.factors if x in symbols_of(base) and x not in symbols_of(power)]
        if SERIES[name].kernel.has(*_BESSEL):
            bessels = (part.args for part in sp.ordered(self.moving.atoms(*_BESSEL)))
            return [{a: z, c: order - index} for order, z in bessels if x not in symbols_of(z)]
        match name:
            case "hurwitz":
                return [{a: power, c: offset} for power, offset in zip(powers, offsets, strict=False)]
            case "hypergeometric":
                return self._hypergeometric(index)
            case "lagrange":
                slopes = [self.side * part.diff(x) for part in self.linear]
                steep = [(slope, offset) for slope, offset in zip(slopes, offsets, strict=True) if slope != 1]
                return [{a: slope * offset - step, c: slope} for slope, offset in steep for step in (0, 1)]
            case "lagrange logarithm":
                return [{c: slope} for slope in dict.fromkeys(part.diff(x) for part in self.linear) if slope != 1]
            case "incomplete gamma":
                guesses = [offset - 1 for offset in offsets]
            case "binomial" | "partial exponential":
                guesses = [index.xreplace({x: self.variable.hi})]
            case _:
                whole = (power for base, power in self.factors if base.is_polynomial(x) and x in symbols_of(base))
                guesses = [sp.Add(1, *(power for power in whole if power.is_Integer)), *offsets, *powers]
                guesses += [offset + 1 for offset in offsets]
        return [{a: guess} for guess in dict.fromkeys(guesses)] if a in SERIES[name].parameters else [{}]

    def _hypergeometric(self, index: sp.Expr) -> list[Values]:
        """From the ratio of two terms, which is (u + a)(u + b) / ((u + 1)(u + a + b + c)) before cancelling."""
        if any(self.x in symbols_of(power) for _, power in self.factors):
            return []
        above: list[sp.Expr] = []
        below: list[sp.Expr] = []
        for factor in sp.Mul.make_args(term_ratio(self.moving, self.x, self.region)):
            base, power = factor.as_base_exp()
            if power in (1, 2, -1, -2) and self.x in symbols_of(base):
                (above if power * self.side > 0 else below).extend([self.offset(base, index)] * abs(power))
        if len(above) == len(below) == 1:
            above, below = [*above, sp.S.One], [*below, sp.S.One]
        if len(above) != 2 or len(below) != 2 or 1 not in below:
            return []
        guess = {a: above[0], b: above[1], c: sum(below) - 1 - sum(above)}
        return [] if sp.Tuple(*guess.values()).has(self.x) else [guess]

    def may_be_geometric_times(self, shape: sp.Expr, values: Values, index: sp.Expr) -> bool:
        """False if floats show that it is not, which saves the algebra."""
        point = self.point | {key: rough(value, self.point) for key, value in values.items()}
        places = (point | {self.x: rough(self.first, point) + self.side * step} for step in (1, 2, 3))
        pairs = [(rough(self.moving, at), rough(shape, at | {u: rough(index, at)})) for at in places]
        one, two, three = (above / below if below else math.nan for above, below in pairs)
        return not abs(one * three - two * two) > 1e-7 * two * two

    def rates(self, name: str, ratio: sp.Expr, values: Values) -> Iterator[sp.Expr]:
        """Guesses at the parameter b, from the geometric factor's ratio."""
        if name == "abel":
            yield from (-power.diff(self.x) for base, power in self.factors if base is sp.E)
        elif name.startswith("lagrange"):
            bases = [base for base, power in self.factors if self.x in symbols_of(power) and symbols_of(base)]
            if values[c].is_Integer:
                solved = roots(b * (1 - b) ** (values[c] - 1) - ratio, b, self.region)
                yield from (normal(root, self.region) for root in solved)
            guesses = (rate for base in bases for rate in (base, 1 - base, base / (1 + base), 1 - 1 / base))
            yield from (normal(rate, self.region) for rate in guesses)
        else:
            yield ratio
