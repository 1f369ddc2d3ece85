"""Sums and integrals against closed forms and mpmath."""

import pickle
from contextlib import suppress

import mpmath
import pytest
import sympy as sp
from flint import arb
from hypothesis import given, settings
from hypothesis import strategies as st
from sympy import (
    Integral,
    Product,
    Sum,
    besseli,
    besselk,
    cos,
    erf,
    erfc,
    exp,
    factorial,
    gamma,
    log,
    oo,
    pi,
    sin,
    sqrt,
)

from snmlsym.balls import (
    CertifiedIntegral,
    CertifiedSum,
    Peak,
    RapidSum,
    ZetaDerivative,
    certified,
    diverges,
    enclose,
    enclosure,
    precision,
)
from snmlsym.errors import InputError, LimitError, UnableError

R, half = sp.Rational, sp.S.Half
x, y = sp.symbols("x y")
RIGHT, LINE, UNIT = (x, 0, oo), (x, -oo, oo), (x, 0, 1)
seeded = settings(derandomize=True, max_examples=8, deadline=None)
positive = st.fractions(R(1, 8).p / 8, 8, max_denominator=24).map(R)


def holds(node, expected, digits=25):
    """The ball contains the value, which SymPy or mpmath gives to more digits."""
    ball = enclose(node, digits)
    with precision(4 * digits + 100):
        value = arb(str(sp.N(expected, digits + 25)))
        assert ball.overlaps(value + value * arb(0, arb(10) ** -(digits + 15))), (ball, value)
        assert ball.rad() <= abs(value) / arb(10) ** digits


def geometric(s, t):
    return (t / (t + s + x)) ** t * ((s + x) / (t + s + x)) ** (s + x)


def poisson(s, t):
    return ((s + x) / t) ** (s + x) * exp(-(s + x)) / factorial(x)


CASES = [
    # Each of these is wrong in SymPy, mpmath or a careless use of Arb.
    (Integral(x ** R(5, 2) / sqrt(1 - x), UNIT), sqrt(pi) * gamma(R(7, 2)) / 6),
    *((Sum(m**x * exp(-m) / factorial(x), RIGHT), 1) for m in (40, 50, 100)),
    (Sum(0.1**x, RIGHT), R(10, 9)),
    (Integral(exp(-((x - 100) ** 2) / 2) / sqrt(2 * pi), LINE), 1),
    (Integral(1 / (x * (1 + log(x)) ** 2), (x, 1, oo)), 1),
    (Sum(sp.Piecewise((1, x < 50), (2, True)), (x, 0, 10**6)), 2 * 10**6 - 48),
    (Sum(x * log(x), (x, 0, 2)), log(4)),
    (Sum(exp(x * log(x)) + x**x, (x, 0, 2)), 12),
    (
        Integral(exp(-2 * sqrt(3 * (1 + x))), (x, 1, 10)),
        sum(s * (2 * sqrt(a) + 1) * exp(-2 * sqrt(a)) / 6 for s, a in ((1, 6), (-1, 33))),
    ),
    (Integral(1 / sqrt(x) + log(x) + x ** R(1, 3), UNIT), R(7, 4)),
    (Integral(exp(-2 * x**2) * sp.erfi(x), (x, 0, oo)), sp.asinh(1) / sqrt(2 * pi)),
    (Integral(exp(-(x**2)) * sp.erfi(x) / x, (x, 0, oo)), pi / 2),
    (Integral(exp(-(x**2)), (x, 100, oo)), sqrt(pi) * erfc(100) / 2),
    (Integral(besseli(1, 2 * sqrt(x)) / sqrt(x) * exp(-2 * x), RIGHT), exp(half) - 1),
    # Ends and tails.
    (Integral(exp(-(x**2) / 2 + 10**6 * x), LINE), sqrt(2 * pi) * exp(10**12 // 2)),
    (Integral(exp(-1 / (2 * x)) * x ** R(-3, 2), RIGHT), sqrt(2 * pi)),
    (Integral(log(x) * log(1 - x), UNIT), 2 - pi**2 / 6),
    (Integral(x ** (1 / pi - 1) * exp(-x), RIGHT), gamma(1 / pi)),
    (Integral(1 / (x * log(x) * log(log(x)) ** 2), (x, 3, oo)), 1 / log(log(3))),
    (Integral(x / (exp(x) - 1), RIGHT), pi**2 / 6),
    (Integral(sin(x) / x, (x, -1, 2)), sp.Si(1) + sp.Si(2)),
    (Integral(exp(-x) * cos(x), RIGHT), half),
    (Integral(sqrt(sp.tan(x)), (x, 0, pi / 2)), pi / sqrt(2)),
    (Integral(sp.atan(x) / (1 + x**2), RIGHT), pi**2 / 8),
    (Integral(1 / sp.cosh(pi * x / 2), (x, oo, -oo)), -2),
    (Integral(exp(x - exp(x)), LINE), 1),
    (Integral((1 + erf(x)) * exp(-x), (x, -oo, 0)), exp(R(1, 4)) * (1 + erf(half)) - 1),
    (Integral(x * besselk(R(1, 3), x), RIGHT), gamma(R(5, 6)) * gamma(R(7, 6))),
    (
        Integral(besseli(0, x) * exp(-x) / x ** R(3, 4), RIGHT),
        gamma(R(1, 4)) ** 2 / gamma(R(3, 4)) / sqrt(pi) / 2 ** R(1, 4),
    ),
    (Integral(besseli(R(1, 3), x) * exp(-2 * x), RIGHT), (2 - sqrt(3)) ** R(1, 3) / sqrt(3)),
    (Integral(sp.besselj(0, x) * exp(-x), RIGHT), 1 / sqrt(2)),
    (Integral(sp.uppergamma(R(4, 3), x), RIGHT), gamma(R(7, 3))),
    (Integral(sp.lowergamma(R(4, 3), x) / x**2, RIGHT), gamma(R(1, 3))),
    (Integral(sp.loggamma(x), UNIT), log(2 * pi) / 2),
    (Integral(sp.polygamma(2, x), (x, 1, oo)), -(pi**2) / 6),
    (Integral(sp.polygamma(1, x) - 1 / x, (x, 1, oo)), sp.EulerGamma),
    (Integral(ZetaDerivative(1, x) + (x - 1) ** -2, (x, 1, oo)), 1 - sp.EulerGamma),
    # Kinks.
    (Integral(exp(-abs(x) - abs(x - R(1, 3))), LINE), 4 * exp(R(-1, 3)) / 3),
    (Integral(sp.Max(1, x, x**2 / 3) ** -2, RIGHT), R(16, 9)),
    (Integral(sp.Piecewise((1, log(x) < 1), (x**-2, True)), RIGHT), sp.E + 1 / sp.E),
    (Integral(abs(cos(x)), (x, 0, 2)), 2 - sin(2)),
    (Integral(1 / sqrt(abs(x**2 - 2)), (x, 0, 2)), pi / 2 + sp.acosh(sqrt(2))),
    # Sums, products and nesting.
    (Sum(x ** R(-11, 10), (x, 1, oo)), sp.zeta(R(11, 10))),
    (Sum(1 / (1 + x**2), LINE), pi / sp.tanh(pi)),
    (Sum((-1) ** x / (x + 1), RIGHT), log(2)),
    (Sum(sp.binomial(x + R(3, 2), x) / 3**x, RIGHT), R(3, 2) ** R(5, 2)),
    (Sum(sp.binomial(2 * x, x) / 4**x / (x + 1), RIGHT), 2),
    (Sum(sp.binomial(10**6, x) / 2**x, (x, 0, 10**6)), exp(10**6 * log(R(3, 2), evaluate=False), evaluate=False)),
    (Sum(1 / x, (x, 1, 10**12)), sp.polygamma(0, 10**12 + 1, evaluate=False) + sp.EulerGamma),
    (Sum(x, (x, 5, 1)), -9),
    (Product(1 + 1 / x**2, (x, 1, oo)), sp.sinh(pi) / pi),
    (Product(1 + 1 / x, (x, 1, 10**9)), 10**9 + 1),
    (Product(x - pi, (x, 1, 4)), (1 - pi) * (2 - pi) * (3 - pi) * (4 - pi)),
    (Integral(exp(-x * y), (y, 0, oo), (x, 1, 2)), log(2)),
    (Integral(exp(y), (y, 0, x), UNIT), sp.E - 2),
    (Integral(x * Integral(x, (x, 0, x)), UNIT), R(1, 8)),
    (Integral(exp(-(x**2) - y**2), (y, -oo, oo), LINE), pi),
    (Integral(exp(-x * (1 + y)), (y, 0, 1), RIGHT), log(2)),
    (Sum(Integral(y**x, (y, 0, 1)), (x, 0, 2)), R(11, 6)),
    (Sum(x * y, (y, 0, x), (x, 0, 3)), 25),
]


@pytest.mark.parametrize(("node", "expected"), CASES, ids=[str(node)[:70] for node, _ in CASES])
def test_known_values(node, expected):
    holds(node, expected)


def test_hundreds_of_digits():
    holds(Integral(exp(-(x**2)), RIGHT), sqrt(pi) / 2, 300)
    holds(Sum(1 / (x**2 + 1), RIGHT), (1 + pi / sp.tanh(pi)) / 2, 200)


@pytest.mark.parametrize("term", [geometric(2, sp.S(2)), geometric(R(1, 3), sp.S(3)), 1 - cos(1 / (x + 1))], ids=str)
def test_power_law_sums_against_richardson(term):
    with mpmath.workdps(45):
        holds(Sum(term, RIGHT), mpmath.nsum(sp.lambdify(x, term, "mpmath"), [0, mpmath.inf], method="richardson"))


@pytest.mark.parametrize("s", [0, 2, 10**6])
def test_poisson_normalizer_against_the_tree_function(s):
    # Lagrange inversion: the sum of (s + x)**x z**x / x! is exp(s T) / (1 - T) where T = z exp(T).
    tree = -sp.LambertW(-1 / (2 * sp.E))
    holds(
        Sum(poisson(s, sp.S(2)) / (s + x) ** s if s < 9 else exp(x * log((s + x) / (2 * sp.E))) / factorial(x), RIGHT),
        (exp(-s) / 2**s if s < 9 else 1) * exp(s * tree) / (1 - tree),
    )


@seeded
@given(st.integers(-(10**7), 10**7), positive)
def test_a_narrow_peak_anywhere(centre, width):
    holds(Integral(exp(-(((x - centre) / width) ** 2)), LINE), width * sqrt(pi))


@seeded
@given(positive, positive)
def test_beta_integrals(a, b):
    holds(Integral(x ** (a - 1) / (1 + x) ** (a + b), RIGHT), gamma(a) * gamma(b) / gamma(a + b))


@seeded
@given(st.integers(1, 30), positive)
def test_next_to_a_branch_point(closeness, exponent):
    gap = R(1, 10**closeness)
    holds(Integral((x + gap) ** (exponent - 1), UNIT), ((1 + gap) ** exponent - gap**exponent) / exponent)
    holds(Integral(log(x**2 + gap**2), (x, -1, 1)), 2 * log(1 + gap**2) - 4 + 4 * gap * sp.atan(1 / gap))


@seeded
@given(positive, positive, st.integers(0, 3))
def test_hypergeometric_sums(a, b, gap):
    c = a + b + gap + R(1, 3)
    term = sp.rf(a, x) * sp.rf(b, x) / sp.rf(c, x) / factorial(x)
    holds(Sum(term, RIGHT), gamma(c) * gamma(c - a - b) / gamma(c - a) / gamma(c - b))


@pytest.mark.parametrize(
    "f",
    [
        sp.erfi(x),
        sp.Ei(x),
        sp.loggamma(x),
        sp.zeta(x + 1),
        sp.bessely(1, x),
        sp.asinh(x),
        sp.acosh(x + 1),
        sp.LambertW(x),
        sp.polylog(3, -x),
        sp.hyper([half], [3], x),
        sp.expint(2, x),
        x**x,
    ],
    ids=str,
)
def test_special_integrands_against_mpmath(f):
    with mpmath.workdps(36):
        expected = mpmath.quad(sp.lambdify(x, f**2, "mpmath"), [0.5, 1, 2], method="gauss-legendre")
        holds(Integral(f**2, (x, half, 2)), mpmath.re(expected), 15)


DIVERGENT = [
    Sum(poisson(0, sp.S.One), RIGHT),
    Sum(geometric(0, sp.S.One), RIGHT),
    Sum(1 / (x * log(x)), (x, 2, oo)),
    Integral(1 / x, UNIT),
    Integral(1 / x, (x, 1, oo)),
    Integral(1 / (x * log(x) * log(log(x))), (x, 3, oo)),
    Integral(exp(-x) + exp(-1000) / (1 + x), RIGHT),
    Integral(exp(x / 10**9 - sqrt(x)), RIGHT),
    Integral((x - 1) ** -2, (x, 0, 3)),
]


@pytest.mark.parametrize("node", DIVERGENT, ids=str)
def test_divergence_is_proved(node):
    assert diverges(node)
    with pytest.raises(InputError, match="diverges"):
        enclose(node)


@pytest.mark.parametrize(
    "node",
    [
        Sum(1 - cos(1 / x), (x, 1, oo)),
        Sum(1 / (x * log(x) ** R(101, 100)), (x, 2, oo)),
        Sum((-1) ** x / x, (x, 1, oo)),
        Integral(sin(x) / x, RIGHT),
        Integral(1 / x, (x, -1, 1)),
        Integral(exp(sqrt(x) - x / 10**9), RIGHT),
        Integral(x**y, RIGHT),
    ],
    ids=str,
)
def test_divergence_is_not_guessed(node):
    assert not diverges(node)


@pytest.mark.parametrize(
    ("node", "error"),
    [
        (Sum((-1) ** x, RIGHT), UnableError),
        (Integral(sin(x), RIGHT), UnableError),
        (Integral(1 / (cos(x) - x), UNIT), UnableError),
        (Integral(sqrt(x - 1), (x, 0, 2)), InputError),
        (Sum(1 / (x - 5000), (x, 0, 10**6)), InputError),
        (Integral(x, x), InputError),
        (Sum((-1) ** x / x, (x, 1, 10**12)), LimitError),
    ],
    ids=str,
)
def test_refusals(node, error):
    with pytest.raises(error):
        enclose(node, 6)


def test_certified_nodes_evaluate_through_enclose():
    plain = Sum(y**x * exp(-y) / factorial(x), RIGHT)
    node = certified(plain)
    assert type(node) is CertifiedSum and type(pickle.loads(pickle.dumps(node))) is CertifiedSum
    assert (str(node), sp.latex(node), sp.pretty(node)) == (str(plain), sp.latex(plain), sp.pretty(plain))
    assert float(node.subs(y, 50)) == 1 and node.evalf(subs={y: 50}) == 1.0
    far = CertifiedIntegral(exp(-((x - 100) ** 2)), LINE)
    assert str((log(far) / node.subs(y, 100)).evalf(50)) == str(log(sqrt(pi)).evalf(50))


def test_a_node_without_digits_still_prints():
    node = CertifiedIntegral(sin(x), RIGHT)
    assert "Integral(sin(x)" in str(1 + 1 / node)
    with pytest.raises(UnableError):
        float(node)


@pytest.mark.parametrize("order", [0, 1, 3, R(1, 3)])
def test_bessel_k_at_its_pole(order):
    """DLMF 10.43.19, with an exponent that is barely integrable."""
    s = order + R(1, 10)
    holds(
        Integral(x ** (s - 1) * besselk(order, x), RIGHT),
        2 ** (s - 2) * gamma((s - order) / 2) * gamma((s + order) / 2),
        15,
    )


def test_the_exponential_integral_at_its_pole():
    holds(Integral(x ** R(-9, 10) * sp.expint(1, x), RIGHT), 10 * gamma(R(1, 10)), 15)


def test_kinks_of_a_sine_or_cosine():
    holds(Integral(abs(cos(2 * x) - half), (x, 0, 3 * pi)), 3 * sqrt(3) + pi / 2, 60)
    holds(Integral(sp.Max(sin(x), 0), (x, -pi, 4 * pi)), 4, 60)


def test_squares_of_error_functions_cancel_in_a_tail():
    holds(Integral(exp(x**2) * (erf(x) ** 2 + 2 * erf(x) + 1), (x, -oo, 0)), log(2) / sqrt(pi), 15)


def test_an_inner_infinite_sum_in_an_outer_tail_is_refused_at_once():
    with pytest.raises(UnableError, match="inner"):
        enclose(Integral(Sum(exp(-x - y) / (1 + x * y), (y, 0, oo)), RIGHT))


def test_an_inner_variable_may_have_the_name_of_an_outer_one():
    k, u, t = sp.symbols("k u t")
    slow = sp.Sum(Integral(sp.Sum(u**k, (k, 1, 2)), (u, 0, 1 / k)) / k, (k, 1, oo))
    long = sp.Sum(Integral(sp.Sum(u * k, (k, 1, 2)), (u, 0, k)), (k, 1, 5000))
    peak = Peak(-((t - k) ** 2) + sp.Sum(t * k, (k, 1, 2)) - (u - 1) ** 2, (t, -oo, oo), (u, -oo, oo))
    twice = Integral(k, (k, 0, k), (k, 0, 2))
    truths = sp.zeta(3) / 2 + sp.zeta(4) / 3, 62_518_751_250, sp.Rational(99, 4), sp.Rational(4, 3)
    for value, truth in zip((slow, long, sp.Sum(peak, (k, 1, 3)), twice), truths, strict=True):
        assert enclose(value, 8).overlaps(enclose(truth, 20))


@pytest.mark.parametrize("ends", [(sp.S.Half, oo), (0, -oo), (oo, oo), (-oo, -oo)])
def test_a_rapid_sum_needs_a_run_of_integers(ends):
    with pytest.raises((InputError, UnableError)):
        enclose(RapidSum(exp(-(x**2)), (x, *ends)))


@pytest.mark.parametrize("shift", [2, 3, 7])
def test_kinks_with_no_formula(shift):
    """x - log x takes the value twice, on either side of 1."""
    x = sp.Symbol("x")
    value = sp.Integral(abs(x - sp.log(x) - shift) * sp.exp(-x), (x, 0, sp.oo))
    with mpmath.workdps(40):
        kinks = [-mpmath.lambertw(-mpmath.exp(-shift), k).real for k in (0, -1)]
        expected = mpmath.quad(lambda u: abs(u - mpmath.log(u) - shift) * mpmath.exp(-u), [0, *kinks, mpmath.inf])
        assert mpmath.almosteq(mpmath.mpf(enclose(value, 30).mid().str(35, radius=False)), expected, 1e-29)


def test_endless_kinks_with_no_formula():
    value = Integral(exp(-x) * abs(sin(x) + exp(-x) / 2), RIGHT)

    def wave(u):
        return mpmath.sin(u) + mpmath.exp(-u) / 2

    kinks = [mpmath.findroot(wave, k * mpmath.pi) for k in range(1, 10)]
    expected = mpmath.quad(lambda u: mpmath.exp(-u) * abs(wave(u)), [0, *kinks])
    assert float(enclose(value, 10)) == pytest.approx(float(expected), rel=1e-9)


def test_a_jump_that_the_derivative_hides():
    """The argument has the slope 1. It is positive from 2.4 to its jump, and from 3.4 on."""
    u = log(log(x)) + R(1, 16)
    value = Integral(sp.Heaviside(x - R(29, 10) - sqrt(u**2) / u / 2), (x, R(11, 10), R(41, 10)))
    with suppress(UnableError):
        holds(value, exp(exp(-R(1, 16))) - R(17, 10), 5)


def test_a_float_encloses_each_factor_once(monkeypatch):
    calls, plain = [], enclosure.enclose
    monkeypatch.setattr(enclosure, "enclose", lambda *arguments: calls.append(arguments) or plain(*arguments))
    node = CertifiedIntegral(sp.exp(-7 * x**2), (x, -sp.oo, sp.oo))
    assert float(sp.sqrt(sp.pi) / node) == pytest.approx(7**0.5, rel=1e-15) and len(calls) == 1
    assert str((sp.sqrt(sp.pi) / node).evalf(40)) == str(sp.sqrt(7).evalf(40))
