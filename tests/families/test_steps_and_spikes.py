"""Deltas, rounding and other shorthands give the values of the same family written with cases."""

from functools import partial

import pytest
import sympy as sp

from snmlsym import NML, SNML, Bayes, Family, check, families, shtarkov, verify
from snmlsym.errors import InputError

P, U = "(0, oo)", "(0, 1)"
x, t = sp.symbols("x t")
INFLATED = "q*DiracDelta(x) + (1 - q)*t*exp(-t*x)", {"x": P}, {"t": P, "q": U}


@pytest.mark.parametrize(
    ("density", "support", "one", "zero", "width"),
    [
        ("t*KroneckerDelta(x, 1) + (1 - t)*KroneckerDelta(x, 0)", "0..oo", 1, 0, 1),
        ("t*DiracDelta(x - 1) + 2*(1 - t)*DiracDelta(2*x + 6)", "(-oo, oo)", 1, -3, 1),
        ("t*DiracDelta(x)/2 + t*DiracDelta(2*x) + (1 - t)*DiracDelta(x - 1)", "(-oo, oo)", 0, 1, 1),
        ("2*t^floor(2*x)*(1 - t)^(1 - floor(2*x))", "[0, 1)", "1/2", "1/3", "1/2"),
        ("t*KroneckerDelta(floor(x), 1) + (1 - t)*KroneckerDelta(floor(x), 0)", "[0, 3)", "3/2", "1/2", 1),
        ("t^ceiling(x)*(1 - t)^(1 - ceiling(x))", "(-1, 1]", "1/2", 0, 1),
    ],
)
def test_coins(density, support, one, zero, width):
    value = SNML(Family(density, {"x": support}, {"t": U})).prob([zero, one, one], given=[one, zero])
    assert value * sp.S(width) ** 3 == sp.Rational(4, 43)


def test_a_delta_is_an_atom(tmp_path):
    family = Family(*INFLATED)
    cases = Family("Piecewise((q, x = 0), ((1 - q)*t*exp(-t*x), True))", *INFLATED[1:], atoms={"x": [0]})
    assert family.atoms == cases.atoms
    assert SNML(family).prob([0], given=[0, 2]) == SNML(cases).prob([0], given=[0, 2])
    verify(family).write_certificate(tmp_path / "inflated.json")
    assert check(tmp_path / "inflated.json")["a"].status == "refuted"


@pytest.mark.parametrize(
    ("delta", "message"),
    [
        ("DiracDelta(x)^2", "must be a term"),
        ("DiracDelta(x, 1)", "must be a term"),
        ("DiracDelta(x^2)", "must be a term"),
        ("DiracDelta(t)", "must be a term"),
        ("Integral(x*DiracDelta(x - 1), (x, 0, 2))", "must be a term"),
        ("DiracDelta(x - t)", "point mass holds t"),
    ],
)
def test_other_deltas_are_refused(delta, message):
    with pytest.raises(InputError, match=message):
        Family(f"t*{delta} + 1 - t", {"x": U}, {"t": U})


@pytest.mark.parametrize(
    ("density", "expected"),
    [
        (sp.Piecewise((1 / t, sp.Contains(x, sp.Interval(0, t))), (0, True)), sp.Rational(1, 8)),
        (sp.Determinant(sp.ImmutableMatrix([[t, t], [1, 2]])) * sp.exp(-t * x), sp.Rational(1, 9)),
        (sp.Derivative(sp.Heaviside(x) * (1 - sp.exp(-t * x)), x), sp.Rational(1, 9)),
        (sp.Derivative(1 - sp.exp(-t * x), x), sp.Rational(1, 9)),
    ],
)
def test_unevaluated_forms(density, expected):
    assert SNML(Family(density, {x: P}, {t: P})).prob([2], given=[1]) == expected


def test_an_unknown_hypergeometric_function_names_the_known_ones():
    with pytest.raises(InputError, match="hyp1f1"):
        Family("hyper([1], [2], t*x)", {"x": U}, {"t": P})


@pytest.mark.slow_after(2)
@pytest.mark.parametrize(
    ("density", "wide", "own", "outside"),
    [
        ("binomial(5, x)*t^x*(1 - t)^(5 - x)", "0..oo", "0..5", 7),
        ("exp(-t)*t^(x - 2)/gamma(x - 1)", "-oo..oo", "2..oo", 1),
        ("120/(x!*(5 - x)!)*t^x*(1 - t)^(5 - x)", "-oo..oo", "0..5", -1),
        ("binomial(3, x)*binomial(4, 5 - x)*t^x/(3*t + 12*t^2 + 6*t^3)", "0..oo", "1..3", 0),
    ],
)
def test_counts_that_vanish_beyond_their_range(density, wide, own, outside):
    one, other = (Family(density, {"x": support}, {"t": U}) for support in (wide, own))
    for strategy in SNML, Bayes, partial(NML, horizon=4):
        assert abs(float(strategy(one).prob([3], given=[2]) / strategy(other).prob([3], given=[2])) - 1) < 1e-13
    assert SNML(one).prob([outside], given=[2]) == SNML(one).predict([2]).subs(x, outside) == 0


def test_a_jump_of_a_distribution_function_is_an_atom():
    family = Family(sp.Derivative(sp.Heaviside(x) * (1 - t * sp.exp(-x)), x), {x: "(-oo, oo)"}, {t: U})
    assert family.max_likelihood([0, 0, 1]) == 4 / (27 * sp.E)


def test_a_complex_gaussian():
    """The squared modulus u is exponential, with the prediction 1 / (1 + u)² after u = 1."""
    y = sp.Symbol("y")
    family = Family(sp.exp(-(abs(x + sp.I * y) ** 2) / t) / (sp.pi * t), dict.fromkeys((x, y), "(-oo, oo)"), {t: P})
    assert SNML(family).prob([(1, -1)], given=[(0, 1)]) == 1 / (9 * sp.pi)


def test_a_rising_product():
    k = sp.Symbol("k", integer=True)
    family = Family(
        sp.Product(4 + 2 * k, (k, 0, x - 1)) / sp.factorial(x) * (t / 2) ** x * (1 - t) ** 2, {x: "0..oo"}, {t: U}
    )
    assert family.max_likelihood([2]) == sp.Rational(3, 16)


def test_a_jump_is_no_line():
    k = sp.Symbol("k", integer=True)
    product = sp.Product(x + k + sp.KroneckerDelta(k, 1), (k, 0, 1))  # which is x (x + 2)
    with pytest.raises(InputError, match="no density"):
        verify(Family(product / (x + 1) * t**2 * sp.exp(-t * x), {x: P}, {t: P}))
    with pytest.raises(InputError, match="must be a term"):
        Family("t*DiracDelta(x - KroneckerDelta(x, 0)) + 1 - t", {"x": U}, {"t": U})
    stairs = Family("t^floor(x - 2*KroneckerDelta(floor(3*x), 1))", {"x": U}, {"t": P})
    assert stairs.density.subs(x, sp.S.Half) == t**-2


def test_a_constant_number_of_trials_with_an_open_range():
    family = Family("binomial(k, x)*t^x*(1 - t)^(k - x)", {"x": "0..oo"}, {"t": U}, constants={"k": "1..oo"})
    value, k = SNML(family).prob([2], given=[1]), sp.Symbol("k")
    assert value.subs(k, 1) == 0
    assert abs(float(value.subs(k, 3) / SNML(families.binomial(3)).prob([2], given=[1])) - 1) < 1e-13


def test_a_power_of_zero_is_a_delta(initials):
    sets = {"x": "0..oo"}, {"a": U, "t": U}
    power, delta = (Family(f"a*{spike} + (1 - a)*t*(1 - t)^x", *sets) for spike in ("0^x", "KroneckerDelta(x, 0)"))
    one, other = (float(SNML(family).prob([0], given=[0, 3])) for family in (power, delta))
    assert one == other and initials(verify(power)) == "rrrrrr"


def test_a_list_of_poisson_rates_with_zero(initials):
    family = Family("exp(-t)*t^x/x!", {"x": "0..oo"}, {"t": "{0, 1, 2}"})
    assert initials(verify(family)) == "rriiri"
    # The best rate is 0 for no count, 1 for one, and 2 for more.
    assert abs(float(shtarkov(family, 1) - (2 + 1 / sp.E - 3 / sp.E**2))) < 1e-14
