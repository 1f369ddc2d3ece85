"""What the page of each kind of object says."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from typing import TYPE_CHECKING, Any

from snmlsym.budget import budget
from snmlsym.display import notation, templates
from snmlsym.display.pages import Equation, Math, Page, Prose, Table
from snmlsym.errors import SnmlsymError

if TYPE_CHECKING:
    from snmlsym.families import Family
    from snmlsym.verification import Derivation, Report, Verdict, Witness
    from snmlsym.verification.explanation import Line
    from snmlsym.verification.verdicts import Explained

AGREEMENTS = {
    "agree": "The six statements agree.",
    "undecided": "Whether the six statements agree as Theorem 3.3 demands is undecided.",
    "outside": "A hypothesis of Theorem 3.3 fails, so the six statements need not agree.",
    "uneven": "The parameters name some distributions more often than others, so the six statements need not agree.",
    "contradiction": "CONTRADICTION: the hypotheses of Theorem 3.3 hold, but the six statements disagree. "
    "Cite none of these verdicts, and please report this.",
}
_TONES = {"proved": "good", "refuted": "bad", "undecided": "open", "inapplicable": ""}
_DERIVED = {
    "statistic": ("statistic", "T"),
    "carrier": ("carrier", "h"),
    "natural_parameter": ("natural parameter", "η"),
    "cumulant": ("cumulant", "A"),
    "mean": ("mean statistic", "𝔼 T"),
    "fisher_information": ("Fisher information", "I"),
    "jeffreys_prior": ("Jeffreys prior", "w"),
}
_DERIVING_SECONDS = 10


def derived_quantities(family: Family) -> tuple[dict[str, Any], list[str]]:
    """What follows from the density within a few seconds, and why the rest does not."""
    found, gaps = {}, []
    with budget(_DERIVING_SECONDS) as clock:
        for name in _DERIVED:
            try:
                found[name] = getattr(family, name)
            except SnmlsymError as error:
                gaps.append(str(error).replace("`", ""))
    if clock.expired:
        gaps.append(f"Nothing more was derived within {_DERIVING_SECONDS} s.")
    return found, list(dict.fromkeys(gaps))


def _definition(family: Family, name: str = "family") -> list[tuple[str, str]]:
    rows = [
        (name, family.name or ""),
        ("density", Prose(notation.density(family))),
        ("outcome", notation.support(family)),
        ("parameter" + "s" * (len(family.parameters) > 1), notation.parameters(family)),
        ("constant" + "s" * (len(family.constants) > 1), notation.memberships(family.constants)),
    ]
    return [row for row in rows if row[1]]


def family(family: Family) -> Page:
    found, gaps = derived_quantities(family)
    rows, names = _definition(family), notation.names(family)
    for quantity, value in found.items():
        title, letter = _DERIVED[quantity]
        rows.append((title, Prose(notation.equals(templates.formula(letter, names=names), value))))
    assumed = ["Proofs may assume that the formula integrates to one."] * family.model.assume_density
    return [Table(rows), *gaps, *assumed]


def _title(verdict: Verdict) -> str:
    return f"({verdict.label}) {verdict.statement}" if len(verdict.label) == 1 else verdict.statement


def _status(verdict: Verdict) -> Prose:
    return Prose(verdict.status, tone=_TONES[verdict.status])


def _assumed(assumptions: Iterable[str]) -> list[Prose]:
    return [Prose(f"ASSUMED, not proved: {assumption}.", tone="open") for assumption in assumptions]


def report(report: Report, replayed: bool = False) -> Page:
    """With `replayed`, the report comes from a certificate, in which the family's name could be anything."""
    about = _definition(report.family, "label (unchecked)" if replayed else "family")
    if report.given is not None or replayed:
        every = "every admissible one of the least length; a witness names its own"
        about.append(("prefix", every if report.given is None else Prose(notation.sample(report.given)) or "empty"))
    page: list[Any] = [Table(about)]
    for verdicts, head in (
        (report.values(), ("statement", "verdict", "witness or key identity")),
        (report.hypotheses.values(), ("hypothesis", "verdict", "reason")),
    ):
        page.append(Table([(_title(entry), _status(entry), entry.reason) for entry in verdicts], head))
    proofs = [entry for entry in report.values() if entry.status == "proved"]
    page += [proof.derivation.legend for proof in proofs[:1] if proof.derivation]
    page += [Prose("The proofs hold for ", scope, ".") for scope in dict.fromkeys(proof.scope for proof in proofs)]
    page += _assumed(report.assumptions)
    uneven = report.agreement == "outside" and all(one.status != "refuted" for one in report.hypotheses.values())
    page.append(
        Prose(
            AGREEMENTS["uneven" if uneven else report.agreement],
            tone="alarm" if report.agreement == "contradiction" else "",
        )
    )
    if replayed:
        settled = sum(entry.status != "undecided" for entry in report.values())
        page.append(f"Every step of the certificate follows. It establishes {settled} of the 6 verdicts.")
    return page


def witness(witness: Witness) -> Page:
    rows = [
        (label, digits, Prose(notation.large(Math.of(value))) if notation.is_short(value, 200) else notation.TOO_LONG)
        for label, value, digits in zip(witness.labels, witness.values, witness.decimals, strict=True)
    ]
    lead = Prose(notation.capitalized(witness.quantity), notation.setting(witness), ":")
    return [lead, Table(rows, ("quantity", "decimal", "exact"))]


def verdict(verdict: Verdict) -> Page:
    heading = Prose(f"{_title(verdict)}: {verdict.status}", tone=_TONES[verdict.status] or "strong")
    evidence = [notation.sentence(verdict.reason)] if verdict.witness is None else witness(verdict.witness)
    scope = [Prose("The proof holds for ", verdict.scope, ".")] if verdict.scope else []
    return [heading, *evidence, *scope, *_assumed(verdict.derivation.assumptions if verdict.derivation else ())]


def _steps(lines: Sequence[Line], numbers: dict[str, int]) -> Iterator[str | Equation]:
    """Equations that `numbers` holds already are cited. The others are shown, and it takes them in."""
    if cited := sorted({numbers[line.text] for line in lines if line.text in numbers}):
        yield f"This uses {_citation(cited)}."
    for line in lines:
        if not line.text:
            yield notation.sentence(line.reason)
        elif line.text not in numbers:
            numbers[line.text] = len(numbers) + 1
            yield Equation(len(numbers), Math(line.text, line.latex), notation.capitalized(line.reason))


def _citation(numbers: Sequence[int]) -> str:
    """(1) to (9), (11), (12)."""
    runs = ([f"({number})" for _, number in run] for _, run in groupby(enumerate(numbers), lambda at: at[1] - at[0]))
    return ", ".join(f"{run[0]} to {run[-1]}" if len(run) > 2 else ", ".join(run) for run in runs)


def derivation(derivation: Derivation) -> Page:
    family = derivation.family
    return [
        Prose(notation.introduction(family), " ", notation.meaning_of_maximum(family)),
        *_steps(derivation.lines, {}),
    ]


def derivations(report: Report) -> Page:
    """All of a report's derivations, with each equation where it is first needed."""
    page: list[Any] = [notation.meaning_of_maximum(report.family)]
    numbers: dict[str, int] = {}
    for entry in report.values():
        page.append(Prose(f"{_title(entry)}: {entry.status}", tone="strong"))
        page += _steps(entry.derivation.lines, numbers) if entry.derivation else [notation.sentence(entry.reason)]
    return [block._replace(pinned=True) if isinstance(block, Equation) else block for block in page]


def explained(explained: Explained) -> Page:
    return [*report(explained.report), *derivations(explained.report)]
