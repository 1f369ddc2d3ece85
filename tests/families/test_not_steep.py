"""Families whose mean stays finite at an end of the natural range, and whose estimate has no formula.

The expected digits come from mpmath, with `findroot` on the score equation inside `quad`.
"""

import mpmath
import pytest
import sympy as sp
from flint import arb

from snmlsym import SNML, Bayes, Family, enclose, shtarkov, verify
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


@pytest.mark.parametrize(
    ("family", "past", "outcome", "expected"),
    [
        (PARETO, [R(3, 2), R(5, 4)], 2, "0.177708894484897126631"),
        (
            Family("exp(-t*x)/(x^2*expint(2, t))", {"x": "(1, oo)"}, {"t": "(0, oo)"}),
            [2, 3],
            2,
            "0.254090028252474045623",
        ),
        (
            Family("exp(t*x)/(x^2*expint(2, -t))", {"x": "(1, oo)"}, {"t": "(-oo, 0)"}),
            [2, 3],
            2,
            "0.254090028252474045623",
        ),
        (
            Family("exp(t*x)/(x^2*expint(2, t))", {"x": "(-oo, -1)"}, {"t": "(0, oo)"}),
            [-2, -3],
            -2,
            "0.254090028252474045623",
        ),
        (
            Family("exp(x/t)/(x^2*expint(2, 1/t))", {"x": "(-oo, -1)"}, {"t": "(0, oo)"}),
            [-2, -3],
            -2,
            "0.254090028252474045623",
        ),
        (INVERSE_GAUSSIAN, [R(1, 2), R(1, 2)], 1, "0.242773794493074982550"),
    ],
)
@pytest.mark.slow_after(2)
def test_an_end_with_a_heavy_tail_costs_no_digits(family, past, outcome, expected):
    assert enclose(SNML(family).prob([outcome], past), 20).overlaps(arb(expected) * arb(1, 1e-19))


@pytest.mark.slow
def test_two_steps_towards_such_an_end():
    assert enclose(shtarkov(PARETO, 4, [R(3, 2), R(5, 4)]), 20).overlaps(arb("1.072346203100845976622 +/- 1e-20"))


@pytest.mark.slow
def test_a_wall_at_the_other_end():
    """All estimates of 1/2 or more are held there, which mpmath's `quad` is told."""
    family = Family("exp(-t*x)/(x^3*expint(3, t))", {"x": "(1, oo)"}, {"t": "(0, 1/2]"})

    def mean(t):
        return mpmath.expint(2, t) / mpmath.expint(3, t)

    def best(x):
        m = (1.25 + x) / 2
        t = 0.5 if m <= mean(0.5) else 0 if m >= 2 else mpmath.findroot(lambda t: mean(t) - m, (1e-30, 0.5), "anderson")
        return mpmath.exp(-2 * t * m) / (mpmath.expint(3, t) if t else 0.5) ** 2 / (1.25 * x) ** 3

    expected = mpmath.quad(best, [1, 2 * mean(0.5) - 1.25, 2.75, mpmath.inf])
    assert float(shtarkov(family, 2, [R(5, 4)])) == pytest.approx(float(expected), rel=1e-12)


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


@pytest.mark.slow
def test_a_prefix_whose_estimate_is_almost_at_the_wall():
    """From x = 1.001 on, the estimate is 0 and the prediction is like the density 2 / x³ there."""
    assert float(SNML(PARETO).prob([2], [R(2999, 1000)])) == pytest.approx(1 / 4, rel=1e-10)


@pytest.mark.parametrize("steps", [1, 2])
@pytest.mark.slow_after(1)
def test_a_prefix_at_the_edge_of_the_support_diverges(steps):
    """M of 1 and x is then like 1 / (x - 1)²."""
    family = Family("exp(-t*x)/(x^3*expint(3, t))", {"x": "[1, oo)"}, {"t": "(0, oo)"})
    assert shtarkov(family, 1 + steps, [1]) is sp.oo


@pytest.mark.slow
def test_a_mirrored_outcome_has_the_same_normalizer():
    mirrored = Family("exp(t*x)/((-x)^3*expint(3, t))", {"x": "(-oo, -1)"}, {"t": "(0, oo)"})
    assert enclose(shtarkov(mirrored, 3, [-R(3, 2)]), 12).overlaps(enclose(shtarkov(PARETO, 3, [R(3, 2)]), 12))
