"""The integrals and series that are taken as known. The tests check each against ball arithmetic or mpmath."""

from functools import partial
from typing import NamedTuple

import sympy as sp
from sympy import cos, cosh, exp, gamma, log, oo, pi, sin, sinh, sqrt

from snmlsym.text.moduli import AbsGamma

u, a, b, c = sp.symbols("u a b c", real=True, cls=sp.Dummy)


class Lemma(NamedTuple):
    """The integral or sum of `kernel` over u from `lo` to `hi` is `value`, when all of `positive` are positive."""

    title: str
    parameters: tuple[sp.Symbol, ...]
    lo: sp.Expr
    hi: sp.Expr
    kernel: sp.Expr
    value: sp.Expr
    positive: tuple[sp.Expr, ...] = ()
    nonnegative: tuple[sp.Expr, ...] = ()
    sharp: bool = False  # the integral is infinite as soon as one of `positive` is not positive
    periodic: bool = False  # the range is a period of the kernel


# Leaving these unevaluated saves time at import. Putting in the parameters evaluates them.
_I, _K, _polylog, _lowergamma, _uppergamma, _zeta = (
    partial(function, evaluate=False)
    for function in (sp.besseli, sp.besselk, sp.polylog, sp.lowergamma, sp.uppergamma, sp.zeta)
)
_ZERO, _ONE, _HALF = sp.S.Zero, sp.S.One, sp.S.Half
_ROOT, _RADIUS, _GAP = sqrt(b**2 - 1), sqrt(a**2 + u**2), sqrt(1 - b**2)

# fmt: off
INTEGRALS = {
    "gauss": Lemma("the Gaussian integral", (a, b), -oo, oo,
        exp(b * u - a * u**2), sqrt(pi / a) * exp(b**2 / (4 * a)), (a,), sharp=True),
    "gamma": Lemma("the gamma integral", (a, b), _ZERO, oo,
        u ** (a - 1) * exp(-b * u), gamma(a) / b**a, (a, b), sharp=True),
    "beta": Lemma("the beta integral", (a, b), _ZERO, _ONE,
        u ** (a - 1) * (1 - u) ** (b - 1), gamma(a) * gamma(b) / gamma(a + b), (a, b), sharp=True),
    "schlomilch": Lemma("the Cauchy-Schlömilch integral", (a, b), _ZERO, oo,
        exp(-a * u - b / u) / sqrt(u), sqrt(pi / a) * exp(-2 * sqrt(a * b)), (a,), (b,)),
    "macdonald": Lemma("the integral for Bessel's K", (a, b, c), _ZERO, oo,
        u ** (c - 1) * exp(-a * u - b / u), 2 * (b / a) ** (c / 2) * _K(c, 2 * sqrt(a * b)), (a, b)),
    "schlafli": Lemma("Schläfli's integral for Bessel's K", (a, b), _ZERO, oo,
        (u * (1 + u)) ** (a - 1) * exp(-b * u),
        gamma(a) / sqrt(pi) * b ** (_HALF - a) * exp(b / 2) * _K(a - _HALF, b / 2), (a, b)),
    "poisson": Lemma("Poisson's integral for Bessel's I", (a, b), _ZERO, _ONE,
        (u * (1 - u)) ** (a - 1) * exp(b * u),
        gamma(a) * sqrt(pi) * b ** (_HALF - a) * exp(b / 2) * _I(a - _HALF, b / 2), (a, b)),
    "circle": Lemma("the integral for Bessel's I over a circle", (a, b), -pi, pi,
        exp(a * cos(u) + b * sin(u)), 2 * pi * _I(_ZERO, sqrt(a**2 + b**2)), periodic=True),
    "sphere": Lemma("the integral of an exponential over a sphere", (a, b), -_ONE, _ONE,
        _I(_ZERO, sqrt(a * (1 - u**2))) * exp(b * u), 2 * sinh(sqrt(a + b**2)) / sqrt(a + b**2), (a,)),
    "bessel": Lemma("the Laplace transform of Bessel's I", (a,), _ZERO, oo,
        _I(_ONE, 2 * sqrt(u)) * exp(-a * u) / sqrt(u), exp(1 / a) - 1, (a,)),
    "sonine": Lemma("Sonine's integral", (a, c), _ZERO, oo,
        _I(c, 2 * sqrt(u)) * u ** (c / 2) * exp(-a * u), exp(1 / a) / a ** (c + 1), (a, c + 1)),
    "gegenbauer": Lemma("Gegenbauer's integral", (b, c), _ZERO, oo,
        _I(c, u) * u**c * exp(-b * u), 2**c * gamma(c + _HALF) / sqrt(pi) / _ROOT ** (2 * c + 1), (b - 1, c + _HALF)),
    "lipschitz": Lemma("Lipschitz's integral", (b, c), _ZERO, oo,
        _I(c, u) * exp(-b * u), (b + _ROOT) ** -c / _ROOT, (b - 1, c + 1)),
    "passage": Lemma("the first-passage integral of a random walk", (b, c), _ZERO, oo,
        _I(c, u) / u * exp(-b * u), (b + _ROOT) ** -c / c, (c,), (b - 1,)),
    "hyperbolic": Lemma("the generalized hyperbolic integral", (a, b, c), -oo, oo,
        _K(c, _RADIUS) * _RADIUS**c * exp(b * u),
        sqrt(2 * pi) * (a / _GAP) ** (c + _HALF) * _K(c + _HALF, a * _GAP), (a, 1 - b**2)),
    "variance gamma": Lemma("the variance-gamma integral", (a, b, c), -oo, oo,
        _K(c, a * abs(u)) * abs(u) ** c * exp(b * u),
        (2 * a) ** c * sqrt(pi) * gamma(c + _HALF) / (a**2 - b**2) ** (c + _HALF), (a, a**2 - b**2, c + _HALF)),
    "meixner": Lemma("the Laplace transform of u / sinh u", (b,), -oo, oo,
        u / sinh(u) * exp(b * u), pi**2 / (2 * cos(pi * b / 2) ** 2), (1 - b, 1 + b)),
    "pollaczek": Lemma("the Laplace transform of the Meixner-Pollaczek weight", (a, b), -oo, oo,
        AbsGamma(a, u) ** 2 * exp(b * u), 2 * pi * gamma(2 * a) / (2 * cos(b / 2)) ** (2 * a), (a, pi - b, pi + b)),
    "skew": Lemma("the skew-normal integral", (a, b), -oo, oo,
        sp.erfc(u) * exp(b * u - a * u**2),
        sqrt(pi / a) * exp(b**2 / (4 * a)) * sp.erfc(b / (2 * sqrt(a * (a + 1)))), (a,)),
    "stable": Lemma("the Laplace transform of the stable law of index 1/3", (b,), _ZERO, oo,
        _K(_ONE / 3, 1 / sqrt(u)) * exp(-b * u) / u ** (3 * _HALF),
        2 * pi / sqrt(3) * exp(-3 * (b / 4) ** (_ONE / 3)), (b,)),
    "quartic": Lemma("the quartic integral for Bessel's K", (a, b), _ZERO, oo,
        exp(-a * u**2 - b * u) / sqrt(u), sqrt(b / a) / 2 * exp(b**2 / (8 * a)) * _K(_HALF / 2, b**2 / (8 * a)),
        (a, b)),
    "cauchy": Lemma("the Laplace transform of the half-Cauchy law", (b,), _ZERO, oo,
        exp(-b * u) / (1 + u**2), sp.Ci(b) * sin(b) + (pi / 2 - sp.Si(b)) * cos(b), (b,)),
    "bose": Lemma("the Bose-Einstein integral", (a,), _ZERO, oo,
        u ** (a - 1) / (exp(u) - 1), gamma(a) * _zeta(a), (a - 1,)),
    "fermi": Lemma("the Fermi-Dirac integral", (a,), _ZERO, oo,
        u ** (a - 1) / (exp(u) + 1), (1 - 2 ** (1 - a)) * gamma(a) * _zeta(a), (a - 1,)),
    "kendall": Lemma("Kendall's identity", (a, b), _ZERO, oo,
        u ** (u + a - 1) * (b * exp(-b)) ** u / gamma(u + a + 1), b**-a / a, (a,), (b - 1,)),
}

SERIES = {
    "exponential": Lemma("the exponential series", (b,), _ZERO, oo,
        b**u / gamma(u + 1), exp(b), (b,)),
    "partial exponential": Lemma("the partial sum of the exponential series", (a, b), _ZERO, a,
        b**u / gamma(u + 1), exp(b) * _uppergamma(a + 1, b) / gamma(a + 1), (b,), (a,)),
    "cosh": Lemma("the series for cosh", (b,), _ZERO, oo,
        b**u / gamma(2 * u + 1), cosh(sqrt(b)), (b,)),
    "sinh": Lemma("the series for sinh", (b,), _ZERO, oo,
        b**u / gamma(2 * u + 2), sinh(sqrt(b)) / sqrt(b), (b,)),
    "negative binomial": Lemma("the binomial series", (a, b), _ZERO, oo,
        gamma(u + a) * b**u / gamma(u + 1), gamma(a) / (1 - b) ** a, (a, b, 1 - b)),
    "binomial": Lemma("the binomial theorem", (a, b), _ZERO, a,
        b**u / (gamma(u + 1) * gamma(a - u + 1)), (1 + b) ** a / gamma(a + 1), (b,), (a,)),
    "logarithmic": Lemma("the logarithmic series", (b,), _ONE, oo,
        b**u / u, -log(1 - b), (b, 1 - b)),
    "atanh": Lemma("the series for atanh", (b,), _ZERO, oo,
        b**u / (2 * u + 1), sp.atanh(sqrt(b)) / sqrt(b), (b, 1 - b)),
    "asin": Lemma("the series for asin", (b,), _ZERO, oo,
        gamma(u + _HALF) * b**u / (gamma(u + 1) * (2 * u + 1)), sqrt(pi / b) * sp.asin(sqrt(b)), (b, 1 - b)),
    "zeta": Lemma("the zeta series", (a,), _ONE, oo,
        u**-a, _zeta(a), (a - 1,), sharp=True),
    "hurwitz": Lemma("Hurwitz's zeta series", (a, c), _ZERO, oo,
        (u + c) ** -a, _zeta(a, c), (a - 1, c)),
    "polylogarithm": Lemma("the polylogarithm's series", (a, b), _ONE, oo,
        b**u * u**-a, _polylog(a, b), (b, 1 - b)),
    "bessel series": Lemma("the series for Bessel's I", (a, b), _ZERO, oo,
        b**u / (gamma(u + 1) * gamma(u + a)), b ** ((1 - a) / 2) * _I(a - 1, 2 * sqrt(b)), (a, b)),
    "incomplete gamma": Lemma("the series for the incomplete gamma function", (a, b), _ZERO, oo,
        b**u / gamma(u + a + 1), exp(b) * _lowergamma(a, b) / (b**a * gamma(a)), (a, b)),
    "hypergeometric": Lemma("Gauss's hypergeometric sum", (a, b, c), _ZERO, oo,
        gamma(u + a) * gamma(u + b) / (gamma(u + 1) * gamma(u + a + b + c)),
        gamma(a) * gamma(b) * gamma(c) / (gamma(a + c) * gamma(b + c)), (a, b, c)),
    "abel": Lemma("Abel's series", (a, b), _ZERO, oo,
        (u + a) ** (u - 1) * (b * exp(-b)) ** u / gamma(u + 1), exp(a * b) / a, (a, b, 1 - b)),
    "lagrange": Lemma("the generalized binomial series", (a, b, c), _ZERO, oo,
        gamma(c * u + a) * b**u * (1 - b) ** (c * u - u) / (gamma(u + 1) * gamma(c * u - u + a + 1)),
        (1 - b) ** -a / a, (a, b, 1 - b * c), (c - 1,)),
    "lagrange logarithm": Lemma("the generalized logarithmic series", (b, c), _ONE, oo,
        gamma(c * u) * b**u * (1 - b) ** (c * u - u) / (gamma(u + 1) * gamma(c * u - u + 1)),
        -log(1 - b), (b, 1 - b * c), (c - 1,)),
    "generating": Lemma("the generating function of Bessel's I", (a, b), -oo, oo,
        _I(abs(u), a) * b**u, exp(a * (b + 1 / b) / 2), (a, b)),
    "multiplication": Lemma("the multiplication theorem for Bessel's K", (a, b, c), _ZERO, oo,
        _K(u + c, a) * b**u / gamma(u + 1), (1 - 2 * b / a) ** (-c / 2) * _K(c, sqrt(a * (a - 2 * b))), (b, a - 2 * b)),
}
# fmt: on
