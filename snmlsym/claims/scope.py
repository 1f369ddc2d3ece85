"""What a claim is about: cases that are checked one by one, and ranges that are covered by a proof."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from numbers import Real
from typing import Any

import sympy as sp

from snmlsym.errors import InputError
from snmlsym.exact import NEGATIVE, NONNEGATIVE, NONPOSITIVE, POSITIVE, Region, Variable, sign
from snmlsym.model.declare import real
from snmlsym.text import abridged_repr, exact, plain, read_set, write_set

Case = dict[str, Any]
_MOST_SPELLED = 60  # characters of a list of values


@dataclass(frozen=True, repr=False)
class Scope:
    """Each variable's name, with a set or a tuple of values. A set's ends may hold earlier variables.

    >>> print(Scope.read({"K": "2..5", "n": "1..oo", "q": "(0, 1)"}))
    only K in 2..5; every n in 1..oo, q in (0, 1)
    """

    ranges: tuple[tuple[str, Any], ...] = ()
    __repr__ = abridged_repr

    @classmethod
    def read(cls, declared: Mapping[str, Any]) -> "Scope":
        ranges: list[tuple[str, Any]] = []
        for name, values in declared.items():
            if isinstance(values, str):
                values = read_set(values, [sp.Symbol(earlier) for earlier, _ in ranges])
                if any(run.step != 1 for run in values.atoms(sp.Range)):
                    raise InputError(f"The range of {name} cannot go in steps. List its values, or write 2*{name}.")
            elif isinstance(values, range) and values and values.step == 1:
                values = sp.Range(values.start, values.stop)
            elif isinstance(values, list | tuple | range) and values:
                values = tuple(exact(v) if isinstance(v, Real) and not isinstance(v, bool) else v for v in values)
            else:
                raise InputError(f'Give {name} a range, such as "1..oo", "3..200" or "(0, 1)", or a list of values.')
            ranges.append((name, values))
        return cls(tuple(ranges))

    @property
    def listed(self) -> list[str]:
        """The variables that take finitely many values, once the earlier ones of this kind are fixed."""
        names: list[str] = []
        for name, values in self.ranges:
            if not isinstance(values, tuple) and not {symbol.name for symbol in values.free_symbols} <= set(names):
                if isinstance(values, sp.FiniteSet):
                    raise InputError(f"The values of {name} depend on a variable with infinitely many values.")
            elif not isinstance(values, sp.Interval | sp.Range) or _is_finite_range(values):
                names.append(name)
        return names

    @property
    def is_table(self) -> bool:
        """Whether the cases are a list of things, each of which deserves a line."""
        listed = self.listed
        return bool(listed) and all(isinstance(values, tuple) for name, values in self.ranges if name in listed)

    def cases(self) -> Iterator[tuple[Case, Region]]:
        """In lexicographic order: the arguments of the claim, and the region of those that are symbols."""
        return self._cases(set(self.listed), {}, Region())

    def _cases(self, listed: set[str], case: Case, region: Region) -> Iterator[tuple[Case, Region]]:
        if len(case) == len(self.ranges):
            yield case, region
            return
        name, values = self.ranges[len(case)]
        if isinstance(values, sp.Interval | sp.Range):
            variable = _variable(name, values, case, region)
            if name not in listed:
                if not _is_empty(variable, region):
                    yield from self._cases(listed, {**case, name: _symbol(variable, region)}, region.plus(variable))
                return
            values = map(sp.Integer, range(variable.lo, variable.hi + 1))
        elif isinstance(values, sp.FiniteSet):
            values = [_with_values(value, case, region) for value in values.args]
        for value in values:
            yield from self._cases(listed, {**case, name: value}, region)

    def __str__(self) -> str:
        listed = self.listed
        groups = {
            word: ", ".join(_spelled(name, values) for name, values in self.ranges if (name in listed) == is_listed)
            for word, is_listed in (("only", True), ("every", False))
        }
        return "; ".join(f"{word} {text}" for word, text in groups.items() if text)


def _is_finite_range(values: sp.Set) -> bool:
    return isinstance(values, sp.Range) and not values.has(sp.oo, -sp.oo)


def _with_values(end: sp.Expr, case: Case, region: Region) -> sp.Expr:
    try:
        return end.xreplace(
            {
                symbol: real(symbol) if real(symbol) in region.symbols else sp.sympify(case[symbol.name], strict=True)
                for symbol in end.free_symbols
            }
        )
    except sp.SympifyError:
        raise InputError(f"The end {plain(end)} of a range holds a variable whose values are not numbers.") from None


def _variable(name: str, values: sp.Set, case: Case, region: Region) -> Variable:
    symbol = real(sp.Symbol(name))
    if isinstance(values, sp.Interval):
        lo, hi = (_with_values(end, case, region) for end in (values.start, values.end))
        return Variable(symbol, lo, hi, (not values.left_open, not values.right_open))
    lo, hi = (_with_values(end, case, region) for end in (values.start, values.stop - 1))
    if not all(is_integer_end(end, region) for end in (lo, hi)):
        raise InputError(f"The ends of the range of {name} must be integers. For an interval write [a, b].")
    return Variable.integers(symbol, lo, hi)


def _is_empty(variable: Variable, outer: Region) -> bool:
    return sign(variable.hi - variable.lo, outer) <= (NEGATIVE if all(variable.closed) else NONPOSITIVE)


def is_integer_end(end: sp.Expr, region: Region) -> bool:
    """Whether the end of a range is infinite, or an integer throughout the region."""
    integers = {variable.symbol: sp.Dummy(integer=True) for variable in region if variable.integer}
    return bool(end.is_infinite or end.xreplace(integers).is_integer)


def _symbol(variable: Variable, outer: Region) -> sp.Symbol:
    """The symbol that the claim sees, with the assumptions that its range implies."""
    signs = sign(variable.symbol, outer.plus(variable))
    side = "positive" if signs == POSITIVE else "nonnegative" if signs <= NONNEGATIVE else "real"
    return sp.Symbol(variable.symbol.name, **{side: True, "integer" if variable.integer else "real": True})


def _spelled(name: str, values: Any) -> str:
    if not isinstance(values, tuple):
        return f"{name} in {write_set(values)}"
    text = ", ".join(map(label, values))
    return f"{name} in {{{text}}}" if len(text) <= _MOST_SPELLED else f"the {len(values)} listed values of {name}"


def label(value: Any) -> str:
    """A short name for a value in a list: a family's or a function's name, or the value itself."""
    name = getattr(value, "name", None) or getattr(value, "__name__", None)
    return name if isinstance(name, str) else plain(value, abridge=True) or '""'


def spelled(point: Mapping[Any, Any]) -> str:
    return ", ".join(f"{name} = {label(value)}" for name, value in point.items())
