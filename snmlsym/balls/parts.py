"""Cut a sum or integral into parts. Every infinite or singular end is moved to infinity, where series bound it."""

from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache

import sympy as sp
from flint import acb, arb, ctx, fmpq

from ..errors import InputError, UnableError
from .discs import Disc
from .monomials import Unknown, growth, is_summable
from .nodes import Peak, uncompared
from .pieces import Piece, inside, order, pieces
from .programs import Point, evaluate, formula, rational
from .quadrature import GUARD, Function, NestedRangeError, Part, attempt, expansion
from .series import Term
from .values import ONE, UNIT, ZERO, Value, ball, exp, is_integer, sign, spread

MOST_POWER, MOST_OFFSET = 10**7, 1000
NESTED = "An inner sum or infinite range cannot be bounded towards an outer infinite end."
_INTEGRATED = (
    "With a normalizer that is left as an integral, this needs at least one given outcome, and one parameter that "
    "runs over all values for which that integral converges."
)
BINDERS = sp.Sum, sp.Integral, sp.Product, Peak


def highest_power(f: sp.Expr, x: sp.Symbol) -> sp.Expr:
    """The size of the largest number in an exponent of a function of x, to which SymPy would raise any factor."""
    return max((abs(part.exp.as_coeff_Add()[0]) for part in f.atoms(sp.Pow) if part.base.has(x)), default=sp.S.Zero)


def _substitute(f: sp.Expr, x: sp.Symbol, value: sp.Expr) -> sp.Expr:
    return f.subs(x, value) if f.has(*BINDERS, sp.Derivative) else f.xreplace({x: value})


def _exact(f: sp.Expr) -> sp.Expr:
    return f.xreplace({number: formula(rational(number)) for number in f.atoms(sp.Float)})


def _function(f: sp.Expr, u: sp.Symbol, point: Point) -> Function:
    return (lambda z, exact=False: evaluate(f, {**point, u: z}, exact)) if point else _closed_function(f, u)


@lru_cache(maxsize=1024)
def _closed_function(f: sp.Expr, u: sp.Symbol) -> Function:
    """One object for each function, so that what is known of it can be remembered."""
    return lambda z, exact=False: evaluate(f, {u: z}, exact)


@lru_cache(maxsize=1024)
def outermost(node: sp.Expr) -> tuple[sp.Expr, sp.Expr, sp.Symbol, sp.Expr, sp.Expr]:
    """A factor free of the outermost variable, the rest of the term, that variable and its limits."""
    *inner, limits = node.limits
    if len(limits) != 3:
        raise InputError("An indefinite integral has no value. Give its limits.")
    f, (x, a, b) = _exact(uncompared(node.function)), map(_exact, limits)
    if inner:
        f = node.func(f, *inner)
    if isinstance(node, sp.Product):
        return sp.S.One, f, x, a, b
    factors = [
        (sp.exp(t) for t in g.args[0].as_independent(x, as_Add=True)) if g.func is sp.exp else [g]
        for g in sp.Mul.make_args(f)
    ]
    outside, within = sp.sift((g for group in factors for g in group), lambda g: x not in g.free_symbols, binary=True)
    return sp.Mul(*outside), sp.Mul(*within), x, a, b


def leading_term(f: Function) -> Term | None:
    """The leading term of f at infinity, with a coefficient of known sign if one is found."""
    found = None
    for start, terms in (2**8, 4), (2**32, 6), (arb(2) ** 2**20, 10), (arb(2) ** 2**50, 4):  # the last for long samples
        if (series := expansion(f, start, terms)) is not None:
            found = series.terms[0] if series.terms else series.leading()
            if sign(found[1]) is not None or growth(found[0]) < 0 and is_summable(found[0]):
                break
    return found


def divergence(term: Term | None) -> int:
    """The sign of the infinite sum or integral of a function with that leading term; 0 if it is not proved infinite."""
    return 0 if term is None or isinstance(term[1], acb) or is_summable(term[0]) else sign(term[1]) or 0


def _is_regular(f: Function, end: int) -> bool:
    """Whether f looks analytic at an end of [0, 1]. It only chooses the method."""
    centre, radius = arb(abs(end - 2**-41)), arb(0, 2**-40)
    probes = acb(centre + radius, radius), *(Disc.around(centre, radius.rad(), degree) for degree in (2, 8))
    return any(ball(attempt(f, z)).is_finite() for z in probes)


@lru_cache(maxsize=1024)
def _mapped(f: sp.Expr, x: sp.Symbol, origin: sp.Expr, scale: sp.Expr, exponent: int) -> tuple[sp.Expr, sp.Symbol]:
    """f dx, up to orientation, in terms of u for x = origin + scale u**exponent."""
    if highest_power(f, x) > MOST_POWER and abs(scale) != 1:
        raise UnableError(f"An integrand holds a power above {MOST_POWER:,}, which is too steep to integrate.")
    u = sp.Dummy("u", positive=True)
    return _substitute(f, x, origin + scale * u**exponent) * u ** (exponent - 1), u


def _integral_parts(piece: Piece, x: sp.Symbol, point: Point) -> Iterator[Part]:
    """Parts over [0, 1] and [1, oo) that add up to the integral over a piece."""

    def part(origin: sp.Expr, scale: sp.Expr, exponent: int, weight: sp.Expr) -> Function:
        g, u = _mapped(f, x, origin, scale, exponent)
        return _function(g * weight, u, point)

    f, a, b = piece
    if a is -sp.oo or b is sp.oo:
        inner = (outermost(g) for g in sp.Mul.make_args(f) if isinstance(g, sp.Integral))
        if any(x in g.free_symbols and {sp.oo, -sp.oo} & set(ends) for _, g, _, *ends in inner):
            raise NestedRangeError(NESTED)  # the series would be slow to find this out
        middle, side = inside(a, b), 1 if b is sp.oo else -1
        yield Part(part(middle - side, sp.Integer(side), 1, sp.S.One), ONE, None, False)
        yield from _integral_parts((f, a, middle) if b is sp.oo else (f, middle, b), x, point)
        return
    whole = part(a, b - a, 1, b - a)
    singular = [end for k, end in enumerate((a, b)) if not _is_regular(whole, k)]
    if not singular:
        yield Part(whole, ZERO, ONE, False)
    for end in singular:
        width = (b - a) / len(singular)
        inward = width if end is a else -width
        tail = part(end, inward, -1, width)
        # A switch that was not cut away may lie at the end. No series holds there, but bisection closes in on it.
        plain = part(end, inward, 1, width) if f.has(sp.Piecewise) else None
        if plain and ball(attempt(plain, UNIT / 2**40)).is_finite() and not leading_term(tail):
            yield Part(plain, ZERO, ONE, False)
        else:
            yield Part(tail, ONE, None, False)


def _sum_parts(f: sp.Expr, x: sp.Symbol, low: fmpq | None, high: fmpq | None, point: Point) -> Iterator[Part]:
    """Parts that add up to the sum over low <= x <= high, where None is infinite."""
    k = sp.Dummy("k", integer=True, nonnegative=True)
    if low is None:
        yield from _sum_parts(_substitute(f, x, -k if high is None else formula(high) - k), k, ZERO, None, point)
        if high is None:
            yield from _sum_parts(f, x, ONE, None, point)
    elif high is None and any(p.base.is_negative and p.exp.has(x) for p in f.atoms(sp.Pow)):
        # The signs alternate. Terms may be paired if they tend to 0.
        pair = [_substitute(f, x, formula(low) + 2 * k + j) for j in (0, 1)]
        pair = [
            g.replace(lambda p: p.is_Pow and p.base.is_negative and p.exp.is_even, lambda p: (-p.base) ** p.exp)
            for g in pair
        ]
        pair = [
            g.replace(lambda p: p.is_Pow and p.base.is_negative and p.exp.is_odd, lambda p: -((-p.base) ** p.exp))
            for g in pair
        ]
        term = leading_term(_function(pair[0], k, point))
        if term is None or growth(term[0]) >= 0 and sign(term[1]) != 0:
            raise UnableError("The terms of an alternating sum were not proved to tend to 0.")
        yield Part(_function(pair[0] + pair[1], k, point), ZERO, None, True)
    elif high is None and (offset := _offset(f, x)) > MOST_OFFSET:
        shifted = sp.Dummy("k", integer=True)  # it may start below 0
        yield from _sum_parts(_substitute(f, x, shifted - offset), shifted, low + int(offset), None, point)
    else:
        far = _function(_without_poles(f, x), x, point) if f.has(sp.polygamma) else None
        yield Part(_function(f, x, point), low, None if high is None else high + 1, True, far=far)


def _offset(f: sp.Expr, x: sp.Symbol) -> sp.Expr:
    """The least whole c of the linear parts a (x + c), where a bare x has 0. Series in 1 / (x + c) start far sooner."""
    lines = {g: g.as_independent(x, as_Add=True) for g in f.atoms(sp.Add) if g.has(x)}
    ratios = {g: rest / (term / x) for g, (rest, term) in lines.items() if rest.is_Rational and (term / x).is_Rational}
    is_bare = f.xreplace({g: sp.Dummy() for g in ratios}).has(x)
    return sp.S.Zero if is_bare else sp.floor(min(ratios.values(), default=0))


def integer_end(end: sp.Expr, point: Point) -> fmpq | None:
    if end in (sp.oo, -sp.oo):
        return None
    if not is_integer(value := evaluate(end, point)):
        raise UnableError("The limits of a sum or product must be integers.")
    return value


def _folded(f: sp.Expr, x: sp.Symbol, a: sp.Expr, b: sp.Expr) -> tuple[sp.Expr, sp.Symbol, sp.Expr, sp.Expr]:
    """The same integral over half the range, if the integrand is its own mirror image."""
    middle = sp.S.Zero if a == -b else (a + b) / 2
    return (2 * f, x, middle, b) if middle.is_finite and _substitute(f, x, 2 * middle - x) == f else (f, x, a, b)


@lru_cache(maxsize=1024)
def _real(x: sp.Symbol) -> sp.Symbol:
    return sp.Dummy("y", real=True)


def parts_of(node: sp.Expr, point: Point) -> tuple[int, list[Part]]:
    """A sign, and parts whose total is the node without its outside factor."""
    _, f, x, a, b = outermost(node)
    if isinstance(node, sp.Sum):
        low, high = integer_end(a, point), integer_end(b, point)
        if a is sp.oo or b is -sp.oo:
            raise InputError("A sum must run upward to an infinite limit.")
        if low is not None and high is not None and high < low - 1:  # Karr's convention, as in SymPy
            return -1, list(_sum_parts(f, x, high + 1, low - 1, point))
        return 1, list(_sum_parts(f, x, low, high, point))
    if any({x, *g.variables} <= peak.free_symbols for g in f.atoms(sp.Integral) for peak in g.atoms(Peak)):
        raise UnableError("A double integral of a maximum that has no formula is out of reach.")
    if any(x in peak.free_symbols and peak.has(sp.Integral) for peak in f.atoms(Peak)):
        raise UnableError(_INTEGRATED)
    if a.free_symbols or b.free_symbols:
        side, cut = (-1, [(f, b, a)]) if a is sp.oo or b is -sp.oo else (1, [(f, a, b)])
    else:
        side, y = order(b, a), _real(x)
        cut, x = pieces(*_folded(_substitute(f, x, y), y, *(a, b)[::side])) if side else [], y
    return side, [part for piece in cut for part in _integral_parts(piece, x, point)]


def _without_poles(f: sp.Expr, x: sp.Symbol) -> sp.Expr:
    """With log x or 0 for each polygamma(j, x + c), plus any number up to 1. From x = 2**20 on, 64 / x will do."""
    nodes = (g for g in f.atoms(sp.polygamma) if g.args[0] in range(9) and g.args[1] - x in range(-60, 61))
    return f.xreplace({g: (0 if g.args[0] else sp.log(x)) + Unknown(spread(arb(1), acb(0))) for g in nodes})


def flattened(part: Part) -> list[Part]:
    """A tail like 1/(x log(x)**2) in terms of log x, where it decays like a power. A sum from some n on is the
    integral of its term at floor(x), which lies within 1 / n of x by ratio.

    Polygamma functions have poles off the axis of log x. The bounds are for a function without them, from which the
    term differs by at most 128 / n times the bound (Schwarz's lemma), both at the nodes and between them.
    """
    lag = 256 if part.far else 2
    bits = max(ctx.prec - GUARD + 4 + lag.bit_length(), 20 * bool(part.far), part.low.p.bit_length())
    n, start = (fmpq(2) ** bits, fmpq(2 * bits // 3)) if part.discrete else (ONE, ZERO)

    def f(v: Value, exact: bool = False) -> Value:
        x = exp(v - start) * n
        is_complex = isinstance(v, Disc | acb)
        return (is_complex and part.far or part.f)(x - UNIT if part.discrete else x, exact) * x

    flat = Part(f, start, None, False, is_flat=True)
    if not part.discrete:
        return [flat]
    is_smooth = ball(attempt(f, Disc.around(arb(8 * start), arb(start)))).is_finite()  # or cancellation defeats it
    return [replace(part, high=n), replace(flat, lag=lag / n)] if is_smooth else [part]
