"""A family whose outcome is a monotone function of a plainer one, as the log-gamma family's is, has its normalizers."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

import sympy as sp

from snmlsym.errors import InputError, UnableError
from snmlsym.exact import Region, is_analytic, is_zero, positive, remembered, sign, symbols_of
from snmlsym.model import Form, Likelihood, Model, Point, inside
from snmlsym.search.analysis import analysis, likelihood
from snmlsym.search.integration import changes
from snmlsym.search.tidying import functions_of, shortest, size


class Disguise(NamedTuple):
    """The density at x is that of the `plain` family at `function`, times the absolute slope of that."""

    plain: Likelihood
    function: sp.Lambda
    cell: Region

    def undone(self, sample: Sequence[Point]) -> tuple[sp.Expr, list[Point]] | None:
        """The product of the slopes and the plain outcomes, for numbers at which the function is smooth."""
        (x,), known = self.function.variables, Region()
        slope = self.function.expr.diff(x)
        slopes = {value: abs(slope.xreplace({x: value})) for (value,) in set(sample)}
        for value, factor in slopes.items():
            if symbols_of(value) or not inside(self.cell, {x: value}, known):
                return None
            if not (is_analytic(factor, known) and positive(factor, known)):
                return None
        places = {value: (shortest(self.function(value), known),) for value in slopes}
        return sp.Mul(*(slopes[value] for (value,) in sample)), [places[value] for (value,) in sample]


@remembered
def disguise(model: Model) -> Disguise | None:
    """Of the functions of the outcome in its statistics, the one that shortens the density most."""
    form = analysis(model).get("form")
    is_line = len(model.x) == len(model.domains) == len(model.cells) == 1 and model.supports == model.domains
    if form is None or model.constants or not is_line:
        return None
    region, density = model.cells[0]
    if not (options := list(_restatements(model, form))):
        return None
    plain, part = min(options, key=lambda option: size(option[0].density))
    with suppress(UnableError, InputError):
        is_plainer = part == -model.x[0] or size(plain.density) < size(shortest(density, region))
        if is_plainer and (ledger := analysis(plain)).get("density"):
            return Disguise(likelihood(ledger), sp.Lambda(model.x, part), *model.domains)
    return None


def _restatements(model: Model, form: Form) -> Iterator[tuple[Model, sp.Expr]]:
    (x,), (region, density) = model.x, model.cells[0]
    bent = (part for part in functions_of(x, sp.Tuple(*form.statistic)) if part.diff(x).has(x))
    mirror = [-x] if region[-1].lo is -sp.oo and region[-1].hi.is_finite else []  # convolutions start at a lower end
    for part in (*(-part if sign(part, region) == {-1} else part for part in bent), *mirror):
        for (inverse, *ends), function, image in changes(density, region, part):
            if is_zero(inverse.xreplace({x: part}) - x, region):
                support = ((x, sp.Interval.open(*ends)),)
                yield replace(model, density=shortest(function, image), support=support), part
