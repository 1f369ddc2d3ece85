"""What a family derives from its density, and values with symbols, far horizons and large numbers."""

import pickle
from fractions import Fraction
from itertools import product

import mpmath
import numpy as np
import pytest
import sympy as sp

from snmlsym import NML, SNML, Bayes, Family, enclose, families, shtarkov, verify
from snmlsym.errors import InputError, NormalizationError
from snmlsym.exact import Region
from snmlsym.search.analysis import analysis, likelihood
from snmlsym.search.integration import closed

x, p, theta, mu, v, n = sp.symbols("x p theta mu v n")
x1, x2, x3 = sp.symbols("x_1 x_2 x_3", positive=True)
POSITIVE = sp.Interval.open(0, sp.oo)


def same(one, other):
    return sp.simplify(one - other) == 0


def test_the_exponential_form_is_derived():
    coin = families.bernoulli()
    assert (coin.statistic, coin.carrier, coin.mean) == (x, 1, p)
    assert same(sp.exp(coin.natural_parameter), p / (1 - p))
    assert same(coin.fisher_information, 1 / (p * (1 - p)))
    gaussian = families.gaussian()
    assert gaussian.statistic == (x, x**2)
    assert gaussian.fisher_information == sp.diag(1 / v, 1 / (2 * v**2))
    assert families.laplace_location().fisher_information == 1


def test_a_moving_support_has_no_jeffreys_prior():
    with pytest.raises(InputError, match="support moves.*Give `Bayes` a prior"):
        Bayes(families.uniform()).prob([2], given=[1])
    assert Bayes(families.uniform(), prior=1 / theta).prob([3, 2], given=[1]) == sp.Rational(1, 81)


@pytest.mark.parametrize(
    "family, sample, best",
    [
        (families.bernoulli(), [1], 1),
        (families.poisson(), [0, 0], 1),
        (families.tweedie(), [0], 1),
        (families.gaussian(), [1, 1], sp.oo),
        (families.gaussian_variance(), [0], sp.oo),
        (families.gaussian_nonnegative_mean(), [-2], sp.exp(-2) / sp.sqrt(2 * sp.pi)),
        (families.categorical(4), [0, 0, 3], sp.Rational(4, 27)),
        (families.laplace_location(), [0, 1, 5], sp.exp(-5) / 8),
    ],
)
def test_maximized_likelihood_on_the_boundary(family, sample, best):
    assert family.max_likelihood(sample) == best


def test_bernoulli_snml_against_fractions():
    def best(sequence):
        ones, length = sum(sequence), len(sequence)
        return Fraction(ones, length) ** ones * Fraction(length - ones, length) ** (length - ones)

    by_log_odds = Family(sp.exp(theta * x) / (1 + sp.exp(theta)), {x: sp.FiniteSet(0, 1)}, {theta: sp.S.Reals})
    for sequence in product((0, 1), repeat=4):
        chance = Fraction(1)
        for t in range(4):
            chance *= best(sequence[: t + 1]) / (best((*sequence[:t], 0)) + best((*sequence[:t], 1)))
        assert SNML(by_log_odds).prob(sequence) == chance


def test_the_exponential_formulas_of_the_paper():
    waiting = families.exponential()
    assert SNML(waiting).predict(given=[1, 2]) == 18 / (x + 3) ** 3
    outcomes, index = sp.IndexedBase("x"), sp.Symbol("i", integer=True)
    for strategy in (SNML(waiting), NML(waiting, n), Bayes(waiting)):
        joint = strategy.joint(n, given=[x1])
        (rest,) = joint.atoms(sp.Sum)
        assert rest.args == (outcomes[index], (index, 2, n))
        assert same(joint, sp.gamma(n) * x1 / (x1 + rest) ** n)
    for strategy in (SNML(waiting), NML(waiting, 3), NML(waiting, n), Bayes(waiting)):
        assert same(strategy.prob([x2, x3], given=[x1]), 2 * x1 / (x1 + x2 + x3) ** 3)
    conditional = SNML(waiting).conditional(n).subs(n, 3).doit()
    assert same(conditional, 2 * (outcomes[1] + outcomes[2]) ** 2 / (outcomes[1] + outcomes[2] + outcomes[3]) ** 3)
    assert same(shtarkov(waiting, n, [x1]), n**n * sp.exp(-n) / (sp.gamma(n) * x1))


@pytest.mark.parametrize("family", [families.exponential(), families.poisson(), families.geometric()])
def test_divergence_is_proved(family):
    assert shtarkov(family, 1) == shtarkov(family, 5) == shtarkov(family, n) == sp.oo
    for strategy in (SNML(family), Bayes(family), NML(family, 2)):
        with pytest.raises(NormalizationError, match="Condition on 1 outcome"):
            strategy.prob([1])


def test_poisson_nml_far_from_the_horizon():
    def normalizer(total, carrier, steps):  # the sum of `steps` counts has the carrier steps**s / s!
        def term(s):
            return (
                mpmath.mpf(steps) ** s
                / mpmath.factorial(s)
                * (mpmath.mpf(total + s) / 6) ** (total + s)
                * mpmath.exp(-total - s)
            )

        return carrier * mpmath.fsum(map(term, range(6000)))

    with mpmath.workdps(30):
        expected = normalizer(5, mpmath.mpf(1) / 12, 4) / normalizer(2, mpmath.mpf(1) / 2, 5)
        assert abs(mpmath.mpf(NML(families.poisson(), 6).prob([3], given=[2]).evalf(30)) / expected - 1) < 1e-25


@pytest.mark.parametrize(
    "family",
    [
        families.geometric(),
        families.inverse_gaussian(),
        families.gaussian_nonnegative_mean(),
        Family("exp(-3*m)*(3*m)**x/x!", {"x": "0..oo"}, {"m": "(0, oo)"}),
        Family("p*(1-p)**(x-1)", {"x": "1..oo"}, {"p": "(0, 1)"}),
    ],
)
@pytest.mark.slow_after(2)
def test_two_steps_ahead(family):
    """The route through the distribution of the statistic, against mpmath over both outcomes."""
    members, y, z = family.support[family.variable], sp.Symbol("y"), sp.Symbol("z")
    best = sp.lambdify((y, z), family.max_likelihood([3, 2, 4, y, z]), "mpmath")
    if isinstance(members, sp.Interval):
        span = [0, 1, 5, mpmath.inf] if members.inf == 0 else [-8, 0, 3, 12]
        with mpmath.workdps(8):
            expected = mpmath.quad(best, span, span)
    else:
        first = int(members.inf)
        layers = [
            mpmath.fsum(best(mpmath.mpf(first + i), mpmath.mpf(first + s - i)) for i in range(s + 1))
            for s in range(120)
        ]
        expected = mpmath.fsum(layers)
    assert abs(float(shtarkov(family, 5, [3, 2, 4])) / expected - 1) < 1e-2


def test_a_prefix_with_a_large_sum():
    total = 10**5

    def best(count):
        return mpmath.exp(
            (total + count) * (mpmath.log(mpmath.mpf(total + count) / 2) - 1) - mpmath.loggamma(count + 1)
        )

    with mpmath.workdps(25):
        expected = best(total) / mpmath.fsum(best(total + step) for step in range(-4000, 4001))
        assert abs(float(SNML(families.poisson()).prob([total], given=[total])) / expected - 1) < 1e-12


def test_a_long_sequence():
    outcomes = np.arange(1, 3001) / 4
    total = sum(map(Fraction, outcomes))
    with mpmath.workdps(30):
        expected = (
            mpmath.loggamma(3000)
            + mpmath.log(0.25)
            - 3000 * mpmath.log(mpmath.mpf(total.numerator) / total.denominator)
        )
    chance = SNML(families.exponential()).prob(outcomes[1:], given=outcomes[:1])
    assert abs(float(enclose(sp.log(chance, evaluate=False))) - expected) < 1e-9


def test_values_are_in_the_symbols_of_the_formula():
    wait, rate = sp.Symbol("wait", positive=True), sp.Symbol("rate", positive=True)
    family = Family(rate * sp.exp(-rate * wait), {sp.Symbol("wait"): POSITIVE}, {sp.Symbol("rate"): POSITIVE})
    assert SNML(family).predict([np.float64(0.1)]) == 10 / (10 * wait + 1) ** 2
    assert family.jeffreys_prior == 1 / rate


def test_a_family_is_immutable_and_pickles():
    family = families.tweedie()
    with pytest.raises(AttributeError):
        family.name = "other"
    assert pickle.loads(pickle.dumps(family)) == family
    assert len({family, families.tweedie()}) == 1


def test_a_prior_with_symbolic_constants():
    a, b = sp.symbols("a b", positive=True)
    chance = Bayes(families.bernoulli(), prior=p ** (a - 1) * (1 - p) ** (b - 1)).prob([1], given=[1, 0, 0])
    assert same(chance, (a + 1) / (a + b + 3))


@pytest.mark.parametrize("support", ["[0, a]", "(0, a)"])
def test_a_closed_end_has_no_mass(support):
    """Each coordinate of a uniform rectangle has the normalizer 2 after the outcome 1."""
    sets = {"x": support, "y": support.replace("a", "b")}, {"a": "(0, oo)", "b": "(0, oo)"}
    found = likelihood(analysis(Family("1/(a*b)", *sets).model))
    assert found.normalizer([(sp.S.One, sp.S.One)], 1, Region(), closed) == 4


@pytest.mark.parametrize("ones", [0, 17, 40])
def test_long_samples_take_the_same_values_by_the_formula_in_the_sum(ones):
    sample = [1] * ones + [0] * (40 - ones)
    assert Bayes(families.bernoulli(), prior=1).prob(sample) == 1 / (41 * sp.binomial(40, ones))
    counts = Bayes(families.poisson()).prob(sample, given=[0])
    assert counts == sp.gamma(ones + sp.S.Half) / sp.gamma(sp.S.Half) / 41 ** (ones + sp.S.Half)


def test_a_long_sample_on_a_moving_support():
    assert families.uniform().max_likelihood(range(1, 201)) == sp.Rational(1, 200) ** 200


def test_a_symbolic_prefix_on_a_restricted_range_gives_cases():
    family = Family("exp(g - x)", {"x": "[g, oo)"}, {"g": "[0, oo)"})
    assert shtarkov(family, 2, [x1]).subs(x1, 3) == shtarkov(family, 2, [3]) == 2 - sp.exp(-3)


def test_a_closed_form_without_a_closed_estimate():
    """The Gaussian mean in polar coordinates predicts as it does in Cartesian ones."""
    plane = {"x": "(-oo, oo)", "y": "(-oo, oo)"}
    polar = Family("exp(-((x - r*cos(f))**2 + (y - r*sin(f))**2)/2)/(2*pi)", plane, {"r": POSITIVE, "f": "(-pi, pi)"})
    assert SNML(polar).prob([(2, 1)], given=[(1, 0)]) == sp.exp(-sp.S.Half) / (4 * sp.pi)


def test_a_count_of_a_billion():
    """Jeffreys predicts a negative binomial after one Poisson count."""
    count = 10**9
    with mpmath.workdps(40):
        shape = count + mpmath.mpf(1) / 2
        expected = mpmath.gamma(shape + count) / (mpmath.gamma(shape) * mpmath.factorial(count) * 2 ** (shape + count))
        value = Bayes(families.poisson()).prob([count], [count])
        assert abs(mpmath.mpf(enclose(value, 20).mid().str(25, radius=False)) / expected - 1) < 1e-18


def test_a_witness_too_small_for_a_decimal_context():
    assert verify(families.gaussian_nonnegative_mean(), given=[10**10])["a"].status == "refuted"
