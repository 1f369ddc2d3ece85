"""The NML normalizer, by the shortest route that the structure of a family allows."""

from collections.abc import Sequence
from contextlib import suppress
from functools import partial

import sympy as sp

from snmlsym.balls import CountConvolution, DensityConvolution, GumbelConvolution, Normalizer, Peak, has_nested_ranges
from snmlsym.errors import UnableError
from snmlsym.exact import Region, Unsettled, Variable, cases, limit, normal, remembered, require, symbols_of
from snmlsym.exact.large import substituted
from snmlsym.families.cases import by_cases
from snmlsym.families.confluent import as_beta
from snmlsym.families.convolutions import convolved, filled
from snmlsym.families.disguises import disguise
from snmlsym.families.extremes import by_extremes
from snmlsym.families.heavy import by_estimates
from snmlsym.families.layers import layered_weights
from snmlsym.families.listing import listed_weights
from snmlsym.families.mixed import by_mixture, marked
from snmlsym.families.presumptions import presume
from snmlsym.families.products import by_factors
from snmlsym.families.saddles import over_spread, saddle_weight
from snmlsym.families.spheres import sphere
from snmlsym.families.splitting import split_weights
from snmlsym.families.values import marginal, maximum
from snmlsym.logic.mixtures import Mixture
from snmlsym.model import End, Integrator, Likelihood, Model, Point, fresh, unevaluated
from snmlsym.model.structure import Weight
from snmlsym.search.analysis import likelihood
from snmlsym.search.integration import closed, is_nested
from snmlsym.search.proofs import with_convolution, with_mixture
from snmlsym.search.tidying import shortest

MOST_NESTED_STEPS, MOST_WRITTEN = 3, 100


def at_lengths(mixture: Mixture, start: sp.Expr | int, stop: sp.Expr | int) -> sp.Expr:
    """C(start) / C(stop), the product of the step ratios between two lengths."""
    before, after = (substituted(mixture.constant, {mixture.length: sp.S.One * length}) for length in (start, stop))
    return before / after


def normalizer(found: Likelihood, horizon: sp.Expr, sample: Sequence[Point], region: Region) -> sp.Expr:
    mixture, steps = with_mixture(found.model).get("mixture"), horizon - len(sample)
    if steps == 0:
        return maximum(found, sample, region)
    if mixture and not (horizon - mixture.least).is_negative:
        if len(sample) >= mixture.least:
            best = maximum(found, sample, region)
            return best if best is sp.oo else best * at_lengths(mixture, len(sample), horizon)
        presume(Variable.integers(horizon, sp.Integer(mixture.least), sp.oo))
        total = marginal(found, sample, mixture.prior, region)
        return total if total is sp.oo else total / mixture.at(horizon)
    if _is_spike(found, sample, region):
        return sp.oo
    value = by_factors(lambda factor, own: normalizer(factor, horizon, own, region), found.model, sample)
    if value is not None:
        return value
    if found.form and (veil := disguise(found.model)) and (undone := veil.undone(sample)):
        slopes, plain = undone
        value = normalizer(veil.plain, horizon, plain, region)
        return value if value is sp.oo else slopes * value
    if sample and steps.is_Integer and steps * len(found.model.x) > 1 and (shape := sphere(found)):
        return shape.normalizer(sample, int(steps), region)
    if found.pivot and steps.is_Integer:
        return by_cases(lambda piece: found.normalizer(sample, int(steps), piece, closed), found.model, region)
    if found.form is None and steps != 1:
        try:
            return _over_extremes(found, horizon, sample, region)
        except UnableError as obstacle:
            if isinstance(obstacle, Unsettled) and symbols_of(obstacle.expr) & set(found.model.known.symbols):
                raise  # the caller cuts the constants there
    if len(found.model.x) > 1:
        found = likelihood(with_convolution(found.model))
    if (one_step := by_estimates(found, sample, sp.S.One)) is None:
        one_step = sp.oo if not sample and _escapes(found.model) else _nested(found, sample, 1, region)
    if steps == 1 or one_step in (0, sp.oo):  # M is at most its integral over one more outcome
        presume(Variable.integers(steps, sp.S.One, sp.oo))
        is_hard = one_step.has(Peak) and one_step.has(sp.Integral)
        return (is_hard and as_beta(found, one_step, sample, 1, region)) or one_step
    if (value := by_estimates(found, sample, steps)) is not None:
        return value
    if (value := _over_statistic(found, sample, steps, region)) is not None:
        if symbols_of(steps):
            return sp.Piecewise((maximum(found, sample, region), sp.Eq(steps, 0)), (value, True))
        return value
    most = 1 if one_step.has(Peak) else MOST_NESTED_STEPS  # nested integrals of a `Peak` are out of reach
    if steps in range(most + 1):
        value = _nested(found, sample, int(steps), region)
        is_hard = value.has(Peak) and value.has(sp.Integral)  # a wall held the estimate for one step only
        if is_hard:
            return by_mixture(found, sample, int(steps), region) or value
        is_plain = isinstance(value, Normalizer) or not has_nested_ranges(value)
        return value if is_plain else marked(found, value, sample, int(steps), region) or value
    if steps.is_Integer and (value := by_mixture(found, sample, int(steps), region)):
        return value
    if not steps.is_Integer:
        raise UnableError("No formula for a symbolic horizon was found in this family. Give the horizon as a number.")
    raise UnableError(
        f"The distribution of the statistic was not found, so NML looks at most {most} step{'s' * (most > 1)} "
        "ahead in this family. Use a nearer horizon, or SNML."
    )


def _is_spike(found: Likelihood, sample: Sequence[Point], region: Region) -> bool:
    """Whether M is infinite already, and so its integrals. Where the estimate has no formula, no tail shows that."""
    with suppress(UnableError):
        is_plain = found.form and len(found.model.theta) <= 2 and not symbols_of(sp.Tuple(*sample))
        if is_plain and found.conjugate is None:
            return found.is_repeated(sample, region) and maximum(found, sample, region) is sp.oo
    return False


def _over_extremes(found: Likelihood, horizon: sp.Expr, sample: Sequence[Point], region: Region) -> sp.Expr:
    """The formula needs two outcomes to come, so a symbolic horizon has cases for fewer."""
    start, short = sp.Integer(len(sample)), []
    if not horizon.is_Integer:
        require(horizon in region.symbols and not sp.Tuple(*sample).has(horizon), "the horizon is no single symbol")
        short = [(normalizer(found, n, sample, region.without(horizon)), sp.Eq(horizon, n)) for n in (start, start + 1)]
        region = region.replaced(Variable.integers(horizon, start + 2, sp.oo))
    value = shortest(by_cases(partial(by_extremes, found, sample, horizon - start), found.model, region), region)
    differing = ((own, case) for own, case in short if normal(value.subs(*case.args) - own, region) != 0)
    return sp.Piecewise(*differing, (value, True))


@remembered
def _escapes(model: Model) -> bool:
    """Whether the density tends to 0 almost everywhere along a path. By dominated convergence, M is not integrable."""
    if not model.supports:
        return False
    space, cells = model.pieces[0]
    for free in (variable for variable in space.only(model.theta) if not variable.is_point):
        others = (v if v is not free else Variable.point(free.symbol, free.symbol) for v in space.only(model.theta))
        path = Region(others).sample([sp.Rational(7, 5)] * len(model.theta))
        line = model.known.plus(free._replace(lo=free.lo.xreplace(path), hi=free.hi.xreplace(path)))
        for upper in False, True:
            ends = (
                (partial(limit, f.xreplace(path), free.symbol, upper), line.plus(*cell.only(model.x)))
                for cell, f in cells
            )
            with suppress(UnableError):
                if all(value == 0 for end, region in ends for _, value in cases(end, region, model.x)):
                    return True
    return False


def _over_statistic(found: Likelihood, sample: Sequence[Point], steps: sp.Expr, region: Region) -> sp.Expr | None:
    def over(weights: list[Weight], integrate: Integrator, wall: End | None = None) -> sp.Expr:
        return by_cases(
            lambda part: found.over_statistic(weights, sample, steps, part, integrate, wall), found.model, region
        )

    whole = filled(found)
    if weights := convolved(whole, steps, fresh("s", {*found.model.symbols, *region.symbols})):
        if with_convolution(whole.model).get("convolution"):
            return over(weights, integrate=_over_sums)
        is_numerical = weights[0].density.has(CountConvolution, DensityConvolution, GumbelConvolution)
        wall = whole.means.wall if whole.means and is_numerical else None
        value = over(weights, integrate=partial(closed, depth=None), wall=wall)
        if steps.is_Integer and value.has(Peak) and (beta := as_beta(found, value, sample, int(steps), region)):
            return beta
        return (is_numerical and marked(found, value, sample, int(steps), region)) or value  # they fail far out
    if steps.is_Integer and (pair := saddle_weight(found, steps, region)):
        return over([pair], integrate=partial(over_spread, pair))
    if weights := split_weights(found, steps, region) or layered_weights(found, steps, region):
        return over(weights, integrate=_over_outcomes)
    with suppress(UnableError):
        if steps.is_Integer and found.means and found.means.wall:
            return over(listed_weights(found, sample, int(steps), region), integrate=unevaluated, wall=found.means.wall)
    return None


def _nested(found: Likelihood, sample: Sequence[Point], steps: int, region: Region) -> sp.Expr:
    return by_cases(lambda piece: found.normalizer(sample, steps, piece, _over_outcomes), found.model, region)


def _over_outcomes(integrand: sp.Expr, symbols: Sequence[sp.Symbol], region: Region) -> sp.Expr:
    """No lemma takes x**x, which is what an estimate leaves in a sum, so those are not searched."""
    varying = [all(part.has(*symbols) for part in power.args) for power in integrand.atoms(sp.Pow)]
    depth = 1 if is_nested(symbols, region) else None if any(varying) else 0
    return closed(integrand, symbols, region, depth=depth)


def _over_sums(integrand: sp.Expr, symbols: Sequence[sp.Symbol], region: Region) -> sp.Expr:
    """A long run of terms is not written out."""
    counts = (v.hi - v.lo for v in region.only(symbols) if v.integer)
    return closed(
        integrand, symbols, region, depth=None if any(n.is_Integer and n > MOST_WRITTEN for n in counts) else 2
    )
