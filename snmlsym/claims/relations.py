"""Identities and inequalities."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from decimal import Decimal
from functools import partial
from itertools import islice, pairwise, takewhile
from typing import Any, ClassVar, NamedTuple

import sympy as sp

from snmlsym.balls import certified, compare, decimal
from snmlsym.claims.counterexamples import Search, require_values
from snmlsym.claims.domains import Part, doubtful_parts
from snmlsym.claims.proving import Link, prove
from snmlsym.claims.scope import Case, spelled
from snmlsym.claims.sums import closed_forms, with_private_indices
from snmlsym.errors import InputError, SnmlsymError
from snmlsym.exact import Region, Variable, is_infinite
from snmlsym.model.declare import real
from snmlsym.search.integration import assumed
from snmlsym.text import abridged_repr, exact, plain
from snmlsym.verification.verdicts import Status

_FIRST_POINTS, _MOST_POINTS = 12, 1000
_LONGEST_NUMBER, _LONGEST_FORMULA, _MOST_SIDES = 30, 130, 4  # what is shown in full


class Finding(NamedTuple):
    """A status in one case. `detail` is worked out only if it is shown; `scope` adds to what the claim declares."""

    status: Status
    detail: Callable[[], str]
    scope: str = ""


class Statement(ABC):
    """What a claim's function returns."""

    __repr__ = abridged_repr

    @abstractmethod
    def decide(self, case: Case, region: Region) -> Finding:
        """Settle it for all points of the region, whose symbols are among the values of `case`."""

    def __bool__(self) -> bool:
        raise InputError("A statement has no truth value until it is checked. Return it; for several, return a list.")


@dataclass(frozen=True, init=False, repr=False)
class Chain(Statement):
    """Two or more values, each in one relation to the next."""

    relation: ClassVar[str]
    sides: tuple[sp.Expr, ...]

    def __init__(self, *sides: Any) -> None:
        if len(sides) < 2:
            raise InputError(f"{type(self).__name__} compares two or more values.")
        object.__setattr__(self, "sides", tuple(map(read_value, sides)))

    def links(self, sides: Sequence[sp.Expr]) -> list[Link]:
        return [Link(left, self.relation, right) for left, right in pairwise(sides)]

    def decide(self, case: Case, region: Region) -> Finding:
        sides, region, scope, doubtful = translated(self.sides, case, region)
        links = self.links(sides)
        # A range that depends on another can be empty, and so bears on where the links must hold.
        dependent = (variable.symbol for variable in region if variable.outer)
        region = region if doubtful else region.around(sp.Tuple(*sides, *dependent))
        if not region:
            require_values(doubtful, {})
        finding = _on_region(links, region, doubtful) if region else _between_numbers(links)
        if finding.status != "proved":
            return finding._replace(scope=scope)
        return Finding("proved", lambda: ", ".join(filter(None, [str(self), finding.detail()])), scope)

    def __str__(self) -> str:
        if self.relation == "=" and len(set(self.sides)) == 1:
            return f"{'both' if len(self.sides) == 2 else f'all {len(self.sides)}'} are {shown(self.sides[0])}"
        sides = list(dict.fromkeys(self.sides)) if self.relation == "=" else self.sides
        texts = map(shown, sides) if len(sides) <= _MOST_SIDES else [shown(sides[0]), "...", shown(sides[-1])]
        return f" {self.relation} ".join(texts)


class Equal(Chain):
    """All the values are equal."""

    relation = "="


class Less(Chain):
    """Each value is less than the next."""

    relation = "<"


class AtMost(Chain):
    """Each value is at most the next."""

    relation = "≤"


def read_value(value: Any) -> sp.Expr:
    if isinstance(value, bool) or not isinstance(expr := exact(value), sp.Expr) or expr.is_Matrix:
        raise InputError(f"A statement compares real numbers or expressions, not a {type(value).__name__}.")
    return expr


class Translated(NamedTuple):
    sides: list[sp.Expr]  # in the region's real symbols, with closed forms put in
    region: Region
    scope: str  # what the region adds to the declared scope
    doubtful: list[Part]  # what may have no value somewhere; nothing is proved on a region while there is any


def translated(sides: Sequence[sp.Expr], case: Case, region: Region) -> Translated:
    """Symbols are told apart by name. One that is not declared ranges over what its assumptions allow."""
    if any(side.has(sp.Indexed) for side in sides):
        raise InputError("A side holds numbered outcomes. Name their sums: side.subs(outcome_sum(x, 1, n), S).")
    names: dict[sp.Symbol, sp.Symbol] = {}
    extra: list[Variable] = []
    for symbol in sp.ordered(set().union(*(side.free_symbols for side in sides))):
        names[symbol] = real(symbol) if type(symbol) is sp.Symbol else sp.Dummy(symbol.name, real=True)
        if names[symbol] in region.symbols:
            if not symbol.assumptions0.items() <= case[symbol.name].assumptions0.items():
                raise InputError(f"A symbol {symbol.name} assumes more than its range. Use the claim's own argument.")
        elif (variable := assumed(symbol, names[symbol])).lo == 0 and symbol.name not in case and _is_plain(symbol):
            if variable.symbol in [other.symbol for other in extra]:
                raise InputError(f"Two different symbols are called {symbol.name}. Rename one.")
            extra.append(variable)
        else:
            raise InputError(f'The statement depends on {symbol.name}. Give it a range: @claim({symbol.name}="R").')
    region = region.plus(*extra)
    inner = [with_private_indices(certified(side)).xreplace(names) for side in sides]
    closed = [closed_forms(side, region) for side in inner]
    # A number that keeps its form goes to ball arithmetic, which hides nothing.
    changing = [side for side, new in zip(inner, closed, strict=True) if new != side or side.free_symbols]
    if doubtful := doubtful_parts(changing, region):  # a closed form could hide them, so only limits are taken
        closed = [
            side.replace(lambda e: isinstance(e, sp.Limit), partial(closed_forms, region=region)) for side in inner
        ]
    return Translated(closed, region, _spelled(extra), doubtful)


def _spelled(extra: list[Variable]) -> str:
    if any(variable.integer or any(variable.closed) for variable in extra):
        return "every value of the other symbols that their assumptions allow"
    return "every positive value of the other symbols" * bool(extra)


def _is_plain(symbol: sp.Symbol) -> bool:
    """Whether it assumes no more than a sign and being an integer, which is all that a region can say."""
    facts = {fact: True for fact in ("positive", "nonnegative", "integer") if symbol.assumptions0.get(fact)}
    return bool(symbol.assumptions0 == sp.Symbol("x", **facts).assumptions0)


def shown(value: sp.Expr, digits: int = 8) -> str:
    """A formula, or a number's exact form if that is short and its certified digits."""
    is_small = sum(1 for _ in islice(sp.preorder_traversal(value), 200)) < 200
    text = plain(value, abridge=True) if is_small else "<a long formula>"
    if not (value.free_symbols or value.is_Integer or is_infinite(value)):
        with suppress(SnmlsymError):
            rounded = decimal(value, digits)
            if value.is_Rational and "e" not in rounded and exact(rounded) == value:
                return text if len(text) <= len(rounded) else rounded
            return f"{text} ({rounded})" if is_small and len(text) <= _LONGEST_NUMBER else rounded
    return text if len(text) <= _LONGEST_FORMULA else "<a long formula>"


def _failure(link: Link) -> str:
    """The two values, with enough digits to tell them apart."""
    digits = 8
    with suppress(SnmlsymError, ArithmeticError):  # Decimal refuses an enormous exponent
        if compare(link.left, link.right):
            while digits < 64 and len({Decimal(decimal(side, digits)) for side in link.sides}) == 1:
                digits *= 2
    negation = {"=": "≠", "<": "≥", "≤": ">"}[link.relation]
    return f"{shown(link.left, digits)} {negation} {shown(link.right, digits)}"


def _between_numbers(links: list[Link]) -> Finding:
    truths = [link.truth() for link in links]
    if False in truths:
        return Finding("refuted", partial(_failure, links[truths.index(False)]))
    if None in truths:
        left, _, right = links[truths.index(None)]
        return Finding("undecided", lambda: f"neither order nor equality was proved: {shown(left)}, {shown(right)}")
    return Finding("proved", str)


def _on_region(links: list[Link], region: Region, doubtful: list[Part]) -> Finding:
    """A few small points, then a proof, then many more points."""
    search = Search(links, region, doubtful)
    if (found := search.nearby(_FIRST_POINTS)) is None:
        methods = [] if doubtful else list(takewhile(bool, (prove(link, region) for link in links)))
        if len(methods) == len(links):
            return Finding("proved", lambda: " and ".join(map(str, dict.fromkeys(methods))))
        found = search.nearby(_MOST_POINTS - _FIRST_POINTS) or search.far()
    if found is None:
        tried = f"it holds at {search.held} of {search.tried} points tried, and fails at none"
        gap = (
            f"{shown(doubtful[0].expr)} was not shown to have a value throughout" if doubtful else "no proof was found"
        )
        return Finding("undecided", lambda: f"{gap}; {tried}")
    point, link, is_smallest = found
    return Finding("refuted", lambda: f"{'smallest ' * is_smallest}counterexample {spelled(point)}: {_failure(link)}")
