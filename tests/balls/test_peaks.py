"""Maxima without a closed form, and the Jeffreys integrals of the same families."""

import pickle

import mpmath
import pytest
import sympy as sp
from flint import arb
from sympy import Integral, Sum, besseli, cos, erf, exp, factorial, log, loggamma, oo, pi, sqrt

from snmlsym.balls import Peak, ZetaDerivative, compare, enclose, precision
from snmlsym.balls.objectives import Objective
from snmlsym.errors import UnableError

R, half = sp.Rational, sp.S.Half
x, t, k = sp.symbols("x t k")


def close(node, expected, digits):
    ball = enclose(node, digits)
    assert ball.is_finite()
    with mpmath.workdps(digits + 10):
        assert abs(mpmath.mpf(ball.mid()) / expected - 1) < mpmath.mpf(10) ** -digits, (ball, expected)


def numeric(expr):
    zeta = {"ZetaDerivative": lambda order, s: mpmath.zeta(s, derivative=order)}
    return sp.lambdify(t, expr, [zeta, "mpmath"], cse=True)


def test_a_peak_is_an_ordinary_expression():
    peak = Peak(x * t - exp(t), (t, -oo, oo))
    assert peak.free_symbols == {x} and peak.subs(t, 1) == peak and pickle.loads(pickle.dumps(peak)) == peak
    assert str(peak) == "sup(t*x - exp(t), t in (-oo, oo))" and r"\sup_{t \in" in sp.latex(peak)
    assert float(peak.subs(x, t).subs(t, 1)) == -1
    assert str(peak.subs(x, 3).evalf(60)) == str((3 * log(3) - 3).evalf(60))


def test_a_stationary_point_outside_the_box_is_refused():
    with pytest.raises(UnableError):
        enclose(Peak(-t - t**2, (t, 0, oo)))


def test_the_estimate_on_a_removable_singularity():
    assert compare(Peak(t / 2 - log((exp(t) - 1) / t) + 1, (t, -oo, oo)), 1 - R(1, 10**25)) == 1
    assert enclose(Peak(t / 2 - log((exp(t) - 1) / t) + 1, (t, -oo, oo))).contains(arb(1))


@pytest.mark.parametrize(
    ("kind", "term", "peak", "closed", "limits"),
    [
        (
            Sum,
            1 / factorial(x),
            Peak((2 + x) / 2 * log(t) - t, (t, 0, oo)),
            (1 + x / 2) * (log(1 + x / 2) - 1),
            (0, oo),
        ),
        (Integral, 1, Peak(log(t) - t * (1 + x), (t, 0, oo)), -log(1 + x) - 1, (0, oo)),
        (Integral, exp(-(x**2)), Peak(x * t / 2 - t**2 / 2, (t, -oo, oo)), x**2 / 8, (-oo, oo)),
        (
            Integral,
            1,
            sp.Piecewise((Peak(x * t - t**2 / 2, (t, 0, oo)), x > 0), (0, True)),
            sp.Max(x, 0) ** 2 / 2,
            (-1, 1),
        ),
        (
            Integral,
            1,
            Peak(x * log(t) + log(k) + log(1 + t + k) * (-x - 2), (t, 0, oo), (k, 0, oo)),
            x * log(x) - (x + 2) * log(x + 2),
            (1, 2),
        ),
    ],
    ids=["poisson", "exponential", "gaussian", "clamped", "categorical"],
)
def test_against_the_closed_estimate(kind, term, peak, closed, limits):
    assert enclose(kind(term * exp(2 * peak), (x, *limits)), 22).overlaps(
        enclose(kind(term * exp(2 * closed), (x, *limits)), 30)
    )


TRUNCATED = log((exp(t) - 1) / t)
HALF_GAUSSIAN = t**2 / 2 + log(1 + erf(t / sqrt(2)))


@pytest.mark.parametrize(
    ("cumulant", "box", "carrier", "support", "past", "start"),
    [
        (TRUNCATED, (-oo, oo), sp.S.One, (0, 1), R(1, 3), (-6, 1.5)),
        (HALF_GAUSSIAN, (-oo, oo), exp(-(x**2) / 2), (0, oo), 1, (-1, 12)),
        (-log(cos(t)), (-pi / 2, pi / 2), 1 / sp.cosh(pi * x / 2), (0, 3), 1, (0.4, 1.1)),
        (log(besseli(0, t)), (0, oo), 1 + x, (0, 1), half, (0.5, 2.3)),
    ],
    ids=["truncated exponential", "truncated gaussian", "hyperbolic secant", "von mises"],
)
def test_normalizers_against_a_change_of_variable(cumulant, box, carrier, support, past, start):
    """With the estimate as the variable, x = 2 A'(t) - past, mpmath needs no maximization."""
    mean = cumulant.diff(t)
    outcome = 2 * mean - past
    integrand = numeric(carrier.subs(x, outcome) * exp(2 * (t * mean - cumulant)) * outcome.diff(t))
    with mpmath.workdps(25):
        ends = [s if e == oo else mpmath.findroot(numeric(outcome - e), s) for e, s in zip(support, start, strict=True)]
        expected = mpmath.quad(integrand, mpmath.linspace(*ends, 4), method="gauss-legendre")
    peak = Peak(t * (past + x) / 2 - cumulant, (t, *box))
    close(Integral(carrier * exp(2 * peak), (x, *support)), expected, 12)


def test_zero_truncated_poisson_in_two_parametrizations():
    with mpmath.workdps(30):
        expected = 0
        for n in range(1, 130):
            mean = mpmath.mpf(2 + n) / 2
            rate = mean + mpmath.lambertw(-mean * mpmath.exp(-mean))
            expected += rate ** (2 + n) / mpmath.expm1(rate) ** 2 / mpmath.factorial(n)
    for rate, box in (t, (t, 0, oo)), (exp(t), (t, -oo, oo)):
        peak = Peak((2 + x) / 2 * sp.expand_log(log(rate), force=True) - log(exp(rate) - 1), box)
        close(Sum(exp(2 * peak) / factorial(x), (x, 1, oo)), expected, 15)


def test_gamma_shape_has_a_logarithmic_tail():
    """The outcome is exp(2 digamma(t) - 1/2)."""
    mean = sp.polygamma(0, t)
    integrand = numeric(exp(-exp(2 * mean - half) + 2 * (t * mean - loggamma(t))) * 2 * mean.diff(t))
    expected = mpmath.quad(integrand, [0, 0.1, 0.3, 1, 3, 10], method="gauss-legendre")
    peak = Peak(t * (half + log(x)) / 2 - loggamma(t), (t, 0, oo))
    close(Integral(exp(-x + 2 * peak) / x, (x, 0, oo)), expected, 6)


@pytest.mark.parametrize(
    ("cumulant", "box", "mean", "cuts"),
    [
        (TRUNCATED, (-oo, oo), R(1, 3), [-oo, -8, -2, 1, 8, oo]),
        (log(besseli(0, t)), (0, oo), half, [0, 2, 8, 64]),
        (HALF_GAUSSIAN, (-9, oo), 1, [-9, -3, 0, 3, 9]),
        (-log(cos(t)), (-pi / 2, pi / 2), 1, [-pi / 2, 0, pi / 2]),
        (log(exp(exp(t)) - 1), (-oo, oo), 2, [-20, -6, -2, 1, 4]),
        (loggamma(t), (0, oo), half, [0, 1, 4, 32]),
        (log(ZetaDerivative(0, t)), (1, 3), -1, [1, 3]),
    ],
    ids=["truncated exponential", "von mises", "truncated gaussian", "secant", "truncated poisson", "gamma", "zeta"],
)
def test_jeffreys_integrals(cumulant, box, mean, cuts):
    integrand = exp(2 * (t * mean - cumulant)) * sqrt(cumulant.diff(t, 2))
    f = mpmath.workdps(50)(numeric(integrand))
    expected = mpmath.quad(f, [float(cut) for cut in cuts], method="gauss-legendre")
    close(Integral(integrand, (t, *box)), mpmath.re(expected), 10)


def test_gamma_with_two_parameters():
    """After 1 and 2, with the outcome exp(v). The scale is the mean over the shape."""

    def integrand(v):
        mean, logs = mpmath.log((3 + mpmath.exp(v)) / 3), (mpmath.log(2) + v) / 3
        gap = mean - logs
        shape = mpmath.findroot(lambda a: mpmath.log(a) - mpmath.psi(0, a) - gap, (0.5 / gap, 1 / gap), "anderson")
        return mpmath.exp(3 * (shape * (mpmath.log(shape) - gap - 1) - mpmath.loggamma(shape)))

    with mpmath.workdps(20):
        expected = mpmath.quad(
            integrand, [-mpmath.inf, -8, -2, 0, 1, 3, 8, mpmath.inf], method="gauss-legendre", maxdegree=4
        )
    peak = Peak(k * log(2 * x) / 3 - (3 + x) / (3 * t) - k * log(t) - loggamma(k), (k, 0, oo), (t, 0, oo))
    close(Integral(exp(3 * peak) / x, (x, 0, oo)), expected, 5)


def test_logarithms_that_are_singular_only_apart():
    """The estimate reaches 0 at the upper end."""
    apart, joined = (
        Integral(exp(2 * Peak(t * (1 - x / 2) + f, (t, 0, oo))), (x, half, 1))
        for f in (log(t) - log(exp(t) - 1), -TRUNCATED)
    )
    assert enclose(apart, 15).overlaps(enclose(joined, 15))


def test_a_removable_singularity_away_from_zero():
    moved, plain = (
        Integral(exp(Peak(t * x - TRUNCATED.subs(t, t - c), (t, -oo, oo)) - c * x), (x, R(2, 5), R(3, 5)))
        for c in (1, 0)
    )
    assert enclose(moved, 15).overlaps(enclose(plain, 15))


def test_a_tail_in_which_the_hessian_cancels():
    """The maximum is -1 - 2 log(1 + sqrt(x))."""
    peak = Peak(log(t) + log(k) - log(t + k) - t * x - k, (t, 0, oo), (k, 0, oo))
    close(Integral(exp(2 * (peak + 1)), (x, 1, oo)), mpmath.mpf(1) / 6, 12)


def test_a_tail_whose_estimate_nears_an_end_at_which_a_polynomial_cancels():
    """The maximum is at 1 - t = 1 / sqrt(2x), where it is -log(8x) / 2."""
    peak = Peak(log(1 - t) - log(2 * x * t**2 - 4 * x * t + 2 * x + 1), (t, 0, 1))
    close(Integral(exp(4 * peak), (x, 1, oo)), mpmath.mpf(1) / 64, 12)


def test_two_removable_singularities_within_one_patch():
    own = log(t / (exp(t) - 1))
    with precision(100):
        value = Objective(Peak(own + own.subs(t, t + 1), (t, -oo, oo))).jet([arb(-1, 1e-20)], {})[0]
        assert value.rel_accuracy_bits() > 50 and value.overlaps(-(1 - arb(-1).exp()).log())


@pytest.mark.parametrize(
    ("term", "past", "box", "expected"),
    [
        (t - x - 2 * log(1 + exp(t - x)), (0, 1), (-oo, oo), "0.0647290874537661"),
        (log(t) + (t - 1) * log(x) - x**t, (2,), (0, oo), "0.1996990588429478"),
    ],
    ids=["logistic location", "weibull shape"],
)
def test_tails_whose_estimate_has_irrational_coefficients(term, past, box, expected):
    """The expected values come from mpmath's `findroot` on the score, inside `quad`."""
    peak = Peak(term + sum(term.subs(x, y) for y in past), (t, *box))
    close(Integral(exp(peak), (x, *box)), mpmath.mpf(expected), 12)


def test_a_bessel_function_whose_order_grows():
    """DLMF 10.23.3, and the generating function of I at 3."""
    assert enclose(sp.besselj(0, 9) ** 2 + 2 * Sum(sp.besselj(x, 9) ** 2, (x, 1, oo)), 25).contains(arb(1))
    total = besseli(0, 2) + Sum((3**x + 3**-x) * besseli(x, 2), (x, 1, oo))
    assert enclose(total, 25).overlaps(enclose(exp(3 + R(1, 3)), 40))


@pytest.mark.slow
def test_a_normalizer_of_the_beta_family():
    """After the outcomes 1/8 and 7/8. The expected value comes from mpmath's `findroot` inside `quad`."""
    mean, other = (log(R(7, 64) * z) / 3 for z in (x, 1 - x))
    peak = Peak(t * mean + k * other - log(sp.beta(t, k)), (t, 0, oo), (k, 0, oo))
    close(Integral(exp(3 * peak) / (x * (1 - x)), (x, 0, 1)), mpmath.mpf("0.019010284"), 4)


def test_a_sum_too_slow_for_its_terms():
    """The expected value comes from mpmath's `sumem`."""
    with mpmath.workdps(40):
        close(Sum(1 / (x * log(x) ** 2), (x, 2, oo)), mpmath.mpf("2.109742801236891974479257197616551"), 30)


def test_the_logarithmic_series_in_its_natural_parameter():
    """The expected value is from mpmath: 300 terms, then Euler and Maclaurin's formula."""
    peak = Peak(t * (1 + x / 2) - log(-log(1 - exp(t))), (t, -oo, 0))
    close(Sum(exp(2 * peak) / x, (x, 1, oo)), mpmath.mpf("0.694002855675769"), 9)
