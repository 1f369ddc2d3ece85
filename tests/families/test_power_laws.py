"""Discrete power laws that start later than 1, and Hurwitz's zeta function."""

import mpmath
import pytest
import sympy as sp

from snmlsym import Bayes, Family, enclose
from snmlsym.balls import ZetaDerivative
from snmlsym.exact import limits

s, a = sp.symbols("s a")


def scaled(order, at, start):
    return mpmath.diff(lambda z: start**z * mpmath.zeta(z, start), at, order)


@pytest.mark.parametrize(("order", "at", "start"), [(0, 2.5, 3), (1, 1.25, 0.5), (2, 30, 7), (3, -0.5, 2)])
def test_the_scaled_series(order, at, start, assert_close):
    with mpmath.workdps(30):
        start = mpmath.mpf(start)
        assert_close(ZetaDerivative(order, sp.Rational(at), sp.Rational(str(start))), scaled(order, at, start))
        slope = ZetaDerivative(order, s, a).diff(a).subs({s: sp.Rational(at), a: sp.Rational(str(start))})
        assert_close(slope, mpmath.diff(lambda b, z: b**z * mpmath.zeta(z, b), (start, at), (1, order)))


@pytest.mark.parametrize("start", [sp.S.Half, sp.Integer(3)])
def test_its_pole_and_its_tail(start):
    slope = (sp.sqrt(s - 1) ** 3 * sp.exp(-s) * ZetaDerivative(1, s, start) / ZetaDerivative(0, s, start)).expand()
    ball = enclose(sp.Integral(slope, (s, 1, sp.oo)), 8)

    def integrand(u):
        z, b = 1 + u * u, mpmath.mpf(start.p) / start.q
        return 2 * u**4 * mpmath.exp(-z) * (mpmath.log(b) + mpmath.zeta(z, b, 1) / mpmath.zeta(z, b))

    expected = mpmath.quad(integrand, [0, 1, 2, 3, 6], method="gauss-legendre", maxdegree=3)
    assert float(ball) == pytest.approx(float(expected), rel=1e-7)


def test_both_spellings_are_one_family():
    later = Family("x^(-t)/(zeta(t) - 1 - 2^(-t))", {"x": "3..oo"}, {"t": "[3, 5]"})
    assert later == Family("x^(-t)/zeta(t, 3)", {"x": "3..oo"}, {"t": "[3, 5]"})

    def marginal(*sample):
        def weight(t):
            z, slope, bend = (mpmath.zeta(t, 3, order) for order in range(3))
            return mpmath.sqrt(bend / z - (slope / z) ** 2) * mpmath.fprod(x**-t / z for x in sample)

        return mpmath.quad(weight, [3, 5], method="gauss-legendre")

    assert float(Bayes(later).prob([4], given=[5])) == pytest.approx(float(marginal(5, 4) / marginal(5)), rel=1e-12)


@pytest.mark.parametrize(("order", "start"), [(0, 1), (1, 1), (2, 3)])
def test_its_leading_term(order, start):
    law = limits._AT_INFINITY[ZetaDerivative](*map(sp.Integer, (order, 90, start)))
    with mpmath.workdps(60):
        assert float(scaled(order, 90, mpmath.mpf(start))) == pytest.approx(float(law), rel=1e-7)


def test_a_sample_of_least_outcomes():
    assert Family("x^(-t)/zeta(t)", {"x": "1..oo"}, {"t": "(1, oo)"}).max_likelihood([1, 1]) == 1
    assert Family("x^(-t)/zeta(t, 3)", {"x": "3..oo"}, {"t": "(1, oo)"}).max_likelihood([3]) == 1
