"""A `RapidSum` of terms h(j) exp(a · b(j)), where only the rates a depend on other symbols.

The first terms come from tables. The size of a term depends only on the real parts of the rates, so one bound on the
tail serves all balls and discs nearby. Gaussian terms also have expansions for very small and very large rates.
"""

from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from functools import lru_cache, partial
from itertools import chain, pairwise, product, repeat
from math import factorial
from operator import add, mul
from typing import NamedTuple

import sympy as sp
from flint import arb, ctx, fmpq

from ..errors import UnableError
from .discs import Disc
from .monomials import tail
from .nodes import CertifiedSum, RapidSum
from .programs import RULES, Point, evaluate, symbols_of
from .quadrature import FIRST_TAIL, GUARD, expansion
from .series import Series
from .special import remembered_balls
from .tables import X, table
from .thetas import theta
from .values import NAN, ONE, ZERO, Value, ball, exp, is_wide, sign, spread

_COUNTS = [count << doublings for doublings in range(10) for count in (8, 12)]
Box = tuple[fmpq, fmpq]


class Run(NamedTuple):
    """h and b, for X = 0, 1, ..."""

    carrier: sp.Expr
    statistics: sp.Tuple


def _multiplied_out(f: sp.Expr, index: sp.Symbol) -> list[sp.Expr]:
    """Terms that add up to f. Only sums that mix the index with other symbols are opened."""
    factors = f.args if f.is_Mul else [f.base] * f.exp if f.is_Pow and f.exp in (2, 3, 4) else ()
    if not f.free_symbols > {index} or not (f.is_Add or factors):
        return [f]
    options = [_multiplied_out(part, index) for part in factors or f.args]
    return [*chain(*options)] if f.is_Add else [sp.Mul(*choice) for choice in product(*options)]


def _length(node: RapidSum) -> int:
    """How many terms it has, if all fit into the tables. Otherwise 0."""
    _, low, high = node.limits[0]
    return int(high - low + 1) if low.is_Integer and high.is_Integer and 0 <= high - low < _COUNTS[-1] else 0


@lru_cache(maxsize=256)
def _separated(node: RapidSum) -> list[tuple[sp.Expr, sp.Tuple, list[Run]]]:
    """Parts that add up to the node, each with a factor, its rates and its runs. Empty for terms of another form."""
    ((index, low, high),), carriers = node.limits, defaultdict[tuple[sp.Expr, ...], sp.Expr](int)
    if not (high is sp.oo and (low is -sp.oo or low.is_Integer) or _length(node)):
        return []
    for term in _multiplied_out(node.function, index):
        outside, within = term.as_independent(index, as_Add=False)
        mixed, plain = sp.sift(sp.Mul.make_args(within), lambda f: f.free_symbols > {index}, binary=True)
        (scale, outside), slopes = outside.as_coeff_Mul(), defaultdict[sp.Expr, sp.Expr](int)
        for base, exponent in (factor.as_base_exp() for factor in mixed):
            for part in _multiplied_out(exponent * sp.log(base), index):
                rate, statistic = part.as_independent(index, as_Add=False)
                if not statistic.free_symbols <= {index}:
                    return []
                if part.free_symbols > {index}:
                    slopes[statistic] += rate
                elif part.has(index):
                    plain.append(sp.exp(part))
                else:
                    outside *= sp.exp(part)
        # Carriers are added before they are rounded, so that they may cancel exactly.
        carriers[outside, sp.Tuple(*slopes.values()), sp.Tuple(*slopes)] += scale * sp.Mul(*plain)
    places = [{index: place} for place in ((X, -X - 1) if low is -sp.oo else (low + X,))]
    return [
        (outside, rates, [Run(carrier.xreplace(place), statistics.xreplace(place)) for place in places])
        for (outside, rates, statistics), carrier in carriers.items()
    ]


def _above(value: arb) -> fmpq:
    """An upper bound with few bits, so that nearby values share it."""
    mantissa, exponent = value.upper().man_exp()
    unit = fmpq(2) ** int(max(exponent + mantissa.bit_length() - 3, -64))
    return unit * (value / unit).upper().ceil().fmpz()


def term_at(run: Run, rates: list[Value], x: Value, exact: bool = False) -> Value:
    carrier, statistics = evaluate(sp.Tuple(*run), {X: x}, exact)
    return carrier * exp(sum(map(mul, statistics, rates), ZERO))


@lru_cache(maxsize=1 << 14)
def tail_size(run: Run, start: int, boxes: tuple[Box, ...], discrete: bool) -> arb:
    """A bound on the sum or integral of the terms' size from `start` on."""
    rates = [arb(low).union(arb(high)) for low, high in boxes]
    with suppress(UnableError):
        if (series := expansion(partial(term_at, run, rates), start, 3)) is not None:
            return sum((abs(ball(c) * tail(m, arb(start), discrete)) for m, c in series.terms), arb(0))
    return NAN


@partial(remembered_balls, most=64)
def _tilts(statistics: sp.Tuple, start: int, stop: int, *rates: Value) -> list[Value]:
    """A normalizer and its derivatives share these."""
    exponents: Iterable[Value] = repeat(arb(0), stop - start)
    for f, rate in zip(statistics, rates, strict=True):
        exponents = map(add, exponents, map(mul, table(f, stop)[start:], repeat(rate)))
    return [exponent.exp() for exponent in exponents]


def _terms(run: Run, rates: list[Value], start: int, stop: int) -> list[Value]:
    return list(map(mul, table(run.carrier, stop)[start:], _tilts(run.statistics, start, stop, *rates)))


def _moved(terms: list[arb], statistics: list[arb], step: Disc, error: arb) -> Disc:
    """The sum of term exp(step statistic) and an error, by Taylor's theorem about the mean statistic."""
    sizes, radius = list(map(abs, terms)), step.bound()
    mean = (sum(map(mul, sizes, statistics)) / sum(sizes, arb(0))).mid()
    gaps, coefficients = [b - mean for b in statistics], []
    for k in range(step.degree):
        coefficients.append(sum(terms, arb(0)) / factorial(k))
        terms = list(map(mul, terms, gaps))
    rest = sum(abs(term) * (radius * abs(gap)).exp() for term, gap in zip(terms, gaps, strict=True))
    coefficients[0] += spread(error * (radius * abs(mean)).exp(), step.ball())
    return step.polynomial([*coefficients, spread(rest / factorial(step.degree), step.ball())]) * (step * mean).exp()


def _by_terms(runs: list[Run], rates: list[Value], bits: int) -> Value:
    """The sum, if its first few thousand terms leave a tail that is smaller by that many bits."""
    balls = list(map(ball, rates))
    if not all(abs(rate) < 2**64 for rate in balls):
        return NAN
    boxes, like = tuple((-_above(-rate.real), _above(rate.real)) for rate in balls), sum(balls)
    if not all(abs(ball(term_at(run, balls, fmpq(_COUNTS[-1])))) < 1 for run in runs):  # a quick way to give up
        return NAN
    disc = rates[0] if len(rates) == 1 and isinstance(rates[0], Disc) else None
    centres = [disc.centre().real.mid()] if disc else balls
    columns: list[list[Value]] = [[] for _ in runs]
    size = arb(0)
    for start, stop in pairwise((0, *_COUNTS)):
        for run, column in zip(runs, columns, strict=True):
            column += _terms(run, centres, start, stop)
            size = sum(map(abs, column[start:]), size)
        if not (small := size.upper() / 2**bits).is_finite():
            break
        is_near = all(abs(column[-1]) < small for column in columns)
        if is_near and (error := sum(tail_size(run, stop, boxes, True) for run in runs)) < small:
            terms = [*chain(*columns)]
            if not disc:
                return sum(terms, spread(error, like))
            return _moved(terms, [b for run in runs for b in table(run.statistics[0], stop)], disc - centres[0], error)
    return NAN


def _narrow(run: Run, rate: Series) -> Value:
    """For Gaussian terms and a rate without bound. The later terms fall at least as fast as the first of them."""
    if not ((shape := theta(*run)) and rate.is_real and sign(rate * -shape.scale - ONE) == 1):
        return NAN
    count, least = max(int(-2 * shape.shift.floor()), 0) + 3, -1 / shape.scale
    rest = tail_size(run, count + FIRST_TAIL, ((least, least),), True)
    rest += sum(map(abs, _terms(run, [arb(least)], count, count + FIRST_TAIL)))
    fall = exp((rate - least) * evaluate(run.statistics[0], {X: fmpq(count)}))
    return sum((term_at(run, [rate], fmpq(k)) for k in range(count)), fall * spread(rest, rest))


def _endless(runs: list[Run], rates: list[Value], bits: int) -> Value:
    rate = rates[0] if len(rates) == 1 else None
    if isinstance(rate, Series) and rate.parts()[0]:
        return sum((_narrow(run, rate) for run in runs), ZERO)
    total = sum((shape.total(rate, bits) if (shape := theta(*run)) else NAN for run in runs), ZERO)
    return total if isinstance(rate, Series) or ball(total).is_finite() else _by_terms(runs, rates, bits)


def _in_full(runs: list[Run], rates: list[Value], length: int) -> Value:
    (run,), disc = runs, rates[0] if len(rates) == 1 and isinstance(rates[0], Disc) else None
    if not disc:
        return sum(_terms(run, list(map(ball, rates)), 0, length), arb(0))
    centre = disc.centre().real.mid()
    return _moved(_terms(run, [centre], 0, length), table(run.statistics[0], length), disc - centre, arb(0))


def has_expansions(node: RapidSum) -> bool:
    """Only endless sums of Gaussian terms have a series in a tail."""
    shapes = [theta(*run) for *_, runs in _separated(node) for run in runs]
    return bool(shapes) and all(shapes) and not _length(node)


def _rapid_sum(node: RapidSum, point: Point, exact: bool) -> Value:
    values = [point[symbol] for symbol in symbols_of(node)]
    wide, total = any(map(is_wide, values)), NAN
    is_tail, length = any(isinstance(value, Series) for value in values), _length(node)
    if (parts := _separated(node)) and (not is_tail or has_expansions(node)):
        bits = 16 if is_tail else 32 if wide else ctx.prec - GUARD // 2
        added = partial(_in_full, length=length) if length else partial(_endless, bits=bits)
        sums = (evaluate(f, point, is_tail) * added(runs, evaluate(rates, point, is_tail)) for f, rates, runs in parts)
        total = sum(sums, next(sums))
        if is_tail:
            return total
    if (wide and node.limits[0].has(sp.oo, -sp.oo)) or ball(total).is_finite():
        return total
    return RULES[sp.Sum](CertifiedSum(*node.args), point, exact)


RULES[RapidSum] = _rapid_sum
