"""A(η), the logarithm of the integral of h exp(ηT), from the carrier h and the statistic T.

The line of η is cut into cells. On each, one quadrature rule gives the Taylor polynomial of the integral.
"""

from collections.abc import Callable, Iterator
from functools import lru_cache, partial, reduce
from math import factorial
from operator import mul
from typing import NamedTuple

import sympy as sp
from flint import acb, acb_poly, arb, arb_poly, ctx, fmpq

from ..errors import UnableError
from .discs import Disc, bound_of, centre_of
from .pieces import inside
from .programs import RULES, Point, evaluate, symbols_of
from .quadrature import FIRST_TAIL, Part, Quadrature, attempt
from .rapid import Run, tail_size, term_at
from .rules import Panel
from .series import Series
from .tables import X
from .values import NAN, ONE, ZERO, Value, ball, exp, log, power, spread
from .vouched import LogTransform
from .working import precision

ACCURACY = 64  # the least bits of a cell
MOST_PANELS, FARTHEST, STEEPEST = 600, 2**128, 2**40


class Cell(NamedTuple):
    """At η = centre + radius y, exp(A) = F(y) exp(slope radius y). For |y| <= 1/2, `rows` hold F, F' and F''."""

    centre: fmpq
    radius: fmpq
    slope: arb
    rows: list[arb_poly]


class Stretch(NamedTuple):
    """A panel of a run, with h and T on it, on the disc around its ellipse, and at the nodes of its rule."""

    real: list[Value]
    disc: list[Value]
    nodes: Callable[[], list[tuple[arb, arb]]]
    error: arb  # of the rule, for a function that is at most 1 on the disc


def _run(curve: sp.Lambda, start: sp.Expr, end: sp.Expr) -> Run:
    """From a point inside to an end as X goes from 0 to infinity. A finite end may be singular."""
    place = start + sp.sign(end) * X if end.is_infinite else end + (start - end) * sp.exp(-X)
    carrier, statistic = curve(place)
    return Run(carrier * (1 if end.is_infinite else abs(start - end) * sp.exp(-X)), sp.Tuple(statistic))


def _values(run: Run, x: Value) -> list[Value]:
    """h and T."""
    return [attempt(partial(evaluate, f), {X: x}) for f in (run.carrier, *run.statistics)]


@lru_cache(maxsize=4096)
def _panel(run: Run, low: fmpq, high: fmpq, bits: int) -> Stretch:
    @lru_cache
    def nodes() -> list[tuple[arb, arb]]:
        return [(weight * h, ball(t)) for x, weight in points for h, t in [_values(run, x)]]

    points, error = Panel(low, high, False).rule(2 * bits // 3 + 20)
    disc = Disc.around(arb((low + high) / 2), arb((high - low) * 5 / 6))
    return Stretch(_values(run, arb(low).union(arb(high))), _values(run, disc), nodes, error)


def roughly(runs: list[Run], natural: fmpq) -> arb:
    """The integral of h exp(ηT), to a few bits."""
    parts = [Part(partial(term_at, run, [natural]), ZERO, None, False) for run in runs]
    return Quadrature(3, arb(0)).total(parts)


class Cumulant:
    """For `Lambda(x, (h, T))` between two ends, with h > 0 and η below `top`, to about that many bits."""

    def __init__(self, curve: sp.Lambda, low: sp.Expr, high: sp.Expr, top: sp.Expr, bits: int = ACCURACY) -> None:
        self.bits, self.degree = bits, bits // 3 + 19  # within an eighth of a cell, each term gains three bits
        self.is_walled, self.base = top == 0, -ONE if top == 0 else ZERO
        self.runs = [_run(curve, inside(low, high), end) for end in (low, high)]
        for name, working in ("_rough", 2 * ACCURACY), ("_cell", bits + ACCURACY):
            setattr(self, name, lru_cache(None)(precision(working)(getattr(self, name))))

    def __call__(self, natural: Value) -> tuple[Value, Value, Value]:
        """A, the mean and the variance, on a ball, a disc or a series. They are not finite if it is too wide."""
        cell = self._around(centre_of(natural).mid())
        if cell is None or not bound_of(y := (natural - cell.centre) * (1 / cell.radius)) <= 0.5:
            return NAN, NAN, NAN
        total, first, second = (_at(row, y) for row in cell.rows)
        inverse = power(total, -ONE) * (1 / cell.radius)
        shift = first * inverse
        variance = second * inverse * (1 / cell.radius) - shift * shift
        return log(total) + y * cell.radius * cell.slope, shift + cell.slope, variance

    def _rough(self, natural: fmpq) -> arb:
        """A, to a few bits after the point."""
        return roughly(self.runs, natural).log()

    def _is_gentle(self, centre: fmpq, radius: fmpq) -> bool:
        """Whether A bends little, also somewhat beyond the cell. Nothing rests on this."""
        reach = radius * 5 / 4
        if self.is_walled and centre + reach >= 0:
            return False
        return self._rough(centre - reach) + self._rough(centre + reach) - 2 * self._rough(centre) < 24

    def _around(self, natural: arb) -> Cell | None:
        """The widest cell of a binary grid on which A bends little, with η within an eighth of its radius."""
        if not abs(natural) < STEEPEST:
            return None
        place = natural.fmpq()
        radius = fmpq(2) ** abs(place).floor().bit_length()
        while radius < STEEPEST and self._is_gentle(ZERO, radius):
            radius *= 2
        while radius * STEEPEST > 1:
            centre = (4 * place / radius + fmpq(1, 2)).floor() * radius / 4
            if self._is_gentle(centre, radius):
                return self._cell(centre, radius)
            radius /= 2
        return None

    def _cell(self, centre: fmpq, radius: fmpq) -> Cell:
        """On the unit disc |F| is at most its value at 1 or -1, so by Cauchy that bounds each coefficient. Likewise, a
        bound on the rule's error there bounds the error of each coefficient."""
        below, above = self._rough(centre - radius), self._rough(centre + radius)
        slope = ((above - below) / radius / 2).mid()
        most = (below + slope * radius).max(above - slope * radius).exp()
        found = [piece for run in self.runs for piece in self._covered(run, centre, radius, slope)]
        error = spread(sum(error for _, error in found), slope)
        terms = [weight * (t * centre).exp() for nodes, _ in found for weight, t in nodes]
        gaps, coefficients = [(t - slope) * radius for nodes, _ in found for _, t in nodes], []
        for k in range(self.degree + 2):
            coefficients.append(sum(terms, arb(0)) / factorial(k) + error)
            terms = list(map(mul, terms, gaps))
        whole, rows = arb_poly(coefficients), []
        for order in range(3):  # the sum of (self.degree + order + i)**order / 2**i over i is below the factor
            rest = spread(most * 2 * (self.degree + 4) ** order, slope)
            rows.append(arb_poly([*(whole[k] for k in range(self.degree)), rest]))
            whole = whole.derivative()
        return Cell(centre, radius, slope, rows)

    def _covered(self, run: Run, centre: fmpq, radius: fmpq, slope: arb) -> Iterator[tuple[list[tuple[arb, arb]], arb]]:
        """Weighted values of T for one run, and bounds on what they miss of F(y) for all |y| <= 1."""

        def on_axis(h: Value, t: Value) -> arb:
            return sum(bound_of(h * exp(t * (centre + r) - slope * r)) for r in (radius, -radius))

        def off_axis(h: Value, t: Value) -> arb:
            return bound_of(h * exp(t * centre)) * (bound_of(t - slope) * radius).exp()

        def beyond(start: int) -> arb:
            return sum(tail_size(run, start, ((centre + r,) * 2,), False) * exp(-slope * r) for r in (radius, -radius))

        small, start = self._rough(centre).mid().exp() / 2**self.bits, FIRST_TAIL
        while start < FARTHEST and not (on_axis(*_values(run, arb(start))) < small and beyond(start) < small):
            start *= 2
        yield [], beyond(start)
        waiting = [(ZERO, fmpq(start))]
        for _ in range(MOST_PANELS):
            if not waiting:
                return
            low, high = waiting.pop()
            panel = _panel(run, low, high, self.bits)
            if (error := on_axis(*panel.real) * (high - low)) < small:
                yield [], error
            elif (error := off_axis(*panel.disc) * panel.error) < small:
                yield panel.nodes(), error
            else:
                waiting += [(low, (low + high) / 2), ((low + high) / 2, high)]
        raise UnableError("The normalizer needs too many panels.")


def _at(row: arb_poly, y: Value) -> Value:
    """The last coefficient stands for a power series, which is not real off the axis."""
    if isinstance(y, arb):
        return row(y)
    if isinstance(y, Series):
        return reduce(lambda total, c: y * total + c, reversed(row.coeffs()))
    *first, rest = row.coeffs()
    coefficients = [*first, acb(rest, rest)]
    return y.polynomial(coefficients) if isinstance(y, Disc) else acb_poly(coefficients)(y)


_cumulant = lru_cache(maxsize=32)(Cumulant)


def cumulant_of(family: sp.Tuple, bits: int) -> Cumulant:
    """With at least that many bits. There are few accuracies, so that cells are reused."""
    return _cumulant(*family, max(-(-bits // 32) * 32, ACCURACY))


def _log_transform(node: LogTransform, point: Point, exact: bool) -> Value:
    order, natural, family = node.args
    value = evaluate(natural, point)
    if symbols_of(family):
        return NAN
    return cumulant_of(family, ctx.prec + 8)(value if isinstance(value, Disc | Series) else ball(value))[int(order)]


RULES[LogTransform] = _log_transform
