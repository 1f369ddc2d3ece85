import operator
import time

import pytest
import sympy as sp
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from snmlsym.errors import InputError, LimitError
from snmlsym.text import decode, encode, nodes, plain, read_condition, read_formula, read_name

SYMBOLS = sp.symbols("x y k theta a b p q r s v mu")
x, y, k, theta = SYMBOLS[:4]
seeded = settings(derandomize=True, deadline=None, database=None, max_examples=300)

DENSITIES = [
    "p**x*(1-p)**(1-x)",
    "binomial(3,x)*p**x*(1-p)**(3-x)",
    "exp(-mu)*mu**x/factorial(x)",
    "p*(1-p)**x",
    "exp(-x/theta)/theta",
    "exp(-x/theta)/sqrt(pi*theta*x)",
    "exp(-(x-mu)**2/2)/sqrt(2*pi)",
    "exp(-x**2/(2*v))/sqrt(2*pi*v)",
    "x/s**2*exp(-x**2/(2*s**2))",
    "a/x**(a+1)",
    "exp(-(x-mu)**2/(2*mu**2*x))/sqrt(2*pi*x**3)",
    "Piecewise((1, Eq(x,0)), (besseli(1,2*sqrt(x))/sqrt(x), True))*exp(-r*x-1/r)",
    "1/theta",
    "exp(-Abs(x-mu))/2",
    "exp(-(x-mu)**2/(2*v))/sqrt(2*pi*v)",
    "x**(k-1)*exp(-x/theta)/(gamma(k)*theta**k)",
    "exp(-(x-a)**2/2-(y-b-(x-a))**2/2)/(2*pi)",
    "Piecewise((p, Eq(x,0)), (q, Eq(x,1)), (1-p-q, True))",
    "Piecewise((1, Eq(y,0)), (sqrt(x/y)*besseli(1,2*sqrt(x*y)), True))*a*exp(-a*x-r*y-x/r)",
]


@pytest.mark.parametrize("text", DENSITIES)
def test_densities_read_as_sympy_reads_them(text):
    density = read_formula(text, SYMBOLS)
    assert density == sp.parse_expr(text)
    assert read_formula(plain(density), SYMBOLS) == density == decode(encode(density))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("  e ^ ( − x / θ )  ", sp.exp(-x / theta)),
        ("e^{-x} × ln(y) · π", sp.exp(-x) * sp.log(y) * sp.pi),
        ("-x^2", -(x**2)),
        ("2^-x^2", 2 ** -(x**2)),
        ("2^3^2", 512),
        ("x/y/k", x / (y * k)),
        ("y - (x + 1)*k", y - (x + 1) * k),
        ("x²y⁻¹", x**2 / y),
        ("0.1 + 1e-3 + .5 + 2.", sp.Rational(2601, 1000)),
        ("½x", x / 2),
        ("∞ + inf", sp.oo),
        ("2x", 2 * x),
        ("√(2πθ)", sp.sqrt(2 * sp.pi * theta)),
        ("2 pi (x + 1)", 2 * sp.pi * (x + 1)),
        ("θ^x (1-θ)^(1-x)", theta**x * (1 - theta) ** (1 - x)),
        ("2^x!", 2 ** sp.factorial(x)),
        ("θ|x - 1|", theta * abs(x - 1)),
        ("||x| - 1|", abs(abs(x) - 1)),
        (
            "arctan(x) + arsinh(x) + Gamma(k) + choose(k, x)",
            sp.atan(x) + sp.asinh(x) + sp.gamma(k) + sp.binomial(k, x),
        ),
        ("log2(8) + log(9, 3) + max(1, 2)", 7),
        (
            "Piecewise((1, 0 < x ≤ 1), (y, x != 3), (0, True))",
            sp.Piecewise((1, (x > 0) & (x <= 1)), (y, sp.Ne(x, 3)), (0, True)),
        ),
        ("exp(-1e12 x^2)", sp.exp(-(10**12) * x**2)),
        ("(x/2)^1.2345678", (x / 2) ** sp.Rational(12345678, 10**7)),
        pytest.param("1" + "0" * 5000, sp.Integer(10) ** 5000, id="long"),
    ],
)
def test_as_people_type_it(text, expected):
    assert read_formula(text, SYMBOLS) == expected


@pytest.mark.parametrize("name", ["lambda", "beta", "gamma", "E", "N", "S", "I", "e", "pi", "θ", "x_1"])
def test_a_declared_name_wins(name):
    symbol = sp.Symbol(name, positive=True)
    value = read_formula(f"{name}^2 * gamma({name}) + exp(1)", [symbol])
    assert value == symbol**2 * sp.gamma(symbol) + sp.E == read_formula(plain(value), {name: symbol})
    assert read_formula(f"{name}^x (1-{name})^(1-x)", [symbol, x]) == symbol**x * (1 - symbol) ** (1 - x)


def test_names():
    assert [read_name(name) for name in ("λ", "µ", "ϑ", "x₁", " σ2 ")] == ["lambda", "mu", "theta", "x_1", "sigma2"]
    for name in ("", "2x", "x y", "a$", "oo", "in"):
        with pytest.raises(InputError):
            read_name(name)
    with pytest.raises(InputError, match="Two different symbols"):
        read_formula("x", [x, sp.Symbol("x", positive=True)])


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        *[(text, "ambiguous") for text in ("1/2x", "1/2 (x)", "e^2x", "e^-θ x", "|2|x|-1|", "x²^3")],
        *[(text, "undefined") for text in ("1/0", "oo - oo", "0*(1/0)", "1/(1/0)", "gamma(0)", "sin(oo)")],
        *[(text, "not real") for text in ("sqrt(-1)", "(-8)^(1/3)", "log(-2)")],
        *[(text, "Expected") for text in ("", "x +", "(x", "2 3", "x!!", "x.real", "x < 1", "(1, 2)", "[x)")],
        ("sqr(x)", "mean 'sqrt'"),
        ("thetta", "mean 'theta'"),
        ("I", "Undeclared"),
        ("xy", r"x\*y"),
        ("x(1 - x)", "not a function"),
        ("sin x", "is a function"),
        ("beta(x, y, k)", "argument"),
        ("(x < 1) * 2", "Piecewise"),
        ("Piecewise((1, x))", "pairs"),
        ("1½", "mixed fraction"),
        ("xʸ", "power"),
        ("__import__('os')", "Unknown function"),
    ],
)
def test_errors_name_the_cause(text, cause):
    with pytest.raises(InputError, match=cause):
        read_formula(text, SYMBOLS)


@pytest.mark.parametrize(
    "text",
    [
        *("9**9**9", "(2x)^(10^12)", "2^(x + 10^12)", "sqrt(2)^(10^12)", "10^900000 * 10^900000"),
        *("exp(10^12 * log(2))", "e^(x*(10^12*log(2) + 1))", "exp(10^12 x)^(log(2)/x)", "1e999999999", "1e-999999999"),
        *("factorial(10**12)", "(10^12)!", "gamma(10^12 + 1/2)", "binomial(10^12, 10^6)", "binomial(pi, 1000)"),
        *("zeta(10^6)", "polygamma(0, 10^9)", "digamma(10^9)", "rf(x, 10^6)", "lowergamma(10^6, x)"),
        *("sqrt(10^5000 + 1)", "exp(log(10^5000 + 1)/2)", "18^0.999999997", "12^(1/997)*12^(1/991)*12^(1/983)"),
        *("floor(exp(exp(100)))", "exp(exp(exp(100)))", "sin(10^100000)"),
        *("(" * 5000 + "x" + ")" * 5000, "(" * 51 + "x" + ")" * 51, "-" * 5000 + "x", "not " * 2000 + "x", "x+" * 6000),
    ],
    ids=lambda text: text[:30],
)
def test_refuses_quickly(text):
    start = time.process_time()
    with pytest.raises(LimitError):
        read_formula(text, SYMBOLS)
    assert time.process_time() - start < 2


def test_work_that_no_estimate_foresees_is_cut_off(monkeypatch):
    monkeypatch.setattr(nodes, "MAX_SECONDS", 0.05)
    with pytest.raises(LimitError, match="seconds"):
        read_formula("re((x + y + k + 1)^1000)", SYMBOLS)


def test_conditions():
    both = sp.And(sp.Lt(0, x), x < y)
    for text in ("0 < x < y", "0<x and x<y", "0<x & x<y", "0<x, x<y", "(0 < x) & (x < y)"):
        assert read_condition(text, SYMBOLS) == both
    mixed = sp.Or(sp.Eq(x, 1), sp.And(y >= 2, x + y < 1))
    assert read_condition("x = 1 or not y < 2 and x + y < 1", SYMBOLS) == mixed
    assert read_condition(plain(mixed), SYMBOLS) == mixed
    for text in ("x", "x + 1", "x & y", "x < 1, y"):
        with pytest.raises(InputError, match="ondition"):
            read_condition(text, SYMBOLS)


def combine(parts):
    (left, a), (sign, operation), (right, b) = parts
    return f"({left}){sign}({right})", operation(a, b)


OPERATIONS = [
    ("+", operator.add),
    (" − ", operator.sub),
    ("*", operator.mul),
    ("", operator.mul),
    ("/", operator.truediv),
]
FORMULAS = st.recursive(
    st.sampled_from([("x", x), ("θ", theta), ("0.25", sp.Rational(1, 4)), ("3", sp.Integer(3)), ("π", sp.pi)]),
    lambda inner: (
        st.tuples(inner, st.sampled_from(OPERATIONS), inner).map(combine)
        | inner.map(lambda pair: (f"e^({pair[0]})", sp.exp(pair[1])))
        | inner.map(lambda pair: (f"-({pair[0]})²", -(pair[1] ** 2)))
    ),
    max_leaves=6,
)


@seeded
@given(FORMULAS)
def test_agrees_with_python_operators(pair):
    text, expected = pair
    try:
        value = read_formula(text, SYMBOLS)
    except InputError as error:
        assume(not isinstance(error, LimitError) and "undefined" not in str(error))
        raise
    assert value == expected == decode(encode(value))


PIECES = "x θ e pi oo 0 1 2 99 1e9 0.5 + - * / ^ ! | ( ( ) ) , < = & ² sqrt( log( gamma( zeta( Max( Piecewise(( True"


@settings(seeded, max_examples=1000)
@given(st.lists(st.sampled_from([*PIECES.split(), " "]), max_size=10).map("".join) | st.text(max_size=12))
def test_any_text_gives_a_formula_or_a_printable_error(text):
    try:
        assert read_formula(text, SYMBOLS).free_symbols <= set(SYMBOLS)
    except InputError as error:
        assert str(error).isprintable()


def test_hypergeometric_functions_go_by_their_usual_names():
    z = sp.Symbol("z")
    assert read_formula("hyp2f1(1, 1/2, 3, z) + hyp0f1(2, z)", [z]) == sp.hyper([1, sp.S.Half], [3], z) + sp.hyper(
        [], [2], z
    )
    for text in "hyp1f1(1, z)", "hyp1f1(1, z < 2, z)", "hyp1f1(1, 10^9, z)":
        with pytest.raises(InputError):
            read_formula(text, [z])
