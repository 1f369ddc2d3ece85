"""Families whose carrier is log-concave only towards its ends, and outcomes that hide a lemma's variable."""

import mpmath as mp
import pytest
import sympy as sp

from snmlsym import SNML, Family, check, verify
from snmlsym.errors import CheckError, UnableError
from snmlsym.exact import Region, Variable, integral, positive
from snmlsym.logic.charts import chart
from snmlsym.logic.ends import ends
from snmlsym.logic.tails import tamed
from snmlsym.model import Form
from snmlsym.search.analysis import basics, extended
from snmlsym.search.charts import tails
from snmlsym.search.drifts import has_drift, with_limits

P, R, U = "(0, oo)", "(-oo, oo)", "(0, 1)"
a, b, x = sp.symbols("a b x", real=True)
GAUSSIAN = "exp(-(x-a)^2/(2*b^2))/(b*sqrt(2*pi))"
WEIGHTED = {
    "weighted Lindley": ("b^(a+1)/((a+b)*gamma(a))*x^(a-1)*(1+x)*exp(-b*x)", P, P, P),
    "simplex": ("exp(-(x-a)^2/(2*b^2*x*(1-x)*a^2*(1-a)^2))/sqrt(2*pi*b^2*(x*(1-x))^3)", U, U, P),
    "bimodal Gaussian": (f"(1+x^2)/(1+a^2+b^2)*{GAUSSIAN}", R, R, P),
    "Gaussian under a probit weight": (f"erfc(-x/sqrt(2))/erfc(-a/sqrt(2*(1+b^2)))*{GAUSSIAN}", R, R, P),
    "weighted Poisson": ("a^x*(x+1)^b/x!/Sum(a^k*(k+1)^b/k!, (k, 0, oo))", "0..oo", P, R),
    "double Poisson": (
        "exp(-x)*x^x/x!*(E*a/x)^(b*x)/Sum(exp(-k)*k^k/k!*(E*a/k)^(b*k), (k, 1, oo))",
        "1..oo",
        P,
        P,
    ),
    "Lerch": ("a^x/(x+1/2)^b/lerchphi(a, b, 1/2)", "0..oo", U, R),
    "size-biased Gaussian": (f"x*{GAUSSIAN}/(a*erfc(-a/(b*sqrt(2)))/2+b*exp(-a^2/(2*b^2))/sqrt(2*pi))", P, R, P),
}
DISGUISED = {
    "momentum in a relativistic gas": ("x^2*exp(-sqrt(1+x^2)/b)/(b*besselk(2, 1/b))", P, P),
    "logarithm of a Meixner variable": ("2*log(x)/sinh(log(x))*x^(b-1)*cos(pi*b/2)^2/pi^2", P, "(-1, 1)"),
}


def weighted(name):
    density, support, *sets = WEIGHTED[name]
    return Family(density, {x: support}, dict(zip((a, b), sets, strict=True)))


def assert_refuted(family, path):
    report = verify(family)
    assert {report[label].status for label in "abcdef"} == {"refuted"}
    report.write_certificate(path / "certificate.json")
    assert check(path / "certificate.json")["a"].status == "refuted"
    return report


@pytest.mark.parametrize("name", WEIGHTED)
@pytest.mark.slow_after(3)
def test_a_weighted_family_is_refuted(name, tmp_path):
    assert "far parameters add nothing" in str(assert_refuted(weighted(name), tmp_path)["a"].derivation)


@pytest.mark.parametrize("name", DISGUISED)
@pytest.mark.slow
def test_the_total_mass_is_found_in_terms_of_the_statistic(name, tmp_path):
    density, support, parameters = DISGUISED[name]
    report = assert_refuted(Family(density, {x: support}, {b: parameters}), tmp_path)
    assert "a change of variable" in str(report["a"].derivation)


@pytest.mark.parametrize(
    ("name", "past", "outcome", "expected"),
    [
        ("weighted Lindley", [1, 2, 4], 3, 0.173285870645592329),
        ("simplex", ["1/2", "1/4", "1/6"], "1/2", 0.920722305774314284),
    ],
)
@pytest.mark.slow
def test_predictions(name, past, outcome, expected):
    """The expected values are from mpmath's `findroot` on the profile score, inside `quad`."""
    assert float(SNML(weighted(name)).prob([sp.S(outcome)], sp.S(past))) == pytest.approx(expected, rel=1e-15)


@pytest.mark.slow
def test_a_shift_of_the_parameters_costs_no_digits():
    density = sp.S(WEIGHTED["weighted Lindley"][0], locals={"a": a, "b": b, "x": x}).xreplace({a: a - 1, b: b + 2})
    family = Family(density, {x: P}, {a: "(1, oo)", b: "(-2, oo)"})
    assert float(SNML(family).prob([3], [1, 2, 4])) == pytest.approx(0.173285870645592329, rel=1e-15)


def test_a_drift_spares_the_search_for_a_mixture():
    assert has_drift(basics(weighted("bimodal Gaussian").model))
    assert not has_drift(basics(Family(GAUSSIAN, {x: R}, {a: R, b: P}).model))


def test_ends_alone_admit_no_given_prefix():
    ledger = basics(weighted("weighted Lindley").model)
    assert extended(ledger, tails).steps[-1].rule == "far_tails"
    assert not with_limits(ledger.with_prefix(((sp.S.One,), (sp.Integer(2),))), ["a"]).get("a")
    with pytest.raises(CheckError):
        ledger.after("far_tails", (None,))


@pytest.mark.parametrize(
    "carrier, is_tame",
    [
        (x ** sp.Rational(-9, 10), True),
        (sp.exp(-(x**3) + 5 * sp.sqrt(x)), True),
        (1 / (1 + x), False),
        (1 / (1 + x**2), False),
        (sp.exp(-sp.sqrt(x)), False),
    ],
)
def test_a_heavy_carrier_lets_a_far_peak_cost_little(carrier, is_tame):
    """Under exp(ax - bx²) with small a and b, a peak at any place then has a fixed mass, and SNML diverges."""
    model = weighted("bimodal Gaussian").model  # for its ranges of a and b
    form, cell = Form(carrier, (x, x**2), (a, -b), sp.S.Zero), Region([Variable(x, sp.S.One, sp.oo)])

    def holds(axis):
        try:
            return bool(tamed(model, form, cell, (axis,), at_ends=True))
        except UnableError:
            return False

    assert any(map(holds, [(x, x, False), (x, x, True), (x - 1, x + 1, True)])) == is_tame


@pytest.mark.parametrize(
    "term",
    [
        sp.log(1 + x + x**3),
        sp.loggamma(2 * x + 3),
        sp.sqrt(1 + x**2),
        sp.log(sp.erfc(x)),
        x * sp.log(1 + x),
        sp.log(sp.besseli(0, x)),
        sp.log(2 + x) ** 2,
    ],
    ids=str,
)
def test_leading_terms_differ_by_a_bounded_amount(term):
    for end in ends(chart(Region([Variable(x, sp.S.Zero, sp.oo)]), ((x, x, False),))):
        gap = sp.lambdify(x, term - end.leading(term), "mpmath")
        with mp.workdps(30):
            near, far = (gap(mp.mpf(10) ** (k if end.upper else -k)) for k in (3, 6))
        assert abs(near - far) < 0.01


def test_a_change_of_variable_must_cover_the_range_once():
    def total(old, lo, hi):
        method = "changed", (old, sp.S(lo), sp.S(hi)), ("antiderivative", -sp.exp(-old) * (-1 if old == 1 / x else 1))
        return integral(sp.exp(-x), x, Region([Variable(x, sp.S.Zero, sp.oo)]), method)

    assert total(x**2, 0, sp.oo) == total(1 / x, 0, sp.oo) == total(sp.exp(x), -sp.oo, sp.oo) == 1
    for change in (x**2, -sp.oo, sp.oo), (x**2, 1, sp.oo), (x**2, sp.oo, 0), (x**3 - x, -1, sp.oo), (x, 0, x):
        with pytest.raises(UnableError):
            total(*change)


@pytest.mark.parametrize("rate, ends", [(1 / b, (0, sp.oo)), (3 / b**2, (0, sp.oo)), (b / (1 - b), (0, 1))], ids=str)
def test_a_truncated_gamma_normalizer_is_positive_in_any_parameter(rate, ends):
    region = Region([Variable(b, *map(sp.S, ends))])
    assert positive(sp.lowergamma(3, rate), region) and not positive(sp.lowergamma(3, rate) - rate**3 / 4, region)


def test_a_bounded_statistic_beside_a_log_concave_coordinate(tmp_path):
    density = "exp(-(x - a)^2/2)/sqrt(2*pi)*exp(b*cos(y))/(2*pi*besseli(0, b))"
    assert_refuted(Family(density, {x: R, "y": "(-pi, pi]"}, {a: R, b: P}), tmp_path)
