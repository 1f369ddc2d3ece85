"""Rules that refute one of (a) to (f): two values, built from the definitions, that it would make equal."""

from collections import Counter
from decimal import Decimal
from functools import partial
from itertools import chain, compress
from typing import NamedTuple

import sympy as sp
from flint import arb

from snmlsym.balls import compare, enclose, precision
from snmlsym.exact import Plan, Region, Variable, remembered, require, require_analytic, resolved
from snmlsym.exact.linear import is_independent
from snmlsym.logic.checker import Conclusion, require_only, rule
from snmlsym.model import (
    Convolution,
    Face,
    Form,
    Information,
    Integrator,
    Likelihood,
    Means,
    Model,
    Point,
    Vector,
    holding,
    planned,
)

Sample = tuple[Point, ...]
MOST_WITNESS_LENGTH, MOST_WITNESS_DIGITS = 12, 400
LENGTH = sp.Dummy("n", positive=True)


class Limit(NamedTuple):
    """The prefix goes on with `LENGTH` draws from the parameter. Each later outcome `repeats`.

    Except on a border, the limit is approached at almost every parameter nearby.
    """

    parameter: Vector
    scale: sp.Expr
    repeats: sp.Expr = sp.S.One
    is_border: bool = False


class Evidence(NamedTuple):
    """Two quantities, after `prefix`, that the statement would make equal; or a limit that it would make zero."""

    kind: str
    prefix: Sample
    sequences: tuple[Sample, ...]
    values: tuple[sp.Expr, sp.Expr]
    decimals: tuple[str, str]
    limit: Limit | None = None


class Definitions(NamedTuple):
    """The strategies after a prefix, written out from their definitions."""

    likelihood: Likelihood
    prefix: Sample
    integrate: Integrator

    def best(self, sequence: Sample) -> sp.Expr:
        return _finite(self.likelihood.pieces(self.prefix + sequence, Region(), ())[0][1])

    def onward(self, sequence: Sample) -> sp.Expr:
        return _finite(self.likelihood.normalizer(self.prefix + sequence, 1, Region(), self.integrate))

    def snml(self, sequence: Sample) -> sp.Expr:
        return sp.Mul(*(self.best(sequence[: t + 1]) / self.onward(sequence[:t]) for t in range(len(sequence))))

    def jeffreys(self, sequence: Sample) -> sp.Expr:
        information = self.likelihood.information
        require(information is not None, "the Fisher information is not known")
        prior = information.jeffreys * self.likelihood.model.sheets if information else None
        before, after = (
            _finite(self.likelihood.marginal(self.prefix + part, prior, Region(), self.integrate))
            for part in ((), sequence)
        )
        return after / before

    def two_orders(self, one: Sample, other: Sample) -> tuple[sp.Expr, sp.Expr]:
        """Two orders of one multiset have the same sum and the same carriers, so (a) and (c) each make them equal."""
        require(Counter(one) == Counter(other), "the sequences are not orders of one multiset")
        return self.snml(one), self.snml(other)

    def snml_regrets(self, one: Sample, other: Sample) -> tuple[sp.Expr, sp.Expr]:
        """NML has the same regret on all sequences of one length."""
        return sp.log(self.best(one) / self.snml(one)), sp.log(self.best(other) / self.snml(other))

    def jeffreys_regrets(self, one: Sample, other: Sample) -> tuple[sp.Expr, sp.Expr]:
        return sp.log(self.best(one) / self.jeffreys(one)), sp.log(self.best(other) / self.jeffreys(other))

    def predictions(self, sequence: Sample) -> tuple[sp.Expr, sp.Expr]:
        return self.snml(sequence), self.jeffreys(sequence)

    def two_horizons(self, one: Sample, other: Sample) -> tuple[sp.Expr, sp.Expr]:
        """NML's odds between two sequences, at their own length and at the next horizon. One prior makes them equal."""
        return self.best(one) / self.best(other), self.onward(one) / self.onward(other)


def _finite(value: sp.Expr) -> sp.Expr:
    """A factor could cancel before it is enclosed, so each is shown to be finite and positive on its own."""
    require(
        not value.has(sp.nan, sp.zoo) and value is not sp.oo and compare(value, sp.S.Zero) == 1,
        "a strategy is not defined here",
    )
    return value


WITNESSES = {
    "a": "two_orders",
    "b": "snml_regrets",
    "c": "two_orders",
    "d": "predictions",
    "e": "two_horizons",
    "f": "jeffreys_regrets",
}


@remembered
def _neighbourhood(variables: Region, point: Point, copy: int) -> tuple[Point, list[Variable]]:
    """Symbols for the coordinates that range over an interval, and small ranges for them around the point.

    Each copy of a point has symbols of its own, which the samples that hold it share.
    """
    margin = sp.Rational(1, 10**9)
    moved = tuple(value if v.has_mass else sp.Dummy(real=True) for v, value in zip(variables, point, strict=True))
    return moved, [
        Variable(s, value - margin, value + margin) for s, value in zip(moved, point, strict=True) if s != value
    ]


@remembered
def _require_continuity(likelihood: Likelihood, fixed: Sample, free: Sample, least: int) -> None:
    """A difference at these outcomes must persist nearby, or it could lie on a null set. It rests on no sample of fewer
    than `least` outcomes."""
    model = likelihood.model
    require_only((value for point in free for value in point), (), "an outcome")
    require(all(model.contains(point, Region()) for point in fixed + free), "an outcome is outside the support")
    nearby: list[Variable] = []
    moved: list[Point] = []
    moves: list[Vector] = []
    form = likelihood.form
    for index, point in enumerate(free):
        place = dict(zip(model.x, (require_analytic(value, Region()) for value in point), strict=True))
        cell = holding(model.supports or model.domains, place, Region())
        require(cell is not None, "an outcome is not inside a cell")
        symbols, ranges = _neighbourhood(cell or Region(), point, free[:index].count(point))
        moved, nearby = [*moved, symbols], [*nearby, *ranges]
        if likelihood.pivot and len(likelihood.pivot.masses) == 2:
            continue  # the density is continuous, and so is the order statistic that is the estimate
        # With a form, M is log-convex in the statistic. It can then jump only on a curved edge of its domain.
        if form is not None:
            if likelihood.means is not None or len(form.statistic) == 1:
                continue
            movable = [_is_movable(part, model) for part in form.statistic]
            moves += (tuple(compress(slope, movable)) for slope in slopes(model, form, point))
        # Moves in every direction put the statistic's sum off that edge.
        if (
            nearby
            and len(fixed + tuple(moved)) >= least
            and not (moves and is_independent(list(zip(*moves, strict=True))))
        ):
            likelihood.pieces([*fixed, *sp.ordered(moved)], Region(sorted(nearby, key=str)), ())


@remembered
def _is_movable(statistic: sp.Expr, model: Model) -> bool:
    """A statistic of the counts alone stays as it is, and only picks the slice on which M must be continuous."""
    return any(resolved(statistic, cell).has(v.symbol) for cell in model.supports for v in cell if not v.has_mass)


def slopes(model: Model, form: Form, point: Point) -> list[Vector]:
    """Of the statistic, along each coordinate that is free to move inside the outcome's cell."""
    place = dict(zip(model.x, point, strict=True))
    cell = holding(model.supports, place, Region()) or Region()
    along = (variable.symbol for variable in cell if not variable.has_mass)
    return [tuple(resolved(part, cell).diff(x).xreplace(place) for part in form.statistic) for x in along]


def last_unit(text: str, digits: int) -> arb:
    """One unit in the last of that many significant digits of a decimal, whose exponent may be too long for Decimal."""
    mantissa, _, exponent = text.lower().partition("e")
    return arb(10) ** (Decimal(mantissa).adjusted() + int(exponent or 0) + 1 - digits)


def is_rounding(text: str, value: sp.Expr, digits: int) -> bool:
    """Whether the decimal is within one unit of the value, in the last of that many significant digits."""
    with precision(4 * (digits + len(text)) + 64):
        if arb(text).is_zero():  # which has no significant digits
            return bool(enclose(value, digits).is_zero())
        return any(abs(enclose(value, digits + more) - arb(text)) < last_unit(text, digits) for more in (0, 3))


def has_carrier(model: Model, form: Form | None) -> bool:
    """On a common support, finitely many members or outcomes make an exponential family, whatever the formula."""
    if form is not None and model.supports:
        return True
    is_short = bool(model.supports) and all(variable.is_finite for variable in chain(*model.supports))
    return is_short or (model.is_listed and not any(model.voids(piece) for piece, _ in model.pieces))


def _refuted(statement: str) -> None:
    def check(
        model: Model,
        given: Sample | None,
        _: str,
        form: Form | None,
        information: Information | None,
        means: Means | None,
        conjugate: sp.Expr | None,
        convolution: Convolution | None,
        face: Face | None,
        prefix: Sample,
        sequences: tuple[Sample, ...],
        decimals: tuple[str, str],
        digits: int,
        plans: tuple[Plan, ...],
    ) -> Conclusion:
        fixed = given or ()
        require(
            not model.constants and prefix[: len(fixed)] == fixed,
            "the witness is about another prefix, or about no constants",
        )
        require(len({len(sequence) for sequence in sequences}) == 1, "the sequences differ in length")
        require(
            0 < len(sequences[0]) <= MOST_WITNESS_LENGTH and 0 < digits <= MOST_WITNESS_DIGITS,
            "the witness is too large",
        )
        require(statement != "c" or has_carrier(model, form), "there is no carrier")
        likelihood = Likelihood(
            model, form if model.supports else None, information, means, conjugate, convolution, face, is_density=True
        )
        for sequence in sequences:
            _require_continuity(likelihood, fixed, prefix[len(fixed) :] + sequence, len(prefix))
        definitions = Definitions(likelihood, prefix, partial(planned, plans))
        for start in {prefix, prefix if given is None else given}:  # each statement carries over to a longer prefix
            definitions._replace(prefix=start).best(()), definitions._replace(prefix=start).onward(())
        values = getattr(definitions, WITNESSES[statement])(*sequences)
        require(compare(values[0], values[1], digits + 5) in (-1, 1), "the two values are not seen to differ")
        for value, text in zip(values, decimals, strict=True):
            require(is_rounding(text, value, digits), "a stated value is wrong")
        return Conclusion("refuted", evidence=Evidence(WITNESSES[statement], prefix, sequences, values, decimals))

    check.__name__ = f"witness_{statement}"
    rule(statement, "model given density form? information? means? conjugate? convolution? face?")(check)


for _statement in WITNESSES:
    _refuted(_statement)
