"""Constraints with kinks, alternatives and curves, which cut the parameters into several cells."""

from itertools import product
from random import Random

import pytest
import sympy as sp
from mpmath import mp

from snmlsym import SNML, Bayes, Family, check, verify
from snmlsym.errors import CheckError, InputError, UnableError
from snmlsym.exact import Region
from snmlsym.logic import Ledger
from snmlsym.model import inside
from snmlsym.model.constraints import EmptyError
from snmlsym.search.analysis import analysis

P, R, U = "(0, oo)", "(-oo, oo)", "(0, 1)"
a, b, m_1, m_2 = sp.symbols("a b m_1 m_2", real=True)
COINS = "a^x*(1 - a)^(1 - x)*b^y*(1 - b)^(1 - y)", {"x": "{0, 1}", "y": "{0, 1}"}, {a: U, b: U}
GAUSSIAN = "exp(-(x - m)^2/(2*v))/sqrt(2*pi*v)", {"x": R}, {"m": R, "v": P}


def means(where, **options):
    return Family("exp(-((x - a)^2 + (y - b)^2)/2)/(2*pi)", {"x": R, "y": R}, {a: R, b: R}, where=where, **options)


def random_constraint(seed):
    pick = Random(seed).choice
    shapes = a, b, a + b, a - 2 * b, a * b, abs(a) + abs(b), abs(a - b), sp.Max(a, b), a**2 + b**2, b - a**2, a**2 * b
    one, other = (pick((sp.Lt, sp.Le, sp.Gt, sp.Ge))(part, pick((1, 2))) for part in (pick(shapes), pick(shapes[:4])))
    return pick((sp.And, sp.Or))(one, other)


@pytest.mark.parametrize("seed", range(40))
@pytest.mark.slow_after(8)
def test_the_cells_hold_each_solution_once(seed):
    where = random_constraint(seed)
    points = [{a: sp.S(i) / 2, b: sp.S(j) / 2} for i, j in product(range(-3, 4), repeat=2)]
    try:
        cells = means(where).model.closed_spaces
    except EmptyError:
        cells = []
    for point in points:
        assert sum(bool(inside(cell, point, Region())) for cell in cells) == bool(where.xreplace(point))


@pytest.mark.parametrize(
    "family, verdicts",
    [
        (means("abs(a) + abs(b) < 1"), "rrrrrr"),
        (means("a*b >= 0"), "rrrrrr"),
        (means("a != b"), "pppppp"),
        (means("a*b >= 0 or a*b < 1"), "pppppp"),
        (Family(*GAUSSIAN, where="abs(m) > sqrt(v)"), "rrrrrr"),
        (means("a*b < 1"), "rrrrrr"),
        (means("a*b != 0"), "pppppp"),
        (means("a/b > 1"), "rrrrrr"),
        (means("a^2 + b^2 > 1"), "rrrrrr"),
        (means("Max(a, b) > 0"), "rrrrrr"),
        (means("exp(a) + exp(b) < 1"), "rrrrrr"),
        (means("abs(a) + abs(b) <= c", constants={"c": P}), "rrrrrr"),
        (Family(*COINS, where="abs(a - b) > 1/10"), "rrrrrr"),
        (Family("b^a*x^(a - 1)*exp(-b*x)/gamma(a)", {"x": P}, {a: P, b: P}, where="abs(a/b - 1) > 1/2"), "rrrrrr"),
        (Family("1/(b - a)", {"x": "(a, b)"}, {a: R, b: R}, where="a < b, a*b < 0"), "ppiipi"),
    ],
)
@pytest.mark.slow_after(4)
def test_verdicts_and_certificates(family, verdicts, tmp_path, initials):
    report = verify(family)
    report.write_certificate(tmp_path / "proof.json")
    for found in (report, check(tmp_path / "proof.json")):
        assert initials(found) == verdicts
        assert all(str(verdict.derivation) for verdict in found.values())


def test_a_cut_between_two_cells_is_no_border():
    """The second cell is a > 0, and the first a < 0 < b."""
    ledger, reach = analysis(means("a > 0 or b > 0").model), sp.S.One / 16
    assert ledger.after("border_member", (sp.S.Zero, -sp.S.One), reach, a, False, m_1, m_2).get("member")
    for fences in (), (m_2,), (-m_1,), (-m_2,), (-1 - m_1,):
        with pytest.raises(CheckError):
            ledger.after("border_member", (sp.S.Zero, sp.S.One), reach, a, False, m_1, *fences)


@pytest.mark.parametrize("where", ["a < b", "abs(a) != a", "a != b or a > 0"])
def test_only_a_surface_is_filled(where):
    with pytest.raises(CheckError):
        Ledger.about(means(where).model).after("fill_surfaces")


def test_an_equation_is_refused():
    with pytest.raises(InputError, match="remove a parameter"):
        verify(means("a = b"))


def test_means_of_one_sign(assert_close):
    """M falls like exp(-(r² + d²)/4), where d = r sin φ is the outcome's distance from the two quadrants."""
    family, outside = means("a*b > 0"), 4 * mp.quad(lambda angle: 2 / (1 + mp.sin(angle) ** 2), [0, mp.pi / 4])
    expected = mp.exp(-(5 + 1) / 4) / (2 * mp.pi + outside)
    assert_close(SNML(family).prob([(2, -1)], given=[(0, 0)]), expected)
    assert_close(Bayes(family).prob([(1, 1)], given=[(0, 0)]), mp.exp(-0.5) * (1 + mp.erf(0.5) ** 2) / (4 * mp.pi))


def test_two_coins_that_differ():
    """Along a = b + 1/2, the likelihood of (1, 1) and (0, 0) is largest at b = 1/4."""
    family = Family(*COINS, where="abs(a - b) >= 1/2")
    assert family.max_likelihood([(1, 1), (0, 0)]) == sp.Rational(3, 16) ** 2
    assert SNML(family).prob([(1, 1)]) == sp.Rational(1, 6)


@pytest.mark.parametrize("where", ["a*b >= 0", "a >= b and a <= b"])
def test_a_part_with_no_volume_is_refused(where):
    """At a = 0, the first allows every b. A prior would have no meaning there, and a supremum would."""
    with pytest.raises(InputError, match="no volume"):
        Family(means(True).density, {"x": R, "y": R}, {a: "[0, oo)", b: R}, where=where).max_likelihood([(0, -3)])


@pytest.mark.parametrize(
    "family",
    [
        means("b < sqrt(a)"),
        means("b > log(a) - 2"),
        means("sqrt(a) + b^2 + 1 > 0"),
        Family(means(True).density, {"x": R, "y": R}, {a: R, b: "(-oo, sqrt(a))"}),
    ],
)
def test_a_bound_holds_only_where_it_is_real(family, proved):
    """The nearest mean to the outcome is (0, -1)."""
    assert float(family.max_likelihood([(-2, -1)])) == pytest.approx(float(mp.exp(-2) / (2 * mp.pi)), rel=1e-14)
    assert not proved(family)


@pytest.mark.parametrize("where", ["asin(a) > -2", "a^c < 1", "b < Piecewise((sqrt(a), a > 0), (0, True))"])
def test_a_bound_that_may_not_be_real_is_refused(where):
    with pytest.raises(InputError, match="no real value"):
        means(where, constants={"c": P}).max_likelihood([(-2, -1)])


def test_a_whole_power_is_no_root():
    """For odd k the set holds every negative a, so no answer that leaves those out is right."""
    with pytest.raises(UnableError, match="could not be solved"):
        means("a^k < 1", constants={"k": "1..oo"}).max_likelihood([(-2, 0)])


def test_ends_with_kinks_are_constraints():
    """Two margins and a joint chance within Fréchet's bounds make the categorical family on four cells."""
    density = "Piecewise((r, (x = 1) & (y = 1)), (p - r, x = 1), (q - r, y = 1), (1 - p - q + r, True))"
    table = Family(density, COINS[1], {"p": U, "q": U, "r": "(Max(0, p + q - 1), Min(p, q))"})
    assert SNML(table).prob([(1, 1)], [(0, 1), (1, 0)]) == sp.Rational(1, 10)


def test_an_end_that_holds_a_parameter_beside_alternatives():
    family = Family(means(True).density, {"x": R, "y": R}, {a: R, b: "(a, oo)"}, where="a > 1 or a < -1")
    assert family.max_likelihood([(0, -3)]) == sp.exp(-sp.S(9) / 4) / (2 * sp.pi)
