"""Counts whose statistic has only finitely many sums short of a wall, so that those can be listed."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import count

import sympy as sp

from snmlsym.balls import decimal
from snmlsym.errors import UnableError
from snmlsym.exact import NONNEGATIVE, Region, Variable, is_infinite, normal, require, resolved, sign
from snmlsym.model import Likelihood, Point
from snmlsym.model.structure import Weight

MOST_SUMS = 1000

Letter = tuple[float, sp.Expr, sp.Expr]  # the size of the statistic, the statistic and the carrier


def listed_weights(found: Likelihood, sample: Sequence[Point], steps: int, region: Region) -> list[Weight]:
    """Of every sum that leaves the estimate off the wall, and maybe of a few more."""
    model, wall = found.model, found.means and found.means.wall
    if not (wall and wall.mean is not None and model.is_lattice and len(model.x) == 1 and not region):
        raise UnableError("the sums are not finitely many numbers")
    kink = _size((len(sample) + steps) * wall.mean) - _size(found.summary(sample, region)[1][0])
    runs = [_letters(found, cell) for (whole,) in model.supports for cell in _halves(whole)]
    firsts = [next(run) for run in runs]
    least = min(size for size, _, _ in firsts)
    room, letters = kink - steps * least + (1 + abs(kink) + steps * abs(least)) / 10**9, list(firsts)
    for run in runs:
        while (letter := next(run, None)) and letter[0] - least < room:
            require(len(letters) < MOST_SUMS, "there are too many sums")
            letters.append(letter)
    letters.sort(key=lambda letter: letter[0])
    sizes, masses = {sp.S.Zero: 0.0}, {sp.S.Zero: sp.S.One}
    for _ in range(steps):
        terms = defaultdict(list)
        for total, mass in masses.items():
            for size, statistic, carrier in letters:
                if (excess := sizes[total] + size - least) >= room:
                    break
                terms[total + statistic].append((excess, mass * carrier))
            require(len(terms) <= MOST_SUMS, "there are too many sums")
        sizes = {total: parts[0][0] for total, parts in terms.items()}
        masses = {total: sp.Add(*(mass for _, mass in parts)) for total, parts in terms.items()}
    return [Weight((total,), Region(), mass) for total, mass in masses.items()]


def _halves(cell: Variable) -> list[Variable]:
    if is_infinite(cell.lo) and is_infinite(cell.hi):
        return [Variable.integers(cell.symbol, -sp.oo, -sp.S.One), Variable.integers(cell.symbol, sp.S.Zero, sp.oo)]
    return [cell]


def _size(value: sp.Expr) -> float:
    return float(decimal(value, 17))


def _letters(found: Likelihood, cell: Variable) -> Iterator[Letter]:
    """In the order of a rising statistic."""
    assert found.form is not None
    start, side = (cell.hi, -1) if is_infinite(cell.lo) else (cell.lo, 1)
    if not cell.is_point:
        line = Region([cell._replace(integer=False)])
        slope = side * resolved(found.form.statistic[0], line).diff(cell.symbol)
        require(not is_infinite(start) and sign(slope, line) <= NONNEGATIVE, "the statistic does not rise")
    for step in count():
        carrier, (statistic,) = found.summary([(start + side * step,)], Region())
        yield _size(statistic), normal(statistic, Region()), carrier
        if step == cell.hi - cell.lo:
            return
