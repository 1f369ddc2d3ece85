"""Constants whose sets have gaps, at which the formula is no family."""

import re

import pytest

from snmlsym import SNML, Family, check, verify
from snmlsym.errors import CheckError, InputError, UnableError
from snmlsym.logic import Step, replay

P, R, NONZERO = "(0, oo)", "(-oo, oo)", "(-oo, 0) | (0, oo)"
POWER = Family("abs(c)*x^(c - 1)*t*exp(-t*x^c)", {"x": P}, {"t": P}, constants={"c": NONZERO})
# The means cover the line for c = -1, and half of it for c = 1.
SIDED = Family(
    "exp(-(x - exp(t) - (c - 1)*exp(-t))^2/2)*abs(c)/sqrt(2*pi)", {"x": R}, {"t": R}, constants={"c": "{-1, 1}"}
)


@pytest.mark.parametrize(
    ("density", "support", "members", "constants", "expected"),
    [
        ("t*exp(c*x - t*exp(c*x))", R, P, {"c": "{-1, 1}"}, "pppppp"),
        ("exp(-(x - c*t)^2/(2*d^2))/sqrt(2*pi*d^2)", R, R, {"c": NONZERO, "d": "{-1, 2}"}, "pppppp"),
        ("t*(1 + c*x)^(-1/c - 1)*exp(-t*(1 + c*x)^(-1/c))", "(-oo, -1/c)", P, {"c": "(-oo, 0)"}, "pppppp"),
        ("exp(-c^2*t)*(c^2*t)^x/x!", "0..oo", P, {"c": NONZERO}, "rrrrrr"),
        ("1/(t*abs(c))", "(0, t*abs(c))", P, {"c": NONZERO}, "ppiipi"),
    ],
)
def test_verdicts(density, support, members, constants, expected, initials, tmp_path):
    report = verify(Family(density, {"x": support}, {"t": members}, constants=constants))
    report.write_certificate(tmp_path / "parts.json")
    assert initials(report) == initials(check(tmp_path / "parts.json")) == expected


def test_one_part_refutes():
    verdict = verify(SIDED)["a"]
    assert verdict.status == "refuted" and [value for _, value in verdict.witness.constants] == [1]


def test_a_proof_needs_every_part():
    derivation = verify(POWER)["a"].derivation
    ((rule, (negative, positive)),) = derivation.steps
    assert "For c in (-oo, 0)" in str(derivation) and "For c in (0, oo)" in str(derivation)
    for inputs in [], [negative], [positive], [negative, negative], [negative, (1, negative[1])]:
        with pytest.raises(CheckError):
            replay(POWER.model, None, [Step(rule, tuple(inputs))])


def test_each_part_has_its_own_identity_and_statistic():
    verdict = verify(Family(POWER.density, {"x": P}, {"t": P}, constants={"c": "{-1, 1}"}))["b"]
    assert re.search(r"^for c in \{-1\}: .*; for c in \{1\}: ", verdict.reason)
    assert re.search(r"\{-1\}: .*T\(x\) = 1/x.*\{1\}: .*T\(x\) = x", verdict.derivation.legend)


@pytest.mark.parametrize("test", ["c < 0", "c > 0"])
def test_a_refutation_goes_before_a_statement_without_meaning(test, initials):
    density = f"Piecewise((Piecewise((1/t, x < t), (0, True)), {test}), (exp(-x/(1 + t))/(1 + t), True))"
    assert initials(verify(Family(density, {"x": P}, {"t": P}, constants={"c": NONZERO}))) == "rrrrrr"


def test_values_need_a_value_of_the_constant():
    with pytest.raises(UnableError, match="gaps in the set of a constant"):
        SNML(POWER).prob([2], given=[1])
    assert SNML(POWER.at(c=-1)).prob([2], given=[1]) * 9 == 1


def test_a_part_on_which_it_is_no_density():
    family = Family("c*t*exp(-c*t*x)", {"x": P}, {"t": P}, constants={"c": "{-1, 1}"})
    for attempt in verify, lambda family: SNML(family).prob([2], given=[1]):
        with pytest.raises(InputError, match="no density.*c = -1"):
            attempt(family)


@pytest.mark.parametrize("heads", ["(t*(1 - c) + (1 - t)*c)", "(t*c + (1 - t)*d)"])
def test_a_witness_avoids_constants_at_which_the_parameter_has_no_effect(heads, initials):
    constants = dict.fromkeys("cd", "(0, 1)")
    channel = Family(f"{heads}^x*(1 - {heads})^(1 - x)", {"x": "{0, 1}"}, {"t": "[0, 1]"}, constants=constants)
    assert initials(verify(channel)) == "rrrrrr"


@pytest.mark.slow
def test_a_proof_that_fails_at_one_constant_says_so():
    slope = Family("exp(-(x - c*t)^2/2)/sqrt(2*pi)", {"x": R}, {"t": R}, constants={"c": R})
    assert "leave that out of its set" in verify(slope)["a"].reason
