"""NML normalizers by Fourier's inversion along a contour."""

from collections import Counter
from itertools import product

import mpmath
import pytest
import sympy as sp
from hypothesis import given, settings
from hypothesis import strategies as st

from snmlsym import NML, Family, enclose, shtarkov
from snmlsym.balls import FourierNormalizer, precision
from snmlsym.balls.contours import Contour
from snmlsym.errors import UnableError
from snmlsym.exact import Region
from snmlsym.families.mixed import _lattice, by_mixture
from snmlsym.search.analysis import analysis, likelihood

R, LINE, POSITIVE = sp.Rational, "(-oo, oo)", "(0, oo)"
HYPERBOLA = "exp(-t*cosh(x))/(2*besselk(0, t))", LINE
LOGISTIC = "sin(pi*t)/(pi*t)*exp(t*x - x)/(1 + exp(-x))^2", LINE
LOPSIDED = "2*sqrt(t/pi)*exp(-t*x^2)/(erf(sqrt(t)) + erf(2*sqrt(t)))", "(-1, 2)"
SELECTED = "sqrt(2/pi)*exp(-(x - t)^2/2)/(erfc((1 - t)/sqrt(2)) + erfc((1 + t)/sqrt(2)))", "(-oo, -1) U (1, oo)"
POISSON = "t^x*exp(-t)/x!", "0..oo"
WAITING, GAUSSIAN = ("t*exp(-t*x)", POSITIVE), ("exp(-(x - t)^2/2)/sqrt(2*pi)", LINE)


def family(declared, members):
    return Family(declared[0], {"x": declared[1]}, {"t": members})


def close(value, expected, digits):
    with mpmath.workdps(40):
        assert abs(mpmath.mpf(enclose(value, digits + 1).mid()) / mpmath.mpf(expected) - 1) < 10.0**-digits


def check_against_the_sums_distribution(members, prefix, steps, bits):
    value = by_mixture(members._likelihood, [(sp.S(x),) for x in prefix], steps, Region())
    ((_, carrier, data),) = (node.args for node in value.atoms(FourierNormalizer))
    with precision(2 * bits + 128):
        found = Contour(data, bits).normalizer()
        assert found.rel_accuracy_bits() >= bits - 3
        assert found.overlaps(enclose(shtarkov(members, len(prefix) + steps, prefix) / carrier, bits // 3 + 5))


@pytest.mark.parametrize(
    ("declared", "members", "prefix", "expected", "digits"),
    [
        (HYPERBOLA, "[1/2, 2]", [], "1.44315402539867127268559785256", 12),
        (LOGISTIC, "[-1/2, 1/2]", [], "2.09503341313806238752082556093", 25),
        (LOPSIDED, POSITIVE, [0.7], "0.552843115836839444156144220016", 12),
        (SELECTED, LINE, [2], "0.925225354375080449258913686883", 12),
    ],
    ids=["Bessel", "logistic", "a root at the wall", "two intervals"],
)
@pytest.mark.slow_after(1)
def test_two_steps(declared, members, prefix, expected, digits):
    """From mpmath's `quad` over the sum, with the score's root inside. The sum's density is an elliptic integral, a
    rational function of exp(s), an angle, and a sum of error functions."""
    close(shtarkov(family(declared, members), len(prefix) + 2, prefix), expected, digits)


@pytest.mark.slow
def test_forty_steps_against_a_fourier_integral():
    """The density of the estimate and the chances of the two walls, each by inverting the characteristic function."""
    value = shtarkov(family(("exp(t*cos(x))/(2*pi*besseli(0, t))", "(-pi, pi)"), "[0, 5]"), 40)
    for method in value, *value.atoms(FourierNormalizer):
        close(method, "5.79521750385719559656689", 22)


@settings(max_examples=4, deadline=None, derandomize=True, database=None)
@given(st.integers(1, 20), st.integers(1, 30), st.lists(st.integers(1, 9), max_size=3), st.integers(2, 60))
@pytest.mark.slow
def test_a_bounded_rate(low, width, quarters, steps):
    rates = family(WAITING, sp.Interval(R(low, 4), R(low + width, 4)))
    check_against_the_sums_distribution(rates, [R(quarter, 4) for quarter in quarters], steps, 40)


@pytest.mark.parametrize(
    ("declared", "members", "prefix", "steps"),
    [
        (WAITING, "[1, 1000]", [], 5),
        (WAITING, POSITIVE, [1, 2, 3], 2),
        (GAUSSIAN, "[1000, 1001]", [], 2),
        (GAUSSIAN, "[0, oo)", [-1], 2),
        (GAUSSIAN, "[0, 1/10]", [], 10**6),
        (("t*exp(t*x)/(exp(t) - 1)", "(0, 1)"), LINE, [R(1, 4), R(1, 2)], 2),
        (("t*exp(t*x)/(exp(t) - 1)", "(0, 1)"), "[0, 1]", [], 3),
    ],
    ids=["narrow", "power tail", "far from 0", "prefix on a wall", "a million", "pole", "pole on a wall"],
)
@pytest.mark.slow_after(3)
def test_hard_ranges(declared, members, prefix, steps):
    check_against_the_sums_distribution(family(declared, members), prefix, steps, 30)


@settings(max_examples=6, deadline=None, derandomize=True, database=None)
@given(st.integers(1, 12), st.integers(1, 12), st.lists(st.integers(0, 4), max_size=2), st.integers(2, 30))
@pytest.mark.slow
def test_counts_between_walls(low, width, prefix, steps):
    """Many of these walls lie on a sum."""
    rates = family(POISSON, sp.Interval(R(low, 4), R(low + width, 4)))
    check_against_the_sums_distribution(rates, prefix, steps, 40)


def by_convolution(carriers, n, low, high):
    """For carriers at whole values of the statistic, and walls at those natural parameters."""
    weights = Counter({0: 1})
    for _ in range(n):
        pairs, weights = product(weights.items(), carriers.items()), Counter()
        for (total, weight), (value, carrier) in pairs:
            weights[total + value] += weight * carrier

    def moment(tilt, order):
        return mpmath.fsum(h * value**order * mpmath.exp(tilt * value) for value, h in carriers.items())

    def best(total):
        def score(tilt):
            return total - n * moment(tilt, 1) / moment(tilt, 0)

        tilt = low if score(low) <= 0 else high if score(high) >= 0 else mpmath.findroot(score, (low, high), "ridder")
        return mpmath.exp(tilt * total) / moment(tilt, 0) ** n

    return mpmath.fsum(weight * best(total) for total, weight in weights.items())


@mpmath.workdps(30)
@pytest.mark.slow
def test_a_discrete_gaussian_whose_normalizer_is_left_as_a_sum():
    density = "exp(t*(2*x + 1) - x^2)/Sum(exp(t*(2*k + 1) - k^2), (k, -oo, oo))"
    carriers = {2 * x + 1: mpmath.exp(-(x**2)) for x in range(-10, 11)}
    close(shtarkov(family((density, "-oo..oo"), "[-1, 1/2]"), 3), by_convolution(carriers, 3, -1, 0.5), 16)


@mpmath.workdps(30)
def test_a_poisson_regression_with_a_bounded_slope():
    pair = Family("exp(t*(x + 2*y) - exp(t) - exp(2*t))/(x!*y!)", dict.fromkeys("xy", "0..oo"), {"t": "[-1, 0]"})
    carriers = {s: sum(1 / (mpmath.fac(s - 2 * y) * mpmath.fac(y)) for y in range(s // 2 + 1)) for s in range(48)}
    close(shtarkov(pair, 2), by_convolution(carriers, 2, -1, 0), 16)


@mpmath.workdps(30)
@pytest.mark.parametrize(
    ("density", "support", "carriers"),
    [
        (
            "exp(t*Max(x, 2*x))/Abs(x)!/(exp(exp(-t)) + exp(exp(2*t)) - 1)",
            "-oo..oo",
            {max(x, 2 * x): abs(x) for x in range(-28, 28)},
        ),
        ("exp(t*x)/Abs(x)!/(exp(exp(-t)) + exp(2*t)/2)", "-oo..0 U {2}", {x: abs(x) for x in (*range(-28, 1), 2)}),
    ],
    ids=["two spans", "a lone point"],
)
def test_the_lattice_holds_every_cell(density, support, carriers):
    expected = by_convolution({value: 1 / mpmath.fac(k) for value, k in carriers.items()}, 4, -1, 0)
    close(shtarkov(family((density, support), "[-1, 0]"), 4), expected, 14)


@settings(max_examples=8, deadline=None, derandomize=True, database=None)
@given(st.lists(st.sampled_from([R(1, 2), R(2, 3), R(3, 2), 1, 2, -3]), min_size=3, max_size=3))
def test_the_lattice_holds_every_outcome(slopes):
    a, b, c = slopes
    density = f"exp(t*({a}*x + {b}*y + {c}*z) - exp({a}*t) - exp({b}*t) - exp({c}*t))/(x!*y!*z!)"
    found = likelihood(analysis(Family(density, dict.fromkeys("xyz", "0..oo"), {"t": "[0, 1]"}).model))
    origin, span = _lattice(found, sp.S.Zero, 1)
    for point in product(range(2), repeat=3):
        assert ((found.form.statistic[0].subs(zip(found.model.x, point, strict=True)) - origin) / span).is_Integer


def test_a_root_of_the_gamma_function_keeps_its_branch():
    """By the duplication formula, these are one family."""
    factor = "2^(t - 1/2)*pi^(-1/4)*sqrt(gamma(t + 1/2))/sqrt(gamma(t))/sqrt(gamma(2*t))"
    one, other = (family((f"exp(t*x - exp(x))*{f}", LINE), "[1, 2]") for f in (factor, "1/gamma(t)"))
    assert enclose(shtarkov(one, 3), 5).overlaps(enclose(shtarkov(other, 3), 5))


@pytest.mark.parametrize(
    ("declared", "members", "bits"),
    [(("exp(-t*x - exp(-t)/100)/100^x/x!", "0..oo"), "[-4, 5]", 4), (POISSON, "[1/1000, 1]", 16)],
    ids=["another parameter", "skewed"],
)
def test_a_wall_that_is_nearly_a_point_mass(declared, members, bits):
    check_against_the_sums_distribution(family(declared, members), [], 4, bits)


def test_a_wall_that_is_still_nearer_to_one_is_refused():
    with pytest.raises(UnableError, match="skewed"):
        check_against_the_sums_distribution(family(POISSON, "[1/10^6, 1]"), [], 4, 16)


@pytest.mark.slow
def test_a_narrow_member_at_a_stationary_point_of_the_statistic():
    """For a large t the family is nearly that of a Gaussian's precision, to within about 1/t."""
    gaussian = family(("sqrt(t/(2*pi))*exp(-t*x^2/2)", LINE), "[1, 2]")
    value = enclose(shtarkov(family(HYPERBOLA, "[1000, 2000]"), 3), 10)
    assert 0 < abs(value - enclose(shtarkov(gaussian, 3))) < 1e-4


@pytest.mark.slow
def test_one_wall_makes_a_prediction():
    """Two orders of a sample have one joint at the horizon, and the prediction is the ratio of two normalizers."""
    strategy = NML(family(HYPERBOLA, "[1/2, oo)"), horizon=25)
    prediction = strategy.predict(given=[1, 2])
    with precision(80):
        value = enclose(prediction.subs(*prediction.free_symbols, R(1, 2)), 5)
        assert value.overlaps(enclose(strategy.prob([R(1, 2)], given=[2, 1]), 5))


def test_a_horizon_past_the_limit_is_refused():
    with pytest.raises(UnableError, match="horizon"):
        enclose(shtarkov(family(LOGISTIC, "[-1/2, 1/2]"), 10**9), 5)


def test_a_support_that_starts_at_no_binary_fraction():
    """From mpmath's `quad` over the sum of two outcomes."""
    significant = "2*exp(-(x - t)^2/2)/(sqrt(2*pi)*erfc((1.96 - t)/sqrt(2)))", "[1.96, oo)"
    close(shtarkov(family(significant, "[0, oo)"), 3, [2.5]), "1.24438854655204", 12)
