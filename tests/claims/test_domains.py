"""A claim is never settled at a point where a side has no value, however SymPy hides that."""

import pytest
import sympy as sp
from sympy import Abs, Eq, Integral, Min, Piecewise, Product, Sum, asin, gamma, log, oo, pi, sign, sqrt

from snmlsym.claims import AtMost, Diverges, Equal, Implies, Less, claim

k, u = sp.symbols("k u")
UNIT, COUNTS = {"x": "[0, 1]"}, {"n": "0..oo"}

UNDEFINED = {
    "a pole in a denominator": (lambda x: AtMost(0, 1 / (1 + 1 / x)), UNIT),
    "the same as a counterexample": (lambda x: Less(0, 1 / (1 + 1 / x)), UNIT),
    "at the first integer": (lambda n: AtMost(0, 1 / (1 + 1 / n)), COUNTS),
    "a logarithm of zero": (lambda x: AtMost(1 / log(x / 2), 0), UNIT),
    "a pole of gamma": (lambda n: AtMost(0, 1 / gamma(n)), COUNTS),
    "an infinite absolute value": (lambda x: AtMost(0, Abs(log(x))), UNIT),
    "zero times a root that is not real": (lambda n: AtMost(0, n * sqrt(n - 1)), COUNTS),
    "a range of one point": (lambda n, x: AtMost(0, 1 / (1 + 1 / x)), {"n": [0], "x": "[0, n]"}),
    "the end of an inner range": (lambda n, j: AtMost(0, 1 / (1 + 1 / j)), {"n": "1..oo", "j": "0..n"}),
    "a term of a sum": (lambda: Less(0, Sum(1 / (1 + 1 / k), (k, 0, 3))), {}),
    "a term of a product": (lambda n: AtMost(0, Product(1 / (1 + 1 / k), (k, 0, n))), COUNTS),
    "a term at the first integer": (lambda n: AtMost(0, Sum(k / (k + n), (k, 0, 3))), COUNTS),
    "a factor of an integrand": (lambda x: AtMost(0, Integral(u / (1 + 1 / x), (u, 0, 1))), UNIT),
    "a branch that is taken": (lambda x: AtMost(0, Piecewise((1 / (1 + 1 / x), x < 2), (1, True))), UNIT),
    "a divergence": (lambda x: Diverges(1 / (1 + 1 / x)), UNIT),
    "an implication": (lambda x: Implies([Equal(1 + 1 / (1 + 1 / x), 1)], [Equal(x, 1)]), UNIT),
}


@pytest.mark.parametrize("name", UNDEFINED)
def test_a_point_without_a_value_is_named(name):
    function, scope = UNDEFINED[name]
    result = claim(**scope)(function).check()
    assert result.outcome == "error" and "= 0: A side has no value" in result.details[0], result


OFF_THE_GRID = {
    "a corner": (lambda x, y: AtMost(0, x / (x + (y - pi) ** 2)), {"x": "[0, 1]", "y": "R"}),
    "under a sign": (lambda x: Less(0, sign(1 / (x - pi) ** 2)), {"x": "R"}),
    "in a minimum": (lambda x: Less(0, Min(1, 2 + 1 / (x - pi) ** 2)), {"x": "R"}),
    "a late term": (lambda: Less(0, Sum(1 / (1 + 1 / (k - 20) ** 2), (k, 0, 25))), {}),
}


@pytest.mark.parametrize("name", OFF_THE_GRID)
def test_a_point_that_no_search_meets_prevents_a_proof(name):
    function, scope = OFF_THE_GRID[name]
    assert claim(**scope)(function).check(timeout=1).status == "undecided"


DEFINED = {
    "an open end": (lambda x: AtMost(0, 1 / (1 + 1 / x)), {"x": "(0, 1]"}),
    "zero to the zero": (lambda n: Less(0, n**n), COUNTS),
    "the end of a domain": (lambda x: AtMost(0, asin(x) + sqrt(x)), UNIT),
    "a branch that is not taken": (lambda x: AtMost(Piecewise((0, Eq(x, 0)), (x * log(x), True)), 0), UNIT),
    "an improper integral": (lambda x: Equal(Integral(x / sqrt(u), (u, 0, 1)), 2 * x), {"x": "(0, oo)"}),
    "a divergent one": (lambda x: Diverges(Integral(x / u, (u, 1, oo))), {"x": "(0, oo)"}),
}


@pytest.mark.parametrize("name", DEFINED)
def test_sides_with_a_value_are_still_proved(name):
    function, scope = DEFINED[name]
    result = claim(**scope)(function).check()
    assert result.status == "proved", result
