"""Link functions on the parameters and functions of the outcome change no verdict and no value."""

import mpmath
import pytest
import sympy as sp
from hypothesis import given, settings
from hypothesis import strategies as st

from snmlsym import NML, SNML, Family, enclose, shtarkov, verify
from snmlsym.balls import Peak
from snmlsym.errors import UnableError
from snmlsym.exact import Region, Variable, is_zero, limit, roots
from snmlsym.exact.functions import with_gammas_related
from snmlsym.search.coordinates import coordinates

R, P, U = "(-oo, oo)", "(0, oo)", "(0, 1)"
LINKS = {"exp({})": R, "10^{}": R, "log(1 + exp({}))": R, "{0}/(1 - {0})": U, "{}^2": P}
WITHOUT_ESTIMATE = {
    "A*B*x^(A - 1)*exp(-B*x^A)": "rrirrr",
    "A*B/(1 + B*x)^(A + 1)": "rrirrr",
    "B^A*x^(A - 1)*exp(-B*x)/gamma(A)": "rrrrrr",
}


@settings(max_examples=4, derandomize=True, deadline=None)
@given(st.sampled_from(list(WITHOUT_ESTIMATE)), st.sampled_from(list(LINKS)), st.sampled_from(list(LINKS)))
def test_random_links(initials, density, first, second):
    linked = density.replace("A", f"({first.format('a')})").replace("B", f"({second.format('b')})")
    family = Family(linked, {"x": P}, {"a": LINKS[first], "b": LINKS[second]})
    assert initials(verify(family)) == WITHOUT_ESTIMATE[density]


def test_a_log_pareto_family(initials):
    family = Family("a*b/(x*(1 + b*log(x))^(a + 1))", {"x": "(1, oo)"}, {"a": P, "b": P})
    assert initials(verify(family)) == "rrirrr"


@pytest.mark.parametrize(
    "density, support, parameters",
    [
        ("exp(-(x - m)^2/(2*v))/sqrt(2*pi*v)", R, {"m": R, "v": P}),
        ("exp(-(x - m)^2/(2*s^2))/(s*sqrt(2*pi))", R, {"m": R, "s": P}),
        ("exp(-x/exp(t) - t)", P, {"t": R}),
        ("t*exp(-t*x)/(1 - exp(-t))", U, {"t": P}),
        ("(1 - exp(-t))*exp(-t*x)/(1 - exp(-10*t))", "0..9", {"t": P}),
        ("exp((m - x)/s)/(s*(1 + exp((m - x)/s))^2)", R, {"m": R, "s": P}),
    ],
)
def test_plain_families_keep_their_parameters(density, support, parameters):
    assert coordinates(Family(density, {"x": support}, parameters).model)[0] == ()


def test_parameters_that_bound_one_another_keep_their_links(assert_close):
    density, counts = "exp(a*x - exp(a) + b*y - exp(b))/(x!*y!)", {"x": "0..oo", "y": "0..oo"}

    def maximum(x, y):
        sums = 2 + x, 1 + y
        means = sums if sums[0] <= sums[1] else [mpmath.mpf(sum(sums)) / 2] * 2
        kernel = mpmath.fprod((mpmath.mpf(m) / 2) ** s * mpmath.exp(-m) for m, s in zip(means, sums, strict=True))
        return kernel / mpmath.factorial(x) / mpmath.factorial(y)

    total = mpmath.fsum(maximum(x, y) for x in range(60) for y in range(60))
    family = Family(density, counts, {"a": R, "b": R}, where="a <= b")
    assert_close(SNML(family).prob([(1, 2)], [(2, 1)]), maximum(1, 2) / total)


def test_a_long_truncated_geometric_family(assert_close):
    family = Family("(1 - q)*q^x/(1 - q^100)", {"x": "0..99"}, {"q": U})
    q = mpmath.findroot(lambda q: q / (1 - q) - 100 * q**100 / (1 - q**100) - 30, 0.97)
    assert_close(family.max_likelihood([20, 40]), q**60 * ((1 - q) / (1 - q**100)) ** 2)


def test_a_refusal_says_what_a_traded_parameter_stands_for():
    family = Family("(1 + k*x/exp(s))^(-1/k - 1)/exp(s)", {"x": P}, {"s": R, "k": P})
    with pytest.raises(UnableError, match=r"Here phi_1 = exp\(-s\)"):
        SNML(family).prob([1], [2, 3])


@settings(max_examples=30, derandomize=True, deadline=None)
@given(st.integers(0, 3), st.integers(0, 3), st.integers(1, 150), st.integers(1, 150))
def test_rational_limits_at_a_common_root(above, below, m, n):
    q = sp.Symbol("q", real=True)
    value = limit(
        (1 - q**m) ** (above + below) / (1 - q**n) ** below, q, True, Region([Variable(q, sp.S.Zero, sp.S.One)])
    )
    assert value == (0 if above else sp.Rational(m, n) ** below)


def positive_poisson_maximum(sample):
    total, n = sum(sample), len(sample)
    rate = mpmath.findroot(lambda t: t / -mpmath.expm1(-t) - mpmath.mpf(total) / n, total / n)
    return rate**total / mpmath.expm1(rate) ** n / mpmath.fprod(map(mpmath.factorial, sample))


@pytest.mark.parametrize("rate, space", [("10^t", R), ("t^2", P)])
def test_snml_through_a_link(assert_close, rate, space):
    family = Family(f"({rate})^x/(x!*(exp({rate}) - 1))", {"x": "1..oo"}, {"t": space})
    total = mpmath.fsum(positive_poisson_maximum([2, x]) for x in range(1, 120))
    assert_close(SNML(family).prob([3], given=[2]), positive_poisson_maximum([2, 3]) / total)


def lindley_maximum(sample):
    n, mean = len(sample), mpmath.fsum(sample) / len(sample)
    t = (1 - mean + mpmath.sqrt((mean - 1) ** 2 + 8 * mean)) / (2 * mean)
    return (t**2 / (1 + t) * mpmath.exp(-t * mean)) ** n * mpmath.fprod(1 + y for y in sample)


@pytest.mark.parametrize("side, support, first", [(1, "(1, oo)", sp.Integer(3)), (-1, U, sp.Rational(1, 3))])
def test_a_normalizer_takes_the_slopes_at_the_prefix(assert_close, side, support, first):
    family = Family(f"t^2/(1 + t)*(1 + ({side})*log(x))*x^(-({side})*t - 1)", {"x": support}, {"t": P})
    with mpmath.workdps(30):
        start = mpmath.log(3)
        total = mpmath.quad(lambda y: lindley_maximum([start, start, y]), [0, 1, 10, 1000, mpmath.inf])
    assert_close(shtarkov(family, 3, [first, first]), total / float(first) ** 2)


def test_a_prefix_at_which_the_slope_is_zero_keeps_the_declared_outcome():
    family = Family("2*x*t^2/(1 + t)*(1 + x^2)*exp(-t*x^2)", {"x": "[0, oo)"}, {"t": P})
    assert shtarkov(family, 3, [0, 1]) == 0


@pytest.mark.slow
def test_the_log_gamma_family_predicts_as_the_gamma_family(assert_close):
    plain = Family("b^a*x^(a - 1)*exp(-b*x)/gamma(a)", {"x": P}, {"a": P, "b": P})
    family = Family("b^a*log(x)^(a - 1)*x^(-b - 1)/gamma(a)", {"x": "(1, oo)"}, {"a": P, "b": P})
    value = NML(family, 6).prob([sp.exp(3)], given=[sp.exp(1), sp.exp(2), sp.exp(4)]) * sp.exp(3)
    assert_close(value, mpmath.mpf(str(NML(plain, 6).prob([3], given=[1, 2, 4]).evalf(15))))


def test_a_root_in_a_power_of_ten():
    t, p = sp.symbols("t p", real=True)
    region = Region([Variable(t), Variable(p, sp.S.Zero, sp.S.One)])
    found = roots(10**t / (1 + 10**t) - p, t, region)
    assert any(is_zero(root - sp.log(p / (1 - p)) / sp.log(10), region) for root in found)


def test_a_gamma_function_at_infinity_is_related_to_none():
    value = sp.gamma(sp.zoo, evaluate=False) + sp.gamma(sp.Symbol("t"))
    assert with_gammas_related(value).has(sp.gamma(sp.Symbol("t")))


@pytest.mark.parametrize("rate", ["1 - t^2", "sqrt(1 - t^2)"])
def test_a_link_whose_inverse_has_a_root(rate):
    linked = Family(f"({rate})*exp(-x*({rate}))", {"x": P}, {"t": U})
    assert shtarkov(linked, 4, [2]) == shtarkov(Family("t*exp(-t*x)", {"x": P}, {"t": U}), 4, [2])


@pytest.mark.parametrize(
    ("density", "support"),
    [
        ("exp(-x/(a + b) - y/(a - b))/(a^2 - b^2)", P),
        ("exp(-x^2/(2*(a + b)) - y^2/(2*(a - b)))/(2*pi*sqrt(a^2 - b^2))", R),
    ],
)
def test_scales_by_their_mean_and_half_their_difference(initials, density, support):
    family = Family(density, dict.fromkeys("xy", support), {"a": P, "b": R}, where="-a < b < a")
    assert initials(verify(family)) == "pppppp"


@pytest.mark.parametrize("variance", ["a^2*b^2", "a*b"])
def test_a_gaussian_whose_spread_is_relative_to_its_mean(variance):
    by_ratio = Family(f"exp(-(x - a)^2/(2*{variance}))/sqrt(2*pi*{variance})", {"x": R}, {"a": P, "b": P})
    best = sp.sqrt(2 * sp.pi * sp.E) ** -3
    x = sp.Symbol("x")
    value = by_ratio.max_likelihood([1, 2, x])
    assert not value.has(Peak)
    assert float(value.subs(x, 6)) == pytest.approx(float(best * sp.Rational(14, 3) ** -1.5))
    assert float(value.subs(x, -5)) == pytest.approx(float(best * 10**-1.5))


def test_a_probit_outcome_has_digits():
    density = "exp(erfinv(2*x - 1)^2 - (erfinv(2*x - 1) - erfinv(2*t - 1))^2)"
    first, second = mpmath.erfinv(-0.5), mpmath.erfinv(0.2)
    expected = mpmath.exp(second**2 - (first - second) ** 2 / 2) / mpmath.sqrt(2)
    assert float(enclose(SNML(Family(density, {"x": U}, {"t": U})).prob([0.6], [0.25]))) == pytest.approx(
        float(expected)
    )


@pytest.mark.slow
def test_means_in_a_cone_by_hyperbolic_coordinates(initials):
    density, plane = "exp(-(x - A)^2/2 - (y - B)^2/2)/(2*pi)", {"x": R, "y": R}
    cone = Family(density.replace("A", "a*cosh(b)").replace("B", "a*sinh(b)"), plane, {"a": P, "b": R})
    plain = Family(density.replace("A", "a").replace("B", "b"), plane, {"a": P, "b": R}, where="-a < b < a")
    assert initials(verify(cone)) == "rrrrrr"
    assert enclose(shtarkov(cone, 2, [(1, 2)]), 8).overlaps(enclose(shtarkov(plain, 2, [(1, 2)]), 8))


@pytest.mark.slow
def test_a_reciprocal_inverse_gaussian_several_steps_ahead():
    reciprocal = Family("a*exp(-(a*x - b)^2/(2*x))/sqrt(2*pi*x)", {"x": P}, {"a": P, "b": P})
    inverse = Family("sqrt(s/(2*pi*x^3))*exp(-s*(x - m)^2/(2*m^2*x))", {"x": P}, {"m": P, "s": P})
    expected = shtarkov(inverse, 6, [1, sp.S.Half, sp.S.One / 4]) / 64  # the slopes of 1 / x at the prefix
    assert enclose(shtarkov(reciprocal, 6, [1, 2, 4]), 15).overlaps(enclose(expected, 15))
