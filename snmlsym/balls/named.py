"""Functions that SymPy lacks, or would write out."""

from collections import Counter
from typing import Any

import sympy as sp
from sympy.printing.precedence import PRECEDENCE

from .nodes import Enclosed


class _Convolution(Enclosed, sp.Function):
    def _sympystr(self, printer: Any) -> str:
        factors = (f"*[{printer._print(f)}]*{count}" for f, count in Counter(self.args[:-1]).items())
        return f"{type(self).__name__}({', '.join(factors)}, {printer._print(self.args[-1])})"

    def _latex(self, printer: Any, exp: str | None = None) -> str:
        factors = [f"{printer._print(f)}^{{*{count}}}" for f, count in Counter(self.args[:-1]).items()]
        total = printer._print(self.args[-1])
        text = rf"\left({' * '.join(factors)}\right)\left({total}\right)"
        return text if exp is None else f"{text}^{{{exp}}}"


class CountConvolution(_Convolution):
    """`CountConvolution(f, g, ..., s)` is the sum of f(i) g(j) ... over the counts from 0 on that add up to s.

    >>> j = sp.Symbol("j")
    >>> CountConvolution(sp.Lambda(j, j + 1), sp.Lambda(j, j + 1), 3).evalf(5)
    20.000
    """


class DensityConvolution(_Convolution):
    """The same for functions that are analytic from 0 on, with an integral in place of the sum."""


class GumbelConvolution(Enclosed, sp.Function):
    """`GumbelConvolution(k, s)` is the convolution of k copies of exp(-exp(s)), a Meijer function of exp(s).

    >>> GumbelConvolution(2, 0).evalf(10), (2 * sp.besselk(0, 2)).evalf(10)
    (0.2277877455, 0.2277877455)
    """

    nargs = 2

    def _latex(self, printer: Any, exp: str | None = None) -> str:
        k, s = self.args
        return printer._print(sp.meijerg([], [], [0] * k, [], sp.exp(s)), exp=exp)


class ErfcRatio(Enclosed, sp.Function):
    """`ErfcRatio(k, c)` is the k-th derivative by c > 0 of erfc(z) over exp(-z²) / (z √π), where c = 1 / z².

    They all stay bounded as c tends to 0. In terms of erfc, their formulas cancel ever more there.

    >>> ErfcRatio(0, sp.S.One / 4).evalf(10), (2 * sp.sqrt(sp.pi) * sp.exp(4) * sp.erfc(2)).evalf(10)
    (0.9053541000, 0.9053541000)
    """

    nargs = 2

    def fdiff(self, argindex: int = 2) -> sp.Expr:
        return ErfcRatio(self.args[0] + 1, self.args[1]) if argindex == 2 else super().fdiff(argindex)


class _Unwritten(Enclosed):
    @classmethod
    def eval(cls, a: sp.Expr, z: sp.Expr) -> None:
        return None


class LowerGamma(_Unwritten, sp.lowergamma):
    """The lower incomplete gamma function at half a whole order, which SymPy would write out."""


class UpperGamma(_Unwritten, sp.uppergamma):
    """The upper one, likewise."""


class ZetaDerivative(Enclosed, sp.Function):
    """`ZetaDerivative(k, s)` is the k-th derivative of Riemann's zeta function at s.

    With an `a`, it is that of a**s zeta(s, a). The terms of this series start at 1 too, so that no variance cancels.

    >>> ZetaDerivative(1, 2).evalf(10)
    -0.9375482543
    """

    nargs = (2, 3)

    def fdiff(self, argindex: int = 2) -> sp.Expr:
        k, s, *a = self.args
        if argindex == 3:  # Leibniz's rule
            now, before = (ZetaDerivative(j, s, *a) - ZetaDerivative(j, s + 1, *a) for j in (k, k - 1))
            return (s * now + k * before) / a[0]
        return ZetaDerivative(k + 1, s, *a) if argindex == 2 else super().fdiff(argindex)

    def _eval_rewrite_as_zeta(self, k: sp.Expr, s: sp.Expr, *a: sp.Expr, **hints: Any) -> sp.Expr:
        return sp.zeta(s, *a) * sp.Mul(*a) ** s if k == 0 else self

    def _latex(self, printer: Any, exp: str | None = None) -> str:
        order, s, *a = map(printer._print, self.args)
        text = rf"\zeta^{{({order})}}\left({s}\right)"
        if a:
            base = printer.parenthesize(self.args[2], PRECEDENCE["Pow"])
            text = rf"\left[\partial_s^{{{order}}}\, {base}^s \zeta\left(s, {a[0]}\right)\right]_{{s = {s}}}"
        return text if exp is None else f"{text}^{{{exp}}}"


def with_zeta_derivatives(expr: sp.Expr) -> sp.Expr:
    """The expression with zeta written so that SymPy can differentiate it."""
    return expr.replace(sp.zeta, lambda s, *a: ZetaDerivative(0, s, *a) * sp.Mul(*a) ** -s)
