"""`float` and `evalf` of closed forms that cancel by more than the 100 digits that SymPy spares."""

import pickle

import mpmath
import pytest
import sympy as sp

from snmlsym import SNML, Bayes, Experts, ExponentialWeights, Family, enclose, families
from snmlsym.claims import Equal
from snmlsym.errors import NormalizationError

x, t = sp.symbols("x t")
NEAR = Family("exp(-(x - t)^2/2)/sqrt(2*pi)", {x: "(-oo, oo)"}, {t: "[0, 1]"})
COUNTS = Family("t^x*exp(-t)/x!", {x: "0..oo"}, {t: "[1, 2]"})
WAITING = Family("t*exp(-t*x)", {x: "[0, oo)"}, {t: "[1, 2]"})


def near(*sample):
    """Jeffreys' marginal, from the tails."""
    n, mean = len(sample), mpmath.mpf(sum(sample)) / len(sample)
    mass = mpmath.ncdf((1 - mean) * mpmath.sqrt(n)) - mpmath.ncdf(-mean * mpmath.sqrt(n))
    return mpmath.fprod(mpmath.npdf(y, mean) for y in sample) * mpmath.sqrt(2 * mpmath.pi / n) * mass


def by_quadrature(density, sample):
    return mpmath.quad(lambda rate: mpmath.fprod(density(y, rate) for y in sample), mpmath.linspace(1, 2, 11))


@pytest.mark.parametrize("given", [[30], [3] * 150], ids=["an outlier", "many"])
def test_a_difference_of_error_functions(given):
    expected, jeffreys = near(*given, 0) / near(*given), Bayes(NEAR)
    for value in jeffreys.prob([0], given), jeffreys.predict(given).subs(x, 0):
        assert float(value) == pytest.approx(expected, rel=1e-11)
        assert value.evalf(40) == pytest.approx(sp.Float(enclose(value, 45).mid().str(45, radius=False)), rel=1e-39)
        assert pickle.loads(pickle.dumps(value)) == value


def test_a_regret():
    best = mpmath.npdf(30, 1) * mpmath.npdf(0, 1)
    assert float(Bayes(NEAR).regret([0], [30])) == pytest.approx(mpmath.log(best * near(30) / near(30, 0)), rel=1e-12)


@pytest.mark.parametrize(
    ("family", "density", "given"),
    [
        (COUNTS, lambda y, rate: rate**y * mpmath.exp(-rate) / (2**150 if y > 1 else 1), [150]),
        (WAITING, lambda y, rate: rate * mpmath.exp(-rate * y) / (2 if y < 1 else 1), [0.001] * 60),
    ],
)
@pytest.mark.slow_after(1)
def test_an_incomplete_gamma_function_that_is_written_out(family, density, given):
    expected = by_quadrature(density, [*given, 1]) / by_quadrature(density, given)
    assert float(Bayes(family, 1).prob([1], given)) == pytest.approx(expected, rel=1e-11)


@pytest.mark.parametrize("length", [30, 70, 400])
def test_a_logarithm_near_one(length):
    regret = Bayes(Experts([1, 0.5])).regret([1], [1] * length)
    assert regret.evalf(3) == pytest.approx(2.0 ** -(length + 1), rel=1e-2, abs=0)
    assert float(regret) == pytest.approx(2.0 ** -(length + 1), rel=1e-8, abs=0)


def test_a_logarithm_of_a_deferred_number_near_one():
    regret = ExponentialWeights(Experts([1, 0.5]), rate=0.5).regret([1], [1] * 1001)
    assert float(regret) == pytest.approx(2**-501.5, rel=1e-12, abs=0)


def test_a_regret_that_is_zero_in_disguise():
    assert float(SNML(Experts([sp.exp(-1)])).regret([1, 0, 0])) == 0


@pytest.mark.parametrize("outcome", [0.5, sp.S.Half])
def test_every_way_to_substitute(outcome):
    prediction, expected = Bayes(NEAR).predict([15]), pytest.approx(near(15, 0.5) / near(15), rel=1e-12)
    assert float(prediction.subs(x, outcome)) == expected
    assert prediction.evalf(subs={x: outcome}) == expected
    assert prediction.evalf().subs(x, outcome).free_symbols == set()


def test_a_function_that_is_written_out_at_a_whole_number():
    with mpmath.workdps(200):
        expected = mpmath.gammainc(101, 1, 2, regularized=True)
    assert float(Bayes(COUNTS, 1).predict().subs(x, 100)) == pytest.approx(expected, rel=1e-12, abs=0)


def test_a_formula_that_cancels_far_out_stays_a_formula():
    prediction, typed = Bayes(NEAR).predict(), (sp.erf(x / sp.sqrt(2)) - sp.erf(sp.sqrt(2) * (x - 1) / 2)) / 2
    assert float(prediction.subs(x, 25)) == pytest.approx(near(25), rel=1e-12, abs=0)
    assert prediction.subs(x, 1) == sp.limit(prediction, x, 0) == sp.erf(1 / sp.sqrt(2)) / 2
    assert prediction.doit() == Equal(prediction, 0).sides[0] == typed
    assert prediction - typed == 0 and sp.solve(prediction.diff(x), x) == [sp.S.Half]
    assert sp.series(prediction, x, 0, 2).doit() == sp.series(typed, x, 0, 2)
    assert (str(prediction), sp.latex(1 - prediction)) == (str(typed), sp.latex(1 - typed))
    assert sp.lambdify(x, prediction)(1.0) == pytest.approx(near(1))
    assert pickle.loads(pickle.dumps(prediction)) == prediction


def test_a_shielded_number_prints_as_its_formula():
    value = Bayes(NEAR).prob([25])
    assert str(-value) == sp.pretty(-value) == f"-({value.definition})"
    assert sp.latex(-value) == rf"- \left({sp.latex(value.definition)}\right)"


@pytest.mark.parametrize("tidy", [sp.simplify, sp.factor, sp.expand, sp.together, sp.Basic.doit])
def test_a_number_keeps_its_digits_through_algebra(tidy):
    assert float(tidy(Bayes(NEAR).prob([0], [30]))) == pytest.approx(near(30, 0) / near(30), rel=1e-12)


def test_a_constant_that_is_put_in_first():
    c = sp.Symbol("c")
    prediction = Bayes(Family(NEAR.density, NEAR.support, {t: "[0, c]"}, constants={c: "(0, oo)"})).predict()
    for value in prediction.subs(c, 1).subs(x, 25), prediction.subs({c: 1.0, x: 25.0}):
        assert float(value) == pytest.approx(near(25), rel=1e-12, abs=0)
    assert prediction.evalf(subs={c: 1, x: 25}) == pytest.approx(near(25), rel=1e-12, abs=0)
    assert complex(prediction.evalf(subs={c: 1, x: 1j})) == pytest.approx(complex(prediction.subs({c: 1, x: sp.I})))


def test_harmless_values_are_plain():
    assert Bayes(WAITING, 1).prob([1]).args == Bayes(WAITING, 1).prob([1]).doit().args
    assert SNML(families.pareto()).predict([2]).doit() == SNML(families.pareto()).predict([2])


def test_a_prediction_has_its_limit_at_an_end():
    assert Bayes(WAITING).predict().subs(x, 0) == 1 / sp.log(2)
    pareto = Family("t/x^(t + 1)", {x: "[1, oo)"}, {t: "[1, 2]"})
    assert Bayes(pareto, 1).predict().subs(x, 1) == sp.Rational(3, 2)


def test_a_prior_that_ends_short_of_an_outcome():
    mixture = Bayes(Family("1/t", {x: "[0, t]"}, {t: "(0, oo)"}), sp.Piecewise((t, t < 2), (0, True)))
    assert (mixture.prob([1], [1]), mixture.regret([3], [1])) == (sp.log(2), sp.oo)
    with pytest.raises(NormalizationError, match="is 0 after 3"):
        mixture.prob([1], [3])


def test_a_prediction_at_the_outcome_whose_estimate_is_zero():
    """There M is that of the uniform distribution."""
    langevin = Family("t*exp(t*x)/(2*sinh(t))", {"x": "[-1, 1]"}, {"t": "(-oo, oo)"})
    assert float(langevin.max_likelihood([0.5, x]).subs(x, -0.5)) == pytest.approx(1 / 4, rel=1e-15)


def test_a_constant_that_is_put_in_after_the_outcome():
    """From mpmath's quadrature."""
    family = Family(NEAR.density, {x: "(-oo, oo)"}, {t: "(0, oo)"}, constants={"c": "(0, oo)"})
    value = Bayes(family, prior="c + t").prob([x], given=[0]).subs(x, -60).subs("c", 1).evalf()
    assert abs(value / sp.Float("5.58212302059975e-785") - 1) < 1e-13
