"""Choose, among equal forms of an expression, one that reads well."""

from contextlib import suppress

import sympy as sp

from snmlsym.errors import UnableError
from snmlsym.exact import Region, normal, sign, symbols_of
from snmlsym.exact.floats import seen_signs
from snmlsym.exact.functions import with_gammas_related
from snmlsym.exact.large import MOST_BITS
from snmlsym.exact.polynomials import as_polynomials, terms

MOST_SIZE, MOST_EXPANDED = 600, 8


def size(expr: sp.Basic) -> int:
    """The number of nodes, where a minus sign is free and a gamma function is dear."""
    return 3 * expr.count(sp.gamma) + sum(
        1 - 2 * (node.is_Mul and len(node.args) == 2 and node.args[0] == -1) for node in sp.preorder_traversal(expr)
    )


def shortest(expr: sp.Expr, region: Region) -> sp.Expr:
    """The same value on the region, in the shortest of a few forms.

    >>> x = sp.Symbol("x", real=True)
    >>> shortest(sp.gamma(x + 1) / sp.gamma(x) * sp.exp(-1) * sp.exp(1 - x), Region())
    x*exp(-x)
    """
    if isinstance(expr, sp.Piecewise):
        return sp.Piecewise(*((shortest(value, region), condition) for value, condition in expr.args))
    infinite = expr.has(sp.oo, sp.nan, sp.zoo) and not expr.has(sp.Sum, sp.Integral)
    if expr.is_Atom or infinite or size(expr) > MOST_SIZE:
        return expr
    if any(number.p.bit_length() + number.q.bit_length() > MOST_BITS for number in expr.atoms(sp.Rational)):
        return expr  # no form of it reads well, and each takes seconds
    surds = (part for part in expr.atoms(sp.Pow) if part.base.is_Add and part.exp.is_Integer and part.is_number)
    if any(abs(part.exp) > 4 * MOST_EXPANDED for part in surds):
        return expr  # likewise
    forms = []
    with suppress(UnableError):
        forms.append(product := _oriented(normal(expr, region), region))
        if expr.has(sp.gamma, sp.factorial, sp.binomial):
            forms.append(_oriented(normal(with_gammas_related(expr), region), region))
        powers = (part.exp for part in product.atoms(sp.Pow) if part.base.is_Add and part.exp.is_Rational)
        is_short = all(abs(power) <= MOST_EXPANDED for power in powers) and size(product) <= MOST_SIZE
        if is_short and not product.has(sp.Sum, sp.Integral, sp.Piecewise):
            forms += [sp.Add(*terms(product)), _by_logarithms(product, region)]
    return min([*forms, expr], key=size)


def _oriented(product: sp.Expr, region: Region) -> sp.Expr:
    """With 1 - p for p - 1, where that is the positive one, and with short exponents."""
    factors = []
    for factor in sp.Mul.make_args(product):
        base, exponent = factor.as_base_exp()
        is_plain = base.is_Add and exponent.is_Integer and not base.has(sp.Sum, sp.Integral)  # their signs are dear
        if is_plain and 1 not in seen_signs(base, region) and sign(base, region, 0) == {-1}:
            factors += [(-1) ** exponent, (-base) ** exponent]
        else:
            factors.append(base ** shortest(exponent, region) if symbols_of(exponent) else factor)
    return sp.Mul(*factors[::-1])


def _by_logarithms(expr: sp.Expr, region: Region) -> sp.Expr:
    """A sum of multiples of logarithms, and what remains."""
    parts = []
    for atom, coefficients in as_polynomials(expr):
        if isinstance(atom, sp.log) and len(coefficients) == 2 and not coefficients[1].has(sp.log):
            parts.append(_oriented(normal(coefficients[1], region), region) * atom)
    return sp.Add(*parts, _oriented(normal(expr - sp.Add(*parts), region), region)) if parts else expr


def functions_of(symbol: sp.Symbol, expr: sp.Basic) -> list[sp.Expr]:
    """The parts of an expression that hold no other symbol, without constant factors.

    >>> x, a = sp.symbols("x a")
    >>> functions_of(x, (1 + 2 * a * sp.log(x)) ** a)
    [x, log(x)]
    """
    nodes = (node for node in sp.preorder_traversal(expr) if isinstance(node, sp.Expr) and node.has(symbol))
    parts = (node.as_independent(*node.free_symbols - {symbol}, as_Add=node.is_Add)[0] for node in nodes)
    return [
        *sp.ordered({part.as_independent(symbol, as_Add=False)[1] for part in parts if symbols_of(part) == {symbol}})
    ]
