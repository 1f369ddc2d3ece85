"""The convolution g of k copies of exp(-exp(s)), whose transform is gamma(z)**k."""

from functools import lru_cache
from itertools import count
from math import factorial, lgamma, log

from flint import acb, acb_poly, arb, arb_poly, arb_series, ctx, fmpq

from ..errors import InputError, UnableError
from .functions import FUNCTIONS
from .named import GumbelConvolution
from .series import Series
from .values import HALF, NAN, ONE, UNIT, ZERO, Model, Value, ball, exp, is_integer, is_wide, sign, spread
from .working import precision


@lru_cache(maxsize=64)
def _residues(k: int, terms: int, bits: int) -> list[list[arb]]:
    """In row i and column j, the coefficient of s**i in the residue of gamma(z)**k exp(-(z + j) s) at z = -j."""
    ctx.cap = k + 1
    regular = [arb_series([1, 1]).gamma() ** k]
    for j in range(1, terms):
        regular.append(regular[-1] / arb_series([-j, 1]) ** k)
    return [[series[k - 1 - i] * (-1) ** i / factorial(i) for series in regular] for i in range(k)]


def _by_residues(k: int, s: Value, terms: int) -> Value:
    """The first residues of Mellin's integral, and Cauchy's estimate for the others.

    At a distance of 1/2 from -j, reflection gives |gamma(z)| <= pi / |gamma(1 - z)| <= 8 / (j - 1)!.
    """
    total, z, most = ZERO, exp(s), (arb(8) / factorial(terms - 1)) ** k
    if not 2 * abs(ball(z)) < terms**k:  # each estimate is then less than half the last
        return NAN
    for row in reversed(_residues(k, 1 << terms.bit_length(), ctx.prec)):
        kind = acb_poly if isinstance(z, acb) else arb_poly
        total = total * s + (z.polynomial(row[:terms]) if isinstance(z, Model) else kind(row[:terms])(z))  # type: ignore[attr-defined]
    if isinstance(s, Series):  # it is negative
        return total + exp(s * (terms - HALF)) * spread(most, most)
    return total + spread(most * (terms * ball(s).real + abs(ball(s)) / 2).upper().exp(), ball(s))


def _gumbel_convolution(order: fmpq, s: Value) -> Value:
    """With y = exp(s / k), g(s) is an integral of exp(-yw) over sums w of k numbers whose product is 1. So it
    decreases, and w >= k gives |g(s)| <= g(0) |exp(k - ky)| for Re y >= 1. It is a density in exp(s), so g(0) <= 1.
    """
    if not (is_integer(order) and order > 0):
        raise InputError("The number of copies in a GumbelConvolution must be a positive integer.")
    k, s = int(order.p), s if isinstance(s, Model) and not s.is_constant else ball(s)
    y = exp(s * (1 / order))
    if isinstance(s, Series):
        side = sign(s) if s.is_real else None
        return exp((ONE - y) * order) * UNIT if side == 1 else _by_residues(k, s, 1) if side == -1 else NAN
    is_near = abs(ball(y)) < (8 if is_wide(s) else 2**12 / k)
    if not (is_near or is_wide(s)) and ctx.prec > 2**12:  # the bound below was not enough at any lower precision
        raise UnableError("The convolution is needed too far out. Its series would take too long.")
    if (is_wide(s) or not is_near) and ball(s).real > 0 and abs(ball(s).imag) < k and ball(y).real > 1:
        return exp((ONE - y) * order) * spread(arb(1), ball(s))
    if not is_near:
        return NAN
    reach = float(abs(ball(y)).upper()) + 1e-99  # the largest term is about exp(k reach), and the sum its inverse
    wanted = (30 if is_wide(s) else ctx.prec) / k + reach + 3
    terms = next(j for j in count(int(2 * reach) + 2) if lgamma(j) - (j - 0.5) * log(reach) > wanted)
    with precision(ctx.prec + (1 << int(3 * k * reach + 32).bit_length())):
        if isinstance(s, arb) and s > 0:
            return _by_residues(k, s.lower(), terms).union(_by_residues(k, s.upper(), terms))
        return _by_residues(k, s, terms)


FUNCTIONS[GumbelConvolution] = _gumbel_convolution
