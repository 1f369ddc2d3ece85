"""Plots of regret, predictions and the step ratio. Each takes and returns a matplotlib Axes.

Every plotted value is rounded from a certified one. matplotlib is the extra `snmlsym[plot]`, and loads on use.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from itertools import cycle, islice, pairwise
from typing import TYPE_CHECKING, Any

import numpy as np
import sympy as sp

from snmlsym.balls import decimal
from snmlsym.counting.classes import ExpertClass, Sample
from snmlsym.display import notation
from snmlsym.display.pages import Math
from snmlsym.errors import InputError, UnableError
from snmlsym.exact import Region
from snmlsym.families import Family
from snmlsym.search.proofs import with_mixture
from snmlsym.strategies import NML, SNML, Bayes, Strategy, shtarkov
from snmlsym.strategies.inputs import read_class, read_horizon
from snmlsym.text import exact, plain

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_DIGITS = 8
_MOST_BARS = 10
_DASHES = ("-", "--", ":", "-.")  # curves that coincide must all stay visible


def worst_case_regret(
    family: ExpertClass,
    up_to: int,
    given: Any = (),
    strategies: Mapping[str, Strategy | Callable[[int], Strategy]] | None = None,
    ax: Axes | None = None,
) -> Axes:
    """The worst-case regret against the horizon n, by default of NML, SNML and Jeffreys.

    `strategies` maps labels to strategies, or to functions from n to a strategy, as NML needs.
    """
    _require_matplotlib()
    start, last = max(len(read_class(family).read(given)), family.context), _whole(up_to, 1)
    if strategies is None:
        strategies = _usual(family, lambda n: NML(family, n))
    curves = {}
    for label, strategy in strategies.items():
        cases = (
            strategy.worst_cases(last, given)
            if isinstance(strategy, Strategy)
            else {n: strategy(n).worst_case(n, given) for n in range(start + 1, last + 1)}
        )
        curves[label] = list(cases), [_number(case.regret) for case in cases.values()]
    ax = _axes(ax, "horizon n", "worst-case regret (nats)")
    for (label, curve), dashes in zip(curves.items(), cycle(_DASHES)):
        ax.plot(*curve, dashes, label=_literal(label))
    ax.locator_params(axis="x", integer=True)
    ax.legend()
    return ax


def predictions(
    family: ExpertClass,
    given: Any = (),
    horizon: int | None = None,
    outcomes: Iterable[Any] | None = None,
    ax: Axes | None = None,
) -> Axes:
    """What NML, SNML and Jeffreys predict after `given`: bars on a lattice, curves on an interval, dots at atoms.

    NML's horizon is by default two past the prefix, the first at which it can differ from SNML.
    """
    _require_matplotlib()
    prefix = read_class(family).read(given)
    horizon = len(prefix) + 2 if horizon is None else _whole(horizon, len(prefix) + 1)
    points = _outcomes(family, prefix, outcomes, 60)
    densities = {
        label + f" at horizon {horizon}" * (label == "NML"): strategy.predict(prefix)
        for label, strategy in _usual(family, NML(family, horizon)).items()
    }

    def heights(density: sp.Expr, places: Iterable[sp.Expr]) -> list[float]:
        return [_number(density.xreplace({family.variable: place})) for place in places]

    atoms = list(family.atoms.get(family.variable, ())) if isinstance(family, Family) else []
    discrete = _is_discrete(family)
    points = points if discrete else [point for point in points if point not in atoms]
    after = f" after {notation.sample(prefix).text}" * bool(prefix)
    quantity = "probability" if discrete else "density" + " (dots: point masses)" * bool(atoms)
    ax = _axes(ax, f"next outcome {Math.of(family.variable).text}{after}", quantity)
    for index, ((label, density), dashes) in enumerate(zip(densities.items(), _DASHES, strict=False)):
        if discrete:
            width = 0.8 / len(densities)
            places = np.arange(len(points)) - 0.4 + (index + 0.5) * width
            bars = ax.bar(places, heights(density, points), width, label=label)
            if len(points) <= 3:  # the strategies often differ by less than the eye can see
                ax.bar_label(bars, fmt="%.4f", fontsize="small")
            ax.set_xticks(range(len(points)), [Math.of(point).text for point in points])
        else:
            (curve,) = ax.plot(list(map(float, points)), heights(density, points), dashes, label=label)
            if atoms:
                ax.plot(
                    list(map(float, atoms)), heights(density, atoms), "o", color=curve.get_color(), ms=9 - 3 * index
                )
    ax.margins(y=0.1)
    ax.set_ylim(bottom=0)
    ax.legend()
    return ax


def step_ratio(
    family: Family, steps: Iterable[int] = (2, 3, 5), outcomes: Iterable[Any] | None = None, ax: Axes | None = None
) -> Axes:
    """R(x^(t-1)) against the mean statistic of the past, for each t in `steps`.

    SNML is exchangeable exactly when it is flat at every t. The pasts are made of `outcomes`.
    """
    _require_matplotlib()
    if not isinstance(family, Family) or isinstance(statistic := family.statistic, tuple):
        raise InputError("The step ratio is plotted against one statistic, so it needs a Family that has just one.")
    if family.constants:
        raise InputError("A plot needs numbers, and this family has constants. Fix them with family.at(...).")
    points, curves = _outcomes(family, (), outcomes, 24), {}
    statistics = {point: family.statistic_of(point)[0] for point in points}
    for t in (_whole(step, 2) for step in steps):
        pasts = _pasts(points, t - 1) if _is_discrete(family) else [(point,) * (t - 1) for point in points]
        by_mean = {sp.Add(*map(statistics.__getitem__, past)) / (t - 1): past for past in pasts}
        curves[t] = sorted((_number(mean), _number(_step_ratio(family, past))) for mean, past in by_mean.items())
    ax = _axes(ax, f"mean of {Math.of(statistic).text} over the past t - 1 outcomes", "step ratio R")
    for t, curve in curves.items():
        ax.plot(*zip(*curve, strict=True), "o-" if _is_discrete(family) else "-", ms=4, label=f"t = {t}")
    ax.ticklabel_format(axis="y", useOffset=False)
    ax.legend(loc="upper left", bbox_to_anchor=(1, 1))  # flat lines leave no free corner
    return ax


def _step_ratio(family: Family, past: Sample) -> sp.Expr:
    if family.alphabet or with_mixture(family._likelihood.model).get("mixture"):
        return shtarkov(family, len(past) + 1, past) / family.max_likelihood(past)
    # `shtarkov` would look for a closed form at every point, which takes far longer than enclosing the integral.
    found, points = family._likelihood, [family.model.point_of((outcome,)) for outcome in past]
    return found.normalizer(points, 1, Region()) / found.maximum(points, Region())


def _require_matplotlib() -> None:
    """Before the work, not after it."""
    try:
        import matplotlib  # noqa: F401
    except ImportError:
        raise UnableError("Plots need matplotlib. Install it with: pip install 'snmlsym[plot]'") from None


def _axes(ax: Axes | None, across: str, up: str) -> Axes:
    if ax is None:
        from matplotlib import pyplot

        ax = pyplot.subplots(figsize=(6, 3.6), layout="constrained")[1]
    ax.set(xlabel=_literal(across), ylabel=up)
    return ax


def _literal(text: str) -> str:
    """matplotlib reads what is between dollar signs as a formula."""
    return str(text).replace("$", r"\$")


def _usual(family: ExpertClass, nml: Any) -> dict[str, Any]:
    """NML, SNML and, where it is defined, Jeffreys."""
    strategies = {"NML": nml, "SNML": SNML(family)}
    with suppress(InputError):
        if isinstance(family, Family) and family.jeffreys_prior is not None:
            strategies["Jeffreys"] = Bayes(family)
    return strategies


def _whole(number: Any, least: int) -> int:
    if not (value := read_horizon(number)).is_Integer or value < least:
        raise InputError(f"This plot needs a whole number of outcomes, {least} or more, not {plain(value)}.")
    return int(value)


def _number(value: sp.Expr) -> float:
    if value.free_symbols:
        names = ", ".join(sorted(Math.of(symbol).text for symbol in value.free_symbols))
        raise InputError(f"A plot needs numbers, and this value holds {names}. Fix a constant with family.at(...).")
    return np.inf if value is sp.oo else float(decimal(value, _DIGITS))


def _is_discrete(family: ExpertClass) -> bool:
    return not isinstance(family, Family) or family.model.is_lattice


def _outcomes(family: ExpertClass, prefix: Sample, chosen: Iterable[Any] | None, count: int) -> list[sp.Expr]:
    """The chosen outcomes, or else those near the prefix: a few on a lattice, and `count` on an interval."""
    if isinstance(family.variable, tuple):
        raise InputError("A plot has room for one outcome symbol, and this family has several.")
    if chosen is not None:
        return list(family.read(chosen))
    if family.alphabet and len(family.alphabet) <= 2 * _MOST_BARS:
        return list(family.alphabet)
    if not isinstance(family, Family):
        return list(islice(family.alphabet or (), 2 * _MOST_BARS))
    ranges = [variable for (variable,) in family.model.outcome_ranges]
    lo = min(_number(v.lo) if v.lo.is_finite and v.lo.is_number else -np.inf for v in ranges)
    hi = max(_number(v.hi) if v.hi.is_finite and v.hi.is_number else np.inf for v in ranges)
    seen = [_number(*family.model.point_of((outcome,))) for outcome in prefix] or [min(max(0, lo), hi)]
    if _is_discrete(family):
        first = int(max(lo, min(np.mean(seen) - _MOST_BARS // 2, hi - _MOST_BARS + 1)))
        grid = sorted(family.model.outcome_at((sp.Integer(first + step),))[0] for step in range(_MOST_BARS))
    else:
        reach = 2 * max(max(seen) - min(seen), np.mean(seen) - lo if lo > -np.inf else 0) or 3
        left, right = (max(lo, min(seen) - reach), min(hi, max(seen) + reach)) if hi - lo == np.inf else (lo, hi)
        # Cell centres stay off the ends, where a density may be infinite. Short decimals keep the exact work small.
        places = 2 - int(np.log10((right - left) / count))
        grid = [exact(round(float(left + (right - left) * (step + 0.5) / count), places)) for step in range(count)]
    return [point for point in grid if family._is_outcome(point)]


def _pasts(points: Sequence[sp.Expr], length: int) -> list[Sample]:
    """Samples whose means climb through the points in the smallest steps."""
    mixed = [(low,) * (length - k) + (high,) * k for low, high in pairwise(points) for k in range(length)]
    return [*mixed, (points[-1],) * length]
