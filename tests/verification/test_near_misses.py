"""Families that look exchangeable and are not must never be proved."""

import pytest
import sympy as sp

from snmlsym import Family, enclose, families, verify
from snmlsym.errors import InputError

R, P, U = "(-oo, oo)", "(0, oo)", "(0, 1)"
GAUSS = "exp(-(x - m)**2/2)/sqrt(2*pi)"
TWEEDIE = "besseli(1, 2*sqrt(x))/sqrt(x)*exp(-m*x - 1/m)"


def statuses(density, support, space, **more):
    report = verify(Family(density, {"x": support}, {"m": space}, **more), timeout=30)
    assert report.agreement != "contradiction"
    return "".join(verdict.status[0] for verdict in report.values())


@pytest.mark.parametrize(
    "density, support, space, more",
    [
        # a range cut far from the data
        (GAUSS, R, "(-1000, oo)", {}),
        ("m*exp(-m*x)", P, "(0, 10**6)", {}),
        ("m*exp(-m*x)", P, "(10**-9, oo)", {}),
        (TWEEDIE, "[0, oo)", "(0, 3)", {"atoms": {"x": [0]}}),
        # a parametrization that is not onto, or not one-to-one
        (GAUSS.replace("m", "exp(m)"), R, R, {}),
        (GAUSS.replace("m", "(m**2)"), R, R, {}),
        (GAUSS.replace("m", "(50*tanh(m))"), R, R, {}),
        ("(1 + exp(m))*exp(-(1 + exp(m))*x)", P, R, {}),
        # a curved family, and one that is full but not of the three kinds
        ("exp(-(x - m)**2/(2*m**2))/(m*sqrt(2*pi))", R, P, {}),
        ("m**2/(1 + m)*(1 + x)*exp(-m*x)", P, P, {}),
        ("(1 - m)/(1 + m)*m**Abs(x)", "-oo..oo", U, {}),
        # a truncated support
        ("m*exp(-m*x)/(1 - exp(-5*m))", "(0, 5)", P, {}),
        ("exp(-x/m)/(m*(1 - exp(-2/m)))", "[0, 2]", P, {}),
        ("m**x*(1 - m)**(1 - x)*2*atanh(1 - 2*m)/(1 - 2*m)", "[0, 1]", U, {}),
        # a lattice that is nearly Gaussian
        ("binomial(2000, x)*m**x*(1 - m)**(2000 - x)", "0..2000", U, {}),
    ],
)
def test_refuted(density, support, space, more):
    assert statuses(density, support, space, **more) == "rrrrrr"


@pytest.mark.parametrize(
    "density, support, space", [("1/m", "[0, m]", "(0, 1000)"), ("1", "[m, m + 1]", R), ("1/m", "1..m", "1..oo")]
)
def test_moving_supports_that_are_refuted(density, support, space):
    assert statuses(density, support, space) == "rriiri"


@pytest.mark.parametrize(
    "density, support, space",
    [
        # On the integers this misses being a density by about exp(-1974).
        ("exp(-(x - m)**2/200)/sqrt(200*pi)", "-oo..oo", R),
        # Another distribution hides at one value of the parameter.
        (f"Piecewise((10*exp(-50*x**2)/sqrt(2*pi), Eq(m, 1)), ({GAUSS}, True))", R, R),
        (f"Piecewise((10*exp(-50*x**2)/sqrt(2*pi), (m - 1)**2*(1 + x**2) <= 0), ({GAUSS}, True))", R, R),
        ("Piecewise((2*x*exp(-x**2), Eq(m, 0)), (m*exp(-m*x), True))", P, "[0, oo)"),
        # The parameter skips an interval.
        (GAUSS.replace("m", "(m + sign(m))"), R, R),
    ],
)
def test_never_proved(density, support, space, proved):
    assert proved(Family(density, {"x": support}, {"m": space})) == []


def test_a_gap_in_the_parameter_set():
    x, m = sp.symbols("x m")
    space = sp.Union(sp.Interval(-sp.oo, 0), sp.Interval(1, sp.oo))
    report = verify(Family(GAUSS, {x: sp.S.Reals}, {m: space}), timeout=30)
    assert report["a"].status == "refuted"
    assert "proved" not in {verdict.status for verdict in report.values()}


@pytest.mark.parametrize(
    "density, support",
    [
        ("(1 + 10**-200)*m*exp(-m*x)", P),
        ("m*exp(-m*x)", "(0, 500)"),
        ("m*exp(-m*x)", "(10**-100, oo)"),
        ("0.3989422804014327*m*exp(-m**2*x**2/2)", R),
    ],
)
def test_a_formula_that_barely_misses_being_a_density(density, support):
    with pytest.raises(InputError, match="no density"):
        statuses(density, support, P)


def test_an_unproved_density_is_named_and_can_be_assumed():
    """An exponential distribution of u(x), whose limit at infinity no rule gives."""
    x, m = sp.symbols("x m")
    u = sp.log(sp.zeta(2) / sp.zeta(2, 1 + x))
    arguments = m * sp.exp(-m * u) * u.diff(x), {x: P}, {m: P}
    report = verify(Family(*arguments))
    assert {verdict.status for verdict in report.values()} == {"undecided"}
    assert "integrates to one" in report["a"].reason
    assumed = verify(Family(*arguments, assume_density=True))
    assert {verdict.status for verdict in assumed.values()} == {"proved"}
    assert assumed.assumptions == ("the formula integrates to one",)


def test_the_witnesses_of_the_paper():
    report = verify(families.bernoulli(), given=[1, 0])
    assert set(report["a"].witness.values) == {sp.Rational(4, 43), sp.Rational(729, 7826)}
    assert set(verify(families.bernoulli())["a"].witness.values) == {sp.Rational(8, 155), sp.Rational(1, 20)}
    for verdict in report.values():
        one, other = verdict.witness.values
        assert verdict.witness.prefix == (1, 0)
        assert not (one.has(sp.Float, sp.Integral) or enclose(one).overlaps(enclose(other)))


def test_several_parameters_on_part_of_their_range_are_not_proved(proved):
    density = "exp(-((x - r*cos(f))**2 + (y - r*sin(f))**2)/2)/(2*pi)"
    for parameters in ({"r": P, "f": "(-pi, 3)"}, {"r": "(0, 1000)", "f": "(-pi, pi)"}):
        assert proved(Family(density, {"x": R, "y": R}, parameters)) == []


def test_a_gaussian_whose_variance_has_a_floor():
    family = Family("exp(-(x - m)**2/(2*v))/sqrt(2*pi*v)", {"x": R}, {"m": R, "v": "[1, oo)"})
    assert {verdict.status for verdict in verify(family).values()} == {"refuted"}


def test_an_end_that_cannot_be_solved_for_the_parameter_moves_too():
    assert statuses("1/(m + exp(m))", "(0, m + exp(m))", P)[2:4] == "ii"
