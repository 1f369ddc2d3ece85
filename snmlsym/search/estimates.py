"""Invert the mean map, one parameter at a time, for the maximized likelihood in closed form."""

import math
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice, permutations, product

import sympy as sp

from snmlsym.balls import ZetaDerivative
from snmlsym.errors import UnableError
from snmlsym.exact import Region, is_analytic, is_infinite, normal, roots, symbols_of
from snmlsym.exact.floats import rough
from snmlsym.exact.functions import HYPERBOLIC, applied, rewritten
from snmlsym.exact.linear import combination
from snmlsym.exact.polynomials import as_polynomials, radicands
from snmlsym.logic.structure import Stage, traded
from snmlsym.model import Form, Information, Means, Model, Vector, inside
from snmlsym.search.tidying import shortest

MOST_SIZE = 150  # of a mean whose conjugate is worth guessing
_WITHOUT_INVERSE = (sp.besseli, sp.besselk, sp.polygamma, ZetaDerivative)


def inversions(model: Model, functions: Vector, symbols: Sequence[sp.Symbol]) -> Iterator[tuple[Stage, ...]]:
    """Ways to trade each parameter for one of the functions. A stage has no solution if none was found."""
    return islice(_stages(dict(enumerate(functions)), symbols, model.known, model.space.only(model.theta)), 4)


def _stages(
    waiting: dict[int, sp.Expr], symbols: Sequence[sp.Symbol], values: Region, free: Region
) -> Iterator[tuple[Stage, ...]]:
    if not waiting:
        yield ()
    for index, variable in product(waiting, free):
        with suppress(UnableError):
            others = {key: part for key, part in waiting.items() if key != index}
            is_needed = any(variable.symbol in symbols_of(part) for part in others.values())
            is_locked = any(part.has(variable.symbol) for part in waiting[index].atoms(*_WITHOUT_INVERSE))
            if variable.symbol not in symbols_of(waiting[index]) or (is_needed and is_locked):
                continue
            known, rest = traded(waiting[index], symbols[index], variable, values, free)
            for root in roots(waiting[index] - symbols[index], variable.symbol, known.plus(*free)):
                moved = rest.substituted({variable.symbol: root})
                after = known.plus(*moved)
                if is_analytic(root, after) and inside([variable], {variable.symbol: root}, after):
                    others = {
                        key: normal(part.xreplace({variable.symbol: root}), after) for key, part in others.items()
                    }
                    stage, rest = (index, variable.symbol, root), moved
                    break
            else:
                stage = (index, variable.symbol, None)
                if is_needed:
                    continue
            for later in _stages(others, symbols, known, rest):
                yield stage, *later
            if len(waiting) > 3:  # the orders multiply, and rarely differ
                return


def solved(expr: sp.Expr, stages: Sequence[Stage]) -> sp.Expr | None:
    """`expr` in the new coordinates, if every stage has a solution."""
    for _, parameter, solution in stages:
        if solution is None:
            return None
        expr = expr.xreplace({parameter: solution})
    return expr


def _nests(value: sp.Expr, mean: Vector) -> bool:
    """Whether checking the value would take the root of a sum that holds the root of a sum, which may not end."""
    return len(mean) == 1 and bool(radicands(value)) and any(map(radicands, sp.Tuple(*mean).atoms(sp.Add)))


def conjugates(model: Model, form: Form, information: Information, means: Means) -> Iterator[sp.Expr]:
    """Guesses at the largest log-likelihood per outcome, as a function of the mean statistic."""
    mean = information.mean or ()
    for stages in inversions(model, mean, means.symbols):
        if (value := solved(form.exponent(means.symbols, sp.S.One), stages)) is not None and not _nests(value, mean):
            yield shortest(applied(value, HYPERBOLIC), means.region)  # cosh(log m) has no value at m = 0
    if len(mean) == 2 and (estimate := _by_elimination(model, mean, means)):
        yield shortest(form.exponent(means.symbols, sp.S.One).xreplace(estimate), means.region)
    if len(mean) == 1:  # the estimate may have no closed form although the maximum has one
        m, lo, hi, *_ = means.region[-1]
        cuts = {
            end.mean for end in means.ends if end.clamps and end.mean and not end.mean.is_Rational
        }  # no maximum holds these
        gaps = [gap for gap, end in ((m - lo, lo), (hi - m, hi)) if not is_infinite(end) and end not in cuts]
        basis = [
            sp.S.One,
            m,
            m**2,
            *(part for gap in gaps for part in (sp.log(gap), m * sp.log(gap), sp.sqrt(gap), 1 / gap)),
        ]
        piece = model.pieces[-1][0]
        if mean[0].has(*_WITHOUT_INVERSE, sp.erf, sp.erfc, sp.Sum, sp.Integral) or mean[0].count(sp.Basic) > MOST_SIZE:
            return
        parts = sp.Tuple(form.exponent(mean, sp.S.One), *(part.xreplace({m: mean[0]}) for part in basis))
        target, *functions = (normal(part, piece) for part in rewritten(parts))
        if found := combination(target, functions, model.theta):
            yield sp.Add(*(weight * part for weight, part in zip(found, basis, strict=True)))


def _by_elimination(model: Model, mean: Vector, means: Means) -> dict[sp.Symbol, sp.Expr] | None:
    """The estimate of two parameters with rational means, each as the root of a resultant that fits at one point."""
    if not all(part.is_rational_function() and part.count(sp.Basic) < 60 for part in mean):
        return None
    gaps = [sp.numer(sp.together(part - symbol)) for part, symbol in zip(mean, means.symbols, strict=True)]
    place = model.space.sample(sp.Rational(index + 3, 7) for index in range(len(model.space)))
    point = {symbol: rough(value, {}) for symbol, value in place.items()}
    point |= {symbol: rough(part, point) for symbol, part in zip(means.symbols, mean, strict=True)}
    estimate = {}
    for theta, other in permutations(model.theta):
        for root in roots(sp.resultant(*gaps, other), theta, means.region):
            if math.isclose(rough(root, point), point[theta]):
                estimate[theta] = _cancelled(normal(root, means.region))
    return estimate if len(estimate) == 2 else None


def _cancelled(root: sp.Expr) -> sp.Expr:
    """Without a removable pole: with a symbol for its square root, the expression may be rational, and so cancel."""
    surd = sp.Dummy(positive=True)
    for radicand in (part.base for part in sp.ordered(root.atoms(sp.Pow)) if part.exp == sp.S.Half):
        for symbol, (constant, slope, *higher) in as_polynomials(radicand):
            if symbol.is_Symbol and not higher:
                rational = root.xreplace({sp.sqrt(radicand): surd}).xreplace({symbol: (surd**2 - constant) / slope})
                return sp.factor(rational).xreplace({surd: sp.sqrt(radicand)})
    return root
