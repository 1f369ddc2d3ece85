"""The maximized likelihood, its normalizer and the Bayes marginal of a sample, each from its definition."""

from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from itertools import product

import sympy as sp

from snmlsym.balls import Normalizer, TiltedMarginal, TiltedNormalizer, has_nested_ranges
from snmlsym.errors import UnableError
from snmlsym.exact import (
    Region,
    Variable,
    cases,
    is_infinite,
    is_zero,
    positive,
    remembered,
    require_analytic,
    supremum,
    symbols_of,
)
from snmlsym.exact.forms import SWITCHES
from snmlsym.model.caps import capped_maximum, capped_posterior
from snmlsym.model.integrators import Integrator, added, unevaluated
from snmlsym.model.model import Point, fresh
from snmlsym.model.pivots import Pivot, by_pivot, pivot_of
from snmlsym.model.polar import polar
from snmlsym.model.polytopes import polytope_marginal
from snmlsym.model.spikes import has_spike
from snmlsym.model.structure import End, Vector, Weight
from snmlsym.model.suprema import Effort, Suprema, with_least_effort
from snmlsym.model.tilts import tilting

SHORT_SAMPLE = 8


class Likelihood(Suprema):
    """M and its integrals, for a model with what is known of its structure."""

    @property
    def hints(self) -> Vector:
        """The changes of variable that integrals over the parameters tend to need."""
        return (*(self.form.natural if self.form else ()), *((self.information and self.information.mean) or ()))

    @property
    def pivot(self) -> Pivot | None:
        """The point that moves with a parameter, if its estimate is an order statistic."""
        return pivot_of(self.model) if self.form is None else None

    def maximum(self, sample: Sequence[Point], region: Region, effort: Effort = Effort.ANALYTIC) -> sp.Expr:
        """M(sample), or `Unsettled` where the region has to be cut first."""
        return self._maximum(tuple(sample), region, effort) if sample else sp.S.One

    @remembered
    def _maximum(self, sample: tuple[Point, ...], region: Region, effort: Effort) -> sp.Expr:
        pivot = self.pivot
        # A short formula reads better with Max, and numbers on one side alone are quick to multiply.
        if pivot and (len(sample) > SHORT_SAMPLE if symbols_of(sp.Tuple(*sample)) else len(pivot.masses) == 2):
            return by_pivot(self.model, pivot, sample, 0, region, unevaluated)
        if self.form is None:
            return self._supremum(self._product(sample, region), region, effort)
        is_repeated = len(set(sample)) == 1 and self.conjugate is None
        if is_repeated and has_spike(self.model, self.form, sample[0], region):
            return sp.oo
        (carrier, total), n, shape = self.summary(sample, region), sp.Integer(len(sample)), self._parabola
        if shape and carrier != 0 and (frequencies := shape.of_neighbours(sample, region)):
            return frequencies
        best = self.peak(total, n, region, effort) if carrier != 0 else carrier
        if self.information is not None:  # so the formula is a density
            wide = shape and shape.when_wide(best, tuple(part / n for part in total), n, region)
            best = wide or capped_maximum(best, self.model, self.form, total, n, sample)
        return best if best is sp.oo else carrier * best

    def normalizer(
        self, sample: Sequence[Point], steps: int, region: Region, integrate: Integrator = unevaluated
    ) -> sp.Expr:
        """The integral of M over all ways to add `steps` outcomes to the sample."""
        taken = {*self.model.symbols, *region.symbols}
        if pivot := self.pivot:
            return by_pivot(self.model, pivot, sample, steps, region, integrate)
        if self._concentrates(sample, region):
            return sp.oo
        if self.convolution and len(self.model.x) > 1:
            weight = self.convolution.of(sp.Integer(steps), fresh("s", taken))
            return self.over_statistic([weight], sample, sp.Integer(steps), region, integrate)
        names = [{x: fresh(f"{x.name}_{len(sample) + step + 1}", taken) for x in self.model.x} for step in range(steps)]
        future = [tuple(name.values()) for name in names]
        symbols = [symbol for point in future for symbol in point]
        wholes = [
            region.plus(*(v for ranges, name in zip(choice, names, strict=True) for v in ranges.substituted(name)))
            for choice in product(self.model.supports or self.model.domains, repeat=steps)
        ]
        parts, jacobian = [], sp.S.One
        if steps > 1 and self.is_sorted:
            (line,), *_ = self.model.domains
            lows = line.lo, *symbols[:-1]
            wholes = [region.plus(*(Variable(x, lo, line.hi) for x, lo in zip(symbols, lows, strict=True)))]
            jacobian = sp.factorial(steps)
        if self.form and self.means is None and steps == 1 and len(symbols) == 2:
            total = tuple(map(sp.Add, self.summary(sample, region)[1], self.form.statistic))
            if chart := polar(self.model, self.form.exponent(total, sp.Integer(len(sample) + 1)), *symbols):
                future, wholes, jacobian = [chart.outcome], [region.plus(*chart.ranges)], chart.jacobian
        scale = self.summary(sample, region)[0] if self.form and len(sample) > SHORT_SAMPLE else sp.S.One
        for whole in wholes:  # a long carrier stays outside, where no algebra meets it
            for piece, value in self.pieces([*sample, *future], whole, symbols):
                parts.append(value if value in (0, sp.oo) else integrate(value / scale * jacobian, symbols, piece))
        value = sp.oo if sp.oo in parts else scale * added(parts)
        is_hard = has_nested_ranges(value) or (value != 0 and tilting(self.model, self.form, self.information))
        return (is_hard and self.mixed(value, sample, steps, region)) or value

    def _concentrates(self, sample: Sequence[Point], region: Region) -> bool:
        """Whether members close in on an end of a bounded statistic, with every outcome there. No tail shows that."""
        if not self._entire:
            return False
        carrier, (total,) = self.summary(sample, region)
        open_ends = (bound for end, bound in zip(self._entire.ends, self.hull(0), strict=True) if is_infinite(end))
        is_met = (not sample or (not is_infinite(b) and is_zero(total - len(sample) * b, region)) for b in open_ends)
        return any(is_met) and positive(carrier, region)

    @property
    def is_sorted(self) -> bool:
        """Whether integrals of M go over rising outcomes. It is symmetric, and their order may decide its formula."""
        ranges = [variable for region in self.model.domains for variable in region]
        return self.form is None and len(ranges) == 1 and not ranges[0].has_mass

    def over_statistic(
        self,
        weights: Sequence[Weight],
        sample: Sequence[Point],
        steps: sp.Expr,
        region: Region,
        integrate: Integrator,
        wall: End | None = None,
    ) -> sp.Expr:
        """The outcomes to come matter only through the sum of their statistics, whose carrier has these pieces.

        The likelihood at a wall integrates to that of the sample. M exceeds it only for means on the near side.
        """
        carrier, before = self.summary(sample, region)
        parts, length = [wall.likelihood(before[0], sp.Integer(len(sample)))] if wall else [], steps + len(sample)
        for total, ranges, density in weights:
            total = tuple(map(sp.Add, before, total))
            for piece, value in with_least_effort(
                partial(self.peak, total, length), region.plus(*ranges), ranges.symbols
            ):
                if self.form and not wall:
                    value = capped_maximum(value, self.model, self.form, total, length)
                if wall:
                    value = sp.piecewise_fold(value - wall.likelihood(total[0], length))
                    value = sp.S.Zero if self.means is None and is_zero(value, piece) else value
                parts.append(value if value in (0, sp.oo) else integrate(density * value, ranges.symbols, piece))
        return carrier * added(parts)

    def mixed(self, value: sp.Expr, sample: Sequence[Point], steps: int, region: Region) -> sp.Expr | None:
        """With one parameter, a normalizer can be enclosed from the cumulant alone. This marks its value so."""
        if not (sample and self.form and self.information and len(self.model.theta) == 1):
            return None
        carrier, total = self.summary(sample, region)
        if tilts := tilting(self.model, self.form, self.information):
            return TiltedNormalizer(value, *tilts.of(carrier, total, len(sample), len(sample) + steps))
        if not (self.means or (self.information.regular and len(self.model.spaces) == 1)):  # so that η is monotone
            return None
        return Normalizer(value, carrier, self.curve(total, len(sample), steps))

    def curve(self, total: Vector, given: int, steps: int) -> sp.Tuple:
        """The data of a `Normalizer`."""
        assert self.form and self.information
        theta, lo, hi, *_ = self.model.space[-1]
        # The prefix's score points inward. The others' has mean 0, so half its deviation bounds its outward part.
        posterior = sp.exp(self.form.exponent(total, sp.Integer(given))) * self.information.jeffreys
        outflow = sp.sqrt(steps) / 2 * capped_posterior(posterior, self.model, self.form, total, given)
        curve = *self.form.natural, self.form.cumulant, 0, outflow
        return sp.Tuple(sp.Lambda(theta, curve), (lo, hi), self.hull(0), *total, given, given + steps)

    @remembered
    def hull(self, index: int) -> Vector:
        """Bounds on one statistic."""
        assert self.form is not None
        model, means, statistic = self.model, self.means, self.form.statistic[index]
        ends = list(means.region[-1][1:3] if means and means.ends and means.covers else (-sp.oo, sp.oo))
        waves = {wave: sp.Dummy(real=True) for wave in sp.ordered(statistic.atoms(sp.sin, sp.cos))}
        box = Region(Variable(symbol, -sp.S.One, sp.S.One, (True, True)) for symbol in waves.values())
        views = [(statistic, model.supports)] * (len(model.x) == 1)
        if waves and not (loose := statistic.xreplace(waves)).has(*model.x):  # over many turns, the peaks are not found
            views.append((loose, [box]))
        for (k, side), (part, cells) in product(enumerate((-1, 1)), views):
            with suppress(UnableError):
                if is_infinite(ends[k]):
                    tops = (supremum(sp.exp(side * part), cell.symbols, model.known.plus(*cell)) for cell in cells)
                    ends[k] = side * sp.log(sp.Max(*tops))
        return tuple(ends)

    def pieces(
        self, sample: Sequence[Point], region: Region, symbols: Sequence[sp.Symbol]
    ) -> list[tuple[Region, sp.Expr]]:
        """M(sample) on pieces of the region, cut along the symbols."""
        return self._pieces(tuple(sample), region, tuple(symbols))

    @remembered
    def _pieces(self, sample: tuple[Point, ...], region: Region, symbols: Vector) -> list[tuple[Region, sp.Expr]]:
        return with_least_effort(partial(self.maximum, sample), region, symbols)

    def marginal(
        self, sample: Sequence[Point], prior: sp.Expr, region: Region, integrate: Integrator = unevaluated
    ) -> sp.Expr:
        """The likelihood integrated against the prior."""
        theta = self.model.theta
        spaces = [region.plus(*space.only(theta)) for space in self.model.spaces]
        is_jeffreys = self.information is not None and prior == self.information.jeffreys
        parts = [(space, prior) for space in spaces]
        if prior.has(*SWITCHES) and not is_jeffreys:
            parts = [part for space in spaces for part in cases(partial(require_analytic, prior), space, theta)]
            parts = [(space, density) for space, density in parts if density != 0]
        if self.form is not None:
            carrier, total = self.summary(sample, region)
            kernel = sp.exp(self.form.exponent(total, sp.Integer(len(sample))))
            if self.information is not None and is_jeffreys:
                if self.polytope and self.information.regular:
                    return carrier * polytope_marginal(self.polytope, total, len(sample))
                if sample and carrier != 0 and (tilts := tilting(self.model, self.form, self.information)):
                    value = carrier * unevaluated(kernel * prior, theta, *spaces)
                    return TiltedMarginal(value, *tilts.of(carrier, total, len(sample), len(sample)))
                weight = capped_posterior(kernel * prior, self.model, self.form, total, len(sample))
                return carrier * added(integrate(weight, theta, space) for space in spaces)
            return carrier * added(integrate(kernel * density, theta, space) for space, density in parts)
        likelihood = self._product(sample, region)
        scale = prior.as_independent(*theta, as_Add=False)[0]  # a constant that is an integral would bar lemmas
        return scale * added(
            integrate(value * (density / scale), theta, piece)
            for space, density in parts
            for piece, value in cases(partial(require_analytic, likelihood), space, theta)
            if value != 0
        )
