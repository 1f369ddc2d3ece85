"""Integrals as values: closed by a checked plan as far as it goes, and otherwise left to ball arithmetic."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress

import sympy as sp

from snmlsym.balls import CertifiedIntegral, CertifiedSum
from snmlsym.errors import UnableError
from snmlsym.exact import Plan, Region
from snmlsym.exact.integrals import partly

Integrator = Callable[[sp.Expr, Sequence[sp.Symbol], Region], sp.Expr]


def added(parts: Iterable[sp.Expr]) -> sp.Expr:
    """The sum of nonnegative values. SymPy would keep oo beside an unevaluated integral, where no test sees it."""
    total = sp.Add(*parts)
    return sp.oo if sp.oo in sp.Add.make_args(total) else total


def unevaluated(integrand: sp.Expr, symbols: Sequence[sp.Symbol], region: Region) -> sp.Expr:
    """The integral or sum over the variables' ranges, as a node that evaluates with proved bounds."""
    if region.only(symbols).dimension > 1:
        integrand = sp.Mul(*map(_with_modulus, sp.Mul.make_args(integrand)))
    for symbol, lo, hi, _, integer in reversed(region.only(symbols)):
        if lo == hi:
            integrand = integrand.xreplace({symbol: lo})
        else:
            scale, rest = integrand.as_independent(symbol, as_Add=False)
            integrand = scale * (CertifiedSum if integer else CertifiedIntegral)(rest, (symbol, lo, hi))
    return integrand


def _with_modulus(factor: sp.Expr) -> sp.Expr:
    """The integrand is real, which ball arithmetic cannot see where special functions cancel under a root."""
    is_root = factor.is_Pow and factor.exp is sp.S.Half and factor.base.is_Add
    if is_root and factor.atoms(sp.Function) - factor.atoms(sp.exp, sp.log):
        return sp.sqrt(sp.Abs(factor.base, evaluate=False))
    return factor


def planned(plans: Sequence[Plan], integrand: sp.Expr, symbols: Sequence[sp.Symbol], region: Region) -> sp.Expr:
    """The integral by the first of the plans that fits it."""
    for plan in plans:
        with suppress(UnableError):
            value, done = partly(integrand, symbols, region, plan), [symbol for symbol, _ in plan]
            return value if value is sp.oo else unevaluated(value, symbols, region.without(*done))
    return unevaluated(integrand, symbols, region)
