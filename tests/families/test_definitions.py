"""Functions that are rewritten when a family is declared keep their values, by mpmath."""

import pytest
import sympy as sp
from mpmath import mp

from snmlsym import Family, check, enclose, verify

x, t, k = sp.symbols("x t k")
P, HALF = "(0, oo)", sp.S.Half


@pytest.mark.parametrize(
    "function, members, expected",
    [
        (sp.asec(1 + t), P, mp.asec(1.5)),
        (sp.acsc(1 + t), P, mp.acsc(1.5)),
        (sp.asech(t), "(0, 1)", mp.asech(0.5)),
        (sp.acsch(t), P, mp.acsch(0.5)),
        (sp.acoth(1 + t), P, mp.acoth(1.5)),
        (sp.acot(t), P, mp.acot(0.5)),
        (sp.sinc(t), "(0, 1)", mp.sinc(0.5)),
        (sp.catalan(t), P, 8 / (3 * mp.pi)),
        (-sp.Ei(-t), P, -mp.ei(-0.5)),
        (sp.betainc(t, 2, 0, HALF), P, mp.betainc(0.5, 2, 0, 0.5)),
        (sp.hyper([HALF], [3, 1 + HALF], t), P, mp.hyper([0.5], [3, 1.5], 0.5)),
        (sp.hyper([HALF / 2], [3], -t), P, mp.hyp1f1(0.25, 3, -0.5)),
        (sp.airyai(t), P, mp.airyai(0.5)),
        (sp.lerchphi(t, 1, 2), "(0, 1)", mp.lerchphi(0.5, 1, 2).real),
        (sp.Product(t + k, (k, 0, 2)), P, 1.875),
    ],
    ids=str,
)
def test_values_are_kept(function, members, expected):
    density = Family(function * sp.exp(-x), {x: P}, {t: members}).density
    assert not density.has(type(function.as_coeff_Mul()[1]))
    assert float(enclose(density.subs({t: HALF, x: 0}), 15)) == pytest.approx(float(expected), rel=1e-13)


@pytest.mark.parametrize("shift", [-1, 0, 1, 4])
def test_double_factorials(shift):
    density = Family(t / sp.factorial2(2 * x + shift), {x: "0..oo"}, {t: P}).density
    assert [1 / density.subs({t: 1, x: n}) for n in range(4)] == [int(mp.fac2(2 * n + shift)) for n in range(4)]
    assert not density.has(sp.factorial2)


def test_a_definition_is_not_used_where_it_fails():
    assert Family(sp.acot(t) * sp.exp(-x), {x: P}, {t: "[-1, 0]"}).density.subs({t: 0, x: 0}) == sp.pi / 2
    assert Family(sp.Ei(t) * sp.exp(-x), {x: P}, {t: "(1, 2)"}).density.has(sp.Ei)


@pytest.mark.parametrize(
    "family, status",
    [
        (Family("exp(-(x - sqrt(2)*erfinv(2*t - 1))^2/2)/sqrt(2*pi)", {x: "(-oo, oo)"}, {t: "(0, 1)"}), "proved"),
        (Family("LambertW(t)*exp(-x*LambertW(t))", {x: P}, {t: P}), "proved"),
        (Family("asech(t)*exp(-x*asech(t))", {x: P}, {t: "(0, 1)"}), "proved"),
        (Family(t**x / (sp.rf(5 * HALF, x) * sp.hyper([1], [5 * HALF], t)), {x: "0..oo"}, {t: P}), "refuted"),
    ],
)
def test_verdicts(family, status, tmp_path):
    verify(family).write_certificate(tmp_path / "proof.json")
    assert {verdict.status for verdict in check(tmp_path / "proof.json").values()} == {status}


def test_a_series_beside_an_atom(initials):
    density = "Piecewise((exp(-t), x = 0), (exp(-t - x/t)*hyp0f1(2, x), True))"
    assert initials(verify(Family(density, {"x": "[0, oo)"}, {"t": P}, atoms={"x": [0]}))) == "pppppp"
