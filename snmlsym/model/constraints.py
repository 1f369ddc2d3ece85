"""A box cut down by constraints: as one nest of ranges where elimination finds it, and otherwise as several cells."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from functools import partial
from itertools import islice, permutations

import sympy as sp

from snmlsym.errors import InputError, UnableError
from snmlsym.exact import (
    NONNEGATIVE,
    POSITIVE,
    Region,
    Variable,
    cases,
    is_infinite,
    is_zero,
    normal,
    require,
    require_analytic,
    settled,
    sign,
    symbols_of,
    truth,
)
from snmlsym.exact.cuts import is_whole
from snmlsym.exact.forms import SWITCHES, extreme
from snmlsym.exact.functions import DOMAINS
from snmlsym.exact.maxima import is_undefined
from snmlsym.exact.polynomials import as_polynomials
from snmlsym.exact.signs import is_real
from snmlsym.model.ranges import membership, settled_inside
from snmlsym.text import plain

_Relation = sp.core.relational.Relational
MOST_ORDERS = 6  # of the variables, in which cells are tried
MOST_UNFOLDED = 2  # kinks; each may double the inequalities


class EmptyError(InputError):
    def __str__(self) -> str:
        return "No parameters satisfy the constraints. Check `where` against the sets."


def solutions(variables: Sequence[Variable], where: sp.Basic, outer: Region) -> dict[Region, bool]:
    """Disjoint cells that make up the constrained box, each with whether it is just an edge of the others."""
    if where.has(sp.Eq):
        raise InputError("`where` must be inequalities. Use an equation to remove a parameter from the formula.")
    where, declared = sp.to_nnf(where, simplify=False), outer.plus(*variables)
    where = where.xreplace({part: part & _is_real(part, declared) for part in where.atoms(_Relation)})
    where &= _is_real(sp.Tuple(*(end for variable in variables for end in variable[1:3] if symbols_of(end))), declared)
    variables, where = _freed(variables, where, lambda ends: ends.has(*SWITCHES))
    if len(where.atoms(*SWITCHES)) <= MOST_UNFOLDED:
        where = _unfolded(where)
    with suppress(UnableError, EmptyError):  # a set with no interior may still have cells
        if not where.has(*SWITCHES):
            return {constrained(variables, where, outer): False}
    return _cells(*_freed(variables, where, bool), outer)


def _freed(variables: Sequence[Variable], where: sp.Basic, test: Callable[[sp.Tuple], bool]) -> tuple[Region, sp.Basic]:
    """With constraints in place of the ends that pass the test and hold another of the variables."""
    symbols = {variable.symbol for variable in variables}
    tied = [variable for variable in variables if variable.outer & symbols and test(sp.Tuple(*variable[1:3]))]
    box = Region(Variable(v.symbol, integer=v.integer) if v in tied else v for v in variables)
    return box, sp.And(where, *map(membership, tied))


def _cells(box: Region, where: sp.Basic, outer: Region) -> dict[Region, bool]:
    """A cylindrical decomposition, in the first order of the variables in which every cut has a formula."""
    for whole in (outer.plus(*order) for order in islice(permutations(box), MOST_ORDERS)):
        with suppress(UnableError):
            pieces = cases(partial(_meets, where), whole, box.symbols, points=True)
            cells = _joined([piece for piece, meets in pieces if meets], len(outer))
            edges = [cell for cell in cells if cell.dimension < whole.dimension]
            for stray in (edge for edge in edges if not _is_edge(edge, cells, where)):
                flat = next(v for v in stray if v.is_point and not whole.variable(v.symbol).has_mass)
                raise InputError(
                    f"The constraints leave a part with no volume, where {plain(flat.symbol)} = {plain(flat.lo)}. "
                    "Make the inequalities strict, or use that equation to remove a parameter."
                )
            return {cell: cell in edges for cell in cells}
    raise UnableError("The constraints on the parameters could not be solved for one parameter after another.")


def _is_real(bound: sp.Basic, box: Region) -> sp.Basic:
    """The condition that it takes no root or logarithm of a negative number. `sign` presumes that it holds."""
    conditions = []
    for part in sp.ordered(bound.atoms(sp.Pow, *DOMAINS)):
        if part.is_Pow:
            gaps, is_exact = [] if is_whole(part.exp, box) else [part.base], not symbols_of(part.exp)
        else:
            gaps, is_exact = DOMAINS.get(type(part), lambda *_: [])(*part.args), isinstance(part, sp.log)
        needed = [gap >= 0 for gap in gaps if -1 in sign(gap, box)]
        if needed and (not is_exact or bound.has(sp.Piecewise)):  # it may be real elsewhere too, or not be used there
            raise InputError(f"In a bound, {plain(part)} may have no real value. Narrow the parameters' sets.")
        conditions += needed
    return sp.And(*conditions)


def require_real_ends(variables: Iterable[Variable], region: Region) -> None:
    """Only parameters are left out where an end is not real. For constants and outcomes, that is a mistake."""
    for end in (end for variable in variables for end in variable[1:3] if symbols_of(end)):
        if not is_real(end, region):
            raise InputError(f"The end {plain(end)} of a range may have no real value. Narrow the earlier sets.")


def _is_edge(cell: Region, cells: Sequence[Region], where: sp.Basic) -> bool:
    """Whether a thin cell lies inside the set, or else in the closures of cells with more dimensions."""
    strict = where.xreplace({part: part.strict for part in where.atoms(sp.Le, sp.Ge)})
    if not where.has(sp.Piecewise, sp.sign) and truth(strict, cell):
        return True
    closures = [Region(v._replace(closed=(True, True)) for v in one) for one in cells if one.dimension > cell.dimension]
    place = dict(zip(cell.symbols, cell.symbols, strict=True))

    def is_held(piece: Region) -> bool:
        return any(settled_inside(closure, place, piece) for closure in closures)

    with suppress(UnableError):
        return all(held for _, held in cases(is_held, cell, cell.symbols, points=True))
    return False


def _unfolded(where: sp.Basic) -> sp.Basic:
    """With |f| < g as two inequalities, and likewise for a bound above on a Max and one below on a Min."""
    if isinstance(where, sp.And):
        return sp.And(*map(_unfolded, where.args))
    gap = where.gts - where.lts if isinstance(where, sp.Lt | sp.Le | sp.Gt | sp.Ge) else sp.S.Zero
    for kink in sp.ordered(gap.atoms(sp.Abs, sp.Max, sp.Min)):
        if (scale := gap.coeff(kink)).is_Rational and scale and (scale > 0) == isinstance(kink, sp.Min):
            branches = (*kink.args, -kink.args[0]) if isinstance(kink, sp.Abs) else kink.args
            if not (rest := gap - scale * kink).has(kink):
                relation = sp.Ge if "=" in where.rel_op else sp.Gt
                return _unfolded(sp.And(*(relation(rest + scale * branch, 0) for branch in branches)))
    return where


def _meets(where: sp.Basic, cell: Region) -> bool:
    """An inequality fails where one of its sides has no value."""
    relations = where.atoms(_Relation)
    void = {part: sp.false for part in relations if is_undefined(part.lhs - part.rhs, cell)}
    known = {part: holds for part in relations - void.keys() if (holds := truth(part, cell)) is not None}
    return bool(require_analytic(sp.Piecewise((1, where.xreplace(void | known)), (0, True)), cell))


def _joined(cells: list[Region], fixed: int) -> list[Region]:
    """Without the cuts that part no cell from its complement, innermost variable first."""
    for index in reversed(range(fixed, len(cells[0]) if cells else 0)):
        kept: list[Region] = []
        for cell in cells:
            unions = (_union(other, cell, index) for other in kept)
            place, union = next((pair for pair in enumerate(unions) if pair[1]), (len(kept), cell))
            kept[place : place + 1] = [union or cell]
        cells = kept
    return cells


def _union(first: Region, second: Region, index: int) -> Region | None:
    """Of two cells that meet along one variable, if the later ranges of one serve the other too."""
    one, other = first[index], second[index]
    is_run = one.integer or other.integer
    touches = other.lo - one.hi == 1 if is_run else other.lo == one.hi and one.closed[1] != other.closed[0]
    if first[:index] != second[:index] or not touches:
        return None
    wide, thin = (second, first) if one.is_point else (first, second)
    for own, given in zip(thin[index + 1 :], wide[index + 1 :], strict=True):
        ends = zip(own[1:3], given[1:3], strict=True)
        if own[3:] != given[3:] or not all(a == b or is_zero(a - b, thin) for a, b in ends):
            return None
    return wide.replaced(one._replace(hi=other.hi, closed=(one.closed[0], other.closed[1]), integer=is_run))


def constrained(variables: Sequence[Variable], where: sp.Basic, outer: Region) -> Region:
    """The box cut down by inequalities, as nested ranges, in the first order of the variables that allows it."""
    if where is sp.false:
        raise EmptyError
    relations = [] if where is sp.true else list(sp.ordered(sp.And.make_args(where)))
    require(all(part.is_Relational and part.rel_op != "!=" for part in relations), "there are alternatives")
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
    require(bool(found), "no order of the variables gives one nest of ranges")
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
