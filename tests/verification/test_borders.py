"""Witnesses in the limit at the border of a restricted range, against a Gaussian's strategies in closed form."""

from itertools import product

import mpmath as mp
import numpy as np
import pytest
import sympy as sp

from snmlsym import Family, families, verify
from snmlsym.errors import CheckError
from snmlsym.exact import Region
from snmlsym.model import inside
from snmlsym.search.analysis import analysis, basics
from snmlsym.search.drifts import with_limits

P, R = "(0, oo)", "(-oo, oo)"
GAUSS = "exp(-(x-m)^2/(2*v))/sqrt(2*pi*v)"
m, m_1, m_2, v = sp.symbols("m m_1 m_2 v", real=True)


@pytest.fixture(scope="module")
def limits():
    """For each statement, the two outcomes and the limit, for a Gaussian mean that is not negative."""
    ledger = with_limits(basics(families.gaussian_nonnegative_mean().model), list("abcdef"))
    steps = {rule[-1]: inputs for rule, inputs in ledger.steps if rule.startswith("limit")}
    return {label: (float(y), float(z), float(value)) for label, ((y,), (z,), value, _) in steps.items()}


def log_step_ratio(n, total):
    """The outcome that brings the sum to 0 parts two Gaussian integrals."""
    with mp.workdps(60):
        n, total, cut = mp.mpf(n), mp.mpf(total), -mp.mpf(total)
        inside = mp.sqrt(1 + 1 / n) * mp.ncdf((total / n - cut) / mp.sqrt(1 + 1 / n)) * mp.exp(total**2 / (2 * n))
        return mp.log(inside + mp.ncdf(cut)) - max(total, 0) ** 2 / (2 * n)


def test_the_limits_of_snml(limits):
    n, k = 10**16, 10**12

    def log_ratios(first, second):
        """Their sum along both runs, by the midpoint rule."""
        steps = (np.arange(1200) + 0.5) * k / 600
        return sum(log_step_ratio(n + t, first * min(t, k) + second * max(t - k, 0)) for t in steps) * k / 600

    for label, side in (("a", -1), ("b", 1), ("c", -1)):
        y, z, value = limits[label]
        assert side * (log_ratios(y, z) - log_ratios(z, y)) * n / k == pytest.approx(value, rel=1e-2)
    y, z, value = limits["e"]
    assert n * (log_step_ratio(n + k, k * z) - log_step_ratio(n + k, k * y)) == pytest.approx(value, rel=1e-3)


def test_the_limits_of_jeffreys(limits):
    n, k = mp.mpf(10) ** 1200, mp.mpf(10) ** 900

    def regret(total):
        """Up to a bounded term and log(n) / 2. SNML's own regret on the run is below k / n."""
        errors = total / mp.sqrt(n + k)
        return -mp.log(mp.quad(lambda u: mp.exp(-u - (u / errors) ** 2 / 2), [0, 99]) / -errors) if total < 0 else 0

    y, z, value = limits["f"]
    assert (regret(k * y) - regret(k * z)) / mp.log(n) == pytest.approx(value, rel=1e-2)
    assert regret(k * limits["d"][0]) / mp.log(n) == pytest.approx(limits["d"][2], rel=1e-2)


@pytest.mark.parametrize(
    "density, support, parameters, where",
    [
        (GAUSS, "x", {m: "(0, 1)", v: "(0, 1)"}, True),
        (GAUSS, "x", {m: R, v: P}, "v > m^2"),
        ("exp(-((x-a)^2+(y-b)^2+(z-c)^2)/2)/(2*pi)^(3/2)", "xyz", dict.fromkeys("abc", R), "a < b and b < c"),
        ("exp(-((x-a)^2+(y-b)^2+(z-c)^2)/2)/(2*pi)^(3/2)", "xyz", dict.fromkeys("abc", R), "a^2 + b^2 + 4*c^2 <= 1"),
        (
            "exp(-(x-y)^2/(4*s^2) - (x+y-2*m)^2/(4*(s^2+2*t^2)))/(2*pi*s*sqrt(s^2+2*t^2))",
            "xy",
            {m: R, "s": P, "t": "[0, oo)"},
            True,
        ),
    ],
    ids=["a box", "a parabola", "ordered means", "an ellipsoid", "random effects"],
)
def test_restricted_ranges(density, support, parameters, where, initials):
    report = verify(Family(density, dict.fromkeys(support, R), parameters, where=where))
    assert initials(report) == "rrrrrr" and report["maximal"].status == "refuted"


def test_an_oblique_ellipse_holds_exactly_its_points():
    a, b = sp.symbols("a b", real=True)
    gap = 4 - (a - 1) ** 2 - a * b - b**2
    space = Family("exp(-((x-a)^2+(y-b)^2)/2)/(2*pi)", {"x": R, "y": R}, {a: R, b: R}, where=gap > 0).model.space
    for first, second in product(range(-7, 18, 2), range(-15, 10, 3)):
        point = {a: sp.Rational(first, 4), b: sp.Rational(second, 4)}
        assert inside(space, point, Region()) == (gap.xreplace(point) > 0)


def test_a_prefix_far_from_the_border():
    model = Family("exp(-(x-m)^2/2)/sqrt(2*pi)", {"x": R}, {m: "(-1000, oo)"}).model
    ledger = with_limits(basics(model).with_prefix(((sp.S.One,),)), list("abcdef"))
    assert {ledger.get(label).evidence.limit.parameter for label in "abcdef"} == {(-1000,)}


def test_an_end_of_an_angle_is_no_border():
    plane = Family("exp(-((x - v*cos(m))^2 + (y - v*sin(m))^2)/2)/(2*pi)", {"x": R, "y": R}, {m: "(0, 2*pi)", v: P})
    assert not any(map(with_limits(basics(plane.model), list("abcdef")).get, "abcdef"))
    for reading in (sp.atan(m_2 / m_1), sp.atan(m_1 / m_2), m_1, m_2, m):
        with pytest.raises(CheckError):
            analysis(plane.model).after("border_member", (sp.S.Zero, sp.S.One), sp.S.One / 16, m, False, reading)


@pytest.mark.parametrize(
    "parameter, theta, upper, reading",
    [
        ((0, 1), m, True, 1 + m_1 / (2 * m_2)),
        ((0, 1), m, False, m_1),
        ((0, 2), m, False, -m_1 / (2 * m_2)),
        (("1/2", 0), v, False, -1 / (2 * m_2)),
    ],
)
def test_a_forged_border(parameter, theta, upper, reading):
    ledger, reach = analysis(Family(GAUSS, {"x": R}, {m: "(0, 1)", v: "(0, 2)"}).model), sp.S.One / 16
    assert ledger.after("border_member", (sp.S.Zero, sp.S.One), reach, m, False, -m_1 / (2 * m_2)).get("member")
    with pytest.raises(CheckError):
        ledger.after("border_member", tuple(map(sp.Rational, parameter)), reach, theta, upper, reading)


def test_an_end_at_which_the_natural_parameter_stands_still_is_no_border():
    """The tilted stable law of index 2/3 is maximal, though its formulas in v are analytic at 0."""
    stable = "2*sqrt(3)/(27*pi*x^3)*(besselk(1/3, 2/(27*x^2)) + besselk(2/3, 2/(27*x^2)))*exp(-2/(27*x^2))"
    model = Family(f"{stable}*exp(v^2 - v^3*x)", {"x": P}, {v: P}, assume_density=True).model
    ledger, reading = basics(model).after("moments"), -m / sp.cbrt(m**2)
    with pytest.raises(CheckError, match="natural parameter"):
        ledger.after("border_member", (sp.S.Zero,), sp.S.One / 16, v, False, reading)
