"""Several statistics on a closed interval, against Newton's method on each face with a Gauss rule, in floats."""

from itertools import product

import numpy as np
import pytest
import sympy as sp
from hypothesis import given, settings
from hypothesis import strategies as st
from mpmath import mp

from snmlsym import SNML, Family, enclose
from snmlsym.balls import AtPeak, JointTransform, precision
from snmlsym.balls.discs import Disc
from snmlsym.balls.programs import evaluate

P, R, FREE = "(0, oo)", "(-oo, oo)", ()
GAUSSIAN = "2*exp(-(x - m)^2/(2*s^2))/(s*sqrt(2*pi))/(erf((1 - m)/(s*sqrt(2))) + erf(m/(s*sqrt(2))))"
# A family with its interval, its statistics, and each natural parameter's walls with their outward sides.
CASES = {
    "Gaussian": (GAUSSIAN, (0, 1), {"m": R, "s": P}, lambda x: [x, x**2], [FREE, [(0, 1)]]),
    "gamma": (
        "b^a*x^(a - 1)*exp(-b*x)/(lowergamma(a, 3*b) - lowergamma(a, b))",
        (1, 3),
        {"a": P, "b": P},
        lambda x: [np.log(x), x],
        [[(-1, -1)], [(0, 1)]],
    ),
    "box": (
        "exp(a*x + b*x^2)/Integral(exp(a*u + b*u^2), (u, 0, 1))",
        (0, 1),
        {"a": "[-2, 2]", "b": "[-3, 0]"},
        lambda x: [x, x**2],
        [[(-2, -1), (2, 1)], [(-3, -1), (0, 1)]],
    ),
    "cubic": (
        "exp(a*x + b*x^2 + c*x^3)/Integral(exp(a*u + b*u^2 + c*u^3), (u, -1, 1))",
        (-1, 1),
        dict.fromkeys("abc", R),
        lambda x: [x, x**2, x**3],
        [FREE] * 3,
    ),
}


def family(name):
    density, ends, parameters, *_ = CASES[name]
    return Family(density, {"x": sp.Interval.open(*ends)}, parameters)


def rule(low, high, count):
    nodes, weights = np.polynomial.legendre.leggauss(count)
    return low + (high - low) * (nodes + 1) / 2, weights * (high - low) / 2


def best(name, sample):
    """The best of the faces' maxima that lie within the walls."""
    _, ends, _, statistics, walls = CASES[name]
    (nodes, weights), values = rule(*ends, 120), []
    gaps = np.array(statistics(nodes)).T - np.mean(statistics(np.array(sample, float)), axis=1)

    def height(natural):
        return -np.logaddexp.reduce(gaps @ natural + np.log(weights))

    for face in product(*([None, *own] for own in walls)):
        natural, free = np.array([wall[0] if wall else 0.0 for wall in face], float), [not wall for wall in face]
        for _ in range(60 * any(free)):
            shares, step = weights * np.exp(gaps @ natural + height(natural)), np.zeros(len(face))
            spread = np.atleast_2d(np.cov(gaps[:, free].T, aweights=shares, bias=True))
            step[free] = -np.linalg.solve(spread, shares @ gaps[:, free])
            if abs(step).max() < 1e-9:
                break
            natural = max((natural + step / 2**k for k in range(4)), key=height)
        if all((part - end) * side <= 1e-12 for part, own in zip(natural, walls, strict=True) for end, side in own):
            values.append(height(natural))
    return np.exp(len(sample) * max(values))


@pytest.mark.parametrize("name", CASES)
@settings(max_examples=5, derandomize=True, deadline=None, database=None)
@given(shares=st.lists(st.integers(1, 19), min_size=3, max_size=5, unique=True))
@pytest.mark.slow
def test_the_largest_likelihood(name, shares):
    low, high = CASES[name][1]
    sample = [low + (high - low) * sp.Rational(share, 20) for share in shares]
    assert float(family(name).max_likelihood(sample)) == pytest.approx(best(name, sample), rel=1e-9)


@pytest.mark.parametrize("name, past", [("Gaussian", [0.1, 0.6, 0.8]), ("cubic", [-0.5, 0.1, 0.6, 0.8])])
@pytest.mark.slow
def test_snml(name, past):
    """The Gaussian's estimate leaves its face twice. M has a slope there, so short panels do."""
    cuts = np.linspace(*CASES[name][1], 25)
    nodes, weights = np.concatenate([rule(*ends, 4) for ends in zip(cuts, cuts[1:], strict=False)], axis=1)
    expected = best(name, [*past, 0.4]) / (weights @ [best(name, [*past, x]) for x in nodes])
    assert float(enclose(SNML(family(name)).prob([0.4], past), 22)) == pytest.approx(expected, rel=1e-7)


@pytest.mark.slow
def test_snml_where_the_estimate_passes_corners():
    """By the same rule on 400 panels."""
    assert float(enclose(SNML(family("box")).prob([0.4], [0.2, 0.5]), 9)) == pytest.approx(1.065754391, rel=2e-9)


@pytest.mark.parametrize("tenths", [[1, 6, 8], [5, 5, 5, 5, 1, 9, 2, 8, 1, 9, 2, 8]], ids=["beyond", "on the face"])
def test_a_sample_as_spread_as_the_uniform_distribution(tenths):
    assert enclose(family("Gaussian").max_likelihood([k / 10 for k in tenths]), 40).contains(1)


@mp.workdps(40)
@pytest.mark.parametrize("a, b", [(0, 0), (-40, 55), (300, -500)])
def test_cumulants_hold_on_the_edge_of_a_disc(a, b):
    x, y = sp.symbols("x y")
    curve, naturals = (sp.Lambda(x, (1 + x, x, x**2)), 0, 1), (a + y, b - y)

    def moment(k, shift):
        return mp.quad(lambda u: (1 + u) * u**k * mp.exp((a + shift) * u + (b - shift) * u**2), mp.linspace(0, 1, 21))

    for shift, point in (0, sp.S.Zero), (1j, None):
        mass, first, second, third = (moment(k, shift) for k in range(4))
        for key, value in ((0,), first / mass), ((0, 1), third / mass - first * second / mass**2):
            node = JointTransform(key, naturals, curve)
            if point is None:
                with precision(100):
                    found = evaluate(node, {y: Disc.around(0, 1)}).flat()(shift)
                assert abs(complex(found) - value) < float(found.rad()) + 1e-14 < 1e-6
            else:
                assert abs(mp.mpf(enclose(node.subs(y, point), 30).str(35, radius=False)) / value - 1) < 1e-29


def test_the_slope_of_an_estimate():
    """The estimate is asinh x."""
    x, t = sp.symbols("x t", real=True)
    slope = AtPeak(x * t, t * x - sp.cosh(t), (t, -sp.oo, sp.oo)).diff(x)
    assert enclose(slope.subs(x, 2), 30).overlaps(enclose((x * sp.asinh(x)).diff(x).subs(x, 2), 30))
