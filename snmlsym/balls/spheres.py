"""The digits of a `SphereNormalizer`.

The largest likelihood is analytic in the squared length q of the sum of all outcomes, and the moments of q are known.
So one polynomial in q gives the normalizer.
"""

from bisect import bisect
from collections.abc import Iterator
from functools import lru_cache, partial
from itertools import groupby
from math import ceil, log2

import sympy as sp
from flint import acb, arb, arb_poly, arb_series, ctx, fmpq, fmpz_poly

from ..errors import UnableError
from .betas import Beta
from .confluent import beta_tangents, by_method
from .programs import RULES, constant
from .quadrature import GUARD, magnitude, octaves
from .rules import Panel
from .tangents import Tangent
from .values import NAN, ball, spread
from .vouched import SphereNormalizer
from .working import precision

MOST_DEGREE = 6000
SHARE = 0.25  # of its radius that each tangent serves, so that the discs leave room for an ellipse
_TOO_SHARP = "The prefix is too short or too concentrated for this horizon and these digits. Give more outcomes."


def _ellipse(pieces: list[tuple[Tangent[Beta], arb]], length: int, squares: Panel) -> tuple[arb, arb]:
    """The size of an ellipse around those values of q on which M is analytic, and a bound on M there."""
    (middle, half), discs, cuts, most = squares.span, [], [], arb(0)
    for tangent, end in pieces:
        centre, radius, draw = abs(2 * tangent.centre - length), 2 * tangent.radius, tangent.draw
        discs.append((centre**2, radius * radius.max(2 * centre - radius)))  # M is even in R
        cuts.append((2 * end - length) ** 2)
        most = most.max(
            draw.likelihood(tangent.centre, length) * (abs(draw.tilt) * tangent.radius + tangent.rise).exp()
        )

    def is_covered(size: arb) -> bool:
        major, minor = ((size + side / size) * half / 2 for side in (1, -1))
        ends = [middle - major, *cuts[:-1], middle + major]
        for (centre, radius), left, right in zip(discs, ends, ends[1:], strict=False):
            nearest = (left - middle).max(middle - right).max(0) / major
            if not abs(left - centre).max(abs(right - centre)) ** 2 + minor**2 * (1 - nearest**2) < radius**2:
                return False
        return True

    for size in (1 + arb(2) ** fmpq(k, 8) for k in range(40, -64, -1)):
        if is_covered(size):
            return size, most
    raise UnableError(_TOO_SHARP)


def _largest(pieces: list[tuple[Tangent[Beta], arb]], sums: list[arb], small: arb) -> Iterator[arb]:
    """M at rising sums, with about that error."""
    ends = [end.mid() for _, end in pieces[:-1]]
    for index, group in groupby(sums, lambda total: bisect(ends, total.mid())):
        tangent, places = pieces[index][0], list(group)
        middle, half = tangent.centre.mid(), (tangent.radius * SHARE * 1.01).mid()
        lines = [tangent.draw.likelihood(total, tangent.length) for total in places]
        poly, error = tangent.ratio(middle, half, octaves(sum(lines) / small))
        for total, line in zip(places, lines, strict=True):
            yield line * (poly(y := (total - middle) / half) + spread(error if abs(y) <= 1 else NAN, y))


def _moments(dimension: int, square: sp.Expr, steps: int, count: int) -> list[arb]:
    """Of q. The mean of exp(t · sum) over the directions of t is a series in q, and a product over the outcomes."""
    ctx.cap, weights, first = count, [arb(1)], ball(constant(square))
    for j in range(1, count):
        weights.append(weights[-1] * fmpq(j * (dimension + 2 * j - 2), 2))
    prefix, step = (arb_series([q**j / w for j, w in enumerate(weights)], prec=count) for q in (first, arb(1)))
    for digit in f"{steps:b}"[::-1]:  # the terms are positive, so products lose no digits
        prefix, step = prefix * step if digit == "1" else prefix, step * step
    return [prefix[j] * w for j, w in enumerate(weights)]


@lru_cache(maxsize=256)
def _normalizer(data: sp.Tuple, goal: int) -> arb:
    dimension, square, given, length = int(data[0]), data[1], int(data[2]), int(data[3])
    flat = Beta(shape := fmpq(dimension - 1, 2), shape, arb(0))
    resultant = ball(constant(square)).nonnegative_part().sqrt()
    low, high = ((resultant + side * (length - given)).max(0) ** 2 * 2**40 for side in (-1, 1))
    ends = max(low.lower().floor().fmpz(), 0), high.upper().ceil().fmpz()
    squares = Panel(fmpq(ends[0], 2**40), fmpq(ends[1], 2**40), False)
    if not squares.high < length**2:
        raise UnableError(_TOO_SHARP)

    def along(square: arb) -> arb:
        """Along an axis the outcomes have a beta distribution. This is the sum of those that gives the same M."""
        return (square.nonnegative_part().sqrt() + length) / 2

    pieces = list(beta_tangents(flat, length, along(arb(squares.low)), along(arb(squares.high)), goal, SHARE))
    size, most = _ellipse(pieces, length, squares)
    draws, total = (tangent.draw for tangent, _ in pieces), (resultant + given) / 2
    least = max((draw.likelihood(total, given) for draw in draws), key=arb.mid)  # of the prefix, and so of the value
    bits = goal + int(magnitude(most / (size - 1) / least)) + 6
    if (degree := ceil(bits / log2(size))) > MOST_DEGREE:
        raise UnableError(_TOO_SHARP)
    (middle, half), degree = squares.span, max(degree, 2)
    with precision(bits + GUARD):
        places = (middle + half * arb.cos_pi_fmpq(fmpq(k, degree)) for k in range(degree + 1))
        values = list(_largest(pieces, list(map(along, places))[::-1], most / 2 ** (bits + 12)))[::-1]
        terms = [c.real / degree for c in acb.dft([*values, *values[-2:0:-1]])[: degree + 1]]
        terms[0], terms[-1] = terms[0] / 2, terms[-1] / 2
        unit = (most / arb(2) ** (bits + 16)).mid()
        wholes = [(c / unit).mid().floor().fmpz() for c in terms]
        error = sum(abs(c - whole * unit) for c, whole in zip(terms, wholes, strict=True))
    with precision(bits + GUARD + degree * (int(4 * squares.high / half).bit_length() + 1)):
        powers = _in_powers(wholes, squares, _moments(dimension, square, length - given, degree + 1))
    return powers * unit + spread(error + 4 * most / size**degree / (size - 1), unit)


def _in_powers(terms: list[int], panel: Panel, moments: list[arb]) -> arb:
    """The mean of a Chebyshev series on the panel, from the means of the powers."""
    now, last = fmpz_poly(), fmpz_poly()
    for term in terms[:0:-1]:  # Clenshaw's recurrence, which is exact here
        now, last = 2 * now.left_shift(1) - last + term, now
    middle, half = panel.span
    poly = arb_poly(now.left_shift(1) - last + terms[0])(arb_poly([-middle / half, 1 / half]))
    return sum(map(arb.__mul__, poly.coeffs(), moments), arb(0))


RULES[SphereNormalizer] = partial(by_method, _normalizer)
