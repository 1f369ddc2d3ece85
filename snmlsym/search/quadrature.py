"""Integrals in floating point, which end a hopeless search early."""

import math
from collections.abc import Mapping

import sympy as sp

from snmlsym.exact import Variable, is_infinite
from snmlsym.exact.floats import rough

AGREEMENT = 1e-6
_STEP, _MOST_NODES = 1 / 64, 320


def rough_integral(integrand: sp.Expr, variable: Variable, point: Mapping[sp.Symbol, float]) -> float:
    """The trapezoid rule after a map of the range onto the line. It is nan unless the terms die out at both ends, and
    the even and the odd ones agree.

    >>> x = sp.Symbol("x")
    >>> round(rough_integral(x**2 * sp.exp(-x), Variable(x, sp.S.Zero, sp.oo), {}), 6)
    2.0
    """
    lo, hi = (rough(end, point) for end in variable[1:3])

    def term(v: float) -> float:
        w = 3 * math.sinh(v)
        if is_infinite(variable.lo) and is_infinite(variable.hi):
            x, slope = math.sinh(w), math.cosh(w)
        elif is_infinite(variable.lo) or is_infinite(variable.hi):
            x, slope = hi - math.exp(w) if is_infinite(variable.lo) else lo + math.exp(w), math.exp(w)
        else:
            x, slope = lo + (hi - lo) / (1 + math.exp(w)), (hi - lo) / (2 + 2 * math.cosh(w))
        return rough(integrand, {**point, variable.symbol: x}) * slope * 3 * math.cosh(v) * _STEP

    halves = [0.0, 0.0]
    for side in (1, -1):
        for k in range(_MOST_NODES):
            value = term(side * (k + 0.5) * _STEP)
            halves[(k + (side > 0)) % 2] += value
            if any(halves) and not value > AGREEMENT / 1000 * max(halves):
                break
        else:
            return math.nan
    even, odd = halves
    return even + odd if abs(even - odd) < AGREEMENT * (even + odd) else math.nan
