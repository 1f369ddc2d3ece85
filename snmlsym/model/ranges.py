"""SymPy sets and constraints as ranges of variables, and the points that lie in them."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from itertools import islice, pairwise, permutations, product, repeat

import sympy as sp

from snmlsym.errors import InputError, LimitError, UnableError
from snmlsym.exact import (
    NONNEGATIVE,
    POSITIVE,
    Region,
    Variable,
    is_infinite,
    normal,
    require,
    settled,
    sign,
    symbols_of,
    truth,
)
from snmlsym.exact.cuts import is_whole
from snmlsym.exact.forms import FEW_POINTS, extreme
from snmlsym.exact.polynomials import as_polynomials
from snmlsym.exact.signs import is_real
from snmlsym.text import plain

MOST_POINTS = 5000


class EmptyError(InputError):
    def __str__(self) -> str:
        return "No parameters satisfy the constraints. Check `where` against the sets."


_WHOLE = {sp.S.Naturals0: sp.S.Zero, sp.S.Naturals: sp.S.One, sp.S.Integers: -sp.oo}


def ranges(symbol: sp.Symbol, members: sp.Set, known: Region | None = None) -> list[Variable]:
    """A set as disjoint intervals, runs of integers and points, in order. With `known`, all may hold constants."""
    if members in _WHOLE:
        return [Variable.integers(symbol, _WHOLE[members], sp.oo)]
    if isinstance(members, sp.Interval):
        return [Variable(symbol, members.start, members.end, (not members.left_open, not members.right_open))]
    if isinstance(members, sp.Range) and abs(members.step) == 1:
        lo, hi = (members.start, members.stop - members.step)[:: int(members.step)]
        return [Variable.integers(symbol, lo, hi)]
    known, parts = known or Region(), []
    if isinstance(members, sp.FiniteSet) or (not members.free_symbols and isinstance(members, sp.Range)):
        if members.is_finite_set and len(members) > MOST_POINTS:
            raise LimitError(
                f"The set of {symbol} lists more than {MOST_POINTS} points. Write it as a run such as 0..n."
            )
        parts = [Variable.point(symbol, point) for point in (members if members.is_finite_set else ())]
    if isinstance(members, sp.Union):
        parts = [part for one in members.args for part in ranges(symbol, one, known)]
    if parts and members.free_symbols <= set(known.symbols):
        somewhere = known.sample(repeat(sp.S.One))
        parts.sort(key=lambda part: part.lo.xreplace(somewhere))
        # Intervals may share an end, which has no mass.
        if all(
            sign(high.lo - low.hi, known) <= ({1} if low.has_mass or high.has_mass else NONNEGATIVE)
            for low, high in pairwise(parts)
        ):
            return parts
    raise InputError(
        f"The set of {plain(symbol)} must be an interval, a run of integers, finitely many distinct numbers "
        "or a union of such sets that do not overlap. An outcome may go in steps from a known start, as in 0,2..oo. "
        "A parameter's parts may hold constants, if their sets fix the order."
    )


def products(choices: Iterable[Sequence[Variable]], outer: Region) -> list[Region]:
    return [outer.plus(*variables) for variables in product(*choices)]


def membership(variable: Variable, ends: tuple[bool, bool] = (True, True)) -> sp.Basic:
    """The condition that the symbol lies within the chosen ends of its range."""
    symbol, lo, hi, closed, _ = variable
    sides = (symbol >= lo if closed[0] else symbol > lo, symbol <= hi if closed[1] else symbol < hi)
    return sp.And(*(side for side, chosen in zip(sides, ends, strict=True) if chosen))


def inside(variables: Iterable[Variable], point: dict[sp.Symbol, sp.Expr], region: Region) -> bool | None:
    """Whether the point, whose values may hold symbols of the region, lies in the ranges."""
    certain = True
    for symbol, lo, hi, closed, integer in variables:
        value = point[symbol]
        for gap, attained in zip((value - lo.xreplace(point), hi.xreplace(point) - value), closed, strict=True):
            signs, allowed = sign(gap, region), {0, 1} if attained else {1}
            if signs.isdisjoint(allowed):
                return False
            certain &= signs <= allowed
        if integer and not is_whole(value, region):
            if not symbols_of(value):
                return False
            certain = False
    return True if certain else None


def holding(cells: Iterable[Region], point: dict[sp.Symbol, sp.Expr], region: Region) -> Region | None:
    """The first cell that the point is seen to be `inside`."""
    return next((cell for cell in cells if inside(cell, point, region)), None)


def settled_inside(variables: Region, point: dict[sp.Symbol, sp.Expr], region: Region) -> bool:
    """`inside`, or `Unsettled` for the first end on whose side that depends."""
    answer = inside(variables, point, region)
    for symbol, lo, hi, closed, _ in variables if answer is None else ():
        for gap, attained in zip((symbol - lo, hi - symbol), closed, strict=True):
            settled(gap.xreplace(point), region, strict=not attained)
    require(answer is not None, "an outcome could not be placed")
    return bool(answer)


def spread(variable: Variable, most: int = FEW_POINTS) -> list[Variable]:
    count = variable.hi - variable.lo
    if variable.integer and variable.lo.is_Integer and count.is_Integer and count < most:
        return [Variable.point(variable.symbol, variable.lo + step) for step in range(count + 1)]
    return [variable]


def enumerated(region: Region) -> list[Region]:
    """The region with earlier points put into later ranges, as for a multinomial's counts."""
    if not region:
        return [region]
    first, rest = region[0], Region(region[1:])
    found = []
    for part in spread(first):
        later = rest.substituted({part.symbol: part.lo}) if part.is_point else rest
        # An interval that has shrunk to a point has no mass.
        if all(old.has_mass or not new.is_point for old, new in zip(rest, later, strict=True)):
            found += [Region((part, *others)) for others in enumerated(later)]
    return found


def constrained(variables: Sequence[Variable], where: sp.Basic, outer: Region) -> Region:
    """The box cut down by inequalities, as nested ranges, in the first order of the variables that allows it."""
    if where is sp.false:
        raise EmptyError
    relations = [] if where is sp.true else list(sp.ordered(sp.And.make_args(where)))
    if not all(relation.is_Relational and relation.rel_op not in ("==", "!=") for relation in relations):
        raise InputError("`where` must be one or more inequalities, such as p + q < 1.")
    symbols = {variable.symbol for variable in variables}
    gaps = [_gap(relation, outer.plus(*variables), symbols) for relation in relations]
    box: list[Variable] = []
    for index, variable in enumerate(variables):  # an end that holds another parameter is one more inequality
        later = [other for other in variables[index + 1 :] if not other.outer & symbols]
        if symbols_of(variable.hi) & symbols and _is_within_root(variable, outer.plus(*box, *later)):
            gaps, variable = [*gaps, variable.hi**2 - variable.symbol**2], Variable(variable.symbol)
        symbol, lo, hi, *_ = variable
        if symbols_of(lo) & symbols:
            gaps, variable = [*gaps, symbol - lo], variable._replace(lo=-sp.oo)
        if symbols_of(hi) & symbols:
            gaps, variable = [*gaps, hi - symbol], variable._replace(hi=sp.oo)
        box.append(variable)
    found = []
    for order in islice(permutations(box), 120):
        with suppress(UnableError):
            found.append(_nested(outer.plus(*order), len(outer), gaps))
            if all(end.is_rational_function() for variable in found[-1] for end in variable[1:3] if symbols_of(end)):
                return _with_ends(found[-1], variables, where)  # ends without roots make for easier integrals
    if not found and (opened := list(map(Variable.opened, variables))) != list(variables):  # an end may touch a curve
        return _with_ends(constrained(opened, where, outer), variables, where)
    if not found:
        raise UnableError("The constraints on the parameters could not be solved for one parameter after another.")
    return _with_ends(found[0], variables, where)


def _gap(relation: sp.Rel, region: Region, parameters: set[sp.Symbol]) -> sp.Expr:
    """It is positive where the relation holds. Between integers, it may be zero too."""
    gap = relation.gts - relation.lts
    return gap - 1 if "=" not in relation.rel_op and gap.has(*parameters) and is_whole(gap, region) else gap


def _is_within_root(variable: Variable, region: Region) -> bool:
    """Whether the range is |x| < r for an irrational r. As x² < r², it may be solved in another order."""
    _, lo, hi, *_ = variable
    rooted = lo == -hi and not (variable.has_mass or hi.is_rational_function())
    return rooted and is_real(hi, region) and sign(hi, region) <= NONNEGATIVE


def _with_ends(region: Region, variables: Sequence[Variable], where: sp.Basic) -> Region:
    """An end that a constraint has set belongs to the range unless a strict inequality leaves it out."""
    condition = sp.And(where, *map(membership, variables))
    for variable in region.only(one.symbol for one in variables):
        if variable not in variables:
            ends = (Variable.point(variable.symbol, end) for end in variable[1:3])
            lo, hi = (not is_infinite(end.lo) and truth(condition, region.replaced(end)) is not False for end in ends)
            region = region.replaced(variable._replace(closed=(lo, hi)))
    return region


def _nested(region: Region, fixed: int, gaps: list[sp.Expr]) -> Region:
    """Fourier-Motzkin: bound the last variable, and pass on that its range is not empty."""
    if not gaps:
        return region
    if len(region) == fixed:
        if any(settled(gap, region, strict=True) <= 0 for gap in gaps):
            raise EmptyError
        return region
    variable, before = region[-1], Region(region[:-1])
    lows, highs, rest = [variable.lo], [variable.hi], []
    for gap in gaps:
        if sign(gap, region) == {1}:
            continue
        if variable.symbol not in symbols_of(gap):
            rest.append(gap)
            continue
        is_run = variable.integer and is_whole(gap, region) and gap.diff(variable.symbol) in (1, -1)
        require(is_run or not variable.has_mass, "the ends of a run would not be whole")
        if (square := _room(gap, variable.symbol, region)) is not None and len(sign(square, before)) > 1:
            before = _nested(before, fixed, [square])
        for side, bound in _bounds(gap, variable.symbol, before.plus(variable)):
            (lows if side > 0 else highs).append(bound)
    lo, hi = extreme(sp.Max, lows, before), extreme(sp.Min, highs, before)
    if not sign(hi - lo, before) <= (NONNEGATIVE if variable.has_mass else POSITIVE):
        rest += [high - low for low in lows for high in highs if sign(high - low, before) != {1}]
    before = _nested(before, fixed, rest)
    lo, hi = extreme(sp.Max, lows, before), extreme(sp.Min, highs, before)
    if lo.has(sp.Max) or hi.has(sp.Min):
        raise UnableError("a range has a corner")
    return before.plus(variable._replace(lo=lo, hi=hi))


def _room(gap: sp.Expr, symbol: sp.Symbol, region: Region) -> sp.Expr | None:
    """The peak of a gap that is a concave quadratic in the symbol, as an ellipse's is. It must be positive too."""
    bend = gap.diff(symbol, 2)
    is_concave = bend.is_Rational and bend < 0
    return (
        normal((gap - gap.diff(symbol) ** 2 / (2 * bend)).xreplace({symbol: sp.S.Zero}), region) if is_concave else None
    )


def _bounds(gap: sp.Expr, symbol: sp.Symbol, region: Region) -> list[tuple[int, sp.Expr]]:
    """gap > 0 as lower (+1) and upper (-1) bounds on the symbol."""
    views = {atom: parts for atom, parts in as_polynomials(gap) if symbol in symbols_of(atom)}
    parts = views.get(symbol, ())
    if len(parts) not in (2, 3) or any(symbol in symbols_of(part) for part in parts):
        raise UnableError("a constraint is not linear or quadratic")
    side = settled(parts[-1], region, strict=True)
    if len(parts) == 2:
        return [(side, sp.expand_mul(normal(-parts[0] / parts[1], region)))]
    middle = -parts[1] / (2 * parts[2])
    square = middle**2 - parts[0] / parts[2]
    if settled(square, region, strict=True) < 0 or (side > 0 and sign(symbol - middle, region) != {1}):
        raise UnableError("a constraint leaves two intervals")
    reach = normal(sp.sqrt(square), region)
    return [(1, middle + reach)] if side > 0 else [(1, middle - reach), (-1, middle + reach)]
