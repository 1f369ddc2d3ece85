"""Make functions of the parameters into parameters: invert each, and write the density through the inverse."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from itertools import combinations, islice, product

import sympy as sp

from snmlsym.errors import CheckError, InputError, UnableError
from snmlsym.exact import Region, Variable, is_analytic, normal, resolved, roots, sign, symbols_of
from snmlsym.exact.functions import HYPERBOLIC, applied
from snmlsym.exact.polynomials import terms
from snmlsym.logic import Ledger
from snmlsym.logic.coordinates import images
from snmlsym.model import Model, fresh, inside
from snmlsym.model.model import Declarations
from snmlsym.search.tidying import shortest, size

MOST_POWER = 4
Rewrite = Callable[[sp.Expr], sp.Expr]


def traded(ledger: Ledger, targets: Sequence[sp.Expr], kept: frozenset[sp.Symbol] = frozenset()) -> Iterator[Ledger]:
    """Ledgers in which each target has become a parameter, unless it was monotone in a single one."""
    model = ledger.get("model")
    if not targets:
        yield from [ledger] * bool(ledger.steps)
    targets = sorted(targets, key=lambda target: (len(symbols_of(target) & set(model.theta)), size(target)))
    choices = ((target, old) for target, old in product(targets, model.theta) if old in symbols_of(target) - kept)
    for target, old in islice(choices, 3):
        new, others = _next_name(ledger), [other for other in targets if other != target]
        with suppress(UnableError, CheckError, InputError):
            pieces = images(model, old, new, target)
            if len(pieces) == 1 and symbols_of(target) & set(model.theta) == {old} and not is_opaque(target, model):
                yield from traded(ledger, others, kept | {old})
                return
            for rewrite in _rewritings(old, target, *pieces[-1]):
                with suppress(CheckError):
                    after = ledger.after("trade", old, new, target, *_rewritten(model, rewrite))
                    yield from traded(after, list(map(rewrite, others)), kept | {new})
                    break


def shortened(ledger: Ledger, old: sp.Symbol, targets: Sequence[sp.Expr]) -> Ledger:
    """With one parameter traded for the first monotone function of it that shortens the family, if one does."""
    model = ledger.get("model")
    new, before = _next_name(ledger), size(sp.Tuple(model.density, model.support))
    for target in targets:
        with suppress(UnableError, InputError):
            pieces = images(model, old, new, target)
            ways = _rewritings(old, target, *pieces[0]) if len(pieces) == 1 else ()
            options = (_rewritten(model, way) for way in ways)
            for density, support in sorted(options, key=lambda option: size(sp.Tuple(*option))):
                family = sp.Tuple(density, support)
                if size(family) < before and not (family.has(old) or _is_linked(new, family)):
                    with suppress(CheckError):
                        return ledger.after("trade", old, new, target, density, support)
    return ledger


def _next_name(ledger: Ledger) -> sp.Symbol:
    return fresh(f"phi_{len(ledger.steps) + 1}", ledger.get("model").symbols)


def _is_linked(new: sp.Symbol, family: sp.Tuple) -> bool:
    """Whether a logarithm or a high power of the new parameter has only taken the place of the link."""
    powers = (part.exp for part in family.atoms(sp.Pow) if part.base == new and part.exp.is_Rational)
    return family.has(sp.log(new)) or any(max(abs(power.p), power.q) > MOST_POWER for power in powers)


def stripped(natural: sp.Expr, model: Model, space: Region) -> sp.Expr:
    """Without a constant factor or an outer logarithm, and positive if it has one sign."""
    part = normal(natural, space).as_independent(*model.theta, as_Add=False)[1] if not natural.is_Add else natural
    if part.has(sp.log) and not (power := normal(sp.exp(part), space)).has(sp.log):
        part = power
    return -part if sign(part, space) == {-1} else part


def is_opaque(end: sp.Expr, model: Model) -> bool:
    """Whether an end of the support moves with one parameter, for which no formula gives it back plainly."""
    theta, value = [symbol for symbol in model.theta if end.has(symbol)], sp.Dummy(real=True)
    if len(theta) != 1 or model.supports or model.is_discrete:
        return False
    inverses = roots(end - value, theta[0], model.spaces[-1].plus(Variable(value)))
    return all(inverse.has(sp.LambertW, sp.sin, sp.cos, sp.tan, sp.erf) for inverse in inverses)


def _rewritings(old: sp.Symbol, target: sp.Expr, piece: Region, image: Variable) -> Iterator[Rewrite]:
    """Ways to write an expression in the new parameter: through the inverse on one piece, or as the formula stands."""
    new, region = image.symbol, piece.without(old).plus(image.opened())

    def through(root: sp.Expr, expr: sp.Expr) -> sp.Expr:
        expr = resolved(expr, piece).xreplace({old: root})
        expr = applied(expr, HYPERBOLIC) if root.has(sp.log) else expr
        return _tidied(sp.expand_trig(expr) if root.has(sp.atan) else expr, region)

    for root in roots(resolved(target, piece) - new, old, piece.plus(image.opened())):
        if is_analytic(root, region) and inside([piece.variable(old)], {old: root}, region):
            yield partial(through, root)
    yield lambda expr: expr.subs(target, new)


def _tidied(expr: sp.Expr, region: Region) -> sp.Expr:
    """With conjugate factors multiplied out, as (√a - b)(√a + b) to a - b², so that an inverse leaves no root."""
    expr = shortest(expr, region)
    powers = [factor.as_base_exp() for factor in sp.Mul.make_args(expr)]
    for (one, power), (other, same) in combinations(powers, 2):
        if power == same and one.is_Add and other.is_Add and size(product := sp.Add(*terms(one * other))) < size(one):
            return expr / (one**power * other**power) * product**power
    return expr


def _rewritten(model: Model, rewrite: Rewrite) -> tuple[sp.Expr, Declarations]:
    return rewrite(model.density), tuple((x, _with_ends(members, rewrite)) for x, members in model.support)


def _with_ends(members: sp.Set, rewrite: Rewrite) -> sp.Set:
    if isinstance(members, sp.Interval) and members.free_symbols:
        return sp.Interval(*map(rewrite, members.args[:2]), *members.args[2:])
    return members
