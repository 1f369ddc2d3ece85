"""The value of a `Peak` on balls, on discs and in tails."""

from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from functools import lru_cache

import sympy as sp
from flint import arb, ctx, fmpq

from ..errors import UnableError
from .discs import Disc, centre_of
from .far import estimates
from .newton import Vector
from .nodes import AtPeak, Peak
from .objectives import objective_of
from .programs import RULES, Exact, Point, evaluate, formula, symbols_of
from .recasting import for_tail, from_ends, tamed
from .series import Horizon, Series
from .values import NAN, ONE, Value, ball, power, sign

_MEAN, _FAR = sp.Dummy("mean", real=True), sp.Dummy("w", positive=True)
_LARGE = 2**16


@lru_cache(maxsize=256)
def _separated(node: Peak) -> tuple[sp.Expr, sp.Expr, Peak] | None:
    """a and m with f = a + m g - A, where only a and m depend on the outer symbols and only g and A on the inner
    ones; and the peak of m g - A with a symbol for m, which all samples of one family have in common."""
    groups: dict[sp.Expr, sp.Expr] = defaultdict(lambda: sp.S.Zero)
    for term in sp.Add.make_args(node.function):
        coefficient, g = term.as_independent(*node.bound_symbols, as_Add=False)
        groups[g] += coefficient
    offset = groups.pop(sp.S.One, sp.S.Zero)
    moving = [g for g, coefficient in groups.items() if coefficient.free_symbols]
    if len(moving) != 1 or any(g.free_symbols - set(node.bound_symbols) for g in groups):
        return None
    mean, groups[moving[0]] = groups[moving[0]], _MEAN
    return offset, mean, Peak(sp.Add(*(g * c for g, c in groups.items())), *node.limits)


@lru_cache(maxsize=256)
def _scale(node: Peak, end: sp.Expr | None, side: int) -> tuple[Peak, bool]:
    """The peak in terms of w -> oo, for a mean end + side / w, or side w, or side log(w) if that outruns the guesses;
    and whether it is the last."""
    along = node.xreplace({_MEAN: side * _FAR if end is None else end + side / _FAR})
    try:
        if end is None:
            estimates(objective_of(along), {_FAR: (horizon := Horizon(4, 4)).variable()}, horizon)
    except UnableError:
        return node.xreplace({_MEAN: side * sp.log(_FAR)}), True
    return along, False


@lru_cache(maxsize=256)
def _expansion(node: Peak, octaves: int, length: int, bits: int) -> Value:
    """The series for w >= sqrt(2)**octaves."""
    with suppress(UnableError):
        start = (arb(2) ** fmpq(octaves, 2)).lower()
        return _stationary(node, {_FAR: Horizon(start, length).variable()}, True)
    return NAN


def _in_tail(node: Peak, mean: Series) -> Value:
    """One expansion in the mean serves every sample and statistic, and holds none of their constants."""
    large, centre, small = mean.parts()
    if not (side := sign(mean if large else small)):
        return NAN
    along, is_exponential = _scale(node, None if large else formula(centre), side)
    w = mean * fmpq(side) if large else power(small * fmpq(side), -ONE)
    w = w.exp() if is_exponential else w
    most = ball(power(w, -ONE))
    if not (isinstance(most, arb) and most < fmpq(1, 4)):
        return NAN
    octaves = int((-2 * most.upper().log() / arb.const_log2()).min(2**24).lower().floor().fmpz())
    coarse = max(octaves.bit_length() - 3, 0)  # few starts, so that expansions are reused
    series = _expansion(along, octaves >> coarse << coarse, mean.horizon.length, ctx.prec)
    return series.at(w) if isinstance(series, Series) else series


@lru_cache(maxsize=256)
def _from_end(node: Peak, side: int) -> Peak:
    """For a large mean on that side."""
    place = objective_of(node).located({_MEAN: side * arb(_LARGE)}) if len(node.limits) == 1 else None
    return from_ends(node, place, 2**-8)[0] if place else node


def _peak(node: Peak, point: Point, exact: bool) -> Value:
    if (parts := _separated(node)) is None:
        return _stationary(node, {symbol: point[symbol] for symbol in symbols_of(node)}, exact)
    offset, mean, shared = evaluate(parts[0], point, exact), evaluate(parts[1], point, exact), parts[2]
    if isinstance(mean, Series) and mean.is_real:
        large, centre, small = mean.parts()
        if large or small.terms and isinstance(centre, fmpq | Exact):
            return offset + _in_tail(shared, mean)
    elif abs(centre := centre_of(mean)) > _LARGE:
        shared = _from_end(shared, sign(centre))
    return offset + _stationary(shared, {_MEAN: mean}, exact)


def _at_peak(node: AtPeak, point: Point, exact: bool) -> Value:
    peak = node.peak
    if (proof := _located(peak, {symbol: point[symbol] for symbol in symbols_of(peak)}, exact, False)) is None:
        return NAN
    thetas = objective_of(peak).place(proof[1], point, exact)
    return evaluate(node.args[0], point | dict(zip(node.bound_symbols, thetas, strict=True)), exact)


def _stationary(node: Peak, point: Point, exact: bool) -> Value:
    return proof[0] if (proof := _located(node, point, exact, True)) else NAN


def _located(node: Peak, point: Point, exact: bool, may_recast: bool) -> tuple[Value, Vector] | None:
    """The value at a stationary point in the box, and the point. Recasting changes its coordinates."""
    objective = objective_of(node)
    if series := next((value for value in point.values() if isinstance(value, Series)), None):
        if not all(v.is_real if isinstance(v, Series) else isinstance(ball(v), arb) for v in point.values()):
            return None
        objective = objective_of(for_tail(node, point)) if may_recast else objective
        thetas = estimates(objective, point, series.horizon)
        proof = objective.bracket(thetas, point) or len(thetas) > 1 and objective.certify(thetas, point)
        return proof if proof and objective.contains(proof[1], point, exact) else None
    central = {symbol: centre_of(value) for symbol, value in point.items()}
    middle = {symbol: value.mid() for symbol, value in central.items()}
    if not all(value.is_finite() for value in central.values()) or (start := objective.search(middle)) is None:
        return None
    if disc := next((value for value in point.values() if isinstance(value, Disc)), None):
        if may_recast and len(node.limits) == 1 and abs(disc.exponent[1]) > 0.5:
            node, start = tamed(node, start)
            objective = objective_of(node)
        # Newton's early iterates are poor away from the centre, so the Taylor terms are found on a smaller disc.
        zoom = 16 * (abs(disc.exponent[1]).mid() + 1).floor().fmpq()
        for degree in sorted({min(2**k, disc.degree) for k in range(1, 5)}):
            near = dict(zip(point, _zoomed(point.values(), 1 / zoom, degree), strict=True))
            start = objective.improve(_zoomed(start, ONE, degree), near, 1, [(None, None)] * len(start))
        start = _zoomed(start, zoom, disc.degree)
    proof = objective.certify(start, point)
    # Away from the centre of a disc, the analytic continuation of the stationary point is free to leave the box.
    return proof if proof and objective.contains(list(map(centre_of, proof[1])), central) else None


def _zoomed(values: Iterable[Value], factor: fmpq, degree: int) -> Vector:
    return [value.zoomed(factor, degree) if isinstance(value, Disc) else value for value in values]


RULES.update({Peak: _peak, AtPeak: _at_peak})
