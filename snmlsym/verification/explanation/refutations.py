"""A witness in a derivation: the definitions behind its two values, and the values."""

from collections.abc import Iterator

import sympy as sp

from snmlsym.display import notation
from snmlsym.verification.explanation.writer import Line, Writer
from snmlsym.verification.witnesses import witness_of

# For each kind of evidence, the definitions that it uses, and why a difference refutes.
_KINDS = {
    "two_orders": (("SNML",), "the values differ, although the sequences are two orders of the same outcomes"),
    "snml_regrets": (("SNML", "regret"), "the regrets differ, while NML has one regret for all sequences of a length"),
    "jeffreys_regrets": (
        ("Jeffreys", "regret"),
        "the regrets differ, while NML has one regret for all sequences of a length",
    ),
    "predictions": (("SNML", "Jeffreys"), "the two strategies differ on the same outcomes"),
    "two_horizons": (("odds",), "the odds change with the horizon, while those of a mixture under one prior do not"),
}
_DEFINITIONS = {
    "SNML": ("SNML(x_t | x^{t-1}) = ⟨M(x^t) / @⟩", "SNML predicts each outcome in turn by"),
    "Jeffreys": (
        "Jeffreys(x_{m+1}, …, x_n | x^m) = ⟨∫ p(x^n | θ) w(θ) dθ / ∫ p(x^m | θ) w(θ) dθ⟩",
        "the Jeffreys mixture is",
    ),
    "regret": ("log M(x^n) - log q(x_{m+1}, …, x_n | x^m)", "the regret of a strategy `q` after a prefix is"),
    "odds": ("M(x^{t-1}),  @", "at the horizons `t-1` and `t`, NML weighs `x^{t-1}` in proportion to"),
}
_EXPANSION = (
    (
        "c = ⟨κ^{i j}_{i j} / 8⟩ - ⟨κ^{i j k} κ_{i j k} / 6⟩",
        "from the cumulants `κ` of `T`, with indices raised by its inverse covariance, form",
    ),
    (
        "log R(x^n) = #0 log(1 + 1/n) + ⟨c / n^2⟩ + O(1/n^3)",
        "by Laplace's method at the estimate, the step ratio has",
    ),
    (
        "log ∫ p(x^n | θ) w(θ) dθ - log M(x^n) = #0 log(2 π/n) + ⟨c / n⟩ + O(1/n^2)",
        "and Jeffreys' marginal has",
    ),
    ("drift(T) = ∇ c · (T - 𝔼 T)", "a further outcome moves `c`, a function of the mean, by `1/n` times"),
)


def refutation(write: Writer, label: str) -> Iterator[Line]:
    definitions, conclusion = _KINDS[write.ledger.get(label).evidence.kind]
    for equation, reason in map(_DEFINITIONS.__getitem__, definitions):
        yield write.line(equation.replace("@", write.over_outcome("M(x^t)", "x_t")), reason)
    if write.ledger.get(label).evidence.typical:
        yield from (write.line(*line, sp.Rational(len(write.model.theta), 2)) for line in _EXPANSION)
        conclusion = f"so after almost every long prefix, {conclusion}"
    witness, reasons = witness_of(write.ledger, label, write.own), ("with certified digits", "but")
    for name, value, digits, reason in zip(witness.labels, witness.values, witness.decimals, reasons, strict=True):
        yield Line(*notation.evaluated(name, value, digits, 100), reason, (value,))
    yield Line("", "", conclusion)
