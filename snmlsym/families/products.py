"""Independent coordinates with parameters of their own: M and its integrals are the products of theirs."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import repeat

import sympy as sp

from snmlsym.errors import InputError, UnableError
from snmlsym.exact import normal, remembered, require, symbols_of
from snmlsym.exact.forms import SWITCHES
from snmlsym.exact.polynomials import terms
from snmlsym.model import Likelihood, Model, Point
from snmlsym.model.structure import tied_groups
from snmlsym.search.analysis import analysis, likelihood
from snmlsym.search.integration import closed


def by_factors(
    value: Callable[[Likelihood, Sequence[Point]], sp.Expr], model: Model, sample: Sequence[Point]
) -> sp.Expr | None:
    """None unless the family is such a product, and each factor has that value for its own coordinates."""
    with suppress(UnableError):
        values = []
        for factor in _factors(model):
            places = [model.x.index(x) for x in factor.model.x]
            values.append(value(factor, [tuple(point[k] for k in places) for point in sample]))
        if 0 in values:
            return sp.S.Zero
        if sp.oo in values:  # another factor must not be 0 in some case
            return None if any(value.has(sp.Piecewise) and symbols_of(value) for value in values) else sp.oo
        return sp.Mul(*values) if values else None
    return None


@remembered
def _factors(model: Model) -> list[Likelihood]:
    with suppress(UnableError, InputError):
        if min(len(model.x), len(model.theta)) > 1 and not model.is_finite and len(parts := list(_apart(model))) > 1:
            masses = [_mass(part) for part in parts[1:]]
            scales = sp.Mul(*masses), *(1 / mass for mass in masses)
            ledgers = [analysis(replace(one, density=one.density * c)) for one, c in zip(parts, scales, strict=True)]
            require(all(ledger.get("density") for ledger in ledgers), "a factor is no density")
            return list(map(likelihood, ledgers))
    return []


def _apart(model: Model) -> Iterator[Model]:
    """Models whose formulas multiply to the density. The first takes whatever holds no parameter."""
    is_smooth = len(model.cells) == 1 and not model.formula.has(*SWITCHES)
    formula = normal(model.cells[0].density, model.cells[0].region) if is_smooth else model.density
    powers = (factor.as_base_exp() for factor in sp.Mul.make_args(formula))
    factors = [part for base, power in powers for part in _powers(base, power)]
    conditions, own = sp.And.make_args(model.where), (*model.x, *model.theta)
    sets = (sp.Tuple(*declared) for declared in (*model.support, *model.parameters, *model.atoms))
    groups = [group for group in map(set, tied_groups(own, (*factors, *conditions, *sets))) if group & {*model.theta}]
    groups[0] = {*own}.difference(*groups[1:])
    for group in groups:
        held = (factor for factor in factors if factor.has(*group) or (group is groups[0] and not factor.has(*own)))
        support, parameters, atoms = (
            tuple(entry for entry in declared if entry[0] in group)
            for declared in (model.support, model.parameters, model.atoms)
        )
        require(bool(support), "a parameter has no coordinate")
        where = sp.And(*(condition for condition in conditions if condition.has(*group)))
        yield Model(sp.Mul(*held), support, parameters, model.constants, atoms, where)


def _powers(base: sp.Expr, exponent: sp.Expr) -> list[sp.Expr]:
    return [sp.exp(term) for term in terms(exponent)] if base is sp.E else [base**exponent]


def _mass(part: Model) -> sp.Expr:
    """It is the same at all parameters, as that of the product is."""
    piece, cells = part.pieces[0]
    total = normal(sp.Add(*(closed(formula, part.x, region) for region, formula in cells)), piece)
    total = normal(total.xreplace(piece.only(part.theta).sample(repeat(sp.Rational(7, 5)))), part.known)
    require(total.is_finite is not False and not total.has(sp.Sum, sp.Integral), "a factor's mass has no formula")
    return total
