"""Sums of Gaussian terms, at rates so small or so large that they are expanded.

The values of the strategies are from mpmath, with Poisson's formula for the normalizer at small rates.
"""

import random

import pytest
import sympy as sp
from flint import acb, arb, fmpq

from snmlsym import NML, SNML, Bayes, Family, enclose
from snmlsym.balls import RapidSum, precision
from snmlsym.balls.discs import Disc
from snmlsym.balls.programs import evaluate, rational
from snmlsym.balls.tables import X
from snmlsym.balls.thetas import _expansion, theta

k, t = sp.symbols("k t", real=True)
BOX = Family("exp(-t*x^2)/Sum(exp(-t*k^2), (k, 1, oo))", {"x": "1..oo"}, {"t": "(0, oo)"})


def random_terms(rng):
    carrier = sum(rng.randint(-3, 5) * X**j for j in range(rng.randint(1, 5))) + 9
    return carrier, (X + sp.Rational(rng.randint(-20, 20), 4)) ** 2 + rng.randint(-2, 2)


def directly(carrier, statistic, rate, count=2500):
    terms = (evaluate(sp.Tuple(carrier, statistic), {X: fmpq(j)}) for j in range(count))
    return sum(weight * (rate * energy).exp() for weight, energy in terms)


@pytest.mark.parametrize("seed", range(4))
def test_the_expansion_holds_the_sum(seed):
    rng = random.Random(seed)
    carrier, statistic = random_terms(rng)
    shape, rate = theta(carrier, sp.Tuple(statistic)), (-arb(1) / rng.randint(1000, 9000)).mid()
    with precision(300):
        for at in rate, rate * acb(1, rng.uniform(-2.5, 2.5)):
            for bits in 4, 100:
                found = shape.total(at, bits)
                assert found.overlaps(directly(carrier, statistic, at)) and found.rel_accuracy_bits() > bits - 2
        model = shape.total(Disc.around(rate, rate / 4), 32)
        assert model.ball().contains(directly(carrier, statistic, rate * acb(1, 0.25)))


@pytest.mark.parametrize("j", range(4))
def test_the_rest_is_bounded_also_where_it_is_large(j):
    with precision(100):
        for rate, length in (arb(1), 1), (arb(3), 4), (acb(1, 3), 2), (arb(0.1), 3):
            shape = theta((X + sp.S.One / 3) ** j, sp.Tuple((X + sp.S.One / 3) ** 2))
            integrals, series, rest = _expansion(shape, length, 1 if isinstance(rate, arb) else 4, 100)
            guess = integrals[j] / rate ** arb(fmpq(j + 1, 2)) + sum(c * rate**m for m, c in enumerate(series))
            true = directly((X + sp.S.One / 3) ** j, (X + sp.S.One / 3) ** 2, -rate, 60)
            assert abs(guess - true) < rest * abs(rate) ** length


@pytest.mark.parametrize(("power", "zeta"), [(1, sp.zeta(4)), (sp.S.Half, sp.zeta(3))])
def test_both_tails_in_a_mellin_transform(power, zeta):
    integral = sp.Integral(t**power * RapidSum(sp.exp(-t * k**2), (k, 1, sp.oo)), (t, 0, sp.oo))
    assert enclose(integral, 20).overlaps(enclose(sp.gamma(power + 1) * zeta, 20))


@pytest.mark.slow_after(1)
@pytest.mark.parametrize(
    ("strategy", "digits"), [(SNML, "0.09646647498403840056156591"), (Bayes, "0.09755134423775408048359649")]
)
def test_a_particle_in_a_box(strategy, digits):
    with precision(100):
        assert abs(enclose(strategy(BOX).prob([3], [1, 2]), 22) / rational(sp.Rational(digits)) - 1) < 1e-22


@pytest.mark.slow
def test_two_steps_lie_between_one_and_jeffreys():
    assert 0.09647 < enclose(NML(BOX, 4).prob([3], [1, 2]), 6) < 0.09755


def test_a_rate_with_an_upper_wall():
    """The value is from mpmath: the wall's likelihood for small counts, and Euler's summation for large ones."""
    wide = Family("exp(-t*x^2)/Sum(exp(-t*k^2), (k, 0, oo))", {"x": "0..oo"}, {"t": "(0, 1]"})
    assert float(SNML(wide).prob([1], [1, 2, 3])) == pytest.approx(0.2354800310180551409, rel=1e-14)
