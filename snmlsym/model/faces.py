"""The largest likelihood in a family of two parameters whose range ends in a face on which it is not steep."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from itertools import permutations, product

import sympy as sp

from snmlsym.balls import Capped, ErfcRatio
from snmlsym.errors import UnableError
from snmlsym.exact import Region, Variable, normal, remembered, require, settled, symbols_of
from snmlsym.model.model import Model, fresh
from snmlsym.model.ranges import inside
from snmlsym.model.stationary import fenced_peak, solution
from snmlsym.model.structure import Face, Form, Vector

NEAR = sp.Rational(1, 4)  # the share of the way from the face to a point mass that counts as near the face


def beside_face(
    model: Model, form: Form, face: Face, peak: Callable[[Vector], sp.Expr], mean: Vector, n: sp.Expr, region: Region
) -> sp.Expr:
    """The maximum for n outcomes with that mean. `peak` gives it where the estimate is a stationary point."""
    own, other = mean[face.axis], mean[1 - face.axis]
    at = {face.mean.symbol: other}
    require(bool(inside([face.mean], at, region)), "the face has no estimate")
    edge, wall = face.edge.xreplace(at), sp.exp(n * face.conjugate.xreplace(at))
    if face.bound is not None and symbols_of(own):  # only the bound has a series in a tail
        tests = (sp.Ge(face.side * (own - end), 0, evaluate=False) for end in (face.bound.xreplace(at), edge))
        return sp.Piecewise(*((wall, test) for test in tests), (peak(mean), True), evaluate=False)
    if settled(face.side * (own - edge), region) >= 0:
        return wall
    if model.is_lattice:
        return peak(mean)
    inner = edge + NEAR * (_at_point_mass(model, form, face).xreplace(at) - edge)
    if settled(face.side * (own - inner), region) <= 0:
        return peak(mean)
    if chart := _chart(model, form, face):
        peak = partial(_peak, *chart, n)
    if not symbols_of(own):
        return peak(mean)
    # The maximum is convex in the mean, so it lies below a chord. That bounds it where it stops being analytic.
    there = peak((other, inner) if face.axis else (inner, other))
    return wall + Capped(peak(mean) - wall, (there - wall) * (own - edge) / (inner - edge))


def _peak(form: Form, box: Region, n: sp.Expr, mean: Vector) -> sp.Expr:
    return sp.exp(n * fenced_peak({}, form.exponent(mean, sp.S.One), box))


@remembered
def _at_point_mass(model: Model, form: Form, face: Face) -> sp.Expr:
    """The limited statistic of the outcome at which the other one is the face's mean."""
    (line,), means = model.supports[0], model.known.plus(face.mean)
    root = solution(form.statistic[1 - face.axis] - face.mean.symbol, line, means.plus(line), means)
    require(root is not None, "the statistic has no inverse")
    return normal(form.statistic[face.axis].xreplace({line.symbol: root}), means)


@remembered
def _chart(model: Model, form: Form, face: Face) -> tuple[Form, Region] | None:
    """Where the face is the far end of an error function, the form in coordinates in which nothing cancels there.

    They are positive u and c, such that the limited natural parameter has the size c u², and that argument 1 / √c.
    """
    errors = form.cumulant.atoms(sp.erf, sp.erfc)
    box = Region(Variable(fresh(name, model.symbols), sp.S.Zero, sp.oo) for name in "uc")
    (u, c), known = box.symbols, model.known.plus(*box)
    for error, side, order in product(errors, (1, -1), permutations(model.space.only(model.theta))):
        with suppress(UnableError):
            tail = side * sp.sqrt(c / sp.pi) * sp.exp(-1 / c) * ErfcRatio(0, c)
            cumulant = form.cumulant.xreplace({error: side - tail if error.func is sp.erf else 1 - side + tail})
            gaps = form.natural[face.axis] + face.side * c * u**2, error.args[0] - side / sp.sqrt(c)
            parts = sp.Tuple(*gaps, cumulant, *form.natural)
            for index, theta in enumerate(order):
                rest = known.plus(*order[index + 1 :])
                root = solution(parts[index], theta, rest.plus(theta), rest)
                require(root is not None, "a parameter has no formula")
                parts = parts.xreplace({theta.symbol: root})
            ratio = sp.Dummy(positive=True)
            cumulant, *natural = (normal(part.xreplace({ErfcRatio(0, c): ratio}), known) for part in parts[2:])
            if not cumulant.has(sp.exp(-1 / c), sp.exp(1 / c), *errors):
                return form._replace(natural=tuple(natural), cumulant=cumulant.subs(ratio, ErfcRatio(0, c))), box
    return None
