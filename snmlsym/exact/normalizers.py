"""When a sum or integral with no closed form is a positive analytic function of its other symbols.

Let its term be f = exp(Σ a_i b_i), where the a_i are analytic and free of the index, and the b_i hold the index alone.
At any one point, suppose that f falls faster than every power and that b_i = O(log f). Then a small complex change of
the a_i leaves the far terms below √f, so the convergence is uniform. On a compact range there is nothing to show.
At a distance d from a singular end, let f be d^(p + o(1)) with p > -1, and b_i = O(log d). A small change keeps p > -1.

A sum may also end at a count. It is then finite, and counts as an unknown analytic function of that count.
"""

import sympy as sp

from snmlsym.balls import CertifiedIntegral, RapidSum
from snmlsym.errors import UnableError
from snmlsym.exact import cuts, forms, limits, signs
from snmlsym.exact.polynomials import terms
from snmlsym.exact.regions import Region, Variable, is_infinite, symbols_of

NORMALIZERS = (RapidSum, CertifiedIntegral)
INDEX = sp.Dummy("j", real=True, dummy_index=0)  # bound in every one of them, and free nowhere, so nothing is captured


def as_normalizers(expr: sp.Basic) -> sp.Basic:
    """`expr` with its sums and integrals over `INDEX`, as nodes that evaluate with proved bounds."""

    def node(old: sp.Expr) -> sp.Expr:
        (bound, lo, hi), *others = old.limits
        if others or sp.Tuple(old.function, lo, hi).has(sp.Sum, sp.Integral):
            raise UnableError("A sum or integral without a closed form cannot be nested.")
        return NORMALIZERS[isinstance(old, sp.Integral)](old.function.xreplace({bound: INDEX}), (INDEX, lo, hi))

    return expr.replace(lambda part: isinstance(part, sp.Sum | sp.Integral), node)


def is_running(node: sp.Expr) -> bool:
    """Whether a sum ends at a count that varies."""
    return isinstance(node, sp.Sum) and bool(symbols_of(node.limits[0][2]))


def reach(end: sp.Expr, region: Region) -> tuple[sp.Expr, sp.Expr]:
    """A count and a whole divisor, whose quotient rounds down to the end."""
    count, divisor = (end.args[0] if isinstance(end, sp.floor) else end).as_numer_denom()
    if not (cuts.is_whole(count, region) and divisor.is_Integer and (divisor == 1 or isinstance(end, sp.floor))):
        raise UnableError("the end of a sum is not seen to be an integer")
    return count, divisor


def _require_positive_terms(node: sp.Expr, region: Region) -> None:
    ((index, lo, hi),) = node.limits
    count, divisor = reach(hi, region)
    if index != INDEX or INDEX in region.symbols or not lo.is_Integer:
        raise UnableError("a sum has no fixed start")
    if signs.settled(count - divisor * lo + sp.S.Half, region, strict=True) < 0:
        raise UnableError("a sum has no terms")
    if not _is_positive(node.function, region.plus(Variable(index, lo, count / divisor, (True, True)))):
        raise UnableError("the terms of a sum are not seen to be positive")


def require_convergent(node: sp.Expr, region: Region) -> None:
    (_require_positive_terms if is_running(node) else _require_rapid_fall)(node, region)


def _require_rapid_fall(node: sp.Expr, region: Region) -> None:
    (index, lo, hi), is_sum = node.limits[0], isinstance(node, sp.Sum)
    ends = [end for end in (lo, hi) if not is_infinite(end)]
    fixed = all(end.is_Integer if is_sum else not symbols_of(signs.require_analytic(end, region)) for end in ends)
    if node.limits != ((INDEX, lo, hi),) or INDEX in region.symbols or not fixed or not signs.positive(hi - lo, region):
        raise UnableError("a sum or integral has no fixed range")
    closure = Variable(index, lo, hi, (lo in ends, hi in ends), is_sum)
    is_singular = not is_sum and not _is_positive(node.function, region.plus(closure))
    whole = region.plus(closure.opened() if is_singular else closure)
    term = signs.require_analytic(node.function, whole)
    if not signs.positive(term, whole):
        raise UnableError("the terms of a sum or integral are not seen to be positive")
    logarithm = forms.normal(sp.log(term), whole)
    pairs = [part.as_independent(index, as_Add=False) for part in terms(logarithm)]
    if not all(symbols_of(b) <= {index} and signs.is_analytic(a, region) for a, b in pairs):
        raise UnableError("the logarithm of a term does not separate")
    for _, b in pairs:
        signs.require_analytic(b, whole)
    for upper in (upper for upper, end in ((False, lo), (True, hi)) if is_infinite(end)):
        shares = (limits.limit(b / logarithm, index, upper, whole) for a, b in pairs if symbols_of(a))
        decay = limits.limit(logarithm / sp.log(1 + index**2), index, upper, whole)
        if decay != -sp.oo or not all(signs.is_analytic(share, region) for share in shares):
            raise UnableError("a sum or integral is not seen to converge")
    for upper, distance in ((end == hi, hi - index if end == hi else index - lo) for end in ends if is_singular):
        varying = (b for a, b in pairs if symbols_of(a))
        power, *orders = (limits.limit(part / sp.log(distance), index, upper, whole) for part in (logarithm, *varying))
        is_integrable = power is sp.oo or _is_positive(power + 1, region)
        if not is_integrable or not all(signs.is_analytic(order, region) for order in orders):
            raise UnableError("an integral is not seen to converge at a singular end")


def _is_positive(expr: sp.Expr, region: Region) -> bool:
    return signs.is_analytic(expr, region) and signs.positive(expr, region)
