"""Parameter sets that are lists of points, or have gaps."""

from itertools import pairwise

import mpmath
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from snmlsym import SNML, Family, shtarkov, verify

LINE, POSITIVE = "(-oo, oo)", "(0, oo)"


@pytest.mark.parametrize(
    ("density", "support", "members", "expected"),
    [
        ("exp(-abs(x - t))/2", LINE, "{0, 1, 3}", "rrriri"),
        ("1/(pi*(1 + (x - t)^2))", LINE, "{-1, 1}", "rrriri"),
        ("1/t", "(0, t)", "{1, 2, 4}", "rriiri"),
        ("binomial(t, x)/2^t", "0..t", "1..6", "rriiri"),
        ("binomial(t, x)*binomial(10 - t, 3 - x)/120", "0..3", "3..7", "rrriri"),
        ("exp(-t)*t^x/x!", "0..oo", "1..5", "rrriri"),
        ("t*exp(-t*x)", "(0, oo)", "{2, 3}", "rrriri"),  # from here on, one member is the best for all plain outcomes
        ("t/x^(t + 1)", "(1, oo)", "{3, 5}", "rrriri"),
        ("exp(-(x - t)^2/2)/sqrt(2*pi)", LINE, "{100, 101}", "rrriri"),
        ("1/t", "(0, t)", "{100, 101}", "rriiri"),
    ],
)
@pytest.mark.slow_after(4)
def test_verdicts(density, support, members, expected, initials):
    assert initials(verify(Family(density, {"x": support}, {"t": members}))) == expected


@settings(max_examples=4, deadline=None, derandomize=True, database=None)
@given(st.sets(st.integers(-5, 5), min_size=2, max_size=5), st.integers(2, 40))
def test_gaussian_means_on_a_list(means, n):
    """Each gap adds the distance in variation between its two ends."""
    family = Family("exp(-(x - t)^2/2)/sqrt(2*pi)", {"x": LINE}, {"t": means})
    expected = 1 + sum(mpmath.erf((b - a) * mpmath.sqrt(n / 8)) for a, b in pairwise(sorted(means)))
    assert float(shtarkov(family, n)) == pytest.approx(float(expected), rel=1e-13)


@pytest.mark.parametrize(
    ("density", "support", "members", "expected"),
    [
        ("1/t", "(0, t)", "[1000, 1001]", "rriiri"),
        ("1/t", "(0, t)", "(2, 3) U (5, oo)", "rriiri"),
        ("1", "(t, t + 1)", "[0, 3]", "rriiri"),
        ("1000", "(t, t + 1/1000)", LINE, "rriiri"),
        ("t*exp(-t*x)", "(0, oo)", "(0, 0.01] U [100, oo)", "rrrrrr"),
    ],
)
def test_ranges_on_which_plain_outcomes_show_nothing(density, support, members, expected, initials):
    assert initials(verify(Family(density, {"x": support}, {"t": members}))) == expected


def test_a_range_with_a_gap(assert_close):
    family = Family("exp(-(x - t)^2/2)/sqrt(2*pi)", {"x": LINE}, {"t": "[-2, -1] U [1, 2]"})
    assert_close(shtarkov(family, 20), 1 + 2 * mpmath.sqrt(10 / mpmath.pi) + mpmath.erf(mpmath.sqrt(10)))


def test_whole_poisson_rates(assert_close):
    terms = (max(mpmath.exp(-9 * t) * (9 * t) ** s for t in range(1, 5)) / mpmath.factorial(s) for s in range(150))
    assert_close(shtarkov(Family("exp(-t)*t^x/x!", {"x": "0..oo"}, {"t": "1..4"}), 9), mpmath.fsum(terms))


def test_two_logarithmic_series(assert_close):
    def sums(t):
        masses = [0, *(-(t**x) / (x * mpmath.log(1 - t)) for x in range(1, 90))]
        total = masses
        for _ in range(9):
            total = [mpmath.fdot(total[: s + 1], masses[s::-1]) for s in range(90)]
        return total

    low, high = sums(mpmath.mpf(1) / 4), sums(mpmath.mpf(1) / 2)
    family = Family("-t^x/(x*log(1 - t))", {"x": "1..oo"}, {"t": "{1/4, 1/2}"})
    assert_close(shtarkov(family, 10), 1 + sum(max(a - b, 0) for a, b in zip(low, high, strict=True)))


def test_an_erlang_shape_with_its_rate():
    def best(x):
        return max((3 * k / (3 + x) / mpmath.e) ** (3 * k) * (2 * x) ** (k - 1) / mpmath.gamma(k) ** 3 for k in (1, 2))

    kinks = [mpmath.findroot(lambda x: 6**6 * 2 * x - 27 * (mpmath.e * (3 + x)) ** 3, start) for start in (0.1, 9)]
    family = Family("r^k*x^(k - 1)*exp(-r*x)/gamma(k)", {"x": POSITIVE}, {"k": "1..2", "r": POSITIVE})
    expected = best(mpmath.mpf(3)) / mpmath.quad(best, [0, *kinks, mpmath.inf])
    assert float(SNML(family).prob([3], given=[1, 2])) == pytest.approx(float(expected), rel=1e-12)


@pytest.mark.parametrize(("where", "members"), [("t^2 >= 4", "{-3, -2, 2, 3}"), ("t != 0", "{-3, -2, -1, 1, 2, 3}")])
def test_a_constraint_picks_from_a_run(where, members):
    gaussian = "exp(-(x - t)^2/2)/sqrt(2*pi)", {"x": LINE}
    assert shtarkov(Family(*gaussian, {"t": "-3..3"}, where=where), 2) == shtarkov(Family(*gaussian, {"t": members}), 2)


@pytest.mark.parametrize(
    ("ends", "where", "least"), [("a..oo", [], 1), ("-oo..oo", "a <= b", 1), ("-oo..oo", "a < b", 2)]
)
def test_two_whole_ends_in_order(ends, where, least):
    """After 0 and 3, an outcome at a distance d outside gives M = 1 / (4 + d)³."""
    tanks = Family("1/(b - a + 1)", {"x": "a..b"}, {"a": "-oo..oo", "b": ends}, where=where or True)
    assert tanks.max_likelihood([2, 2]) * least**2 == 1
    assert float(shtarkov(tanks, 3, [0, 3])) == pytest.approx(4 / 4**3 + 2 * mpmath.zeta(3, 5))


@pytest.mark.parametrize(
    ("parameters", "where"),
    [
        ({"a": "0..oo", "b": "1..5"}, "a <= b"),
        ({"b": "1..5", "a": "1..oo"}, "a < b"),
        ({"a": "-oo..oo", "b": "-oo..oo"}, ["a < b", "b < a + 2"]),
    ],
)
def test_constraints_that_leave_one_value_or_none_in_places(parameters, where):
    assert Family("1/(b - a + 1)", {"x": "a..b"}, parameters, where=where).max_likelihood([2, 3]) * 4 == 1
