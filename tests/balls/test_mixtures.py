"""Normalizers of one-parameter families that come from a mixture, against direct integration."""

import pickle
from itertools import combinations_with_replacement

import mpmath as mp
import numpy as np
import pytest
import sympy as sp

from snmlsym import NML, SNML, Family, check, enclose, shtarkov, verify
from snmlsym.balls import Normalizer, decimal
from snmlsym.errors import UnableError

PLUS, UNIT, COUNT = "(0, oo)", "(0, 1)", "0..oo"
DIRICHLET = Family("gamma(3*a) / gamma(a)^3 * (x*y*(1 - x - y))^(a - 1)", {"x": UNIT, "y": "(0, 1 - x)"}, {"a": PLUS})
HAZARDS = Family(
    "(1 + b)*(2 + b)*(3 + b) * exp(-(1 + b)*x - (2 + b)*y - (3 + b)*z)", dict.fromkeys("xyz", PLUS), {"b": "(-1, oo)"}
)
REGRESSION = Family("exp(b*(x + 2*y) - exp(b) - exp(2*b)) / (x! * y!)", {"x": COUNT, "y": COUNT}, {"b": "R"})
POINT = sp.Rational(1, 2), sp.Rational(1, 4)


def assert_holds(value, expected, digits=4):
    found = enclose(value, digits)
    assert abs(found.mid() - float(expected)) <= found.rad() + 1e-9 * float(expected)


@pytest.mark.slow
def test_the_symmetric_dirichlet_family():
    """The statistic is log(x (1 - x)^2) + log(s (1 - s)) for y = (1 - x) s. The logits of x and s are sinh(steps)."""
    shapes = np.exp(np.arange(-14, 5, 0.004))
    means = np.array([3 * (mp.fp.digamma(a) - mp.fp.digamma(3 * a)) for a in shapes])
    cumulant = np.vectorize(lambda a: 3 * mp.fp.loggamma(a) - mp.fp.loggamma(3 * a))
    steps = np.arange(-12, 12, 0.2)
    logs, others, weights = -np.logaddexp(0, -np.sinh(steps)), -np.logaddexp(0, np.sinh(steps)), 0.2 * np.cosh(steps)
    total = np.add.outer(logs + 2 * others, logs + others) - np.log(32)
    best = np.interp(total / 2, means, shapes)
    assert_holds(shtarkov(DIRICHLET, 2, [POINT]), 32 * weights @ np.exp(best * total - 2 * cumulant(best)) @ weights)


def test_three_exponentials_after_a_long_prefix():
    """In the rate r = 1 + b, the carrier exp(-y - 2z) gives the sum s the density (1 - exp(-s))^2 / 2."""
    length, x = 100, 1

    def mean(r):
        return 1 / r + 1 / (r + 1) + 1 / (r + 2)

    def integrand(r):
        s, slope = (length + 1) * mean(r) - length * (x + 2), (length + 1) * (r**-2 + (r + 1) ** -2 + (r + 2) ** -2)
        return (r * (r + 1) * (r + 2) * mp.exp(1 - r * mean(r))) ** (length + 1) * mp.expm1(-s) ** 2 / 2 * slope

    top = mp.findroot(lambda r: (length + 1) * mean(r) - length * (x + 2), (0.01, 10), "ridder")
    scale = integrand(0.99 * top)
    expected = scale * mp.quad(lambda r: integrand(r) / scale, [0, top / 2, 0.9 * top, top], maxdegree=5)
    assert_holds(shtarkov(HAZARDS, length + 1, [(x, 1, 1)] * length), expected * mp.exp(-4 * length - 1))


@pytest.mark.parametrize("steps", [1, 2])
def test_a_poisson_regression(steps):
    """Counts of several outcomes add up, and the estimate solves a quadratic."""

    def term(x, y):
        total, length = 3 + x + 2 * y, steps + 1
        rate = (mp.sqrt(1 + 8 * total / length) - 1) / 4
        return rate**total * mp.exp(-length * (rate + rate**2)) * steps ** (x + y) / mp.factorial(x) / mp.factorial(y)

    assert_holds(shtarkov(REGRESSION, 1 + steps, [(1, 1)]), mp.fsum(term(x, y) for x, y in np.ndindex(40, 80)), 8)


@pytest.mark.parametrize("family", [DIRICHLET, HAZARDS], ids=["Dirichlet", "hazards"])
def test_all_six_are_refuted(family, tmp_path):
    report = verify(family, timeout=None)
    assert {report[statement].status for statement in "abcdef"} == {"refuted"}
    report.write_certificate(tmp_path / "certificate.json")
    check(tmp_path / "certificate.json")


def test_the_value_is_an_ordinary_expression():
    u = sp.Symbol("u", integer=True, positive=True)
    value = pickle.loads(pickle.dumps(SNML(REGRESSION).prob([(1, 1)], given=[(u, 1)])))
    assert value.has(Normalizer) and value.free_symbols == {u} and "Normalizer" not in str(value) + sp.latex(value)
    assert enclose(value.subs(u, 1), 4).overlaps(enclose(NML(REGRESSION, horizon=2).prob([(1, 1)], [(1, 1)]), 4))


def test_von_mises_two_steps_ahead_to_22_digits():
    """The trapezoid rule on the torus. Both outcomes enter by their cosines, so a quarter of it is enough."""
    family = Family("exp(k*cos(x)) / (2*pi*besseli(0, k))", {"x": "(-pi, pi)"}, {"k": "R"})

    def best(total):
        kappa = mp.findroot(lambda k: mp.besseli(1, k) / mp.besseli(0, k) - total / 3, total * 0.7)
        return mp.exp(kappa * total) / (2 * mp.pi * mp.besseli(0, kappa)) ** 3

    with mp.workdps(26):
        cosines = [mp.cospi((k + 0.5) / mp.mpf(30)) for k in range(30)]
        pairs = combinations_with_replacement(cosines, 2)
        expected = mp.fsum(best(u + v - 0.5) * (1 + (u != v)) for u, v in pairs) * (2 * mp.pi / 30) ** 2
        assert mp.almosteq(mp.mpf(decimal(shtarkov(family, 3, [2 * sp.pi / 3]), 22)), expected, 1e-21)


@pytest.mark.parametrize("steps, digits", [(2, 10), (8, 20), (100, 8)])
@pytest.mark.slow
def test_skellam_at_any_horizon(steps, digits):
    """A sum of Skellam counts is a Skellam count."""
    family = Family("exp(t*x - 2*cosh(t)) * besseli(abs(x), 2)", {"x": "-oo..oo"}, {"t": "R"})
    n = steps + 3

    def term(s):
        tilt = mp.asinh(mp.mpf(s + 3) / (2 * n))
        return mp.besseli(abs(s), 2 * steps) * mp.exp(tilt * (s + 3) - 2 * n * mp.cosh(tilt))

    with mp.workdps(digits + 5):
        expected = mp.fsum(map(term, range(-25 * n, 25 * n))) * mp.besseli(1, 2) ** 3
        assert mp.almosteq(mp.mpf(decimal(shtarkov(family, n, [1, 1, 1]), digits)), expected, 10.0 ** (1 - digits))


def test_a_horizon_that_needs_too_many_nodes_is_refused():
    with pytest.raises(UnableError, match="horizon"):
        enclose(shtarkov(REGRESSION, 10**6, [(1, 1)]), 15)


@pytest.mark.parametrize(
    ("density", "prefix", "jacobian"),
    [
        ("b^a*x^(a - 1)*exp(-b*x)/gamma(a)", [1, 3], 1),
        ("b^a*x^(-a - 1)*exp(-b/x)/gamma(a)", [1, sp.Rational(1, 3)], 9),
        ("2*a^a/(gamma(a)*b^a)*x^(2*a - 1)*exp(-a*x^2/b)", [1, sp.sqrt(3)], 4 * 3**0.5),
    ],
    ids=["gamma", "inverse gamma", "Nakagami"],
)
@pytest.mark.slow_after(1)
def test_a_gamma_family_with_both_parameters(density, prefix, jacobian):
    """The trapezoid rule over both outcomes, whose logarithms are sinh(steps), with Newton's method for the shape."""
    value = shtarkov(Family(density, {"x": PLUS}, {"a": PLUS, "b": PLUS}), 4, prefix)
    assert_holds(value, 0.13604164363 * jacobian, 8)


@pytest.mark.slow
def test_a_prediction_far_from_the_horizon_is_a_formula_in_the_outcome():
    strategy = NML(Family("b^a*x^(a - 1)*exp(-b*x)/gamma(a)", {"x": PLUS}, {"a": PLUS, "b": PLUS}), horizon=6)
    density = pickle.loads(pickle.dumps(strategy.predict([1, 3])))
    assert enclose(density.subs(*density.free_symbols, 2), 11).overlaps(enclose(strategy.prob([2], [1, 3]), 11))
