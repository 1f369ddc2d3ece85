"""Refutations whose outcome is a pair, or whose estimate needs more than one equation, against mpmath."""

import pytest
from mpmath import MPContext

from snmlsym import SNML, Bayes, Family, shtarkov, verify
from snmlsym.balls import has_nested_ranges
from snmlsym.search.coordinates import coordinates

mp = MPContext()
mp.dps = 25
P, R, U, N = "(0, oo)", "(-oo, oo)", "(0, 1)", "0..oo"
GAUSSIAN = "exp(-(y - m)^2/2)/sqrt(2*pi)"


@pytest.mark.parametrize(
    "density, support, parameters, verdicts",
    [
        ("exp(-(x - m*s)^2/2)/(2*sqrt(2*pi))", {"s": "{-1, 1}", "x": R}, {"m": R}, "pppppp"),
        ("l^2*exp(-l*(x + y))", {"x": P, "y": P}, {"l": "(0, 2]"}, "rrrrrr"),
        (f"l^n/(n!*(exp(l) - 1))*{GAUSSIAN}", {"n": "1..oo", "y": R}, {"l": P, "m": R}, "rrrrrr"),
        ("b*exp(-b*t - l*t)*(l*t)^n/n!", {"t": P, "n": N}, {"b": P, "l": P}, "rrrrrr"),
    ],
)
def test_verdicts(density, support, parameters, verdicts, initials):
    assert initials(verify(Family(density, support, parameters))) == verdicts


def test_independent_coordinates_are_predicted_apart(assert_close):
    def best(total, count):
        rate = mp.findroot(lambda v: 1 / (1 - mp.exp(-v)) - 1 / v - total / count, 1)
        return (rate / mp.expm1(rate)) ** count * mp.exp(rate * total)

    def step(past, outcome):
        return best(past + outcome, 3) / mp.quad(lambda u: best(past + u, 3), [0, 1], method="gauss-legendre")

    family = Family("a*b*exp(a*x + b*y)/((exp(a) - 1)*(exp(b) - 1))", {"x": U, "y": U}, {"a": R, "b": R})
    expected = step(mp.mpf("1.625"), mp.mpf("0.5")) * step(mp.mpf("1.75"), mp.mpf("0.25"))
    assert_close(SNML(family).prob([(0.5, 0.25)], [(0.75, 0.875), (0.875, 0.875)]), expected)


def test_a_gamma_time_with_its_count(assert_close):
    """For each count, the next time integrates to a beta function."""

    def weight(n):
        return (n + 2) ** (n + 2) * mp.exp(-n) / mp.factorial(n)

    family = Family("b*exp(-b*t - l*t)*(l*t)^n/n!", {"t": P, "n": N}, {"b": P, "l": P})
    total = mp.fsum(weight(mp.mpf(n)) * mp.beta(n + 1, 14) for n in range(300)) / 12**14
    assert_close(SNML(family).prob([(1, 3)], [(1, 2), *[(1, 0)] * 11]), weight(mp.mpf(3)) / 13**18 / total)


def test_an_estimate_that_takes_a_resultant(assert_close):
    """The difference of two geometric counts, whose estimate is due to Kozubowski and Inusah (2006)."""

    def best(up, down, count):
        root = mp.sqrt(1 + 4 * mp.mpf(up) * down / count**2)
        p, q = ((2 * mp.mpf(part) / count + root - 1) / (2 * mp.mpf(part) / count + root + 1) for part in (up, down))
        scores = mp.diff(lambda v: count * mp.log((1 - v) / (1 - v * q)) + up * mp.log(v), p)
        assert abs(scores) < 1e-10 * (1 + up)
        return ((1 - p) * (1 - q) / (1 - p * q)) ** count * p**up * q**down

    density = "(1 - p)*(1 - q)/(1 - p*q)*Piecewise((p^x, x >= 0), (q^(-x), True))"
    family, given = Family(density, {"x": "Z"}, {"p": U, "q": U}), [1, -2, *[0] * 10]
    total = best(1, 2, 13) + mp.fsum(best(1 + k, 2, 13) + best(1, 2 + k, 13) for k in range(1, 400))
    assert_close(SNML(family).prob([3], given), best(4, 2, 13) / total)


def test_polar_coordinates_keep_the_family(assert_close):
    plane = Family("exp(a*cos(x) + b*sin(x))/(2*pi*besseli(0, sqrt(a^2 + b^2)))", {"x": "[0, 2*pi)"}, {"a": R, "b": R})
    length = abs(mp.expj(1) + mp.expj(3)) / 2
    k = mp.findroot(lambda v: mp.besseli(1, v) / mp.besseli(0, v) - length, 1)
    assert_close(plane.max_likelihood([1, 3]), (mp.exp(k * length) / (2 * mp.pi * mp.besseli(0, k))) ** 2)


def test_a_logarithm_of_a_modulus_leaves_no_kink_in_the_information(assert_close):
    family = Family("t^2*exp(t*x)*(1 - abs(x))/(2*(cosh(t) - 1))", {"x": "(-1, 1)"}, {"t": R})
    expected = mp.diff(lambda t: mp.log((mp.cosh(t) - 1) / t**2), -2, 2)
    assert_close(family.fisher_information.subs(*family.parameters, -2), expected)


def test_a_moving_pole_leaves_no_carrier(initials):
    report = verify(Family("2*s^2/(s + x)^3", {"x": P}, {"s": P}))
    assert (initials(report), report["exponential"].status) == ("rrirrr", "refuted")


def test_many_coordinates_cost_one_integral_over_their_statistic(initials, assert_close):
    def best(total, count):
        variance = max(total / count, 1)
        return mp.exp(-total / (2 * variance)) / (2 * mp.pi * variance) ** (mp.mpf(count) / 2)

    names = "vwxyz"
    family = Family(f"exp(-({'^2 + '.join(names)}^2)/(2*s))/(2*pi*s)^(5/2)", dict.fromkeys(names, R), {"s": "(1, oo)"})
    total = mp.quad(lambda r: best(1 + r**2, 10) * 8 * mp.pi**2 * r**4 / 3, [0, 3, 10, mp.inf])
    assert initials(verify(family)) == "rrrrrr"
    assert_close(SNML(family).prob([(1, 1, 0, 0, 0)], [(0, 0, 0, 0, 1)]), best(mp.mpf(3), 10) / total)


def test_one_estimate_on_the_boundary_and_one_without_a_formula(assert_close):
    def positives(total, count):
        rate = mp.findroot(lambda v: v / (1 - mp.exp(-v)) - mp.mpf(total) / count, mp.mpf(total) / count)
        return rate**total / mp.expm1(rate) ** count

    hurdle = Family("Piecewise((w, x = 0), ((1 - w)*l^x/(x!*(exp(l) - 1)), True))", {"x": N}, {"w": U, "l": P})
    zero = positives(6, 3) * 27 / 256
    total = zero + mp.fsum(positives(6 + k, 4) / mp.factorial(k) for k in range(1, 90))
    assert_close(SNML(hurdle).prob([0], [1, 2, 3]), zero / total)


def test_a_bessel_argument_becomes_a_parameter(assert_close):
    family = Family("exp(-a*x - b/x)/(2*x*besselk(0, 2*sqrt(a*b)))", {"x": P}, {"a": P, "b": P})

    def likelihood(a, b):
        return mp.exp(-5 * a - 5 * b / 4) / (16 * mp.besselk(0, 2 * mp.sqrt(a * b)) ** 2)

    w = mp.findroot(lambda v: mp.besselk(1, v) / mp.besselk(0, v) - 1.25, 2)
    assert [step.rule for step in coordinates(family.model)[0]] == ["trade"]
    assert_close(family.max_likelihood([1, 4]), likelihood(w / 4, w))


def test_scores_whose_product_has_no_mean():
    """The information is diag(1/a, a + a²). The value is mpmath's integral over a, with the Gaussian one over b."""
    family = Family("exp(-a)*a^x/x!*exp(-(y - b*x)^2/2)/sqrt(2*pi)", {"x": N, "y": R}, {"a": P, "b": R})
    assert float(Bayes(family).prob([(1, 1)], [(1, 0), (2, 1)])) == pytest.approx(0.078132093384951849, rel=1e-14)


@pytest.mark.slow
def test_ordered_variances():
    """The value is mpmath's double integral of the likelihood at the pooled or separate estimates."""
    density = "exp(-x^2/(2*a) - y^2/(2*b))/(2*pi*sqrt(a*b))"
    family = Family(density, {"x": R, "y": R}, {"a": P, "b": P}, where="a <= b")
    assert float(shtarkov(family, 2, [(1, 2)])) == pytest.approx(0.061727664857610899, rel=1e-14)


@pytest.mark.slow
def test_an_inner_integral_is_closed():
    """At a given x, the residual sum of squares is a quadratic in y, to the power -3/2."""
    family = Family("exp(-x^2/2 - (y - r*x)^2/(2*v))/(2*pi*sqrt(v))", {"x": R, "y": R}, {"r": R, "v": P})
    expected = (
        3
        * mp.sqrt(15)
        / (4 * mp.pi**3 * mp.e**4)
        * mp.quad(lambda x: mp.sqrt(5 + x * x) * mp.exp(-x * x / 2), [-mp.inf, 0, mp.inf])
    )
    value = shtarkov(family, 3, [(1, 0), (2, 1)])
    assert not has_nested_ranges(value) and float(value) == pytest.approx(float(expected), rel=1e-14)
