"""The special functions: Arb's values, their Taylor coefficients, and where their branch cuts lie."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from functools import partial
from math import factorial, inf
from typing import Any, NamedTuple

import sympy as sp
from flint import acb, acb_series, arb, arb_poly, ctx, fmpq

from ..errors import InputError
from .named import ErfcRatio, ZetaDerivative
from .values import HALF, NAN, ONE, Model, Value, ball, exp, is_integer, is_wide, log, power, sign, spread
from .working import precision


class Special(NamedTuple):
    """A function of parameters and a last argument z."""

    value: Callable[..., acb]
    jet: Callable[..., acb_series] | None  # the same on a power series in z
    strip: tuple[float, float] = (-inf, inf)  # the real parts of z between which it has no branch cut


def remembered_balls(function: Callable[..., Any], most: int = 2048) -> Callable[..., Any]:
    """A function of balls with a memory, as the integrals of one family meet the same points."""
    known: dict[Any, Any] = {}

    def remembering(*arguments: Any) -> Any:
        key = ctx.prec, *map(_key, arguments)
        if key not in known:
            if len(known) > most:
                known.clear()
            known[key] = function(*arguments)
        return known[key]

    return remembering


def _key(argument: Any) -> Any:
    """Equal only for the same balls, and never where one is not finite."""
    if isinstance(argument, arb):
        return (argument.mid().man_exp(), argument.rad().man_exp()) if argument.is_finite() else object()
    return (_key(argument.real), _key(argument.imag)) if isinstance(argument, acb) else argument


def _derivative(jet: Callable[[acb_series], acb_series], order: acb, z: acb_series) -> acb_series:
    """The jet of a derivative, for z = centre + y."""
    count = order.unique_fmpz()
    if count is None or not order.is_exact() or not 0 <= count < 1000:
        return acb_series([NAN] * z.prec, prec=z.prec)
    ctx.cap = length = z.prec + int(count)
    series = jet(acb_series(z.coeffs(), prec=length))
    for _ in range(int(count)):
        series = series.derivative()
    return series


def _from_orders(row: list[acb], down: int, up: int) -> acb_series:
    """A jet from the values at neighbouring orders, by 2 f'(order) = down f(order - 1) + up f(order + 1)."""
    coefficients = []
    for k in range(len(row) // 2 + 1):
        coefficients.append(row[len(row) // 2])
        row = [(down * a + up * b) / (2 * k + 2) for a, b in zip(row, row[2:], strict=False)]
    return acb_series(coefficients, prec=len(coefficients))


def _bessel(method: Callable[[acb, acb], acb], down: int, up: int) -> Special:
    def jet(order: acb, z: acb_series) -> acb_series:
        return _from_orders([method(z[0], order + k) for k in range(1 - z.prec, z.prec)], down, up)

    return Special(lambda order, z: method(z, order), jet, (0, inf))


def _bessel_k(order: acb, z: acb) -> acb:
    if z.imag == 0 and order.imag == 0 and z.real > 0 and not (z.is_exact() and order.is_exact()):
        corners = (order.abs_upper(), z.real.lower()), (order.abs_lower(), z.real.upper())  # it is monotone in both
        return acb.union(*(_bessel_k(acb(size), acb(place)) for size, place in corners))
    if order.is_exact() and order.imag == 0 and 2 <= order.real < 16:  # derivatives bring a row of orders
        return _bessel_k(order - 2, z) + 2 * (order - 1) / z * _bessel_k(order - 1, z)
    return _plain_bessel_k(order, z)


@remembered_balls
def _plain_bessel_k(order: acb, z: acb) -> acb:
    # Below this size Arb takes the power series, which cancels to exp(-2z), and integrates slowly if it loses half.
    lost = int((4 * abs(z)).upper().ceil().fmpz()) if 2 * abs(z) < ctx.prec else 0
    with precision(ctx.prec + lost):
        return z.bessel_k(order)


def _bessel_k_jet(order: acb, z: acb_series) -> acb_series:
    """K grows with the size of its order, so its recurrence is stable both ways."""
    row = [_bessel_k(order, z[0]), _bessel_k(order + 1, z[0])]
    for k in range(1, z.prec):
        row = [row[1] - 2 * (order - k + 1) / z[0] * row[0], *row, row[-2] + 2 * (order + k) / z[0] * row[-1]]
    return _from_orders(row[:-1], -1, -1)


def _cancelling(z: acb_series) -> AbstractContextManager[None]:
    """A precision for a product whose coefficients each cancel two more powers of z."""
    return precision(ctx.prec + 2 * z.prec * int(min(abs(z[0]).max(1).log().upper() * 2, arb(1000)).ceil().fmpz()))


def _erfc(z: acb) -> acb:
    """Far out, Arb's own keeps no digit of an inexact argument. Tricomi's function does (DLMF 13.6.7)."""
    return (-z * z).exp() * (z * z).hypgeom_u(0.5, 0.5) / arb.pi().sqrt() if z.real > 2**10 else z.erfc()


def _scaled_erfc(z: acb_series) -> acb_series:
    with _cancelling(z):
        return (z * z).exp() * z.erfc()


def _erfc_ratio(c: acb_series) -> acb_series:
    """The mean of (1 + ct)**(-1/2) for an exponential t, so in the right half plane its k-th coefficient is below k!.

    The recurrence is from 2c² f' + (2 + c) f = 2. It cancels, so it runs at the exact midpoint.
    """
    middle, lost = c[0].mid(), int(min(abs(c[0].mid()).log().lower() * -3, arb(2**12)).max(1).ceil().fmpz())
    with precision(ctx.prec + (c.prec + 1) * lost):
        z = middle.rsqrt()
        terms = [arb.pi().sqrt() * z * (z * z).exp() * _erfc(z)]
        for k in range(c.prec - 1):
            before = (2 * k - 1) * terms[k - 1] if k else -2
            terms.append(-(before + (2 + (4 * k + 1) * middle) * terms[k]) / (2 * (k + 1) * middle**2))
    shift = c[0] - middle
    slopes = (spread(arb(factorial(k + 2)), shift.real if c[0].imag == 0 else shift) for k in range(c.prec))
    return acb_series([term + slope * shift for term, slope in zip(terms, slopes, strict=True)], prec=c.prec)


def _scaled_k(order: acb, z: acb_series) -> acb_series:
    with _cancelling(z):
        return z.exp() * _bessel_k_jet(order, z)


def _scaled_bessel(order: acb, z: acb_series) -> acb_series:
    """exp(-z) (z/2)**-order I(order, z), through Kummer's function."""
    a, w, factor, coefficients = order + HALF, -2 * z[0], (order + 1).rgamma(), []
    row = [w.hypgeom_1f1(a + k, 2 * a + k) for k in range(z.prec)[-2:]]
    for k in reversed(range(z.prec - 2)):  # Kummer's equation, differentiated k times, is stable downward
        row.insert(0, row[0] * (1 - w / (2 * a + k)) + row[1] * w * (a + k + 1) / (2 * a + k) / (2 * a + k + 1))
    for k, value in enumerate(row):
        coefficients.append(factor * value)
        factor *= -2 * (a + k) / (2 * a + k) / (k + 1)
    return acb_series(coefficients, prec=z.prec)


def _upper_gamma(a: acb, z: acb) -> acb:
    # Below this size Arb takes the power series, which cancels to exp(-|z|).
    lost = int((1.5 * abs(z)).upper().ceil().fmpz()) if z.is_exact() and abs(z) < ctx.prec * 0.7 else 0
    with precision(ctx.prec + lost):
        return z.gamma_upper(a)


def _scaled_gamma(a: acb, z: acb_series) -> acb_series:
    """exp(z) z**-a times the upper incomplete gamma function, which is the Laplace transform of (1 + u)**(a - 1)."""
    with precision(ctx.prec + (int(3 * float(abs(z[0]))) if abs(z[0]) < 2 * ctx.prec else 0)), _cancelling(z):
        return (z - a * z.log()).exp() * acb_series.gamma_upper(a, z)


def _polylog(s: acb, z: acb) -> acb:
    """Arb ends the process at an order that is no machine integer."""
    return z.polylog(s) if abs(s) < 2**30 else acb(NAN)


def _scaled_polylog(s: acb, z: acb_series) -> acb_series:
    """exp(z) polylog(s, exp(-z)), which is a sum of falling exponentials."""
    with precision(ctx.prec + int(2 * float(abs(z[0]).min(2**12)))):
        terms = [_polylog(s - k, (-z[0]).exp()) * (-1) ** k / factorial(k) for k in range(z.prec)]
        return z.exp() * acb_series(terms, prec=z.prec)


def log_modulus(a: acb, y: Any) -> Any:
    """log |Γ(a + iy)|, continued from real y. It takes a ball or a power series."""
    return ((a + y * acb(0, 1)).lgamma() + (a - y * acb(0, 1)).lgamma()) / 2


def _from_jet(jet: Callable[..., acb_series], strip: tuple[float, float] = (-inf, inf)) -> Special:
    return Special(lambda *arguments: jet(*arguments[:-1], acb_series([arguments[-1]], prec=1))[0], jet, strip)


def _zeta(order: acb, a: acb, z: acb_series) -> acb_series:
    return _derivative(lambda s: s.zeta() if a == 1 else 1 + (s * a.log()).exp() * s.zeta(a + 1), order, z)


SPECIAL: dict[Any, Special] = {
    sp.sin: Special(acb.sin, acb_series.sin),
    sp.cos: Special(acb.cos, acb_series.cos),
    sp.atan: Special(acb.atan, acb_series.atan),
    sp.erf: Special(acb.erf, acb_series.erf),
    sp.erfc: Special(_erfc, acb_series.erfc),
    sp.erfi: Special(acb.erfi, acb_series.erfi),
    sp.loggamma: Special(acb.lgamma, acb_series.lgamma, (0, inf)),
    log_modulus: Special(log_modulus, log_modulus),
    sp.polygamma: Special(
        lambda n, z: z.polygamma(n) if n.is_exact() and n.contains_integer() and n.real >= 0 else acb(NAN),
        lambda n, z: _derivative(acb_series.lgamma, n + 1 if n.real >= 0 else acb(NAN), z),
    ),
    ZetaDerivative: Special(lambda k, a, z: _zeta(k, a, acb_series([z, 1], prec=2))[0], _zeta),
    sp.zeta: Special(acb.zeta, None, (0, inf)),  # Hurwitz's
    sp.polylog: Special(_polylog, None, (-inf, 1)),
    sp.LambertW: Special(lambda k, z: z.lambertw(int(k.unique_fmpz())), None),
    sp.lowergamma: Special(lambda a, z: z.gamma_lower(a), lambda a, z: acb_series.gamma_lower(a, z), (0, inf)),
    sp.uppergamma: Special(_upper_gamma, lambda a, z: acb_series.gamma_upper(a, z), (0, inf)),
    sp.Ei: Special(acb.ei, acb_series.ei, (0, inf)),
    sp.Si: Special(acb.si, acb_series.si),
    sp.Ci: Special(acb.ci, acb_series.ci, (0, inf)),
    sp.besseli: _bessel(acb.bessel_i, 1, 1),
    _scaled_bessel: _from_jet(_scaled_bessel),
    _scaled_erfc: _from_jet(_scaled_erfc),
    _scaled_gamma: _from_jet(_scaled_gamma, (0, inf)),
    _scaled_polylog: _from_jet(_scaled_polylog, (0, inf)),
    ErfcRatio: _from_jet(partial(_derivative, _erfc_ratio), (0, inf)),
    sp.besselj: _bessel(acb.bessel_j, 1, -1),
    sp.besselk: Special(_bessel_k, _bessel_k_jet, (0, inf)),
    _scaled_k: Special(lambda order, z: z.exp() * _bessel_k(order, z), _scaled_k, (0, inf)),
    sp.bessely: _bessel(acb.bessel_y, 1, -1),
    sp.hyper: Special(  # the first parameter counts the upper ones
        lambda p, *r: r[-1].hypgeom(r[: int(p.unique_fmpz())], r[int(p.unique_fmpz()) : -1]),
        lambda p, *r: acb_series.hypgeom(r[: int(p.unique_fmpz())], r[int(p.unique_fmpz()) : -1], r[-1]),
    ),
}


def _off_cuts(function: Any, parameters: list[Value], z: acb) -> bool:
    """Whether the function is analytic on z, poles apart, and real for real arguments there."""
    if function is sp.atan:
        return abs(z.imag) < 1 or not z.real.contains(0)
    if function is log_modulus:
        a = ball(parameters[0])
        return isinstance(a, arb) and a > 0 and (abs(z.imag) < a or not z.real.contains(0))
    if function is sp.LambertW:
        return z.real > -arb(-1).exp() and (parameters[0] == 0 or parameters[0] == -1 and z.real < 0 and z.imag == 0)
    if function is sp.hyper:
        excess = 2 * parameters[0] - len(parameters)  # p - q - 1
        return excess < 0 or excess == 0 and z.real < 1
    if function in (sp.besseli, sp.besselj) and is_integer(parameters[0]):
        return True
    low, high = SPECIAL[function].strip
    return low < z.real < high


# Right of these points the function is, from its second derivative on, a Laplace transform of one sign.
_MONOTONE = {
    sp.loggamma: 0,
    sp.polygamma: 0,
    ZetaDerivative: 1,
    sp.besselk: 0,
    ErfcRatio: 0,
    _scaled_k: 0,
    _scaled_gamma: 0,
    _scaled_polylog: 0,
    _scaled_erfc: -inf,
    _scaled_bessel: -inf,
}


def _is_monotone(function: Any, balls: list[Value]) -> bool:
    """Whether to bound it by its values at real points. Arb's own bounds for these are poor on wide balls."""
    *parameters, z = balls
    return function in _MONOTONE and is_wide(z) and _is_transform(function, parameters, z.real)


def _is_transform(function: Any, parameters: list[Value], x: arb) -> bool:
    return function in _MONOTONE and x > _MONOTONE[function] and all(isinstance(ball(p), arb) for p in parameters)


def _scaled(function: Any, parameters: list[Value], z: Value) -> Value:
    """The function as an exponential times a slowly varying factor, which a wide argument can bear; or None."""
    if function is sp.erf and not abs(ball(z)) < 1:
        return ONE - special(sp.erfc, z)
    if function is sp.erfc:
        return 2 * ONE - special(function, -z) if sign(z) == -1 else exp(-z * z) * special(_scaled_erfc, z)
    if function is sp.besseli and isinstance(ball(order := parameters[0]), arb) and sign(order + HALF) == 1:
        if sign(z) == -1 and is_integer(order):
            return special(function, order, -z) * power(-ONE, order)
        return exp(z) * power(z * HALF, order) * special(_scaled_bessel, order, z)
    if function is sp.besselk and sign(z - ONE) == 1:
        return exp(-z) * special(_scaled_k, *parameters, z)
    if function is sp.uppergamma and isinstance(parameters[0], fmpq) and sign(z - HALF) == 1:
        return exp(-z) * power(z, *parameters) * special(_scaled_gamma, *parameters, z)
    if function is sp.polylog and isinstance(parameters[0], fmpq) and sign(z) == 1:
        return z * special(_scaled_polylog, *parameters, -log(z))
    return None


def special(function: Any, *arguments: Value) -> Value:
    """A function of the table `SPECIAL`."""
    *parameters, z = arguments
    if is_wide(z) and (value := _scaled(function, parameters, z)) is not None:
        return value
    if isinstance(z, Model) and all(not isinstance(p, Model) or p.is_constant for p in parameters):
        return z.special(function, parameters)  # type: ignore[attr-defined]
    balls = [ball(argument) for argument in arguments]
    if not all(b.is_finite() for b in balls):
        return NAN
    if _is_monotone(function, balls):
        return taylor_coefficients(function, parameters, balls[-1], 1)[0]
    smooth = _off_cuts(function, parameters, acb(balls[-1]))
    if any(isinstance(b, acb) for b in balls):
        return SPECIAL[function].value(*map(acb, balls)) if smooth else acb(NAN)
    value = SPECIAL[function].value(*map(acb, balls))
    if value.is_finite() and not value.imag.contains(0):
        raise InputError(f"The value is not real: {function.__name__} is taken on its branch cut.")
    return value.real if smooth or value.imag.is_zero() else NAN


def taylor_coefficients(function: Any, parameters: list[Value], z: Value, count: int) -> list[Value]:
    """f(z), f'(z), f''(z)/2, ... for a ball z, all nan unless the function is analytic on it."""
    balls = [ball(argument) for argument in (*parameters, z)]
    z = balls[-1]
    if not (SPECIAL[function].jet and all(b.is_finite() for b in balls) and _off_cuts(function, parameters, acb(z))):
        return [NAN] * count
    if _is_monotone(function, balls):
        left, middle = (
            taylor_coefficients(function, parameters, c, n)
            for c, n in ((z.real.lower(), max(count, 3)), (z.real.mid(), 2))
        )
        if isinstance(z, arb):
            right = taylor_coefficients(function, parameters, z.upper(), len(left))
            wide = list(map(arb.union, left, right))
        else:
            wide = [spread(c, z) for c in left]
        offset = z - z.real.mid()
        return [middle[0] + (middle[1] + wide[2] * offset) * offset, middle[1] + 2 * wide[2] * offset, *wide[2:]][
            :count
        ]
    return list(_jet(function, count, *balls))


def taylor_rest(function: Any, parameters: list[Value], centre: arb, radius: arb, degree: int) -> arb:
    """A bound of |a_k| radius**(k - degree), summed over the Taylor coefficients beyond a positive degree; or nan."""
    radius = radius.upper()
    if function in (sp.sin, sp.cos):  # no derivative exceeds 1
        return radius / (degree + 1 - radius) / factorial(degree) if 2 * radius < degree else NAN
    if function is sp.atan:  # a_k is at most 1 / k over the k-th power of the distance from i
        distance = (1 + centre * centre).sqrt()
        return radius / (distance - radius) / distance**degree / (degree + 1) if radius < distance else NAN
    left = (centre - radius).lower()
    if not (left < centre and _is_transform(function, parameters, left)):
        return NAN
    # To the left of the centre, all later terms have one sign.
    (whole,), first = (taylor_coefficients(function, parameters, *at) for at in ((left, 1), (centre, degree + 1)))
    return abs(whole - arb_poly(first)(left - centre)) / (centre - left) ** degree


@remembered_balls
def _jet(function: Any, count: int, *balls: Value) -> list[Value]:
    ctx.cap = count + 1
    series = SPECIAL[function].jet(*map(acb, balls[:-1]), acb_series([balls[-1], 1], prec=count + 1))  # type: ignore[misc]
    is_real = all(isinstance(b, arb) for b in balls)
    known = series.prec >= count  # flint reads missing coefficients as 0
    return [NAN if not known else series[k].real if is_real else series[k] for k in range(count)]
