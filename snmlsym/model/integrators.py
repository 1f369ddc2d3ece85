"""Integrals as values: closed by a checked plan as far as it goes, and otherwise left to ball arithmetic."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress

import sympy as sp

from snmlsym.balls import Capped, CertifiedIntegral, CertifiedSum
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
    mixed = (part for part in sp.Mul.make_args(integrand) if part.is_Add and part.has(Capped))
    if not region.only(symbols).dimension and (total := next(mixed, None)):  # far out, only the cap's term is dear
        return sp.Add(*(unevaluated(integrand.xreplace({total: term}), symbols, region) for term in total.args))
    if region.only(symbols).dimension > 1:
        integrand = sp.Mul(*(sp.expand_power_exp(_with_modulus(part), False) for part in sp.Mul.make_args(integrand)))
    for symbol, lo, hi, _, integer in reversed(region.only(symbols)):
        if lo == hi:
            integrand = integrand.xreplace({symbol: lo})
        else:
            scale, rest = integrand.as_independent(symbol, as_Add=False)
            integrand = scale * (CertifiedSum if integer else CertifiedIntegral)(rest, (symbol, lo, hi))
    return integrand


def _with_modulus(factor: sp.Expr) -> sp.Expr:
    """The integrand is real, which ball arithmetic cannot see where special functions cancel under a root."""
    if not (factor.is_Pow and factor.exp is sp.S.Half):
        return factor
    parts = sp.Mul.make_args(factor.base)
    is_worthwhile = len(parts) > 1 or factor.atoms(sp.Function) - factor.atoms(sp.exp, sp.log)
    if is_worthwhile and all(part.is_Add for part in parts):  # taken apart, the integral may factor too
        return sp.Mul(*(sp.sqrt(sp.Abs(part, evaluate=False)) for part in parts))
    return factor


def planned(plans: Sequence[Plan], integrand: sp.Expr, symbols: Sequence[sp.Symbol], region: Region) -> sp.Expr:
    """The integral by the first of the plans that fits it."""
    for plan in plans:
        with suppress(UnableError):
            value, done = partly(integrand, symbols, region, plan), [symbol for symbol, _ in plan]
            return value if value is sp.oo else unevaluated(value, symbols, region.without(*done))
    return unevaluated(integrand, symbols, region)
