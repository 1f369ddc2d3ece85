"""M and the marginals of `Likelihood`, by the shortest proved route and in closed form where one is found."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial

import sympy as sp

from snmlsym.errors import UnableError
from snmlsym.exact import Region, Variable, is_infinite, require_analytic, symbols_of
from snmlsym.exact.large import substituted
from snmlsym.families.cases import by_cases, completed
from snmlsym.families.products import by_factors
from snmlsym.families.shapes import shapes
from snmlsym.families.spheres import sphere
from snmlsym.families.sums import Sums, sums
from snmlsym.model import Effort, Likelihood, Model, Point, Vector, fresh, inside
from snmlsym.model.integrators import added
from snmlsym.model.suprema import with_least_effort
from snmlsym.search.integration import closed
from snmlsym.search.proofs import with_mixture

MOST_LETTERS, MOST_BINNED = 5000, 2
MANY_OUTCOMES, LARGE_COUNT = 30, 1000


def letters(model: Model) -> list[Point] | None:
    """All outcomes, if they are finitely many numbers."""
    found: list[Point] = []
    try:
        regions = model.supports or model.outcome_ranges
    except UnableError:
        return None
    for region in regions:
        points: list[dict[sp.Symbol, sp.Expr]] = [{}]
        for variable in region:
            runs = [(point, *variable.substituted(point)[1:3]) for point in points]
            if any(
                symbols_of(lo) or not (lo == hi or (variable.integer and (hi - lo).is_Integer)) for _, lo, hi in runs
            ):
                return None
            if len(found) + sum(hi - lo + 1 for _, lo, hi in runs) > MOST_LETTERS:
                return None
            points = [point | {variable.symbol: lo + step} for point, lo, hi in runs for step in range(hi - lo + 1)]
        found += [tuple(point.values()) for point in points]
    return found


def maximum(found: Likelihood, sample: Sequence[Point], region: Region) -> sp.Expr:
    region = region.around(sp.Tuple(*found.model.known.symbols, *(value for point in set(sample) for value in point)))
    symbols = region.symbols[len(found.model.known) :]
    if symbols and found.conjugate is not None:
        return found.maximum(sample, region, Effort.BRANCHING)
    if sample and len(found.model.theta) > 2 and (shape := sphere(found)):
        return shape.maximum(sample, region)
    if found.conjugate is None and (best := by_factors(partial(maximum, region=region), found.model, sample)):
        return best
    mixture = with_mixture(found.model).get("mixture") if found.form and found.conjugate is None else None
    if mixture and len(sample) >= mixture.least:  # the marginal may have a closed form although the estimate has none
        total = found.marginal(sample, mixture.prior, region, partial(closed, hints=found.hints))
        if not total.has(sp.Integral):
            return total / substituted(mixture.constant, {mixture.length: sp.Integer(len(sample))})
    return completed(found.pieces(sample, region, symbols), partial(maximum, found, sample), found.model, region)


def peak(found: Likelihood, total: Vector, length: sp.Expr, region: Region) -> sp.Expr:
    if symbols_of(sp.Tuple(length, *total)) <= set(found.model.known.symbols):
        return with_least_effort(partial(found.peak, total, length), region, ())[0][1]
    if found.conjugate is None and not (found.polytope or (found.means and len(total) == 1)):
        raise UnableError("This family has no formula for its maximized likelihood.")
    return found.peak(total, length, region, Effort.IMPLICIT if found.conjugate is None else Effort.BRANCHING)


def marginal(found: Likelihood, sample: Sequence[Point], prior: sp.Expr, region: Region) -> sp.Expr:
    mixture = with_mixture(found.model).get("mixture")
    if mixture and len(sample) >= mixture.least and (scale := prior / mixture.prior).is_Rational:
        constant = substituted(mixture.constant, {mixture.length: sp.Integer(len(sample))})
        return scale * constant * maximum(found, sample, region)
    is_jeffreys = found.information and prior == found.information.jeffreys
    if is_jeffreys and (kind := sphere(found) if len(found.model.theta) > 2 else shapes(found)):
        return kind.jeffreys_marginal(sample, region)
    numbers = sp.Tuple(*(value for point in set(sample) for value in point)).atoms(sp.Integer)
    if (len(sample) > MANY_OUTCOMES or max(map(abs, numbers), default=0) > LARGE_COUNT) and found.conjugate is not None:
        carrier, total = found.summary(sample, region)
        least = min(len(sample), MANY_OUTCOMES)
        for formula, of in _marginal_formulas(found, prior, region, least):  # these spare algebra with huge exponents
            at = {of.length: sp.Integer(len(sample)), **dict(zip(of.total, total, strict=True))}
            if inside(of.region.only(at), at, region):
                return carrier * substituted(formula, at)
    is_smooth_pair = found.form is None and found.model.supports and len(found.model.theta) > 1  # one at most closes
    integrate = partial(closed, hints=found.hints, depth=0 if is_smooth_pair else 2)
    total = sp.Tuple(*found.summary(sample, region)[1]) if found.form and region else sp.Tuple()
    bins = sp.Tuple(*sp.ordered(total.atoms(sp.Piecewise)))

    def in_one_bin(piece: Region) -> sp.Expr:
        for part in bins if len(symbols_of(bins)) <= MOST_BINNED else ():  # no lemma takes a statistic with cases
            require_analytic(sp.Piecewise(*((place, case) for place, (_, case) in enumerate(part.args))), piece)
        return found.marginal(sample, prior, piece, integrate)

    return by_cases(in_one_bin, found.model, region)


def _marginal_formulas(found: Likelihood, prior: sp.Expr, region: Region, least: int) -> Iterator[tuple[sp.Expr, Sums]]:
    """Closed forms in the length and the sum of the statistics: first with the boundary included, then without it."""
    assert found.form is not None
    model, length = found.model, fresh("t", {*found.model.symbols, *region.symbols})
    inner = sums(found, length, "S", region.plus(Variable.integers(length, sp.Integer(least), sp.oo)))
    ends = (
        v._replace(closed=(not is_infinite(v.lo), not is_infinite(v.hi))) if v.symbol in inner.total else v
        for v in inner.region
    )
    for of in (inner._replace(region=Region(ends)), inner):
        kernel = sp.exp(found.form.exponent(of.total, length))
        formula = closed(kernel * prior, model.theta, of.region.plus(*model.space.only(model.theta)), found.hints)
        if not formula.has(sp.Integral, sp.oo):
            yield formula, of


def type_marginal(found: Likelihood, counts: Mapping[Point, sp.Expr], prior: sp.Expr, region: Region) -> sp.Expr:
    """The marginal of a sample with these counts of the letters, in closed form."""
    model = found.model
    powers = (
        model.formula.xreplace(dict(zip(model.x, letter, strict=True))) ** count for letter, count in counts.items()
    )
    integrand, hints = sp.Mul(*powers) * prior, found.form.natural if found.form else ()
    value = added(
        closed(integrand, model.theta, region.plus(*space.only(model.theta)), hints) for space in model.spaces
    )
    if value.has(sp.Integral, sp.Sum):
        raise UnableError("The marginal has no closed form in the counts.")
    return value
