"""Finite families with several parameters and no formula for the estimate, against numerical maximization."""

from itertools import product

import mpmath as mp
import numpy as np
import pytest
import sympy as sp
from hypothesis import given, settings
from hypothesis import strategies as st

from snmlsym import SNML, Bayes, Family, enclose, shtarkov, verify

COINS = dict.fromkeys("xyz", "{0, 1}")
REAL = {"a": "R", "b": "R"}
# Each has its outcomes, and for each outcome the carrier and the statistic.
CASES = {
    "discrete Gaussian": (
        Family("exp(a*x + b*x^2) / (1 + exp(a + b) + exp(b - a) + exp(2*a + 4*b))", {"x": "-1..2"}, REAL),
        {x: (1, x, x * x) for x in range(-1, 3)},
    ),
    "multiplicative binomial": (
        Family(
            "binomial(3, x) * p^x * (1 - p)^(3 - x) * w^(x*(3 - x)) / ((1 - p)^3 + 3*p*(1 - p)*w^2 + p^3)",
            {"x": "0..3"},
            {"p": "(0, 1)", "w": "(0, oo)"},
        ),
        {x: (carrier, x, x * (3 - x)) for x, carrier in enumerate((1, 3, 3, 1))},
    ),
    "logistic regression": (
        Family("exp(a*(x + y + z) + b*(y + 2*z)) / ((1 + exp(a))*(1 + exp(a + b))*(1 + exp(a + 2*b)))", COINS, REAL),
        {(x, y, z): (1, x + y + z, y + 2 * z) for x, y, z in np.ndindex(2, 2, 2)},
    ),
    "Ising chain": (
        Family(
            "exp(a*(x + y + z) + b*y*(x + z)) / (2*exp(2*b)*cosh(3*a) + 4*cosh(a) + 2*exp(-2*b)*cosh(a))",
            dict.fromkeys("xyz", "{-1, 1}"),
            REAL,
        ),
        {(x, y, z): (1, x + y + z, y * (x + z)) for x, y, z in product((-1, 1), repeat=3)},
    ),
}


def best(table, sample):
    """Newton's method, which on a face walks off to infinity while the likelihood converges."""
    rows = np.array(list(table.values()), dtype=float)
    carriers, centred = rows[:, 0], rows[:, 1:] - np.mean([table[x][1:] for x in sample], axis=0)
    natural = np.zeros(2)
    for _ in range(300):
        masses = carriers * np.exp(centred @ natural)
        step = np.linalg.solve(centred.T * masses @ centred + 1e-13 * np.eye(2), masses @ centred)
        natural -= step
    return np.prod([table[x][0] for x in sample]) / masses.sum() ** len(sample)


@pytest.mark.parametrize("name", CASES)
@settings(max_examples=25, deadline=None, derandomize=True)
@given(data=st.data())
@pytest.mark.slow_after(2)
def test_the_maximum_on_faces_and_inside(name, data):
    family, table = CASES[name]
    sample = data.draw(st.lists(st.sampled_from(list(table)), min_size=1, max_size=5))
    assert float(family.max_likelihood(sample)) == pytest.approx(best(table, sample), rel=1e-9)


@pytest.mark.parametrize("name", CASES)
def test_normalizers(name):
    family, table = CASES[name]
    first, second, *_ = table
    pairs = sum(best(table, [x, y]) for x in table for y in table)
    onward = sum(best(table, [first, x]) for x in table)
    assert float(shtarkov(family, 2)) == pytest.approx(pairs, rel=1e-9)
    assert float(SNML(family).prob([second], given=[first])) == pytest.approx(best(table, [first, second]) / onward)


def jeffreys(table, sample, reach, step):
    """The marginal by the trapezoid rule, from the covariance itself."""
    rows = np.array(list(table.values()), dtype=float)
    statistics, axes = rows[:, 1:], [np.arange(-reach, reach, step)] * (rows.shape[1] - 1)
    chances = rows[:, 0] * np.exp(np.stack(np.meshgrid(*axes), axis=-1).reshape(-1, len(axes)) @ statistics.T)
    chances /= chances.sum(axis=1, keepdims=True)
    centred = statistics - (chances @ statistics)[:, None]
    prior = np.sqrt(abs(np.linalg.det((centred.transpose(0, 2, 1) * chances[:, None]) @ centred)))
    return prior @ chances[:, [list(table).index(x) for x in sample]].prod(axis=1)


@pytest.mark.parametrize("name", CASES)
def test_jeffreys_and_the_verdicts(name):
    family, table = CASES[name]
    given = list(table) * 2
    after, before = (jeffreys(table, given + more, 12, 0.1) for more in (given[:1], []))
    assert float(enclose(Bayes(family).prob(given[:1], given=given), 8)) == pytest.approx(after / before, rel=1e-7)
    assert {verdict.status for verdict in verify(family, timeout=None).values()} == {"refuted"}


def test_jeffreys_without_a_prefix():
    family, table = CASES["logistic regression"]
    after, before = (jeffreys(table, sample, 60, 0.3) for sample in ([(0, 0, 0)], []))
    assert float(enclose(Bayes(family).prob([(0, 0, 0)]), 6)) == pytest.approx(after / before, rel=1e-5)


@pytest.mark.slow
def test_three_parameters():
    density = "exp(a*(x + y) + b*z + c*(x*y + y*z + x*z)) / (1 + 2*exp(a) + exp(b) + exp(2*a + c) + 2*exp(a + b + c)"
    family = Family(density + " + exp(2*a + b + 3*c))", COINS, dict.fromkeys("abc", "R"))
    table = {(x, y, z): (1, x + y, z, x * y + y * z + x * z) for x, y, z in np.ndindex(2, 2, 2)}
    after, before = (jeffreys(table, [*table, *more], 8, 0.3) for more in ([(1, 1, 1)], []))
    value = Bayes(family).prob([(1, 1, 1)], given=list(table))
    assert float(enclose(value, 3)) == pytest.approx(after / before, rel=1e-3)
    assert {verdict.status for verdict in verify(family, timeout=None).values()} == {"refuted"}


def test_a_restricted_range_is_not_taken_for_the_whole_plane():
    """With b < 0 the two outer outcomes cannot share all the mass: the best is at b = 0."""
    density = "exp(a*x + b*x^2) / (1 + exp(a + b) + exp(b - a))"
    family = Family(density, {"x": "-1..1"}, {"a": "R", "b": "(-oo, 0)"})
    assert mp.almosteq(float(family.max_likelihood([-1, 1])), 1 / 9, 1e-12)


def test_an_outcome_may_have_the_name_of_a_variable_of_integration():
    outcome = sp.Symbol("u_1")
    integrals = Bayes(CASES["discrete Gaussian"][0]).prob([outcome], given=[0, 1]).atoms(sp.Integral)
    assert any(outcome in integral.free_symbols for integral in integrals)


def test_a_closed_form_holds_on_the_boundary():
    """Two spins with a field and a coupling have the classes ++, -- and mixed, with any three probabilities."""
    spins = Family(
        "exp(h*(x + y) + j*x*y)/(2*exp(j)*cosh(2*h) + 2*exp(-j))",
        dict.fromkeys("xy", "{-1, 1}"),
        dict.fromkeys("hj", "(-oo, oo)"),
    )
    assert [spins.max_likelihood([pair]) for pair in ((1, 1), (1, -1))] == [1, sp.S.Half]
    assert [shtarkov(spins, n) for n in (1, 2)] == [3, sp.Rational(9, 2)]


def walled(name, slopes):
    family, table = CASES[name]
    return Family(family.density, family.support, {"a": "R", "b": slopes}), table


@pytest.mark.parametrize("name, low, high", [("logistic regression", 0, 60), ("discrete Gaussian", -60, 0)])
@settings(max_examples=12, deadline=None, derandomize=True)
@given(data=st.data())
@pytest.mark.slow_after(1)
def test_the_maximum_beside_a_wall(name, low, high, data):
    """Both searches halve an interval by the sign of a score, in place of an infinite end at ±60 or ±200."""
    family, table = walled(name, "(0, oo)" if high else "(-oo, 0)")
    sample = data.draw(st.lists(st.sampled_from(list(table)), min_size=1, max_size=4))
    centred = np.array([row[1:] for row in table.values()]) - np.mean([table[x][1:] for x in sample], axis=0)

    def halved(low, high, masses, axis):
        for _ in range(50):
            middle = (low + high) / 2
            low, high = (low, middle) if masses(middle) @ centred[:, axis] > 0 else (middle, high)
        return masses(middle)

    masses = halved(low, high, lambda b: halved(-200, 200, lambda a: np.exp(centred @ (a, b)), 0), 1)
    assert float(family.max_likelihood(sample)) == pytest.approx(masses.sum() ** -len(sample), rel=1e-9)


def test_a_spin_at_a_positive_temperature():
    """Opposite spins are likeliest at an infinite temperature. Jeffreys' value is from a quadrature in h/T and 1/T."""
    spin = Family("exp((h*x - x^2)/T)/(1 + 2*exp(-1/T)*cosh(h/T))", {"x": "-1..1"}, {"h": "R", "T": "(0, oo)"})
    assert SNML(spin).prob([0], given=[1]) == sp.Rational(9, 49)
    assert float(enclose(Bayes(spin).prob([1], given=[0]), 10)) == pytest.approx(0.171000837722, rel=1e-9)
