"""Series and discs must contain the plain values of random expressions, which take a different route through Arb."""

import random
from contextlib import suppress

import pytest
import sympy as sp
from flint import acb, arb

from snmlsym.balls import Peak, ZetaDerivative, precision
from snmlsym.balls.discs import Disc
from snmlsym.balls.monomials import value_at
from snmlsym.balls.programs import evaluate
from snmlsym.balls.quadrature import attempt, expansion
from snmlsym.balls.values import ball
from snmlsym.errors import SnmlsymError

R = sp.Rational
x = sp.Symbol("x")
OUTER = [
    *(sp.exp, sp.log, sp.sqrt, sp.erf, sp.erfc, sp.loggamma, sp.gamma, sp.atan, sp.cos, sp.tanh, sp.Abs, sp.asinh),
    *(sp.LambertW, sp.floor, sp.Ei),
    lambda z: 1 / z,
    lambda z: z ** R(-13, 3),
    lambda z: sp.polygamma(1, z),
    lambda z: sp.besseli(2, z),
    lambda z: sp.besselj(1, z),
    lambda z: sp.hyper([R(1, 3)], [R(5, 2)], z),
    sp.erfi,
    lambda z: sp.expint(3, z),
    lambda z: 1 - sp.exp(z / 10**18),
    lambda z: sp.log(1 + z / 10**18),
    lambda z: sp.besseli(z, 3),
    lambda z: sp.besselj(z, 1 + 1 / x),
    lambda z: sp.besseli(R(1, 3), z),
    lambda z: sp.besselk(R(4, 3), z),
    lambda z: sp.besselk(0, z),
    lambda z: sp.besselk(2, z),
    lambda z: sp.uppergamma(0, z),
    lambda z: z**-3,
    lambda z: sp.uppergamma(R(7, 3), z),
    lambda z: sp.lowergamma(R(1, 3), z),
    lambda z: ZetaDerivative(1, 1 + z),
]


def expression(rng, depth):
    if depth == 0:
        return rng.choice([x, x, 1 / x, sp.log(x), sp.sqrt(x), x / 3 + 1, -x, sp.pi / x, 2 - 1 / x])
    if rng.random() < 0.6:
        return rng.choice(OUTER)(expression(rng, depth - 1))
    a, b = expression(rng, depth - 1), expression(rng, rng.randrange(depth))
    return rng.choice([a + b, a - b, a * b, a * R(2, 3) + 1])


def expressions(seed):
    rng = random.Random(seed)
    return [(rng, f) for f in (expression(rng, rng.randint(1, 3)) for _ in range(80)) if f.free_symbols]


def agree(a, b):
    return not (a.is_finite() and b.is_finite()) or acb(a).overlaps(acb(b))


def plain(f, z):
    with precision(300):
        return ball(attempt(lambda z: evaluate(f, {x: z}), z))


@pytest.mark.parametrize("seed", range(3))
def test_a_series_contains_the_function(seed):
    checked = 0
    for rng, f in expressions(seed):
        start = rng.choice([8, 16, 64, 1024])
        with precision(96):
            series = expansion(lambda z, exact, f=f: evaluate(f, {x: z}, exact), start, rng.choice([2, 4, 9]))
            for point in map(arb, (start, start + 0.5, 3 * start, 100 * start) if series else ()):
                value, model = plain(f, point), sum(ball(c) * value_at(m, point) for m, c in series.terms) + arb(0)
                assert agree(model, value), (f, start, point)
                checked += value.is_finite() and model.is_finite()
    assert checked > 100


@pytest.mark.parametrize("seed", range(3))
def test_a_disc_and_a_wide_ball_contain_the_function(seed):
    checked = 0
    for rng, f in expressions(seed):
        centre = rng.choice([0.125, 0.5, 1.25, 3, 40])
        radius = centre * rng.choice([2**-6, 2**-3, 0.375, 0.625])
        with precision(96), suppress(SnmlsymError):
            real = ball(evaluate(f, {x: arb(centre, radius)}))
            box = ball(evaluate(f, {x: acb(arb(centre, radius), arb(0, radius))}))
            disc = evaluate(f, {x: Disc.around(arb(centre), arb(radius), rng.choice([2, 12]))})
            for y in map(acb, (1, -1, 1j, -0.75 + 0.625j)):
                value = plain(f, centre + radius * y)
                model = disc.poly(y) * disc.exponent(y).exp() / y**disc.pole if isinstance(disc, Disc) else ball(disc)
                assert agree(model, value) and agree(box, value), (f, centre, radius, y)
                assert y.imag != 0 or agree(real, value), (f, centre, radius, y)
                checked += value.is_finite() and model.is_finite()
    assert checked > 100


a, b = sp.symbols("a b")
POSITIVE = (a, 0, sp.oo), (b, 0, sp.oo)
PEAKS = [
    Peak(x * sp.log(a) - sp.log(sp.exp(a) - 1), POSITIVE[0]),
    Peak(-a * sp.log(x) - sp.log(sp.gamma(a)), POSITIVE[0]),
    Peak(-a * x - sp.log(sp.besselk(0, a)), POSITIVE[0]),
    Peak(x * sp.log(a) - sp.log(-sp.log(1 - a)), (a, 0, 1)),
    Peak(-a * (x + sp.pi * sp.sqrt(x)) + 1 / x - sp.log(sp.besselk(1, a)), POSITIVE[0]),
    Peak(-a * (x**2 + 1) / 4 - sp.log(sp.expint(1, a)), POSITIVE[0]),
    Peak(a / (x + 3) - sp.log((sp.exp(a) - 1) / a), (a, -sp.oo, sp.oo)),
    Peak(-a * x - b - sp.log(sp.beta(a, b)), *POSITIVE),
]


@pytest.mark.parametrize("peak", PEAKS)
def test_models_of_a_peak_contain_its_values(peak):
    with precision(96):
        for start, terms in (2**40, 6), (2**48, 9):
            series = expansion(lambda z, exact: evaluate(peak, {x: z}, exact), start, terms)
            for point in map(arb, (start, 3 * start, 1000 * start)):
                assert sum(ball(c) * value_at(m, point) for m, c in series.terms).overlaps(finite(plain(peak, point)))
        disc = evaluate(peak, {x: Disc.around(arb(8), arb(2))})
        for y in map(arb, (-1, 0.25, 1)):
            assert finite(disc.poly(y) * disc.exponent(y).exp()).overlaps(acb(finite(plain(peak, 8 + 2 * y))))


def finite(value):
    assert value.is_finite()
    return value
