"""Exact reasoning about real expressions on regions: normal forms, signs, limits, suprema and integrals."""

from snmlsym.exact.cuts import as_piecewise, cases, roots
from snmlsym.exact.forms import canonical, normal, resolved, truth
from snmlsym.exact.integrals import Method, Plan, integral, iterated, require
from snmlsym.exact.limits import limit, monotone_ends
from snmlsym.exact.maxima import supremum
from snmlsym.exact.regions import Region, Variable, is_infinite, remembered, symbols_of
from snmlsym.exact.signs import (
    NEGATIVE,
    NONNEGATIVE,
    NONPOSITIVE,
    POSITIVE,
    Unsettled,
    is_analytic,
    is_zero,
    positive,
    require_analytic,
    settled,
    sign,
)

__all__ = [
    "NEGATIVE",
    "NONNEGATIVE",
    "NONPOSITIVE",
    "POSITIVE",
    "Method",
    "Plan",
    "Region",
    "Unsettled",
    "Variable",
    "as_piecewise",
    "canonical",
    "cases",
    "integral",
    "is_analytic",
    "is_infinite",
    "is_zero",
    "iterated",
    "limit",
    "monotone_ends",
    "normal",
    "positive",
    "remembered",
    "require",
    "require_analytic",
    "resolved",
    "roots",
    "settled",
    "sign",
    "supremum",
    "symbols_of",
    "truth",
]
