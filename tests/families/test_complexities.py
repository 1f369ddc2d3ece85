"""NML normalizers on bounded ranges of the parameters, mostly without a prefix.

The expected digits come from mpmath: convolutions term by term, and bisection on the score inside a sum or `quad`.
"""

import mpmath
import pytest
import sympy as sp

from snmlsym import Bayes, Family, enclose, shtarkov
from snmlsym.balls import CertifiedSum, LowerGamma
from snmlsym.errors import UnableError

R, LINE, POSITIVE, UNIT, COUNTS = sp.Rational, "(-oo, oo)", "(0, oo)", "(0, 1)", "0..oo"
HURDLE = "Piecewise((w, Eq(x, 0)), ((1 - w)*t^x/x!/(exp(t) - 1), True))", {"x": COUNTS}, {"w": UNIT, "t": "(0, 3]"}
INFLATED = "Piecewise((w + (1 - w)*exp(-t), Eq(x, 0)), ((1 - w)*exp(-t)*t^x/x!, True))", {"x": COUNTS}


def close(value, expected, digits=22):
    with mpmath.workdps(40):
        assert abs(mpmath.mpf(enclose(value, digits + 1).mid()) / mpmath.mpf(expected) - 1) < 10.0**-digits


@pytest.mark.parametrize(
    ("density", "support", "members", "n", "expected"),
    [
        ("t*exp(-t*x)/(1 - exp(-t))", UNIT, "[1, 4]", 1, "1.30758582257944736199701580907"),
        ("-t^x/(x*log(1 - t))", "1..oo", "(0, 1/2]", 40, "3.84935707694800060075523825296"),
        ("exp(t*x - 2*cosh(t))*besseli(abs(x), 2)", "-oo..oo", "[-1, 1]", 6, "3.9826119869287176544167240281"),
        ("t*exp(-t*x - 1/t)*besseli(0, 2*sqrt(x))", POSITIVE, "[1, 2]", 4, "1.85229274806777367098249185705"),
    ],
    ids=["truncated exponential", "logarithmic", "Skellam", "Bessel"],
)
def test_one_parameter(density, support, members, n, expected):
    close(shtarkov(Family(density, {"x": support}, {"t": members}), n), expected)


@pytest.mark.parametrize(
    ("declared", "prefix", "steps", "expected"),
    [
        (HURDLE, [2], 1, "0.511618935735423045372556133264"),
        (HURDLE, [2], 3, "0.845201209828387311633314495926"),
        ((*INFLATED, {"w": UNIT, "t": POSITIVE}), [0] + [2, 3] * 6, 1, "2.57183456255586163551344249981e-9"),
        ((*INFLATED, {"w": UNIT, "t": POSITIVE}), [0, 4] + [1, 2, 3] * 3 + [1], 3, "8.74676739457908496308166e-9"),
    ],
    ids=["hurdle", "hurdle ahead", "thirteen positive counts", "inflated ahead"],
)
@pytest.mark.slow
def test_a_mass_at_zero(declared, prefix, steps, expected):
    close(shtarkov(Family(*declared), len(prefix) + steps, prefix), expected)


def test_a_lopsided_skellam():
    """From SciPy's Bessel functions, with the largest likelihood on a grid."""
    density = "exp(t*x - 2*exp(t) - exp(-t))*2^(x/2)*besseli(abs(x), 2*sqrt(2))"
    close(shtarkov(Family(density, {"x": "-oo..oo"}, {"t": "[-1, 1]"}), 2), "3.09685787", 7)


def test_a_coordinate_whose_convolution_has_no_bound():
    """From NumPy's convolution of each coordinate, with the largest likelihood on a grid."""
    density = "a^x/x^2/polylog(2, a)*b^y*exp(-b)/y!"
    pair = Family(density, {"x": "1..oo", "y": COUNTS}, {"a": "[1/4, 1/2]", "b": "(0, 1]"})
    close(shtarkov(pair, 2), "2.226704", 4)


def test_independent_coordinates_multiply():
    def poisson(top, n):
        best = (min(mpmath.mpf(s) / n, top) * n for s in range(200))
        return mpmath.fsum(mean**s * mpmath.exp(-mean) / mpmath.factorial(s) for s, mean in enumerate(best))

    pair = Family("a^x*b^y*exp(-a - b)/(x!*y!)", {"x": COUNTS, "y": COUNTS}, {"a": "(0, 2]", "b": "(0, 3]"})
    with mpmath.workdps(30):
        close(shtarkov(pair, 10), poisson(2, 10) * poisson(3, 10))


@pytest.mark.parametrize("n", [3, 30])
@pytest.mark.slow
def test_a_gaussian_in_a_box(n):
    """With the mean on a wall, the two half spaces together are all samples of a family with a known mean."""

    def radial(dimension):
        def weighted(q):
            variance = min(max(q / n, 1), 4)
            return q ** (dimension / 2 - 1) * mpmath.exp(-q / variance / 2) / (2 * mpmath.pi * variance) ** (n / 2)

        total = mpmath.quad(weighted, [0, n / 2, n, 2 * n, 4 * n, 8 * n, 16 * n, mpmath.inf])
        return total * mpmath.pi ** (dimension / 2) / mpmath.gamma(dimension / 2)

    box = Family("exp(-(x - m)^2/(2*s^2))/(s*sqrt(2*pi))", {"x": LINE}, {"m": "[-1, 1]", "s": "[1, 2]"})
    with mpmath.workdps(30):
        close(shtarkov(box, n), radial(n) + 2 * mpmath.sqrt(n) * radial(n - 1), 18)


@pytest.mark.parametrize(("a", "b"), [(R(1, 2), R(1, 2)), (R(29, 2), R(3, 2)), (4, R(1, 2)), (R(5, 2), 3)])
def test_incomplete_integrals_at_half_orders(a, b):
    with mpmath.workdps(40):
        close(sp.betainc(a, b, R(1, 8), R(3, 4)), mpmath.betainc(a, b, 0.125, 0.75))
        close(LowerGamma(a, R(7, 4)), mpmath.gammainc(a, 0, 1.75))
    with pytest.raises(UnableError, match="half an integer"):
        enclose(sp.betainc(R(1, 3), b, 0, R(1, 2)))


@pytest.mark.parametrize(
    "declared",
    [
        ("b^a*x^(a - 1)*exp(-b*x)/gamma(a)", {"x": POSITIVE}, {"a": POSITIVE, "b": POSITIVE}),
        ("x^(a - 1)*(1 - x)^(b - 1)/beta(a, b)", {"x": UNIT}, {"a": POSITIVE, "b": POSITIVE}),
        ("sqrt(2/pi)*exp(-(x - t)^2/2)/(erf((1 - t)/sqrt(2)) + erf(t/sqrt(2)))", {"x": UNIT}, {"t": LINE}),
    ],
    ids=["gamma", "beta", "truncated Gaussian"],
)
def test_members_that_drift_apart_have_no_normalizer(declared):
    assert shtarkov(Family(*declared), 5) is sp.oo


def test_a_short_range_with_long_ends_is_analysed_at_once():
    """M is the likelihood at the upper end, except for counts below the means, which are near 2.6."""
    narrow = Family("t^x/(x!*(exp(t) - 1))", {"x": "1..oo"}, {"t": "(2.3311, 2.3357)"})
    low, high = (sum(t**x / mpmath.factorial(x) for x in (1, 2)) / mpmath.expm1(t) for t in (2.3311, 2.3357))
    close(shtarkov(narrow, 1), 1 + low - high, 13)


def test_a_switch_stays_inside_its_own_sum():
    i, j = sp.symbols("i j", integer=True)
    below = CertifiedSum(sp.Piecewise((1, j < i), (0, True)), (j, 0, 9))
    assert enclose(CertifiedSum(i * below, (i, 0, 4))) == 30


def test_a_bounded_poisson_rate_with_counts_in_the_thousands():
    rates = Family("exp(-t)*t^x/x!", {"x": COUNTS}, {"t": "[1000, 1500]"})
    with mpmath.workdps(40):
        masses = [
            mpmath.gammainc(s + 0.5, 1000 * n, 1500 * n) / n ** mpmath.mpf(s + 0.5) for s, n in ((4430, 3), (2950, 2))
        ]
        close(Bayes(rates).prob([1480], given=[1500, 1450]), masses[0] / masses[1] / mpmath.factorial(1480))


@pytest.mark.parametrize(("means", "expected"), [(LINE, "0.999349"), ("[-1, 1]", "0.754380")])
def test_a_floor_on_the_variance_after_a_prefix_with_no_spread(means, expected):
    family = Family("exp(-(x - m)^2/(2*v))/sqrt(2*pi*v)", {"x": LINE}, {"m": means, "v": "[1, oo)"})
    close(shtarkov(family, 3, [1]), expected, 6)
