"""Bad input gets an error of the product's own, which names the cause."""

import pytest
import sympy as sp

from snmlsym import NML, SNML, Bayes, Family, Markov, SnmlsymError, families, verify

x, t = sp.symbols("x t")
P, R, U = "(0, oo)", "(-oo, oo)", "(0, 1)"
WAITING = sp.exp(-x / t) / t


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
