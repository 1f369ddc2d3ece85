"""The largest likelihood on a finite support, for natural parameters that fill the whole space.

The means then fill the polytope of the statistics. A sample on one of its faces has no estimate: the supremum is that
of the family restricted to the face, since the mass outside the face vanishes along its normal.
"""

from contextlib import suppress
from itertools import combinations, compress
from math import comb

import sympy as sp
from flint import fmpq, fmpq_mat

from snmlsym.balls import Peak
from snmlsym.errors import UnableError
from snmlsym.exact import Region, Variable, is_infinite, limit, require, require_analytic, symbols_of
from snmlsym.model.integrators import unevaluated
from snmlsym.model.model import fresh
from snmlsym.model.structure import Vector, dot

MOST_SUBSETS = 20_000
Weights = dict[Vector, sp.Expr]  # the carrier's mass at each value of the statistic


def fills_space(natural: Vector, theta: Vector, space: Region) -> bool:
    """Whether, in some order, each function brings in one more parameter, along which it takes every real value."""
    waiting, free = list(natural), set(theta)
    with suppress(UnableError):
        while part := next((part for part in waiting if len(symbols_of(part) & free) == 1), None):
            (symbol,) = symbols_of(part) & free
            require(not space.variable(symbol).outer & set(theta), "the parameters fill no box")
            low, high = (limit(require_analytic(part, space), symbol, upper, space) for upper in (False, True))
            require(is_infinite(low) and high == -low, "a natural parameter is bounded")
            waiting.remove(part)
            free.remove(symbol)
    return not waiting


def polytope_value(weights: Weights, mean: Vector) -> sp.Expr:
    """The supremum over η of η · mean - log Σ weight exp(η · statistic), for rational statistics.

    >>> polytope_value({(sp.Integer(k), sp.Integer(k * k)): sp.S.One for k in range(4)}, (sp.S.Half, sp.S.Half))
    -log(2)
    """
    return _centred({tuple(a - b for a, b in zip(point, mean, strict=True)): mass for point, mass in weights.items()})


def polytope_marginal(weights: Weights, total: Vector, length: int) -> sp.Expr:
    """The same likelihood integrated against Jeffreys' prior, in u = exp(η), where every term is positive.

    By Cauchy and Binet, the covariance's determinant adds up the simplices' squared volumes times their probabilities.
    """
    if not length:  # the prior's own tails are too slow to bound
        return sp.Add(*(mass * polytope_marginal(weights, point, 1) for point, mass in weights.items()))
    u = [fresh(f"u_{index + 1}", symbols_of(sp.Tuple(*total))) for index in range(len(total))]
    require(comb(len(weights), len(u) + 1) <= MOST_SUBSETS, "the support has too many simplices")
    terms = {point: mass * sp.Mul(*map(sp.Pow, u, point)) for point, mass in weights.items()}
    volume = sp.Add(
        *(
            sp.Matrix([(1, *point) for point in simplex]).det() ** 2 * sp.Mul(*map(terms.get, simplex))
            for simplex in combinations(terms, len(u) + 1)
        )
    )
    kernel = sp.Mul(*(symbol ** (part - 1) for symbol, part in zip(u, total, strict=True)))
    integrand = kernel * sp.sqrt(volume) / sp.Add(*terms.values()) ** (length + sp.Rational(len(u) + 1, 2))
    return unevaluated(integrand, u, Region(Variable(symbol, sp.S.Zero, sp.oo) for symbol in u))


def _centred(weights: Weights) -> sp.Expr:
    columns = sp.Matrix(list(weights)).rref()[1]  # the others add nothing to the values of η · statistic
    points = [tuple(point[column] for column in columns) for point in weights]
    masses = list(weights.values())
    if (heights := _supporting(points, len(columns))) is not None:
        face = compress(zip(points, masses, strict=True), (height == 0 for height in heights))
        return _centred(dict(face))
    if len(points) == len(columns) + 1:  # on a simplex the best distribution is the sample's own
        shares = sp.Matrix([(1, *point) for point in points]).inv()[0, :]
        return sp.Add(*(share * sp.log(share / mass) for share, mass in zip(shares, masses, strict=True)))
    natural = sp.symbols(f"eta_1:{len(columns) + 1}", real=True)
    total = sp.Add(*(mass * sp.exp(dot(natural, point)) for point, mass in zip(points, masses, strict=True)))
    return Peak(-sp.log(total), *((symbol, -sp.oo, sp.oo) for symbol in natural))


def _supporting(points: list[Vector], dimension: int) -> list[fmpq] | None:
    """The points' heights over a hyperplane through 0 that has them all on one side. Some of them would span it."""
    rows = [[fmpq(part.p, part.q) for part in point] for point in points]
    require(comb(len(rows), max(dimension - 1, 0)) <= MOST_SUBSETS, "the support has too many faces")
    for spanning in combinations(rows, dimension - 1) if dimension else ():
        heights = [fmpq_mat([*spanning, row]).det() for row in rows]
        if any(heights) and (min(heights) >= 0 or max(heights) <= 0):
            return heights
    return None
