"""Families from handbooks of distributions, each of which needs a method of its own.

The values of SNML and Jeffreys come from mpmath at 70 digits: a numerical maximum of the typed likelihood, Gauss rules
in the logarithm of the distance from each end, and Euler-Maclaurin for sums.
"""

import pytest

from snmlsym import SNML, Bayes, Family, check, enclose, verify

# The declaration, the status of (a) to (f), a prefix, the next outcome, and its probabilities.
ROWS = {
    "Tweedie 4/3 by its series": (
        (
            "Piecewise((1,Eq(x,0)),(Sum(x^(2*j-1)/(j!*gamma(2*j)),(j,1,oo)),True))*exp(-t*x-1/t^2)",
            {"x": "[0,oo)"},
            {"t": "(0,oo)"},
        ),
        "refuted",
        [1],
        2,
        [0.090737061749, 0.091084440498],
    ),
    "Burr XI": (
        ("k*(x-sin(2*pi*x)/(2*pi))^(k-1)*(1-cos(2*pi*x))", {"x": "(0,1)"}, {"k": "(0,oo)"}),
        "proved",
        [0.5],
        0.25,
        [0.79820830553, 0.79820830553],
    ),
    "intraclass correlation": (
        (
            "exp(-((x-m)^2-2*r*(x-m)*(y-m)+(y-m)^2)/(2*s^2*(1-r^2)))/(2*pi*s^2*sqrt(1-r^2))",
            {"x": "(-oo,oo)", "y": "(-oo,oo)"},
            {"m": "(-oo,oo)", "s": "(0,oo)", "r": "(-1,1)"},
        ),
        "proved",
        [(1, 0), (0, -1)],
        (2, 1),
        [0.013888888889],
    ),
    "generalized logarithmic series": (
        ("gamma(2*x)/(x*gamma(x)*gamma(x+1))*t^x*(1-t)^x/(-log(1-t))", {"x": "1..oo"}, {"t": "(0,1/2)"}),
        "refuted",
        [2],
        3,
        [0.067820173685, 0.07038177493],
    ),
    "Tweedie 5/2": (
        ("exp(t^(1/3)-t*x)*besselk(1/3,2/sqrt(27*x))/(3*pi*x^(3/2))", {"x": "(0,oo)"}, {"t": "(0,oo)"}),
        "refuted",
        [1],
        2,
        [0.057885914581, 0.060553893649],
    ),
}


@pytest.mark.parametrize("name", ROWS)
@pytest.mark.slow_after(2)
def test_verdicts_and_values(name):
    declaration, status, given, outcome, values = ROWS[name]
    report = verify(family := Family(*declaration, atoms={"x": [0]} if "Eq(x,0)" in declaration[0] else None))
    assert {report[label].status for label in "abcdef"} == {status}
    for strategy, value in zip((SNML, Bayes), values, strict=False):
        assert float(enclose(strategy(family).prob([outcome], given), 8)) == pytest.approx(value, rel=1e-8)


# The carriers come from recurrences of the generating functions, and the values from NumPy and SciPy.
@pytest.mark.parametrize(
    ("typed", "support", "top", "values"),
    [
        (
            "Piecewise((1,Eq(x,0)),(Sum(binomial(x-1,j-1)/j!,(j,1,x)),True))*q^x*exp(-q/(1-q))",
            "0..oo",
            "1",
            [0.1126506351, 0.1126647556],
        ),
        (
            "exp(-q-q^2/2)*Sum(q^(x-2*j)*(q^2/2)^j/((x-2*j)!*j!),(j,0,floor(x/2)))",
            "0..oo",
            "oo",
            [0.1829573119, 0.1829932408],
        ),
        ("q^x*(1-q)^2*exp(-q)*Sum((j+1)/(x-j)!,(j,0,x))", "0..oo", "1", [0.1745544626, 0.1746329961]),
        ("-(1-q)*harmonic(x)*q^x/log(1-q)", "1..oo", "1", [0.2286137845, 0.2287859796]),
        ("fibonacci(x)*q^(x-1)*(1-q-q^2)", "1..oo", "(sqrt(5)-1)/2", [0.149770664, 0.1498609932]),
    ],
    ids=["Pólya-Aeppli", "Hermite", "Delaporte", "harmonic", "Fibonacci"],
)
@pytest.mark.slow
def test_a_carrier_that_is_a_sum_up_to_the_outcome(typed, support, top, values, tmp_path):
    family = Family(typed, {"x": support}, {"q": f"(0,{top})"})
    verify(family).write_certificate(tmp_path / "report.json")
    assert {verdict.status for verdict in check(tmp_path / "report.json").values()} == {"refuted"}
    for strategy, value in zip((SNML, Bayes), values, strict=True):
        assert float(enclose(strategy(family).prob([2], [1, 3]), 6)) == pytest.approx(value, rel=1e-6)


@pytest.mark.slow
def test_a_parameter_in_the_order_of_a_bessel_function():
    typed = "x^(p-1)*exp(-(x+1/x))/(2*besselk(p,2))"
    family, twice = (Family(f"{scale}*{typed}", {"x": "(0,oo)"}, {"p": "(-oo,oo)"}) for scale in (1, 2))
    assert float(enclose(Bayes(family).prob([2], [1]), 6)) == pytest.approx(0.17282631047, rel=1e-6)
    assert "besselk" in str(twice.density)  # what is no density is not made one


@pytest.mark.parametrize(
    ("typed", "support", "value"),
    [
        ("x^2*exp(-(x-t)^2/2)/((1+t^2)*sqrt(pi/2)*(1+erf(t/sqrt(2)))+t*exp(-t^2/2))", "(0,oo)", 0.20727933011),
        ("exp(t*x)/(x*(Ei(2*t)-Ei(t)))", "(1,2)", 0.88858394024),
        ("exp(-t*x)/((1+x^2)*(Ci(t)*sin(t)+(pi/2-Si(t))*cos(t)))", "(0,oo)", 0.29598492527),
    ],
)
def test_an_opaque_normalizer_becomes_its_integral(typed, support, value):
    density = Family(typed, {"x": support}, {"t": "(-oo,oo)" if "erf" in typed else "(0,oo)"}).density
    assert "Integral" in str(density)
    assert float(enclose(density.subs(dict.fromkeys(density.free_symbols, 1)), 10)) == pytest.approx(value, rel=1e-9)


def test_a_sign_that_changes_at_the_origin_without_a_formula_for_the_root():
    family = Family("t^3*(1-x^2)*exp(t*x)/(4*(t*cosh(t)-sinh(t)))", {"x": "(-1,1)"}, {"t": "(-oo,oo)"})
    assert float(enclose(SNML(family).prob([0.25], [0.5]), 6)) == pytest.approx(0.53749399982, rel=1e-6)


@pytest.mark.parametrize(
    ("typed", "support", "parameters"),
    [
        ("l^x/x!/(exp(l)-Sum(l^j/j!,(j,0,9)))", "10..oo", {"l": "(0,oo)"}),
        ("(3^x-3*2^x+3)*t^x/(x!*(exp(t)-1)^3)", "3..oo", {"t": "(0,oo)"}),
        ("(1-t)/(t^(1-d)+t^d)*t^abs(x+d)", "Z", {"t": "(0,1)", "d": "(0,1)"}),
        ("(x+2.7)^(-s)/Sum((j+2.7)^(-s),(j,1,30))", "1..30", {"s": "(0,oo)"}),
        ("Piecewise((1,Eq(x,0) | Eq(x,3)),(2,True))*q^x/((1+q)*(1+q+q^2))", "0..3", {"q": "(0,1]"}),
        ("l^x/x!/(exp(l)-l)", "{0} U 2..oo", {"l": "(0,oo)"}),
        ("l^(1-a)*x^(-a)*exp(-l*x)/uppergamma(1-a,l)", "(1,oo)", {"a": "(0,oo)", "l": "(0,oo)"}),
    ],
    ids=["Poisson from 10 on", "Stirling", "two-sided geometric", "Zipf-Mandelbrot", "Mallows", "no 1", "cut-off"],
)
@pytest.mark.slow
def test_further_refutations(typed, support, parameters, initials):
    assert initials(verify(Family(typed, {"x": support}, parameters))) == "rrrrrr"


@pytest.mark.slow
def test_two_classes_with_one_variance(initials):
    """The family is curved with no mean curvature, and the class's own statistic does not move with x."""
    typed, line = "exp(-(x-a*y-b*(1-y))^2/(2*v))/(2*sqrt(2*pi*v))", "(-oo,oo)"
    family = Family(typed, {"y": "{0,1}", "x": line}, {"a": line, "b": line, "v": "(0,oo)"})
    assert initials(verify(family)) == "rrrrrr"
