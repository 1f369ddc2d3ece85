"""Witnesses in the limit of a long prefix, against the strategies' definitions at a large finite length."""

import random
from itertools import permutations, product

import mpmath as mp
import pytest
import sympy as sp

from snmlsym import Family, check, families, verify
from snmlsym.errors import CheckError
from snmlsym.exact import Region, Variable
from snmlsym.exact.growth import Growth, growth, is_definable
from snmlsym.search.analysis import analysis, basics, extended
from snmlsym.search.drifts import with_limits
from snmlsym.search.members import members

P, R, U = "(0, oo)", "(-oo, oo)", "(0, 1)"
N = mp.mpf(10) ** 12
a, b, k, m, t, x, y = sp.symbols("a b k m t x y", real=True)
HALF = sp.S.Half


def spins(*terms):
    exponent = sum(sp.Symbol(f"t{index}") * sp.sympify(term) for index, term in enumerate(terms))
    total = sum(sp.exp(exponent.subs(dict(zip("xyz", point, strict=True)))) for point in product((0, 1), repeat=3))
    return Family(sp.exp(exponent) / total, dict.fromkeys("xyz", "{0, 1}"), {f"t{i}": R for i in range(len(terms))})


BETA = Family("x^(a-1)*(1-x)^(b-1)/beta(a, b)", {x: U}, {a: P, b: P})
GAMMA = Family("x^(a-1)*exp(-x/b)/(gamma(a)*b^a)", {x: P}, {a: P, b: P})
SHIFTED = Family("b^a*(1+x)^(a-1)*exp(-b*(1+x))/uppergamma(a, b)", {x: "[0, oo)"}, {a: P, b: P})
DIRICHLET = Family(
    "gamma(a+b+c)/(gamma(a)*gamma(b)*gamma(c))*x^(a-1)*y^(b-1)*(1-x-y)^(c-1)",
    {x: U, y: "(0, 1-x)"},
    dict.fromkeys("abc", P),
)
FAMILIES = {
    "Dirichlet": DIRICHLET,
    "inverted Dirichlet": Family(
        "gamma(a+b+c)/(gamma(a)*gamma(b)*gamma(c))*x^(a-1)*y^(b-1)*(1+x+y)^(-a-b-c)",
        {x: P, y: P},
        dict.fromkeys("abc", P),
    ),
    "generalized inverse Gaussian": Family(
        "(a/b)^(p/2)*x^(p-1)*exp(-(a*x+b/x)/2)/(2*besselk(p, sqrt(a*b)))", {x: P}, {"p": R, a: P, b: P}
    ),
    "Conway-Maxwell-Poisson": Family("a^x/x!^b/Sum(a^j/j!^b, (j, 0, oo))", {x: "0..oo"}, {a: P, b: P}),
    "Good": Family("a^x/(x^b*polylog(b, a))", {x: "1..oo"}, {a: U, b: R}),
    "truncated gamma": Family("b^a*x^(a-1)*exp(-b*x)/uppergamma(a, b)", {x: "(1, oo)"}, {a: P, b: P}),
    "log-gamma": Family("b^a*log(x)^(a-1)/(x^(b+1)*gamma(a))", {x: "(1, oo)"}, {a: P, b: P}),
    "beta of a cube": Family("3*x^(3*a-1)*(1-x^3)^(b-1)/beta(a, b)", {x: U}, {a: P, b: P}),
    "beta of a squared sine": Family("2*sin(x)^(2*a-1)*cos(x)^(2*b-1)/beta(a, b)", {x: "(0, pi/2)"}, {a: P, b: P}),
    "zero-inflated beta": Family(
        "Piecewise((t, x = 0), ((1-t)*x^(a-1)*(1-x)^(b-1)/beta(a, b), True))",
        {x: U},
        {a: P, b: P, t: U},
        atoms={x: [0]},
    ),
    "von Mises-Fisher": Family(
        "k/(4*pi*sinh(k))*exp(k*(cos(x)*cos(a) + sin(x)*sin(a)*cos(y-b)))*sin(x)",
        {x: "[0, pi]", y: "[0, 2*pi)"},
        {k: P, a: "[0, pi]", b: "[0, 2*pi)"},
    ),
    "hyperbola": Family(
        "exp(b*x - a*sqrt(1+x^2))/(2*sqrt(1+x^2)*besselk(0, sqrt(a^2-b^2)))", {x: R}, {a: P, b: "(-a, a)"}
    ),
    "von Mises": Family("exp(k*cos(x-m))/(2*pi*besseli(0, k))", {x: "[-pi, pi)"}, {m: "[-pi, pi)", k: P}),
    "three spins": spins("x", "y", "z", "x*y", "y*z", "x*z"),
}


def limits(family, given=None):
    return with_limits(basics(family.model).with_prefix(given), list("abcdef"))


def assert_near(ledger, label, expected):
    assert abs(float(ledger.get(label).evidence.values[0]) / expected - 1) < 1e-7


@pytest.mark.parametrize("name", FAMILIES)
@pytest.mark.slow
def test_several_parameters_without_an_estimate(name, initials):
    report = verify(FAMILIES[name])
    assert initials(report) == "rrrrrr" and report["full_rank"].status == "proved"
    assert all(verdict.witness.typical and verdict.witness.values[1] == 0 for verdict in report.values())


@pytest.mark.parametrize(
    "chances, sets, where, order",
    [
        ([a, (1 - a) * b, (1 - a) * (1 - b)], {a: U, b: U}, True, 2),
        ([a * (2 - a - 2 * b), b * (2 - 2 * a - b), 2 * a * b, (1 - a - b) ** 2], {a: U, b: U}, a + b < 1, 1),
    ],
    ids=["three categories", "ABO blood groups"],
)
@mp.workdps(90)
def test_each_limit_on_a_finite_support(chances, sets, where, order):
    density = sp.Piecewise(*((chance, sp.Eq(x, index)) for index, chance in enumerate(chances)))
    ledger, outcomes = limits(Family(density, {x: f"0..{len(chances) - 1}"}, sets, where=where)), range(len(chances))
    start, weights = [*map(mp.mpf, ledger.get("a").evidence.limit.parameter)], sp.symbols(f"n:{len(chances)}")
    log_likelihood = sum(weight * sp.log(chance) for weight, chance in zip(weights, chances, strict=True))
    one, other = log_likelihood.diff(a), log_likelihood.diff(b)
    parts = log_likelihood, [one, other], one.diff(a) * other.diff(b) - one.diff(b) ** 2
    height, score, volume = (sp.lambdify((a, b, *weights), part, "mpmath") for part in parts)
    law = sp.lambdify((a, b), chances, "mpmath")

    def fitted(sequence):
        counts = [N * chance + sequence.count((index,)) for index, chance in enumerate(law(*start))]
        return *mp.findroot(lambda *theta: score(*theta, *counts), start), *counts

    def best(sequence):
        return mp.exp(height(*fitted(sequence)))

    def onward(sequence):
        return sum(best((*sequence, (index,))) for index in outcomes)

    def snml(sequence):
        return mp.fprod(best(sequence[: t + 1]) / onward(sequence[:t]) for t in range(len(sequence)))

    def marginal(sequence):
        """Exact for categories. Otherwise Laplace's leading term, since the next moves by O(1 / n²)."""
        first, second, *counts = fitted(sequence)
        if order == 2:
            return mp.fprod(mp.gamma(count + 0.5) for count in counts) / mp.gamma(sum(counts) + 1.5)
        return best(sequence) * mp.sqrt(volume(first, second, *law(first, second)) / volume(first, second, *counts))

    ratios = {
        "a": lambda one, other: snml(one) / snml(other),
        "b": lambda one, other: best(one) / snml(one) / (best(other) / snml(other)),
        "c": lambda one, other: snml(one) / snml(other),
        "d": lambda one: snml(one) * marginal(()) / marginal(one),
        "e": lambda one, other: best(one) / best(other) / (onward(one) / onward(other)),
        "f": lambda one, other: best(one) / marginal(one) / (best(other) / marginal(other)),
    }
    for label, ratio in ratios.items():
        power, evidence = order + (label not in "df"), ledger.get(label).evidence
        assert sp.degree(evidence.limit.scale) == power
        assert_near(ledger, label, N**power * mp.log(ratio(*evidence.sequences)))


@mp.workdps(55)
def test_the_limit_for_a_gaussian_with_a_known_coefficient_of_variation():
    ledger = limits(Family("exp(-(x - t)^2/(2*t^2))/(t*sqrt(2*pi))", {x: R}, {t: P}))
    (theta,), ((one,), (other,)) = ledger.get("a").evidence.limit.parameter, ledger.get("a").evidence.sequences[0]

    def height(*outcomes):
        n, first, second = N + len(outcomes), N * theta + sum(outcomes), 2 * N * theta**2 + sum(v**2 for v in outcomes)
        top = (mp.sqrt(first**2 + 4 * n * second) - first) / (2 * n)
        return first / top - second / (2 * top**2) - n * (mp.log(top) + 0.5)

    theta, one, other = map(mp.mpf, (theta, one, other))
    before, after = (sum(mp.exp(height(v, j * theta / 4) - height(v)) for j in range(-60, 70)) for v in (one, other))
    assert_near(ledger, "a", N**2 * mp.log(after / before))


@mp.workdps(130)
def test_each_limit_for_a_common_mean():
    """The variances have formulas, so M is a maximum and Jeffreys' marginal an integral over the mean alone."""
    density = "exp(-(x-m)^2/(2*a) - (y-m)^2/(2*b))/(2*pi*sqrt(a*b))"
    ledger, n, run = limits(Family(density, {x: R, y: R}, {m: R, a: P, b: P})), mp.mpf(10) ** 36, mp.mpf(10) ** 27
    evidence = ledger.get("a").evidence
    (mean, *variances), one, other = (tuple(map(mp.mpf, v)) for v in (evidence.limit.parameter, *evidence.sequences[0]))
    nodes = list(zip(*mp.gauss_quadrature(5, "hermite"), strict=True))

    def spreads(runs, centre):
        length = n + sum(times for _, times in runs)
        parts = (
            [n * (variances[i] + (mean - centre) ** 2), *(k * (v[i] - centre) ** 2 for v, k in runs)] for i in (0, 1)
        )
        return length, [sum(part) / length for part in parts]

    def height(runs, centre):
        length, (u, v) = spreads(runs, centre)
        return -length * mp.log(2 * mp.pi * mp.e * mp.sqrt(u * v))

    def top(runs):
        centre = mean
        for _ in range(14):
            (length, sizes), moved = spreads(runs, centre), [sum(k * (v[i] - mean) for v, k in runs) for i in (0, 1)]
            centre = mean + sum(d / s for d, s in zip(moved, sizes, strict=True)) / length / sum(1 / s for s in sizes)
        return centre

    def ratio(*runs):
        centre, total = top(runs), 0
        for draws in product(nodes, repeat=2):
            point = [centre + z * mp.sqrt(2 * s) for (z, _), s in zip(draws, spreads(runs, centre)[1], strict=True)]
            rise = height(longer := (*runs, (point, 1)), top(longer)) - height(runs, centre)
            total += mp.exp(rise) * mp.fprod(w * mp.exp(z**2) for z, w in draws)
        return mp.log(total * 2 * mp.sqrt(mp.fprod(spreads(runs, centre)[1])))

    def path(first, second):
        steps = [(run * (1 + z) / 2, run * w / 2) for z, w in zip(*mp.gauss_quadrature(2, "legendre"), strict=True)]
        return sum(w * (ratio((first, k)) + ratio((first, run), (second, k))) for k, w in steps)

    def regret(*runs):
        """Up to a constant. The prior is √(1/a + 1/b) / (ab), and the variances' posterior is narrow."""
        centre = top(runs)
        length, sizes = spreads(runs, centre)
        unit = mp.sqrt(2 / sum(length / s for s in sizes))
        return -mp.log(sum(w * mp.exp(z**2 + height(runs, centre + z * unit) - height(runs, centre)) for z, w in nodes))

    assert_near(ledger, "a", run / 2 * (path(other, one) - path(one, other)))
    assert_near(ledger, "e", n**1.5 / 2 * (ratio((other, run)) - ratio((one, run))))
    assert_near(ledger, "f", n**0.5 * (regret((one, run)) - regret((other, run))))
    (alone,) = ledger.get("d").evidence.sequences[0]
    assert_near(ledger, "d", n**0.5 * (regret((tuple(map(mp.mpf, alone)), run)) - regret()))


@pytest.mark.parametrize(
    "density, support, parameters",
    [
        ("exp(-(x^2-2*t*x*y+y^2)/(2*(1-t^2)))/(2*pi*sqrt(1-t^2))", {x: R, y: R}, {t: "(-1, 1)"}),
        ("exp(3*a+3*b-exp(a)*x-exp(a+b)*y-exp(a+2*b)*z)", dict.fromkeys("xyz", P), {a: R, b: R}),
        (
            "exp(-((1-a^2)*x^2 + (y-a*x)^2 + (z-a*y)^2)/(2*b))*sqrt(1-a^2)/(2*pi*b)^(3/2)",
            dict.fromkeys("xyz", R),
            {a: "(-1, 1)", b: P},
        ),
        ("binomial(3, x)*beta(x+a, 3-x+b)/beta(a, b)", {x: "0..3"}, {a: P, b: P}),
    ],
    ids=["a correlation", "exponential regression", "autoregression", "beta-binomial"],
)
def test_curved_families(density, support, parameters, initials):
    report = verify(Family(density, support, parameters))
    assert initials(report) == "rrrrrr" and report["full_rank"].status == "refuted"


def test_a_curve_that_winds_for_ever_is_left_alone():
    ledger = limits(Family("exp(-(x - cos(t))^2/2 - (y - sin(pi*t))^2/2)/(2*pi)", {x: R, y: R}, {t: R}))
    assert not any(map(ledger.get, "abcdef"))


@pytest.mark.parametrize("seed", range(4))
@mp.workdps(70)
def test_the_limit_for_a_random_table(seed):
    rng, d = random.Random(seed), 1 + seed % 3
    rows = [[rng.randint(-3, 3) for _ in range(d)] for _ in range(d + 3)]
    weights, theta = [rng.randint(1, 5) for _ in rows], sp.symbols(f"t:{d}", real=True)
    masses = [w * sp.exp(sum(map(sp.Mul, row, theta)) / 2) for w, row in zip(weights, rows, strict=True)]
    density = sp.Piecewise(*((mass, sp.Eq(x, index)) for index, mass in enumerate(masses))) / sum(masses)
    ledger = limits(Family(density, {x: f"0..{d + 2}"}, dict.fromkeys(theta, R)))
    (one, other), start = (
        ledger.get("a").evidence.sequences[0],
        [*map(mp.mpf, ledger.get("a").evidence.limit.parameter)],
    )
    table = mp.matrix(rows) / 2

    def law(natural):
        return [w * mp.exp(power) for w, power in zip(weights, table * mp.matrix(natural), strict=True)]

    def mean(*natural):
        return table.T * mp.matrix(law(natural)) / sum(law(natural))

    def best(*outcomes):
        total, length = N * mean(*start) + sum((table[i, :].T for i in outcomes), mp.zeros(d, 1)), N + len(outcomes)
        top = mp.findroot(lambda *natural: list(mean(*natural) - total / length), start, solver="mdnewton")
        return mp.fprod(weights[i] for i in outcomes) * mp.exp((top.T * total)[0]) / sum(law(top)) ** length

    before, after = (sum(best(first, i) for i in range(d + 3)) / best(first) for (first,) in (one, other))
    assert_near(ledger, "a", N**3 * mp.log(after / before))


@mp.workdps(45)
def test_the_limit_of_jeffreys_regrets_for_a_gamma_family():
    ledger, n = limits(GAMMA), mp.mpf(10) ** 9
    shape, scale = map(mp.mpf, ledger.get("f").evidence.limit.parameter)

    def regret(outcome):
        logs, total = n * (mp.digamma(shape) + mp.log(scale)) + mp.log(outcome), n * shape * scale + outcome
        top = mp.findroot(lambda a: logs / (n + 1) + mp.log(a * (n + 1) / total) - mp.digamma(a), shape)
        best = top * logs + (n + 1) * (top * mp.log(top * (n + 1) / total) - top - mp.loggamma(top))

        def posterior(a):  # with the rate integrated out
            size = a * logs + mp.loggamma((n + 1) * a) - (n + 1) * (a * mp.log(total) + mp.loggamma(a))
            return mp.exp(size - best) * mp.sqrt(a * mp.psi(1, a) - 1)

        return -mp.log(sum(posterior(top + j / mp.sqrt(n) / 2) for j in range(-40, 41)))

    ((one,),), ((other,),) = ledger.get("f").evidence.sequences
    assert_near(ledger, "f", n**2 * (regret(mp.mpf(one)) - regret(mp.mpf(other))))


@pytest.mark.parametrize("family", [families.gaussian(), families.tweedie(), families.exponential_tweedie_pair()])
def test_no_limit_refutes_an_exchangeable_family(family):
    ledger = limits(family)
    assert extended(basics(family.model), members).get("member") and not any(map(ledger.get, "abcdef"))


def test_no_limit_refutes_a_family_whose_snml_never_normalizes():
    """A tiny shape lets t be huge at little cost, and the mean then follows x."""
    density = "b^a*sqrt(k)/(gamma(a)*sqrt(2*pi))*t^(a-1/2)*exp(-b*t-k*t*(x-m)^2/2)"
    ledger = limits(Family(density, {t: P, x: R}, {a: P, b: P, k: P, m: R}))
    assert ledger.get("member") and not any(map(ledger.get, ("tails", *"abcdef")))


def test_an_angle_that_goes_round_for_ever_keeps_jeffreys_out():
    ledger = limits(Family("exp(k*cos(x-m))/(2*pi*besseli(0, k))", {x: "[-pi, pi)"}, {m: R, k: P}))
    assert "".join(filter(ledger.get, "abcdef")) == "abce"


@pytest.mark.parametrize(
    "family, prefix, is_admissible",
    [
        (BETA, [], False),
        (BETA, ["1/2", "1/2"], False),
        (BETA, ["1/2", "1/3"], True),
        (DIRICHLET, [("1/2", "1/4")] * 3, False),
        (DIRICHLET, [("1/2", "1/4"), ("1/3", "1/4"), ("1/5", "1/2")], True),
        (DIRICHLET, [(f"1/{j + 2}", f"1/{j * j + 3}") for j in range(50)], True),
        (DIRICHLET, [("1/2", f"1/{j + 3}") for j in range(50)], False),
        (SHIFTED, [1, 2], True),
        (SHIFTED, [1, 2, 0], False),
        (FAMILIES["von Mises"], [1], False),
        (FAMILIES["von Mises"], [1, 2], True),
    ],
)
def test_a_given_prefix_must_be_admissible(family, prefix, is_admissible):
    points = tuple(tuple(map(sp.Rational, point if isinstance(point, tuple) else [point])) for point in prefix)
    assert bool(limits(family, points).get("a")) == is_admissible


@pytest.mark.parametrize(
    "step",
    [
        ("member", (sp.S.One, sp.S.One), sp.Integer(2)),
        ("member", (-sp.S.One, sp.S.One), HALF),
        ("tails", (None,)),
        ("tails", (((x, x, False),),)),
        ("tails", (((x, x, True),),)),
        ("tails", (((x / (1 - x), x, True),),)),
        ("tails", (((a * x / (1 - x), x / (a + x), True),),)),
        ("curved_member", (sp.S.One, sp.S.One), HALF, ()),
    ],
)
def test_a_forged_premise(step):
    with pytest.raises(CheckError):
        basics(BETA.model).after(*step)


def test_a_forged_limit():
    *premises, (rule, (one, other, digits, count)) = limits(BETA).steps[:5]
    ledger = basics(BETA.model).after(premises[2].rule, *premises[2].inputs)
    with pytest.raises(CheckError, match="not seen to be defined"):
        ledger.after(rule, one, other, digits, count)
    ledger = ledger.after(premises[3].rule, *premises[3].inputs)
    assert ledger.after(rule, one, other, digits, count).get("a").status == "refuted"
    for inputs in (one, one, "0", count), (other, one, digits, count), (one, (sp.Integer(2),), digits, count):
        with pytest.raises(CheckError):
            ledger.after(rule, *inputs)


@pytest.mark.parametrize("shapes, rates", [(P, P), ("(1, oo)", P), (P, "(1, oo)")])
def test_a_face_is_a_wall_in_any_order_of_the_stages(shapes, rates):
    family = Family("b^a*x^(a-1)*exp(-b*x)/gamma(a)", {x: P}, {a: shapes, b: rates})
    ledger = limits(family)
    stages = [(index, *part.free_symbols, None) for index, part in enumerate(ledger.get("form").natural)]
    for order in permutations(stages):
        walled = extended(ledger, lambda _, order=order: [("walled", order, HALF)])
        assert bool(walled.get("maximal")) == (shapes == rates)
    assert (verify(family)["maximal"].status == "proved") == (shapes == rates)


def test_a_witness_names_the_parameters_as_they_were_typed(tmp_path):
    density = "x^(m*k-1)*(1-x)^((1-m)*k-1)*gamma(k)/(gamma(m*k)*gamma((1-m)*k))"
    report = verify(Family(density, {x: U}, {m: U, k: P}))
    assert set().union(*(name.free_symbols for name, _ in report["d"].witness.typical)) == {m, k}
    assert "is log-concave" in str(report["d"].derivation)
    report.write_certificate(tmp_path / "beta.json")
    assert check(tmp_path / "beta.json").as_dict() == report.as_dict()


@pytest.mark.parametrize(
    "expr, rate",
    [
        (sp.sin(y) + 1 / (1 + x), Growth.BOUNDED),
        (sp.log(1 + x) * y**2, Growth.POLYNOMIAL),
        (sp.log(sp.gamma(1 + y**2)), Growth.POLYNOMIAL),
        (sp.exp(2 * y) / x, Growth.EXPONENTIAL),
        (sp.exp(x), Growth.UNKNOWN),
        (sp.exp(y**2), Growth.UNKNOWN),
        (1 / (x**2 - 2 * x + 1 + sp.exp(y)) + sp.log(sp.log(1 + x)), Growth.UNKNOWN),
    ],
)
def test_growth(expr, rate):
    assert growth(expr, Region([Variable(x, sp.S.Zero), Variable(y)]), [x]) == rate


def test_nothing_definable_oscillates_for_ever():
    count, short, long = Variable.integers(y, sp.S.Zero, x), Variable(x, sp.S.One, sp.pi), Variable(x, sp.S.One)
    assert is_definable(sp.Tuple(sp.sin(x), sp.sin(y)), Region([short, count]))
    assert is_definable(sp.Tuple(sp.sin(1 / x), sp.gamma(x)), Region([long]))
    assert not is_definable(sp.Tuple(sp.sin(x)), Region([long]))
    assert not is_definable(sp.Tuple(sp.sin(sp.log(x - 1))), Region([short]))
    assert not is_definable(sp.Tuple(y), Region([long, count]))


EXPOSED = Family("(t*x)^y*exp(-t*x)/y!*exp(-x)", {x: P, y: "0..oo"}, {t: P})


@mp.workdps(50)
def test_the_limit_for_a_count_over_a_random_exposure():
    """The estimate is the count over the exposure, and Jeffreys' posterior a gamma distribution."""
    ledger = limits(EXPOSED)
    (rate,) = map(mp.mpf, ledger.get("f").evidence.limit.parameter)

    def regret(exposure, count):
        time, total = N + mp.mpf(exposure), N * rate + mp.mpf(count)
        return total * mp.log(total) - total - mp.loggamma(total + 0.5) + mp.log(time) / 2

    (one,), (other,) = ledger.get("f").evidence.sequences
    assert all(map(ledger.get, "abcde"))
    assert_near(ledger, "f", N * (regret(*one) - regret(*other)))


def test_a_marginal_that_diverges_bounds_no_tails():
    with pytest.raises(CheckError):
        analysis(EXPOSED.model).after("proper_tails", (sp.S.Zero, sp.S.Zero), sp.S.Zero)
    assert not limits(EXPOSED, ((sp.S.One, sp.S.One),)).get("a")
