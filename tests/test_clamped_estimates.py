"""Estimates with no formula that reach an end of the parameters, or that compete with other peaks.

Values come from mpmath or SciPy: a bounded search for each maximum, then quadrature or Euler-Maclaurin.
"""

from math import lgamma

import mpmath as mp
import numpy as np
import pytest
import sympy as sp
from hypothesis import given, settings
from hypothesis import strategies as st

from snmlsym import NML, SNML, Bayes, Family, enclose, shtarkov, verify
from snmlsym.balls import decimal
from snmlsym.errors import UnableError
from snmlsym.model.slabs import slabs
from snmlsym.search.analysis import analysis, likelihood

PLUS, UNIT = "(0,oo)", "(0,1)"
GAMMA = "b^a*x^(a-1)*exp(-b*x)/gamma(a)"
BETA, VON_MISES = "x^(a-1)*(1-x)^(b-1)/beta(a,b)", "exp(k*cos(x-m))/(2*pi*besseli(0,k))"
BY_MEAN = "x^(m*c-1)*(1-x)^((1-m)*c-1)/beta(m*c,(1-m)*c)"
HURDLE = ("Piecewise((w,Eq(x,0)),((1-w)*t^x/(-x*log(1-t)),True))", "0..oo", {"w": UNIT, "t": UNIT})
# The density, its sets, a prefix, the next outcome, and its SNML probability.
ROWS = {
    "Nakagami shape": ("2*m^m/gamma(m)*x^(2*m-1)*exp(-m*x^2)", PLUS, {"m": "[1/2,oo)"}, [0.5, 2], 1.5, 0.26131142),
    "two ends": ("a^a*x^(a-1)*exp(-a*x)/gamma(a)", PLUS, {"a": "[1,5]"}, [0.5, 2], 1.5, 0.27152496),
    "unimodal beta": ("(x*(1-x))^(a-1)/beta(a,a)", UNIT, {"a": "[1,oo)"}, [0.3, 0.6], 0.5, 2.21474828),
    "gamma of shape 1 or more": (GAMMA, PLUS, {"a": "[1,oo)", "b": PLUS}, [1, 2, 4], 3, 0.17337458),
    "Nakagami": (
        "2*m^m/(gamma(m)*w^m)*x^(2*m-1)*exp(-m*x^2/w)",
        PLUS,
        {"m": "[1/2,oo)", "w": PLUS},
        [1, 2, 3],
        1.5,
        0.36584517,
    ),
    "gamma in a box": (GAMMA, PLUS, {"a": "[1,3]", "b": "[1/2,2]"}, [1, 5], 2, 0.19227393),
    "gamma of rate 1 or less": (GAMMA, PLUS, {"a": PLUS, "b": "(0,1]"}, [1, 3], 2, 0.203567704),
    "beta of shapes 1 or more": (BETA, UNIT, {"a": "[1,oo)", "b": "[1,oo)"}, [0.25, 0.5, 0.75], 0.4, 1.39046468),
    "beta of shape 1/2 or more": (BETA, UNIT, {"a": "[1/2,oo)", "b": PLUS}, [0.25, 0.5, 0.7], 0.4, 1.5467277),
    "beta by its concentration": (BY_MEAN, UNIT, {"m": UNIT, "c": "[2,oo)"}, [0.25, 0.5, 0.7], 0.4, 1.5530143),
    "gamma of mean 3 or less": (GAMMA.replace("b", "(a/m)"), PLUS, {"m": "(0,3]", "a": PLUS}, [1, 2, 4], 3, 0.17557879),
    "von Mises": (VON_MISES, "(-pi,pi)", {"m": "(-pi,pi)", "k": "(0,5]"}, [0, 1], 2, 0.06809553),
    "Pareto with a mean": ("a*k^a/x^(a+1)", "[k,oo)", {"k": PLUS, "a": "(1,oo)"}, [1, 2], 3, 0.037794355),
    "double Pareto with a mean": (
        "a*b/(a+b)*Piecewise((x^(b-1),x<1),(x^(-a-1),True))",
        PLUS,
        {"a": "[1,oo)", "b": PLUS},
        [2, 0.5],
        3,
        0.0442718282,
    ),
    "hurdle": (*HURDLE, [0, 1, 3], 2, 0.10741065),
    "hurdle, on the boundary": (*HURDLE, [0, 1], 2, 0.05206943),
}


@pytest.mark.parametrize("name", ROWS)
@pytest.mark.slow_after(4)
def test_snml(name):
    typed, support, parameters, past, outcome, value = ROWS[name]
    found = SNML(Family(typed, {"x": support}, parameters)).prob([outcome], past)
    assert float(enclose(found, 8)) == pytest.approx(value, rel=2e-7)


@settings(max_examples=12, derandomize=True, deadline=None)
@given(st.lists(st.integers(1, 60), min_size=2, max_size=4, unique=True))
def test_a_gamma_shape_between_two_ends(sample):
    family, shapes = Family(GAMMA, {"x": PLUS}, {"a": "[1,4]", "b": PLUS}), np.linspace(1, 4, 3001)
    mean, mean_log, log_gamma = np.mean(sample), np.mean(np.log(sample)), np.vectorize(lgamma)(shapes)
    best = np.exp(len(sample) * (shapes * np.log(shapes / mean) + (shapes - 1) * mean_log - shapes - log_gamma).max())
    assert float(enclose(family.max_likelihood(sample), 8)) == pytest.approx(best, rel=1e-6)


@settings(max_examples=8, derandomize=True, deadline=None)
@given(st.lists(st.integers(1, 99), min_size=1, max_size=4))
@pytest.mark.slow
def test_a_beta_family_in_a_box(percents):
    family, x = Family(BETA, {"x": UNIT}, {"a": "[1/2,5]", "b": "[1/2,5]"}), np.array(percents) / 100
    shapes, sums = np.linspace(0.5, 5, 901), np.linspace(1, 10, 1801)
    own, both = np.vectorize(lgamma)(shapes), np.vectorize(lgamma)(sums)[np.add.outer(range(901), range(901))]
    logs = np.add.outer((shapes - 1) * np.log(x).mean() - own, (shapes - 1) * np.log(1 - x).mean() - own) + both
    assert float(family.max_likelihood(list(map(float, x)))) == pytest.approx(np.exp(len(x) * logs.max()), rel=1e-4)


@pytest.mark.parametrize("name", ["Nakagami", "gamma of shape 1 or more", "beta of shapes 1 or more"])
def test_one_outcome_has_no_largest_likelihood_where_the_shape_may_grow(name):
    typed, support, parameters, *_ = ROWS[name]
    assert Family(typed, {"x": support}, parameters).max_likelihood([0.3]) is sp.oo


def test_jeffreys_for_a_zero_inflated_poisson():
    """By a product Gauss rule, with the Fisher information summed over the counts."""
    typed = "Piecewise((w+(1-w)*exp(-l),Eq(x,0)),((1-w)*l^x*exp(-l)/x!,True))"
    found = Bayes(Family(typed, {"x": "0..oo"}, {"w": UNIT, "l": PLUS})).prob([2], [0, 1, 3])
    assert float(enclose(found, 9)) == pytest.approx(0.1573824512, rel=1e-8)


def test_a_hurdle_before_a_heavy_tail():
    typed = "Piecewise((w,Eq(x,0)),((1-w)*x^(-s)/zeta(s),True))"
    report = verify(Family(typed, {"x": "0..oo"}, {"w": UNIT, "s": "(1,oo)"}))
    assert {verdict.status for verdict in report.values()} == {"refuted"}


BLOOD = "Piecewise((p^2+2*p*(1-p-q),Eq(x,0)),(q^2+2*q*(1-p-q),Eq(x,1)),(2*p*q,Eq(x,2)),((1-p-q)^2,True))"
COINS = "binomial(3,x)*(p^x*(1-p)^(3-x)+q^x*(1-q)^(3-x))/2"


@pytest.mark.parametrize(("typed", "where"), [(BLOOD, "p + q < 1"), (COINS, None)])
@settings(max_examples=6, derandomize=True, deadline=None)
@given(sample=st.lists(st.integers(0, 3), min_size=2, max_size=6))
@pytest.mark.slow_after(1)
def test_a_polynomial_likelihood_against_a_grid(typed, where, sample):
    family = Family(typed, {"x": "0..3"}, {"p": UNIT, "q": UNIT}, where=where)
    chances = [sp.lambdify(list(family.parameters), family.density.subs(family.variable, x)) for x in sample]
    p, q = np.meshgrid(*[np.linspace(0, 1, 601)] * 2)
    best = np.prod([chance(p, q * (1 - p) if where else q) for chance in chances], axis=0).max()
    assert -1e-9 < float(enclose(family.max_likelihood(sample), 12)) / best - 1 < 1e-3


def test_a_mean_and_a_shape_in_a_box_to_22_digits():
    """The estimate changes its face at five outcomes. At one of them, exactly 6, the mean reaches its wall."""
    family = Family(GAMMA.replace("b", "(a/m)"), {"x": PLUS}, {"a": "[1,5]", "m": "[1,3]"})
    assert decimal(SNML(family).prob([3], [1, 2]), 22) == "0.09243971816681204557369"


def test_a_least_support_keeps_snml_exchangeable(initials):
    """M is max(1, x)^-t, whose step ratio is t / (t - 1) after every past."""
    family = Family("1/t", {"x": "[0,t]"}, {"t": "[1,oo)"})
    assert initials(verify(family)) == "ppiipi"
    assert [SNML(family).prob([x], [0.5]) for x in (0.75, 3)] == [sp.Rational(1, 2), sp.Rational(1, 18)]
    assert initials(verify(Family("1/(a+b)", {"x": "[-a,b]"}, {"a": PLUS, "b": PLUS}))) == "ppiipi"
    assert NML(family, 5).prob([3], [0.5]) == sp.Rational(1, 18)


@pytest.mark.parametrize(
    "declaration",
    [
        ("1/t", {"x": "[0,t]"}, {"t": "[1,3]"}),
        ("1/(1+t)", {"x": "[0,1+t]"}, {"t": UNIT}),
        ("1/(b-a)", {"x": "[a,b]"}, {"a": "(-oo,oo)", "b": "[a+1,oo)"}),
        ("a*m^a/x^(a+1)", {"x": "[m,oo)"}, {"a": "(1,oo)", "m": PLUS}),
    ],
)
@pytest.mark.slow
def test_other_restrictions_of_a_moving_support_do_not(declaration, initials):
    assert initials(verify(Family(*declaration))) == "rriiri"


def test_jeffreys_for_an_inverse_gaussian_mean_of_1_or_more():
    """The prior is 1 / sqrt(l m^3), and l integrates to a power of the deviance."""

    def marginal(sample):
        def integrand(m):
            return m**-1.5 * (sum((x - m) ** 2 / x for x in sample) / (2 * m * m)) ** -((len(sample) + 1) / 2)

        scale = mp.gamma((len(sample) + 1) / 2) / mp.fprod(mp.sqrt(2 * mp.pi * x**3) for x in sample)
        return scale * mp.quad(lambda u: integrand(u**-2) * 2 / u**3, [0, 0.5, 1])

    family = Family("sqrt(l/(2*pi*x^3))*exp(-l*(x-m)^2/(2*m^2*x))", {"x": PLUS}, {"m": "[1,oo)", "l": PLUS})
    assert float(Bayes(family).prob([3], [1, 2])) == pytest.approx(float(marginal([1, 2, 3]) / marginal([1, 2])))


@pytest.mark.parametrize(
    ("inner", "slope", "support"), [("asinh(x)", "sqrt(1+x^2)", "R"), ("atanh(x)", "(1-x^2)", "(-1,1)")]
)
def test_johnsons_families_with_one_sided_skew(inner, slope, support, initials):
    """They are Gaussians with a mean of one sign."""
    family = Family(f"d*exp(-(g+d*{inner})^2/2)/(sqrt(2*pi)*{slope})", {"x": support}, {"g": "[0,oo)", "d": PLUS})
    assert initials(verify(family)) == "rrrrrr"


@pytest.mark.slow
def test_jeffreys_with_sums_of_logarithms():
    """Against SciPy's dblquad of the likelihood over the prior 1 / d."""
    family = Family("d*exp(-(g+d*log(x))^2/2)/(x*sqrt(2*pi))", {"x": PLUS}, {"g": "[0,oo)", "d": PLUS})
    assert float(enclose(Bayes(family).prob([5], [2, 3, 7]), 10)) == pytest.approx(0.01903589814, rel=1e-9)


def test_a_range_as_long_as_a_circle_makes_no_angle():
    """The ends of b are curved in the natural parameters, so a score there does not tell where the maximum is."""
    typed = "(b*(1+a^2))^a*x^(a-1)*exp(-b*(1+a^2)*x)/gamma(a)"
    found = likelihood(analysis(Family(typed, {"x": PLUS}, {"a": "[1,1+2*pi]", "b": "[1,2]"}).model))
    assert [slab.own.symbol.name for slab in slabs(found.model, found.form)] == ["a"]


def test_an_estimate_beyond_a_flat_end_is_not_taken_beside_a_curved_one():
    """By SciPy the maximum is 8.0549e-6, at b = 2. The stationary point, with 0.4178, has a = 0.59."""
    typed = "x^(a-1)*exp(-x)/gamma(a)*exp(-(y-b*(1+(a-4)/2+(a-4)^2/2))^2/2)/sqrt(2*pi)"
    family = Family(typed, {"x": PLUS, "y": "(-oo,oo)"}, {"a": "[4,oo)", "b": "[1,2]"})
    with pytest.raises(UnableError):
        enclose(family.max_likelihood([(0.2, 5.5)]), 5)


@pytest.mark.parametrize(
    ("members", "prefix", "n", "expected"),
    [("[2, 4]", [], 3, 1.627280229522546315), ("(2, oo)", [2, 1, 3], 9, 0.00762537153696414335)],
)
def test_zeta_behind_a_wall(members, prefix, n, expected):
    """From mpmath, with the divisor function as the weight of each product of outcomes."""
    zeta = Family("x^(-s)/zeta(s)", {"x": "1..oo"}, {"s": members})
    assert float(shtarkov(zeta, n, prefix)) == pytest.approx(expected, rel=1e-14)


def test_pareto_predicts_after_decimals():
    """Above the least outcome, M is in proportion to 1 / x over a power of the logarithms' excess."""
    prefix = [2.21, 3.04, 1.41, 2.68, 4.78]
    excess = sum(mp.log(x / 1.41) for x in prefix)
    pareto = Family("a*k^a/x^(a + 1)", {"x": "[k, oo)"}, {"k": "(0, oo)", "a": "(0, oo)"})
    (x,) = (prediction := SNML(pareto).predict(given=prefix)).free_symbols
    odds = 3 / 2 * ((excess + mp.log(3 / 1.41)) / (excess + mp.log(2 / 1.41))) ** 6
    assert float(prediction.subs(x, 2) / prediction.subs(x, 3)) == pytest.approx(odds)
