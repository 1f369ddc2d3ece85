"""A refutation's evidence, in the user's terms."""

from dataclasses import dataclass

import sympy as sp

from snmlsym.balls import Drift, shielded, spelled_out
from snmlsym.counting.classes import Sample
from snmlsym.display import Shown, notation
from snmlsym.display.pages import Math, Prose
from snmlsym.display.templates import formula
from snmlsym.exact import Region
from snmlsym.families.family import outcome_of
from snmlsym.logic import Ledger
from snmlsym.logic.witnesses import LENGTH
from snmlsym.search.tidying import shortest

# What each kind of evidence compares. #0 and #1 are its sequences, @ brings in the prefix, and #3 and #4 are horizons.
_KINDS = {
    "two_orders": ("SNML probabilities of two orders of the same outcomes", "SNML(#0@)", "SNML(#1@)"),
    "snml_regrets": ("SNML regrets, which NML would make equal", "SNML regret(#0@)", "SNML regret(#1@)"),
    "jeffreys_regrets": (
        "Jeffreys regrets, which NML would make equal",
        "Jeffreys regret(#0@)",
        "Jeffreys regret(#1@)",
    ),
    "predictions": ("two predictions of the same outcomes", "SNML(#0@)", "Jeffreys(#0@)"),
    "two_horizons": (
        "NML odds between two sequences at two horizons, which one prior would make equal",
        "NML odds(#0 : #1@;~horizon~#3)",
        "NML odds(#0 : #1@;~horizon~#4)",
    ),
}
# For a limit: the logarithmic ratio of the two sides, times the scale #5.
_LIMITS = {
    "two_orders": "#5 log(SNML(#0 | x^n) / SNML(#1 | x^n))",
    "snml_regrets": "#5 (SNML regret(#0 | x^n) - SNML regret(#1 | x^n))",
    "jeffreys_regrets": "#5 (Jeffreys regret(#0 | x^n) - Jeffreys regret(#1 | x^n))",
    "predictions": "#5 log(SNML(#0 | x^n) / Jeffreys(#0 | x^n))",
    "two_horizons": "#5 log(NML odds(#0 : #1 | x^n;~horizon~#3) / NML odds(#0 : #1 | x^n;~horizon~#4))",
}


@dataclass(frozen=True, repr=False)
class Witness(Shown):
    """Two values that the statement would make equal, after `prefix` and for these values of the constants.

    If `typical` gives parameters, the prefix goes on with n draws from them, and the values are a limit and zero. Each
    outcome of the `sequences` then comes `repeats` times in a row. Unless those parameters lie on a border, almost any
    nearby will do.
    """

    quantity: str
    prefix: Sample
    sequences: tuple[Sample, ...]
    labels: tuple[str, str]
    values: tuple[sp.Expr, sp.Expr]
    decimals: tuple[str, str]
    constants: tuple[tuple[sp.Symbol, sp.Expr], ...] = ()
    typical: tuple[tuple[sp.Expr, sp.Expr], ...] = ()
    repeats: sp.Expr = sp.S.One
    is_border: bool = False
    _view = "witness"

    @property
    def summary(self) -> str:
        """Both values in one line."""
        return notation.contrast(self)

    def __str__(self) -> str:
        return str(self.summary)


def witness_of(ledger: Ledger, label: str, own: dict[sp.Symbol, sp.Symbol]) -> Witness:
    evidence = ledger.get(label).evidence
    quantity, *templates = _KINDS[evidence.kind]
    limit, model = evidence.limit, ledger.get("model")
    outcomes = [tuple(map(outcome_of, map(model.outcome_at, one))) for one in (*evidence.sequences, evidence.prefix)]
    fields = [notation.sample(one) for one in (outcomes[0], *outcomes[-2:])]
    horizon, repeats, names = sp.Integer(len(evidence.prefix) + len(evidence.sequences[0])), sp.S.One, {}
    if limit:
        names = notation.names_beside([own[x] for x, _ in model.declared_support], own.values())
        n = {LENGTH: sp.Symbol(names["n"].text)}
        horizon, scale, repeats = (part.xreplace(n) for part in (LENGTH + limit.repeats, limit.scale, limit.repeats))
        fields[:2] = [notation.repeated(one, repeats) for one in (outcomes[0], outcomes[-2])]
        quantity += ", in the limit"
        templates = [f"lim~{_LIMITS[evidence.kind]}", "the same if the statement held"]
    fields += map(Math.of, (horizon, horizon + 1, *([scale] if limit else [])))
    after = " | #2" * bool(evidence.prefix)
    left, right = (Prose(formula(name.replace("@", after), *fields, names=names)) for name in templates)
    values = tuple(shielded(spelled_out(_tidied(value)).xreplace(own)) for value in evidence.values)
    return Witness(
        quantity,
        outcomes[-1],
        tuple(outcomes[:-1]),
        (left, right),
        values,
        evidence.decimals,
        tuple((own[symbol], value) for symbol, value in ledger.get("constants") or ()),
        tuple(zip(_declared(ledger, own), limit.parameter, strict=True)) if limit else (),
        repeats,
        bool(limit and limit.is_border),
    )


def _tidied(value: sp.Expr) -> sp.Expr:
    if value.has(Drift):
        return value
    return sp.log(shortest(value.args[0], Region())) if isinstance(value, sp.log) else shortest(value, Region())


def _declared(ledger: Ledger, own: dict[sp.Symbol, sp.Symbol]) -> list[sp.Expr]:
    """The checker's parameters as functions of the user's."""
    theta = sp.Tuple(*ledger.get("model").theta)
    for rule, inputs in reversed(ledger.steps):
        if rule == "trade":
            theta = theta.xreplace({inputs[1]: inputs[2]})
        elif rule == "polar":
            (a, b), (radius, angle), _ = inputs
            theta = theta.xreplace({radius: sp.sqrt(a**2 + b**2), angle: sp.atan2(b, a)})
    return list(theta.xreplace(own))
