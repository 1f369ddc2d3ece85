"""Case analysis on demand: cut a region where a computation needs a sign that changes.

Roots only propose cuts. Whatever is concluded on a piece is proved on that piece.
"""

from collections.abc import Callable, Collection, Iterator
from contextlib import suppress
from functools import partial, reduce
from itertools import chain, groupby, repeat
from operator import itemgetter
from typing import TypeVar

import sympy as sp

from snmlsym.balls import Peak
from snmlsym.errors import UnableError
from snmlsym.exact.floats import rough
from snmlsym.exact.forms import SWITCHES, normal
from snmlsym.exact.functions import rewritten
from snmlsym.exact.polynomials import as_polynomials, is_power
from snmlsym.exact.regions import Region, Variable, is_infinite, symbols_of
from snmlsym.exact.signs import Unsettled, positive, require_analytic, settled

Result = TypeVar("Result")
MOST_CASES = 2000

_INVERSES: dict[type, Callable[[sp.Expr], list[sp.Expr]]] = {
    sp.log: lambda y: [sp.exp(y)],
    sp.Abs: lambda y: [y, -y],
    sp.sinh: lambda y: [sp.asinh(y)],
    sp.cosh: lambda y: [sp.acosh(y), -sp.acosh(y)],
    sp.tanh: lambda y: [sp.atanh(y)],
    sp.asinh: lambda y: [sp.sinh(y)],
    sp.acosh: lambda y: [sp.cosh(y)],
    sp.atanh: lambda y: [sp.tanh(y)],
    sp.atan: lambda y: [sp.tan(y)],
    sp.asin: lambda y: [sp.sin(y)],
    sp.acos: lambda y: [sp.cos(y)],
    sp.erfinv: lambda y: [sp.erf(y)],
    sp.tan: lambda y: [sp.atan(y), sp.atan(y) + sp.pi, sp.atan(y) - sp.pi],
    sp.sin: lambda y: [sp.asin(y), sp.pi - sp.asin(y), sp.asin(y) + 2 * sp.pi],
    sp.cos: lambda y: [sp.acos(y), -sp.acos(y), 2 * sp.pi - sp.acos(y)],
    **dict.fromkeys((sp.erf, sp.erfi, sp.besseli), lambda y: [y] if y == 0 else []),
}


def roots(expr: sp.Expr, symbol: sp.Symbol, region: Region, depth: int = 5) -> Iterator[sp.Expr]:
    """Guesses at the values of `symbol` where `expr` is zero."""
    for factor in sp.Mul.make_args(normal(expr, region)) if depth else ():
        base = factor.base if factor.is_Pow else factor
        if symbol not in symbols_of(base) or isinstance(base, sp.exp):
            continue
        views = [view for view in as_polynomials(base) if symbol in symbols_of(view[0])]
        if len(views) == 1:
            for value in _polynomial_roots(views[0][1]):
                yield from _inverted(views[0][0], value, symbol, region, depth)
        elif (other := _by_tangent(base, [atom for atom, _ in views])) or (other := rewritten(base)) != base:
            yield from roots(other, symbol, region, depth - 1)
        elif all(isinstance(atom, sp.log) and len(coefficients) == 2 for atom, coefficients in views):
            yield from roots(sp.exp(base / views[0][1][1]) - 1, symbol, region, depth - 1) if views else ()
        elif all(is_power(atom) and not atom.as_base_exp()[0].has(symbol) for atom, _ in views):  # as 10**t = 2**t 5**t
            constant, moving = base.as_independent(symbol, as_Add=True)
            scale, power = normal(moving, region).as_independent(symbol, as_Add=False)
            if constant != 0 and not any(part.as_base_exp()[0].has(symbol) for part in sp.Mul.make_args(power)):
                yield from roots(sp.log(power) - sp.log(-constant / scale), symbol, region, depth - 1)
        else:
            for atom, coefficients in views:
                if atom.is_Pow and atom.exp == sp.S.Half and len(coefficients) == 2:
                    squared = coefficients[0] ** 2 - coefficients[1] ** 2 * atom.base
                    yield from roots(squared, symbol, region, depth - 1)


def _by_tangent(expr: sp.Expr, atoms: list[sp.Expr]) -> sp.Expr | None:
    """A combination of a sine and its cosine, over that cosine. Half angles would bring a root and a pole."""
    sine, cosine = (next((atom for atom in atoms if isinstance(atom, kind)), None) for kind in (sp.sin, sp.cos))
    if not (len(atoms) == 2 and sine and cosine and sine.args == cosine.args):
        return None
    tangent = expr.xreplace({sine: sp.tan(*sine.args), cosine: 1})
    is_homogeneous = sp.expand_mul(expr.xreplace({sine: sp.tan(*sine.args) * cosine}) - tangent * cosine) == 0
    return tangent if is_homogeneous else None


def _polynomial_roots(coefficients: tuple[sp.Expr, ...]) -> list[sp.Expr]:
    constant, *middle, leading = coefficients
    if not middle:
        return [-constant / leading]
    if all(part.is_Rational for part in coefficients) and len(middle) < 200:
        return list(sp.Poly(coefficients[::-1], sp.Dummy()).real_roots())
    if not any(middle):
        step = sp.Rational(1, len(middle) + 1)
        return [(-constant / leading) ** step, -(((-1) ** len(middle) * constant / leading) ** step)]
    if len(middle) == 1:
        spread = sp.sqrt(middle[0] ** 2 - 4 * leading * constant)
        return [(side * spread - middle[0]) / (2 * leading) for side in (1, -1)]
    return []


def _inverted(atom: sp.Expr, value: sp.Expr, symbol: sp.Symbol, region: Region, depth: int) -> Iterator[sp.Expr]:
    if atom == symbol:
        yield value
        return
    if is_power(atom):
        base, exponent = atom.as_base_exp()
        moving = symbol in symbols_of(exponent)
        equations = [exponent * sp.log(base) - sp.log(value) if moving else base - value ** (1 / exponent)]
    else:
        inverses = _INVERSES.get(type(atom), lambda y: [])(value)
        equations = [atom.args[-1] - inverse for inverse in inverses if symbols_of(inverse) or inverse.n(3).is_real]
    for equation in equations:
        if not equation.has(sp.I, sp.zoo, sp.nan, sp.oo, -sp.oo):
            yield from roots(equation, symbol, region, depth - 1)


def cases(
    compute: Callable[[Region], Result], region: Region, symbols: Collection[sp.Symbol], points: bool = False
) -> list[tuple[Region, Result]]:
    """`compute` on pieces of the region, in order, cut along `symbols`. Real cut points count only with `points`.

    >>> x = sp.Symbol("x", real=True)
    >>> [value for _, value in cases(lambda r: require_analytic(abs(x - 1), r), Region([Variable(x)]), [x])]
    [1 - x, x - 1]
    """
    return list(each_case(compute, region, symbols, points))


def each_case(
    compute: Callable[[Region], Result], region: Region, symbols: Collection[sp.Symbol], points: bool = False
) -> Iterator[tuple[Region, Result]]:
    """The same, one at a time."""
    waiting = [region]
    for _ in range(MOST_CASES):
        if not waiting:
            return
        piece = waiting.pop()
        try:
            yield piece, compute(piece)
        except Unsettled as obstacle:
            waiting += reversed(_cut(obstacle, piece, symbols, points))
    raise UnableError("there are too many cases")


def _cut(obstacle: Unsettled, region: Region, symbols: Collection[sp.Symbol], points: bool) -> list[Region]:
    involved = [variable for variable in region.around(obstacle.expr) if not variable.is_point]
    if not involved or not symbols_of(obstacle.expr) <= set(region.symbols) or involved[-1].symbol not in symbols:
        raise obstacle
    variable = involved[-1]
    try:
        origin = [sp.S.Zero] * (rough(obstacle.expr, {variable.symbol: 0.0}) == 0)
        has_powers = any(part.base == variable.symbol and symbols_of(part.exp) for part in obstacle.expr.atoms(sp.Pow))
        unit = [sp.S.One] * (has_powers and obstacle.expr.xreplace({variable.symbol: sp.S.One}) == 0)
        for root in chain(roots(obstacle.expr, variable.symbol, region), origin, unit):
            if pieces := _pieces(variable, root, region, points):
                return [region.replaced(piece) for piece in pieces]
        for atom, coefficients in as_polynomials(normal(obstacle.expr, region)):
            if atom == variable.symbol and len(coefficients) == 3:  # a root may appear only for some earlier values
                settled(coefficients[1] ** 2 - 4 * coefficients[0] * coefficients[2], region.without(atom), strict=True)
    except Unsettled as outer:  # where the root lies depends on an earlier variable
        if variable.symbol in symbols_of(outer.expr):
            raise UnableError(str(obstacle)) from None
        return _cut(outer, region, symbols, points)
    raise UnableError(str(obstacle))


def _pieces(variable: Variable, root: sp.Expr, region: Region, points: bool) -> list[Variable]:
    """The variable's range cut at the root, or nothing if the root is outside."""
    symbol, lo, hi, closed, integer = variable
    try:
        root = normal(require_analytic(root, region), region)
    except Unsettled:
        raise
    except UnableError:
        return []
    below, above = (settled(gap, region, strict=True) for gap in (root - lo, hi - root))
    if any(side < 0 or (side == 0 and not attained) for side, attained in zip((below, above), closed, strict=True)):
        return []
    if integer:
        whole = is_whole(root, region)
        if symbols_of(root) and not whole:  # it may still stay between two integers
            low = sp.floor(root.xreplace(region.sample(repeat(sp.S.One))))
            if not (low.is_Integer and positive(root - low, region) and positive(low + 1 - root, region)):
                return []
            root = low + sp.S.Half
        last, first = (root - 1, root + 1) if whole else (sp.floor(root), sp.floor(root) + 1)
        left, right = Variable.integers(symbol, lo, last), Variable.integers(symbol, first, hi)
    else:
        whole = points or not (below and above)
        left, right = Variable(symbol, lo, root, (closed[0], False)), Variable(symbol, root, hi, (False, closed[1]))
    return [left] * below + [Variable.point(symbol, root)] * whole + [right] * above


def is_whole(expr: sp.Expr, region: Region) -> bool:
    if expr.is_Add or expr.is_Mul:
        return all(is_whole(part, region) for part in expr.args)
    return bool(expr.is_Integer or (expr.is_Symbol and region.variable(expr).integer))


def as_piecewise(pieces: list[tuple[Region, sp.Expr]], whole: Region, is_exact: bool = False) -> sp.Expr:
    """One expression from values on pieces of a region. Unless they cover it exactly, a cut goes to the first."""
    if len({value for _, value in pieces}) == 1:
        return pieces[0][1]

    def condition(piece: Region) -> sp.Basic:
        parts = []
        for (symbol, lo, hi, closed, _), outer in zip(piece, whole, strict=True):
            if lo == hi and not outer.is_point:
                parts.append(sp.Eq(symbol, lo))
                continue
            sides = zip((lo, hi), outer[1:3], outer.closed, strict=True)
            for upper, (end, outer_end, outer_closed) in enumerate(sides):
                is_open = is_exact and not closed[upper]
                if not is_infinite(end) and (end != outer_end or (is_open and outer_closed)):
                    parts.append(sp.Rel(symbol, end, "><"[upper] + "=" * (not is_open)))
        return sp.And(*parts)

    def rank(piece: Region, value: sp.Expr) -> tuple[int, bool, bool, bool]:
        is_open = any(map(symbols_of, value.atoms(Peak)))  # on a cut, a stationary point may have left its box
        return -sum(variable.is_point and not is_exact for variable in piece), value is sp.nan, value == 0, is_open

    # SymPy would join neighbours with one value too, but in a normal form that takes exponential time.
    runs = groupby(
        sorted(reduce(partial(_joined, is_exact), pieces[1:], pieces[:1]), key=lambda pair: rank(*pair)),
        key=itemgetter(1),
    )
    *branches, (last, _) = ((value, sp.Or(*(condition(piece) for piece, _ in run))) for value, run in runs)
    return sp.Piecewise(*branches, (last, True))


def _joined(
    is_exact: bool, earlier: list[tuple[Region, sp.Expr]], new: tuple[Region, sp.Expr]
) -> list[tuple[Region, sp.Expr]]:
    """A piece joins the one before, if a range goes on where that one's ends and one formula serves both."""
    (last, formula), (piece, value) = earlier[-1], new
    differing = [pair for pair in zip(last, piece, strict=True) if pair[0] != pair[1]]
    if len(differing) == 1:
        ((before, after),) = differing
        run = before.integer or after.integer
        # Where a cut goes to the first piece, a point must stay apart to come first.
        if after.lo - before.hi == int(run) and (run or is_exact or not (before.is_point or after.is_point)):
            wide = last.replaced(before._replace(hi=after.hi, closed=(before.closed[0], after.closed[1]), integer=run))
            if formula == value or (after.is_point and _gives(formula, value, piece)):
                return [*earlier[:-1], (wide, formula)]
            if before.is_point and _gives(value, formula, last):
                return [*earlier[:-1], (wide, value)]
    return [*earlier, new]


def _gives(formula: sp.Expr, value: sp.Expr, point: Region) -> bool:
    """Whether plain substitution turns the formula into the value."""
    with suppress(UnableError):
        both = point.pin(sp.Tuple(formula, value))
        return (
            not both.has(sp.nan, sp.zoo, sp.Sum, sp.Integral, *SWITCHES)
            and sp.oo not in both
            and normal(both[0] - both[1], point) == 0
        )
    return False
