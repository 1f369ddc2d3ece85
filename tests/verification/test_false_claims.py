"""False claims that need a null set, a branch cut or a forged step. None may be accepted."""

import pytest
import sympy as sp

from snmlsym import SNML, Bayes, Family, families, shtarkov, verify
from snmlsym.errors import CheckError, InputError, NormalizationError, UnableError
from snmlsym.exact import Region, Variable, integral
from snmlsym.logic import Ledger
from snmlsym.search.analysis import analysis

P, R = "(0, oo)", "(-oo, oo)"
x, t = sp.symbols("x t", real=True)


@pytest.mark.parametrize(
    "family, given",
    [
        (Family("Piecewise((1/(1 + x)^2, t = 0), (t*exp(-t*x), True))", {x: P}, {t: R}, where="t >= 0"), None),
        (Family("Piecewise((exp(-t), x = 0), (1/t, True))", {x: "[0, t]"}, {t: P}), [0, 1]),
        (Family("Piecewise((1, x = t), (1/t, True))", {x: "(0, t]"}, {t: P}), None),
        (Family("Piecewise((1/t, x <= t or x = 2*t), (0, True))", {x: P}, {t: P}), None),
        (Family("Piecewise((1/t, (x - t)*(x - 2*t)^2 <= 0), (0, True))", {x: P}, {t: P}), None),
    ],
)
def test_a_null_set_that_changes_the_maximum(family, given, proved):
    assert proved(family, given) == []


COIN_AT_ZERO = "Piecewise((exp(-y)/(1 + s), x = -1), (exp(-y)*s/(1 + s), x = -2), (t*s*exp(-t*x - s*y), True))"


@pytest.mark.parametrize(
    "family",
    [
        Family(
            f"Piecewise((1, t*x >= 0), (0, True))*{COIN_AT_ZERO}",
            {x: P, "y": P},
            {"s": P, t: "[0, oo)"},
            atoms={x: [-1, -2]},
        ),
        Family("t*abs(x)^(t - 1)", {x: "(sign(t - 1)^2 - 1, sign(t - 1)^2)"}, {t: P}),
        Family("t^x/(1 + t + t^2)", {x: "0..t"}, {t: "(2, 3]"}),
    ],
)
def test_a_member_with_a_support_of_its_own(family):
    assert analysis(family.model).get("form") is None


def test_a_closed_end_does_not_spoil_a_moving_support(proved):
    assert proved(Family("Piecewise((1/t, x <= t), (0, True))", {x: P}, {t: "[0, oo)"})) == ["a", "b", "e"]


def test_a_hidden_member_counts_in_the_maximum():
    family = Family("Piecewise((1/(1 + x)^2, t = 0), (t*exp(-t*x), True))", {x: P}, {t: R}, where="t >= 0")
    assert family.max_likelihood(["1/100", 100]) == 1 / (sp.Rational(101, 100) * 101) ** 2


def test_a_removable_singularity_may_be_written_out():
    family = Family("Piecewise((1, t = 0), (t*exp(t*x)/(exp(t) - 1), True))", {x: "(0, 1)"}, {t: R})
    assert family.statistic == x


def test_closed_ends_of_the_parameter_set_count_where_the_support_moves():
    space = sp.Union(sp.Interval(sp.S.Half, 1), sp.Interval(2, 3))
    assert Family(1 / t, {x: sp.Interval(0, t)}, {t: space}).max_likelihood([1]) == 1


def test_a_support_that_moves_at_one_parameter_is_not_exponential():
    density = "Piecewise((1, t = 1 and x < 1), (0, t = 1), (k*t*exp(-k*t*x), True))"
    family = Family(density, {x: P}, {t: P, "k": "{1, 2}"})
    k = family.model.theta[1]
    with pytest.raises(CheckError, match="may jump"):
        Ledger.about(family.model).after("form", sp.S.One, (x,), (-k * t,), -sp.log(k * t))


def test_a_cumulant_cannot_spike_between_pieces():
    with pytest.raises(CheckError, match="several branches"):
        spike = 1 - sp.sign(2 * t - 1) ** 2
        Ledger.about(Family(t * sp.exp(-t * x), {x: P}, {t: P}).model).after(
            "form", sp.S.One, (x,), (-t,), -sp.log(t) - spike
        )


def test_a_principal_value_is_no_integral():
    with pytest.raises(UnableError, match="cancel"):
        integral(x, x, Region([Variable(x)]), ("mirror", sp.S.Zero, ("antiderivative", sp.S.Zero)))


def test_a_point_must_be_real():
    family = families.gaussian_variance()
    x, v = family.model.x[0], family.model.theta[0]
    known = analysis(family.model)
    ledger = Ledger.about(family.model).after(
        *[(step.rule, *step.inputs) for step in known.steps if step.rule == "density"][0]
    )
    ledger = ledger.after(
        "form", sp.S.One, (x**2, abs(x) ** 4 - x**4 + 1), (-1 / (2 * v), v), sp.log(2 * sp.pi * v) / 2 + v
    )
    with pytest.raises(CheckError, match="analytic"):
        ledger.after("curved", tuple((sp.Integer(k),) for k in (1, 2, 3)), ((sp.S.One,), (sp.Integer(2),), (2 * sp.I,)))


def test_the_modulus_of_a_complex_root_is_not_the_root():
    family = Family("exp(-(abs(sqrt(x))^2 - t)^2/2)/sqrt(2*pi)", {x: R}, {t: R})
    assert {verdict.status for verdict in verify(family).verdicts} == {"undecided"}


@pytest.mark.parametrize(
    "attempt, cause",
    [
        (lambda: Family("t/2", {x: sp.Union(sp.Range(2), sp.Range(1, 3), evaluate=False)}, {t: P}), "do not overlap"),
        (
            lambda: verify(Family("exp(-(x - t)^2/2)/sqrt(2*pi)", {x: R}, {t: "[-c, c]"}, constants={"c": "[0, oo)"})),
            "single point",
        ),
        (lambda: SNML(families.exponential()).prob([sp.Symbol("y", negative=True)], [1]), "outside the support"),
    ],
)
def test_degenerate_input_is_refused(attempt, cause):
    with pytest.raises(InputError, match=cause):
        attempt()


def test_a_density_padded_with_zero_predicts_zero_there():
    padded = Family("Piecewise((t*exp(-t*x), x > 0), (0, True))", {x: R}, {t: P})
    prediction = SNML(padded).predict([1])
    assert (prediction.subs(x, -2), prediction.subs(x, 1)) == (0, sp.Rational(1, 4))


def test_two_boundaries_that_meet_in_a_moving_null_set(proved):
    """The points x = -t sweep all x < 0, so M(1, -3) = 1/9, and the step ratios depend on the past."""
    density = "Piecewise((1/t, t >= abs(x) and x*(t - abs(x)) >= 0), (0, True))"
    family = Family(density, {x: "(-oo, 0) ∪ (0, oo)"}, {t: P})
    assert proved(family) == []
    assert [1 / SNML(family).prob(order, [1]) for order in ([2, -3], [-3, 2])] == [162, 81]


def test_indicators_still_work():
    two_ends = Family("Piecewise((1/(b - a), a <= x <= b), (0, True))", {x: R}, {"a": R, "b": R}, where="a < b")
    window = Family("Piecewise((1, t <= x <= t + 1), (0, True))", {x: R}, {t: R})
    assert [verify(family)["a"].status for family in (two_ends, window)] == ["proved", "refuted"]


@pytest.mark.parametrize("switch", ["Max(0, 0^t)", "1 - Integral(t*exp(-t*j), (j, 0, oo))"])
def test_a_member_at_a_closed_end_without_a_piecewise(switch):
    """At t = 0 this is a gamma law of shape 2, so M(2, 2) is not that of the exponential laws."""
    with pytest.raises((InputError, UnableError), match="jump"):
        Family(f"t*exp(-t*x) + ({switch})*x*exp(-x)", {x: P}, {t: "[0, oo)"}).max_likelihood([2, 2])


def test_an_undefined_branch_that_is_never_taken():
    """The rates t and 1/t make up all exponential laws."""
    law = "t^(1 - 2*b)*exp(-t^(1 - 2*b)*x)"
    family = Family(f"Piecewise(({law}/b, 1/2 < t < (1 + b)/2), ({law}, True))", {x: P}, {t: "(0, 1]", "b": "{0, 1}"})
    assert family.max_likelihood([2]) == sp.exp(-1) / 2


def test_a_support_does_not_move_at_one_parameter():
    ledger = Ledger.about(Family(t**2 * sp.exp(-(t**2) * x), {x: P}, {t: R}).model)
    with pytest.raises(CheckError, match="holds the outcome too"):
        ledger.after("moving_support", (sp.S.One,), (sp.S.One,), (sp.S.Zero,))


def test_an_outcome_whose_statistic_is_outside_the_hull(proved):
    """M(-1) is the supremum of t exp(t), which is infinite."""
    family = Family("Piecewise((t*exp(-t*x), x > 0 or x = -1), (0, True))", {x: "[-1, oo)"}, {t: P})
    assert proved(family, [-1, -1]) == []
    with pytest.raises(UnableError, match="jumps"):
        family.max_likelihood([-1])


def test_a_condition_with_a_pole_cannot_spike_a_statistic():
    spike = sp.Piecewise((5, sp.Eq(1 / (x - 1) ** 2, -1 / (x - 1) ** 4 - x**2)), (x, True))
    with pytest.raises(CheckError):
        Ledger.about(Family(t * sp.exp(-t * x), {x: P}, {t: P}).model).after(
            "form", sp.S.One, (spike,), (-t,), -sp.log(t)
        )


@pytest.mark.parametrize(
    "family",
    [
        Family("t*x^(t - 1)*exp(-x^t)", {x: "[0, oo)"}, {t: "{1/2, 1, 2}"}),
        Family("(x - t)/sinh(x - t)/(1 + 1/sinh(1))", {x: "0..1"}, {t: "{0, 1}"}),
    ],
)
def test_an_isolated_parameter_is_not_dropped_where_the_formula_is_undefined(family):
    with pytest.raises(UnableError, match="undefined"):
        family.max_likelihood([0])


@pytest.mark.parametrize(
    "family",
    [
        Family("exp(-(x - t)^2/(2*t^2*x))/sqrt(2*pi*x^3)", {x: P}, {t: "(0, 1]"}),  # M is like x^(-3/2) near 0
        Family("1/(pi*cosh(x - t))", {x: R}, {t: "[0, oo)"}),  # M is constant for x > 0
    ],
)
def test_one_infinite_piece_makes_the_normalizer_infinite(family):
    assert shtarkov(family, 1) == shtarkov(family, 2) == sp.oo
    with pytest.raises(NormalizationError):
        SNML(family).prob([2])


def test_one_infinite_piece_makes_the_marginal_infinite():
    family = Family("exp(-abs(x - t))/2", {x: R}, {t: R})
    with pytest.raises(NormalizationError):
        Bayes(family, prior="exp(t + 1/(1 + t^2))").prob([1], given=[0])


@pytest.mark.parametrize(
    ("rate", "law", "parameters"),
    [("(a^2 + b^2)", "1", {"a": R, "b": R}), ("a^2", "exp(a*x)/Integral(exp(a*u), (u, 0, 1))", {"a": R})],
)
def test_an_integral_that_is_one_except_at_the_origin(rate, law, parameters):
    one = f"Integral({rate}*exp(-{rate}*u), (u, 0, oo))"
    with pytest.raises(UnableError, match="jump"):
        Family(f"{one}*{law} + (1 - {one})*6*x*(1 - x)", {x: "(0, 1)"}, parameters)


def test_a_condition_that_divides_by_a_parameter_gives_a_report():
    family = Family("Piecewise((1/abs(t), x/t > 0 and x/t < 1), (0, True))", {x: R}, {t: R})
    assert verify(family, timeout=4)["a"].status != "refuted"  # its signs never mix, and each half is exchangeable


def test_a_power_series_is_continuous_at_a_closed_end():
    family = Family("t^x/Sum(t^k, (k, 0, oo))", {x: "0..oo"}, {t: "[0, 1)"})
    assert family.max_likelihood([1]) == sp.Rational(1, 4)


@pytest.mark.parametrize(
    "density", ["t/(1 + x)^(t + 1)", "t^2*(1 + x)*exp(-t*x)/(1 + t)", "t*exp(t*x/(1 + x))/(1 + x)^2/(exp(t) - 1)"]
)
def test_a_pole_that_stays_put(density):
    with pytest.raises(CheckError):
        Ledger.about(Family(density, {x: P}, {t: P}).model).after("moving_pole", x, t)


def test_polar_coordinates_need_the_plane_and_the_same_density():
    a, b, r, s = sp.symbols("a b r s", real=True)
    density = sp.exp(-((x - a) ** 2) / 2 - (t - b) ** 2 / 2) / (2 * sp.pi)
    right = density.subs({a: r * sp.cos(s), b: r * sp.sin(s)})
    plane, half = (Ledger.about(Family(density, {x: R, t: R}, {a: first, b: R}).model) for first in (R, P))
    assert plane.after("polar", (a, b), (r, s), right).get("model").theta == (r, s)
    for ledger, formula in ((half, right), (plane, right.subs(r, r / (1 + r)))):
        with pytest.raises(CheckError):
            ledger.after("polar", (a, b), (r, s), formula)
