"""Families that become plain in other parameters, and trades that would change the family."""

import warnings

import pytest
import sympy as sp
from mpmath import mp

from snmlsym import SNML, Bayes, Family, check, enclose, verify
from snmlsym.errors import CheckError, InputError
from snmlsym.logic import Ledger

P, R = "(0, oo)", "(-oo, oo)"
x, t, u = sp.symbols("x t u", real=True)


def gaussian(mean):
    return f"exp(-(x - ({mean}))^2/2)/sqrt(2*pi)"


BIVARIATE = "exp(-(x^2/s^2 - 2*r*x*y/(s*t) + y^2/t^2)/(2*(1 - r^2)))/(2*pi*s*t*sqrt(1 - r^2))"
SPREAD = "log(1 + v/m^2)"
# With the next density after a prefix, from the textbook predictive distributions.
TRADED = {
    "sum and difference of rates": (
        Family("(a^2 - b^2)*exp(-(a + b)*x - (a - b)*y)", {"x": P, "y": P}, {"a": P, "b": R}, where="-a < b < a"),
        "pppppp", [(1, 2)], (3, 1), sp.Rational(1, 4**2) * sp.Rational(2, 3**2),
    ),
    "deviations and correlation": (
        Family(BIVARIATE, {"x": R, "y": R}, {"s": P, "t": P, "r": "(-1, 1)"}),
        "pppppp", [(1, 0), (0, 1)], (1, 2), 1 / (2 * sp.pi * sp.sqrt(6) ** 3),
    ),
    "lognormal by mean and variance": (
        Family(f"exp(-(log(x/m) + {SPREAD}/2)^2/(2*{SPREAD}))/(x*sqrt(2*pi*{SPREAD}))", {"x": P}, {"m": P, "v": P}),
        "pppppp", [1 / sp.E, sp.E], 1, 1 / (2 * sp.sqrt(3)),
    ),
    "a deviation of either sign": (
        Family("exp(-x^2/(2*s^2))/sqrt(2*pi*s^2)", {"x": R}, {"s": R}), "pppppp", [1], 2, 1 / (5 * sp.pi),
    ),
    "a mean with a kink": (
        Family(gaussian("t*abs(t)"), {"x": R}, {"t": R}), "pppppp", [0], 2, 1 / (2 * sp.E * sp.sqrt(sp.pi)),
    ),
    "uniform by centre and width": (
        Family("1/w", {"x": "[c - w/2, c + w/2]"}, {"c": R, "w": P}), "ppiipi", [0, 1], 2, sp.Rational(1, 16),
    ),
}  # fmt: skip


@pytest.mark.parametrize("name", TRADED)
def test_verdicts_values_and_certificates(name, tmp_path, initials):
    family, verdicts, given, outcome, density = TRADED[name]
    report = verify(family)
    assert initials(report) == verdicts
    assert report["a"].derivation.steps[0].rule == "trade" and "new parameter" in str(report["a"].derivation)
    report.write_certificate(tmp_path / "proof.json")
    assert initials(check(tmp_path / "proof.json")) == verdicts
    for strategy in (SNML, Bayes)[: 2 if verdicts[3] == "p" else 1]:
        assert enclose(strategy(family).prob([outcome], given)).overlaps(enclose(density))


def test_a_prior_is_in_the_declared_parameters():
    family = TRADED["sum and difference of rates"][0]
    assert Bayes(family, prior=1).prob([(1, 1)], [(1, 1)]) == sp.Rational(1, 4) ** 2
    assert family.jeffreys_prior.free_symbols == set(family.parameters)


def test_an_outcome_may_have_the_name_of_a_new_parameter():
    outcome = sp.Symbol("phi_1")
    density = SNML(TRADED["a deviation of either sign"][0]).prob([outcome], [1])
    assert sp.simplify(density - 1 / (sp.pi * (1 + outcome**2))) == 0


def test_a_parametrization_that_doubles_back_keeps_snml_and_changes_jeffreys(initials):
    family = Family(gaussian("t^3 - t"), {"x": R}, {"t": R})
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        report = verify(family)
    assert (initials(report), report.agreement) == ("ppprpr", "outside")
    assert "more often than others" in str(report)

    def marginal(*sample):
        turn = 1 / mp.sqrt(3)
        weight = lambda t: abs(3 * t**2 - 1) * mp.fprod(mp.npdf(x, t**3 - t) for x in sample)  # noqa: E731
        return mp.quad(weight, [-4, -2, -turn, turn, 2, 4])

    assert float(Bayes(family).prob([0], [1])) == pytest.approx(float(marginal(1, 0) / marginal(1)), rel=1e-12)


def test_a_non_density_is_refused_in_the_declared_parameters():
    with pytest.raises(InputError, match="at c = "):
        verify(Family("2/w", {"x": "[c - w/2, c + w/2]"}, {"c": R, "w": P}))


RATE = u * sp.exp(-u * x)


def traded(family, function, density, new=u, support=None):
    return Ledger.about(family.model).after("trade", t, new, function, density, support or family.model.support)


def test_the_new_range_is_the_image():
    model = traded(Family("(1 + t^2)*exp(-(1 + t^2)*x)", {x: P}, {t: "(-1, 2)"}), 1 + t**2, RATE).get("model")
    assert model.parameters == ((u, sp.Interval.Ropen(1, 5)),)
    assert [model.sheets.subs(u, value) for value in (1.5, 3)] == [2, 1]


def test_a_jump_of_the_function_adds_its_value():
    jump = sp.Piecewise((7, sp.Eq(t, 1)), (t, True))
    family = Family(RATE.subs(u, jump), {x: P}, {t: "(0, 2)"})
    members = dict(traded(family, jump, RATE).get("model").parameters)[u]
    assert [value in members for value in (sp.S.Half, 1, 7)] == [True, False, True]


WAITING = Family("t*exp(-t*x)", {x: P}, {t: P})
HIDDEN = Family("Piecewise((1/(1 + x)^2, t = 1), (t*exp(-t*x), True))", {x: P}, {t: P})


@pytest.mark.parametrize(
    "family, function, density, more",
    [
        (WAITING, 2 * t, RATE, {}),
        (WAITING, t, RATE, {"support": ((x, sp.Interval.open(1, sp.oo)),)}),
        (WAITING, t, RATE, {"support": ((x, sp.Range(1, sp.oo)),)}),
        (WAITING, t, sp.Piecewise((1, sp.Eq(x, 1)), (RATE, True)), {}),
        (WAITING, t, sp.Piecewise((1 / (1 + x) ** 2, sp.Eq(u, 1)), (RATE, True)), {}),
        (WAITING, t, u * sp.exp(-t * x), {}),
        (WAITING, t * x, u / x * sp.exp(-u), {}),
        (WAITING, t, RATE.subs(u, x), {"new": x}),
        (HIDDEN, t, RATE, {}),
        (Family("t*exp(-t*x)", {x: P}, {t: "1..oo"}), t, RATE, {}),
        (Family("1/t", {x: "[0, t]"}, {t: P}), t, 1 / u, {"support": ((x, sp.Interval(u, 2 * u)),)}),
        (WAITING, sp.S.One, RATE, {}),
    ],
)
def test_a_trade_that_changes_the_family_is_rejected(family, function, density, more):
    with pytest.raises(CheckError):
        traded(family, function, density, **more)


def test_no_trade_follows_a_fact():
    ledger = Ledger.about(Family("t*exp(-t*x)", {x: P}, {t: P}, assume_density=True).model).after("assumed_density")
    with pytest.raises(CheckError, match="already there"):
        ledger.after("trade", t, u, t, RATE, WAITING.model.support)


@pytest.mark.parametrize("end", ["t*exp(t)", "t + t^5"])
def test_a_moving_end_with_no_inverse(end, initials):
    family = Family(f"1/({end})", {"x": f"(0, {end})"}, {"t": P})
    assert initials(verify(family)) == "ppiipi"
    assert SNML(family).prob([1], given=[2]) == sp.Rational(1, 4)
