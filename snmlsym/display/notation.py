"""Small pieces of a page: sets, sequences, a density, a value beside its digits."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from itertools import chain, count, islice
from typing import TYPE_CHECKING, Any

import sympy as sp

from snmlsym.display import templates
from snmlsym.display.pages import Math, Prose, joined
from snmlsym.text import latex, write_set
from snmlsym.text.tokens import GREEK

if TYPE_CHECKING:
    from snmlsym.families import Family
    from snmlsym.verification import Witness

TOO_LONG = "too long to show"
_MOST_OUTCOMES = 12  # of a sequence that is shown whole
_SPARE_LETTERS = (
    {"p": "f g", "q": "g Q", "t": "r tau", "n": "N nu", "m": "k l", "i": "l", "j": "J", "s": "sigma y", "u": "v U"}
    | {"z": "Z", "w": "W", "h": "H", "T": "U V", "S": "V Y", "A": "psi B", "C": "K D", "M": "L P", "R": "rho"}
    | {"I": "F", "η": "xi phi", "μ": "nu omega", "c": "gamma e", "κ": "chi lambda", "k": "K"}
    | {"J": "G", "H": "N", "b": "beta B"}
)


def letters(taken: Iterable[str]) -> dict[str, sp.Symbol]:
    """A symbol for each letter of the field's notation. Where the user has taken the letter, it is another one.

    >>> found = letters(["t", "p"])
    >>> found["n"], found["t"], found["p"]
    (n, r, f)
    """
    used, found = {GREEK.get(name, name) for name in taken}, {}
    for letter, spare in _SPARE_LETTERS.items():
        usual = GREEK.get(letter, letter)
        names = chain([usual], spare.split(), (f"{usual}_{number}" for number in count()))
        found[letter] = sp.Symbol(name := next(name for name in names if name not in used), real=True)
        used.add(name)
    return found


def capitalized(words: str) -> Prose:
    first, *rest = Prose(words).parts
    return Prose(first[:1].upper() + first[1:] if isinstance(first, str) else first, *rest)


def sentence(words: str) -> Prose:
    return Prose(capitalized(words), "" if words.endswith(".") else ".")


def is_short(value: sp.Expr, length: int) -> bool:
    return len(Math.of(value).text) <= length


def large(math: Math) -> Math:
    return Math(math.text, rf"\displaystyle {math.latex}")


def listed(items: Iterable[Any]) -> Math:
    parts = [Math.of(item) for item in items]
    return Math(", ".join(part.text for part in parts), ", ".join(part.latex for part in parts))


def equals(name: Math, value: Any) -> Math:
    shown = Math.of(sp.Tuple(*value) if isinstance(value, tuple) else value)
    return large(Math(f"{name.text} = {shown.text}", f"{name.latex} = {shown.latex}"))


def sample(outcomes: Sequence[Any]) -> Math:
    """Outcomes between commas. Of a long sequence, the ends and the length."""

    def spelled(part: Sequence[Any]) -> list[Math]:
        return [Math.of(sp.Tuple(*outcome) if isinstance(outcome, tuple) else outcome) for outcome in part]

    if len(outcomes) <= _MOST_OUTCOMES:
        parts = spelled(outcomes)
    else:
        left_out = f"{len(outcomes) - 8} more"
        parts = [*spelled(outcomes[:4]), Math(f"[{left_out}]", rf"[\text{{{left_out}}}]"), *spelled(outcomes[-4:])]
    return Math(",".join(part.text for part in parts), ",".join(part.latex for part in parts))


def repeated(outcomes: Sequence[Any], times: sp.Expr) -> Math:
    """Outcomes that each come that many times in a row."""
    runs = (templates.formula("#0 × #1", Math.of(times), sample([outcome])) for outcome in outcomes)
    return sample(outcomes) if times == 1 else Math(*map(", ".join, zip(*runs, strict=True)))


def setting(witness: Witness) -> Prose:
    """The values of the constants, and the parameters from which a long prefix is drawn."""
    drawn = ", for further draws" if witness.prefix else ", for a prefix drawn"
    drawn += " from " if witness.is_border else " near "
    clauses = (
        Prose(lead, joined(", ", (equals(Math.of(name), value) for name, value in values)))
        for lead, values in ((drawn, witness.typical), (", for ", witness.constants))
        if values
    )
    return Prose("", *clauses)


def memberships(sets: Mapping[sp.Symbol, sp.Set]) -> Prose:
    return joined(
        ", ",
        (
            Math(f"{Math.of(symbol).text} in {write_set(members)}", rf"{latex(symbol)} \in {latex(members)}")
            for symbol, members in sets.items()
        ),
    )


def names(family: Family) -> dict[str, Math]:
    """The `letters` that go with a family, for templates."""
    return names_beside(list(family.support), family.own_symbols.values())


def names_beside(outcome: Sequence[sp.Symbol], taken: Iterable[sp.Symbol]) -> dict[str, Math]:
    """The `letters` for templates, with x for an outcome."""
    known = {letter: Math.of(symbol) for letter, symbol in letters(symbol.name for symbol in taken).items()}
    return known | {"x": Math.of(outcome[0]) if takes_an_index(outcome) else known["z"]}


def density(family: Family) -> Math:
    name = templates.formula("p(#0 | #1)", listed(family.support), listed(family.parameters), names=names(family))
    return equals(name, family.density)


def support(family: Family) -> Prose:
    atoms = [equals(Math.of(symbol), point) for symbol, points in family.atoms.items() for point in points]
    return Prose(memberships(family.support), *([", with a unit point mass at ", joined(" and ", atoms)] * bool(atoms)))


def parameters(family: Family) -> Prose:
    constraint = "" if family.where is sp.true else Prose(", where ", Math.of(family.where))
    return Prose(memberships(family.parameters), constraint)


def introduction(family: Family) -> Prose:
    """The definition of a family in one sentence."""
    known = [", and known ", memberships(family.constants)] * bool(family.constants)
    return Prose("Let ", density(family), " for ", support(family), ", with unknown ", parameters(family), *known, ".")


def takes_an_index(outcome: Sequence[sp.Symbol]) -> bool:
    """Whether outcomes can be numbered as x_1, x_2. A vector, or a symbol that has an index already, is called z."""
    return len(outcome) == 1 and outcome[0].name.isalpha()


def meaning_of_maximum(family: Family) -> Prose:
    symbols, known = list(family.support), names(family)
    vector = "" if takes_an_index(symbols) else "Write `x = #0` for an outcome. "
    template = vector + "`M(x^t)` is the supremum of the likelihood of a sample `x^t = (x_1, …, x_t)`."
    return templates.prose(template, Math.of(sp.Tuple(*symbols) if symbols[1:] else symbols[0]), names=known)


def evaluated(label: str, value: sp.Expr, digits: str, length: int) -> Math:
    """`SNML(0,1,1) = 4/43 ≈ 0.0930`, without the exact form if that is longer than `length`."""
    mantissa, _, exponent = digits.partition("e")
    rounded = Math(f"≈ {digits}", rf"\approx {mantissa}" + rf" \cdot 10^{{{exponent.lstrip('+')}}}" * bool(exponent))
    parts = [rounded]
    is_vast = next(islice(sp.preorder_traversal(value), 4 * length, None), None) is not None  # and slow to print
    if not is_vast and len((exact := Math.of(value)).text) <= length:
        parts = [Math(f"= {exact.text}", f"= {exact.latex}"), *parts * (exact.text != digits)]
    parts = [*Prose(label).formulas, *parts]
    return Math(" ".join(part.text for part in parts), " ".join(part.latex for part in parts))


def contrast(witness: Witness) -> Prose:
    one, other = (evaluated(*side, 24) for side in zip(witness.labels, witness.values, witness.decimals, strict=True))
    return Prose(one, *([", not 0"] if witness.typical else [", but ", other]), setting(witness))
