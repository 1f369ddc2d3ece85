"""Rationals of 100,000 digits, on which Python refuses to print and SymPy tests for primality."""

import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
import sympy as sp

from snmlsym import NML, Bayes, Experts, ExponentialWeights, families
from snmlsym.claims import AtMost, Less, Rounds, claim
from snmlsym.strategies.strategy import WorstCase
from snmlsym.text import long_integers

ROUGH = sp.Integer(2) ** 332_191 - 1  # its exponent is prime, so it has no small factor
TINY = 1 / sp.Integer(10) ** 100_000


@pytest.mark.parametrize(
    "build",
    [
        lambda: Bayes(families.bernoulli(), TINY * sp.Symbol("p")),
        lambda: NML(families.bernoulli(), 1 / TINY),
        lambda: ExponentialWeights(Experts([TINY, 0.5]), TINY),
        lambda: WorstCase(TINY, tuple),
        lambda: Less(0, TINY),
        lambda: Rounds(TINY, "0.0"),
        lambda: claim(x=[TINY])(lambda x: Less(0, x)),
    ],
)
def test_a_repr_abridges(build):
    text = repr(build())
    assert "100000000000...000000000000[100001 digits]" in text and len(text) < 500


def test_a_short_repr_is_the_usual_one():
    assert repr(Experts([0.25])) == "Experts(experts=((3/4, 1/4),), outcomes=2)"


def test_signs_need_no_test_for_primality(monkeypatch):
    monkeypatch.setattr("sympy.ntheory.primetest.isprime", None)
    for offset in range(0, 60, 2):
        for fact in ("negative", "nonpositive", "extended_negative", "extended_nonpositive"):
            assert getattr(sp.Integer.__new__.__wrapped__(sp.Integer, ROUGH.p + offset), f"is_{fact}") is False


def test_a_root_of_a_number_past_the_floats_does_not_overflow():
    number = sp.Integer(3 * (2**521 - 1) ** 2 * (2**607 - 1) ** 2)
    assert sp.sqrt(number) ** 2 == sp.cbrt(number) ** 3 == number


def test_a_root_is_taken_without_factoring():
    with long_integers():
        root = sp.sqrt(12 * ROUGH)
    assert root.args[0] == 2 and root.args[1].args == (3 * ROUGH, sp.S.Half)


def test_a_claim_about_a_long_number():
    assert claim(x="(1, oo)")(lambda x: AtMost(sp.sqrt(10**5000 + 1), 10**2501 * x)).check().status == "proved"


def test_the_limit_on_printing_stays_for_the_caller_and_for_other_threads():
    limit = sys.get_int_max_str_digits()
    with long_integers(), ThreadPoolExecutor(1) as pool:
        assert str(TINY) == "1/1" + "0" * 100_000
        assert isinstance(pool.submit(str, TINY).exception(), ValueError)
    with pytest.raises(ValueError):
        str(TINY)
    assert sys.get_int_max_str_digits() == limit
