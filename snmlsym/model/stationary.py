"""The largest log-likelihood per outcome, where the estimate has no formula.

The log-likelihood is concave in the natural parameter. Where that has a regular Jacobian, a stationary point is
therefore the maximum, and ball arithmetic only has to certify one.
"""

from collections.abc import Callable
from contextlib import suppress
from functools import partial

import sympy as sp

from snmlsym.balls import Peak
from snmlsym.errors import UnableError
from snmlsym.exact import (
    Region,
    Variable,
    canonical,
    cases,
    is_analytic,
    is_infinite,
    is_zero,
    limit,
    normal,
    remembered,
    require,
    roots,
    symbols_of,
)
from snmlsym.exact.floats import rough
from snmlsym.exact.maxima import at_best_end, is_circle
from snmlsym.exact.polynomials import radicands, terms
from snmlsym.model.model import Model
from snmlsym.model.ranges import inside
from snmlsym.model.structure import Form, Means, Vector, tied_groups


def stationary_value(model: Model, form: Form, means: Means | None, mean: Vector, region: Region) -> sp.Expr:
    box, exponent = model.space.only(model.theta), form.exponent(mean, sp.S.One)
    require(not any(variable.outer & set(box.symbols) for variable in box), "the likelihood could not be maximized")
    if len(box) == 1 and (value := _at_origin(exponent, form.natural[0], box[0])) is not None:
        return value
    if means is not None and means.ends and (peak := _in_natural_parameter(model, form, means, mean[0])) is not None:
        return peak
    for variable in box:  # a score equation that can be solved leaves one unknown fewer
        score, whole = exponent.diff(variable.symbol), region.plus(*box)
        if len(box) > 1 and (profile := at_best_angle(exponent, variable, whole)) is not None:
            exponent, box = profile, box.without(variable.symbol)
        elif len(box) > 1 and (root := solution(score, variable, whole, whole)) is not None:
            is_even = is_zero(score + score.xreplace({variable.symbol: -variable.symbol}), whole)
            surds = radicands(normal(root ** (1 + is_even), whole))
            if sp.Tuple(*surds).has(*box.symbols):  # they cost more than an unknown
                continue
            box = box.without(variable.symbol)
            exponent = sp.Add(*terms(normal(exponent.xreplace({variable.symbol: root}), region.plus(*box))))
    peak = partial(fenced_peak, fences(model, form) if means is None else {})
    return (len(model.x) > 1 and _apart(exponent, box, model, peak)) or peak(exponent, box)


def _at_origin(exponent: sp.Expr, natural: sp.Expr, theta: Variable) -> sp.Expr | None:
    """The value for a sample whose estimate is 0. It is often 0 too, which no ball could show."""
    score, right = exponent.diff(theta.symbol) / natural.diff(theta.symbol), Region([theta._replace(lo=sp.S.Zero)])
    with suppress(UnableError):
        if abs(rough(score, {theta.symbol: 1e-3})) < 0.1 and inside([theta], {theta.symbol: sp.S.Zero}, Region()):
            slope, value = (limit(part, theta.symbol, False, right) for part in (score, exponent))
            return value if is_zero(slope, Region()) and not is_infinite(value) else None
    return None


def at_best_angle(exponent: sp.Expr, variable: Variable, whole: Region) -> sp.Expr | None:
    """An angle peaks at a stationary point. The end of another range of that length would leave a curved family."""
    with suppress(UnableError):
        if is_circle(variable) and is_zero(exponent.diff(variable.symbol) + exponent.diff(variable.symbol, 3), whole):
            return normal(sp.log(at_best_end(sp.exp(exponent), variable.symbol, whole)), whole)
    return None


def fenced_peak(kinks: dict[sp.Symbol, sp.Expr], exponent: sp.Expr, box: Region) -> sp.Expr:
    return Peak(exponent + sum(kinks.get(theta, 0) for theta in box.symbols), *(variable[:3] for variable in box))


@remembered
def fences(model: Model, form: Form) -> dict[sp.Symbol, sp.Expr]:
    """For each parameter, zero with a kink at each end that the estimate might cross between a quadrature's nodes.

    It cannot where the form is unbounded along almost all of that face, since the estimate is followed only where the
    likelihood is analytic. Nor can it at the pole of an angle, where the Hessian is singular. At an angle's end it may.
    """
    parts, box = sp.Tuple(*form.natural, form.cumulant), model.space.only(model.theta)
    angles = {s for s in box.symbols if is_circle(box.variable(s)) and parts.xreplace({s: s + 2 * sp.pi}) == parts}

    def fence(variable: Variable, upper: bool) -> sp.Expr:
        theta, end = variable.symbol, variable[1 + upper]
        if is_infinite(end) or theta in angles:
            return sp.S.Zero
        face = parts.xreplace({theta: end})
        if angles - symbols_of(face) and not face.has(sp.nan):
            return sp.S.Zero
        for part in parts:
            with suppress(UnableError):
                limits = cases(partial(limit, part, theta, upper), model.space, box.without(theta).symbols)
                if all(is_infinite(value) for _, value in limits):
                    return sp.S.Zero
        return sp.Min(0, end - theta if upper else theta - end)

    return {variable.symbol: fence(variable, False) + fence(variable, True) for variable in box}


def _apart(exponent: sp.Expr, box: Region, model: Model, peak: Callable[[sp.Expr, Region], sp.Expr]) -> sp.Expr | None:
    """One supremum for each group of parameters that no term ties to the others, so that integrals may factor."""
    squares = {part: sp.log(part.args[0] ** 2) / 2 for part in exponent.atoms(sp.log) if part.has(*box.symbols)}
    parts = terms(normal(exponent.xreplace(squares), model.known.plus(*box)))  # these split whatever the signs
    groups = tied_groups(box.symbols, parts)
    peaks = [peak(sp.Add(*(p for p in parts if p.has(*group))), box.only(group)) for group in groups]
    rest = [part for part in parts if not part.has(*box.symbols)]
    return sp.Add(*peaks, *rest) if len(groups) > 1 or len(box) < len(model.theta) else None


def _in_natural_parameter(model: Model, form: Form, means: Means, mean: sp.Expr) -> sp.Expr | None:
    """Worth it for a removable singularity, which is then at 0, and for an estimate that runs off to infinity."""
    theta = model.space[-1]
    runs_off = any(not is_infinite(end.natural) and is_infinite(theta[1 + end.upper]) for end in means.ends)
    natural = Variable(sp.Dummy(real=True), *(end.natural for end in sorted(means.ends, key=lambda end: end.side)))
    whole = model.known.plus(natural)
    if runs_off or len(model.pieces) > 1:
        root = solution(form.natural[0] - natural.symbol, theta, model.space, whole)
        if root is not None:
            exponent = natural.symbol * mean - canonical(form.cumulant.xreplace({theta.symbol: root}), whole)
            return Peak(exponent.xreplace({natural.symbol: theta.symbol}), (theta.symbol, natural.lo, natural.hi))
    return None


def solution(equation: sp.Expr, variable: Variable, before: Region, after: Region) -> sp.Expr | None:
    """A value of the variable, inside its range on all of `after`, at which the equation is zero."""
    for root in roots(equation, variable.symbol, before):
        at = {variable.symbol: root}
        if is_analytic(root, after) and is_zero(equation.xreplace(at), after) and inside([variable], at, after):
            return root
    return None
