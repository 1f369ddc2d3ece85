"""Newton's method. Only `solve` and `dot` enter a proof: the rest guesses where a function is stationary."""

from bisect import bisect, insort
from collections.abc import Callable
from itertools import pairwise

from flint import arb, ctx

from .values import ONE, ZERO, Value, ball, divide

Vector = list[Value]
Jet = tuple[Value, Vector, list[Vector]]  # a value, the gradient and the Hessian
Ends = tuple[Value, Value]  # None is infinite


def solve(matrix: list[Vector], vector: Vector, concave: bool = False) -> Vector:
    """Gaussian elimination. A definite matrix needs no pivoting. With `concave`, each pivot is made negative."""
    if not vector:
        return []
    (pivot, *row), *others = matrix
    inverse = divide(ONE, -abs(pivot) if concave else pivot)
    row, first = [entry * inverse for entry in row], vector[0] * inverse
    reduced = [[entry - other[0] * above for entry, above in zip(other[1:], row, strict=True)] for other in others]
    rest = solve(reduced, [entry - other[0] * first for entry, other in zip(vector[1:], others, strict=True)], concave)
    return [first - dot(row, rest), *rest]


def dot(first: Vector, second: Vector) -> Value:
    return sum((a * b for a, b in zip(first, second, strict=True)), ZERO)


def _placed(w: arb, ends: Ends) -> tuple[arb, arb]:
    """A point between the ends for any real w, and its derivative by w."""
    low, high = ends
    if low is None and high is None:
        return w.sinh(), w.cosh()
    if low is None or high is None:
        return (ball(low) + w.exp(), w.exp()) if high is None else (ball(high) - w.exp(), -w.exp())
    width = ball(high - low)
    return ball(low) + width / (1 + (-w).exp()), width / (2 + 2 * w.cosh())


def _step(hessian: list[Vector], gradient: Vector, thetas: Vector, box: list[Ends]) -> Vector:
    """Newton's step, negated. It climbs along a ridge, where the gradient would zigzag.

    A variable that it would take past an end is held back (Coleman and Li), or the others would stall beside that end.
    """
    step = solve(hessian, gradient, concave=len(box) > 1)
    for k, ends in enumerate(box if len(box) > 1 else ()):
        if (end := ends[step[k] < 0]) is not None and abs(step[k]) > (room := abs(thetas[k] - end)):
            hessian[k][k] -= (abs(gradient[k]) / room).mid()
            step = solve(hessian, gradient, concave=True)
    return step


def _climb(jet: Callable[[Vector], Jet], w: Vector, box: list[Ends], is_wary: bool) -> tuple[Vector, Vector] | None:
    def visit(w: Vector) -> tuple[Vector, Vector, Vector, Jet]:
        places = [_placed(v, ends) for v, ends in zip(w, box, strict=True)]
        thetas = [theta.mid() for theta, _ in places]
        return w, thetas, [slope for _, slope in places], jet(thetas)

    here, reach, boost, trust = visit(w), arb(1), 1, 1
    for _ in range(150):
        w, thetas, slopes, (height, gradient, hessian) = here
        if not all(ball(g).is_finite() for g in (height, *gradient)):
            return None
        newton = _step(
            [[ball(h).mid() for h in row] for row in hessian], [ball(g).mid() for g in gradient], thetas, box
        )
        step = [(-s / slope).mid() for s, slope in zip(newton, slopes, strict=True)]
        length: arb = sum(map(abs, step))
        if length < arb(2) ** (-ctx.prec // 3):
            w = [(v + s).mid() for v, s in zip(w, step, strict=True)]
            return w, [(theta - s).mid() for theta, s in zip(thetas, newton, strict=True)]
        if not length.is_finite() or dot(newton, gradient) > 0:  # not concave here, so go uphill
            step = [(g * slope).mid() for g, slope in zip(gradient, slopes, strict=True)]
            length, factor = sum(map(abs, step)), reach / sum(map(abs, step))
        else:  # on an exponential slope Newton's steps stay near 1, so they are stretched
            boost = 2 * boost if length > 0.4 else 1
            factor = min(arb(max(boost // 4, 1)), (reach / length).mid())
            if is_wary:
                factor = min(factor, trust * (-dot(newton, gradient)).rsqrt().mid())
        if len(w) > 1 and all(ends == (None, None) for ends in box):  # a step in w would bend off a narrow ridge
            there = visit([(v.sinh() + factor * s * v.cosh()).asinh().mid() for v, s in zip(w, step, strict=True)])
        else:
            there = visit([(v + factor * s).mid() for v, s in zip(w, step, strict=True)])
        trust = 2 * trust if is_wary and ball(there[3][0] - height) > -0.75 * factor * dot(newton, gradient) else 1
        if ball(there[3][0]).is_finite() and not ball(there[3][0]) < height:
            here, reach = there, 2 * reach if factor * length > reach / 2 else reach
        else:
            reach, boost = (factor * length / 4).mid(), 1
        if not arb(2) ** (-ctx.prec // 3) < reach < 2**14:
            return None
    return None


class Climber:
    """Searches along a family of functions. Each starts where those at nearby places ended.

    A wary one keeps each step within the unit ball of the Hessian, unless the last steps found the function nearly
    linear. It is for functions that are dear far from their top.
    """

    def __init__(self, is_wary: bool = False) -> None:
        self.is_wary = is_wary
        self.places: list[float] = []
        self.found: dict[float, Vector] = {}

    def top(self, jet: Callable[[Vector], Jet], box: list[Ends], place: float) -> Vector | None:
        index = bisect(self.places, place)
        near = sorted(self.places[max(index - 6, 0) : index + 6], key=lambda other: abs(other - place))[:6]
        near = near[:1] if self.is_wary and near and abs(near[0] - place) > 0.125 else near
        columns = zip(*(self.found[other] for other in near), strict=True)
        for start in [_extrapolated(near, column, place) for column in columns], [arb(0.25)] * len(box):
            if start and (result := _climb(jet, start, box, self.is_wary)):
                if len(self.places) > 4096:
                    self.places, self.found = [], {}
                if place not in self.found:
                    insort(self.places, place)
                self.found[place], thetas = result
                return thetas
        return None


def _extrapolated(places: list[float], values: tuple[arb, ...], place: float) -> arb:
    """Newton's interpolating polynomial, for as long as its terms shrink."""
    row = [float(value - values[0]) for value in values]
    total, factor, last = values[0], 1.0, 1 + 4 * abs(place - places[0])
    for k in range(1, len(places)):
        row = [(b - a) / (places[i + k] - places[i]) for i, (a, b) in enumerate(pairwise(row))]
        factor *= place - places[k - 1]
        if not abs(row[0] * factor) < last:
            break
        total, last = total + row[0] * factor, abs(row[0] * factor)
    return total.mid()
