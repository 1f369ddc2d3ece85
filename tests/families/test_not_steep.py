"""Families whose mean stays finite at an end of the natural range, and whose estimate has no formula.

The expected digits come from mpmath, with `findroot` on the score equation inside `quad`.
"""

import mpmath
import pytest
import sympy as sp
from flint import arb

from snmlsym import SNML, Bayes, Family, enclose, verify
from snmlsym.balls.discs import Disc
from snmlsym.balls.monomials import value_at
from snmlsym.balls.programs import evaluate
from snmlsym.balls.series import Horizon
from snmlsym.balls.values import ball
from snmlsym.balls.working import precision

R = sp.Rational
PARETO = Family("exp(-t*x)/(x^3*expint(3, t))", {"x": "(1, oo)"}, {"t": "(0, oo)"})
POLYLOGARITHM = Family("q^x/(x^3*polylog(3, q))", {"x": "1..oo"}, {"q": "(0, 1)"})
INVERSE_GAUSSIAN = Family("exp(-t*x - 1/x)/(2*t*x^3*besselk(2, 2*sqrt(t)))", {"x": "(0, oo)"}, {"t": "(0, oo)"})


@pytest.mark.parametrize("family", [PARETO, POLYLOGARITHM])
@pytest.mark.slow
def test_all_six_are_refuted(family):
    report = verify(family, timeout=None)
    assert [report[label].status for label in "abcdef"] == ["refuted"] * 6


@pytest.mark.parametrize(
    ("strategy", "past", "outcome", "expected"),
    [
        (SNML(PARETO), R(3, 2), 2, 0.2008180164),
        (Bayes(POLYLOGARITHM), 2, 3, 0.01685763969),
        (Bayes(INVERSE_GAUSSIAN), R(1, 2), 1, 0.1725742946),
    ],
)
@pytest.mark.slow_after(1)
def test_predictions(strategy, past, outcome, expected):
    assert float(enclose(strategy.prob([outcome], given=[past]), 4)) == pytest.approx(expected, rel=1e-4)


@pytest.mark.parametrize("order", [R(-1, 2), 1, 2, R(5, 2), 4])
def test_models_of_polylogarithms_and_exponential_integrals_hold_their_values(order):
    x = sp.Symbol("x")
    with precision(80), mpmath.workdps(30):
        for f in (sp.polylog(order, 1 / x), sp.polylog(order, 1 - 1 / x), sp.expint(order, x)):
            value = sp.lambdify(x, f, "mpmath")
            rest = ball(evaluate(f - R(str(value(mpmath.mpf(17)).real)), {x: Disc.around(16, 1)}))
            assert rest.is_finite() and rest.contains(0)
            series = evaluate(f, {x: Horizon(40, 6).variable()}, True)
            far = sum(ball(c) * value_at(m, arb(40)) for m, c in series.terms)
            assert far.overlaps(arb(str(value(mpmath.mpf(40)).real)) * arb(1, 1e-25)) and far.rel_accuracy_bits() > 2
