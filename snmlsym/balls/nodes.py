"""SymPy nodes whose numerical value comes from `enclose`."""

from contextlib import suppress
from functools import cached_property, lru_cache
from typing import Any

import sympy as sp
from flint import arb
from mpmath.libmp import from_man_exp, prec_to_dps

from ..errors import UnableError
from ..text.abridged import Abridged
from .quiet import building


class _NoDigitsError(UnableError, ValueError):
    """SymPy evaluates numbers to print them and to find their signs, and there it can do without after a ValueError."""


@lru_cache(maxsize=256)
def _enclosures(node: sp.Expr) -> list[arb]:
    """The narrowest so far. SymPy evaluates each factor of a product twice, the second time with a few more bits."""
    return []


class Enclosed:
    """Makes `float`, `evalf` and `N` certified. SymPy's own table of methods goes by exact class, so it skips these."""

    def _eval_evalf(self: Any, prec: int) -> sp.Float | None:
        from .enclosure import enclose

        if building.get() or self.free_symbols:
            return None
        known = _enclosures(self)
        if not (known and known[-1].rel_accuracy_bits() >= prec + 2):
            try:
                known[:] = [enclose(self, prec_to_dps(prec) + 3)]
            except UnableError as error:
                raise _NoDigitsError(*error.args) from None
        mantissa, exponent = known[-1].mid().man_exp()
        return sp.Float._new(from_man_exp(int(mantissa), int(exponent), prec, "n"), prec)


class _Unevaluated(Enclosed):
    """Keeps SymPy from seeking a closed form: that may not end, may be wrong, and may leave an uncertified node."""

    def __new__(cls: Any, function: Any, *limits: Any) -> Any:
        """SymPy lifts a Piecewise out of an inner sum or integral, and so frees the variables that are bound there."""
        function = sp.sympify(function)
        if type(function) is cls:
            return cls(function.function, *function.limits, *limits)
        if not any(node.has(sp.Piecewise) for node in function.atoms(sp.Sum, sp.Integral, sp.Product, Peak)):
            return super().__new__(cls, function, *limits)  # type: ignore[call-arg]
        node: Any = cls(sp.S.One, *limits)
        node._args = (node.function * function, *node.limits)
        return node

    @property
    def free_symbols(self: Any) -> set[sp.Symbol]:
        """SymPy's own rebuilds the function each time."""
        if not all(len(limit) == 3 and limit[0].is_Symbol for limit in self.limits):
            return super().free_symbols  # type: ignore[misc]
        free = self.function.free_symbols
        for x, low, high in self.limits:
            free = free - {x} | low.free_symbols | high.free_symbols
        return free

    def doit(self: Any, **hints: Any) -> sp.Expr:
        return self

    def _eval_simplify(self: Any, **options: Any) -> sp.Expr:
        return self


class CertifiedSum(_Unevaluated, sp.Sum):
    """A sum whose digits are proved.

    >>> k = sp.Symbol("k")
    >>> float(CertifiedSum(50**k * sp.exp(-50) / sp.factorial(k), (k, 0, sp.oo)))
    1.0
    """

    def doit(self, **hints: Any) -> sp.Expr:
        *inner, (index, low, high) = self.limits
        if not (high - low).is_Integer or high - low < -1:
            return self
        term = self.func(self.function, *inner) if inner else self.function
        return sp.Add(*(term.xreplace({index: low + k}).doit(**hints) for k in range(high - low + 1)))


class RapidSum(CertifiedSum):
    """A sum whose terms are expected to fall quickly. That only chooses the method."""


class CertifiedIntegral(_Unevaluated, sp.Integral):
    """An integral whose digits are proved."""


class _Uncompared:
    """SymPy compares the arguments anew at each substitution, which takes seconds, or fails on a `Peak`."""

    def __new__(cls: Any, *arguments: sp.Expr, **_: Any) -> Any:
        return super().__new__(cls, *arguments, evaluate=False) if arguments[1:] else arguments[0]  # type: ignore[call-arg]

    def _sympystr(self: Any, printer: Any) -> str:
        return printer._print(self.plain(*self.args, evaluate=False))

    _latex = _sympystr


class Largest(_Uncompared, sp.Max):
    plain = sp.Max


class Least(_Uncompared, sp.Min):
    plain = sp.Min


def uncompared(expr: sp.Expr) -> sp.Expr:
    twins = {sp.Max: Largest, sp.Min: Least}
    return expr.xreplace({node: twins[node.func](*node.args) for node in expr.atoms(*twins) if node.func in twins})


def certified(expr: sp.Expr) -> sp.Expr:
    """The expression with every plain sum and integral swapped for its certified twin."""
    twins = {sp.Sum: CertifiedSum, sp.Integral: CertifiedIntegral}
    return expr.replace(lambda node: type(node) in twins, lambda node: twins[type(node)](*node.args))


class Real(Enclosed, sp.Expr):
    is_commutative = True
    is_real = True

    @property
    def is_number(self) -> bool:
        return not self.free_symbols

    def _eval_is_comparable(self) -> bool:
        """SymPy asks on substitution, even in a branch that is not taken and has no value."""
        with suppress(_NoDigitsError):
            return bool(super()._eval_is_comparable())
        return False


class Compared(Real):
    """It stands in conditions, which SymPy evaluates. By symmetry it may be 0 there, and have no digits."""

    def _eval_evalf(self, prec: int) -> sp.Float | None:
        with suppress(_NoDigitsError):
            return super()._eval_evalf(prec)
        return None


def spelled_out(expr: sp.Expr) -> sp.Expr:
    """Without `Abridged`, unless SymPy might then multiply out a power of one."""
    sums = (term for total in expr.atoms(sp.Add) for term in total.args if term.has(Abridged))
    is_linear = all(isinstance(term.as_coeff_Mul()[1], Abridged) for term in sums)
    if not is_linear or any(node.has(Abridged) for node in expr.atoms(sp.Sum, sp.Integral, Peak, sp.log)):
        return expr
    return expr.xreplace({node: node.definition for node in expr.atoms(Abridged)})


class Peak(Real):
    """The value of f at a stationary point inside an open box: `Peak(f, (theta, low, high), ...)`.

    Whoever builds it vouches that every stationary point is the global maximum, so it prints as a supremum.

    >>> p = sp.Symbol("p")
    >>> Peak(p * (1 - p), (p, 0, 1)).evalf(5)
    0.25000
    """

    def __new__(cls, function: sp.Expr, *limits: Any) -> "Peak":
        return super().__new__(
            cls, sp.sympify(function, strict=True), *(sp.sympify(tuple(t), strict=True) for t in limits)
        )

    @property
    def function(self) -> sp.Expr:
        return self.args[0]

    @property
    def limits(self) -> tuple[sp.Tuple, ...]:
        return self.args[1:]

    @property
    def bound_symbols(self) -> list[sp.Symbol]:
        return [limit[0] for limit in self.limits]

    @property
    def free_symbols(self) -> set[sp.Symbol]:
        return set().union(*(arg.free_symbols for arg in self.args)) - set(self.bound_symbols)

    def _eval_subs(self, old: sp.Basic, new: sp.Basic) -> "Peak | None":
        if old.free_symbols & set(self.bound_symbols):
            return self
        if captured := new.free_symbols & set(self.bound_symbols):
            return self.xreplace({symbol: symbol.as_dummy() for symbol in captured})._subs(old, new)
        return None

    def _sympystr(self, printer: Any) -> str:
        box = ", ".join("{} in ({}, {})".format(*map(printer._print, limit)) for limit in self.limits)
        return f"sup({printer._print(self.function)}, {box})"

    def _latex(self, printer: Any) -> str:
        box = r",\ ".join(r"{} \in ({}, {})".format(*map(printer._print, limit)) for limit in self.limits)
        return rf"\left[\sup_{{{box}}} {printer._print(self.function)}\right]"


class AtPeak(Compared, Peak):
    """The value of g where a `Peak` lies: `AtPeak(g, f, (theta, low, high), ...)`.

    >>> p = sp.Symbol("p")
    >>> AtPeak(p**2, p * (1 - 2 * p), (p, 0, 1)).evalf(5)
    0.062500
    """

    def __new__(cls, reading: sp.Expr, function: sp.Expr, *limits: Any) -> "AtPeak":
        return sp.Expr.__new__(cls, sp.sympify(reading, strict=True), *Peak(function, *limits).args)

    @property
    def function(self) -> sp.Expr:
        return self.args[1]

    @property
    def limits(self) -> tuple[sp.Tuple, ...]:
        return self.args[2:]

    @cached_property
    def peak(self) -> Peak:
        return Peak(*self.args[1:])

    def _eval_derivative(self, x: sp.Symbol) -> "AtPeak":
        """By the implicit function theorem."""
        reading, thetas = sp.Matrix([self.args[0]]), self.bound_symbols
        scores = sp.Matrix([self.function]).jacobian(thetas).T
        drift = -scores.jacobian(thetas).LUsolve(scores.diff(x))
        return AtPeak((reading.diff(x) + reading.jacobian(thetas) * drift)[0], *self.args[1:])

    def _sympystr(self, printer: Any) -> str:
        return f"({printer._print(self.args[0])} at {printer._print(self.peak)})"

    def _latex(self, printer: Any) -> str:
        return rf"\left({printer._print(self.args[0])} \text{{ at }} {printer._print(self.peak)}\right)"


class Summit(Peak):
    """The largest value of f on a run of integers: `Summit(f, (k, low, high))`.

    Whoever builds it vouches that f rises up to some integer, and falls from there on.

    >>> k = sp.Symbol("k")
    >>> Summit(k * sp.log(sp.S(7) / 2) - sp.log(sp.factorial(k)), (k, 0, sp.oo)).evalf(5)
    1.9665
    """

    def _sympystr(self, printer: Any) -> str:
        return "max({}, {} in {}..{})".format(*map(printer._print, (self.function, *self.limits[0])))

    def _latex(self, printer: Any) -> str:
        return r"\left[\max_{{{1} = {2}, \dots, {3}}} {0}\right]".format(
            *map(printer._print, (self.function, *self.limits[0]))
        )


def has_nested_ranges(expr: sp.Expr) -> bool:
    """Whether a sum or integral in it runs over several variables, or holds another."""
    return any(
        len(node.limits) > 1 or node.function.has(sp.Sum, sp.Integral) for node in expr.atoms(sp.Sum, sp.Integral)
    )
