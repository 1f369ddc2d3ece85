"""Outcomes that go in steps. The geometric and binomial families, moved and stretched, give the expected values."""

import json

import pytest
import sympy as sp
from hypothesis import given, settings
from hypothesis import strategies as st
from matplotlib.figure import Figure

from snmlsym import NML, SNML, Bayes, Family, check, enclose, families, plots, verify
from snmlsym.claims import claim
from snmlsym.errors import InputError
from snmlsym.text import read_set, write_set

UNIT = {"q": "(0, 1)"}
ODD = Family("(1-q)*q^((x-1)/2)", {"x": "1,3..oo"}, UNIT)
COUNTS = Family("(1-q)*q^x", {"x": "0..oo"}, UNIT)
WALK = "binomial(n,(n+x)/2)*q^((n+x)/2)*(1-q)^((n-x)/2)"


@settings(max_examples=6, derandomize=True, deadline=None)
@given(st.integers(-9, 9), st.sampled_from([-3, -2, 2, 5]), st.booleans())
def test_values_are_those_of_the_index(origin, step, is_reversed):
    members = sp.Range(origin, step * sp.oo, step)
    family = Family(f"(1-q)*q^((x-({origin}))/({step}))", {"x": members.reversed if is_reversed else members}, UNIT)
    past, outcome = [origin, origin + 3 * step], origin + 2 * step
    assert family.max_likelihood(past) == sp.Rational(2**2 * 3**3, 5**5)
    for strategy in (SNML, Bayes, lambda family: NML(family, 4)):
        expected = enclose(strategy(COUNTS).prob([2], [0, 3]), 12)
        assert enclose(strategy(family).prob([outcome], past), 12).overlaps(expected)
        assert enclose(strategy(family).predict(past).subs(family.variable, outcome), 12).overlaps(expected)
    assert read_set(write_set(members.reversed)) == read_set(write_set(members)) == members


def test_formulas_are_in_the_outcome():
    n = sp.Symbol("n", integer=True, positive=True)
    odd, plain = (Bayes(family).conditional(n).subs(n, 3).doit() for family in (ODD, COUNTS))
    x = sp.IndexedBase("x")
    assert odd.subs({x[1]: 1, x[2]: 7, x[3]: 5}) == plain.subs({x[1]: 0, x[2]: 3, x[3]: 2})
    assert str(ODD) == "Family(q**(x/2 - 1/2)*(1 - q); x in 1,3..oo; q in (0, 1))"


def test_reports_and_certificates_speak_of_outcomes(tmp_path):
    report, path = verify(ODD, given=[1, 7]), tmp_path / "odd.json"
    report.write_certificate(path)
    for one in (report, check(path)):
        witness = one["a"].witness
        assert (one.family, one.given, witness.prefix) == (ODD, (1, 7), (1, 7))
        for sequence, value in zip(witness.sequences, witness.values, strict=True):
            assert enclose(SNML(COUNTS).prob([x // 2 for x in sequence], [0, 3]), 8).overlaps(enclose(value, 8))
        assert one["a"].derivation.lines[0].text == "x = 2*k + 1"
    assert "7" in json.dumps(json.loads(path.read_text())["given"])


def test_new_parameters_keep_the_steps():
    typed = "Piecewise((w+(1-w)*(1-q),Eq(x,1)),((1-w)*(1-q)*q^((x-1)/2),True))"
    verdict = verify(Family(typed, {"x": "1,3..oo"}, {"w": "(0, 1)", **UNIT}))["a"]
    assert verdict.derivation.steps[0].rule == "trade"
    assert verdict.witness.sequences == ((1, 3), (3, 1))
    assert "SNML(1,3 | x^n)" in verdict.witness.labels[0]


def test_a_start_that_is_a_constant():
    walk = Family(WALK, {"x": "-n,2-n..n"}, UNIT, constants={"n": "1..oo"})
    witness = verify(walk)["a"].witness
    ((_, n),) = witness.constants
    assert witness.values == tuple(
        SNML(families.binomial(n)).prob([(x + n) / 2 for x in one]) for one in witness.sequences
    )
    assert walk.at(n=3).alphabet == (-3, -1, 1, 3)
    with pytest.raises(InputError, match="family.at"):
        walk.max_likelihood([1])


@pytest.mark.parametrize("parity", ["(1+(-1)^x)/2", "cos(pi*x/2)^2"])
def test_a_factor_that_leaves_every_other_count(parity):
    family = Family(f"{parity}*t^x/x!/cosh(t)", {"x": "0..oo"}, {"t": "(0, oo)"})
    assert list(map(write_set, family.support.values())) == ["0,2..oo"]
    assert {verdict.status for verdict in verify(family).values()} == {"refuted"}


def test_a_later_outcome_may_depend_on_one_in_steps():
    family = Family("(1-q)*q^(x/2)*binomial(x,y)/2^x", {"x": "0,2..oo", "y": "0..x"}, UNIT)
    assert family.max_likelihood([(2, 2)]) == sp.Rational(1, 16)
    with pytest.raises(InputError, match="outside the support"):
        family.max_likelihood([(2, 3)])


def test_plots_show_outcomes():
    ax = plots.predictions(ODD, given=[1, 7], ax=Figure().subplots())
    assert [label.get_text() for label in ax.get_xticklabels()[:3]] == ["1", "3", "5"]


@pytest.mark.parametrize(
    ("attempt", "message"),
    [
        (lambda: ODD.max_likelihood([2]), r"outside the support \(x in 1,3..oo\)"),
        (lambda: ODD.max_likelihood([-1]), "outside the support"),
        (lambda: Family("2^((N-x)/2-1)", {"x": "N,N+2..oo"}, {"N": "1..oo"}), "from a known start"),
        (lambda: Family(ODD.density, {sp.Symbol("x", even=True): "1,3..oo"}, UNIT), "assumptions"),
        (lambda: Family(ODD.density, {"x": "1,3..oo"}, UNIT, where="q < x"), "constrains the parameters"),
        (lambda: read_set("0,1/2..oo"), "whole number"),
        (lambda: read_set("4,2..9"), "empty"),
        (lambda: claim(n="0,2..8")(lambda n: n >= 0), "cannot go in steps"),
    ],
)
def test_bad_input(attempt, message):
    with pytest.raises(InputError, match=message):
        attempt()
