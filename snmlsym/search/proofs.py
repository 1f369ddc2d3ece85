"""Look for a proof for every horizon."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import lru_cache, partial
from itertools import repeat
from typing import Any

import sympy as sp
from sympy.functions.elementary.trigonometric import TrigonometricFunction

from snmlsym.errors import UnableError
from snmlsym.exact import Plan, Region, Variable, is_analytic, iterated, normal, require, settled, supremum
from snmlsym.exact.floats import rough
from snmlsym.exact.functions import with_gammas_related
from snmlsym.exact.integrals import partly
from snmlsym.exact.linear import determinant, solve
from snmlsym.logic import Ledger
from snmlsym.logic.edges import edge_likelihood, edges, fewest_outcomes
from snmlsym.logic.mixtures import estimates, laplace_integrand, lengths
from snmlsym.model import Form, Information, Likelihood, Model, Point, Vector, dot
from snmlsym.search.analysis import analysis, extended, just, likelihood
from snmlsym.search.convolutions import convolutions
from snmlsym.search.drifts import has_drift
from snmlsym.search.integration import find_plan, first_step
from snmlsym.search.quadrature import AGREEMENT, rough_integral
from snmlsym.search.tidying import shortest

PROOFS = {
    "a": "exchangeable",
    "b": "snml_is_nml",
    "c": "sum_exchangeable",
    "d": "snml_is_jeffreys",
    "e": "nml_is_bayes",
    "f": "nml_is_jeffreys",
}


@lru_cache(maxsize=256)
def with_mixture(model: Model) -> Ledger:
    """The family's analysis, and the identity marginal = C(t) M with its step ratio if that can be proved."""
    return extended(analysis(model), _mixtures, _step_ratios)


@lru_cache(maxsize=256)
def with_convolution(model: Model) -> Ledger:
    return extended(with_mixture(model), convolutions)


def proofs(model: Model, given: tuple[Point, ...] | None) -> Ledger:
    """With each of (a) to (f) that follows from a mixture."""
    if not with_mixture(model).get("mixture"):
        return with_mixture(model)
    return extended(joints(with_convolution(model).with_prefix(given)), *map(just, PROOFS.values()))


def joints(ledger: Ledger) -> Ledger:
    """The three strategies' joints for every horizon, from a ledger with a mixture."""
    mixture = ledger.get("mixture")

    def snml(ledger: Ledger) -> Iterator[tuple[Any, ...]]:
        if region := ledger.get("scope"):
            m, n = region.symbols[-2:]
            yield "snml_joint", mixture.at(n) / mixture.at(m)

    return extended(ledger, just("scope"), _improper, snml, just("nml_joint"), just("bayes_joint"))


def _mixtures(ledger: Ledger) -> Iterator[tuple[Any, ...]]:
    model, form, information, means = map(ledger.get, ("model", "form", "information", "means"))
    if not (form and ledger.get("density")) or model.is_lattice:
        return  # sums over a lattice are left to the search for a witness
    if information and information.mean and (means.covers if means else not _is_cut(model, form, information)):
        if ledger.get("conjugate") is None and has_drift(ledger):  # such integrals are slow to fail
            return
        hints = (*form.natural, *information.mean)
        integral = partial(laplace_integrand, model, form, information)
        if found := _least(model, integral, hints, _fewest_outcomes(likelihood(ledger))):
            yield "jeffreys_mixture", *found
    elif not model.supports:
        prior = _edge_prior(model, form)

        def over_maximum(length: Variable) -> tuple[sp.Expr, Region]:
            kernel, region = edge_likelihood(model, form, length)
            return kernel * prior / supremum(kernel, region.only(model.theta).symbols, region), region

        if found := _least(model, over_maximum, form.natural, fewest_outcomes(model, form)):
            yield "edge_mixture", prior, *found


def _is_cut(model: Model, form: Form, information: Information) -> bool:
    """Whether the family goes on regularly past an end of a range that is no angle. Its marginal is then no C(t) M."""
    space, parts = model.spaces[-1], (*form.natural, form.cumulant, 1 / information.jeffreys, information.jeffreys)
    tied = sp.Tuple(*sp.Tuple(*parts).atoms(TrigonometricFunction), *(end for v in space for end in v[1:3]))
    ranges = (variable for variable in space.only(model.theta) if not tied.has(variable.symbol))
    faces = (Variable.point(variable.symbol, end) for variable in ranges for end in variable[1:3] if end.is_Rational)
    return any(all(is_analytic(part, space.replaced(face)) for part in parts) for face in faces)


def _fewest_outcomes(found: Likelihood) -> int:
    """How many outcomes it takes to keep the likelihood bounded, as a Gaussian variance takes two."""
    model = found.model
    cell = model.supports[-1]
    points = [
        tuple(cell.sample(sp.Integer(sp.prime(step * len(cell) + k + 1)) for k in range(len(cell))).values())
        for step in range(len(model.theta))
    ]
    for length in range(1, len(points)):
        with suppress(UnableError):
            if found.maximum(points[:length], model.known) is not sp.oo:
                return length
    return len(points)


def _least(
    model: Model, integral: Callable[[Variable], tuple[sp.Expr, Region]], hints: Vector, floor: int
) -> tuple[int, Plan, sp.Expr] | None:
    """The least length from which the integral is a finite constant, with its plan and that constant."""
    ample = max(floor, len(model.theta))
    integrand, region = integral(lengths(model, ample))
    if _varies(model, integrand, region, hints):
        return None
    if (found := find_plan(integrand, model.theta, region, hints)) is None or found[1] is sp.oo:
        return None
    # Estimates that the normal form failed to cancel get a value; the checker compares the two.
    point = model.space.only(model.theta).substituted(estimates(model)).sample(repeat(sp.S.One))
    for length in (lengths(model, least) for least in range(floor, ample + 1)):
        with suppress(UnableError):
            integrand, region = integral(length)
            if (value := iterated(integrand, model.theta, region, found[0])) is not sp.oo:
                return int(length.lo), found[0], shortest(value.xreplace(point), model.known.plus(length))
    return None


def _varies(model: Model, integrand: sp.Expr, region: Region, hints: Vector) -> bool:
    """Whether floats show that the integral depends on the estimate, once all parameters but one are integrated out."""
    while len(left := region.only(model.theta)) > 1:
        if not (step := first_step(integrand, left.symbols, region, hints, 0)):
            return False
        integrand, region = partly(integrand, left.symbols, region, step), region.without(step[0][0])
    outer, hats = region.without(*model.theta), estimates(model).values()

    def at(place: sp.Expr) -> float:
        places = (place + sp.Rational(k, 7) if v.symbol in hats else sp.Integer(2) for k, v in enumerate(outer))
        return rough_integral(integrand, left[0], {s: rough(value, {}) for s, value in outer.sample(places).items()})

    one, other = at(sp.Rational(2, 5)), at(sp.Rational(7, 4))
    return abs(one - other) > 100 * AGREEMENT * abs(one)


def _edge_prior(model: Model, form: Form) -> sp.Expr:
    """The expected score of each edge, times Jeffreys' prior for the other parameters."""
    space, moving = model.space, edges(model)
    others = [symbol for symbol in model.theta if symbol not in moving]
    tilts = {symbol: [normal(part.diff(symbol), space) for part in form.natural] for symbol in model.theta}
    require(len(others) == len(form.natural), "the other parameters are not those of a full family")
    slopes = [form.cumulant.diff(one) for one in others]
    mean = tuple(solve([tilts[one] for one in others], slopes) or ()) if others else ()
    require(len(mean) == len(others), "no mean was found")
    fisher = [[dot(tuple(tilts[one]), tuple(part.diff(other) for part in mean)) for other in others] for one in others]
    prior = sp.sqrt(determinant(fisher, space)) if others else sp.S.One
    for edge in moving:
        score = normal(dot(tuple(tilts[edge]), mean) - form.cumulant.diff(edge), space)
        prior *= settled(score, space) * score
    shape = normal(prior, space).as_independent(*model.theta, as_Add=False)[1]
    return settled(shape, space) * shape


def _step_ratios(ledger: Ledger) -> Iterator[tuple[Any, ...]]:
    if mixture := ledger.get("mixture"):
        region = ledger.get("model").known.plus(lengths(ledger.get("model"), mixture.least + 1))
        yield "step_ratio", shortest(with_gammas_related(mixture.at(mixture.length - 1) / mixture.constant), region)


def _improper(ledger: Ledger) -> Iterator[tuple[Any, ...]]:
    model, mixture = ledger.get("model"), ledger.get("mixture")
    shortest_prefix = mixture.is_jeffreys and mixture.least == 1
    if shortest_prefix and (found := find_plan(mixture.prior, model.theta, model.space, ledger.get("form").natural)):
        yield "improper", found[0]
