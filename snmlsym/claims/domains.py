"""Whether the sides of a statement have a value.

SymPy hides an undefined part when a number is put in: at 0 it makes 0 of 1/(1 + 1/x), and of x/(x + y**2) for every y.
So each part is looked at on its own.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

import sympy as sp

from snmlsym.claims.proving import Link, holds
from snmlsym.claims.sums import NODES, closed_forms, opened
from snmlsym.errors import UnableError
from snmlsym.exact import Region, is_infinite

_TOTAL = (sp.exp, sp.Abs, sp.sign, sp.floor, sp.ceiling)  # these have a value wherever their argument has one


class Part(NamedTuple):
    """A power or a function, and the indices of the sums around it."""

    expr: sp.Expr
    indices: Region

    @property
    def finite(self) -> Link:
        return Link(self.expr, "<", self.expr + 1)


def doubtful_parts(sides: Sequence[sp.Expr], region: Region) -> list[Part]:
    """The parts that are not proved real and finite on the whole region, innermost first.

    >>> from snmlsym.exact import Variable
    >>> x = sp.Symbol("x", real=True)
    >>> [part.expr for part in doubtful_parts([sp.exp(1 / (1 + 1 / x))], Region([Variable(x, sp.S.Zero, sp.S.One)]))]
    []
    >>> doubtful_parts([1 / (1 + 1 / x)], Region([Variable(x)]))[0].expr
    1/x
    """
    doubtful = []
    for expr, indices in dict.fromkeys(part for side in sides for part in _parts(side, Region())):
        whole = region.plus(*indices)
        with suppress(UnableError):
            expr = closed_forms(expr, whole)
        if not (is_infinite(expr) or holds((part := Part(expr, indices)).finite, whole)):
            doubtful.append(part)
    return doubtful


def _parts(expr: sp.Basic, indices: Region) -> Iterator[Part]:
    if isinstance(expr, NODES):
        body, variable = opened(expr)
        yield from _parts(sp.Tuple(variable.lo, variable.hi), indices)
        inner = _parts(body, indices.plus(variable))
        yield from inner if variable.integer else _free_of(variable.symbol, inner)  # an integral ignores single points
    elif isinstance(expr, sp.Limit):
        yield from _free_of(expr.args[1], _parts(expr.args[0], indices))
    elif isinstance(expr, sp.Piecewise):  # a branch counts only where it is taken
        for index, (value, condition) in enumerate(expr.args):
            earlier = [(0, branch.cond) for branch in expr.args[:index]]
            for source, where in ((condition, True), (value, condition)):
                for part in _parts(source, indices):
                    yield part._replace(expr=sp.Piecewise(*earlier, (part.expr, where), (0, True)))
    else:
        for argument in expr.args:
            yield from _parts(argument, indices)
        is_risky = not (expr.exp.is_Integer and expr.exp > 0) if expr.is_Pow else isinstance(expr, sp.Function)
        if is_risky and expr.free_symbols and not isinstance(expr, _TOTAL):
            yield Part(expr, indices)


def _free_of(symbol: sp.Symbol, parts: Iterator[Part]) -> Iterator[Part]:
    for expr, indices in parts:
        if not expr.has(symbol) and not any(symbol in index.outer for index in indices):
            yield Part(expr, indices.without(symbol))
