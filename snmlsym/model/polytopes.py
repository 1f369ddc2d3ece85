"""The largest likelihood on a finite support, for natural parameters that fill a box.

Without walls the means fill the polytope of the statistics. A sample on one of its faces has no estimate: the supremum
is that of the family restricted to the face, since the mass outside the face vanishes along its normal.
"""

from collections import defaultdict
from contextlib import suppress
from itertools import combinations, compress
from math import comb
from typing import NamedTuple

import sympy as sp
from flint import fmpq, fmpq_mat

from snmlsym.balls import AtPeak, Peak
from snmlsym.errors import UnableError
from snmlsym.exact import (
    NONNEGATIVE,
    Region,
    Variable,
    is_infinite,
    limit,
    monotone_ends,
    require,
    require_analytic,
    sign,
    symbols_of,
)
from snmlsym.exact.linear import determinant
from snmlsym.exact.polynomials import factors, terms
from snmlsym.model.integrators import unevaluated
from snmlsym.model.model import fresh
from snmlsym.model.structure import Vector, dot

MOST_SUBSETS = 20_000
LINE = -sp.oo, sp.oo
Weights = dict[Vector, sp.Expr]  # the carrier's mass at each value of the statistic
Box = dict[int, Vector]  # the ends of each natural parameter, by its place


class Polytope(NamedTuple):
    """For rational statistics."""

    weights: Weights
    box: Box

    @property
    def has_walls(self) -> bool:
        return any(ends != LINE for ends in self.box.values())

    def value(self, mean: Vector) -> sp.Expr:
        """The supremum over η of η · mean - log Σ weight exp(η · statistic).

        >>> parabola = {(sp.Integer(k), sp.Integer(k * k)): sp.S.One for k in range(4)}
        >>> Polytope(parabola, {0: LINE, 1: LINE}).value((sp.S.Half, sp.S.Half))
        -log(2)
        """
        return _within(self.weights, mean, self.box)[0]


def natural_box(natural: Vector, theta: Vector, space: Region) -> Box:
    """Empty unless, in some order, each function brings in one more parameter, along which it fills a fixed range."""
    waiting, free, box = dict(enumerate(natural)), set(theta), {}
    with suppress(UnableError):
        while place := [place for place, part in waiting.items() if len(symbols_of(part) & free) == 1][:1]:
            (symbol,) = symbols_of(part := waiting.pop(*place)) & free
            require(not space.variable(symbol).outer & set(theta), "the parameters fill no box")
            part, free = require_analytic(part, space), free - {symbol}
            is_whole = {limit(part, symbol, upper, space) for upper in (False, True)} == {*LINE}
            ends = LINE if is_whole else monotone_ends(part, symbol, space)[1:]
            require(not any(map(symbols_of, ends)), "a wall moves")
            box[place[0]] = ends
    return box if len(box) == len(natural) else {}


def _within(weights: Weights, mean: Vector, box: Box) -> Vector:
    """That supremum, and the mean statistic of the distribution that attains it, with η = 0 outside the box's places.

    The supremum over the others is concave in each η. So it is largest on a wall if its slope there points outward, and
    otherwise that wall does not matter.
    """
    walls = ((place, upper) for place, ends in box.items() for upper in (0, 1) if not is_infinite(ends[upper]))
    if (wall := next(walls, None)) is None:
        return _without_walls(weights, mean, list(box))
    (place, upper), others = wall, {other: ends for other, ends in box.items() if other != wall[0]}
    end = box[place][upper]
    value, *fitted = _within(
        {point: mass * sp.exp(end * point[place]) for point, mass in weights.items()}, mean, others
    )
    there, outward = (value + end * mean[place], *fitted), (2 * upper - 1) * (mean[place] - fitted[place])
    if (sides := sign(outward, Region())) <= NONNEGATIVE:
        return there
    inner = _within(weights, mean, box | {place: (box[place][0], sp.oo) if upper else (-sp.oo, box[place][1])})
    is_held = sides != {-1} and outward > 0  # where balls cannot tell, both hold
    return tuple(sp.Piecewise((one, is_held), (other, True)) for one, other in zip(there, inner, strict=True))


def _without_walls(weights: Weights, mean: Vector, places: list[int]) -> Vector:
    centred = sp.Matrix(len(weights), len(places), [point[k] - mean[k] for point in weights for k in places])
    places = [places[column] for column in centred.to_DM().rref()[1]]  # the others add nothing to η · statistic
    groups = defaultdict[Vector, list[Vector]](list)
    for point in weights:
        groups[tuple(point[k] - mean[k] for k in places)].append(point)
    if (heights := _supporting(list(groups), len(places))) is not None:
        face = compress(groups.values(), (height == 0 for height in heights))
        return _without_walls({point: weights[point] for group in face for point in group}, mean, places)

    def moments(masses: Weights) -> Vector:
        """The total, and the mean statistic."""
        total, values = sp.Add(*masses.values()), tuple(masses.values())
        return total, *(dot(column, values) / total for column in zip(*masses, strict=True))

    if len(groups) == len(places) + 1:  # on a simplex the best distribution is the sample's own
        shares = tuple(sp.Matrix([(1, *corner) for corner in groups]).inv()[0, :])
        masses, *means = zip(
            *(moments({point: weights[point] for point in group}) for group in groups.values()), strict=True
        )
        value = sp.Add(*(share * sp.log(share / mass) for share, mass in zip(shares, masses, strict=True)))
        return value, *(dot(shares, column) for column in means)
    natural = tuple(sp.Symbol(f"eta_{k + 1}", real=True) if k in places else sp.S.Zero for k in range(len(mean)))
    total, *means = moments({point: mass * sp.exp(dot(natural, point)) for point, mass in weights.items()})
    peak = Peak(dot(natural, mean) - sp.log(total), *((natural[k], *LINE) for k in places))
    return peak, *(AtPeak(part, *peak.args) for part in means)


def polytope_marginal(polytope: Polytope, total: Vector, length: int) -> sp.Expr:
    """The same likelihood integrated against Jeffreys' prior, in u = exp(η), where every term is positive.

    The covariance's determinant is that of the moments of (1, statistic), which by Cauchy and Binet adds up the
    simplices' squared volumes times their probabilities. An affine map of the statistic changes nothing. Between walls,
    u is a quotient of two positive linear functions, and the terms are taken over a common denominator.
    """
    weights, box = polytope
    u = [fresh(f"u_{index + 1}", symbols_of(sp.Tuple(*total))) for index in range(len(total))]
    columns = list(zip(*weights, strict=True))
    axes = [(min(column), sp.gcd([part - min(column) for part in column])) for column in columns]

    def counted(point: Vector, times: int = 1) -> Vector:
        return tuple((part - times * low) / step for part, (low, step) in zip(point, axes, strict=True))

    lines, degrees = [], counted(tuple(map(max, columns)))
    for place, (symbol, (_, step)) in enumerate(zip(u, axes, strict=True)):
        low, high = (sp.exp(step * end) for end in box[place])
        lines.append(
            (low + symbol, sp.S.One, 1) if is_infinite(high) else (low + high * symbol, 1 + symbol, high - low)
        )

    def power(counts: Vector, times: int = 1) -> sp.Expr:
        parts = zip(lines, counts, degrees, strict=True)
        return sp.Mul(*(above**count * below ** (times * degree - count) for (above, below, _), count, degree in parts))

    rows = {(1, *counted(point)): mass * power(counted(point)) for point, mass in weights.items()}
    sides = range(len(u) + 1)
    moments = [[sp.Add(*(row[i] * row[j] * term for row, term in rows.items())) for j in sides] for i in sides]
    kernel = power(counted(total, length), length) * sp.Mul(*(width / (above * below) for above, below, width in lines))
    orthant = Region(Variable(symbol, sp.S.Zero, sp.oo) for symbol in u)
    prior = _raised(determinant(moments, orthant), sp.S.Half, u)
    return unevaluated(kernel * prior * _raised(moments[0][0], -length - sp.Rational(len(sides), 2), u), u, orthant)


def _raised(polynomial: sp.Expr, power: sp.Rational, u: list[sp.Symbol]) -> sp.Expr:
    """Factor by factor, where each has positive coefficients. Factors of low degree are quicker to integrate."""
    parts, ones = factors(polynomial), dict.fromkeys(u, sp.S.One)
    if all(term.xreplace(ones).is_positive for base, _ in parts for term in sp.Add.make_args(base)):
        return sp.Mul(*(base ** (power * times) for base, times in parts))
    return sp.Add(*terms(polynomial)) ** power


def _supporting(points: list[Vector], dimension: int) -> list[fmpq] | None:
    """The points' heights over a hyperplane through 0 that has them all on one side. Some of them would span it."""
    rows = [[fmpq(part.p, part.q) for part in point] for point in points]
    require(comb(len(rows), max(dimension - 1, 0)) <= MOST_SUBSETS, "the support has too many faces")
    table, axes = fmpq_mat(rows), [[int(i == j) for j in range(dimension)] for i in range(dimension)]
    for spanning in combinations(rows, dimension - 1) if dimension else ():
        normal = fmpq_mat([[fmpq_mat([*spanning, axis]).det()] for axis in axes])
        heights = (table * normal).entries()
        if any(heights) and (min(heights) >= 0 or max(heights) <= 0):
            return heights
    return None
