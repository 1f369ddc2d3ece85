import gc
from collections import Counter

import mpmath
import pytest

from snmlsym import enclose
from snmlsym.families.translation import Translation
from snmlsym.search.coordinates import coordinates
from snmlsym.search.proofs import proofs

# The caches of many families add up to millions of objects, which each full collection would visit.
gc.set_threshold(50_000, 50, 100)


@pytest.hookimpl(tryfirst=True)  # before tests are deselected by their marks
def pytest_collection_modifyitems(items):
    seen = Counter()
    for item in items:
        if mark := item.get_closest_marker("slow_after"):
            seen[item.function] += 1
            if seen[item.function] > mark.args[0]:
                item.add_marker("slow")


@pytest.fixture(scope="session")
def initials():
    """The first letters of the statuses of (a) to (f)."""
    return lambda report: "".join(verdict.status[0] for verdict in report.values())


@pytest.fixture(scope="session")
def assert_close():
    def compare(value, expected):
        assert abs(mpmath.mpf(enclose(value, 15).mid().str(20, radius=False)) / expected - 1) < 1e-12

    return compare


@pytest.fixture(scope="session")
def proved():
    """The statements that `verify` would prove. It has no time limit, and spares the search for witnesses."""

    def labels(family, given=None):
        points = given and tuple(Translation(family, family.read(given)).points)
        ledger = proofs(coordinates(family.model)[1], points)
        return [label for label in "abcdef" if ledger.get(label)]

    return labels
