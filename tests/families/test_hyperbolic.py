"""Families that are typed with hyperbolic functions, or with the gamma function of a complex argument.

The digits of Meixner's family come from mpmath's `quad` in asinh(x), with the estimate atan(mean / k).
"""

import random

import mpmath
import pytest
import sympy as sp

from snmlsym import NML, SNML, Family, check, enclose, shtarkov, verify
from snmlsym.errors import InputError
from snmlsym.text.moduli import AbsGamma, with_real_moduli

x, t, k = sp.symbols("x t k")
R, ANGLE = sp.Rational, {t: "(-pi/2, pi/2)"}
TILT = 2 ** (k - 2) / sp.pi * sp.exp(t * x) * sp.cos(t) ** k
Z, BAR = (k + sp.I * x) / 2, (k - sp.I * x) / 2
WEIGHT = abs(sp.gamma(Z)) ** 2 / sp.gamma(k)


def meixner(weight=WEIGHT):
    return Family(weight * TILT, {x: "(-oo, oo)"}, ANGLE, constants={k: "(0, oo)"})


@pytest.mark.parametrize(
    ("typed", "plain"),
    [
        (("tanh(t)^(2*x)/cosh(t)^2", "0..oo"), "t^x*(1 - t)"),
        (("tanh(1/(2*t))*exp(-|x|/t)", "Z"), "t^|x|*(1 - t)/(1 + t)"),
        (("binomial(2*x, x)*(tanh(t)/2)^(2*x)/cosh(t)", "0..oo"), "binomial(2*x, x)*(t/4)^x*sqrt(1 - t)"),
        (("2*sinh(t/2)*exp(-t*(x + 1/2))", "0..oo"), "t^x*(1 - t)"),
    ],
)
@pytest.mark.slow_after(2)
def test_counts_have_the_values_of_their_plain_forms(typed, plain):
    density, support = typed[0], {x: typed[1]}
    one, other = Family(density, support, {t: "(0, oo)"}), Family(plain, support, {t: "(0, 1)"})
    assert enclose(shtarkov(one, 6, [1, 2]), 15).overlaps(enclose(shtarkov(other, 6, [1, 2]), 15))


def test_the_spellings_of_meixners_weight():
    spellings = sp.gamma(Z) * sp.gamma(BAR) / sp.gamma(k), sp.beta(Z, BAR), AbsGamma(k / 2, x / 2) ** 2 / sp.gamma(k)
    assert {meixner(weight).density for weight in spellings} == {meixner().density}


@pytest.mark.parametrize("weight", [sp.gamma(Z) ** 2, sp.gamma(Z) / sp.gamma(BAR), abs(sp.gamma(k + sp.exp(sp.I * x)))])
def test_a_phase_that_remains_is_refused(weight):
    assert with_real_moduli(weight).has(sp.I)
    with pytest.raises(InputError, match="not real"):
        meixner(weight)


@pytest.mark.slow
def test_meixners_family_is_refuted(tmp_path):
    verify(meixner()).write_certificate(tmp_path / "report.json")
    assert {verdict.status for verdict in check(tmp_path / "report.json").values()} == {"refuted"}
    with pytest.raises(InputError, match="no density"):
        verify(meixner(abs(sp.gamma(Z)) ** 2))


@pytest.mark.slow
def test_meixners_values():
    family = meixner().at(k=R(3, 4))
    for strategy, digits in (
        (SNML(family), "0.0735559292905206253231757"),
        (NML(family, 6), "0.0732613283156379413845231"),
    ):
        assert abs(strategy.prob([3], [1, 2]).evalf(25) / R(digits) - 1) < 1e-22


@pytest.mark.slow_after(1)
@pytest.mark.parametrize("seed", range(3))
def test_the_modulus_and_its_tail_against_mpmath(seed):
    rng = random.Random(seed)
    a, y = R(rng.randint(1, 40), 7), R(rng.randint(-300, 300), 11)
    assert float(enclose(AbsGamma(a, y), 15)) == pytest.approx(abs(mpmath.gamma(complex(a, y))), rel=1e-12, abs=0)
    # By the reflection formula, only a power is left of this tail.
    tail = sp.Integral(AbsGamma(R(1, 2), x) ** 2 * sp.cosh(sp.pi * x) / (1 + x**2), (x, -sp.oo, y))
    assert enclose(tail, 25).overlaps(enclose(sp.pi * (sp.atan(y) + sp.pi / 2), 25))


def test_the_secant_family_has_a_formula_for_its_maximum():
    secant = Family("cos(t)*exp(t*x)/(2*cosh(pi*x/2))", {x: "(-oo, oo)"}, ANGLE)
    assert sp.simplify(secant.max_likelihood([1]) - sp.exp(sp.pi / 4) / (sp.sqrt(8) * sp.cosh(sp.pi / 2))) == 0


def test_the_modulus_is_an_ordinary_function():
    slope = mpmath.diff(lambda y: abs(mpmath.gamma(1 + 1j * y)), 1)
    assert float(AbsGamma(1, x).diff(x).subs(x, 1)) == pytest.approx(slope)
    assert sp.lambdify(x, AbsGamma(1, x), "mpmath")(1) == pytest.approx(abs(mpmath.gamma(1 + 1j)))
