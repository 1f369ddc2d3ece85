"""Choose parameters in which a family is plain: its natural parameters, or the ends of a support that moves."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import lru_cache
from itertools import combinations

import sympy as sp

from snmlsym.errors import CheckError, InputError, UnableError
from snmlsym.exact import Region, is_infinite, normal, symbols_of
from snmlsym.logic import Ledger, Step
from snmlsym.model import Form, Model, fresh
from snmlsym.model.periods import periods
from snmlsym.model.ranges import ranges
from snmlsym.model.slabs import is_polyhedral
from snmlsym.search.analysis import analysis, basics, likelihood
from snmlsym.search.forms import forms
from snmlsym.search.links import unlinked
from snmlsym.search.tidying import size
from snmlsym.search.trades import is_opaque, stripped, traded

MOST_TRADED = 6


@lru_cache(maxsize=256)
def coordinates(model: Model) -> tuple[tuple[Step, ...], Model]:
    """Checked trades and fillings, maybe none, and the model that they lead to.

    >>> from snmlsym import Family
    >>> coordinates(Family("1/w", {"x": "[a, a + w]"}, {"a": "(-oo, oo)", "w": "(0, oo)"}).model)[1].density
    1/(-a + phi_1)
    """
    declared = Ledger.about(model)
    polar = list(_polar(declared))
    if (first := _simplified(declared, keeps_links=bool(polar))).steps:
        steps, plain = coordinates(first.get("model"))
        return (*first.steps, *steps), plain
    options = [filled := _filled(declared)]
    with suppress(UnableError):
        may_trade = len(model.theta) <= MOST_TRADED and (not filled.steps or _trade(filled.get("model")))
        if may_trade and (trades := _trade(model)) and not _is_hindrance(model, trades.get("model")):
            options.insert(0, _filled(trades))
    for ledger in (*polar, *_in_radians(declared), *options[:-1], filled):
        with suppress(InputError, UnableError):  # a refusal is worded in the user's parameters
            if ledger.steps and basics(ledger.get("model")).get("density"):
                return ledger.steps, ledger.get("model")
    return (), model


def _simplified(ledger: Ledger, keeps_links: bool) -> Ledger:
    """With one period of a parameter, or with no surface left out, or else without link functions."""
    with suppress(CheckError):
        return ledger.after("wind")
    with suppress(CheckError, InputError):
        if basics((whole := ledger.after("fill_surfaces")).get("model")).get("density"):
            return whole
    with suppress(InputError, UnableError):  # a refusal is worded in the user's parameters
        if len(ledger.get("model").theta) <= MOST_TRADED and not keeps_links:
            plain = unlinked(ledger)
            return plain if plain.steps and basics(plain.get("model")).get("density") else ledger
    return ledger


def _is_hindrance(declared: Model, renamed: Model) -> bool:
    """Whether a box has become a nest of ranges, on which an estimate with no formula cannot be certified."""
    before, after = (any(v.outer & set(one.theta) for v in one.spaces[0]) for one in (declared, renamed))
    if before or not (after and declared.supports and (declared.is_lattice or not declared.is_elementary)):
        return False
    found = likelihood(analysis(declared))
    has_faces = not declared.is_elementary and found.slabs and found.form and is_polyhedral(declared, found.form)
    is_served = has_faces or (declared.is_lattice and found.means)
    return bool(is_served) and analysis(renamed).get("conjugate") is None


def _trade(model: Model) -> Ledger | None:
    """Some targets show only after a first trade. They are then traded for from the start."""
    first = next(traded(Ledger.about(model), targets := _targets(model)), None)
    if first is None and targets and model.supports:  # the form may mix the statistics, and so the natural parameters
        first = next(traded(Ledger.about(model), _walls(model)), None)
    if first is None or not any(target.is_Add for target in _walls(first.get("model"))):
        return first
    walls = sp.Tuple(*_walls(first.get("model")))
    for _, new, function, *_ in (step.inputs for step in reversed(first.steps)):
        walls = walls.xreplace({new: function})
    return next(traded(Ledger.about(model), [stripped(wall, model, model.space) for wall in walls]), first)


def _walls(model: Model) -> list[sp.Expr]:
    """Of the natural parameters' combinations, those that bound their set, if there are as many as spreads."""
    if len(model.theta) == 1 or (form := next(forms(model), None)) is None or model.is_finite:
        return []
    space = model.spaces[-1]
    walls = [part.args[0] for part in sp.ordered(normal(form.cumulant, space).atoms(sp.log)) if part.has(*model.theta)]
    return walls if len(walls) == sum(not _is_location(symbol, form, space) for symbol in model.theta) > 1 else []


def _polar(ledger: Ledger) -> Iterator[Ledger]:
    """Where a root of a² + b² or a constraint on it shows a symmetry, polar coordinates part one variable from it."""
    model = ledger.get("model")
    rooted = [part.base for part in model.density.atoms(sp.Pow) if not part.exp.is_Integer]
    for a, b in combinations(model.theta, 2) if len(model.theta) <= MOST_TRADED else ():
        discs = [part for part in sp.And.make_args(model.where) if symbols_of(part) & set(model.theta) == {a, b}]
        if sp.Tuple(*discs, *rooted).has(a**2 + b**2):
            radius, angle = new = fresh("rho", model.symbols), fresh("phi", model.symbols)
            density = model.density.subs(sp.sqrt(a**2 + b**2), radius).subs(a**2 + b**2, radius**2)
            with suppress(CheckError):
                yield ledger.after(
                    "polar", (a, b), new, density.xreplace({a: radius * sp.cos(angle), b: radius * sp.sin(angle)})
                )


def _in_radians(ledger: Ledger) -> Iterator[Ledger]:
    """An angle in degrees or hours, or that of an axis, takes another length than 2π to go round."""
    model = ledger.get("model")
    for theta, period in periods(model) if len(model.theta) > 1 else ():
        if theta.hi - theta.lo == period != 2 * sp.pi:
            new, speed = fresh("phi", model.symbols), 2 * sp.pi / period
            density = model.density.xreplace({theta.symbol: new / speed})
            with suppress(CheckError):
                yield ledger.after("trade", theta.symbol, new, speed * theta.symbol, density, model.support)


def _filled(ledger: Ledger) -> Ledger:
    for symbol in ledger.get("model").theta:
        with suppress(CheckError):
            ledger = ledger.after("fill", symbol)
    return ledger


def _targets(model: Model) -> list[sp.Expr]:
    """Functions of the parameters that would serve better than they do."""
    theta = set(model.theta)
    if not model.supports:
        ends = [end for x, members in model.support for part in ranges(x, members) for end in part[1:3]]
        moving = [end for end in ends if symbols_of(end) & theta and not symbols_of(end) & set(model.x)]
        return moving if any(len(symbols_of(end) & theta) > 1 or is_opaque(end, model) for end in moving) else []
    form = next(forms(model), None)
    if form is None or len(form.natural) != len(theta):
        return []
    space = model.spaces[-1]
    locations = {symbol for symbol in theta if len(theta) > 1 and _is_location(symbol, form, space)}
    targets = [stripped(part, model, space) for part in form.natural if not symbols_of(part) & locations]
    if all(target.is_Symbol for target in targets):
        targets = _walls(model) or targets
    if model.is_finite and len(model.cells) == len(theta) + 1 > 2 and not _is_triangular(targets, theta):
        chances = sorted((cell.density for cell in model.cells), key=size)[:-1]  # plainer than their ratios
        targets = chances if _is_triangular(chances, theta) else targets
    gammas = (part for part in sp.ordered(form.cumulant.atoms(sp.gamma)) if part.has(*theta))
    poles = [part.args[0] for part in gammas if form.cumulant.coeff(sp.log(part)).is_positive]
    if len(poles) == len(theta) > 1:
        targets = poles  # these bound it too, as the shapes of a beta family do
    if len(theta) == 2 and len(special := _special_arguments(form.cumulant, space)) == 1:
        (argument,) = special  # with it for one parameter, the other is elementary
        return [stripped(argument, model, space)] if symbols_of(argument) >= theta else []
    surds = {part for term in sp.Add.make_args(form.cumulant) for part in sp.Mul.make_args(term) if part.is_Pow}
    if len(theta) > 2 and (radii := [part for part in surds if part.exp == sp.S.Half and symbols_of(part) >= theta]):
        return [next(sp.ordered(radii))]  # as the concentration on a hyperboloid
    if len(model.spaces) == 1 and all(target.is_Symbol for target in targets):
        return []
    plain = model.is_lattice or _is_triangular(targets, theta)
    return [] if plain and analysis(model).get("conjugate") is not None else targets


def _special_arguments(cumulant: sp.Expr, space: Region) -> set[sp.Expr]:
    return {part.args[-1] for part in normal(cumulant, space).atoms(sp.besseli, sp.besselk, sp.erf, sp.erfc)}


def _is_location(symbol: sp.Symbol, form: Form, space: Region) -> bool:
    """Whether the log-likelihood is quadratic in the parameter along the whole line, as a Gaussian mean's is."""
    slopes = (*(part.diff(symbol) for part in form.natural), form.cumulant.diff(symbol, 2))
    whole = all(map(is_infinite, space.variable(symbol)[1:3])) and not any(symbol in v.outer for v in space)
    return whole and not any(symbol in symbols_of(normal(slope, space)) for slope in slopes)


def _is_triangular(targets: Sequence[sp.Expr], theta: set[sp.Symbol]) -> bool:
    """Whether, in some order, each function brings in one more parameter."""
    waiting = [symbols_of(target) & theta for target in targets]
    while single := next((symbols for symbols in waiting if len(symbols) == 1), None):
        waiting = [symbols - single for symbols in waiting]
    return not any(waiting)
