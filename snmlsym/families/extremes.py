"""NML normalizers where the parameters only move the ends of the support, so that M depends on the extreme outcomes."""

from collections.abc import Sequence
from itertools import combinations, compress, repeat

import sympy as sp

from snmlsym.exact import Region, Variable, limit, normal, positive, require, sign
from snmlsym.exact.forms import SWITCHES
from snmlsym.logic.jumps import require_no_jumps
from snmlsym.model import Likelihood, Point, fresh
from snmlsym.model.integrators import added
from snmlsym.model.ranges import ranges
from snmlsym.search.forms import hull, without_indicators
from snmlsym.search.integration import closed


def by_extremes(found: Likelihood, sample: Sequence[Point], steps: sp.Expr, region: Region) -> sp.Expr:
    """The outcomes to come all lie between two points with a weight that is a power of the carrier's mass there."""
    model = found.model
    if len(model.x) > 1:
        return _by_nesting(found, sample, steps, region)
    require(len(model.domains) == len(ranges(*model.support[0])) == 1, "the support is not one range")
    (x,), ((domain,),), (declared,) = model.x, model.domains, ranges(*model.support[0])
    if (density := without_indicators(model.density)) != model.density:
        are_factors = model.density.atoms(sp.Piecewise) <= set(sp.Mul.make_args(model.density))
        require(are_factors and len(model.cells) == 1, "the support is not one range")
        require_no_jumps(model, outcomes_too=True)
        declared = model.cells[0].region[-1]
    space, whole = model.spaces[-1].only(model.theta), hull(model.spaces).plus(declared.opened())
    carrier = density.xreplace(space.sample(repeat(sp.S.One)))
    is_scaled = not density.has(*SWITCHES) and not normal(density / carrier, whole).has(x)
    require(is_scaled and positive(carrier, whole), "the shape changes")
    moving = [end.has(*model.theta) for end in declared[1:3]]
    require(any(moving), "no end moves")
    low, high = (
        fresh(name, {*model.symbols, *region.symbols}) if moves else end
        for name, moves, end in zip(("x_min", "x_max"), moving, declared[1:3], strict=True)
    )
    span = Variable.integers if domain.integer else Variable
    extremes = Region(compress([span(low, *domain[1:3]), span(high, low, domain.hi)], moving))
    symbols, parts = extremes.symbols, []
    known = [*sample, *zip(symbols)]
    layers = [extremes]
    if domain.integer and all(moving):  # the two may then be equal
        layers = [extremes.replaced(span(high, low + 1, domain.hi)), extremes.replaced(Variable.point(high, low))]
    for piece, best in (pair for layer in layers for pair in found.pieces(known, region.plus(*layer), symbols)):
        if best in (0, sp.oo):
            parts.append(best)
            continue
        mass = closed(carrier, [x], piece.plus(Variable(x, low, high, (domain.integer,) * 2, domain.integer)))
        require(not mass.has(sp.oo, sp.Integral, sp.Sum), "the carrier has no primitive")
        heights = [carrier.xreplace({x: outcome}) for outcome in symbols]
        before = sp.Mul(*(carrier.xreplace({x: outcome}) for (outcome,) in sample))
        # Each outcome brings the same factor of the estimate.
        best = before * normal((best / before / sp.Mul(*heights)) ** ((steps + len(sample)) / len(known)), piece)
        if domain.integer:  # each extreme is among them
            ends = heights[:1] if piece.pin(low - high) == 0 else heights
            weight = sum((-1) ** k * (mass - sum(out)) ** steps for k in range(3) for out in combinations(ends, k))
        else:
            weight = (
                sp.Mul(*(steps - k for k in range(len(symbols)))) * mass ** (steps - len(symbols)) * sp.Mul(*heights)
            )
        parts.append(closed(weight * best, symbols, piece))
    return added(parts)


def _by_nesting(found: Likelihood, sample: Sequence[Point], steps: sp.Expr, region: Region) -> sp.Expr:
    """With a density h(x) / Z on supports that grow, the estimate is the least one that holds the sample.

    That of k outcomes has the weight d(Z**k), which leaves the integral of k Z**-m d(log Z) after m outcomes.
    """
    model, lines = found.model, [ranges(*entry) for entry in found.model.support]
    require(len(model.theta) == len(model.spaces) == 1 == max(map(len, lines)), "the support is not one range")
    space, outcome = model.space, [line.opened() for (line,) in lines]
    (theta,), whole = model.theta, space.plus(*outcome)
    require(not any(v.has_mass for v in (space[-1], *outcome)) and not model.atoms, "there are masses")
    slopes = (sign(normal(reach.diff(theta), whole), whole) for line in outcome for reach in (-line.lo, line.hi))
    growth = frozenset().union(*slopes) - {0}
    carrier = model.density.xreplace(space.only(model.theta).sample(repeat(sp.S.One)))
    scale = normal(model.density / carrier, whole)  # a multiple of 1 / Z
    require(len(growth) == 1 and not scale.has(*model.x, *SWITCHES), "the shape changes")
    narrowest, widest = (limit(scale, theta, (growth == {1}) == is_wide, space) for is_wide in (False, True))
    if not sample:
        return sp.oo if narrowest is sp.oo or widest == 0 else 1 + steps * normal(sp.log(narrowest / widest), region)
    if (best := found.maximum(sample, region)) in (0, sp.oo):
        return best
    last = sp.Mul(*(widest * carrier.xreplace(dict(zip(model.x, x, strict=True))) for x in sample))
    return best + steps * (best - last) / len(sample)
