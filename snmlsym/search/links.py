"""Undo link functions, such as a rate 10**θ or a weight 1/(1 + exp(-θ)). Signs and bounds are harder through them."""

import sympy as sp

from snmlsym.exact import normal
from snmlsym.exact.polynomials import is_power
from snmlsym.logic import Ledger
from snmlsym.model import Model
from snmlsym.search.analysis import analysis, basics, is_full
from snmlsym.search.tidying import functions_of, size
from snmlsym.search.trades import shortened, stripped

MOST_LINKS = 3  # that are tried for one parameter


def unlinked(ledger: Ledger) -> Ledger:
    """A lone parameter with a plain formula for its estimate stays, so that the derivation is in the user's terms.

    So do those that bound one another. Only one of them could be traded, which would bend the wall between them.
    """
    model = ledger.get("model")
    bounds = ((v.symbol, *v.outer) for space in model.spaces for v in space if v.outer & set(model.theta))
    tied = {symbol for group in bounds for symbol in group}
    if len(model.theta) > 1 or not is_full(basics(model)) or not _is_readable(analysis(model).get("conjugate")):
        for theta in (theta for theta in model.theta if theta not in tied):
            ledger = shortened(ledger, theta, [*dict.fromkeys((*_natural(model), *_inner(theta, model)))])
    return ledger


def _is_readable(conjugate: sp.Expr | None) -> bool:
    """Sums of roots under a logarithm are mostly those of an inverted link, and cancel unseen."""
    if conjugate is None:
        return False
    sums = sp.Tuple(*(part.args[0] for part in conjugate.atoms(sp.log) if part.args[0].is_Add))
    return not any(power.exp is sp.S.Half and power.free_symbols for power in sums.atoms(sp.Pow))


def _inner(theta: sp.Symbol, model: Model) -> list[sp.Expr]:
    """Functions through which alone the parameter shows. Powers of an exponential hide it, so that is always tried."""
    family = sp.Tuple(model.density, *dict(model.support).values())
    shapes = sp.Tuple(*(power.exp for power in family.atoms(sp.Pow)), *family.atoms(sp.gamma))
    links = (part for part in functions_of(theta, family) if not _is_plain(part, theta, shapes))
    exponentials, others = sp.sift(links, lambda part: _is_exponential(part, theta), binary=True)
    whole = (part for part in others if not family.subs(part, sp.Dummy()).has(theta))
    return [*sorted(whole, key=size, reverse=True), *sorted(exponentials, key=size)][:MOST_LINKS]


def _is_plain(part: sp.Expr, theta: sp.Symbol, shapes: sp.Tuple) -> bool:
    """A shift or a reflection is no link. Nor is a root or the reciprocal, except that of a shape."""
    is_mild_power = part in (1 / theta, sp.sqrt(theta), 1 / sp.sqrt(theta))
    return part.diff(theta) in (1, -1) or (is_mild_power and not shapes.has(part))


def _is_exponential(part: sp.Expr, theta: sp.Symbol) -> bool:
    return is_power(part) and part.as_base_exp()[0].is_number and (part.as_base_exp()[1] / theta).is_number


def _natural(model: Model) -> list[sp.Expr]:
    """The natural parameter of a family with just one and, for counts, its exponential."""
    if len(model.theta) > 1 or not is_full(basics(model)):
        return []
    (natural,) = basics(model).get("form").natural
    found = [stripped(natural, model, model.spaces[-1])]
    if model.is_lattice and not model.density.has(sp.Sum):
        found.append(normal(sp.exp(natural), model.spaces[-1]))
    return [part for part in found if part not in model.theta]
