"""The trusted core: derivations as data, the rules, and the checker that replays them."""

from snmlsym.logic import (
    coordinates,
    densities,
    drifts,
    edges,
    faces,
    hypotheses,
    irregular,
    mixtures,
    names,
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
    "mixtures",
    "names",
    "replay",
    "statements",
    "structure",
    "tails",
    "witnesses",
]
