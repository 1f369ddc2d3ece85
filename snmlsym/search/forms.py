"""Read the exponential form off the logarithm of the density."""

from collections.abc import Iterator, Sequence
from contextlib import suppress

import sympy as sp

from snmlsym.errors import UnableError
from snmlsym.exact import (
    Region,
    Variable,
    as_piecewise,
    is_zero,
    normal,
    remembered,
    require,
    resolved,
    sign,
    symbols_of,
)
from snmlsym.exact.functions import CIRCULAR, with_gammas_related
from snmlsym.exact.linear import combination
from snmlsym.exact.polynomials import terms
from snmlsym.model import Cell, Form, Model
from snmlsym.search.tidying import shortest, size


def hull(regions: Sequence[Region]) -> Region:
    """One region that holds all of these, which list the same variables in increasing order."""
    if len(regions) == 1:
        return regions[0]

    def joined(parts: Sequence[Variable]) -> Variable:
        if len(set(parts)) == 1:
            return parts[0]
        if any(part.outer for part in parts):
            return Variable(parts[0].symbol)
        lo, hi = min(part.lo for part in parts), max(part.hi for part in parts)
        closed = any(p.closed[0] and p.lo == lo for p in parts), any(p.closed[1] and p.hi == hi for p in parts)
        return Variable(
            parts[0].symbol,
            lo,
            hi,
            closed,
            all(part.integer or (part.is_point and part.lo.is_Integer) for part in parts),
        )

    return Region(joined(parts) for parts in zip(*regions, strict=True))


def forms(model: Model) -> Iterator[Form]:
    """Guesses: from the formula as a whole, which reads best, and then cell by cell."""
    space, cells = hull(model.spaces), model.pieces[-1][1]
    attempts = (
        [cells]
        if len(model.pieces) == 1
        else [[Cell(space.plus(*cell.region.only(model.x)), cell.density) for cell in cells], cells]
    )
    if model.supports:
        whole = space.plus(*hull([cell.region.only(model.x) for cell in cells]))
        attempts.insert(0, [Cell(whole, model.density)])
    elif len(model.cells) > 1:  # cells that move cannot be told apart by the outcome alone
        attempts.append([Cell(space.plus(*map(Variable, model.x)), without_indicators(model.density))])
    for index, sections in enumerate(attempts):
        with suppress(UnableError):
            form = _form(model, tuple(sections), space)
            # On finitely many points, different functions of x may still be dependent.
            if (
                index
                or len(cells) == 1
                or len(form.natural) <= min(len(model.theta), len(cells) - 1)
                or not any(v.is_point for v in cells[-1].region.only(model.x))
            ):
                yield form


def without_indicators(density: sp.Expr) -> sp.Expr:
    """With each Piecewise that has one value besides 0 replaced by that."""
    branches = {switch: {value for value, _ in switch.args} - {0} for switch in density.atoms(sp.Piecewise)}
    return density.xreplace({switch: values.pop() for switch, values in branches.items() if len(values) == 1})


def _separated(model: Model, cell: Cell) -> tuple[sp.Expr, list[tuple[sp.Expr, sp.Expr]]]:
    """Factors free of the parameters, and the rest of the logarithm as products of a(parameters) and b(outcome)."""
    density = resolved(cell.density, cell.region)
    waves = density.atoms(*CIRCULAR) | {part for part in density.atoms(sp.cosh, sp.sinh) if part.has(*model.theta)}
    moving = (part for part in waves if symbols_of(part) & set(model.x))
    density = density.xreplace({part: sp.expand_trig(part.func(sp.expand_mul(part.args[0]))) for part in moving})
    carrier, rest = density.as_independent(*model.theta, as_Add=False)
    if carrier.could_extract_minus_sign() and sign(carrier, cell.region) == {-1}:
        carrier, rest = -carrier, -rest
    pairs = []
    for term in terms(normal(sp.log(with_gammas_related(rest)), cell.region)):
        outcome, parameter = term.as_independent(*model.theta, as_Add=False)
        require(not symbols_of(parameter) & set(model.x), "the logarithm does not separate")
        pairs.append((parameter, outcome))
    return carrier, pairs


def _reduced(pairs: dict[sp.Expr, sp.Expr], unit: sp.Expr, symbols: Sequence[sp.Symbol]) -> dict[sp.Expr, sp.Expr]:
    """The same sum of key times value, with keys that are linearly independent and start with `unit`."""
    basis = {unit: sp.S.Zero}
    for key, value in pairs.items():
        weights = combination(key, list(basis), symbols) if key not in basis else [int(key == known) for known in basis]
        if weights is None:
            basis[key] = value
        else:
            basis = {
                known: total + weight * value for (known, total), weight in zip(basis.items(), weights, strict=True)
            }
    return basis


@remembered
def _form(model: Model, sections: Sequence[Cell], space: Region) -> Form:
    marks = [sp.Dummy(real=True) for _ in sections]  # a function of the outcome is a sum of mark times its value there
    unit, carriers = sp.Add(*marks), []
    pairs: dict[sp.Expr, sp.Expr] = {}
    for mark, section in zip(marks, sections, strict=True):
        carrier, found = _separated(model, section)
        carriers.append(carrier)
        for parameter, outcome in found:
            pairs[parameter] = pairs.get(parameter, sp.S.Zero) + mark * outcome
    by_parameter = _reduced(pairs, sp.S.One, model.theta)
    free = by_parameter.pop(sp.S.One)
    by_outcome: dict[sp.Expr, sp.Expr] = {}
    for parameter, outcome in sorted(by_parameter.items(), key=lambda pair: size(pair[1])):
        by_outcome[outcome] = by_outcome.get(outcome, sp.S.Zero) + parameter
    by_outcome = _reduced(by_outcome, unit, [*model.x, *marks])
    cumulant = -by_outcome.pop(unit)

    def joined(marked: sp.Expr, factors: Sequence[sp.Expr] = ()) -> list[sp.Expr]:
        values = [marked.xreplace({mark: sp.Integer(mark == chosen) for mark in marks}) for chosen in marks]
        values = [factor * sp.exp(value) for factor, value in zip(factors, values, strict=True)] if factors else values
        return [
            value if value.has(sp.Piecewise, sp.binomial, sp.factorial) else shortest(value, section.region)
            for value, section in zip(values, sections, strict=True)
        ]

    statistic, natural = [], []
    for outcome, parameter in by_outcome.items():
        scale, shift, value = _plainest(model, sections, joined(outcome))
        statistic.append(value)
        natural.append(shortest(scale * parameter, space))
        cumulant -= shift * parameter
    carrier = _glued(model, sections, joined(free, carriers))
    return Form(carrier, tuple(statistic), tuple(natural), shortest(cumulant, space))


def _glued(model: Model, sections: Sequence[Cell], values: list[sp.Expr]) -> sp.Expr:
    """One expression with these values on the sections."""
    regions = [Region(map(model.widened, section.region.only(model.x))) for section in sections]
    for value in dict.fromkeys(reversed(values)):
        if all(is_zero(value - other, section.region) for other, section in zip(values, sections, strict=True)):
            return value
    common = max(values, key=values.count)
    pieces = sorted(zip(regions, values, strict=True), key=lambda piece: piece[1] == common)
    if all(variable.is_point for region, value in pieces if value != common for variable in region):
        points = [
            (value, sp.And(*(sp.Eq(v.symbol, v.lo) for v in region))) for region, value in pieces if value != common
        ]
        return sp.Piecewise(*points, (common, True))
    if not (model.supports and model.density.has(sp.Piecewise)):
        return as_piecewise(pieces, hull(regions))
    own = [(model.with_own_ends(section), value) for section, value in zip(sections, values, strict=True)]
    own.sort(key=lambda piece: (piece[0].dimension, piece[1] == common))  # a cut goes where the density sends it
    return as_piecewise(own, hull(regions), is_exact=True)


def _plainest(model: Model, sections: Sequence[Cell], values: list[sp.Expr]) -> tuple[sp.Expr, sp.Expr, sp.Expr]:
    """(scale, shift, T) such that the values are scale T + shift, with T as plain as possible."""
    if len(model.x) == 1 and len(sections) > 1 and not any(symbols_of(value) & set(model.x) for value in values):
        first, last = (section.region[-1].lo for section in (sections[0], sections[-1]))
        scale = (values[-1] - values[0]) / (last - first)
        line = values[0] + scale * (model.x[0] - first)
        if scale.is_finite and all(
            is_zero(line - value, section.region) for value, section in zip(values, sections, strict=True)
        ):
            return scale, values[0] - scale * first, model.x[0]
    leading = next((value for value in reversed(values) if value != 0), sp.S.One)
    scale = normal(leading, sections[-1].region).as_independent(*model.x, as_Add=False)[0]
    if len(sections) == len(model.x) == 1 and not symbols_of(
        slope := normal(leading.diff(model.x[0]), sections[0].region)
    ) & set(model.x):
        return slope, leading.xreplace({model.x[0]: sp.S.Zero}), model.x[0]
    scaled = [shortest(value / scale, section.region) for value, section in zip(values, sections, strict=True)]
    return scale, sp.S.Zero, _glued(model, sections, scaled)
