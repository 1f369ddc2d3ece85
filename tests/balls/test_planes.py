"""Double integrals with infinite or singular ends, against closed forms that come from a change of variables."""

import random

import pytest
import sympy as sp
from flint import acb, arb, fmpq
from sympy import Integral, Rational, exp, gamma, log, oo, pi, sqrt

from snmlsym.balls import enclose, precision
from snmlsym.balls.bidiscs import Bidisc, disc_bound
from snmlsym.balls.envelopes import envelope
from snmlsym.balls.programs import evaluate
from snmlsym.balls.sectors import Sector, Terms
from snmlsym.balls.values import ball
from snmlsym.errors import InputError, UnableError

x, y = sp.symbols("x y")
QUADRANT, PLANE = ((y, 0, oo), (x, 0, oo)), ((y, -oo, oo), (x, -oo, oo))
TRIANGLE = (y, 0, 1 - x), (x, 0, 1)


def assert_encloses(node, value, digits=4):
    with precision(200):
        assert enclose(node, digits).contains(arb(str(sp.N(value, 50))))


@pytest.mark.parametrize(
    ("integrand", "limits", "value"),
    [
        (exp(-x - y) / (x + y), QUADRANT, 1),
        (exp(-x - y) * log(x + y), QUADRANT, 1 - sp.EulerGamma),
        (1 / gamma(x + y + 1) * gamma(x + y + 2) * exp(-x - y), QUADRANT, 3),
        ((x - 2 * y) * (1 + x + y) ** -5, QUADRANT, Rational(-1, 24)),
        ((1 + x**2 + y**2) ** -2, PLANE, pi),
        (exp(-(x**2 + y**2) / 2), ((y, -oo, x), (x, 0, oo)), 3 * pi / 4),
        (1 / sqrt(x * y * (1 - x) * (1 - y)), ((y, x, 1), (x, 0, 1)), pi**2 / 2),
        (1 / sqrt(x * y * (1 - x - y)), ((y, 1 - x, 0), (x, 0, 1)), -2 * pi),
        (exp(-y - x * y) * y, ((y, 0, oo), (x, 1, oo)), Rational(1, 2)),
    ],
)
def test_closed_forms(integrand, limits, value):
    assert_encloses(Integral(integrand, *limits), value)


def test_many_digits():
    assert_encloses(Integral(exp(-x * y - x - y) * (1 + x), *QUADRANT), 1, digits=20)


@pytest.mark.slow
def test_jeffreys_marginal_of_the_beta_family():
    """After the outcomes 1/8 and 7/8. The value is from the trapezoidal rule in log x and log y, in mpmath."""
    first, second, both = (sp.polygamma(1, z) for z in (x, y, x + y))
    integrand = sqrt(abs(first * second - (first + second) * both)) * Rational(7, 64) ** (x + y) / sp.beta(x, y) ** 2
    assert_encloses(Integral(integrand, *QUADRANT), sp.Float("0.04071166147"), 2)


@pytest.mark.parametrize("seed", range(2))
def test_liouville_integrals(seed):
    a, b, c = (Rational(random.Random(3 * seed + k).randint(2, 12), 3) for k in range(3))
    powers, front = x ** (a - 1) * y ** (b - 1), gamma(a) * gamma(b) / gamma(a + b)
    assert_encloses(Integral(powers * exp(-x - y) * (x + y) ** c, *QUADRANT), front * gamma(a + b + c), 3)
    assert_encloses(Integral(powers * (1 - x - y) ** (c - 1), *TRIANGLE), front * sp.beta(a + b, c), 2)


@pytest.mark.parametrize("centre", [(40, -25), (-300, 1000)])
def test_a_peak_is_found_wherever_it_is(centre):
    u, v = x - centre[0], y - centre[1]
    assert_encloses(Integral(exp(-(u**2) - u * v - v**2), *PLANE), 2 * pi / sqrt(3))


@pytest.mark.slow
def test_a_far_peak_beside_a_near_one():
    u, v = x - 40, y - 60
    both = exp(-x - y) / (x + y) + exp(-(u**2) - u * v - v**2)
    assert_encloses(Integral(both, *QUADRANT), 1 + 2 * pi / sqrt(3), 2)  # less than exp(-1000) lies outside


@pytest.mark.parametrize(
    ("integrand", "limits"),
    [
        ((1 + x + y) ** -2, QUADRANT),
        (exp(-x - y) / (x + y) ** 2, QUADRANT),
        (exp(-x * y), QUADRANT),
        (exp(-((x - y) ** 2)), QUADRANT),
        (exp(-(x**2) - y**2 + Rational(2001, 1000) * x * y), QUADRANT),
        (exp(-x - y + x * y / 10**6), QUADRANT),
        (exp(-x - y) / (x - y) ** 2, QUADRANT),
        (exp(-x - y) / ((x - 3) ** 2 + (y - 5) ** 2), QUADRANT),
        ((x**2 - y**2) / (x**2 + y**2) ** 2, ((y, 0, 1), (x, 0, 1))),  # the two orders give opposite values
        (exp(-x - y) * sp.Max(x * y, 1), QUADRANT),
        (exp(-x - y) * sqrt(x - y), QUADRANT),
    ],
)
def test_refusals(integrand, limits):
    with pytest.raises((InputError, UnableError)):
        enclose(Integral(integrand, *limits), 3)


def random_function(rng, depth):
    """A positive function of positive x and y."""
    if depth == 0:
        return rng.choice([x, y, x * y, x + y, x / y, Rational(rng.randint(1, 9), 4)])
    f, g = random_function(rng, depth - 1), random_function(rng, rng.randrange(depth))
    power = Rational(rng.randint(-7, 7), rng.randint(1, 3))
    return rng.choice([f + g, f * g, f / g, f**power, exp(-f), log(1 + f), gamma(f), sp.polygamma(1, f), sp.erfc(f)])


@pytest.mark.parametrize("seed", range(4))
def test_bidiscs_bound_the_values_on_their_rims(seed):
    rng, bounded = random.Random(seed), 0
    with precision(100):
        for _ in range(25):
            f = random_function(rng, 2) + x * y * rng.randint(0, 1)
            discs = [(c, c * rng.choice([0.01, 0.1, 0.4])) for c in (arb(2.0 ** rng.randint(-3, 2)) for _ in "xy")]
            point = {x: Bidisc.around(*discs[0], 0), y: Bidisc.around(*discs[1], 1)}
            model, (most, _) = Bidisc.of(evaluate(f, point)), disc_bound(envelope(f), point)
            bounded += model.size.is_finite()
            for s, t in ((acb(rng.randrange(8) / 4).exp_pi_i() for _ in "st") for _ in range(6)):
                value = ball(evaluate(f, {x: discs[0][0] + discs[0][1] * s, y: discs[1][0] + discs[1][1] * t}))
                terms = ((c, *divmod(k, 25)) for k, c in enumerate(model.poly.coeffs()) if not c.is_zero())
                assert not abs(value - sum(c * s ** (n - j) * t**j for c, n, j in terms)) > model.error
                assert not abs(value) > most
    assert bounded > 15


@pytest.mark.parametrize("seed", range(4))
def test_terms_enclose_the_values_on_their_sector(seed):
    rng, bounded = random.Random(seed), 0
    with precision(200):
        for _ in range(50):
            f = random_function(rng, 2) - random_function(rng, 1)
            f, sector = rng.choice([f, exp(f)]), Sector((None, rng.choice([None, fmpq(3, 2), fmpq(16)])))
            i, j, start = rng.choice([1, -1]), rng.choice([1, -1]), fmpq(rng.choice([1, 4, 64]))
            rays = {x: (i, rng.choice([0, i]), start**i), y: (rng.choice([0, j]), j, start**j)}
            point = {z: Terms(sector, [((p, q, 0, 0), c)]) for z, (p, q, c) in rays.items()}
            terms = point[x].lift(evaluate(f, point)).terms
            bounded += all(ball(c).is_finite() for c in terms.values())
            for _ in range(6):
                u, v = (
                    arb(rng.choice([1, 1.3, 4, 100])),
                    arb(rng.choice([1, 1.3, 4, 100])).min(sector.extents[1] or 100),
                )
                value = ball(evaluate(f, {z: c * u**p * v**q for z, (p, q, c) in rays.items()}))
                bases = u, v, 1 + u.log(), 1 + v.log()
                total = arb(0)
                for powers, c in terms.items():
                    for base, k in zip(bases, powers, strict=True):
                        c *= base ** arb(fmpq(k.numerator, k.denominator))
                    total += c
                assert not abs(value - total) > 0, f
    assert bounded > 15


def test_a_root_that_is_not_real_far_out_is_refused():
    with pytest.raises((InputError, UnableError)):
        enclose(Integral(exp(-x - y - x * y) * sqrt(100 - x - y), *QUADRANT), 3)
