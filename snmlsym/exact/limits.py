"""Limits at the ends of a variable's range, from leading terms."""

from collections.abc import Callable
from contextlib import suppress
from itertools import filterfalse

import sympy as sp

from snmlsym.balls import ZetaDerivative
from snmlsym.errors import UnableError
from snmlsym.exact import forms, signs
from snmlsym.exact.functions import DOMAINS, GAMMAS, HYPERBOLIC, applied
from snmlsym.exact.polynomials import is_power
from snmlsym.exact.regions import Region, Variable, is_infinite, remembered, symbols_of

_FAR = sp.Dummy("w", positive=True)  # tends to infinity
_LOGS = [_FAR, sp.log(_FAR), sp.log(sp.log(_FAR)), sp.log(sp.log(sp.log(_FAR)))]

_MOST_DERIVATIVES = 8

# (c, L) stands for (c + o(1)) exp(L), with c free of the variable. A step that needs c to be nonzero checks it.
Leading = tuple[sp.Expr, sp.Expr]

# f(z) / g(z) tends to 1 as z tends to oo, and as z tends to 0 from above.
_AT_INFINITY: dict[type, Callable[..., sp.Expr]] = {
    sp.erf: lambda z: sp.S.One,
    sp.erfc: lambda z: sp.exp(-(z**2)) / (z * sp.sqrt(sp.pi)),
    sp.erfi: lambda z: sp.exp(z**2) / (z * sp.sqrt(sp.pi)),
    sp.atan: lambda z: sp.pi / 2,
    sp.LambertW: lambda z: sp.log(z),
    sp.zeta: lambda z, start=sp.S.One: start**-z,
    ZetaDerivative: lambda order, z, a=sp.S.One: (-sp.log(1 + 1 / a)) ** order * (1 + 1 / a) ** (-z * sp.sign(order)),
    sp.gamma: lambda z: _stirling(*z.as_independent(_FAR, as_Add=True)),
    sp.besseli: lambda order, z: sp.exp(z) / sp.sqrt(2 * sp.pi * z),
    sp.besselk: lambda order, z: sp.exp(-z) * sp.sqrt(sp.pi / (2 * z)),
    sp.lowergamma: lambda order, z: sp.gamma(order),
    sp.uppergamma: lambda order, z: z ** (order - 1) * sp.exp(-z),
    sp.expint: lambda order, z: sp.exp(-z) / z,
    sp.polygamma: lambda order, z: sp.log(z) if order == 0 else -sp.gamma(order) * (-z) ** -order,
}
_AT_ZERO: dict[type, Callable[..., sp.Expr]] = {
    sp.gamma: lambda z: 1 / z,
    sp.LambertW: lambda z: z,
    sp.expint: lambda order, z: -sp.log(z) if order == 1 else 1 / (order - 1) if (order - 1).is_positive else sp.nan,
    sp.besselk: lambda order, z: (
        -sp.log(z) if order == 0 else sp.gamma(abs(order)) / 2 * (2 / z) ** abs(order) if order.is_Rational else sp.nan
    ),
    sp.lowergamma: lambda order, z: z**order / order,
    sp.polylog: lambda order, z: z,
    sp.polygamma: lambda order, z: sp.factorial(order) * (-z) ** (-order - 1),
    sp.besseli: lambda order, z: (z / 2) ** abs(order) / sp.factorial(abs(order)) if order.is_Integer else sp.nan,
}
_ARGUMENT = {sp.zeta: 0, ZetaDerivative: 1}  # the place of z, where it is not the last
_AT_MINUS_INFINITY = {sp.erf: -sp.S.One, sp.erfc: sp.Integer(2), sp.atan: -sp.pi / 2}
_QUOTIENTS: dict[type, Callable[..., sp.Expr]] = {
    sp.tan: lambda z: sp.sin(z) / sp.cos(z),
    sp.cot: lambda z: sp.cos(z) / sp.sin(z),
    sp.sec: lambda z: 1 / sp.cos(z),
    sp.csc: lambda z: 1 / sp.sin(z),
}


def _stirling(shift: sp.Expr, z: sp.Expr) -> sp.Expr:
    """Γ(z + shift) is about Γ(z) z^shift, in which form the growth cancels exactly from a quotient."""
    return sp.sqrt(2 * sp.pi / z) * z**shift * sp.exp(z * sp.log(z) - z)


def limit(expr: sp.Expr, symbol: sp.Symbol, upper: bool, region: Region) -> sp.Expr:
    """The limit, maybe infinite, of a real analytic expression at the lower or upper end of a variable's range.

    >>> x = sp.Symbol("x", real=True)
    >>> limit((sp.exp(x) - 1) / x + x * sp.log(x), x, False, Region([Variable(x, sp.S.Zero, sp.S.One)]))
    1
    """
    expr = forms.resolved(expr, region)
    return _limit(expr, symbol, upper, region.around(expr)) if symbol in symbols_of(expr) else expr


def monotone_ends(function: sp.Expr, symbol: sp.Symbol, region: Region) -> tuple[int, sp.Expr, sp.Expr]:
    """The direction of a monotone analytic function, and its lower and upper limits."""
    direction = signs.settled(forms.normal(function.diff(symbol), region), region)
    return direction, limit(function, symbol, direction < 0, region), limit(function, symbol, direction >= 0, region)


@remembered
def _limit(expr: sp.Expr, symbol: sp.Symbol, upper: bool, region: Region) -> sp.Expr:
    variable, outer = region.variable(symbol), region.without(symbol)
    if any(symbol in other.outer for other in outer):
        raise UnableError(f"another range depends on {symbol}")
    if _FAR in outer.symbols:
        raise UnableError("one limit cannot be taken inside another")
    end = variable.hi if upper else variable.lo
    if not is_infinite(end) and _is_regular(expr, {symbol: end}, outer):
        # These have positive exponents, which SymPy does not see: it turns 0**-c into zoo**c.
        powers = (part for part in expr.atoms(sp.Pow) if symbol in symbols_of(part.base) and symbols_of(part.exp))
        zeros = {part: sp.S.Zero for part in powers if part.base.xreplace({symbol: end}) == 0}
        return forms.normal(expr.xreplace(zeros | {symbol: end}), outer)
    if end.is_Rational and expr.is_rational_function(symbol):  # L'Hôpital is quick on (1 - q**100) / (1 - q)
        top, bottom = expr.as_numer_denom()
        while bottom != 0 and top.xreplace({symbol: end}) == bottom.xreplace({symbol: end}) == 0:
            top, bottom = top.diff(symbol), bottom.diff(symbol)
        if 0 not in signs.sign(bottom.xreplace({symbol: end}), outer):
            return forms.normal(top.xreplace({symbol: end}) / bottom.xreplace({symbol: end}), outer)
    logs = {term: times for term, times in expr.as_coefficients_dict().items() if isinstance(term, sp.log)}
    if len(logs) > 1:  # infinities that cancel among logarithms do so more plainly in a product
        with suppress(UnableError):
            value = limit(sp.Mul(*(log.args[0] ** times for log, times in logs.items())), symbol, upper, region)
            if not is_infinite(value) and signs.positive(value, outer):
                rest = limit(expr - sp.Add(*(times * log for log, times in logs.items())), symbol, upper, region)
                return rest if is_infinite(rest) else forms.normal(rest + sp.log(value), outer)
    side = 1 if upper else -1
    both = is_infinite(variable.lo) == is_infinite(variable.hi)
    other = variable.lo if upper else variable.hi
    if is_infinite(end) and other.is_Rational and 0 < side * other < 16 and expr.has(sp.gamma, *GAMMAS):
        with suppress(UnableError):  # a shift would hide what cancels in Stirling's formula
            return _far_limit(expr.xreplace({symbol: side * _FAR}), outer)
    place = side * _FAR if both and is_infinite(end) else variable.inside(_FAR**side)
    return _far_limit(expr.xreplace({symbol: place}), outer)


def _far_limit(expr: sp.Expr, outer: Region) -> sp.Expr:
    moved = applied(expr, HYPERBOLIC | GAMMAS | _QUOTIENTS)
    value = _Asymptotics(outer.plus(Variable(_FAR, sp.Integer(16), sp.oo))).limit(moved)
    return value if is_infinite(value) else forms.normal(value, outer)


def _is_regular(expr: sp.Expr, point: dict[sp.Symbol, sp.Expr], region: Region) -> bool:
    """Whether every subexpression is finite at the point, so that the limit is the value."""
    if not symbols_of(expr) & point.keys():
        return True
    if forms.is_finite_sum(expr):
        return _is_regular(expr.function, point, region.plus(Variable.integers(*expr.limits[0])))
    if not all(_is_regular(part, point, region) for part in expr.args):
        return False
    if expr.is_Pow:
        base, exponent = (part.xreplace(point) for part in expr.args)
        return signs.positive(exponent, region) or 0 not in signs.sign(base, region)
    if isinstance(expr, sp.asin | sp.acos | sp.acosh):  # continuous at the ends of their domains
        return True
    if type(expr) in DOMAINS:
        return all(signs.positive(part.xreplace(point), region) for part in DOMAINS[type(expr)](*expr.args))
    return bool(expr.is_Add or expr.is_Mul or expr.is_Symbol or isinstance(expr, sp.Abs | sp.Max | sp.Min))


class _Asymptotics:
    """Behaviour as the last variable of the region tends to infinity."""

    def __init__(self, region: Region) -> None:
        self.region = region
        self.patience = 120
        self.known: dict[sp.Expr, Leading | None] = {}  # None while it is being sought

    def _side(self, constant: sp.Expr) -> int:
        if (side := signs.settled(constant, self.region, strict=True)) == 0:
            raise UnableError("a leading term vanishes")
        return side

    def limit(self, expr: sp.Expr) -> sp.Expr:
        if _FAR not in symbols_of(expr):
            return expr
        if expr.is_Add or expr.is_Mul:
            steady = [part for part in expr.args if not isinstance(part.as_coeff_Mul()[1], sp.sin | sp.cos)]
            if expr.is_Add and len(steady) < len(expr.args) and is_infinite(value := self.limit(sp.Add(*steady))):
                return value  # waves are bounded
            with suppress(UnableError):  # a part may have no known limit and still be outweighed
                parts = [self.limit(part) for part in expr.args]
                if not any(map(is_infinite, parts)):
                    return expr.func(*parts)
                if expr.is_Add and len(infinite := set(filter(is_infinite, parts))) == 1:
                    return infinite.pop()
                unbounded = [term for term, part in zip(expr.args, parts, strict=True) if is_infinite(part)]
                if expr.is_Add and len(unbounded) < len(parts):
                    value = self.limit(sp.Add(*unbounded))
                    return value if is_infinite(value) else sp.Add(value, *filterfalse(is_infinite, parts))
        expr = forms.normal(expr, self.region)
        if _FAR not in symbols_of(expr):
            return expr
        coefficient, scale = self.leading(expr)
        size = self._growth(scale)
        return self._side(coefficient) * sp.oo if size is sp.oo else coefficient * sp.exp(size)

    def _growth(self, scale: sp.Expr) -> sp.Expr:
        """The limit of a scale L. Sums of iterated logarithms end the recursion."""
        weights = [scale.coeff(level) for level in _LOGS]
        rest = forms.normal(scale - sum(w * level for w, level in zip(weights, _LOGS, strict=True)), self.region)
        if any(_FAR in symbols_of(part) for part in (rest, *weights)):
            return self.limit(scale)
        for weight in weights:
            if side := signs.settled(weight, self.region, strict=True):
                return side * sp.oo
        return rest

    def leading(self, expr: sp.Expr) -> Leading:
        if expr not in self.known:
            self.known[expr] = None
            try:
                self.known[expr] = self._leading(expr)
            except UnableError:
                del self.known[expr]
                raise
        if (found := self.known[expr]) is None:
            raise UnableError("a limit was not found")
        return found

    def _leading(self, expr: sp.Expr) -> Leading:
        self.patience -= 1
        if self.patience < 0 or expr.has(sp.nan, sp.zoo):
            raise UnableError("a limit was not found")
        if _FAR not in symbols_of(expr):
            return expr, sp.S.Zero
        if expr in _LOGS[:-1]:
            return sp.S.One, sp.log(expr)
        if expr.is_Mul:
            parts = [self.leading(part) for part in expr.args]
            return sp.Mul(*(part[0] for part in parts)), sp.Add(*(part[1] for part in parts))
        if expr.is_Add:
            return self._of_sum(expr)
        if is_power(expr):
            base, exponent = expr.as_base_exp()
            if _FAR in symbols_of(exponent):
                scale = exponent * sp.log(base)
                with suppress(UnableError):
                    if not is_infinite(value := self.limit(scale)):
                        return sp.exp(value), sp.S.Zero
                return sp.S.One, scale
            coefficient, scale = self.leading(base)
            self._side(coefficient)
            return coefficient**exponent, sp.expand_mul(scale * exponent, deep=False)
        if isinstance(expr, sp.Abs):
            coefficient, scale = self.leading(expr.args[0])
            return self._side(coefficient) * coefficient, scale
        return self._of_finite_sum(expr) if forms.is_finite_sum(expr) else self._of_function(expr)

    def _of_finite_sum(self, expr: sp.Expr) -> Leading:
        """That of the first term that is not zero or of the last, if the terms fall or rise in order of magnitude."""
        term, (j, lo, hi) = expr.function, expr.limits[0]
        lo += int(term.xreplace({j: lo}) == 0)
        steps = _Asymptotics(Region((Variable.integers(j, lo, hi - 1), *self.region)))
        coefficient, scale = steps.leading(forms.normal(term.xreplace({j: j + 1}) / term, steps.region))
        steps._side(coefficient)
        if not is_infinite(growth := steps._growth(scale)):
            raise UnableError("a limit was not found")
        return self.leading(term.xreplace({j: hi if growth > 0 else lo}))

    def _of_function(self, expr: sp.Expr) -> Leading:
        kind, orders = type(expr), list(expr.args)
        argument = orders.pop(place := _ARGUMENT.get(kind, len(orders) - 1))
        if kind not in DOMAINS or any(_FAR in symbols_of(order) for order in orders):
            raise UnableError("a limit was not found")
        value = self.limit(argument)
        if kind is sp.log and (value == 0 or is_infinite(value)):
            coefficient, scale = self.leading(argument)
            self._side(coefficient)
            return self.leading(scale)
        if value is sp.oo and kind in _AT_INFINITY:
            return self.leading(_AT_INFINITY[kind](*expr.args))
        if value == 0 and kind in _AT_ZERO:
            return self.leading(_AT_ZERO[kind](*expr.args))
        if value == -sp.oo and kind in _AT_MINUS_INFINITY:
            return _AT_MINUS_INFINITY[kind], sp.S.Zero
        if kind is sp.erfinv and value in (-1, 1):
            return self.leading(value * sp.sqrt(-sp.log(forms.normal(1 - value * argument, self.region))))
        if kind in (sp.acos, sp.acosh) and value == 1:
            return self.leading(sp.sqrt(2 * forms.normal(abs(argument - 1), self.region)))
        if kind is sp.zeta and value == 1:
            return self.leading(forms.normal(1 / (argument - 1), self.region))
        if kind is sp.polylog and value == 1:
            (order,), gap = orders, forms.normal(1 - argument, self.region)
            pole = -sp.log(gap) if order == 1 else sp.gamma(1 - order) * gap ** (order - 1)
            return self.leading(sp.zeta(order) if order != 1 and self._side(order - 1) > 0 else pole)
        z = sp.Dummy(real=True)
        function = kind(*orders[:place], z, *orders[place:])
        if is_infinite(value) or not _is_regular(function, {z: value}, self.region):
            raise UnableError("a limit was not found")
        if not signs.is_zero(there := function.xreplace({z: value}), self.region):
            return there, sp.S.Zero
        slope = function.diff(z).xreplace({z: value})
        self._side(slope)
        return self.leading(slope * forms.normal(argument - value, self.region))

    def _of_sum(self, expr: sp.Expr) -> Leading:
        total, scale = self.leading(expr.args[0])
        for term in expr.args[1:]:
            coefficient, other = self.leading(term)
            ratio = self._growth(other - scale)
            total, scale = (coefficient, other) if ratio is sp.oo else (total + coefficient * sp.exp(ratio), scale)
        if not signs.is_zero(total, self.region):
            return total, scale
        return self._after_cancelling(expr, scale)

    def _after_cancelling(self, expr: sp.Expr, scale: sp.Expr) -> Leading:
        """The leading term of an expression that is o(exp(scale))."""
        for root in (1, 2):
            with suppress(UnableError):
                return self._by_taylor(expr, root)
        if self._growth(scale) is sp.oo and any(_FAR in symbols_of(part) for part in expr.atoms(sp.log)):
            product = forms.normal(sp.exp(expr), self.region)
            if not any(
                _FAR in symbols_of(part.as_base_exp()[1]) for part in sp.Mul.make_args(product) if part.is_Pow
            ) and not isinstance(product, sp.exp):
                return self._of_function(sp.log(product, evaluate=False))
        # L'Hôpital, for a quotient that tends to 0: its derivative c exp(L) integrates to c exp(L) / (L' + 1/w).
        quotient = forms.normal(expr * sp.exp(-scale), self.region)
        coefficient, smaller = self.leading(forms.normal(quotient.diff(_FAR), self.region))
        power = self.limit(_FAR * smaller.diff(_FAR))
        self._side(power + 1)
        rate = smaller.diff(_FAR) if is_infinite(power) else (power + 1) / _FAR
        divisor, shift = self.leading(forms.normal(rate, self.region))
        return coefficient / divisor, scale + smaller - shift

    def _by_taylor(self, expr: sp.Expr, root: int) -> Leading:
        """For a product of powers of functions analytic in a root of 1/w at 0: their first nonzero derivatives."""
        small, coefficient, order = sp.Dummy(real=True), sp.S.One, sp.S.Zero
        near = self.region.without(_FAR).plus(Variable(small, sp.S.Zero, sp.Rational(1, 16)))
        closed = near.replaced(near[-1]._replace(closed=(True, False)))
        for factor in sp.Mul.make_args(forms.normal(expr.xreplace({_FAR: small**-root}), near)):
            base, power = factor.args if factor.is_Pow and factor.exp.is_Integer else (factor, 1)
            derivative = signs.require_analytic(base, closed)
            count = 0
            while signs.is_zero(value := derivative.xreplace({small: sp.S.Zero}), near) and count < _MOST_DERIVATIVES:
                derivative, count = derivative.diff(small), count + 1
            self._side(value)
            coefficient, order = coefficient * (value / sp.factorial(count)) ** power, order + count * power
        return coefficient, -order / root * _LOGS[1]
