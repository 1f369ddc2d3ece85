"""Parameters that range over a long or endless run of integers."""

import pytest
import sympy as sp
from hypothesis import given, settings
from hypothesis import strategies as st
from mpmath import mp

from snmlsym import SNML, Family, check, enclose, shtarkov, verify
from snmlsym.balls import Summit, decimal
from snmlsym.errors import UnableError

R, P, Z = "(-oo, oo)", "(0, oo)", "-oo..oo"
MEAN = Family("exp(-(x - m)^2/2)/sqrt(2*pi)", {"x": R}, {"m": Z})
CHI_SQUARED = Family("x^(k/2 - 1)*exp(-x/2)/(2^(k/2)*gamma(k/2))", {"x": P}, {"k": "1..oo"})
POISSON = Family("exp(-k)*k^x/x!", {"x": "0..oo"}, {"k": "1..oo"})
ERLANG = Family("r^k*x^(k - 1)*exp(-r*x)/factorial(k - 1)", {"x": P}, {"k": "1..oo", "r": P})
k, x = sp.symbols("k x", real=True)


@pytest.mark.parametrize(
    "family",
    [
        MEAN,
        Family("k*exp(-k*x)", {"x": P}, {"k": "1..oo"}),
        POISSON,
        CHI_SQUARED,
        ERLANG,
        Family("exp(-x/k)/k", {"x": P}, {"k": "1..oo"}),
        Family("exp(-(x - m)^2/(2*v))/sqrt(2*pi*v)", {"x": R}, {"m": Z, "v": P}),
        Family("exp(-((x - a)^2 + (y - b)^2)/2)/(2*pi)", {"x": R, "y": R}, {"a": Z, "b": Z}),
    ],
)
@pytest.mark.slow_after(2)
def test_verdicts_and_certificates(family, tmp_path, initials):
    report = verify(family)
    report.write_certificate(tmp_path / "proof.json")
    for found in (report, check(tmp_path / "proof.json")):
        assert initials(found) == "rrriri"
        assert all(str(verdict.derivation) for verdict in found.values())


@pytest.mark.parametrize(
    "family, outcome, prefix, expected",
    [
        (POISSON, 3, [1, 2], "0.1380127297377841266155"),
        (MEAN, 3, [1, 2], "0.1742566012749125755874"),
        (CHI_SQUARED, 5, [2, 3], "0.07963368191170555052480"),
        (ERLANG, 4, [2, 3, 5], "0.189384631791597"),
    ],
)
@pytest.mark.slow_after(2)
def test_predictions(family, outcome, prefix, expected):
    """From mpmath, with the largest of a long list of members, and `quad` between their crossings."""
    assert decimal(SNML(family).prob([outcome], prefix), len(expected.lstrip("0."))) == expected


def test_several_steps(assert_close):
    """Member m is the best if the three outcomes to come add up to within 2 of 4m."""
    expected = mp.fsum(mp.npdf(m) * (mp.ncdf(m + 2, 0, 3**0.5) - mp.ncdf(m - 2, 0, 3**0.5)) for m in range(-12, 13))
    assert_close(shtarkov(MEAN, 4, [0]), expected)


def test_the_likelihood_of_numbers_has_a_closed_form():
    """One outcome 3 is likeliest with four degrees of freedom."""
    assert CHI_SQUARED.max_likelihood([3]) == 3 * sp.exp(-sp.S(3) / 2) / 4


def test_no_prefix():
    assert shtarkov(MEAN, 1) is shtarkov(CHI_SQUARED, 2) is sp.oo


def test_two_peaks_are_refused():
    with pytest.raises(UnableError):
        float(SNML(Family("exp(-(x - m^3 + 20*m)^2/2)/sqrt(2*pi)", {"x": R}, {"m": Z})).prob([1], [2]))


@settings(max_examples=40, derandomize=True, deadline=None)
@given(st.integers(-400, 400), st.integers(-30, 30), st.integers(0, 60))
def test_a_summit_is_the_largest_term(quarters, low, width):
    term = 9 + k * sp.S(quarters) / 4 - k**2
    best = max(term.subs(k, place) for place in range(low, low + width + 1))
    assert enclose(Summit(term, (k, low, low + width))).overlaps(enclose(best))
    assert enclose(Summit(term, (k, -sp.oo, sp.oo))).overlaps(enclose(max(term.subs(k, j) for j in range(-60, 61))))


def test_a_run_with_a_gap(assert_close):
    def best(x):
        return max(mp.exp(-3 * rate) * mp.mpf(rate) ** (3 + x) for rate in range(1, 30) if rate != 2) / mp.factorial(x)

    family = Family(POISSON.density, POISSON.support, {"k": sp.S.Naturals}, where="k != 2")
    assert_close(SNML(family).prob([3], [1, 2]), best(3) / mp.fsum(map(best, range(70))))


def test_a_shape_without_bound_concentrates_on_a_repeated_outcome():
    assert ERLANG.max_likelihood([1, 1]) is sp.oo
