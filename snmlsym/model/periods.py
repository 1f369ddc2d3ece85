"""Parameters in which the density is periodic, as it is in a mean direction."""

from collections.abc import Iterator
from dataclasses import replace

import sympy as sp

from snmlsym.exact import Variable, is_infinite, symbols_of
from snmlsym.model.model import Model


def periods(model: Model) -> Iterator[tuple[Variable, sp.Expr]]:
    """Each parameter on an interval that leaves the formula as it is after a shift, with that shift."""
    sets = sp.Tuple(model.where, *(members for _, members in (*model.support, *model.parameters)))
    for theta in model.spaces[0].only(model.theta) if len(model.spaces) == 1 else ():
        waves = (wave for wave in sp.ordered(model.density.atoms(sp.sin, sp.cos)) if wave.has(theta.symbol))
        slope = next((wave.args[0].diff(theta.symbol) for wave in waves), sp.S.Zero)
        if slope != 0 and not (symbols_of(slope) or theta.has_mass or theta.outer or sets.has(theta.symbol)):
            shifts = (turns * sp.pi / abs(slope) for turns in (1, 2, 4))
            if period := next((s for s in shifts if _shifted(model, theta, s) == _shifted(model, theta, 0)), None):
                yield theta, period


def _shifted(model: Model, theta: Variable, shift: sp.Expr | int) -> sp.Expr:
    moved = model.density.xreplace({theta.symbol: theta.symbol + shift})
    return moved.replace(lambda part: isinstance(part, sp.sin | sp.cos), lambda wave: wave.func(wave.args[0].expand()))


def endless(model: Model) -> sp.Symbol | None:
    """A parameter that goes through infinitely many periods."""
    return next((theta.symbol for theta, _ in periods(model) if any(map(is_infinite, theta[1:3]))), None)


def wound(model: Model) -> Model:
    """The same distributions, with one period for each parameter that has more."""
    turns = {
        v.symbol: sp.Interval(0, period) for v, period in periods(model) if (v.hi - v.lo - period).is_extended_positive
    }
    return replace(model, parameters=tuple((dict(model.parameters) | turns).items())) if turns else model
