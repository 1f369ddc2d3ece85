"""The largest value of a polynomial likelihood in two bounded parameters, however many peaks it has.

It is on an edge, or where both scores vanish. Each coordinate of such a point is a root of a resultant.
"""

from itertools import product

import sympy as sp

from snmlsym.balls import compare
from snmlsym.exact import NONNEGATIVE, Region, Variable, normal, require, sign, supremum, symbols_of
from snmlsym.exact.forms import extreme
from snmlsym.model.ranges import inside

MOST_DEGREE = 14  # of a score's numerator, which does not grow with the sample


def polynomial_supremum(likelihood: sp.Expr, space: Region) -> sp.Expr:
    require(space.dimension == len(space) == 2, "there are not two intervals of parameters")
    theta, likelihood = space.symbols, normal(likelihood, space)
    powers = [factor.as_base_exp() for factor in sp.Mul.make_args(likelihood) if symbols_of(factor)]
    parts = (*(base for base, _ in powers), *(end for variable in space for end in variable[1:3]))
    is_plain = all(power.is_Integer and power > 0 for _, power in powers)
    require(is_plain and all(_is_polynomial(part, theta) for part in parts), "the likelihood is no polynomial")
    scores = [sp.numer(sp.cancel(sum(power * base.diff(one) / base for base, power in powers))) for one in theta]
    require(all(sp.total_degree(score, *theta) <= MOST_DEGREE for score in scores), "the scores are too long")
    resultants = [sp.Poly(sp.resultant(*scores, other), one) for one, other in (theta, theta[::-1])]
    require(all(resultants) and sp.gcd(*scores).is_number, "the likelihood is stationary along a curve")
    edges = (({v.symbol: end}, space.without(v.symbol).substituted({v.symbol: end})) for v in space for end in v[1:3])
    values = [supremum(likelihood.xreplace(at), edge.symbols, edge) for at, edge in edges if edge.dimension]
    doubtful: list[sp.Expr] = []  # points that cannot be told from the edge
    for pair in product(*(dict.fromkeys(resultant.real_roots()) for resultant in resultants)):
        at = dict(zip(theta, pair, strict=True))
        if any(compare(score.xreplace(at), sp.S.Zero, 10) for score in scores):
            continue
        if is_inside := inside(map(Variable.opened, space), at, Region()):
            values.append(likelihood.xreplace(at))
        elif is_inside is None:
            doubtful.append(likelihood.xreplace(at))
    best = extreme(sp.Max, values, Region())
    require(all(sign(best - value, Region()) <= NONNEGATIVE for value in doubtful), "a peak is too near an edge")
    return best


def _is_polynomial(expr: sp.Expr, theta: tuple[sp.Symbol, ...]) -> bool:
    return bool(expr.is_polynomial(*theta)) and all(atom.is_Rational or atom in theta for atom in expr.atoms())
