"""Finite supports with many points. Values come from mpmath, with the moments summed over the support."""

import mpmath
import pytest
import sympy as sp

from snmlsym import SNML, Bayes, Family, check, enclose, shtarkov, verify
from snmlsym.errors import UnableError
from snmlsym.exact import Region, Variable, limit
from snmlsym.exact.normalizers import as_normalizers

PLUS = "(0,oo)"
# The declaration, and what SNML and Jeffreys give 2 after 1, 5.
ROWS = {
    "Zipf": (("x^(-s)/harmonic(100,s)", {"x": "1..100"}, {"s": "[0,oo)"}), [0.12893001622, 0.1289456084]),
    "Erlang": (("l^x/x!/Sum(l^j/j!,(j,0,40))", {"x": "0..40"}, {"l": PLUS}), [0.1942265408, 0.19413727576]),
    "Benford": (
        ("log(1+1/x)*t^x/Sum(log(1+1/j)*t^j,(j,1,9))", {"x": "1..9"}, {"t": PLUS}),
        [0.16756694786, 0.16761422423],
    ),
}


@pytest.mark.parametrize("name", ROWS)
@pytest.mark.slow
def test_verdicts_and_values(name, tmp_path):
    family, values = Family(*ROWS[name][0]), ROWS[name][1]
    verify(family).write_certificate(tmp_path / "report.json")
    assert {verdict.status for verdict in check(tmp_path / "report.json").values()} == {"refuted"}
    for strategy, value in zip((SNML, Bayes), values, strict=True):
        assert float(enclose(strategy(family).prob([2], [1, 5]), 9)) == pytest.approx(value, rel=1e-8)


def test_samples_at_the_ends_of_the_support():
    zipf = Family(*ROWS["Zipf"][0])
    assert zipf.max_likelihood([1, 1]) == 1
    assert enclose(zipf.max_likelihood([99, 100]) * 100**2, 20).contains(1)
    assert Family(*ROWS["Erlang"][0]).max_likelihood([40, 40]) == 1


def test_two_parameters():
    family = Family("a^x*b^(x^2)/Sum(a^j*b^(j^2),(j,0,30))", {"x": "0..30"}, {"a": PLUS, "b": PLUS})
    assert {verdict.status for verdict in verify(family).values()} == {"refuted"}


def test_a_finite_sum_leads_with_an_end_only_if_its_terms_are_in_order():
    j, t = sp.symbols("j t", real=True)

    def scaled(exponent, top):
        total = as_normalizers(sp.Sum((j + 1) * sp.exp(exponent * t), (j, 0, 40)))
        return limit(total * sp.exp(-top * t), t, True, Region([Variable(t)]))

    assert (scaled(j, 40), scaled(-j, 0)) == (41, 1)
    with pytest.raises(UnableError):
        scaled(j * (40 - j), 400)


def best_on_a_table(carriers, statistics, total, length):
    """With one parameter, by mpmath's root of the score. At an end of the statistic all the mass is there."""
    if total in (0, length * max(statistics)):
        return mpmath.mpf(carriers[statistics.index(total // length)]) ** -length

    def height(natural):
        mass = mpmath.fdot(carriers, (mpmath.exp(natural * value) for value in statistics))
        return natural * total - length * mpmath.log(mass)

    return mpmath.exp(
        height(mpmath.findroot(lambda v: mpmath.diff(height, v), (-9, 9), solver="illinois", maxsteps=99))
    )


def test_a_normalizer_over_many_estimates_with_no_formula(assert_close):
    """A geometric count on 0..3. The weights are the coefficients of (1 + z + z² + z³)²⁰."""
    z = sp.Symbol("z")
    weights = sp.Poly((1 + z + z**2 + z**3) ** 20).all_coeffs()
    expected = sum(int(weight) * best_on_a_table([1] * 4, [0, 1, 2, 3], s, 20) for s, weight in enumerate(weights))
    family = Family("t^x/Sum(t^k, (k, 0, 3))", {"x": "0..3"}, {"t": "(0, oo)"})
    assert_close(shtarkov(family, 20), expected)
    with pytest.raises(UnableError, match="horizon as a number"):
        shtarkov(family, sp.Symbol("n"))


def test_a_constant_that_only_later_estimates_meet(assert_close):
    bounded = Family("t^x/Sum(t^k, (k, 0, 4))", {"x": "0..4"}, {"t": "(c, 1)"}, constants={"c": "(0, 1/2)"})
    value, third = shtarkov(bounded, 17, [4, 4, 4]), sp.Rational(1, 3)
    assert_close(value.subs("c", third), float(shtarkov(bounded.at(c=third), 17, [4, 4, 4])))


def test_a_sum_over_pairs_starts_with_an_empty_range():
    assert Family(
        "t*exp(-t*x)*Sum(t*(j + k), (j, 0, k - 1), (k, 0, 2))/(6*t)", {"x": PLUS}, {"t": PLUS}
    ).mean == 1 / sp.Symbol("t")


@pytest.mark.slow
def test_a_deferred_sum_over_irrational_statistics_is_the_sum_of_its_terms(assert_close):
    zipf = Family("x^(-t)/Sum(k^(-t), (k, 1, 13))", {"x": "1..13"}, {"t": "(0, oo)"})
    terms = (float(zipf.max_likelihood([2, y, z])) * (1 + (y < z)) for z in range(1, 14) for y in range(1, z + 1))
    assert_close(shtarkov(zipf, 3, [2]), sum(terms))


@pytest.mark.parametrize(
    "density, support",
    [
        ("exp(a*x + b*x^2)/Sum(exp(a*k + b*k^2), (k, 0, 3))", {"x": "0..3"}),  # a factor has terms of both signs
        ("exp(a*x + b*x*y)/Sum(exp(a*k + b*k*j), (j, 0, k), (k, 0, 2))", {"x": "0..2", "y": "0..x"}),
    ],
)
def test_a_short_normalizer_as_it_is_typed(density, support, initials):
    assert initials(verify(Family(density, support, dict.fromkeys("ab", "(-oo, oo)")))) == "rrrrrr"
