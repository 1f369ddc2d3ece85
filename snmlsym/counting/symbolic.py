"""The normalizer on a finite alphabet for a symbolic horizon, as an unevaluated sum over types."""

from collections import Counter
from typing import TYPE_CHECKING, Any

import sympy as sp

from snmlsym.balls import CertifiedSum, Peak
from snmlsym.counting.numbers import expression, total
from snmlsym.errors import LimitError, UnableError

if TYPE_CHECKING:
    from snmlsym.counting.classes import IndependentClass, Sample

MAX_NESTING = 20


class TypeSum(CertifiedSum):
    """A finite sum that `doit` adds up term by term. SymPy's search for a closed form does not end on these."""

    def doit(self, **hints: Any) -> sp.Expr:
        *inner, (index, low, high) = self.limits
        if not (high - low).is_Integer:
            return self
        term = self.func(self.function, *inner) if inner else self.function
        return expression(total(term.xreplace({index: low + k}).doit(**hints) for k in range(high - low + 1)))


def symbolic_normalizer(model: "IndependentClass", horizon: sp.Expr, given: "Sample") -> sp.Expr:
    """One nested sum for each letter but the first, over how often it is added to `given`."""
    letters, counts = model.alphabet or (), model.multinomial_counts(given)
    taken = [symbol.name for symbol in sp.Tuple(horizon, model.max_likelihood(letters[:2]), *given).free_symbols]
    stem = "k"
    while any(name.partition("_")[0] == stem for name in taken):
        stem += "k"
    if counts and not given and len(letters) > 2:  # the multinomial normalizer needs only one sum
        k, rest = sp.Symbol(stem, integer=True, nonnegative=True), len(letters) - 2
        term = sp.binomial(horizon, k) * sp.factorial(k + rest) / horizon**k / sp.factorial(rest)
        return TypeSum(term, (k, 0, horizon))
    if len(letters) > MAX_NESTING:
        raise LimitError(f"A symbolic horizon takes at most {MAX_NESTING} letters here. Give a number.")

    names = [stem] if len(letters) == 2 else [f"{stem}_{index}" for index in range(1, len(letters))]
    added = [sp.Symbol(name, integer=True, nonnegative=True) for name in names]
    left, term = horizon - len(given), sp.S.One
    limits: list[tuple[sp.Expr, ...]] = []
    for k in added:
        term, limits, left = term * sp.binomial(left, k), [(k, 0, left), *limits], left - k
    added.insert(0, left)
    if counts:
        term *= sp.Mul(*((c + k) ** (c + k) for c, k in zip(counts, added, strict=True))) / horizon**horizon
    else:
        tally = [*zip(letters, added, strict=True), *Counter(given).items()]
        sums = zip(*([times * part for part in model.statistic_of(x)] for x, times in tally), strict=True)
        term *= sp.Mul(*(model.carrier_of(x) ** times for x, times in tally))
        term *= model.peak(tuple(sp.Add(*parts) for parts in sums), horizon)
    if term.has(Peak):  # it has no value where the estimate leaves its range
        raise UnableError("This family has no formula for its maximized likelihood. Give the horizon as a number.")
    return TypeSum(term, *limits) if limits else term
