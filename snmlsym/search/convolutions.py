"""Guess the shape of the carrier's n-fold convolution, and let its Laplace transform fix the constant."""

from collections.abc import Iterator
from typing import Any

import sympy as sp

from snmlsym.exact import Variable, is_infinite, normal, positive, symbols_of
from snmlsym.exact.cuts import is_whole
from snmlsym.exact.functions import GAMMAS, applied
from snmlsym.exact.linear import combination
from snmlsym.logic import Ledger
from snmlsym.logic.mixtures import lengths
from snmlsym.model import fresh
from snmlsym.search.analysis import likelihood
from snmlsym.search.integration import find_plan
from snmlsym.search.tidying import shortest

Shape = tuple[sp.Expr, sp.Expr, sp.Expr]  # the ends of the range of the sum s, and a function of s


def convolutions(ledger: Ledger) -> Iterator[tuple[Any, ...]]:
    model, form, means = map(ledger.get, ("model", "form", "means"))
    if not means or len(means.symbols) > 1:
        return
    length, s, piece = lengths(model, 1, "n"), fresh("s", model.symbols), model.pieces[0][0]
    kinds = [_lattice_shapes] if model.is_lattice else [_saddle_shapes, _kendall_shapes]
    for lo, hi, shape in (guess for shapes in kinds for guess in shapes(ledger, length.symbol, s)):
        region = piece.plus(length, Variable.integers(s, lo, hi) if model.is_lattice else Variable(s, lo, hi))
        if found := find_plan(shape * sp.exp(form.natural[0] * s), [s], region, depth=0):
            formula = shortest(shape * normal(sp.exp(length.symbol * form.cumulant) / found[1], region), region)
            if model.theta[0] not in symbols_of(formula):
                yield "convolution", lo, hi, model.is_lattice, formula, found[0]


def _saddle_shapes(ledger: Ledger, n: sp.Symbol, s: sp.Symbol) -> Iterator[Shape]:
    """The saddle-point approximation, which for some carriers is exact up to a constant."""
    means, conjugate = ledger.get("means"), ledger.get("conjugate")
    if conjugate is not None and not any(ledger.get("model").atoms):
        m, lo, hi, *_ = means.region[-1]
        shape = (sp.sqrt(conjugate.diff(m, 2)) * sp.exp(-n * conjugate)).xreplace({m: s / n})
        # A family on part of its range has the carrier of the whole one.
        for ends in [(lo, hi)] if means.covers else [(-sp.oo, sp.oo), (sp.S.Zero, sp.oo), (-sp.oo, sp.S.Zero)]:
            lo, hi = (end if is_infinite(end) else n * end for end in ends)
            yield lo, hi, shape


def _cubic(ledger: Ledger, first: sp.Expr, slope: int) -> list[sp.Expr] | None:
    """a and b if the outcome is the statistic, and its variance is slope m + a m² + b m³ at the mean first + m."""
    model, form, information = map(ledger.get, ("model", "form", "information"))
    (theta,), (mean,), piece = model.theta, information.mean, model.pieces[0][0]
    if form.statistic != model.x:
        return None
    variance, m = mean.diff(theta) / form.natural[0].diff(theta), mean - first
    return combination(normal(variance - slope * m, piece), [normal(m**k, piece) for k in (2, 3)], [theta])


def _kendall_shapes(ledger: Ledger, n: sp.Symbol, s: sp.Symbol) -> Iterator[Shape]:
    """The time at which a gamma process falls behind by a given amount, which n copies multiply by n."""
    model, carrier = ledger.get("model"), ledger.get("form").carrier
    if carrier.has(sp.gamma, sp.factorial) and (found := _cubic(ledger, sp.S.Zero, 0)) and all(found):
        lag, time = 1 / found[0], s * found[1] / found[0] ** 2
        ratio = time ** ((n - 1) * lag) * sp.gamma(time + lag + 1) / sp.gamma(time + n * lag + 1)
        yield sp.S.Zero, sp.oo, applied(carrier.xreplace({model.x[0]: s}), GAMMAS) * ratio


def _lattice_shapes(ledger: Ledger, n: sp.Symbol, s: sp.Symbol) -> Iterator[Shape]:
    """Counts whose variance is m (1 + a m) (1 + b m) at the mean m have a carrier from Lagrange's inversion."""
    model = ledger.get("model")
    if is_whole(first := model.supports[0][0].lo, model.known) and (found := _cubic(ledger, first, 1)):
        count, (total, product) = s - n * first, found
        gap = normal(sp.sqrt(total**2 - 4 * product), model.known) if product != 0 else total
        a, b = (total - gap) / 2, (total + gap) / 2
        low, high = (likelihood(ledger).summary([(first + step,)], model.known)[0] for step in (0, 1))
        if product == 0 and positive(trials := -1 / total, model.known) and model.constants:
            yield n * first, n * (first + trials), sp.binomial(n * trials, count) * (high / low / trials) ** count
        if gap != 0:
            shape = sp.gamma((b * count + n) / gap) / sp.gamma((a * count + n) / gap + 1) * gap**count
        else:
            shape = (a * count + n) ** (count - 1)
        yield n * first, sp.oo, shape * (high / low) ** count / sp.gamma(count + 1)
