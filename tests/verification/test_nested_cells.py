"""Supports that move and have several cells. Each is uniform(0, θ) or a shifted exponential in some statistic."""

from itertools import product

import pytest
import sympy as sp

from snmlsym import NML, SNML, Family, check, shtarkov, verify

P, R = "(0, oo)", "(-oo, oo)"
AROUND, PLANE = {"x": "(-m, m)"}, {"x": R, "y": R}
VEE, HOLE = "abs(x)/m^2", "Piecewise((m/(2*x^2), abs(x) >= m), (0, True))"


@pytest.mark.parametrize(
    ("density", "support", "parameters", "prefix", "outcome", "expected"),
    [
        # After one outcome, uniform(0, θ) predicts u_1 / (2 max(u_1, u)²). Then come the slope of u and its branches.
        (VEE, AROUND, {"m": P}, [1], -2, "1/16"),
        (VEE, AROUND, {"m": "[1, oo)"}, [1], -2, "1/16"),
        ("3*x^2/(2*m^3)", AROUND, {"m": P}, [-1], 2, "3/64"),
        (HOLE, {"x": R}, {"m": P}, [2], -1, "1/8"),
        ("Piecewise((1/(2*m^2), abs(x) + abs(y) < m), (0, True))", PLANE, {"m": P}, [(1, -2)], (1, 1), "1/36"),
        ("Piecewise((1/(4*m^2), Max(abs(x), abs(y)) < m), (0, True))", PLANE, {"m": P}, [(1, -2)], (1, 1), "1/32"),
        ("3*x^2*exp(m^3 - x^3)", {"x": "[m, oo)"}, {"m": R}, [-1], 1, "3*exp(-2)/2"),
        ("Heaviside(m - x)/m", {"x": P}, {"m": P}, [1], 2, "1/8"),
        ("(Heaviside(x) - Heaviside(x - m))/m", {"x": R}, {"m": P}, [1], 2, "1/8"),
        ("Piecewise((1/m, x*(m - x) > 0), (0, True))", {"x": R}, {"m": P}, [1], 2, "1/8"),
        ("(1 + sign(m - x))/(2*m)", {"x": P}, {"m": P}, [1], 2, "1/8"),
        ("Piecewise((0, x < 0), (1/m, x <= m), (0, True))", {"x": R}, {"m": P}, [1], 2, "1/8"),
        ("Heaviside(m - x)*Heaviside(m - y)/m^2", {"x": P, "y": P}, {"m": P}, [(1, 2)], (1, 1), "1/8"),
        ("Heaviside(x - m)*exp(m - x)", {"x": R}, {"m": R}, [1], 2, "exp(-1)/2"),
        ("Piecewise((1/(3*m), x < 0), (2/(3*m), True))", AROUND, {"m": P}, [1], -2, "1/24"),
        ("1/(2*m)", {"x": "(0, m)", "y": "{0, 1}"}, {"m": P}, [(1, 0)], (2, 1), "1/16"),
        # After two outcomes that are s apart, a shifted exponential predicts 4s² / (3 (s + d)³) at d beyond the least.
        ("3*t*x^2*exp(t*(m^3 - x^3))", {"x": "[m, oo)"}, {"m": R, "t": P}, [-1, 1], 2, "3*4*(4/3)*4/11^3"),
        ("t*abs(x)^(t-1)/(2*m^t)", AROUND, {"m": P, "t": P}, [1, "-1/2"], "1/4", "2*(4/3)/(27*log(2))"),
    ],
)
def test_proved(density, support, parameters, prefix, outcome, expected, initials):
    family = Family(density, support, parameters)
    assert initials(verify(family)) == "ppiipi"
    for strategy in SNML(family), NML(family, horizon=len(prefix) + 3):
        assert abs(float(strategy.prob([outcome], given=prefix) / sp.sympify(expected)) - 1) < 1e-12


def test_an_atom_is_a_least_support(initials):
    """It is uniform(0, θ) with θ >= 1."""
    family = Family("1/(1 + m)", {"x": "(0, m)"}, {"m": P}, atoms={"x": [0]})
    assert initials(verify(family)) == "ppiipi"
    assert NML(family, horizon=4).prob([2], given=[0]) == sp.Rational(1, 18)


def test_a_uniform_coordinate_beside_others(initials):
    """After two outcomes the uniform factor is 2/3, and the Gaussian one is Student's density with 2 degrees."""
    density = "exp(-(y - u)^2/(2*v))/(m*sqrt(2*pi*v))"
    family = Family(density, {"x": "(0, m)", "y": R}, {"m": P, "u": R, "v": P})
    assert initials(verify(family)) == "ppiipi"
    value = NML(family, horizon=5).prob([("1/2", 0)], given=[(1, -1), ("1/3", 1)])
    assert abs(float(value * 3 / 2 * 2 * sp.sqrt(3)) - 1) < 1e-12
    coin = Family("p^y*(1 - p)^(1 - y)/m", {"x": "(0, m)", "y": "{0, 1}"}, {"m": P, "p": "(0, 1)"})
    assert initials(verify(coin)) == "rriiri"


def test_a_ball_in_nested_ranges():
    """The ends of z are not real for a radius that holds x and y alone."""
    across, up = "sqrt(m^2 - x^2)", "sqrt(m^2 - x^2 - y^2)"
    ball = Family("3/(4*pi*m^3)", {"x": "(-m, m)", "y": f"(-{across}, {across})", "z": f"(-{up}, {up})"}, {"m": P})
    assert ball.max_likelihood([(1, 2, 2)]) == 1 / (36 * sp.pi)


@pytest.mark.slow_after(1)
@pytest.mark.parametrize(
    ("density", "end", "members", "carrier"),
    [
        ("2*exp(-x^2)/(sqrt(pi)*m)", "erfinv(m)", "(0, 1)", "2*exp(-1)/(sqrt(pi)*erf(1))"),
        ("sin(x)/(1 - m)", "acos(m)", "(-1, 1)", "sin(1)/(1 - cos(1))"),
        ("cos(x)/m", "asin(m)", "(0, 1)", "cos(1)/sin(1)"),
    ],
)
def test_an_end_that_is_an_inverse_function(density, end, members, carrier, initials):
    family = Family(density, {"x": f"(0, {end})"}, {"m": members})
    assert initials(verify(family)) == "rriiri"
    assert abs(float(family.max_likelihood([1]) / sp.sympify(carrier)) - 1) < 1e-14


@pytest.mark.parametrize(
    ("density", "support", "members", "given", "letters", "sizes"),
    [
        ("1/3", "m..m + 2", "-oo..oo", [1], range(-1, 4), lambda s: [3] * (max(s) - min(s) < 3)),
        ("1/(2*m + 1)", "-m..m", "0..3", [], range(-3, 4), lambda s: [2 * max(map(abs, s)) + 1]),
    ],
)
def test_counts_between_two_ends_that_move(density, support, members, given, letters, sizes):
    every = (sizes((*given, *rest)) for rest in product(letters, repeat=4))
    expected = sum(sp.Rational(1, size) ** (len(given) + 4) for found in every for size in found)
    assert shtarkov(Family(density, {"x": support}, {"m": members}), len(given) + 4, given) == expected


def test_a_window_typed_with_cases():
    """Each of ten outcomes adds the slack 0.7 to the measure of the sequences that fit."""
    window = Family("Piecewise((1, (x > m) & (x < m + 1)), (0, True))", {"x": R}, {"m": R})
    assert shtarkov(window, 12, [0.2, 0.5]) == 8


def test_cases_that_are_not_the_indicator_of_one_range():
    """The first is uniform, and the second has a larger M where an outcome is twice the parameter."""
    idle = Family("1 + Piecewise((x^2, x > 9), (0, True))", {"x": "(m, m + 1)"}, {"m": "[0, 2]"})
    assert shtarkov(idle, 3) == 1 + 2 * 3
    spiked = Family("Piecewise((1/m, x < m or x = 2*m), (0, True))", {"x": P}, {"m": P})
    assert shtarkov(spiked, 3, [1]) == sp.Rational(33, 4)


def test_a_certificate_holds_a_step_function(tmp_path):
    family = Family("Heaviside(x - a)*Heaviside(b - x)/(b - a)", {"x": R}, {"a": R, "b": R}, where="a < b")
    verify(family).write_certificate(tmp_path / "steps.json")
    assert check(tmp_path / "steps.json")["a"].status == "proved"


@pytest.mark.parametrize(
    ("density", "support", "parameters"),
    [
        (VEE, AROUND, {"m": "(0, 3)"}),
        (HOLE, {"x": R}, {"m": "(1, oo)"}),
        ("Piecewise((1/(2*m), (abs(x) > m) & (abs(x) < 2*m)), (0, True))", {"x": R}, {"m": P}),
        ("(1 + w*x/abs(x))/(2*m)", AROUND, {"m": P, "w": "(-1, 1)"}),
        ("Heaviside(m - x, 2)/m", {"x": P}, {"m": P}),
        ("Piecewise((1/m, x < m), (1/m^2, Eq(x, m)), (0, True))", {"x": P}, {"m": P}),
        ("Piecewise((1/m, x < m), (1/m, Eq(x, 2*m)), (0, True))", {"x": P}, {"m": P}),
        ("Piecewise((0, x < 0), (1/m, x < m), (2/m, x <= m), (0, True))", {"x": R}, {"m": P}),
        ("Piecewise((0, x < 0), (1/(2*m), Eq(m, 1) & (x < 2)), (1/m, x < m), (0, True))", {"x": R}, {"m": P}),
        ("Piecewise((m, Eq(x, 1)), (1/m, True))", {"x": "(0, m)"}, {"m": P}),
        ("exp(-t)*t^y/(m*y!)", {"x": "(0, m)", "y": "0..oo"}, {"m": P, "t": P}),
        ("3*x^2*exp(m^3 - x^3)", {"x": "[m, oo)"}, {"m": "(-1, oo)"}),
    ],
)
def test_near_misses(density, support, parameters, proved):
    assert not proved(Family(density, support, parameters))
