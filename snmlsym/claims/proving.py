"""Proofs of one relation on a whole region. Only `snmlsym.exact` is trusted, and no sample point proves anything."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import NamedTuple

import sympy as sp

from snmlsym.balls import compare
from snmlsym.claims.slopes import end_value, stays_above_zero
from snmlsym.claims.sums import NODES, advanced, as_unknowns, closed_forms
from snmlsym.errors import InputError, UnableError
from snmlsym.exact import (
    Region,
    Variable,
    is_analytic,
    is_infinite,
    is_zero,
    positive,
    remembered,
    require_analytic,
    roots,
    sign,
)
from snmlsym.exact.floats import seen_signs
from snmlsym.exact.functions import with_gammas_related

ALLOWED = {"=": {0}, "<": {1}, "≤": {0, 1}}  # the signs of right - left


class Link(NamedTuple):
    """`left relation right`."""

    left: sp.Expr
    relation: str
    right: sp.Expr

    def mapped(self, change: Callable[[sp.Expr], sp.Expr]) -> "Link":
        return Link(change(self.left), self.relation, change(self.right))

    def at(self, point: dict[sp.Symbol, sp.Expr]) -> "Link":
        return self.mapped(lambda side: side.xreplace(point))

    @property
    def sides(self) -> sp.Tuple:
        return sp.Tuple(self.left, self.right)

    def truth(self) -> bool | None:
        """Whether a link between two numbers holds, or None if that cannot be proved either way."""
        left, relation, right = self
        if self.sides.has(sp.nan, sp.zoo):
            raise InputError("A side has no value: it divides by zero, or takes the logarithm of zero.")
        if is_infinite(left) or is_infinite(right):
            for side in (left, right):  # the other side must be a number too
                if not is_infinite(side) and compare(side, side) is None:
                    return None
            sizes = [sp.sign(side) if is_infinite(side) else 0 for side in (left, right)]
            return sp.sign(sizes[1] - sizes[0]) in ALLOWED[relation]
        order = compare(right, left)
        if order is None and _directly(Link(left, "=", right), Region()):
            order = 0
        return None if order is None else order in ALLOWED[relation]


def prove(link: Link, region: Region) -> str | None:
    """How the link is proved for every point of the region, or None.

    >>> n, k = sp.symbols("n k", real=True)
    >>> prove(Link(sp.Sum(1 / k**2, (k, 1, n)), "≤", 2 - 1 / n), Region([Variable.integers(n, sp.S.One, sp.oo)]))
    'by induction on n'
    """
    if holds(link, region):
        return "as an identity" if link.relation == "=" else "by exact signs"
    if link.relation != "=" and any(all(holds(link, piece) for piece in pieces) for pieces in _cuts(link, region)):
        return "by exact signs"
    for variable in reversed(region):
        n = variable.symbol
        unbounded = variable.integer and variable.hi is sp.oo and not is_infinite(variable.lo)
        if unbounded and link.sides.has(n) and not any(n in other.outer for other in region):
            with suppress(UnableError):
                if method := _by_induction(link, variable, region):
                    return f"{method} {n.name}"
    return None


def _cuts(link: Link, region: Region) -> Iterator[list[Region]]:
    """The region in three pieces, for each point at which the gap between the sides may turn."""
    if link.sides.has(*NODES) or not all(is_analytic(side, region) for side in link.sides):
        return
    for position, variable in enumerate(region):
        x, outer = variable.symbol, Region(region[:position])
        with suppress(UnableError):
            for point in () if variable.integer else roots((link.right - link.left).diff(x), x, region):
                if point.free_symbols <= set(outer.symbols):
                    require_analytic(point, outer)
                    if positive(point - variable.lo, outer) and positive(variable.hi - point, outer):
                        before = variable._replace(hi=point, closed=(variable.closed[0], False))
                        after = variable._replace(lo=point, closed=(False, variable.closed[1]))
                        yield [region.replaced(piece) for piece in (before, Variable.point(x, point), after)]


@remembered
def holds(link: Link, region: Region, peeled: frozenset[sp.Symbol] = frozenset()) -> bool:
    """A direct proof. The closed ends of a range, where 0^0 and equality tend to occur, may be cases of their own."""
    region = region.around(link.sides)
    if not region:
        with suppress(InputError, UnableError):
            return link.mapped(lambda side: closed_forms(side, region)).truth() is True
        return False
    if _directly(link, region):
        return True
    variable = next((one for one in region if any(one.closed) and one.symbol not in peeled), None)
    if variable is None:
        return False
    symbol, lo, hi, closed, integer = variable
    ends = [{symbol: end} for end, attained in zip((lo, hi), closed, strict=True) if attained]
    rest = Variable.integers(symbol, lo + 1, hi - 1) if integer else Variable(symbol, lo, hi)
    return all(holds(link.at(end), region.without(symbol).substituted(end), peeled) for end in ends) and (
        variable.is_point or holds(link, region.replaced(rest), peeled | {symbol})
    )


def _directly(link: Link, region: Region) -> bool:
    with suppress(UnableError):
        sides, region = as_unknowns(link.sides, region)
        left, right = (require_analytic(side, region) for side in sides)
        for gap in _gaps(left, right, lambda side: sign(side, region) == {1}):
            gap = with_gammas_related(gap)
            if link.relation != "<" and is_zero(gap, region):
                return True
            if link.relation == "=" or -1 in seen_signs(gap, region):
                continue
            if gap.has(sp.gamma) and any(variable.integer for variable in region):
                # Induction does better than derivatives of Γ, so only the evident cases are taken here.
                return sign(gap, region, 0) <= ALLOWED[link.relation]
            if stays_above_zero(gap, region, link.relation == "<") or sign(gap, region) <= ALLOWED[link.relation]:
                return True
    return False


def _gaps(left: sp.Expr, right: sp.Expr, is_positive: Callable[[sp.Expr], bool]) -> Iterator[sp.Expr]:
    """Expressions with the sign of right - left, the more promising first."""
    multiplicative = not (left.is_Add or right.is_Add or left.has(sp.log, sp.Sum) or right.has(sp.log, sp.Sum))
    for logarithmic in (multiplicative, not multiplicative):
        if not logarithmic:
            yield right - left
        elif is_positive(left) and is_positive(right):
            yield sp.log(right) - sp.log(left)


def _by_induction(link: Link, variable: Variable, region: Region) -> str | None:
    """The gap between the sides starts with the right sign and never falls, or never rises and ends with it."""
    n, outer = variable.symbol, region.without(variable.symbol)
    if not all(holds(Link(side, "<", side + 1), region) for side in link.sides):  # both sides are finite
        return None
    for gap in _gaps(link.left, link.right, lambda side: holds(Link(sp.S.Zero, "<", side), region)):
        rise = _rise(gap, n, region)
        if holds(Link(sp.S.Zero, "=" if link.relation == "=" else "≤", rise), region):
            return "by induction on" if prove(link.at({n: variable.lo}), outer) else None
        if link.relation != "=" and not gap.has(*NODES) and holds(Link(rise, link.relation, sp.S.Zero), region):
            far = region.replaced(Variable(n, variable.lo + 1))
            end = end_value(require_analytic(gap, far), n, True, far)
            return "by descent to the limit in" if prove(Link(sp.S.Zero, "≤", end), outer) else None
    return None


def _rise(gap: sp.Expr, n: sp.Symbol, region: Region) -> sp.Expr:
    """gap(n + 1) - gap(n). Logarithms are paired off first, so that gamma functions cancel in their quotients."""
    terms = []
    for term in sp.Add.make_args(gap):
        scale, part = term.as_independent(n, as_Add=False)
        if isinstance(part, sp.log):
            quotient = with_gammas_related(advanced(part.args[0], n, region) / part.args[0])
            terms.append(scale * sp.log(quotient))
        else:
            terms.append(advanced(term, n, region) - term)
    return sp.Add(*terms)
