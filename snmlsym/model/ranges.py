"""SymPy sets as ranges of variables, and the points that lie in them."""

from collections.abc import Iterable, Sequence
from itertools import pairwise, product, repeat

import sympy as sp

from snmlsym.errors import InputError, LimitError
from snmlsym.exact import (
    NONNEGATIVE,
    Region,
    Variable,
    require,
    settled,
    sign,
    symbols_of,
)
from snmlsym.exact.cuts import is_whole
from snmlsym.exact.forms import FEW_POINTS
from snmlsym.text import plain

MOST_POINTS = 5000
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
