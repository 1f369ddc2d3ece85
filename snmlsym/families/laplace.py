"""Invert a power of the carrier's transform exp(A), term by term from a table.

The transform is a function of v, which is the natural parameter for a density and its exponential for counts. It
determines a signed measure, so any interval of v on which every term converges will do.
"""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import sympy as sp

from snmlsym.balls import GumbelConvolution
from snmlsym.errors import UnableError
from snmlsym.exact import Region, Variable, is_zero, monotone_ends, normal, positive, require, roots, settled
from snmlsym.exact.functions import HYPERBOLIC, applied, rewritten
from snmlsym.exact.polynomials import terms
from snmlsym.model import Form, Model
from snmlsym.text.moduli import AbsGamma

MOST_STEPS, MOST_EXPANDED, MOST_LOGARITHMS, MOST_GAMMAS = 1000, 30, 8, 12
_V, _ZERO, _ONE = sp.Dummy("v", real=True), sp.S.Zero, sp.S.One
_SERIES: dict[type, Callable[..., sp.Expr]] = {  # each with a positive hypergeometric factor
    sp.erf: lambda z: 2 * z / sp.sqrt(sp.pi) * sp.hyper([sp.S.Half], [3 * sp.S.Half], -(z**2)),
    sp.erfi: lambda z: 2 * z / sp.sqrt(sp.pi) * sp.hyper([sp.S.Half], [3 * sp.S.Half], z**2),
    sp.lowergamma: lambda a, z: z**a / a * sp.hyper([a], [a + 1], -z),
    sp.besseli: lambda a, z: (z / 2) ** a / sp.gamma(a + 1) * sp.hyper([], [a + 1], z**2 / 4),
}


class Part(NamedTuple):
    """A density between two ends, or a mass if they are equal."""

    lo: sp.Expr
    hi: sp.Expr
    density: sp.Expr


def _transform(model: Model, form: Form, v: sp.Expr) -> tuple[sp.Expr, Region]:
    """exp(A) in v, and the range of that."""
    (theta,), piece = model.theta, model.pieces[0][0]
    region = model.known.plus(Variable(_V, *monotone_ends(v, theta, piece)[1:]))
    transform = normal(sp.exp(form.cumulant), piece)
    for root in roots(v - _V, theta, piece):
        guess = applied(transform, HYPERBOLIC).xreplace({theta: root})
        guess = (rewritten(guess) if guess.has(sp.atanh) else guess).replace(sp.tan, lambda z: sp.sin(z) / sp.cos(z))
        guess = _without_conjugates(normal(guess, region))
        if is_zero(guess.xreplace({_V: v}) / transform - 1, piece):
            return guess, region
    raise UnableError("the cumulant is not known in the natural parameter")


def _without_conjugates(product: sp.Expr) -> sp.Expr:
    """With 1 - v for (1 - √v) (1 + √v), as half angles leave it."""
    rooted, plain = sp.sift(sp.Mul.make_args(product), lambda part: part.has(sp.sqrt(_V)), binary=True)
    groups = sp.sift(rooted, lambda part: part.as_base_exp()[1])
    bases = {power: sp.Mul(*(part.as_base_exp()[0] for part in parts)) for power, parts in groups.items()}
    joined = sp.Mul(*(sp.Add(*terms(base)) ** power for power, base in bases.items()))
    return product if joined.has(sp.sqrt(_V)) else joined * sp.Mul(*plain)


def natural_transform(model: Model, form: Form, walls: list[sp.Expr]) -> sp.Lambda:
    """exp(A) as a function of the natural parameter. Where a function has a branch point at a wall, its series shows
    whether another factor makes up for that."""
    transform, region = _transform(model, form, form.natural[0])

    for piece, _ in model.pieces[1:]:
        ratio = transform.xreplace({_V: form.natural[0]}) / normal(sp.exp(form.cumulant), piece)
        require(is_zero(ratio - 1, piece), "the transform has several formulas")

    def is_branched(part: sp.Basic) -> bool:
        return part.func in _SERIES and any(is_zero(part.args[-1].xreplace({_V: wall}), model.known) for wall in walls)

    if series := {part: _SERIES[part.func](*part.args) for part in transform.atoms(sp.Function) if is_branched(part)}:
        require(len(model.pieces) == 1, "the transform may have several formulas")
        names = {part: sp.Dummy(positive=True) for value in series.values() for part in value.atoms(sp.hyper)}
        plain = normal(transform.xreplace(series).xreplace(names), region)
        transform = plain.xreplace({name: part for part, name in names.items()})
    return sp.Lambda(_V, transform)


def inverted_power(model: Model, form: Form, steps: int, s: sp.Symbol) -> list[Part]:
    """Parts that may overlap, and add up to the convolution of that many carriers."""
    v = normal(sp.exp(form.natural[0]), model.pieces[0][0]) if model.is_lattice else form.natural[0]
    (transform, region), invert = _transform(model, form, v), _of_counts if model.is_lattice else _of_density
    factors = [factor for factor in sp.Mul.make_args(transform**steps) if factor.as_base_exp()[0].has(_V)]
    is_one_term = len(factors) < 2 and not any(map(_is_polynomial_in_functions, factors))
    require(steps <= (MOST_STEPS if is_one_term else MOST_EXPANDED), "there are too many steps")
    powers = _terms(transform**steps, model.is_lattice)
    return [part for term in powers for part in invert(normal(term, region), s, region)]


def _terms(product: sp.Expr, is_lattice: bool) -> Iterator[sp.Expr]:
    """The product multiplied out, with its rational factors in partial fractions."""
    sums, others = sp.sift(sp.Mul.make_args(product), _is_polynomial_in_functions, binary=True)
    for term in terms(sp.Mul(*sums)):
        factors = sp.Mul.make_args(term * sp.Mul(*others))
        shifts, factors = sp.sift(factors, lambda f: is_lattice and f.as_base_exp()[0] == _V, binary=True)
        rational, rest = sp.sift(factors, lambda f: bool(f.has(_V) and f.is_rational_function(_V)), binary=True)
        fractions = sp.Add.make_args(sp.apart(sp.Mul(*rational), _V) if len(rational) > 1 else sp.Mul(*rational))
        require(is_zero(sp.Add(*fractions) - sp.Mul(*rational), Region()), "the partial fractions do not add up")
        yield from (fraction * sp.Mul(*shifts, *rest) for fraction in fractions)


def _is_polynomial_in_functions(factor: sp.Expr) -> bool:
    base, exponent = factor.as_base_exp()
    return bool(base.is_Add and base.has(_V) and exponent.is_Integer and exponent > 0)


def _line(expr: sp.Expr) -> tuple[sp.Expr, sp.Expr]:
    """The slope and the value at 0."""
    require(expr.is_polynomial(_V) and not expr.diff(_V).has(_V), "a term of the transform is not in the table")
    return expr.diff(_V), expr.xreplace({_V: _ZERO})


def _factored(term: sp.Expr) -> tuple[sp.Expr, sp.Expr, sp.Expr, dict[sp.Expr, sp.Expr]]:
    """c, a, b and the powers of the other factors, with term = c exp(av + b) times those. b is 0 or has a pole."""
    scale, rate, pole, powers = _ONE, _ZERO, _ZERO, {}
    for factor in sp.Mul.make_args(term):
        base, exponent = factor.as_base_exp()
        if not factor.has(_V):
            scale *= factor
        elif base.has(_V):
            require(not exponent.has(_V), "a term of the transform is not in the table")
            powers[base] = exponent
        else:
            line, rest = sp.sift(terms(exponent), lambda part: bool(part.is_polynomial(_V)), binary=True)
            slope, offset = _line(sp.Add(*line))
            scale, rate, pole = scale * base**offset, rate + slope * sp.log(base), pole + sp.Add(*rest) * sp.log(base)
    return scale, rate, pole, powers


def _of_density(term: sp.Expr, s: sp.Symbol, region: Region) -> Iterator[Part]:
    """If K(z) is the transform of k(u), then exp(av) K(bv + c) is that of exp(cu) k(u) at s = a + bu."""
    scale, shift, pole, powers = _factored(term)
    if not powers and pole != 0 and (square := normal(pole**2, region)).is_polynomial(_V):
        require(positive(-pole, region), "a term is no transform")
        yield Part(-sp.oo, sp.oo, scale * _normal_inverse_gaussian(square, s - shift, region))
        return
    if not powers:
        yield Part(shift, shift, scale)
        if pole == 0:
            return
    require(len(powers) < 2, "a term of the transform is not in the table")
    (base, power), u = next(iter(powers.items()), (1 / pole, _ZERO)), sp.Dummy(real=True)
    if pole != 0:  # Sonine's integral
        z, lo, unit = normal(-1 / pole, region), _ZERO, normal(base * pole, region)
        is_tabled = power == 0 or positive(-power, region) and (power.is_Integer or positive(unit, region))
        require(is_tabled and positive(pole, region) and not unit.has(_V), "a term is no transform")
        kernel = unit**power * u ** (-(power + 1) / 2) * sp.besseli(-power - 1, 2 * sp.sqrt(u))
    elif isinstance(base, sp.gamma) and power in range(1, MOST_GAMMAS + 1):
        z, lo, kernel = base.args[0], -sp.oo, GumbelConvolution(power, u)
        require(positive(z, region), "the transform is outside its strip")
    elif isinstance(base, sp.cos | sp.sin) and positive(-power, region):
        z, lo = base.args[0] - sp.pi / 2 * int(isinstance(base, sp.sin)), -sp.oo
        kernel = AbsGamma(-power / 2, u / 2) ** 2 / (2 ** (power + 2) * sp.pi * sp.gamma(-power))
        require(
            positive(sp.pi / 2 - z, region) and positive(sp.pi / 2 + z, region), "the transform is outside its strip"
        )
    else:
        side = settled(base, region, strict=True)
        require(positive(-power, region) and (side > 0 or power.is_Integer), "a term is no transform")
        z, lo, kernel = -side * base, _ZERO, side**power * u ** (-power - 1) / sp.gamma(-power)
    slope, offset = _line(z)
    side = settled(slope, region, strict=True)
    density = scale * (sp.exp(offset * u) * kernel).xreplace({u: (s - shift) / slope}) / (side * slope)
    lo, hi = (shift + side * lo, side * sp.oo)[::side]
    yield Part(lo, hi, density)


def _normal_inverse_gaussian(square: sp.Expr, u: sp.Expr, region: Region) -> sp.Expr:
    """The density whose transform is exp(-√square), where square = δ² (α² - (v + β)²)."""
    slope, offset = _line(sp.expand(square).diff(_V))
    require(positive(-slope, region), "a term is no transform")
    delta, beta = sp.sqrt(-slope / 2), offset / slope
    alpha, radius = normal(sp.sqrt(square.xreplace({_V: -beta})) / delta, region), sp.sqrt(delta**2 + u**2)
    return alpha * delta * sp.besselk(1, alpha * radius) / (sp.pi * radius) * sp.exp(beta * u)


def _of_counts(term: sp.Expr, s: sp.Symbol, region: Region) -> Iterator[Part]:
    """The coefficients of a power of v, times exp(av + b/v) or (1 - av)**-b log(1 - av)**m or nothing."""
    scale, rate, pole, powers = _factored(term)
    shift = powers.pop(_V, _ZERO)
    require(shift.is_Integer and not (powers and rate + pole != 0), "a term of the transform is not in the table")
    count = s - shift
    if (back := normal(pole * _V, region)) != 0:  # the generating function of Bessel's I
        require(not back.has(_V) and positive(back, region) and positive(rate, region), "a term is not in the table")
        for side, lo, hi in (-1, -sp.oo, shift - 1), (1, shift, sp.oo):
            yield Part(
                lo, hi, scale * (rate / back) ** (count / 2) * sp.besseli(side * count, 2 * sp.sqrt(rate * back))
            )
        return
    if not powers:
        yield Part(shift, shift, scale) if rate == 0 else Part(shift, sp.oo, scale * rate**count / sp.gamma(count + 1))
        return
    logarithm = next((base for base in powers if isinstance(base, sp.log)), None)
    order = powers.pop(logarithm, _ZERO)
    base, power = powers.popitem() if powers else (logarithm and logarithm.args[0], _ZERO)
    slope, offset = _line(base)
    fits = not powers and (logarithm is None or is_zero(logarithm.args[0] - base / offset, region))
    require(fits and order in range(MOST_LOGARITHMS + 1), "a term of the transform is not in the table")
    rate, scale = -slope / offset, scale * offset**power
    require(positive(1 - rate * _V, region) and positive(1 + rate * _V, region), "the series of a term diverges")
    require(power.is_Integer or positive(offset, region), "a term is not real")
    require(positive(1 - power, region) or (power.is_Rational and not power.is_Integer), "a term has a pole")
    b = sp.Dummy(real=True)
    if order == 0:
        yield Part(shift, sp.oo, scale * rate**count * sp.gamma(count - power) / sp.gamma(-power) / sp.gamma(count + 1))
    else:  # each logarithm is a derivative by the exponent, and the constant term is zero
        binomial = (b * sp.gamma(count + b) / sp.gamma(b + 1)).diff(b, order).xreplace({b: -power})
        yield Part(shift + 1, sp.oo, scale * (-1) ** order * rate**count * binomial / sp.gamma(count + 1))
