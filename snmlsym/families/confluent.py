"""Families whose statistic has a tilted beta distribution, so that exp(A) is Kummer's function in some disguise."""

from collections.abc import Sequence
from contextlib import suppress
from fractions import Fraction
from functools import partial
from itertools import repeat
from typing import NamedTuple

import sympy as sp
from flint import arb_mat

from snmlsym.balls import BetaNormalizer, enclose, precision
from snmlsym.errors import SnmlsymError
from snmlsym.exact import (
    Region,
    cases,
    is_infinite,
    is_zero,
    monotone_ends,
    normal,
    remembered,
    require,
    require_analytic,
    settled,
    sign,
)
from snmlsym.model import Likelihood, Point

MOST_STEPS = 1000  # further ahead, a mixture or a contour is quicker


class Confluent(NamedTuple):
    """Against the carrier times exp(-shift T), (T - low) / width has a beta distribution, with the mass `mass`."""

    alpha: sp.Expr
    beta: sp.Expr
    shift: sp.Expr
    low: sp.Expr
    width: sp.Expr
    mass: sp.Expr
    tilts: tuple[sp.Expr, ...]  # the ends of (η + shift) width


def as_beta(found: Likelihood, value: sp.Expr, sample: Sequence[Point], steps: int, region: Region) -> sp.Expr | None:
    """The value as a `BetaNormalizer`, if the family is of that kind."""
    if steps > MOST_STEPS or (shape := _confluent(found)) is None:
        return None
    (carrier, (total,)), given = found.summary(sample, region), len(sample)
    draws = (total - given * shape.low) / shape.width
    data = sp.Tuple(shape.alpha, shape.beta, shape.tilts, draws, given, given + steps)
    return BetaNormalizer(value, carrier * sp.exp(-shape.shift * total) / shape.mass**given, data)


@remembered
def _confluent(found: Likelihood) -> Confluent | None:
    """A bounded statistic has an entire transform, and Kummer's equation has only one entire solution."""
    model, form, information = found.model, found.form, found.information
    if not (form and information and information.mean and len(model.theta) == len(model.spaces) == 1):
        return None
    with suppress(SnmlsymError):
        (theta,), (natural,), (low, high) = model.theta, form.natural, found.hull(0)
        require(not (model.is_lattice or model.is_discrete or is_infinite(low) or is_infinite(high)), "no beta law")
        width, (_, *ends) = high - low, monotone_ends(natural, theta, model.space)
        require(0 not in sign(width * natural.diff(theta), model.space) or not model.constants, "it may degenerate")
        mean = (information.mean[0] - low) / width
        gap = width * (mean * (1 - mean)) - mean.diff(theta) / natural.diff(theta)
        # The equation says that these, with the weights shift, alpha and beta, add up to η gap.
        terms = sp.Tuple(-gap, mean - 1, mean)
        constants = model.known.sample(repeat(sp.Rational(7, 5)))
        places = [model.space[-1].inside(sp.Rational(k, 5)) for k in (7, 3, 11)]
        rows = [sp.Tuple(*terms, natural * gap).xreplace({theta: place}).xreplace(constants) for place in places]
        shift, alpha, beta = weights = _solved(rows)
        require(min(alpha, beta) > 0, "it is another solution")
        if form.cumulant.has(sp.Integral):
            u = (form.statistic[0] - low) / width
            _require_density(found, u, u ** (alpha - 1) * (1 - u) ** (beta - 1) * sp.exp(shift * width * u))
        else:
            require(is_zero(sp.Matrix(terms).dot(weights) - natural * gap, model.space), "the equation does not hold")
        tilt = natural + shift
        mass = sp.exp(form.cumulant - tilt * low) / sp.hyper([alpha], [alpha + beta], tilt * width)
        tilts = (end if is_infinite(end) else normal((end + shift) * width, model.known) for end in ends)
        return Confluent(alpha, beta, shift, low, width, mass.xreplace({theta: places[0]}), tuple(tilts))
    return None


def _require_density(found: Likelihood, u: sp.Expr, density: sp.Expr) -> None:
    """Against the carrier, u has a multiple of that density on (0, 1). An integral shows no equation, so this must."""
    model, form = found.model, found.form
    assert form is not None
    require(len(model.supports) == len(model.x) == model.supports[0].dimension == 1, "the support is no interval")
    region, (x,) = model.known.plus(*model.supports[0]), model.x
    u, carrier = (require_analytic(part, region) for part in (u, form.carrier))
    for piece, _ in cases(partial(settled, normal(u.diff(x), region), strict=True), region, [x]):
        require(monotone_ends(u, x, piece)[1:] == (0, 1), "the statistic does not cross its range")
        require(is_zero(sp.log(carrier / (density * u.diff(x))).diff(x), piece), "the density is another")


def _solved(rows: list[sp.Tuple]) -> list[sp.Expr]:
    """The weights with which the entries of each row add up to its last, if they are short fractions."""
    with precision(200):
        numbers = [[enclose(entry, 40) for entry in row] for row in rows]
        found = arb_mat([row[:-1] for row in numbers]).solve(arb_mat([row[-1:] for row in numbers]), nonstop=True)
        require(all(abs(weight) < 10**6 for weight in found.entries()), "the equations are singular")
        guesses = [sp.Rational(Fraction(float(weight)).limit_denominator(10**4)) for weight in found.entries()]
        require(all(abs(w * g.q - g.p) < 1e-20 for w, g in zip(found.entries(), guesses, strict=True)), "none is short")
    return guesses
