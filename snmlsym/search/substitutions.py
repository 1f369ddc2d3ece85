"""Guess a change of variable that turns an integrand into a lemma's."""

import math
import operator
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cache
from itertools import combinations

import sympy as sp

from snmlsym.errors import UnableError
from snmlsym.exact import (
    Method,
    Region,
    canonical,
    is_infinite,
    limit,
    normal,
    remembered,
    require_analytic,
    settled,
    sign,
    symbols_of,
)
from snmlsym.exact.floats import rough
from snmlsym.exact.functions import CIRCULAR, HYPERBOLIC, rewritten, with_angles_apart
from snmlsym.exact.lemmas import INTEGRALS, c, u
from snmlsym.exact.linear import combination
from snmlsym.exact.polynomials import terms
from snmlsym.exact.regions import derivative


@remembered
def candidates(integrand: sp.Expr, x: sp.Symbol, region: Region, hints: tuple[sp.Expr, ...]) -> tuple[sp.Expr, ...]:
    """Functions of x that the integrand may be a simple function of."""
    scaled = [normal(part.args[1] ** 2 / 4, region) for part in sp.ordered(integrand.atoms(sp.besseli))]
    angles = [part.args[0] for part in sp.ordered(integrand.atoms(sp.sin, sp.cos))]
    found = [*hints, x]
    for form in dict.fromkeys(
        (normal(integrand, region), (canonical if integrand.has(*CIRCULAR, *HYPERBOLIC) else normal)(integrand, region))
    ):
        for factor in sp.Mul.make_args(form):
            base, exponent = factor.as_base_exp()
            parts = [base, *sp.Mul.make_args(exponent)]
            if x in symbols_of(exponent):
                parts = [exponent, *(part.as_base_exp()[0] for part in parts), *terms(exponent)]
            found += parts
        found += sp.ordered(
            form.atoms(sp.Function) - form.atoms(sp.exp)
            | {part for part in form.atoms(sp.exp) if part not in sp.Mul.make_args(form)}
        )
    # Quotients of powers' bases, which take a beta integral in a Möbius function of x to its standard form.
    powers = (factor.as_base_exp() for factor in sp.Mul.make_args(normal(integrand, region)))
    moving = [(base, exponent) for base, exponent in powers if x in symbols_of(base) and x not in symbols_of(exponent)]
    bases = [base for base, _ in moving]
    linear = all(x not in symbols_of(base.diff(x)) for base in bases)
    found += [one / other for one, other in combinations(bases, 2)] if len(bases) == 3 and linear else []
    found += _common_bases(moving)
    surds = [(base, exponent) for base, exponent in moving if exponent.is_Rational and exponent.q > 1]
    found += [one * other for (one, power), (other, same) in combinations(surds, 2) if power == same]
    found += [sp.sqrt(base) for base, exponent in surds if 2 * exponent == -1 and integrand.has(sp.exp)]
    found += [wave(angle) for angle in angles for wave in (sp.sin, sp.cos)]
    found += [base**2 for base, power in moving if isinstance(base, sp.sin) and not power.is_Rational]
    stripped = (normal(part, region).as_independent(x, as_Add=False)[1] for part in found if x in symbols_of(part))
    return tuple(part for part in dict.fromkeys([*scaled, *angles[:1], *stripped]) if x in symbols_of(part))


def _common_bases(moving: list[tuple[sp.Expr, sp.Expr]]) -> Iterator[sp.Expr]:
    """For each symbol in the exponents, all that is raised to its power, which factoring may have taken apart."""
    for symbol in sp.ordered({symbol for _, power in moving for symbol in symbols_of(power)}):
        slopes = [power.diff(symbol) for _, power in moving]
        if all(slope.is_Rational for slope in slopes):
            whole = sp.ilcm(1, *(slope.q for slope in slopes))
            common = sp.Mul(*(base ** (whole * slope) for (base, _), slope in zip(moving, slopes, strict=True)))
            if common.is_Mul:
                yield 1 / common


def _standardized(change: sp.Expr, x: sp.Symbol, region: Region) -> Iterator[tuple[sp.Expr, tuple[str, ...]]]:
    """Simple functions of a monotone `change` that run over the range of a lemma, with those lemmas."""
    change = require_analytic(change, region)
    direction = settled(normal(derivative(change, x), region), region)
    lo, hi = (limit(change, x, upper, region) for upper in (direction < 0, direction > 0))
    if is_infinite(lo) and is_infinite(hi):
        yield change, ("gauss",)
        return
    if is_infinite(lo):
        change, lo, hi = -change, -hi, sp.oo
    if is_infinite(hi):
        yield change - lo, ("gamma", "schlomilch", "bessel", "sonine", "macdonald", "quartic")
        yield 1 / (change - lo), ("gamma", "schlomilch")
        if sign(lo, region) == {1}:
            yield lo / change, ("beta",)
            yield (change / lo - 1) / 2, ("schlafli",)
    else:
        yield (change - lo) / (hi - lo), ("beta", "poisson")
        if normal((hi - lo) / (2 * sp.pi), region).is_Integer:
            yield change, ("circle",)


@cache
def _logarithm(name: str) -> sp.Expr:
    return sp.expand_log(sp.log(INTEGRALS[name].kernel), force=True)


@remembered
def _samples(function: sp.Expr, x: sp.Symbol, region: Region) -> list[tuple[dict[sp.Symbol, float], float]]:
    """A few points along x, each with the function's value there."""
    outer, variable = region.without(x), region.variable(x)
    base = outer.sample(sp.Rational(7 + 2 * index, 6) for index in range(len(outer)))
    point = {symbol: rough(value, {}) for symbol, value in base.items()}
    places = (rough(variable.inside(sp.Rational(place, 17)), point) for place in (2, 5, 9, 14, 21, 35, 53, 79))
    return [(at, rough(function, at)) for at in (point | {x: place} for place in places)]


@remembered
def _log_size(function: sp.Expr, x: sp.Symbol) -> sp.Expr:
    """log |function| less a constant, factor by factor, so that floats do not underflow."""
    powers = (factor.as_base_exp() for factor in sp.Mul.make_args(function) if x in symbols_of(factor))
    sizes = (
        sp.Mul(power, sp.log(sp.Abs(base, evaluate=False), evaluate=False), evaluate=False) for base, power in powers
    )
    return sp.Add(*sizes, evaluate=False)


@remembered
def _log_slope(change: sp.Expr, x: sp.Symbol) -> sp.Expr:
    return _log_size(derivative(change, x), x)


def _plainly_independent(
    integrand: sp.Expr, change: sp.Expr, parts: Sequence[sp.Expr], x: sp.Symbol, region: Region
) -> bool:
    """Whether floats show that `fitted` has no answer for these, its fixed part and basis, which saves the algebra."""
    rows = []
    functions = _log_size(integrand, x), change, _log_slope(change, x)
    for (point, height), (_, value), (_, slope) in zip(*(_samples(one, x, region) for one in functions), strict=True):
        fixed, *others = (rough(part, point | {u: value}) for part in parts)
        rows.append([1.0, *others, height - slope - fixed])
    *basis, target = zip(*rows, strict=True)
    scale = math.hypot(*target)
    done: list[list[float]] = []
    for vector in map(list, (*basis, target)):  # Gram-Schmidt
        for unit in done:
            share = sum(map(operator.mul, vector, unit))
            vector = [entry - share * part for entry, part in zip(vector, unit, strict=True)]
        length = math.hypot(*vector)
        done.append([entry / (length or 1) for entry in vector])
    return length > 1e-7 * (1 + scale)


@remembered
def fitted(
    integrand: sp.Expr, change: sp.Expr, fixed: sp.Expr, basis: tuple[sp.Expr, ...], x: sp.Symbol, region: Region
) -> list[sp.Expr] | None:
    """Coefficients for which log(integrand / change') is fixed + coefficients · basis + a constant, with u = change."""
    if _plainly_independent(integrand, change, (fixed, *basis), x, region):
        return None
    slope = normal(derivative(change, x), region)
    parts = sp.Tuple(sp.log(integrand / (slope * settled(slope, region))) - fixed, sp.S.One, *basis).xreplace(
        {u: change}
    )
    others = (with_angles_apart(parts), rewritten(parts)) if parts.has(*CIRCULAR, *HYPERBOLIC) else ()
    for version in dict.fromkeys([parts, *others]):
        target, *functions = (normal(part, region) for part in version)
        if found := combination(target, functions, [x]):
            return found[1:]
    return None


def integral_lemmas(
    integrand: sp.Expr, x: sp.Symbol, region: Region, hints: tuple[sp.Expr, ...], special: bool
) -> Iterator[Method]:
    """Methods by the lemmas whose values are elementary or, with `special`, Bessel functions."""
    orders = [part.args[0] for part in sp.ordered(integrand.atoms(sp.besseli)) if x in symbols_of(part)]
    for candidate in candidates(integrand, x, region, hints):
        with suppress(UnableError):
            for change, names in _standardized(candidate, x, region):
                for name in (name for name in names if INTEGRALS[name].value.has(sp.besseli, sp.besselk) == special):
                    lemma, logarithm = INTEGRALS[name], _logarithm(name)
                    if lemma.kernel.has(sp.besseli) != bool(orders) or (
                        lemma.kernel.has(sp.cos) and not integrand.has(*CIRCULAR)
                    ):
                        continue
                    values = {c: orders[0]} if name == "sonine" else {}
                    unknown = [key for key in lemma.parameters if key not in values]
                    logarithm = logarithm.xreplace(values)
                    fixed = logarithm.xreplace(dict.fromkeys(unknown, sp.S.Zero))
                    basis = tuple(derivative(logarithm, key) for key in unknown)
                    if found := fitted(integrand, change, fixed, basis, x, region):
                        values |= dict(zip(unknown, found, strict=True))
                        yield "lemma", name, normal(change, region), tuple(values[key] for key in lemma.parameters)
