"""Truncated families whose normalizer is typed as a difference of distribution functions."""

import pytest
import sympy as sp
from mpmath import mp

from snmlsym import Family, check, enclose, verify

P, R = "(0, oo)", "(-oo, oo)"
BOTH = {"a": P, "b": P}
BETA, GAMMA = "x^(a - 1)*(1 - x)^(b - 1)", "x^(a - 1)*exp(-b*x)"
SHARE = "betainc_regularized(a, b, 0, {})"


@pytest.mark.parametrize(
    "kernel, mass, support, parameters",
    [
        (BETA, "betainc(a, b, 0, 3/4) - betainc(a, b, 0, 1/4)", "(1/4, 3/4)", BOTH),
        (BETA, f"beta(a, b)*({SHARE.format(0.75)} - {SHARE.format(0.25)})", "(1/4, 3/4)", BOTH),
        (BETA, "beta(a, b) - betainc(a, b, 0, 1/4)", "(1/4, 1)", BOTH),
        (BETA, f"beta(a, b)*(1 - {SHARE.format(0.25)})", "(1/4, 1)", BOTH),
        (GAMMA, "(gamma(a) - uppergamma(a, 2*b))/b^a", "(0, 2)", BOTH),
        (GAMMA, "(lowergamma(a, 3*b) - lowergamma(a, b))/b^a", "(1, 3)", BOTH),
        (GAMMA, "(uppergamma(a, b) - uppergamma(a, 3*b))/b^a", "(1, 3)", BOTH),
        ("x^(-a)", "zeta(a, 3) - zeta(a, 100)", "3..99", {"a": "(1, oo)"}),
        ("x^(-a)", "harmonic(100, a)", "1..100", {"a": P}),
        ("exp(-(log(x) - a)^2/b^2)/x", "b*sqrt(pi)*(erf((log(5) - a)/b) + erf(a/b))/2", "(1, 5)", {"a": R, "b": P}),
        (
            "x^(-3/2)*exp(-a^2*x - 1/x)",
            "sqrt(pi)*(exp(-2*a)*erfc(1 - a) + exp(2*a)*erfc(1 + a))/2",
            "(0, 1)",
            {"a": P},
        ),
    ],
)
@pytest.mark.slow
def test_the_density_keeps_its_value_and_is_refuted(kernel, mass, support, parameters, tmp_path):
    family = Family(f"{kernel}/({mass})", {"x": support}, parameters)
    member = {"a": sp.Rational(5, 2), "b": sp.Rational(3, 2)}
    weight = sp.lambdify("x", sp.sympify(kernel).subs(member), "mpmath")
    lo, hi = sp.sympify(support.replace("..", ","))
    total = mp.fsum(map(weight, range(lo, hi + 1))) if ".." in support else mp.quad(weight, [lo, hi])
    point = member | {"x": (lo + hi) // 2 if ".." in support else sp.Rational(lo + hi, 2)}
    value = family.density.subs({symbol: point[symbol.name] for symbol in family.density.free_symbols})
    assert float(enclose(value, 15)) == pytest.approx(float(weight(mp.mpf(float(point["x"]))) / total), rel=1e-10)
    verify(family).write_certificate(tmp_path / "proof.json")
    assert {verdict.status for verdict in check(tmp_path / "proof.json").values()} == {"refuted"}
