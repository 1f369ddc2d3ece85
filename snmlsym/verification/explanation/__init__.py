"""A checked derivation as a reader wants it: equations in the notation of the field, each with its reason."""

import sympy as sp

from snmlsym.display import notation
from snmlsym.display.pages import Math, Prose, joined
from snmlsym.families import Family
from snmlsym.logic import RULES, Ledger
from snmlsym.verification.explanation.refutations import refutation
from snmlsym.verification.explanation.steps import CONCLUSIONS, DESCRIPTIONS, JOINT
from snmlsym.verification.explanation.writer import Line, Writer

__all__ = ["Explanation", "Line"]


def _fits(value: sp.Expr | None) -> bool:
    """Whether there is a closed form that is short enough for a table."""
    return value is not None and notation.is_short(value, 70)


class Explanation:
    """Words for the facts of a replayed ledger. Nothing here is trusted, and nothing here changes a verdict."""

    def __init__(self, ledger: Ledger, family: Family) -> None:
        self.ledger, self.write = ledger, Writer(ledger, family.own_symbols)
        narrowed = (pair for pair in self.write.model.constants if pair not in family.model.constants)
        self.part = {family.own_symbols[symbol]: members for symbol, members in narrowed}

    def within_part(self, lead: str, words: str) -> Prose:
        """The words, after the part of each constant's set that the ledger is about, if that is not all of it."""
        return Prose(*(lead, notation.memberships(self.part), ": ") * bool(self.part), words)

    def lines(self) -> tuple[Line, ...]:
        reason, strides = "count the outcome's steps by `#2`, with", self.write.model.strides
        found = [self.write.line("#0 = #1", reason, s.outcome, s.outcome_at(s.index), s.index) for s in strides]
        found += [Line("", "", self.within_part("for ", "no equation is shown twice"))] * bool(self.part)
        for rule, inputs in self.ledger.steps:
            fact = self.ledger.get(RULES[rule].gives)
            lines = list(DESCRIPTIONS[rule](self.write, inputs)) if rule in DESCRIPTIONS else []
            if getattr(fact, "evidence", None):
                lines += refutation(self.write, RULES[rule].gives)
            elif remark := self._conclusion(rule):
                lines.append(Line("", "", remark))
            found += [line._replace(rule=rule) for line in lines]
        return tuple(found)

    def _conclusion(self, rule: str) -> str:
        if rule in CONCLUSIONS:
            return self.write.words(CONCLUSIONS[rule])
        return getattr(self.ledger.get(RULES[rule].gives), "reason", "")

    def key_identity(self, label: str) -> str:
        """The heart of a proof, in one line for a table."""
        write, fact = self.write, self.ledger.get
        if label == "a":
            return self._if_short(fact("step_ratio"), "C_{t-1}/C_t", "the step ratio is `#0`, whatever the past")
        if label in ("b", "f"):
            return self._if_short(write.joint, JOINT, "both joints are `#0`")
        if label == "c" and (convolution := fact("convolution")):
            return write.words("the carrier's convolution is `h^{(n)}(s) = #0`", convolution.density)
        if label == "c":
            return "the joint is the carriers times a function of the sum"
        if label == "d":
            return self._if_short(fact("mixture").constant, "C_t", "the Jeffreys marginal is `M(x^t)` times `#0`")
        if label == "e":
            return write.words("the prior is `#0`", write.prior)
        return self._conclusion(next(rule for rule, _ in self.ledger.steps if RULES[rule].gives == label))

    def _if_short(self, value: sp.Expr | None, name: str, template: str) -> Prose:
        """The template with the value or, if that would fill the table, with its name in the derivation."""
        return self.write.words(template, value) if _fits(value) else self.write.words(template.replace("#0", name))

    def legend(self) -> str:
        """What the letters in the key identities stand for."""
        form, mixture = self.ledger.get("form"), self.ledger.get("mixture")
        clauses = ["`M(x^t)` is the maximized likelihood of `t` outcomes"]
        if _fits(self.write.joint):
            clauses.append("`S_t` the sum of their statistics `T(x) = #0`")
        if self.write.model.supports:
            clauses.append("`h` the carrier")
        if not all(map(_fits, (self.write.joint, mixture.constant, self.ledger.get("step_ratio")))):
            clauses.append("`C_t M(x^t)` their marginal under the prior")
        legend = self.write.words(f"Here {', '.join(clauses[:-1])}, and {clauses[-1]}.", form.statistic)
        trades = [self.write.definition(given[1], given[2], "") for rule, given in self.ledger.steps if rule == "trade"]
        if not trades:
            return legend
        new = joined(", ", (Math(line.text, line.latex) for line in trades))
        rest = " and the other parameters." if len(trades) < len(self.write.model.theta) else "."
        return Prose(legend, " The prior is a density in ", new, rest)

    def covered(self) -> str:
        """What a proof of a statement is about."""
        least, constants = self.ledger.get("mixture").least, [symbol for symbol, _ in self.write.model.constants]
        every = f"every admissible prefix of length {least} or more"
        is_given = self.ledger.get("given") is not None
        values = ", for every `#0`" + " at which it is admissible" * is_given if constants else ""
        return self.write.words(f"every horizon, after {'the given prefix' if is_given else every}{values}", constants)
