"""The carrier's convolution for a known number of outcomes: the weight of each value of the statistic's sum."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import cmp_to_key
from math import comb

import sympy as sp

from snmlsym.balls import Capped, CountConvolution, DensityConvolution
from snmlsym.errors import SnmlsymError, UnableError
from snmlsym.exact import (
    NONPOSITIVE,
    Region,
    Variable,
    is_analytic,
    is_infinite,
    is_zero,
    monotone_ends,
    normal,
    positive,
    remembered,
    require,
    resolved,
    roots,
    settled,
    sign,
)
from snmlsym.exact.functions import with_gammas_related
from snmlsym.families.laplace import Part, inverted_power
from snmlsym.model import Form, Likelihood, Model
from snmlsym.model.structure import Weight
from snmlsym.model.tilts import entire
from snmlsym.search.analysis import analysis, likelihood
from snmlsym.search.proofs import with_convolution

MOST_STEPS, MOST_DENSITIES = 30, 8
WALLED_STEPS, WALLED_DENSITIES = 1000, 30  # a wall leaves no tail to sum


@remembered
def convolved(found: Likelihood, steps: sp.Expr, s: sp.Symbol) -> list[Weight]:
    """Disjoint ranges of s within the hull of the sums, each with its density or its masses. Empty if not found."""
    model, form, means = found.model, found.form, found.means
    if convolution := with_convolution(model).get("convolution"):
        return [convolution.of(steps, s)]
    is_line = len(means.symbols) == 1 if means else entire(model, form, found.information) is not None
    if form is None or not (is_line and steps.is_Integer):
        return []
    with suppress(UnableError):
        require(means is not None, "the transform has no formula")
        return [Weight.along(*part) for part in _disjoint(inverted_power(model, form, int(steps), s), s, model)]
    with suppress(UnableError):
        return [Weight.along(*part) for part in _from_carrier(found, int(steps), s)]
    return []


def filled(found: Likelihood) -> Likelihood:
    """With the gaps in the one parameter's set filled, if that keeps the carrier and the statistic."""
    model, spaces = found.model, found.model.spaces
    if found.form and len(model.theta) == 1 and (len(spaces) > 1 or model.is_discrete):
        members = sp.Interval.open(spaces[0][-1].lo, spaces[-1][-1].hi)
        with suppress(SnmlsymError):
            whole = enlarged(found.form, replace(model, parameters=((*model.theta, members),), where=sp.true))
            return whole if whole.means else found
    return found


def enlarged(form: Form, larger: Model) -> Likelihood:
    """That of a family with more members, which must have the same carrier and statistic."""
    whole = likelihood(analysis(larger))
    require(whole.form is not None and whole.form[:2] == form[:2], "the whole family has another carrier")
    return whole


def _ordered(ends: Iterable[sp.Expr], known: Region) -> list[sp.Expr]:
    def order(one: sp.Expr, other: sp.Expr) -> int:
        return settled(one - other, known, strict=True)

    finite = {end if is_infinite(end) else normal(end, known) for end in ends}
    return sorted(finite, key=cmp_to_key(order))


def _disjoint(parts: list[Part], s: sp.Symbol, model: Model) -> Iterator[tuple[Variable, sp.Expr]]:
    """The sum of the parts, without the ranges on which they cancel."""
    known, step = model.known, int(model.is_lattice)
    spans = [[end if is_infinite(end) else normal(end, known) for end in (lo, hi + step)] for lo, hi, _ in parts]
    ends = _ordered(sp.flatten(spans), known)
    places = [(ends.index(lo), ends.index(hi)) for lo, hi in spans]
    cells = [(index, index + width) for index in range(len(ends)) for width in (0, 1) if index + width < len(ends)]
    for first, last in cells:
        held = [lo <= first and last <= hi and (first == last) == (lo == hi) for lo, hi in places]
        total = sp.Add(*(part.density for part, holds in zip(parts, held, strict=True) if holds))
        lo, hi = ends[first], ends[last] - step
        while total != 0 and step and lo not in (-sp.oo, hi) and is_zero(total.xreplace({s: lo}), known):
            lo += 1
        variable = Variable.point(s, lo) if lo == hi else Variable.integers(s, lo, hi) if step else Variable(s, lo, hi)
        if total != 0 and not is_zero(total := with_gammas_related(total), known.plus(variable)):
            yield variable, normal(total, known.plus(variable))


def pushed_forward(model: Model, form: Form) -> tuple[Variable, sp.Expr]:
    """The range of the statistic, and its carrier there."""
    require(len(model.x) == len(model.supports) == 1, "the outcome has several ranges")
    (line,), (x,), cell = model.supports[0], model.x, model.known.plus(*model.supports[0])
    carrier, statistic = (resolved(part, cell) for part in (form.carrier, *form.statistic))
    if statistic == x:
        return line, carrier
    require(not line.has_mass, "the statistic is not the count")
    side, *ends = monotone_ends(statistic, x, cell)
    t = Variable(sp.Dummy(real=True), *ends)
    for inverse in roots(statistic - t.symbol, x, cell.plus(t)):
        if is_analytic(inverse, region := model.known.plus(t)) and is_zero(
            inverse.xreplace({t.symbol: statistic}) - x, cell
        ):
            return t, normal(side * carrier.xreplace({x: inverse}) * inverse.diff(t.symbol), region)
    raise UnableError("the statistic has no inverse")


def _from_carrier(found: Likelihood, steps: int, s: sp.Symbol) -> Iterator[tuple[Variable, sp.Expr]]:
    """The convolution from its definition, where the statistic is monotone and its range has a lower end."""
    model, form, means = found.model, found.form, found.means
    assert form is not None
    (x, lo, hi, _, integer), carrier = pushed_forward(model, form)
    require(not is_infinite(lo) and (hi is sp.oo or not integer), "the range is of another kind")
    is_walled = hi is sp.oo and means is not None and means.wall is not None
    limits = (WALLED_DENSITIES, WALLED_STEPS) if is_walled else (MOST_DENSITIES, MOST_STEPS)
    require(steps <= limits[integer], "there are too many steps")
    region = model.known.plus(Variable(x, lo, sp.oo, (True, False)))
    require(is_analytic(carrier, region), "the carrier is singular")
    u = sp.Dummy("u", real=True)
    lower, upper = (sp.Lambda(u, carrier.xreplace({x: u + end})) for end in (lo, lo if hi is sp.oo else hi))
    if hi is not sp.oo:  # the carrier from its lower end on, less the same from its upper end on
        total = sp.S.Zero
        for j in range(steps):
            start = (steps - j) * lo + j * hi
            total += (-1) ** j * comb(steps, j) * DensityConvolution(*[lower] * (steps - j), *[upper] * j, s - start)
            yield Variable(s, start, start + hi - lo), total
        return
    weight = (CountConvolution if integer else DensityConvolution)(*[lower] * steps, s - steps * lo)
    # The tail is only bounded, which gives digits if it is light. A product of log-concave factors is largest where
    # they are equal.
    is_light = is_walled or any(end.side > 0 and is_infinite(end.natural) for end in (means.ends if means else ()))
    bend = normal(sp.log(with_gammas_related(carrier)), region).diff(x, 2)
    if is_light and sign(normal(bend, region), region) <= NONPOSITIVE and (not integer or positive(carrier, region)):
        weight = Capped(weight, (s - steps * lo + 1) ** (steps - 1) * carrier.xreplace({x: s / steps}) ** steps)
    else:
        require(is_walled, "the tail cannot be bounded")
    yield (Variable.integers if integer else Variable)(s, steps * lo, hi), weight
