"""A witness in a derivation: the definitions behind its two values, and the values."""

from collections.abc import Iterator
from itertools import islice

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
# For a limit, for each kind of member: the step ratio, Jeffreys' marginal, and the drift. #0 is d/2, #1 is d.
_RATIO, _MARGINAL = "R(x^n) = ⟨@ / M(x^n)⟩,  log R(x^n) = ", "log ∫ p(x^n | θ) w(θ) dθ - log M(x^n) = #0 log(2 π/n) "
_BY_INFORMATION = (
    (
        _RATIO + "⟨tr(J^{-1} I) / 2 n⟩ + O(1/n^2)",
        "by Laplace's method, with the Fisher information `I` and the observed one `n J`, the step ratio is",
    ),
    (_MARGINAL + "- ⟨log det(I^{-1} J) / 2⟩ + O(1/n)", "and under Jeffreys' prior `w`"),
)
_EXPANSIONS = {
    "full": (
        (
            _RATIO + "#0 log(1 + 1/n) + ⟨c / n^2⟩ + O(1/n^3)",
            "by Laplace's method, with `c = κ^{i j}_{i j}/8 - κ^{i j k} κ_{i j k}/6` for the cumulants `κ` of `T` at "
            "the estimate, the step ratio is",
        ),
        (_MARGINAL + "+ ⟨c / n⟩ + O(1/n^2)", "and under Jeffreys' prior `w`"),
        ("drift(T) = ∇ c · (T - 𝔼 T)", "a further outcome raises `c`, a function of the mean, by `1/n` times"),
    ),
    "smooth": (
        *_BY_INFORMATION,
        (
            "drift = ⟨tr(I^{-1} (I + ∇ s - 𝔼[(∇ s) s'] I^{-1} s)) / 2⟩",
            "with `s` for its score, a further outcome raises `tr(J^{-1} I)/2` by `1/n` times",
        ),
    ),
    "curved": (
        *_BY_INFORMATION,
        (
            "drift(T) = ⟨H · (T - 𝔼 T) / 2⟩",
            "with `H` for the family's mean curvature, a further outcome raises `tr(J^{-1} I)/2` by `1/n` times",
        ),
    ),
    "balanced": (
        *_BY_INFORMATION,
        (
            "drift(T) = ⟨tr((1 - I^{-1} J)^2) / 4⟩",
            "the family has no mean curvature, so a run of `n^{3/4}` outcomes raises `tr(J^{-1} I)/4` by `n^{-1/2}` "
            "times the value at their statistic of",
        ),
    ),
    "border": (
        (
            _RATIO + "(#1 - b) / (2 n) + o(1/n)",
            "by Laplace's method, with `b = 1` for an estimate on the border and `b = 0` inside, the step ratio is",
        ),
        (_MARGINAL + "- b log(u) + O(1)", "and under Jeffreys' prior `w`, for a mean `u` standard errors beyond it"),
        ("n^{3/4} / n^{1/2}", "one outcome's run moves the mean out and the other's in, by standard errors of order"),
    ),
}


def refutation(write: Writer, label: str) -> Iterator[Line]:
    evidence = write.ledger.get(label).evidence
    definitions, conclusion = _KINDS[evidence.kind]
    for equation, reason in map(_DEFINITIONS.__getitem__, definitions):
        yield write.line(equation.replace("@", write.over_outcome("M(x^t)", "x_t")), reason)
    if evidence.limit:
        yield from _expansions(write, "Jeffreys" in definitions)
    witness, reasons = witness_of(write.ledger, label, write.own), ("with certified digits", "but")
    sides = zip(witness.labels, witness.values, witness.decimals, reasons, strict=True)
    for name, value, digits, reason in islice(sides, 1 if evidence.limit else 2):
        yield Line(*notation.evaluated(name, value, digits, 100), reason, (value,))
    yield Line("", "", "that is not zero, so after almost every long prefix " * bool(evidence.limit) + conclusion)


def _expansions(write: Writer, uses_jeffreys: bool) -> Iterator[Line]:
    ratio, marginal, drift = _EXPANSIONS[write.ledger.get("member").kind]
    half = sp.Rational(len(write.model.theta), 2)
    for equation, reason in (ratio, *[marginal] * uses_jeffreys, drift):
        equation = equation.replace("@", write.over_outcome("M(x^{n+1})", "x_{n+1}"))
        yield write.line(equation.replace("#0 ", "") if half == 1 else equation, reason, half, 2 * half)
