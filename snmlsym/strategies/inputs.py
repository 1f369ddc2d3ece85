"""Checks on what a strategy is given, and on the values that its class returns."""

from typing import Any

import sympy as sp

from snmlsym.balls import compare
from snmlsym.counting.classes import ExpertClass, Sample
from snmlsym.errors import InputError, NormalizationError, UnableError
from snmlsym.text import exact, plain


def read_class(model: Any) -> ExpertClass:
    if not isinstance(model, ExpertClass):
        advice = "call it first, as in families.bernoulli()" if callable(model) else "try families.bernoulli()"
        raise InputError(f"Expected a Family, Markov or Experts, not a {type(model).__name__}: {advice}.")
    return model


def read_horizon(horizon: Any, at_least: int = 0) -> sp.Expr:
    """A whole number or a symbolic expression, with room for `at_least` outcomes."""
    if horizon is None or isinstance(horizon, bool | str):
        raise InputError(f"The horizon must be a whole number or a SymPy symbol, not {horizon!r}.")
    value = exact(horizon)
    possible = isinstance(value, sp.Expr) and value.is_integer is not False and not value.is_negative
    if not possible or (value.is_number and not value.is_Integer):
        raise InputError(f"The horizon must be a whole number, 0 or more, or a symbol, not {plain(value)}.")
    if (value - at_least).is_negative:
        raise InputError(
            f"There are {at_least} outcomes, more than the horizon {plain(value)}, which counts the prefix too. "
            f"Use a horizon of at least {at_least}."
        )
    return value


def is_unbounded(value: sp.Expr) -> bool:
    """Whether a factor or a term is infinite, in every case in which it is not 0."""
    if isinstance(value, sp.Piecewise):
        return all(is_unbounded(branch.expr) for branch in value.args if branch.expr != 0)
    return value in (sp.oo, sp.zoo) or bool((value.is_Mul or value.is_Add) and any(map(is_unbounded, value.args)))


def divisor(value: sp.Expr, what: str, model: ExpertClass, given: Sample, prior: sp.Expr | None = None) -> sp.Expr:
    """The value, unless it is infinite or zero, so that nothing can be normalized by it."""
    if not is_unbounded(value) and value != 0:
        return _without_infinite_cases(value)
    shown = ", ".join(plain(sp.Tuple(*x) if isinstance(x, tuple) else x) for x in given[:8])
    where = f"after {shown}{', ...' * (len(given) > 8)}" if given else "without a prefix"
    if value == 0:
        raise NormalizationError(f"{what} is 0 {where}. Condition on a prefix that can occur.")
    advice = model.prefix_advice(prior)
    raise NormalizationError(f"{what} is infinite {where}, so the strategy does not normalize. {advice}")


def quotient(part: sp.Expr, total: sp.Expr) -> sp.Expr:
    """An infinite part absorbs its divisor, so no enclosure would later find that to be infinite too."""
    if is_unbounded(part) and total.has(sp.Integral, sp.Sum) and (total.free_symbols or compare(total, 0, 5) != 1):
        raise UnableError(
            "The sequence has infinite weight, and the normalizer after the prefix was not shown to be finite. "
            "Give the symbols values, or condition on a longer prefix."
        )
    return part / total


def _without_infinite_cases(value: sp.Expr) -> sp.Expr:
    """A quotient is undefined there, not 0."""
    if isinstance(value, sp.Piecewise):
        return sp.Piecewise(*((sp.nan if is_unbounded(part) else part, holds) for part, holds in value.args))
    return sp.Mul(*map(_without_infinite_cases, value.args)) if value.is_Mul and value.has(sp.Piecewise) else value


def tidy(model: ExpertClass, value: sp.Expr, sample: Sample) -> sp.Expr:
    """`model.tidy`, except for a long sum over types, which it would take long to fail to shorten."""
    is_long = model.alphabet and not value.is_Atom and sp.count_ops(value) > 60
    return value if is_long else model.tidy(value, sample)
