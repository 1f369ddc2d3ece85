"""Search for verdicts on Theorem 3.3, within a time budget."""

import warnings
from collections.abc import Iterator
from contextlib import suppress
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
from snmlsym.logic.witnesses import Sample
from snmlsym.model import Model
from snmlsym.search.analysis import analysis, basics, extended, is_full, just, missing
from snmlsym.search.convolutions import convolutions
from snmlsym.search.coordinates import coordinates
from snmlsym.search.drifts import has_cheap_witnesses, is_vast, lacks_estimate, with_limits
from snmlsym.search.hypotheses import hypotheses
from snmlsym.search.points import constant_values
from snmlsym.search.proofs import PROOFS, joints, with_convolution, with_mixture
from snmlsym.search.trials import trials
from snmlsym.search.witnesses import search_digits, witnesses
from snmlsym.strategies import shtarkov
from snmlsym.strategies.inputs import divisor
from snmlsym.verification.verdicts import HYPOTHESES, STATEMENTS, Derivation, Report, Verdict, checked

MOST_GIVEN = 100_000
SHORTENING_SHARE = 0.1  # of the timeout, for replacing witnesses in the limit by short ones
_AGREED = "No proof was found. In {} trials, the sides agree to {} digits."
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
        search.found.get(
            label, Verdict(label, statement, "undecided", late or search.gaps.get(label, "no rule applied"))
        )
        for label, statement in (STATEMENTS | HYPOTHESES).items()
    )
    report = Report(family, search.given, tuple(verdicts))
    if report.agreement == "contradiction":
        warnings.warn("The verdicts contradict Theorem 3.3, whose hypotheses hold. Please report this.", stacklevel=2)
    return report


class _Search:
    def __init__(self, family: Family) -> None:
        self.family = family
        self.given: Sample | None = None
        self.found: dict[str, Verdict] = {}
        self.lengthy: set[str] = set()  # labels refuted by a limit, for which a short witness is worth a search
        self.provisional: set[str] = set()  # those of them that the search has yet to replace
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
            if ledger.get(label) and (label not in self.found or label in self.provisional):
                steps = ledger.leading_to(label, *["improper"] * (label in STATEMENTS and bool(ledger.get("mixture"))))
                self.found[label] = checked(label, Derivation(self.family, self.given, (*self.trades, *steps)))
                self.provisional.discard(label)

    @property
    def open(self) -> list[str]:
        return [label for label in STATEMENTS if label not in self.found or label in self.provisional]

    def ledgers(self) -> Iterator[Ledger]:
        self.trades, model = coordinates(self.family.model)
        if lacks_estimate(model):  # a limit takes a moment, and spares the search for a proof
            yield from self._limits(model)
            if self.given is not None or has_cheap_witnesses(model):
                self.lengthy = set(self.found)
        is_settled = not self.open and (is_vast(model) or not is_full(basics(model)))
        ledger = basics(model) if is_settled else analysis(model)  # there the Fisher information is slow, and idle
        ledger = extended(ledger, *(just(f"meaningless_{label}") for label in "cdf"))
        yield ledger
        if "a" not in self.found and with_mixture(model).get("mixture"):
            proofs = joints(with_convolution(model).with_prefix(self.given))
            yield extended(proofs, *map(just, PROOFS.values()))
        yield hypotheses(ledger)
        for values in dict.fromkeys(constant_values(model)):
            if self.open or (values and "maximal" not in self.found):
                with suppress(CheckError):
                    yield from self._refutations(analysis(model, values).with_prefix(self.given))
        yield from self._limits(model)

    def shortenings(self) -> Iterator[Ledger]:
        self.provisional, model = self.lengthy & STATEMENTS.keys(), coordinates(self.family.model)[1]
        for values in dict.fromkeys(constant_values(model)):
            if self.provisional:
                with suppress(CheckError):
                    yield from self._refutations(analysis(model, values).with_prefix(self.given))

    def _limits(self, model: Model) -> Iterator[Ledger]:
        for values in dict.fromkeys(constant_values(model)):
            if waiting := [label for label in STATEMENTS if label not in self.found]:
                with suppress(CheckError):
                    yield with_limits(basics(model, values).with_prefix(self.given), waiting)

    def _refutations(self, ledger: Ledger) -> Iterator[Ledger]:
        if ledger.get("constants"):
            yield hypotheses(ledger)
        if not self.open:
            return
        if not ledger.get("density"):
            self.gaps = dict.fromkeys(self.open, missing(ledger, "density"))
            return
        self.gaps = dict.fromkeys(self.open, _NO_PREFIX) | self.gaps
        if len(ledger.get("model").x) > 1:  # one integral over the statistic stands for several over the outcome
            ledger = extended(ledger, convolutions)
        with suppress(UnableError):
            options = trials(ledger, self.given)
            labels = sorted(self.open, key="df".__contains__) if options else []  # Jeffreys' marginals cost the most
            for digits in search_digits(ledger):
                agreed: dict[str, list[bool]] = {label: [] for label in labels}
                for label, ties in agreed.items():
                    yield extended(
                        ledger, partial(witnesses, statement=label, options=options, digits=digits, agreed=ties)
                    )
                    if ties:
                        self.gaps[label] = _AGREED.format(len(ties), digits)
                    elif self.gaps[label] == _NO_PREFIX:
                        self.gaps[label] = "No proof was found, and the sides could not be evaluated."
                labels = [label for label in labels if agreed[label] and label in self.open]
