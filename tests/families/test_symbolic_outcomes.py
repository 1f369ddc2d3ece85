"""A formula in symbols gives the direct value at every outcome that has mass, and says where it holds."""

import pytest
import sympy as sp

from snmlsym import NML, SNML, Bayes, Family, enclose, families, shtarkov
from snmlsym.claims import Diverges, Equal, Less, claim
from snmlsym.errors import InputError

R, P, U = "(-oo, oo)", "(0, oo)", "(0, 1)"
x, y, z, n = sp.symbols("x y z n")
HALF = sp.S.Half


def test_an_atom_inside_an_interval():
    slab = Family("Piecewise((1/2, x = 0), (exp(-(x - t)^2/2)/sqrt(2*pi)/2, True))", {x: R}, {"t": R}, atoms={x: [0]})
    assert enclose(SNML(slab).predict([1]).subs(x, 0)).overlaps(enclose(sp.sqrt(2) - 1))
    assert slab.max_likelihood([y]).subs(y, 0) == HALF


def test_the_outermost_points_of_a_finite_set():
    density = "Piecewise((p, x = 0.5), (q, x = 1), (1 - p - q, True))"
    family = Family(density, {x: "{0.5, 1, 1.5}"}, {"p": U, "q": U}, where="p + q < 1")
    assert family.max_likelihood([y, z]).subs({y: HALF, z: 3 * HALF}) == sp.Rational(1, 4)
    assert SNML(family).prob([y], [HALF]).subs(y, HALF) == sp.Rational(2, 3)


@pytest.mark.parametrize("support, best", [("(t, t + 1)", 0), ("[t, t + 1]", 1)])
def test_the_cut_between_two_cases(support, best):
    assert Family("1", {x: support}, {"t": R}).max_likelihood([0, y]).subs(y, 1) == best


def test_two_symbols_in_the_prefix_of_a_family_with_a_kink():
    assert shtarkov(families.laplace_location(), 3, [y, z]).subs({y: 0, z: 1}) == 3 * sp.exp(-1) / 8


def test_a_symbolic_horizon_may_equal_the_length_of_the_prefix():
    assert shtarkov(families.geometric(), n, [2]).subs(n, 1) == sp.Rational(4, 27)
    assert shtarkov(families.gaussian(), n, [1, 1]) == sp.oo


def test_formulas_for_every_horizon_vanish_outside_the_support():
    padded, outcomes = Family("Piecewise((t*exp(-t*x), x > 0), (0, True))", {x: R}, {"t": P}), sp.IndexedBase("x")
    assert SNML(padded).conditional(2).doit().subs({outcomes[1]: 3, outcomes[2]: -1}) == 0
    assert SNML(padded).joint(3, [3]).doit().subs({outcomes[2]: -1, outcomes[3]: -1}) == 0


@pytest.mark.parametrize(
    "attempt, cause",
    [
        (lambda: SNML(families.exponential()).conditional(1), "from outcome number 2"),
        (lambda: SNML(families.gaussian()).conditional(2), "from outcome number 3"),
        (lambda: Bayes(families.bernoulli(), "p - 1/1000"), "nonnegative"),
        (lambda: Family("exp(-m)*m**x/x!", {sp.Symbol("x", positive=True): "0..oo"}, {"m": P}), "assumptions"),
    ],
)
def test_refusals(attempt, cause):
    with pytest.raises(InputError, match=cause):
        attempt()


@pytest.mark.parametrize(
    "scope, function",
    [
        ({"n": "0..oo"}, lambda n: Diverges(shtarkov(families.exponential(), n))),
        ({"n": "1..oo"}, lambda n: Equal(NML(families.exponential(), n).prob([1, 2, 3], [1]), sp.Rational(6, 2401))),
        ({"x": "(-1/2, oo)"}, lambda x: Less(0, SNML(families.exponential()).predict([1]))),
        ({"k": "(-1, oo)"}, lambda k: Equal(families.gamma().max_likelihood([1]) ** 0, 1)),
    ],
)
def test_a_claim_cannot_reach_beyond_its_formulas(scope, function):
    result = claim(**scope)(lambda **case: function(**case)).check()
    assert result.outcome == "error"
    assert "Narrow the claim's range" in result.details[0]


def test_a_reversed_integral_is_not_plus_infinity():
    assert claim(lambda: Diverges(sp.Integral(1 / x, (x, 1, 0)))).check().status != "proved"


def test_a_corner_between_cuts_has_its_own_value():
    u, v = sp.symbols("u v")
    steps = Family("Piecewise((p, x < 1), ((1 - p)/2, True))", {"x": "[0, 2]"}, {"p": "(0, 1)"}, atoms={"x": [1]})
    assert steps.statistic.subs("x", 1) == steps.statistic.subs("x", 1.5) != steps.statistic.subs("x", 0.5)
    assert steps.max_likelihood([1, u, v]).subs({u: 1, v: 1}) == sp.Rational(1, 8)
    widths = Family("Piecewise((3/(4*t), x < t), (1/(4*t), x < 2*t), (0, True))", {"x": "(0, oo)"}, {"t": "{1, 2}"})
    assert widths.max_likelihood([u, v]).subs({u: 1, v: 1}) == sp.Rational(9, 64)


def test_corners_among_many_symbols():
    """The uniform density on [t, t + 1] is 1 on a sample that spans at most 1."""
    u, shifted = sp.symbols("u:4"), Family("1", {"x": "[t, t + 1]"}, {"t": "R"})
    assert shifted.max_likelihood(u[:3]).subs(dict(zip(u, (0, 0, 1), strict=False))) == 1
    four = Family("1/t", {"x": "[0, t]"}, {"t": "[1, 2]"}).max_likelihood(u)
    assert four.subs(dict(zip(u, (1, 1, 2, 2), strict=True))) is sp.nan
    assert four.subs(dict(zip(u, (0.5, 0.25, 1.5, 2), strict=True))) == sp.Rational(1, 16)


def test_a_cut_goes_to_the_wall_and_not_to_the_stationary_point():
    family, third = Family("t*exp(-t*x)/(1 - exp(-t))", {x: U}, {"t": P}), sp.Rational(1, 3)
    best = family.max_likelihood([third, y])
    for place in 2 * third, sp.Rational(9, 10):  # the estimate is the uniform distribution
        assert best.subs(y, place) == best.xreplace({y: place}) == 1


@pytest.mark.parametrize("relation, snml, bayes", [("<", "2/5", "1/2"), ("<=", "8/5", "3/2")])
def test_a_breakpoint_lies_in_the_bin_that_the_formula_names(relation, snml, bayes):
    bins = Family(f"Piecewise((2*t, x {relation} 1/2), (2*(1 - t), True))", {x: "[0, 1]"}, {"t": U})
    for strategy, expected in (SNML(bins), sp.S(snml)), (Bayes(bins), sp.S(bayes)):
        assert strategy.predict([HALF / 2]).subs(x, HALF) == expected == strategy.prob([HALF], [HALF / 2])


def test_the_breakpoint_of_a_hazard():
    hazard = Family("Piecewise((a*exp(-a*x), x < 1), (b*exp(-a - b*(x - 1)), True))", {x: P}, {"a": P, "b": P})
    assert SNML(hazard).predict([HALF, 2]).subs(x, 1) == sp.Rational(3, 5)


@pytest.mark.parametrize("relation, expected", [("<", 1), ("<=", 0)])
def test_the_edge_of_a_stretch_with_no_density(relation, expected):
    late = Family(f"Piecewise((0, x {relation} 1), (t*exp(-t*(x - 1)), True))", {x: P}, {"t": P})
    assert SNML(late).predict([2]).subs(x, 1) == expected


@pytest.mark.parametrize("density", ["(1 + t*sign(x))/2", "Piecewise((t^2, x = 0), (t*exp(t*x)/(2*sinh(t)), True))"])
def test_a_point_with_a_density_of_its_own_has_no_value(density):
    family = Family(density, {x: "[-1, 1]"}, {"t": U})
    assert family.max_likelihood([HALF, y]).subs(y, 0) is sp.nan
    assert Bayes(family, prior=1).prob([y], [HALF]).subs(y, 0) is sp.nan
