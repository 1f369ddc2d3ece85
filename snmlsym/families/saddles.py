"""The carrier's convolution with two statistics, where the saddle-point approximation is exact up to a constant."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from operator import sub

import sympy as sp

from snmlsym.balls import LowerGamma
from snmlsym.errors import SnmlsymError, UnableError
from snmlsym.exact import NONNEGATIVE, Region, normal, positive, remembered, require, sign
from snmlsym.exact.linear import determinant
from snmlsym.families.convolutions import enlarged
from snmlsym.families.sums import sums
from snmlsym.logic.structure import image
from snmlsym.model import Form, Likelihood, Model, dot, fresh, unevaluated
from snmlsym.model.slabs import restrictions, widened
from snmlsym.model.structure import Weight
from snmlsym.search.estimates import inversions
from snmlsym.search.integration import closed, find_plan


def saddle_weight(found: Likelihood, steps: sp.Expr, region: Region) -> Weight | None:
    """In symbols that are new to the region."""
    model, form = found.model, found.form
    if form and len(form.statistic) == len(model.theta) == 2 and not model.is_lattice:
        with suppress(SnmlsymError):
            for whole in _nestings(_unrestricted(model, form)):
                with suppress(UnableError):
                    return _checked(whole, steps, region)
    return None


def _nestings(whole: Likelihood) -> Iterator[Likelihood]:
    """With either mean as the inner one. The weight is a plain power of only one of them."""
    yield whole
    if (means := whole.means) and whole.conjugate is not None and whole.information and whole.information.mean:
        for stages in inversions(whole.model, whole.information.mean, means.symbols):
            region = image(whole.model, whole.information.mean, means.symbols, stages)
            if region.symbols != means.region.symbols:
                yield replace(whole, means=means._replace(region=region))
                return


@remembered
def _unrestricted(model: Model, form: Form) -> Likelihood:
    """The carrier does not depend on the range of the parameters, and the guess needs all of it."""
    space, sets = model.space, dict(model.parameters)
    for tied in (variable.symbol for variable in space.only(model.theta) if variable.outer & set(model.theta)):
        sides = sign(tied, space)
        sets[tied] = sp.Interval.open(-sp.oo if -1 in sides else 0, sp.oo if 1 in sides else 0)
    free = replace(model, parameters=tuple(sets.items()), where=sp.true)
    return enlarged(form, widened(free, restrictions(free, form, free.space.only(free.theta))))


def _checked(whole: Likelihood, steps: sp.Expr, outer: Region) -> Weight:
    """A measure is determined by its Laplace transform."""
    form, means, conjugate = whole.form, whole.means, whole.conjugate
    if form is None or means is None or conjugate is None:
        raise UnableError("the estimate has no formula")
    _, total, region = sums(whole, steps, "s", outer)
    hessian = [[conjugate.diff(one, other) for one in means.symbols] for other in means.symbols]
    guess = sp.sqrt(determinant(hessian, means.region)) * sp.exp(-steps * conjugate)
    guess = normal(guess.xreplace({m: part / steps for m, part in zip(means.symbols, total, strict=True)}), region)
    both = whole.model.space.plus(*region[len(whole.model.known) :])
    require(positive(guess, region), "the guess is no density")
    if (transform := find_plan(guess * sp.exp(dot(form.natural, total)), total, both)) is None:
        raise UnableError("the guess has no transform")
    constant = normal(sp.exp(steps * form.cumulant) / transform[1], both)
    require(constant != 0 and not constant.has(*whole.model.theta), "the guess is wrong")
    names = {part: fresh(f"s_{index + 1}", {*whole.model.symbols, *outer.symbols}) for index, part in enumerate(total)}
    return Weight(tuple(names.values()), region.only(total).substituted(names), guess.xreplace(names) * constant)


def over_spread(weight: Weight, integrand: sp.Expr, symbols: Sequence[sp.Symbol], region: Region) -> sp.Expr:
    """The integral of the weight times M on a piece. A search would spell out its special functions term by term."""
    with suppress(UnableError):
        inner = _over_inner(weight, integrand, region)
        is_long = inner.has(LowerGamma, sp.betainc)
        return (unevaluated if is_long else partial(closed, depth=0))(inner, symbols[:-1], region.without(symbols[-1]))
    return closed(integrand, symbols, region, depth=0)


def _over_inner(weight: Weight, integrand: sp.Expr, region: Region) -> sp.Expr:
    """The weight is a power of the inner sum's excess r over its least value. M is exp(-cr) where the scale is at an
    end of its range, and otherwise a power of r + e."""
    (s, least, top, *_), outer = weight.ranges[-1], region.without(weight.ranges[-1].symbol)
    a = 1 + normal((s - least) * weight.density.diff(s) / weight.density, region)
    require(top is sp.oo and a.is_Rational and a > 0, "the weight is no power")
    rest = normal(integrand / (s - least) ** (a - 1), region)
    slope = normal(sp.Add(*(factor.diff(s) / factor for factor in sp.Mul.make_args(rest))), region)
    low, high = (end if end is sp.oo else normal(end - least, outer) for end in region.variable(s)[1:3])
    if not slope.has(s):
        require(positive(-slope, outer), "M does not fall")
        parts = (sp.gamma(a) if r is sp.oo else 0 if r == 0 else LowerGamma(a, -slope * r) for r in (high, low))
        return normal(rest.xreplace({s: least}) / (-slope) ** a, outer) * sub(*parts)
    power = normal(slope**2 / slope.diff(s), region)
    e, b = normal(least - s - power / slope, region), power - a
    require(b.is_Rational and b > 0 and not e.has(s), "M is no power")
    scale = normal(normal(rest * (s - least + e) ** power, region), outer)
    require(not scale.has(s) and sign(e, outer) <= NONNEGATIVE, "M is no power")
    if e == 0:
        return scale * (low**-b - high**-b) / b if low != 0 else sp.oo
    ends = [sp.S.One if r is sp.oo else normal(r / (r + e), outer) for r in (low, high)]
    if ends == [0, 1]:
        return scale * e**-b * sp.gamma(a) * sp.gamma(b) / sp.gamma(a + b)
    if low != 0:  # from this side, nothing cancels where e vanishes
        return scale * e**-b * sp.betainc(b, a, *(normal(1 - end, outer) for end in ends[::-1]))
    return scale * e**-b * sp.betainc(a, b, *ends)
