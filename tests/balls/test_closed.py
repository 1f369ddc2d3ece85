"""Closed expressions, the interface, and independence from the caller's settings."""

import sys
import threading
from fractions import Fraction

import mpmath
import numpy as np
import pytest
import sympy as sp
from flint import arb, ctx
from hypothesis import given, settings
from hypothesis import strategies as st

from snmlsym.balls import ZetaDerivative, compare, decimal, enclose, precision
from snmlsym.errors import InputError, LimitError, UnableError

R = sp.Rational
x = sp.Symbol("x")

UNARY = """exp log sin cos tan cot sec csc sinc sinh cosh tanh coth sech csch asin acos atan acot asec acsc asinh acosh
atanh acoth asech acsch gamma loggamma factorial erf erfc erfi zeta LambertW Ei Abs sign floor ceiling frac""".split()  # noqa: SIM905
BINARY = """besseli besselj besselk bessely lowergamma uppergamma expint polylog beta binomial rf ff Max Min Pow
atan2""".split()  # noqa: SIM905
numbers = st.fractions(-6, 6, max_denominator=50).filter(lambda q: q.denominator > 1).map(R)


def check(expr):
    """Against SymPy's own evalf, which is mpmath: the digits agree, or neither finds a real number."""
    expected = expr.evalf(50)
    if expected.is_real:
        with precision(200):
            assert abs(enclose(expr) - arb(str(expected))) <= abs(arb(str(expected))) * 1e-29
    else:
        with pytest.raises((InputError, UnableError)):
            enclose(expr)


@pytest.mark.parametrize("name", UNARY)
@settings(derandomize=True, max_examples=6, deadline=None)
@given(numbers)
def test_functions_of_one_argument(name, z):
    check(getattr(sp, name)(z, evaluate=False))


@pytest.mark.parametrize("name", BINARY)
@settings(derandomize=True, max_examples=4, deadline=None)
@given(numbers, numbers)
def test_functions_of_two_arguments(name, a, z):
    check(getattr(sp, name)(abs(a) + R(1, 101), abs(z) / (7 if name == "polylog" else 1), evaluate=False))


@pytest.mark.parametrize(
    "expr",
    [
        sp.polygamma(2, R(1, 7)),
        sp.harmonic(sp.pi) + sp.harmonic(sp.E, 2),
        sp.zeta(R(5, 2), R(1, 3)),
        sp.hyper([R(1, 3), 2], [R(7, 2)], R(-5, 2)),
        sp.LambertW(R(-1, 5), -1),
        sp.CRootOf(x**5 - 4 * x + 1, 1),
        sp.Piecewise((sp.E, sp.Lt(sp.pi, R(22, 7), evaluate=False)), (2, True), evaluate=False),
        sp.EulerGamma + sp.Catalan * sp.GoldenRatio,
    ],
    ids=str,
)
def test_other_expressions(expr):
    check(expr)


def test_zeta_derivative():
    with mpmath.workdps(40):
        assert decimal(ZetaDerivative(2, R(3, 2)), 25) == mpmath.nstr(
            mpmath.zeta(1.5, derivative=2), 25, strip_zeros=False
        )


def test_cancellation_is_paid_for():
    assert decimal(sp.exp(R(1, 10**500)) - 1, 5) == "1.0000e-500"
    assert decimal(1 + sp.erf(-100 + sp.pi - sp.pi), 8) == decimal(sp.erfc(100), 8) == "6.4059614e-4346"
    assert decimal(sp.log(sp.erfc(10**7 * sp.sqrt(2), evaluate=False)), 20) == "-200000000000017.03703"


def test_zero_is_exact():
    assert enclose(sp.log(6) - sp.log(2) - sp.log(3)).is_zero()
    assert enclose(sp.Pow(0, 0, evaluate=False)) == 1


@pytest.mark.parametrize("number", [0.1, np.float32(0.1), np.float64(0.1), sp.Float(0.1), Fraction(1, 10)])
def test_a_float_is_the_decimal_it_prints_as(number):
    assert compare(number, R(1, 10)) == 0


def test_compare():
    assert compare(1, 1 + R(1, 10**200)) == -1
    assert compare(sp.pi + R(1, 10**40), sp.pi) == 1
    assert compare(sp.pi + sp.exp(-500), sp.pi) is None
    assert compare(sp.Integral(sp.exp(-x), (x, 0, sp.oo)), np.int64(1), digits=20) is None
    assert compare(sp.Sum(1 / x, (x, 1, 3)), R(11, 6)) == 0


@pytest.mark.parametrize(
    ("value", "digits", "text"),
    [
        (R(-2, 3), 3, "-0.667"),
        (1200, 8, "1200"),
        (1200, 2, "1.2e+3"),
        (1 - R(1, 10**9), 4, "1.000"),
        (R(1, 10**7), 4, "1e-7"),
        (sp.pi * 100, 3, "314"),
        (0, 3, "0"),
        (sp.Pow(9, 9**9, evaluate=False), 6, "4.28125e+369693099"),
    ],
    ids=lambda _: "",
)
def test_decimal(value, digits, text):
    assert decimal(value, digits) == text


def test_huge_rationals_leave_the_string_limit_alone():
    limit = sys.get_int_max_str_digits()
    assert decimal(R(10**100_000 + 1, 3), 6) == "3.33333e+99999"
    assert decimal(R(1, 3), 100_000) == "0." + "3" * 100_000
    assert sys.get_int_max_str_digits() == limit


@pytest.mark.parametrize(
    "value",
    [
        x,
        "1",
        sp.oo,
        sp.nan,
        sp.I,
        float("inf"),
        1j,
        sp.log(1 - sp.pi),
        sp.log(0, evaluate=False),
        sp.Pow(0, -1, evaluate=False),
    ],
    ids=lambda _: "",
)
def test_bad_values(value):
    with pytest.raises(InputError):
        enclose(value)


def test_limits_and_refusals():
    with pytest.raises(LimitError):
        enclose(sp.pi, 10**9)
    with pytest.raises(InputError):
        enclose(sp.pi, 0)
    with pytest.raises(UnableError):
        enclose(sp.Function("f")(1))
    with pytest.raises(UnableError):
        enclose(sp.Pow(9, sp.Pow(9, 9**9, evaluate=False), evaluate=False))
    deep = sp.pi
    for _ in range(5000):
        deep = sp.Basic.__new__(sp.sin, deep)
    with pytest.raises(LimitError):
        enclose(deep)


def test_the_callers_settings_do_not_matter_and_are_kept():
    before = ctx.prec, ctx.cap
    try:
        ctx.prec, ctx.cap = 10, 1
        with mpmath.workdps(2):
            assert decimal(sp.Integral(sp.erfc(x), (x, 0, sp.oo)) ** -2, 20) == "3.1415926535897932385"
        assert (ctx.prec, ctx.cap) == (10, 1)
    finally:
        ctx.prec, ctx.cap = before


def test_threads_do_not_disturb_each_other():
    results = {}

    def work(digits):
        results[digits] = decimal(sp.Integral(digits * sp.exp(-digits * x) / 3, (x, 0, sp.oo)), digits)

    threads = [threading.Thread(target=work, args=(digits,)) for digits in (5, 30, 60, 90)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert results == {digits: "0." + "3" * digits for digits in (5, 30, 60, 90)}


def test_an_interrupt_gets_through_and_leaves_no_trace():
    value, before, calls = sp.Integral(sp.exp(-(x**2) / 7), (x, 0, sp.oo)), ctx.prec, []

    def interrupt(frame, event, argument):
        if frame.f_code.co_name == "rule" and "rules" in frame.f_code.co_filename:
            calls.append(event)
            raise KeyboardInterrupt

    tracer = sys.gettrace()
    sys.settrace(interrupt)
    try:
        with pytest.raises(KeyboardInterrupt):
            enclose(value)
    finally:
        sys.settrace(tracer)
    results = []
    other = threading.Thread(target=lambda: results.append(decimal(value, 20)), daemon=True)
    other.start()
    other.join(20)
    assert calls and ctx.prec == before and results == [decimal(sp.sqrt(7 * sp.pi) / 2, 20)]


@pytest.mark.parametrize(
    "value", [sp.polylog(10**19, 0, evaluate=False), sp.Integral(sp.Derivative(sp.polylog(x, R(1, 2)), x), (x, 0, 1))]
)
def test_a_polylogarithm_that_is_out_of_reach_is_refused(value):
    with pytest.raises(UnableError):
        enclose(value)
