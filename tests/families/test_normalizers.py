"""Families whose normalizer is a sum or an integral with no closed form."""

import random

import mpmath
import numpy as np
import pytest
import sympy as sp
from flint import acb, arb

from snmlsym import SNML, Bayes, Family, check, enclose, shtarkov, verify
from snmlsym.balls import Capped, Normalizer, RapidSum, precision
from snmlsym.balls.discs import Disc
from snmlsym.balls.programs import evaluate
from snmlsym.errors import CheckError, UnableError
from snmlsym.exact import Region, Variable, is_analytic
from snmlsym.exact.normalizers import as_normalizers
from snmlsym.logic import Ledger
from snmlsym.search.analysis import analysis, extended, likelihood
from snmlsym.search.densities import densities

PLUS, LINE = "(0, oo)", "(-oo, oo)"
CONWAY = ("l^x/x!^3/Sum(l^j/j!^3, (j, 0, oo))", {"x": "0..oo"}, {"l": PLUS})
SPREAD = ("exp(-t*x^2)/Sum(exp(-t*j^2), (j, -oo, oo))", {"x": "-oo..oo"}, {"t": PLUS})
ROTOR = ("(2*x + 1)*q^(x*(x + 1))/Sum((2*j + 1)*q^(j*(j + 1)), (j, 0, oo))", {"x": "0..oo"}, {"q": "(0, 1)"})
ORDER = ("1/x!^v/Sum(1/j!^v, (j, 0, oo))", {"x": "0..oo"}, {"v": PLUS})
BOTH = ("exp(m*x - t*x^2)/Sum(exp(m*j - t*j^2), (j, -oo, oo))", {"x": "-oo..oo"}, {"m": LINE, "t": PLUS})
GAUSS = ("exp(m*x - 2*x^2)/Sum(exp(m*j - 2*j^2), (j, -oo, oo))", {"x": "-oo..oo"}, {"m": LINE})


@pytest.mark.parametrize(
    ("formula", "support", "parameters"),
    [
        ("l^x/x!^v/Sum(l^j/j!^v, (j, 0, oo))", "0..oo", {"l": PLUS, "v": PLUS}),
        ("exp(-(x - m)^2/v)/Sum(exp(-(x - m)^2/v), (x, -oo, oo))", "-oo..oo", {"m": LINE, "v": PLUS}),
        ("exp(t*x)/(1 + x^2)/Integral(exp(t*u)/(1 + u^2), (u, 0, 1))", "(0, 1)", {"t": LINE}),
    ],
)
def test_a_normalizer_makes_a_density_of_its_own_term_on_its_own_range(formula, support, parameters):
    (step,) = extended(Ledger.about(Family(formula, {"x": support}, parameters).model), densities).steps
    assert step.rule == "density"
    others = [(f"(1 + 10^-30)*{formula}", support), (f"exp(x/10^30)*{formula}", support)]
    for other, members in (*others, (formula, "1..oo"), (formula, PLUS)):
        with pytest.raises(CheckError):
            Ledger.about(Family(other, {"x": members}, parameters).model).after("density", *step.inputs)


@pytest.mark.parametrize(
    ("normalizer", "members"),
    [
        ("Sum(exp(-a*j^2), (j, 0, oo))", "[-1, oo)"),  # it diverges for some values
        ("Sum(a^j/sqrt(j^2 + 1), (j, 0, oo))", "(0, 2)"),
        ("Sum(exp(-j^2)/(1 + a^2*j^2), (j, 0, oo))", LINE),
        ("Sum((j - a)*exp(-j^2), (j, 0, oo))", PLUS),
        ("Integral(exp(-j^4 + j), (j, 0, a))", PLUS),
        ("Integral(exp(a*j + j^3)/j, (j, 0, 1))", PLUS),
    ],
)
def test_a_normalizer_must_be_positive_and_analytic(normalizer, members):
    with pytest.raises(UnableError, match="no known closed form"):
        Family(f"exp(-x)/{normalizer}", {"x": PLUS}, {"a": members})


@pytest.mark.parametrize("kind", [sp.Sum, sp.Integral])
def test_convergence_alone_is_not_enough(kind):
    a, j = sp.symbols("a j", real=True)
    node = as_normalizers(kind(sp.exp(-(a**2) * j**2 - j), (j, 0, sp.oo)))
    assert is_analytic(node, Region([Variable(a, sp.S.Zero, sp.oo)]))
    assert not is_analytic(node, Region([Variable(a, sp.S.Zero, sp.oo, (True, False))]))


def moments(weights, natural):
    """The cumulant, the mean and the variance."""
    terms = {k: weight * mpmath.exp(natural * k) for k, weight in weights.items()}
    total, first, second = (mpmath.fsum(term * k**power for k, term in terms.items()) for power in range(3))
    return mpmath.log(total), first / total, second / total - (first / total) ** 2


def test_snml_has_its_value():
    weights = {k: mpmath.factorial(k) ** -3 for k in range(50)}

    def best(x):
        natural = mpmath.findroot(lambda eta: 2 * moments(weights, eta)[1] - 1 - x, 3 * mpmath.log(1 + x / 2))
        return weights[x] * mpmath.exp(natural * (1 + x) - 2 * moments(weights, natural)[0])

    expected = best(2) / mpmath.fsum(map(best, range(20)))
    assert float(enclose(SNML(Family(*CONWAY)).prob([2], given=[1]), 8)) == pytest.approx(float(expected), rel=1e-8)


def test_jeffreys_has_its_value():
    weights = {k: mpmath.exp(-2 * k**2) for k in range(-9, 10)}

    def marginal(*sample):
        logs = ((step / 2, *moments(weights, mpmath.mpf(step) / 2)) for step in range(-48, 49))
        terms = (mpmath.exp(eta * sum(sample) - len(sample) * a) * mpmath.sqrt(v) for eta, a, _, v in logs)
        return mpmath.fsum(terms) * mpmath.fprod(map(weights.get, sample))

    value = enclose(Bayes(Family(*GAUSS)).prob([1], given=[0]), 4)
    assert float(value) == pytest.approx(float(marginal(0, 1) / marginal(0)), rel=1e-4)


@pytest.mark.slow
def test_a_variance_has_its_values():
    def cumulant(t):
        return mpmath.log(mpmath.fsum(mpmath.exp(-t * k * k) for k in range(-50, 51)))

    def best(x):
        ends = (4 / (4 + x * x), 9 / (4 + x * x))
        t = mpmath.findroot(lambda t: 16 * mpmath.diff(cumulant, t) + 4 + x * x, ends, solver="anderson")
        return mpmath.exp(-t * (4 + x * x) - 16 * cumulant(t))

    def marginal(total, length):
        ts = (mpmath.exp(mpmath.mpf(k) / 8) for k in range(-24, 21))
        return mpmath.fsum(t * mpmath.exp(-t * total - length * cumulant(t)) * sd(t) for t in ts)

    def sd(t):
        return mpmath.sqrt(mpmath.diff(cumulant, t, 2))

    family, given = Family(*SPREAD), [0] * 14 + [2]
    expected = best(1) / (best(0) + 2 * mpmath.fsum(map(best, range(1, 20)))), marginal(5, 16) / marginal(4, 15)
    for strategy, value in zip((SNML, Bayes), expected, strict=True):
        assert float(enclose(strategy(family).prob([1], given=given), 6)) == pytest.approx(float(value), rel=2e-6)


@pytest.mark.slow
def test_two_parameters_have_their_value():
    k = np.arange(-200, 201)
    statistics = np.column_stack([k, k**2])

    def best(x):
        """By Newton's method, from a Gaussian that is a little wider than the sample."""
        mean = np.array([2 + x, 4 + x * x]) / 20
        natural = np.array([mean[0], -1 / 2]) / (mean[1] - mean[0] ** 2 + 0.02)
        for _ in range(12):
            weights = np.exp(statistics @ natural)
            gap = mean - np.average(statistics, axis=0, weights=weights)
            natural += np.linalg.solve(np.cov(statistics.T, aweights=weights, ddof=0), gap)
        return (np.exp(natural @ mean) / np.exp(statistics @ natural).sum()) ** 20

    value = enclose(SNML(Family(*BOTH)).prob([1], given=[0] * 18 + [2]), 5)
    assert float(value) == pytest.approx(best(1) / sum(map(best, range(-20, 21))), rel=1e-5)


@pytest.mark.parametrize("family", [CONWAY, ROTOR])
def test_all_six_are_refuted(family):
    report = verify(Family(*family))
    assert {report[label].status for label in "abcdef"} == {"refuted"}


@pytest.mark.parametrize(
    ("family", "places"),
    [
        (CONWAY, (1, 12, 45)),
        (GAUSS, (1, 12, 45)),
        (("exp(-x^4/v)/Sum(exp(-k^4/v), (k, -oo, oo))", {"x": "Z"}, {"v": "(0, oo)"}), ("1/20", "1/2", 9)),
        (
            ("(x + 1)*q^(x^3 + x)/Sum((j + 1)*q^(j^3 + j), (j, 0, oo))", {"x": "0..oo"}, {"q": "(0, 1)"}),
            ("1/99", "1/2", "99/100"),
        ),
        (ORDER, ("1/20", 1, 30)),
        (("exp(a*x - b*x^4)/Sum(exp(a*k - b*k^4), (k, -oo, oo))", {"x": "Z"}, {"a": "(-oo, oo)", "b": "(0, oo)"}), ()),
    ],
)
@pytest.mark.slow_after(5)
def test_the_caps_lie_above(family, places):
    found, sample = likelihood(analysis(Family(*family).model)), [(sp.Integer(2),), (sp.Integer(7),)]
    normalizer = found.normalizer(sample, 1, Region()).replace(Normalizer, lambda value, *_: value)
    marginal = found.marginal(sample, found.information.jeffreys, Region())
    for value, points in (normalizer, (1, 12, 25)), (marginal, places):
        for place in points:
            (node,) = value.atoms(Capped)
            function, cap = (enclose(part.subs(*node.free_symbols, sp.S(place)), 3) for part in node.args)
            assert 0 < function < cap


@pytest.mark.parametrize("seed", range(8))
def test_a_rapid_sum_on_a_disc_holds_its_values(seed):
    j, t = sp.symbols("j t")
    pick = random.Random(seed).choice
    term = pick([1, j - t, (j + t) ** 2]) * pick([sp.exp(-t * j**2), t**j / sp.factorial(j) ** 2, 2 ** -((j - t) ** 2)])
    low, centre = pick([0, 2, 0 if term.has(sp.factorial) else -sp.oo]), pick([0.125, 1, 8])
    with precision(100), mpmath.workdps(40):
        model = evaluate(RapidSum(term, (j, low, sp.oo)), {t: Disc.around(arb(centre), arb(centre / 4))})
        for y in 1, -1, 1j, 0.5 - 0.75j:
            at = sp.lambdify(j, term.subs(t, sp.nsimplify(centre * (1 + y / 4))), "mpmath")
            expected = mpmath.fsum(at(mpmath.mpf(k)) for k in range(max(low, -60), 60))
            value = model.poly(acb(y)) * model.exponent(acb(y)).exp()
            assert value.is_finite() and value.overlaps(
                acb(*(arb(str(p), 1e-30) for p in (expected.real, expected.imag)))
            )


def test_a_carrier_that_is_not_log_concave_caps_no_posterior():
    formula = "exp(m*x - x^2)*(1 + 99*x^2)/Sum(exp(m*j - j^2)*(1 + 99*j^2), (j, -oo, oo))"
    found = likelihood(analysis(Family(formula, *GAUSS[1:]).model))
    assert not found.marginal([(sp.S.One,)], found.information.jeffreys, Region()).has(Capped)


def test_a_rapid_sum_is_not_fooled_by_a_lull():
    j, t = sp.symbols("j t")
    humps = sp.exp(-(j**2)) + sp.exp(-((j - 40) ** 2))
    assert float(RapidSum(humps, (j, -sp.oo, sp.oo))) == pytest.approx(2 * float(mpmath.jtheta(3, 0, 1 / mpmath.e)))
    assert float(RapidSum(j**-2, (j, 1, sp.oo))) == pytest.approx(float(sp.pi**2 / 6))
    twice = sp.Integral(RapidSum(t**j / sp.factorial(j), (j, 0, sp.oo)), (t, 1, 3))
    assert enclose(twice, 12).overlaps(enclose(sp.exp(3) - sp.E, 20))


def test_a_certificate_holds_the_sum_as_it_stands(tmp_path):
    family = Family("l^x/x!^v/Sum(l^j/j!^v, (j, 0, oo))", *CONWAY[1:], constants={"v": PLUS}).at(v=2)
    report = verify(family, timeout=3)
    report.write_certificate(tmp_path / "certificate.json")
    replayed = check(tmp_path / "certificate.json")
    assert replayed.family.model == family.model
    assert replayed["full_rank"].status == "proved"


def test_a_branch_at_a_closed_end_takes_no_closed_form_from_far_away():
    x, a, u = sp.symbols("x a u", real=True)
    mean = sp.Integral(sp.exp(-abs(a) * u), (u, 0, 1))
    density = sp.Piecewise((sp.exp(-x), (a > 0) & (a < 2)), (sp.exp(-x / mean) / mean, True))
    value = Family(density, {x: PLUS}, {a: "[-1, 2]"}).density.xreplace({a: sp.Integer(2), x: sp.S.Zero})
    assert float(enclose(value, 12)) == pytest.approx(2 / (1 - np.exp(-2)))


@pytest.mark.parametrize(
    ("exponent", "ends"), [("-x^2/(2*t)", (1, 4)), ("-(x - t)^2/2", (0, 2))], ids=["variance", "mean"]
)
@pytest.mark.slow
def test_a_discrete_gaussian_on_a_bounded_range(exponent, ends, initials):
    """The mean's walls tie with outcomes, and its drift is zero at each integer."""
    density = f"exp({exponent})/Sum(exp({exponent.replace('x', 'j')}), (j, -oo, oo))"
    family = Family(density, {"x": "-oo..oo"}, {"t": f"[{ends[0]}, {ends[1]}]"})
    terms = np.exp(sp.lambdify(sp.symbols("x t"), sp.sympify(exponent))(np.c_[-30:31], np.linspace(*ends, 20_001)))
    masses = terms / terms.sum(axis=0)
    assert initials(verify(family)) == "rrrrrr"
    assert float(shtarkov(family, 1)) == pytest.approx(masses.max(axis=1).sum(), rel=1e-8)
    assert float(shtarkov(family, 2, [2])) == pytest.approx((masses * masses[32]).max(axis=1).sum(), rel=1e-8)
    if ends == (1, 4):
        pairs = sum((masses * row).max(axis=1).sum() for row in masses)
        assert float(shtarkov(family, 2)) == pytest.approx(pairs, rel=1e-8)


def test_a_sample_at_the_least_statistic():
    """The members concentrate there. The digits are mpmath's, with a root of the score for each sum."""
    conway, halves = Family(*CONWAY), "exp(-t*(x - 1/2)^2)/Sum(exp(-t*(j - 1/2)^2), (j, -oo, oo))"
    assert conway.max_likelihood([0, 0]) == Family(*SPREAD).max_likelihood([0, 0]) == 1
    assert Family(halves, *SPREAD[1:]).max_likelihood([0, 1, 1]) == sp.Rational(1, 8)
    with precision(100):
        assert enclose(SNML(conway).prob([0], given=[0]), 22).overlaps(arb("0.784648117269007471999361 +/- 1e-24"))
        assert enclose(shtarkov(conway, 3, [0]), 22).overlaps(arb("1.486467386037195792799281 +/- 1e-24"))


@pytest.mark.slow
def test_a_discrete_gaussian_looks_several_steps_ahead():
    """The value is mpmath's double sum of the largest likelihoods."""
    density = "exp(-(x - m)^2/2)/Sum(exp(-(k - m)^2/2), (k, -oo, oo))"
    value = shtarkov(Family(density, {"x": "Z"}, {"m": "R"}), 4, [2, 3])
    assert float(value) == pytest.approx(0.175291763035661004, rel=1e-15)
