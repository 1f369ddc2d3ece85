"""What a family was given, and what follows from its density, in the user's own symbols."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import Any

import sympy as sp

from snmlsym.display import Shown
from snmlsym.errors import InputError, NormalizationError, UnableError
from snmlsym.logic import Ledger
from snmlsym.logic.parts import parts
from snmlsym.model import Form, Information, Likelihood, Model, Vector
from snmlsym.model.periods import endless, wound
from snmlsym.search.analysis import analysis, likelihood, missing, needs_parts
from snmlsym.search.coordinates import coordinates
from snmlsym.search.forms import hull
from snmlsym.search.tidying import shortest
from snmlsym.text import plain


class Derived(Shown):
    """With one parameter the derived quantities are expressions. With several they are tuples, or a matrix."""

    model: Model
    own_symbols: dict[sp.Symbol, sp.Symbol]
    name: str | None
    _view = "family"

    def __str__(self) -> str:
        return repr(self)  # one line; the page would have to derive everything first

    def _own(self, value: Any) -> Any:
        return self.model.in_outcomes(value).xreplace(self.own_symbols)

    def _sets(self, declarations: tuple[tuple[sp.Symbol, sp.Set], ...]) -> dict[sp.Symbol, sp.Set]:
        return {self._own(symbol): self._own(members) for symbol, members in declarations}

    def _vector(self, parts: Vector) -> Any:
        return self._own(parts[0]) if len(parts) == 1 else tuple(map(self._own, parts))

    @property
    def density(self) -> sp.Expr:
        return self._own(self.model.density)

    @property
    def support(self) -> dict[sp.Symbol, sp.Set]:
        return self._sets(self.model.declared_support)

    @property
    def parameters(self) -> dict[sp.Symbol, sp.Set]:
        return self._sets(self.model.parameters)

    @property
    def constants(self) -> dict[sp.Symbol, sp.Set]:
        return self._sets(self.model.constants)

    @property
    def atoms(self) -> dict[sp.Symbol, tuple[sp.Expr, ...]]:
        return {self._own(symbol): tuple(map(self._own, points)) for symbol, points in self.model.atoms}

    @property
    def where(self) -> sp.Basic:
        return self._own(self.model.where)

    def _established(self, fact: str, model: Model | None = None) -> Ledger:
        if needs_parts(model or self.model, fact):
            for part in parts(model or self.model):
                self._established(fact, part)  # which refuses a formula that is no density there
            raise UnableError(
                "No one formula covers the gaps in the set of a constant. "
                "Give it a value with family.at(...), or declare one interval for it."
            )
        ledger = analysis(model or self.model)
        if ledger.get(fact) is None:
            if reason := ledger.get({"form": "no_carrier", "information": "no_information"}.get(fact, "")):
                raise InputError(f"In this family {reason}." + " Give `Bayes` a prior." * (fact == "information"))
            raise UnableError(missing(ledger, fact))
        return ledger

    @contextmanager
    def _naming_trades(self) -> Iterator[None]:
        """A refusal that speaks of a traded parameter says what that stands for."""
        try:
            yield
        except UnableError as obstacle:
            trades = [step.inputs[1:3] for step in coordinates(wound(self.model))[0] if step.rule == "trade"]
            if not any(new.name in str(obstacle) for new, _ in trades):
                raise
            meanings = ", ".join(f"{plain(new)} = {plain(function)}" for new, function in trades)
            raise UnableError(f"{obstacle} Here {meanings}.") from None

    @cached_property
    def _likelihood(self) -> Likelihood:
        """In the parameters that serve best, which need not be the user's."""
        return likelihood(self._established("density", coordinates(wound(self.model))[1]))

    def _mixed(self, prior: sp.Expr | None) -> tuple[Likelihood, sp.Expr]:
        """A prior, where None is Jeffreys', and the likelihood in its parameters."""
        if prior is not None:
            return likelihood(self._established("density")), prior
        if theta := endless(self.model):
            raise NormalizationError(
                f"Jeffreys' posterior is never proper, since the density is periodic in {theta}. "
                "Give that parameter one period, or give `Bayes` a prior."
            )
        ledger = self._established("information", model := coordinates(self.model)[1])
        return likelihood(self._established("density", model)), model.sheets * ledger.get("information").jeffreys

    @property
    def _form(self) -> Form:
        self._established("density")
        if not self.model.supports:
            raise InputError("This family has no exponential form: its support or a kink moves with the parameter.")
        return self._established("form").get("form")

    @property
    def _information(self) -> Information:
        return self._established("information").get("information")

    @property
    def statistic(self) -> Any:
        """T in the exponential form h(x) exp(η(θ) · T(x) - A(θ))."""
        return self._vector(self._form.statistic)

    @property
    def natural_parameter(self) -> Any:
        """η in the exponential form."""
        return self._vector(self._form.natural)

    @property
    def cumulant(self) -> sp.Expr:
        """A in the exponential form, as a function of the family's own parameters."""
        return self._own(self._form.cumulant)

    @property
    def carrier(self) -> sp.Expr:
        """h in the exponential form."""
        return self._own(self._form.carrier)

    @property
    def mean(self) -> Any:
        """The expected statistic."""
        if self._information.mean is None:
            raise InputError("The mean of the statistic is derived for exponential families of full rank only.")
        return self._vector(self._information.mean)

    @property
    def fisher_information(self) -> Any:
        """The expected square of the score."""
        space = hull(self.model.spaces)
        rows = [[self._own(shortest(entry, space)) for entry in row] for row in self._information.fisher]
        return rows[0][0] if len(rows) == 1 else sp.ImmutableMatrix(rows)

    @cached_property
    def jeffreys_prior(self) -> sp.Expr:
        """The root of the determinant of the Fisher information, not normalized."""
        return self._own(self._information.jeffreys)
