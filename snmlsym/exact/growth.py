"""How fast an analytic expression can grow on a region, and whether it can oscillate, as far as its shape shows."""

from collections.abc import Collection
from enum import IntEnum

import sympy as sp
from sympy.functions.elementary.hyperbolic import HyperbolicFunction
from sympy.functions.elementary.trigonometric import TrigonometricFunction

from snmlsym.exact.functions import INCREASING, RANGES
from snmlsym.exact.regions import Region, is_infinite, symbols_of
from snmlsym.exact.signs import NONNEGATIVE, NONPOSITIVE, positive, sign

_MONOTONE = (  # piece by piece, in each argument
    *(sp.Tuple, sp.Symbol, sp.Add, sp.Mul, sp.Pow, sp.Abs, sp.exp, HyperbolicFunction, *INCREASING),
    *(sp.acos, sp.acosh, sp.erfc, sp.LambertW, sp.gamma, sp.factorial, sp.beta),
)
_OF_AN_ORDER = sp.polygamma, sp.besseli, sp.besselk, sp.lowergamma, sp.uppergamma, sp.expint


class Growth(IntEnum):
    BOUNDED = 0
    POLYNOMIAL = 1
    EXPONENTIAL = 2
    UNKNOWN = 3


def growth(expr: sp.Expr, region: Region, stretched: Collection[sp.Symbol] = ()) -> Growth:
    """A bound on |expr| in the region's variables, of which the `stretched` ones count by their logarithms.

    >>> from snmlsym.exact import Variable
    >>> x = sp.Symbol("x", real=True)
    >>> [growth(f, Region([Variable(x, sp.S.Zero)]), [x]).name for f in (1 / (1 + x), sp.log(1 + x), 1 / x)]
    ['BOUNDED', 'POLYNOMIAL', 'EXPONENTIAL']
    """

    def above(f: sp.Expr) -> Growth:
        if f.is_Symbol and f not in stretched:
            ends = region.variable(f)[1:3]
            return (
                Growth.POLYNOMIAL
                if any(map(is_infinite, ends)) and not region.variable(f).outer
                else max(map(above, ends))
            )
        if f.is_Add:
            return max(map(above, f.args))
        if isinstance(f, sp.log):
            return logarithm(f.args[0])
        if type(f) in RANGES and not is_infinite(RANGES[type(f)][1]):
            return Growth.BOUNDED
        return of_power(f, False)

    def below(f: sp.Expr) -> Growth:
        """The growth of 1 / f."""
        if f.is_Symbol and f not in stretched:
            _, lo, hi, *_ = region.variable(f)
            return below(lo) if positive(lo, region) else below(hi) if positive(-hi, region) else Growth.UNKNOWN
        if f.is_Add and symbols_of(f):
            signs = frozenset().union(*(sign(term, region) for term in f.args))
            return min(map(below, f.args)) if signs <= NONNEGATIVE or signs <= NONPOSITIVE else Growth.UNKNOWN
        return of_power(f, True)

    def of_power(f: sp.Expr, inverted: bool) -> Growth:
        if not symbols_of(f):
            return Growth.UNKNOWN if is_infinite(f) or (inverted and 0 in sign(f, region)) else Growth.BOUNDED
        if f.is_Symbol:
            return Growth.EXPONENTIAL
        if f.is_Mul:
            return max(map(below if inverted else above, f.args))
        base, exponent = f.as_base_exp()
        if exponent.is_Rational and exponent != 1:
            return (below if inverted == (exponent > 0) else above)(base)
        if not symbols_of(base):
            is_linear = not any(symbols_of(exponent.diff(x)) or x in stretched for x in symbols_of(exponent))
            rate = above(exponent)
            return (
                rate if not rate else Growth.EXPONENTIAL if is_linear and rate == Growth.POLYNOMIAL else Growth.UNKNOWN
            )
        return Growth.UNKNOWN

    def logarithm(f: sp.Expr) -> Growth:
        if isinstance(f, sp.gamma) and positive(z := f.args[0], region):  # |log Γ(z)| <= 1 + z² + |log z|
            return max(above(z), logarithm(z))
        widest = max(above(f), below(f))
        return Growth.POLYNOMIAL if widest == Growth.EXPONENTIAL else widest

    return above(expr)


def is_definable(exprs: sp.Tuple, region: Region) -> bool:
    """Whether analytic functions and their region lie in one o-minimal structure, where nothing oscillates for ever.

    That is the Pfaffian closure of the real field with the gamma function and analytic functions on compact boxes.
    """
    if any(variable.integer and growth(variable.symbol, region) != Growth.BOUNDED for variable in region):
        return False
    parts = sp.preorder_traversal(sp.Tuple(exprs, *(end for variable in region for end in variable[1:3])))
    return all(
        not symbols_of(part)
        or isinstance(part, _MONOTONE)
        or (isinstance(part, _OF_AN_ORDER) and not symbols_of(part.args[0]))
        or (isinstance(part, TrigonometricFunction) and growth(part.args[0], region) == Growth.BOUNDED)
        for part in parts
    )
