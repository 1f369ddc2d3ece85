"""Choose a prefix and two outcomes on which the strategies can be evaluated, and are likely to differ."""

from bisect import bisect_left
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from itertools import combinations, compress, cycle, islice, pairwise

import sympy as sp

from snmlsym.balls import Normalizer, Peak, compare, enclose
from snmlsym.errors import InputError, UnableError
from snmlsym.exact import Plan, Region, remembered
from snmlsym.exact.floats import rough
from snmlsym.logic import Ledger
from snmlsym.logic.witnesses import Sample
from snmlsym.model import Integrator, Likelihood, Point, planned
from snmlsym.model.tilts import tilting
from snmlsym.search.analysis import likelihood
from snmlsym.search.integration import first_step, is_nested, partial_plan
from snmlsym.search.points import beside, between_members, near_cuts, outcomes, within_members

SHOWN_DIGITS, COSTLY_DIGITS = 6, 3  # the second is for an estimate that has no formula, and for double integrals
MOST_PLANS, MOST_GROWTH, MOST_RANKED = 12, 20, 200
_FAR = sp.Integer(49)


def integrator(found: Likelihood, used: list[Plan]) -> Integrator:
    """Closed forms where they are likely, with their plans noted in `used`; ball arithmetic for the rest."""

    reached: dict[Region, int] = {}  # how many variables were closed; a longer sample is taken to be no easier

    def integrate(integrand: sp.Expr, symbols: Sequence[sp.Symbol], region: Region) -> sp.Expr:
        hopeful = found.form is None or set(symbols) == set(found.model.theta) and not _is_stubborn(found)
        hopeful &= len(used) < MOST_PLANS or is_nested(symbols, region)  # the checker tries each plan on each piece
        depths = [0] * is_nested(symbols, region) + [1] * hopeful if (most := reached.get(region)) != 0 else []
        search = first_step if most == 1 else partial_plan
        plan = next(filter(None, (search(integrand, tuple(symbols), region, found.hints, d) for d in depths)), ())
        if found.form and len(plan) < len(symbols):
            reached[region] = len(plan)
        used.extend([plan] * (bool(plan) and plan not in used))
        return planned([plan] * bool(plan), integrand, symbols, region)

    return integrate


def _is_stubborn(found: Likelihood) -> bool:
    """With one parameter and no formula for the estimate, quadrature costs less than a search for a closed form."""
    return len(found.model.theta) == 1 and found.means is not None and found.conjugate is None


def _is_finite(value: Callable[[], sp.Expr]) -> bool | None:
    """Whether a value is finite and positive; None if it could not be enclosed."""
    try:
        side = 0 if (found := value()).has(sp.nan, sp.zoo) or found is sp.oo else compare(found, sp.S.Zero, 10)
        if side and found.has(Normalizer):  # after too short a prefix, its ball may be too wide for a witness
            enclose(found, COSTLY_DIGITS + 1)
    except InputError:
        return False
    except UnableError:
        return None
    return None if side is None else side == 1


def _has_snml(found: Likelihood, prefix: Sample) -> bool:
    values = (
        lambda: found.pieces(prefix, Region(), ())[0][1],
        lambda: found.normalizer(prefix, 1, Region(), integrator(found, [])),
    )
    return all(map(_is_finite, values))


def _is_summed(found: Likelihood) -> bool:
    """Whether the family's own normalizer is left as a sum."""
    return found.form is not None and found.form.cumulant.has(sp.Sum)


def _has_bayes(found: Likelihood, prefix: Sample) -> bool | None:
    """Whether Bayes is defined after the prefix, if there is a Jeffreys prior."""
    if (information := found.information) is None or found.model.is_finite:
        return True
    if _is_summed(found) and len(found.model.theta) > 1:  # no method encloses that marginal
        return None
    return _is_finite(lambda: found.marginal(prefix, information.jeffreys, Region(), integrator(found, [])))


@remembered
def is_implicit(found: Likelihood) -> bool:
    """Whether normalizers need quadrature over a maximum that has no formula."""
    if found.model.is_finite or found.conjugate is not None or found.information is None or not found.information.mean:
        return False
    with suppress(UnableError):
        sample = outcomes(found.model)[: len(found.model.theta) + 1]
        return found.means is not None or found.pieces(sample, Region(), ())[0][1].has(Peak)
    return True


def _unclamped(found: Likelihood, points: list[Point]) -> list[Point]:
    """If one end clamps an implicit estimate, outcomes that stay clear of it. On the others the strategies agree."""
    ends = [end for end in found.means.ends if end.clamps] if found.means else []
    if len(ends) != 1 or not is_implicit(found):
        return []
    cell = found.model.supports[0]
    more = [tuple(cell.sample([sp.Integer(4) ** power] * len(cell)).values()) for power in (-1, 1, -2, 2, -3)]
    means = {point: found.summary([point], Region())[1][0] for point in points + more}
    return [point for point, mean in means.items() if all(compare(end.mean, mean) == end.side for end in ends)]


def _remote(found: Likelihood) -> dict[Sample, Point]:
    """Long prefixes far out, after which a wall or a removable singularity hardly counts, with an outcome near each."""
    if not (len(found.model.theta) == 1 and is_implicit(found)):
        return {}
    cell, is_tilted = found.model.supports[0], tilting(found.model, found.form, found.information) is not None
    reach, length = (4, 6) if is_tilted else (16, 8)  # there are too few digits for sides that agree closely

    def at(place: sp.Expr) -> Point:
        return tuple(cell.sample([place] * len(cell)).values())

    return {(at(sp.S(reach) ** side),) * length: at((sp.S(reach) / 2) ** side) for side in (1, -1)}


def _prefixes(found: Likelihood) -> Iterator[Sample]:
    """Prefixes to try, shortest first."""
    points, dimension = outcomes(found.model), len(found.model.theta)
    # Crude bounds on tails fall faster after more outcomes, and the sides differ most near the boundary.
    if (tilts := tilting(found.model, found.form, found.information)) and tilts.is_cut_short:
        yield from _remote(found)
    if any(variable.integer for variable in found.model.spaces[0].only(found.model.theta)):
        yield tuple(islice(cycle(points[:3]), 8))
    if _is_summed(found) or tilts:
        yield (*points[:1] * 15, *points[2:3])
    yield from ((point,) for point in _unclamped(found, points)[:1])
    points = points[1:] + points[:1]  # the first outcome of a lattice tends to put the estimate on the boundary
    bounded = found.means is not None and bool(found.means.ends) and all(end.clamps for end in found.means.ends)
    costly = is_implicit(found) and not bounded
    # Failing to enclose an implicit estimate is slow, and a witness after a longer prefix is as good.
    for length in range(dimension if costly else 0, dimension + 2):
        for start in range(2 if length else 1):
            yield tuple(points[(start + step) % len(points)] for step in range(length))
    if dimension > 1:  # that first outcome may have a parameter of its own
        yield (points[-1], *points[:dimension])
    if dimension == 1 < len(found.model.x) and found.means:  # a mixture fits M better after more outcomes
        yield tuple(points[step % 2] for step in range(8))
    yield from _remote(found)


def shortest_prefix(ledger: Ledger) -> Sample | None:
    """A prefix of the least length at which the strategies are seen to be defined, or failing that SNML alone."""
    found, doubtful = likelihood(ledger), []
    for prefix in _prefixes(found):
        if (bayes := _has_bayes(found, prefix)) is None:
            doubtful.append(prefix)
        elif bayes and _has_snml(found, prefix):
            return prefix
    return next((prefix for prefix in doubtful if _has_snml(found, prefix)), None)


def trials(ledger: Ledger, given: Sample | None) -> list[tuple[Sample, Point, Point]]:
    """A prefix and two outcomes to spell witnesses with, the most promising first."""
    found = likelihood(ledger)
    prefix = shortest_prefix(ledger) if given is None else given
    if prefix is None:
        return []
    points = outcomes(found.model)
    if not found.model.supports or not all(v.has_mass for v in found.model.supports[0]):
        points = [point for point in points if point not in prefix] or points
    if not (found.model.supports or all(lines := [not variable.has_mass for variable in found.model.domains[-1]])):
        taken = {tuple(compress(point, lines)) for point in prefix}  # a tie in those coordinates is a kink
        points = [point for point in points if tuple(compress(point, lines)) not in taken] or points
    if found.form is None and found.model.supports:  # 0 is special to a scale, and evenly spaced outcomes to a location
        points.sort(key=lambda point: not any(point))
    if is_implicit(found) and len(found.model.x) == 1:  # outcomes far apart widen the gap, which saves digits
        far, ordered = found.model.supports[-1][0], sorted(points, key=lambda point: rough(point[0], {}))
        outlier = (sp.floor(far.inside(_FAR)) if far.integer else far.inside(_FAR),)
        is_roomy = len(found.model.theta) > 1 and not (_is_summed(found) or found.face)  # wide members are dear
        points = [points[0], outlier, *points] if is_roomy else [ordered[0], ordered[-1], *points]
        points[0] = (_unclamped(found, points) or points)[0]
    if given is None and prefix in _remote(found):  # other outcomes could take the estimate back to the wall
        points = [prefix[0], _remote(found)[prefix], *points]
    plain = [(prefix, *pair) for pair in islice(combinations(dict.fromkeys(points), 2), 4)]
    near = prefix if given is not None else tuple(islice(near_cuts(found, (), sp.S.Zero), 1)) * len(prefix) or prefix
    aimed = [
        (near, *pair)
        for pair in zip(near_cuts(found, near, -sp.S.One), near_cuts(found, near, sp.Integer(2)), strict=False)
    ]
    if prefix and not found.model.supports:  # a support that moves may hold only outcomes near the prefix
        pairs = (1, 3), (-1, 1), (1, 13)  # the last reaches past a piece on which the family is Gaussian
        aimed = [(prefix, y, z) for y, z in (beside(found.model, prefix[0], steps, 5) for steps in pairs)]
    if given is None and not found.model.supports:  # plain outcomes may all fit the least support, or none together
        aimed += [((middle,) * max(len(prefix), 1), y, z) for middle, y, z in within_members(found.model)]
    if given is None and found.form is None and 0 < len(prefix) < 3:  # a quantile stays put for the first few outcomes
        longer = (*prefix, *beside(found.model, prefix[0], (1, 3), 7))[:3]
        plain.insert(len(prefix) == 1 or not found.pivot, (longer, *plain[0][1:]))
    if found.form is None and found.model.is_listed and not found.model.is_lattice:  # plain outcomes lie on kinks
        points = [moved for point in outcomes(found.model) for moved in beside(found.model, point, (1, -2), 5)]
        aimed += [(prefix, *pair) for pair in pairwise(points) if all(found.model.contains(p, Region()) for p in pair)]
    if not found.envelope:
        aimed += [(prefix, *pair) for pair in pairwise(between_members(found.model))]
    late = _around_pivot(found, _past_extremes(found, prefix)) if given is None else ()
    return [*_around_pivot(found, given or ()), *plain[:1], *aimed, *plain[1:], *late]


def _past_extremes(found: Likelihood, prefix: Sample) -> Sample:
    """The prefix with enough further outcomes that a quantile near 0 or 1 is no longer the least or the largest."""
    if not (prefix and found.pivot and len(found.pivot.masses) == 2):
        return ()
    length = min(int(1 / min(found.pivot.masses.values())), MOST_RANKED)
    return (*prefix, *beside(found.model, prefix[0], range(1, length - len(prefix) + 1), length))


def _around_pivot(found: Likelihood, given: Sample) -> Iterator[tuple[Sample, Point, Point]]:
    """Where the estimate is a quantile, only outcomes in the gaps next to it change the step ratio."""
    if (pivot := found.pivot) and len(set(given := _off_walls(found, given))) > 1:
        ordered = sorted((x for (x,) in given), key=lambda x: rough(x, {}))
        values = list(dict.fromkeys(ordered))
        index = values.index(ordered[pivot.rank(len(given)) - 1])
        padded = [(9 * values[0] - values[1]) / 8, *values, (9 * values[-1] - values[-2]) / 8]
        low, middle, high = padded[index : index + 3]
        yield given, ((low + 2 * middle) / 3,), ((middle + 3 * high) / 4,)


def _off_walls(found: Likelihood, given: Sample) -> Sample:
    """If a wall holds the quantile, the prefix goes on with outcomes inside the range until it is one of them."""
    pivot = found.pivot
    if not (given and pivot and len(pivot.masses) == 2):
        return given
    span = found.model.space.variable(pivot.theta)
    near, far = (pivot.place.xreplace({pivot.theta: span.inside(place)}) for place in (sp.S.Half, sp.Integer(2)))
    values = [rough(x, {}) for (x,) in given]
    walls = [(side, rough(pivot.place.xreplace({pivot.theta: end}), {})) for side, end in pivot.walls.items()]

    def is_held(count: int) -> bool:
        quantile = sorted([*values, *[rough(near, {})] * count])[pivot.rank(len(values) + count) - 1]
        return any(side * (quantile - wall) >= 0 for side, wall in walls)

    count = bisect_left(range(MOST_GROWTH * len(given)), True, key=lambda count: not is_held(count))
    return (*given, *[(near,)] * (count - 1), (far,), (near,)) if count else given
