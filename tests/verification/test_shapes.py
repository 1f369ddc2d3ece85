"""Smooth families that are not exponential, with a shape or a scale in an exponent."""

import mpmath
import pytest
import sympy as sp

from snmlsym import Bayes, Family, enclose, verify
from snmlsym.errors import CheckError
from snmlsym.logic import Ledger

POSITIVE = "(0, oo)"
x, t = sp.symbols("x t", real=True)
SHAPE = Family("t*x^(t - 1)*exp(-x^t)", {"x": POSITIVE}, {"t": POSITIVE})
WEIBULL = Family("k/s*(x/s)^(k - 1)*exp(-(x/s)^k)", {"x": POSITIVE}, {"k": POSITIVE, "s": POSITIVE})


@pytest.mark.slow
def test_weibulls_shape(initials):
    assert initials(verify(SHAPE)) == "rrirrr"
    information = (1 - mpmath.euler) ** 2 + mpmath.pi**2 / 6
    assert float(SHAPE.fisher_information.subs(sp.Symbol("t"), 2)) == pytest.approx(float(information) / 4, rel=1e-12)


def test_jeffreys_prior_for_weibulls_family_is_one_over_the_scale():
    def marginal(*sample):
        n, product = len(sample), mpmath.fprod(sample)
        weight = lambda k: k ** (n - 1) * product ** (k - 1) / mpmath.fsum(y**k for y in sample) ** n  # noqa: E731
        return mpmath.gamma(n) * mpmath.quad(weight, [0, 2, 10, mpmath.inf])

    value = enclose(Bayes(WEIBULL).prob([3], given=[1, 2]), 4)
    assert float(value) == pytest.approx(float(marginal(1, 2, 3) / marginal(1, 2)), rel=2e-4)


def test_weibulls_largest_likelihood_for_measured_data():
    sample = [1.3, 2.1, 4.5, 0.7, 0.9, 3.3]

    def profile(k):
        return (
            6 * mpmath.log(6 * k / mpmath.fsum(y**k for y in sample)) + (k - 1) * mpmath.log(mpmath.fprod(sample)) - 6
        )

    best = profile(mpmath.findroot(lambda k: mpmath.diff(profile, k), 1.5))
    assert float(WEIBULL.max_likelihood(sample)) == pytest.approx(float(mpmath.exp(best)), rel=1e-12)


@pytest.mark.parametrize(
    "density",
    [
        "t*exp(-t*x)",
        "t*(exp(-t*x) + exp(-2*t*x))/(1 + exp(-t*x))",  # the exponential cancels
        "t*exp(-t*x)*(1 + (sin(x)^2 + cos(x)^2 - 1)*exp(t*x))",
        "t*exp(-t*x)*(1 + (gamma(x + 1) - x*gamma(x))*exp(t*x))",
        "exp(-exp(t)*exp(x) + t + x + exp(t))",  # its exponent is a sum
    ],
)
def test_an_exponential_family_has_no_moving_function(density):
    with pytest.raises(CheckError):
        Ledger.about(Family(density, {"x": POSITIVE}, {"t": POSITIVE}).model).after("moving_function", x, t)
