"""The formula reader: a recursive descent over a fixed grammar. Nothing here evaluates Python."""

from collections.abc import Callable, Iterable, Mapping
from difflib import get_close_matches
from itertools import accumulate, takewhile
from typing import NoReturn, cast

import sympy as sp

from snmlsym.errors import InputError, LimitError
from snmlsym.text.limits import MAX_DEPTH
from snmlsym.text.nodes import CONSTANTS, FUNCTIONS, T, build, guarded, is_condition, number
from snmlsym.text.tokens import Token, canonical, quote, tokenize

Symbols = Mapping[str, sp.Symbol] | Iterable[sp.Symbol]

_CONSTANTS = CONSTANTS | {"e": sp.E, "Pi": sp.pi} | dict.fromkeys(["inf", "Inf", "infinity", "infty"], sp.oo)
_FUNCTIONS = (
    FUNCTIONS
    | {spelling: head for name, head in FUNCTIONS.items() for spelling in (name.lower(), name[0].upper() + name[1:])}
    | {
        prefix + name[1:]: head
        for name, head in FUNCTIONS.items()
        for prefix in ("arc", "ar")
        if name[0] == "a" and name[1:] in FUNCTIONS
    }
    | {"ln": sp.log, "choose": sp.binomial, "binom": sp.binomial, "comb": sp.binomial, "lgamma": sp.loggamma}
    | {"rf": sp.rf, "ff": sp.ff, "sgn": sp.sign, "ceil": sp.ceiling, "pow": sp.Pow}
)
# Functions of one argument that are another function with its second argument fixed.
_SHORTHANDS = {
    "sqrt": (sp.Pow, sp.S.Half),
    "Sqrt": (sp.Pow, sp.S.Half),
    "cbrt": (sp.Pow, sp.Rational(1, 3)),
    "log2": (sp.log, sp.Integer(2)),
    "log10": (sp.log, sp.Integer(10)),
}
_HYPERGEOMETRIC = {f"hyp{p}f{q}": (p, q) for p, q in ((0, 1), (1, 1), (1, 2), (2, 1))}  # mpmath's names
MOST_INDICES = 10
_BINDERS = {"sum": sp.Sum, "integral": sp.Integral, "integrate": sp.Integral}
_RELATIONS = {"<": sp.Lt, "<=": sp.Le, ">": sp.Gt, ">=": sp.Ge, "=": sp.Eq, "!=": sp.Ne}
_BRACKETS = {"(": ")", "[": "]", "{": "}"}


def read_formula(text: str, symbols: Symbols = ()) -> sp.Expr:
    """The expression that `text` spells, in the given symbols.

    >>> read_formula("0.5 e^(−x²/θ)", sp.symbols("x theta"))
    exp(-x**2/theta)/2
    """
    return Reader(text, symbols).read(Reader.term)


def read_condition(text: str, symbols: Symbols = ()) -> sp.Basic:
    """The condition that `text` spells. A comma means "and".

    >>> read_condition("0 < a < b", sp.symbols("a b"))
    (0 < a) & (a < b)
    """
    return Reader(text, symbols).read(Reader.condition)


class Reader:
    """One method for each level of precedence, from `either`, the loosest, to `atom`."""

    def __init__(self, text: str, symbols: Symbols) -> None:
        self.text, self.tokens = text, tokenize(text)
        self.position = self.depth = 0
        self.symbols: dict[str, sp.Symbol] = {}
        self.constants: dict[sp.Dummy, sp.Expr] = {}  # stand-ins for sums and integrals that hold no symbol
        for key in symbols:
            name, symbol = (key, symbols[key]) if isinstance(symbols, Mapping) else (cast(sp.Symbol, key).name, key)
            if self.symbols.setdefault(canonical(name), symbol) != symbol:
                raise InputError(f"Two different symbols are named {quote(name)}. Rename one.")

    def read(self, rule: Callable[["Reader"], T]) -> T:
        """Apply a rule to the whole text."""
        try:
            value = guarded(lambda: self.with_constants(rule(self)))
            self.expect("end")
        except InputError as error:
            raise type(error)(f"Cannot read {quote(self.text)}. {error}") from None
        return value

    def with_constants(self, value: T) -> T:
        """SymPy would compare a constant sum or integral by its own quadrature, which can be wrong."""
        if not self.constants:
            return value
        if not (isinstance(value, sp.Expr) and value.has(*self.symbols.values()) and self.is_arithmetic(value)):
            raise InputError("A constant sum or integral can only be a factor or a term of a formula with symbols.")
        return cast(T, value.xreplace(self.constants))

    def is_arithmetic(self, value: sp.Basic) -> bool:
        """Whether the constants are only added, multiplied and divided."""
        is_plain = isinstance(value, sp.Add | sp.Mul | sp.Piecewise | sp.Tuple) or (
            value.is_Pow and value.exp.is_Integer
        )
        return (
            all(map(self.is_arithmetic, value.args)) if is_plain else value.is_Dummy or not value.has(*self.constants)
        )

    @property
    def next(self) -> Token:
        return self.tokens[self.position]

    def accept(self, *kinds: str) -> str | None:
        if (kind := self.next.kind) not in kinds:
            return None
        self.position += 1
        return kind

    def expect(self, *kinds: str) -> str:
        return self.accept(*kinds) or self.fail(" or ".join("the end" if k == "end" else repr(k) for k in kinds))

    def fail(self, wanted: str) -> NoReturn:
        found = "the text ends" if self.next.kind == "end" else f"found {quote(self.next.text)}"
        after = f" after {quote(self.tokens[self.position - 1].text)}" if self.position else ""
        raise InputError(f"Expected {wanted}{after}, but {found}.")

    def several(self, rule: Callable[[], T], *separators: str) -> list[T]:
        values = [rule()]
        while self.accept(*separators or ","):
            values.append(rule())
        return values

    def term(self) -> sp.Expr:
        if not isinstance(value := self.either(), sp.Expr):
            raise InputError("Expected a number or a formula, not a condition or a list.")
        return value

    def condition(self) -> sp.Basic:
        if not all(map(is_condition, parts := self.several(self.either))):
            raise InputError("Expected a condition, such as p + q < 1.")
        return _join(sp.And, parts)

    def either(self) -> sp.Basic:
        return _join(sp.Or, self.several(lambda: _join(sp.And, self.several(self.comparison, "&")), "or", "|"))

    def comparison(self) -> sp.Basic:
        if self.accept("~"):
            return build(sp.Not, self.comparison())
        left, links = self.sum(), []
        while relation := self.accept(*_RELATIONS):
            links.append(build(_RELATIONS[relation], left, left := self.sum()))
        return _join(sp.And, links or [left])

    def sum(self) -> sp.Basic:
        terms = [self.product()]
        while sign := self.accept("+", "-"):
            terms.append(_with_sign(sign, self.product()))
        return _join(sp.Add, terms)

    def product(self) -> sp.Basic:
        # From left to right, as Python does, so that the result is == the same formula typed in SymPy.
        start, divided = self.position, False
        value = self.signed()
        while (operator := self.accept("*", "/")) or (not is_condition(value) and self.juxtaposed(start, divided)):
            start, divided = self.position, operator == "/"
            factor = self.signed()
            value = build(sp.Mul, value, build(sp.Pow, factor, sp.S.NegativeOne) if divided else factor)
        return value

    def juxtaposed(self, start: int, divided: bool) -> bool:
        """Whether a factor follows with no operator, after the one that began at `start`."""
        last, kinds = self.tokens[self.position - 1], [token.kind for token in self.tokens[start : self.position]]
        first_bar = self.next.kind == "|" and all(token.kind != "|" for token in self.tokens[: self.position])
        if self.next.kind not in ("name", *_BRACKETS) and not first_bar:
            return False
        if divided:
            raise InputError("A product without * after / is ambiguous: 1/2x may be (1/2)*x or 1/(2*x). Add brackets.")
        if "^" in kinds and last.kind in ("number", "name"):
            names = {token.text for token in self.tokens[start : self.position]}
            natural = (names - self.symbols.keys()) & {"e", "E"}
            if natural or "-" in kinds[kinds.index("^") :] or not self.next.spaced:
                raise InputError(
                    "A product without * after ^ is ambiguous: e^2x may be e^2*x or e^(2*x). Add brackets."
                )
        if last.kind == "|" and not self.next.spaced:
            raise InputError("A product without * after | is ambiguous. Write * or use abs(...).")
        return True

    def signed(self) -> sp.Basic:
        self.depth += 1  # every nested part comes through here
        if self.depth > MAX_DEPTH:
            raise LimitError(f"It is nested more than {MAX_DEPTH} levels deep. Write it with fewer levels.")
        if sign := self.accept("+", "-"):
            value = _with_sign(sign, self.signed())
        else:
            value = self.atom()
            if self.accept("!"):
                value = build(sp.factorial, value)
            if self.accept("^"):
                value = build(sp.Pow, value, self.signed())
        self.depth -= 1
        return value

    def atom(self) -> sp.Basic:
        token = self.next
        if self.accept("number"):
            return number(token.text)
        if self.accept("name"):
            return self.named(token.text)
        if self.accept("|"):
            value = build(sp.Abs, self.sum())
            self.expect("|")
            return value
        if opening := self.accept(*_BRACKETS):
            parts = self.several(self.either)
            self.expect(_BRACKETS[opening])
            return _join(sp.Tuple, parts)
        return self.fail("a number, a name or a bracket")

    def named(self, name: str) -> sp.Basic:
        values, functions = _CONSTANTS | self.symbols, [*_FUNCTIONS, *_SHORTHANDS, *_HYPERGEOMETRIC]
        if name in functions and self.accept("("):
            args = self.several(self.either)
            self.expect(")")
            if name in _FUNCTIONS:
                return build(_FUNCTIONS[name], *args)
            upper, lower = _HYPERGEOMETRIC.get(name, (0, 0))
            if len(args) != (count := upper + lower + 1):
                raise InputError(f"{name} takes {count} argument{'s' * (count > 1)}, not {len(args)}.")
            if lower:
                return build(sp.hyper, sp.Tuple(*args[:upper]), sp.Tuple(*args[upper:-1]), args[-1])
            return build(_SHORTHANDS[name][0], args[0], _SHORTHANDS[name][1])
        if name.lower() in _BINDERS and name not in values and self.accept("("):
            return self.binder(name)
        called = self.next.kind == "(" and not self.next.spaced
        if name in values and called:
            raise InputError(f"{name} is not a function. For a product write {name}*(...).")
        if name in values:
            return values[name]
        if called and name.lower().startswith("hyp"):
            raise InputError(f"Unknown function {quote(name)}. Text has {', '.join(_HYPERGEOMETRIC)}.")
        if called:
            raise InputError(f"Unknown function {quote(name)}.{_nearest(name, functions)}")
        if name in functions:
            raise InputError(f"{name} is a function: write {name}(...), or declare a variable of that name.")
        if all(letter in self.symbols for letter in name):
            raise InputError(f"Undeclared symbol {quote(name)}. For a product write {'*'.join(name[:9])}.")
        declared = f" Declared: {quote(', '.join(self.symbols))}." if self.symbols else ""
        raise InputError(f"Undeclared symbol {quote(name)}.{_nearest(name, values)}{declared}")

    def binder(self, name: str) -> sp.Basic:
        """The rest of Sum(term, (k, lo, hi), ...) or Integral(...). A part needs the variables that come after it."""
        kinds = [token.kind for token in self.tokens[self.position :]]
        depths = accumulate((kind in _BRACKETS) - (kind in _BRACKETS.values()) for kind in kinds)
        commas = [at for at, depth in enumerate(takewhile((0).__le__, depths)) if depth == 0 and kinds[at] == ","]
        if not 0 < len(commas) <= MOST_INDICES or any(kinds[at : at + 4] != [",", "(", "name", ","] for at in commas):
            raise InputError(f"Write {name}(formula, (k, lo, hi)), with at most {MOST_INDICES} such ranges.")
        outer, keys = self.symbols, [self.tokens[self.position + at + 2].text for at in commas]
        bound = {key: outer.get(key, sp.Symbol(key)) for key in keys}
        self.symbols = outer | bound
        body, limits = self.term(), []
        for index, key in enumerate(keys):
            self.symbols = outer | {later: bound[later] for later in keys[index + 1 :]}
            for kind in (",", "(", "name", ","):
                self.expect(kind)
            lo, _, hi, _ = self.term(), self.expect(","), self.term(), self.expect(")")
            limits.append((bound[key], lo, hi))
        self.symbols, _ = outer, self.expect(")")
        node = _BINDERS[name.lower()](body, *limits)
        if node.free_symbols:
            return node
        self.constants[stand_in := sp.Dummy()] = node
        return stand_in


def _join(head: type, parts: list[sp.Basic]) -> sp.Basic:
    return parts[0] if len(parts) == 1 else build(head, *parts)


def _with_sign(sign: str, value: sp.Basic) -> sp.Basic:
    return build(sp.Mul, sp.Integer(-1 if sign == "-" else 1), value)


def _nearest(name: str, known: Iterable[str]) -> str:
    spellings = {word.lower(): word for word in reversed(list(known))}
    return "".join(f" Did you mean {quote(spellings[word])}?" for word in get_close_matches(name.lower(), spellings, 1))
