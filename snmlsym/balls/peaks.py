"""The value of a `Peak` on balls, on discs and in tails."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import lru_cache

import sympy as sp
from flint import arb, arb_mat, ctx, fmpq

from ..errors import UnableError
from .discs import Disc, centre_of
from .monomials import value_at
from .newton import Ends, Vector
from .nodes import AtPeak, Peak
from .objectives import Objective, representative, tidy
from .programs import RULES, Exact, Point, constant, evaluate, formula, symbols_of
from .series import Horizon, Series
from .values import NAN, ONE, ZERO, Value, ball, log, power, sign
from .working import precision

_MEAN, _FAR = sp.Dummy("mean", real=True), sp.Dummy("w", positive=True)
_LARGE = 2**16


def _fit(distances: Vector, xs: Vector) -> tuple[fmpq, fmpq, Value, Value]:
    """a, b, c and d for which c x**a log(x)**b + d is near the three distances."""
    logs = arb_mat([[x.log(), x.log().log(), 1] for x in xs])
    fit = logs.solve(arb_mat([[abs(d).log()] for d in distances]), nonstop=True)
    a, b = (fmpq(round(float(fit[i, 0]) * q), q) if abs(fit[i, 0]) < 99 else ZERO for i, q in ((0, 12), (1, 2)))
    c, d = distances[2] / xs[2] ** arb(a) / xs[2].log() ** arb(b), arb(0)
    if (a, b) == (0, 1):  # a natural parameter c log x + d, which is exponentiated
        c = (distances[2] - distances[1]) / (xs[2] / xs[1]).log()
        d = distances[2] - c * xs[2].log()
    if not (abs(c) < 2**200 and abs(d) < 2**200):
        raise UnableError("The estimate grows too fast.")
    return a, b, tidy(c.mid(), True, 1e-6), tidy(d.mid(), True, 1e-6)


def _guesses(objective: Objective, point: Point, box: list[Ends], variable: Series) -> Vector:
    """For each coordinate, end + c x**a log(x)**b fitted to the stationary points at three large x."""
    series = {symbol: variable * ZERO + value for symbol, value in point.items()}
    # Where the range was flattened, the variable is log x.
    is_flat = any(m.levels is None for value in series.values() for m, _ in value.terms)

    def at(x: arb, value: Series) -> arb:
        return representative(sum(ball(c) * value_at(m, x.log() if is_flat else x) for m, c in value.terms) + arb(0))

    def fits(exponents: tuple[int, ...]) -> Iterator[tuple[Value, ...]]:
        xs = [arb(2) ** n for n in exponents]
        found = [objective.search({s: at(x, v) for s, v in series.items()}) for x in xs]
        if None in found:
            raise UnableError("No estimate was found far out.")
        for theta, ends, path in zip(objective.thetas, box, zip(*found, strict=True), strict=True):
            origin, distances = ZERO, list(path)
            for end, fine in zip(ends, objective.ends(theta), strict=True):
                if end is not None and abs(path[2] - fine) < abs(path[0] - fine) * 0.75:
                    origin, distances = end, [value - fine for value in path]
            yield origin, *_fit(distances, xs)

    with precision(512):
        laws = list(fits((24, 48, 96)))
        if all(a == 0 and b != 1 for _, a, b, _, _ in laws):  # powers of log x show only much further out
            with suppress(UnableError):
                laws = list(fits((2**24, 2**48, 2**96)))
    x = variable.exp() if is_flat else variable
    return [x.power(a) * power(log(x), b) * c + origin + d for origin, a, b, c, d in laws]


def _estimates(objective: Objective, point: Point, horizon: Horizon) -> Vector:
    """Series near the stationary point. They are found far out, where Newton's steps cannot fail, and kept for the
    next attempt at the same tail. Nothing rests on this."""
    far = Horizon(arb(2) ** 2**10, horizon.length)
    point = {symbol: Series(far, v.terms) if isinstance(v, Series) else v for symbol, v in point.items()}
    terms = (term for value in point.values() for term in (far.variable() * ZERO + value).terms[:2])
    tail = ctx.prec, *((m, ball(c).mid().str(9)) for m, c in terms)
    if tail not in objective.tails:
        box = [objective.ends(theta, exact=True) for theta in objective.thetas]
        objective.tails[tail] = 0, box, _guesses(objective, point, box, far.variable())
    length, box, thetas = objective.tails[tail]
    if length < far.length:
        rounds = (far.length // length).bit_length() if length else 3 + far.length.bit_length()
        thetas = objective.improve([_moved(theta, far) for theta in thetas], point, rounds, box)
        objective.tails[tail] = far.length, box, thetas
    return [_moved(theta, horizon) for theta in thetas]


def _moved(theta: Value, horizon: Horizon) -> Value:
    """The first terms on another range. The peak's error is the square of theirs, so half of them will do."""
    return Series(horizon, theta.terms[: horizon.length // 2 + 1]) if isinstance(theta, Series) else theta


_objective = lru_cache(maxsize=64)(Objective)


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
            _estimates(_objective(along), {_FAR: (horizon := Horizon(4, 4)).variable()}, horizon)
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
def _logarithmic(node: Peak, side: int) -> Peak:
    """In terms of the logarithm of the distance from the lower end, or for side -1 the upper."""
    (theta, *ends), s = node.limits[0], sp.Dummy(real=True)
    return Peak(
        node.function.xreplace({theta: ends[side < 0] + side * sp.exp(s)}), (s, -sp.oo, sp.log(ends[1] - ends[0]))
    )


def _tamed(node: Peak, start: Vector) -> tuple[Peak, Vector]:
    """Where the mean grows exponentially, an estimate near an end nears it as fast, which no polynomial can follow."""
    objective = _objective(node)
    for side, end in zip((1, -1), objective.ends(*objective.thetas), strict=True):
        if end is not None and abs(start[0] - end) < 0.25:
            return _logarithmic(node, side), [abs(start[0] - end).log().mid()]
    return node, start


@lru_cache(maxsize=256)
def _from_end(node: Peak, side: int) -> Peak:
    """In terms of the distance from the end that the estimate nears as the mean grows, which rounding would lose."""
    (theta, *ends), objective = node.limits[0], _objective(node)
    if len(node.limits) == 1 and (start := objective.search({_MEAN: side * arb(_LARGE)})):
        for inward, end in zip((1, -1), ends, strict=True):
            if end.is_finite and end != 0 and abs(start[0] - constant(end)) < 2**-8:
                gap = sp.Dummy(positive=True)
                return Peak(node.function.xreplace({theta: end + inward * gap}), (gap, 0, ends[1] - ends[0]))
    return node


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
    thetas = _objective(peak).place(proof[1], point, exact)
    return evaluate(node.args[0], point | dict(zip(node.bound_symbols, thetas, strict=True)), exact)


def _stationary(node: Peak, point: Point, exact: bool) -> Value:
    return proof[0] if (proof := _located(node, point, exact, True)) else NAN


def _located(node: Peak, point: Point, exact: bool, may_tame: bool) -> tuple[Value, Vector] | None:
    """The value at a stationary point in the box, and the point. Taming changes its coordinates."""
    objective = _objective(node)
    if series := next((value for value in point.values() if isinstance(value, Series)), None):
        if not all(v.is_real if isinstance(v, Series) else isinstance(ball(v), arb) for v in point.values()):
            return None
        thetas = _estimates(objective, point, series.horizon)
        proof = objective.bracket(thetas, point) or len(thetas) > 1 and objective.certify(thetas, point)
        return proof if proof and objective.contains(proof[1], point, exact) else None
    central = {symbol: centre_of(value) for symbol, value in point.items()}
    middle = {symbol: value.mid() for symbol, value in central.items()}
    if not all(value.is_finite() for value in central.values()) or (start := objective.search(middle)) is None:
        return None
    if disc := next((value for value in point.values() if isinstance(value, Disc)), None):
        if may_tame and len(node.limits) == 1 and abs(disc.exponent[1]) > 0.5:
            node, start = _tamed(node, start)
            objective = _objective(node)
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
