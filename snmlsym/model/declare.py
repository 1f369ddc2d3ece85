"""A user's description of a family, checked and turned into a `Model`."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from difflib import get_close_matches
from typing import Any

import sympy as sp
from sympy.core.assumptions import failing_assumptions

from snmlsym.errors import InputError, LimitError
from snmlsym.exact import NONNEGATIVE, POSITIVE, Region, is_analytic, sign
from snmlsym.model.constraints import require_real_ends
from snmlsym.model.definitions import defined, with_masses
from snmlsym.model.integrators import Integrator, unevaluated
from snmlsym.model.model import Declarations, Model, fresh
from snmlsym.model.normalizers import with_closed_forms, with_open_normalizer
from snmlsym.model.ranges import inside, ranges
from snmlsym.model.strides import Stride, needs_index, without_gaps
from snmlsym.text import exact, plain, read_condition, read_expression, read_set

MOST_SYMBOLS = 100


def real(symbol: sp.Symbol) -> sp.Symbol:
    """Symbols are told apart by name alone. What is known about them comes from their sets."""
    return sp.Symbol(symbol.name, real=True)


def declare(
    density: Any,
    support: Any,
    parameters: Any,
    constants: Any = None,
    atoms: Any = None,
    where: Any = None,
    assume_density: bool = False,
    integrate: Integrator = unevaluated,
) -> tuple[Model, dict[sp.Symbol, sp.Symbol]]:
    """The model, and the user's own symbol for each of its symbols. `integrate` closes integrals in the density."""
    groups = {"support": support, "parameters": parameters, "constants": {} if constants is None else constants}
    own: dict[sp.Symbol, sp.Symbol] = {}
    for role, group in groups.items():
        if not isinstance(group, Mapping) or not (group or role == "constants"):
            raise InputError(f"`{role}` must map at least one symbol to a set, as in {{x: Interval(0, oo)}}.")
        for symbol in map(_symbol, group):
            if real(symbol) in own:
                raise InputError(f"{plain(symbol)} is declared twice. Give each symbol one role and one set.")
            own[real(symbol)] = symbol
    if len(own) > MOST_SYMBOLS:
        raise LimitError(f"A family has at most {MOST_SYMBOLS} symbols. For a large alphabet use `log_complexity`.")
    outcomes, unknowns, knowns = (
        tuple((real(_symbol(key)), _set(members, own)) for key, members in group.items()) for group in groups.values()
    )
    formula = in_model_symbols(read_expression(density, list(own)), own, "density")
    if not isinstance(formula, sp.Expr) or formula.has(sp.I, sp.nan, sp.zoo):
        raise InputError("The density must be a real SymPy expression.")
    if unknown := formula.atoms(sp.core.function.AppliedUndef):
        raise InputError(
            f"The density holds {plain(next(sp.ordered(unknown)))}, an undefined function. Check its spelling."
        )
    formula, masses = with_masses(formula, dict(outcomes))
    model = Model(formula, outcomes, unknowns, knowns, where=_where(where, own), assume_density=bool(assume_density))
    model = _with_indices(replace(model, atoms=_atoms({} if atoms is None else atoms, masses, model)))
    _check_roles(model)
    _check_constants(model)
    formula = model.density.replace(sp.besseli, lambda order, z: sp.besseli(_bessel_order(order, model.support), z))
    model = _with_exclusions(replace(model, density=defined(formula, _with_atoms(_hull(model), model))))
    used = [*own.values(), *(density.free_symbols if isinstance(density, sp.Basic) else ())]
    _check_assumptions(model, used)
    model = with_open_normalizer(with_closed_forms(model, integrate), integrate)
    # Values come back in the symbols of the user's formula.
    indices = (sp.Symbol(one.index.name) for one in model.strides)
    return model, own | {real(symbol): symbol for symbol in (*sp.ordered(used[len(own) :]), *indices)}


def in_model_symbols(expr: Any, allowed: Iterable[sp.Symbol], what: str) -> Any:
    """`expr` in real symbols, all of which are among the allowed ones."""
    names = sorted(symbol.name for symbol in allowed)
    for symbol in sp.ordered(expr.free_symbols):
        if not symbol.is_Symbol or symbol.name not in names:
            near = get_close_matches(str(symbol), names, 1)
            advice = f"Did you mean {near[0]}?" if near else "Declare it as an outcome, a parameter or a constant."
            raise InputError(f"The {what} holds {plain(symbol)}, which is not declared for it. {advice}")
    return expr.xreplace({symbol: real(symbol) for symbol in expr.free_symbols})


def _hull(model: Model) -> Region:
    """The ranges of the symbols whose sets are one range each. The others count as any real number."""
    sets = (ranges(*declared, model.known) for declared in (*model.constants, *model.parameters, *model.support))
    return Region(parts[0] for parts in sets if len(parts) == 1)


def _with_atoms(hull: Region, model: Model) -> Region:
    """Without the ranges that lack one of their outcome's atoms."""
    for x, points in model.atoms:
        if not all(inside([hull.variable(x)], {x: point}, model.known) for point in points):
            hull = hull.without(x)
    return hull


def _bessel_order(order: sp.Expr, support: Declarations) -> sp.Expr:
    """Bessel's I is even in a whole order, and is known to be positive only for a nonnegative one."""
    parts = [part for symbol, members in support if symbol == order for part in ranges(symbol, members)]
    return abs(order) if len(parts) == 1 and parts[0].integer and parts[0].lo.is_extended_negative else order


def _symbol(key: Any) -> sp.Symbol:
    if not isinstance(key, str | sp.Symbol):
        raise InputError("Sets are declared for SymPy symbols, as in {x: Interval(0, oo)}.")
    return sp.Symbol(key) if isinstance(key, str) else key


def _set(members: Any, own: Iterable[sp.Symbol]) -> sp.Set:
    if isinstance(members, str):
        members = read_set(members, list(own))
    elif isinstance(members, range):
        members = sp.Range(members)
    elif isinstance(members, set | frozenset):
        members = sp.FiniteSet(*map(exact, members))
    if not isinstance(members, sp.Set):
        raise InputError(
            "A set must be a SymPy set, such as Interval(0, 1) or FiniteSet(0, 1), or text such as '(0, 1)'."
        )
    if members is sp.EmptySet:
        raise InputError("A declared set is empty. Check the order of its ends.")
    members = members.xreplace({number: exact(number) for number in members.atoms(sp.Float)})
    return in_model_symbols(members, own, "set") if members.free_symbols else members


def _atoms(
    atoms: Any, masses: list[tuple[sp.Symbol, sp.Expr]], model: Model
) -> tuple[tuple[sp.Symbol, tuple[sp.Expr, ...]], ...]:
    if not isinstance(atoms, Mapping) or not all(isinstance(points, Iterable) for points in atoms.values()):
        raise InputError("`atoms` must map an outcome symbol to a list of points, as in {x: [0]}.")
    found, support, constants = [], dict(model.support), list(dict(model.constants))
    listed: dict[sp.Symbol, list[Any]] = {}
    for key, points in (*atoms.items(), *((x, [place]) for x, place in masses)):
        listed.setdefault(real(_symbol(key)), []).extend(points)
    for symbol, points in listed.items():
        places = (read_expression(point, constants) if isinstance(point, str) else exact(point) for point in points)
        values = tuple(sp.ordered({in_model_symbols(place, constants, "point mass") for place in places}))
        if symbol not in support or any(part.has_mass for part in ranges(symbol, support[symbol])):
            raise InputError(
                f"Point masses can be added only to an outcome on an interval, which {plain(symbol)} is not."
            )
        gaps = [one - other for index, one in enumerate(values) for other in values[:index]]
        is_real = (is_analytic(value, model.known) if value.free_symbols else value.is_real for value in values)
        if not all(is_real) or any(0 in sign(gap, model.known) for gap in gaps):
            raise InputError("Point masses must lie at real numbers that are distinct, whatever the constants.")
        found.append((symbol, values))
    return tuple(found)


def _where(where: Any, own: Iterable[sp.Symbol]) -> sp.Basic:
    if where is None or where is True:
        return sp.true
    if isinstance(where, list | tuple):
        return sp.And(*(_where(part, own) for part in where))
    where = read_condition(where, list(own)) if isinstance(where, str) else where
    if not isinstance(where, sp.logic.boolalg.Boolean) or where is sp.false:
        raise InputError("`where` must be one or more inequalities that some parameters meet, such as p + q < 1.")
    return in_model_symbols(exact(where), own, "constraint") if where is not sp.true else where


def _with_indices(model: Model) -> Model:
    """An outcome that goes in steps gives way to its index."""
    for place, x in enumerate(model.x):
        members = without_gaps(model.density, x, model.support[place][1])
        if needs_index(members, dict(model.constants)):
            taken = (*model.symbols, *dict(model.declared_support), *model.density.atoms(sp.Symbol))
            one = Stride.along(x, members, fresh("k", taken))
            sets = ((one.index, one.indices) if y == x else (y, one.restated(own)) for y, own in model.support)
            model = replace(
                model, density=one.restated(model.density), support=tuple(sets), strides=(*model.strides, one)
            )
    return model


def _with_exclusions(model: Model) -> Model:
    """A constraint such as θ ≠ 0 takes that value out of the parameter's set."""
    sets, kept = dict(model.parameters), []
    for part in sp.And.make_args(model.where):
        symbol, value = part.canonical.args if isinstance(part, sp.Ne) else (None, sp.nan)
        if symbol in sets and value.is_comparable and not (sets[symbol].free_symbols or _has_run(symbol, sets[symbol])):
            sets[symbol] = _set(sets[symbol] - sp.FiniteSet(value), ())
        else:
            kept.append(part)
    return replace(model, parameters=tuple(sets.items()), where=sp.And(*kept))


def _has_run(symbol: sp.Symbol, members: sp.Set) -> bool:
    return any(part.integer for part in ranges(symbol, members))


def _check_roles(model: Model) -> None:
    """Constants depend on earlier constants, parameters on both, and outcomes on those and on earlier outcomes."""
    visible: set[sp.Symbol] = set()
    for group in (model.constants, model.parameters, model.support):
        visible |= set(model.theta) if group is model.parameters else set()
        for symbol, members in group:
            ranges(symbol, members, model.known if group is model.parameters else None)
            if stray := members.free_symbols - (visible - {symbol}):
                raise InputError(f"The set of {plain(symbol)} cannot depend on {plain(next(sp.ordered(stray)))}.")
            visible.add(symbol)
    if model.where.free_symbols & set(dict(model.declared_support)):
        raise InputError("`where` constrains the parameters. A constraint on the outcomes belongs in their sets.")
    used = model.density.free_symbols.union(*(members.free_symbols for _, members in model.support))
    for symbol in model.theta:
        if symbol not in used:
            raise InputError(
                f"The parameter {plain(symbol)} is redundant: the density does not depend on it. Remove it."
            )


def _check_constants(model: Model) -> None:
    require_real_ends(model.known, model.known)
    for symbol, lo, hi, closed, _ in (variable for variable in model.known if variable.outer):
        if not sign(hi - lo, model.known.without(symbol)) <= (NONNEGATIVE if all(closed) else POSITIVE):
            raise InputError(f"The range of {plain(symbol)} may be empty. Narrow the sets of the earlier constants.")


def _check_assumptions(model: Model, symbols: Iterable[sp.Symbol]) -> None:
    """SymPy has already simplified the formula under its symbols' assumptions, so the sets must agree with them."""
    declared = dict((*model.constants, *model.parameters, *model.support))
    hull = _hull(model)
    steps = {one.outcome: one.outcome_at(sp.Dummy(integer=True, nonnegative=True)) for one in model.strides}
    for symbol in sp.ordered(symbols):
        if real(symbol) in steps:
            if failing_assumptions(steps[real(symbol)], **symbol.assumptions0):
                raise _conflict(symbol)
            continue
        for part in ranges(real(symbol), declared[real(symbol)], model.known):
            signs = sign(
                part.symbol,
                hull.without(part.symbol).plus(part.opened()),
            )
            conflict = (symbol.is_nonnegative and -1 in signs) or (symbol.is_nonpositive and 1 in signs)
            mass = part.has_mass or 0 in dict(model.atoms).get(part.symbol, ())
            conflict = conflict or (
                symbol.is_zero is False and mass and inside([part], {part.symbol: sp.S.Zero}, hull) is not False
            )
            if conflict or (symbol.is_integer and not (part.integer or (part.is_point and part.lo.is_Integer))):
                raise _conflict(symbol)


def _conflict(symbol: sp.Symbol) -> InputError:
    return InputError(
        f"The symbol {plain(symbol)} has SymPy assumptions that its declared set does not meet. "
        "Create it without assumptions, or narrow the set."
    )
