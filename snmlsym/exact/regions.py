"""Where the symbols of a statement live."""

from collections.abc import Iterable
from contextlib import suppress
from functools import lru_cache
from typing import NamedTuple

import sympy as sp

from snmlsym.errors import UnableError

remembered = lru_cache(maxsize=20_000)


@remembered
def symbols_of(expr: sp.Basic) -> frozenset[sp.Symbol]:
    return frozenset(expr.free_symbols)


@remembered
def derivative(expr: sp.Expr, symbol: sp.Symbol) -> sp.Expr:
    return expr.diff(symbol)


def is_infinite(expr: sp.Expr) -> bool:
    return expr is sp.oo or expr is sp.S.NegativeInfinity


class Variable(NamedTuple):
    """A symbol that ranges from `lo` to `hi`. The ends may hold earlier variables of its region."""

    symbol: sp.Symbol
    lo: sp.Expr = -sp.oo
    hi: sp.Expr = sp.oo
    closed: tuple[bool, bool] = (False, False)
    integer: bool = False

    @classmethod
    def integers(cls, symbol: sp.Symbol, lo: sp.Expr, hi: sp.Expr) -> "Variable":
        return cls(symbol, lo, hi, (not is_infinite(lo), not is_infinite(hi)), True)

    @classmethod
    def point(cls, symbol: sp.Symbol, value: sp.Expr) -> "Variable":
        return cls(symbol, value, value, (True, True))

    @property
    def is_point(self) -> bool:
        return bool(self.lo == self.hi)

    @property
    def has_mass(self) -> bool:
        """Whether each of its values counts on its own, as those of an interval do not."""
        return self.is_point or self.integer

    @property
    def is_finite(self) -> bool:
        """Whether it takes finitely many values."""
        return self.has_mass and not (is_infinite(self.lo) or is_infinite(self.hi))

    def opened(self) -> "Variable":
        """Without the ends that have no mass."""
        return self if self.has_mass else self._replace(closed=(False, False))

    @property
    def outer(self) -> frozenset[sp.Symbol]:
        """The symbols that its ends depend on."""
        return symbols_of(self.lo) | symbols_of(self.hi)

    def substituted(self, values: dict[sp.Symbol, sp.Expr]) -> "Variable":
        symbol, lo, hi = (part.xreplace(values) for part in (self.symbol, self.lo, self.hi))
        return self._replace(symbol=symbol, lo=lo, hi=hi)

    def inside(self, place: sp.Expr = sp.S.One) -> sp.Expr:
        """A point of the interior, which moves from `lo` to `hi` as `place` goes from 0 to oo."""
        if is_infinite(self.lo):
            return place - 1 / place if is_infinite(self.hi) else self.hi - 1 / place
        return self.lo + place if is_infinite(self.hi) else (self.lo + self.hi * place) / (1 + place)


def _past_failures(expr: sp.Basic, point: dict[sp.Symbol, sp.Expr]) -> sp.Basic:
    """`expr` at the point, without looking at the rest of a conjunction of which one part fails there."""

    def fails(condition: sp.Basic) -> bool:
        with suppress(TypeError):
            return condition.xreplace(point) is sp.false
        return False

    try:
        return expr.xreplace(point | {part: sp.false for part in expr.atoms(sp.And) if any(map(fails, part.args))})
    except TypeError:
        raise UnableError("a condition is undefined at a point") from None


class Region(tuple[Variable, ...]):
    """Variables in order, outermost first. A symbol that is not listed is any real number."""

    @property
    def symbols(self) -> tuple[sp.Symbol, ...]:
        return tuple(variable.symbol for variable in self)

    @property
    def dimension(self) -> int:
        """How many of its variables range over an interval."""
        return sum(not variable.has_mass for variable in self)

    def variable(self, symbol: sp.Symbol) -> Variable:
        return next((variable for variable in self if variable.symbol == symbol), Variable(symbol))

    def plus(self, *variables: Variable) -> "Region":
        return Region((*self, *variables))

    def replaced(self, new: Variable) -> "Region":
        return Region(new if variable.symbol == new.symbol else variable for variable in self)

    def only(self, symbols: Iterable[sp.Symbol]) -> "Region":
        chosen = set(symbols)
        return Region(variable for variable in self if variable.symbol in chosen)

    def without(self, *symbols: sp.Symbol) -> "Region":
        return Region(variable for variable in self if variable.symbol not in symbols)

    def substituted(self, values: dict[sp.Symbol, sp.Expr]) -> "Region":
        return Region(variable.substituted(values) for variable in self)

    def around(self, expr: sp.Basic) -> "Region":
        """The variables that bear on `expr`: its own, and those in their ends."""
        needed = set(symbols_of(expr))
        for variable in reversed(self):
            if variable.symbol in needed:
                needed |= variable.outer
        return self.only(needed)

    def pin(self, expr: sp.Basic) -> sp.Basic:
        """`expr` with the variables that are single points replaced by their values."""
        for variable in reversed(self):
            if variable.is_point:
                try:
                    expr = expr.xreplace({variable.symbol: variable.lo})
                except TypeError:  # SymPy refuses to compare 1/0 or √-1
                    expr = _past_failures(expr, {variable.symbol: variable.lo})
        return expr

    def sample(self, places: Iterable[sp.Expr]) -> dict[sp.Symbol, sp.Expr]:
        """A point of the region, with one `Variable.inside` place for each variable."""
        point: dict[sp.Symbol, sp.Expr] = {}
        for variable, place in zip(self, places, strict=False):
            value = variable.inside(place).xreplace(point)
            if variable.integer:  # an end is whole, whatever the outer symbols are
                end = (variable.hi if is_infinite(variable.lo) else variable.lo).xreplace(point)
                value = end if symbols_of(value) else sp.floor(value)
            point[variable.symbol] = value
        return point
