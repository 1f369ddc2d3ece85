"""NML several steps ahead where one coordinate of the outcome indexes the law of the next."""

from collections import Counter
from itertools import product

import mpmath
import pytest
import sympy as sp

from snmlsym import Family, shtarkov
from snmlsym.exact import Region
from snmlsym.families.layers import layered_weights

P, U, COUNTS = "(0, oo)", "(0, 1)", "0..oo"
THINNED = Family("exp(-a)*a^x/x!*binomial(x, y)*b^y*(1 - b)^(x - y)", {"x": COUNTS, "y": "0..x"}, {"a": P, "b": U})
NEGATIVE_MULTINOMIAL = Family(
    "a^x*b^y*c^z*(1 - a - b - c)^(5/2)*gamma(x + y + z + 5/2)/(gamma(5/2)*x!*y!*z!)",
    dict.fromkeys("xyz", COUNTS),
    {"a": U, "b": "(0, 1 - a)", "c": "(0, 1 - a - b)"},
)
OFFSPRING = Family(
    "exp(-a)*a^(x - 1)/(x - 1)!*exp(-b*(2*x + 1))*(b*(2*x + 1))^y/y!", {"x": "1..oo", "y": COUNTS}, {"a": P, "b": P}
)


@pytest.mark.parametrize("family", [THINNED, NEGATIVE_MULTINOMIAL, OFFSPRING], ids=["thinned", "negative", "offspring"])
def test_the_weights_are_sums_over_three_outcomes(family):
    found, sums = family._likelihood, Counter()
    x, form = found.model.x, found.form
    points = [p for p in product(sp.Range(6), repeat=len(x)) if sum(p) < 6 and found.model.contains(p, Region())]
    carriers = {point: float(form.carrier.subs(zip(x, point, strict=True))) for point in points}
    for sample in product(points, repeat=3):
        if sum(total := tuple(map(sum, zip(*(map(int, point) for point in sample), strict=True)))) < 6:
            sums[total] += mpmath.fprod(map(carriers.get, sample))
    ((_, ranges, density),) = layered_weights(found, sp.Integer(3), Region())
    for total, expected in sums.items():
        assert float(density.subs(zip(ranges.symbols, total, strict=True))) == pytest.approx(float(expected))


def poisson(before, steps):
    """The Poisson normalizer after one outcome."""
    n = steps + 1
    return mpmath.nsum(
        lambda s: steps**s / mpmath.fac(s) * ((s + before) / (n * mpmath.e)) ** (s + before), [0, mpmath.inf]
    ) / mpmath.fac(before)


def test_a_thinned_count_is_two_independent_counts(assert_close):
    assert_close(shtarkov(THINNED, 5, [(3, 1)]), poisson(1, 4) * poisson(2, 4))


def test_a_count_over_a_waiting_time(assert_close):
    """Three times add up to a gamma time s, over which the count is Poisson. The integral over s is a beta function."""
    family = Family("a*exp(-a*x)*exp(-b*x)*(b*x)^y/y!", {"x": P, "y": COUNTS}, {"a": P, "b": P})

    def term(y):
        return 4**4 * (y + 2) ** (y + 2) * mpmath.exp(-y - 6) / (4 * mpmath.fac(y)) * mpmath.beta(y + 3, 3)

    assert_close(shtarkov(family, 4, [(1, 2)]), mpmath.nsum(term, [0, mpmath.inf], method="levin"))


def test_a_power_that_is_not_linear_in_the_earlier_coordinate():
    family = Family("exp(-a)*a^x/x!*exp(-x^2 - 1)*(x^2 + 1)^y/y!", {"x": COUNTS, "y": COUNTS}, {"a": P})
    assert layered_weights(family._likelihood, sp.Integer(2), Region()) == []


def test_a_statistic_that_lacks_the_first_coordinate():
    family = Family("(1 - b)*exp(-x)*(b*x)^y/y!", {"x": P, "y": COUNTS}, {"b": U})
    assert layered_weights(family._likelihood, sp.Integer(2), Region()) == []
