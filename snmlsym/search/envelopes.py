"""Look for a bound on all members of a smooth family with no exponential form."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import chain, islice
from typing import Any

import sympy as sp

from snmlsym.errors import UnableError
from snmlsym.exact import Region, is_analytic, is_infinite, normal, require, roots, symbols_of
from snmlsym.exact.floats import seen_signs
from snmlsym.exact.polynomials import terms
from snmlsym.logic import Ledger
from snmlsym.logic.charts import Axis
from snmlsym.logic.envelopes import charted, smooth_cell
from snmlsym.model import Model
from snmlsym.search.charts import by_ranges, by_statistics
from snmlsym.search.tidying import functions_of

_BENDS = [(sp.Integer(offset), sp.Integer(share)) for offset in (1, 4) for share in (-1, 1, -2, 2)]


def envelopes(ledger: Ledger) -> Iterator[tuple[Any, ...]]:
    """Those that show Jeffreys' posterior to be proper come first."""
    model = ledger.get("model")
    region, density = smooth_cell(model)
    yield ("compact_envelope",)
    with suppress(UnableError):
        yield "mixed_envelope", *zip(*_mixture(region, density), strict=True)
    if model.is_lattice:
        yield from (("ratio_envelope", origin) for origin in (None, region[-1].lo, region[-1].lo - 1))
        return
    line, powers = region.only(model.x), (power.args for power in sp.ordered(density.atoms(sp.Pow)))
    logarithms = [sp.log(base) for base, power in powers if symbols_of(base) == {*model.x} and power.has(*model.theta)]
    charts = chain(by_ranges(line), by_statistics([*logarithms[:1], *model.x], line))
    axes = list(dict.fromkeys(axis for (axis,) in chain(_by_disguise(model, density, line), charts)))
    for axis in axes:
        with suppress(UnableError):
            yield from (("affine_envelope", axis, *place) for place in _standardizations(model, axis))
    yield from (("concave_envelope", axis, bend) for bend in (*_BENDS, None) for axis in axes)


def _by_disguise(model: Model, density: sp.Expr, line: Region) -> Iterator[tuple[Axis, ...]]:
    """A function through which alone the outcome meets the parameters, as log x does in a log-Pareto density."""
    (x,), kernel = model.x, density.as_independent(*model.theta, as_Add=False)[1]
    whole = (
        part for part in functions_of(x, kernel) if part.diff(x).has(x) and not kernel.subs(part, sp.Dummy()).has(x)
    )
    for part in islice(whole, 1):
        yield from by_statistics([part], line)


def _mixture(region: Region, density: sp.Expr) -> Iterator[tuple[sp.Expr, sp.Expr]]:
    """Weights and parts. A density that is linear in a bounded parameter mixes those at its two ends."""
    for theta, lo, hi, *_ in reversed(region[:-1]):
        slope = normal(density.diff(theta), region)
        if slope != 0 and not (slope.has(theta) or is_infinite(lo) or is_infinite(hi)):
            for end, share in ((lo, hi - theta), (hi, theta - lo)):
                rest = _mixture(region, normal(density.xreplace({theta: end}), region))
                yield from ((weight * share / (hi - lo), part) for weight, part in rest)
            return
    is_fixed = symbols_of(density) <= {region[-1].symbol}
    for term in (density,) if is_fixed else terms(density):
        yield term.as_independent(region[-1].symbol, as_Add=False)


def _standardizations(model: Model, axis: Axis) -> Iterator[tuple[sp.Expr, sp.Expr]]:
    """The mode, or the zero of an argument, moves with the members. The height there gives the scale."""
    (found, logarithm), (x,), space = charted(model, axis), model.x, model.space
    require(found.is_line, "the chart is not the whole line")
    region = space.plus(*found.box)
    arguments = (part.args[0] for part in sp.ordered(logarithm.atoms(sp.Function)) if part.has(x))
    places = (root for guess in chain([logarithm.diff(x)], arguments) for root in roots(guess, x, region))
    places = (place for place in places if is_analytic(sp.log(place) if found.stretched else place, space))
    for place in islice(chain(places, [sp.S.One if found.stretched else sp.S.Zero]), 5):
        with suppress(UnableError):
            height = normal(sp.exp(logarithm.xreplace({x: place})), space)
            centre = normal(sp.log(place), space) if found.stretched else place
            scale = 1 / height.as_independent(*model.theta, as_Add=False)[1]
            further = sp.exp(centre + scale / 3) if found.stretched else centre + scale / 3
            shape = logarithm.xreplace({x: further}) + sp.log(scale)
            if not any(seen_signs(shape.diff(theta), space) for theta in model.theta):  # the algebra would take long
                yield centre, scale
