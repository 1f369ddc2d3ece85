"""Rules that show a smooth family to have no carrier, since its log densities span no space of finite dimension.

In an exponential family, the slope ∂x ∂θ log p is a finite sum of products a(x) b(θ).
"""

import sympy as sp

from snmlsym.exact import Region, canonical, is_infinite, require, require_analytic, sign, symbols_of
from snmlsym.exact.polynomials import Ring, factors
from snmlsym.logic.checker import rule
from snmlsym.logic.envelopes import smooth_cell
from snmlsym.model import Model

MOST_DEGREE = 12  # of a factor whose roots are followed
Place = dict[sp.Symbol, sp.Expr]


def _slope(model: Model, x: sp.Symbol, theta: sp.Symbol) -> tuple[sp.Expr, Place]:
    """Along these two symbols, through a point of a cell. What does not oscillate is fixed by its values at counts."""
    region, density = model.cells[-1]
    require(x in model.x and theta in model.theta and not model.constants, "these are no outcome and parameter")
    if (line := region.variable(x)).integer and is_infinite(line.hi):
        region, density = smooth_cell(model)
    is_free = not any(variable.outer & {x, theta} for variable in region)
    require(region.only([x, theta]).dimension == 2 and is_free, "the cell is no box along these")
    point = region.sample(sp.Rational(3 * index + 5, 7) for index in range(len(region)))
    others = {symbol: value for symbol, value in point.items() if symbol not in (x, theta)}
    region = region.only([x, theta]).substituted(others)
    return canonical(sp.log(density).diff(x, theta).xreplace(others), region), point


def _is_nonzero(expr: sp.Expr, point: Place) -> bool:
    return 0 not in sign(require_analytic(expr.xreplace(point), Region()), Region())


@rule("kinked", "model")
def moving_pole(model: Model, x: sp.Symbol, theta: sp.Symbol) -> str:
    """Such a sum has only finitely many poles in either symbol, and so has its square."""
    slope, point = _slope(model, x, theta)
    require(any(_has_moving_pole(slope, *pair, point) for pair in ((x, theta), (theta, x))), "no pole moves")
    return "the slope of the log density has a complex singularity that moves with the parameter"


def _has_moving_pole(slope: sp.Expr, u: sp.Symbol, v: sp.Symbol, point: Place) -> bool:
    """Let the square be a(u) b(v) R(w(u), v), with R rational in w.

    A pole moves if a factor of R's denominator changes with v by more than a multiple, and shares no root with the
    numerator.
    """
    mixed = [(part, power) for part, power in factors(slope**2) if symbols_of(part) == {u, v}]
    ring = Ring(*(part for part, _ in mixed))
    inner = [(index, part) for index, part in enumerate(ring.generators) if part.has(u)]
    if len(inner) != 1 or inner[0][1].has(v):
        return False
    ((index, w),), polynomials = inner, [(ring.fraction(part), power) for part, power in mixed]
    is_short = all(top.degrees()[index] <= MOST_DEGREE and not low.degrees()[index] for (top, low), _ in polynomials)
    if not (is_short and _is_nonzero(slope * w.diff(u), point)):
        return False
    zeros, poles = ([top for (top, _), power in polynomials if side * power > 0] for side in (1, -1))
    moving = (pole for pole in poles if _is_nonzero(sp.log(ring.expr(pole)).diff(u, v), point))
    return any(all(_is_nonzero(ring.expr(pole.resultant(zero, index)), point) for zero in zeros) for pole in moving)


@rule("kinked", "model")
def moving_function(model: Model, x: sp.Symbol, theta: sp.Symbol) -> str:
    """Nor can such a sum depend on a function g(x, θ) that takes algebraically independent forms for endless θ.

    Each of those would be algebraic over finitely many functions of x.
    """
    slope, point = _slope(model, x, theta)
    ring = Ring(slope)
    mixed = [(index, part) for index, part in enumerate(ring.generators) if symbols_of(part) == {x, theta}]
    require(bool(mixed), "there is no such function")
    (index, function), *others = sorted(mixed, key=lambda pair: not isinstance(pair[1], sp.erf))
    require(_is_nonzero(_change(function, [part for _, part in others], x, theta), point), "it may not change")
    top, bottom = ring.fraction(slope)
    change = ring.expr(top.derivative(index) * bottom - top * bottom.derivative(index)) / ring.expr(bottom)
    require(_is_nonzero(change, point), "the function may cancel")
    return "the slope of the log density holds a transcendental function that changes with the parameter"


def _change(function: sp.Expr, others: list[sp.Expr], x: sp.Symbol, theta: sp.Symbol) -> sp.Expr:
    """Where this is not zero, the function's forms are independent, over those of the others too."""
    if isinstance(function, sp.erf):  # for distinct squares of linear arguments, over all exponentials of polynomials
        is_plain = all(isinstance(other, sp.exp) and other.exp.is_polynomial(x) for other in others)
        require(is_plain and not function.args[0].diff(x).has(x), "the error function is not of a line")
        return (function.args[0] ** 2).diff(x, theta)
    require(not others, "there are several such functions")
    if isinstance(function, sp.polygamma):  # for shifts that are not a whole number apart
        order, argument = function.args
        require(order.is_Integer and order >= 0 and argument.diff(x).is_Rational, "the argument is no shift")
        return argument.diff(theta) * argument.diff(x)
    base, exponent = function.as_base_exp()  # exp(a(x) b(θ)), for b that are linearly independent over the rationals
    require(all(len(symbols_of(part)) < 2 for part in (*sp.Mul.make_args(exponent), base)), "it is no exponential")
    return (exponent * sp.log(base)).diff(x, theta)
