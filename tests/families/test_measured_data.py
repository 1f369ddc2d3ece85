"""Prefixes of decimals, whose statistics add up to long irrational numbers."""

import pickle

import mpmath
import pytest
import sympy as sp

from snmlsym import NML, SNML, Family, check, families, shtarkov, verify
from snmlsym.errors import InputError
from snmlsym.text import decode, plain, read_expression
from snmlsym.text.abridged import Abridged

DATA = [2.21, 3.04, 2.41, 2.68, 4.78, 1.51, 1.37]
PARETO = "t/x^(t + 1)", {"x": "(1, oo)"}
BOUNDED = Family(*PARETO, {"t": "[1, 2]"})


def test_many_steps_ahead():
    """From mpmath's integral over the gamma distribution of the sum of the logarithms."""
    assert float(shtarkov(BOUNDED, 15, DATA)) == pytest.approx(7.63804759863566023493e-6, rel=1e-14)


def test_a_prediction_is_an_ordinary_expression():
    prediction = SNML(BOUNDED).predict(given=DATA)
    (x,), expected = prediction.free_symbols, pytest.approx(float(SNML(BOUNDED).prob([2], given=DATA)))
    copies = pickle.loads(pickle.dumps(prediction)), prediction.doit()
    assert [float(one.subs(x, 2)) for one in (prediction, *copies)] == [expected] * 3
    assert copies[0] == prediction and "Abridged" not in sp.latex(prediction) + str(prediction)
    best = BOUNDED.max_likelihood([*DATA, x])
    assert sp.lambdify(x, best)(2.0) == pytest.approx(float(BOUNDED.max_likelihood([*DATA, 2])))
    assert float(read_expression(plain(best), [x]).subs(x, 2)) == pytest.approx(float(best.subs(x, 2)))


def test_a_closed_form_is_spelled_out():
    total = sum(sp.log(sp.nsimplify(x, rational=True)) for x in DATA)
    prediction = SNML(Family(*PARETO, {"t": "(0, oo)"})).predict(given=DATA)
    (x,) = prediction.free_symbols
    assert prediction == 7 * total**7 / (x * (total + sp.log(x)) ** 8)


def test_a_sum_that_cancels_gets_no_digits():
    zero = Abridged(sp.log(2) + sp.log(3) + sp.log(5) - sp.log(30))
    assert sp.expand_log(zero, factor=True) == 0
    with pytest.raises(sp.PrecisionExhausted):
        zero.evalf(strict=True)


def test_a_certificate_holds_such_a_prefix(initials, tmp_path):
    verify(BOUNDED, given=DATA).write_certificate(tmp_path / "pareto.json")
    assert initials(check(tmp_path / "pareto.json")) == "rrrrrr"


@pytest.mark.parametrize("hidden", [["Symbol", "x", "real"], ["log", "-1"], "oo"])
def test_a_stored_constant_hides_nothing(hidden):
    with pytest.raises(InputError):
        decode({"sympy": ["Abridged", ["Add", "1", hidden]]})


def test_a_perfect_fit_has_no_largest_likelihood():
    """One number in four spellings."""
    gaussian, log = families.gaussian(), sp.log
    assert gaussian.max_likelihood([log(30), log(2) + log(15), log(3) + log(10), log(5) + log(6)]) is sp.oo


@pytest.mark.slow
def test_a_prediction_with_an_atom():
    density = "Piecewise((w, Eq(x, 0)), ((1 - w)*t*exp(-t*x), True))"
    hurdle = Family(density, {"x": "(0, oo)"}, {"w": "[1/4, 1/2]", "t": "[1, 3]"}, atoms={"x": [0]})
    prediction = (strategy := NML(hurdle, horizon=4)).predict(given=[1])
    assert float(prediction.subs(*prediction.free_symbols, 2)) == pytest.approx(float(strategy.prob([2], given=[1])))


BIVARIATE = "exp(-((X-a)^2/s^2 - 2*r*(X-a)*(Y-b)/(s*t) + (Y-b)^2/t^2)/(2*(1-r^2)))/(2*pi*s*t*sqrt(1-r^2))"


@pytest.mark.slow
def test_a_sample_on_a_line_has_no_largest_likelihood():
    line, positive = "(-oo, oo)", "(0, oo)"
    density = BIVARIATE.replace("X", "log(x)").replace("Y", "log(y)") + "/(x*y)"
    sets = {"a": line, "b": line, "s": positive, "t": positive, "r": "(-1, 1)"}
    family, z = Family(density, {"x": positive, "y": positive}, sets), sp.Symbol("z", positive=True)
    for sample in [(2, 3), (5, 7)], [(k, k * k) for k in (2, 3, 5)], [(z, 2), (2, 4)]:
        assert family.max_likelihood(sample) is sp.oo
    assert shtarkov(family, 5, given=[(k, k * k) for k in (2, 3, 5)]) is sp.oo


def test_a_long_sum_that_ties_with_a_wall():
    """The geometric mean of the sample is 30."""
    family = Family("exp(-(log(x) - log(m))^2/2)/(x*sqrt(2*pi))", {"x": "(0, oo)"}, {"m": "[30, oo)"})
    expected = mpmath.fprod(mpmath.npdf(mpmath.log(x / 30)) / x for x in (20, 30, 45))
    assert float(family.max_likelihood([20, 30, 45])) == pytest.approx(float(expected), rel=1e-13)
