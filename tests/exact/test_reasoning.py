"""Normal forms, signs, limits and suprema of random expressions, against mpmath."""

from contextlib import suppress

import mpmath
import pytest
import sympy as sp
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from snmlsym.errors import UnableError
from snmlsym.exact import Region, Variable, canonical, integral, is_analytic, is_zero, limit, normal, sign, supremum
from snmlsym.search import integrate

x, y = sp.symbols("x y", real=True)
oo, HALF = sp.oo, sp.S.Half
seeded = settings(max_examples=150, derandomize=True, deadline=None)


def over(lo, hi, closed=(False, False)):
    return Region([Variable(x, sp.sympify(lo), sp.sympify(hi), closed)])


REGIONS = [
    Region([Variable(y, sp.S.Zero, oo), Variable(x, sp.S.Zero, oo)]),
    Region([Variable(y, -sp.S.One, sp.S.One), Variable(x, y, sp.Integer(2))]),
    Region([Variable(y), Variable(x, -oo, -(y**2))]),
    Region([Variable(y, sp.S.One, sp.Integer(3), (True, True)), Variable(x, sp.S.Zero, sp.S.One, (True, False))]),
]
UNARY = [
    sp.exp,
    sp.log,
    sp.sqrt,
    sp.Abs,
    sp.tanh,
    sp.cos,
    sp.erf,
    sp.atan,
    lambda e: e**2,
    lambda e: 1 / e,
    lambda e: e**y,
]
BINARY = [sp.Add, sp.Mul, lambda a, b: a - b, lambda a, b: a / b]
expressions = st.recursive(
    st.sampled_from([x, y, x, sp.S.One, sp.Integer(2), HALF, x + 1, 1 - x]),
    lambda inner: (
        st.builds(lambda f, e: f(e), st.sampled_from(UNARY), inner)
        | st.builds(lambda f, a, b: f(a, b), st.sampled_from(BINARY), inner, inner)
    ),
    max_leaves=6,
).filter(lambda expr: not expr.has(sp.zoo, sp.nan, sp.I, oo, -oo, sp.re, sp.im))


def value(expr, point):
    with mpmath.workdps(60):
        return sp.lambdify(list(point), expr, "mpmath")(*(mpmath.mpf(v.p) / v.q for v in point.values()))


def points(region):
    inner = [region.sample([sp.Rational(i, 7), sp.Rational(j, 5)]) for i in (2, 9, 15) for j in (1, 6, 13)]
    return inner + [point | {x: region[1].lo} for point in inner[:3] if region[1].closed[0]]


@seeded
@given(expressions, st.sampled_from(REGIONS))
def test_normal_forms_and_signs_hold_at_every_point(expr, region):
    assume(is_analytic(expr, region))
    signs = sign(expr, region)
    for point in points(region):
        expected = value(expr, point)
        assert mpmath.im(expected) == 0
        if abs(expected) > 1e-40:
            assert mpmath.sign(expected) in signs
            assert not is_zero(expr, region)
        for form in (normal, canonical):
            with suppress(UnableError):
                assert abs(value(form(expr, region), point) - expected) <= 1e-30 * (1 + abs(expected))


@seeded
@given(expressions, st.booleans())
def test_limits_are_approached(expr, upper):
    expr, region = expr.subs(y, 3), over(0, 1)
    assume(not expr.has(sp.zoo, sp.nan) and is_analytic(expr, region) and expr.count(sp.exp) < 2)
    with suppress(UnableError):
        found = limit(expr, x, upper, region)
        far, near = (value(expr, {x: abs(int(upper) - sp.Rational(1, 10**digits))}) for digits in (4, 20))
        if found.is_infinite:
            assert (near - far) * (1 if found == oo else -1) > 0
        else:
            assert abs(near - value(found, {})) <= max(abs(far - value(found, {})), 1e-15)


@pytest.mark.parametrize(
    "expr, region, upper, expected",
    [
        (sp.exp(x) / (sp.exp(x) - 1) - 1 / x, over(0, 1), False, HALF),
        ((sp.exp(5 * x) - 5 * x - 1) / (x * (sp.exp(5 * x) - 1)), over(0, oo), False, 5 * HALF),
        (sp.sqrt(x**2 + 1) - x, over(0, oo), True, 0),
        (sp.log(1 + sp.exp(x)) - x, over(0, oo), True, 0),
        (x * (1 + sp.erf(x)), over(-oo, 0), False, 0),
        (x * sp.log(1 + 1 / x), over(0, oo), True, 1),
        (sp.tan(x), over(0, sp.pi / 2), True, oo),
        (x - sp.log(x) ** 5, over(1, oo), True, oo),
        (sp.besseli(1, x) / sp.besseli(0, x), over(0, oo), True, 1),
    ],
)
def test_indeterminate_limits(expr, region, upper, expected):
    assert limit(expr, x, upper, region) == expected


def test_what_sympy_calls_equal_or_constant_is_not():
    assert not is_zero(x - (1 + sp.Rational(1, 10**20)) * x, over(0, 1))
    assert not is_zero(sp.Piecewise((1, x < 50), (2, True)) - 1, over(0, oo))
    assert not is_zero(sp.sqrt(x**2) - x, over(-oo, oo))
    assert not is_analytic(x * sp.log(x), over(0, 1, (True, True)))


def test_suprema_find_every_stationary_point():
    assert supremum(sp.exp(-((x**2 - 2) ** 2)), [x], over(-oo, oo)) == 1
    wavy = x * (1 - x) * (4 * x - 1) ** 2
    expected = max(value(wavy, {x: sp.Rational(step, 2000)}) for step in range(2001))
    assert abs(float(supremum(wavy, [x], over(0, 1))) - expected) < 1e-5


def test_the_jeffreys_marginal_that_sympy_gets_negative():
    count = sp.Symbol("u", integer=True, nonnegative=True)
    found = integrate(x ** (count - HALF) / sp.sqrt(1 - x), (x, 0, 1))
    assert found == sp.sqrt(sp.pi) * sp.gamma(count + HALF) / sp.gamma(count + 1)


@pytest.mark.parametrize(
    "integrand, region, method",
    [
        (sp.exp(-x), over(0, 1000), ("lemma", "gamma", x, (1, 1))),
        (sp.exp(-x), over(0, oo), ("lemma", "gamma", x, (1, 2))),
        (2 * abs(x) * sp.exp(-(x**2)), over(-oo, oo), ("lemma", "gamma", x**2, (1, 1))),
        (sp.exp(-x), over(0, oo), ("lemma", "gamma", x, (x, 1))),
        (x**-2, over(-1, 1), ("antiderivative", -1 / x)),
        (1 / (1 + x**2), over(-1, 1), ("antiderivative", -sp.atan(1 / x))),
        (
            sp.exp(-x),
            over(0, 1),
            ("split", sp.Integer(2), ("antiderivative", -sp.exp(-x)), ("antiderivative", -sp.exp(-x))),
        ),
        (sp.exp(-x), over(-1, 2), ("mirror", sp.S.Zero, ("antiderivative", 2 * sp.sinh(x)))),
        (x + 1, over(0, 1), ("terms", (x, ("antiderivative", x**2 / 2)))),
        (x, over(0, 3), ("each",)),
    ],
)
def test_a_wrong_method_is_rejected(integrand, region, method):
    with pytest.raises(UnableError):
        integral(integrand, x, region, method)


def test_the_sign_of_nested_roots_that_cancel_is_not_sought_for_ever():
    a, b = sp.symbols("a b", real=True)
    region = Region(Variable(symbol, sp.S.Zero, sp.oo) for symbol in (a, b))
    one, other = sp.sqrt(a), sp.sqrt(a + 2 * b)
    assert 0 in sign(sp.sqrt(2) * sp.sqrt(one * other + a + b) - one - other, region)


@pytest.mark.parametrize(
    ("text", "ends", "expected"),
    [
        ("1 - cos(z)", "0, 2*pi", {1}),
        ("1 - cos(z)", "-1, 1", {0, 1}),
        ("1 + cos(z)", "0, 4", {0, 1}),
        ("besseli(0, z) + besseli(1, z)", "-oo, oo", {1}),
        ("besseli(2, z) - besseli(1, z)", "-oo, 0", {1}),
        ("besseli(2, z) - besseli(1, z)", "-1, 1", {-1, 0, 1}),
        ("erf(z) + erf(pi - z)", "-oo, oo", {1}),
        ("-erf(z) - erf(pi - z)", "-oo, oo", {-1}),
        ("erfc(z) + erfc(-1 - z)", "-oo, oo", {1}),
        ("besselk(1/3, z) - besselk(1/3, 2*z)", "0, oo", {1}),
        ("lowergamma(z, 2) - lowergamma(z, 3)", "0, oo", {-1}),
        ("uppergamma(z, 2) - uppergamma(z, 3)", "-oo, oo", {1}),
        ("lowergamma(1/3, z) - lowergamma(1/3, 2)", "1, 3", {-1, 0, 1}),
    ],
)
def test_signs_of_waves_and_of_special_functions(text, ends, expected):
    z = sp.Symbol("z", real=True)
    assert sign(sp.sympify(text, {"z": z}), Region([Variable(z, *map(sp.S, sp.sympify(ends)))])) == expected


@pytest.mark.parametrize(
    ("text", "is_positive"),
    [
        ("a^2*b^6 - a*b^3 + a*b + 1", True),
        ("a^4*b^4 - a^3*b^3 + a^2*b^2 - a*b + 1 + b", True),
        ("a^2*b^6 - 3*a*b^3 + a*b + 1", False),
        ("a^4*b^4 - 2*a^3*b^3 + a^2*b^2 - 2*a*b + 1 + b", False),  # one square cannot serve twice
    ],
)
def test_a_negative_term_between_two_squares(text, is_positive):
    a, b = sp.symbols("a b", real=True)
    found = sign(sp.sympify(text, {"a": a, "b": b}), Region(Variable(symbol, sp.S.Zero) for symbol in (a, b)))
    assert found == {1} if is_positive else -1 in found


@pytest.mark.parametrize(
    ("difference", "lo", "expected"),
    [
        (x**-y - (x + 1) ** -y, 0, {1}),
        (8 * 9 ** (y + 1) - 9 * 8 ** (y + 1), 0, {1}),
        (sp.exp(y / (x + 1)) - sp.exp(y / x), 0, {-1}),
        (x**y - (2 * x**2) ** y, 0, {-1, 0, 1}),
        (x**y - (x**2) ** y, 1, {-1}),
    ],
)
def test_the_sign_of_a_difference_of_powers(difference, lo, expected):
    assert sign(difference, Region([Variable(y, sp.S.Zero, oo), Variable(x, sp.S(lo), oo)])) == expected
