"""The value of a convolution of counts, or of analytic functions on a half line."""

from collections.abc import Callable
from functools import cache, lru_cache, reduce
from math import factorial

import sympy as sp
from flint import acb_poly, arb, arb_poly, ctx, fmpq

from ..errors import UnableError
from .discs import Disc, size
from .named import CountConvolution, DensityConvolution
from .programs import RULES, Point, evaluate
from .quadrature import GUARD, magnitude
from .series import Series
from .values import HALF, NAN, UNIT, ZERO, Value, ball, is_integer, is_wide, spread
from .working import precision

MOST_COUNTS, MOST_BITS, STRIPS = 2**14, 288, 128
Factors = tuple[sp.Lambda, ...]


class Cell:
    """On an interval that y crosses from -1 to 1, a function is within `error` of `poly`, which is at most `most`."""

    def __init__(self, poly: acb_poly, degree: int, error: Value = ZERO) -> None:
        self.poly = arb_poly([c.real.mid() for c in poly.truncate(degree).coeffs()])
        self.most, self.error = size(acb_poly(self.poly)), size(poly - acb_poly(self.poly)) + error
        # In the distance t from an end, with i! for t**i. Convolving such polynomials multiplies them.
        moved = {side: self.poly(arb_poly([side, -2 * side])).coeffs() for side in (-1, 1)}
        self.ends = {side: arb_poly([c * factorial(i) for i, c in enumerate(row)]) for side, row in moved.items()}


def _at(factor: sp.Lambda, u: Value) -> Value:
    return evaluate(factor.expr, {factor.variables[0]: u})


def _product(factors: Factors, term: Callable[[sp.Lambda, int], arb], length: int) -> arb_poly:
    """The first coefficients of the product of a power series for each factor."""

    @cache
    def product(some: Factors) -> arb_poly:
        if half := len(some) // 2:
            return (product(some[:half]) * product(some[half:])).truncate(length)
        return arb_poly([term(some[0], j) for j in range(length)])

    return product(factors)


@lru_cache(maxsize=64)
def _counts(factors: Factors, length: int, bits: int) -> arb_poly:
    return _product(factors, lambda factor, j: ball(_at(factor, fmpq(j))), length)


def _count_convolution(node: CountConvolution, point: Point, exact: bool) -> Value:
    if not (is_integer(total := evaluate(node.args[-1], point)) and total >= 0):
        return NAN
    if total >= MOST_COUNTS:
        raise UnableError(f"A convolution of counts is summed only up to {MOST_COUNTS:,}.")
    return _counts(node.args[:-1], 1 << total.p.bit_length(), ctx.prec)[int(total.p)]


@lru_cache(maxsize=4096)
def _cell(factors: Factors, width: fmpq, index: int, bits: int) -> Cell:
    """Cells i and j of two functions reach cell i + j from their lower ends, and the next from their upper ends."""
    degree, half = max(bits - GUARD, 0) // 2 + 8, len(factors) // 2
    with precision(bits + 3 * degree):
        if not half:
            disc = Disc.around(arb(width * (index + HALF)), arb(width / 2), degree)
            return Cell((disc * ZERO + _at(factors[0], disc)).flat(), degree)
        poly, error = arb_poly(), arb(0)
        for side, total in (-1, index), (1, index - 1):
            one = [_cell(factors[:half], width, i, bits) for i in range(total + 1)]
            other = [_cell(factors[half:], width, total - i, bits) for i in range(total + 1)]
            pairs = [(f, g, f.most * g.most) for f, g in zip(one, other, strict=True)]
            product, least = arb_poly(), sum(most for _, _, most in pairs) / arb(2) ** bits
            for f, g, most in pairs:
                error += f.error * (g.most + g.error) + f.most * g.error
                if most < least:
                    error += most
                else:
                    product += f.ends[side] * g.ends[side]
            coefficients = (c / factorial(i + 1) for i, c in enumerate(product.coeffs()))
            poly += arb_poly([0, *coefficients])(arb_poly([HALF, -side * HALF]))
        return Cell(acb_poly(poly * width), degree, error * width)


def _bound(factors: Factors, s: Value) -> Value:
    """It is s**(k - 1) times an integral over the shares of s that add up to 1, so the k strips that hold them add
    up to within k of the last."""
    k = len(factors)
    heights = _product(factors, lambda factor, j: ball(_at(factor, s * (UNIT + j) / STRIPS)).abs_upper(), STRIPS)
    return spread(sum(heights.coeffs()[max(STRIPS - k, 0) :], arb(0)) * (abs(s).upper() / STRIPS) ** (k - 1), s)


def _density_convolution(node: DensityConvolution, point: Point, exact: bool) -> Value:
    factors, value = node.args[:-1], evaluate(node.args[-1], point)
    if not (s := ball(value)).is_finite():
        return NAN
    if isinstance(value, Series) or is_wide(s) or not (isinstance(s, arb) and s > 0):
        return _bound(factors, s)
    octaves, bits = int(magnitude(s)), min(ctx.prec, MOST_BITS)
    for finer in range(4):
        width = fmpq(4) ** (octaves // 2 - finer) / 2
        first, last = (int(end.floor().fmpz()) for end in ((s / width).lower(), (s / width).upper()))
        cells = {i: _cell(factors, width, i, bits) for i in range(first, last + 1)}
        total = reduce(arb.union, (c.poly(2 * (s / width - i) - 1) + spread(c.error, s) for i, c in cells.items()))
        if total.rel_accuracy_bits() > bits - GUARD + 12:
            break
    if bits == MOST_BITS and not total.rel_accuracy_bits() > 0:
        raise UnableError("The carrier changes too quickly to be convolved this far out.")
    return total


RULES.update({CountConvolution: _count_convolution, DensityConvolution: _density_convolution})
