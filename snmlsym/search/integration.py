"""Find methods that the checker accepts for integrals and sums."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import chain, islice, product

import sympy as sp

from snmlsym.balls import Peak, compare, diverges, highest_power
from snmlsym.errors import UnableError
from snmlsym.exact import (
    Method,
    Plan,
    Region,
    Unsettled,
    Variable,
    integral,
    is_analytic,
    is_infinite,
    is_zero,
    monotone_ends,
    normal,
    remembered,
    require_analytic,
    resolved,
    roots,
    sign,
    symbols_of,
)
from snmlsym.exact.functions import HYPERBOLIC, applied
from snmlsym.exact.integrals import changed, first_reaching, halves, opened, partly, rescaled, set_aside
from snmlsym.exact.linear import combination
from snmlsym.exact.normalizers import NORMALIZERS, is_running
from snmlsym.exact.polynomials import MOST_DEGREE, as_polynomials, terms
from snmlsym.exact.regions import derivative
from snmlsym.model import fresh, planned
from snmlsym.model.declare import real
from snmlsym.search.primitives import antiderivatives, by_parts, reduction
from snmlsym.search.series import series_lemmas, telescopes
from snmlsym.search.substitutions import candidates, integral_lemmas
from snmlsym.search.tidying import shortest
from snmlsym.search.transforms import tilts, transforms

Hints = tuple[sp.Expr, ...]
MOST_UNDER_ROOT = 8  # terms of a sum


@remembered
def find_method(integrand: sp.Expr, x: sp.Symbol, region: Region, hints: Hints = (), depth: int = 3) -> Method | None:
    """A method for the integral over x that checks, or None. `hints` are likely changes of variable."""
    integrand = set_aside(integrand, x, region)[1] if integrand.has(Peak) else resolved(integrand, region)
    if integrand.has(Peak) or (highest_power(integrand, x) > MOST_DEGREE and not region.variable(x).is_point):
        return None
    if not (region.variable(x).is_point or region.variable(x).integer) and _is_hopeless(integrand, x, region, hints):
        return None
    if depth and (method := find_method(integrand, x, region, hints, 0)):
        return method
    with suppress(UnableError):
        for method in (
            _by_pieces(integrand, x, region, hints, depth - 1) if depth else _direct(integrand, x, region, hints)
        ):
            with suppress(UnableError):
                integral(integrand, x, region, method)
                return method
    return None


def _is_hopeless(integrand: sp.Expr, x: sp.Symbol, region: Region, hints: Hints) -> bool:
    """No lemma takes the root of a long sum of unrelated functions, as in Jeffreys' prior for a truncated family."""
    for part in integrand.atoms(sp.Pow):
        if part.exp.is_Rational and not part.exp.is_Integer and x in symbols_of(part):
            if _is_long(part.base, x):
                return True
            for factor in sp.Mul.make_args(normal(part.base, region)):
                base = factor.as_base_exp()[0]
                views = (
                    [powers for atom, powers in as_polynomials(base) if x in symbols_of(atom)] if base.is_Add else []
                )
                if (
                    len(views) > 1
                    and len(base.args) > 2
                    and sum(map(len, views)) > 2 * len(views)
                    and not sp.Tuple(*hints[:1]).has(base)
                ):
                    return True
    return False


def _is_long(expr: sp.Expr, x: sp.Symbol) -> bool:
    return any(sum(x in symbols_of(term) for term in total.args) > MOST_UNDER_ROOT for total in expr.atoms(sp.Add))


def _direct(integrand: sp.Expr, x: sp.Symbol, region: Region, hints: Hints) -> Iterator[Method]:
    variable = region.variable(x)
    count = variable.hi - variable.lo
    yield from (("normalizer", node) for node in sp.ordered(integrand.atoms(*NORMALIZERS)))
    if variable.is_point or (variable.integer and count.is_Integer and count < 30):
        yield ("each",)
    if integrand == 0:
        yield "antiderivative", integrand
    if variable.integer:
        yield from series_lemmas(integrand, x, region)
        yield from telescopes(integrand, x)
        yield ("each",)
    else:
        yield from integral_lemmas(integrand, x, region, hints, special=False)
        yield from (("antiderivative", guess) for guess in antiderivatives(integrand, x, region, hints))
        yield from integral_lemmas(integrand, x, region, hints, special=True)
        yield from transforms(integrand, x, region)


def _by_pieces(integrand: sp.Expr, x: sp.Symbol, region: Region, hints: Hints, depth: int) -> Iterator[Method]:
    variable = region.variable(x)

    def each(parts: Sequence[tuple[sp.Expr, Region]]) -> list[Method] | None:
        methods = []
        for part, where in parts:
            if (method := find_method(part, x, where, hints, depth)) is None:
                return None
            methods.append(method)
        return methods

    for node in (part for part in sp.Mul.make_args(integrand) if isinstance(part, NORMALIZERS) and part.has(x)):
        if is_running(node) and (start := first_reaching(node, node.limits[0][1], x, region)) != variable.lo:
            if method := find_method(integrand, x, region.replaced(variable._replace(lo=start)), hints, depth + 1):
                yield "earlier", start, method
            return
        term, wider = opened(integrand, x, region, node, j := fresh("j", region.symbols))
        if (inner := find_method(term, x, wider, hints, depth)) and (
            outer := find_method(integral(term, x, wider, inner), j, wider.without(x), (), depth)
        ):
            yield "exchanged", node, j, inner, outer
        return
    with suppress(UnableError):
        if reduced := reduction(integrand, x, region):
            primitive, rest = reduced
            if rest == 0:
                yield "antiderivative", primitive
            elif methods := each([(rest, region)]):
                yield "terms", (integrand - rest, ("antiderivative", primitive)), (rest, *methods)
    for primitive, rest in () if variable.integer else by_parts(integrand, x, region):
        if methods := each([(rest, region)]):
            yield "terms", (integrand - rest, ("antiderivative", primitive)), (rest, *methods)
    for point, turning in islice(_cuts(integrand, variable, region, hints), 2):
        with suppress(UnableError):
            sides = halves(variable, point, region)
            if methods := each([(integrand, side) for side in sides]):
                yield "split", point, *methods
            for image, folded in _folds(integrand, variable, point, turning, sides[1]):
                if methods := each([(folded, sides[1])]):
                    yield "mirror", point, *methods, image
    for parts in _terms(integrand, variable, region), _by_kernel(integrand, x):
        if 1 < len(parts) <= 8 and (methods := each([(part, region) for part in parts])):
            yield "terms", *zip(parts, methods, strict=True)
    for theta, core, statistic, weights in tilts(integrand, x, region):
        if methods := each([(core, region)]):
            yield "weighted", theta, core, statistic, weights, *methods


def _by_kernel(integrand: sp.Expr, x: sp.Symbol) -> list[sp.Expr]:
    """A mixture's terms, gathered by their exponentials. One denominator would tie them together."""
    groups: dict[frozenset[sp.Expr], sp.Expr] = defaultdict(int)
    for term in terms(integrand) if integrand.has(sp.exp) else ():
        groups[frozenset(part for part in sp.Mul.make_args(term) if isinstance(part, sp.exp) and part.has(x))] += term
    return [*groups.values()]


def _terms(integrand: sp.Expr, variable: Variable, region: Region) -> list[sp.Expr]:
    """The integrand with its first sum multiplied out, or else a summand in partial fractions."""
    x, form = variable.symbol, normal(integrand, region)
    powers = [factor.as_base_exp() for factor in sp.Mul.make_args(form) if x in symbols_of(factor)]
    for base, power in powers:
        if (base.is_Add or isinstance(base, sp.cosh | sp.sinh)) and power in range(1, 4):
            return [term * form / base**power for term in terms(applied(base, HYPERBOLIC) ** power)]
    poles = [1 / base for base, power in powers if power == -1 and base.is_polynomial(x) and variable.integer]
    shares = combination(sp.Mul(*poles), poles, [x]) if len(poles) > 1 else None
    return [share * pole * form / sp.Mul(*poles) for share, pole in zip(shares or (), poles, strict=False)]


def _folds(
    integrand: sp.Expr, variable: Variable, point: sp.Expr, turning: sp.Expr | None, upper: Region
) -> Iterator[tuple[sp.Expr, sp.Expr]]:
    """Maps of the range's upper part onto its lower, each with the folded integrand.

    A symmetric range is reflected. A further map leads to the other place at which `turning` has the same value.
    """
    x, lo, hi, _, integer = variable
    if integer:
        return
    if is_infinite(lo) == is_infinite(hi) and (is_infinite(lo) or is_zero(lo + hi - 2 * point, upper)):
        yield 2 * point - x, integrand + integrand.xreplace({x: 2 * point - x})
    levels = (normal(level, upper) for level in (turning, turning**2, sp.exp(2 * turning))) if turning else ()
    level = next((level for level in levels if level.is_rational_function(x)), None)
    y = sp.Dummy(real=True)
    for root in roots(level.xreplace({x: y}) - level, y, upper.plus(Variable(y, lo, point))) if level else ():
        image = normal(root, upper)
        if image == x or not image.is_rational_function(x) or is_zero(image + x - 2 * point, upper):
            continue
        if is_zero(image.xreplace({x: point}) - point, upper):
            ratio = normal(integrand.xreplace({x: image}) * image.diff(x) / integrand, upper)
            if ratio.is_rational_function(x):  # otherwise the fold only makes a longer integrand
                yield image, integrand * (1 - ratio)


def _cuts(
    integrand: sp.Expr, variable: Variable, region: Region, hints: Hints
) -> Iterator[tuple[sp.Expr, sp.Expr | None]]:
    """Points inside the range where the integrand has a kink, or where a likely change of variable turns, with it."""
    x = variable.symbol
    obstacles: list[tuple[sp.Expr, sp.Expr | None]] = []
    try:
        require_analytic(integrand, region)
    except Unsettled as kink:
        obstacles.append((kink.expr, None))
    except UnableError:
        pass
    if variable.integer:
        obstacles += [(x, None)] * (is_infinite(variable.lo) and is_infinite(variable.hi))
    else:
        obstacles += [(derivative(change, x), change) for change in candidates(integrand, x, region, hints)]
    seen = set()
    for obstacle, change in obstacles:
        for point in (normal(root, region) for root in roots(obstacle, x, region)):
            # No lemma has an algebraic number for an end, and signs beside one are slow to find.
            if point in seen or (point.is_number and point.is_algebraic and not point.is_Rational):
                continue
            seen.add(point)
            gaps = (point - variable.lo, variable.hi - point)
            if is_analytic(point, region) and all(sign(gap, region) == {1} for gap in gaps):
                yield point, change


def in_statistic(integrand: sp.Expr, region: Region, statistic: Hints, depth: int) -> tuple[Plan, sp.Expr] | None:
    """A plan for the last variable, with the value, in terms of a statistic. That undoes a disguise of the outcome."""
    x = region[-1].symbol
    for part in (part for part in (resolved(part, region) for part in statistic) if part != x):
        for change, function, image in changes(integrand, region, part):
            with suppress(UnableError):
                if method := find_method(function, x, image, (x,), depth):
                    return ((x, ("changed", change, method)),), integral(function, x, image, method)
    return None


def changes(integrand: sp.Expr, region: Region, part: sp.Expr) -> Iterator[tuple[Hints, sp.Expr, Region]]:
    """Checked substitutions that make a function of the last variable that variable, with the integrands and ranges."""
    x, new = region[-1].symbol, sp.Dummy(real=True)
    with suppress(UnableError):
        _, *ends = monotone_ends(require_analytic(part, region), x, region)
        for root in dict.fromkeys(roots(part - new, x, region.plus(Variable(new, *ends)))):
            with suppress(UnableError):
                change = root.xreplace({new: x}), *ends
                yield change, *changed(integrand, region[-1], region, *change)


def _first_steps(
    integrand: sp.Expr, symbols: Sequence[sp.Symbol], region: Region, hints: Hints, depth: int
) -> Iterator[Plan]:
    """Plans for one of the variables: as the integrand stands, and then with the others rescaled."""
    inner = [x for x in reversed(region.only(symbols).symbols) if not any(x in other.outer for other in region)]
    for scaled, x in product([False, True][: 1 if integrand.has(Peak) else len(symbols)], inner):
        with suppress(UnableError):
            others = [other for other in symbols if other != x]
            function = rescaled(integrand, x, others, region) if scaled else integrand
            usable = tuple(hint for hint in hints if x in symbols_of(hint) <= set(region.symbols) and not scaled)
            if method := ("each",) if integrand is sp.oo else find_method(function, x, region, usable, depth):
                yield ((x, ("rescaled", method) if scaled else method),)


def find_plan(
    integrand: sp.Expr, symbols: Sequence[sp.Symbol], region: Region, hints: Hints = (), depth: int = 1
) -> tuple[Plan, sp.Expr] | None:
    """An order of integration with a method for each variable, and the value that results."""
    if not symbols:
        return (), integrand
    if depth and len(symbols) > 1 and (found := find_plan(integrand, symbols, region, hints, depth - 1)):
        return found
    # A variable that goes directly is the best to start with, and leaves less to search.
    efforts = dict.fromkeys((0, depth))
    for step in chain.from_iterable(_first_steps(integrand, symbols, region, hints, effort) for effort in efforts):
        value, x = partly(integrand, symbols, region, step), step[0][0]
        if rest := find_plan(value, [other for other in symbols if other != x], region.without(x), hints, depth):
            return (*step, *rest[0]), rest[1]
    return None


@remembered
def partial_plan(
    integrand: sp.Expr, symbols: tuple[sp.Symbol, ...], region: Region, hints: Hints = (), depth: int = 1
) -> Plan:
    """A plan for all of the variables, or else for one of them, or else for none."""
    if integrand.has(sp.Piecewise, sp.Max, sp.Min, sp.Sum, sp.Integral):
        return ()
    found = find_plan(integrand, symbols, region, hints, depth)
    return found[0] if found else first_step(integrand, symbols, region, hints, depth)


def first_step(integrand: sp.Expr, symbols: Sequence[sp.Symbol], region: Region, hints: Hints, depth: int) -> Plan:
    """A plan for one of the variables, or else for none."""
    return next(_first_steps(integrand, symbols, region, hints, depth), ())


def is_nested(symbols: Sequence[sp.Symbol], region: Region) -> bool:
    """Whether an integral holds another integral or a sum, so that closing one of them saves a dimension."""
    ranges = region.only(symbols)
    return ranges.dimension > 0 and sum(not variable.is_point for variable in ranges) > 1


def closed(
    integrand: sp.Expr, symbols: Sequence[sp.Symbol], region: Region, hints: Hints = (), depth: int | None = 2
) -> sp.Expr:
    """The integral of a nonnegative function: a closed form, `oo`, or a node for what remains to be integrated."""
    value = planned(
        [() if depth is None else partial_plan(integrand, tuple(symbols), region, hints, depth)],
        integrand,
        symbols,
        region,
    )
    scale, node = value.as_independent(sp.Sum, sp.Integral, as_Add=False)
    divergent, others = sp.sift(sp.Mul.make_args(node), diverges, binary=True)
    return sp.oo if divergent and all(map(_is_not_zero, others)) and sign(scale, region) == {1} else value


def _is_not_zero(node: sp.Expr) -> bool:
    """Whether an integral of a nonnegative function is positive: it is so on some part of the range."""
    if not isinstance(node, sp.Integral) or node.free_symbols or len(node.limits) > 1:
        return False
    variable = Variable(*node.limits[0])
    part = sp.Integral(node.function, (variable.symbol, variable.inside(), variable.inside(sp.Integer(2))))
    return compare(part, sp.S.Zero, 5) == 1


def integrate(integrand: sp.Expr, *limits: tuple[sp.Symbol, sp.Expr, sp.Expr]) -> sp.Expr:
    """The integral of a nonnegative function over nested intervals, innermost first, closed where possible.

    Other symbols are real, and as positive or nonnegative as their assumptions say.

    >>> q, k = sp.Symbol("q"), sp.Symbol("k", positive=True)
    >>> integrate(q**k * (1 - q), (q, 0, 1))
    1/((k + 1)*(k + 2))
    """
    bounds = [sp.Tuple(*one) for one in reversed(limits)]
    inner = {symbol: stand_in(symbol) for symbol in sp.ordered(sp.Tuple(integrand, *bounds).free_symbols)}
    variables = [Variable(*one.xreplace(inner)) for one in bounds]
    outer = Region(assumed(symbol, inner[symbol]) for symbol in inner if symbol not in [one[0] for one in bounds])
    value = closed(integrand.xreplace(inner), [variable.symbol for variable in variables], outer.plus(*variables))
    return shortest(value, outer).xreplace({new: old for old, new in inner.items()})


def stand_in(symbol: sp.Expr) -> sp.Symbol:
    """A real symbol for a user's symbol, dummy or indexed outcome."""
    return real(symbol) if type(symbol) is sp.Symbol else sp.Dummy(str(symbol), real=True)


def assumed(symbol: sp.Expr, inner: sp.Symbol) -> Variable:
    """The range that a symbol's SymPy assumptions give."""
    if symbol.is_integer and symbol.is_nonnegative:
        return Variable.integers(inner, sp.Integer(int(bool(symbol.is_positive))), sp.oo)
    if symbol.is_nonnegative:
        return Variable(inner, sp.S.Zero, sp.oo, (not symbol.is_positive, False))
    return (
        Variable(inner, -sp.oo, sp.S.Zero, (False, not symbol.is_negative))
        if symbol.is_nonpositive
        else Variable(inner)
    )
