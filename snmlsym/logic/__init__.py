"""The trusted core: derivations as data, the rules, and the checker that replays them."""

from snmlsym.logic import (
    coordinates,
    densities,
    drifts,
    edges,
    envelopes,
    faces,
    hypotheses,
    irregular,
    members,
    mixtures,
    smooth,
    spans,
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
    "envelopes",
    "faces",
    "hypotheses",
    "irregular",
    "members",
    "mixtures",
    "replay",
    "smooth",
    "spans",
    "statements",
    "structure",
    "tails",
    "witnesses",
]
