"""Values whose formula changes with the symbols in a sample, or with the constants."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from itertools import combinations

import sympy as sp

from snmlsym.errors import SnmlsymError, UnableError
from snmlsym.exact import (
    Region,
    Unsettled,
    Variable,
    as_piecewise,
    cases,
    is_zero,
    require_analytic,
    resolved,
    roots,
    symbols_of,
)
from snmlsym.model import Model, Point

MOST_CORNERED = 3  # symbols
Value = Callable[[Region], sp.Expr]


def completed(pieces: list[tuple[Region, sp.Expr]], value: Value, model: Model, region: Region) -> sp.Expr:
    """One formula from open pieces. Where the density jumps, the cuts between them get values of their own.

    So do the corners in which cuts meet. If those are many and have no mass, their value is nan.
    """
    free = region.without(*model.known.symbols).dimension
    if not (model.formula.has(sp.Piecewise) or model.atoms):
        return as_piecewise(pieces, region)
    ends = [
        [v for v, own in zip(piece, region, strict=True) if not (v.has_mass or v.hi == own.hi)] for piece, _ in pieces
    ]
    cuts: list[tuple[Region, sp.Expr]] = []
    for count in range(1, free + 1):
        whole = as_piecewise([*cuts, *pieces], region) if count > 1 else None
        if cuts and count > 1 and free > MOST_CORNERED and not model.atoms:
            ties = {sp.KroneckerDelta(v.symbol, v.hi) for inner in ends for v in inner}
            return sp.Piecewise((sp.nan, sp.Add(*ties) > 1), (whole, True), evaluate=False)
        for (piece, formula), inner in zip(pieces, ends, strict=True):
            for chosen in combinations(inner, count):
                point = Region(Variable.point(v.symbol, v.hi) if v in chosen else v for v in piece)
                with suppress(SnmlsymError):  # an outcome of infinite density has no value
                    there, known = value(point), formula if whole is None else resolved(whole, point)
                    if not is_zero(there - known, point) or (count == 1 and formula == 0):
                        cuts.append((point, there))
    return as_piecewise([*cuts, *pieces], region)


def by_cases(value: Value, model: Model, region: Region) -> sp.Expr:
    """A value whose formula may change with the symbols in a sample."""
    pieces = cases(value, region, region.symbols[len(model.known) :])
    return completed(pieces, lambda point: by_cases(value, model, point), model, region)


def by_constants(value: Value, model: Model, sample: Sequence[Point], region: Region, otherwise: sp.Expr) -> sp.Expr:
    """A value whose formula may change with the constants. For some, the support may lack an outcome of the sample.

    A constant is no random draw, so each border between cases gets its own value, or nan if none is found.
    """
    if not model.constants:
        return value(region)
    known = set(model.known.symbols)

    def on(piece: Region) -> sp.Expr:
        try:
            return value(piece) if model.holds(sample, piece) else otherwise
        except SnmlsymError as error:
            may_cut = isinstance(error, Unsettled) and symbols_of(piece.pin(error.expr)) & known
            if may_cut or piece.dimension == region.dimension:
                raise
            return sp.nan

    return as_piecewise(cases(on, region, known, points=True), region, is_exact=True)


def poles(formula: sp.Expr, x: sp.Symbol, is_outcome: Callable[[sp.Expr], bool]) -> list[sp.Expr]:
    """Outcomes at which a denominator or the argument of a logarithm is 0, and the formula has no value."""
    parts = [power.base for power in formula.atoms(sp.Pow) if power.exp.is_negative]
    parts += [logarithm.args[0] for logarithm in formula.atoms(sp.log)]
    line, found = Variable(sp.Dummy(real=True)), set[sp.Expr]()
    for part in parts:
        with suppress(UnableError):
            if symbols_of(part) == {x} and sp.count_ops(part) < 20:
                found.update(roots(part.xreplace({x: line.symbol}), line.symbol, Region([line])))

    def is_pole(point: sp.Expr) -> bool:
        try:
            return bool(point.is_real and is_outcome(point) and formula.subs(x, point).has(sp.nan, sp.zoo))
        except TypeError:  # a condition has no value there either
            return True

    return list(filter(is_pole, sp.ordered(found)))


def folded(product: sp.Expr, model: Model, region: Region, tidy: Callable[[sp.Expr, Region], sp.Expr]) -> sp.Expr:
    """With one list of cases for all factors that have cases in the constants. It is nan where a divisor is 0."""
    known = set(model.known.symbols)
    switches = [
        factor
        for factor in sp.Mul.make_args(product)
        if isinstance(factor, sp.Piecewise) and all(symbols_of(branch.cond) <= known for branch in factor.args)
    ]

    def chosen(switch: sp.Piecewise, piece: Region) -> sp.Expr:
        places = sp.Piecewise(*((place, branch.cond) for place, branch in enumerate(switch.args)))
        return switch.args[require_analytic(places, piece)].expr

    def branch(piece: Region) -> sp.Expr:
        parts = {switch: chosen(switch, piece) for switch in switches}
        return sp.nan if {sp.nan, sp.zoo} & set(parts.values()) else tidy(product.xreplace(parts), piece)

    with suppress(UnableError):
        if switches:
            return by_constants(branch, model, (), region, sp.nan)
    return _with_nan_outermost(tidy(product, region))


def _with_nan_outermost(product: sp.Expr) -> sp.Expr:
    """SymPy cannot print a product of two lists of cases if it must compare a nan to order them."""
    switches = [factor for factor in sp.Mul.make_args(product) if isinstance(factor, sp.Piecewise)]
    outer = next((switch for switch in switches if switch.has(sp.nan)), None)
    if outer is None or len(switches) == 1:
        return product
    rest = _with_nan_outermost(sp.Mul(*(factor for factor in product.args if factor is not outer)))
    return sp.Piecewise(*((_with_nan_outermost(part * rest), holds) for part, holds in outer.args))
