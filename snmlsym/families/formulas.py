"""Joint and conditional densities for a symbolic number of outcomes."""

from collections.abc import Callable, Sequence

import sympy as sp

from snmlsym.balls import CertifiedSum
from snmlsym.errors import InputError, NormalizationError, UnableError
from snmlsym.exact import Region, Variable
from snmlsym.families import values
from snmlsym.families.presumptions import presume
from snmlsym.families.sums import Sums, sums
from snmlsym.logic.mixtures import Mixture
from snmlsym.model import Effort, Likelihood, Point, fresh
from snmlsym.search.integration import closed
from snmlsym.search.proofs import with_mixture
from snmlsym.search.tidying import shortest


def _mixture(found: Likelihood, strategy: str) -> Mixture | None:
    """The mixture that the strategy is proved to be."""
    mixture = with_mixture(found.model).get("mixture")
    return mixture if mixture and (mixture.is_jeffreys or strategy != "jeffreys") else None


def _prior(found: Likelihood, strategy: str) -> sp.Expr:
    if mixture := _mixture(found, strategy):
        return mixture.prior
    if strategy != "jeffreys":
        raise UnableError("SNML is not proved exchangeable here, so it has no formula in the sum alone. Use `prob`.")
    assert found.information is not None
    return found.model.sheets * found.information.jeffreys


def mass(found: Likelihood, strategy: str, of: Sums) -> sp.Expr:
    """A strategy's joint density over the product of the carriers, up to a factor that depends on the prefix alone."""
    assert found.form is not None
    if mixture := _mixture(found, strategy):
        return mixture.at(of.length) * found.peak(of.total, of.length, of.region, Effort.BRANCHING)
    kernel = sp.exp(found.form.exponent(of.total, of.length)) * _prior(found, strategy)
    return closed(
        kernel, found.model.theta, of.region.plus(*found.model.space.only(found.model.theta)), found.form.natural
    )


def joint(
    found: Likelihood,
    strategy: str,
    horizon: sp.Expr,
    given: Sequence[Point],
    region: Region,
    advice: Callable[[], str],
) -> sp.Expr:
    whole = sums(found, horizon, "S", region)
    after = mass(found, strategy, whole)
    assert found.form is not None
    before = values.marginal(found, given, _prior(found, strategy), region)
    if before is sp.oo:
        raise NormalizationError(f"The strategy does not normalize after this prefix. {advice()}")
    carrier, known = found.summary(given, region)
    value = shortest(carrier * after / before, whole.region)
    rest = (_over(CertifiedSum, part, found, len(given) + 1, horizon) for part in found.form.statistic)
    value = value.xreplace({symbol: start + more for symbol, start, more in zip(whole.total, known, rest, strict=True)})
    return value * _over(sp.Product, _carrier(found), found, len(given) + 1, horizon)


def conditional(found: Likelihood, strategy: str, horizon: sp.Expr, region: Region) -> sp.Expr:
    mixture = with_mixture(found.model).get("mixture")
    presume(later := Variable.integers(horizon, sp.Integer(mixture.least + 1 if mixture else 2), sp.oo))
    if horizon.is_Integer and horizon < later.lo:
        raise InputError(f"This formula holds from outcome number {later.lo} on. For an earlier one, use `predict`.")
    region = region.replaced(later)
    past = sums(found, horizon - 1, "P", region)
    whole = sums(found, horizon, "S", past.region)
    assert found.form is not None
    value = shortest(mass(found, strategy, whole) / mass(found, strategy, past), whole.region)
    spelled = {
        symbol: _over(CertifiedSum, part, found, 1, one.length)
        for one in (past, whole)
        for symbol, part in zip(one.total, found.form.statistic, strict=True)
    }
    return value.xreplace(spelled) * _numbered(_carrier(found), found, horizon)


def _carrier(found: Likelihood) -> sp.Expr:
    """On all the declared outcomes."""
    assert found.form is not None
    return sp.Piecewise((sp.nan, found.seams), (found.form.carrier * found.model.indicator, True))


def _numbered(expr: sp.Expr, found: Likelihood, index: sp.Expr) -> sp.Expr:
    model = found.model
    return model.in_outcomes(expr).xreplace({x: sp.IndexedBase(x.name)[index] for x, _ in model.declared_support})


def _over(kind: type[sp.Expr], expr: sp.Expr, found: Likelihood, first: int, last: sp.Expr) -> sp.Expr:
    """The sum or product of a function of the outcomes with these numbers."""
    if kind is sp.Product and not expr.has(*found.model.x):
        return expr ** (last - first + 1)
    index = sp.Symbol(fresh("i", {*found.model.symbols, *last.free_symbols}).name, integer=True)
    return kind(_numbered(expr, found, index), (index, first, last))
