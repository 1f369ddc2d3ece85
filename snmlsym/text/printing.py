"""SymPy's printers, made safe for integers of any length and for any name."""

import re
from dataclasses import fields
from functools import lru_cache
from typing import Any

import sympy as sp
from flint import fmpz
from sympy.printing.latex import LatexPrinter
from sympy.printing.str import StrPrinter

from snmlsym.text.integers import is_long, long_integers
from snmlsym.text.tokens import GREEK

_ABRIDGE_PAST, _KEPT = 40, 12  # digits
_PLAIN_ABRIDGED = "%s...%s[%d digits]"
_LATEX_ESCAPES = {character: "\\" + character for character in "#$%&_{}"} | {
    "\\": r"\textbackslash{}",
    "^": r"\textasciicircum{}",
    "~": r"\textasciitilde{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
}


def escape_terminal(text: str) -> str:
    r"""The text with each character that a terminal would not simply show, line breaks too, spelled out.

    >>> print(escape_terminal("θ\x1b[2J"))
    θ\x1b[2J
    """
    return "".join(character if character.isprintable() else ascii(character)[1:-1] for character in text)


def escape_latex(text: str) -> str:
    r"""Free text for LaTeX's text mode.

    >>> print(escape_latex("50% of θ_1"))
    50\% of \ensuremath{\theta}\_1
    """
    return "".join(
        rf"\ensuremath{{{latex(sp.Symbol(GREEK[c]))}}}" if c in GREEK else _LATEX_ESCAPES.get(c, c)
        for c in escape_terminal(text)
    )


def plain(expr: Any, abridge: bool = False) -> str:
    """One line of text, which `read_formula` reads back unless it is abridged.

    >>> plain(sp.Integer(7) ** 6000 / 2, abridge=True)[12:]
    '...787683600001[5071 digits]/2'
    """
    return _Plain(expr, abridge).doprint(expr)


def abridged_repr(instance: Any) -> str:
    """A dataclass's `repr`, which Python would refuse for a long number."""
    with long_integers():
        shown = ", ".join(f"{field.name}={getattr(instance, field.name)!r}" for field in fields(instance) if field.repr)
    abridged = re.sub("[0-9]+", lambda digits: _abridged(digits[0], _PLAIN_ABRIDGED), shown)
    return f"{type(instance).__name__}({abridged})"


def latex(expr: Any, abridge: bool = False) -> str:
    r"""LaTeX for math mode, without dollar signs.

    >>> print(latex(sp.Symbol("theta_1") / 2))
    \frac{\theta_{1}}{2}
    """
    return _Latex(expr, abridge).doprint(expr)


@lru_cache(maxsize=256)  # a report shows the same long number hundreds of times
def _digits(integer: int, abridge: bool, template: str) -> str:
    digits = str(abs(fmpz(integer)))  # str of an int refuses more than 4300 digits
    return "-" * (integer < 0) + (_abridged(digits, template) if abridge else digits)


def _abridged(digits: str, template: str) -> str:
    return template % (digits[:_KEPT], digits[-_KEPT:], len(digits)) if len(digits) > _ABRIDGE_PAST else digits


def _name(name: str) -> str:
    return escape_terminal(re.sub(r"[\\$<>&`]", lambda match: rf"\x{ord(match[0]):02x}", name))


class _Plain(StrPrinter):
    def __init__(self, expr: Any, abridge: bool) -> None:
        super().__init__({"order": "none" if is_long(expr) else None})  # to sort terms, SymPy calls str on integers
        self.expr, self.abridge = expr, abridge

    def _print_int(self, integer: int) -> str:
        return _digits(integer, self.abridge, _PLAIN_ABRIDGED)

    def _print_bool(self, truth: bool) -> str:
        return str(truth)

    def _print_Rational(self, value: sp.Rational) -> str:
        return self._print_int(value.p) + (f"/{self._print_int(value.q)}" if value.q != 1 else "")

    _print_Integer = _print_Rational

    def _print_str(self, text: str) -> str:
        return escape_terminal(text)

    def _print_Symbol(self, symbol: sp.Symbol) -> str:
        return _name(symbol.name)

    def _print_Dummy(self, symbol: sp.Dummy) -> str:
        return "_" + _name(symbol.name)

    def _print_Function(self, call: sp.Function) -> str:
        return f"{_name(call.func.__name__)}({self.stringify(call.args, ', ')})"

    def _print_Interval(self, interval: sp.Interval) -> str:
        opening, closing = "(" if interval.left_open else "[", ")" if interval.right_open else "]"
        return f"{opening}{self._print(interval.start)}, {self._print(interval.end)}{closing}"

    def _print_Reals(self, _: sp.Set) -> str:
        return "(-oo, oo)"

    def _print_Exp1(self, _: sp.Expr) -> str:
        return "exp(1)" if any(getattr(node, "name", "") == "E" for node in sp.preorder_traversal(self.expr)) else "E"

    def _print_Or(self, condition: sp.Or) -> str:
        return " or ".join(f"({self._print(part)})" for part in condition.args)  # a bar is an absolute value


class _Latex(LatexPrinter):
    def __init__(self, expr: Any, abridge: bool) -> None:
        # SymPy calls str on integers to sort terms and to write roots.
        super().__init__({"order": "none", "root_notation": False} if is_long(expr) else {})
        self.abridge = abridge

    def _print_int(self, integer: int) -> str:
        return _digits(integer, self.abridge, r"\underbrace{%s\ldots%s}_{%d\text{ digits}}")

    def _print_Rational(self, value: sp.Rational) -> str:
        if value.q == 1:
            return self._print_int(value.p)
        return "- " * (value.p < 0) + rf"\frac{{{self._print_int(abs(value.p))}}}{{{self._print_int(value.q)}}}"

    def _print_Range(self, members: sp.Range) -> str:
        """SymPy counts the members, which it cannot do between symbolic ends."""
        start, stop, step = members.args
        if not members.free_symbols:
            return super()._print_Range(members)
        ends = [start, *[start + step] * (abs(step) != 1), None, stop - step]
        shown = (r"\ldots" if end is None else self._print(end) for end in ends if end is None or not end.is_infinite)
        return rf"\left\{{{', '.join(shown)}\right\}}"

    def _print_str(self, text: str) -> str:
        # MathJax has no text-mode escapes, so anything unusual is shown by its code point.
        shown = re.sub(r"[^A-Za-z0-9 .,:;()+*/=-]", lambda match: f"[U+{ord(match[0]):04X}]", text)
        return rf"\text{{{shown}}}"

    def _deal_with_super_sub(self, name: str, style: str = "plain") -> str:
        name = "".join(GREEK.get(letter, letter) for letter in name)
        if not re.fullmatch(r"[A-Za-z][A-Za-z0-9]*(_[A-Za-z0-9]+)*", name):
            return self._print_str(name)
        return super()._deal_with_super_sub(re.sub(r"_(hat|bar|tilde)(?=_|$)", r"\1", name), style)

    def _hprint_Function(self, name: str) -> str:
        return super()._hprint_Function(name) if name.isascii() and name.isalnum() else self._deal_with_super_sub(name)
