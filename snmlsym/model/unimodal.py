"""The largest likelihood along one parameter, where the estimate has no formula.

If the score times a positive weight decreases, the likelihood rises and then falls. So its supremum is at an end, if
the score there points outward, and otherwise at a stationary point, which ball arithmetic certifies.
"""

import sympy as sp

from snmlsym.balls import Peak
from snmlsym.exact import (
    NONPOSITIVE,
    Region,
    Unsettled,
    limit,
    normal,
    positive,
    require_analytic,
    roots,
    settled,
    sign,
    symbols_of,
)
from snmlsym.exact.maxima import at_best_end


def at_peak(likelihood: sp.Expr, theta: sp.Symbol, region: Region) -> sp.Expr:
    """The supremum over one piece of the range. Where the score has a root with a formula, the piece is cut there."""
    try:
        return at_best_end(likelihood, theta, region)
    except Unsettled as obstacle:
        formulas = (root for root in roots(obstacle.expr, theta, region) if not root.has(sp.CRootOf))
        explicit = theta not in symbols_of(obstacle.expr) or next(formulas, None) is not None
        if explicit or not (scores := _falling_scores(likelihood, theta, region)):
            raise
    for upper, outward in ((False, -1), (True, 1)):
        if settled(limit(sp.Add(*scores), theta, upper, region), region) * outward >= 0:
            return limit(likelihood, theta, upper, region)
    variable, logarithm = region.variable(theta), normal(sp.log(likelihood), region)
    if variable.outer:  # the box of a Peak cannot move
        return sp.exp(Peak(logarithm.xreplace({theta: variable.inside(theta)}), (theta, sp.S.Zero, sp.oo)))
    return sp.exp(Peak(logarithm, variable[:3]))


def _falling_scores(likelihood: sp.Expr, theta: sp.Symbol, region: Region) -> list[sp.Expr]:
    """Decreasing functions whose sum has the sign of the score, or nothing."""
    if region.variable(theta).has_mass or not positive(require_analytic(likelihood, region), region):
        return []
    terms = sp.Add.make_args(normal(sp.log(likelihood), region))
    for weight in (sp.S.One, theta, theta**2) if positive(theta, region) else (sp.S.One,):
        scores = [normal(weight * term.diff(theta), region) for term in terms]
        doubtful = (s for s, term in zip(scores, terms, strict=True) if not _is_soft_min(term, weight, theta, region))
        if all(sign(normal(score.diff(theta), region), region) <= NONPOSITIVE for score in doubtful):
            return scores
    return []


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
