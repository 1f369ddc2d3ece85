"""Rules over log x, and the sums that they and a shifted index make quick, against mpmath."""

import mpmath
import pytest
import sympy as sp
from flint import arb, fmpq

from snmlsym.balls import enclose, precision
from snmlsym.balls.rules import Panel

x = sp.Symbol("x")


@pytest.mark.parametrize("discrete", [False, True])
@pytest.mark.parametrize(("low", "high"), [(1, 2), (3, 1000), (512, 1024)])
def test_a_logarithmic_rule_is_exact_for_powers_of_the_logarithm(low, high, discrete):
    with precision(120):
        panel = Panel(fmpq(low), fmpq(high), discrete, True)
        nodes, _ = panel.rule(11)
        for power in (0, 1, 11):
            if discrete:
                expected = sum(arb(k).log() ** power / k for k in range(low, high))
            else:
                expected = (arb(high).log() ** (power + 1) - arb(low).log() ** (power + 1)) / (power + 1)
            found = sum(w * z.log() ** power / z for z, w in nodes)
            assert found.overlaps(expected) and found.rad() < 2**-80 * (1 + expected)
            assert power or not panel.width < expected


@pytest.mark.parametrize("digits", [5, 30])
def test_a_sum_over_many_octaves(digits):
    found = enclose(sp.Sum(1 / sp.sqrt(x + sp.Rational(1, 3)), (x, 1, 10**15)), digits)
    with mpmath.workdps(60), precision(200):
        third = mpmath.mpf(1) / 3
        assert found.overlaps(arb(str(mpmath.zeta(0.5, 1 + third) - mpmath.zeta(0.5, 10**15 + 1 + third)), 1e-45))


def test_a_sum_whose_index_is_far_from_its_origin():
    far = 10**9
    found = enclose(sp.Sum((x + far) ** (x + far) / (x + far + 1) ** (x + far + 2), (x, 0, sp.oo)), 15)
    with precision(200):  # the term is (1 - 3 / (2 k) + O(1 / k**2)) / (e k**2) for k = x + far
        assert found.overlaps((1 - arb(1) / (4 * far) + arb(0, 10 / far**2)) / far / arb.const_e())


@pytest.mark.parametrize("kink", [sp.Abs, lambda k: sp.Heaviside(k + 1), lambda k: sp.Max(k, 0)])
def test_a_shifted_index_may_start_below_zero(kink):
    found = enclose(sp.Sum((kink(x + 2000) + 1) / 2 ** (x + 2000), (x, -2010, sp.oo)), 15)
    expected = sp.Rational(sum((kink(k) + 1) / 2**k for k in map(sp.Integer, range(-10, 120))))
    with precision(200):
        assert found.overlaps(arb(fmpq(expected.p, expected.q), 2**-100))
