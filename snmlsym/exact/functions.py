"""What is taken as known about each function: where it is analytic, its range, and how it rewrites."""

from collections.abc import Callable
from functools import reduce

import sympy as sp

from snmlsym.balls import ZetaDerivative
from snmlsym.balls.bessel import lowered_bessel
from snmlsym.exact.regions import remembered
from snmlsym.text.moduli import AbsGamma

_ENTIRE = (sp.exp, sp.sin, sp.cos, sp.sinh, sp.cosh, sp.tanh, sp.sech, sp.atan, sp.asinh, sp.erf, sp.erfc, sp.erfi)

# Each function is real analytic where all the listed expressions are positive.
DOMAINS: dict[type, Callable[..., list[sp.Expr]]] = {
    **dict.fromkeys(_ENTIRE, lambda z: []),
    **dict.fromkeys((sp.log, sp.gamma, sp.loggamma, sp.Ei, sp.Ci, sp.Si), lambda z: [z]),
    **dict.fromkeys((sp.asin, sp.acos, sp.atanh, sp.erfinv), lambda z: [1 - z, 1 + z]),
    **dict.fromkeys((sp.tan, sp.sec), lambda z: [sp.cos(z) ** 2]),
    **dict.fromkeys((sp.cot, sp.csc), lambda z: [sp.sin(z) ** 2]),
    **dict.fromkeys((sp.coth, sp.csch), lambda z: [z**2]),
    **dict.fromkeys((sp.besselk, sp.polygamma, sp.uppergamma, sp.expint), lambda order, z: [z]),
    **dict.fromkeys((sp.beta, sp.lowergamma), lambda a, b: [a, b]),
    **dict.fromkeys((sp.besseli, sp.besselj), lambda order, z: [] if order.is_Integer else [z]),
    sp.LambertW: lambda z, *branch: [z, *(sp.S.Zero for _ in branch)],
    sp.acosh: lambda z: [z - 1],
    AbsGamma: lambda a, y: [a],
    sp.factorial: lambda z: [z + 1],
    sp.binomial: lambda n, k: [n + 1, k + 1, n - k + 1],
    sp.rf: lambda a, k: [a, a + k],
    sp.zeta: lambda s, start=sp.S.One: [s - 1, start],
    ZetaDerivative: lambda order, s, start=sp.S.One: [s - 1, start],
    sp.polylog: lambda s, z: [1 - z, 1 + z],
}

# Each function is positive where it is analytic and all the listed expressions are positive.
POSITIVE_WHERE: dict[type, Callable[..., list[sp.Expr]]] = {
    **dict.fromkeys(
        (sp.cosh, sp.sech, sp.erfc, sp.gamma, sp.factorial, sp.binomial, sp.rf, sp.beta, sp.zeta, sp.LambertW),
        lambda *args: [],
    ),
    **dict.fromkeys((sp.besselk, sp.lowergamma, sp.uppergamma, sp.expint, sp.acos, sp.acosh), lambda *args: []),
    AbsGamma: lambda a, y: [],
    sp.besseli: lambda order, z: [] if order == 0 else [z] if order.is_integer else [order + 1, z],
    ZetaDerivative: lambda order, s, *start: [(-1) ** order],
    sp.polylog: lambda s, z: [z],
    sp.sin: lambda z: [z, sp.pi - z],
    sp.cos: lambda z: [sp.pi / 2 + z, sp.pi / 2 - z],
}

# Strictly increasing on their domain, with the argument at which each is zero. If that is 0, the function is odd.
INCREASING: dict[type, sp.Expr] = {
    **dict.fromkeys((sp.sinh, sp.tanh, sp.atan, sp.asinh, sp.atanh, sp.asin, sp.erf, sp.erfi, sp.erfinv), sp.S.Zero),
    sp.log: sp.S.One,
}

# Strictly monotone in the last argument wherever they are analytic, with the sign of that slope.
SLOPES: dict[type, int] = {
    **dict.fromkeys((*INCREASING, sp.lowergamma), 1),
    **dict.fromkeys((sp.erfc, sp.uppergamma, sp.expint, sp.besselk), -1),
}

# Lower and upper bounds, and whether they are attained.
RANGES: dict[type, tuple[sp.Expr, sp.Expr, bool]] = {
    **dict.fromkeys((sp.sin, sp.cos), (-sp.S.One, sp.S.One, True)),
    **dict.fromkeys((sp.tanh, sp.erf), (-sp.S.One, sp.S.One, False)),
    sp.atan: (-sp.pi / 2, sp.pi / 2, False),
    sp.cosh: (sp.S.One, sp.oo, True),
}


def _sinh(z: sp.Expr) -> sp.Expr:
    return (sp.exp(z) - sp.exp(-z)) / 2


def _cosh(z: sp.Expr) -> sp.Expr:
    return (sp.exp(z) + sp.exp(-z)) / 2


CIRCULAR: dict[type, Callable[[sp.Expr, sp.Expr], sp.Expr]] = {  # from the sine and the cosine
    sp.sin: lambda sine, cosine: sine,
    sp.cos: lambda sine, cosine: cosine,
    sp.tan: lambda sine, cosine: sine / cosine,
    sp.cot: lambda sine, cosine: cosine / sine,
    sp.sec: lambda sine, cosine: 1 / cosine,
    sp.csc: lambda sine, cosine: 1 / sine,
}
HYPERBOLIC: dict[type, Callable[..., sp.Expr]] = {
    sp.sinh: _sinh,
    sp.cosh: _cosh,
    sp.tanh: lambda z: _sinh(z) / _cosh(z),
    sp.coth: lambda z: _cosh(z) / _sinh(z),
    sp.sech: lambda z: 1 / _cosh(z),
    sp.csch: lambda z: 1 / _sinh(z),
    sp.asinh: lambda z: sp.log(z + sp.sqrt(z**2 + 1)),
    sp.acosh: lambda z: sp.log(z + sp.sqrt(z**2 - 1)),
    sp.atanh: lambda z: (sp.log(1 + z) - sp.log(1 - z)) / 2,
}
GAMMAS: dict[type, Callable[..., sp.Expr]] = {
    sp.factorial: lambda z: sp.gamma(z + 1),
    sp.binomial: lambda n, k: sp.gamma(n + 1) / (sp.gamma(k + 1) * sp.gamma(n - k + 1)),
    sp.rf: lambda a, k: sp.gamma(a + k) / sp.gamma(a),
    sp.beta: lambda a, b: sp.gamma(a) * sp.gamma(b) / sp.gamma(a + b),
    sp.loggamma: lambda z: sp.log(sp.gamma(z)),
}


def _expint(order: sp.Expr, z: sp.Expr) -> sp.Expr:
    """In terms of the order 1 at whole orders, by the recurrence, and otherwise of the incomplete gamma function."""
    if not order.is_Integer:
        return z ** (order - 1) * sp.uppergamma(1 - order, z)
    return (sp.exp(-z) - z * _expint(order - 1, z)) / (order - 1) if 1 < order <= 20 else sp.expint(order, z)


def _polylog(order: sp.Expr, z: sp.Expr) -> sp.Expr:
    """Rational at whole orders below 1: lowering the order multiplies the k-th term of the series by k."""
    if not (order.is_Integer and -8 < order < 1):
        return sp.polylog(order, z)
    w = sp.Dummy()
    return reduce(lambda value, _: w * value.diff(w), range(-order), w / (1 - w)).xreplace({w: z})


COMPLEMENTS: dict[type, Callable[..., sp.Expr]] = {
    sp.besseli: lambda order, z: lowered_bessel(sp.besseli, order, z),
    sp.besselk: lambda order, z: lowered_bessel(sp.besselk, order, z),
    sp.expint: _expint,
    sp.polylog: _polylog,
    sp.erfc: lambda z: 1 - sp.erf(z),
    sp.uppergamma: lambda a, z: sp.gamma(a) - sp.lowergamma(a, z) if a.is_positive else sp.uppergamma(a, z),
    sp.acos: lambda z: sp.pi / 2 - sp.asin(z),
}


def with_poles_related(expr: sp.Expr) -> sp.Expr:
    """With Bessel's K at its lowest orders, so that the poles of its derivatives cancel exactly."""
    return applied(expr, {sp.besselk: COMPLEMENTS[sp.besselk]}) if expr.has(sp.besselk) else expr


def applied(expr: sp.Expr, rules: dict[type, Callable[..., sp.Expr]]) -> sp.Expr:
    """`expr` with each function of the table rewritten, innermost first."""
    return expr.replace(lambda part: type(part) in rules, lambda part: rules[type(part)](*part.args))


@remembered
def with_gammas_related(expr: sp.Expr) -> sp.Expr:
    """Factorials as gamma functions, and those a few whole steps apart in terms of the lowest."""
    expr = applied(expr, GAMMAS)
    summed = sp.Tuple(*expr.atoms(sp.Sum)).atoms(sp.gamma)  # the lowest may have a pole in another sum's range
    arguments = {part: sp.expand_mul(part.args[0]) for part in expr.atoms(sp.gamma) - summed}
    shifted = {}
    for part, argument in arguments.items():
        gaps = (argument - other for other in arguments.values())
        steps = max((gap for gap in gaps if gap.is_Integer and gap < 200), default=0)  # ∞ - ∞ is no gap
        shifted[part] = sp.gamma(argument - steps) * sp.Mul(*(argument - 1 - step for step in range(steps)))
    return expr.xreplace(shifted)


def _halved(expr: sp.Expr) -> sp.Expr:
    """Γ(2z) = 2^(2z - 1) Γ(z) Γ(z + 1/2) / √π, where the gamma function of about z occurs too."""
    halves = {part: part.args[0] / 2 for part in expr.atoms(sp.gamma) if part.free_symbols}
    return expr.xreplace(
        {
            part: 2 ** (2 * z - 1) * sp.gamma(z) * sp.gamma(z + sp.S.Half) / sp.sqrt(sp.pi)
            for part, z in halves.items()
            if any(sp.expand_mul(2 * z - 4 * other).is_Integer for other in halves.values())
        }
    )


def _reflected(expr: sp.Expr) -> sp.Expr:
    """Γ(z) Γ(1 - z) = π / sin(πz), where both occur, or nearly."""
    gammas = list(sp.ordered(expr.atoms(sp.gamma)))
    return expr.xreplace(
        {
            one: sp.rf(1 - other.args[0], whole - 1) * sp.pi / (sp.sin(sp.expand_mul(sp.pi * other.args[0])) * other)
            for index, one in enumerate(gammas)
            for other in gammas[:index]
            if (whole := one.args[0] + other.args[0]) in (1, 2, 3)
        }
    )


def with_angles_apart(expr: sp.Expr) -> sp.Expr:
    angles = {part: sp.expand_mul(part.args[0]) for part in expr.atoms(*CIRCULAR)}
    return expr.xreplace({part: sp.expand_trig(part.func(angle)) for part, angle in angles.items() if angle.is_Add})


def _by_tangents(expr: sp.Expr) -> sp.Expr:
    """Circular functions of multiples of an angle, as rational functions of the tangent of one part of it."""
    expr = with_angles_apart(expr)
    angles = {part: part.args[0].as_coeff_Mul(rational=True) for part in expr.atoms(*CIRCULAR)}
    steps: dict[sp.Expr, sp.Rational] = {}
    for part, (multiple, angle) in angles.items():
        step = multiple if isinstance(part, sp.tan | sp.cot) else multiple / 2
        steps[angle] = steps.get(angle, step).gcd(step)
    rational = {}
    for part, (multiple, angle) in angles.items():
        count, tangent = multiple / steps[angle], sp.tan(steps[angle] * angle)
        if 0 < count <= 24:  # de Moivre; the length cancels from a tangent, and has an even power otherwise
            terms = [sp.binomial(count, k) * (-1) ** (k // 2) * tangent**k for k in range(count + 1)]
            length = (1 + tangent**2) ** (count // 2)
            rational[part] = CIRCULAR[type(part)](sp.Add(*terms[1::2]) / length, sp.Add(*terms[::2]) / length)
    return expr.xreplace(rational)


@remembered
def rewritten(expr: sp.Expr) -> sp.Expr:
    """`expr` over exp, log, gamma and tan, among which more identities are rational."""
    return _by_tangents(_reflected(with_gammas_related(_halved(applied(expr, HYPERBOLIC | COMPLEMENTS | GAMMAS)))))
