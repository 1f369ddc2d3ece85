"""Curved and constrained families, whose normalizers or Jeffreys marginals are improper double integrals."""

import mpmath
import pytest
from sympy import oo

from snmlsym import SNML, Bayes, Family, enclose, verify
from snmlsym.search.coordinates import coordinates

LINE, PLUS, UNIT, BIT = "(-oo, oo)", "(0, oo)", "(0, 1)", "{0, 1}"
NILE = Family("exp(-t*x - y/t)", {"x": PLUS, "y": PLUS}, {"t": PLUS})
COINS = Family("a^x*(1-a)^(1-x)*b^y*(1-b)^(1-y)", {"x": BIT, "y": BIT}, {"a": UNIT, "b": UNIT}, where="a <= b")
SLOPE = Family("exp(-(x-t)^2/2 - (y-2*t)^2/2)/(2*pi)", {"x": LINE, "y": LINE}, {"t": PLUS})


@pytest.mark.parametrize("family", [NILE, COINS, SLOPE], ids=["Nile", "coins", "slope"])
def test_all_six_are_refuted(family):
    report = verify(family)
    assert {report[statement].status for statement in "abcdef"} == {"refuted"}


def test_a_prediction_in_the_nile_problem():
    """M is exp(-2 r) with r² the product of the two sums, and the area within r grows at the rate 2 r log(r² / 6)."""
    normalizer = mpmath.quad(lambda r: mpmath.exp(-2 * r) * 2 * r * mpmath.log(r**2 / 6), [6**0.5, 10, mpmath.inf])
    expected = float(mpmath.exp(-8) / normalizer)
    assert float(SNML(NILE).prob([(2, 1)], given=[(2, 3)])) == pytest.approx(expected, rel=1e-12)


def test_a_prediction_of_ordered_coins():
    """By symmetry, the order does not change the mean of a b under Jeffreys' prior."""
    assert enclose(Bayes(COINS).prob([(1, 1)]), 5).contains(0.25)


def test_a_beta_family_by_mean_and_precision_is_traded_for_its_shapes():
    family = Family("x^(m*s-1)*(1-x)^((1-m)*s-1)/beta(m*s, (1-m)*s)", {"x": UNIT}, {"m": UNIT, "s": PLUS})
    assert [variable[1:3] for variable in coordinates(family.model)[1].space] == [(0, oo), (0, oo)]
