"""The carrier's convolution where the last coordinate adds up a number of steps that the earlier ones give.

So it is for a Poisson count over a gamma time, a thinned count, or a negative multinomial. The carrier's transform in
that coordinate is then one function to the power r + c·x. The powers add, so over k outcomes its sum has the law that
it has for one, at the index kr + c·x. What is left is the carrier of the earlier coordinates.
"""

from collections.abc import Iterator
from contextlib import suppress

import sympy as sp

from snmlsym.errors import UnableError
from snmlsym.exact import NONNEGATIVE, Region, normal, require, require_analytic, sign
from snmlsym.families.splitting import Part, powers, tilts_near
from snmlsym.model import Likelihood, Vector, fresh
from snmlsym.model.structure import Weight
from snmlsym.search.integration import find_plan


def layered_weights(found: Likelihood, steps: sp.Expr, region: Region) -> list[Weight]:
    """In symbols that are new to the region. Empty if not found."""
    model, form = found.model, found.form
    with suppress(UnableError):
        require(form is not None and len(model.x) > 1 and len(model.supports) == 1, "there are no layers")
        assert form is not None
        (cell,), taken = model.supports, {*model.symbols, *region.symbols}
        carrier, *statistic = (require_analytic(f, model.known.plus(*cell)) for f in (form.carrier, *form.statistic))
        require(not sp.Matrix(statistic).jacobian(model.x).has(*model.x), "the statistic is not linear")
        names = {x: fresh(f"s_{index + 1}", taken) for index, x in enumerate(model.x)}
        weights = _layers(found, cell, carrier, tuple(statistic), steps, names)
        origin = dict.fromkeys(model.x, sp.S.Zero)
        return [
            Weight(tuple(f.xreplace(sums) + (steps - 1) * f.xreplace(origin) for f in statistic), ranges, density)
            for sums, ranges, density in weights
        ]
    return []


def _layers(
    found: Likelihood,
    cell: Region,
    carrier: sp.Expr,
    statistic: Vector,
    steps: sp.Expr,
    names: dict[sp.Symbol, sp.Symbol],
) -> Iterator[tuple[dict[sp.Symbol, sp.Expr], Region, sp.Expr]]:
    """The sum of each coordinate, the ranges of their symbols, and the density there."""
    last, y, known = cell[-1], cell[-1].symbol, found.model.known
    if len(cell) == 1:
        part = next((one for one in statistic if one.has(y)), sp.S.Zero)
        require(part != 0, "the statistic lacks the first coordinate")
        for total, ranges, density in powers(found, Part((last,), carrier, statistic), steps, {last: names[y]}):
            yield (
                {y: (total[statistic.index(part)] - steps * part.xreplace({y: sp.S.Zero})) / part.diff(y)},
                ranges,
                density,
            )
        return
    tilts, earlier = tilts_near(found, tuple(part.diff(y) for part in statistic), last.integer), Region(cell[:-1])
    v, loose = tilts.symbol, Region(one._replace(integer=one.integer and bool(last.outer)) for one in earlier)
    kernel = v**y if last.integer else sp.exp(v * y)
    plan = find_plan(carrier * kernel, [y], known.plus(tilts, *loose, last))
    require(plan is not None and plan[1] is not sp.oo, "the transform is not known")
    assert plan is not None
    mass = plan[1]
    x, shift = _index(mass, v, known.plus(tilts, *loose), earlier.symbols)
    start = loose.variable(x)
    is_free = all(one.hi is sp.oo and not one.lo.has(*cell.symbols) for one in earlier)
    is_free &= all(one == start or sign(one.lo, known) <= NONNEGATIVE for one in loose)  # their sums stay inside too
    is_inside = is_free and sign(start.lo + shift, known) <= NONNEGATIVE and (shift.is_Integer or not start.integer)
    require(is_inside, "the index leaves the range on which the transform is known")
    rest = tuple(part.xreplace({y: sp.S.Zero}) for part in statistic)
    marginal = normal(mass.xreplace({v: (tilts.lo + tilts.hi) / 2}), known.plus(*loose))
    for sums, ranges, density in _layers(found, earlier, marginal, rest, steps, names):
        at = {**sums, x: sums[x] + (steps - 1) * shift, y: names[y]}
        ranges, conditional = ranges.plus(last.substituted(at)), (carrier / marginal).xreplace(at)
        yield sums | {y: names[y]}, ranges, normal(density * conditional, known.plus(*ranges))


def _index(mass: sp.Expr, v: sp.Symbol, region: Region, symbols: Vector) -> tuple[sp.Symbol, sp.Expr]:
    """A coordinate that the power holds, and the r that goes with c = 1 for it."""
    slope = normal(sp.log(mass).diff(v), region)
    rates = {x: normal(slope.diff(x), region) for x in symbols if slope.has(x)}
    require(bool(rates) and not sp.Tuple(*rates.values()).has(*symbols), "the power is not linear")
    x = next(iter(rates))
    require(not (index := normal(slope / rates[x], region)).has(v), "the transform is no power")
    return x, normal(index.xreplace(dict.fromkeys(symbols, sp.S.Zero)), region)
