"""The one place where text and loose Python values become SymPy, and SymPy becomes text."""

from snmlsym.text.codec import decode, encode
from snmlsym.text.files import write_atomically
from snmlsym.text.formula import read_condition, read_formula
from snmlsym.text.integers import is_long, long_integers
from snmlsym.text.printing import abridged_repr, escape_latex, escape_terminal, latex, plain
from snmlsym.text.sets import read_declarations, read_set, write_set
from snmlsym.text.tokens import read_name
from snmlsym.text.values import bounded, exact, read_expression, read_sequence

__all__ = [
    "abridged_repr",
    "bounded",
    "decode",
    "encode",
    "escape_latex",
    "escape_terminal",
    "exact",
    "is_long",
    "latex",
    "long_integers",
    "plain",
    "read_condition",
    "read_declarations",
    "read_expression",
    "read_formula",
    "read_name",
    "read_sequence",
    "read_set",
    "write_atomically",
    "write_set",
]
