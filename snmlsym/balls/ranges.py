"""Sums, integrals and products: each goes to the method that fits it."""

from contextlib import suppress
from functools import lru_cache
from typing import Any

import sympy as sp
from flint import arb, ctx, fmpq

from ..errors import InputError, LimitError, UnableError
from .diagonals import is_coupled, nested_sum
from .nodes import CertifiedIntegral, CertifiedSum, Peak
from .orthants import orthant_integral
from .parts import BINDERS, NESTED, divergence, flattened, integer_end, leading_term, outermost, parts_of
from .planes import double_integral
from .programs import RULES, Exact, Point, evaluate, formula, symbols_of
from .quadrature import GUARD, NestedRangeError, Quadrature, direct_sum
from .series import Series, definite
from .values import NAN, ONE, UNIT, Model, Value, ball, exp, multiply, sign
from .vouched import Normalizer
from .working import precision

DIRECT_TERMS = 1000


def _total(node: sp.Expr, point: Point) -> Value:
    side, parts = parts_of(node, point)
    if (
        len(parts) == 1
        and parts[0].discrete
        and parts[0].high is not None
        and parts[0].high - parts[0].low <= DIRECT_TERMS
    ):
        return direct_sum(parts[0].f, int(parts[0].low.p), int(parts[0].high.p)) * fmpq(side)
    if any(isinstance(value, Series) for value in point.values()):
        _, f, x, a, b = outermost(node)
        if isinstance(node, sp.Sum) or a in (sp.oo, -sp.oo) or b in (sp.oo, -sp.oo):
            raise NestedRangeError(NESTED)
        low, length = evaluate(a, point, True), evaluate(b - a, point, True)
        hull = evaluate(f, {**point, x: low + length * UNIT}, True)
        return (Series(hull.horizon, definite(hull.terms)) if isinstance(hull, Series) else ball(hull)) * length
    if any(isinstance(value, Model) for value in point.values()):
        return _total(
            node, {symbol: ball(value) if isinstance(value, Model) else value for symbol, value in point.items()}
        )
    for part in parts.copy():
        term = leading_term(part.f) if part.high is None else None
        if divergence(term):
            raise InputError("The value is not finite: a sum or integral in it diverges.")
        if term and term[0].factors.get(0) == -1 and term[0].levels:
            parts.remove(part)
            parts += flattened(part)
    balls = [ball(value) for value in point.values()]
    like = sum(balls, arb(0))
    if all(isinstance(b, arb) and b.rad() * 2**GUARD < 2 ** (GUARD // 2) * (1 + abs(b)) for b in balls):
        # An inner node works a little harder, so that the outer one does not take its error for cancellation.
        return Quadrature(ctx.prec - GUARD + 16 * bool(point), like).total(parts) * side
    return Quadrature(None, like).total(parts) * side


def _over_orthant(f: sp.Expr, outer: tuple[sp.Symbol, ...] = ()) -> Value | None:
    """Nested integrals as a whole, if each runs over (0, oo)."""
    rest, nested = f.as_independent(sp.Integral, as_Add=False)
    if not isinstance(nested, sp.Integral):
        return orthant_integral(f, outer) if len(outer) > 1 and not f.has(*BINDERS) else None
    outside, g, x, *ends = outermost(nested)
    return _over_orthant(rest * outside * g, (*outer, x)) if ends == [0, sp.oo] and x not in outer else None


def _nested(node: sp.Expr) -> tuple[sp.Expr, list[list[sp.Expr]]]:
    """The term and the limits, outermost first, of sums inside a sum or of integrals inside an integral. There are no
    limits if the term holds other binders."""
    kind, (_, f, *outer) = sp.Sum if isinstance(node, sp.Sum) else sp.Integral, outermost(node)
    rest, nested = f.as_independent(kind, as_Add=False)
    if not isinstance(nested, kind):
        return f, [] if sp.Tuple(f, *outer).has(*BINDERS) else [outer]
    (g, inner), rest = _nested(nested), rest * outermost(nested)[0]
    is_plain = inner and not sp.Tuple(rest, *outer).has(*BINDERS) and all(x != outer[0] for x, _, _ in inner)
    return rest * g, [outer, *inner] if is_plain else []


def _closed_total(node: sp.Expr) -> Value:
    """One variable at a time where that can work, and otherwise all as a whole."""
    f, limits = _nested(node)
    if isinstance(node, sp.Sum) and is_coupled(f, limits):
        return nested_sum(f, limits)
    if isinstance(node, sp.Integral) and (value := _over_orthant(node)) is not None:
        return value
    try:
        return _total(node, {})
    except UnableError:
        if isinstance(node, sp.Sum) or len(limits) != 2:
            raise
    return double_integral(f, limits[1], limits[0])


def _sum_or_integral(node: sp.Expr, point: Point, exact: bool) -> Value:
    point = {symbol: point[symbol] for symbol in symbols_of(node)}
    known = {symbol: formula(value) for symbol, value in point.items() if isinstance(value, fmpq | Exact)}
    outside, f, x, a, b = outermost(node)
    if known and (isinstance(node, sp.Integral) or node.has(sp.oo, -sp.oo)):  # exact numbers may cancel or mark a kink
        return evaluate(node.subs(known), point, exact)
    if outside != 1:
        rest = (CertifiedSum if isinstance(node, sp.Sum) else CertifiedIntegral)(f, (x, a, b))
        return evaluate(outside, point, exact) * (evaluate(rest, point, exact) if outermost(rest)[0] == 1 else NAN)
    if point:
        return _total(node, point)
    found = _totals(node)
    # A quadrature often overshoots its goal, and what was found for more digits serves for fewer.
    for bits, value in found.items():
        if isinstance(value, UnableError):
            if bits == ctx.prec:
                raise type(value)(*value.args)
        elif bits >= ctx.prec or ball(value).rel_accuracy_bits() >= ctx.prec - GUARD:
            return value
    try:
        return found.setdefault(ctx.prec, _closed_total(node))
    except UnableError as error:
        found[ctx.prec] = type(error)(*error.args)  # without its traceback
        raise


@lru_cache(maxsize=1024)
def _totals(node: sp.Expr) -> dict[int, Value | UnableError]:
    """The enclosures of a closed sum or integral so far, and the failures, by working precision."""
    return {}


def _product(node: sp.Product, point: Point, exact: bool) -> Value:
    _, f, x, a, b = outermost(node)
    low, high = integer_end(a, point), integer_end(b, point)
    if low is not None and high is not None and 0 <= high - low + 1 <= 20 * DIRECT_TERMS:
        product = ONE
        for k in range(int(low.p), int(high.p) + 1):
            product = multiply(product, evaluate(f, {**point, x: fmpq(k)}, exact))
            product = arb(product) if isinstance(product, fmpq) and product.height_bits() > 4096 else product
        return product
    try:
        return exp(evaluate(sp.Sum(sp.log(f, evaluate=False), (x, a, b)), point, exact))
    except LimitError:
        raise
    except InputError:
        raise UnableError("A long product needs positive factors whose logarithms have a finite sum.") from None


RULES.update({sp.Sum: _sum_or_integral, sp.Integral: _sum_or_integral, sp.Product: _product})


def diverges(node: Any) -> bool:
    """Whether a sum or integral is proved infinite: at some end its term has one sign and is too large, and no end
    is found to pull the other way.

    >>> x = sp.Symbol("x")
    >>> diverges(sp.Sum(x**x * sp.exp(-x) / sp.factorial(x), (x, 0, sp.oo)))
    True
    """
    if not isinstance(node, sp.Sum | sp.Integral) or node.free_symbols:
        return False
    with precision(24 + GUARD), suppress(UnableError, InputError):
        signs = {divergence(leading_term(part.f)) for part in parts_of(node, {})[1] if part.high is None} - {0}
        return len(signs) == 1 and bool(sign(evaluate(outermost(node)[0], {})))
    return False


def is_dear(expr: sp.Expr) -> bool:
    """Whether each digit takes long: it holds a `Peak` or `Normalizer`, or a double integral that does not separate."""
    return expr.has(Peak, Normalizer) or any(outermost(node)[1].has(sp.Integral) for node in expr.atoms(sp.Integral))
