"""Sums and integrals inside a density, such as a normalizer: closed, or else shown to be analytic."""

from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import compress

import sympy as sp

from snmlsym.errors import InputError, LimitError, UnableError
from snmlsym.exact import (
    Region,
    Variable,
    cases,
    is_analytic,
    is_infinite,
    is_zero,
    positive,
    require_analytic,
    settled,
    sign,
)
from snmlsym.exact.cuts import is_whole
from snmlsym.exact.forms import FEW_POINTS, SWITCHES, normal, truth
from snmlsym.exact.maxima import is_undefined
from snmlsym.exact.normalizers import INDEX, as_normalizers, is_running
from snmlsym.model.integrators import Integrator
from snmlsym.model.model import Model
from snmlsym.model.structure import Vector
from snmlsym.text import bounded, plain

NODES = (sp.Sum, sp.Integral)
MOST_ADDED = 1000
_OPAQUE = (sp.besseli, sp.besselk, sp.lowergamma, sp.uppergamma, sp.expint, sp.polylog, sp.Ei, sp.Ci, sp.Si)


def with_closed_forms(model: Model, integrate: Integrator) -> Model:
    """The model whose density is the same formula at almost all parameters, with closed forms where any are found."""
    if not model.density.has(*NODES, sp.Product):
        return model
    density = model.density.replace(sp.Product, partial(_written_out, sp.Product, sp.Mul))
    density = density.replace(
        lambda part: isinstance(part, sp.Sum) and not _is_normalizer(part, model),
        lambda part: _written_out(sp.Sum, sp.Add, *part.args),
    )
    if not density.has(*NODES):
        return replace(model, density=density)
    # A value may have a removable singularity where a parameter is zero, as (exp(a) - 1) / a has.
    pieces = [piece for space in model.spaces for piece in _signed(space, model.theta, False)]
    faces = [
        face
        for space in model.closed_spaces
        for face in _signed(space, model.theta, True)
        if any(new.is_point and not old.has_mass for old, new in zip(space, face, strict=True))
    ]
    regions, edges = (
        [part.plus(*outcomes) for part in parts for outcomes in model.domains] for parts in (pieces, faces)
    )
    return replace(model, density=_closed(density, regions, edges, model, integrate))


def with_open_normalizer(model: Model, integrate: Integrator) -> Model:
    """A normalizer that is too hard to reason about is left as the integral that it is shown to be."""
    if len(model.x) == 1 and not model.density.has(*NODES, *SWITCHES):
        with suppress(UnableError, InputError):
            scale, kernel = model.density.as_independent(*model.x, as_Add=False)
            poles = _poles(scale, model) if len(model.theta) == 1 else []
            if (poles or _is_opaque(scale, model)) and len(model.domains) == 1 and model.formula == model.density:
                ((x, lo, hi, _, integer),) = model.domains[0]
                region = model.space.plus(*model.domains[0])
                # The integrator takes the scale as a hint at the form of the answer, if it sees that it has no pole.
                hint = scale if not _is_long(scale) and is_analytic(scale, region) else sp.S.One
                pieces = cases(lambda part: [settled(pole, part, strict=True) for pole in poles], region, model.theta)
                if all(is_zero(integrate(hint * kernel, [x], piece) - hint / scale, piece) for piece, _ in pieces):
                    return replace(model, density=kernel / _kept(NODES[not integer](kernel, (x, lo, hi)), [region]))
    return model


def _is_long(scale: sp.Expr) -> bool:
    return any(len(total.args) > FEW_POINTS for total in scale.atoms(sp.Add))


def _poles(scale: sp.Expr, model: Model) -> list[sp.Expr]:
    """The linear divisors in a sum that vanish inside the range of the one parameter, if there are several."""
    sums = sp.Tuple(*scale.atoms(sp.Add))
    lines = (part.base for part in sp.ordered(sums.atoms(sp.Pow)) if part.exp.is_Integer and part.exp < 0)
    poles = {line / slope for line in lines if (slope := line.diff(model.theta[0])).is_Rational and slope}
    inner = [pole for pole in sp.ordered(poles) if sign(pole, model.space) >= {-1, 1}]
    return inner if inner[1:] else []


def _is_opaque(scale: sp.Expr, model: Model) -> bool:
    """Whether it needs the sign of special functions or, for one parameter, is long or has it in an order."""
    orders = sp.Tuple(*(part.args[0] for part in scale.atoms(*_OPAQUE)))
    if len(model.theta) == 1 and (_is_long(scale) or orders.has(*model.theta)):
        return True
    if not scale.has(sp.erf, sp.erfc, sp.erfi, *_OPAQUE):
        return False
    with suppress(UnableError):
        return not cases(partial(require_analytic, scale), model.space, model.theta)
    return True


def _signed(space: Region, theta: Vector, points: bool) -> list[Region]:
    """The space cut where a parameter is zero, and with `points` at its closed ends too."""
    ends = [
        v.symbol - end for v in space.only(theta) for end in compress(v[1:3], v.closed) if points and not v.has_mass
    ]
    found = cases(lambda part: [settled(gap, part, points) for gap in (*theta, *ends)], space, theta, points)
    return [piece for piece, _ in found]


def _is_monotone(body: sp.Expr, regions: list[Region]) -> bool:
    """Whether it is monotone in each outer symbol, so that its integral is continuous by monotone convergence."""
    slopes = ((body.diff(symbol), region) for region in regions for symbol in region.symbols[:-1])
    return not body.has(sp.Piecewise, sp.sign) and not any(sign(*slope) >= {-1, 1} for slope in slopes)


def _require_no_jump(body: sp.Expr, value: sp.Expr, face: Region, integrate: Integrator) -> None:
    """An integral need not be continuous where a piece of the parameters ends. If it has a value there, it must fit."""
    u, lo, hi, *_ = face[-1]
    closure = face.replaced(face[-1]._replace(closed=(True, True)))
    if is_undefined(body, face) or (not is_infinite(lo) and not is_infinite(hi) and is_analytic(body, closure)):
        return
    there = integrate(face.pin(body), [u], face)
    if there is not sp.oo and (there.has(*NODES) or is_undefined(value, face) or not is_zero(there - value, face)):
        raise UnableError("A sum or integral in the density may jump at one value of a parameter. Leave it out.")


def _written_out(kind: type[sp.Expr], join: type[sp.Expr], term: sp.Expr, *limits: sp.Tuple) -> sp.Expr:
    """A sum or product between whole numbers, written out."""
    points: list[dict[sp.Symbol, sp.Expr]] = [{}]
    for index, first, last in reversed(limits):
        runs = [(point, bounded(first, point), bounded(last, point)) for point in points]
        if not all(lo.is_Integer and hi.is_Integer and lo <= hi + 1 for _, lo, hi in runs):
            return kind(term, *limits)
        if sum(hi - lo + 1 for _, lo, hi in runs) > MOST_ADDED or term.has(*NODES):
            raise LimitError(
                f"A finite sum in a density has at most {MOST_ADDED:,} terms, and holds no other. Close it first."
            )
        points = [point | {index: value} for point, lo, hi in runs for value in sp.Range(lo, hi + 1)]
    return join(*(bounded(term, point) for point in points))


def _is_normalizer(node: sp.Basic, model: Model) -> bool:
    """Whether a sum is over a long support, and is better reasoned about as a whole."""
    runs = [v[1:3] for outcomes in model.domains for v in outcomes if v.integer]
    is_over_support = isinstance(node, sp.Sum) and [limit[1:] for limit in node.limits] == runs
    if not (is_over_support and all(end.is_Integer for end in runs[0])) or node.function.has(*NODES):
        return False
    return all(is_analytic(as_normalizers(node), space) for space in model.spaces)


def _closed(
    expr: sp.Basic, regions: list[Region], faces: list[Region], model: Model, integrate: Integrator
) -> sp.Basic:
    closed = partial(_closed, model=model, integrate=integrate)
    if isinstance(expr, sp.Piecewise) and expr.has(*NODES):  # a branch matters only at the outcomes that may take it
        branches = []
        for value, condition in expr.args:
            test = closed(condition, regions, faces)
            # A face has its value from the regions beside it, so those stay whatever the parameters select.
            holds = {region: truth(test, region.without(*model.theta)) for region in (*regions, *faces)}
            own, edges = ([r for r in group if holds[r] is not False] for group in (regions, faces))
            branches.append((closed(value, own or regions, edges), test))
            regions, faces = ([r for r in group if not holds[r]] or group for group in (regions, faces))
        return sp.Piecewise(*branches)
    if not isinstance(expr, NODES):
        return expr.func(*(closed(part, regions, faces) for part in expr.args)) if expr.has(*NODES) else expr
    # One over INDEX is from a certificate or another model, whose steps speak of it as it stands.
    if expr.variables == [INDEX] or _is_normalizer(expr, model):
        return _kept(expr, regions)
    if any(len(limit) != 3 for limit in expr.limits):
        raise InputError(f"The density holds {plain(expr, abridge=True)}. Give it two ends, as in (u, 0, x).")
    *inner, (bound, lo, hi) = expr.limits
    u, is_sum = sp.Dummy(bound.name, real=True), isinstance(expr, sp.Sum)
    if lo == hi and not is_sum:  # a range that is one point would count as a mass
        return sp.S.Zero
    if is_sum and isinstance(hi, sp.floor) and not inner:  # no lemma has such an end
        return _running(expr, regions)
    if is_sum and not all(is_infinite(end) or is_whole(end, region) for end in (lo, hi) for region in regions):
        raise InputError(f"The density holds {plain(expr, abridge=True)}, whose ends are not seen to be integers.")
    variable = (Variable.integers if is_sum else Variable)(u, lo, hi)
    wider, edges = ([region.plus(variable) for region in group] for group in (regions, faces))
    body = closed((expr.func(expr.function, *inner) if inner else expr.function).subs(bound, u), wider, edges)
    first, *others = (integrate(body, [u], region) for region in wider)
    if sp.oo in (first, *others):
        raise InputError(f"The density holds {plain(expr, abridge=True)}, which diverges. Narrow the parameters' sets.")
    same = (is_zero(value - first, region) for value, region in zip(others, regions[1:], strict=True))
    unwanted = _OPAQUE if is_sum and hi.has(*model.x) else ()  # no lemma sums over the order of such a function
    if not sp.Tuple(first, *others).has(*NODES, *unwanted) and all(same):
        for face in () if _is_monotone(body, wider) else edges:
            _require_no_jump(body, first, face, integrate)
        return first
    node = expr.func(body, (u, lo, hi))
    return (_running if is_running(node) else _kept)(node, regions)


def _running(expr: sp.Expr, regions: list[Region]) -> sp.Expr:
    """A sum up to a count, with the powers that are free of its index in front, for an exponential form."""
    node = as_normalizers(expr)
    term, *others = {normal(node.function, region) for region in regions}
    powers = (factor.as_base_exp() for factor in sp.Mul.make_args(term))
    steady = [
        base ** sp.expand_mul(power).as_independent(INDEX, as_Add=True)[0]
        for base, power in powers
        if not base.has(INDEX)
    ]
    if others or not all(positive(factor, region) for factor in steady for region in regions):
        return node
    return sp.Mul(*steady) * node.func(normal(term / sp.Mul(*steady), regions[0]), *node.limits)


def _kept(expr: sp.Expr, regions: list[Region]) -> sp.Expr:
    node = as_normalizers(expr)
    if not is_running(node) and not all(is_analytic(node, region) for region in regions):
        raise UnableError(
            f"The density holds {plain(node, abridge=True)}, which has no known closed form and is not seen to "
            "converge quickly. Write it with special functions, or truncate the family so that it is a finite sum."
        )
    return node
