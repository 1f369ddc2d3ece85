"""The largest log-likelihood per outcome, where several parameters have no formula and one of them is restricted.

Let that one, θ, fix a natural parameter alone, so that its ends are parallel hyperplanes. By concavity, a point on an
end is then the maximum if it is stationary there and the score of θ points outward. Otherwise the maximum is a
stationary point. It is sought a little past the ends too, so that it can be certified as it reaches them.
"""

from collections.abc import Iterator
from dataclasses import replace

import sympy as sp

from snmlsym.exact import Region, Variable, is_analytic, normal, require, resolved, sign, symbols_of
from snmlsym.exact.linear import determinant
from snmlsym.model.model import Model
from snmlsym.model.stationary import solution, stationary_value
from snmlsym.model.structure import Form, Vector

_MARGINS = (sp.Rational(1, 4), sp.Rational(1, 64), sp.Rational(1, 4096))


def slabs(model: Model, form: Form) -> Iterator[tuple[Variable, Variable]]:
    """Such a parameter's range, and a wider one on which the family goes on. By Landau's theorem, A is its cumulant."""
    space, theta = model.space, set(model.theta)
    if any(variable.outer for variable in space.only(theta)):
        return
    tilts = [[normal(part.diff(one), space) for part in form.natural] for one in model.theta]
    jacobian = determinant(tilts, space)

    def goes_on(variable: Variable) -> bool:
        wider = space.replaced(variable)
        is_smooth = all(is_analytic(part, wider) for part in (*form.natural, form.cumulant, jacobian))
        return is_smooth and 0 not in sign(jacobian, wider)

    for variable in space.only(theta):
        wide = variable
        for end, side in ("lo", -1), ("hi", 1):
            moved = (wide._replace(**{end: getattr(variable, end) + side * margin}) for margin in _MARGINS)
            wide = next((one for one in moved if one != wide and goes_on(one)), wide)
        if wide != variable and any(symbols_of(part) & theta == {variable.symbol} for part in form.natural):
            yield variable, wide


def slab_value(model: Model, form: Form, own: Variable, wide: Variable, mean: Vector, region: Region) -> sp.Expr:
    theta, exponent, branches = own.symbol, form.exponent(mean, sp.S.One), []
    for end, beyond, outward in zip(own[1:3], wide[1:3], (-1, 1), strict=True):
        if end != beyond:
            value, score = (part.xreplace({theta: end}) for part in (exponent, exponent.diff(theta)))
            others = model.space.only(model.theta).without(theta)
            for other in others:
                whole = region.plus(*others)
                root = solution(value.diff(other.symbol), other, whole, whole)
                require(root is not None, "the estimate at an end of the parameters has no formula")
                value, score = sp.Tuple(value, score).xreplace({other.symbol: root})
                others = others.without(other.symbol)
            branches.append((normal(value, region), outward * normal(score, region) >= 0))
    sets = dict(model.parameters) | {theta: sp.Interval.open(wide.lo, wide.hi)}
    inner = stationary_value(replace(model, parameters=tuple(sets.items())), form, None, mean, region)
    return resolved(sp.Piecewise(*branches, (inner, True)), region)
