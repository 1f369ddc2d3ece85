"""Rigorous numbers: a result contains the true value, or there is an error."""

from . import carriers, drifts, gumbel, mixtures, peaks, rapid, spheres, tilts, waves  # noqa: F401  (they add rules)
from .enclosure import compare, decimal, enclose, sign_on_box
from .nodes import (
    BetaNormalizer,
    Between,
    Capped,
    CertifiedIntegral,
    CertifiedSum,
    CountConvolution,
    DensityConvolution,
    Drift,
    GumbelConvolution,
    LowerGamma,
    Normalizer,
    Peak,
    RapidSum,
    SphereNormalizer,
    TiltedMarginal,
    TiltedNormalizer,
    WalledNormalizer,
    ZetaDerivative,
    certified,
    has_nested_ranges,
    spelled_out,
    with_zeta_derivatives,
)
from .parts import highest_power
from .ranges import diverges, is_dear
from .working import precision

__all__ = [
    "BetaNormalizer",
    "Between",
    "Capped",
    "CertifiedIntegral",
    "CertifiedSum",
    "Normalizer",
    "CountConvolution",
    "DensityConvolution",
    "Drift",
    "GumbelConvolution",
    "LowerGamma",
    "Peak",
    "RapidSum",
    "SphereNormalizer",
    "TiltedMarginal",
    "TiltedNormalizer",
    "WalledNormalizer",
    "ZetaDerivative",
    "certified",
    "compare",
    "decimal",
    "diverges",
    "enclose",
    "has_nested_ranges",
    "highest_power",
    "is_dear",
    "precision",
    "sign_on_box",
    "spelled_out",
    "with_zeta_derivatives",
]
