"""The letters of a derivation, and the closed forms that it shows in terms of sums of the statistic."""

from collections.abc import Mapping
from contextlib import suppress
from functools import lru_cache
from typing import Any, NamedTuple

import sympy as sp

from snmlsym.display import notation, templates
from snmlsym.display.pages import Math, Prose
from snmlsym.errors import UnableError
from snmlsym.exact import Region, Variable
from snmlsym.families.sums import Sums, sums
from snmlsym.logic import Ledger
from snmlsym.logic.mixtures import Mixture
from snmlsym.model import Effort, Likelihood, fresh
from snmlsym.search.analysis import likelihood
from snmlsym.search.tidying import shortest


class Line(NamedTuple):
    """One equation, as text and as LaTeX, and why it holds; or, with no equation, a remark.

    `values` are the expressions in it, and `rule` names the step that it shows.
    """

    text: str
    latex: str
    reason: str
    values: tuple[sp.Expr, ...] = ()
    rule: str = ""


class Writer:
    """Fills templates (see `display.templates`), in which x is the outcome and θ the parameters."""

    def __init__(self, ledger: Ledger, own: dict[sp.Symbol, sp.Symbol]) -> None:
        self.ledger, self.model = ledger, ledger.get("model")
        self.own = own = {symbol: symbol for symbol in self.model.theta} | own  # a trade brings in new parameters
        self.letters = notation.letters(symbol.name for symbol in own.values())
        # The checker tells its lengths from the user's symbols by primes, and a reader gets another letter.
        self._renamed = own | {fresh(name, self.model.symbols): self.letters[name] for name in "tmns"}
        self.letters["x"] = own[self.model.x[0]] if notation.takes_an_index(self.model.x) else self.letters["z"]
        theta = [Math.of(own[symbol]) for symbol in self.model.theta]
        self._names = {name: Math.of(symbol) for name, symbol in self.letters.items()} | {
            "θ": notation.listed(own[symbol] for symbol in self.model.theta),
            "dθ": Math(
                " ".join(f"d{one.text}" if len(one.text) == 1 else f"d({one.text})" for one in theta),
                "".join(rf"\, d{one.latex}" for one in theta),
            ),
        }

    def line(self, template: str, reason: str, *values: Any) -> Line:
        """Both the equation and the reason may refer to the values."""
        shown = tuple(map(self._shown, values))
        formula = templates.formula(template, *map(_math, shown), names=self._names)
        return Line(*formula, self.words(reason, *values), shown)

    def definition(self, symbol: sp.Symbol, value: sp.Expr, reason: str) -> Line:
        """A line in the declared parameters, whose letters may mean something else after a trade."""
        shown = (symbol, value.xreplace(self.own))
        return Line(*templates.formula("#0 = #1", *map(Math.of, shown)), reason, shown)

    def words(self, template: str, *values: Any) -> Prose:
        return templates.prose(template, *(_math(self._shown(value)) for value in values), names=self._names)

    def _shown(self, value: Any) -> Any:
        """In the user's symbols, with (n - 1)! for Γ(n), and with a vector of one entry as that entry."""
        if isinstance(value, list):
            return list(map(self._shown, value))
        if isinstance(value, tuple):
            value = value[0] if len(value) == 1 else sp.Tuple(*value)
        value = value.xreplace(self._renamed)
        counts = {self.letters[name] for name in "tmn"}
        whole = (
            part
            for part in value.atoms(sp.gamma)
            if part.free_symbols <= counts and all(number.is_Integer for number in part.atoms(sp.Number))
        )
        return value.xreplace({part: sp.factorial(part.args[0] - 1) for part in whole})

    def over_outcome(self, body: str, outcome: str = "x") -> str:
        """A template for the integral of `body` against the base measure, which on a lattice is a sum."""
        lattice = self.model.is_lattice
        return f"Σ_{{{outcome}}} {body}" if lattice else f"∫ {body} d{outcome}"

    @property
    def prior(self) -> sp.Expr:
        return shortest(self.ledger.get("mixture").prior, self.model.space)

    @property
    def start(self) -> sp.Expr:
        """The length of the prefix for which joints are written out.

        With several statistics it stays a symbol, since fewer outcomes than statistics may not be admissible.
        """
        given, least = self.ledger.get("given"), self.ledger.get("mixture").least
        if given is None and len(self.ledger.get("form").statistic) > least:
            return self.letters["m"]
        return sp.Integer(least if given is None else len(given))

    @property
    def joint(self) -> sp.Expr | None:
        """The density that all three strategies give the outcomes after `start`, where M has a closed form."""
        return self.between(self.start)

    def between(self, start: sp.Expr) -> sp.Expr | None:
        return _between(likelihood(self.ledger), self.ledger.get("mixture"), start, tuple(self.letters.items()))

    def maximum(self) -> sp.Expr | None:
        """M of t outcomes."""
        found, t = likelihood(self.ledger), self.letters["t"]
        with suppress(UnableError):
            totals = sums(found, t, "S", self.model.known.plus(Variable.integers(t, sp.S.One, sp.oo)))
            peak = found.peak(totals.total, t, totals.region, Effort.BRANCHING)
            return _with_carriers(peak, found, sp.S.Zero, t, totals.region, self.letters).xreplace(
                _sum_names(found, totals, self.letters)
            )
        return None


def _math(value: Any) -> Math:
    return notation.listed(value) if isinstance(value, list) else Math.of(value)


@lru_cache(maxsize=32)  # several verdicts of a report show the same joint
def _between(
    found: Likelihood, mixture: Mixture, start: sp.Expr, named: tuple[tuple[str, sp.Symbol], ...]
) -> sp.Expr | None:
    """C(n) M(x^n) / (C(start) M(x^start))."""
    letters, least = dict(named), sp.Integer(mixture.least)
    m, n = letters["m"], letters["n"]
    lengths = [Variable.integers(m, least, sp.oo)] * (start == m) + [Variable.integers(n, least + 1, sp.oo)]
    with suppress(UnableError):
        past = sums(found, start, "P", found.model.known.plus(*lengths))
        whole = sums(found, n, "S", past.region)
        after, before = (
            mixture.at(one.length) * found.peak(one.total, one.length, whole.region, Effort.BRANCHING)
            for one in (whole, past)
        )
        names = _sum_names(found, past, letters) | _sum_names(found, whole, letters)
        return _with_carriers(after / before, found, start, n, whole.region, letters).xreplace(names)
    return None


def _sum_names(found: Likelihood, sums: Sums, letters: Mapping[str, sp.Symbol]) -> dict[sp.Symbol, sp.Expr]:
    """S_t for a sum, S_(t,j) for its entries, and the statistic itself for the sum of one outcome."""
    assert found.form is not None
    base = sp.IndexedBase(letters["S"].name)
    if len(sums.total) > 1:
        return {part: base[sums.length, index + 1] for index, part in enumerate(sums.total)}
    if sums.length == 1 and notation.takes_an_index(found.model.x):
        return {sums.total[0]: found.form.statistic[0].xreplace({x: sp.IndexedBase(x.name)[1] for x in found.model.x})}
    return {sums.total[0]: base[sums.length]}


def _with_carriers(
    value: sp.Expr, found: Likelihood, start: sp.Expr, end: sp.Expr, region: Region, letters: Mapping[str, sp.Symbol]
) -> sp.Expr:
    """The value, tidied, times the carriers of the outcomes after `start` up to `end`."""
    assert found.form is not None
    if not found.form.carrier.has(*found.model.x):
        return shortest(value * found.form.carrier ** (end - start), region)
    single, index = end - start == 1, letters["i"]
    term = sp.Function(letters["h"].name)(sp.IndexedBase(letters["x"].name)[end if single else index])
    return shortest(value, region) * (term if single else sp.Product(term, (index, start + 1, end)))
