"""Guess the lemmas that are Laplace transforms of special functions, whose arguments fix the change of variable."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import combinations, product

import sympy as sp

from snmlsym.errors import UnableError
from snmlsym.exact import Method, Region, canonical, is_infinite, is_zero, normal, symbols_of
from snmlsym.exact.functions import GAMMAS, applied
from snmlsym.exact.lemmas import INTEGRALS, a, b, c, u
from snmlsym.exact.linear import combination
from snmlsym.exact.polynomials import terms
from snmlsym.model import Vector
from snmlsym.search.primitives import MOST_DEGREE
from snmlsym.text.moduli import AbsGamma

Guess = tuple[str, sp.Expr, dict[sp.Symbol, sp.Expr]]  # a lemma, its variable, and its parameters other than b


def transforms(integrand: sp.Expr, x: sp.Symbol, region: Region) -> Iterator[Method]:
    """Methods whose parameter b is the rate of the exponential factor that remains."""
    variable = region.variable(x)
    if not (is_infinite(variable.lo) or is_infinite(variable.hi)):
        yield from _spheres(integrand, x, region)
        return
    form = normal(applied(integrand, GAMMAS), region).as_independent(x, as_Add=False)[1]
    guesses = _on_line if is_infinite(variable.lo) and is_infinite(variable.hi) else _on_half_line
    for name, change, values in guesses(form, x, region):
        with suppress(UnableError):
            lemma, slope = INTEGRALS[name], change.diff(x)
            if name == "kendall":
                rates = [-part.exp.diff(x) / slope for part in sp.Mul.make_args(form) if isinstance(part, sp.exp)]
                rates += [term for rate in rates for term in terms(rate)]  # log b may have joined the exponent
            elif b not in lemma.parameters:
                rates = [sp.S.Zero]
            else:
                rest = canonical(form / (slope * lemma.kernel.xreplace(values | {b: sp.S.Zero, u: change})), region)
                rates = [rest.diff(x) / (rest * slope) * u * lemma.kernel / lemma.kernel.diff(b)]
            for rate in (normal(rate, region) for rate in rates):
                if not symbols_of(sp.Tuple(rate, *values.values())) & {x, u}:
                    yield "lemma", name, change, tuple((values | {b: rate})[key] for key in lemma.parameters)


def _arguments(form: sp.Expr, x: sp.Symbol, *kinds: type) -> list[tuple[sp.Expr, ...]]:
    return [part.args for part in sp.ordered(form.atoms(*kinds)) if x in symbols_of(part.args[-1])]


def _spheres(integrand: sp.Expr, x: sp.Symbol, region: Region) -> Iterator[Method]:
    """What is left of an integral over a sphere after its longitude, in the height or a latitude."""
    exponent = sp.Add(*(part.exp for part in sp.Mul.make_args(integrand) if isinstance(part, sp.exp)))
    for (_, z), height in product(_arguments(integrand, x, sp.besseli), (x, sp.cos(x), sp.sin(x))):
        rate = normal(exponent.diff(x) / height.diff(x), region)
        if x not in symbols_of(rate):
            yield "lemma", "sphere", height, (normal(z**2 / sp.trigsimp(1 - height**2), region), rate)


def _on_line(form: sp.Expr, x: sp.Symbol, region: Region) -> Iterator[Guess]:
    for (z,) in _arguments(form, x, sp.sinh, sp.csch):
        yield "meixner", z, {}
    for order, z in _arguments(form, x, AbsGamma):
        yield "pollaczek", z, {a: order}
    for (z,) in _arguments(form, x, sp.erf, sp.erfc):
        exponent = sp.Add(*(part.exp for part in sp.Mul.make_args(form) if isinstance(part, sp.exp)))
        yield from (("skew", side, {a: normal(-exponent.diff(x, 2) / z.diff(x) ** 2 / 2, region)}) for side in (z, -z))
    bessels = _arguments(form, x, sp.besselk)
    for (exponent,) in () if bessels else _arguments(form, x, sp.exp):  # K is elementary at the orders ±1/2
        rooted = [term for term in terms(exponent) if not term.is_polynomial(x)]
        bessels += [(sp.S.Half, normal(-sp.Add(*rooted), region))] if rooted else []
    for order, z in bessels:
        square = normal(z**2, region)
        bend = normal(square.diff(x, 2) / 2, region) if square.is_polynomial(x) else x
        if x not in symbols_of(bend):
            centred = normal(square.diff(x) / (2 * bend), region)
            least, scale = (normal(sp.sqrt(part), region) for part in (square - bend * centred**2, bend))
            for signed in dict.fromkeys((order, -order)):
                if least == 0:
                    yield "variance gamma", centred, {a: scale, c: signed}
                else:
                    yield "hyperbolic", scale * centred, {a: least, c: signed}


def _on_half_line(form: sp.Expr, x: sp.Symbol, region: Region) -> Iterator[Guess]:
    for order, z in _arguments(form, x, sp.besseli):
        yield from ((name, z, {c: order}) for name in ("lipschitz", "passage", "gegenbauer"))
    for order, z in _arguments(form, x, sp.besselk):
        yield from [("stable", normal(z**-2, region), {})] * (3 * order == 1)
    powers = [factor.as_base_exp() for factor in sp.Mul.make_args(form)]
    for base in (base for base, power in powers if power == -1 and base.is_polynomial(x) and sp.degree(base, x) == 2):
        yield "cauchy", normal(sp.sqrt(base / base.xreplace({x: region.variable(x).lo}) - 1), region), {}
    linear = [(base, power) for base, power in powers if base.diff(x).is_Rational and x in symbols_of(base)]
    for (z,) in _arguments(form, x, sp.exp):
        for base, power in linear:
            if x not in symbols_of(power) and is_zero((z / base).diff(x), region):
                yield from ((name, normal(abs(z), region), {a: power + 1}) for name in ("bose", "fermi"))
    for (z,) in _arguments(form, x, sp.gamma):
        for base, power in linear:
            if x in symbols_of(power):
                change = normal(base * z.diff(x) / base.diff(x), region)
                yield "kendall", change, {a: normal(z - change - 1, region)}
    for (one, power), (other, same) in combinations(linear, 2):
        if power == same and x not in symbols_of(power) and form.has(sp.exp):
            change = normal(one / (other * one.diff(x) / other.diff(x) - one), region)
            yield from (("schlafli", side, {a: power + 1}) for side in (change, -1 - change))


def tilts(integrand: sp.Expr, x: sp.Symbol, region: Region) -> Iterator[tuple[sp.Symbol, sp.Expr, sp.Expr, Vector]]:
    """The integrand as a polynomial in a statistic times a core that a symbol tilts by that statistic."""
    factors = sp.Mul.make_args(normal(integrand, region).as_independent(x, as_Add=False)[1])
    if region.variable(x).integer:  # a power series with a size bias
        powers = (part.as_base_exp() for part in factors)
        term = sp.Mul(*(base ** (power if base.has(x) else power.diff(x) * x) for base, power in powers))
        for theta in sp.ordered(symbols_of(term) - {x}):
            yield from ((theta, term / x**power, x, (sp.S.Zero,) * power + (sp.S.One,)) for power in (1, 2))
    exponent = sp.Add(*(term for f in factors if isinstance(f, sp.exp) for term in terms(f.exp) if term.has(x)))
    others = [part for part in factors if not isinstance(part, sp.exp)]
    for theta in sp.ordered(symbols_of(exponent) - {x}):
        statistic = normal(exponent.diff(theta), region).as_independent(x, as_Add=False)[1]
        if theta in symbols_of(statistic) or not (statistic.is_Symbol or statistic.is_Pow or statistic.is_Function):
            continue
        base = statistic if statistic.is_Function else x
        carrier = sp.Mul(*(part for part in others if not (part.is_Add and part.xreplace({base: x}).is_polynomial(x))))
        slope = statistic.diff(x).as_independent(x, as_Add=False)[1]
        for core in dict.fromkeys(part * sp.exp(exponent) for part in (carrier, slope)):
            monomials = [statistic**power for power in range(MOST_DEGREE)]
            weights = combination(normal(sp.Mul(*others) * sp.exp(exponent) / core, region), monomials, [x]) or []
            while weights and weights[-1] == 0:
                weights.pop()
            if len(weights) > 1:
                yield theta, core, statistic, tuple(weights)
