"""The integrator accepts a method only where it is valid."""

from functools import partial

import mpmath
import pytest
import sympy as sp

from snmlsym.errors import UnableError
from snmlsym.exact import Region, Variable, cases, integral, is_analytic, limit, settled, sign
from snmlsym.exact.normalizers import as_normalizers
from snmlsym.search.integration import closed, find_method

x, t = sp.symbols("x t", real=True)
ZERO, ONE, HALF = sp.S.Zero, sp.S.One, sp.S.Half
POSITIVE, COUNTS = Region([Variable(x, ZERO, sp.oo)]), Region([Variable.integers(x, ZERO, sp.oo)])


def test_a_fold_must_cover_the_lower_part_once():
    def folded_by(image):
        primitive = -1 / (1 + x) + 1 / (1 + image)
        return integral((1 + x) ** -2, x, POSITIVE, ("mirror", ONE, ("antiderivative", primitive), image))

    assert folded_by(1 / x) == folded_by(sp.exp(1 - x)) == 1
    for image in (2 / x, 1 / (2 * x), (1 + 1 / x) / 2, 1 - 1 / x, 2 - x, 1 / x - 9 * (x - 1) / x**2):
        with pytest.raises(UnableError):
            folded_by(image)


@pytest.mark.parametrize(("alpha", "beta"), [(1, 4), (9, 1), (4, 25)])
def test_a_fold_at_the_mode_closes_an_integral(alpha, beta):
    integrand = x ** (t - HALF) / ((x + 1) ** (t + 1) * (alpha * x + beta) ** t)
    value = closed(integrand, [x], Region([Variable(t, ONE, sp.oo), *POSITIVE]))
    assert not value.has(sp.Integral)
    expected = mpmath.quad(sp.lambdify(x, integrand.subs(t, 5 * HALF), "mpmath"), [0, 1, 10, mpmath.inf])
    assert float(value.subs(t, 5 * HALF)) == pytest.approx(float(expected), rel=1e-7)


def test_a_periodic_lemma_takes_whole_turns_only():
    def up_to(end):
        return integral(sp.exp(sp.cos(x)), x, Region([Variable(x, ONE, 1 + end)]), ("lemma", "circle", x, (1, 0)))

    assert up_to(6 * sp.pi) == 6 * sp.pi * sp.besseli(0, 1)
    for end in (sp.pi, 3 * sp.pi, sp.Integer(6), sp.oo):
        with pytest.raises(UnableError):
            up_to(end)


def test_a_series_over_all_integers_takes_whole_shifts_only():
    def by(index, region):
        return integral(sp.besseli(abs(index), 2), x, region, ("lemma", "generating", index, (2, 1)))

    integers = Region([Variable.integers(x, -sp.oo, sp.oo)])
    assert by(3 - x, integers) == sp.exp(2)
    for index, region in ((x + HALF, integers), (2 * x, integers), (x, COUNTS)):
        with pytest.raises(UnableError):
            by(index, region)


def test_a_summand_is_a_multiple_of_a_lemmas_term_by_term():
    method = ("lemma", "exponential", x, (1,))
    tripled = sp.gamma(3 * x + 3) / (27**x * sp.gamma(x + ONE / 3 + 1) * sp.gamma(x + 2 * ONE / 3 + 1))
    assert float(integral(tripled / sp.factorial(x) ** 2, x, COUNTS, method)) == pytest.approx(
        float(tripled.subs(x, 0) * sp.E)
    )
    with pytest.raises(UnableError):
        integral(tripled / sp.factorial(x), x, COUNTS, method)


def test_quotients_of_gamma_functions_have_their_limits():
    region = Region([Variable(t, ZERO, ONE), *POSITIVE])
    assert limit(sp.gamma(x + t) / (sp.gamma(x) * x**t), x, True, region) == 1
    assert limit(sp.gamma(x + 3) / (sp.gamma(x + 1) * (2 * x + 1) ** 2), x, True, region) == ONE / 4
    assert limit(t**x * sp.gamma(x + 5) / sp.gamma(x + t), x, True, region) == 0


def test_a_polynomial_weight_differentiates_a_transform():
    line = Region([Variable(t, -ONE, ONE), Variable(x)])
    value = closed((1 + x**2) * sp.exp(t * x) / sp.cosh(x), [x], line)
    expected = mpmath.quad(lambda u: (1 + u**2) * mpmath.exp(u / 2) / mpmath.cosh(u), [-100, -10, 0, 10, 200])
    assert not value.has(sp.Integral) and float(value.subs(t, HALF)) == pytest.approx(float(expected), rel=1e-10)


def test_a_weight_needs_a_pure_tilt_over_an_open_range():
    rates, method = Variable(t, ONE, sp.oo), ("lemma", "gamma", x, (1, t))
    core, region = sp.exp(-t * x), Region([rates, *POSITIVE])
    assert integral(x * core, x, region, ("weighted", t, core, x, (0, 1), method)) == t**-2
    for other, where in ((t * core, region), (core, region.replaced(Variable.point(t, ONE)))):
        with pytest.raises(UnableError):
            integral(x * other, x, where, ("weighted", t, other, x, (0, 1), method))


def test_an_exchanged_index_brings_no_assumptions():
    """At a whole index, the cosine would be 1."""
    node = as_normalizers(sp.Integral((2 + sp.cos(2 * sp.pi * t)) * sp.exp(-x), (t, 0, 1)))

    def exchanged(j, primitive):
        inner = ("lemma", "gamma", x, (1, 1))
        return integral(node, x, POSITIVE, ("exchanged", node, j, inner, ("antiderivative", primitive)))

    assert exchanged(t, 2 * t + sp.sin(2 * sp.pi * t) / (2 * sp.pi)) == 2
    with pytest.raises(UnableError):
        exchanged(whole := sp.Symbol("j", integer=True), 3 * whole)


def test_a_triangle_is_exchanged_only_from_its_corner():
    """The sum of 2^-x (floor(x/2) + 1) is 8/3, and its first term is 1."""
    term = HALF**x * as_normalizers(sp.Sum(1, (t, 0, sp.floor(x / 2))))
    later = Region([Variable.integers(x, ONE, sp.oo)])
    assert [3 * integral(term, x, region, find_method(term, x, region)) for region in (COUNTS, later)] == [8, 5]
    for region in (later, Region([Variable.integers(x, ZERO, sp.Integer(50))])):
        with pytest.raises(UnableError, match="triangle"):
            integral(term, x, region, find_method(term, x, COUNTS))


@pytest.mark.parametrize(
    ("term", "start", "end", "region"),
    [
        (ONE, 1, x, COUNTS),  # empty at 0
        (ONE, 0, x, POSITIVE),
        (ONE, 0, x / 2, COUNTS),
        (x - 2 * t + 1, 0, x, COUNTS),
        (1 / (x - t), 0, x, COUNTS),
    ],
)
def test_a_sum_up_to_a_count_needs_a_whole_end_and_positive_terms(term, start, end, region):
    assert not is_analytic(as_normalizers(sp.Sum(term, (t, start, end))), region)


def test_a_function_against_its_taylor_polynomial():
    head = sum(x**k / sp.factorial(k) for k in range(10))
    assert sign(sp.exp(x) - head, POSITIVE) == {1}
    assert sign(sp.exp(x) - head, Region([Variable(x, ZERO, sp.oo, (True, False))])) == {0, 1}
    assert sign(sp.exp(x) - head - x**9 / 10**9, POSITIVE) >= {-1, 1}
    assert sign(sp.exp(x) - head, Region([Variable(x, -ONE, ONE)])) >= {0, 1}


def test_a_count_is_cut_at_a_root_only_if_that_stays_between_two_integers():
    def sides(top):
        region = Region([Variable(t, ZERO, top), Variable.integers(x, -sp.oo, sp.oo)])
        return [(piece[-1][1:3], side) for piece, side in cases(partial(settled, x + t, strict=True), region, [x])]

    assert sides(ONE) == [((-sp.oo, -1), -1), ((0, sp.oo), 1)]
    with pytest.raises(UnableError):
        sides(3 * HALF)


@pytest.mark.parametrize("power", [1, 2, 5])
def test_a_power_of_a_quadratic_with_a_symbol_in_it(power):
    integrand = (2 * x**2 - 2 * t * x + t**2 + 3) ** -power
    value = closed(integrand, [x], Region([Variable(t, ONE, sp.oo), Variable(x, ZERO, t)]), depth=0)
    expected = mpmath.quad(sp.lambdify(x, integrand.subs(t, 3), "mpmath"), [0, 3])
    assert not value.has(sp.Integral) and float(value.subs(t, 3)) == pytest.approx(float(expected), rel=1e-12)
