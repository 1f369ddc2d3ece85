"""The value of an integral or sum, from a method that says how to get it. Nothing here searches.

A method is a tuple:
    ("lemma", name, g, parameters)      the integrand is a constant times the lemma's, in the variable u = g
    ("changed", (g, lo, hi), method)    the variable is g(u), for u from lo to hi
    ("antiderivative", F)               F' is the integrand, or F(x + 1) - F(x) the summand
    ("terms", (term, method), ...)      the integrand is the sum of these terms
    ("split", point, left, right)       the range is cut in two
    ("mirror", point, method)           the range is symmetric about the point, and is folded there
    ("mirror", point, method, g)        the same, where a decreasing g takes the upper part of the range onto the lower
    ("normalizer", node)                the integrand is a constant times that of a sum or integral in the density
    ("weighted", θ, core, T, c, method) the integrand is a constant times Σ c_k T^k core, for core = h(x) exp(η(θ) T(x))
    ("exchanged", node, j, inner, outer) the integrand holds a sum or integral over j as a factor, which is done last
    ("earlier", start, method)          a sum from an earlier start, less the terms that this adds
    ("each",)                           a sum over a few points, added up

In a plan over several variables, ("rescaled", method) first measures those still to come in units of this one.
"""

from collections.abc import Sequence
from typing import Any

import sympy as sp

from snmlsym.balls import Peak
from snmlsym.errors import UnableError
from snmlsym.exact.cuts import cases, is_whole
from snmlsym.exact.forms import SWITCHES, canonical, normal, resolved
from snmlsym.exact.functions import with_angles_apart, with_gammas_related
from snmlsym.exact.large import substituted
from snmlsym.exact.lemmas import INTEGRALS, SERIES, Lemma, u
from snmlsym.exact.limits import limit, monotone_ends
from snmlsym.exact.normalizers import NORMALIZERS, is_running, reach
from snmlsym.exact.regions import Region, Variable, is_infinite, remembered, symbols_of
from snmlsym.exact.signs import (
    NONNEGATIVE,
    NONPOSITIVE,
    NONZERO,
    is_analytic,
    is_zero,
    positive,
    require_analytic,
    settled,
    sign,
)

Method = tuple[Any, ...]
Plan = tuple[tuple[sp.Symbol, Method], ...]  # the variables in the order of integration
MOST_TERMS = 5000


def require(condition: bool, failure: str) -> None:
    if not condition:
        raise UnableError(failure)


def iterated(integrand: sp.Expr, symbols: Sequence[sp.Symbol], region: Region, plan: Plan) -> sp.Expr:
    """The integral of a nonnegative function over all of `symbols`, one at a time."""
    require(len(plan) == len(symbols), "each variable is integrated")
    return partly(integrand, symbols, region, plan)


def partly(integrand: sp.Expr, symbols: Sequence[sp.Symbol], region: Region, plan: Plan) -> sp.Expr:
    """A function of the symbols that the plan leaves, whose integral over them is the whole integral."""
    waiting = list(symbols)
    for symbol, method in plan:
        require(symbol in waiting, "each variable is integrated once")
        waiting.remove(symbol)
        if integrand is not sp.oo and method[0] == "rescaled":
            integrand, method = rescaled(integrand, symbol, waiting, region), method[1]
        if integrand is not sp.oo:
            integrand = integral(integrand, symbol, region, method)
        region = region.without(symbol)
    return integrand


def rescaled(integrand: sp.Expr, unit: sp.Symbol, others: Sequence[sp.Symbol], region: Region) -> sp.Expr:
    """The integrand with the other variables measured in units of this one, which leaves their ranges as they are."""
    cones = region.only([unit, *others])
    ends = [end for variable in cones for end in variable[1:3]]
    require(all(end == 0 or is_infinite(end) for end in ends), "a range changes under scaling")
    require(not any(variable.has_mass for variable in cones), "a sum cannot be rescaled")
    size = settled(unit, region, strict=True) * unit
    return integrand.xreplace({other: other * size for other in others}) * size ** len(others)


@remembered
def integral(integrand: sp.Expr, symbol: sp.Symbol, region: Region, method: Method) -> sp.Expr:
    """The integral over one variable's range, for all values of the others: a closed form, or `oo`.

    >>> x = sp.Symbol("x", real=True)
    >>> integral(x * sp.exp(-(x**2)), x, Region([Variable(x, sp.S.Zero, sp.oo)]), ("lemma", "gamma", x**2, (1, 1)))
    1/2
    """
    variable, outer = region.variable(symbol), region.without(symbol)
    require(symbol in region.symbols and not any(symbol in other.outer for other in region), "inner variables go first")
    require(variable.is_point or sign(variable.hi - variable.lo, outer) <= NONNEGATIVE, "the range may be empty")
    aside, rest = set_aside(integrand, symbol, region)
    value = _METHODS[method[0]](rest, variable, region, *method[1:])
    if value is sp.oo:
        require(aside == 1, "a factor of the divergent integral may vanish")
        return value
    require(symbol not in symbols_of(value), "the variable remains")
    return require_analytic(normal(value, outer), outer) * aside


def set_aside(integrand: sp.Expr, symbol: sp.Symbol, region: Region) -> tuple[sp.Expr, sp.Expr]:
    """Roots and suprema that are free of the variable and out of reach of the signs, and the other factors."""
    factors, outer = sp.Mul.make_args(resolved(integrand, region)), region.without(symbol)
    steady = (part for part in factors if symbol not in symbols_of(part))
    hard = [part for part in steady if part.has(Peak) or (part.is_Pow and part.exp == sp.S.Half)]
    aside = [part for part in hard if not is_analytic(part, outer)]
    return sp.Mul(*aside), sp.Mul(*(part for part in factors if part not in aside))


def _each(summand: sp.Expr, variable: Variable, region: Region) -> sp.Expr:
    if variable.is_point:
        return summand
    count = variable.hi - variable.lo + 1
    require(variable.integer and count.is_Integer and count <= MOST_TERMS, "there are too many terms to add")
    return sp.Add(*(summand.xreplace({variable.symbol: variable.lo + step}) for step in range(count)))


def _terms(integrand: sp.Expr, variable: Variable, region: Region, *parts: tuple[sp.Expr, Method]) -> sp.Expr:
    terms = [require_analytic(term, region) for term, _ in parts]
    require(is_zero(sp.Add(*terms) - integrand, region), "the terms do not add up to the integrand")
    values = [integral(term, variable.symbol, region, method) for term, method in parts]
    require(sp.oo not in values or all(sign(term, region) <= NONNEGATIVE for term in terms), "oo - oo has no value")
    return sp.oo if sp.oo in values else sp.Add(*values)


def halves(variable: Variable, point: sp.Expr, region: Region) -> tuple[Region, Region]:
    """The region up to the point and beyond it."""
    symbol, lo, hi, *_ = variable
    require_analytic(point, region)
    require(symbol not in symbols_of(point), "a cut is a fixed point")
    if variable.integer:
        require(point.is_Integer, "a sum is cut at an integer")
        left, right = Variable.integers(symbol, lo, point), Variable.integers(symbol, point + 1, hi)
    else:
        left, right = Variable(symbol, lo, point), Variable(symbol, point, hi)
    inside = [point - lo, hi - point] if not variable.integer else [point - lo + 1, hi - point]
    require(all(positive(gap, region) for gap in inside), "the cut is outside the range")
    return region.replaced(left), region.replaced(right)


def _split(integrand: sp.Expr, variable: Variable, region: Region, point: sp.Expr, *methods: Method) -> sp.Expr:
    sides = zip(halves(variable, point, region), methods, strict=True)
    values = [integral(integrand, variable.symbol, half, method) for half, method in sides]
    require(sp.oo not in values or sign(integrand, region) <= NONNEGATIVE, "oo - oo has no value")
    return sp.oo if sp.oo in values else sp.Add(*values)


def _mirror(
    integrand: sp.Expr, variable: Variable, region: Region, point: sp.Expr, method: Method, image: sp.Expr | None = None
) -> sp.Expr:
    symbol, upper = variable.symbol, halves(variable, point, region)[1]
    image = require_analytic(2 * point - symbol if image is None else image, upper)
    direction, lo, hi = monotone_ends(image, symbol, upper)
    require(direction < 0 and not variable.integer, "the range cannot be folded")
    require(_same(lo, variable.lo, upper) and _same(hi, point, upper), "the fold does not cover the lower part")
    require(not sign(integrand, region) >= NONZERO, "the two halves may cancel without converging")
    return integral(integrand - integrand.xreplace({symbol: image}) * image.diff(symbol), symbol, upper, method)


def changed(
    integrand: sp.Expr, variable: Variable, region: Region, old: sp.Expr, *ends: sp.Expr
) -> tuple[sp.Expr, Region]:
    """The same integral over a new variable of the same name. Between the `ends`, the `old` one is monotone in it."""
    symbol, outer = variable.symbol, region.without(variable.symbol)
    lo, hi = (end if is_infinite(end) else require_analytic(end, outer) for end in ends)
    require(
        not variable.has_mass and symbols_of(sp.Tuple(lo, hi)) <= set(outer.symbols), "this is no change of variable"
    )
    require(positive(hi - lo, outer), "the new range may be empty")
    image = region.replaced(Variable(symbol, lo, hi))
    direction, start, stop = monotone_ends(old := require_analytic(old, image), symbol, image)
    require(_same(start, variable.lo, outer) and _same(stop, variable.hi, outer), "the substitution misses an end")
    return normal(integrand.xreplace({symbol: old}) * direction * old.diff(symbol), image), image


def _changed(
    integrand: sp.Expr, variable: Variable, region: Region, change: Sequence[sp.Expr], method: Method
) -> sp.Expr:
    function, image = changed(integrand, variable, region, *change)
    return integral(function, variable.symbol, image, method)


def _antiderivative(integrand: sp.Expr, variable: Variable, region: Region, primitive: sp.Expr) -> sp.Expr:
    symbol = variable.symbol
    primitive = require_analytic(primitive, region)
    require(not variable.is_point, "a point has no antiderivative")
    after = require_analytic(primitive.xreplace({symbol: symbol + 1}), region) if variable.integer else primitive
    slope = after - primitive if variable.integer else primitive.diff(symbol)
    require(is_zero(slope - integrand, region), "the antiderivative does not give the integrand back")
    value = limit(after, symbol, True, region) - limit(primitive, symbol, False, region)
    return sp.oo if value.has(sp.oo) and not value.has(-sp.oo) else value


def _lemma(
    integrand: sp.Expr, variable: Variable, region: Region, name: str, change: sp.Expr, parameters: Sequence[sp.Expr]
) -> sp.Expr:
    symbol = variable.symbol
    require(not variable.is_point, "a point needs no lemma")
    lemma = (SERIES if variable.integer else INTEGRALS)[name]
    values = {
        key: require_analytic(sp.S.One * value, region) for key, value in zip(lemma.parameters, parameters, strict=True)
    }
    require(not any(symbol in symbols_of(value) for value in values.values()), "a lemma's parameters are constants")
    change = require_analytic(change, region)
    slope = normal(change.diff(symbol), region)
    direction, start, stop = monotone_ends(change, symbol, region)
    turns = normal((stop - start) / (lemma.hi - lemma.lo), region) if lemma.periodic else sp.S.One
    require(turns.is_Integer and turns > 0, "the substitution does not go round a whole number of times")
    start, stop = (lemma.lo, lemma.hi) if lemma.periodic else (start, stop)
    require(_same(stop, lemma.hi.xreplace(values), region), "the substitution does not reach the lemma's upper end")
    require(not variable.integer or slope**2 == 1, "the index is not a shift")
    if variable.integer and not is_infinite(lemma.lo):
        skipped = normal(start - lemma.lo, region)
        require(skipped.is_Integer and 0 <= skipped <= MOST_TERMS, "the sum does not start at a term of the lemma's")
    else:
        skipped = 0
        require(not variable.integer or is_whole(change, region), "the index is not an integer")
        require(_same(start, lemma.lo, region), "the substitution does not reach the lemma's lower end")
    kernel = lemma.kernel.xreplace(values)
    scale = constant_value(integrand / (kernel.xreplace({u: change}) * direction * slope), variable, region)
    if _diverges(lemma, values, region):
        require(positive(scale, region), "the divergent integral has no known sign")
        return sp.oo
    head = sp.Add(*(kernel.xreplace({u: lemma.lo + step}) for step in range(skipped)))
    is_long = lemma.value.has(sp.lowergamma, sp.uppergamma)  # SymPy would write out a term for each order
    return scale * (turns * (substituted(lemma.value, values) if is_long else lemma.value.xreplace(values)) - head)


def _normalizer(integrand: sp.Expr, variable: Variable, region: Region, node: sp.Expr) -> sp.Expr:
    require(isinstance(node, NORMALIZERS) and variable.symbol not in symbols_of(node), "this is no normalizer")
    ((index, lo, hi),) = require_analytic(node, region).limits
    require((lo, hi, isinstance(node, sp.Sum)) == (variable.lo, variable.hi, variable.integer), "the ranges differ")
    return node * constant_value(integrand / node.function.xreplace({index: variable.symbol}), variable, region)


def opened(integrand: sp.Expr, x: sp.Symbol, region: Region, node: sp.Expr, j: sp.Symbol) -> tuple[sp.Expr, Region]:
    """The integrand with a term for the node, and the region with its index just before x. Tonelli allows any order."""
    require(isinstance(node, NORMALIZERS) and node in sp.Mul.make_args(integrand), "this is no factor")
    require(j == sp.Symbol(j.name, real=True), "the index is no plain real symbol")  # SymPy would use any other fact
    require(j not in {*region.symbols, *integrand.atoms()}, "the index is not new")
    require(sign(require_analytic(integrand, region), region) <= NONNEGATIVE, "the terms may cancel")
    ((index, lo, hi),) = node.limits
    outcomes = region.variable(x)
    if x in symbols_of(hi):  # a triangle, in which x starts where the sum first reaches j
        require(outcomes == Variable.integers(x, first_reaching(node, lo, x, region), sp.oo), "this is no triangle")
        outcomes, hi = outcomes._replace(lo=first_reaching(node, j, x, region)), sp.oo
    require(not isinstance(hi, sp.floor), "a range ends at a rounded number")
    run = (Variable.integers if isinstance(node, sp.Sum) else Variable)(j, lo, hi)
    return integrand / node * node.function.xreplace({index: j}), region.without(x).plus(run, outcomes)


def first_reaching(node: sp.Expr, index: sp.Expr, x: sp.Symbol, region: Region) -> sp.Expr:
    """The least x at which a sum that ends at x, or at a share of it, has a term with this index."""
    count, divisor = reach(node.limits[0][2], region)
    require(is_running(node) and (count - x).is_Integer, "the sum does not end at this count")
    return divisor * index - (count - x)


def _earlier(summand: sp.Expr, variable: Variable, region: Region, start: sp.Expr, method: Method) -> sp.Expr:
    require(variable.integer and start.is_Integer and (variable.lo - start).is_positive, "the start is not earlier")
    x, wider = variable.symbol, region.replaced(variable._replace(lo=start))
    head = integral(summand, x, region.replaced(Variable.integers(x, start, variable.lo - 1)), ("each",))
    total = integral(summand, x, wider, method)
    return total if total is sp.oo else total - head


def _exchanged(
    integrand: sp.Expr, variable: Variable, region: Region, node: sp.Expr, j: sp.Symbol, inner: Method, outer: Method
) -> sp.Expr:
    term, wider = opened(integrand, variable.symbol, region, node, j)
    return iterated(term, (j, variable.symbol), wider, ((variable.symbol, inner), (j, outer)))


def _weighted(
    integrand: sp.Expr,
    variable: Variable,
    region: Region,
    theta: sp.Symbol,
    core: sp.Expr,
    statistic: sp.Expr,
    weights: Sequence[sp.Expr],
    method: Method,
) -> sp.Expr:
    """A Laplace transform that is finite on an open range has the moments for its derivatives."""
    x, tilt, outer = variable.symbol, region.variable(theta), region.without(variable.symbol)
    is_free = theta in outer.symbols and not any(theta in other.outer for other in region)
    require(is_free and not (core.has(*SWITCHES) or tilt.has_mass or any(tilt.closed)), "the tilt has no open range")
    sides = cases(lambda piece: settled(require_analytic(core, piece), piece, strict=True), region, [x])
    require({side for _, side in sides} == {1}, "the core is not positive")
    rate = normal(core.diff(theta) / (core * require_analytic(statistic, region)), region)
    require(x not in symbols_of(sp.Tuple(rate, *weights)) and theta not in symbols_of(statistic), "this is no tilt")
    require(positive(require_analytic(rate, outer) ** 2, outer), "the tilt may stand still")
    polynomial = sp.Add(*(weight * statistic**power for power, weight in enumerate(weights)))
    scale = constant_value(integrand / (polynomial * core), variable, region)
    require((moment := integral(core, x, region, method)) is not sp.oo, "the transform diverges")
    value, moment = sp.S.Zero, require_analytic(canonical(moment, outer), outer)
    for weight in weights:
        value, moment = value + weight * moment, normal(moment.diff(theta) / rate, outer)
    return scale * value


def _same(one: sp.Expr, other: sp.Expr, region: Region) -> bool:
    return bool(one == other) if is_infinite(one) or is_infinite(other) else is_zero(one - other, region)


def _diverges(lemma: Lemma, values: dict[sp.Symbol, sp.Expr], region: Region) -> bool:
    """True if the lemma says so, False if its side conditions hold."""
    needed = [part.xreplace(values) for part in lemma.positive]
    if lemma.sharp and any(sign(part, region) <= NONPOSITIVE for part in needed):
        return True
    require(all(settled(part, region, strict=True) == 1 for part in needed), "a side condition fails")
    require(all(settled(part.xreplace(values), region) >= 0 for part in lemma.nonnegative), "a side condition fails")
    return False


def constant_value(expr: sp.Expr, variable: Variable, region: Region) -> sp.Expr:
    """The value of an expression that is proved not to depend on the variable."""
    symbol = variable.symbol
    related = with_gammas_related(expr)
    for form, version in dict.fromkeys([(normal, related), (normal, with_angles_apart(related)), (canonical, related)]):
        value = form(version, region)
        if symbol not in symbols_of(value):
            return require_analytic(value, region)
    value = require_analytic(normal(expr, region), region)
    if variable.integer and variable.hi is sp.oo and not is_infinite(variable.lo):
        step = normal(with_gammas_related(value.xreplace({symbol: symbol + 1}) / value), region)
        require(positive(value**2, region) and is_zero(step - 1, region), "the summand is no multiple of the lemma's")
        return value.xreplace({symbol: variable.lo})
    slope = sp.Add(*(factor.diff(symbol) / factor for factor in sp.Mul.make_args(value)))
    require(is_zero(slope, region), "the integrand is not a constant multiple of the lemma's")
    return value.xreplace({symbol: variable.inside()})


_METHODS: dict[str, Any] = {
    "lemma": _lemma,
    "changed": _changed,
    "antiderivative": _antiderivative,
    "terms": _terms,
    "split": _split,
    "mirror": _mirror,
    "normalizer": _normalizer,
    "weighted": _weighted,
    "exchanged": _exchanged,
    "earlier": _earlier,
    "each": _each,
}
