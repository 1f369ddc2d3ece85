"""NML where the estimate is a quantile or an extreme outcome."""

import mpmath
import pytest
import sympy as sp
from hypothesis import given, settings
from hypothesis import strategies as st

from snmlsym import SNML, Family, shtarkov, verify
from snmlsym.errors import UnableError
from snmlsym.model.pivots import pivot_of

R, LINE, POSITIVE = sp.Rational, "(-oo, oo)", "(0, oo)"
HALVES = [-mpmath.inf, 0], [0, mpmath.inf]
LAPLACE = "exp(-abs(x - t))/2", {"x": LINE}
SKEWED = "Piecewise((2*exp(t - x)/3, x >= t), (2*exp(2*(x - t))/3, True))", {"x": LINE}


@pytest.mark.parametrize("n", [2, 7, 40])
def test_a_bounded_location(n):
    """The walls share a mass of 1. Between them, any outcome may be the estimate, with a share of the rest below."""
    assert shtarkov(Family(*LAPLACE, {"t": "[-1, 1]"}), n) == 1 + 2 * n * sp.binomial(n - 1, n // 2) / 2**n
    assert shtarkov(Family("2*exp(2*(t - x))", {"x": "[t, oo)"}, {"t": "[0, 3]"}), n) == 1 + 6 * n
    assert sp.expand(shtarkov(Family("1/t", {"x": "(0, t)"}, {"t": "[1, 5]"}), n)) == 1 + n * sp.log(5)
    assert shtarkov(Family("1", {"x": "(t, t + 1)"}, {"t": "[0, 2]"}), n) == 1 + 2 * n


def test_a_change_of_the_outcome_brings_only_the_prefix_s_jacobian():
    logarithmic = Family("exp(-abs(log(x) - t))/(2*x)", {"x": POSITIVE}, {"t": "[-1, 1]"})
    expected = shtarkov(Family(*LAPLACE, {"t": "[-1, 1]"}), 14, [0, sp.log(2)]) / 2
    assert float(shtarkov(logarithmic, 14, [1, 2])) == pytest.approx(float(expected), rel=1e-14)


@settings(max_examples=8, deadline=None, derandomize=True, database=None)
@given(st.lists(st.integers(-3, 4), max_size=5))
def test_a_quantile_against_the_best_of_all_kinks(prefix):
    def best(*sample):
        places = [min(max(x, -1), 2) for x in sample]
        return max(mpmath.fprod(2 / 3 * mpmath.exp(min(t - x, 2 * (x - t))) for x in sample) for t in places)

    family = Family(*SKEWED, {"t": "[-1, 2]"})
    expected = mpmath.quad(lambda x: best(*prefix, x), [-40, *range(-8, 9), 50], method="gauss-legendre")
    assert float(shtarkov(family, len(prefix) + 1, prefix)) == pytest.approx(expected, rel=1e-9)
    assert float(family.max_likelihood([*prefix, 1])) == pytest.approx(best(*prefix, 1))


@pytest.mark.parametrize(
    ("density", "support", "parameters", "n", "expected"),
    [
        ("a*k^a/x^(a + 1)", "(k, oo)", {"k": "[1, 2]", "a": "[2, 4]"}, 3, 10.818940990656904372),
        ("1/(b - a)", "(a, b)", {"a": "[0, 1]", "b": "[2, 3]"}, 5, 13.685113254635071643),
        ("1/m", "1..m", {"m": "1..6"}, 9, sum(1 - (1 - 1 / m) ** 9 for m in range(1, 7))),
    ],
    ids=["Pareto", "interval", "tanks"],
)
def test_further_supports_that_move(density, support, parameters, n, expected):
    """The first two are from mpmath's double integrals over the extremes and the sum."""
    assert float(shtarkov(Family(density, {"x": support}, parameters), n)) == pytest.approx(expected, rel=1e-14)


def test_outcomes_on_an_end_that_the_point_only_nears():
    """The likelihood is 1/t**n for the uniform. With the kink it is 1/4 for t < 1, and 1/(8t) with a second 0."""
    assert Family("1/t", {"x": "[0, t]"}, {"t": POSITIVE}).max_likelihood([0, 0]) is sp.oo
    assert Family("1/(1 - t)", {"x": "[t, 1]"}, {"t": "[0, 1)"}).max_likelihood([1]) is sp.oo
    kinked = Family("Piecewise((1/(2*t), x < t), (t/(2*x^2), True))", {"x": "[0, oo)"}, {"t": POSITIVE})
    assert [kinked.max_likelihood(xs) for xs in ([0, 1], [0, 0, 1], [0, 1, 2])] == [R(1, 4), sp.oo, R(1, 32)]
    with pytest.raises(UnableError, match="end of the support"):
        shtarkov(kinked, 2, [0])


def test_a_spike_on_a_fixed_end_moves_the_estimate():
    spiked = Family("Piecewise((t^3, Eq(x, 0)), (1/t, True))", {"x": "[0, t]"}, {"t": "[1, 5]"})
    assert spiked.max_likelihood([0, 2]) == 5**3 / sp.Integer(5)


def test_a_prefix_on_the_wall_leaves_one_member():
    assert shtarkov(Family("exp(t - x)", {"x": "[t, oo)"}, {"t": "[0, 3]"}), 4, [0]) == 1


@pytest.mark.parametrize(
    "density",
    [
        "Piecewise((3, Eq(x, t)), (exp(-abs(x - t))/2, True))",
        "Piecewise((3, Eq(x, t + 1)), (exp(-abs(x - t))/2, True))",
        "Piecewise((exp(t - x)/4, x >= t), (3*exp(x - t)/4, True))",
        "(1 + abs(x - t))*exp(-abs(x - t))/4",
    ],
    ids=["spike", "spike aside", "jump", "bent"],
)
def test_no_rank_is_assumed_where_none_is_best(density):
    assert pivot_of(Family(density, {"x": LINE}, {"t": LINE}).model) is None


@pytest.mark.slow
def test_a_median_is_refuted_after_a_long_prefix(initials):
    """After an even number of outcomes, the step ratio is 1 plus half the gap in the middle."""
    laplace, prefix = Family(*LAPLACE, {"t": LINE}), [-1.9, 1.1, -1.6, 0.35, -1.4, 1.5]
    assert shtarkov(laplace, 7, prefix) / laplace.max_likelihood(prefix) == 1 + R(175, 200)
    assert initials(verify(laplace, given=prefix)) == "rrirrr"


def test_a_symbolic_horizon_where_only_the_ends_move():
    n = sp.Symbol("n")
    assert sp.expand(shtarkov(Family("3*x^2/t^3", {"x": "[0, t]"}, {"t": "[1, 2]"}), n)) == 1 + 3 * n * sp.log(2)
    value = shtarkov(Family("1/t", {"x": "(0, t)"}, {"t": "[1, 5]"}), n, [2])
    assert [value.subs(n, length) for length in (1, 2, 9)] == [R(1, 2) + R(3, 10) * steps for steps in (0, 1, 8)]
    with pytest.raises(UnableError, match="Give the horizon as a number"):
        shtarkov(Family(*LAPLACE, {"t": "[-1, 1]"}), n)


def test_a_witness_goes_on_until_the_estimate_leaves_its_wall(initials):
    report = verify(Family(*LAPLACE, {"t": "[0, 1]"}), given=range(3, 10))
    assert initials(report) == "rrirrr"
    assert report["a"].witness.prefix[:7] == tuple(range(3, 10)) and len(report["a"].witness.prefix) > 12


@pytest.mark.parametrize("level", ["9/10", "1/20"])
@pytest.mark.slow
def test_an_extreme_quantile_is_refuted(level):
    """After a short prefix the estimate is the largest or the least outcome, as if the support moved."""
    loss = f"Max({level}*(x - t), (1 - {level})*(t - x))"
    report = verify(Family(f"{level}*(1 - {level})*exp(-{loss})", {"x": LINE}, {"t": LINE}), timeout=None)
    assert {report[statement].status for statement in "abdef"} == {"refuted"}


def test_nested_supports_of_a_vector():
    """The larger coordinate in a square has the density 2z / t², and given it the point has one of 1 / 2z."""
    square = Family("1/t^2", {"x": "(0, t)", "y": "(0, t)"}, {"t": "[1, 4]"})
    triangle = Family("2*t^2", {"x": "(0, 1/t)", "y": "(0, x)"}, {"t": "[1/4, 1]"})
    larger = Family("2*z/t^2", {"z": "(0, t)"}, {"t": "[1, 4]"})
    assert sp.expand_log(shtarkov(square, 6) - shtarkov(larger, 6), factor=True) == 0
    for z in R(1, 2), 2:
        assert shtarkov(square, 6, [(R(1, 3), z)]) == shtarkov(larger, 6, [z]) / (2 * z)
        assert shtarkov(triangle, 6, [(z, R(1, 3))]) == shtarkov(larger, 6, [z]) / z


def test_two_times_with_one_start_and_one_scale(initials):
    """M is (n/(e S))^(2n) for the sum S of the times beyond the least. A first time below the start moves that."""
    times = Family("exp(-(x + y - 2*m)/s)/s^2", {"x": "(m, oo)", "y": "(m, oo)"}, {"m": LINE, "s": POSITIVE})
    assert initials(verify(times)) == "ppiipi"

    def best(x, y):
        return (4 / mpmath.e / (1 + x + y - 4 * min(x, 0))) ** 4

    with mpmath.workdps(10):
        parts = (mpmath.quad(lambda x, gap: best(x, x + gap), ends, [0, mpmath.inf]) for ends in HALVES)
        assert float(shtarkov(times, 2, [(0, 1)])) == pytest.approx(float(2 * sum(parts)), rel=1e-7)


@pytest.mark.parametrize("density", ["r*exp(-r*x)/(1 - exp(-r*c))", "exp(-x/r)/r/(1 - exp(-c/r))"])
@pytest.mark.slow_after(1)
def test_an_exponential_family_cut_off_at_an_unknown_point(density, assert_close):
    """From mpmath, with the cut at the largest outcome and the score's root for the rate, or else a rate of 0."""
    cut = Family(density, {"x": "(0, c)"}, {"r": POSITIVE, "c": POSITIVE})
    assert_close(SNML(cut).prob([4], given=[2, 3, 5]), 0.149080809447998)


@pytest.mark.slow
def test_a_pareto_family_cut_off_at_an_unknown_point(initials):
    cut = Family("a/x^(a + 1)/(1 - c^-a)", {"x": "(1, c)"}, {"a": POSITIVE, "c": "(1, oo)"})
    assert initials(verify(cut)) == "rriiri"
