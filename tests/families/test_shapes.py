"""Jeffreys' marginal for two beta shapes. The expected values are trapezoid sums in the shapes themselves."""

import numpy as np
import pytest
import sympy as sp
from flint import acb, acb_poly, arb, fmpq
from hypothesis import given, settings
from hypothesis import strategies as st

from snmlsym import SNML, Bayes, Family, enclose
from snmlsym.balls import ShapesMarginal, decimal, precision, shapes
from snmlsym.balls.discs import Disc
from snmlsym.balls.planes import Rectangle, Side
from snmlsym.balls.values import spread
from snmlsym.errors import NormalizationError

POSITIVE = "(0, oo)"
FREE, UNIT = {"a": POSITIVE, "b": POSITIVE}, {"x": "(0, 1)"}
DENSITY = "x^(a-1)*(1-x)^(b-1)/beta(a, b)"
BETA = Family(DENSITY, UNIT, FREE)
HALF_AFTER_EIGHTHS = sp.Rational("0.641540680985050144476894")


@pytest.mark.parametrize("digits", [8, pytest.param(22, marks=pytest.mark.slow)])
def test_digits(digits):
    value = Bayes(BETA).prob([0.5], given=["1/8", "7/8"])
    assert abs(sp.Rational(decimal(value, digits)) - HALF_AFTER_EIGHTHS) < sp.Rational(1, 10**digits)


@pytest.mark.slow_after(2)
@pytest.mark.parametrize(
    ("density", "support", "parameters", "outcomes", "slope"),
    [
        ("x^(a/2-1)*(1+x)^(-a/2-b/2)/beta(a/2, b/2)", {"x": POSITIVE}, FREE, ["1/7", 7, 1], 4),
        (
            "x^a*(3-x)^b/(3^(a+b+1)*beta(a+1, b+1))",
            {"x": "(0, 3)"},
            dict.fromkeys("ab", "(-1, oo)"),
            [3 / 8, 21 / 8, 1.5],
            3,
        ),
        (
            "x^(m*k-1)*(1-x)^((1-m)*k-1)/beta(m*k, (1-m)*k)",
            UNIT,
            {"m": "(0, 1)", "k": POSITIVE},
            [1 / 8, 7 / 8, 0.5],
            1,
        ),
        (
            "x^(1/a-1)*(1-x)^(exp(b)-1)/beta(1/a, exp(b))",
            UNIT,
            {"a": POSITIVE, "b": "(-oo, oo)"},
            [1 / 8, 7 / 8, 0.5],
            1,
        ),
    ],
)
def test_disguises(density, support, parameters, outcomes, slope):
    value = Bayes(Family(density, support, parameters)).prob(outcomes[2:], given=outcomes[:2])
    assert value.has(ShapesMarginal) and abs(float(enclose(value * slope, 5)) - HALF_AFTER_EIGHTHS) < 1e-5


@pytest.mark.slow
@pytest.mark.parametrize("outcomes", [[1e-6, 0.9999, 1e-7], [0.3, 0.4, 0.35], [0.1, 0.2, 0.45, 0.3] * 10])
def test_against_the_trapezoid_rule(outcomes):
    step, (s, t), total = 1 / 24, (sum(map(arb.log, map(arb, z))) for z in (outcomes, 1 - np.array(outcomes))), 0
    with precision(128):
        places = [arb(u - np.exp(-u)).exp() for u in np.arange(-3.5, 9, step)]
        weights = step * (1 + np.exp(-np.arange(-3.5, 9, step)))
        nodes = [(z, z * w, z.lgamma(), arb(2).zeta(z)) for z, w in zip(places, weights, strict=True)]
        for a, one, first, u in nodes:
            for b, other, second, v in nodes:
                level = len(outcomes) * ((a + b).lgamma() - first - second) + (a - 1) * s + (b - 1) * t
                if level > -60:
                    total += one * other * level.exp() * (u * v - arb(2).zeta(a + b) * (u + v)).sqrt()
    assert abs(enclose(BETA.marginal(BETA.read(outcomes), None), 9) / total - 1) < 1e-7


@pytest.mark.parametrize("prefix", [[], [0.3], [0.3, 0.3]])
def test_one_value_leaves_the_posterior_improper(prefix):
    with pytest.raises(NormalizationError, match="two outcomes or more that differ"):
        Bayes(BETA).prob([0.5], given=prefix)
    with pytest.raises(NormalizationError, match="two outcomes or more that differ"):
        SNML(BETA).prob([0.5], given=prefix)


@pytest.mark.parametrize(
    ("density", "support", "parameters"),
    [
        (DENSITY, UNIT, {"a": "(1, 2)", "b": "(1, 2)"}),
        ("x^(a-1)*y^(b-1)*exp(-x-y)/(gamma(a)*gamma(b))", {"x": POSITIVE, "y": POSITIVE}, FREE),
    ],
)
def test_other_families_are_not_taken_for_it(density, support, parameters):
    family = Family(density, support, parameters)
    outcomes = [0.25, 0.5] if len(support) == 1 else [(1, 2), (3, 1)]
    assert not family.marginal(family.read(outcomes), None).has(ShapesMarginal)


@settings(max_examples=40, deadline=None, derandomize=True)
@given(st.integers(-4, 7), st.integers(1, 8), st.booleans(), st.booleans(), st.integers(2, 40), st.floats(0.02, 0.45))
def test_the_bounds_of_a_panel_hold(octave, depth, from_zero, at_edge, n, mean):
    with precision(128):
        s, t = (n * (arb(z).log() - fmpq(1, 20)) for z in (mean, 1 - mean))
        r, p = fmpq(2) ** octave, fmpq(1, 2**depth)
        sides = Side(r / 2 * (not from_zero), r), Side(p / 2 * (not at_edge), p)
        box, ellipse = Rectangle(shapes.Sample(((s, t), (t, s)), n, arb(n) / 20), sides), fmpq(5, 2)
        (fine, _), (rough, error) = (shapes._product_rule(box, degree, ellipse) for degree in (40, 6))
        most, is_analytic = shapes._inner_bound(box, ellipse)
        assert not shapes._outer_bound(box) < fine
        assert not is_analytic or (fine < most * box.area and abs(fine - rough) < most * error)


def polygamma(order, centre, radius):
    """A Taylor model. Lagrange's remainder is largest at the least real part."""
    scales = [arb.fac_ui(order + k) / arb.fac_ui(k) * (-1) ** (order + 1) * (-radius) ** k for k in range(13)]
    terms = [scale * acb(order + k + 1).zeta(centre) for k, scale in enumerate(scales[:-1])]
    rest = spread(scales[-1] * arb(order + 13).zeta(centre.real - radius), centre)
    return Disc(acb_poly([*terms, rest]), 12)


def holds_around(centre, radius):
    """With m = z² ψ'(z), g = z² / m and k = g - z, the determinant is m(a) m(b) m(r) (k(r) - k(a) - k(b)) / (abr)².

    The bounds on k and its slopes leave at most 3 min(1, |a|) min(1, |b|) for that difference. And 3 * 2.2³ < 6².
    """
    z = Disc.around(centre, radius)
    u, v, w = (polygamma(order, centre + 1, radius) for order in (1, 2, 3))
    m, slope = z * z * u + fmpq(1), z * (u * fmpq(2) + z * v)
    curve, inverse = u * fmpq(2) + z * (v * fmpq(4) + z * w), m.power(fmpq(-1))
    g = z * z * inverse
    first = (z * fmpq(2) - g * slope) * inverse
    second = (((first * slope - fmpq(1)) * fmpq(-2) - g * curve) * inverse).ball()
    sizes = ((m - z).ball(), 1.2), ((g - z).ball(), 1), (first.ball() - 1, 1.5), (second, 3)
    return m.ball().real > 0 and second.real > 0 and all(abs(value) < most for value, most in sizes)


def test_the_inequalities_on_the_wedge():
    """On the upper half of its boundary, up to Re z = 64. The maximum principle gives the inside, and Stirling's
    series the rest."""
    with precision(128):
        apex, corner = acb(-shapes.APEX), acb(64, (64 + shapes.APEX) / 2)
        segments = [(apex, corner), (corner, acb(64))]
        for _ in range(2000):
            if segments:
                one, other = segments.pop()
                if not holds_around(middle := ((one + other) / 2).mid(), abs(other - one).upper() * 0.51):
                    segments += [(one, middle), (middle, other)]
    assert not segments
