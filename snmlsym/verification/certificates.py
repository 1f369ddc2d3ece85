"""Reports as JSON files that can be checked again without any search."""

import json
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

import sympy as sp

from snmlsym.balls.quiet import unprompted
from snmlsym.budget import budget
from snmlsym.errors import CheckError, InputError, LimitError, UnableError
from snmlsym.exact.normalizers import as_normalizers
from snmlsym.families import Family
from snmlsym.logic import Step
from snmlsym.text import decode, encode, write_atomically
from snmlsym.verification.verdicts import HYPOTHESES, STATEMENTS, Derivation, Report, Verdict, checked

FORMAT = 1
MOST_BYTES = 50_000_000
_PARTS = ("density", "support", "parameters", "constants", "atoms", "where", "assume_density")


def write(report: Report, path: str | Path) -> None:
    def entry(verdict: Verdict) -> dict[str, Any]:
        steps = verdict.derivation.steps if verdict.derivation else ()
        return {
            "status": verdict.status,
            "derivation": [{"rule": rule, "inputs": list(map(encode, inputs))} for rule, inputs in steps],
        }

    model = report.family.model
    declared = replace(model, density=model.in_outcomes(model.density), support=model.declared_support)
    data = {
        "format": FORMAT,
        "family": {"name": report.family.name, **{part: encode(getattr(declared, part)) for part in _PARTS}},
        "given": encode(report.points and tuple(map(model.outcome_at, report.points))),
        "statements": {label: entry(report[label]) for label in STATEMENTS},
        "hypotheses": {label: entry(report[label]) for label in HYPOTHESES},
    }
    write_atomically(path, json.dumps(data, ensure_ascii=False) + "\n")


@unprompted()
def check(path: str | Path, timeout: float | None = 600) -> Report:
    """Replay a certificate, trusting nothing in it, and rebuild its report. A bad step is a `CheckError`."""
    if not isinstance(path, str | PathLike):
        raise InputError("`check` takes the path of a certificate file.")
    data = _loaded(Path(path))
    with budget(timeout):
        _require_keys(data, ("format", "family", "given", "statements", "hypotheses"), "the certificate")
        family = _family(data["family"])
        given = _prefix(family, _decoded(data["given"]))
        groups = (("statements", STATEMENTS), ("hypotheses", HYPOTHESES))
        for key, labels in groups:
            _require_keys(data[key], labels, key)
        verdicts = (
            _verdict(label, text, data[key][label], family, given)
            for key, labels in groups
            for label, text in labels.items()
        )
        return Report(family, given, tuple(verdicts))
    raise UnableError(f"The certificate was not checked within {timeout:g} s. Allow more time with a larger timeout.")


def _loaded(path: Path) -> Any:
    try:
        if path.stat().st_size > MOST_BYTES:
            raise LimitError(f"A certificate has at most {MOST_BYTES:,} bytes.")
        data = json.loads(path.read_bytes())
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None
    except LimitError:
        raise
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is not a certificate: it is not JSON ({error}).") from None
    version = data.get("format") if isinstance(data, dict) else None
    if type(version) is not int:
        raise InputError(f"{path} is not a certificate. `snmlsym verify --certificate FILE` writes one.")
    if version != FORMAT:
        raise InputError(f"{path} is not of format {FORMAT}, which this release reads. It may need a newer snmlsym.")
    return data


def _decoded(data: Any) -> Any:
    """The value, with sums and integrals that only ball arithmetic evaluates."""

    def certified(value: Any) -> Any:
        if isinstance(value, tuple):
            return tuple(map(certified, value))
        return as_normalizers(value) if isinstance(value, sp.Basic) else value

    return certified(decode(data))


def _require_keys(data: Any, keys: Any, what: str) -> None:
    if not isinstance(data, dict) or data.keys() != set(keys):
        raise CheckError(f"{what} must have exactly the entries {', '.join(keys)}")


def _is_table(data: Any, width: int) -> bool:
    return isinstance(data, tuple) and all(isinstance(row, tuple) and len(row) == width for row in data)


def _family(data: Any) -> Family:
    _require_keys(data, ("name", *_PARTS), "the family")
    parts: dict[str, Any] = {part: _decoded(data[part]) for part in _PARTS}
    tables = {part: parts[part] for part in ("support", "parameters", "constants", "atoms")}
    shaped = all(_is_table(table, 2) and len(dict(table)) == len(table) for table in tables.values())
    if not (shaped and isinstance(parts["density"], sp.Expr) and type(parts["assume_density"]) is bool):
        raise CheckError("the family is malformed")
    parts |= {part: dict(table) for part, table in tables.items()}
    family = Family(**parts, name=data["name"])
    vars(family)["own_symbols"] = {symbol: sp.Symbol(symbol.name) for symbol in family.own_symbols}
    return family


def _prefix(family: Family, given: Any) -> Any:
    if given is not None:
        numbers = _is_table(given, len(family.model.x)) and all(
            isinstance(v, sp.Expr) and v.is_number for point in given for v in point
        )
        given = tuple(map(family.model.point_of, given)) if numbers else given
        if not numbers or not all(family.model.contains(point, family.model.known) is not False for point in given):
            raise CheckError("the prefix is not a sequence of outcomes")
    return given


def _verdict(label: str, statement: str, data: Any, family: Family, given: Any) -> Verdict:
    _require_keys(data, ("status", "derivation"), f"the entry of {label}")
    if data["status"] == "undecided" and data["derivation"] == []:
        return Verdict(label, statement, "undecided", "the certificate makes no claim")
    if not isinstance(data["derivation"], list):
        raise CheckError(f"the derivation of {label} is not a list of steps")
    steps = []
    for step in data["derivation"]:
        _require_keys(step, ("rule", "inputs"), f"a step of {label}")
        if not isinstance(step["rule"], str) or not isinstance(step["inputs"], list):
            raise CheckError(f"a step of {label} is malformed")
        steps.append(Step(step["rule"], tuple(map(_decoded, step["inputs"]))))
    try:
        verdict = checked(label, Derivation(family, given, tuple(steps)))
    except CheckError as error:
        raise CheckError(f"({label}): {error}") from None
    if verdict.status != data["status"]:
        raise CheckError(f"({label}): the steps show that it is {verdict.status}, and the certificate says otherwise")
    return verdict
