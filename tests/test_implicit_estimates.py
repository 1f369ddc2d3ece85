"""Families whose estimate has no closed form, from the density to digits and verdicts.

The expected values come from mpmath at 32 digits: `findroot` on the score equation A'(t) = mean statistic, written out
by hand, inside `quad` or a plain sum. Logarithmic tails were mapped to a finite range by u = 1 / log x.
"""

from contextlib import suppress

import mpmath
import pytest
import sympy as sp
from flint import arb
from sympy import besseli, cos, cosh, erf, exp, factorial, gamma, log, oo, pi, sqrt

from snmlsym import SNML, Bayes, Family, enclose, families, shtarkov, verify
from snmlsym.balls import precision
from snmlsym.balls.discs import Disc
from snmlsym.balls.programs import evaluate
from snmlsym.balls.values import ball
from snmlsym.errors import NormalizationError, UnableError
from snmlsym.exact import Region
from snmlsym.logic.structure import form, moments
from snmlsym.model import Form, Likelihood, declare
from snmlsym.model.stationary import fences

R = sp.Rational
x, t, b = sp.symbols("x t b")
LINE, POSITIVE, UNIT = sp.S.Reals, sp.Interval.open(0, oo), sp.Interval.open(0, 1)
GAUSSIAN = 2 * exp(-((x - t) ** 2) / 2) / sqrt(2 * pi)
CENTRED = exp(-(x**2) / (2 * t)) / sqrt(2 * pi * t)


def family(density, support, parameter):
    return Family(density, {x: support}, {t: parameter})


FAMILIES = {
    "truncated exponential": family(t * exp(t * x) / (exp(t) - 1), UNIT, LINE),
    "von mises": family(exp(t * cos(x)) / (2 * pi * besseli(0, t)), sp.Interval.open(-pi, pi), POSITIVE),
    "hyperbolic secant": family(cos(t) * exp(t * x) / (2 * cosh(pi * x / 2)), LINE, sp.Interval.open(-pi / 2, pi / 2)),
    "truncated poisson": family(t**x / ((exp(t) - 1) * factorial(x)), sp.S.Naturals, POSITIVE),
    "bessel": family(t ** (2 * x) / (factorial(x) ** 2 * besseli(0, 2 * t)), sp.S.Naturals0, POSITIVE),
    "half-line gaussian": family(GAUSSIAN / (1 + erf(t / sqrt(2))), POSITIVE, LINE),
    "truncated variance": family(CENTRED / erf(1 / sqrt(2 * t)), sp.Interval.open(-1, 1), POSITIVE),
    "gamma shape": family(x ** (t - 1) * exp(-x) / gamma(t), POSITIVE, POSITIVE),
    "gamma": Family(b**t * x ** (t - 1) * exp(-b * x) / gamma(t), {x: POSITIVE}, {t: POSITIVE, b: POSITIVE}),
}


def close(value, expected, digits=22):
    with mpmath.workdps(40):
        assert abs(mpmath.mpf(enclose(value, digits + 1).mid()) / mpmath.mpf(expected) - 1) < 10.0**-digits


@pytest.mark.parametrize(
    ("name", "past", "outcome", "snml", "bayes"),
    [
        ("truncated exponential", R(1, 4), R(1, 2), "0.5961378777950714266823289", "0.5869680967267769225842215"),
        ("von mises", 1, 2, "0.08882043255019076212921749", "0.0610814130206137140816179"),
        ("hyperbolic secant", 1, 2, "0.1057359912700335923454642", "0.1043301743474059087147352"),
        ("truncated poisson", 2, 3, "0.1484821073570931209326038", "0.1495592339189350068299948"),
        ("bessel", 1, 2, "0.1990131269997690058147150", "0.2020641240347712212430792"),
        ("half-line gaussian", 2, 1, "0.2565621058955121037000808", "0.2549284737811037047637500"),
        ("gamma shape", 2, 1, "0.2395967992932767158563458", "0.2406220367976179888823418"),
    ],
)
@pytest.mark.slow_after(3)
def test_predictions_to_22_digits(name, past, outcome, snml, bayes):
    close(SNML(FAMILIES[name]).prob([outcome], given=[past]), snml)
    close(Bayes(FAMILIES[name]).prob([outcome], given=[past]), bayes)


@pytest.mark.slow
def test_gamma_with_two_parameters_to_22_digits():
    close(SNML(FAMILIES["gamma"]).prob([2], given=[1, 5]), "0.1624968821252396525431169")


@pytest.mark.slow
def test_a_tail_in_which_the_mean_grows_exponentially():
    """The estimate falls like exp(-x), and the integrand only like 1 / x**2."""
    hyperbolic = family(exp(-t * cosh(x)) / (2 * sp.besselk(0, t)), LINE, POSITIVE)
    close(SNML(hyperbolic).prob([2], given=[1]), "0.06522834612585687795036016")


def test_the_normalizer_one_step_ahead():
    """For the hyperbolic secant the estimate is the arctangent of the mean."""

    def best(y):
        mean = (1 + y) / 2
        carriers = 4 * mpmath.cosh(mpmath.pi / 2) * mpmath.cosh(mpmath.pi * y / 2)
        return mpmath.exp(2 * mean * mpmath.atan(mean)) / (1 + mean**2) / carriers

    with mpmath.workdps(30):
        expected = mpmath.quad(best, [-mpmath.inf, -30, -8, -3, -1, 0, 1, 3, 8, 30, mpmath.inf])
    close(shtarkov(FAMILIES["hyperbolic secant"], 2, given=[1]), expected)


def test_inverse_gaussian_two_steps_ahead():
    """With shape 1, the maximum over the mean is the carriers times exp(n / (2 mean))."""

    def best(*sample):
        carriers = mpmath.fprod(mpmath.exp(-0.5 / y) / mpmath.sqrt(2 * mpmath.pi * y**3) for y in sample)
        return carriers * mpmath.exp(len(sample) ** 2 / (2 * mpmath.fsum(sample)))

    def step(*sample):
        return best(*sample) / mpmath.quad(lambda v: 2 * best(*sample[:-1], v**-2) / v**3, [0, 1, 2, 4, 8, 20])

    with mpmath.workdps(35):
        one, two, three = map(mpmath.mpf, (1, 2, 3))
        expected = step(one, two) * step(one, two, three)
    close(SNML(families.inverse_gaussian()).prob([2, 3], given=[1]), expected, 25)


@pytest.mark.parametrize("name", [name for name in FAMILIES if name != "hyperbolic secant"])
@pytest.mark.slow
def test_all_six_are_refuted(name):
    report = verify(FAMILIES[name], timeout=None)
    assert [report[label].status for label in "abcdef"] == ["refuted"] * 6


@pytest.mark.slow
def test_a_logarithmic_tail_with_an_estimate_at_a_pole():
    """Each term of the logarithmic series' normalizer is about 1 / (x log(x)**2)."""
    series = family(-(t**x) / (x * log(1 - t)), sp.S.Naturals, UNIT)
    close(SNML(series).prob([3], given=[2]), "0.06076224480370480350261488")
    report = verify(series, timeout=None)
    assert [report[label].status for label in "abcdef"] == ["refuted"] * 6


def test_an_improper_prior_in_two_parameters_is_refused():
    inverse_gamma = Family(b**t / gamma(t) * x ** (-t - 1) * exp(-b / x), {x: POSITIVE}, {t: POSITIVE, b: POSITIVE})
    with pytest.raises(NormalizationError):
        Bayes(inverse_gamma).prob([1])


def test_an_estimate_inside_two_improper_integrals():
    """The carrier gives the logarithm s of a product of two outcomes the density 2 K_0(2 exp(s / 2))."""

    def integrand(shape):
        total = 3 * mpmath.psi(0, shape)
        density = 2 * mpmath.besselk(0, mpmath.sqrt(2 * mpmath.exp(total))) * 3 * mpmath.psi(1, shape)
        return mpmath.exp(shape * total - 2) / mpmath.gamma(shape) ** 3 / 2 * density

    expected = float(mpmath.quad(integrand, [1e-9, 0.3, 1, 3, 14], method="gauss-legendre", maxdegree=3))
    assert float(enclose(shtarkov(FAMILIES["gamma shape"], 3, given=[2]), 5)) == pytest.approx(expected, rel=1e-5)


def test_a_range_as_long_as_a_turn_is_no_angle():
    """The mean is (t, b + bend(t)). Along b = pi the likelihood has a peak near t = 0, but is larger at the far end."""
    x, y, t, b = sp.symbols("x y t b", real=True)
    mean = t, b + t**3 - log(1 + t**3)
    parameters = {t: sp.Interval.open(0, R(6, 5)), b: sp.Interval.open(-pi, pi)}
    density = exp(-((x - mean[0]) ** 2 + (y - mean[1]) ** 2) / 2) / (2 * pi)
    model, _ = declare(density, {x: LINE, y: LINE}, parameters, {}, {})
    found = form(model, exp(-(x**2 + y**2) / 2) / (2 * pi), (x, y), mean, (mean[0] ** 2 + mean[1] ** 2) / 2)
    likelihood = Likelihood(model, found, moments(model, "", found))
    with suppress(UnableError):
        ((_, best),) = likelihood.pieces([(R(1, 20), R(5))], Region(), ())
        close(best, density.subs({x: R(1, 20), y: 5, t: R(6, 5), b: pi}).evalf(30))


@pytest.mark.parametrize(("members", "is_fenced"), [(sp.Reals, True), (sp.Interval.open(0, oo), False)])
def test_a_face_needs_no_fence_only_if_the_form_is_infinite_all_along_it(members, is_fenced):
    """As t tends to 0, the rate tends to 0 for a positive b alone."""
    rate = sqrt(t**2 + b**2) - b
    model = Family(rate * exp(-rate * x), {x: sp.Interval.open(0, oo)}, {b: members, t: sp.Interval.open(0, oo)}).model
    rate = rate.xreplace(dict(zip((b, t), model.theta, strict=True)))
    found = fences(model, Form(sp.S.One, model.x, (-rate,), -log(rate)))
    assert (found[model.theta[1]] != 0) == is_fenced


def test_an_estimate_is_not_followed_past_the_end_of_its_range():
    """The free concentration passes 1.27485 only for an outcome within 0.015 of 0.5, which Gauss's nodes may miss."""

    def normalizer(top):
        density = exp(t * cos(x - b)) / (2 * pi * besseli(0, t))
        turn = sp.Interval.open(-pi, pi)
        return shtarkov(Family(density, {x: turn}, {b: turn, t: sp.Interval.open(0, top)}), 4, given=[-1, R(1, 2), 2])

    assert float(enclose(normalizer(3), 8)) == pytest.approx(0.0081675156738006, rel=1e-8)
    (best,) = (node.function for node in normalizer(R(25497, 20000)).atoms(sp.Integral))
    with precision(128):
        near, across = (
            evaluate(best, dict.fromkeys(best.free_symbols, Disc.around(arb(0.75), arb(r)))) for r in (0.0625, 0.25)
        )
        assert ball(near).is_finite() and not ball(across).is_finite()


def test_an_estimate_on_a_removable_singularity():
    truncated = Family("t*exp(-t*x)/(1 - exp(-t))", {"x": "(0, 1)"}, {"t": "(-oo, oo)"})
    assert truncated.max_likelihood([0.25, 0.75]) == 1  # the uniform member


@pytest.mark.parametrize(
    ("density", "support"),
    [("b^a*x^(a - 1)*exp(-b*x)/gamma(a)", "(0, oo)"), ("x^(a - 1)*(1 - x)^(b - 1)/beta(a, b)", "(0, 1)")],
)
def test_two_parameters_concentrate_on_a_repeated_outcome(density, support):
    assert Family(density, {"x": support}, {"a": "(0, oo)", "b": "(0, oo)"}).max_likelihood([0.2, 0.2]) is sp.oo


def test_a_franchise_deductible():
    """From mpmath, with the score's root for the loss that is not reported."""
    density = "Piecewise((1 - exp(-2*t), x = 0), (t*exp(-t*x), x > 2), (0, True))"
    losses = Family(density, {"x": "[0, oo)"}, {"t": "(0, oo)"}, atoms={"x": [0]})
    assert float(SNML(losses).prob([0], given=[3])) == pytest.approx(0.39487261886005726, rel=1e-14)
