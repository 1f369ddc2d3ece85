"""Nodes that carry facts about a family, for which whoever builds them vouches."""

from typing import Any

import sympy as sp

from .nodes import Compared, Enclosed, Real


class _Vouched(Enclosed):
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


class Normalizer(_Vouched, Real):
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


class ShapesMarginal(Normalizer):
    """With the data `(s, t, n)`, the value is vouched to be `carrier` times Jeffreys' marginal for two beta shapes.

    That integrates exp(sa + tb) / B(a, b)^n against the root of the determinant of the Hessian of log B.
    """


class _Written(Compared):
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


class Drift(Real):
    """`Drift(statistic, Lambda(θ, (A, *η)), parameter, reach)` is ∇c · (statistic - mean), for the c of `drifts.py`.

    Whoever builds it vouches that A is the cumulant of an exponential family within `reach` of the parameter.
    """

    def _sympystr(self, printer: Any) -> str:
        return f"drift({printer.stringify(self.args[0], ', ')})"

    def _latex(self, printer: Any) -> str:
        return rf"\operatorname{{drift}}\left({', '.join(map(printer._print, self.args[0]))}\right)"


class SmoothDrift(Drift):
    """`SmoothDrift(outcome, value)` is the value. It is enclosed as one, since a part that is 0 has no digits."""
