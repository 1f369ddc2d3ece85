"""The checker: it replays a derivation step by step, and searches for nothing."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from types import MappingProxyType
from typing import Any, NamedTuple

import sympy as sp

from snmlsym.errors import CheckError, SnmlsymError
from snmlsym.exact import require, symbols_of
from snmlsym.model import Model, Point


class Step(NamedTuple):
    """A rule's name, and the inputs that it checks."""

    rule: str
    inputs: tuple[Any, ...] = ()


class Conclusion(NamedTuple):
    """The fact that ends a derivation."""

    status: str
    reason: str = ""
    evidence: Any = None
    parts: tuple["Ledger", ...] = ()  # that reach it, each for a part of a constant's set


PROVED = Conclusion("proved")


class Rule(NamedTuple):
    check: Callable[..., Any]  # takes the facts it needs, then the step's inputs, and returns the fact it gives
    gives: str
    needs: tuple[str, ...]  # a name that ends in "?" may be missing, and is then None


RULES: dict[str, Rule] = {}


def rule(gives: str, needs: str) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    """Register a function as the rule of its own name."""

    def register(check: Callable[..., Any]) -> Callable[..., Any]:
        RULES[check.__name__] = Rule(lru_cache(maxsize=256)(check), gives, tuple(needs.split()))
        return check

    return register


@dataclass(frozen=True)
class Ledger:
    """The facts established so far about a family and a prefix (None for all shortest ones), with their steps."""

    facts: Mapping[str, Any]
    steps: tuple[Step, ...] = field(default=())

    @classmethod
    def about(cls, model: Model, given: tuple[Point, ...] | None = None) -> "Ledger":
        return cls(MappingProxyType({"model": model, "given": given}))

    def with_prefix(self, given: tuple[Point, ...] | None) -> "Ledger":
        """The same facts about the family, for claims after this prefix. Only `replay` makes a verdict stand."""
        return Ledger(MappingProxyType({**self.facts, "given": given}), self.steps)

    def get(self, fact: str) -> Any:
        return self.facts.get(fact)

    def after(self, name: str, *inputs: Any) -> "Ledger":
        """The ledger with one more step, or `CheckError` if the step does not follow."""
        if name not in RULES:
            raise CheckError(f"there is no rule {name!r}")
        check, gives, needs = RULES[name]
        if missing := [need for need in needs if need[-1] != "?" and need not in self.facts]:
            raise CheckError(f"step {name!r} needs a fact that no earlier step gives: {missing[0]}")
        if gives in self.facts and (gives != "model" or self.facts.keys() - {"model", "given"}):
            raise CheckError(f"step {name!r} gives a fact that is already there: {gives}")
        try:
            fact = check(*(self.facts.get(need.rstrip("?")) for need in needs), *inputs)
        except (
            SnmlsymError,
            ArithmeticError,
            AttributeError,
            LookupError,
            RecursionError,
            TypeError,
            ValueError,
        ) as error:
            # Inputs of the wrong shape end here too, since a step may come from a file.
            raise CheckError(f"step {name!r} does not follow: {error}") from error
        if "constants" in self.facts and getattr(fact, "status", None) == "proved":
            raise CheckError(f"step {name!r} is about some values of the constants only, so it proves nothing")
        if gives in ("d", "f") and self.facts["model"].is_wound and fact.status != "inapplicable":
            raise CheckError(f"step {name!r} is about one period only, where Jeffreys' prior has all of them")
        extra = {"constants": inputs[0]} if name == "constants" else {}
        return Ledger(MappingProxyType({**self.facts, gives: fact, **extra}), (*self.steps, Step(name, inputs)))

    def parts(self, *facts: str) -> list["Ledger"]:
        """This ledger, or those of a constant's parts if it reaches these facts, or any, through them."""
        found = (fact for fact in map(self.get, facts or self.facts) if isinstance(fact, Conclusion))
        return [ledger for fact in found for part in fact.parts for ledger in part.parts(*facts)] or [self]

    def leading_to(self, *facts: str) -> tuple[Step, ...]:
        """The steps that the facts rest on."""
        wanted, kept = set(facts), []
        for step in reversed(self.steps):
            if RULES[step.rule].gives in wanted:
                wanted |= {need.rstrip("?") for need in RULES[step.rule].needs}
                kept.append(step)
        return tuple(reversed(kept))


def replay(model: Model, given: tuple[Point, ...] | None, steps: Iterable[Step]) -> Ledger:
    """Check every step in turn, from the family and the prefix alone."""
    ledger = Ledger.about(model, given)
    for step in steps:
        ledger = ledger.after(step.rule, *step.inputs)
    return ledger


def require_only(exprs: Iterable[sp.Expr], allowed: Iterable[sp.Symbol], what: str) -> None:
    symbols = set(allowed)
    require(
        all(isinstance(expr, sp.Expr) and symbols_of(expr) <= symbols for expr in exprs), f"{what} holds a stray symbol"
    )
