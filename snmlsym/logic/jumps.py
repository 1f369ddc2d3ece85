"""The cells of a density leave out null sets of parameters and outcomes, and a supremum does not.

A Piecewise could hide another distribution there. So an exponential form stands for the whole family only if each
Piecewise that tests a continuous parameter is an indicator or fills in a limit, or if the density at each cut is at
most its limit from one side.
"""

from collections.abc import Iterator
from functools import partial
from itertools import compress, product

import sympy as sp

from snmlsym.errors import UnableError
from snmlsym.exact import Variable, cases, is_zero, limit, normal, require, require_analytic, sign, symbols_of
from snmlsym.model import Model
from snmlsym.model.ranges import ranges


def require_no_jumps(model: Model, outcomes_too: bool = False) -> None:
    """With `outcomes_too`, a test of the outcome alone must hide nothing either."""
    continuous = {v.symbol for space in model.spaces for v in space.only(model.theta) if not v.has_mass}
    tested = continuous | set(model.x if outcomes_too else ())
    sets = sp.Tuple(model.where, *(members for _, members in (*model.support, *model.parameters)))
    switches = sets.atoms(sp.Piecewise, sp.sign)
    require(not any(symbols_of(switch) & continuous for switch in switches), "an end of a declared set may jump")
    sides = ((x - part.lo, part.hi - x) for x, members in model.support for part in ranges(x, members))
    ends = [gap for pair in sides for gap in pair if symbols_of(gap) & continuous]

    def require_reached(gaps: list[sp.Expr]) -> None:
        for gap in gaps + ends:
            _require_no_mass_at_closed_ends(model, gap)
        if gaps:
            _require_widening(model, gaps + ends, list(sp.ordered(continuous)))

    try:
        require_reached(list(_indicators(model, continuous, tested)))
    except UnableError:
        require_reached([gap for gap in _cuts(model) if symbols_of(gap) & continuous])


def _indicators(model: Model, continuous: set[sp.Symbol], tested: set[sp.Symbol]) -> Iterator[sp.Expr]:
    """The boundaries of the indicators, if every other switch fills in a limit."""
    for switch in sp.ordered(model.density.atoms(sp.Piecewise, sp.sign)):
        tests = [condition for _, condition in switch.args] if isinstance(switch, sp.Piecewise) else switch.args
        if not any(symbols_of(test) & tested for test in tests):
            continue
        branches = _without_threshold(switch) if isinstance(switch, sp.Piecewise) else ()
        require(len(branches) == 2 and branches[1].cond is sp.true, "the density may jump")
        (first, condition), (second, _) = branches
        if isinstance(condition, sp.Eq | sp.Ne):
            _require_limit(model, condition, *(first, second)[:: 1 if isinstance(condition, sp.Eq) else -1])
        else:
            require(0 in (first, second) and switch in sp.Mul.make_args(model.density), "the density may jump")
            holds = condition if second == 0 else sp.to_nnf(~condition, simplify=False)
            yield from _boundaries(model, holds, continuous)


def _cuts(model: Model) -> Iterator[sp.Expr]:
    """For each point between cells on a line, the distance into a cell whose limit there is at least its density."""
    require(len(model.x) == 1 and all(line.dimension for line in model.domains), "the density may jump")
    (x,) = model.x
    for space, outcomes in product(model.closed_spaces, model.outcome_ranges):
        try:
            pieces = cases(partial(require_analytic, model.formula), space.plus(*outcomes), model.x, points=True)
        except UnableError:
            raise UnableError("the density may jump") from None
        cells = [(piece[-1], density) for piece, density in pieces if density != 0 and not piece[-1].is_point]
        for piece, value in (pair for pair in pieces if pair[0][-1].is_point and pair[1] != 0):
            cut = piece[-1].lo
            sides = ((side, f) for line, f in cells for side, end in ((1, line.lo), (-1, line.hi)) if end == cut)
            inward = [side for side, density in sides if _is_share(normal(value / density, piece))]
            require(bool(inward), "the density may jump")
            yield inward[0] * (x - cut)


def _is_share(ratio: sp.Expr) -> bool:
    return bool(ratio.is_Rational and 0 <= ratio <= 1)


def _without_threshold(switch: sp.Piecewise) -> tuple[sp.Basic, ...]:
    """Its branches, less one on the edge of an indicator. A value between the two sides changes no supremum."""
    if len(switch.args) == 3:
        (outside, test), (between, tie), (inner, _) = switch.args
        is_edge = test.is_Relational and isinstance(tie, sp.Eq) and {*test.args} == {*tie.args}
        if is_edge and outside == 0 and _is_share(between / inner):
            return switch.args[::2]
    return switch.args


def _require_limit(model: Model, condition: sp.Basic, special: sp.Expr, generic: sp.Expr) -> None:
    """The value at one parameter is the limit of the formula around it."""
    theta, value = condition.args if condition.lhs.is_Symbol else condition.args[::-1]
    require(model.theta == (theta,) and not symbols_of(value), "the density may jump")
    require(not sp.Tuple(special, generic).has(sp.Piecewise, sp.sign), "the density may jump")
    _, lo, hi, *_ = model.space[-1]
    for upper, ends in ((True, (lo, value)), (False, (value, hi))):
        if 1 in sign(ends[1] - ends[0], model.known):
            for outcomes in model.domains:
                region = model.known.plus(*outcomes)
                side = region.plus(Variable(theta, *ends))
                there = require_analytic(special.xreplace({theta: value}), region)
                gap = there - limit(require_analytic(generic, side), theta, upper, side)
                require(is_zero(gap, region), "the density jumps at one value of the parameter")


def _boundaries(model: Model, condition: sp.Basic, parameters: set[sp.Symbol]) -> list[sp.Expr]:
    """The functions that an indicator wants positive, as far as they hold parameters."""
    gaps = []
    for relation in sp.And.make_args(condition):
        require(relation.is_Relational and relation.rel_op not in ("==", "!="), "the density may jump")
        require(not relation.has(sp.Piecewise, sp.sign), "the density may jump")
        if symbols_of(relation) & parameters:
            gaps.append(relation.gts - relation.lts)
    return gaps


def _require_widening(model: Model, gaps: list[sp.Expr], parameters: list[sp.Symbol]) -> None:
    """One move of the parameters widens all boundaries, so every point on them is a limit of points inside."""
    for space, outcomes in product(model.spaces, model.domains):
        slopes = [[sign(gap.diff(symbol), space.plus(*outcomes)) for symbol in parameters] for gap in gaps]
        # A parameter moves only where every boundary that holds it goes outward.
        moving = [frozenset().union(*column) - {0} in ({1}, {-1}) for column in zip(*slopes, strict=True)]
        require(all(any(0 not in slope for slope in compress(row, moving)) for row in slopes), "the density may jump")


def _require_no_mass_at_closed_ends(model: Model, gap: sp.Expr) -> None:
    """A boundary that lay along a closed end of the parameters would give that end a support of its own."""
    for space, outcomes in product(model.closed_spaces, model.domains):
        intervals = [variable.symbol for variable in outcomes if not variable.has_mass]
        for variable in space.only(model.theta):
            for end in compress(variable[1:3], variable.closed) if not variable.has_mass else ():
                face = space.replaced(Variable.point(variable.symbol, end)).plus(*outcomes)
                thin = any(0 not in sign(part, face) for part in (gap, *map(gap.diff, intervals)))
                require(thin, "the support may jump at a closed end of the parameters")
