"""Objects as data for JSON. Formulas and numbers are text that the readers take back."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import sympy as sp

from snmlsym.balls import decimal
from snmlsym.display.views import derived_quantities
from snmlsym.text import plain, write_set

if TYPE_CHECKING:
    from snmlsym.families import Family
    from snmlsym.verification import Derivation, Report, Verdict, Witness
    from snmlsym.verification.verdicts import Explained

Record = dict[str, Any]


def value(expr: sp.Expr, digits: int) -> Record:
    """The exact value, and certified digits unless it is infinite or holds a symbol."""
    return {"exact": plain(expr), "decimal": None if expr.free_symbols or expr is sp.oo else decimal(expr, digits)}


def outcomes(sample: Iterable[Any]) -> list[str]:
    sample = list(sample)
    texts = {outcome: plain(outcome) for outcome in set(sample)}
    return [texts[outcome] for outcome in sample]


def family(family: Family, derived: bool = False) -> Record:
    record: Record = {
        "name": family.name,
        "density": plain(family.density),
        **{
            group: {plain(symbol): write_set(members) for symbol, members in getattr(family, group).items()}
            for group in ("support", "parameters", "constants")
        },
        "atoms": {plain(symbol): outcomes(points) for symbol, points in family.atoms.items()},
        "where": None if family.where is sp.true else plain(family.where),
    }
    if derived:
        found, gaps = derived_quantities(family)
        record |= {"derived": {name: plain(quantity) for name, quantity in found.items()}, "not_derived": gaps}
    return record


def witness(witness: Witness) -> Record:
    return {
        "quantity": witness.quantity,
        "prefix": outcomes(witness.prefix),
        "sequences": list(map(outcomes, witness.sequences)),
        "constants": {plain(symbol): plain(number) for symbol, number in witness.constants},
        "typical": {plain(name): plain(number) for name, number in witness.typical},
        "repeats": plain(witness.repeats),
        "values": [
            {"label": str(label), "exact": plain(number), "decimal": digits}
            for label, number, digits in zip(witness.labels, witness.values, witness.decimals, strict=True)
        ],
    }


def verdict(verdict: Verdict) -> Record:
    return {
        "statement": verdict.statement,
        "status": verdict.status,
        "reason": str(verdict.reason),
        "scope": str(verdict.scope) or None,
        "witness": None if verdict.witness is None else witness(verdict.witness),
    }


def derivation(derivation: Derivation) -> Record:
    return {
        "lines": [
            {"rule": line.rule, "text": line.text, "latex": line.latex, "reason": str(line.reason)}
            for line in derivation.lines
        ]
    }


def report(report: Report) -> Record:
    return {
        "family": family(report.family),
        "given": None if report.given is None else outcomes(report.given),
        "statements": {label: verdict(entry) for label, entry in report.items()},
        "hypotheses": {label: verdict(entry) for label, entry in report.hypotheses.items()},
        "assumptions": list(report.assumptions),
        "agreement": report.agreement,
    }


def explained(explained: Explained) -> Record:
    return {entry.label: derivation(entry.derivation) for entry in explained.report.verdicts if entry.derivation}
