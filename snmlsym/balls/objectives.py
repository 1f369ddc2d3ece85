"""Stationary points of a function: Newton's method finds one, and interval Newton or a change of sign proves it."""

from collections.abc import Hashable
from contextlib import suppress
from fractions import Fraction
from functools import cache, lru_cache, partial
from itertools import chain, combinations

import sympy as sp
from flint import acb_poly, arb, ctx, fmpq

from ..errors import InputError, UnableError
from .bessel import lowered_bessel
from .discs import Disc
from .named import with_zeta_derivatives
from .newton import Climber, Ends, Jet, Vector, dot, solve
from .nodes import Peak
from .patches import patch, singular_parts, substituted
from .pieces import switches
from .programs import Point, evaluate
from .series import Series, definite
from .values import HALF, NAN, ONE, Value, ball, divide, sign, spread


def _linear_root(g: sp.Expr, theta: sp.Symbol) -> sp.Expr | None:
    if sum(part.has(theta) for part in g.atoms(sp.exp)) > 1:  # these would be slow to rule out
        return None
    numerator = sp.factor_terms(g.as_numer_denom()[0]).as_independent(theta, as_Add=False)[1]
    for factor in sp.Mul.make_args(numerator):
        if (poly := factor.as_poly(theta)) is not None and poly.degree() > 0:
            *higher, last = poly.terms_gcd()[1].all_coeffs()
            if len(higher) == 1:
                return sp.factor_terms(-last / higher[0])
    return None


@cache
def _theta(index: int) -> sp.Symbol:
    """The same variables in all objectives, so that they share derivatives, programs and patches."""
    return sp.Dummy("theta", real=True)


@lru_cache(maxsize=1024)
def _slope(f: sp.Expr, theta: sp.Symbol) -> sp.Expr:
    """The derivative away from kinks."""
    if not f.has(theta):
        return sp.S.Zero
    if f.is_Add:
        return sp.Add(*(_slope(term, theta) for term in f.args))
    factor, rest = f.as_independent(theta, as_Add=False)
    if factor != 1:
        return factor * _slope(rest, theta)
    return f.diff(theta).replace(sp.DiracDelta, lambda *_: sp.S.Zero)


@lru_cache(maxsize=1024)
def _cancelled(g: sp.Expr) -> sp.Expr:
    """With Bessel's K at its lowest orders, in which the poles of its derivatives cancel exactly."""
    if not g.has(sp.besselk):
        return g
    rest, own = g.as_independent(_theta(0), as_Add=True)
    lowered = partial(lowered_bessel, sp.besselk)
    return rest + sp.factor(own.replace(sp.besselk, lowered)) if len(own.free_symbols) == 1 else g


class Objective:
    """The function of a `Peak`, with its derivatives."""

    def __init__(self, node: Peak) -> None:
        if any(end.free_symbols for limit in node.limits for end in limit[1:]):
            raise UnableError("The box of a Peak must have constant ends.")
        self.symbols = node.bound_symbols
        self.limits = {_theta(index): limit[1:] for index, limit in enumerate(node.limits)}
        f = with_zeta_derivatives(node.function.subs(dict(zip(node.bound_symbols, self.limits, strict=True))))
        self.kinks = self._kinks(f)
        self.thetas, self.coordinates = list(self.limits), sp.Tuple(*self.limits)
        for theta in self.limits:  # a variable whose own equation is linear, as a scale's is, is solved for
            if len(self.thetas) > 1 and not self.kinks and (root := _linear_root(_slope(f, theta), theta)) is not None:
                f, self.coordinates = (expr.xreplace({theta: root}) for expr in (f, self.coordinates))
                self.thetas.remove(theta)
        self.whole, self.parts = self._derivatives(f), singular_parts(f, *self.thetas) if len(self.thetas) == 1 else {}
        self._without = cache(lambda part: (self._derivatives(f - part), self._kinks(f - part)))
        self.climber = Climber(is_wary=len(self.thetas) > 1 and f.has(sp.Sum))
        self.tails: dict[Hashable, tuple[int, list[Ends], Vector]] = {}  # guesses, which only save time

    def _kinks(self, f: sp.Expr) -> list[sp.Expr]:
        ties = (a - b for node in sp.ordered(f.atoms(sp.Max, sp.Min)) for a, b in combinations(node.args, 2))
        gaps = dict.fromkeys((*(g for _, g, branches in switches(f) if branches), *ties))
        return [g for g in gaps if g.has(*self.limits)]

    def ends(self, theta: sp.Symbol, exact: bool = False) -> Ends:
        low, high = (None if end.is_infinite else evaluate(end, {}, exact) for end in self.limits[theta])
        return low, high

    def place(self, thetas: Vector, point: Point, exact: bool) -> Vector:
        """With the variables that were solved for."""
        return evaluate(self.coordinates, {**point, **dict(zip(self.thetas, thetas, strict=True))}, exact)

    def contains(self, thetas: Vector, point: Point, exact: bool = False) -> bool:
        """Whether the open box holds these values."""
        return all(
            end is None or sign(value - end) == side
            for value, theta in zip(self.place(thetas, point, exact), self.limits, strict=True)
            for end, side in zip(self.ends(theta, exact), (1, -1), strict=True)
        )

    def _derivatives(self, f: sp.Expr) -> dict[range, sp.Tuple]:
        """The derivatives of each range of orders, in one row."""
        gradient = [_cancelled(_slope(f, theta)) for theta in self.thetas]
        rows = [f], gradient, [_cancelled(_slope(g, theta)) for g in gradient for theta in self.thetas]
        return {range(i, j): sp.Tuple(*chain(*rows[i:j])) for i, j in combinations(range(4), 2)}

    def jet(self, thetas: Vector, point: Point, orders: range = range(3)) -> Jet:
        """The function and its derivatives, finite only where it is smooth and only for those orders."""
        n, point = len(thetas), {**point, **dict(zip(self.thetas, thetas, strict=True))}
        exact = any(isinstance(value, Series) for value in point.values())
        values, wanted = [NAN] * (1 + n + n * n), slice(*((0, 1, n + 1, None)[k] for k in (orders.start, orders.stop)))
        with suppress(InputError):
            distances = {centre: abs(ball(thetas[0]) - centre) for centre in self.parts}
            for centre in sorted(distances, key=lambda centre: distances[centre].mid()):  # it may reach the next
                distance, part = distances[centre], self.parts[centre]
                radius, polys = patch(part, self.thetas[0], centre, ctx.prec) if distance < 2 else (0, [])
                if distance < radius and all(sign(evaluate(g, point, exact)) for g in self._without(part)[1]):
                    values[wanted], z = evaluate(self._without(part)[0][orders], point, exact), thetas[0] - centre
                    for k in orders:
                        values[k] += substituted(polys[k][0], z) + spread(polys[k][1], ball(z))
                    break
            else:
                if all(sign(evaluate(g, point, exact)) for g in self.kinks):
                    values[wanted] = evaluate(self.whole[orders], point, exact)
        return values[0], values[1 : n + 1], [values[n * i + 1 : n * i + n + 1] for i in range(1, n + 1)]

    def gradient(self, thetas: Vector, point: Point) -> Vector:
        return self.jet(thetas, point, range(1, 2))[1]

    def search(self, point: Point) -> Vector | None:
        """Near a stationary point, for exact real parameters. Nothing rests on this."""
        place = float(sum(value.asinh() for value in point.values()))
        return self.climber.top(lambda thetas: self.jet(thetas, point), list(map(self.ends, self.thetas)), place)

    def located(self, point: Point) -> Point | None:
        """The point with the node's own variables near a stationary point. It leaves no trace on later searches."""
        found = Climber().top(partial(self.jet, point=point), list(map(self.ends, self.thetas)), 0)
        return point | dict(zip(self.symbols, self.place(found, point, False), strict=True)) if found else None

    def improve(self, thetas: Vector, point: Point, rounds: int, box: list[Ends]) -> Vector:
        """Newton's steps on models, each of which doubles the number of right terms. Nothing rests on this."""
        for _ in range(rounds):
            _, gradient, hessian = self.jet(thetas, point, range(1, 3))
            thetas = [
                representative(t - s, ends) for t, s, ends in zip(thetas, solve(hessian, gradient), box, strict=True)
            ]
        return thetas

    def bracket(self, thetas: Vector, point: Point) -> tuple[Value, Vector] | None:
        """As `certify` for real variables, where each derivative has opposite signs on its own two faces of a box
        (Poincaré-Miranda). This bears cancellation in the Hessian."""
        height, gradient, hessian = self.jet(thetas, point)
        units, radii = zip(*map(_size, solve(hessian, gradient)), strict=True)
        if not all(radius < 2**64 for radius in radii):
            return None
        if all(radius.is_zero() for radius in radii):
            return height, thetas
        widths = [fmpq((4 * radius * 2**ctx.prec).upper().ceil().fmpz() + 1, 2**ctx.prec) for radius in radii]
        for _ in range(6 * len(thetas) - 5):
            offsets = [unit * arb(0, width) for unit, width in zip(units, widths, strict=True)]
            around = [theta + offset for theta, offset in zip(thetas, offsets, strict=True)]
            for i, width in enumerate(widths):
                faces = ([*around[:i], thetas[i] + units[i] * side, *around[i + 1 :]] for side in (-width, width))
                if {sign(self.gradient(face, point)[i]) for face in faces} != {-1, 1}:
                    widths[i] = max(2 * width, max(widths) / 2)
                    break
            else:
                return height + dot([*map(_convex, self.gradient(around, point))], offsets), around
        return None

    def certify(self, thetas: Vector, point: Point) -> tuple[Value, Vector] | None:
        """The value at a stationary point near `thetas`, and a neighbourhood that holds the point.

        If every solution s of H s = gradient, for H in the Hessian over the neighbourhood, stays strictly within it,
        then it holds exactly one stationary point. That point is analytic in the parameters, and real when they are.
        """
        height, gradient, hessian = self.jet(thetas, point)
        steps = solve(hessian, gradient)
        like = sum(ball(v.leading()[1] if isinstance(v, Series) else v) for v in point.values())
        for _ in range(2):
            sizes = [_size(step) for step in steps]
            radii = [arb(2) ** (-4 * ctx.prec) if radius.is_zero() else 2 * radius for _, radius in sizes]
            offsets = [unit * spread(radius, like) for (unit, _), radius in zip(sizes, radii, strict=True)]
            around = [theta + offset for theta, offset in zip(thetas, offsets, strict=True)]
            hessian = [[_convex(entry) for entry in row] for row in self.jet(around, point, range(2, 3))[2]]
            steps = solve(hessian, gradient)
            ratios = [abs(ball(divide(step, unit))) for step, (unit, _) in zip(steps, sizes, strict=True)]
            if all(ratio < radius.lower() for ratio, radius in zip(ratios, radii, strict=True)):
                curvature = dot(offsets, [dot(row, offsets) for row in hessian])
                return height + dot(gradient, offsets) + curvature * HALF, around
            if not all(ratio.is_finite() for ratio in ratios):
                break
        return None


objective_of = lru_cache(maxsize=64)(Objective)


def _size(step: Value) -> tuple[Value, arb]:
    """A unit and a radius whose product bounds the step."""
    if isinstance(step, Series):
        m, c = step.leading()
        return Series(step.horizon, [(m, ONE)]), ball(c).abs_upper()
    return ONE, ball(step).abs_upper()


def _convex(entry: Value) -> Value:
    """An enclosure that holds the means of its values too, as the mean value theorem needs."""
    if isinstance(entry, Series):
        return Series(entry.horizon, definite(entry.terms))
    return Disc(entry.flat(), entry.degree) if isinstance(entry, Disc) else entry


def representative(value: Value, ends: Ends = (None, None)) -> Value:
    """One real function, or number, from the middle of an enclosure. Simple fractions and ends stay exact."""
    if isinstance(value, Disc):
        return Disc(acb_poly([c.real.mid() for c in value.flat().truncate(value.degree).coeffs()]), value.degree)
    if isinstance(value, Series):
        terms = [(m, c) for m, c in value.terms[: value.horizon.length - 1] if 2**-200 < abs(ball(c).mid()) < 2**200]
        terms = [
            (m, c if any(c is end for end in ends) else tidy(ball(c).real.mid(), m == value.terms[0][0]))
            for m, c in terms
            if not m.is_vague
        ]
        return Series(value.horizon, terms)
    return ball(value).real.mid()


def tidy(c: arb, leads: bool, tolerance: float = 2**-42) -> Value:
    """A simple fraction near c, or else c as a ball, whose functions carry no formulas that would swell.

    A leading coefficient stays a rational, as the largest terms have to cancel exactly.
    """
    nearest = fmpq((c * 5040 + 0.5).mid().floor().fmpz(), 5040)
    if abs(c - nearest) < tolerance:
        return nearest
    if not leads:
        return c
    # A ratio of two counts in the sample may have any denominator, and shows in many more digits.
    ratio = fmpq(*Fraction(int(c.fmpq().p), int(c.fmpq().q)).limit_denominator(2**24).as_integer_ratio())
    return ratio if abs(c - ratio) < abs(c) * 2**-64 else c.fmpq()
