"""Python and NumPy values as exact SymPy values."""

import re
from collections.abc import Callable, Iterable, Mapping, Set
from decimal import Decimal
from functools import cache
from itertools import accumulate, islice
from numbers import Integral, Rational, Real
from typing import Any

import sympy as sp
from flint import fmpq, fmpz

from snmlsym.errors import InputError, LimitError
from snmlsym.text.abridged import released
from snmlsym.text.formula import Symbols, read_formula
from snmlsym.text.limits import MAX_DEPTH, MAX_OUTCOMES, check_digits, check_work
from snmlsym.text.moduli import with_real_moduli
from snmlsym.text.nodes import NUMBER, number
from snmlsym.text.tokens import quote


def exact(obj: Any) -> sp.Expr:
    """The exact value of a number or SymPy object. A float is the decimal that it prints as.

    >>> exact(0.1), exact("1/3"), exact(0.25 * sp.Symbol("x"))
    (1/10, 1/3, x/4)
    """
    if isinstance(obj, sp.Basic):
        if obj.has(sp.nan, sp.zoo):
            raise InputError("The value is undefined: it holds nan or a division by zero.")
        obj = released(obj)
        return obj.xreplace({value: _decimal(value) for value in obj.atoms(sp.Float)})
    if isinstance(obj, str):
        return number(obj) if NUMBER.fullmatch(obj) else read_formula(obj)
    if isinstance(obj, Integral | fmpz):
        return sp.Integer(int(obj))
    if isinstance(obj, Rational | fmpq):
        return sp.Rational(int(obj.numerator), int(obj.denominator))
    if isinstance(obj, Real | Decimal):
        if "nan" in (text := str(obj)).lower():
            raise InputError("nan is not a number. Remove or replace it.")
        return exact(text.lower())
    if getattr(obj, "shape", None) == ():  # a NumPy bool, or an array with no axis
        return exact(obj.item() if obj.dtype.kind != "f" else str(obj))
    raise InputError(f"Expected a real number or a SymPy expression, not {type(obj).__name__}.")


def _decimal(value: sp.Float) -> sp.Rational:
    # SymPy prints a double with 15 digits and Python with up to 17. Python's is the one that the user typed.
    check_digits(abs(value._mpf_[2]) / 4)
    return exact(float(value) if value._prec == 53 and sp.Float(float(value)) == value else str(value))


def read_expression(obj: Any, symbols: Symbols) -> sp.Expr:
    """A formula from text or from SymPy, under the same limits."""
    if isinstance(obj, str):
        return read_formula(obj, symbols)
    if isinstance(obj, sp.Basic):
        obj = bounded(with_real_moduli(obj) if obj.has(sp.I) else released(obj), {})
    return exact(obj)


def bounded(expr: sp.Basic, values: Mapping[sp.Symbol, sp.Expr], depth: int = 0) -> sp.Basic:
    """`expr.xreplace(values)`, refused beforehand if any part of it is past the limits on formulas."""
    if depth > 3 * MAX_DEPTH:  # a level of text is up to three levels of a tree
        raise LimitError("The formula is nested too deeply. Write it with fewer levels.")
    args = tuple(bounded(arg, values, depth + 1) for arg in expr.args)
    if isinstance(expr, sp.Mul | sp.Pow | sp.Function):
        check_work(type(expr), args)
    return values.get(expr, expr) if args == expr.args else expr.func(*args)


def read_sequence(obj: Any, is_outcome: Callable[[sp.Expr], bool] | None = None) -> tuple:
    """Exact outcomes, each an expression or a tuple of them.

    A bare run of digits is one number, unless `is_outcome` rejects that number and accepts each digit.

    >>> read_sequence("1/2, 3"), read_sequence("10", lambda x: x in (0, 1)), read_sequence([(1, 0.5)])
    ((1/2, 3), (1, 0), ((1, 1/2),))
    """
    if isinstance(obj, str):
        return _read_text(obj.strip(), is_outcome)
    if isinstance(obj, Set | Mapping | sp.Set):
        raise InputError(f"A {type(obj).__name__} has no order. Give the outcomes as a list.")
    if not _is_sequence(obj):
        raise InputError(f"Expected a sequence of outcomes, not {type(obj).__name__}. For one outcome x, write [x].")
    if len(items := list(islice(obj, MAX_OUTCOMES + 1))) > MAX_OUTCOMES:
        raise LimitError(f"The sequence has over {MAX_OUTCOMES:,} outcomes. Use a shorter one.")
    return tuple(tuple(map(_finite, item)) if _is_sequence(item) else _finite(item) for item in items)


def _is_sequence(obj: Any) -> bool:
    ordered = isinstance(obj, Iterable) and not isinstance(obj, str | bytes | Set | Mapping | sp.Set)
    return ordered and getattr(obj, "shape", None) != ()


def _finite(obj: Any) -> sp.Expr:
    value = exact(obj)
    if not value.is_Rational and (not isinstance(value, sp.Expr) or value.is_infinite):
        raise InputError("An outcome must be a finite number or a symbol.")
    return value


def _read_text(text: str, is_outcome: Callable[[sp.Expr], bool] | None) -> tuple:
    if is_outcome and re.fullmatch("[0-9]{2,}", text):
        digits = {digit: number(digit) for digit in set(text)}
        # Nobody writes the number eleven as 011, nor the sequence 0, 1 as the number 01.
        whole = text[0] != "0" and is_outcome(number(text))
        if not whole and all(map(is_outcome, digits.values())):
            return tuple(digits[digit] for digit in text)
    items = split_items(text)
    if len(items) == 1 and _is_enclosed(text):
        inner = split_items(text[1:-1])
        # (1, 2) is one vector outcome, unless its entries are outcomes themselves.
        vector = text[0] == "(" and len(inner) > 1 and inner[0][0] not in "([" and not _are_outcomes(inner, is_outcome)
        items = items if vector else inner
    return tuple(map(cache(_read_outcome), items))


def _are_outcomes(items: list[str], is_outcome: Callable[[sp.Expr], bool] | None) -> bool:
    return is_outcome is not None and all(is_outcome(_finite(item)) for item in set(items))


def _is_enclosed(text: str) -> bool:
    """Whether one pair of brackets holds the whole text, as it does not in (1)/(2)."""
    depths = accumulate(1 if bracket in "([" else -1 for bracket in re.findall(r"[][()]", text)[:-1])
    return text[0] + text[-1] in ("[]", "()") and all(depths)


def split_items(text: str) -> list[str]:
    """The parts between commas outside brackets or, with no such comma, between spaces."""
    for separator in (",", r"\s+"):
        items, depth, start = [], 0, 0
        for mark in re.finditer(rf"([([])|([])])|{separator}", text):
            depth += bool(mark[1]) - bool(mark[2])
            if depth == 0 and not mark.lastindex:
                items.append(text[start : mark.start()].strip())
                start = mark.end()
        if last := text[start:].strip():
            items.append(last)
        if separator == "," and start:
            if "" in items:
                raise InputError(f"Cannot read {quote(text)}. An outcome is missing before a comma.")
            return items
    return [item for item in items if item]


def _read_outcome(text: str) -> sp.Expr | tuple:
    if _is_enclosed(text) and len(parts := split_items(text[1:-1])) > 1:
        return tuple(map(_finite, parts))
    return _finite(text)
