"""What each rule of the checker has shown, in equations and words."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from itertools import chain
from typing import Any

import sympy as sp

from snmlsym.display import notation
from snmlsym.exact import Region
from snmlsym.exact.lemmas import INTEGRALS, SERIES
from snmlsym.search.forms import hull
from snmlsym.search.tidying import shortest
from snmlsym.verification.explanation.writer import Line, Writer

Description = Callable[[Writer, Any], Iterator[Line]]  # takes the step's inputs too
DESCRIPTIONS: dict[str, Description] = {}

JOINT = "⟨C_n M(x^n) / C_m M(x^m)⟩"
CONCLUSIONS = {
    "exchangeable": "`M` is symmetric in the outcomes, so the SNML joint does not depend on their order",
    "snml_is_nml": "the SNML and NML joints above are equal, at every horizon",
    "sum_exchangeable": "the convolution is a tilt of the law of the sum, so it is finite and positive almost surely",
    "snml_is_jeffreys": "the SNML and Jeffreys joints above are equal, at every horizon",
    "nml_is_bayes": "the NML joint equals that of the mixture under `w`, and this prior is the same at every horizon",
    "nml_is_jeffreys": "the NML and Jeffreys joints above are equal, at every horizon",
    "exponential": "it has the exponential form, on a fixed support",
    "full_rank": "one statistic for each parameter, and a positive Fisher information",
    "regular_member": "one statistic for each parameter, and a Fisher information that is positive at a member",
    "steep": "the means fill the interior of the statistic's range",
    "walled": "the cumulant is infinite beyond that range",
}
_METHODS = {
    "antiderivative": "an antiderivative",
    "changed": "a change of variable",
    "mirror": "folding the range",
    "exchanged": "exchanging the order of summation",
    "earlier": "starting the sum earlier",
    "weighted": "differentiating a Laplace transform",
    "normalizer": "the definition of the normalizer, which converges",
}
_ENVELOPES = {
    "compact_envelope": "the density and the support are bounded",
    "mixed_envelope": "all members mix the same few densities",
    "affine_envelope": "the densities of `#0` are shifted and scaled copies of one, which falls at least like Cauchy's",
    "concave_envelope": "the density of `#0` is log-concave",
    "ratio_envelope": "the probabilities are log-concave",
}


def describes(*rules: str) -> Callable[[Description], Description]:
    def register(description: Description) -> Description:
        DESCRIPTIONS.update(dict.fromkeys(rules, description))
        return description

    return register


def _methods(data: Any) -> Iterator[tuple[str, sp.Expr | None]]:
    """The lemmas, each with its variable, and the other methods, wherever they are nested in a step's inputs."""
    if isinstance(data, tuple) and data:
        if data[0] == "lemma":
            yield (INTEGRALS | SERIES)[data[1]].title, data[2]
        elif isinstance(data[0], str) and data[0] in _METHODS:
            yield _METHODS[data[0]], None
        for title, variable in chain.from_iterable(map(_methods, data)):
            yield title, None if data[0] == "changed" else variable  # its symbol is then no outcome


def _integrated(write: Writer, equation: str, reason: str, inputs: Any, *values: sp.Expr) -> Line:
    """A line whose reason starts with how the step's integrals were done."""
    variables = defaultdict(set)
    for title, variable in _methods(inputs):
        variables[title].add(variable)
    known, phrases, shown = write.model.symbols, [], list(values)
    for title, (variable, *others) in variables.items():
        # A change of variable helps the reader only if there is one, and it is in the reader's symbols.
        if variable is not None and not others and not variable.is_Symbol and variable.free_symbols <= known:
            title += f" in `u = #{len(shown)}`"
            shown.append(variable)
        phrases.append(title)
    *rest, last = phrases or ["adding the terms"]
    line = write.line(equation, f"by {', '.join(rest)}{' and ' * bool(rest)}{last}{reason}", *shown)
    return line._replace(values=line.values[: len(values)])


def _ranges(write: Writer, region: Region, reason: str) -> Line:
    template = ",  ".join(f"#{3 * j} < #{3 * j + 1} < #{3 * j + 2}" for j in range(len(region)))
    return write.line(template, reason, *(part for symbol, lo, hi, *_ in region for part in (lo, symbol, hi)))


@describes("constants")
def _constants(write: Writer, _: Any) -> Iterator[Line]:
    for symbol, value in write.ledger.get("constants"):
        yield write.line("#0 = #1", "one value of the constant is enough to refute", symbol, value)


@describes("trade")
def _trade(write: Writer, inputs: Any) -> Iterator[Line]:
    _, new, function, *_ = inputs
    yield write.definition(new, function, "take as a new parameter")
    if new == write.model.theta[-1]:
        yield write.line("p(x | θ) = #0", "the same distributions are then", write.model.density)
        for space in write.model.spaces:
            yield _ranges(write, space.only(write.model.theta), "for")
        if write.model.sheets != 1:
            reason = "Jeffreys' prior has a further factor, the number of declared parameters for each distribution"
            yield write.line("#0", reason, write.model.sheets)


@describes("polar")
def _polar(write: Writer, inputs: Any) -> Iterator[Line]:
    (a, b), (radius, angle), _ = inputs
    values = a, radius * sp.cos(angle), b, radius * sp.sin(angle)
    yield write.line("#0 = #1,  #2 = #3", "take polar coordinates for the parameters", *values)


@describes("wind")
def _wind(write: Writer, _: Any) -> Iterator[Line]:
    yield _ranges(
        write, write.model.spaces[0].only(write.model.theta), "the density is periodic, so it is enough to take"
    )


@describes("fill")
def _fill(write: Writer, inputs: Any) -> Iterator[Line]:
    for space in write.model.spaces:
        yield _ranges(write, space.only(inputs), "single values change no supremum and no integral, so take all of")


@describes("fill_surfaces")
def _fill_surfaces(write: Writer, _: Any) -> Iterator[Line]:
    for space in write.model.spaces:
        yield _ranges(write, space.only(write.model.theta), "a surface changes no supremum and no integral, so take")


@describes("density")
def _density(write: Writer, inputs: Any) -> Iterator[Line]:
    yield _integrated(write, write.over_outcome("p(x | θ)") + " = 1", ", the formula is a density", inputs)


@describes("assumed_density")
def _assumed_density(write: Writer, _: Any) -> Iterator[Line]:
    yield write.line(
        write.over_outcome("p(x | θ)") + " = 1", "it is assumed, not proved, that the formula is a density"
    )


@describes("form")
def _form(write: Writer, _: Any) -> Iterator[Line]:
    form = write.ledger.get("form")
    if form.statistic:
        yield write.line("p(x | θ) = h(x) exp(η · T(x) - A)", "on its support, the density has the exponential form")
        yield write.line("T(x) = #0,  h(x) = #1", "the statistic and the carrier are", form.statistic, form.carrier)
        yield write.line("η = #0,  A = #1", "the natural parameter and the cumulant are", form.natural, form.cumulant)


@describes("moments", "scores")
def _information(write: Writer, *_: Any) -> Iterator[Line]:
    information = write.ledger.get("information")
    if information.mean:
        yield write.line(
            "𝔼 T = #0", "differentiating the total mass under the integral gives the mean", information.mean
        )
    root = "√{I(θ)}" if len(write.model.theta) == 1 else "√{det I(θ)}"
    prior = shortest(information.jeffreys, hull(write.model.spaces))
    yield write.line(f"w(θ) = {root} = #0", "Jeffreys' prior follows from the Fisher information", prior)


@describes("mean_interval", "mean_region")
def _means(write: Writer, _: Any) -> Iterator[Line]:
    means, base = write.ledger.get("means"), sp.IndexedBase(write.letters["μ"].name)
    names = {mean: base[index + 1] for index, mean in enumerate(means.symbols)}
    mean = "the mean" if len(names) == 1 else "the mean `μ = 𝔼 T`"
    fills = "lies in" if any(end.mean is None for end in means.ends) else "fills"  # an end was not found
    reason = (
        f"{mean} {fills} this range, whose closure holds every sample's average statistic"
        if means.covers
        else f"{mean} {fills} this range, and a sample whose average is beyond it has its estimate on the boundary"
    )
    region = means.region.only(means.symbols).substituted(names)
    yield write.line("#0 < 𝔼 T < #1", reason, *region[0][1:3]) if len(names) == 1 else _ranges(write, region, reason)


@describes("conjugate")
def _maximum(write: Writer, _: Any) -> Iterator[Line]:
    if (value := write.maximum()) is not None and notation.is_short(value, 200):
        several = len(write.ledger.get("form").statistic) > 1
        total = "S_{t,j} = Σ_{i=1}^t T_j(x_i)" if several else "S_t = Σ_{i=1}^t T(x_i)"
        place = "where the mean is the sample's" + (", or nearest to it" * (not write.ledger.get("means").covers))
        yield write.line("M(x^t) = #0", f"with `{total}`, the likelihood is largest {place}", value)


@describes("face")
def _face(write: Writer, inputs: Any) -> Iterator[Line]:
    face, statistic = write.ledger.get("face"), write.ledger.get("form").statistic
    reason = ", the likelihood is largest at an end of the natural range for samples with these averages"
    equation = f"mean(#0) = #1,  mean(#2) {'≥' if face.side > 0 else '≤'} #3"
    values = statistic[1 - face.axis], face.mean.symbol, statistic[face.axis], shortest(face.edge, Region([face.mean]))
    yield _integrated(write, equation, reason, inputs, *values)


@describes("member", "curved_member", "border_member", "smooth_member")
def _member(write: Writer, inputs: Any) -> Iterator[Line]:
    template = ",  ".join(f"#{2 * j} = #{2 * j + 1}" for j in range(len(inputs[0])))
    values = (part for pair in zip(write.model.theta, inputs[0], strict=True) for part in pair)
    border = ", on a border past which the family goes on," * (write.ledger.get("member").kind == "border")
    yield write.line(template, f"the Fisher information is regular{border} at", *values)


@describes("tails")
def _tails(write: Writer, _: Any) -> Iterator[Line]:
    charts = write.ledger.get("tails")
    coordinates = list(dict.fromkeys(chart.coordinates for chart in charts if chart))
    reasons = [f"the density of `#{index}` is log-concave" for index in range(len(coordinates))]
    reasons += ["the statistic is bounded"] * (None in charts)
    cause = "on each cell of the support, " * (len(reasons) > 1) + " or ".join(reasons)
    yield Line("", "", write.words(f"{cause}, so far parameters add nothing after such a prefix", *coordinates))


@describes("far_tails")
def _far_tails(write: Writer, _: Any) -> Iterator[Line]:
    shape = "the carrier is light, or the density is log-concave up to a bounded factor and a mild power"
    cause = f"towards each end at which the statistic is unbounded {shape}"
    yield Line("", "", write.words(f"{cause}, so far parameters add nothing after such a prefix"))


@describes("proper_tails")
def _proper_tails(write: Writer, _: Any) -> Iterator[Line]:
    reason = "a likelihood has a finite integral against `w`, so far parameters add nothing after such a prefix"
    yield Line("", "", write.words(reason))


@describes(*_ENVELOPES)
def _envelope(write: Writer, inputs: Any) -> Iterator[Line]:
    (rule,) = (step.rule for step in write.ledger.steps if step.rule in _ENVELOPES)
    cause, values = _ENVELOPES[rule], []
    if rule in ("affine_envelope", "concave_envelope"):
        place, _, is_stretched = inputs[0]
        values = [sp.log(place) if is_stretched else place]
    elif rule == "ratio_envelope" and inputs[0] is not None:
        cause, values = (
            "the quantity `(#0) p(#1) / p(#2) - #2` falls",
            [(x := write.model.x[0]) + 1 - inputs[0], x + 1, x],
        )
    yield Line("", "", write.words(f"{cause}, so far parameters add nothing after a long prefix", *values))


@describes("jeffreys_mixture", "edge_mixture")
def _mixture(write: Writer, inputs: Any) -> Iterator[Line]:
    mixture = write.ledger.get("mixture")
    if not mixture.is_jeffreys:
        yield write.line("w(θ) = #0", "take the prior", write.prior)
    samples = "every sample" if mixture.is_jeffreys else "almost every sample"
    reason = f", for {samples} of length `t ≥ {mixture.least}`"
    equation = "∫ p(x^t | θ) w(θ) dθ = C_t M(x^t),  C_t = #0"
    yield _integrated(write, equation, reason, inputs, mixture.constant)


@describes("improper")
def _improper(write: Writer, _: Any) -> Iterator[Line]:
    equation = f"∫ w(θ) dθ = C_1 {write.over_outcome('M(x_1)', 'x_1')} = ∞"
    yield write.line(equation, "the prior is improper, so neither Jeffreys nor SNML normalizes at `n = 1`")


@describes("step_ratio")
def _step_ratio(write: Writer, _: Any) -> Iterator[Line]:
    equation = f"R(x^{{t-1}}) = ⟨{write.over_outcome('M(x^t)', 'x_t')} / M(x^{{t-1}})⟩ = ⟨C_{{t-1}} / C_t⟩ = #0"
    reason = "exchanging the integrals over `x_t` and the parameter gives a step ratio that is free of the past"
    yield write.line(equation, reason, write.ledger.get("step_ratio"))


def _joint(write: Writer, name: str, reason: str) -> Iterator[Line]:
    yield write.line(f"{name}(x_{{m+1}}, …, x_n | x^m) = {JOINT}", reason)
    if write.joint is not None and (name == "SNML" or notation.is_short(write.joint, 80)):  # a long one, only once
        start = write.start
        first, past = (f"{{{start + 1}}}", f"x^{{{start}}}") if start.is_Integer else ("{m+1}", "x^m")
        reason = "written out" + f" for `m = {start}`" * start.is_Integer
        yield write.line(f"{name}(x_{first}, …, x_n | {past.replace('^{1}', '_1')}) = #0", reason, write.joint)


@describes("snml_joint")
def _snml_joint(write: Writer, _: Any) -> Iterator[Line]:
    equation, value = "SNML(x_n | x^{n-1}) = ⟨M(x^n) / R(x^{n-1}) M(x^{n-1})⟩", write.between(write.letters["n"] - 1)
    if value is not None and notation.is_short(value, 50):
        yield write.line(equation + " = #0", "so SNML predicts", value)
    else:
        yield write.line(equation, "so SNML predicts")
        if value is not None:
            yield write.line("SNML(x_n | x^{n-1}) = #0", "written out", value)
    yield from _joint(write, "SNML", "by induction on the horizon, the product of these predictions telescopes")


@describes("nml_joint")
def _nml_joint(write: Writer, _: Any) -> Iterator[Line]:
    reason = "integrating `C_n M(x^n)` over the outcomes after the prefix gives `C_m M(x^m)`, so"
    return _joint(write, "NML", reason)


@describes("bayes_joint")
def _bayes_joint(write: Writer, _: Any) -> Iterator[Line]:
    name = "Jeffreys" if write.ledger.get("mixture").is_jeffreys else "Bayes"
    return _joint(write, name, "the mixture divides the marginal of `x^n` by that of the prefix")


@describes("convolution")
def _convolution(write: Writer, inputs: Any) -> Iterator[Line]:
    convolution = write.ledger.get("convolution")
    reason = ", this function has the Laplace transform of the carrier's `n`-fold convolution"
    values = convolution.density, convolution.total.lo, convolution.total.hi
    where = "s = #1, …, #2" if convolution.total.integer else "#1 < s < #2"
    yield _integrated(write, f"h^{{(n)}}(s) = #0,  {where}", reason, inputs, *values)


@describes("sum_exchangeable")
def _sum_exchangeable(write: Writer, _: Any) -> Iterator[Line]:
    equation = "SNML(x_{m+1}, …, x_n | x^m, s) = ⟨h(x_{m+1}) ⋯ h(x_n) / h^{(n-m)}(s)⟩"
    yield write.line(equation, "the SNML joint is the carriers times a function of `s = T(x_{m+1}) + ⋯ + T(x_n)`, so")
