"""The ends of ranges and the constraint, for values of the constants at which a bound may not be real."""

from contextlib import suppress

import sympy as sp

from snmlsym.errors import InputError
from snmlsym.text import plain
from snmlsym.text.values import bounded


def constraint_at(where: sp.Basic, constants: dict[sp.Symbol, sp.Expr]) -> sp.Basic:
    """An alternative with a bound that is not real fails, which is an error only if all of them do."""
    if isinstance(where, sp.And):
        return sp.And(*(constraint_at(part, constants) for part in where.args))
    kept = []
    for part in where.args if isinstance(where, sp.Or) else ():
        with suppress(InputError):
            kept.append(constraint_at(part, constants))
    if kept:
        return sp.Or(*kept)
    require_real_bounds(where, constants)
    return where.xreplace(constants)


def require_real_bounds(bounds: sp.Basic, constants: dict[sp.Symbol, sp.Expr]) -> None:
    """Check inner parts first, since SymPy cannot compare them, and skip a case that the constants rule out."""
    if isinstance(bounds, sp.Piecewise):
        for value, condition in bounds.args:
            require_real_bounds(condition, constants)
            if (holds := condition.xreplace(constants)) is not sp.false:
                require_real_bounds(value, constants)
            if holds is sp.true:
                break
        return
    for part in bounds.args:
        require_real_bounds(part, constants)
    if isinstance(bounds, sp.Pow | sp.Function) and bounded(bounds, constants).is_extended_real is False:
        raise InputError(f"A range is bounded by {plain(bounds)}, which is not real at these constants.")
