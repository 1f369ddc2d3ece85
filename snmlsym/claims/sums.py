"""Sums, products, integrals and limits inside a statement."""

from typing import Any

import sympy as sp

from snmlsym.balls import CertifiedSum
from snmlsym.claims.scope import is_integer_end
from snmlsym.claims.slopes import end_value
from snmlsym.errors import InputError
from snmlsym.exact import NONNEGATIVE, Region, Variable, integral, positive, require, require_analytic, sign
from snmlsym.search.integration import find_method
from snmlsym.text import exact

NODES = (sp.Sum, sp.Product, sp.Integral)
_FAR = 1000  # from here on, an expression whose limit is taken must be analytic


def outcome_sum(term: sp.Expr, first: Any, last: Any) -> sp.Expr:
    """The sum of a function of the outcomes `first` to `last`, as `joint` and `conditional` write it.

    >>> outcome_sum(sp.Symbol("x") ** 2, 1, sp.Symbol("n"))
    Sum(x[i]**2, (i, 1, n))
    """
    index = sp.Symbol("i", integer=True)
    numbered = term.xreplace({symbol: sp.IndexedBase(symbol.name)[index] for symbol in term.free_symbols})
    return CertifiedSum(numbered, (index, exact(first), exact(last)))


def opened(node: sp.Expr) -> tuple[sp.Expr, Variable]:
    """A node's body, and its outermost variable."""
    *inner, outermost = node.limits
    if len(outermost) != 3:
        raise InputError("An integral in a claim needs both of its limits.")
    variable = Variable(*outermost) if isinstance(node, sp.Integral) else Variable.integers(*outermost)
    return node.func(node.function, *inner) if inner else node.function, variable


def with_private_indices(expr: sp.Expr) -> sp.Expr:
    """Each bound variable as a new real symbol, so that no substitution can capture it."""

    def renamed(node: sp.Expr) -> sp.Expr:
        body, (index, lo, hi, *_) = opened(node)
        body, private = renamed(body) if len(node.limits) > 1 else body, sp.Dummy(index.name, real=True)
        return node.func(body.xreplace({index: private}), (private, lo, hi))

    def renamed_limit(body: sp.Expr, index: sp.Symbol, *where: sp.Basic) -> sp.Expr:
        private = sp.Dummy(index.name, real=True)
        return sp.Limit(body.xreplace({index: private}), private, *where)

    if not expr.has(*NODES, sp.Limit):
        return expr
    return expr.replace(lambda part: isinstance(part, NODES), renamed).replace(sp.Limit, renamed_limit)


def closed_forms(expr: sp.Expr, region: Region) -> sp.Expr:
    """`expr` with each limit taken, and each sum and integral that a checked lemma gives, from the inside out."""
    if not expr.has(*NODES, sp.Limit):
        return expr
    if isinstance(expr, sp.Limit):
        body, index, end, _ = expr.args
        require(end is sp.oo, "only limits at oo are taken")
        far = region.plus(Variable(index, sp.Integer(_FAR)))
        return end_value(require_analytic(closed_forms(body, far), far), index, True, far)
    if not isinstance(expr, NODES):
        return expr.func(*(closed_forms(part, region) for part in expr.args))
    body, variable = opened(expr)
    index, lo, hi, _, integer = variable
    if integer and not (is_integer_end(lo, region) and is_integer_end(hi, region)):
        raise InputError("The limits of a sum or product must be integers. Declare their variables as in n='1..oo'.")
    inside = region.plus(variable)
    body = closed_forms(body, inside)
    if not (isinstance(expr, sp.Product) or body.has(*NODES, sp.oo)) and (method := find_method(body, index, inside)):
        return integral(body, index, inside, method)
    return expr.func(body, (index, lo, hi))


def advanced(expr: sp.Expr, n: sp.Symbol, region: Region) -> sp.Expr:
    """`expr` at n + 1, with each sum or product up to n written as that at n and its new terms."""
    moved = {n: n + 1}
    for node in expr.atoms(sp.Sum, sp.Product):
        body, (index, lo, hi, *_) = opened(node)
        count = sp.expand(hi.xreplace({n: n + 1}) - hi)
        if not (body.has(n) or lo.has(n)) and count.is_Integer and count > 0:
            require(sign(hi - lo + 1, region) <= NONNEGATIVE, "the limits are reversed")
            join = sp.Add if isinstance(node, sp.Sum) else sp.Mul
            moved[node] = join(node, *(body.xreplace({index: hi + step + 1}) for step in range(count)))
    return expr.xreplace(moved)


def as_unknowns(exprs: sp.Tuple, region: Region) -> tuple[sp.Tuple, Region]:
    """Each finite sum or product, once its terms are shown to be real, as a new variable of the region."""
    unknowns, wider = {}, region
    for node in sp.ordered(exprs.atoms(*NODES)):
        body, variable = opened(node)
        length, inside = variable.hi - variable.lo, region.plus(variable)
        require(variable.integer and not length.is_infinite, "no lemma gives the value of an integral or a series")
        require(sign(length + 1, region) <= NONNEGATIVE, "the limits are reversed")
        is_positive = positive(require_analytic(body, inside), inside) and (
            isinstance(node, sp.Product) or sign(length, region) <= NONNEGATIVE
        )
        unknowns[node] = sp.Dummy("sum", real=True)
        wider = wider.plus(Variable(unknowns[node], sp.S.Zero if is_positive else -sp.oo))
    return exprs.xreplace(unknowns), wider
