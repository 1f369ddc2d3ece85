"""The supremum of a likelihood, by the route that the structure of its family allows."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import suppress
from enum import Enum
from functools import cached_property, partial
from itertools import compress, pairwise, repeat

import sympy as sp

from snmlsym.balls import AtPeak, Capped, RapidSum
from snmlsym.errors import UnableError
from snmlsym.exact import (
    Region,
    Unsettled,
    Variable,
    cases,
    is_analytic,
    is_infinite,
    is_zero,
    limit,
    monotone_ends,
    normal,
    positive,
    require,
    require_analytic,
    settled,
    sign,
    supremum,
    symbols_of,
)
from snmlsym.exact.floats import rough, seen_signs
from snmlsym.exact.forms import extreme
from snmlsym.exact.large import exponential, power, substituted
from snmlsym.exact.maxima import at_best_end, is_circle
from snmlsym.exact.polynomials import radicands
from snmlsym.model.compact import compact
from snmlsym.model.critical import polynomial_supremum
from snmlsym.model.faces import beside_face
from snmlsym.model.modes import extreme_statistic
from snmlsym.model.parabolas import Parabola, parabola
from snmlsym.model.polytopes import Polytope, natural_box
from snmlsym.model.samples import Samples
from snmlsym.model.slabs import Slab, slab_value, slabs, widened
from snmlsym.model.stationary import stationary_value
from snmlsym.model.structure import Vector, tied_groups
from snmlsym.model.tilts import Entire, entire, is_integrated, tilting
from snmlsym.model.unimodal import at_peak
from snmlsym.model.walls import bounded_at_kinks, bounded_near_walls, singular_ends

_LENGTH = sp.Dummy("t", real=True)


class Effort(Enum):
    """What a maximum may look like, from the most explicit to the least."""

    ANALYTIC = "one analytic formula"
    BRANCHING = "a formula that may hold Max and Piecewise"
    IMPLICIT = "the value at a stationary point, which has no formula"


def with_least_effort(
    maximum: Callable[[Region, Effort], sp.Expr], region: Region, symbols: Sequence[sp.Symbol]
) -> list[tuple[Region, sp.Expr]]:
    """The maximum on pieces of the region, in the most explicit form that is found."""
    with suppress(UnableError):
        return cases(lambda piece: maximum(piece, Effort.ANALYTIC), region, symbols)
    try:
        return cases(lambda piece: maximum(piece, Effort.BRANCHING), region, symbols)
    except UnableError as obstacle:
        with suppress(UnableError):
            return cases(lambda piece: maximum(piece, Effort.IMPLICIT), region, symbols)
        if isinstance(obstacle, Unsettled):  # a caller may cut its region there
            raise
        raise UnableError(f"The largest likelihood was not found: {obstacle}.") from None


def _may_vanish(gap: sp.Expr, region: Region) -> bool:
    """Whether it may be zero on the whole region."""
    return not seen_signs(gap, region) and 0 in sign(gap, region) and (not symbols_of(gap) or is_zero(gap, region))


def _ties(exponent: sp.Expr, theta: Vector) -> bool:
    """Whether one of its terms holds two parameters."""
    return len(tied_groups(theta, sp.Add.make_args(sp.expand_mul(exponent)))) < len(theta)


def _is_quadratic(exponent: sp.Expr, theta: sp.Symbol) -> bool:
    """In the parameter or its reciprocal. Its estimate is then rational in the others, so it is best found first."""
    views = exponent, exponent.xreplace({theta: 1 / theta})
    return any(f.is_polynomial(theta) and f.diff(theta, 2) != 0 == f.diff(theta, 3) for f in views)


class Suprema(Samples):
    """Suprema over the parameters."""

    def _supremum(self, expr: sp.Expr, region: Region, effort: Effort, last: sp.Symbol | None = None) -> sp.Expr:
        jumps = expr.has(sp.Piecewise, sp.sign)
        spaces = [space.only(self.model.theta) for space in (self.model.closed_spaces if jumps else self.model.spaces)]
        climb = at_peak if effort is Effort.IMPLICIT else at_best_end
        inner = self.model.in_ends | {last}
        inward = partial(sorted, key=lambda v: (v.symbol in inner or is_circle(v), not v.integer))
        spaces = [space if any(v.outer for v in space) else Region(inward(space)) for space in spaces]

        def over(space: Region) -> sp.Expr:
            with suppress(UnableError):
                if effort is Effort.IMPLICIT:
                    return polynomial_supremum(expr, space)
            if effort is Effort.IMPLICIT and self.form is None and len(space) == 2 and not space[1].outer:
                with suppress(UnableError):  # only the outer estimate may lack a formula
                    return supremum(expr, space.symbols, region.plus(*space), climb)
                space = Region(space[::-1])
            return supremum(expr, space.symbols, region.plus(*space), climb)

        values = list(map(over, spaces))
        best = sp.oo if sp.oo in values else extreme(sp.Max, values, region)
        if isinstance(best, sp.Max) and best.has(Capped):  # far out, bounds cannot be compared
            return Capped(best, sp.Add(*values))
        cut = effort is Effort.ANALYTIC and best.has(sp.Max) and symbols_of(best)
        return require_analytic(best, region) if cut else best

    def peak(self, total: Vector, length: sp.Expr, region: Region, effort: Effort = Effort.ANALYTIC) -> sp.Expr:
        """The supremum of exp(natural · total - length cumulant)."""
        assert self.form is not None
        mean = tuple(part / length for part in total)
        is_plain = self.polytope and (
            effort is Effort.IMPLICIT or not self.polytope.has_walls
        )  # or it may have a formula
        if self.polytope and is_plain and all(part.is_Rational for part in mean):
            return sp.exp(length * self.polytope.value(mean))
        if self.face is not None:
            inner = partial(self._stationary, length=length, region=region)
            return beside_face(self.model, self.form, self.face, inner, mean, length, region)
        if self.envelope and effort is Effort.ANALYTIC:
            lines, turns = self.envelope
            natural, cumulant = lines[bisect_left(turns, True, key=lambda turn: settled(mean[0] - turn, region) <= 0)]
            return exponential(natural * total[0] - length * cumulant)
        if self.means is None:
            if mass := self._extreme_mass(mean, region):
                return power(1 / mass, length)
            if self.is_density and (interval := compact(self.model, self.form)):
                require(effort is Effort.IMPLICIT, "the likelihood could not be maximized")
                has_formula = self._is_unrestricted and not is_integrated(self.model, self.form)
                by_formula = stationary_value(self.model, self.form, None, mean, region) if has_formula else None
                return sp.exp(length * interval.value(mean, region, by_formula))
            moves = symbols_of(sp.Tuple(*total)) - set(self.model.known.symbols)
            if moves and (length - len(total)).is_positive and (turned := self._turned):
                require(effort is Effort.IMPLICIT, "the likelihood could not be maximized")
                return sp.exp(length * turned(*mean))
            if effort is Effort.IMPLICIT and self._entire:
                return self._entire.peak(mean[0], length, may_clamp=True)
            if effort is Effort.IMPLICIT and (
                self._is_unrestricted or tilting(self.model, self.form, self.information)
            ):
                return self._stationary(mean, length, region)
            return self._restricted(total, length, region, effort)
        clamped = [
            (end.likelihood(total[0], length), end.side * (mean[0] - end.mean)) for end in self.means.ends if end.clamps
        ]
        at = dict(zip(self.means.symbols, mean, strict=True))
        gaps = [gap.xreplace(at) for v in self.means.region.only(at) for gap in (v.symbol - v.lo, v.hi - v.symbol)]
        # Branches are for a mean that is inside almost everywhere. On the boundary the inner formula may hide a 1/0.
        edge = next((gap for gap in gaps if _may_vanish(gap, region)), None)
        if effort is not Effort.ANALYTIC and edge is None:
            branches = [(value, beyond >= 0) for value, beyond in clamped]
            for end in self.means.ends if self.model.is_lattice and self.conjugate is None else ():
                is_edge = not end.clamps and end.mean is not None and end.mean.is_finite  # with no stationary point
                if is_edge and 0 in sign(mean[0] - end.mean, region):
                    branches.append((self._boundary((end.mean,), length, region), sp.Eq(mean[0], end.mean)))
            may_tie = not self.model.is_lattice or sp.Tuple(*clamped).has(sp.Sum)  # with a wall, for all that balls see
            if clamped and self.conjugate is None and symbols_of(mean[0]) and may_tie:
                value = bounded_at_kinks(
                    self.means, self._inner_mean, lambda at: self._inner((at,), length, region), mean[0], length
                )
                return sp.Piecewise(*branches, (value, True))
            return sp.Piecewise(*branches, (self._inner(mean, length, region), True))
        for value, beyond in clamped:
            if settled(beyond, region) >= 0:
                return value
        if not (edge is not None and is_zero(edge, region)) and all(settled(g, region, strict=True) > 0 for g in gaps):
            return self._inner(mean, length, region)
        return self._boundary(mean, length, region)

    def _restricted(self, total: Vector, length: sp.Expr, region: Region, effort: Effort) -> sp.Expr:
        """By the faces of the range, or one parameter after another. That goes first if it spares an `AtPeak`, or if
        no term ties two parameters. Its formula is dropped if it is too tangled to integrate."""
        assert self.form is not None
        mean, last, by_faces = tuple(part / length for part in total), None, None
        if effort is Effort.IMPLICIT and self.slabs and (last := self._runaway(mean, region)) is None:
            with suppress(UnableError):
                by_faces = sp.exp(length * slab_value(self.model, self.form, self.slabs, mean, region))
                if not by_faces.has(AtPeak) and _ties(self.form.exponent(mean, sp.S.One), self.model.theta):
                    return by_faces
        exponent, space = self.form.exponent(total, length), self.model.spaces[0]
        free = [theta for theta in self.model.theta if not space.variable(theta).integer]
        last = last or next((theta for theta in free[::-1] if _is_quadratic(exponent, theta)), None)
        try:
            best = self._supremum(sp.exp(exponent), region, effort, last)
            if effort is not Effort.IMPLICIT or by_faces is not None:
                inner = (radicand for outer in radicands(best) for radicand in radicands(outer))
                require(not (any(map(symbols_of, inner)) and self.slabs), "the estimate has roots within roots")
            return best
        except UnableError as obstacle:
            may_cut = isinstance(obstacle, Unsettled) and not obstacle.expr.has(*self.model.theta)
            if by_faces is None or (may_cut and self.model.is_lattice):
                raise
            return by_faces

    @cached_property
    def envelope(self) -> tuple[list[Vector], list[sp.Expr]] | None:
        """For a list of members with one statistic: η and A in order, and the means at which the best one changes."""
        form, known = self.form, self.model.known
        if not (form and len(form.natural) == 1 and self.model.is_listed):
            return None
        lines = [space.pin(sp.Tuple(*form.natural, form.cumulant)) for space in self.model.spaces]
        somewhere = known.sample(repeat(sp.S.One))
        lines.sort(key=lambda line: rough(line[0].xreplace(somewhere), {}))
        with suppress(UnableError):
            lines = [tuple(normal(require_analytic(part, known), known) for part in line) for line in lines]
            steps = [(high[0] - low[0], high[1] - low[1]) for low, high in pairwise(lines)]
            turns = [normal(rise / run, known) for run, rise in steps]
            if all(positive(gap, known) for gap in (*(run for run, _ in steps), *(b - a for a, b in pairwise(turns)))):
                return lines, turns
        return None

    @cached_property
    def polytope(self) -> Polytope | None:
        """If the support is finite, and several natural parameters fill a box and have no formula."""
        model, weights = self.model, defaultdict[Vector, sp.Expr](int)
        full = self.form and self.information and self.information.mean and not model.constants
        if not (full and model.is_finite and self.conjugate is None and len(model.theta) > 1 == len(model.spaces)):
            return None
        for cell in model.supports:
            carrier, *statistic = self._row(tuple(map(cell.pin, model.x)), Region())
            weights[tuple(statistic)] += carrier
        rational = all(part.is_Rational for point in weights for part in point)
        box = rational and self.form and natural_box(self.form.natural, model.theta, model.space)
        return Polytope(weights, box) if box else None

    @cached_property
    def _turned(self) -> sp.Lambda | None:
        """With an angle and no formula at a plain mean, the peak for all means. The algebra is slow on each sample."""
        model = self.model
        if not (self.form and len(model.theta) > 1 and self._is_unrestricted and any(map(is_circle, model.space))):
            return None
        with suppress(UnableError):
            plain = tuple(sp.Rational(1, 3 + index) for index in range(len(model.theta)))
            self._supremum(sp.exp(self.form.exponent(plain, sp.S.One)), model.known, Effort.BRANCHING)
            return None
        mean = tuple(sp.Dummy(real=True) for _ in model.theta)
        return sp.Lambda(mean, stationary_value(model, self.form, None, mean, model.known))

    @cached_property
    def _is_unrestricted(self) -> bool:
        """Whether estimates tend to be stationary points: the family is full, and does not go on past a face."""
        assert self.form is not None
        if not (self.information and self.information.regular and len(self.model.spaces) == 1):
            return False
        space, parts = self.model.space, sp.Tuple(*self.form.natural, self.form.cumulant)
        faces = (Variable.point(v.symbol, end) for v in space.only(self.model.theta) for end in v[1:3] if end.is_finite)
        goes_on = (all(is_analytic(part, space.replaced(face)) for part in parts) for face in faces)
        return not self.slabs if any(map(is_circle, space)) else not any(goes_on)

    @property
    def _entire(self) -> Entire | None:
        return entire(self.model, self.form, self.information)

    @property
    def _parabola(self) -> Parabola | None:
        return parabola(self.model, self.form) if self.form and self.information else None

    @cached_property
    def slabs(self) -> list[Slab]:
        is_full = self.information and self.information.regular and len(self.model.spaces) == 1 < len(self.model.theta)
        return slabs(self.model, self.form) if self.form and is_full and self.model.where is sp.true else []

    @cached_property
    def _closed_peak(self) -> sp.Expr:
        """As a product of powers, in which 0**0 = 1 gives the limit on the boundary."""
        assert self.means is not None
        return normal(sp.exp(_LENGTH * self.conjugate), self.means.region.plus(Variable(_LENGTH, sp.S.Zero, sp.oo)))

    def _inner(self, mean: Vector, length: sp.Expr, region: Region) -> sp.Expr:
        is_moving = symbols_of(mean[0]) and not self.model.is_lattice
        if self.form and self.means and self.means.ends and self.conjugate is None and is_moving:
            if self._entire:
                return self._entire.peak(mean[0], length, may_clamp=False)
            ends = singular_ends(self.model, self.form, self.means)
            return bounded_near_walls(
                ends, self._inner_mean, lambda at: self._stationary((at,), length, region), mean[0], length
            )
        if self.means is None or self.conjugate is None:
            return self._stationary(mean, length, region)
        value = self._by_formula(mean, length)
        require(not value.has(sp.nan), "the formula for the maximum has no value on the boundary")
        return value

    @cached_property
    def _inner_mean(self) -> sp.Expr:
        """That of a member with one parameter, at no special value. A chord ends there."""
        assert self.information and self.information.mean
        theta = self.model.space[-1]
        return self.information.mean[0].xreplace({theta.symbol: theta.inside(sp.Rational(7, 5))})

    def _by_formula(self, mean: Vector, length: sp.Expr) -> sp.Expr:
        assert self.means is not None
        return substituted(self._closed_peak, {_LENGTH: length, **dict(zip(self.means.symbols, mean, strict=True))})

    def _stationary(self, mean: Vector, length: sp.Expr, region: Region) -> sp.Expr:
        assert self.form is not None
        require(self.information is not None and self.information.regular, "the likelihood could not be maximized")
        if len(mean) > 1 and self._parabola:
            return self._parabola.peak(mean, length)
        if len(mean) > 1 and (last := self._runaway(mean, region)):
            return self._supremum(sp.exp(length * self.form.exponent(mean, sp.S.One)), region, Effort.IMPLICIT, last)
        parts = sp.Add.make_args(stationary_value(self.model, self.form, self.means, mean, region))
        return sp.Mul(*(sp.exp(length * part) for part in parts))

    def _runaway(self, mean: Vector, region: Region) -> sp.Symbol | None:
        """A parameter whose score vanishes nowhere, not even past an end that restricts the family."""
        assert self.form is not None
        space = widened(self.model, self.slabs).space
        exponent, whole = self.form.exponent(mean, sp.S.One), region.plus(*space.only(self.model.theta))
        return next((t for t in self.model.theta if 0 not in sign(normal(exponent.diff(t), whole), whole, 0)), None)

    def _extreme_mass(self, mean: Vector, region: Region) -> sp.Expr | None:
        """The carrier's mass at that mean, if members concentrate there. No limit of a summed normalizer shows it."""
        for value, mass in self._modes:
            gap = mean[0] - value
            may_cut = gap.is_polynomial() and len(symbols_of(gap)) == 1 and self.means is None  # or it has a branch
            if settled(gap, region, strict=True) == 0 if may_cut else is_zero(gap, region):
                return mass
        return None

    @cached_property
    def _modes(self) -> list[tuple[sp.Expr, sp.Expr]]:
        """The values of the statistic at which members concentrate, each with the carrier's mass."""
        model, form, found = self.model, self.form, []
        with suppress(UnableError):
            if form and form.cumulant.has(RapidSum) and len(form.natural) == len(model.theta) == len(model.spaces) == 1:
                _, *ends = monotone_ends(form.natural[0], model.theta[0], model.space)
                for side in compress((-1, 1), map(is_infinite, ends)):
                    with suppress(UnableError):
                        found.append(extreme_statistic(model, form, side))
        return found

    def _boundary(self, mean: Vector, length: sp.Expr, region: Region) -> sp.Expr:
        """A supremum of affine functions is continuous along every segment that ends on the boundary of its domain."""
        assert self.form is not None and self.means is not None
        for end in self.means.ends:
            if end.mean is not None and end.mean.is_finite and is_zero(mean[0] - end.mean, region):
                if mass := self._extreme_mass(mean, region):
                    return power(1 / mass, length)
                space = region.plus(self.model.space[-1])
                return power(
                    limit(sp.exp(self.form.exponent(mean, sp.S.One)), self.model.theta[0], end.upper, space), length
                )
        if self.conjugate is None:
            require(len(mean) > 1, "the likelihood could not be maximized on the boundary")
            return self._supremum(sp.exp(length * self.form.exponent(mean, sp.S.One)), region, Effort.IMPLICIT)
        powers = sp.Tuple(*(factor.as_base_exp() for factor in sp.Mul.make_args(self._closed_peak)))
        if all(part.is_polynomial(*self.means.symbols) for pair in powers for part in pair):
            powers = powers.xreplace({_LENGTH: length, **dict(zip(self.means.symbols, mean, strict=True))})
            zeros = [(base, exponent) for base, exponent in powers if is_zero(base, region)]
            if zeros and all(positive(-exponent, region) or 0 not in sign(base, region) for base, exponent in powers):
                return sp.oo
            # A zero may hide in a sum. Where a base and its exponent vanish, the power is 1.
            if all(base == 0 for base, _ in zeros) and not (value := self._by_formula(mean, length)).has(
                sp.nan, sp.zoo
            ):
                return value
        inner = self.means.region.only(self.means.symbols).sample([sp.S.One] * len(mean))
        step = sp.Dummy("step", real=True)
        path = {
            symbol: end + step * (inner[symbol] - end) for symbol, end in zip(self.means.symbols, mean, strict=True)
        }
        value = limit(self.conjugate.xreplace(path), step, False, region.plus(Variable(step, sp.S.Zero, sp.S.One)))
        return power(sp.exp(value), length)
