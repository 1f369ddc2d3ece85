import time
from decimal import Decimal
from fractions import Fraction

import numpy as np
import pytest
import sympy as sp
from flint import fmpq
from hypothesis import given, settings
from hypothesis import strategies as st

from snmlsym.errors import InputError, LimitError
from snmlsym.text import exact, read_declarations, read_sequence, read_set, write_set

x, n, theta = sp.symbols("x n theta")
tenth, half = sp.Rational(1, 10), sp.S.Half


@pytest.mark.parametrize(
    "obj",
    [0.1, "0.1", " 1 / 10", Fraction(1, 10), Decimal("1E-1"), fmpq(1, 10), sp.Float(0.1), sp.Float("0.1", 50)]
    + [np.float16(0.1), np.float32(0.1), np.float64(0.1), np.array(0.1, dtype=np.float32)],
)
def test_a_tenth_is_a_tenth(obj):
    assert exact(obj) == tenth


def test_other_values():
    assert [exact(obj) for obj in (np.uint8(200), np.True_, -np.inf, "0", "4/2")] == [200, 1, -sp.oo, 0, 2]
    assert exact("0.5") is half
    assert exact("4/2").is_Integer
    assert exact(sp.exp(-0.1 * x) < 0.5) == (sp.exp(-x / 10) < half)
    assert exact(sp.Interval(0.1, 1)) == sp.Interval(tenth, 1)


@settings(derandomize=True, deadline=None, database=None)
@given(st.floats(allow_nan=False, allow_infinity=False))
def test_a_float_is_its_decimal(value):
    assert exact(value) == exact(sp.Float(value)) == Fraction(repr(value))


@pytest.mark.parametrize("obj", [float("nan"), Decimal("NaN"), sp.nan, sp.zoo, 1j, None, [1], "x", "1/0", "print(1)"])
def test_not_a_number(obj):
    with pytest.raises(InputError):
        exact(obj)


def coin(value):
    return value in (0, 1)


def count(value):
    return value.is_Integer


@pytest.mark.parametrize(
    ("obj", "is_outcome", "expected"),
    [
        *[
            (obj, coin, (1, 0))
            for obj in ("1,0", " 1  0", "[1, 0]", "[1 0]", "(1, 0)", "10", "1, 0,", range(1, -1, -1))
        ],
        *[(obj, coin, ()) for obj in ("", " ", "[]", "()", [], np.array([]))],
        *[(obj, None, ((1, 2), (3, 4))) for obj in ("(1,2), (3,4)", "(1, 2) (3, 4)", "[[1, 2], [3, 4]]")],
        (np.array([[1, 2], [3, 4]]), None, ((1, 2), (3, 4))),
        ("(1, 2)", lambda value: isinstance(value, tuple), ((1, 2),)),
        ("10", count, (10,)),
        ("12", coin, (12,)),
        ("011", coin, (0, 1, 1)),
        ("001", coin, (0, 0, 1)),
        ("1/2 -0.1", None, (half, -tenth)),
        ("1 / 2, log(4, 2)", None, (half, 2)),
        ([x, 0.1, "1/2"], None, (x, tenth, half)),
        (np.array([0.1], dtype=np.float32), None, (tenth,)),
    ],
)
def test_sequences(obj, is_outcome, expected):
    assert read_sequence(obj, is_outcome) == expected


@pytest.mark.parametrize(
    "obj", [{0, 1}, {0: 1}, 1, None, x, np.int64(1), b"10", "1,,0", "1;0", "(1", [np.inf], [x < 1]]
)
def test_not_a_sequence(obj):
    with pytest.raises(InputError):
        read_sequence(obj)


def test_long_sequences():
    start = time.process_time()
    for obj in ("10" * 50_000, "1,0," * 50_000, np.tile([1, 0], 50_000)):
        assert read_sequence(obj, coin) == (sp.S.One, sp.S.Zero) * 50_000
    assert time.process_time() - start < 3
    with pytest.raises(LimitError):
        read_sequence(range(10**12))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("(0, oo)", sp.Interval.open(0, sp.oo)),
        ("(-oo, oo)", sp.S.Reals),
        ("(0, 1/2]", sp.Interval.Lopen(0, half)),
        ("[0, theta]", sp.Interval(0, theta)),
        ("{0, 1}", sp.FiniteSet(0, 1)),
        ("0..5", sp.Range(6)),
        ("0..oo", sp.Range(sp.oo)),
        ("-oo..oo", sp.Range(-sp.oo, sp.oo)),
        ("0..n", sp.Range(0, n + 1)),
        ("(-oo, -1] ∪ [1, oo)", sp.Interval(-sp.oo, -1) | sp.Interval(1, sp.oo)),
    ],
)
def test_sets_both_ways(text, expected):
    assert read_set(text, [n, theta]) == expected
    assert write_set(expected) == text


def test_named_sets():
    assert read_set("R") == read_set("ℝ") == read_set("[-∞, inf]") == sp.S.Reals
    assert read_set("(0,1)U(2,3)") == read_set("(0, 1) or (2, 3)") == read_set("(2,3) | (0,1)") != read_set("(0, 3)")
    assert [write_set(s) for s in (sp.S.Naturals, sp.S.Naturals0, sp.S.Integers)] == ["1..oo", "0..oo", "-oo..oo"]


@pytest.mark.parametrize(
    "text",
    [
        "5..4",
        "(1, 1)",
        "[2, 1]",
        "[n, n - 1]",
        "oo..oo",
        "{}",
        "0.5..3",
        "{oo}",
        "(0, 1",
        "N",
        "(0, 1) ∪",
        "{0} ∪ (0, 1)",
    ],
)
def test_not_a_set(text):
    with pytest.raises(InputError):
        read_set(text, [n])


def test_declarations():
    groups = read_declarations([["x in 0..n"], [], ["θ∈(0,n)", "n in{1, 2}"]])
    assert groups == [{x: sp.Range(n + 1)}, {}, {theta: sp.Interval.open(0, n), n: sp.FiniteSet(1, 2)}]
    for texts, cause in [(["θ in R", "theta in R"], "twice"), (["x"], "name in set"), (["x in (0, x)"], "itself")]:
        with pytest.raises(InputError, match=cause):
            read_declarations([texts])
