"""Rigorous numbers: a result contains the true value, or there is an error."""

# These add rules.
from . import branches, carriers, contours, drifts, gumbel, joint, mixtures, peaks, rapid, spheres, tilts  # noqa: F401
from .enclosure import compare, decimal, enclose, in_floats, sign_on_box
from .named import (
    CountConvolution,
    DensityConvolution,
    ErfcRatio,
    GumbelConvolution,
    LowerGamma,
    UpperGamma,
    ZetaDerivative,
    with_zeta_derivatives,
)
from .nodes import (
    AtPeak,
    CertifiedIntegral,
    CertifiedSum,
    Peak,
    RapidSum,
    Summit,
    certified,
    has_nested_ranges,
    spelled_out,
)
from .parts import highest_power
from .ranges import diverges, is_dear
from .shields import for_users, shielded
from .summits import attained
from .vouched import (
    BetaNormalizer,
    Between,
    Capped,
    Drift,
    FourierNormalizer,
    JointTransform,
    LogTransform,
    Normalizer,
    SmoothDrift,
    SphereNormalizer,
    TiltedMarginal,
    TiltedNormalizer,
    Twice,
)
from .working import precision

__all__ = [
    "AtPeak",
    "BetaNormalizer",
    "Between",
    "Capped",
    "CertifiedIntegral",
    "CertifiedSum",
    "Normalizer",
    "CountConvolution",
    "DensityConvolution",
    "Drift",
    "ErfcRatio",
    "GumbelConvolution",
    "JointTransform",
    "LogTransform",
    "LowerGamma",
    "Peak",
    "RapidSum",
    "SmoothDrift",
    "SphereNormalizer",
    "Summit",
    "TiltedMarginal",
    "TiltedNormalizer",
    "Twice",
    "UpperGamma",
    "FourierNormalizer",
    "ZetaDerivative",
    "attained",
    "certified",
    "compare",
    "decimal",
    "diverges",
    "enclose",
    "for_users",
    "has_nested_ranges",
    "highest_power",
    "in_floats",
    "is_dear",
    "precision",
    "shielded",
    "sign_on_box",
    "spelled_out",
    "with_zeta_derivatives",
]
