"""Bounds for tails, where the outcome is a count and the cumulant A is a sum with no known expansion.

No probability exceeds 1, so exp(-A) <= 1 / (h(k) exp(ηk)) at each count k.
"""

import sympy as sp

from snmlsym.balls import Capped
from snmlsym.exact import NONNEGATIVE, Region, normal, sign
from snmlsym.exact.functions import with_gammas_related
from snmlsym.model.model import Model
from snmlsym.model.structure import Form, Vector

_REACH = 6  # a count this far from the mean gives a tail that falls quickly


def _counts(model: Model, form: Form) -> Region | None:
    """The support, if it is one run of integers on which the outcome is the statistic."""
    plain = len(model.theta) == len(model.x) == len(model.supports) == 1 and form.statistic == model.x
    return model.supports[0] if plain and model.supports[0][0].integer and form.cumulant.has(sp.Sum) else None


def capped_peak(peak: sp.Expr, model: Model, form: Form, mean: Vector, length: sp.Expr) -> sp.Expr:
    """The supremum of exp(length (η mean - A)). Its logarithm is convex in the mean, which lies between two counts."""
    if not (_counts(model, form) and mean[0].free_symbols):
        return peak
    carriers = (form.carrier.xreplace({model.x[0]: k}) for k in (sp.floor(mean[0]), sp.ceiling(mean[0])))
    return Capped(peak, sp.Add(*(carrier**-length for carrier in carriers)))


def capped_posterior(weight: sp.Expr, model: Model, form: Form, total: Vector, length: int) -> sp.Expr:
    """exp(η total - length A) times Jeffreys' prior, which is |η'| times the standard deviation.

    For log-concave probabilities that is at most 1 / p(k), at every k (Bobkov, Marsiglietti and Melbourne 2022,
    "Concentration functions and entropy bounds for discrete log-concave distributions").
    """
    if not ((support := _counts(model, form)) and length and total[0].is_Rational):
        return weight
    ((x, lo, hi, *_),), (natural,), region = support, form.natural, model.known.plus(*support)
    first, second, third = (form.carrier.xreplace({x: x + step}) for step in range(3))
    concavity = normal(sp.log(with_gammas_related(second**2 / (first * third))), region)
    if hi is not sp.oo or not sign(concavity, region) <= NONNEGATIVE:
        return weight
    counts = (sp.Max(lo, total[0] // length + side * _REACH) for side in (-1, 1))
    bounds = (sp.exp(natural * (total[0] - length * k)) / form.carrier.xreplace({x: k}) ** length for k in counts)
    return Capped(weight, sp.Abs(natural.diff(*model.theta)) * sp.Min(*bounds, evaluate=False))
