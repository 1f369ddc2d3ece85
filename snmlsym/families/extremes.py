"""NML normalizers where the parameters only move the ends of the support, so that M depends on the extreme outcomes."""

from collections.abc import Sequence
from itertools import compress, repeat

import sympy as sp

from snmlsym.exact import Region, Variable, normal, positive, require
from snmlsym.exact.forms import SWITCHES
from snmlsym.model import Likelihood, Point, fresh
from snmlsym.model.integrators import added
from snmlsym.model.ranges import ranges
from snmlsym.search.forms import hull
from snmlsym.search.integration import closed


def by_extremes(found: Likelihood, sample: Sequence[Point], steps: sp.Expr, region: Region) -> sp.Expr:
    """The outcomes to come all lie between two points with a weight that is a power of the carrier's mass there."""
    model = found.model
    require(len(model.x) == len(model.domains) == len(ranges(*model.support[0])) == 1, "the support is not one range")
    (x,), ((domain,),), (declared,) = model.x, model.domains, ranges(*model.support[0])
    space, whole = model.spaces[-1].only(model.theta), hull(model.spaces).plus(declared.opened())
    carrier = model.density.xreplace(space.sample(repeat(sp.S.One)))
    is_scaled = not model.density.has(*SWITCHES) and not normal(model.density / carrier, whole).has(x)
    require(is_scaled and positive(carrier, whole), "the shape changes")
    moving = [end.has(*model.theta) for end in declared[1:3]]
    require(0 < sum(moving) < 3 - domain.integer, "the ends are of another kind")
    low, high = (
        fresh(name, {*model.symbols, *region.symbols}) if moves else end
        for name, moves, end in zip(("x_min", "x_max"), moving, domain[1:3], strict=True)
    )
    extremes = Region(compress([domain._replace(symbol=low), domain._replace(symbol=high, lo=low)], moving))
    symbols, parts = extremes.symbols, []
    known = [*sample, *zip(symbols)]
    for piece, best in found.pieces(known, region.plus(*extremes), symbols):
        if best in (0, sp.oo):
            parts.append(best)
            continue
        mass = closed(carrier, [x], piece.plus(Variable(x, low, high, (domain.integer,) * 2, domain.integer)))
        require(not mass.has(sp.oo, sp.Integral, sp.Sum), "the carrier has no primitive")
        heights = [carrier.xreplace({x: outcome}) for outcome in symbols]
        before = sp.Mul(*(carrier.xreplace({x: outcome}) for (outcome,) in sample))
        # Each outcome brings the same factor of the estimate.
        best = before * normal((best / before / sp.Mul(*heights)) ** ((steps + len(sample)) / len(known)), piece)
        if domain.integer:
            weight = mass**steps - (mass - heights[0]) ** steps
        else:
            weight = (
                sp.Mul(*(steps - k for k in range(len(symbols)))) * mass ** (steps - len(symbols)) * sp.Mul(*heights)
            )
        parts.append(closed(weight * best, symbols, piece))
    return added(parts)
