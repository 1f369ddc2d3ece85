"""Cut a range of integration at the kinks and singular points of the integrand."""

from collections.abc import Iterator
from functools import cmp_to_key
from itertools import pairwise

import sympy as sp

from ..errors import InputError, UnableError
from .brackets import stretches
from .programs import constant, normal
from .values import ball, sign

Piece = tuple[sp.Expr, sp.Expr, sp.Expr]  # an integrand and its ends


def order(a: sp.Expr, b: sp.Expr) -> int:
    """The sign of a - b, for constants that may be infinite."""
    if a == b:
        return 0
    if a is sp.oo or b is -sp.oo or a is -sp.oo or b is sp.oo:
        return 1 if a is sp.oo or b is -sp.oo else -1
    side = sign(constant(a) - constant(b))
    if side is None and normal(a - b) != 0:
        raise UnableError("Two points of a range of integration could not be told apart.")
    return side or 0


def _roots(poly: sp.Poly) -> list[sp.Expr]:
    if poly.degree() == 1 and sign(constant(poly.LC())):
        return [-poly.TC() / poly.LC()]
    if poly.degree() > 0 and (poly.degree() > 12 or not (poly.domain.is_ZZ or poly.domain.is_QQ)):
        raise UnableError
    return poly.real_roots() if poly.degree() > 0 else []


def _angles(wave: sp.Expr, values: list[sp.Expr], x: sp.Symbol, ends: tuple[sp.Expr, sp.Expr]) -> list[sp.Expr]:
    """The arguments at which a sine or cosine takes one of the values, if they are linear and pass few periods."""
    h, shift = wave.args[0], sp.pi / 2 if isinstance(wave, sp.sin) else 0
    if h.diff(x).has(x) or not h.is_polynomial(x) or {sp.oo, -sp.oo} & set(ends):
        raise UnableError
    first, last = (abs(ball(constant(h.xreplace({x: end})))) for end in ends)
    turns = first.max(last) / 6
    if not turns < 8:
        raise UnableError
    reach = int(turns.upper().ceil().fmpz()) + 1
    angles = [sp.acos(v) for v in values if order(v, -sp.S.One) >= 0 >= order(v, sp.S.One)]
    return [shift + side * a + 2 * k * sp.pi for a in angles for side in (1, -1) for k in range(-reach, reach + 1)]


def _changes(g: sp.Expr, x: sp.Symbol, ends: tuple[sp.Expr, sp.Expr]) -> list[sp.Expr]:
    """Points that include all between the ends where g vanishes or jumps.

    g has to be a rational function of x, or of one exponential, logarithm or root of such, or of one sine or cosine.
    """
    inner = {e for e in g.atoms(sp.Function, sp.Pow) if e.has(x) and not (e.is_Pow and e.exp.is_Integer)}
    if len(inner) > 1 or any(e.exp.is_Integer and abs(e.exp) > 12 and e.has(x) for e in g.atoms(sp.Pow)):
        raise UnableError
    y, generator = sp.Dummy(), next(iter(inner), x)
    outer = g.xreplace({generator: y})
    if outer.has(x) or not outer.is_rational_function(y):
        raise UnableError
    values = [root for part in outer.as_numer_denom() for root in _roots(sp.Poly(part, y))]
    if generator == x:
        return values
    positive, h = [v for v in values if order(v, sp.S.Zero) > 0], generator.args[0]
    if isinstance(generator, sp.log):
        targets = [0, *map(sp.exp, values)]
    elif isinstance(generator, sp.exp):
        targets = [0, *map(sp.log, positive)]
    elif isinstance(generator, sp.sin | sp.cos):
        return [(angle - h.xreplace({x: 0})) / h.diff(x) for angle in _angles(generator, values, x, ends)]
    elif generator.is_Pow and not generator.exp.has(x):
        targets = [0, *(v ** (1 / generator.exp) for v in positive)]
    else:
        raise UnableError
    return [point for target in targets for point in _changes(h - target, x, ends)]


def switches(f: sp.Expr) -> Iterator[tuple[sp.Basic, sp.Expr, tuple[sp.Basic, ...]]]:
    """Nodes with an expression whose sign matters to them, and what they are where it is negative and positive."""
    for node in sp.postorder_traversal(f):
        if isinstance(node, sp.Abs):
            yield node, node.args[0], (-node.args[0], node.args[0])
        elif isinstance(node, sp.sign | sp.Heaviside):
            yield node, node.args[0], (node.func(-1), sp.S.One)
        elif isinstance(node, sp.Max | sp.Min):
            a, b, *rest = node.args
            winners = (b, a) if isinstance(node, sp.Max) else (a, b)
            yield node, a - b, tuple(node.func(winner, *rest) for winner in winners)
        elif node.is_Relational and not {sp.oo, -sp.oo} & set(node.args):
            yield node, node.lhs - node.rhs, (node.func(-1, 0), node.func(1, 0))
        elif isinstance(node, sp.log) or node.is_Pow and not (node.exp.is_Integer and node.exp > 0):
            yield node, node.args[0], ()


def _decided(f: sp.Expr, g: sp.Expr, side: int) -> sp.Expr:
    """f where g has this sign. A switch on g that stayed would be in doubt at the end of the piece."""
    return f.xreplace({node: branches[side > 0] for node, other, branches in switches(f) if branches and other == g})


def inside(a: sp.Expr, b: sp.Expr) -> sp.Expr:
    if a is -sp.oo:
        return sp.S.Zero if b is sp.oo else b - 1
    return a + 1 if b is sp.oo else (a + b) / 2


def pieces(f: sp.Expr, x: sp.Symbol, a: sp.Expr, b: sp.Expr) -> list[Piece]:
    """Pieces of a < x < b on which the kinks of f are gone. What is left, the quadrature has to find by bisection.

    >>> x = sp.Symbol("x", real=True)
    >>> pieces(abs(x - 1), x, sp.S(0), sp.oo)
    [(1 - x, 0, 1), (x - 1, 1, oo)]
    """
    for _, g, branches in switches(f):
        if g.free_symbols != {x} or g.has(sp.Float):
            continue
        try:
            points = _changes(g, x, (a, b))
        except (UnableError, InputError):
            if branches and (found := stretches(g, x, a, b)):
                gaps = [(f, low, high) for low, high, side in found if not side]
                known = [(_decided(f, g, side), low, high) for low, high, side in found if side]
                others = (f, a, found[0][0]), *known, (f, found[-1][1], b)
                return gaps + [piece for h, *ends in others if order(*ends) for piece in pieces(h, x, *ends)]
            # A quotient such as x / (exp(x) - 1) has its removable singularity at 0 far more often than elsewhere.
            points, branches = [sp.S.Zero] if g.is_Add and g.subs(x, 0) == 0 or g.is_Function else [], ()
        try:
            cuts = sorted({p for p in points if order(a, p) < 0 < order(b, p)}, key=cmp_to_key(order))
            side = sign(constant(g.xreplace({x: inside(a, b)}))) if branches and not cuts else None
        except (UnableError, InputError):
            continue
        if cuts:
            return [piece for ends in pairwise([a, *cuts, b]) if order(*ends) for piece in pieces(f, x, *ends)]
        if side:
            return pieces(_decided(f, g, side), x, a, b)
    return [(f, a, b)]
