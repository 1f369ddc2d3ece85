"""One-parameter families whose normalizer is an integral with no closed form, against NumPy's plain quadrature."""

import pickle

import mpmath
import numpy as np
import pytest
import sympy as sp
from flint import acb, arb

from snmlsym import SNML, Bayes, Family, enclose, shtarkov, verify
from snmlsym.balls import FourierNormalizer, precision
from snmlsym.balls.cumulants import Cumulant
from snmlsym.balls.discs import Disc
from snmlsym.balls.posteriors import OpenEnd, Wall
from snmlsym.errors import UnableError

X = sp.Symbol("x", real=True)
LINE, PLUS, UNIT = "(-oo, oo)", "(0, oo)", "(0, 1)"
STEPS = np.arange(-600, 601) / 160
SINH, DSINH = np.sinh(STEPS), np.cosh(STEPS) / 160
# Double exponential rules: the nodes and their weights.
RULES = {
    LINE: (2 * STEPS, np.full_like(STEPS, 1 / 80)),
    PLUS: (np.exp(SINH), np.exp(SINH) * DSINH),
    UNIT: (1 / (1 + np.exp(-2 * SINH)), DSINH / np.cosh(SINH) ** 2 / 2),
}
GAUSS = mpmath.calculus.quadrature.GaussLegendre(mpmath.mp).calc_nodes(5, 110)


def typed(term, support, members=LINE):
    return Family(f"{term}/Integral({term}, (x, {support[1:-1]}))", {"x": support}, {"t": members})


class Reference:
    def __init__(self, carrier, statistic, support, naturals):
        self.carrier, self.statistic, (nodes, weights) = carrier, statistic, RULES[support]
        self.logs, self.values, self.naturals = carrier(nodes) + np.log(weights), statistic(nodes), naturals

    def moments(self, naturals):
        exponents = self.logs + np.outer(naturals, self.values)
        terms = np.exp(exponents - (top := exponents.max(axis=1))[:, None])
        mean = terms @ self.values / (total := terms.sum(axis=1))
        return top + np.log(total), mean, (terms * (self.values - mean[:, None]) ** 2).sum(axis=1) / total

    def best(self, means):
        """The largest log-likelihood per outcome: the best on a grid, and then Newton's steps within the grid."""
        natural = np.interp(means, self.moments(self.naturals)[1], self.naturals)
        for _ in range(4):
            _, mean, variance = self.moments(natural)
            natural = np.clip(natural + (means - mean) / variance, self.naturals[0], self.naturals[-1])
        return natural * means - self.moments(natural)[0]

    def snml(self, x, given):
        total, n = self.statistic(np.array(given)).sum(), len(given) + 1
        top = self.carrier(x) + n * self.best(np.array([total + self.statistic(x)]) / n)[0]
        return 1 / np.exp(self.logs + n * self.best((total + self.values) / n) - top).sum()

    def bayes(self, x, given):
        cumulant, _, variance = self.moments(self.naturals)
        exponents = self.naturals * self.statistic(np.array(given)).sum() - len(given) * cumulant
        weights = np.exp(exponents) * np.sqrt(variance) * np.gradient(self.naturals)
        return np.average(np.exp(self.carrier(x) + self.naturals * self.statistic(x) - cumulant), weights=weights)


WIDE, NEGATIVE = np.sinh(np.arange(-300, 301) / 50), -np.exp(np.arange(250, -700, -1) / 50)
CASES = {
    "square": (("exp(-t*x^2 - x^4)", LINE), (lambda x: -(x**4), lambda x: -(x**2), LINE, WIDE), [0.75, 1]),
    "singular": (("t^x/x^(1/3)", UNIT, PLUS), (lambda x: -np.log(x) / 3, lambda x: x, UNIT, WIDE), [0.25]),
    "half line": (
        ("exp(-t*x - x)*(1 + x^2)^(1/3)", PLUS, "(-1, oo)"),
        (lambda x: np.log1p(x**2) / 3, lambda x: x, PLUS, NEGATIVE),
        [1, 2, 3] * 2,
    ),
}


@pytest.mark.parametrize("name", CASES)
@pytest.mark.slow_after(1)
def test_the_strategies_have_their_values(name):
    declaration, parts, given = CASES[name]
    family, reference = typed(*declaration), Reference(*parts)
    for strategy, expected, digits in (SNML, reference.snml, 5), (Bayes, reference.bayes, 6):
        value = enclose(strategy(family).prob([0.5], given=given), digits)
        assert float(value) == pytest.approx(expected(0.5, given), rel=1e-6)


@pytest.mark.slow
def test_a_range_that_is_cut_short():
    family, given = typed("exp(t*x - x^4)", LINE, "(1/3, 40)"), [1, 1, 0.5]
    reference = Reference(lambda x: -(x**4), lambda x: x, LINE, np.linspace(1 / 3, 40, 4001)[1::2])  # the midpoint rule
    bayes, snml = (enclose(strategy(family).prob([1], given), 1) for strategy in (Bayes, SNML))
    assert float(bayes) == pytest.approx(reference.bayes(1, given), rel=1e-5) and snml.contains(
        reference.snml(1, given)
    )


def test_all_six_are_refuted():
    report = verify(typed("x^(1/3)*exp(t*x)", UNIT))
    assert {report[label].status for label in "abcdef"} == {"refuted"}


@pytest.mark.parametrize("centre", [-300, -1, 0, 7])
def test_a_cumulant_on_a_disc_holds_its_values(centre):
    """The integral of x**(-1/2) exp(ηx) over (0, 1) is Kummer's function."""
    radius = abs(centre) / 16 + 0.25
    with precision(128), mpmath.workdps(40):
        cumulant = Cumulant(sp.Lambda(X, (1 / sp.sqrt(X), X)), sp.S.Zero, sp.S.One, sp.oo)
        models = cumulant(Disc.around(arb(centre), arb(radius)))
        for y in 1, -1, 1j, 0.5 - 0.75j:
            exact = mpmath.diffs(lambda z: mpmath.log(2 * mpmath.hyp1f1(0.5, 1.5, z)), centre + radius * y, 2)
            for model, value in zip(models, exact, strict=True):
                found = model.flat()(acb(y))
                assert found.rad() < 1e-6 and found.overlaps(
                    acb(*(arb(str(p), 1e-30) for p in (value.real, value.imag)))
                )


@pytest.mark.parametrize(("shape", "n"), [(0.25, 1), (1, 1), (3, 2)])
def test_the_bounds_on_the_posterior_lie_above(shape, n):
    """For the gamma family at a mean of 1, where w √A'' is exp(-nτ) (τ**shape / Γ(shape))**n √shape / τ."""

    def exact(*ends):
        return (
            mpmath.gammainc(shape * n, *(n * end for end in ends)) * shape**0.5 / (n**shape * mpmath.gamma(shape)) ** n
        )

    with precision(128):
        cumulant = Cumulant(sp.Lambda(X, (X ** (sp.Rational(shape) - 1), X)), sp.S.Zero, sp.oo, sp.S.Zero)
        for tau in 2**-5, 2**-10:
            assert exact(0, tau) < float(Wall(cumulant).rest(arb(-tau), arb(1), n)) < np.inf
        for tau in 4, 40:
            assert exact(tau, mpmath.inf) < float(OpenEnd(cumulant, -1).rest(arb(-tau), arb(1), n)) < np.inf


@pytest.mark.parametrize("term", ["exp(t*x + x^3)/x", "x^(t - 2)*exp(x^3)", "exp(t/x + x^3)", "exp(t*x + x^3)/(1 - x)"])
def test_a_singular_end_must_be_integrable_for_all_parameters(term):
    with pytest.raises(UnableError, match="no known closed form|diverges"):
        typed(term, UNIT, PLUS)


@pytest.mark.slow
def test_digits_that_are_out_of_reach_are_refused():
    with pytest.raises(UnableError, match="could not be proved"):
        enclose(SNML(typed("exp(t*x - x^4)", LINE, "(1/3, 40)")).prob([1], [1, 1, 0.5]), 7)


@pytest.mark.parametrize(
    ("term", "low", "high", "carrier", "statistic", "given"),
    [
        ("exp(-t*x^2)", 1, 2, lambda x: 1, lambda x: x**2, 1.25),  # erf(2√t) - erf(√t), over √t
        ("exp(-x^2/(2*t^2))", 0, 3, lambda x: 1, lambda x: x**2, 1),  # the wall is at an infinite end
        ("x^(1/3)*exp(-t*x)", 1, 3, mpmath.cbrt, lambda x: x, 1.25),  # no closed form
    ],
)
@mpmath.workdps(30)
@pytest.mark.slow
def test_a_truncated_family_whose_estimate_reaches_a_wall(term, low, high, carrier, statistic, given):
    """The rate stops at 0, for the next outcomes beyond a turn. Gauss's rule takes both integrals."""

    def rule(a, b):
        return [((a + b + (b - a) * x) / 2, w * (b - a) / 2) for x, w in GAUSS]

    law = [(statistic(x), weight * carrier(x)) for x, weight in rule(low, high)]

    def moments(rate):
        terms = [weight * mpmath.exp(-rate * value) for value, weight in law]
        return sum(terms), mpmath.fdot(terms, (value for value, _ in law)) / sum(terms)

    def best(x, at_wall):
        mean = (statistic(x) + statistic(mpmath.mpf(given))) / 2
        rate = 0 if at_wall else mpmath.findroot(lambda rate: moments(rate)[1] - mean, 0.1)
        return carrier(x) * carrier(given) * mpmath.exp(-2 * rate * mean) / moments(rate)[0] ** 2

    turn = mpmath.findroot(lambda x: statistic(x) + statistic(given) - 2 * moments(0)[1], high)
    expected = sum(
        w * best(x, at_wall) for at_wall, ends in enumerate([(low, turn), (turn, high)]) for x, w in rule(*ends)
    )
    value = enclose(shtarkov(typed(term, f"({low}, {high})", PLUS), 2, [given]), 22)
    assert abs(mpmath.mpf(value.mid().str(25, radius=False)) / expected - 1) < 1e-20


def test_two_steps_by_the_statistic_lie_in_the_ball_of_the_contour():
    value = shtarkov(typed("exp(-t*x^2)", "(1, 2)", "[1, 2]"), 3)
    (node,) = value.atoms(FourierNormalizer)
    assert enclose(node, 4).overlaps(enclose(node.args[0], 22))


@mpmath.workdps(35)
def test_jeffreys_marginal_to_many_digits():
    """The integral of x**(-1/2) exp(ηx) over (0, 1) is Kummer's function, and so are its derivatives."""

    def posterior(natural, total, length):
        mass, first, second = (mpmath.hyp1f1(k + 0.5, k + 1.5, natural) / (k + 0.5) for k in range(3))
        return mpmath.exp(natural * total) / mass**length * mpmath.sqrt(second / mass - (first / mass) ** 2)

    after, before = (mpmath.quad(lambda v, s=s, n=n: posterior(v, s, n), [-3, 0, 2]) for s, n in ((0.75, 2), (0.5, 1)))
    family = Family("exp(t*x)/sqrt(x)/Integral(exp(t*j)/sqrt(j), (j, 0, 1))", {"x": UNIT}, {"t": "(-3, 2)"})
    value = enclose(Bayes(family).prob([0.25], given=[0.5]), 25)
    assert abs(mpmath.mpf(value.mid().str(30, radius=False)) / (2 * after / before) - 1) < 1e-24


@pytest.mark.parametrize(
    ("term", "support", "given"), [("exp(-t*x^2)", "[1, 2]", [1]), ("x^(1/3)*exp(-t*x)", "(1, 3)", [])]
)
def test_members_that_close_in_on_an_end_have_no_normalizer(term, support, given):
    assert shtarkov(typed(term, support, PLUS), 3, given) is sp.oo


def test_a_sample_whose_mean_is_that_of_the_wall(assert_close):
    best = typed("exp(t*x - x^4)", "(-1, 1)", PLUS).max_likelihood([0])
    assert_close(pickle.loads(pickle.dumps(best)), 1 / mpmath.quad(lambda x: mpmath.exp(-(x**4)), [-1, 1]))


def test_a_difference_of_likelihoods_that_cancels_to_forty_digits():
    """Near the mean 0, log M is x² / (2 variance). The carrier adds x⁴, which is smaller still."""
    family, x = typed("exp(t*x - x^4)", "(-1, 1)", PLUS), sp.Rational(1, 10**20)
    mass, square = (mpmath.quad(lambda u, k=k: u**k * mpmath.exp(-(u**4)), [0, 1]) for k in (0, 2))
    value = enclose(family.max_likelihood([x]) / family.max_likelihood([0]) - 1, 10)
    assert float(value) * 1e40 == pytest.approx(float(mass / square / 2), rel=1e-9)


@pytest.mark.parametrize(
    ("density", "low", "kernel"),
    [
        ("(1 + exp(x))*exp(t*x)/((exp(t) - 1)/t + (exp(t + 1) - 1)/(t + 1))", 0, lambda x: (1 + mpmath.exp(x), x)),
        ("(x - 1)*x^(-t)/((2^(2-t) - 1)/(2 - t) - (2^(1-t) - 1)/(1 - t))", 1, lambda x: (x - 1, -mpmath.log(x))),
    ],
)
@pytest.mark.slow_after(1)
def test_a_normalizer_with_two_removable_singularities(density, low, kernel):
    def moment(t, order):
        return mpmath.quad(lambda x: (p := kernel(x))[0] * p[1] ** order * mpmath.exp(t * p[1]), [low, low + 1])

    family, (carrier, statistic) = Family(density, {"x": f"({low}, {low + 1})"}, {"t": "R"}), kernel(low + 0.5)
    t = mpmath.findroot(lambda t: moment(t, 1) / moment(t, 0) - statistic, 0)
    expected = carrier * mpmath.exp(t * statistic) / moment(t, 0)
    assert float(family.max_likelihood([low + 0.5])) == pytest.approx(float(expected), rel=1e-13)
    assert {verdict.status for verdict in verify(family).values()} == {"refuted"}
