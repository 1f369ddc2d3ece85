"""Between a user's symbols and the model's, which are real and have their ranges in a region."""

from collections.abc import Sequence
from typing import Any

import sympy as sp

from snmlsym.counting.classes import Outcome
from snmlsym.errors import InputError
from snmlsym.exact import Variable, symbols_of
from snmlsym.families.derived import Derived
from snmlsym.families.presumptions import presume
from snmlsym.search.coordinates import coordinates
from snmlsym.search.forms import hull
from snmlsym.search.integration import assumed, stand_in
from snmlsym.text import plain


class Translation:
    """A sample as `points`, and the `region` of the constants and of every symbol in the sample or in `other`."""

    def __init__(
        self, family: Derived, sample: Sequence[Outcome], other: sp.Basic = sp.S.Zero, horizon: sp.Expr = sp.S.Zero
    ) -> None:
        model = family.model
        points = [outcome if isinstance(outcome, tuple) else (outcome,) for outcome in sample]
        symbolic = [point for point in points if not all(value.is_Rational for value in point)]
        outcomes = _unknowns(sp.Tuple(horizon, *(value for point in symbolic for value in point)))
        self._inner = {symbol: stand_in(symbol) for symbol in (*outcomes, *_unknowns(other))}
        for symbol, inner in self._inner.items():
            if inner not in model.symbols and inner in coordinates(model)[1].theta:  # the name of a traded parameter
                self._inner[symbol] = sp.Dummy(inner.name, real=True)
        self._outer = family.own_symbols | {new: old for old, new in self._inner.items()}
        self.points = [tuple(map(self.inward, point)) for point in points] if symbolic else points
        self.points = list(map(model.point_of, self.points)) if model.strides else self.points
        for symbol in outcomes:
            if self._inner[symbol] in model.theta:
                raise InputError(f"{plain(symbol)} is a parameter. Use another symbol for an outcome or a horizon.")
        ranges = {
            new: assumed(old, new)
            for old, new in self._inner.items()
            if new not in (*model.theta, *model.known.symbols)
        }
        if self.inward(horizon) in ranges:
            ranges[self.inward(horizon)] = Variable.integers(self.inward(horizon), sp.Integer(len(points) + 1), sp.oo)
        presume(*model.known, Variable.integers(self.inward(horizon), sp.Integer(len(points)), sp.oo))
        for point in symbolic:  # a bare symbol stands for any outcome
            place = dict(zip(model.x, model.point_of(tuple(map(self.inward, point))), strict=True))
            for variable in hull(model.domains):
                presume(outcome := variable.substituted(place))
                outcome = next((one.span(outcome) for one in model.strides if one.index == variable.symbol), outcome)
                if (own := ranges.pop(outcome.symbol, None)) is not None:
                    ranges[own.symbol] = _narrowed(outcome, own)
        self.region = model.known.plus(*ranges.values())

    def inward(self, expr: Any) -> Any:
        return expr.xreplace(self._inner) if self._inner else expr

    def outward(self, expr: sp.Expr) -> sp.Expr:
        return expr.xreplace(self._outer) if not expr.is_Rational else expr


def _narrowed(variable: Variable, assumed: Variable) -> Variable:
    """The range of an outcome, less what its symbol's assumptions rule out."""
    if not variable.outer and assumed.lo > variable.lo:
        variable = variable._replace(lo=assumed.lo, closed=(assumed.closed[0], variable.closed[1]))
    if not variable.outer and assumed.hi < variable.hi:
        variable = variable._replace(hi=assumed.hi, closed=(variable.closed[0], assumed.closed[1]))
    if not variable.outer and (variable.lo > variable.hi or (variable.is_point and not all(variable.closed))):
        raise InputError(f"By its assumptions, the outcome {plain(variable.symbol)} is outside the support.")
    return variable


def _unknowns(expr: sp.Basic) -> list[sp.Expr]:
    """The free symbols, with x[1] as one symbol."""
    indexed = {part for part in symbols_of(expr) if isinstance(part, sp.Indexed)}
    rest = symbols_of(expr.xreplace(dict.fromkeys(indexed, sp.pi)))
    return list(sp.ordered(indexed | rest))
