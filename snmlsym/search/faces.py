"""Look for a face of the natural range on which the family goes on, with its estimate in closed form."""

from collections.abc import Iterator
from itertools import product
from typing import Any

import sympy as sp

from snmlsym.exact import Variable, is_infinite, monotone_ends, normal, roots, sign
from snmlsym.logic import Ledger
from snmlsym.logic.structure import mean_symbols
from snmlsym.search.estimates import inversions
from snmlsym.search.integration import find_plan


def faces(ledger: Ledger) -> Iterator[tuple[Any, ...]]:
    model, form = ledger.get("model"), ledger.get("form")
    is_open = ledger.get("information") and ledger.get("means") is None and len(model.x) == len(model.supports) == 1
    if not (is_open and form and len(form.natural) == len(model.theta) == 2):
        return
    symbols, (cell,), tilt = mean_symbols(model, 2), model.supports, sp.Dummy(real=True)
    for index, half in product((0, 1), ((-sp.oo, sp.oo), (-sp.oo, sp.S.Zero), (sp.S.Zero, sp.oo))):
        if len(sign(form.natural[index], model.space)) > 1 or len(sign(form.natural[1 - index], model.space)) == 1:
            continue
        free, m = form.statistic[1 - index], symbols[1 - index]
        tilts = model.known.plus(Variable(tilt, *half))
        mass = find_plan(form.carrier * sp.exp(tilt * free), model.x, tilts.plus(*cell), (free,), 0)
        if mass is None or is_infinite(mass[1]):
            continue
        mean = normal(mass[1].diff(tilt) / mass[1], tilts)
        ends = monotone_ends(mean, tilt, tilts)[1:]
        for estimate in roots(mean - m, tilt, tilts):
            tilted, region = form.carrier * sp.exp(estimate * free), model.known.plus(Variable(m, *ends), *cell)
            plans = [find_plan(part * tilted, model.x, region, (free,)) for part in (1, free, form.statistic[index])]
            for stages in inversions(model, form.natural, symbols) if all(plans[:2]) else ():
                yield "face", stages, index, ends, estimate, tuple(plan[0] for plan in plans if plan)
