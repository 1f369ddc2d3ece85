"""Search for verdicts on Theorem 3.3, within a time budget."""

import warnings
from collections.abc import Iterator
from contextlib import suppress
from copy import copy
from functools import partial
from operator import length_hint
from typing import Any

from snmlsym.balls.quiet import unprompted
from snmlsym.budget import budget
from snmlsym.errors import CheckError, InputError, LimitError, UnableError
from snmlsym.exact import symbols_of
from snmlsym.families import Family
from snmlsym.families.translation import Translation
from snmlsym.logic import Ledger, Step
from snmlsym.logic.parts import parts
from snmlsym.logic.witnesses import Sample, has_carrier
from snmlsym.model import Model
from snmlsym.search.analysis import (
    Constants,
    analysis,
    basics,
    extended,
    irregularities,
    is_full,
    just,
    missing,
    needs_parts,
)
from snmlsym.search.convolutions import convolutions
from snmlsym.search.coordinates import coordinates
from snmlsym.search.drifts import has_cheap_witnesses, is_vast, lacks_estimate, with_limits
from snmlsym.search.hypotheses import hypotheses
from snmlsym.search.points import constant_values
from snmlsym.search.proofs import proofs
from snmlsym.search.trials import trials
from snmlsym.search.witnesses import search_digits, witnesses
from snmlsym.strategies import shtarkov
from snmlsym.strategies.inputs import divisor
from snmlsym.text import plain, write_set
from snmlsym.verification.verdicts import HYPOTHESES, STATEMENTS, Derivation, Report, Verdict, checked

MOST_GIVEN = 100_000
MOST_PARTS = 4  # of a constant's set, after which a refutation ends the search
SHORTENING_SHARE = 0.1  # of the timeout, for replacing witnesses in the limit by short ones
_AGREED = "No proof was found. In {} trials, the sides agree to {} digits."
_DEGENERATE = " The Fisher information may vanish at some value of a constant. If so, leave that out of its set."
_NO_PREFIX = "No proof was found, and no prefix at which the strategies could be evaluated."


@unprompted()
def verify(family: Family, given: Any = None, timeout: float | None = 60) -> Report:
    """Prove or refute each of (a) to (f) of Theorem 3.3, and its hypotheses.

    Without `given`, the statements are about every admissible prefix of the least length. After `timeout` seconds the
    verdicts reached are kept, and the others are undecided. A tenth of it may go to finding shorter witnesses.

    >>> from snmlsym import families
    >>> verify(families.exponential())["d"].status, verify(families.bernoulli(), given=[1, 0])["a"].status
    ('proved', 'refuted')
    """
    if not isinstance(family, Family):
        advice = (
            "Call it first, as in families.bernoulli()."
            if callable(family)
            else "The theorems are about i.i.d. classes."
        )
        raise InputError(f"verify takes a Family, not a {type(family).__name__}. {advice}")
    search = _Search(family)
    with budget(timeout) as clock:
        search.read(given)
        for ledger in search.ledgers():
            search.keep(ledger)
        with budget(timeout and timeout * SHORTENING_SHARE):
            for ledger in search.shortenings():
                search.keep(ledger)
    if clock.expired and given is not None and search.given is None:
        search.given = tuple(Translation(family, family.read(given)).points)
    late = f"the time budget of {float(timeout or 0):g} s ran out" if clock.expired else ""
    verdicts = (
        (search.lengthy | search.found).get(
            label, Verdict(label, statement, "undecided", late or search.gaps.get(label, "no rule applied"))
        )
        for label, statement in (STATEMENTS | HYPOTHESES).items()
    )
    report = Report(family, search.given, tuple(verdicts))
    if report.agreement == "contradiction":
        warnings.warn("The verdicts contradict Theorem 3.3, whose hypotheses hold. Please report this.", stacklevel=2)
    return report


def _without_meaning(ledger: Ledger) -> Ledger:
    return extended(ledger, *(just(f"meaningless_{label}") for label in "cdf"), just("endless_d"), just("endless_f"))


class _Search:
    def __init__(self, family: Family, given: Sample | None = None) -> None:
        self.family, self.given = family, given
        self.found: dict[str, Verdict] = {}
        self.lengthy: dict[str, Verdict] = {}  # refuted by a limit, where a short witness is worth a search
        self.trades: tuple[Step, ...] = ()
        self.gaps: dict[str, str] = {}

    def read(self, given: Any) -> None:
        if given is None:
            return
        if not isinstance(given, str) and length_hint(given) > MOST_GIVEN:
            raise LimitError(f"A prefix for `verify` has at most {MOST_GIVEN:,} outcomes. Leave it out to cover all.")
        prefix = self.family.read(given)
        points = tuple(Translation(self.family, prefix).points)
        if any(symbols_of(value) for point in points for value in point):
            raise InputError("A prefix for `verify` holds numbers. Leave it out to cover every admissible prefix.")
        self.given = points
        with suppress(UnableError):  # a prefix after which SNML is proved not to normalize is bad input
            divisor(shtarkov(self.family, len(prefix) + 1, prefix), "The SNML normalizer", self.family, prefix)

    def keep(self, ledger: Ledger) -> None:
        """A verdict stands once its own steps have been replayed."""
        for label in STATEMENTS | HYPOTHESES:
            if ledger.get(label) and label not in self.found:
                steps = ledger.leading_to(label, *["improper"] * (label in STATEMENTS and bool(ledger.get("mixture"))))
                self.found[label] = checked(label, Derivation(self.family, self.given, (*self.trades, *steps)))

    @property
    def open(self) -> list[str]:
        return [label for label in STATEMENTS if label not in self.found]

    def ledgers(self) -> Iterator[Ledger]:
        if needs_parts(self.family.model):
            yield self._by_parts()
            return
        self.trades, model = coordinates(self.family.model)
        choices = list(dict.fromkeys(constant_values(model, self.given)))
        yield from self._first_limits(model, (), choices)
        yield _without_meaning(self._facts(model, ()))
        if "a" not in self.found:
            yield proofs(model, self.given)
        yield hypotheses(self._facts(model, ()))
        for values in choices:
            with suppress(CheckError):
                if values and (self.open or "maximal" not in self.found):
                    yield from self._first_limits(model, values, [values])
                    yield hypotheses(_without_meaning(self._facts(model, values)))
                yield from self._refutations(model, values)
        yield from self._limits(model, choices)

    def _by_parts(self) -> Ledger:
        ledger, searches = Ledger.about(self.family.model, self.given), []
        for model in parts(self.family.model):
            vars(family := copy(self.family))["model"] = model
            searches.append(search := _Search(family, self.given))
            try:
                for found in search.ledgers():
                    search.keep(found)
            except InputError as error:
                sets = ", ".join(f"{plain(symbol)} in {write_set(members)}" for symbol, members in model.constants)
                raise type(error)(f"For {sets}: {error}") from None
            self.gaps |= search.gaps
            if len(searches) >= MOST_PARTS and "a" in search.found and search.found["a"].status == "refuted":
                break
        for label in STATEMENTS | HYPOTHESES:
            verdicts = enumerate(search.found.get(label) for search in searches)
            reached = {(index, v.derivation.steps): v.status for index, v in verdicts if v is not None and v.derivation}
            for option in (*zip(sorted(reached, key=lambda part: reached[part] != "refuted")), reached):
                with suppress(CheckError):
                    ledger = ledger.after(f"parts_{label}", *option)
        return ledger

    def shortenings(self) -> Iterator[Ledger]:
        if not self.lengthy:
            return
        self.found = {label: verdict for label, verdict in self.found.items() if label not in self.lengthy}
        model = coordinates(self.family.model)[1]
        for values in dict.fromkeys(constant_values(model, self.given)):
            with suppress(CheckError):
                yield from self._refutations(model, values)

    def _facts(self, model: Model, values: Constants) -> Ledger:
        """After its limits, a family that is vast or not full does without its Fisher information, which is slow."""
        ledger = basics(model, values)
        own = ledger.get("model")
        is_idle = set(self.open) <= {"c"} and lacks_estimate(own) and (is_vast(own) or not is_full(ledger))
        return irregularities(ledger) if is_idle else analysis(model, values)

    def _first_limits(self, model: Model, values: Constants, choices: list[Constants]) -> Iterator[Ledger]:
        """Without a formula for the estimate, a limit takes a moment and spares the search for a proof."""
        if (waiting := set(self.open)) and lacks_estimate(own := basics(model, values).get("model")):
            yield from self._limits(model, choices)
            if self.given is not None or has_cheap_witnesses(own):
                self.lengthy |= {label: self.found[label] for label in waiting & self.found.keys()}

    def _limits(self, model: Model, choices: list[Constants]) -> Iterator[Ledger]:
        for values in choices:
            if waiting := self.open:
                with suppress(CheckError):
                    yield with_limits(basics(model, values).with_prefix(self.given), waiting)

    def _refutations(self, model: Model, values: Constants) -> Iterator[Ledger]:
        if not self.open:
            return
        ledger = analysis(model, values).with_prefix(self.given)
        if not ledger.get("density"):
            self.gaps = dict.fromkeys(self.open, missing(ledger, "density"))
            return
        lacking = {} if ledger.get("information") else dict.fromkeys("df", missing(ledger, "information"))
        lacking |= {} if has_carrier(ledger.get("model"), ledger.get("form")) else {"c": missing(ledger, "form")}
        self.gaps = dict.fromkeys(self.open, _NO_PREFIX) | self.gaps | lacking
        if lacking.keys() >= set(self.open):
            return
        if len(ledger.get("model").x) > 1:  # one integral over the statistic stands for several over the outcome
            ledger = extended(ledger, convolutions)
        with suppress(UnableError):
            options = trials(ledger, self.given)
            labels = [label for label in self.open if label not in lacking] if options else []
            labels.sort(key="df".__contains__)  # Jeffreys' marginals cost the most
            for digits in search_digits(ledger):
                agreed: dict[str, list[bool]] = {label: [] for label in labels}
                for label, ties in agreed.items():
                    yield extended(
                        ledger, partial(witnesses, statement=label, options=options, digits=digits, agreed=ties)
                    )
                    if ties:
                        is_special = values and ledger.get("information") and not analysis(model).get("information")
                        self.gaps[label] = _AGREED.format(len(ties), digits) + _DEGENERATE * bool(is_special)
                    elif self.gaps[label] == _NO_PREFIX:
                        self.gaps[label] = "No proof was found, and the sides could not be evaluated."
                labels = [label for label in labels if agreed[label] and label in self.open]
