"""A family of distributions, written as a density."""

from contextlib import suppress
from functools import cached_property, partial
from typing import Any

import sympy as sp

from snmlsym.balls import for_users, has_nested_ranges, spelled_out
from snmlsym.counting.classes import IndependentClass, Outcome, Sample
from snmlsym.errors import InputError, SnmlsymError, UnableError
from snmlsym.exact import Region, Variable, cases, remembered, require_analytic, resolved, settled, symbols_of
from snmlsym.families import formulas, normalizers, values
from snmlsym.families.bounds import constraint_at, require_real_bounds
from snmlsym.families.cases import Value, by_constants, folded, poles
from snmlsym.families.derived import Derived
from snmlsym.families.shapes import shapes
from snmlsym.families.spheres import sphere
from snmlsym.families.translation import Translation
from snmlsym.model import declare
from snmlsym.model.declare import in_model_symbols, real
from snmlsym.search.integration import closed
from snmlsym.search.proofs import with_mixture
from snmlsym.search.tidying import shortest
from snmlsym.search.trials import shortest_prefix
from snmlsym.text import bounded, exact, plain, read_expression, read_sequence, write_set
from snmlsym.text.tokens import canonical, quote


class Family(Derived, IndependentClass):
    """Independent outcomes with one density, whose parameters are unknown.

    `support`, `parameters` and `constants` map symbols to sets. An interval means Lebesgue measure and any other set
    counting measure; `atoms` adds unit point masses. `where` constrains the parameters jointly. With `assume_density`,
    proofs may take it as given that the formula integrates to one, and say so.

    >>> x, theta = sp.symbols("x theta")
    >>> positive = sp.Interval.open(0, sp.oo)
    >>> waiting = Family(sp.exp(-x / theta) / theta, support={x: positive}, parameters={theta: positive})
    >>> waiting.statistic, waiting.natural_parameter, waiting.jeffreys_prior
    (x, -1/theta, 1/theta)
    """

    def __init__(
        self,
        density: Any,
        support: Any,
        parameters: Any,
        *,
        constants: Any = None,
        atoms: Any = None,
        where: Any = None,
        name: str | None = None,
        assume_density: bool = False,
    ) -> None:
        if not isinstance(name, str | None):
            raise InputError("A family's name must be text.")
        model, own = declare(density, support, parameters, constants, atoms, where, assume_density, closed)
        vars(self).update(model=model, own_symbols=own, name=name)

    def __setattr__(self, name: str, value: Any) -> None:
        raise AttributeError("A Family is immutable. Build a new one.")

    def __delattr__(self, name: str) -> None:
        self.__setattr__(name, None)

    def __getstate__(self) -> dict[str, Any]:
        return {"model": self.model, "own_symbols": self.own_symbols, "name": self.name}

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Family) and self.__getstate__() == other.__getstate__()

    def __hash__(self) -> int:
        return hash(self.model)

    def __repr__(self) -> str:
        sets = (
            f"{plain(symbol)} in {write_set(members)}"
            for group in (self.support, self.parameters, self.constants)
            for symbol, members in group.items()
        )
        return f"Family({'; '.join((plain(self.density), *sets))})"

    def at(self, /, **constants: Any) -> "Family":
        """The family with values for some of its constants.

        >>> from snmlsym import families
        >>> families.gamma().at(k=2).density
        x*exp(-x/theta)/theta**2
        """
        values = {self._constant(name): exact(value) for name, value in constants.items()}
        if len(values) < len(constants):
            raise InputError("A constant is given twice, in two spellings. Leave one out.")
        for symbol, value in values.items():
            if self.constants[symbol].xreplace(values).contains(value) is not sp.true:
                raise InputError(f"The constant {plain(symbol)} must lie in {write_set(self.constants[symbol])}.")
        require_real_bounds(sp.Tuple(*self.support.values(), *self.parameters.values()), values)
        where = constraint_at(self.where, values)
        support, parameters, rest = (
            {key: members.xreplace(values) for key, members in group.items() if key not in values}
            for group in (self.support, self.parameters, self.constants)
        )
        return Family(
            bounded(self.density, values),
            support,
            parameters,
            constants=rest,
            atoms={key: [point.xreplace(values) for point in points] for key, points in self.atoms.items()},
            where=where,
            name=self.name,
            assume_density=self.model.assume_density,
        )

    def _constant(self, name: str) -> sp.Symbol:
        """The constant with this name, or else the one that it spells, as kappa spells κ."""
        for spelling in (str, canonical):
            if len(meant := [symbol for symbol in self.constants if spelling(symbol.name) == spelling(name)]) == 1:
                return meant[0]
        known = ", ".join(map(plain, self.constants)) or "none"
        raise InputError(f"{quote(name)} is not a constant of this family. Its constants are: {known}.")

    # What the strategies ask of a class of experts.

    @property
    def variable(self) -> Outcome:
        return outcome_of(tuple(self.support))

    @cached_property
    def alphabet(self) -> Sample | None:
        letters = values.letters(self.model)
        return None if letters is None else tuple(outcome_of(self.model.outcome_at(point)) for point in letters)

    def read(self, sequence: Any) -> Sample:
        sample = read_sequence(sequence, lambda value: len(self.model.x) == 1 and self._is_outcome(value))
        sample = tuple(outcome_of(outcome) if isinstance(outcome, tuple) and outcome else outcome for outcome in sample)
        for outcome in set(sample).difference(self.alphabet or ()):
            shown = plain(sp.Tuple(*outcome) if isinstance(outcome, tuple) else outcome, abridge=True)
            if len(outcome if isinstance(outcome, tuple) else [outcome]) != len(self.model.x):
                form = ", ".join(map(plain, self.support))
                raise InputError(f"An outcome has one value for each of {form}, and {shown} does not.")
            if not self._is_outcome(outcome):
                sets = ", ".join(f"{plain(symbol)} in {write_set(members)}" for symbol, members in self.support.items())
                raise InputError(
                    f"The outcome {shown} is outside the support ({sets}). Remove it, or widen the support."
                )
        return sample

    @remembered
    def _is_outcome(self, outcome: Outcome) -> bool:
        inner, model = Translation(self, [outcome]), self.model
        (point,) = inner.points
        if (
            any(not value.is_Rational and value.is_real is False for value in point)
            or model.contains(point, inner.region) is False
        ):
            return False
        if not model.formula.has(sp.Piecewise):
            return True
        formula = model.formula.xreplace(dict(zip(model.x, point, strict=True)))
        return any(resolved(formula, space) != 0 for space in model.closed_spaces)

    @for_users
    def max_likelihood(self, sequence: Any) -> sp.Expr:
        """M(sequence): the supremum of the likelihood over the parameters, which need not be attained.

        >>> from snmlsym import families
        >>> families.bernoulli().max_likelihood([1, 1, 0])
        4/27
        """
        inner = Translation(self, self.read(sequence))
        return self._value(inner, partial(values.maximum, self._likelihood, inner.points))

    def _value(self, inner: Translation, value: Value, impossible: sp.Expr = sp.S.Zero) -> sp.Expr:
        with self._naming_trades():
            found = by_constants(value, self.model, inner.points, inner.region, impossible)
            places = (zip(self.model.x, point, strict=True) for point in inner.points if any(map(symbols_of, point)))
            on_seam = sp.Or(*(self._likelihood.seams.xreplace(dict(place)) for place in places))
        return inner.outward(found if on_seam is sp.false else sp.Piecewise((sp.nan, on_seam), (found, True)))

    def where_possible(self, sample: Sample) -> sp.Expr:
        if not self.model.constants:
            return sp.S.One
        inner = Translation(self, sample)

        def mark(known: Region) -> sp.Expr:
            return sp.S.One if values.maximum(self._likelihood, inner.points, known) != 0 else sp.nan

        return self._value(inner, mark, impossible=sp.nan)

    def normalizer(self, horizon: sp.Expr, given: Sample) -> sp.Expr:
        if self.alphabet and horizon.is_Integer and not any(map(symbols_of, sp.flatten(given))):
            return self.finite_normalizer(horizon, given)
        inner = Translation(self, given, horizon=horizon)
        return self._value(
            inner, partial(normalizers.normalizer, self._likelihood, inner.inward(horizon), inner.points)
        )

    def marginal(self, sample: Sample, prior: sp.Expr | None) -> sp.Expr:
        inner = Translation(self, sample, sp.S.One if prior is None else prior)
        found, weight = self._mixed(None if prior is None else inner.inward(prior))
        value = self._value(inner, partial(values.marginal, found, inner.points, weight))
        if (
            found.model.is_traded
            and found.model.is_elementary
            and has_nested_ranges(value)
            and value.has(sp.oo, -sp.oo)
        ):
            with suppress(SnmlsymError):  # a trade ties a restricted parameter to the others
                own, weight = self._mixed(self._information.jeffreys)
                declared = self._value(inner, partial(values.marginal, own, inner.points, weight))
                value = value if has_nested_ranges(declared) else declared
        return value

    def step_product(self, sample: Sample, start: int) -> sp.Expr:
        mixture = with_mixture(self._likelihood.model).get("mixture")
        if mixture and start >= mixture.least:
            return self._own(normalizers.at_lengths(mixture, start, len(sample)))
        return super().step_product(sample, start)

    def prior(self, prior: Any) -> sp.Expr:
        allowed = [*self.parameters, *self.constants]
        prior = read_expression(prior, allowed)
        if not isinstance(prior, sp.Expr):
            raise InputError("A prior is an expression in the parameters, such as 1 or 1/theta.")
        if (information := self._established("density").get("information")) and prior == self._own(
            information.jeffreys
        ):
            return prior
        # A symbol that is known to be positive is a constant of the prior, as in Beta(a, b).
        extra = [
            symbol
            for symbol in prior.free_symbols
            if symbol.is_positive and symbol.name not in map(str, self.model.symbols)
        ]
        density = in_model_symbols(prior, [*allowed, *extra], "prior")
        known = Region(Variable(real(symbol), sp.S.Zero, sp.oo) for symbol in sp.ordered(extra))
        signs: set[int] = set()
        for space in (known.plus(*space) for space in self.model.spaces):
            try:
                pieces = cases(lambda piece: settled(require_analytic(density, piece), piece), space, space.symbols)
                signs |= {side for _, side in pieces}
            except UnableError as obstacle:
                raise InputError(f"A prior must be seen to be real and nonnegative, but {obstacle}.") from None
        if -1 in signs or 1 not in signs:
            raise InputError("A prior must be real and nonnegative on the parameter set, and not zero.")
        return prior

    def holes(self, prediction: sp.Expr) -> list[sp.Expr]:
        return [] if isinstance(x := self.variable, tuple) else poles(prediction, x, self._is_outcome)

    def prefix_advice(self, prior: sp.Expr | None = None) -> str:
        if prior is not None:  # the counts below hold for Jeffreys' prior only
            return super().prefix_advice(prior)
        if sphere(self._likelihood) or shapes(self._likelihood):
            return "Condition on two outcomes or more that differ."
        model = self._likelihood.model
        prefix = shortest_prefix(self._established("density", model)) if not model.constants else None
        mixture = with_mixture(model).get("mixture")
        if not prefix and not mixture:
            return super().prefix_advice()
        length = mixture.least if mixture else len(prefix or ())
        example = (
            f", such as [{', '.join(plain(sp.sympify(outcome_of(model.outcome_at(point)))) for point in prefix)}]"
            if prefix
            else ""
        )
        if not mixture and length > len(model.theta) + 1:  # it was chosen for its bounds, and a shorter one may do
            return f"Condition on a longer prefix{example}."
        return f"Condition on {length} outcome{'s' * (length > 1)} or more{example}."

    def joint_formula(self, strategy_name: str, horizon: sp.Expr, given: Sample) -> sp.Expr:
        inner = Translation(self, given, horizon=horizon)
        joint = partial(formulas.joint, self._likelihood, strategy_name, inner.inward(horizon), inner.points)
        return self._value(inner, partial(joint, advice=self.prefix_advice), impossible=sp.nan)

    def conditional_formula(self, strategy_name: str, horizon: sp.Expr) -> sp.Expr:
        inner = Translation(self, (), horizon=horizon)
        return inner.outward(formulas.conditional(self._likelihood, strategy_name, inner.inward(horizon), inner.region))

    def tidy(self, value: sp.Expr, sample: Sample) -> sp.Expr:
        if value.is_Atom:
            return value
        inner = Translation(self, [outcome for outcome in sample if any(map(symbols_of, sp.flatten([outcome])))], value)
        return inner.outward(spelled_out(folded(inner.inward(value), self.model, inner.region, shortest)))

    # Counting types on a finite alphabet. Without an exponential form, the statistic is the type itself.

    @cached_property
    def saturated(self) -> bool:
        means = self._likelihood.means
        return bool(means and means.covers and self.alphabet and len(means.symbols) == len(self.alphabet) - 1)

    def statistic_of(self, outcome: Outcome) -> tuple[sp.Expr, ...]:
        if self._likelihood.form is None:
            return tuple(sp.Integer(outcome == letter) for letter in self.alphabet or ())
        inner = Translation(self, [outcome])
        return tuple(map(inner.outward, self._likelihood.summary(inner.points, inner.region)[1]))

    def carrier_of(self, outcome: Outcome) -> sp.Expr:
        inner = Translation(self, [outcome])
        return (
            inner.outward(self._likelihood.summary(inner.points, inner.region)[0])
            if self._likelihood.form
            else sp.S.One
        )

    def peak(self, total: tuple[sp.Expr, ...], length: int) -> sp.Expr:
        inner = Translation(self, (), sp.Tuple(length, *total))
        length, *sums = inner.inward(sp.Tuple(length, *total))
        if self._likelihood.form is not None:
            return inner.outward(values.peak(self._likelihood, tuple(sums), length, inner.region))
        if not all(count.is_Integer for count in total):
            raise UnableError("This family has no formula for its maximized likelihood.")
        return self.max_likelihood(
            [letter for letter, count in zip(self.alphabet or (), total, strict=True) for _ in range(count)]
        )

    def type_marginal(self, counts: tuple[sp.Expr, ...], prior: sp.Expr | None) -> sp.Expr:
        inner = Translation(self, self.alphabet or (), sp.Tuple(sp.S.One if prior is None else prior, *counts))
        found, weight = self._mixed(None if prior is None else inner.inward(prior))
        times = dict(zip(inner.points, map(inner.inward, counts), strict=True))
        return inner.outward(values.type_marginal(found, times, weight, inner.region))


def outcome_of(point: tuple[sp.Expr, ...]) -> Outcome:
    """An outcome as users write it: a tuple only where there are several outcome symbols."""
    return point if len(point) > 1 else point[0]
