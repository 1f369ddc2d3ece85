"""Other names for the same distributions: a parameter is traded for a function of it.

M, SNML and NML depend on the set of distributions alone. Jeffreys' prior is the same measure in any coordinates, times
the number of parameters that name each distribution, which the model keeps as `sheets`.
"""

from dataclasses import replace
from functools import partial
from itertools import pairwise, product

import sympy as sp

from snmlsym.exact import (
    Region,
    Variable,
    as_piecewise,
    cases,
    is_zero,
    monotone_ends,
    normal,
    positive,
    require,
    require_analytic,
    resolved,
    sign,
    symbols_of,
)
from snmlsym.exact.maxima import is_undefined
from snmlsym.logic.checker import require_only, rule
from snmlsym.model import Model, Vector, declare
from snmlsym.model.declare import real
from snmlsym.model.model import Declarations
from snmlsym.model.periods import endless, wound
from snmlsym.model.ranges import membership, ranges

Pieces = list[tuple[Region, Variable]]


@rule("model", "model")
def trade(
    model: Model, old: sp.Symbol, new: sp.Symbol, function: sp.Expr, density: sp.Expr, support: Declarations
) -> Model:
    """With `function` for `new`, the density and the support are the family's. `new` ranges over its image."""
    require(type(new) is sp.Symbol and new == sp.Symbol(new.name, real=True), "a parameter is a real symbol")
    require(new not in model.symbols and not symbols_of(model.sheets), "the trade cannot follow the earlier ones")
    require(bool(model.cells), "the formula is zero")
    pieces = images(model, old, new, function)
    renamed = with_images(model, pieces, old, density, support)
    require(not _may_jump(renamed), "the density may jump")
    for piece, _ in pieces:
        back = {new: resolved(function, piece)}
        for (x, before), (_, after) in zip(model.support, renamed.support, strict=True):
            for one, other in zip(ranges(x, before), ranges(x, after), strict=True):
                ends = zip(one[1:3], other.substituted(back)[1:3], strict=True)
                same = all(end == moved or is_zero(end - moved, piece) for end, moved in ends)
                require(same and one[3:] == other[3:], "the supports differ")
        for outcomes in model.outcome_ranges:
            _require_equal(model.density, renamed.density.xreplace(back), piece.plus(*outcomes), model.x)
    return renamed


@rule("model", "model")
def polar(model: Model, old: Vector, new: Vector, density: sp.Expr) -> Model:
    """Two parameters that range over the plane are named by their radius and angle, once each but for the origin."""
    (a, b), (radius, angle), sets = old, new, dict(model.parameters)
    require(sets.pop(a) == sets.pop(b) == sp.S.Reals and not model.is_traded, "the parameters do not fill the plane")
    others = sp.Tuple(*sets.values(), *dict(model.support).values())
    require(not others.has(a, b) and not _may_jump(model), "a set moves with the parameters, or the density may jump")
    require(len({*new} - model.symbols) == 2 and new == tuple(map(real, new)), "the parameters are not new")
    back = {a: radius * sp.cos(angle), b: radius * sp.sin(angle)}
    sets |= {radius: sp.Interval(0, sp.oo), angle: sp.Interval.Ropen(-sp.pi, sp.pi)}
    plane = Region(ranges(symbol, sets[symbol])[0] for symbol in new)
    where = model.where.replace(
        lambda part: part.is_Relational, lambda part: part.func(normal((part.lhs - part.rhs).xreplace(back), plane), 0)
    )
    renamed, _ = declare(density, dict(model.support), sets, dict(model.constants), dict(model.atoms), where)
    require(not _may_jump(renamed), "the density may jump")
    for space, outcomes in product(renamed.spaces, model.outcome_ranges):
        _require_equal(model.density.xreplace(back), renamed.density, space.plus(*outcomes), model.x)
    return _in_place_of(model, renamed)


@rule("model", "model")
def fill(model: Model, symbol: sp.Symbol) -> Model:
    """Single values left out of a parameter's interval change no supremum and no integral, if nothing jumps there."""
    parts = ranges(symbol, dict(model.parameters)[symbol], model.known)
    joins = all(one.hi == other.lo for one, other in pairwise(parts)) and not any(part.has_mass for part in parts)
    require(joins and len(parts) > 1 and bool(model.supports), "the set is no interval with holes")
    require(not _may_jump(model), "the density may jump")
    whole = _as_set(parts[0]._replace(hi=parts[-1].hi, closed=(parts[0].closed[0], parts[-1].closed[1])))
    holes = tuple(one.hi for one, other in pairwise(parts) if not (one.closed[1] or other.closed[0]))
    return replace(
        model, parameters=tuple((dict(model.parameters) | {symbol: whole}).items()), holes=model.holes + holes
    )


@rule("model", "model")
def fill_surfaces(model: Model) -> Model:
    """The same holds for the surfaces that constraints such as a ≠ b leave out, since those have no volume."""
    unequal, others = sp.sift(sp.And.make_args(model.where), lambda part: isinstance(part, sp.Ne), binary=True)
    require(bool(unequal and model.supports) and not _may_jump(model), "nothing is left out, or the density may jump")
    gaps, filled = tuple(part.lhs - part.rhs for part in sp.ordered(unequal)), replace(model, where=sp.And(*others))
    for gap, space in product(gaps, filled.spaces):
        require(space.only(model.theta).dimension == len(model.theta), "a parameter takes isolated values")
        # The zeros of an analytic function have no volume unless it vanishes everywhere, and then so do its slopes.
        parts = (analytic := require_analytic(gap, space)), *map(analytic.diff, model.theta)
        point = space.only(model.theta).sample(sp.Rational(place + 9, 7) for place in range(len(model.theta)))
        require(any(0 not in sign(part.xreplace(point), model.known) for part in parts), "it may leave out more")
    return replace(filled, holes=model.holes + gaps, is_traded=True)


@rule("model", "model")
def wind(model: Model) -> Model:
    """One period names all the distributions. Jeffreys' prior has the same mass on each of the others."""
    require(endless(model) is not None, "no parameter has infinitely many periods")
    return replace(wound(model), is_wound=True, is_traded=True)


def _in_place_of(model: Model, renamed: Model) -> Model:
    """A model in new parameters keeps what was known of the family besides its formulas."""
    require(renamed.x == model.x, "the outcomes differ")
    kept = {name: getattr(model, name) for name in ("assume_density", "is_wound", "holes", "strides")}
    return replace(renamed, **kept, is_traded=True)


def _may_jump(model: Model) -> bool:
    """Whether a parameter selects a branch of the density or of its support."""
    switches = sp.Tuple(model.density, *dict(model.support).values()).atoms(sp.Piecewise, sp.sign)
    tests = (switch if isinstance(switch, sp.sign) else sp.Tuple(*(c for _, c in switch.args)) for switch in switches)
    return any(symbols_of(test) & set(model.theta) for test in tests)


def images(model: Model, old: sp.Symbol, new: sp.Symbol, function: sp.Expr) -> Pieces:
    """Pieces of the parameters on which the function is monotone in `old`, or `old` is a point, with their images."""
    require_only([function], model.symbols - set(model.x), "a parameter's function")
    last = sorted(model.parameters, key=lambda declaration: declaration[0] == old)
    spaces = replace(model, parameters=tuple(last)).closed_spaces
    require(len({space.without(old) for space in spaces}) == 1, "the other parameters range over several sets")
    for variable in (variable for space in spaces for variable in space.only(model.theta)):
        require(not variable.has_mass and old not in variable.outer, "the parameter bounds another, or is discrete")

    def image(piece: Region) -> Variable | None:
        variable = piece.variable(old)
        if variable.is_point and all(is_undefined(model.density, piece.plus(*part)) for part in model.outcome_ranges):
            return None
        value = require_analytic(function, piece)
        if variable.is_point:
            return Variable.point(new, value)
        direction, lo, hi = monotone_ends(value, old, piece)
        require(positive(hi - lo, piece), "the function may be constant")
        return Variable(new, lo, hi, variable.closed if direction > 0 else variable.closed[::-1])

    return [(piece, found) for space in spaces for piece, found in cases(image, space, [old], points=True) if found]


def with_images(model: Model, pieces: Pieces, old: sp.Symbol, density: sp.Expr, support: Declarations) -> Model:
    """The model whose parameters are the others, and a new one that ranges over the union of the images."""
    others, found = pieces[0][0].without(old), [image for _, image in pieces]
    sets = {variable.symbol: _as_set(variable) for variable in others.only(model.theta)}
    new = found[0].symbol
    sets[new] = sp.Union(*map(_as_set, found))
    renamed, _ = declare(density, dict(support), sets, dict(model.constants), dict(model.atoms))
    sheets = sp.S.One
    if len(found) > 1:
        count = sp.Add(*(sp.Piecewise((1, membership(one.opened())), (0, True)) for one in found if not one.is_point))
        counts = [piece for space in renamed.spaces for piece in cases(partial(require_analytic, count), space, [new])]
        sheets = as_piecewise([(piece.only([new]), number) for piece, number in counts], Region([Variable(new)]))
    return replace(_in_place_of(model, renamed), sheets=model.sheets * sheets)


def _as_set(variable: Variable) -> sp.Set:
    return sp.Interval(variable.lo, variable.hi, not variable.closed[0], not variable.closed[1])


def _require_equal(one: sp.Expr, other: sp.Expr, region: Region, x: tuple[sp.Symbol, ...]) -> None:
    def compare(part: Region) -> None:
        if not (is_zero(one - other, part) or (is_undefined(one, part) and is_undefined(other, part))):
            require(is_zero(require_analytic(one, part) - require_analytic(other, part), part), "the densities differ")

    cases(compare, region, x, points=True)
