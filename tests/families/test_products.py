"""Independent coordinates with parameters of their own."""

from itertools import product

import pytest
import sympy as sp
from mpmath import MPContext

from snmlsym import SNML, Family, shtarkov
from snmlsym.families.products import by_factors

mp, R = MPContext(), sp.Rational
WAITS = "a*b*exp(-a*x - b*y)/(1 - exp(-a))", {"x": "(0, 1)", "y": "(0, oo)"}


def clamped(score, low, high):
    return low if score(low) <= 0 else high if score(high) >= 0 else mp.findroot(score, (low, high), solver="anderson")


def test_a_truncated_and_a_plain_wait_in_a_box():
    def truncated(x):
        a = clamped(lambda a: 1 / a - 1 / mp.expm1(a) - (1 + x) / 3, 1, 2)
        return (a / -mp.expm1(-a)) ** 3 * mp.exp(-a * (1 + x))

    def plain(y):
        return mp.exp(-(3 + y))  # the mean is at least 1, so the rate stays at 1

    kinks = [0, 3 * (1 / mp.mpf(2) - 1 / mp.expm1(2)) - 1, 3 * (1 - 1 / mp.expm1(1)) - 1, 1]
    expected = truncated(0.25) * plain(1) / mp.quad(truncated, kinks) / plain(0)
    family = Family(*WAITS, {"a": "[1, 2]", "b": "[1, 2]"})
    value = SNML(family).prob([(R(1, 4), 1)], [(R(1, 2), 1), (R(1, 2), 2)])
    assert float(value) == pytest.approx(float(expected), rel=1e-13)


def test_two_truncated_counts_with_an_estimate_at_an_open_end():
    def best(counts, low):
        mean, n = mp.mpf(sum(counts)) / len(counts), len(counts)
        a = clamped(lambda a: mean + a / mp.expm1(-a), low, 2)
        return a ** (n * mean) / mp.expm1(a) ** n / mp.fprod(map(mp.factorial, counts))

    futures = list(product(range(1, 24), repeat=2))
    first, second = (
        mp.fsum(best((*past, *new), low) for new in futures) for past, low in (([1, 2], 1), ([1, 1], 1e-30))
    )
    density = "a^x/(x!*(exp(a) - 1))*b^y/(y!*(exp(b) - 1))"
    family = Family(density, {"x": "1..oo", "y": "1..oo"}, {"a": "[1, 2]", "b": "(0, 2]"})
    assert float(shtarkov(family, 4, [(1, 1), (2, 1)])) == pytest.approx(float(first * second), rel=1e-13)


def test_a_constant_is_shared_out():
    """A mean in an interval of length d has the normalizer 1 + d sqrt(n / 2π)."""
    family = Family("exp(-((x-a)^2 + (y-b)^2)/2)/(2*pi)", dict.fromkeys("xy", "R"), {"a": "[0, 1]", "b": "[0, 3]"})
    root = mp.sqrt(50 / (2 * mp.pi))
    assert float(shtarkov(family, 50)) == pytest.approx(float((1 + root) * (1 + 3 * root)), rel=1e-13)


def test_one_factor_that_diverges_decides():
    family = Family("exp(-b)*b^y/y!/a", {"x": "(0, a)", "y": "0..oo"}, {"a": "[1, 5]", "b": "(0, oo)"})
    assert shtarkov(family, 3) is sp.oo


@pytest.mark.parametrize(
    "family",
    [
        lambda: Family(
            "a*b*exp(-a*x - b*y)", dict.fromkeys("xy", "(0, oo)"), dict.fromkeys("ab", "(0, oo)"), where="a < b"
        ),
        lambda: Family("a*b*exp(-a*x - b*(y - x))", {"x": "(0, oo)", "y": "(x, oo)"}, dict.fromkeys("ab", "(0, oo)")),
        lambda: Family("a^2*b*exp(-a*x - a*b*y)", dict.fromkeys("xy", "(0, oo)"), dict.fromkeys("ab", "[1, 2]")),
    ],
    ids=["by a constraint", "by the support", "by the formula"],
)
def test_tied_coordinates_stay_together(family):
    assert by_factors(lambda *_: sp.S.One, family().model, []) is None
