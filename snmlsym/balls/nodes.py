"""SymPy nodes whose numerical value comes from `enclose`."""

from collections import Counter
from contextlib import suppress
from functools import cached_property, lru_cache
from typing import Any

import sympy as sp
from flint import arb
from mpmath.libmp import from_man_exp, prec_to_dps
from sympy.printing.precedence import PRECEDENCE

from ..errors import UnableError
from ..text.abridged import Abridged
from .quiet import building


class _NoDigitsError(UnableError, ValueError):
    """SymPy evaluates numbers to print them and to find their signs, and there it can do without after a ValueError."""


@lru_cache(maxsize=256)
def _enclosures(node: sp.Expr) -> list[arb]:
    """The narrowest so far. SymPy evaluates each factor of a product twice, the second time with a few more bits."""
    return []


class _Enclosed:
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


class _Unevaluated(_Enclosed):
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
    """SymPy compares the arguments anew at each substitution, which for long ones takes seconds."""

    def __new__(cls: Any, *arguments: sp.Expr) -> Any:
        return super().__new__(cls, *arguments, evaluate=False) if arguments[1:] else arguments[0]  # type: ignore[call-arg]


class Largest(_Uncompared, sp.Max):
    pass


class Least(_Uncompared, sp.Min):
    pass


def uncompared(expr: sp.Expr) -> sp.Expr:
    twins = {sp.Max: Largest, sp.Min: Least}
    return expr.xreplace({node: twins[node.func](*node.args) for node in expr.atoms(*twins) if node.func in twins})


def certified(expr: sp.Expr) -> sp.Expr:
    """The expression with every plain sum and integral swapped for its certified twin."""
    twins = {sp.Sum: CertifiedSum, sp.Integral: CertifiedIntegral}
    return expr.replace(lambda node: type(node) in twins, lambda node: twins[type(node)](*node.args))


class _Real(_Enclosed, sp.Expr):
    is_commutative = True
    is_real = True

    @property
    def is_number(self) -> bool:
        return not self.free_symbols

    is_comparable = is_number  # SymPy would enclose it to find out, even in a branch that is not taken


class _Compared(_Real):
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


class Peak(_Real):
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


class AtPeak(_Compared, Peak):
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


class _Vouched(_Enclosed):
    """Its first argument, with facts about it that are not shown."""

    args: tuple[sp.Basic, ...]

    def _sympystr(self, printer: Any) -> str:
        return f"({printer._print(self.args[0])})"

    def _latex(self, printer: Any, exp: str | None = None) -> str:
        text = rf"\left({printer._print(self.args[0])}\right)"
        return text if exp is None else f"{text}^{{{exp}}}"


class Capped(_Vouched, sp.Function):
    """`Capped(f, g)` is f. Whoever builds it vouches that 0 <= f <= g, which bounds f where it is out of reach."""

    nargs = 2


class Twice(_Vouched, sp.Function):
    """`Twice(f, g)` is f, which its builder vouches to be g wherever g has a value. That is the quicker to evaluate."""

    nargs = 2


class Between(_Vouched, sp.Function):
    """`Between(f, low, high, margin)` is f.

    Whoever builds it vouches for the bounds where the margin is positive. They stand in on real balls on which f
    has no value.
    """

    nargs = 4


class Normalizer(_Vouched, _Real):
    """`Normalizer(value, carrier, (Lambda(θ, (η, A, extra, outflow)), ends, hull, total, given, length))` is the value.

    Whoever builds it vouches that this is the largest likelihood of `length` outcomes, integrated over all but the
    first `given`, which have that carrier and total statistic. The family is exponential, with θ between the ends, a
    monotone η and the statistic within the hull. Integrating a member's likelihood leaves that of the prefix times
    exp(extra). Beyond the prefix's estimate, the outward part of its slope integrates to at most `outflow`.
    """


class FourierNormalizer(Normalizer):
    """The same with no extra, maybe with no prefix, and with the datum `(Lambda(η, exp(A)), ends, cells, lattice)`.

    The ends are `(θ, η, is_wall)` in the order of η. At a wall the estimate of every sample beyond it stays. The cells
    are `(Lambda(x, (h, T)), low, high)`, on intervals and points that make up the support; or there are none.
    A lattice `(origin, span)` holds the sum of every whole sample; or it is empty.
    """


class TiltedNormalizer(Normalizer):
    """The same with the data `((Lambda(x, (h, T)), low, high, top), ends, total, given, length)`.

    The family is h exp(ηT - A) from low to high, with a positive h, for η between the `ends`. A is finite for all η
    below `top`, which is oo, or else 0 with the ends -oo and 0.
    """


class TiltedMarginal(Normalizer):
    """With such data, the value is vouched to be Jeffreys' marginal of the first `given` outcomes instead."""


class BetaNormalizer(Normalizer):
    """The same with the data `(alpha, beta, ends, total, given, length)`, and `carrier` as a plain factor.

    The family is exp(ηu) over its mean under a beta distribution, against that distribution, for η between the `ends`.
    """


class SphereNormalizer(Normalizer):
    """The same with the data `(dimension, square, given, length)`, where the prefix's sum has that squared length.

    The family is exp(η · u) over its mean under the uniform distribution on the unit sphere, for all vectors η.
    """


class _Written(_Compared):
    """It prints as the integrals that it stands for."""

    written: sp.Expr

    def _sympystr(self, printer: Any) -> str:
        return f"({printer._print(self.written)})"

    def _latex(self, printer: Any) -> str:
        return rf"\left({printer._print(self.written)}\right)"


class LogTransform(_Written):
    """`LogTransform(k, η, (Lambda(x, (h, T)), low, high, oo))` is the k-th derivative of log ∫ h exp(ηT) dx, for k < 3.

    Whoever builds it vouches that h is positive and integrable between the ends, and T bounded.
    """

    def _eval_derivative(self, symbol: sp.Symbol) -> sp.Expr:
        order, natural, family = self.args
        if order == 2 or family.has(symbol):
            return sp.Derivative(self, symbol, evaluate=False)
        return self.func(order + 1, natural, family) * natural.diff(symbol)

    @property
    def written(self) -> sp.Expr:
        order, natural, (curve, low, high, _) = self.args
        (carrier, statistic), limits = curve.expr, (*curve.variables, low, high)
        mass, *moments = (sp.Integral(carrier * statistic**k * sp.exp(natural * statistic), limits) for k in range(3))
        return (sp.log(mass, evaluate=False), moments[0] / mass, moments[1] / mass - (moments[0] / mass) ** 2)[order]


class JointTransform(_Written):
    """`JointTransform(key, η, (Lambda(x, (h, *T)), low, high))` is log ∫ h exp(η · T) dx, differentiated by the at most
    two entries of η whose places the key lists in order.
    """

    def __new__(cls, *parts: Any) -> "JointTransform":
        return super().__new__(cls, *(sp.Tuple(*part) for part in parts))

    def _eval_derivative(self, symbol: sp.Symbol) -> sp.Expr:
        key, naturals, family = self.args
        if len(key) == 2 or family.has(symbol):
            return sp.Derivative(self, symbol, evaluate=False)
        return sum(
            self.func(sorted((*key, k)), naturals, family) * part.diff(symbol) for k, part in enumerate(naturals)
        )

    @property
    def written(self) -> sp.Expr:
        key, naturals, (curve, low, high) = self.args
        carrier, *statistics = curve.expr
        tilted = carrier * sp.exp(sp.Add(*map(sp.Mul, naturals, statistics)))

        def moment(*places: int) -> sp.Expr:
            return sp.Integral(tilted * sp.Mul(*(statistics[k] for k in places)), (*curve.variables, low, high))

        if not key:
            return sp.log(moment(), evaluate=False)
        return moment(*key) / moment() - (moment(key[0]) * moment(key[1]) / moment() ** 2 if key[1:] else 0)


class Drift(_Real):
    """`Drift(statistic, Lambda(θ, (A, *η)), parameter, reach)` is ∇c · (statistic - mean), for the c of `drifts.py`.

    Whoever builds it vouches that A is the cumulant of an exponential family within `reach` of the parameter.
    """

    def _sympystr(self, printer: Any) -> str:
        return f"drift({printer.stringify(self.args[0], ', ')})"

    def _latex(self, printer: Any) -> str:
        return rf"\operatorname{{drift}}\left({', '.join(map(printer._print, self.args[0]))}\right)"


class SmoothDrift(Drift):
    """`SmoothDrift(outcome, value)` is the value. It is enclosed as one, since a part that is 0 has no digits."""


class _Convolution(_Enclosed, sp.Function):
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


class GumbelConvolution(_Enclosed, sp.Function):
    """`GumbelConvolution(k, s)` is the convolution of k copies of exp(-exp(s)), a Meijer function of exp(s).

    >>> GumbelConvolution(2, 0).evalf(10), (2 * sp.besselk(0, 2)).evalf(10)
    (0.2277877455, 0.2277877455)
    """

    nargs = 2

    def _latex(self, printer: Any, exp: str | None = None) -> str:
        k, s = self.args
        return printer._print(sp.meijerg([], [], [0] * k, [], sp.exp(s)), exp=exp)


class ErfcRatio(_Enclosed, sp.Function):
    """`ErfcRatio(k, c)` is the k-th derivative by c > 0 of erfc(z) over exp(-z²) / (z √π), where c = 1 / z².

    They all stay bounded as c tends to 0. In terms of erfc, their formulas cancel ever more there.

    >>> ErfcRatio(0, sp.S.One / 4).evalf(10), (2 * sp.sqrt(sp.pi) * sp.exp(4) * sp.erfc(2)).evalf(10)
    (0.9053541000, 0.9053541000)
    """

    nargs = 2

    def fdiff(self, argindex: int = 2) -> sp.Expr:
        return ErfcRatio(self.args[0] + 1, self.args[1]) if argindex == 2 else super().fdiff(argindex)


class _Unwritten(_Enclosed):
    @classmethod
    def eval(cls, a: sp.Expr, z: sp.Expr) -> None:
        return None


class LowerGamma(_Unwritten, sp.lowergamma):
    """The lower incomplete gamma function at half a whole order, which SymPy would write out."""


class UpperGamma(_Unwritten, sp.uppergamma):
    """The upper one, likewise."""


class ZetaDerivative(_Enclosed, sp.Function):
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


def has_nested_ranges(expr: sp.Expr) -> bool:
    """Whether a sum or integral in it runs over several variables, or holds another."""
    return any(
        len(node.limits) > 1 or node.function.has(sp.Sum, sp.Integral) for node in expr.atoms(sp.Sum, sp.Integral)
    )
