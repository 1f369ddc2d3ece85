"""The carrier's convolution with two statistics, where the saddle-point approximation is exact up to a constant."""

from contextlib import suppress
from dataclasses import replace

import sympy as sp

from snmlsym.errors import SnmlsymError, UnableError
from snmlsym.exact import Region, normal, positive, remembered, require
from snmlsym.exact.linear import determinant
from snmlsym.families.sums import sums
from snmlsym.model import Form, Likelihood, Model, dot, fresh
from snmlsym.model.slabs import restrictions, widened
from snmlsym.model.structure import Weight
from snmlsym.search.analysis import analysis, likelihood
from snmlsym.search.integration import find_plan


def saddle_weight(found: Likelihood, steps: sp.Expr, region: Region) -> Weight | None:
    """In symbols that are new to the region."""
    model, form = found.model, found.form
    if form and len(form.statistic) == len(model.theta) == 2 and not model.is_lattice:
        with suppress(SnmlsymError):
            return _checked(_unrestricted(model, form), steps, region)
    return None


@remembered
def _unrestricted(model: Model, form: Form) -> Likelihood:
    """The carrier does not depend on the range of the parameters, and the guess needs all of it."""
    free = replace(model, where=sp.true)
    whole = likelihood(analysis(widened(free, restrictions(free, form, free.space.only(free.theta)))))
    require(whole.form is not None and whole.form[:2] == form[:2], "the whole family has another carrier")
    return whole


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
