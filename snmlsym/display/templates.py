"""Formulas written once, in a small notation that gives both text and LaTeX.

A single letter stands for its entry in `names`, and #0, #1, ... for the values. ⟨a / b⟩ is a fraction, braces group as
in LaTeX, ~ is a space, two spaces are a wide gap, and longer words stay words. No user writes a template.
"""

import re
from collections.abc import Mapping
from types import MappingProxyType

from snmlsym.display.pages import Math, Prose

_TOKENS = re.compile(r"#\d+|dθ| d(?=x)|  |[A-Za-z]{2,}(?: [A-Za-z]{2,})*|.")
_LATEX = (
    {"∫": r"\int", "Σ": r"\sum", "√": r"\sqrt", "∞": r"\infty", "𝔼": r"\mathbb{E}\,", "·": r"\cdot", "≥": r"\ge"}
    | {
        "π": r"\pi",
        "×": r"\times",
        "∇": r"\nabla",
        "…": r"\dots",
        "⋯": r"\cdots",
        "|": r"\mid",
        "  ": r"\qquad ",
        " d": r"\, d",
        "⟨": r"\frac",
        "~": r"\ ",
    }
    | {word: "\\" + word for word in ("exp", "log", "det", "lim")}
    | {word: rf"p_{{\mathrm{{{word}}}}}" for word in ("SNML", "NML", "Jeffreys", "Bayes")}
)
_TEXT = {"∞": "oo", "𝔼": "E", "√": "sqrt", "…": "...", "⋯": "...", "~": " "}
_FRACTION = re.compile("⟨(.*?) / (.*?)⟩")
_NO_NAMES: Mapping[str, Math] = MappingProxyType({})


def formula(template: str, *values: Math, names: Mapping[str, Math] = _NO_NAMES) -> Math:
    r"""The template filled in.

    >>> print(*formula("⟨C_{t-1} / C_t⟩ = #0", Math("2", "2")), sep="\n")
    C_(t-1) / C_t = 2
    \frac{C_{t-1}}{C_t} = 2
    """
    filled = {**names, **{f"#{index}": value for index, value in enumerate(values)}}

    def text(token: re.Match[str]) -> str:
        return filled[token[0]].text if token[0] in filled else _TEXT.get(token[0], token[0])

    def latex(token: re.Match[str]) -> str:
        if (word := token[0]) in filled:
            has_index = len(word) == 1 and re.search("[_^]", filled[word].latex)  # it may get a second one
            return f"{{{filled[word].latex}}}" if has_index else filled[word].latex
        return _LATEX.get(word, rf"\text{{{word}}}" if len(word) > 1 else word)

    inline = _FRACTION.sub(lambda match: f"{match[1]} / {f'({match[2]})' if ' ' in match[2] else match[2]}", template)
    inline = re.sub(r"\{([^\W_]+|\([^()]*\))\}|\{([^{}]*)\}", lambda match: match[1] or f"({match[2]})", inline)
    stacked = _TOKENS.sub(latex, _FRACTION.sub(r"⟨{\1}{\2}", template))
    return Math(_TOKENS.sub(text, inline), stacked)


def prose(template: str, *values: Math, names: Mapping[str, Math] = _NO_NAMES) -> Prose:
    """Words, with formulas between backticks."""
    parts = enumerate(template.split("`"))
    return Prose(*(formula(part, *values, names=names) if index % 2 else part for index, part in parts if part))
