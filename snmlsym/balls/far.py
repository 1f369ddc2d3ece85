"""Where a stationary point goes in a tail. Nothing rests on this."""

from collections.abc import Hashable, Iterator
from contextlib import suppress

from flint import arb, arb_mat, ctx, fmpq

from ..errors import UnableError
from .monomials import UNITY, value_at
from .newton import Ends, Vector
from .objectives import Objective, representative, tidy
from .programs import Point
from .series import Horizon, Series, Term
from .values import ZERO, Value, ball, log, power
from .working import precision


def _terms(value: Value) -> list[Term]:
    return value.terms if isinstance(value, Series) else [(UNITY, value)]


def _is_flat(point: Point) -> bool:
    """Whether the range was flattened, so that the variable is log x."""
    return any(m.levels is None for value in point.values() for m, _ in _terms(value))


def point_at(point: Point, x: arb) -> Point:
    """Real numbers that are near these series at x."""
    x = x.log() if _is_flat(point) else x
    return {s: representative(sum(ball(c) * value_at(m, x) for m, c in _terms(v)) + arb(0)) for s, v in point.items()}


def tail_of(point: Point) -> Hashable:
    """The same for all attempts at one tail."""
    return tuple((m, ball(c).mid().str(9)) for value in point.values() for m, c in _terms(value)[:2])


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

    def fits(exponents: tuple[int, ...]) -> Iterator[tuple[Value, ...]]:
        xs = [arb(2) ** n for n in exponents]
        found = [objective.search(point_at(point, x)) for x in xs]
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
    x = variable.exp() if _is_flat(point) else variable
    return [x.power(a) * power(log(x), b) * c + origin + d for origin, a, b, c, d in laws]


def estimates(objective: Objective, point: Point, horizon: Horizon) -> Vector:
    """Series near the stationary point. They are found far out, where Newton's steps cannot fail, and kept for the
    next attempt at the same tail."""
    far = Horizon(arb(2) ** 2**10, horizon.length)
    point = {symbol: Series(far, v.terms) if isinstance(v, Series) else v for symbol, v in point.items()}
    tail = ctx.prec, tail_of(point)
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
