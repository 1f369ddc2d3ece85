"""Symbolic constants in supports, parameter sets and point masses."""

import mpmath
import pytest
import sympy as sp
from hypothesis import given, settings
from hypothesis import strategies as st

from snmlsym import NML, SNML, Bayes, Family, check, shtarkov, verify
from snmlsym.cli import main
from snmlsym.errors import InputError, NormalizationError

LINE, POSITIVE = "(-oo, oo)", "(0, oo)"
c, k, n = sp.symbols("c k n")
GAUSSIAN = "exp(-(x - t)^2/2)/sqrt(2*pi)"
CENSORED = "Piecewise((exp(-t*c), Eq(x, c)), (t*exp(-t*x), True))"


def family(density, support, parameter, constant=POSITIVE, **more):
    name = "k" if ".." in constant else "c"
    return Family(density, {"x": support}, {"t": parameter}, constants={name: constant}, **more)


PARETO = family("t*c^t/x^(t + 1)", "[c, oo)", POSITIVE)
BINOMIAL = family("binomial(k, x)*t^x*(1 - t)^(k - x)", "0..k", "[0, 1]", "1..oo")


@pytest.mark.parametrize(
    ("written", "expected"),
    [
        (("1/(c*t)", "(0, c*t)", POSITIVE), "ppiipi"),
        (("1/t", "(0, t)", "[c, oo)"), "ppiipi"),
        (("1/(t - c)", "(c, t)", "(c, oo)", LINE), "ppiipi"),
        (("1/t", "(0, t)", "(0, c]"), "rriiri"),
        (("1/c", "(t, t + c)", LINE), "rriiri"),
        (("1/t", "1..t", "1..k", "2..oo"), "rriiri"),
        (("1/(t - k + 1)", "k..t", "k..oo", "1..oo"), "rriiri"),
        ((GAUSSIAN, LINE, "{-c, c}"), "rrriri"),
    ],
    ids=str,
)
def test_verdicts(written, expected, initials):
    assert initials(verify(family(*written))) == expected


def test_a_prior_is_positive_whichever_way_the_formula_is_turned(initials):
    assert initials(verify(Family("1/(1 - t)", {"x": "(t, 1)"}, {"t": "(-oo, 1)"}))) == "ppiipi"


def test_no_carrier_at_one_value_is_said_so():
    verdict = verify(family("c*t/(c*t + x)^2", POSITIVE, POSITIVE))["c"]
    assert verdict.status == "inapplicable" and verdict.reason.startswith("at c = 2, ")


def test_a_proof_after_a_prefix_that_some_constants_rule_out(initials):
    report = verify(PARETO, given=[3])
    assert initials(report) == "pppppp" and report["a"].scope.endswith("for every c at which it is admissible")


def test_a_value_has_cases_for_constants_that_rule_out_an_outcome():
    value = SNML(PARETO).prob([2], given=[3])
    assert sp.simplify(value.subs(c, 1) - sp.log(3) / (2 * sp.log(6) ** 2)) == 0  # Lomax's law in log x
    assert value.subs(c, sp.Rational(5, 2)) == 0 and value.subs(c, 4) is sp.nan


def test_a_beta_binomial_prediction_for_any_number_of_trials():
    value = Bayes(BINOMIAL).prob([2], given=[3])
    for trials in 3, 4, 9:
        expected = mpmath.binomial(trials, 2) * mpmath.beta(5.5, 2 * trials - 4.5) / mpmath.beta(3.5, trials - 2.5)
        assert float(value.subs(k, trials)) == pytest.approx(float(expected), rel=1e-13)
    assert value.subs(k, 2) is sp.nan


def test_binomial_counts_at_any_horizon_are_bernoulli_trials():
    expected = sum(mpmath.binomial(12, j) * (j / 12) ** j * (1 - j / 12) ** (12 - j) for j in range(13))
    assert float(shtarkov(BINOMIAL, n).subs({n: 4, k: 3})) == pytest.approx(float(expected), rel=1e-13)


def test_an_infinite_normalizer_is_no_divisor():
    with pytest.raises(NormalizationError):
        SNML(Family("1/(b - a)", {"x": "(a, b)"}, {"a": "(c, oo)", "b": "(a, oo)"}, constants={"c": LINE})).prob(
            [2], [3]
        )


SHIFTED = {
    "a known centre": family("exp(-abs(x - c)/t)/(2*t)", LINE, POSITIVE),
    "a bounded kink": family("exp(-abs(x - t))/2", LINE, "[-c, c]"),
    "a least width": family("1/t", "(0, t)", "[c, oo)"),
    "a known width": family("1/c", "(t, t + c)", LINE),
    "a known end": PARETO,
}


@pytest.mark.parametrize("name", SHIFTED)
@settings(max_examples=3, deadline=None, derandomize=True, database=None)
@given(st.lists(st.integers(4, 7), min_size=2, max_size=2, unique=True))
def test_filling_a_constant_in_commutes_with_the_strategies(name, sample):
    value = SNML(SHIFTED[name]).prob(sample[:1], given=sample[1:])
    for place in (sp.Rational(7, 2), sp.Rational(11, 2), 8)[: 1 if name == "a known end" else 3]:
        expected = SNML(SHIFTED[name].at(c=place)).prob(sample[:1], given=sample[1:])
        assert float(value.subs(c, place)) == pytest.approx(float(expected), rel=1e-12)


def test_censoring_at_a_constant(tmp_path, initials):
    censored = family(CENSORED, "(0, c)", POSITIVE, atoms={"x": ["c"]})
    assert censored.at(c=2).atoms == {sp.Symbol("x"): (2,)}
    # M(1, x) is 4 / (e (1 + x))^2 below c, and 1 / (e (1 + c)) at c.
    assert SNML(censored).prob([c], given=[1]).subs(c, 3) == sp.E / (12 + sp.E)
    verify(censored).write_certificate(path := tmp_path / "censored.json")
    assert initials(check(path)) == "rrrrrr"


def test_a_point_mass_at_a_constant_on_the_command_line(capsys):
    sets = "--outcome", "x in (0, c)", "--parameter", "t in (0, oo)", "--constant", "c in (0, oo)"
    assert main(["verify", "--density", CENSORED, *sets, "--atom", "x=c"]) == 0
    assert "point mass at x = c" in " ".join(capsys.readouterr().out.split())


def test_two_means_are_told_apart_by_the_sign_of_the_sum():
    assert sp.simplify(shtarkov(family(GAUSSIAN, LINE, "{-c, c}"), 8) - 1 - sp.erf(2 * c)) == 0


@pytest.mark.parametrize("members", ["{-c, c}", "{1, c}", "(-oo, c] U [1, oo)"])
def test_parts_that_may_meet_are_refused(members):
    with pytest.raises(InputError, match="fix the order"):
        family(GAUSSIAN, LINE, members, LINE)


@pytest.mark.parametrize("atoms", [["c", 1], ["t"], ["sqrt(-c)"]])
def test_point_masses_must_be_known_and_distinct(atoms):
    with pytest.raises(InputError):
        family(CENSORED, "(0, c)", POSITIVE, atoms={"x": atoms})


def test_an_outcome_that_holds_symbols_has_those_cases_too():
    waiting, a = family("t*exp(-t*(x - c))", "[c, oo)", POSITIVE, LINE), sp.Symbol("a")
    value = SNML(waiting).prob([2 * c], given=[3])
    assert (value.subs(c, 1), value.subs(c, -1)) == (sp.Rational(2, 9), 0)
    pair = Family("t*exp(-t*(y - c) - x)", {"x": POSITIVE, "y": "[c, oo)"}, {"t": POSITIVE}, constants={"c": LINE})
    assert pair.max_likelihood([(a, 2)]).subs(c, 3) == 0


@pytest.mark.parametrize("strategy", [SNML(PARETO), NML(PARETO, 2), Bayes(PARETO)], ids=["SNML", "NML", "Bayes"])
def test_an_impossible_sequence_has_no_regret(strategy):
    value = strategy.regret([2], given=[3])
    assert float(value.subs(c, 1)) == pytest.approx(float(mpmath.log(4 / mpmath.e**2 / 3 / mpmath.log(3))))
    assert value.subs(c, sp.Rational(5, 2)) is value.subs(c, 4) is sp.nan


def test_a_border_between_cases_has_its_own_value():
    box = Family("1", {"x": "[t, t + 1]"}, {"t": "[c, d]"}, constants={"c": LINE, "d": "(c, oo)"})
    assert box.max_likelihood([3, 2.5]).subs({c: sp.Rational(5, 2), sp.Symbol("d"): 3}) == 1
    steps = family("Piecewise((t/c, x <= c), ((1 - t)/(5 - c), True))", "(0, 5)", "(0, 1)", "(0, 5)")
    assert steps.max_likelihood([2, 2]).subs(c, 2) in (sp.Rational(1, 4), sp.nan)  # and not 1/9, the limit from below


def test_a_witness_takes_constants_that_allow_the_prefix(initials):
    assert initials(verify(BINOMIAL, given=[7])) == "rrrrrr"


@pytest.mark.parametrize(
    "written",
    [("exp(-t)*t^(x - k)/(x - k)!", "k..oo", POSITIVE, "1..oo"), ("1/t", "1..t", "k..oo", "2..oo")],
    ids=["a shifted Poisson count", "a population of k or more"],
)
def test_several_steps_ahead_with_a_whole_constant(written):
    value = shtarkov(family(*written), 7, [3, 5]).subs(k, 2)
    assert float(value) == pytest.approx(float(shtarkov(family(*written).at(k=2), 7, [3, 5])), rel=1e-12)


def test_a_queue_s_capacity_with_a_load_on_both_sides_of_one():
    """With room for one, the length is a coin."""
    queue = Family("(1 - t)*t^x/(1 - t^(K + 1))", {"x": "0..K"}, {"t": "(0, oo)"}, constants={"K": "1..oo"})
    assert float(SNML(queue).prob([0], given=[1]).subs("K", 1)) == pytest.approx(1 / 5, rel=1e-14)
