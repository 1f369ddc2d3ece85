"""Counts with a convex statistic and a normalizer that is left as a sum.

The normalizers are from mpmath: Newton's method on truncated sums for each count, and the closed form on the rest.
"""

import pytest
import sympy as sp

from snmlsym import SNML, Family, shtarkov
from snmlsym.balls import Capped, decimal
from snmlsym.errors import CheckError
from snmlsym.logic import replay
from snmlsym.search.analysis import analysis

POSITIVE, LINE = "(0, oo)", "(-oo, oo)"
CONWAY = Family("t^x/x!^v/Sum(t^k/k!^v, (k, 0, oo))", {"x": "0..oo"}, {"t": POSITIVE, "v": POSITIVE})
BY_MODE = Family("(t^x/x!)^v/Sum((t^k/k!)^v, (k, 0, oo))", {"x": "0..oo"}, {"t": POSITIVE, "v": POSITIVE})
HALF = Family("exp(a*x - b*x^2)/Sum(exp(a*k - b*k^2), (k, 0, oo))", {"x": "0..oo"}, {"a": LINE, "b": POSITIVE})
NARROW = Family("exp(a*x - b*x^2)/x!/Sum(exp(a*k - b*k^2)/k!, (k, 0, oo))", {"x": "0..oo"}, {"a": LINE, "b": POSITIVE})
GAUSSIAN = Family(
    "exp(-(x - m)^2/(2*v))/Sum(exp(-(k - m)^2/(2*v)), (k, -oo, oo))", {"x": "Integers"}, {"m": LINE, "v": POSITIVE}
)
CENTRED = Family("exp(-x^2/(2*v))/Sum(exp(-k^2/(2*v)), (k, -oo, oo))", {"x": "Integers"}, {"v": POSITIVE})


@pytest.mark.parametrize(
    ("family", "prefix", "expected"),
    [
        (HALF, [1, 2, 4], "0.01016639739287251341250962"),
        (CENTRED, [1, 2], "0.02944649857504886200238408"),
        (CENTRED, [0, 0], "1.175883816404710078674045"),
        pytest.param(NARROW, [2, 2], "1.340978275614474865473636", marks=pytest.mark.slow),
        pytest.param(GAUSSIAN, [1, 2, 4], "0.009868456384337125724443812", marks=pytest.mark.slow),
        pytest.param(CONWAY, [3], "1.760670203437767065482456", marks=pytest.mark.slow),
        pytest.param(CONWAY, [1, 2], "0.3695449124631006053490825", marks=pytest.mark.slow),
        pytest.param(CONWAY, [1, 2, 4], "0.01095298602196352949635065", marks=pytest.mark.slow),
        pytest.param(BY_MODE, [1, 2, 4], "0.01095298602196352949635065", marks=pytest.mark.slow),
    ],
)
def test_a_normalizer(family, prefix, expected):
    assert decimal(shtarkov(family, len(prefix) + 1, prefix), 25) == expected


@pytest.mark.parametrize("family", [CONWAY, GAUSSIAN])
def test_neighbouring_counts_get_their_frequencies(family):
    assert family.max_likelihood([3, 3]) == 1
    assert family.max_likelihood([4, 3, 3]) == sp.Rational(4, 27)
    assert float(family.max_likelihood([5, 3, 3])) < 4 / 27


@pytest.mark.parametrize("family", [CENTRED, GAUSSIAN])
def test_a_wide_discrete_gaussian_is_within_its_cap_of_the_continuous_one(family):
    for node in shtarkov(family, 3, [0, 1]).atoms(Capped):
        if node.args[0].has(sp.pi):
            for count in -2, 3, 4:
                difference, cap = (float(part.subs(*node.free_symbols, count)) for part in node.args)
                assert 0 < difference < cap < 1e-7
            return
    pytest.fail("the tail has no such cap")


def test_a_bounded_dispersion_does_not_reach_the_frequencies():
    bounded = Family("t^x/x!^v/Sum(t^k/k!^v, (k, 0, oo))", {"x": "0..oo"}, {"t": POSITIVE, "v": "[1/2, 1]"})
    assert float(bounded.max_likelihood([3, 3])) == pytest.approx(float((sp.exp(-3) * 27 / 6) ** 2))


def test_a_widely_spread_sample_has_a_geometric_estimate():
    assert float(CONWAY.max_likelihood([0, 0, 30])) == pytest.approx(10**30 / 11**33)


def test_the_bound_on_the_face_lies_beyond_its_edge():
    face = analysis(CONWAY.model).get("face")
    for mean in sp.Rational(1, 9), sp.S.One, sp.Integer(20):
        edge, bound = (float(part.subs(face.mean.symbol, mean)) for part in (face.edge, face.bound))
        assert edge < bound < 1.05 * edge


def test_a_face_needs_a_fifth_derivative_of_one_sign():
    quintic = Family("exp(a*x - b*x^5)/Sum(exp(a*k - b*k^5), (k, 0, oo))", {"x": "0..oo"}, {"a": LINE, "b": POSITIVE})
    *steps, (rule, (*inputs, plans)) = analysis(quintic.model).steps
    with pytest.raises(CheckError, match="fifth derivative"):
        replay(quintic.model, None, steps).after(rule, *inputs, plans[:2])


@pytest.mark.slow
def test_predictions_sum_to_one():
    prediction = SNML(HALF).predict([1, 1, 2, 1, 0, 1, 2, 1])
    assert sum(float(prediction.subs(HALF.variable, count)) for count in range(60)) == pytest.approx(1, abs=1e-6)


@pytest.mark.parametrize("count", [2, 13, 16, 40])
def test_the_outcome_s_own_symbol_in_a_sample(count):
    best = CONWAY.max_likelihood([1, 3, CONWAY.variable]).subs(CONWAY.variable, count)
    assert float(best) == pytest.approx(float(CONWAY.max_likelihood([1, 3, count])), rel=1e-13)


def test_neighbours_among_odd_counts():
    density = "exp(a*x - b*x^2)/Sum(exp(a*(2*k + 1) - b*(2*k + 1)^2), (k, 0, oo))"
    odd = Family(density, {"x": "1,3..oo"}, {"a": LINE, "b": POSITIVE})
    best = odd.max_likelihood([3, 5, odd.variable])
    assert best.subs(odd.variable, 3) == best.subs(odd.variable, 5) == sp.Rational(4, 27)
    assert float(best.subs(odd.variable, 7)) == pytest.approx(float(HALF.max_likelihood([1, 2, 3])))
