"""Limits in families with no exponential form, against the strategies' definitions at a large finite length."""

import random
from functools import cache
from itertools import product

import mpmath as mp
import pytest
import sympy as sp

from snmlsym import Family, check, enclose, verify
from snmlsym.errors import CheckError, InputError
from snmlsym.search.analysis import basics, extended, irregularities
from snmlsym.search.drifts import with_limits
from snmlsym.search.members import smooth_members

P, R, U, COUNTS = "(0, oo)", "(-oo, oo)", "(0, 1)", "0..oo"
N = 10**7
a, b, m, s, t, x = sp.symbols("a b m s t x", real=True)
ONE, LINE, LOGARITHM = sp.S.One, (x, x, False), (x, x, True)
BINOMIAL = "gamma(x + a)/(x!*gamma(a))*b^a*(1 - b)^x"

CAUCHY = Family("1/(pi*(1 + (x - m)^2))", {x: R}, {m: R})
GUMBEL = Family("exp(-(x - m)/s - exp(-(x - m)/s))/s", {x: R}, {m: R, s: P})
STUDENT = Family("3/(8*s)*(1 + (x - m)^2/(4*s^2))^(-5/2)", {x: R}, {m: R, s: P})
LOMAX = Family("a*b^a/(x + b)^(a + 1)", {x: P}, {a: P, b: P})
NEGATIVE_BINOMIAL = Family(BINOMIAL, {x: COUNTS}, {a: P, b: U})
MIXTURE = Family("t*exp(-x) + 2*(1 - t)*exp(-2*x)", {x: P}, {t: "[0, 1]"})


def limits(family, given=None):
    prefix = given if given is None else tuple((sp.sympify(value),) for value in given)
    return with_limits(basics(family.model).with_prefix(prefix), list("abcdef"))


def assert_limits(ledger, labels, log_density, expected, nodes, prior=None):
    """The prefix has N times the `expected` log density as its log-likelihood. The `nodes` integrate over outcomes."""
    start = [*map(mp.mpf, ledger.get("a").evidence.limit.parameter)]
    axes = [tuple(int(i == j) for j in range(len(start))) for i in range(len(start))]

    def height(outcomes, *theta):
        return N * expected(*theta) + sum(log_density(mp.mpf(value), *theta) for value in outcomes)

    orders = [[tuple(map(sum, zip(one, other, strict=True))) for one in axes] for other in axes]
    inverse = mp.matrix([[N * mp.diff(expected, start, order) for order in row] for row in orders]) ** -1

    @cache
    def best(*outcomes):
        theta = mp.matrix(start)
        for _ in range(3):
            theta -= inverse * mp.matrix([mp.diff(lambda *at: height(outcomes, *at), [*theta], k) for k in axes])
        return mp.exp(height(outcomes, *theta))

    @cache
    def onward(*outcomes):
        return sum(weight * best(*outcomes, node) for node, weight in nodes)

    def snml(*outcomes):
        return mp.fprod(best(*outcomes[: k + 1]) / onward(*outcomes[:k]) for k in range(len(outcomes)))

    @cache
    def marginal(*outcomes):
        steps = ([c + j * mp.sqrt(-inverse[k, k]) * 0.8 for j in range(-10, 11)] for k, c in enumerate(start))
        return sum(mp.exp(height(outcomes, *theta)) * prior(*theta) for theta in product(*steps))

    ratios = {
        "a": lambda one, other: snml(*one) / snml(*other),
        "b": lambda one, other: best(*one) / snml(*one) / (best(*other) / snml(*other)),
        "d": lambda one: snml(*one) * marginal() / marginal(*one),
        "e": lambda one, other: best(*one) / best(*other) / (onward(*one) / onward(*other)),
        "f": lambda one, other: best(*one) / marginal(*one) / (best(*other) / marginal(*other)),
    }
    for label in labels:
        evidence, power = ledger.get(label).evidence, 1 + (label not in "df")
        ratio = ratios[label](*([value for (value,) in sequence] for sequence in evidence.sequences))
        assert sp.degree(evidence.limit.scale) == power
        assert float(evidence.values[0]) == pytest.approx(float(N**power * mp.log(ratio)), rel=1e-4)


@mp.workdps(40)
def test_each_limit_for_a_cauchy_location():
    ledger, angles = limits(CAUCHY), [mp.pi * ((j + 0.5) / 12 - 0.5) for j in range(12)]
    (centre,) = map(mp.mpf, ledger.get("a").evidence.limit.parameter)
    assert_limits(
        ledger,
        "abdef",
        lambda x, m: -mp.log(mp.pi * (1 + (x - m) ** 2)),
        lambda m: -mp.log(4 + (m - centre) ** 2),
        [(centre + mp.tan(angle), mp.pi / 12 / mp.cos(angle) ** 2) for angle in angles],
        lambda m: 1,
    )


@mp.workdps(40)
def test_the_limits_for_a_gumbel_family():
    ledger = limits(GUMBEL)
    centre, scale = map(mp.mpf, ledger.get("a").evidence.limit.parameter)
    assert_limits(
        ledger,
        "ef",
        lambda x, m, s: (m - x) / s - mp.exp((m - x) / s) - mp.log(s),
        lambda m, s: (
            (m - centre - scale * mp.euler) / s - mp.exp((m - centre) / s) * mp.gamma(1 + scale / s) - mp.log(s)
        ),
        [(centre + scale * j / 4, scale / 4) for j in range(-16, 130)],
        lambda m, s: s**-2,
    )


@mp.workdps(40)
def test_the_limit_for_counts_with_an_atom():
    density = "Piecewise(((1 + (19/20)^a)/2, x = 0), (gamma(x + a)/(2*x!*gamma(a))*(19/20)^a/20^x, True))"
    ledger = limits(Family(density, {x: COUNTS}, {a: P}))
    (shape,) = map(mp.mpf, ledger.get("a").evidence.limit.parameter)

    def chance(x, a):
        return ((x == 0) + mp.binomial(x + a - 1, x) * (mp.mpf(19) / 20) ** a / 20**x) / 2

    law = [chance(count, shape) for count in range(13)]
    assert_limits(
        ledger,
        "e",
        lambda x, a: mp.log(chance(x, a)),
        lambda a: sum(share * mp.log(chance(count, a)) for count, share in enumerate(law)),
        [(count, 1) for count in range(13)],
    )


@pytest.mark.parametrize(
    "family",
    [
        STUDENT,
        LOMAX,
        NEGATIVE_BINOMIAL,
        Family("a*b*x^(a - 1)*exp(-b*x^a)", {x: P}, {a: P, b: P}),
        Family("a + 2*b*x + 3*(1 - a - b)*x^2", {x: U}, {a: U, b: "(0, 1 - a)"}),
    ],
    ids=["Student", "Lomax", "negative binomial", "Weibull", "two weights"],
)
@pytest.mark.slow
def test_verdicts_and_their_certificates(family, initials, tmp_path):
    report = verify(family)
    assert initials(report) == "rrirrr" and report.agreement == "outside"
    assert "for its score" in str(report["d"].derivation) and report["a"].witness.typical
    assert str(report["d"].witness.values[0]).startswith("-drift(")
    report.write_certificate(tmp_path / "smooth.json")
    assert check(tmp_path / "smooth.json").as_dict() == report.as_dict()


@pytest.mark.parametrize(
    "density, support, parameters, refuted",
    [
        ("(1 + b*cos(x - a))/(2*pi)", "(0, 2*pi)", {a: "[0, 2*pi)", b: U}, "abdef"),
        ("t*beta(x, t + 1)", "1..oo", {t: P}, "abdef"),
        ("t^2*(x + t + 2)/(t + 1)^(x + 3)", COUNTS, {t: P}, "abdef"),
        ("a*b*x^(a - 1)*(1 - x^a)^(b - 1)", U, {a: P, b: P}, "abe"),
        ("exp(-x^2/2)*(1 + erf(t*x/sqrt(2)))/sqrt(2*pi)", R, {t: R}, "abe"),
        # As a grows, a sharp edge moves with b, and Jeffreys' posterior need not be proper.
        ("a/b*exp(-(x/b)^a)/gamma(1/a)", P, {a: P, b: P}, "abe"),
        # One component can close in on any outcome, so M is infinite.
        ("(exp(-x^2/2) + exp(-(x - m)^2/(2*s^2))/s)/(2*sqrt(2*pi))", R, {m: R, s: P}, ""),
        # One component can follow the next outcome anywhere, so SNML never normalizes.
        ("(exp(-x^2/2) + exp(-(x - m)^2/2))/(2*sqrt(2*pi))", R, {m: R}, ""),
        ("(exp(-1) + exp(-t)*t^x)/(2*x!)", COUNTS, {t: P}, ""),
        # Each distribution comes again and again.
        ("1/(pi*(1 + (x - sin(t))^2))", R, {t: R}, ""),
    ],
)
def test_what_each_envelope_allows(density, support, parameters, refuted):
    ledger = limits(Family(density, {x: support}, parameters, assume_density=True))
    assert "".join(filter(ledger.get, "abcdef")) == refuted


@pytest.mark.parametrize("seed", range(3))
def test_an_exponential_family_has_no_drift_of_this_order(seed):
    rng = random.Random(seed)
    shape, power = rng.randint(1, 4), sp.Rational(rng.randint(1, 5), 2)
    rate = t**power + t * rng.randint(0, 1)
    family = Family(rate**shape * x ** (shape - 1) * sp.exp(-rate * x) / sp.gamma(shape), {x: P}, {t: P})
    drift = extended(basics(family.model), smooth_members).get("member").drift_at(family.model, (sp.Rational(7, 3),))
    assert float(enclose(1 + drift, 14)) == pytest.approx(1, abs=1e-13)


@pytest.mark.parametrize(
    "family, prefix, is_admissible",
    [
        (CAUCHY, [], False),
        (CAUCHY, [0], True),
        (STUDENT, [1, 2, 4], True),
        (STUDENT, [1] * 9 + [2, 4], False),  # the likelihood grows without bound as the scale shrinks
        (STUDENT, ["log(6)", "log(2) + log(3)", "log(12) - log(2)"], False),
        (GUMBEL, [1, 1, 2], True),
        (STUDENT, [1, 2, 3, 4, "sqrt(2)"], True),
        (LOMAX, [1, 1], False),
        (LOMAX, [1, 1, 2], True),
        (LOMAX, [1, -2], False),
        (NEGATIVE_BINOMIAL, [0] * 5, False),
        (NEGATIVE_BINOMIAL, [0, 1, 1, 4], True),
        (MIXTURE, [], True),
    ],
)
def test_a_given_prefix_must_be_admissible(family, prefix, is_admissible):
    assert bool(limits(family, prefix).get("a")) == is_admissible


@pytest.mark.parametrize(
    "family, step",
    [
        (CAUCHY, ("compact_envelope",)),
        (CAUCHY, ("concave_envelope", LINE, None)),
        (CAUCHY, ("ratio_envelope", None)),
        (CAUCHY, ("affine_envelope", LINE, 2 * m, ONE)),
        (CAUCHY, ("smooth_member", (ONE,), -ONE)),
        (STUDENT, ("affine_envelope", LINE, m, -s)),
        (STUDENT, ("smooth_member", (ONE, -ONE), ONE / 8)),
        (Family("(1 + (x - m)^2)^(-3/4)/beta(1/2, 1/4)", {x: R}, {m: R}), ("affine_envelope", LINE, m, ONE)),
        (LOMAX, ("affine_envelope", LOGARITHM, sp.log(b), ONE)),
        (LOMAX, ("concave_envelope", LINE, None)),
        (LOMAX, ("concave_envelope", LOGARITHM, (ONE, ONE))),
        (LOMAX, ("concave_envelope", LOGARITHM, (a + 1, 0 * ONE))),
        (NEGATIVE_BINOMIAL, ("ratio_envelope", None)),
        (NEGATIVE_BINOMIAL, ("ratio_envelope", ONE)),
        (MIXTURE, ("mixed_envelope", (t, ONE), (sp.exp(-x) - 2 * sp.exp(-2 * x), 2 * sp.exp(-2 * x)))),
        (MIXTURE, ("mixed_envelope", (t, 1 - t), (sp.exp(-x), sp.exp(-2 * x)))),
    ],
)
def test_a_forged_premise(family, step):
    ledger = basics(family.model)
    assert ledger.get("density")
    with pytest.raises(CheckError):
        ledger.after(*step)


@pytest.mark.parametrize(
    "density, support, has_none",
    [
        ("t*beta(x, t + 1)", "1..oo", True),
        ("t*(t + x/2)^(x - 1)*exp(-t - x/2)/x!", COUNTS, True),
        ("exp(-sqrt(1 + (x - t)^2))/(2*besselk(1, 1))", R, True),
        ("(exp(-x^2/2)/sqrt(2*pi) + t/(pi*(1 + x^2)))/(1 + t)", R, True),
        ("exp(-x^2/2)*erfc(t*x)/sqrt(2*pi)", R, True),
        ("(exp(-x^2/2) + t*exp(-(x - 1)^2/2))/(sqrt(2*pi)*(1 + t))", R, True),
        ("gamma(x + t + 1)/((x + t)*gamma(x + t))*t^x*exp(-t)/x!", COUNTS, False),  # Poisson
        ("gamma(2*x + 2*t)/(gamma(x + t)*gamma(x + t + 1/2)*2^(2*x + 2*t - 1))*sqrt(pi)*t*exp(-t*x)", P, False),
        ("t*exp(-t*x)*(erf(t*x) + erfc(t*x))", P, False),
        ("t*exp(-t*x)*(x + sqrt(2)*sqrt(t))/(x + sqrt(2*t))", P, False),
        ("t*exp(-t*x)*(x + t*log(6))/(x + t*(log(2) + log(3)))", P, False),
    ],
)
def test_whether_there_is_no_carrier(density, support, has_none):
    model = Family(density, {x: support}, {t: P}, assume_density=True).model
    assert bool(irregularities(basics(model)).get("kinked")) == has_none


def test_a_root_that_is_not_real_cuts_nothing():
    """The denominator vanishes where the cosine is 5/4."""
    wrapped = Family("3/(2*pi*(5 - 4*cos(x - t)))", {x: "(0, 2*pi)"}, {t: "[0, 2*pi)"}, assume_density=True)
    assert "".join(filter(limits(wrapped).get, "abcdef")) == "abdef"


def test_a_censored_lifetime():
    density = "Piecewise(((b/(1 + b))^a, x = 1), (a*b^a/(x + b)^(a + 1), True))"
    assert all(map(limits(Family(density, {x: "(0, 1]"}, {a: P, b: P}, atoms={x: [1]})).get, "abdef"))


def test_finitely_many_outcomes_have_a_carrier():
    assert all(map(limits(Family("(1 + t*x)/(41 + 820*t)", {x: "0..40"}, {t: P})).get, "abcdef"))


def test_a_contaminated_gaussian():
    family = Family("(1 - t)*exp(-x^2/2)/sqrt(2*pi) + t/(pi*(1 + x^2))", {x: R}, {t: U})
    assert all(map(limits(family).get, "abdef"))


@pytest.mark.slow
def test_a_discretized_distribution_telescopes():
    weibull = verify(Family("t^(x^2) - t^((x + 1)^2)", {x: COUNTS}, {t: U}), timeout=None)
    assert {weibull[label].status for label in "abdef"} == {"refuted"}
    with pytest.raises(InputError, match="Divide it by 1 - exp"):
        verify(Family("exp(-t/(x + 1)) - exp(-t/x)", {x: "1..oo"}, {t: P}))
