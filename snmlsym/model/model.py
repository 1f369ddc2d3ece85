"""A family as it was written down, and its support cut into cells on which the density is one analytic formula."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import NamedTuple

import sympy as sp

from snmlsym.errors import InputError, UnableError
from snmlsym.exact import (
    Region,
    Variable,
    cases,
    is_infinite,
    is_zero,
    limit,
    require,
    require_analytic,
    resolved,
    settled,
    sign,
    symbols_of,
)
from snmlsym.exact.cuts import is_whole
from snmlsym.exact.floats import rough
from snmlsym.exact.forms import FEW_POINTS
from snmlsym.exact.large import substituted
from snmlsym.exact.normalizers import INDEX
from snmlsym.model.constraints import EmptyError, require_real_ends, solutions
from snmlsym.model.ranges import (
    enumerated,
    inside,
    membership,
    products,
    ranges,
    settled_inside,
    spread,
)
from snmlsym.model.strides import Stride
from snmlsym.text import plain

MOST_LISTED = 200
Declarations = tuple[tuple[sp.Symbol, sp.Set], ...]
Point = tuple[sp.Expr, ...]  # one outcome, with a value for each outcome symbol


class Cell(NamedTuple):
    """Constants, parameters and outcomes for which the density is `density`, analytic and positive."""

    region: Region
    density: sp.Expr


def fresh(name: str, taken: Iterable[sp.Symbol]) -> sp.Symbol:
    """A real symbol called `name`, with primes added until the name is new."""
    names = {symbol.name for symbol in taken}
    while name in names:
        name += "'"
    return sp.Symbol(name, real=True)


def _at_poles(density: sp.Expr, region: Region) -> sp.Expr:
    """Binomial coefficients and reciprocal factorials are 0 beyond their range, which need not be declared."""

    def is_below_zero(n: sp.Expr) -> bool:
        return is_whole(n, region) and sign(n, region) == {-1}

    def vanishes(factor: sp.Expr) -> bool:
        if isinstance(factor, sp.binomial):
            n, k = factor.args
            return is_whole(n, region) and (is_below_zero(k) or is_below_zero(n - k)) and -1 not in sign(n, region)
        base, exponent = factor.as_base_exp()
        shift = {sp.factorial: 0, sp.gamma: 1}.get(type(base))
        return exponent == -1 and shift is not None and is_below_zero(base.args[0] - shift)

    zeros, others = sp.sift(sp.Mul.make_args(density), vanishes, binary=True)
    if zeros:  # another factor could be infinite
        require_analytic(sp.Mul(*others), region)
    return sp.S.Zero if zeros else density


@dataclass(frozen=True)
class Model:
    """The data of a family, in real symbols without further assumptions. `declare` builds and checks one."""

    density: sp.Expr
    support: Declarations
    parameters: Declarations
    constants: Declarations = ()
    atoms: tuple[tuple[sp.Symbol, tuple[sp.Expr, ...]], ...] = ()
    where: sp.Basic = sp.true
    assume_density: bool = False
    sheets: sp.Expr = sp.S.One  # after a trade: how many of the declared parameters name each distribution
    is_traded: bool = False  # a trade may lose a parameter at which the formula has only a limit
    is_wound: bool = False  # a declared parameter goes through infinitely many periods, of which one is kept
    holes: Point = ()  # values and surfaces that the declared parameters left out, and that were filled in
    strides: tuple[Stride, ...] = ()  # the declared outcomes for which `support` has an index

    @cached_property
    def x(self) -> tuple[sp.Symbol, ...]:
        return tuple(symbol for symbol, _ in self.support)

    @cached_property
    def theta(self) -> tuple[sp.Symbol, ...]:
        return tuple(symbol for symbol, _ in self.parameters)

    @cached_property
    def symbols(self) -> frozenset[sp.Symbol]:
        return frozenset((*self.x, *self.theta, *dict(self.constants)))

    @cached_property
    def known(self) -> Region:
        """A region that holds every value of the constants."""
        hulls = [ranges(symbol, members) for symbol, members in self.constants]
        return Region(
            parts[0]._replace(
                hi=parts[-1].hi,
                closed=(parts[0].closed[0], parts[-1].closed[1]),
                integer=all(part.integer or (part.is_point and part.lo.is_Integer) for part in parts),
            )
            for parts in hulls
        )

    @cached_property
    def _solutions(self) -> dict[Region, bool]:
        boxes = products((self._listed(*declared) for declared in self.parameters), Region())
        spaces = dict(pair for box in boxes for pair in solutions(box, box.pin(self.where), self.known).items())
        if not spaces:
            raise EmptyError
        for space in spaces:
            for variable in space.only(self.theta):
                thin = {-1} if variable.has_mass else {-1, 0}
                if thin & sign(
                    variable.hi - variable.lo, self.known.plus(*map(Variable.opened, space.only(self.theta)))
                ):
                    raise InputError(
                        f"The range of {plain(variable.symbol)} may be empty or a single point. "
                        "Narrow the sets of the constants."
                    )
        return spaces

    @property
    def closed_spaces(self) -> list[Region]:
        """The parameter set as regions, after the constants."""
        return list(self._solutions)

    def _listed(self, theta: sp.Symbol, members: sp.Set) -> list[Variable]:
        """Its ranges, with a short run as points unless those would multiply."""
        most = {1: MOST_LISTED, 2: FEW_POINTS}.get(len(self.theta), 0)
        most = min(most, FEW_POINTS) if any(outcomes.has(theta) for _, outcomes in self.support) else most
        return [piece for part in ranges(theta, members, self.known) for piece in spread(part, most)]

    @cached_property
    def spaces(self) -> list[Region]:
        """The same without edges, which matter only where the formula jumps."""
        kept = (space for space, is_edge in self._solutions.items() if not is_edge)
        return [self.known.plus(*map(Variable.opened, space[len(self.known) :])) for space in kept]

    @property
    def space(self) -> Region:
        """The parameter set, where it is one connected open set."""
        require(len(self.spaces) == 1 and not self.is_discrete, "the parameters do not range over one open set")
        return self.spaces[0]

    @property
    def is_discrete(self) -> bool:
        """Whether some parameter takes isolated values only."""
        return all(any(v.has_mass for v in space.only(self.theta)) for space in self.spaces)

    @property
    def is_listed(self) -> bool:
        """Whether the parameter set is a list of points."""
        return all(variable.is_point for space in self.spaces for variable in space.only(self.theta))

    @property
    def is_elementary(self) -> bool:
        """Whether the parameters enter by powers, exponentials and logarithms alone."""
        parts = self.density.atoms(sp.Function, sp.Sum, sp.Integral)
        return all(isinstance(part, sp.exp | sp.log) for part in parts if part.has(*self.theta))

    @property
    def is_lattice(self) -> bool:
        """Whether the outcomes take isolated values only."""
        return all(variable.has_mass for region in self.outcome_ranges for variable in region)

    @property
    def is_finite(self) -> bool:
        """Whether the support is a list of points that does not move."""
        return bool(self.supports) and all(variable.is_point for cell in self.supports for variable in cell)

    @cached_property
    def outcome_ranges(self) -> list[Region]:
        """Disjoint sets of outcomes, free of the parameters, that together hold every support."""
        choices = []
        for symbol, members in self.support:
            parts = [piece for part in ranges(symbol, members) for piece in spread(self.widened(part))]
            choices.append([Variable.point(symbol, atom) for atom in dict(self.atoms).get(symbol, ())] + parts)
        regions = [piece for region in products(choices, Region()) for piece in enumerated(region)]
        for region in regions:
            whole = self.known.plus(*region)
            require_real_ends((variable for variable in region if not variable.outer & set(self.x)), self.known)
            for _, lo, hi, _, integer in region:
                if integer and not all(is_infinite(end) or is_whole(end, whole) for end in (lo, hi)):
                    raise InputError(
                        "A run of integers must end at integers. Declare its constants in a set such as 1..oo."
                    )
                if -1 in sign(hi - lo, whole):
                    raise InputError(
                        f"The ends {plain(lo)} and {plain(hi)} of a range may cross. Narrow the earlier sets."
                    )
        return regions

    @cached_property
    def domains(self) -> list[Region]:
        """The same without the ends of intervals, so that every point left is one that has mass."""
        return [Region(map(Variable.opened, region)) for region in self.outcome_ranges]

    def _moves(self, variable: Variable) -> tuple[bool, bool]:
        return bool(symbols_of(variable.lo) & set(self.theta)), bool(symbols_of(variable.hi) & set(self.theta))

    def widened(self, variable: Variable) -> Variable:
        """Without the ends that move with the parameters."""
        low, high = self._moves(variable)
        closed = (variable.closed[0] and not low, variable.closed[1] and not high)
        return variable._replace(lo=-sp.oo if low else variable.lo, hi=sp.oo if high else variable.hi, closed=closed)

    @cached_property
    def formula(self) -> sp.Expr:
        """The density on all of `outcome_ranges`: zero beyond the ends that move with the parameters."""
        conditions = [
            membership(part, self._moves(part))
            | sp.Or(*(sp.Eq(symbol, atom) for atom in dict(self.atoms).get(symbol, ())))
            for symbol, members in self.support
            for part in ranges(symbol, members)
        ]
        return sp.Piecewise((self.density, sp.And(*conditions)), (0, True))

    @cached_property
    def pieces(self) -> list[tuple[Region, list[Cell]]]:
        """Pieces of the parameter set that leave out only a null set, each with the cells of its support."""
        self._require_steady_powers()
        return [piece for space in self.spaces for piece in cases(self._cells, space, self.theta)]

    def _require_steady_powers(self) -> None:
        """Where a base stays 0 or jumps, 0**0 = 1 would single out a parameter with a distribution of its own."""
        powers = ((power.args, outcomes) for outcomes in self.domains for power in self._powers(outcomes))
        for (base, exponent), outcomes in powers:
            varies = exponent.has(*self.theta) and symbols_of(base) != {INDEX}  # a normalizer's bases are positive
            for space in self.closed_spaces if varies else ():
                moving = any(not variable.has_mass for variable in space.only(symbols_of(exponent) & set(self.theta)))
                if moving and 0 in sign(exponent, region := space.plus(*outcomes)) and 0 in sign(base, region):
                    inner = Region(map(Variable.opened, region))
                    sides = cases(partial(settled, base, strict=True), inner, inner.symbols)
                    steady = all(side for _, side in sides) and not base.has(sp.Piecewise, sp.sign)
                    require(steady, f"{plain(base**exponent, abridge=True)} may jump where it is 0^0")

    def _powers(self, outcomes: Region) -> Iterable[sp.Pow]:
        """Those of the density, less the branches that single points rule out."""
        tests = (test for switch in self.density.atoms(sp.Piecewise) for _, test in switch.args)
        return sp.ordered(self.density.xreplace({test: outcomes.pin(test) for test in tests}).atoms(sp.Pow))

    @cached_property
    def cells(self) -> list[Cell]:
        return [cell for _, cells in self.pieces for cell in cells]

    @cached_property
    def in_ends(self) -> frozenset[sp.Symbol]:
        """The symbols that move an end of the outcomes in some cell."""
        return frozenset().union(*(variable.outer for cell in self.cells for variable in cell.region.only(self.x)))

    @cached_property
    def supports(self) -> list[Region]:
        """The outcome variables of each cell, where they are the same for all parameters; otherwise nothing."""
        first, *others = ([cell.region.only(self.x) for cell in cells] for _, cells in self.pieces)
        moves = any(any(self._moves(variable)) for region in first for variable in region)
        return [] if moves or any(other != first for other in others) else first

    @cached_property
    def indicator(self) -> sp.Expr:
        """One on a support that does not move, and zero on the declared outcomes that lie outside it."""
        voids = (self.with_own_ends(Cell(region, sp.S.Zero)) for region in self.voids(self.pieces[0][0]))
        return sp.Piecewise((0, sp.Or(*(sp.And(*map(membership, void)) for void in voids))), (1, True))

    def with_own_ends(self, cell: Cell) -> Region:
        """The outcome variables of a cell, closed at each end at which the formula is still the cell's."""

        def is_own(variable: Variable, end: sp.Expr) -> bool:
            face = cell.region.replaced(Variable.point(variable.symbol, end))
            with suppress(UnableError):
                return not is_infinite(end) and is_zero(self.formula - cell.density, face)
            return False

        own = cell.region.only(self.x)
        return Region(v if v.has_mass else v._replace(closed=(is_own(v, v.lo), is_own(v, v.hi))) for v in own)

    def voids(self, piece: Region) -> list[Region]:
        """Where the density is zero, for the parameters in one of the `pieces`."""
        return [region for region, density in self._parts(piece) if density == 0]

    def _cells(self, space: Region) -> list[Cell]:
        cells = [Cell(region, density) for region, density in self._parts(space) if density != 0]
        for region, _ in cells:
            require_real_ends(region.only(self.x), region)
        return cells

    def _parts(self, space: Region) -> list[tuple[Region, sp.Expr]]:
        return [part for outcomes in self.domains for part in cases(self._on_cell, space.plus(*outcomes), self.x)]

    def _on_cell(self, region: Region) -> sp.Expr:
        density = require_analytic(_at_poles(self.value(self.formula, region), region), region)
        side = settled(density, region, strict=True)
        if side < 0:
            point = region.sample([sp.S.One] * len(region))
            place = ", ".join(f"{plain(symbol)} = {plain(value)}" for symbol, value in point.items())
            raise InputError(
                f"The formula is no density: it is negative at {place}. Check it against the declared sets."
            )
        return density if side else sp.S.Zero

    def value(self, expr: sp.Expr, region: Region) -> sp.Expr:
        """`expr` on the region. At an outcome where it is undefined, it takes its limit along the support."""
        direct = resolved(substituted(expr, {v.symbol: v.lo for v in region if v.is_point and not v.outer}), region)
        terms = direct.xreplace({node: sp.Dummy() * node.function for node in direct.atoms(sp.Sum, sp.Integral)})
        for symbol, members in self.support if terms.has(sp.nan, sp.zoo, sp.oo, -sp.oo) else ():
            at = region.variable(symbol)
            if at.is_point:
                sides = [
                    limit(expr, symbol, upper, region.replaced(Variable(symbol, *ends)))
                    for part in ranges(symbol, members)
                    for upper, ends in ((True, (part.lo, at.lo)), (False, (at.lo, part.hi)))
                    if sign(ends[1] - ends[0], region) == {1}
                ]
                if len(set(sides)) == 1:
                    return sides[0]
        return direct

    def contains(self, point: Point, region: Region) -> bool | None:
        """Whether an outcome lies in one of `outcome_ranges`."""
        answers = {inside(outcomes, dict(zip(self.x, point, strict=True)), region) for outcomes in self.outcome_ranges}
        return True if True in answers else None if None in answers else False

    def holds(self, sample: Iterable[Point], region: Region) -> bool:
        """The same for each outcome, or `Unsettled` where that depends on the constants."""
        others, numbers = sp.sift(dict.fromkeys(sample), lambda point: any(map(symbols_of, point)), binary=True)
        numbers.sort(key=lambda point: [rough(value, {}) for value in point])
        points = (*numbers[:1], *numbers[::-1], *others)  # extremes leave few cuts
        return all(self._holds(dict(zip(self.x, point, strict=True)), region) for point in points)

    def _holds(self, place: dict[sp.Symbol, sp.Expr], region: Region) -> bool:
        """Symbols other than constants are taken to lie inside."""

        def is_known(variable: Variable) -> bool:
            return symbols_of(sp.Tuple(*variable[:3]).xreplace(place)) <= set(self.known.symbols)

        return any(settled_inside(Region(filter(is_known, one)), place, region) for one in self.outcome_ranges)

    def at(self, values: dict[sp.Symbol, sp.Expr]) -> "Model":
        """The model with values for its constants."""

        def filled(declarations: Declarations) -> Declarations:
            return tuple((symbol, members.xreplace(values)) for symbol, members in declarations if symbol not in values)

        return replace(
            self,
            density=self.density.xreplace(values),
            support=filled(self.support),
            parameters=filled(self.parameters),
            constants=filled(self.constants),
            atoms=tuple((symbol, tuple(point.xreplace(values) for point in points)) for symbol, points in self.atoms),
            where=sp.And(self.where.xreplace(values)),
            sheets=self.sheets.xreplace(values),
            strides=tuple(one._replace(origin=one.origin.xreplace(values)) for one in self.strides),
        )

    # Between the declared outcomes and the model's, which differ where there are `strides`.

    def point_of(self, outcome: Point) -> Point:
        if any(symbols_of(one.origin) for one in self.strides):
            raise InputError("The outcomes go in steps from a constant. Give it a value with family.at(...) first.")
        maps = {one.index: one.index_of for one in self.strides}
        return tuple(maps[x](value) if x in maps else value for x, value in zip(self.x, outcome, strict=True))

    def outcome_at(self, point: Point) -> Point:
        maps = {one.index: one.outcome_at for one in self.strides}
        return tuple(maps[x](value) if x in maps else value for x, value in zip(self.x, point, strict=True))

    def in_outcomes(self, expr: sp.Basic) -> sp.Basic:
        return expr.xreplace({one.index: one.index_of(one.outcome) for one in self.strides})

    @property
    def declared_support(self) -> Declarations:
        sets = {one.index: (one.outcome, one.members) for one in self.strides}
        return tuple(sets.get(x) or (x, self.in_outcomes(members)) for x, members in self.support)
