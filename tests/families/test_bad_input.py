"""Bad input gets an error of the product's own, which names the cause."""

import pytest
import sympy as sp

from snmlsym import NML, SNML, Bayes, Family, Markov, SnmlsymError, families, verify

x, t = sp.symbols("x t")
P, R, U = "(0, oo)", "(-oo, oo)", "(0, 1)"
WAITING = sp.exp(-x / t) / t
NORMAL = sp.exp(-((x - t) ** 2) / 2) / sp.sqrt(2 * sp.pi)


@pytest.mark.parametrize(
    "attempt, cause",
    [
        (lambda: SNML(families.bernoulli()).prob([2]), "outside the support"),
        (lambda: SNML(families.exponential()).prob([-1], given=[1]), "outside the support"),
        (lambda: SNML(families.poisson()).prob(["1/2"], given=[1]), "outside the support"),
        (lambda: SNML(families.uniform()).prob([-1], given=[1]), "outside the support"),
        (lambda: SNML(families.exponential()).prob([sp.I], given=[1]), "outside the support|real"),
        (lambda: SNML(families.correlated_gaussian_means()).prob([1], given=[(1, 2)]), "one value for each of x, y"),
        (lambda: SNML(families.exponential()).prob([sp.Symbol("theta")], given=[1]), "is a parameter"),
        (lambda: SNML(families.exponential()).prob([1]), "Condition on 1 outcome"),
        (lambda: SNML(families.gaussian()).prob([1], given=[2]), "Condition on 2 outcomes"),
        (lambda: SNML(families.gaussian()).prob([1], given=[2, 2]), "infinite"),
        (lambda: NML(families.bernoulli(), 2).prob("011"), "more than the horizon"),
        (lambda: Bayes(families.bernoulli(), prior=sp.Symbol("q")), "not declared"),
        (lambda: Bayes(families.bernoulli(), prior=sp.Symbol("p") - sp.S.Half), "nonnegative"),
        (lambda: verify(families.exponential(), given=[]), "Condition on 1 outcome"),
        (lambda: verify(families.gaussian(), given=[1, 1]), "infinite"),
        (lambda: verify(families.exponential(), given=[x]), "holds numbers"),
        (lambda: verify(families.bernoulli), "Call it first"),
        (lambda: verify(Markov(2, 1)), "i.i.d."),
        (lambda: bool(verify(families.bernoulli())["a"]), "status"),
        (lambda: Family(WAITING * sp.Symbol("tt"), {x: P}, {t: P}), "tt, which is not declared.*Did you mean t"),
        (lambda: Family(sp.Function("sqr")(x) * t, {x: P}, {t: P}), "undefined function"),
        (lambda: Family(WAITING, {x: P}, {x: P}), "declared twice"),
        (lambda: Family(WAITING, {x: P}, {}), "at least one symbol"),
        (lambda: Family(WAITING, {x: (0, 1)}, {t: P}), "must be a SymPy set"),
        (lambda: Family(WAITING, {x: sp.Interval(1, 0)}, {t: P}), "empty"),
        (lambda: Family(WAITING, {x: sp.S.Rationals}, {t: P}), "must be an interval"),
        (lambda: Family(WAITING, {x: P}, {t: "(0, x)"}), "cannot depend on x"),
        (lambda: Family(WAITING, {x: P}, {t: P, "u": P}), "u is redundant"),
        (lambda: Family(WAITING, {x: "0..oo"}, {t: P}, atoms={x: [0]}), "only to an outcome on an interval"),
        (lambda: Family(WAITING, {x: P}, {t: P}, where=x < t), "constrains the parameters"),
        (lambda: Family(sp.exp(-sp.Abs(sp.Symbol("x", positive=True)) / t), {x: R}, {t: P}), "assumptions"),
        (lambda: Family(WAITING, {x: P}, {t: P}, constants={"c": P, "d": "(c, 1)"}), "range of d may be empty"),
        (lambda: Family(WAITING, {x: P}, {t: P}, constants={"c": R, "d": "(sqrt(c), oo)"}), "no real value"),
        (lambda: verify(Family(NORMAL, {x: R, "y": "(log(x), log(x) + 1)"}, {t: R})), "no real value"),
        (lambda: Bayes(families.uniform(), prior=1).prob([2], given=[2]), "Use a proper prior"),
        (lambda: verify(Family(WAITING, {x: P}, {t: P}, where=t < -1)), "No parameters satisfy"),
        (lambda: verify(Family(sp.exp(-x / t), {x: P}, {t: P})), "no density.*Divide it by t"),
        (lambda: verify(Family(WAITING, {x: R}, {t: P})), "no density: its total mass is infinite"),
        (lambda: verify(Family("1 + 8*t*(x - 1/2)", {x: U}, {t: U})), "no density: it is negative"),
        (lambda: verify(Family("t**x/x!", {x: "0..oo"}, {t: P}, assume_density=True)), "no density"),
        (lambda: verify(Family("a*b*exp(-a*b*x)", {x: P}, {"a": P, "b": P})), "redundant"),
        (lambda: verify(Family("exp(-(x-a-b)**2/2)/sqrt(2*pi)", {x: R}, {"a": R, "b": R})), "redundant"),
        (lambda: families.named("bernouli"), "Did you mean bernoulli"),
        (lambda: families.categorical(1), "whole number from 2"),
        (lambda: families.gamma(-1), "must lie in"),
    ],
)
def test_the_cause_is_named(attempt, cause):
    with pytest.raises(SnmlsymError, match=cause):
        attempt()


@pytest.mark.parametrize(
    "members, where, value",
    [("[sqrt(c), oo)", None, -1), ("(1/c, oo)", None, 0), ("{-1, sqrt(c)}", None, -1), (R, "t > log(c)", 0)],
)
def test_a_constant_at_which_a_bound_is_not_real(members, where, value):
    family = Family(NORMAL, {x: R}, {t: members}, constants={"c": R}, where=where)
    with pytest.raises(SnmlsymError, match="not real at these constants"):
        family.at(c=value)
    assert family.at(c=1).max_likelihood([1]) == 1 / sp.sqrt(2 * sp.pi)


def test_a_constant_at_which_the_support_is_not_real():
    sets = {x: "(sqrt(c), oo)"}, {t: P}
    with pytest.raises(SnmlsymError, match="not real at these constants"):
        Family("2*t*x*exp(-t*(x^2 - c))", *sets, constants={"c": R}).at(c=-0.5)
    with pytest.raises(SnmlsymError, match="no real value"):
        verify(Family("t*exp(-t*(x - sqrt(c)))", *sets, constants={"c": R}))


def test_an_alternative_that_is_not_real_fails():
    family = Family(NORMAL, {x: R}, {t: R}, constants={"c": R}, where="t < sqrt(c) or t > 5")
    assert family.at(c=-1).max_likelihood([3]) == sp.exp(-2) / sp.sqrt(2 * sp.pi)


def test_a_whole_power_is_real():
    constants = {"c": R, "k": "1..oo", "b": "(c^(2*k), oo)"}
    assert Family("exp(-x/(t*b))/(t*b)", {x: P}, {t: P}, constants=constants).at(c=-1, k=1, b=2).density.has(t)


@pytest.mark.parametrize("cases", [("sqrt(c), c > 0", "0, True"), ("0, c <= 0", "log(c), True")])
def test_a_case_that_the_constant_rules_out_need_not_be_real(cases):
    bound = sp.Piecewise(*map(sp.sympify, cases))
    family = Family(NORMAL, {x: R}, {t: R}, constants={"c": R}, where=t >= bound)
    assert family.at(c=-1).max_likelihood([-2]) == sp.exp(-2) / sp.sqrt(2 * sp.pi)


def test_an_infinite_marginal_over_another_is_no_infinite_density():
    """Wide members tend to the uniform density, so both marginals diverge under a flat prior."""
    cut = Family("exp(-x/t)/(t*(1 - exp(-c/t)))", {x: "(0, c)"}, {t: P}, constants={"c": P})
    for call in (Bayes(cut, prior=1).prob, Bayes(cut, prior=1).regret):
        with pytest.raises(SnmlsymError, match="not shown to be finite|does not normalize"):
            call([2], given=[1])


def test_a_prior_that_is_improper_for_some_values_of_its_constant():
    """At a = 2, by hand: ∫ t²/(2 - t) = 4 log 2 - 5/2 and ∫ t/(2 - t) = 2 log 2 - 1."""
    a = sp.Symbol("a", positive=True)
    value = Bayes(Family("t^x*(1 - t)^(1 - x)", {x: "0..1"}, {t: U}), 1 / abs(t - a)).prob([1], given=[1])
    assert "nan" in str(value) and value.subs(a, sp.S.Half) is sp.nan
    assert float(value.subs(a, 2)) == pytest.approx(float((4 * sp.log(2) - 2.5) / (2 * sp.log(2) - 1)))
