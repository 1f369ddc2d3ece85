"""A claim, and the result of checking it."""

import inspect
import time
import traceback
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, NoReturn

import sympy as sp

from snmlsym.budget import budget
from snmlsym.claims.relations import Finding, Statement
from snmlsym.claims.scope import Case, Scope, label, spelled
from snmlsym.claims.statements import STATUSES, of_verdict
from snmlsym.errors import InputError, SnmlsymError, UnableError
from snmlsym.exact import Region, Variable, symbols_of
from snmlsym.families.presumptions import presumptions
from snmlsym.model import inside
from snmlsym.text import long_integers, plain
from snmlsym.verification.verdicts import Status, Verdict

Outcome = Literal["passed", "failed", "undecided", "error"]
REGISTER = "__claims__"  # the name under which a module lists the claims that it defines
_MOST_LINES, _MOST_UNNAMED = 40, 3
_VALUE = sp.Dummy(real=True)
_Line = tuple[str, Finding, str]  # with the text before and after it


@dataclass(frozen=True)
class Result:
    """What became of a claim. `details` holds the computed values, the witness, or what went wrong."""

    name: str
    statement: str
    scope: str
    source: str
    expected: Status
    status: Status
    details: tuple[str, ...]
    seconds: float
    is_error: bool = False  # the claim could not be read or evaluated

    @property
    def outcome(self) -> Outcome:
        if self.status == "undecided":
            return "error" if self.is_error else "undecided"
        return "passed" if self.status == self.expected else "failed"

    @property
    def verdict(self) -> str:
        """The status, and how it stands to the one expected."""
        if self.outcome == "passed":
            return self.status + ", as expected" * (self.status != "proved")
        return f"FAILED: {self.status}, not {self.expected}" if self.outcome == "failed" else self.outcome.upper()

    def __str__(self) -> str:
        return "\n  ".join([f"{self.verdict}: {self.statement}", *self.notes])

    @property
    def notes(self) -> list[str]:
        return [f"scope: {self.scope}"] * bool(self.scope) + list(self.details)

    def __bool__(self) -> NoReturn:
        raise InputError('A result has four outcomes, not two. Compare it, as in result.outcome == "passed".')


@dataclass(frozen=True)
class Claim:
    """A statement for each case of a scope, with its source and the status that is expected."""

    function: Callable[..., Any] = field(repr=False)
    name: str
    statement: str
    scope: Scope
    source: str
    expected: Status

    def check(self, timeout: float | None = 60) -> Result:
        """Prove or refute it. After `timeout` seconds it is undecided."""
        progress, start, is_error = _Progress(self.scope), time.perf_counter(), False
        status: Status = "undecided"
        with budget(timeout) as clock, long_integers():
            try:
                status, details = progress.run(self.function)
            except UnableError as error:
                details = [progress.place + str(error)]
            except Exception as error:  # a mistake in one claim must not hide the results of the others
                details, is_error = [progress.place + described(error, self.function.__code__.co_filename)], True
        if clock.expired:
            status, details = "undecided", [f"{progress.place}the time budget of {timeout:g} s ran out"]
        scope = "; ".join(filter(None, [str(self.scope), progress.shared_scope])) or "this one case"
        seconds = time.perf_counter() - start
        return Result(
            self.name, self.statement, scope, self.source, self.expected, status, tuple(details), seconds, is_error
        )


def claim(function: Any = None, /, *, expect: Status = "proved", source: str = "", **scope: Any) -> Any:
    """Turn a function into a `Claim`. Its docstring is the statement in words, and each argument gets a range here.

    >>> from snmlsym.claims import AtMost
    >>> @claim(n="1..oo", expect="refuted")
    ... def squares(n):
    ...     "n^2 is at most 2^n."
    ...     return AtMost(n**2, 2**n)
    >>> print(squares.check())
    refuted, as expected: n^2 is at most 2^n.
      scope: every n in 1..oo
      smallest counterexample n = 3: 9 > 8
    """
    if expect not in set(STATUSES) - {"undecided"}:
        raise InputError('A claim expects "proved", "refuted" or "inapplicable".')
    ranges = Scope.read(scope)

    def declare(function: Any) -> Claim:
        if not inspect.isfunction(function):
            raise InputError("@claim goes above a function, whose docstring states the claim in words.")
        try:
            inspect.signature(function).bind(**scope)
        except TypeError:
            raise InputError(f"The arguments of {function.__name__} must be the variables that @claim names.") from None
        words, module = " ".join((function.__doc__ or function.__name__).split()), function.__globals__
        made = Claim(function, function.__name__, words, ranges, str(source or module.get("SOURCE", "")), expect)
        module.setdefault(REGISTER, []).append(made)
        return made

    return declare if function is None else declare(function)


class _Progress:
    """Goes through the cases, and knows where it is if it is interrupted."""

    def __init__(self, scope: Scope) -> None:
        self.scope, self.place = scope, ""
        self.shared_scope = ""  # what the findings add to the declared scope, if they all add the same

    def run(self, function: Callable[..., Any]) -> tuple[Status, list[str]]:
        listed, is_table = self.scope.listed, self.scope.is_table
        lines: list[_Line] = []
        scopes: set[str] = set()
        unsettled: dict[Status, str] = {}
        for case, region in self.scope.cases():
            where = spelled({name: case[name] for name in listed})
            self.place = f"at {where}: " * bool(where)
            found = []
            for part, finding in _within_presumptions(function, case, region):
                if finding.status == "refuted":
                    kind = "counterexample" if unsettled or is_table or region else "smallest counterexample"
                    self.shared_scope = finding.scope
                    return "refuted", [f"{kind} {where}: " * bool(where) + part + finding.detail()]
                if finding.status != "proved" and finding.status not in unsettled:
                    unsettled[finding.status] = self.place + part + finding.detail()
                scopes.add(finding.scope)
                found.append((part, finding))
            if is_table:  # a line for each case; of a range, only the last case is shown
                lines += _abridged(", ".join(label(case[name]) for name in listed) + ": ", found, 1)
            elif found:
                lines = _abridged(self.place, found, _MOST_UNNAMED)
        if not lines:
            raise InputError("The claim states nothing: its range is empty, or it returns an empty list.")
        self.shared_scope = scopes.pop() if len(scopes) == 1 else "what each line adds in brackets"
        if unsettled:
            status = max(unsettled, key="undecided".__eq__)
            return status, [unsettled[status]]
        shown = [
            before + finding.detail() + after + f" [{finding.scope}]" * bool(scopes and finding.scope)
            for before, finding, after in lines[:_MOST_LINES]
        ]
        return "proved", shown + [f"and {len(lines) - _MOST_LINES} more"] * (len(lines) > _MOST_LINES)


def _abridged(place: str, found: list[tuple[str, Finding]], most: int) -> list[_Line]:
    """Every finding that has a name, or else the first few."""
    kept = found if any(part for part, _ in found) else found[:most]
    rest = f" (and {len(found) - most} more)" * (len(kept) < len(found))
    return [(place + part, finding, rest * (index == most - 1)) for index, (part, finding) in enumerate(kept)]


def _within_presumptions(function: Callable[..., Any], case: Case, region: Region) -> Iterator[tuple[str, Finding]]:
    """The findings, once the claim's range is seen to lie within those on which its formulas were derived."""
    with presumptions() as presumed:
        findings = []
        for part, finding in _findings(function(**case), case, region, ""):
            findings.append((part, finding))
            if finding.status == "refuted":
                break
    for variable in dict.fromkeys(presumed):
        value, lo, hi, closed, _ = variable
        about_the_claim = symbols_of(value) and symbols_of(value) | variable.outer <= set(region.symbols)
        if about_the_claim and not inside([Variable(_VALUE, lo, hi, closed)], {_VALUE: value}, region):
            ends = "(["[closed[0]] + f"{plain(lo)}, {plain(hi)}" + ")]"[closed[1]]
            raise InputError(
                f"A formula in the claim holds for {plain(value)} in {ends} only. Narrow the claim's range."
            )
    return iter(findings)


def _findings(stated: Any, case: Case, region: Region, part: str) -> Iterator[tuple[str, Finding]]:
    if isinstance(stated, Statement):
        yield part, stated.decide(case, region)
    elif isinstance(stated, Verdict):
        yield part, of_verdict(stated)
    elif isinstance(stated, Mapping):
        for key, inner in stated.items():
            yield from _findings(inner, case, region, f"{part}{label(key)}: ")
    elif isinstance(stated, list | tuple | Iterator):
        for inner in stated:
            yield from _findings(inner, case, region, part)
    else:
        raise InputError(
            f"The claim returned a {type(stated).__name__}. Return Equal(a, b), Less(a, b), AtMost(a, b), a verdict "
            "or a list of them: Python's == and < are not proofs."
        )


def described(error: BaseException, filename: str) -> str:
    """The error in one line, with the place in the user's file where it arose."""
    lines = [frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == filename]
    text = str(error) if isinstance(error, SnmlsymError) else f"{type(error).__name__}: {error}"
    return text + (f" (line {lines[-1]})" if lines else "")
