"""The trusted core: derivations as data, the rules, and the checker that replays them."""

from snmlsym.logic import (
    coordinates,
    densities,
    drifts,
    edges,
    faces,
    hypotheses,
    irregular,
    members,
    mixtures,
    statements,
    structure,
    tails,
    witnesses,
)
from snmlsym.logic.checker import RULES, Ledger, Step, replay

__all__ = [
    "RULES",
    "Ledger",
    "Step",
    "coordinates",
    "densities",
    "drifts",
    "edges",
    "faces",
    "hypotheses",
    "irregular",
    "members",
    "mixtures",
    "replay",
    "statements",
    "structure",
    "tails",
    "witnesses",
]
