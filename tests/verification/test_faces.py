"""A Gaussian on the half-line with both parameters, whose estimate is an exponential law for widely spread samples."""

import pytest
import sympy as sp
from flint import acb, arb
from mpmath import MPContext

from snmlsym import SNML, Bayes, Family, enclose, shtarkov, verify
from snmlsym.balls import ErfcRatio, decimal, precision
from snmlsym.balls.special import SPECIAL
from snmlsym.errors import CheckError
from snmlsym.logic import replay
from snmlsym.search.analysis import analysis
from snmlsym.search.coordinates import coordinates

mp = MPContext()
DENSITY = "exp(-(x - m)^2/(2*s^2))*sqrt(2/pi)/(s*(1 + erf(m/(s*sqrt(2)))))"
FAMILY = Family(DENSITY, {"x": "(0, oo)"}, {"m": "(-oo, oo)", "s": "(0, oo)"})


def best(*sample):
    """The estimate matches the first two moments, whose ratio depends on m / s alone."""
    count, first, second = len(sample), mp.fsum(sample) / len(sample), mp.fsum(x * x for x in sample) / len(sample)
    if second >= 2 * first**2:
        return (mp.e * first) ** -count

    def mean(z):
        return z + mp.npdf(z) / mp.ncdf(z)

    with mp.workdps(40):
        z = mp.findroot(
            lambda z: (1 + z * mean(z)) / mean(z) ** 2 - second / first**2, (-500, 50), solver="illinois", maxsteps=300
        )
        s = first / mean(z)
        return mp.fprod(mp.npdf(x, z * s, s) / mp.ncdf(z) for x in sample)


def test_the_maximum_on_the_face_and_inside():
    assert FAMILY.max_likelihood([1, 1, 16]) == (6 * sp.E) ** -3
    for sample in ([2, 5, 3], [1, 1, 9], [2, 5, 3, 21]):
        assert float(FAMILY.max_likelihood(sample)) == pytest.approx(float(best(*sample)), rel=1e-12)


def test_a_prefix_that_stays_on_the_face_predicts_as_the_exponential_family():
    assert SNML(FAMILY).prob([6], [1, 1, 1, 1, 50]) == sp.Rational(5 * 54**5, 60**6)


@pytest.mark.slow
def test_a_normalizer_whose_estimate_stays_near_the_face():
    """The value is mpmath's integral of `best`. The search for the estimate has to follow a narrow ridge."""
    assert enclose(shtarkov(FAMILY, 4, [1, 1, 12]), 3).contains(0.000577931403)


@pytest.mark.slow
def test_a_normalizer_across_the_edge():
    edge = 10 + 2 * mp.sqrt(31)
    expected = mp.quad(lambda x: best(2, 5, 3, x), [0, 3, 7, edge, 60, mp.inf], method="gauss-legendre", maxdegree=3)
    value = shtarkov(FAMILY, 4, [2, 5, 3])
    assert float(enclose(value, 4)) == pytest.approx(float(expected), rel=1e-5)


@pytest.mark.slow
@pytest.mark.parametrize("start", [0, 100])
def test_many_digits_across_the_edge(start):
    """The value is mpmath's integral of `best`, on panels that close in on the edge."""
    density = f"exp(-(x - m)^2/(2*s^2))*sqrt(2/pi)/(s*erfc(({start} - m)/(s*sqrt(2))))"
    family = Family(density, {"x": f"({start}, oo)"}, {"m": "(-oo, oo)", "s": "(0, oo)"})
    assert decimal(shtarkov(family, 4, [start + 1, start + 2, start + 4]), 22) == "0.01118923751557690143514"


@pytest.mark.parametrize("c", ["1e-9", "0.02", "0.7", "300"])
def test_the_ratio_of_erfc_has_the_derivatives_of_its_integral(c):
    for k in range(4):
        expected = mp.ff(-0.5, k) * mp.quad(
            lambda t, k=k: t**k * (1 + mp.mpf(c) * t) ** (-0.5 - k) * mp.exp(-t), [0, 1e-3, 0.1, 1, 10, mp.inf]
        )
        assert float(ErfcRatio(k, sp.Rational(c) * sp.sqrt(1 + sp.Rational(1, 10**40)))) == pytest.approx(
            float(expected), rel=1e-9
        )


def test_the_ratio_of_erfc_on_a_segment_off_the_real_line():
    with precision(100):
        segment, point = (SPECIAL[ErfcRatio].value(acb(0), acb(x, 1)) for x in (arb(1, 0.01), arb(129 / 128)))
        assert segment.contains(point)


@pytest.mark.slow
def test_jeffreys_prediction():
    # From a double quadrature in the natural parameters, with the covariance of (x, x²) for the information.
    assert float(enclose(Bayes(FAMILY).prob([1], [2, 5, 3]), 6)) == pytest.approx(0.084061118, rel=1e-6)


def test_a_face_needs_the_right_estimate_and_coordinate():
    model = coordinates(FAMILY.model)[1]
    *steps, (rule, (stages, axis, ends, estimate, plans)) = analysis(model).steps
    before = replay(model, None, steps)
    assert rule == "face" and before.after(rule, stages, axis, ends, estimate, plans).get("face").side == 1
    for forged in ((1 - axis, ends, estimate), (axis, ends, 2 * estimate), (axis, (-sp.oo, sp.oo), estimate)):
        with pytest.raises(CheckError):
            before.after(rule, stages, *forged, plans)


@pytest.mark.slow
def test_all_six_are_refuted():
    report = verify(FAMILY, [2, 5, 3], timeout=180)
    assert {verdict.status for verdict in report.values()} == {"refuted"}
    assert "at an end of the natural range" in " ".join(str(report["a"].derivation).split())
