"""Long integers, on which SymPy is slow."""

import operator
from functools import partial
from typing import Any

import sympy as sp

_LONG_BITS = 2000
_SIGNS = {"negative": operator.lt, "nonnegative": operator.ge, "positive": operator.gt, "nonpositive": operator.le}


def is_long(expr: Any) -> bool:
    """Whether the expression holds a rational of over 600 digits.

    >>> is_long(sp.Symbol("x") / 10**1000), is_long(sp.Integer(10) ** 100)
    (True, False)
    """
    numbers = (node for node in sp.preorder_traversal(expr) if isinstance(node, sp.Rational))
    return any(max(abs(number.p), number.q).bit_length() > _LONG_BITS for number in numbers)


def _compared_with_zero(relation: Any, integer: sp.Integer) -> bool:
    return relation(integer.p, 0)


# To learn an integer's sign, SymPy tries the facts that imply it in a random order, and one of them is "prime". At
# 100,000 digits that test takes hours, in a call that no timeout can interrupt. These give the same answers at once.
for _sign, _relation in (_SIGNS | {"nonzero": operator.ne}).items():
    for _fact in (_sign, f"extended_{_sign}"):
        sp.Integer._prop_handler[_fact] = partial(_compared_with_zero, _relation)
