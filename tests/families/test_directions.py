"""NML several steps ahead where the statistic has a beta distribution or lies on a sphere, and angles in other units.

The values for two steps are mpmath's integrals of M over the density of the sum: an elliptic integral for two cosines,
an arc in the unit square for two squares, and a triangle for two heights on the sphere. Both directions on the circle
take the trapezoid rule.
"""

import mpmath
import pytest
import sympy as sp
from flint import arb, arb_poly, fmpq
from hypothesis import given, settings
from hypothesis import strategies as st

from snmlsym import NML, SNML, Bayes, Family, enclose, shtarkov, verify
from snmlsym.balls import BetaNormalizer, SphereNormalizer, precision
from snmlsym.balls.betas import Beta, expected
from snmlsym.balls.rules import Panel
from snmlsym.errors import CheckError, NormalizationError, UnableError
from snmlsym.exact import Region
from snmlsym.families.mixed import by_mixture
from snmlsym.families.spheres import sphere
from snmlsym.logic import Step
from snmlsym.logic.checker import replay

R, POSITIVE, TURN = sp.Rational, "(0, oo)", "(-pi, pi)"
CONCENTRATION = "exp(t*cos(x))/(2*pi*besseli(0, t))", {"x": TURN}
CIRCLE = "exp(k*cos(x - m))/(2*pi*besseli(0, k))", {"x": TURN}
SPHERE = (
    "k*sin(x)*exp(k*(cos(a)*cos(x) + sin(a)*sin(x)*cos(y - b)))/(4*pi*sinh(k))",
    {"x": "(0, pi)", "y": "(0, 2*pi)"},
)
GLOBE = {"k": POSITIVE, "a": "(0, pi)", "b": "(0, 2*pi)"}
PLACES = [(1, 0.5), (2, 1)]
ON_CIRCLE = "0.08735917144897686975173785061"  # two steps after 0 and 2


def close(value, expected, digits):
    with mpmath.workdps(60):
        assert abs(mpmath.mpf(enclose(value, digits + 1).mid()) / mpmath.mpf(expected) - 1) < 10.0**-digits


@pytest.mark.parametrize(
    ("declared", "members", "prefix", "expected"),
    [
        (CONCENTRATION, POSITIVE, [1, 0.5], "0.113690644633105149904049812551047356512409147"),
        (CONCENTRATION, "[0, 5]", [], "2.06023112765709152091619626040198814384483206"),
        (
            ("exp(-x^2/(2*t^2))/(t*sqrt(2*pi)*erf(1/(t*sqrt(2))))", {"x": "(-1, 1)"}),
            POSITIVE,
            [0.25, 0.5],
            "0.517673982272367170679601844100241822214390431",
        ),
    ],
    ids=["von Mises", "between walls", "truncated Gaussian"],
)
def test_two_steps_with_a_wall(declared, members, prefix, expected):
    close(shtarkov(Family(*declared, {"t": members}), len(prefix) + 2, prefix), expected, 42)


def test_a_wall_that_holds_the_estimate_for_one_step_only():
    """M exceeds the uniform density by little, for the few samples that leave the wall."""
    value = shtarkov(Family(*CONCENTRATION, {"t": POSITIVE}), 5, [3, 3.1]) * (2 * sp.pi) ** 2
    assert 1 < enclose(value, 22) < 1.02


@settings(max_examples=4, deadline=None, derandomize=True, database=None)
@given(st.integers(0, 20), st.integers(1, 30), st.lists(st.integers(1, 9), max_size=3), st.integers(2, 4))
@pytest.mark.slow
def test_a_truncated_exponential_has_the_value_of_its_closed_form_sums(low, width, tenths, steps):
    rates = Family("t*exp(-t*x)/(1 - exp(-t))", {"x": "(0, 1)"}, {"t": sp.Interval.Lopen(R(low, 4), R(low + width, 4))})
    prefix = [R(tenth, 10) for tenth in tenths]
    value = by_mixture(rates._likelihood, [(x,) for x in prefix], steps, Region())
    assert isinstance(value, BetaNormalizer)
    sums = shtarkov(rates, len(prefix) + steps, prefix).replace(BetaNormalizer, lambda integrals, *_: integrals)
    with precision(120):
        assert enclose(value, 25).overlaps(enclose(sums, 16))


@settings(max_examples=12, deadline=None, derandomize=True, database=None)
@given(st.integers(1, 20), st.integers(1, 20), st.integers(-40, 40), st.integers(2, 9), st.integers(1, 31))
def test_the_panels_of_a_sum_add_up_to_its_mean(alpha, beta, tilt, steps, place):
    with precision(200):
        draw, ends = Beta(fmpq(alpha, 4), fmpq(beta, 4), arb(tilt)), (fmpq(1, 4), fmpq(place, 32) * steps)
        ends = sorted({fmpq(0), *ends, steps - fmpq(3, 8), fmpq(steps)})
        panels = [Panel(low, high, False) for low, high in zip(ends, ends[1:], strict=False)]
        mean = sum(expected(draw, steps, arb_poly(list(panel.span)), panel, 80) for panel in panels)
        a, b = mpmath.mpf(alpha) / 4, mpmath.mpf(alpha + beta) / 4
        assert mean.overlaps(draw.mean * steps) and mean.rad() < 1e-21
        assert float(mean) == pytest.approx(
            steps * a / b * mpmath.hyp1f1(a + 1, b + 1, tilt) / mpmath.hyp1f1(a, b, tilt)
        )


def test_other_bounded_statistics_are_not_taken_for_it():
    unit = Family("sqrt(2/pi)*exp(-(x - t)^2/2)/(erf((1 - t)/sqrt(2)) + erf(t/sqrt(2)))", {"x": "(0, 1)"}, {"t": "R"})
    assert not by_mixture(unit._likelihood, [(R(1, 2),)], 2, Region()).has(BetaNormalizer)


def test_both_parameters_on_the_circle():
    family = Family(*CIRCLE, {"k": POSITIVE, "m": TURN})
    close(shtarkov(family, 4, [0, 2]), ON_CIRCLE, 25)
    assert shtarkov(family, 4, [1, 1]) is sp.oo
    prediction = NML(family, horizon=5).predict(given=[0, 2]).subs(family.variable, 1)
    assert enclose(prediction, 12).overlaps(enclose(NML(family, horizon=5).prob([1], given=[2, 0]), 12))
    with pytest.raises(UnableError, match="too concentrated"):
        enclose(shtarkov(family, 4, [1, 1.0001]), 22)


@pytest.mark.parametrize(
    ("density", "support", "means", "prefix", "jacobian"),
    [
        ("exp(k*cos(pi*(x - m)/180))/(360*besseli(0, k))", "[0, 360)", "[0, 360)", 360 / sp.pi, sp.pi / 180),
        ("exp(k*cos(2*(x - m)))/(pi*besseli(0, k))", "[0, pi)", "[0, pi)", 1, 2),
        (CIRCLE[0], TURN, "R", 2, 1),
    ],
    ids=["degrees", "axes", "any mean"],
)
def test_other_ways_to_measure_the_angle(density, support, means, prefix, jacobian):
    family = Family(density, {"x": support}, {"k": POSITIVE, "m": means})
    close(shtarkov(family, 4, [0, prefix]) / sp.S(jacobian) ** 2, ON_CIRCLE, 22)


def test_jeffreys_prior_has_no_posterior_over_endless_turns():
    family = Family(*CIRCLE, {"k": POSITIVE, "m": "R"})
    with pytest.raises(NormalizationError, match="periodic in m"):
        Bayes(family).prob([1], given=[0, 2])


@pytest.mark.slow
def test_the_sphere():
    family = Family(*SPHERE, GLOBE)
    close(shtarkov(family, 3, PLACES), "0.20863463972909831542503036748041", 29)
    close(shtarkov(family, 4, PLACES), "0.31620824247044410710776022262142", 29)
    close(Bayes(family).prob([(1, 1)], given=PLACES), "0.2812709995753537", 9)  # by SciPy, over latitude and length
    assert family.max_likelihood([(1, 1), (1, 1)]) is sp.oo
    for strategy in SNML(family), Bayes(family):
        with pytest.raises(NormalizationError, match="that differ"):
            strategy.prob([(1, 1)], given=[(2, 2)])
    antipodes = family.max_likelihood([(sp.pi / 2, 1), (sp.pi / 2, 1 + sp.pi)])
    assert sp.simplify(antipodes) == 1 / (4 * sp.pi) ** 2
    assert SNML(family).prob([(1, 1)], given=PLACES).has(SphereNormalizer)


@pytest.mark.parametrize(
    ("declared", "parameters"),
    [
        (CIRCLE, {"k": "(0, 5)", "m": TURN}),
        (CIRCLE, {"k": "(1, oo)", "m": TURN}),
        (SPHERE, GLOBE | {"a": "(0, pi/2)"}),
        (("exp(-((x - k*cos(m))^2 + (y - k*sin(m))^2)/2)/(2*pi)", {"x": "R", "y": "R"}), {"k": POSITIVE, "m": TURN}),
    ],
    ids=["bounded", "bounded below", "one hemisphere", "Gaussian"],
)
def test_a_part_of_the_range_is_not_taken_for_the_whole(declared, parameters):
    assert sphere(Family(*declared, parameters)._likelihood) is None


def test_outcomes_at_the_peak_of_the_statistic():
    """A symmetric beta density at 1/2 grows like the root of its shape."""
    assert (
        Family("(x*(1 - x))^(t - 1)/beta(t, t)", {"x": "(0, 1)"}, {"t": POSITIVE}).max_likelihood([0.5, 0.5]) is sp.oo
    )


def test_a_sphere_has_a_radius():
    density = "exp(c*k*cos(x - m))/(2*pi*besseli(0, c*k))"
    assert (
        sphere(Family(density, {"x": TURN}, {"k": POSITIVE, "m": TURN}, constants={"c": "[0, 1]"})._likelihood) is None
    )


@pytest.mark.parametrize(
    ("density", "support", "prefix", "jacobian"),
    [
        ("exp(t*cos(2*x))/(2*pi*besseli(0, t))", "(0, 2*pi)", [0.5, 0.25], 1),
        ("exp(t*cos(pi*x/180))/(360*besseli(0, t))", "(0, 360)", [180 / sp.pi, 90 / sp.pi], sp.pi / 180),
    ],
    ids=["two turns", "degrees"],
)
def test_a_concentration_on_other_ranges(density, support, prefix, jacobian):
    value = shtarkov(Family(density, {"x": support}, {"t": POSITIVE}), 4, prefix) / sp.S(jacobian) ** 2
    close(value, "0.113690644633105149904049812551", 22)


def test_a_normalizer_that_is_left_as_an_integral():
    """Half of the truncated Gaussian above, whose outcomes then have twice the density."""
    half = Family("exp(-t*x^2)/Integral(exp(-t*u^2), (u, 0, 1))", {"x": "(0, 1)"}, {"t": POSITIVE})
    close(shtarkov(half, 4, [0.25, 0.5]) / 4, "0.517673982272367170679601844100", 22)


@pytest.mark.slow
def test_a_large_shape_at_few_digits():
    """Arb's Kummer function loses all its digits at some of the tilts on the way."""
    gamma = Family("t^(91/3)*x^(88/3)*exp(-t*x)/lowergamma(91/3, t)", {"x": "(0, 1)"}, {"t": POSITIVE})
    value = shtarkov(gamma, 14, [0.8] * 5)
    assert enclose(value, 6).overlaps(enclose(value, 12))


def test_one_period_does_not_speak_for_jeffreys_prior():
    direction = Family("exp(2*cos(x - m))/(2*pi*besseli(0, 2))", {"x": TURN}, {"m": "R"})
    report = verify(direction)
    assert [verdict.status[0] for verdict in report.values()] == list("rrriri")
    steps = verify(Family(direction.density, {"x": TURN}, {"m": "[0, 2*pi]"}))["d"].derivation.steps
    with pytest.raises(CheckError, match="one period only"):
        replay(direction.model, None, [Step("wind"), *steps])


def test_the_theorem_demands_nothing_over_endless_turns(initials):
    report = verify(Family("exp(-(x - sin(t)/cos(t))^2/2)/sqrt(2*pi)", {"x": "(-oo, oo)"}, {"t": "(-oo, oo)"}))
    assert (initials(report), report.agreement) == ("pppipi", "outside")


@pytest.mark.slow
def test_a_truncated_gamma_of_a_high_order():
    """The mean is 1/2 where the rate is twice the shape, up to the mass beyond 1, which is about 1e-14."""
    family = Family("t^(301/3)*x^(298/3)*exp(-t*x)/lowergamma(301/3, t)", {"x": "(0, 1)"}, {"t": "(0, oo)"})
    shape = mpmath.mpf(301) / 3
    assert float(family.max_likelihood([0.5])) == pytest.approx(
        2 * shape**shape * mpmath.exp(-shape) / mpmath.gamma(shape)
    )


def test_one_step_for_a_tilted_semicircle():
    family = Family("t*sqrt(1 - x^2)*exp(t*x)/(pi*besseli(1, t))", {"x": "(-1, 1)"}, {"t": POSITIVE})
    assert abs(float(enclose(SNML(family).prob([0.25], [0.5]), 8)) - 0.4733154) < 1e-7


def test_a_prefix_at_the_end_of_the_statistic():
    with pytest.raises(NormalizationError, match="infinite after 1"):
        SNML(Family("t*exp(t*x)/(2*sinh(t))", {"x": "[-1, 1]"}, {"t": "(-oo, oo)"})).prob([0], [1])
