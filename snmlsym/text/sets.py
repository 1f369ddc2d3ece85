"""The notation for sets: (0, oo), [0, 1], {0, 1}, 0..5, 1,3..oo, R."""

import re
from collections.abc import Sequence

import sympy as sp

from snmlsym.errors import InputError
from snmlsym.text.formula import Reader, Symbols
from snmlsym.text.nodes import build
from snmlsym.text.printing import plain
from snmlsym.text.tokens import quote, read_name

_NAMED = {"R": sp.Interval(-sp.oo, sp.oo), "Z": sp.Range(-sp.oo, sp.oo)}
_NAMED |= {"Reals": _NAMED["R"], "Integers": _NAMED["Z"]}
_UNION = re.compile(r"∪|\bor\b|(?<=[)\]}])\s*[U|]\s*(?=[(\[{])|(?<=\S) +U +(?=-?[\do({\[])")
AS_RANGE = {sp.S.Naturals0: sp.Range(sp.oo), sp.S.Naturals: sp.Range(1, sp.oo), sp.S.Integers: _NAMED["Z"]}


def read_set(text: str, symbols: Symbols = ()) -> sp.Set:
    """An interval, a finite set, the integers a..b with both ends included, or a union of these.

    >>> read_set("(0, 1]"), read_set("0..5")
    (Interval.Lopen(0, 1), Range(0, 6, 1))
    """
    reader = Reader(text, symbols)  # the limits on length hold for the whole text
    if len(parts := _UNION.split(text)) == 1:
        return reader.read(_set)
    members = [Reader(part, symbols).read(_set) for part in parts]
    union = build(sp.Union, *members)
    if union.has(sp.Interval) and any(isinstance(one, sp.FiniteSet) for one in members) != union.has(sp.FiniteSet):
        raise InputError(f"{quote(text)} is ambiguous. For a point mass use atoms, and for a closed end a bracket.")
    return union


def _set(reader: Reader) -> sp.Set:
    if reader.next.text in _NAMED and len(reader.tokens) == 2:
        name = reader.next.text
        reader.expect("name")
        return _NAMED[name]
    if any(token.kind == ".." for token in reader.tokens):
        braced = reader.accept("{")
        low = reader.term()
        step = sp.expand(reader.term() - low) if reader.accept(",") else sp.S.One
        _, high = reader.expect(".."), reader.term()
        if braced:
            reader.expect("}")
        if any(end.is_integer is False and not end.is_infinite for end in (low, high)):
            raise InputError("The ends of a..b must be integers. For an interval write [a, b].")
        if not (step.is_Integer and step):
            raise InputError("In a,b..c the step from a to b must be a whole number, as in 0,2..oo.")
        _check_order(*(low, high)[:: sp.sign(step)])
        return build(sp.Range, low, high + sp.sign(step), step)
    if reader.accept("{"):
        members = reader.several(reader.term)
        reader.expect("}")
        if any(member.is_infinite for member in members):
            raise InputError("The members of a set must be finite. For all the counts write 0..oo.")
        return build(sp.FiniteSet, *members)
    opening = reader.accept("(", "[") or reader.fail("a set such as (0, oo), [0, 1], {0, 1}, 0..5 or R")
    low, _, high, closing = reader.term(), reader.expect(","), reader.term(), reader.expect(")", "]")
    _check_order(low, high, strictly=opening + closing != "[]")
    return build(sp.Interval, low, high, sp.S(opening == "("), sp.S(closing == ")"))


def _check_order(low: sp.Expr, high: sp.Expr, strictly: bool = False) -> None:
    if low is sp.oo or high is -sp.oo or (high - low).is_extended_negative or (strictly and (high - low).is_zero):
        raise InputError("The set is empty. Put the smaller end first.")


def read_declarations(groups: Sequence[Sequence[str]]) -> list[dict[sp.Symbol, sp.Set]]:
    """For each group of texts "name in set", its symbols and their sets. A set may use names from any group.

    >>> read_declarations([["x in [0, θ]"], ["theta ∈ (0, inf)"]])
    [{x: Interval(0, theta)}, {theta: Interval.open(0, oo)}]
    """
    split = [[_split(text) for text in group] for group in groups]
    symbols: dict[str, sp.Symbol] = {}
    for name, _ in (pair for group in split for pair in group):
        if name in symbols:
            raise InputError(f"{name} is declared twice. Give each variable its own name.")
        symbols[name] = sp.Symbol(name)
    declared = [{symbols[name]: read_set(text, symbols) for name, text in group} for group in split]
    for symbol, domain in (pair for group in declared for pair in group.items()):
        if domain.has(symbol):
            raise InputError(f"The set of {symbol} mentions {symbol} itself. Its ends must be free of it.")
    return declared


def _split(text: str) -> tuple[str, str]:
    parts = re.split(r"\sin\b|∈", text, maxsplit=1)
    if len(parts) != 2:
        raise InputError(f"Cannot read {quote(text)}. Declare a variable as 'name in set', such as 'x in (0, oo)'.")
    return read_name(parts[0]), parts[1].strip()


def write_set(domain: sp.Set) -> str:
    """The notation that `read_set` reads. A set that has none is printed as SymPy does.

    >>> write_set(sp.S.Naturals0), write_set(sp.Interval.Ropen(0, 1))
    ('0..oo', '[0, 1)')
    """
    domain = AS_RANGE.get(domain, domain)
    if isinstance(domain, sp.Union):
        return " ∪ ".join(map(write_set, domain.args))
    if isinstance(domain, sp.Range) and domain.step == 1:
        return f"{plain(domain.start)}..{plain(domain.stop - 1)}"
    if isinstance(domain, sp.Range) and domain.step.is_Integer:
        start, stop, step = domain.args
        start, stop, step = (stop - step, start, -step) if start.is_infinite else domain.args
        last = stop - (sp.sign(step) if domain.free_symbols else step)
        return f"{plain(start)},{plain(start + step)}..{plain(last)}"
    return plain(domain)
