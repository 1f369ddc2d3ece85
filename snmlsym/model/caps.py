"""Bounds for tails, where the outcome is a count and Z = exp(A) is a sum with no known expansion.

Z is the sum of h(k) exp(η · T(k)) over the support, so some of those terms bound it from below.
"""

from collections.abc import Sequence
from contextlib import suppress
from functools import lru_cache
from typing import NamedTuple

import sympy as sp

from snmlsym.balls import Capped, CertifiedSum, Peak, RapidSum
from snmlsym.balls.rapid import has_expansions
from snmlsym.errors import UnableError
from snmlsym.exact import NONNEGATIVE, Region, Variable, limit, normal, require, sign
from snmlsym.exact.functions import with_gammas_related
from snmlsym.exact.normalizers import INDEX
from snmlsym.model.model import Model, Point
from snmlsym.model.structure import Form, Vector, dot

_REACH = 6  # a count this far from the mean gives a tail that falls quickly


def summed_run(model: Model, form: Form) -> Variable | None:
    """The support of a summed normalizer, if it is one run of integers with no upper end or of a known length."""
    if len(model.x) == len(model.supports) == 1 and form.cumulant.has(sp.Sum):
        ((run,),) = model.supports
        return run if run.integer and (run.hi is sp.oo or (run.hi - run.lo).is_Integer) else None
    return None


def _has_expansion(form: Form) -> bool:
    """Gaussian terms need no bound."""
    return all(isinstance(node, RapidSum) and has_expansions(node) for node in form.cumulant.atoms(sp.Sum))


def _is_nonnegative(expr: sp.Expr, region: Region) -> bool:
    return sign(normal(expr, region), region) <= NONNEGATIVE


@lru_cache(maxsize=64)
def _is_log_concave(model: Model, form: Form, run: Variable) -> bool:
    """If so, j steps from the mode, whose probability is p, a probability is at most p exp(1 - pj).

    For if it is p exp(-y), those in between lie above the chord. They add up to at least pj (1 - exp(-y)) / y, which is
    at least pj / (1 + y), and to at most 1. The mean square distance from the mode is then below (4 / p)².
    """
    x, region = run.symbol, model.space.plus(run)
    term = form.carrier * sp.exp(dot(form.natural, form.statistic))
    first, second, third = (term.xreplace({x: x + step}) for step in range(3))
    return _is_nonnegative(sp.log(with_gammas_related(second**2 / (first * third))), region)


def _total(term: sp.Expr, run: Variable) -> sp.Expr:
    return CertifiedSum(term.xreplace({run.symbol: INDEX}), (INDEX, run.lo, run.hi))


class _PowerLaw(NamedTuple):
    """With τ = side η > 0 and the energy E = side (origin - T) >= 0, the sum of h exp(-τE) is at least
    scale / τ**order, and that of h E² exp(-τE) is at most moment exp(τ gap) / τ**steepness."""

    side: int
    origin: sp.Expr
    scale: sp.Expr
    order: sp.Expr
    gap: sp.Expr
    moment: sp.Expr
    steepness: sp.Expr


@lru_cache(maxsize=64)
def _power_law(model: Model, form: Form, run: Variable) -> _PowerLaw | None:
    """At k steps from a first count, let E <= b k**d and h >= h(0) (k + 1)**g. That term is then at least the integral
    of h(0) u**g exp(-τ b u**d) from k to k + 1. The moment is by exp(-y) <= (q / (e y))**q, at y = τ (E + gap)."""
    if len(form.natural) > 1 or (sides := sign(form.natural[0], model.space)) not in ({1}, {-1}):
        return None
    (side,), x, first = sides, run.symbol, run.lo if run.lo.is_finite else sp.S.Zero
    origin, steps = form.statistic[0].xreplace({x: first}), model.known.plus(Variable.integers(x, sp.S.One, sp.oo))
    energy, whole = side * (origin - form.statistic[0]), model.known.plus(run)
    h, e = (part.xreplace({x: first + x}) for part in (form.carrier, energy))
    with suppress(UnableError):
        g, d = (limit(sp.log(part) / sp.log(x), x, True, steps) for part in (h, e))
        require(g.is_Rational and d.is_Rational and g >= 0 < d, "the growth is not that of a power")
        least, b, q = h.xreplace({x: 0}), e.xreplace({x: 1}), 2 + (g + 2) / d
        rise = sp.log(with_gammas_related(sp.exp(energy.xreplace({x: x + 1}) - energy)))
        is_lowest = _is_nonnegative(energy, whole) or first == run.lo and _is_nonnegative(rise, whole)
        require(is_lowest and _is_nonnegative(h - least * (x + 1) ** g, steps), "the first count is not the least")
        if not _is_nonnegative(b * x**d - e, steps):  # a norm of E / k**d is at least its largest value
            d *= sp.Rational(5, 4)
            b = _total((e / x**d) ** (10 / d), steps[-1]) ** (d / 10)
        order, gap = (g + 1) / d, e.xreplace({x: 2}) / 16
        require(sign(gap, steps) == {1}, "the energy stays at zero")
        moment = (q / sp.E) ** q * _total(form.carrier * (energy + gap) ** (2 - q), run)
        return _PowerLaw(side, origin, least * sp.gamma(order) / d / b**order, order, gap, moment, q)
    return None


def capped_maximum(
    best: sp.Expr, model: Model, form: Form, total: Vector, n: sp.Expr, sample: Sequence[Point] = ()
) -> sp.Expr:
    """The supremum of exp(η · total - n A), for n counts that hold symbols. The sample is given if it is known."""
    varying = sample[-1][0] if sample else total[0]
    if not ((run := summed_run(model, form)) and run.hi is sp.oo and best.has(Peak) and varying.free_symbols):
        return best
    if _has_expansion(form):
        return best
    if isinstance(best, sp.Piecewise):  # a wall's own formula falls faster than any cap
        return sp.Piecewise(*((capped_maximum(part, model, form, total, n, sample), case) for part, case in best.args))
    x = run.symbol
    if law := _power_law(model, form, run):  # τ**order exp(-τE) is largest at τ = order / E
        energy = sp.Max(law.side * (law.origin - total[0] / n), 0, evaluate=False)
        return Capped(best, ((law.order / sp.E) ** law.order / law.scale) ** n / energy ** (law.order * n))
    if form.statistic == model.x:  # one term of Z bounds it at a whole mean, and its logarithm is convex in the mean
        counts = sp.floor(total[0] / n), sp.ceiling(total[0] / n)
        return Capped(best, sp.Add(*(form.carrier.xreplace({x: k}) ** -n for k in counts)))
    if sample and _is_log_concave(
        model, form, run
    ):  # M is at most p**n exp(3 - p span), which is largest at p = n / span
        span = sp.Abs(sample[-1][0] - sample[0][0]) + 1
        carriers = sp.Mul(*(form.carrier.xreplace({x: k}) for (k,) in sample))
        return Capped(best, sp.exp(3 - n) * (n / span) ** n / carriers)
    return best


def capped_posterior(weight: sp.Expr, model: Model, form: Form, total: Vector, n: int) -> sp.Expr:
    """exp(η total - n A) times Jeffreys' prior, which is |η'| times the standard deviation of T."""
    if not ((run := summed_run(model, form)) and n and len(model.theta) == len(total) == 1 and total[0].is_number):
        return weight
    (natural,), slope = form.natural, sp.Abs(form.natural[0].diff(*model.theta))
    if run.hi is not sp.oo:  # Z**n is at least the n-th powers of its first and last terms
        ends = [sp.Tuple(form.carrier, *form.statistic).xreplace({run.symbol: end}) for end in run[1:3]]
        inverses = (h**n * sp.exp(natural * (n * part - total[0])) for h, part in ends)
        spread = sp.sqrt(_total((form.statistic[0] - ends[0][1]) ** 2, run))  # no less than the standard deviation
        is_between = sign(sp.Mul(*(n * part - total[0] for _, part in ends)), model.known) == {-1}
        return Capped(weight, slope * spread / sp.Add(*inverses)) if is_between else weight
    if _has_expansion(form):
        return weight
    if law := _power_law(model, form, run):  # the variance is at most the mean of E²
        tau, power = law.side * natural, n + sp.S.Half
        decay = sp.exp(natural * (total[0] - n * law.origin) + tau * law.gap / 2) * sp.sqrt(law.moment)
        return Capped(weight, slope * decay * tau ** (law.order * power - law.steepness / 2) / law.scale**power)
    if form.statistic != model.x or not _is_log_concave(model, form, run):
        return weight
    # The standard deviation is at most 4 / p(k) at every count k. The harmonic mean of two such bounds has no kink.
    counts = (sp.Max(run.lo, sp.floor(total[0] / n) + side * _REACH) for side in (-1, 1))
    inverses = (sp.exp(natural * (n * k - total[0])) * form.carrier.xreplace({run.symbol: k}) ** n for k in counts)
    return Capped(weight, 8 * slope / sp.Add(*inverses))
