"""Gaussian means on a circle or in a disc, against integrals over the outcome's own coordinates."""

import math

import numpy as np
import pytest

from snmlsym import SNML, Family, enclose, verify

PLANE, TURN = {"x": "R", "y": "R"}, "[0, 2*pi)"
# Each has its variance, its centre, and its least and greatest radius.
CASES = {
    "circle": (Family("exp(-((x - 1 - 2*cos(t))^2 + (y - 2*sin(t))^2)/6) / (6*pi)", PLANE, {"t": TURN}), 3, 1, 2, 2),
    "disc": (
        Family("exp(-((x - a)^2 + (y - b)^2)/2) / (2*pi)", PLANE, {"a": "R", "b": "R"}, where="a^2 + b^2 <= 1"),
        *(1, 0, 0, 1),
    ),
    "annulus": (
        Family("exp(-2*(x - r*sin(t))^2 - 2*(y - r*cos(t))^2) * 2/pi", PLANE, {"r": "[1, 3]", "t": TURN}),
        *(1 / 4, 0, 1, 3),
    ),
}


@pytest.mark.parametrize("name", CASES)
@pytest.mark.slow
def test_a_prediction_and_the_verdicts(name):
    family, variance, centre, least, most = CASES[name]

    def best(outcome):
        """The estimate is the nearest point to the mean of this outcome and 1 + 2i."""
        distance = abs((outcome + 1 + 2j) / 2 - centre)
        return np.exp(-(abs(outcome - 1 - 2j) ** 2 / 4 + (distance - np.clip(distance, least, most)) ** 2) / variance)

    axis = np.arange(-15, 15, 0.02) + 0.01
    expected = best(2 - 1j) / best(np.add.outer(axis, 1j * axis)).sum() / 0.02**2
    assert float(enclose(SNML(family).prob([(2, -1)], given=[(1, 2)]), 12)) == pytest.approx(expected, rel=1e-6)
    report = verify(family, timeout=None)
    assert {report[statement].status for statement in "abcdef"} == {"refuted"}


@pytest.mark.parametrize("side", ["[-1, 1]", "(-1, 1)"])
def test_a_box_around_the_disc_changes_nothing(side):
    """The nearest mean to (3, 4) is 4 away."""
    sets = {"x": "R", "y": "R"}, {"a": side, "b": side}
    disc = Family("exp(-((x - a)^2 + (y - b)^2)/2)/(2*pi)", *sets, where="a^2 + b^2 <= 1")
    assert float(disc.max_likelihood([(3, 4)])) == pytest.approx(math.exp(-8) / math.tau)
