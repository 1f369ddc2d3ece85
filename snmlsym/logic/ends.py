"""How a log density behaves towards each end of a chart with one coordinate, up to terms that are bounded there."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

import sympy as sp

from snmlsym.errors import UnableError
from snmlsym.exact import Region, Variable, is_infinite, limit, normal, require_analytic
from snmlsym.exact.functions import GAMMAS, applied
from snmlsym.exact.growth import Growth, growth
from snmlsym.exact.polynomials import terms
from snmlsym.logic.charts import Chart


class End(NamedTuple):
    """The chart from an inner point on, upward or downward."""

    chart: Chart
    upper: bool

    @property
    def distance(self) -> sp.Expr:
        """A function of the place that tends to oo."""
        ((x, lo, hi, *_),) = self.chart.box
        end, side = (hi, 1) if self.upper else (lo, -1)
        return side * x if is_infinite(end) else side / (end - x)

    def limit(self, expr: sp.Expr) -> sp.Expr:
        line = self.chart.box
        return limit(require_analytic(expr, line), line[0].symbol, self.upper, line)

    def leading(self, expr: sp.Expr) -> sp.Expr:
        """A plainer function that differs from this one by a bounded amount."""
        parts = (part for term in terms(applied(expr, GAMMAS)) for part in terms(self._by_stirling(term)))
        return normal(sp.Add(*map(self._expansion, parts)), self.chart.box)

    def _by_stirling(self, term: sp.Expr) -> sp.Expr:
        scale, part = term.as_coeff_Mul()
        with suppress(UnableError):
            if part.func is sp.log and part.args[0].func is sp.gamma and self.limit(z := part.args[0].args[0]) is sp.oo:
                return scale * ((z - sp.S.Half) * sp.log(z) - z)
        return term

    def _expansion(self, term: sp.Expr) -> sp.Expr:
        if growth(term, self.chart.box) == Growth.BOUNDED:
            return sp.S.Zero
        found, z = sp.S.Zero, self.distance
        with suppress(UnableError):
            for gauge in z**2, z * sp.log(z), z, sp.log(z), sp.S.One:
                if is_infinite(slope := self.limit((term - found) / gauge)):
                    return term
                found += slope * gauge
            return found
        return term

    def leading_carrier(self, log_carrier: sp.Expr) -> sp.Expr:
        """Also without a falling power of the coordinate whose integral diverges."""
        plain, z = self.leading(log_carrier), self.distance
        power = plain.coeff(sp.log(z))
        is_mild = not self.chart.stretched and z.is_polynomial() and power.is_Rational and -1 < power < 0
        return plain - power * sp.log(z) if is_mild else plain

    def is_light(self, log_carrier: sp.Expr, statistic: Sequence[sp.Expr]) -> bool:
        """Whether the carrier falls at least like exp(-c |g| log |g|), where g is the coordinate or any statistic."""
        with suppress(UnableError):
            plain, coordinate = (
                self.leading(log_carrier),
                sp.log(self.distance) if self.chart.stretched else self.distance,
            )
            parts = (coordinate, *map(self.leading, statistic))
            shares = (self.limit(g * sp.log(2 + g**2) / plain) for g in parts)
            return self.limit(plain) == -sp.oo and not any(map(is_infinite, shares))
        return False


def ends(chart: Chart) -> Iterator[End]:
    """All of the chart but a compact middle, or but finitely many counts."""
    (line,), is_count = chart.box, any(variable.integer for variable in chart.cell if not variable.is_point)
    first, last = (line.inside(place) for place in (sp.S.Half, sp.Integer(2)))
    for upper, end, span in (False, line.lo, (line.lo, first)), (True, line.hi, (last, line.hi)):
        if is_infinite(end) or not is_count:
            yield End(chart._replace(box=Region([Variable(line.symbol, *span)])), upper)
