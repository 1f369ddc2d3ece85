"""Parameter sets with holes and gaps, and cones whose ends hold roots."""

import pytest
import sympy as sp
from mpmath import mp

from snmlsym import SNML, Bayes, Family, check, verify
from snmlsym.errors import CheckError
from snmlsym.logic import Ledger

P, R = "(0, oo)", "(-oo, oo)"
GAUSSIAN = "exp(-(x - m)^2/2)/sqrt(2*pi)"
MATRICES = {"x": P, "z": P, "y": "(-sqrt(x*z), sqrt(x*z))"}
WISHART = "(a*c - b^2)^(n/2)*(x*z - y^2)^((n - 3)/2)*exp(-(a*x + 2*b*y + c*z)/2)"
WISHART += "/(2^n*sqrt(pi)*gamma(n/2)*gamma((n - 1)/2))"
INVERSE_WISHART = "(a*c - b^2)^(3/2)*exp(-(a*z - 2*b*y + c*x)/(2*(x*z - y^2)))/(4*pi*(x*z - y^2)^3)"
SCALES = {"a": P, "c": P, "b": "(-sqrt(a*c), sqrt(a*c))"}
m = sp.Symbol("m", real=True)


@pytest.mark.parametrize(
    "family, verdicts, maximal",
    [
        (Family(GAUSSIAN, {"x": R}, {"m": R}, where="m != 0"), "pppppp", "refuted"),
        (Family("t*exp(t*x)/(exp(t) - 1)", {"x": "(0, 1)"}, {"t": sp.Reals - {0}}), "rrrrrr", "refuted"),
        (Family("exp(-x^2/(2*s^2))/sqrt(2*pi*s^2)", {"x": R}, {"s": sp.Reals - {0}}), "pppppp", "proved"),
        (Family(GAUSSIAN, {"x": R}, {"m": "(-oo, -1] | [1, oo)"}), "rrrrrr", "refuted"),
        (Family(WISHART, MATRICES, SCALES, constants={"n": "(1, oo)"}), "pppppp", "proved"),
        (Family(INVERSE_WISHART, MATRICES, SCALES), "pppppp", "proved"),
    ],
)
@pytest.mark.slow_after(3)
def test_verdicts_and_certificates(family, verdicts, maximal, tmp_path, initials):
    report = verify(family)
    report.write_certificate(tmp_path / "proof.json")
    for found in (report, check(tmp_path / "proof.json")):
        assert (initials(found), found["maximal"].status) == (verdicts, maximal)
        assert all(str(verdict.derivation) for verdict in found.values())


def test_jeffreys_over_a_gap(assert_close):
    def marginal(*sample):
        return mp.quad(lambda u: sum(mp.fprod(mp.npdf(x, v) for x in sample) for v in (u, -u)), [1, 3, 20])

    family = Family(GAUSSIAN, {"x": R}, {"m": "(-oo, -1] | [1, oo)"})
    assert family.fisher_information == 1
    assert_close(Bayes(family).prob([2], [0]), marginal(0, 2) / marginal(0))


def test_the_wishart_prediction_is_a_matrix_beta(assert_close):
    """After the identity matrix, Jeffreys predicts |W|^((n - 3)/2) / (|I + W|^n B_2(n/2, n/2))."""
    family = Family(WISHART, MATRICES, SCALES, constants={"n": "(1, oo)"}).at(n=5)
    beta = (mp.gamma(2.5) * mp.gamma(2)) ** 2 * mp.sqrt(mp.pi) / (mp.gamma(5) * mp.gamma(4.5))
    assert_close(SNML(family).prob([(2, 3, 1)], [(1, 1, 0)]), 5 / (11**5 * beta))


@pytest.mark.parametrize(
    "density, members",
    [
        (GAUSSIAN, "(-oo, -1) | (1, oo)"),
        (GAUSSIAN, "{0} | (1, oo)"),
        (f"Piecewise((1/(pi*(1 + x^2)), m = 0), ({GAUSSIAN}, True))", "(-oo, 0) | (0, oo)"),
    ],
)
def test_only_a_hole_without_a_jump_is_filled(density, members):
    with pytest.raises(CheckError):
        Ledger.about(Family(density, {"x": R}, {"m": members}).model).after("fill", m)


def test_a_gap_that_the_parameter_closes_elsewhere_does_not_refute_a_maximal_range():
    family = Family("t^2*exp(-t^2*x)", {"x": P}, {"t": "(-1, 0) | [1, oo)"})
    assert verify(family, timeout=5)["maximal"].status != "refuted"


def test_a_mean_that_turns_back_in_each_period(initials):
    """It has the members of a mean in [-1, 1]."""
    waving = Family("exp(-(x - sin(t))^2/2)/sqrt(2*pi)", {"x": R}, {"t": R})
    bounded = Family(GAUSSIAN, {"x": R}, {"m": "[-1, 1]"})
    assert initials(verify(waving)) == "rrriri"
    assert float(SNML(waving).prob([3], [1, 2])) == pytest.approx(float(SNML(bounded).prob([3], [1, 2])), rel=1e-14)


def test_two_ranges_with_the_same_peak():
    qubit = Family("cos(t/2)^(2*x)*sin(t/2)^(2 - 2*x)", {"x": "{0, 1}"}, {"t": "(0, 2*pi)"})
    assert float(qubit.max_likelihood([1, 1, 0])) == pytest.approx(4 / 27, rel=1e-14)
