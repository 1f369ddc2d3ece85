"""Supports that move and have several cells. Each is uniform(0, θ) or a shifted exponential in some statistic."""

import pytest
import sympy as sp

from snmlsym import NML, SNML, Family, verify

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


@pytest.mark.parametrize(
    ("density", "support", "parameters"),
    [
        (VEE, AROUND, {"m": "(0, 3)"}),
        (HOLE, {"x": R}, {"m": "(1, oo)"}),
        ("Piecewise((1/(2*m), (abs(x) > m) & (abs(x) < 2*m)), (0, True))", {"x": R}, {"m": P}),
        ("(1 + w*x/abs(x))/(2*m)", AROUND, {"m": P, "w": "(-1, 1)"}),
        ("3*x^2*exp(m^3 - x^3)", {"x": "[m, oo)"}, {"m": "(-1, oo)"}),
    ],
)
def test_near_misses(density, support, parameters, proved):
    assert not proved(Family(density, support, parameters))
