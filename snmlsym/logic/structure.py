"""Rules about the family itself: its exponential form, its information, and its estimate."""

from collections.abc import Sequence
from contextlib import suppress
from itertools import repeat

import sympy as sp

from snmlsym.balls import RapidSum, ZetaDerivative, diverges, with_zeta_derivatives
from snmlsym.errors import UnableError
from snmlsym.exact import (
    NONNEGATIVE,
    Plan,
    Region,
    Variable,
    is_analytic,
    is_infinite,
    is_zero,
    limit,
    monotone_ends,
    normal,
    positive,
    require,
    require_analytic,
    resolved,
    settled,
    sign,
    symbols_of,
)
from snmlsym.exact.forms import is_finite_sum
from snmlsym.exact.functions import with_poles_related
from snmlsym.exact.linear import determinant, solve
from snmlsym.logic.checker import require_only, rule
from snmlsym.logic.densities import Weight, expectation
from snmlsym.logic.irregular import seams
from snmlsym.logic.jumps import require_no_jumps
from snmlsym.model import End, Form, Information, Means, Model, Vector, dot, fresh, inside
from snmlsym.model.caps import summed_run
from snmlsym.model.modes import extreme_statistic
from snmlsym.model.ranges import ranges

Stage = tuple[int, sp.Symbol, sp.Expr | None]  # which function, the parameter that it fixes, and that parameter's value
_PLACES = [sp.Rational(numerator, 7) for numerator in (3, 11, 5, 2, 13)]


@rule("model", "model")
def constants(model: Model, values: tuple[tuple[sp.Symbol, sp.Expr], ...]) -> Model:
    """A claim about all values of the constants fails, or has no meaning, if that is so for these."""
    point = dict(values)
    require(point.keys() == dict(model.constants).keys(), "each constant gets one value")
    require_only(point.values(), (), "a constant's value")
    for symbol, members in model.constants:
        require_analytic(point[symbol], Region())
        require(any(inside([part], point, Region()) for part in ranges(symbol, members)), "a value is outside its set")
    return model.at(point)


@rule("form", "model")
def form(model: Model, carrier: sp.Expr, statistic: Vector, natural: Vector, cumulant: sp.Expr) -> Form:
    """On every cell, log density = log carrier + natural · statistic - cumulant."""
    require_only((carrier, *statistic), model.symbols - set(model.theta), "the carrier or the statistic")
    require_only((cumulant, *natural), model.symbols - set(model.x), "the natural parameter or the cumulant")
    require(not cumulant.has(sp.Piecewise, sp.sign), "the cumulant has several branches")
    require_no_jumps(model)
    for space in model.spaces:
        for part in natural:
            require(require_analytic(part, space) == space.pin(part), "the natural parameter has several branches")
    for region, formula in model.cells:
        weight, *values, offset = (require_analytic(part, region) for part in (carrier, *statistic, cumulant))
        require(settled(weight, region, strict=True) == 1, "the carrier is not positive")
        gap = sp.log(formula / weight) - dot(natural, tuple(values)) + offset
        require(is_zero(gap, region), "the exponential form is not the density")
    return Form(carrier, statistic, natural, cumulant)


def _require_information(volume: sp.Expr, model: Model, space: Region) -> None:
    """An analytic determinant that is positive somewhere, whatever the constants, is so almost everywhere."""
    parameters = space.only(model.theta)
    points = (parameters.sample([place] * len(parameters)) for place in _PLACES)
    somewhere = any(positive(volume.xreplace(point), model.known) for point in points) or positive(volume, space)
    require(somewhere, "the Fisher information is not seen to be positive")


def _has_variance(statistic: Vector, model: Model) -> bool:
    """Whether it is one number that differs between two outcomes of a cell."""
    for (line,) in (cell for cell in model.supports if len(cell) == len(statistic) == 1):
        places = (line.lo, line.lo + 1) if line.integer else (line.inside(sp.S.Half), line.inside(sp.Integer(3)))
        if not is_infinite(places[0]) and positive(line.hi - line.lo, model.known):
            formula = require_analytic(statistic[0], model.known.plus(line))
            one, other = (formula.xreplace({line.symbol: place}) for place in places)
            if 0 not in sign(one - other, model.known):
                return True
    return False


@rule("information", "model density form")
def moments(model: Model, _: str, form: Form) -> Information:
    """Differentiating under the integral gives Dη' m = ∇A for the mean m, and the Fisher information Dη' Dm."""
    require(bool(model.supports) and len(form.natural) == len(model.theta), "the family is not of full rank")
    found, *others = {_moments(model, form, space) for space in model.spaces}
    require(not others, "the Fisher information has several formulas")
    return found


def derivative(expr: sp.Expr, theta: sp.Symbol, space: Region) -> sp.Expr:
    """A term log |z| has the derivative of log z, which holds no sign."""
    terms = with_zeta_derivatives(resolved(expr, space)).as_coefficients_dict()
    moduli = {term: sp.log(*term.args[0].args) for term in terms if term.func is sp.log and term.args[0].func is sp.Abs}
    slope = sp.Add(*(scale * moduli.get(term, term) for term, scale in terms.items())).diff(theta)
    require(not slope.has(sp.meijerg, sp.Derivative), "a parameter is the order of a special function")
    plain = {part: part.rewrite(sp.zeta) for part in slope.atoms(ZetaDerivative)}
    return normal(with_poles_related(slope.xreplace(plain)), space)


def _moments(model: Model, form: Form, space: Region) -> Information:
    theta = model.theta
    require(space.only(theta).dimension == len(theta), "a parameter takes isolated values")

    def derivatives(parts: Vector) -> list[Vector]:
        return [tuple(derivative(part, one, space) for part in parts) for one in theta]

    tilts, slopes = derivatives(form.natural), [slope for (slope,) in derivatives((form.cumulant,))]
    mean = tuple(solve(tilts, slopes) or ())
    require(
        all(is_zero(dot(tilt, mean) - slope, space) for tilt, slope in zip(tilts, slopes, strict=True)),
        "no mean was found",
    )
    shifts = derivatives(mean)
    fisher = tuple(tuple(normal(dot(tilt, shift), space) for shift in shifts) for tilt in tilts)
    jacobian = determinant(tilts, space)
    volume, regular = normal(jacobian * determinant(shifts, space), space), 0 not in sign(jacobian, space)
    if not (regular and _has_variance(form.statistic, model)):
        _require_information(volume, model, space)
    return Information(fisher, normal(sp.sqrt(volume), space), mean, regular)


@rule("information", "model density")
def scores(model: Model, _: str, plans: tuple[tuple[Plan | None, ...], ...]) -> Information:
    """The expected products of scores, row by row, for a support that does not move and a density without jumps."""
    space, theta = model.space, model.theta
    require(len(model.pieces) == 1 and len(plans) == len(theta) ** 2, "each pair of parameters needs its integrals")
    require(
        bool(model.supports) or all(order > 0 for order in seams(model)), "the density jumps where a parameter says"
    )
    remaining = iter(plans)
    fisher = tuple(
        tuple(expectation(model, score_product(one, other), next(remaining)) for other in theta) for one in theta
    )
    _require_information(volume := determinant(fisher, space), model, space)
    return Information(fisher, normal(sp.sqrt(volume), space))


def score_product(one: sp.Symbol, other: sp.Symbol) -> Weight:
    return lambda logarithm, region: normal(logarithm.diff(one) * logarithm.diff(other), region)


def mean_symbols(model: Model, count: int) -> tuple[sp.Symbol, ...]:
    return tuple(fresh("m" if count == 1 else f"m_{index + 1}", model.symbols) for index in range(count))


def _at_inner_end(form: Form, mean: sp.Expr, space: Region, upper: bool) -> Vector:
    """The mean and a cumulant that is left as a sum, at an end past which the family goes on. Otherwise nothing."""
    theta, end = space[-1].symbol, space[-1][1 + upper]
    if is_infinite(end) or not form.cumulant.has(sp.Sum) or any(map(is_finite_sum, form.cumulant.atoms(sp.Sum))):
        return ()
    closed = space.replaced(space[-1]._replace(closed=(not upper, upper)))
    if not all(is_analytic(part, closed) for part in (form.cumulant, *form.natural, 1 / form.natural[0].diff(theta))):
        return ()
    values = sp.Tuple(mean, form.cumulant).xreplace({theta: end})
    return () if values.has(sp.nan, sp.zoo) else tuple(values)


def _diverges_at(model: Model, form: Form, natural: sp.Expr) -> bool:
    """Whether a normalizer that is left as a sum is infinite at a finite end. By Fatou's lemma, so is its limit."""
    if is_infinite(natural) or (run := summed_run(model, form)) is None:
        return False
    return diverges(sp.Sum(form.carrier * sp.exp(natural * form.statistic[0]), run[:3]))


@rule("means", "model form information")
def mean_interval(model: Model, form: Form, information: Information) -> Means:
    """With one parameter and a monotone natural parameter, the mean moves monotonically between its limits."""
    require(information.mean is not None, "the family is not of full rank")
    space, (theta,), (natural,), (mean,) = model.space, model.theta, form.natural, information.mean or ()
    direction = settled(normal(natural.diff(theta), space), space)
    ends, inner = [], [_at_inner_end(form, mean, space, upper) for upper in (False, True)]
    for upper, piece in ((False, model.pieces[0][0]), (True, model.pieces[-1][0])):
        end = End(upper, direction if upper else -direction, limit(natural, theta, upper, space), None, None)
        if values := inner[upper]:
            end = end._replace(mean=values[0], cumulant=values[1])
        elif inner[not upper] and _diverges_at(model, form, end.natural):
            end = end._replace(mean=end.side * sp.oo)
        elif not is_infinite(end.natural) and (cumulant := limit(form.cumulant, theta, upper, piece)) is not sp.oo:
            end = end._replace(mean=limit(mean, theta, upper, piece))
            end = end if is_infinite(end.mean) else end._replace(cumulant=cumulant)
        elif is_infinite(end.natural):  # the mean nears the end of the statistic's range, which need not be known
            with suppress(UnableError):
                is_summed = form.cumulant.has(RapidSum)
                far = extreme_statistic(model, form, end.side)[0] if is_summed else limit(mean, theta, upper, piece)
                end = end._replace(mean=far)
        else:  # a convex function that becomes infinite has an unbounded slope
            end = end._replace(mean=end.side * sp.oo)
        ends.append(end)
    lo, hi = (end.side * sp.oo if end.mean is None else end.mean for end in ends[::direction])
    symbols = mean_symbols(model, 1)
    return Means(symbols, model.known.plus(Variable(symbols[0], lo, hi)), tuple(ends))


def image(model: Model, functions: Vector, symbols: Sequence[sp.Symbol], stages: Sequence[Stage]) -> Region:
    """The image of a one-to-one map of the parameters, found by trading one parameter at a time for a coordinate."""
    values, free = model.known, model.space.only(model.theta)
    require(sorted(stage[0] for stage in stages) == list(range(len(functions))), "each coordinate has one stage")
    functions = tuple(require_analytic(part, model.space) for part in functions)
    waiting = dict(enumerate(functions))
    for index, parameter, solution in stages:
        variable, function = free.variable(parameter), waiting.pop(index)
        require(parameter in free.symbols, "each parameter has one stage")
        values, free = traded(function, symbols[index], variable, values, free)
        if solution is None:
            require(
                not any(
                    parameter in symbols_of(part)
                    for part in (*waiting.values(), *(v.lo + 0 for v in free), *(v.hi for v in free))
                ),
                "a later stage needs this parameter",
            )
            continue
        free = free.substituted({parameter: solution})
        after = values.plus(*free)
        require_only([solution], after.symbols, "a solution")
        require_analytic(solution, after)
        require(bool(inside([variable], {parameter: solution}, after)), "a solution leaves the parameter's range")
        require(is_zero(function.xreplace({parameter: solution}) - symbols[index], after), "a solution does not solve")
        waiting = {key: normal(part.xreplace({parameter: solution}), after) for key, part in waiting.items()}
    require(not free, "each parameter has one stage")
    return values


def traded(
    function: sp.Expr, symbol: sp.Symbol, variable: Variable, values: Region, free: Region
) -> tuple[Region, Region]:
    """The coordinates with one more, which is monotone in the variable, and the parameters without that variable."""
    region, rest = values.plus(*free), free.without(variable.symbol)
    if any(variable.symbol in other.outer for other in rest):  # then the others must not move its value
        require(not symbols_of(function) & set(rest.symbols), "the parameter bounds another one")
    direction, lo, hi = monotone_ends(function, variable.symbol, region)
    require(direction != 0, "the coordinate does not depend on the parameter")
    require_only((lo, hi), values.symbols, "an end of the image")
    return values.plus(Variable(symbol, lo, hi)), rest


@rule("means", "model form information")
def mean_region(model: Model, form: Form, information: Information, stages: tuple[Stage, ...]) -> Means:
    """The means fill a convex set whose closure holds every statistic, and so every average of statistics."""
    require(information.mean is not None, "the family is not of full rank")
    symbols = mean_symbols(model, len(form.statistic))
    region = image(model, information.mean or (), symbols, stages)
    # A concave gap that is positive at an inner mean stays so up to a statistic where it is not negative.
    step, inner = Variable(sp.Dummy(real=True), sp.S.Zero, sp.S.One), region.only(symbols).sample(repeat(sp.S.One))
    path = {mean: part + step.symbol * (inner[mean] - part) for mean, part in zip(symbols, form.statistic, strict=True)}
    for index, (symbol, lo, hi, *_) in enumerate(region[len(model.known) :], len(model.known)):
        before = Region(region[:index])
        for side, end in ((1, lo), (-1, hi)):
            if not is_infinite(end):
                convex = _is_convex(side * require_analytic(end, before), symbols, before)
                require(convex, "the means are not seen to be convex")
                for cell in (model.known.plus(*support) for support in model.supports):
                    gap = normal(side * (symbol - end).xreplace(path), cell.plus(step)).xreplace(
                        {step.symbol: sp.S.Zero}
                    )
                    require(
                        sign(require_analytic(gap, cell), cell) <= NONNEGATIVE, "a statistic lies outside the means"
                    )
    return Means(symbols, region)


def _is_convex(expr: sp.Expr, symbols: Sequence[sp.Symbol], region: Region) -> bool:
    """Whether the second derivative in every direction is nonnegative."""
    moves = {symbol: sp.Dummy(real=True) for symbol in symbols if symbol in symbols_of(expr)}
    curvature = sp.Add(*(expr.diff(one, other) * moves[one] * moves[other] for one in moves for other in moves))
    return sign(normal(curvature, region), region) <= NONNEGATIVE


@rule("conjugate", "model form information means")
def conjugate(model: Model, form: Form, information: Information, means: Means, value: sp.Expr) -> sp.Expr:
    """By Jensen's inequality, the likelihood of a sample is largest at the parameter whose mean is the sample's."""
    mean = information.mean or ()
    require_only([value], means.region.symbols, "the maximized log-likelihood")
    require(all(end.mean is not None for end in means.ends), "the range of the mean is not known")
    value = require_analytic(value, means.region)
    gap = value.xreplace(dict(zip(means.symbols, mean, strict=True))) - form.exponent(mean, sp.S.One)
    require(all(is_zero(gap, piece) for piece, _ in model.pieces), "this is not the likelihood at the estimate")
    return value
