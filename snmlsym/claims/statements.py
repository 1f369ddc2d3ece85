"""The other statements: published digits, divergence, implications, and the verdicts of `verify`."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import groupby, islice
from typing import Any, get_args

import sympy as sp
from flint import fmpq, fmpq_mat

from snmlsym.balls import diverges
from snmlsym.claims.counterexamples import points, require_values, truth_at
from snmlsym.claims.proving import Link
from snmlsym.claims.relations import AtMost, Equal, Finding, Statement, read_value, shown, translated
from snmlsym.claims.scope import Case, spelled
from snmlsym.errors import InputError
from snmlsym.exact import Region, Variable, is_analytic, normal, positive
from snmlsym.text import exact
from snmlsym.verification.verdicts import Report, Status, Verdict

STATUSES = get_args(Status)
_FEW, _MANY = 3, 200  # points tried


@dataclass(frozen=True, repr=False)
class Rounds(Statement):
    """The value is within half a unit of the last digit of a published figure, such as "0.0930"."""

    value: Any
    figure: str

    def decide(self, case: Case, region: Region) -> Finding:
        if not (isinstance(self.figure, str) and re.fullmatch(r"-?\d+(\.\d+)?", self.figure)):
            raise InputError('Give the published figure as text, such as "0.0930", so that its last digit is known.')
        value, middle = read_value(self.value), exact(self.figure)
        half = sp.Rational(1, 2 * 10 ** len(self.figure.partition(".")[2]))
        finding = AtMost(middle - half, value, middle + half).decide(case, region)
        digits = max(8, len(self.figure))
        return finding._replace(detail=lambda: f"computed {shown(value, digits)}, published {self.figure}")


@dataclass(frozen=True, repr=False)
class Diverges(Statement):
    """A normalizer, sum or integral is +oo."""

    value: Any

    def decide(self, case: Case, region: Region) -> Finding:
        (value,), region, scope, doubtful = translated([read_value(self.value)], case, region)
        if not doubtful and (value is sp.oo or (diverges(value) and _has_positive_terms(value))):
            return Finding("proved", lambda: "it is oo", scope)
        for point in islice(points(region), _FEW):
            require_values(doubtful, point)
            if truth_at(Link(value, "<", sp.oo), point):
                place = f" at {spelled(point)}" * bool(point)
                return Finding("refuted", f"it is {shown(value.xreplace(point))}{place}".__str__, scope)
        return Finding("undecided", lambda: "it was proved neither +oo nor finite", scope)


def _has_positive_terms(node: sp.Expr) -> bool:
    index, lo, hi = node.limits[0]
    forward = len(node.limits) == 1 and positive(hi - lo, Region())
    return forward and positive(node.function, Region([Variable(index, lo, hi)]))


@dataclass(frozen=True, repr=False)
class Implies(Statement):
    """Wherever the `Equal` premises all hold, so do the `Equal` conclusions. Every side must be positive.

    It is proved when the logarithm of each conclusion is a rational combination of those of the premises.
    """

    premises: Iterable[Equal]
    conclusions: Iterable[Equal]

    def decide(self, case: Case, region: Region) -> Finding:
        groups = [[group] if isinstance(group, Equal) else list(group) for group in (self.premises, self.conclusions)]
        if not groups[1] or not all(isinstance(one, Equal) for group in groups for one in group):
            raise InputError("Implies takes a list of Equal premises and a list of one or more Equal conclusions.")
        sides = list(dict.fromkeys(side for group in groups for one in group for side in one.sides))
        inner, region, scope, doubtful = translated(sides, case, region)
        own = dict(zip(sides, inner, strict=True))
        premises, conclusions = (
            [link for one in group for link in one.links([own[side] for side in one.sides])] for group in groups
        )
        if not doubtful and all(is_analytic(side, region) and positive(side, region) for side in inner):
            rank = _rank(premises, region)
            if _rank(premises + conclusions, region) == rank:
                text = f"{len(conclusions)} equations follow from {len(premises)}, of which {rank} are independent"
                return Finding("proved", lambda: text, scope)
        for point in islice(points(region), _MANY):
            require_values(doubtful, point)
            if all(truth_at(link, point) for link in premises) and False in (truth_at(c, point) for c in conclusions):
                witness = f"the premises hold and a conclusion fails at {spelled(point)}"
                return Finding("refuted", witness.__str__, scope)
        return Finding("undecided", lambda: "the conclusions are not products of powers of the premises", scope)


def _rank(links: list[Link], region: Region) -> int:
    """The rank over the rationals of the expressions log(left / right), as combinations of their distinct terms."""
    rows = []
    for link in links:
        left, right = (normal(sp.log(side, evaluate=False), region) for side in link.sides)
        rows.append((left - right).as_coefficients_dict())
    terms = list({term for row in rows for term in row})
    entries = [fmpq(*map(int, sp.Rational(row.get(term, 0)).as_numer_denom())) for row in rows for term in terms]
    return fmpq_mat(len(rows), len(terms), entries).rank()


@dataclass(frozen=True, init=False)
class Verdicts(Statement):
    """In a report of `verify`, each of (a) to (f) has `status`, if that is given, and each verdict named has its own.

    >>> from snmlsym import families, verify
    >>> Verdicts(verify(families.poisson()), "refuted", maximal="proved").decide({}, Region()).status
    'proved'
    """

    report: Report
    expected: dict[str, str]

    def __init__(self, report: Report, status: str | None = None, **named: str) -> None:
        if not isinstance(report, Report):
            raise InputError("Verdicts takes the report that `verify` returns, and then a status.")
        expected, labels = (dict.fromkeys(report, status) if status else {}) | named, [*report, *report.hypotheses]
        if not (expected and set(expected) <= set(labels) and set(expected.values()) <= set(STATUSES) - {"undecided"}):
            raise InputError(f"A report has verdicts on {', '.join(labels)}: each proved, refuted or inapplicable.")
        vars(self).update(report=report, expected=expected)

    def decide(self, case: Case, region: Region) -> Finding:
        verdicts = [self.report[label] for label in self.expected]
        if wrong := [verdict for verdict in verdicts if verdict.status != self.expected[verdict.label]]:
            first = min(wrong, key=lambda verdict: verdict.status == "undecided")
            status: Status = "undecided" if first.status == "undecided" else "refuted"
            return Finding(status, lambda: f"({first.label}) is {first.status}: {first.reason}")
        ordered = sorted(verdicts, key=lambda verdict: (len(verdict.label) > 1, verdict.status))
        groups = groupby(ordered, lambda verdict: (len(verdict.label) > 1, verdict.status))
        text = "; ".join(f"{', '.join(one.label for one in group)} {status}" for (_, status), group in groups)
        return Finding("proved", lambda: text + _assuming(verdicts), max(verdict.scope for verdict in verdicts))


def _assuming(verdicts: list[Verdict]) -> str:
    is_assumed = any(verdict.derivation and verdict.derivation.assumptions for verdict in verdicts)
    return "; assuming that the formula integrates to one" * is_assumed


def of_verdict(verdict: Verdict) -> Finding:
    return Finding(verdict.status, lambda: verdict.reason + _assuming([verdict]), verdict.scope)
