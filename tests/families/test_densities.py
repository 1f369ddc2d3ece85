"""Densities from the textbooks are proved to have mass one, and their near misses are not."""

import pytest
import sympy as sp

from snmlsym import Family, check, verify
from snmlsym.errors import CheckError, InputError, LimitError, UnableError
from snmlsym.logic import Ledger
from snmlsym.model import declare
from snmlsym.search.analysis import extended
from snmlsym.search.densities import densities
from snmlsym.search.integration import closed
from snmlsym.search.proofs import with_mixture

PLUS, LINE, UNIT = "(0, oo)", "(-oo, oo)", "(0, 1)"
DENSITIES = {
    "Haight": ("binomial(2*n-2,n-1)/n*r^(n-1)/(1+r)^(2*n-1)", {"n": "1..oo"}, {"r": UNIT}),
    "outbreak size": (
        "gamma(3*x/2-1)/(gamma(x/2)*gamma(x+1))*(2*t)^(x-1)/(1+2*t)^(3*x/2-1)",
        {"x": "1..oo"},
        {"t": "(0,1)"},
    ),
    "Consul": ("binomial(3*x,x-1)/x*t^(x-1)*(1-t)^(2*x+1)", {"x": "1..oo"}, {"t": "(0,1/3)"}),
    "Geeta": ("binomial(3*x-1,x)/(3*x-1)*t^(x-1)*(1-t)^(3*x-x)", {"x": "1..oo"}, {"t": "(0,1/3)"}),
    "generalized negative binomial": (
        "m/(m+b*x)*binomial(m+b*x,x)*t^x*(1-t)^(m+b*x-x)",
        {"x": "0..oo"},
        {"t": "(0,1/b)"},
        {"m": PLUS, "b": "(1,oo)"},
    ),
    "Catalan by its generating function": (
        "binomial(2*x,x)/(x+1)*t^x*2*t/(1-sqrt(1-4*t))",
        {"x": "0..oo"},
        {"t": "(0,1/4)"},
    ),
    "central binomial": ("binomial(2*x,x)*t^x*sqrt(1-4*t)", {"x": "0..oo"}, {"t": "(0,1/4)"}),
    "lost games": ("2/(2*x-2)*binomial(2*x-2,x)*p^x*(1-p)^(x-2)", {"x": "2..oo"}, {"p": "(1/2,1)"}),
    "Skellam": ("exp(-a-b)*(a/b)^(x/2)*besseli(x,2*sqrt(a*b))", {"x": "-oo..oo"}, {"a": PLUS, "b": PLUS}),
    "hyperbolic": (
        "sqrt(a^2-b^2)/(2*a*besselk(1,sqrt(a^2-b^2)))*exp(-a*sqrt(1+x^2)+b*x)",
        {"x": LINE},
        {"a": PLUS, "b": "(-a,a)"},
    ),
    "hyperbola": ("exp(-a*sqrt(1+x^2))/(2*besselk(0,a)*sqrt(1+x^2))", {"x": LINE}, {"a": PLUS}),
    "Maxwell-Jüttner": ("x*sqrt(x^2-1)*exp(-x/t)/(t*besselk(2,1/t))", {"x": "(1,oo)"}, {"t": PLUS}),
    "normal inverse Gaussian": (
        "besselk(1,sqrt(1+x^2))/(pi*sqrt(1+x^2))*exp(b*x+sqrt(1-b^2))",
        {"x": LINE},
        {"b": "(-1,1)"},
    ),
    "variance gamma": ("besselk(0,Abs(x))/pi*exp(b*x)*sqrt(1-b^2)", {"x": LINE}, {"b": "(-1,1)"}),
    "Yule-Simon": ("r*beta(x,r+1)", {"x": "1..oo"}, {"r": PLUS}),
    "beta negative binomial": ("(x+1)*beta(a+2,x+3)/beta(a,3)", {"x": "0..oo"}, {"a": PLUS}),
    "noncentral chi-square": (
        "exp(-(x+l)/2)/2*(x/l)^(k/4-1/2)*besseli(k/2-1,sqrt(l*x))",
        {"x": PLUS},
        {"l": PLUS},
        {"k": PLUS},
    ),
    "noncentral chi-square of one degree": ("exp(-(x+l)/2)*cosh(sqrt(l*x))/sqrt(2*pi*x)", {"x": PLUS}, {"l": PLUS}),
    "Hoyt power": ("sqrt(a^2-1)*exp(-a*x)*besseli(0,x)", {"x": PLUS}, {"a": "(1,oo)"}),
    "busy period": ("exp(-(1+r)*x)*besseli(1,2*x*sqrt(r))/(x*sqrt(r))", {"x": PLUS}, {"r": UNIT}),
    "folded normal": ("sqrt(2/pi)*exp(-(x^2+m^2)/2)*cosh(m*x)", {"x": PLUS}, {"m": PLUS}),
    "skew Laplace": ("exp(-Abs(x)/b)/b/(1+exp(-x))", {"x": LINE}, {"b": PLUS}),
    "Kendall-Ressel with a log link": ("x^x*exp(t*(x+1)-x*exp(t))/gamma(x+2)", {"x": PLUS}, {"t": PLUS}),
    "Kendall-Ressel": ("x^x*t^(x+1)*exp(-t*x)/gamma(x+2)", {"x": PLUS}, {"t": "(1,oo)"}),
    "Meixner": ("cos(t)^2*x*exp(t*x)/(2*sinh(pi*x/2))", {"x": LINE}, {"t": "(-pi/2,pi/2)"}),
    "power of sech": ("cosh(x)^(-a)/beta(a/2,1/2)", {"x": LINE}, {"a": PLUS}),
    "Poisson-inverse Gaussian": (
        "sqrt(2/pi)*t^x/x!*besselk(x-1/2,1)*exp(sqrt(1-2*t))",
        {"x": "0..oo"},
        {"t": "(0,1/2)"},
    ),
    "series of atanh": ("t^(2*x+1)/((2*x+1)*atanh(t))", {"x": "0..oo"}, {"t": UNIT}),
    "series of asin": ("binomial(2*x,x)*t^(2*x+1)/(4^x*(2*x+1)*asin(t))", {"x": "0..oo"}, {"t": UNIT}),
    "two poles": ("t^x/(x*(x+1))/(1+(1-t)*log(1-t)/t)", {"x": "1..oo"}, {"t": UNIT}),
    "hyper-Poisson": (
        "l^(x+a)*exp(-l)/gamma(x+a+1)*gamma(a)/lowergamma(a,l)",
        {"x": "0..oo"},
        {"l": PLUS},
        {"a": PLUS},
    ),
    "Engen": ("w*gamma(x-w)/(gamma(1-w)*x!)*t^x/(1-(1-t)^w)", {"x": "1..oo"}, {"t": UNIT}, {"w": UNIT}),
    "Zipf from 5 on": ("x^(-s)/zeta(s,5)", {"x": "5..oo"}, {"s": "(1,oo)"}),
    "gamma beyond 1": ("b^a*x^(a-1)*exp(-b*x)/uppergamma(a,b)", {"x": "(1,oo)"}, {"a": PLUS, "b": PLUS}),
    "tilted Pareto": ("exp(-l*x)/(x^a*expint(a,l))", {"x": "(1,oo)"}, {"l": PLUS}, {"a": PLUS}),
    "tilted Lomax": ("exp(-l*(1+x))/((1+x)^2*expint(2,l))", {"x": PLUS}, {"l": PLUS}),
    "Watson": ("exp(k*x^2)*sqrt(k)/(sqrt(pi)*erfi(sqrt(k)))", {"x": "(-1,1)"}, {"k": PLUS}),
    "tilted arcsine": ("exp(t*x)/(pi*sqrt(1-x^2)*besseli(0,t))", {"x": "(-1,1)"}, {"t": LINE}),
    "tilted semicircle": ("t*sqrt(1-x^2)*exp(t*x)/(pi*besseli(1,t))", {"x": "(-1,1)"}, {"t": LINE}),
    "axial von Mises": ("exp(k*cos(2*x))/(2*pi*besseli(0,k))", {"x": "(0,2*pi)"}, {"k": PLUS}),
    "von Mises": ("exp(k*cos(x-m))/(2*pi*besseli(0,k))", {"x": "(0,2*pi)"}, {"k": PLUS, "m": "(0,2*pi)"}),
    "power of cos": ("cos(x)^a*gamma(a/2+1)/(sqrt(pi)*gamma(a/2+1/2))", {"x": "(-pi/2,pi/2)"}, {"a": PLUS}),
    "generalized beta prime": ("3*x^(3*a-1)/(beta(a,b)*(1+x^3)^(a+b))", {"x": PLUS}, {"a": PLUS, "b": PLUS}),
    "Leipnik": ("(1-x^2)^((l-1)/2)*(5/4-x)^(-l/2)/beta((l+1)/2,1/2)", {"x": "(-1,1)"}, {"l": PLUS}),
    "Pearson IV": ("v*(v^2+4)/(4*sinh(pi*v/2))*exp(-v*atan(x))/(1+x^2)^2", {"x": LINE}, {"v": LINE}),
    "quartic": ("2*exp(-x^4-a*x^2-a^2/8)/(sqrt(a)*besselk(1/4,a^2/8))", {"x": LINE}, {"a": PLUS}),
    "Planck": ("15*b^4/pi^4*x^3/(exp(b*x)-1)", {"x": PLUS}, {"b": PLUS}),
    "Fermi-Dirac": ("x^(s-1)/((1-2^(1-s))*gamma(s)*zeta(s)*(exp(x)+1))", {"x": PLUS}, {"s": "(1,oo)"}),
    "Erlang's loss": ("l^x/x!/Sum(l^j/j!,(j,0,n))", {"x": "0..n"}, {"l": PLUS}, {"n": "1..oo"}),
    "size-biased normal": ("x*exp(g*x-x^2/2)/(1+g*sqrt(pi/2)*exp(g^2/2)*erfc(-g/sqrt(2)))", {"x": PLUS}, {"g": LINE}),
    "normal between two tails": (
        "sqrt(2/pi)*exp(-(x-m)^2/2)/(erfc(-m/sqrt(2))-erfc((1-m)/sqrt(2)))",
        {"x": UNIT},
        {"m": LINE},
    ),
    "Freund": (
        "Piecewise((a*c*exp(-c*y-(2*a-c)*x),x<y),(a*c*exp(-c*x-(2*a-c)*y),True))",
        {"x": PLUS, "y": PLUS},
        {"a": PLUS, "c": PLUS},
    ),
    "Kibble": (
        "b^2/(1-r)*exp(-b*(x+y)/(1-r))*besseli(0,2*b*sqrt(r*x*y)/(1-r))",
        {"x": PLUS, "y": PLUS},
        {"b": PLUS},
        {"r": UNIT},
    ),
    "tilted skew normal": ("exp(-(x-t)^2/2)/sqrt(2*pi)*(1+erf(x/sqrt(2)))/(1+erf(t/2))", {"x": LINE}, {"t": LINE}),
    "tilted raised cosine": ("t*(t^2+pi^2)/(2*pi^2*sinh(t))*(1+cos(pi*x))*exp(t*x)", {"x": "(-1,1)"}, {"t": PLUS}),
    "matrix Fisher": (
        "(1-cos(x))*exp(2*k*cos(x))/(2*pi*(besseli(0,2*k)-besseli(1,2*k)))",
        {"x": "(-pi,pi)"},
        {"k": PLUS},
    ),
    "ARGUS": (
        "c^3/(sqrt(pi/2)*erf(c/sqrt(2))-c*exp(-c^2/2))*x*sqrt(1-x^2)*exp(-c^2*(1-x^2)/2)",
        {"x": UNIT},
        {"c": PLUS},
    ),
    "Tweedie 5/2 by Airy's function": (
        "exp(t^(1/3)-t*x)*airyai((3*x)^(-1/3))/(3^(1/3)*x^(4/3))",
        {"x": PLUS},
        {"t": PLUS},
    ),
    "Poisson by double factorials": ("l^x*exp(-l/2)/factorial2(2*x)", {"x": "0..oo"}, {"l": PLUS}),
    "Bell": ("t^x*exp(1-exp(t))*bell(x)/x!", {"x": "0..oo"}, {"t": PLUS}),
    "Hermite without zero": ("t^x/(exp(t+t^2)-1)*Sum(1/((x-2*j)!*j!),(j,0,floor(x/2)))", {"x": "1..oo"}, {"t": PLUS}),
    "arrangements": ("q^x*(1-q)*exp(-q)*Sum(1/j!,(j,0,x))", {"x": "0..oo"}, {"q": UNIT}),
    "two eigenvalues": (
        "abs(x-y)^b*exp(-(x^2+y^2)/2)*gamma(1+b/2)/(2*pi*gamma(1+b))",
        {"x": LINE, "y": LINE},
        {"b": PLUS},
    ),
    "Wishart by its correlation": (
        "sqrt(x*z)*(1-b^2)^(3/2)*exp(-(x+2*b*r*sqrt(x*z)+z)/2)/(4*pi)",
        {"x": PLUS, "z": PLUS, "r": "(-1,1)"},
        {"b": UNIT},
    ),
    "half a hyperbolic secant": ("2/(pi*t*cosh(x/t))", {"x": PLUS}, {"t": PLUS}),
    "truncated Cauchy": ("t/((t^2+x^2)*atan(1/t))", {"x": UNIT}, {"t": PLUS}),
    "size-biased Borel": ("(1-m)*exp(-m*x)*(m*x)^(x-1)/(x-1)!", {"x": "1..oo"}, {"m": UNIT}),
    "Eulerian": ("x^3*q^x*(1-q)^4/(q*(1+4*q+q^2))", {"x": "1..oo"}, {"q": UNIT}),
    "hyperboloid": ("k*sinh(x)^2*exp(-k*cosh(x))/besselk(1,k)", {"x": PLUS}, {"k": PLUS}),
    "tilted logarithm": ("exp(-t*x)*log(1+x)*t/(exp(t)*expint(1,t))", {"x": PLUS}, {"t": PLUS}),
    "Pearson II on a disc": ("(a+1)/pi*(1-x^2-y^2)^a", {"x": "(-1,1)", "y": "(-sqrt(1-x^2),sqrt(1-x^2))"}, {"a": PLUS}),
}


def density_step(model):
    (step,) = extended(Ledger.about(model), densities).steps
    return step


@pytest.mark.parametrize("name", DENSITIES)
def test_a_density_is_proved_and_its_proof_fits_no_multiple(name):
    formula, *sets = DENSITIES[name]
    step = density_step(declare(formula, *sets, integrate=closed)[0])
    assert step.rule == "density"
    with pytest.raises(CheckError):
        Ledger.about(declare(f"(1 + 10^-30)*{formula}", *sets, integrate=closed)[0]).after("density", *step.inputs)


def test_a_hyperbolic_function_of_a_difference_separates():
    family = Family("exp(-k*cosh(x - m))/(2*besselk(0, k))", {"x": LINE}, {"k": PLUS, "m": LINE})
    assert set(map(str, family.statistic)) == {"sinh(x)", "cosh(x)"}


@pytest.mark.parametrize(
    ("name", "parameters"),
    [("Haight", {"r": "(1, 2)"}), ("Consul", {"t": "(1/3, 1)"}), ("Kendall-Ressel", {"t": UNIT})],
)
def test_a_first_passage_law_is_no_density_where_the_passage_may_never_come(name, parameters):
    with pytest.raises(InputError, match="no density"):
        density_step(declare(*DENSITIES[name][:2], parameters)[0])


@pytest.mark.parametrize("frame", ["x, -1", "x + y, 1", "x, 2"])
def test_a_frame_must_be_a_change_of_the_last_variable(frame):
    model, _ = declare(*DENSITIES["two eigenvalues"])
    *inputs, _ = density_step(model).inputs
    with pytest.raises(CheckError):
        Ledger.about(model).after("density", *inputs, sp.sympify(frame, {x.name: x for x in model.x}))


def test_joined_cells_count_every_side_of_a_kink():
    step = density_step(declare(*DENSITIES["skew Laplace"])[0])
    for formula, support in (("Piecewise((2, x < 0), (1, True))", LINE), ("1", "(-1, oo)")):
        model, _ = declare(f"{formula}*{DENSITIES['skew Laplace'][0]}", {"x": support}, {"b": PLUS})
        with pytest.raises(CheckError):
            Ledger.about(model).after("density", *step.inputs)


@pytest.mark.parametrize(
    ("formula", "parameters"),
    [
        ("Piecewise((exp(b*x), x < 0), (exp(-a*x), True))*a*b/(a + b)", {"a": PLUS, "b": PLUS}),
        ("Piecewise((exp(l*x/k), x < 0), (exp(-l*k*x), True))*l/(k + 1/k)", {"l": PLUS, "k": PLUS}),
        ("Piecewise((exp((1 - p)*x/s), x < 0), (exp(-p*x/s), True))*p*(1 - p)/s", {"s": PLUS, "p": UNIT}),
    ],
)
def test_the_two_sided_exponential_is_exchangeable(formula, parameters):
    # M = (t/e)^t / (√P + √N)^(2t), for the sums P and -N of the positive and negative outcomes. After (1, 1) it is
    # 1/e^2, and with one more outcome it integrates to (27/e^3) (1/8 + 1/40).
    mixture = with_mixture(Family(formula, {"x": LINE}, parameters).model).get("mixture")
    assert float(mixture.at(2) / mixture.at(3)) == pytest.approx(float(81 / (20 * sp.E)))


@pytest.mark.parametrize("name", ["skew Laplace", "Haight"])
def test_a_certificate_replays(name, tmp_path):
    report = verify(Family(*DENSITIES[name]))
    assert report["a"].status == {"skew Laplace": "proved", "Haight": "refuted"}[name]
    report.write_certificate(tmp_path / "certificate.json")
    assert check(tmp_path / "certificate.json")["a"].status == report["a"].status


@pytest.mark.parametrize(
    ("formula", "atoms"),
    [
        ("sqrt(2/pi)*exp(-(x - m)^2/2)/erfc(-m/sqrt(2))", None),
        ("Piecewise((erfc(m/sqrt(2))/2, x = 0), (exp(-(x - m)^2/2)/sqrt(2*pi), True))", {"x": [0]}),
    ],
    ids=["truncated", "censored"],
)
def test_a_gaussian_tail_written_with_erfc(formula, atoms):
    report = verify(Family(formula, {"x": "[0, oo)" if atoms else PLUS}, {"m": LINE}, atoms=atoms))
    assert {report[label].status for label in "abcdef"} == {"refuted"}


x, a, k = sp.symbols("x a k", real=True)


@pytest.mark.parametrize(
    ("formula", "support", "expected"),
    [
        ("x^(-a)/Sum(k^(-a), (k, 1, 3))", "1..3", x**-a / (1 + 2**-a + 3**-a)),
        (x**-a / sp.Sum(x**-a, (x, 1, 3)), "1..3", x**-a / (1 + 2**-a + 3**-a)),
        ("exp(a*x)/integral(exp(a*x), (x, 0, 1))", UNIT, a * sp.exp(a * x) / (sp.exp(a) - 1)),
        (
            "exp(a*x)/x!^2/sum(exp(a*k)/k!^2, (k, 0, oo))",
            "0..oo",
            sp.exp(a * x) / sp.factorial(x) ** 2 / sp.besseli(0, 2 * sp.exp(a / 2)),
        ),
        ("Integral(exp(-(k - a)^2), (k, x, oo))", LINE, sp.sqrt(sp.pi) * sp.erfc(x - a) / 2),
        ("a*x/Sum(2^-k, (k, 0, oo)) - Integral(exp(-k^2), (k, -oo, oo))", UNIT, a * x / 2 - sp.sqrt(sp.pi)),
        ("a + Integral(exp(a*k), (k, 1, 1))", UNIT, a),
        ("Integral(Integral(exp(a*k), (j, 0, k)), (k, 0, 1))", UNIT, (sp.exp(a) * (a - 1) + 1) / a**2),
    ],
)
def test_a_sum_or_integral_in_a_density_gets_its_value(formula, support, expected):
    model = Family(formula, {"x": support}, {"a": LINE}).model
    assert not model.density.has(sp.Sum, sp.Integral)
    for point in ({x: 1, a: sp.Rational(-2, 3)}, {x: 1, a: 2}):
        assert float(model.density.subs(point)) == pytest.approx(float(expected.subs(point)))


@pytest.mark.parametrize(
    ("formula", "error", "message"),
    [
        ("1/Sum((1 + k^2)^(-1 - a), (k, -oo, oo))", UnableError, "no known closed form"),
        ("1/Sum(k^(-1/(1 + a)), (k, 1, oo))", InputError, "diverges"),
        ("1/Sum(2^k, (k, 0, a))", InputError, "integers"),
        ("1/Sum(k^-a, (k, 1, 10^9))", LimitError, "at most 1,000 terms"),
        ("1/Sum(a*(k^k)!, (k, 1, 30))", LimitError, "factorial"),
        ("abs(a/Sum(2^-k, (k, 1, oo)))", InputError, "only be a factor"),
        ("Piecewise((a, Sum(2^-k, (k, 1, oo)) < 1), (x, True))", InputError, "only be a factor"),
        ("1/Sum(a^k)", InputError, "lo, hi"),
        ("k/Sum(a^k, (k, 1, 3))", InputError, "Undeclared"),
        (sp.Integral(a * x, x), InputError, "two ends"),
    ],
)
def test_a_sum_or_integral_without_a_value_is_refused(formula, error, message):
    with pytest.raises(error, match=message):
        Family(formula, {"x": "-oo..oo"}, {"a": PLUS})
