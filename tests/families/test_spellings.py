"""Names as people type them."""

import pickle

import pytest
import sympy as sp

from snmlsym import Family, SnmlsymError, families, verify

x, t = sp.symbols("x t")
P = "(0, oo)"


def scaled(constants):
    rate = t * sp.Mul(*map(sp.Symbol, constants))
    return Family(rate * sp.exp(-rate * x), {x: P}, {t: P}, constants=constants)


@pytest.mark.parametrize(
    "declared, typed", [("κ", "kappa"), ("kappa", "κ"), ("lambda", "λ"), ("k₁", "k_1"), ("self", "self")]
)
def test_a_constant_is_filled_in_under_any_spelling(declared, typed):
    assert scaled({declared: P}).at(**{typed: 2}).density == 2 * t * sp.exp(-2 * t * x)


def test_two_spellings_of_a_constant():
    positive, (greek, latin) = sp.Interval.open(0, sp.oo), sp.symbols("κ kappa")
    both = Family(t * sp.exp(-t * x), {x: positive}, {t: positive}, constants={greek: positive, latin: positive})
    assert list(both.at(kappa=2).constants) == [greek]
    with pytest.raises(SnmlsymError, match="given twice"):
        scaled({"κ": P}).at(kappa=2, κ=3)


def test_constants_are_filled_in_whatever_their_order():
    family = scaled({"a": P, "b": "(a, oo)"})
    assert family.at(b=3, a=2).density == 6 * t * sp.exp(-6 * t * x)
    with pytest.raises(SnmlsymError, match="must lie in"):
        family.at(b=2, a=3)


@pytest.mark.parametrize("label", ["A", "(a)", "g", 0, None, ["a"]])
def test_an_unknown_label_of_a_report_gets_the_known_ones(label):
    report = verify(families.bernoulli(), timeout=0)
    with pytest.raises(SnmlsymError, match="^A report has no verdict .* 'a', 'b'") as caught:
        report[label]
    assert isinstance(pickle.loads(pickle.dumps(caught.value)), KeyError)
    assert label not in report and report.get(label, "missing") == "missing" and "a" in report


def test_one_number_written_in_two_ways(initials):
    assert initials(verify(families.exponential(), given=["log(6)", "log(2) + log(3)"])) == "pppppp"
