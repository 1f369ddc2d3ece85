"""Rules that hold for every horizon. They start from one identity with a symbolic length t:

the likelihood of t outcomes, integrated against a prior, is C(t) M(x^t) for every sample.
"""

from functools import partial
from typing import Any, NamedTuple

import sympy as sp

from snmlsym.balls import compare
from snmlsym.exact import (
    Plan,
    Region,
    Variable,
    is_analytic,
    is_infinite,
    is_zero,
    iterated,
    normal,
    positive,
    require,
    require_analytic,
    symbols_of,
)
from snmlsym.exact.cuts import each_case, is_whole
from snmlsym.exact.functions import with_gammas_related
from snmlsym.logic.checker import require_only, rule
from snmlsym.model import Convolution, Form, Information, Likelihood, Means, Model, Point, dot, fresh


class Mixture(NamedTuple):
    """From `least` outcomes on, the marginal under `prior` is `constant`, a function of `length`, times M."""

    prior: sp.Expr
    is_jeffreys: bool
    least: int
    length: sp.Symbol
    constant: sp.Expr

    def at(self, length: sp.Expr) -> sp.Expr:
        return self.constant.xreplace({self.length: length})


class Joint(NamedTuple):
    """After m outcomes, a strategy gives the outcomes up to n the density factor(m, n) M(x^n) / M(x^m)."""

    factor: sp.Expr
    start: sp.Symbol
    horizon: sp.Symbol
    region: Region


def lengths(model: Model, least: int, name: str = "t") -> Variable:
    require(type(least) is int and least >= 0, "a length is a whole number")
    return Variable.integers(fresh(name, model.symbols), sp.Integer(least), sp.oo)


def estimates(model: Model) -> dict[sp.Symbol, sp.Symbol]:
    """A symbol for each parameter's estimate."""
    return {symbol: fresh(f"{symbol.name}_hat", model.symbols) for symbol in model.theta}


def laplace_integrand(model: Model, form: Form, information: Information, length: Variable) -> tuple[sp.Expr, Region]:
    """The likelihood over its maximum, times Jeffreys' prior, for a sample of this length with a symbolic estimate."""
    hats, parameters = estimates(model), model.space.only(model.theta)
    mean = tuple(part.xreplace(hats) for part in information.mean or ())
    exponent = form.exponent(mean, sp.S.One)
    region = model.known.plus(length, *parameters.substituted(hats), *parameters)
    return sp.exp(region.pin(length.symbol) * (exponent - exponent.xreplace(hats))) * information.jeffreys, region


def established(
    model: Model, prior: sp.Expr, is_jeffreys: bool, length: Variable, ratio: sp.Expr, region: Region, constant: sp.Expr
) -> Mixture:
    outer = model.known.plus(length)
    require(length.lo >= 1 and ratio is not sp.oo, "the integral diverges")
    require_only([constant], outer.symbols, "the constant")
    require(positive(require_analytic(constant, outer), outer), "the constant is not positive")
    require(is_zero(ratio / constant - 1, region), "the integral is not the constant")
    return Mixture(prior, is_jeffreys, int(length.lo), length.symbol, constant)


@rule("mixture", "model form information")
def jeffreys_mixture(
    model: Model, form: Form, information: Information, least: int, plan: Plan, constant: sp.Expr
) -> Mixture:
    """The identity for samples whose mean statistic is a mean of the family, and from there for all samples.

    The second step is the continuation lemma of docs/trust.md.
    """
    require(information.mean is not None, "the family is not of full rank")
    length = lengths(model, least)
    integrand, region = laplace_integrand(model, form, information, length)
    ratio = iterated(integrand, model.theta, region, plan)
    is_jeffreys = not symbols_of(model.sheets)
    return established(model, information.jeffreys, is_jeffreys, length, ratio, region.without(*model.theta), constant)


@rule("improper", "model information mixture")
def improper(model: Model, information: Information, mixture: Mixture, plan: Plan) -> bool:
    """Jeffreys' prior has infinite mass. By Tonelli so has M of one outcome, which is its marginal over C(1)."""
    require(mixture.is_jeffreys and mixture.least == 1, "one outcome has no finite marginal")
    require(iterated(information.jeffreys, model.theta, model.space, plan) is sp.oo, "the prior is proper")
    return True


def _is_admissible(likelihood: Likelihood, given: tuple[Point, ...], known: Region) -> bool:
    if not likelihood.model.holds(given, known):
        return False
    best = likelihood.maximum(given, known)
    return not best.has(sp.oo, sp.zoo, sp.nan) and (positive(best, known) or compare(best, sp.S.Zero) == 1)


@rule("scope", "model given mixture form information? means? conjugate?")
def scope(model: Model, given: tuple[Point, ...] | None, mixture: Mixture, form: Form, *structure: Any) -> Region:
    """The lengths m of prefixes and the horizons n that the claims are about.

    A given prefix is one of them, for those values of the constants at which it is admissible. There must be some.
    """
    if given is not None:
        require(len(given) >= mixture.least, "the prefix is too short")
        require(all(is_analytic(value, Region()) for point in given for value in point), "an outcome is not real")
        likelihood = Likelihood(model, form if model.supports else None, *structure)
        pieces = each_case(partial(_is_admissible, likelihood, given), model.known, model.known.symbols)
        require(any(admissible for _, admissible in pieces), "the prefix is not admissible")
    start = lengths(model, mixture.least, "m")
    return model.known.plus(start, Variable.integers(fresh("n", model.symbols), start.symbol + 1, sp.oo))


@rule("step_ratio", "model density mixture")
def step_ratio(model: Model, _: str, mixture: Mixture, ratio: sp.Expr) -> sp.Expr:
    """Integrate the identity over the last outcome and exchange the integrals: C(t) R = C(t - 1), whatever the past."""
    region = model.known.plus(lengths(model, mixture.least + 1))
    require_only([ratio], region.symbols, "the step ratio")
    gap = require_analytic(ratio, region) * mixture.constant / mixture.at(mixture.length - 1) - 1
    require(is_zero(gap, region), "this is not the step ratio")
    return ratio


def _joint(factor: sp.Expr, region: Region) -> Joint:
    return Joint(normal(with_gammas_related(factor), region), region[-2].symbol, region[-1].symbol, region)


@rule("snml", "mixture scope step_ratio")
def snml_joint(mixture: Mixture, region: Region, ratio: sp.Expr, factor: sp.Expr) -> Joint:
    """By induction on n: the factor is one at n = m, and each SNML step divides it by the step ratio."""
    m, n = region.symbols[-2:]
    require_only([factor], region.symbols, "the factor")
    require_analytic(factor, region.replaced(Variable.integers(n, m, sp.oo)))
    require(is_zero(factor.xreplace({n: m}) - 1, region), "the induction does not start")
    step = factor * ratio.xreplace({mixture.length: n}) / factor.xreplace({n: n - 1})
    require(is_zero(step - 1, region), "the induction step fails")
    return _joint(factor, region)


@rule("nml", "density mixture scope")
def nml_joint(_: str, mixture: Mixture, region: Region) -> Joint:
    """Integrate the identity at n over all outcomes after the m-th: C(n) times the normalizer is C(m) M(x^m)."""
    m, n = region.symbols[-2:]
    normalizer = mixture.at(m) / mixture.at(n)
    return _joint(1 / normalizer, region)


@rule("bayes", "mixture scope")
def bayes_joint(mixture: Mixture, region: Region) -> Joint:
    """The marginal of n outcomes over that of the first m."""
    m, n = region.symbols[-2:]
    return _joint(mixture.at(n) / mixture.at(m), region)


@rule("convolution", "model density form means")
def convolution(
    model: Model,
    _: str,
    form: Form,
    means: Means,
    lo: sp.Expr,
    hi: sp.Expr,
    integer: bool,
    formula: sp.Expr,
    plan: Plan,
) -> Convolution:
    """Its Laplace transform is the n-th power of the carrier's on an interval, which determines a measure."""
    length, total = lengths(model, 1, "n"), fresh("s", model.symbols)
    require(len(means.symbols) == 1 and type(integer) is bool, "the statistic is not a single number")
    require_only((lo, hi), model.known.plus(length).symbols, "an end of the range")
    require(
        not integer or all(is_infinite(end) or is_whole(end / length.symbol, model.known) for end in (lo, hi)),
        "an end is not whole",
    )
    variable = Variable.integers(total, lo, hi) if integer else Variable(total, lo, hi)
    values = model.known.plus(length, variable)
    require_only([formula], values.symbols, "the convolution")
    require(positive(require_analytic(formula, values), values), "the convolution is not positive")
    region = model.pieces[0][0].plus(length, variable)
    transform = iterated(formula * sp.exp(dot(form.natural, (total,))), [total], region, plan)
    require(
        transform is not sp.oo and is_zero(transform * sp.exp(-length.symbol * form.cumulant) - 1, region),
        "the transforms differ",
    )
    return Convolution(length, variable, formula)
