"""NML several steps before its horizon, through the distribution of the statistic.

The expected digits come from mpmath: bisection on the score equation inside `quad` or a sum. The weights were the laws
of Irwin-Hall and Meixner, Stirling numbers, a Fourier integral, and exact power series.
"""

import mpmath
import pytest
import sympy as sp

from snmlsym import NML, Family, enclose, shtarkov
from snmlsym.balls import CountConvolution, DensityConvolution, GumbelConvolution, precision
from snmlsym.errors import InputError, LimitError, UnableError
from snmlsym.exact import Region
from snmlsym.families.convolutions import convolved
from snmlsym.families.saddles import saddle_weight
from snmlsym.search.analysis import analysis, likelihood
from snmlsym.search.integration import closed

R, s = sp.Rational, sp.Symbol("s", real=True)
LINE, POSITIVE, UNIT = "(-oo, oo)", "(0, oo)", "(0, 1)"
FAMILIES = {
    "truncated exponential": ("t*exp(t*x)/(exp(t) - 1)", UNIT, LINE),
    "continuous bernoulli": ("2*atanh(1 - 2*t)/(1 - 2*t)*t^x*(1 - t)^(1 - x)", UNIT, UNIT),
    "sphere": ("t*exp(t*x)/(2*sinh(t))", "(-1, 1)", POSITIVE),
    "hyperbolic secant": ("cos(t)*exp(t*x)/(2*cosh(pi*x/2))", LINE, "(-pi/2, pi/2)"),
    "gamma shape": ("x^(t - 1)*exp(-x)/gamma(t)", POSITIVE, POSITIVE),
    "half-line gaussian": ("2*exp(-(x - t)^2/2)/sqrt(2*pi)/(1 + erf(t/sqrt(2)))", POSITIVE, LINE),
    "unit gaussian": ("sqrt(2/pi)*exp(-(x - t)^2/2)/(erf((1 - t)/sqrt(2)) + erf(t/sqrt(2)))", UNIT, LINE),
    "truncated poisson": ("t^x/((exp(t) - 1)*x!)", "1..oo", POSITIVE),
    "bessel": ("t^(2*x)/(x!^2*besseli(0, 2*t))", "0..oo", POSITIVE),
    "logarithmic": ("-t^x/(x*log(1 - t))", "1..oo", UNIT),
    "von mises": ("exp(t*cos(x))/(2*pi*besseli(0, t))", "(-pi, pi)", POSITIVE),
    "beta": ("t*(t + 1)*x^(t - 1)*(1 - x)", UNIT, POSITIVE),
    "laplace": ("(1 - t^2)/2*exp(t*x - abs(x))", LINE, "(-1, 1)"),
    "truncated pascal": ("(x + 1)*t^x*(1 - t)^2/(t*(2 - t))", "1..oo", UNIT),
    "truncated polya": ("gamma(x + 1/2)/(sqrt(pi)*x!)*t^x/((1 - t)^(-1/2) - 1)", "1..oo", UNIT),
    "ressel": ("x^x*t^(x + 1)*exp(-t*x)/gamma(x + 2)", POSITIVE, "(1, oo)"),
    "nig": ("besselk(1, sqrt(1 + x^2))/(pi*sqrt(1 + x^2))*exp(sqrt(1 - t^2) + t*x)", LINE, "(-1, 1)"),
    "shifted nig": (
        "6*besselk(1, 3*sqrt(4 + (x - 1)^2))/(pi*sqrt(4 + (x - 1)^2))*exp(2*sqrt(9 - (t + 1)^2) + (t + 1)*(x - 1))",
        LINE,
        "(-4, 2)",
    ),
    "odd counts": ("t^(2*x + 1)/((2*x + 1)!*sinh(t))", "0..oo", POSITIVE),
}


def family(name):
    density, support, parameter = FAMILIES[name]
    return Family(density, {"x": support}, {"t": parameter})


def close(value, expected, digits=22):
    with mpmath.workdps(40):
        assert abs(mpmath.mpf(enclose(value, digits + 1).mid()) / mpmath.mpf(expected) - 1) < 10.0**-digits


@pytest.mark.parametrize(
    ("name", "past", "steps", "expected", "digits"),
    [
        ("truncated exponential", R(1, 4), 5, "3.4081606331383077455365797", 22),
        ("sphere", R(1, 2), 5, "1.5947020487302774627672618", 22),
        ("ressel", 1, 3, "0.510586227034785514940150446", 22),
        ("hyperbolic secant", 1, 5, "0.87349053496256778248530707", 22),
        ("nig", 1, 3, "0.621079900067408723912178344", 22),
        ("gamma shape", 2, 5, "0.73905298766237584498392821", 22),
        ("half-line gaussian", 2, 2, "0.693122020451001766116185", 22),
        ("unit gaussian", R(1, 4), 2, "2.51205678621061888933829", 10),
        ("truncated poisson", 2, 5, "0.76613071014194734581148549", 22),
        ("bessel", 1, 5, "1.1339326112006773268907252", 22),
        ("logarithmic", 2, 3, "0.5560211158057005364734842", 6),
    ],
)
@pytest.mark.slow_after(3)
def test_normalizers(name, past, steps, expected, digits):
    close(shtarkov(family(name), steps + 1, given=[past]), expected, digits)


@pytest.mark.parametrize(
    "name",
    [
        *("continuous bernoulli", "beta", "laplace", "shifted nig"),
        *("truncated pascal", "truncated polya", "logarithmic", "odd counts"),
    ],
)
def test_the_law_of_the_sum_has_mass_one(name):
    found = family(name)._likelihood
    at = {found.model.theta[0]: R(1, 3)}
    tilt, total = sp.exp(found.form.exponent((s,), sp.Integer(3))).xreplace(at), 0
    for _, ((_, lo, hi, _, integer),), weight in convolved(found, R(3), s):
        total += (sp.Sum if integer or lo == hi else sp.Integral)(weight * tilt, (s, lo, hi))
    close(total, 1, 12)


@pytest.mark.parametrize(("name", "horizon"), [("truncated poisson", 3), ("truncated poisson", 4), ("bessel", 4)])
def test_a_prediction_holds_where_every_count_is_the_least(name, horizon):
    least, strategy = int(FAMILIES[name][1][0]), NML(family(name), horizon=horizon)
    (x,) = (prediction := strategy.predict(given=[least])).free_symbols
    with precision(80):
        assert enclose(prediction.subs(x, least), 12).overlaps(enclose(strategy.prob([least], given=[least]), 12))


@pytest.mark.slow
def test_a_mixture_stands_in_for_a_series_that_would_take_too_long():
    """So large a shape is nearly a Gaussian mean, whose normalizer grows like the root of the horizon."""
    with pytest.raises(UnableError, match="too far out"):
        enclose(GumbelConvolution(5, 45), 1300)
    shapes = family("gamma shape")
    ratio = shtarkov(shapes, 6, given=[5000]) / shapes.max_likelihood([5000])
    assert float(ratio) == pytest.approx(6**0.5, rel=1e-4)


def test_a_statistic_that_crosses_its_range_twice():
    """The Maier-Saupe family. The value is from a product rule of Gauss's, in floats."""
    order = Family("exp(t*(3*x^2 - 1)/2)/Integral(exp(t*(3*u^2 - 1)/2), (u, -1, 1))", {"x": "[-1, 1]"}, {"t": LINE})
    assert float(enclose(shtarkov(order, 4, [0.5, 0.75]), 22)) == pytest.approx(0.36144227256753, rel=1e-12)


def test_the_convolutions_alone():
    u = sp.Dummy("u")
    wave, decay = sp.Lambda(u, sp.cos(u)), sp.Lambda(u, sp.exp(-u))
    with mpmath.workdps(40):
        for place in (R(1, 1000), R(7, 3), 16):
            close(
                DensityConvolution(wave, decay, place), (mpmath.sin(place) + mpmath.cos(place) - mpmath.exp(-place)) / 2
            )
        close(DensityConvolution(*[decay] * 5, 3), mpmath.exp(-3) * 81 / 24)
        for k, place in (2, 9), (3, -40), (4, R(5, 2)):
            close(GumbelConvolution(k, place), mpmath.meijerg([[], []], [[0] * k, []], mpmath.exp(place)))
    close(CountConvolution(*[sp.Lambda(u, 1 / sp.factorial(u))] * 3, 40), R(3**40, sp.factorial(40)).evalf(35))
    with pytest.raises(LimitError):
        enclose(DensityConvolution(wave, decay, 1), 100)


def test_a_mixture_needs_the_estimate_to_stay_off_an_end():
    """Two more cosines cannot bring the sum of these three down to 0."""
    free = Family(FAMILIES["von mises"][0], {"x": "(-pi, pi)"}, {"t": LINE})
    assert enclose(shtarkov(family("von mises"), 5, [0, 0.5, 0.5]), 8).overlaps(
        enclose(shtarkov(free, 5, [0, 0.5, 0.5]), 8)
    )


@pytest.mark.parametrize("copies", [R(3, 2), 0, sp.pi])
def test_a_gumbel_convolution_needs_a_whole_number_of_copies(copies):
    with pytest.raises(InputError, match="positive integer"):
        enclose(GumbelConvolution(copies, 0), 5)


GAUSSIAN = "exp(-(x - m)^2/(2*v))/sqrt(2*pi*v)", {"x": LINE}
WALD = "sqrt(v/(2*pi*x^3))*exp(-v*(x - m)^2/(2*m^2*x))", {"x": POSITIVE}


@pytest.mark.parametrize(
    ("declared", "means", "prefix", "steps", "expected", "error"),
    [
        (WALD, POSITIVE, [1, 3], 2, 0.14293096, 1e-6),
        (WALD, POSITIVE, [1, 3], 4, 0.21877, 1e-3),
        (GAUSSIAN, "[0, oo)", [0, 3], 2, 0.0532299, 1e-4),
        (GAUSSIAN, "[0, oo)", [0, 3], 4, 0.07959, 1e-3),
    ],
)
def test_two_statistics(declared, means, prefix, steps, expected, error):
    """Against 2**21 Sobol points over the outcomes themselves."""
    value = shtarkov(Family(*declared, {"m": means, "v": POSITIVE}), len(prefix) + steps, prefix)
    assert float(value) == pytest.approx(expected, rel=error)


@pytest.mark.parametrize("steps", [2, 3, 7])
def test_two_statistics_agree_with_the_step_ratios(steps):
    gaussian = Family(*GAUSSIAN, {"m": LINE, "v": POSITIVE})
    found, prefix = likelihood(analysis(gaussian.model)), [(R(0),), (R(3),)]
    weight = saddle_weight(found, R(steps), Region())
    value = found.over_statistic([weight], prefix, R(steps), Region(), closed)
    assert enclose(value, 15).overlaps(enclose(shtarkov(gaussian, 2 + steps, [0, 3]), 15))


def test_two_statistics_in_either_order():
    """Reciprocals swap the statistics x and 1/x. The prefix brings its Jacobian."""
    density = "sqrt(v/(2*pi*x))*exp(-v*(1 - m*x)^2/(2*m^2*x))"
    value = shtarkov(Family(density, {"x": POSITIVE}, {"m": POSITIVE, "v": POSITIVE}), 4, [1, R(1, 3)])
    assert float(value) == pytest.approx(9 * 0.14293096, rel=1e-6)


@pytest.mark.parametrize(
    ("density", "term"),
    [
        ("(t*x)^(x - 1)*exp(-t*x)/x!", lambda k, s: k * s ** (s - k - 1) / mpmath.factorial(s - k)),
        (
            "binomial(2*x - 2, x - 1)/x*t^(x - 1)/(1 + t)^(2*x - 1)",
            lambda k, s: k / s * mpmath.binomial(2 * s - k - 1, s - 1),
        ),
    ],
    ids=["Borel", "Haight"],
)
def test_counts_with_a_cubic_variance(density, term):
    """The weights are those of Borel-Tanner's and Haight's busy periods that start with k customers."""
    steps, n, carrier = 5, 6, term(1, mpmath.mpf(3))

    def best(s):
        t = 1 - n / (s + 3)
        return t ** (s + 3 - n) * (mpmath.exp(-t * (s + 3)) if "exp" in density else (1 + t) ** (n - 2 * (s + 3)))

    with mpmath.workdps(30):
        expected = carrier * mpmath.nsum(lambda s: term(steps, s) * best(s), [steps, mpmath.inf], method="levin")
    assert float(shtarkov(Family(density, {"x": "1..oo"}, {"t": UNIT}), n, [3])) == pytest.approx(float(expected))


@pytest.mark.parametrize("n", [3, 5, 7])
def test_a_median_many_steps_ahead(n):
    """Any of the n outcomes is the median, with half of the others on each side, and each integrates to 1/2."""
    laplace = Family("exp(-abs(x - t))/2", {"x": LINE}, {"t": LINE})
    assert shtarkov(laplace, n, [R(1, 3)]) == n * sp.binomial(n - 1, n // 2) / 2**n


def test_a_moving_box_many_steps_ahead():
    """M is 1 while the range is below 1. After a range of 1/4, that holds on a volume of 1 + (3/4) k."""
    assert shtarkov(Family("1", {"x": "(t, t + 1)"}, {"t": LINE}), 6, [0, R(1, 4)]) == 4


@pytest.mark.parametrize(
    "declared",
    [
        ("t^x*x^2*(1 - t)^3/(t*(1 + t))", {"x": "1..oo"}, {"t": UNIT}),
        (FAMILIES["gamma shape"][0], {"x": POSITIVE}, {"t": POSITIVE}),
    ],
    ids=["surds", "far out"],
)
def test_after_a_long_prefix_two_steps_are_like_two_single_ones(declared):
    """The step ratio after t outcomes is 1 + 1/(2t), up to a term in 1/t**2."""
    counted, prefix = Family(*declared), [2, 3, 2] * 10
    ratio = shtarkov(counted, 32, prefix) / counted.max_likelihood(prefix)
    assert float(enclose(ratio, 6)) == pytest.approx((32 / 30) ** 0.5, abs=5e-4)


@pytest.mark.slow
def test_a_gamma_shape_with_a_known_mean_to_many_digits():
    """Exact zeros in the series of its tail cost nothing. The integral runs over the logarithm of the outcome."""
    family = Family("t^t*x^(t - 1)*exp(-t*x)/gamma(t)", {"x": POSITIVE}, {"t": POSITIVE})

    def best(u):
        gap = (mpmath.exp(u) - u - mpmath.log(2)) / 2
        t = mpmath.exp(
            mpmath.findroot(lambda v: mpmath.log(v - mpmath.digamma(mpmath.exp(v))) - mpmath.log(gap), -mpmath.log(gap))
        )
        return mpmath.exp(2 * (t * mpmath.log(t) - mpmath.loggamma(t) - t * (gap + 1))) / 2

    expected = mpmath.quad(best, [-mpmath.inf, -3, 0, 3, 40])
    assert float(enclose(shtarkov(family, 2, [2]), 22)) == pytest.approx(float(expected), rel=1e-10)
