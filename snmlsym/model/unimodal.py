"""The largest likelihood along one parameter, where the estimate has no formula.

If the score times a positive weight decreases, the likelihood rises and then falls. So its supremum is at an end, if
the score there points outward, and otherwise at a stationary point, which ball arithmetic certifies.
"""

from contextlib import suppress
from functools import partial

import sympy as sp

from snmlsym.balls import Capped, Peak, Summit, attained
from snmlsym.errors import UnableError
from snmlsym.exact import (
    NONPOSITIVE,
    Region,
    Unsettled,
    as_piecewise,
    cases,
    limit,
    normal,
    positive,
    require,
    require_analytic,
    roots,
    settled,
    sign,
    supremum,
    symbols_of,
)
from snmlsym.exact.maxima import at_best_end
from snmlsym.exact.polynomials import terms

MOST_BALANCED = 80  # nodes; the sign of a longer sum is slow to fail


def at_peak(likelihood: sp.Expr, theta: sp.Symbol, region: Region) -> sp.Expr:
    """The supremum over one piece of the range. Where the score has a root with a formula, the piece is cut there."""
    steady, moving = likelihood.as_independent(theta, as_Add=False)
    if steady.has(Summit):  # of an independent parameter
        return steady * at_peak(moving, theta, region)
    try:
        return at_best_end(likelihood, theta, region)
    except Unsettled as obstacle:
        if region.variable(theta).integer and theta in symbols_of(obstacle.expr):
            return _at_summit(likelihood, theta, region)
        formulas = (root for root in roots(obstacle.expr, theta, region) if not root.has(sp.CRootOf))
        explicit = theta not in symbols_of(obstacle.expr) or next(formulas, None) is not None
        likelihood = likelihood if explicit else _in_own_units(likelihood, theta, region)
        if explicit or not (scores := _falling_scores(likelihood, theta, region)):
            raise
    for upper, outward in ((False, -1), (True, 1)):
        if settled(limit(sp.Add(*scores), theta, upper, region), region) * outward >= 0:
            return limit(likelihood, theta, upper, region)
    variable, logarithm = region.variable(theta), normal(sp.log(likelihood), region)
    if variable.outer:  # the box of a Peak cannot move
        return sp.exp(Peak(logarithm.xreplace({theta: variable.inside(theta)}), (theta, sp.S.Zero, sp.oo)))
    return sp.exp(Peak(logarithm, variable[:3]))


def _in_own_units(likelihood: sp.Expr, theta: sp.Symbol, region: Region) -> sp.Expr:
    """The same supremum, with a rate or a scale on a half line measured so that a normalizer holds exp(θ)."""
    bases = (factor.as_base_exp()[0] for factor in sp.Mul.make_args(likelihood))
    part = next((term for base in bases if base.is_Add for term in base.args if term.has(theta)), theta)
    for place in (theta, 1 / theta) if region.variable(theta)[1:3] == (0, sp.oo) else ():
        unit = normal((rate := part.xreplace({theta: place})).diff(theta) / rate, region)
        is_plain = unit.is_Rational and place == theta
        if not (is_plain or unit.has(theta)) and sign(unit, region) in ({1}, {-1}):
            return normal(likelihood.xreplace({theta: place.xreplace({theta: theta / abs(unit)})}), region)
    return likelihood


def _at_summit(likelihood: sp.Expr, k: sp.Symbol, region: Region) -> sp.Expr:
    """The same over a run of integers. The supremum between them, where it is found, bounds it far out."""
    run, outer = region.variable(k), region.without(k)
    line = region.replaced(run._replace(closed=(False, False), integer=False))
    require(
        positive(likelihood := require_analytic(likelihood, region), line),
        "the likelihood may vanish between two integers",
    )
    steady, moving = sp.Add(*terms(normal(sp.log(likelihood), line))).as_independent(k, as_Add=True)
    if not _falling_scores(shape := sp.exp(moving), k, line):
        sides = [side for _, side in cases(partial(settled, normal(moving.diff(k), line)), line, [k])]
        require(sides == sorted(sides, reverse=True), "the likelihood may have several peaks")
    summit = sp.exp(attained(Summit(moving, run[:3])))

    def capped(piece: Region) -> sp.Expr:
        whole = piece.plus(line.variable(k))
        cap = supremum(shape, [k], whole, at_peak)
        ends = (limit(shape, k, upper, whole) for upper in (False, True))
        return cap if any(cap == end for end in ends) else Capped(summit, cap)

    with suppress(UnableError):
        if symbols_of(summit):
            summit = as_piecewise(cases(capped, outer, outer.symbols), outer)
    return sp.exp(steady) * summit


def _falling_scores(likelihood: sp.Expr, theta: sp.Symbol, region: Region) -> list[sp.Expr]:
    """Decreasing functions whose sum has the sign of the score, or nothing."""
    if region.variable(theta).has_mass or not positive(require_analytic(likelihood, region), region):
        return []
    terms = sp.Add.make_args(normal(sp.log(likelihood), region))
    for weight in (sp.S.One, theta, theta**2) if positive(theta, region) else (sp.S.One,):
        scores = [normal(weight * term.diff(theta), region) for term in terms]
        doubtful = (s for s, term in zip(scores, terms, strict=True) if not _is_soft_min(term, weight, theta, region))
        bends = [normal(score.diff(theta), region) for score in doubtful]
        if all(sign(bend, region) <= NONPOSITIVE for bend in bends) or _is_balanced(bends, region):
            return scores
    return []


def _is_balanced(bends: list[sp.Expr], region: Region) -> bool:
    """One term's bend may outweigh another's, as a gamma function's does that of k log k."""
    total = sp.Add(*bends)
    return total.count(sp.Basic) < MOST_BALANCED and sign(total, region) <= NONPOSITIVE


def _is_soft_min(term: sp.Expr, weight: sp.Expr, theta: sp.Symbol, region: Region) -> bool:
    """Whether it is -c log Σ exp(a + bu), where du = dθ / weight. That is concave in u, by Hölder's inequality."""
    scale, logarithm = term.as_independent(theta, as_Add=False)
    return (
        isinstance(logarithm, sp.log)
        and positive(-scale, region)
        and all(
            positive(part, region) and not normal(weight * part.diff(theta) / part, region).has(theta)
            for part in sp.Add.make_args(logarithm.args[0])
        )
    )
