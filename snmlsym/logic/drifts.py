"""Rules that refute one of (a) to (f) in the limit of a long typical prefix, where no short witness can be enclosed.

The sides are those of `witnesses.py`. docs/limits.md derives the limit of their logarithmic ratio.
"""

import sympy as sp

from snmlsym.balls import compare
from snmlsym.errors import UnableError
from snmlsym.exact import require
from snmlsym.exact.growth import is_definable
from snmlsym.logic.checker import Conclusion, rule
from snmlsym.logic.envelopes import Envelope, admits
from snmlsym.logic.members import Member
from snmlsym.logic.tails import Charts, is_admissible
from snmlsym.logic.witnesses import (
    LENGTH,
    MOST_WITNESS_DIGITS,
    WITNESSES,
    Evidence,
    Limit,
    Sample,
    has_carrier,
    is_rounding,
)
from snmlsym.model import Form, Model, Point

_UNDEFINED, _INADMISSIBLE = "a strategy is not seen to be defined", "the prefix is not seen to be admissible"


def limit_of(statement: str, at: Member, one: sp.Expr, other: sp.Expr) -> tuple[sp.Expr, Limit]:
    """The limit of the scaled logarithmic ratio of a witness's sides, for two outcomes with these drifts."""
    n, side, uses_jeffreys = LENGTH, -1 if statement == "b" else 1, statement in "df"
    quarter, difference = sp.Rational(1, 4), -one if statement == "d" else side * (other - one)
    run = n ** (1 - quarter)
    if at.kind == "balanced":
        scale = sp.sqrt(n) if uses_jeffreys else (run**2 if statement == "e" else run) / 2
        return difference, Limit(at.parameter, scale, run)
    if at.kind != "border":
        return difference, Limit(at.parameter, n ** (1 + (at.kind == "full") + (not uses_jeffreys)))
    require(compare(one, sp.S.Zero) == -1 == compare(sp.S.Zero, other), "the outcomes do not lead out and in")
    if statement in "def":
        value, scale = (quarter, 1 / sp.log(n)) if uses_jeffreys else (2 * quarter, n)
    else:
        require((larger := compare(-one, other)) is not None, "the drifts could not be compared")
        value, scale = side * (1 - (other / one if larger == 1 else one / other)) / 2, n**quarter
    return value, Limit(at.parameter, scale, run, is_border=True)


def _require_tails(
    statement: str, model: Model, given: Sample | None, form: Form | None, charts: Charts | None, at: Member
) -> None:
    assert form is not None  # the member rests on it
    uses_jeffreys = statement in "df"
    require(charts is not None or (len(form.natural) == 1 and not uses_jeffreys), _UNDEFINED)
    is_plain = all(is_definable(sp.Tuple(*form.natural), space) for space in model.spaces)
    require(
        is_plain or (at.kind in ("full", "border") and not uses_jeffreys),
        "the family may return to a member again and again",
    )
    require(given is None or is_admissible(model, form, charts, given), _INADMISSIBLE)


def _require_envelope(
    statement: str, model: Model, given: Sample | None, form: Form | None, envelope: Envelope | None
) -> None:
    require(statement != "c" or has_carrier(model, form), "there is no carrier")
    if envelope is None or (statement in "df" and not envelope.is_proper):
        raise UnableError(_UNDEFINED)
    require(given is None or admits(model, envelope, given), _INADMISSIBLE)


def _refuted(statement: str) -> None:
    def check(
        model: Model,
        given: Sample | None,
        form: Form | None,
        at: Member,
        charts: Charts | None,
        envelope: Envelope | None,
        y: Point,
        z: Point,
        decimal: str,
        digits: int,
    ) -> Conclusion:
        require(0 < digits <= MOST_WITNESS_DIGITS, "the witness is too large")
        if at.kind == "smooth":
            _require_envelope(statement, model, given, form, envelope)
        else:
            _require_tails(statement, model, given, form, charts, at)
        value, limit = limit_of(statement, at, at.drift_at(model, y), at.drift_at(model, z))
        sequences = ((y,),) if statement == "d" else ((y,), (z,)) if statement in "ef" else ((y, z), (z, y))
        require(compare(value, sp.S.Zero, digits + 5) in (-1, 1), "the limit is not seen to differ from zero")
        require(is_rounding(decimal, value, digits), "the stated value is wrong")
        evidence = Evidence(WITNESSES[statement], given or (), sequences, (value, sp.S.Zero), (decimal, "0"), limit)
        return Conclusion("refuted", evidence=evidence)

    check.__name__ = f"limit_{statement}"
    rule(statement, "model given form? member tails? envelope?")(check)


for _statement in WITNESSES:
    _refuted(_statement)
