"""Families of counts with a convex statistic, whose natural parameter takes all values of one sign.

With the count itself as a second statistic, they run from point masses to wide members, as a discrete Gaussian does.
"""

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from itertools import combinations
from typing import NamedTuple

import sympy as sp

from snmlsym.balls import Capped, Peak, RapidSum
from snmlsym.errors import UnableError
from snmlsym.exact import Region, Variable, normal, positive, remembered, require, settled, symbols_of
from snmlsym.exact.functions import with_gammas_related
from snmlsym.exact.normalizers import INDEX
from snmlsym.model.caps import summed_run
from snmlsym.model.model import Model, Point, fresh
from snmlsym.model.polytopes import LINE, natural_box
from snmlsym.model.stationary import fenced_peak
from snmlsym.model.structure import Form, Vector, dot


class Parabola(NamedTuple):
    """`side` times statistic `axis` is strictly convex on the `run`. Its natural parameter has the other sign."""

    form: Form
    run: Variable
    axis: int
    side: int

    def peak(self, mean: Vector, n: sp.Expr) -> sp.Expr:
        """The maximum at a stationary point, in the natural parameters. In others it may race off near an end."""
        taken = symbols_of(sp.Tuple(*mean, *self.form))
        naturals = tuple(fresh(f"eta_{k + 1}", taken) for k in range(len(mean)))
        limited = naturals[self.axis]
        box = Region(map(Variable, naturals)).replaced(Variable(limited, *sorted((sp.S.Zero, -self.side * sp.oo))))
        term = (self.form.carrier * sp.exp(dot(naturals, self.form.statistic))).xreplace({self.run.symbol: INDEX})
        cumulant = sp.log(RapidSum(term, (INDEX, *self.run[1:3])))
        fence = {limited: sp.Min(0, -self.side * limited)}  # the family may go on past 0
        return sp.exp(n * fenced_peak(fence, dot(naturals, mean) - cumulant, box))

    def of_neighbours(self, sample: Sequence[Point], region: Region) -> sp.Expr | None:
        """M if the counts differ by at most 1. Members then tend to the sample's own frequencies."""

        def exceeds(gap: sp.Expr, whole: int) -> bool:
            """If outcomes go in steps, a cut at the whole number could leave a piece that holds none of them."""
            return settled(gap - whole - sp.Rational(1, 1009), region) > 0

        counts = Counter(count for (count,) in sample)
        if len(self.form.natural) == 1 or len(symbols_of(sp.Tuple(*counts))) > 1 or len(counts) > 3:
            return None
        gaps = sorted((one - other for one, other in combinations(counts, 2)), key=lambda gap: not gap.is_number)
        if any(exceeds(gap, 1) or not exceeds(gap, -2) for gap in gaps):
            return None
        (first, *_), shares = counts, Counter[int]()
        for count, times in counts.items():
            shares[exceeds(count - first, 0) + exceeds(count - first, -1)] += times
        return sp.Mul(*(sp.Rational(times, len(sample)) ** times for times in shares.values()))

    def when_wide(self, best: sp.Expr, mean: Vector, n: sp.Expr, region: Region) -> sp.Expr | None:
        """The maximum `best` of a discrete Gaussian, as that of the continuous one and a difference that falls fast.

        By Poisson's summation, the cumulants differ by less than 3 exp(-2π²s²) at a variance s² above 1/2. At half the
        sample's variance, the continuous likelihood has lost more than twice that. So by concavity the maxima
        differ as little.
        """
        x, carrier = self.run.symbol, self.form.carrier
        poly = self.form.statistic[self.axis].as_poly(x)
        if self.run[1:3] != (-sp.oo, sp.oo) or carrier.has(x) or poly is None or poly.degree() != 2:
            return None
        centre = mean[1 - self.axis] if mean[1:] else -poly.nth(1) / poly.LC() / 2
        variance = sp.expand((mean[self.axis] - poly.as_expr().xreplace({x: centre})) / poly.LC())
        if not best.has(Peak) or len(symbols_of(variance)) != 1 or settled(variance - 1, region) < 0:
            return None
        smooth = (2 * sp.pi * sp.E * variance) ** (-n / 2) / carrier**n
        most = smooth * 3 * n * sp.exp(n / 4096 - sp.pi**2 * variance)  # exp(y) - 1 <= y exp(y)
        return sp.Add(smooth, Capped(best - smooth + most, 2 * most), -most)


@remembered
def parabola(model: Model, form: Form) -> Parabola | None:
    """For a density with no formula for its normalizer."""
    if (run := summed_run(model, form)) is None or len(model.spaces) > 1 or len(form.natural) != len(model.theta):
        return None
    x, space = run.symbol, model.space
    with suppress(UnableError):
        others = [k for k, part in enumerate(form.statistic) if part != x]
        require(len(others) == 1 and run.hi is sp.oo and not run.outer, "it has another shape")
        (axis,), counts = others, model.known.plus(run)
        side, natural = -settled(form.natural[axis], space, strict=True), list(form.natural)
        low, middle, high = (side * form.statistic[axis].xreplace({x: x + step}) for step in range(3))
        bend = normal(sp.log(with_gammas_related(sp.exp(low - 2 * middle + high))), counts)
        natural[axis] = normal(sp.log(-side * natural[axis]), space)
        if (
            positive(bend, counts)
            and positive(form.carrier, counts)
            and {*natural_box(tuple(natural), model.theta, space).values()} == {LINE}
        ):
            return Parabola(form, run, axis, side)
    return None
