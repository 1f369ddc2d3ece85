"""Rigorous numbers: a result contains the true value, or there is an error."""

from . import peaks  # noqa: F401  (it adds its rule)
from .enclosure import compare, decimal, enclose
from .nodes import CertifiedIntegral, CertifiedSum, Peak, ZetaDerivative, certified, with_zeta_derivatives
from .ranges import diverges, is_dear
from .working import precision

__all__ = [
    "CertifiedIntegral",
    "CertifiedSum",
    "Peak",
    "ZetaDerivative",
    "certified",
    "compare",
    "decimal",
    "diverges",
    "enclose",
    "is_dear",
    "precision",
    "with_zeta_derivatives",
]
