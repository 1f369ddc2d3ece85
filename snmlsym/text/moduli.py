"""Moduli of complex values, such as that of the gamma function which Meixner's family is written with."""

from typing import Any

import sympy as sp


class AbsGamma(sp.Function):
    """`AbsGamma(a, y)` is |Γ(a + iy)| for a > 0 and a real y, so that a real formula needs no i.

    >>> AbsGamma(sp.S.Half, 1).evalf(10), sp.sqrt(sp.pi / sp.cosh(sp.pi)).evalf(10)
    (0.5205909636, 0.5205909636)
    """

    nargs = 2

    @classmethod
    def eval(cls, a: sp.Expr, y: sp.Expr) -> sp.Expr | None:
        return cls(a, -y) if y.could_extract_minus_sign() else None

    def _eval_evalf(self, prec: int) -> sp.Expr | None:
        if self.free_symbols:
            return None
        spare = 2 * int(sum(abs(part.evalf()) for part in self.args)).bit_length()  # a large argument costs digits
        return abs(self._gamma._eval_evalf(prec + spare))._eval_evalf(prec)

    @property
    def _gamma(self) -> sp.Expr:
        return sp.gamma(self.args[0] + sp.I * self.args[1], evaluate=False)

    def fdiff(self, argindex: int = 1) -> sp.Expr:
        slope = sp.polygamma(0, *self._gamma.args)
        return self * (sp.re(slope, evaluate=False) if argindex == 1 else -sp.im(slope, evaluate=False))

    def _pythoncode(self, printer: Any) -> str:
        return f"abs({printer._print(self._gamma)})"

    _numpycode = _mpmathcode = _pythoncode

    def _latex(self, printer: Any, exp: str | None = None) -> str:
        text = rf"\left|\Gamma\left({printer._print(*self._gamma.args)}\right)\right|"
        return text if exp is None else f"{text}^{{{exp}}}"


class _Phase(sp.Function):
    """Γ(a + iy) over its modulus."""


def _cartesian(z: sp.Expr) -> tuple[sp.Expr, ...]:
    """The a and y of a + iy, or nothing if it has another form."""
    a, y = z.xreplace({sp.I: 0}), sp.expand_mul(z).coeff(sp.I)
    return (a, y) if y != 0 and sp.expand_mul(a + sp.I * y - z) == 0 else ()


def with_real_moduli(expr: sp.Basic) -> sp.Basic:
    """With `AbsGamma` for the modulus of a gamma function, and for its product with its conjugate. That of a
    polynomial becomes a root.

    >>> x = sp.Symbol("x")
    >>> with_real_moduli(sp.beta(1 + sp.I * x, 1 - sp.I * x))
    AbsGamma(1, x)**2
    """

    def polar(z: sp.Expr) -> sp.Expr:
        if not (parts := _cartesian(z)):
            return sp.gamma(z, evaluate=False) if z.has(sp.I) else sp.gamma(z)
        modulus = AbsGamma(*parts)
        return modulus * _Phase(*modulus.args) ** (1 if modulus.args[1] == parts[1] else -1)

    def is_complex(part: sp.Basic, kind: type[sp.Basic]) -> bool:
        return isinstance(part, kind) and part.has(sp.I)

    moduli = {part: polar(*part.args[0].args) for part in expr.atoms(sp.Abs) if is_complex(part.args[0], sp.gamma)}
    real = expr.xreplace({part: form.atoms(AbsGamma).pop() for part, form in moduli.items() if form.has(AbsGamma)})
    points = {part: _cartesian(*part.args) for part in real.atoms(sp.Abs) if part.args[0].is_polynomial()}
    real = real.xreplace({part: sp.sqrt(z[0] ** 2 + z[1] ** 2) for part, z in points.items() if z})
    real = real.replace(lambda part: is_complex(part, sp.gamma), lambda part: polar(*part.args))
    real = real.replace(
        lambda part: is_complex(part, sp.beta), lambda part: sp.Mul(*map(polar, part.args)) / polar(sum(part.args))
    )
    return expr if real.has(_Phase) else real
