"""Floats that end a search must be right or say nothing, and huge numbers must not stall one."""

import math

import pytest
import sympy as sp

from snmlsym import families, verify
from snmlsym.balls import JointTransform
from snmlsym.exact import Variable
from snmlsym.exact.floats import rough
from snmlsym.search.quadrature import AGREEMENT, rough_integral

x = sp.Symbol("x", real=True)


@pytest.mark.parametrize(
    ("integrand", "lo", "hi", "expected"),
    [
        (sp.exp(-((x - 2) ** 2)), -sp.oo, sp.oo, math.sqrt(math.pi)),
        (1 / (sp.sqrt(x) * (1 + x)), 0, sp.oo, math.pi),
        (sp.exp(x), -sp.oo, 1, math.e),
        (x**2 * (1 - x), 0, 1, 1 / 12),
        (x * sp.besselk(0, x), 0, sp.oo, 1),
    ],
)
def test_a_rough_integral_is_close(integrand, lo, hi, expected):
    assert rough_integral(integrand, Variable(x, sp.S(lo), sp.S(hi)), {}) == pytest.approx(expected, rel=AGREEMENT)


@pytest.mark.parametrize("integrand", [1 / (1 + x), sp.exp(-(10**6) * (x - 1) ** 2), sp.exp(-abs(x - 3)), sp.airyai(x)])
def test_a_rough_integral_that_diverges_or_is_not_resolved_has_no_value(integrand):
    assert math.isnan(rough_integral(integrand, Variable(x, sp.S.Zero, sp.oo), {}))


def test_a_prefix_far_out_is_refuted_and_shown_without_multiplying_out_its_powers():
    report = verify(families.geometric(), given=[10**9])
    assert [report[label].status for label in "abcdef"] == ["refuted"] * 6


def test_a_node_that_is_no_function_of_numbers_has_no_rough_value():
    family = sp.Lambda(x, (1, x, x**2)), 0, 1
    assert math.isnan(rough(JointTransform((), (1, 2), family), {}))
