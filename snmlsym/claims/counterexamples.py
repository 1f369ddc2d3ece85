"""The search for a point of a region at which a relation fails, smallest first."""

from collections.abc import Iterator, Sequence
from itertools import count, islice
from typing import NamedTuple

import sympy as sp

from snmlsym.balls import compare
from snmlsym.claims.domains import Part
from snmlsym.claims.proving import Link, prove
from snmlsym.claims.scope import spelled
from snmlsym.claims.sums import NODES
from snmlsym.errors import InputError, LimitError, UnableError
from snmlsym.exact import Region, Variable, is_infinite
from snmlsym.text import plain

Point = dict[sp.Symbol, sp.Expr]
_SCALES = (2, 3, 10, sp.Rational(3, 2), 30, 100, 5, 1000, 10**4)
_PLACES = (sp.S.One, *(sp.Rational(scale) ** power for scale in _SCALES for power in (1, -1)))
_MOST_SIZE, _FARTHEST, _MOST_TERMS = 5000, 2**60, 12


class Counterexample(NamedTuple):
    """A point, the link with its values there, and whether every earlier point is known to satisfy all links."""

    point: Point
    link: Link
    is_smallest: bool


class Search:
    """Goes on through the points of a region from where it last stopped."""

    def __init__(self, links: Sequence[Link], region: Region, doubtful: Sequence[Part]) -> None:
        self.links, self.region, self.doubtful, self._points = links, region, doubtful, points(region)
        self.tried = self.held = 0

    def nearby(self, number: int) -> Counterexample | None:
        """A failure among the next few points."""
        for point in islice(self._points, number):
            require_values(self.doubtful, point)
            truths = [truth_at(link, point) for link in self.links]
            if False in truths:
                is_smallest = self.held == self.tried and all(v.integer and not is_infinite(v.lo) for v in self.region)
                return Counterexample(point, self.links[truths.index(False)].at(point), is_smallest)
            self.tried, self.held = self.tried + 1, self.held + all(truths)
        return None

    def far(self) -> Counterexample | None:
        """For a formula in one unbounded integer: double it until a link fails, and bisect."""
        (n, lo, hi, _, integer), *others = self.region
        is_formula = not any(link.sides.has(*NODES, sp.Piecewise) for link in self.links)
        if others or not (integer and hi is sp.oo and lo.is_finite and is_formula):
            return None

        def failure(value: sp.Expr) -> Link | None:
            links = (link.mapped(lambda side: _held(side, n, value)) for link in self.links)
            return next((link for link in links if truth_at(link, {}) is False), None)

        good, bad = lo, lo + self.tried
        while not (link := failure(bad)):
            if (good := bad) > _FARTHEST:
                return None
            bad += bad - lo
        while bad - good > 1:
            middle = (good + bad) // 2
            good, bad, link = (good, middle, closer) if (closer := failure(middle)) else (middle, bad, link)
        before = Region([Variable.integers(n, lo, bad - 1)])
        return Counterexample({n: bad}, link, not self.doubtful and all(prove(link, before) for link in self.links))


def _held(expr: sp.Expr, n: sp.Symbol, value: sp.Expr) -> sp.Expr:
    """The value put in with nothing worked out, since n^n and n! can only be had as balls."""
    if expr == n or not expr.has(n):
        return expr.xreplace({n: value})
    return expr.func(*(_held(part, n, value) for part in expr.args), evaluate=False)


def truth_at(link: Link, point: Point) -> bool | None:
    try:
        return link.at(point).truth()
    except (UnableError, LimitError):
        return None
    except InputError as error:
        raise InputError(f"At {spelled(point)}: {error}" if point else str(error)) from None


def require_values(parts: Sequence[Part], point: Point) -> None:
    """Refuse a point at which one of the parts is seen to have no value, there or in the first terms of a sum."""
    for part in parts:
        indices = part.indices.substituted(point)
        for term in islice(points(indices), _MOST_TERMS if indices else 1):
            place = point | term
            value = part.expr.xreplace(place)
            if value.has(sp.nan, sp.zoo, sp.I) or is_infinite(value) or value.is_extended_real is False:
                where = f"At {spelled({symbol.name: at for symbol, at in place.items()})}"
                raise InputError(f"{where}: A side has no value, since {plain(part.expr, abridge=True)} has none.")


def points(region: Region) -> Iterator[Point]:
    """By the total distance of the unbounded integers from their first values, then lexicographically.

    >>> n, k = sp.symbols("n k", real=True)
    >>> found = points(Region([Variable.integers(n, sp.S.One, sp.oo), Variable.integers(k, sp.S.One, n)]))
    >>> [tuple(next(found).values()) for _ in range(4)]
    [(1, 1), (2, 1), (2, 2), (3, 1)]
    """
    for size in range(_MOST_SIZE if any(variable.integer for variable in region) else 2 + len(_PLACES) * len(region)):
        yield from _of_size(region, size, {})


def _of_size(region: Region, size: int, point: Point) -> Iterator[Point]:
    if len(point) == len(region):
        yield from [point] * (size == 0)
        return
    variable = region[len(point)].substituted(point)
    for cost, value in _values(variable, size, is_last=len(point) + 1 == len(region)):
        yield from _of_size(region, size - cost, {**point, variable.symbol: value})


def _values(variable: Variable, size: int, is_last: bool) -> Iterator[tuple[int, sp.Expr]]:
    """The variable's values that cost at most `size`, with their costs."""
    _, lo, hi, closed, integer = variable
    costs = range(size * is_last, size + 1)
    if not integer:
        ends = [end for end, attained in zip((lo, hi), closed, strict=True) if attained]
        order = 1 if is_infinite(lo) or is_infinite(hi) else compare(hi, lo)
        values = [*ends, *map(variable.inside, _PLACES)] if order == 1 else ends[:1] * (order == 0 and all(closed))
        yield from ((cost, values[cost]) for cost in costs if cost < len(values))
    elif is_infinite(lo) and is_infinite(hi):
        yield from ((cost, sp.Integer(value)) for cost in costs for value in dict.fromkeys((cost, -cost)))
    elif is_infinite(lo) or is_infinite(hi):
        yield from ((cost, lo + cost if is_infinite(hi) else hi - cost) for cost in costs)
    elif 0 in costs:
        yield from zip(count(0, 0), map(sp.Integer, range(lo, hi + 1)))
