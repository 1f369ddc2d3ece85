"""Nodes that stand for another expression, such as one constant for a long number."""

from functools import lru_cache
from typing import Any

import sympy as sp
from mpmath.libmp import prec_to_dps

from snmlsym.errors import InputError

_digits = lru_cache(maxsize=1024)(sp.Expr.evalf)  # every question about a sign asks for them again


class Wrapper:
    """It changes only how its `definition` gets digits."""

    __slots__ = ()

    def doit(self: Any, **hints: Any) -> sp.Expr:
        return self.definition.doit(**hints)


def released(expr: sp.Basic) -> sp.Basic:
    """Without any `Wrapper`."""
    if not expr.atoms(Wrapper):
        return expr
    return expr.replace(lambda part: isinstance(part, Wrapper), lambda part: part.definition)


class Parenthesized:
    """It prints as its `definition`. SymPy takes it for one term, so a sum brings its own parentheses."""

    __slots__ = ()

    def _printed(self: Any, printer: Any, template: str = "({})") -> str:
        return ("{}" if self.definition.is_Function else template).format(printer._print(self.definition))

    _sympystr = _sympyrepr = _pythoncode = _numpycode = _mpmathcode = _lambdacode = _printed
    _ccode = _julia = _mcode = _octave = _printed

    def _latex(self, printer: Any) -> str:
        return self._printed(printer, r"\left({}\right)")


class Abridged(Parenthesized, sp.AtomicExpr):
    """A long real number that algebra treats as one constant, like π. Powers of a sum of logarithms would swell."""

    __slots__ = ("definition",)
    definition: sp.Expr
    is_commutative = is_real = is_number = True

    def __new__(cls, definition: sp.Expr) -> sp.Expr:
        if definition.free_symbols or definition.has(sp.Sum, sp.Integral) or not definition.is_real:
            raise InputError("Only a real number in closed form can be abridged.")
        try:
            definition.evalf(strict=True)
        except sp.PrecisionExhausted:  # it may be 0, which algebra has to see, and SymPy would take noise for digits
            return definition
        node = super().__new__(cls)
        node.definition = definition
        return node

    def __getnewargs__(self) -> tuple[sp.Expr]:
        return (self.definition,)

    def _hashable_content(self) -> tuple[sp.Expr]:
        return (self.definition,)

    def doit(self, **hints: Any) -> sp.Expr:
        return self.definition

    def _eval_evalf(self, prec: int) -> sp.Float:
        return _digits(self.definition, prec_to_dps(prec) + 3)
