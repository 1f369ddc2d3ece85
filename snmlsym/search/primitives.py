"""Guess antiderivatives. The checker differentiates them."""

import operator
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import islice

import sympy as sp

from snmlsym.errors import UnableError
from snmlsym.exact import Region, is_zero, normal, positive, settled, sign, symbols_of
from snmlsym.exact.functions import HYPERBOLIC, applied
from snmlsym.exact.integrals import constant_value
from snmlsym.exact.lemmas import u
from snmlsym.exact.linear import combination
from snmlsym.exact.polynomials import terms
from snmlsym.search.series import term_ratio
from snmlsym.search.substitutions import candidates, fitted

MOST_DEGREE, MOST_TERMS = 12, 30


def _gaussian(a: sp.Expr, b: sp.Expr, side: int) -> sp.Expr:
    return sp.sqrt(sp.pi / a) / 2 * sp.exp(b**2 / (4 * a)) * sp.erf(sp.sqrt(a) * u - b / (2 * sp.sqrt(a)))


def _imaginary_gaussian(a: sp.Expr, b: sp.Expr, side: int) -> sp.Expr:
    return sp.sqrt(sp.pi / a) / 2 * sp.exp(-(b**2) / (4 * a)) * sp.erfi(sp.sqrt(a) * u + b / (2 * sp.sqrt(a)))


def _lower_gamma(a: sp.Expr, b: sp.Expr, side: int) -> sp.Expr:
    return side * sp.lowergamma(a + 1, b * side * u) / b ** (a + 1)


def _upper_gamma(a: sp.Expr, b: sp.Expr, side: int) -> sp.Expr:
    return -side * sp.uppergamma(a + 1, b * side * u) / b ** (a + 1)


def _inverse_gaussian(power: sp.Expr, a: sp.Expr, b: sp.Expr, side: int) -> sp.Expr:
    """Of u^power exp(-au - b/u), for the powers -1/2 and -3/2."""
    rise, fall = sp.sqrt(a) * sp.sqrt(u), sp.sqrt(b) / sp.sqrt(u)
    near, far = (sp.exp(2 * way * rise * fall) * sp.erf(rise + way * fall) for way in (-1, 1))
    doubled = {-1: (near + far) / sp.sqrt(a), -3: (near - far) / sp.sqrt(b)}
    return sp.sqrt(sp.pi) * doubled.get(2 * power, sp.nan) / 2


# The terms of the logarithm of an integrand in u, and its antiderivative from their coefficients and the sign of u.
_SHAPES: tuple[tuple[tuple[sp.Expr, ...], Callable[..., sp.Expr]], ...] = (
    (
        (sp.log(sp.Abs(u)),),
        lambda a, side: sp.log(side * u) * side if a == -1 else side * (side * u) ** (a + 1) / (a + 1),
    ),
    ((u,), lambda b, side: sp.exp(b * u) / b),
    ((-(u**2), u), _gaussian),
    ((u**2, u), _imaginary_gaussian),
    ((sp.log(sp.Abs(u)), -sp.Abs(u)), _lower_gamma),
    ((sp.log(sp.Abs(u)), -sp.Abs(u)), _upper_gamma),
    ((sp.log(sp.Abs(u)), u), lambda a, b, side: side * sp.Ei(b * u) if a == -1 else sp.nan),
    ((sp.log(sp.Abs(u)), -u, -1 / u), _inverse_gaussian),
)


def antiderivatives(integrand: sp.Expr, x: sp.Symbol, region: Region, hints: tuple[sp.Expr, ...]) -> Iterator[sp.Expr]:
    if x not in symbols_of(integrand):
        yield integrand * x
    # Where a normalizer names one of the two incomplete gamma functions, the mass must come out in that one.
    upper = integrand.has(sp.uppergamma, sp.expint)
    shapes = [shape for shape in _SHAPES if not (upper and shape[1] is _lower_gamma)]
    for change in candidates(integrand, x, region, hints):
        for basis, primitive in shapes:
            with suppress(UnableError):
                found = fitted(integrand, change, sp.S.Zero, basis, x, region)
                if found and found[0] != 0 or (found and len(found) == 1 and basis[0] != u):
                    guess = primitive(*found, sum(sign(change, region)) or 1).xreplace({u: change})
                    kernel = sp.exp(sp.Add(*(value * part for value, part in zip(found, basis, strict=True))))
                    yield guess * constant_value(
                        integrand / (kernel.xreplace({u: change}) * change.diff(x)), region.variable(x), region
                    )
    yield from _of_two_lines(integrand, x, region)
    yield from _arctangents(integrand, x, region)
    yield from _over_quadratic(integrand, x, region)
    waves = [part for part in integrand.atoms(sp.sin, sp.cos, sp.exp) if x in symbols_of(part)]
    is_closed = any(not isinstance(part, sp.exp) for part in waves) or _is_polynomial(integrand, x, waves)
    if waves and is_closed and all(x not in symbols_of(part.args[0].diff(x)) for part in waves):
        yield from _with_waves(integrand, x, region)
    if integrand.is_rational_function(x) and not symbols_of(integrand.as_independent(x, as_Add=False)[1]) - {x}:
        scale, rest = integrand.as_independent(x, as_Add=False)
        if sp.degree(sp.denom(sp.together(rest)), x) <= 6 and all(part.is_Rational for part in rest.atoms() - {x}):
            guess = sp.integrals.rationaltools.ratint(rest, x)
            with suppress(UnableError):
                yield scale * guess.replace(sp.log, lambda part: sp.log(settled(part, region) * part))


def _arctangents(integrand: sp.Expr, x: sp.Symbol, region: Region) -> Iterator[sp.Expr]:
    """A multiple of w' / (1 + w²), where a denominator with two terms shows w."""
    form = normal(applied(integrand, HYPERBOLIC), region)
    sums = (factor.base for factor in sp.Mul.make_args(form) if factor.is_Pow and factor.exp == -1)
    pairs = (base.as_independent(x, as_Add=True) for base in sums if base.is_Add and len(base.args) == 2)
    for steady, moving in pairs:
        if steady != 0 and positive(moving / steady, region):
            w = normal(sp.sqrt(moving / steady), region)
            if w.has(x) and not (scale := normal(form * (1 + w**2) / w.diff(x), region)).has(x):
                yield scale * sp.atan(w)


def _over_quadratic(integrand: sp.Expr, x: sp.Symbol, region: Region) -> Iterator[sp.Expr]:
    """A whole power of 1 / Q, for a quadratic Q with no real root. That is a multiple of 1 + u²."""
    scale, rest = normal(integrand, region).as_independent(x, as_Add=False)
    base, power = rest.as_base_exp()
    if -power in range(1, MOST_DEGREE) and base.is_polynomial(x) and sp.degree(base, x) == 2:
        slope, bend = base.diff(x), base.diff(x, 2)
        if positive(square := normal(2 * base * bend - slope**2, region), region):
            guess = sp.integrals.rationaltools.ratint((1 + u**2) ** power, u)
            guess = guess.xreplace({u: normal(slope / sp.sqrt(square), region)})
            yield scale * (square / bend / 2) ** power * sp.sqrt(square) / bend * guess


def _of_two_lines(integrand: sp.Expr, x: sp.Symbol, region: Region) -> Iterator[sp.Expr]:
    """For linear A and B and a whole p + q below -1, A^p B^q dx is a power of A / B times a polynomial in it."""
    scale, rest = normal(integrand, region).as_independent(x, as_Add=False)
    powers = [factor.as_base_exp() for factor in sp.Mul.make_args(rest)]
    if len(powers) == 2 and not any(sp.Tuple(base.diff(x), power).has(x) for base, power in powers):
        (one, p), (other, q) = powers
        a, b, degree = one.diff(x), other.diff(x), -(p + q + 2)
        if degree in range(MOST_TERMS) and not p.is_Integer:
            shares = (sp.binomial(degree, k) * a ** (degree - k) * (-b) ** k / (p + k + 1) for k in range(degree + 1))
            total = sp.Add(*(share * (one / other) ** (p + k + 1) for k, share in enumerate(shares)))
            yield scale * total / sp.expand_mul(a * other - b * one) ** (degree + 1)
        for (one, p), (other, q) in powers, powers[::-1]:
            if (p + sp.S.Half) in range(MOST_TERMS) and -q in range(1, MOST_TERMS):
                yield from _by_root(scale, one, p, other, q, x, region)


def _by_root(
    scale: sp.Expr, one: sp.Expr, p: sp.Expr, other: sp.Expr, q: sp.Expr, x: sp.Symbol, region: Region
) -> Iterator[sp.Expr]:
    """For half an odd p and a whole q, with B = c (1 + u²) and A a multiple of u², it is rational in u."""
    slope = one.diff(x)
    c = normal(other - one * other.diff(x) / slope, region)
    unit = normal(c * slope / other.diff(x), region)
    if positive(unit, region):
        guess = sp.integrals.rationaltools.ratint(2 * u ** (2 * p + 1) * (1 + u**2) ** q, u)
        yield scale * unit ** (p + 1) * c**q / slope * guess.xreplace({u: sp.sqrt(one / unit)})


def _is_polynomial(expr: sp.Expr, x: sp.Symbol, parts: list[sp.Expr]) -> bool:
    names = {part: sp.Dummy() for part in parts}
    return bool(expr.xreplace(names).is_polynomial(x, *names.values()))


def _with_waves(integrand: sp.Expr, x: sp.Symbol, region: Region) -> Iterator[sp.Expr]:
    """Where differentiating the terms brings only finitely many new ones, a combination of them all."""
    basis = list(dict.fromkeys(part * x if part.is_polynomial(x) else part for part in _shapes(integrand, x)))
    for part in basis:
        basis += [shape for shape in dict.fromkeys(_shapes(part.diff(x), x)) if shape not in basis]
        if len(basis) > MOST_DEGREE:
            return
    if weights := combination(integrand, [part.diff(x) for part in basis], [x]):
        yield normal(sp.Add(*map(operator.mul, weights, basis)), region)


def _shapes(expr: sp.Expr, x: sp.Symbol) -> list[sp.Expr]:
    return [term.as_independent(x, as_Add=False)[1] for term in terms(expr)]


def by_parts(integrand: sp.Expr, x: sp.Symbol, region: Region) -> Iterator[tuple[sp.Expr, sp.Expr]]:
    """(F, rest) with the integrand F' + rest, where the rest has lost a factor whose derivative is elementary."""
    for factor in sp.Mul.make_args(normal(integrand, region)):
        if isinstance(factor, sp.log | sp.atan | sp.erf | sp.erfc) and x in symbols_of(factor):
            for primitive in islice(antiderivatives(normal(integrand / factor, region), x, region, ()), 1):
                yield primitive * factor, -primitive * factor.diff(x)


def reduction(integrand: sp.Expr, x: sp.Symbol, region: Region) -> tuple[sp.Expr, sp.Expr] | None:
    """(F, rest): the integrand, a polynomial times a core, is F' (or a difference of F) plus a multiple of the core."""
    integer = region.variable(x).integer
    factors = sp.Mul.make_args(normal(integrand, region))
    polynomial = sp.Mul(*(part for part in factors if part.is_polynomial(x) and x in symbols_of(part)))
    core = sp.Mul(*factors) / polynomial
    growth = term_ratio(core, x, region) if integer else normal(core.diff(x) / core, region)
    below = sp.denom(growth).as_independent(x, as_Add=False)[1]
    if not growth.is_rational_function(x) or max(degree := sp.degree(polynomial, x), sp.degree(below, x)) > MOST_DEGREE:
        return None
    count = degree + max(2, 1 + sp.degree(below, x))
    trials = [x**power * (below.xreplace({x: x - 1}) if integer else below) for power in range(count)]
    steps = [
        trial.xreplace({x: x + 1}) * growth - trial if integer else trial.diff(x) + trial * growth for trial in trials
    ]
    # A lemma may need the core's gamma function, or its power, one step higher.
    raised = sp.numer(growth).as_independent(x, as_Add=False)[1] if integer else below
    for rest in [sp.S.One, raised] if (core.has(sp.gamma) if integer else degree > 0) else [sp.S.One]:
        *weights, share = combination(polynomial, [*steps, rest], [x]) or [sp.S.Zero]
        if not all(is_zero(weight, region) for weight in weights):
            return normal(core * sp.Add(*map(operator.mul, weights, trials)), region), share * rest * core
    return None
