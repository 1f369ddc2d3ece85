"""Taylor polynomials that stand in for a function around a removable singularity, such as that of (exp(t) - 1) / t."""

from contextlib import suppress
from functools import lru_cache

import sympy as sp
from flint import acb, acb_poly, arb, fmpq

from ..errors import InputError, UnableError
from .discs import Disc, size
from .programs import evaluate, formula, rational
from .quadrature import attempt
from .values import ZERO, Value, ball, spread


def _one_logarithm(part: sp.Expr) -> sp.Expr:
    """log|u| - log|v| as log|u / v|, which may be regular where both vanish."""
    logs, others = sp.sift(sp.Add.make_args(part), lambda term: term.as_coeff_Mul()[1].func is sp.log, binary=True)
    pairs = [term.as_coeff_Mul() for term in logs]
    unit = min((abs(c) for c, _ in pairs), default=sp.S.One)
    factors = ((g.args[0].args[0] if g.args[0].func is sp.Abs else g.args[0]) ** (c / unit) for c, g in pairs)
    even = 2 if part.has(sp.Abs) else 1
    product = sp.Pow(sp.Mul(*factors), even, evaluate=False)
    return sp.Add(*others) + unit / even * sp.log(product, evaluate=False)


def _split_powers(expr: sp.Expr) -> sp.Expr:
    return expr.replace(lambda e: e.is_Pow or e.func is sp.exp, lambda e: sp.expand_power_exp(e, deep=False))


@lru_cache(maxsize=64)
def patch(part: sp.Expr, theta: sp.Symbol, centre: fmpq, bits: int) -> tuple[arb, list[tuple[acb_poly, arb]]]:
    """Around a removable singularity: a radius, and within it polynomials for the part and two derivatives,
    with their errors by Cauchy's estimate. The radius is 0 if there is none."""
    with suppress(UnableError, InputError):
        if centre:  # 2 * 2**(z - 1) - 1 must be exactly 0 at 0
            part = _split_powers(part.xreplace({theta: theta + formula(centre)}))
        for radius in (arb(2) ** -k for k in (-1, 0, 1, 3, 5, 8)):
            model = evaluate(_one_logarithm(part), {theta: Disc.around(arb(0), radius, min(bits * 2 // 3, 100))})
            if not isinstance(model, Disc) or model.pole:
                break
            middle = acb_poly([c.real.mid() for c in model.flat().coeffs()])
            if (error := size(model.flat() - middle)) < arb(2) ** (24 - bits):
                poly = middle(acb_poly([0, 1 / radius]))
                polys = poly, poly.derivative(), poly.derivative().derivative()
                return radius * 0.875, [(p, error * 2 * (8 / radius) ** k) for k, p in enumerate(polys)]
    return arb(0), []


def singular_parts(f: sp.Expr, theta: sp.Symbol) -> dict[fmpq, sp.Expr]:
    """At 0 and at the roots of linear terms, the terms that are singular there. All samples share their patch."""
    own = [term for term in sp.Add.make_args(f) if term.free_symbols == {theta} and not term.is_polynomial(theta)]
    sums = (add for add in sp.Tuple(*own).atoms(sp.Add) if add.is_polynomial(theta))
    lines = ((add.diff(theta), add.xreplace({theta: sp.S.Zero})) for add in sums)
    roots = (rational(-last / slope) for slope, last in lines if slope.is_Rational and last.is_Rational and slope)
    parts = {centre: sp.Add(*(term for term in own if _is_singular(term, theta, centre))) for centre in (ZERO, *roots)}
    return {centre: part for centre, part in parts.items() if part != 0}


def _is_singular(term: sp.Expr, theta: sp.Symbol, centre: fmpq) -> bool:
    return not ball(attempt(lambda z: evaluate(term, {theta: z}), acb(arb(centre, 2**-30)))).is_finite()


def substituted(poly: acb_poly, z: Value) -> Value:
    if isinstance(z, Disc):
        # About the disc's own centre, the high terms together are a bounded multiple of one power.
        middle = z.centre().real.mid()
        poly, z = poly(acb_poly([middle, 1])), z - middle
        rest = size(poly.right_shift(z.degree + 4)(acb_poly([0, z.bound()])))
        return z.polynomial([*(poly[k] for k in range(z.degree + 4)), spread(rest, acb(0))])
    value = poly(acb(ball(z)))
    return value if isinstance(ball(z), acb) else value.real
