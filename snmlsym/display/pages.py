"""What a page is made of, whatever its format."""

import re
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import sympy as sp

from snmlsym.balls.quiet import unprompted
from snmlsym.text import latex, plain


class Math(NamedTuple):
    """A formula, as text and as LaTeX."""

    text: str
    latex: str

    @classmethod
    @unprompted()  # SymPy would enclose each term of a sum, only to sort them
    def of(cls, value: Any) -> "Math":
        """A SymPy value for reading.

        >>> n = sp.Symbol("n")
        >>> Math.of(sp.factorial(n - 1) / sp.IndexedBase("S")[n] ** n).text
        '(n - 1)!/S_n^n'
        """
        text = plain(value, abridge=True).replace("**", "^")
        text = re.sub(r"\b([^\W\d]\w*)\[([^][]*)\]", lambda match: f"{match[1]}_{_grouped(match[2])}", text)
        text = re.sub(r"(?<![\w^])factorial\(([^()]*)\)", lambda match: f"{_grouped(match[1])}!", text)
        return cls(text, _stacked(value))


def _stacked(value: Any) -> str:
    """LaTeX with a power such as S^(-n) under the line. SymPy puts only numerical powers there."""
    factors = sp.Mul.make_args(value) if isinstance(value, sp.Expr) else ()
    falling = [f for f in factors if f.is_Pow and all(t.as_coeff_Mul()[0] < 0 for t in sp.Add.make_args(f.exp))]
    if all(factor.exp.is_number for factor in falling):
        return latex(value, abridge=True)
    above, below = sp.fraction(sp.Mul(*(factor for factor in factors if factor not in falling)), exact=True)
    below *= sp.Mul(*(factor.base**-factor.exp for factor in falling))
    return rf"\frac{{{latex(above, abridge=True)}}}{{{latex(below, abridge=True)}}}"


def _grouped(text: str) -> str:
    return text if text.isalnum() else f"({text})"


class Prose(str):
    """Text that remembers which parts of it are formulas, and its tone: good, bad, open, strong or alarm.

    >>> half = Prose("one half is ", Math("1/2", r"\\frac12"))
    >>> half, len(half.parts)
    ('one half is 1/2', 2)
    """

    parts: tuple[str | Math, ...]
    tone: str

    def __new__(cls, *parts: str | Math, tone: str = "") -> "Prose":
        flat = tuple(piece for part in parts for piece in (part.parts if isinstance(part, Prose) else [part]))
        prose = super().__new__(cls, "".join(part.text if isinstance(part, Math) else part for part in flat))
        prose.parts, prose.tone = flat, tone
        return prose

    @property
    def formulas(self) -> list[Math]:
        return [part for part in self.parts if isinstance(part, Math)]


def joined(separator: str, items: Iterable[str | Math]) -> Prose:
    return Prose(*[part for item in items for part in (separator, item)][1:])


class Equation(NamedTuple):
    number: int
    formula: Math
    reason: str
    pinned: bool = False  # the text cites equations by number, so LaTeX must not number this one itself


class Table(NamedTuple):
    rows: Sequence[Sequence[str]]
    head: Sequence[str] = ()

    @property
    def width(self) -> int:
        return len(self.rows[0])


Page = Sequence[str | Equation | Table]  # a str is a paragraph
