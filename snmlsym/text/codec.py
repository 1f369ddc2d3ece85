"""Values as JSON, for certificates.

None, booleans, strings and small integers stand for themselves, and a tuple is an array. A SymPy object is
{"sympy": tree}, where a tree is a number or constant as a string, or an array of a head and its arguments.
"""

from typing import Any

import sympy as sp
from sympy.functions.elementary.piecewise import ExprCondPair
from sympy.functions.special.hyper import TupleArg

from snmlsym.errors import InputError, LimitError
from snmlsym.text.abridged import Abridged
from snmlsym.text.limits import MAX_DEPTH
from snmlsym.text.nodes import CONSTANTS, FUNCTIONS, NUMBER, build, guarded, number
from snmlsym.text.printing import plain
from snmlsym.text.tokens import quote

_HEADS = FUNCTIONS | {"Lt": sp.Lt, "Le": sp.Le, "Gt": sp.Gt, "Ge": sp.Ge}
_HEADS |= {head.__name__: head for head in (sp.Add, sp.Mul, sp.Pow, sp.Tuple, sp.Interval, sp.FiniteSet, sp.Range)}
_HEADS |= {"hyper": sp.hyper, "Union": sp.Union, "ITE": sp.ITE}  # SymPy writes a Piecewise inside a condition as ITE
_ATOMS = CONSTANTS | {"-oo": -sp.oo}
_ATOMS |= {name: getattr(sp.S, name) for name in ("Naturals", "Naturals0", "Integers", "Reals", "EmptySet")}
_HEAD_NAMES = {head: name for name, head in _HEADS.items()} | {ExprCondPair: "Tuple", TupleArg: "Tuple"}
_ATOM_NAMES = {type(atom): name for name, atom in _ATOMS.items()}
# Strongest first, so that a symbol is written with no assumption that the others imply.
_ASSUMPTIONS = ("integer", "positive", "negative", "nonnegative", "nonpositive", "nonzero", "real")
_BINDERS, _BOUND = {"Sum": sp.Sum, "Integral": sp.Integral}, sp.Symbol("index")  # a family's own symbols are real
_SMALL = 2**53  # every JSON reader keeps such integers exact
_MAX_LEVELS = 3 * MAX_DEPTH
_MAX_DEGREE = 50


def encode(value: Any) -> Any:
    """Data that `json.dumps` takes and `decode` turns back into the value.

    >>> encode((1, "a", sp.Symbol("x", positive=True) / 2))
    [1, 'a', {'sympy': ['Mul', '1/2', ['Symbol', 'x', 'positive']]}]
    """
    if isinstance(value, sp.Basic):
        return {"sympy": _tree(value)}
    if isinstance(value, tuple):
        return [encode(item) for item in value]
    if isinstance(value, int) and abs(value) > _SMALL:
        return {"int": plain(value)}
    if value is None or isinstance(value, int | str):
        return value
    raise InputError(f"A certificate cannot hold a {type(value).__name__}.")


def _tree(value: sp.Basic) -> Any:
    if value.is_Rational:
        return plain(value)
    if type(value) in _ATOM_NAMES:
        return _ATOM_NAMES[type(value)]
    if type(value) in _HEAD_NAMES:
        return [_HEAD_NAMES[type(value)], *map(_tree, value.args)]
    for name, kind in _BINDERS.items():
        if isinstance(value, kind) and len(value.limits) == 1 and _BOUND not in value.free_symbols:
            bound, *ends = value.limits[0]
            return [name, *map(_tree, (value.function.xreplace({bound: _BOUND}), *ends))]
    if isinstance(value, sp.CRootOf):
        return ["CRootOf", str(value.index), *map(_tree, value.poly.all_coeffs())]
    if type(value) is sp.Symbol:
        facts: list[str] = []
        for fact in _ASSUMPTIONS:
            if value.assumptions0.get(fact) and not _symbol(value.name, facts).assumptions0.get(fact):
                facts.append(fact)
        if _symbol(value.name, facts) == value:
            return ["Symbol", value.name, *facts]
    if isinstance(value, Abridged):
        return ["Abridged", _tree(value.definition)]
    raise InputError(f"A certificate cannot hold the {type(value).__name__} {quote(plain(value, abridge=True))}.")


def _symbol(name: str, facts: list[str]) -> sp.Symbol:
    return sp.Symbol(name, **dict.fromkeys(facts, True))


def decode(data: Any) -> Any:
    """The value that `encode` wrote. The data is not trusted: it meets the same limits as a formula.

    >>> decode([None, {"sympy": ["Pow", ["Symbol", "x"], "1/2"]}])
    (None, sqrt(x))
    """
    try:
        return guarded(lambda: _value(data, _MAX_LEVELS))
    except InputError:
        raise
    except Exception as error:  # such as assumptions that contradict each other
        raise InputError(f"The data is not a valid value ({type(error).__name__}).") from error


def _value(data: Any, levels: int) -> Any:
    match data:
        case None | bool() | int() | str():
            return data
        case list():
            return tuple(_value(item, _deeper(levels)) for item in data)
        case {"sympy": tree} if len(data) == 1:
            return _expression(tree, levels)
        case {"int": str(text)} if len(data) == 1 and NUMBER.fullmatch(text) and (value := number(text)).is_Integer:
            return value.p
    raise InputError(f"The data holds a {type(data).__name__} that stands for no value.")


def _expression(tree: Any, levels: int) -> sp.Basic:
    match tree:
        case str() if tree in _ATOMS:
            return _ATOMS[tree]
        case str() if NUMBER.fullmatch(tree):
            return number(tree)
        case ["Symbol", str(name), *facts] if all(fact in _ASSUMPTIONS for fact in facts):
            return _symbol(name, facts)
        case ["CRootOf", *parts] if len(parts) <= _MAX_DEGREE + 2:
            index, *coefficients = (_expression(part, _deeper(levels)) for part in parts)
            if all(part.is_Integer and abs(part) < 10**1000 for part in (index, *coefficients)):
                return sp.CRootOf(sp.Poly(coefficients, sp.Symbol("x")), index)
        case ["Abridged", part]:
            return Abridged(_expression(part, _deeper(levels)))
        case [str(name), *parts] if name in _BINDERS and len(parts) == 3:
            term, lo, hi = args = [_expression(part, _deeper(levels)) for part in parts]
            if all(isinstance(arg, sp.Expr) and not arg.has(*_BINDERS.values()) for arg in args):
                return _BINDERS[name](term, (_BOUND, lo, hi))
        case [str(name), *parts] if name in _HEADS:
            args = [_expression(part, _deeper(levels)) for part in parts]
            value = build(_HEADS[name], *args)
            # SymPy would multiply out 2*(x + 1), though its own `factor` returns that form.
            factored = name == "Mul" and len(args) == 2 and args[0].is_Rational and args[0] not in (0, 1)
            return sp.Mul(*args, evaluate=False) if factored and args[1].is_Add else value
        case (str() as name) | [str(name), *_]:
            raise InputError(f"The data holds an unknown or malformed {quote(name)}.")
    raise InputError("The data holds a malformed expression.")


def _deeper(levels: int) -> int:
    if levels == 0:
        raise LimitError(f"The data is nested more than {_MAX_LEVELS} levels deep.")
    return levels - 1
