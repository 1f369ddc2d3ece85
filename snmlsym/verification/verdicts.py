"""Verdicts and reports: what `verify` returns."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any, Literal, NoReturn

from snmlsym.counting.classes import Sample
from snmlsym.display import Shown
from snmlsym.display.pages import joined
from snmlsym.errors import CheckError, InputError
from snmlsym.exact import symbols_of
from snmlsym.families import Family
from snmlsym.families.family import outcome_of
from snmlsym.logic import Ledger, Step, replay
from snmlsym.model import Point
from snmlsym.text import plain
from snmlsym.verification.explanation import Explanation, Line
from snmlsym.verification.witnesses import Witness, witness_of

Status = Literal["proved", "refuted", "undecided", "inapplicable"]

STATEMENTS = {
    "a": "SNML is exchangeable",
    "b": "SNML = NML",
    "c": "SNML is sum-exchangeable and sum-compatible",
    "d": "SNML = Bayes with Jeffreys prior",
    "e": "NML = Bayes with some prior",
    "f": "NML = Bayes with Jeffreys prior",
}
HYPOTHESES = {
    "exponential": "The family is exponential",
    "full_rank": "It has full rank",
    "maximal": "Its natural parameter has the maximal range",
}


class _LabelError(InputError, KeyError):
    """A KeyError too, since a mapping's `in` and `get` wait for one."""

    __str__ = InputError.__str__  # a KeyError would put its message in quotes


@dataclass(frozen=True, repr=False)
class Derivation(Shown):
    """Steps that the checker has accepted, about a family and a prefix."""

    family: Family
    given: tuple[Point, ...] | None
    steps: tuple[Step, ...]
    _view = "derivation"

    def replay(self) -> Ledger:
        return replay(self.family.model, self.given, self.steps)

    @property
    def lines(self) -> tuple[Line, ...]:
        """The steps as a reader wants them: equations, each with its reason."""
        return tuple(line for part in self._parts for line in part.lines())

    @property
    def legend(self) -> str:
        """What the letters in a proof's key identity stand for."""
        proofs = (part for part in self._parts if part.ledger.get("mixture"))
        return joined(" ", (part.within_part("For ", part.legend()) for part in proofs))

    @property
    def _parts(self) -> list[Explanation]:
        return [Explanation(ledger, self.family) for ledger in self.replay().parts()]

    @property
    def assumptions(self) -> tuple[str, ...]:
        """What the steps take as given, at the user's word."""
        ledgers = self.replay().parts() if self.family.model.assume_density else []
        is_assumed = any(ledger.get("density") == "assumed" for ledger in ledgers)
        return ("the formula integrates to one",) * is_assumed


@dataclass(frozen=True, repr=False)
class Verdict(Shown):
    """The status of one statement. `scope` says what a proof covers; `reason` is its key identity, or what happened."""

    label: str
    statement: str
    status: Status
    reason: str = ""
    scope: str = ""
    derivation: Derivation | None = None
    witness: Witness | None = None
    _view = "verdict"

    def __bool__(self) -> NoReturn:
        raise InputError('A verdict has four values, not two. Compare its status, as in verdict.status == "proved".')


def checked(label: str, derivation: Derivation) -> Verdict:
    """The verdict that a derivation reaches when it is replayed from the family alone."""
    whole, statement = derivation.replay(), (STATEMENTS | HYPOTHESES)[label]
    if whole.get(label) is None:
        raise CheckError("the steps reach no verdict on it")
    verdicts = [_reached(label, statement, ledger, derivation) for ledger in whole.parts(label)]
    reason = joined("; ", (verdict.reason for verdict in verdicts))
    return replace(verdicts[0], reason=reason, scope=max(verdict.scope for verdict in verdicts))


def _reached(label: str, statement: str, ledger: Ledger, derivation: Derivation) -> Verdict:
    conclusion = ledger.get(label)
    if conclusion.evidence:
        witness = witness_of(ledger, label, derivation.family.own_symbols)
        return Verdict(label, statement, conclusion.status, witness.summary, "", derivation, witness)
    explanation, proved = Explanation(ledger, derivation.family), conclusion.status == "proved"
    reason = explanation.key_identity(label) if proved else conclusion.reason
    if values := ledger.get("constants"):
        reason = f"at {', '.join(f'{plain(symbol)} = {plain(value)}' for symbol, value in values)}, {reason}"
    return Verdict(
        label,
        statement,
        conclusion.status,
        explanation.within_part("for ", reason),
        explanation.covered() if proved and label in STATEMENTS else "",
        derivation,
    )


@dataclass(frozen=True, repr=False)
class Report(Shown, Mapping[str, Verdict]):
    """Verdicts on (a) to (f), by letter, and on the hypotheses of the theorem."""

    family: Family
    points: tuple[Point, ...] | None
    verdicts: tuple[Verdict, ...]
    _view = "report"

    def __getitem__(self, label: str) -> Verdict:
        verdicts = {verdict.label: verdict for verdict in self.verdicts}
        if not isinstance(label, str) or label not in verdicts:
            raise _LabelError(f"A report has no verdict {label!r}. Its labels are {', '.join(map(repr, verdicts))}.")
        return verdicts[label]

    def __iter__(self) -> Iterator[str]:
        return iter(STATEMENTS)

    def __len__(self) -> int:
        return len(STATEMENTS)

    @property
    def given(self) -> Sample | None:
        """The prefix, or None for every admissible prefix of the least length."""
        outcomes = map(self.family.model.outcome_at, self.points or ())
        return None if self.points is None else tuple(map(outcome_of, outcomes))

    @property
    def hypotheses(self) -> dict[str, Verdict]:
        return {label: self[label] for label in HYPOTHESES}

    @property
    def assumptions(self) -> tuple[str, ...]:
        """What the verdicts take as given, at the user's word."""
        derivations = (verdict.derivation for verdict in self.verdicts if verdict.derivation)
        return tuple(dict.fromkeys(assumption for one in derivations for assumption in one.assumptions))

    @property
    def agreement(self) -> Literal["agree", "undecided", "outside", "contradiction"]:
        """Whether the six statements agree, as Theorem 3.3 demands where its hypotheses hold."""
        statuses = {verdict.status for verdict in self.values()}
        hypotheses = {verdict.status for verdict in self.hypotheses.values()}
        if statuses in ({"proved"}, {"refuted"}):
            return "agree"
        derivations = (verdict.derivation for verdict in self.values() if verdict.derivation)
        models = (ledger.get("model") for derivation in derivations for ledger in derivation.replay().parts())
        if "refuted" in hypotheses or any(model.is_wound or symbols_of(model.sheets) for model in models):
            return "outside"
        return "contradiction" if hypotheses == {"proved"} and statuses >= {"proved", "refuted"} else "undecided"

    def explained(self) -> "Explained":
        """The report followed by its derivations, to show or to export with `.latex()`."""
        return Explained(self)

    def write_certificate(self, path: Any) -> None:
        """Save the family and every derivation as JSON, for `snmlsym check`."""
        from snmlsym.verification.certificates import write

        write(self, path)


@dataclass(frozen=True, repr=False)
class Explained(Shown):
    """A report with the derivations of (a) to (f), in which each equation appears once."""

    report: Report
    _view = "explained"
