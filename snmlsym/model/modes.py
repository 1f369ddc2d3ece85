"""Where the members of a family of counts end up, as their one natural parameter grows without bound."""

from functools import partial

import sympy as sp

from snmlsym.exact import Region, Variable, cases, is_infinite, normal, remembered, require, resolved, settled
from snmlsym.model.model import Model
from snmlsym.model.structure import Form


@remembered
def extreme_statistic(model: Model, form: Form, side: int) -> tuple[sp.Expr, sp.Expr]:
    """The statistic's largest value, or for side -1 its least, and the carrier's mass at it."""
    require(model.is_lattice and len(model.x) == 1, "the outcome is no count")
    known, rows = model.known, dict[sp.Expr, list[sp.Expr]]()
    for cell in model.supports:
        (x, lo, hi, *_), parts = cell[0], resolved(sp.Tuple(*form.statistic, form.carrier), known.plus(*cell))
        tops = [lo] if lo == hi else _tops(side * parts[0], Variable.integers(x, lo, hi - 1), known)
        require(not any(map(is_infinite, tops)), "the statistic has no largest value")
        rows |= {top: [normal(part.xreplace({x: top}), known) for part in parts] for top in tops}
    best, mass = next(iter(rows.values()))[0], sp.S.Zero
    for value, carrier in rows.values():
        if (gain := settled(side * (value - best), known, strict=True)) >= 0:
            best, mass = value, carrier + mass * (gain == 0)
    return best, mass


def _tops(f: sp.Expr, starts: Variable, known: Region) -> list[sp.Expr]:
    """The counts at which f may be largest, from the signs of its steps."""
    x, tops = starts.symbol, []
    for piece, slope in cases(partial(settled, f.xreplace({x: x + 1}) - f, strict=True), known.plus(starts), [x]):
        _, lo, hi, *_ = piece.variable(x)
        require(slope != 0 or lo == hi, "the statistic is constant")
        tops += [lo] * (slope <= 0) + [hi + 1] * (slope >= 0)
    return tops
