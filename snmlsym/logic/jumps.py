"""The cells of a density leave out null sets of parameters and outcomes, and a supremum does not.

A Piecewise could hide another distribution there. So an exponential form stands for the whole family only if each
Piecewise that tests a continuous parameter is of one of two kinds, which hide nothing.
"""

from itertools import compress, product

import sympy as sp

from snmlsym.exact import Variable, is_zero, limit, require, require_analytic, sign, symbols_of
from snmlsym.model import Model
from snmlsym.model.ranges import ranges


def require_no_jumps(model: Model, outcomes_too: bool = False) -> None:
    """With `outcomes_too`, a test of the outcome alone must be of those kinds too, or change only the carrier."""
    continuous = {v.symbol for space in model.spaces for v in space.only(model.theta) if not v.has_mass}
    tested = continuous | set(model.x if outcomes_too else ())
    sets = sp.Tuple(model.where, *(members for _, members in (*model.support, *model.parameters)))
    switches = sets.atoms(sp.Piecewise, sp.sign)
    require(not any(symbols_of(switch) & continuous for switch in switches), "an end of a declared set may jump")
    sides = ((x - part.lo, part.hi - x) for x, members in model.support for part in ranges(x, members))
    ends, gaps = [gap for pair in sides for gap in pair if symbols_of(gap) & continuous], []
    for gap in ends:
        _require_no_mass_at_closed_ends(model, gap)
    for switch in sp.ordered(model.density.atoms(sp.Piecewise, sp.sign)):
        tests = [condition for _, condition in switch.args] if isinstance(switch, sp.Piecewise) else switch.args
        if not any(symbols_of(test) & tested for test in tests):
            continue
        require(isinstance(switch, sp.Piecewise), "the density may jump")
        is_factor = switch in sp.Mul.make_args(model.density)
        if is_factor and not sp.Tuple(*tests).has(*model.theta) and _is_proportional(model, switch):
            continue
        branches = _without_threshold(switch)
        require(len(branches) == 2 and branches[1].cond is sp.true, "the density may jump")
        (first, condition), (second, _) = branches
        if isinstance(condition, sp.Eq | sp.Ne):
            _require_limit(model, condition, *(first, second)[:: 1 if isinstance(condition, sp.Eq) else -1])
        else:
            require(0 in (first, second) and is_factor, "the density may jump")
            holds = condition if second == 0 else sp.to_nnf(~condition, simplify=False)
            gaps += _boundaries(model, holds, continuous)
    if gaps:
        _require_widening(model, gaps + ends, list(sp.ordered(continuous)))


def _is_proportional(model: Model, switch: sp.Piecewise) -> bool:
    """Whether its branches differ in the carrier alone."""
    return len({value.as_independent(*model.theta, as_Add=False)[1] for value, _ in switch.args if value != 0}) == 1


def _without_threshold(switch: sp.Piecewise) -> tuple[sp.Basic, ...]:
    """Its branches, less one on the edge of an indicator. A value between the two sides changes no supremum."""
    if len(switch.args) == 3:
        (outside, test), (between, tie), (inner, _) = switch.args
        is_edge = test.is_Relational and isinstance(tie, sp.Eq) and {*test.args} == {*tie.args}
        if is_edge and outside == 0 and (share := between / inner).is_Rational and 0 <= share <= 1:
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
            _require_no_mass_at_closed_ends(model, gaps[-1])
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
