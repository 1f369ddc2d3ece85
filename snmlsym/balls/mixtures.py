"""The digits of a `Normalizer`, with no integration over the outcomes.

If Σ c L(θ) over some nodes θ is close to the maximum of L for every sample, the normalizer is close to Σ c w(θ).
Both depend on the sample through its mean statistic alone, so the closeness is checked along one line.
"""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache, partial, reduce
from itertools import pairwise
from math import ceil, inf, log2

import sympy as sp
from flint import arb, arb_poly, arb_series, ctx, fmpq
from sympy.core.function import AppliedUndef

from ..errors import InputError, UnableError
from .curves import LOST, Curve, Member, number
from .discs import Disc
from .fits import Terms, fit
from .nodes import Peak, has_nested_ranges
from .programs import RULES, Exact, Point, evaluate, formula, symbols_of
from .quadrature import GUARD, magnitude
from .values import NAN, ZERO, Value, sign, spread
from .vouched import Normalizer
from .working import precision

FEW_BITS, MOST_BITS = 28, 112
SPARE_BITS = 10  # for adding up the errors of all cells, and for the bounds beyond them
EFFORTS = 1, 1.4, 2, 2.8
MOST_DEGREE, MOST_SPLITS = 400, 8
INEXACT = "In this family, NML several steps ahead needs each outcome as one exact number."
Kind = Callable[[sp.Tuple], Curve]  # makes the curve of a node's data


def _mixed(curve: Curve, goal: int, effort: float) -> arb:
    cuts, terms = fit(curve, goal, effort)
    first, last = cuts[0].member, cuts[-1].member
    places = (number(curve.ends[0]), *(cut.member.theta for cut in cuts), number(curve.ends[1]))
    is_ordered = all(a < b for a, b in pairwise(places)) and all(first.theta <= n.theta <= last.theta for _, n in terms)
    if {sign(end.mean - curve.mean) for end in (first, last)} != {-1, 1} or not is_ordered:
        raise UnableError(LOST)
    errors = [
        _error(curve, terms, one.member, other.member, int(max(one.need, other.need)))
        for one, other in pairwise(cuts)
        if curve.is_reached(one.member, other.member)
    ]
    errors += [_beyond(curve, terms, *side) for side in zip((first, last), curve.ends, strict=True)]
    value = sum((share * curve.mass(node) for share, node in terms), arb(0))
    return value + spread(sum(errors, arb(0)), value) - curve.lost()


def _expansion(curve: Curve, terms: Terms, unit: Member, centre: arb, reach: arb, need: int) -> tuple[arb_poly, arb]:
    """The Taylor polynomial of Σ c L / L(unit) in the mean, and a bound on the rest within `reach` of the centre."""
    ctx.cap, total, error, small = MOST_DEGREE, arb_poly(), arb(0), arb(2) ** -(need + 12)
    for share, node in terms:
        height, slope = share * curve.ratio(node, unit, centre), (node.natural - unit.natural) * curve.length
        rise = (abs(slope) * reach).upper()
        rest, degree = abs(height) * rise.exp(), 0
        while rest > small and degree < MOST_DEGREE:
            rest, degree = rest * rise**8 / arb(degree + 1).rising(8), degree + 8
        if degree:
            total += arb_poly(arb_series([0, slope], prec=degree).exp().coeffs()) * height
        error += rest
    return total, error


def _error(curve: Curve, terms: Terms, unit: Member, other: Member, need: int) -> arb:
    """A bound on the error from the samples with their estimate between two members."""
    centre = ((unit.mean + other.mean) / 2).mid()
    reach = abs(unit.mean - centre).max(abs(other.mean - centre))
    mixture, rest = _expansion(curve, terms, unit, centre, reach, need)
    majorant = arb_poly(list(map(abs, mixture.coeffs())))

    def miss(middle: arb, half: arb, splits: int) -> arb:
        """Of |max L - Σ c L| / L(unit). A function that is at most M on Bernstein's ellipse of size 3 is within
        2M / 3**d of its interpolant at d + 1 Chebyshev points, which Lebesgue's constant bounds."""
        disc = Disc.around(middle, half * 5 / 3)
        wide = Member(*(disc * ZERO + part for part in curve.member(disc)))
        most = curve.ratio(wide, unit, wide.mean).bound() + majorant((wide.mean - centre).bound().upper())
        if (degree := (max(magnitude(most), 0) + need + 8) / log2(3)) > MOST_DEGREE:
            if not splits:
                raise UnableError("The largest likelihood could not be bounded between two of its estimates.")
            return reduce(arb.max, (miss(middle + side * half / 2, half / 2, splits - 1) for side in (-1, 1)))
        degree = ceil(degree)
        points = (curve.member(middle + half * arb.cos_pi_fmpq(fmpq(k, degree))) for k in range(degree + 1))
        misses = (abs(curve.ratio(best, unit, best.mean) - mixture(best.mean - centre)) for best in points)
        return reduce(arb.max, misses) * (1 + arb(degree + 1).log() * 2 / arb.pi()) + 2 * most / 3**degree

    return (miss((unit.theta + other.theta) / 2, (other.theta - unit.theta) / 2, MOST_SPLITS) + rest) * curve.mass(unit)


def _beyond(curve: Curve, terms: Terms, last: Member, end: sp.Expr) -> arb:
    """The error from samples with their estimate beyond the last node, which is beyond that of the prefix.

    There each L(node) / L(last) falls. The maximum is at most L(last) plus the rise of L.
    """
    if curve.side(last):
        return arb(0)
    mixed = sum((abs(share) * curve.ratio(node, last, last.mean) for share, node in terms), arb(0))
    return (mixed + 1) * curve.mass(last) + curve.rise(last, end)


@dataclass
class _Progress:
    """The narrowest ball so far. Each attempt is dear, so none is repeated."""

    curve: Callable[[], Curve]
    best: arb = NAN
    missed: float = inf  # the least goal that was not reached
    obstacle: str = "No mixture was found that bounds the NML normalizer."

    def reaches(self, goal: int) -> bool:
        for effort in EFFORTS:
            if self.best.rel_accuracy_bits() >= goal - 3 or goal >= self.missed:
                break
            try:
                wanted = goal + round(SPARE_BITS * effort)
                with precision(int(wanted * (2 + effort)) + GUARD):
                    found = _mixed(self.curve(), wanted, effort)
                self.best = max(self.best, found, key=arb.rel_accuracy_bits)
            except (UnableError, InputError) as error:
                self.obstacle = str(error)
                break
        if not (is_reached := self.best.rel_accuracy_bits() >= goal - 3):
            self.missed = min(self.missed, goal)
        return is_reached


@lru_cache(maxsize=256)
def _progress(kind: Kind, data: sp.Tuple) -> _Progress:
    return _Progress(partial(kind, data))


def _narrowest(kind: Kind, data: sp.Tuple, goal: int) -> arb:
    """A ball with about that many bits, or the best that is found. A first few show whether there is a bound."""
    known = _progress(kind, data)
    if known.reaches(min(goal, FEW_BITS)):
        known.reaches(goal)
    if not known.best.is_finite():
        raise UnableError(known.obstacle)
    return known.best


def is_mixed(data: sp.Tuple, goal: int) -> bool:
    """Whether a mixture gives that many bits."""
    return _progress(Curve, data).reaches(goal)


def filled_in(data: sp.Tuple, point: Point) -> sp.Tuple | None:
    """A node's data at a point of exact numbers. None at any other point."""
    if all(isinstance(point[symbol], fmpq | Exact) for symbol in symbols_of(data)):
        return data.xreplace({symbol: formula(point[symbol]) for symbol in symbols_of(data)})
    return None


def by_value_or_mixture(rough: Kind, fine: Kind, node: Normalizer, point: Point, exact: bool) -> Value:
    """A mixture is quicker. The value may give more digits, but nested integrals of a `Peak` are slow to fail."""
    value, carrier, symbolic = node.args
    if (data := filled_in(symbolic, point)) is None:
        return evaluate(value, point, exact)
    goal = ctx.prec - GUARD
    is_enough = goal <= FEW_BITS and _progress(rough, data).reaches(goal)
    if not (
        is_enough or value.has(AppliedUndef) or value.has(sp.Integral) and value.has(Peak) and has_nested_ranges(value)
    ):
        with suppress(UnableError):
            return evaluate(value, point, exact)
    return evaluate(carrier, point) * _narrowest(rough if goal <= FEW_BITS else fine, data, min(goal, MOST_BITS))


RULES[Normalizer] = partial(by_value_or_mixture, Curve, Curve)
