"""Double integrals, by rectangles in a quadrant. Product rules take those that matter, and bounds take the rest."""

from collections.abc import Callable
from functools import lru_cache
from itertools import product
from math import log2, prod
from typing import Any, NamedTuple

import sympy as sp
from flint import arb, ctx, fmpq

from ..errors import InputError, UnableError
from .bidiscs import Bidisc, disc_bound
from .envelopes import envelope, is_root_of_modulus
from .programs import evaluate
from .quadrature import GUARD, MAX_STEPS, Adaptive, magnitude
from .rules import Panel
from .sectors import Extents, Rays, sector_bound
from .values import NAN, ONE, ZERO, Value, ball, spread

X, Y = AXES = sp.Dummy("x", positive=True), sp.Dummy("y", positive=True)
SECTOR_DEPTH = 10  # how often a sector without a bound may be cut
FAN_DEPTH = 4  # how often its angle may be cut, for sums whose largest term changes with the direction
Ray = tuple[int, int]
_KINKS = sp.Piecewise, sp.Max, sp.Min, sp.Abs, sp.sign, sp.Heaviside, sp.floor, sp.ceiling


class Side(NamedTuple):
    """An interval of positive numbers. `high` is None where it is infinite."""

    low: fmpq
    high: Any

    @property
    def extent(self) -> fmpq | None:
        """The ratio of its ends. None if one is open, at 0 or infinity."""
        return self.high / self.low if self.low and self.high else None

    @property
    def is_narrow(self) -> bool:
        return self.extent is not None and self.extent <= 2

    def halves(self, boldly: bool) -> list["Side"]:
        """The half at an open end comes last. A bold step squares the distance from 1, once that is large."""
        low, high = self
        if self.extent:
            middle = (low + high) / 2 if self.is_narrow else low * 2 ** (self.extent.floor().bit_length() // 2)
        else:
            step = 2 ** max(1, boldly * ((high or low).height_bits() - 8))
            middle = high / step if high else low * step or ONE
        if middle.height_bits() > 4 * ctx.prec or self.extent and (self.extent - 1) * 2**32 < 1:
            raise UnableError("No bound was found for a double integral. It may diverge, or be singular inside.")
        return [Side(low, middle), Side(middle, high)][:: 1 if low else -1]


class Rectangle(NamedTuple):
    f: Any  # an expression in X and Y, unless a `Cubature` has its own ways to bound and evaluate it
    sides: tuple[Side, ...]

    @property
    def area(self) -> Any:
        return prod(side.high - side.low for side in self.sides)


def _cut_bound(f: sp.Expr, origin: list[fmpq], rays: Rays, extents: Extents, depth: int) -> arb:
    """A bound on the integral of |f| over a sector, or failing that over its two parts, cut at a value of v."""
    try:
        bound = sector_bound(envelope(f), dict(zip(AXES, origin, strict=True)), rays, extents)
    except (UnableError, InputError):
        bound = NAN
    u, v = extents
    if bound.is_finite() or depth == 0:
        return bound
    cut = fmpq(2) if v is None else (1 + v) / 2
    moved = [start * cut ** ray[1] for start, ray in zip(origin, rays, strict=True)]
    far = _cut_bound(f, moved, rays, (u, v and v / cut), depth - 1)
    return far + _cut_bound(f, origin, rays, (u, cut), depth - 1) if far.is_finite() else NAN


@lru_cache(maxsize=1 << 13)
def _outer_bound(box: Rectangle) -> arb:
    """A bound on the integral of |f|. Two open sides may need several sectors."""
    origin = [side.low or side.high for side in box.sides]
    if None in origin or all(side.is_narrow for side in box.sides):
        return NAN
    (i, j), (u, v) = (1 if side.low else -1 for side in box.sides), (side.extent for side in box.sides)
    # Near (1, 1) it is cheaper to cut the rectangle instead.
    depth = min(max(start.height_bits() for start in origin), SECTOR_DEPTH) if None in (u, v) else 0
    if u is not None:
        return _cut_bound(box.f, origin, ((0, i), (j, 0)), (v, u), depth * (u <= 2))
    bound = _cut_bound(box.f, origin, ((i, 0), (0, j)), (u, v), depth * (v is not None and v <= 2))
    if v is None and not bound.is_finite():
        return _fan_bound(box.f, origin, (i, 0), (0, j), depth, FAN_DEPTH)
    return bound


def _fan_bound(f: sp.Expr, origin: list[fmpq], one: Ray, other: Ray, depth: int, splits: int) -> arb:
    """A bound between two directions in log x, log y, from the sectors on each side of their mediant."""
    (i, j), total = map(sum, zip(one, other, strict=True)), arb(0)
    for edge in one, other:
        bound = _cut_bound(f, origin, ((i, edge[0]), (j, edge[1])), (None, None), depth)
        total += bound if bound.is_finite() or not splits else _fan_bound(f, origin, (i, j), edge, 0, splits - 1)
        if not total.is_finite():
            break
    return total


@lru_cache(maxsize=1 << 13)
def _inner_bound(box: Rectangle, ellipse: int, axes: tuple[int, ...] = (0, 1)) -> tuple[arb, bool]:
    """A bound of |f| on discs around the ellipses of the sides in `axes`, and whether f is analytic there."""
    point = {}
    for axis, (low, high) in enumerate(box.sides):
        radius = (high - low) * (ellipse + fmpq(1, ellipse)) / 4 if axis in axes else ZERO
        point[AXES[axis]] = Bidisc.around(arb((low + high) / 2), arb(radius), axis)
    try:
        return disc_bound(envelope(box.f), point)
    except (UnableError, InputError):
        return NAN, False


@lru_cache(maxsize=64)
def _separated(f: sp.Expr) -> tuple[sp.Expr, dict[sp.Expr, sp.Symbol], dict[sp.Expr, sp.Symbol]]:
    """f with names for X, Y and the functions of either, which are then computed once for a row or column."""
    rows, columns = ({e: sp.Dummy() for e in (z, *f.atoms(sp.Function)) if e.free_symbols == {z}} for z in AXES)
    return f.xreplace(rows | columns), rows, columns


def _product_rule(box: Rectangle, degree: int, ellipse: int) -> tuple[arb, arb]:
    """The value, and its error for |f| <= 1 on the ellipses.

    For rules P and Q of the integrals I and J, IJ - PQ = (I - P) J + P (J - Q), and the weights are positive.
    """
    (first, one), (second, other) = (Panel(low, high, False, ellipse=ellipse).rule(degree) for low, high in box.sides)
    rest, *parts = _separated(box.f)
    rows, columns = (
        [({name: evaluate(part, {symbol: z}) for part, name in names.items()}, weight) for z, weight in nodes]
        for symbol, names, nodes in zip(AXES, parts, (first, second), strict=True)
    )
    total = sum(w * sum(v * ball(evaluate(rest, row | column)) for column, v in columns) for row, w in rows)
    width, height = (high - low for low, high in box.sides)
    return total, one * height + other * width


class Cubature(Adaptive):
    """Integrals over two variables."""

    outer_bound: Callable[[Rectangle], arb] = staticmethod(_outer_bound)
    inner_bound: Callable[..., tuple[arb, bool]] = staticmethod(_inner_bound)
    rule: Callable[..., tuple[arb, arb]] = staticmethod(_product_rule)

    @property
    def ellipse(self) -> Any:
        """A small one needs fewer panels, and a large one fewer nodes."""
        return 2 if self.goal < 40 else 3

    def total(self, boxes: list[Rectangle]) -> Value:
        for box in boxes:
            self._add(box, NAN)
        return self._settle(MAX_STEPS, self._refine)

    def _add(self, box: Rectangle, inherited: arb) -> None:
        """Queue a rectangle with a cheap bound. That of a rectangle around it holds too."""
        bound = self.outer_bound(box)
        self._push(box, spread(bound if bound < inherited or not inherited.is_finite() else inherited, arb()))

    def _refine(self, box: Rectangle, value: arb) -> None:
        is_panel = all(side.is_narrow or side.high and not side.low for side in box.sides)
        most, is_analytic = self.inner_bound(box, self.ellipse) if is_panel else (NAN, False)
        if most.is_finite() and not value.rad() <= 2 * most * box.area:
            self._push(box, spread(most * box.area, arb()))
            return
        if is_analytic:
            typical = self.scale / box.area
            if not most < typical:
                typical += abs(self.rule(box, 0, self.ellipse)[0]) / box.area
            if (excess := magnitude(most) - magnitude(typical)) < 8 + self.goal // 4:
                degree = int(max(excess + self.goal + 11, 2) / log2(self.ellipse))
                total, error = self.rule(box, degree, self.ellipse)
                self._finish(total + spread(error * most, total))
                return
        axes = self._axes(box, is_analytic)
        halves = (side.halves(not value.is_finite()) if k in axes else [side] for k, side in enumerate(box.sides))
        for sides in product(*halves):
            self._add(Rectangle(box.f, sides), value.abs_upper())

    def _axes(self, box: Rectangle, is_analytic: bool) -> list[int]:
        """The sides to cut. Nothing rests on this."""

        def trouble(axis: int) -> tuple[bool, arb]:
            most, is_analytic = self.inner_bound(box, self.ellipse, (axis,))
            return not is_analytic, most

        if not is_analytic:
            if wide := [axis for axis in (0, 1) if not box.sides[axis].is_narrow]:
                return wide
            extent, longer = max((box.sides[axis].extent, axis) for axis in (0, 1))
            if extent > fmpq(17, 16):
                return [longer]
        return [max((0, 1), key=trouble)]


def _rays(t: sp.Symbol, order: int, a: sp.Expr, b: sp.Expr) -> list[tuple[sp.Expr, sp.Expr, Side]]:
    """The range from a to b in pieces: the variable and its measure in terms of t, and the side that t runs over."""
    if a is sp.oo or b is -sp.oo:
        raise UnableError("A double integral must run upward to its infinite limits.")
    start = a if a is not -sp.oo else b if b is not sp.oo else sp.S.Zero
    if sides := [side for side, end in ((1, b), (-1, a)) if end is side * sp.oo]:
        return [(start + side * t, sp.S.One, Side(ZERO, None)) for side in sides]
    step = (b - a) * t**order / 2
    return [(end, step.diff(t), Side(ZERO, ONE)) for end in (a + step, b - step)]


def double_integral(f: sp.Expr, inner: list[sp.Expr], outer: list[sp.Expr]) -> Value:
    """The iterated integral of an f without binders. Its absolute value is integrable if there is a result."""
    # On a bounded region, squares take away the roots that Jeffreys' prior tends to have at the ends.
    order, boxes = 1 if sp.Tuple(*inner, *outer).has(sp.oo, -sp.oo) else 2, []
    for (x, dx, across), (y, dy, along) in product(_rays(X, order, *outer[1:]), _rays(Y, order, *inner[1:])):
        term = ((f.xreplace({inner[0]: y}) * dy).xreplace({outer[0]: x}) * dx).replace(sp.beta, _by_gammas)
        smooth = (part.base.args[0] if is_root_of_modulus(part) else part for part in sp.Mul.make_args(term))
        if f.has(*_KINKS) and sp.Tuple(*smooth).has(*_KINKS):
            raise UnableError("A double integral with an infinite or singular end must be cut along its kinks.")
        term = term.replace(lambda e: e.is_Add and e.is_polynomial(X, Y), lambda e: sp.factor_terms(sp.expand(e)))
        boxes.append(Rectangle(term, (across, along)))
    return Cubature(ctx.prec - GUARD).total(boxes)


def _by_gammas(a: sp.Expr, b: sp.Expr) -> sp.Expr:
    return sp.gamma(a) * sp.gamma(b) / sp.gamma(a + b)
