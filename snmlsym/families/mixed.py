"""NML normalizers with digits from a mixture or a contour, where the distribution of the statistic is not found."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from math import gcd, lcm

import sympy as sp

from snmlsym.balls import CertifiedIntegral, FourierNormalizer, Normalizer, Peak
from snmlsym.errors import SnmlsymError, UnableError
from snmlsym.exact import (
    Region,
    Variable,
    is_infinite,
    is_zero,
    monotone_ends,
    normal,
    require,
    resolved,
)
from snmlsym.families.confluent import as_beta
from snmlsym.families.laplace import natural_transform
from snmlsym.model import Form, Likelihood, Point, Vector, fresh
from snmlsym.model.slabs import own_naturals
from snmlsym.model.stationary import solution
from snmlsym.model.structure import along
from snmlsym.search.proofs import with_mixture


def by_mixture(found: Likelihood, sample: Sequence[Point], steps: int, region: Region) -> sp.Expr | None:
    """The integral of M against the carrier's convolution, which is only named."""
    model, form = found.model, found.form
    if not (form and found.information and found.information.mean and len(model.spaces) == 1):
        return None
    box, taken = model.space.only(model.theta), {*model.symbols, *region.symbols}
    carrier, before = found.summary(sample, region)
    total = [fresh("s" if len(before) == 1 else f"s_{index + 1}", taken) for index in range(len(before))]
    best = Peak(
        form.exponent(tuple(map(sp.Add, before, total)), sp.Integer(len(sample) + steps)), *(v[:3] for v in box)
    )
    weighted = sp.exp(best) * sp.Function(f"h^*{steps}")(*total)
    value = carrier * CertifiedIntegral(weighted, *((s, -sp.oo, sp.oo) for s in total))
    if sample and len(box) == 2 and not any(v.outer & set(model.theta) for v in box):
        for kept, other in box, box[::-1]:
            with suppress(SnmlsymError):
                return Normalizer(
                    value, carrier, _profile(found, form, kept, other, before, len(sample), steps, region)
                )
    general = marked(found, value, sample, steps, region)
    return as_beta(found, general or value, sample, steps, region) or general


def marked(found: Likelihood, value: sp.Expr, sample: Sequence[Point], steps: int, region: Region) -> sp.Expr | None:
    """The value as a `Normalizer`, with what Fourier's inversion needs if that is known."""
    with suppress(UnableError):
        spectrum, (carrier, total) = _spectrum(found, bool(sample)), found.summary(sample, region)
        spectrum += (_lattice(found, total[0], steps),)
        return FourierNormalizer(value, carrier, found.curve(total, len(sample), steps) + (spectrum,))
    return found.mixed(value, sample, steps, region)


def _spectrum(found: Likelihood, has_prefix: bool) -> sp.Tuple:
    """The further datum of a `FourierNormalizer`. Without a prefix, nothing bounds what lies towards an open end."""
    model, form, means = found.model, found.form, found.means
    if not (form and means and len(means.ends) == 2 and len(model.spaces) == 1) or form.cumulant.has(sp.Integral):
        raise UnableError("the transform has no formula")
    ordered = [(model.space[-1][1 + end.upper], end) for end in sorted(means.ends, key=lambda end: end.side)]
    ends = [
        (theta, end.natural, int(end.clamps and not (is_infinite(theta) or is_infinite(end.natural))))
        for theta, end in ordered
    ]
    require(has_prefix or all(is_wall for *_, is_wall in ends), "an end is open")
    cells = []
    if all(len(cell) == 1 and (cell[0].is_point or not cell[0].integer) for cell in model.supports):
        for cell in model.supports:
            parts = (resolved(part, model.known.plus(*cell)) for part in (form.carrier, *form.statistic))
            cells.append(along(cell[0], *parts))
    return sp.Tuple(
        natural_transform(model, form, [eta for _, eta, is_wall in ends if is_wall]), tuple(ends), tuple(cells)
    )


def _lattice(found: Likelihood, before: sp.Expr, steps: int) -> sp.Tuple:
    """An origin and a span for the sums of all outcomes, if the statistic is a polynomial in counts."""
    assert found.form
    model, origins, strides = found.model, [], []
    if not model.is_lattice:
        return sp.Tuple()
    for cell in model.supports:
        statistic = cell.pin(resolved(found.form.statistic[0], model.known.plus(*cell)))
        if (poly := statistic.as_poly(*model.x)) is None:
            return sp.Tuple()
        origins.append(origin := poly.coeff_monomial(1))
        strides += [origin - origins[0], *(poly - origin).coeffs()]
    if not (all(stride.is_Rational for stride in strides) and any(strides)):
        return sp.Tuple()
    # SymPy's own gcd is wrong for fractions: that of a list stops at 1, and that of a number with 0 is 0.
    span = sp.Rational(gcd(*(stride.p for stride in strides)), lcm(*(stride.q for stride in strides)))
    return sp.Tuple(before + steps * origins[0], span)


def _profile(
    found: Likelihood,
    form: Form,
    kept: Variable,
    other: Variable,
    total: Vector,
    given: int,
    steps: int,
    region: Region,
) -> sp.Tuple:
    """The data of a `Normalizer` whose members are the maxima over the other parameter, for each value of the kept one.

    If that fixes an exchangeable family, their integrals are known. If the logarithm of their ratios is also linear in
    one function of the sample, they stand in for the members of a family with one parameter. It is 0 at the prefix.
    """
    model, theta = found.model, kept.symbol
    natural = own_naturals(model, form).get(theta)
    if natural is None or not (found.information and found.information.regular):
        raise UnableError("it is not concave")
    means = Region(Variable(sp.Dummy(real=True), *found.hull(index)) for index in range(2))
    exponent, whole = form.exponent(means.symbols, sp.S.One), model.known.plus(*means, kept, other)
    root = solution(exponent.diff(other.symbol), other, whole, whole)
    require(root is not None, "the other estimate has no formula")
    profile = normal(exponent.xreplace({other.symbol: root}), whole)

    def slope(f: sp.Expr) -> sp.Expr:
        return f.diff(theta) / natural.diff(theta)

    require(all(is_zero(slope(profile).diff(theta, m), whole) for m in means.symbols), "the ratios are not linear")
    sets = dict(model.parameters)
    fixed = replace(model, constants=(*model.constants, (theta, sets.pop(theta))), parameters=tuple(sets.items()))
    if (mixture := with_mixture(fixed).get("mixture")) is None or given < mixture.least:
        raise UnableError("the family is not exchangeable")
    extra = normal(sp.log(mixture.at(sp.Integer(given)) / mixture.at(sp.Integer(given + steps))), fixed.known)
    prefix = {m: part / given for m, part in zip(means.symbols, total, strict=True)}
    cumulant = -profile.xreplace(prefix)
    # The score's mean and variance are derivatives of the integral, and its root mean square bounds its outward part.
    square = slope(extra - given * cumulant) ** 2 + slope(slope(extra + steps * cumulant))
    outflow = sp.exp(extra - given * cumulant) * sp.sqrt(abs(square * natural.diff(theta) ** 2))
    curve = natural, cumulant, extra, outflow
    # A maximum is at most the product of those of the parts. Where η is unbounded, that bounds the function likewise.
    single = slope(profile.xreplace(dict(zip(means.symbols, form.statistic, strict=True))))
    single, *others = {normal(single, model.known.plus(kept, *cell)) for cell in model.supports}
    bound = normal(single + slope(cumulant), region.plus(kept))
    is_fixed = not (others or single.has(*model.x) or bound.has(theta))
    sides = zip(monotone_ends(natural, theta, model.space)[1:], (-sp.oo, sp.oo), strict=True)
    hull = tuple(bound if is_fixed and end is far else far for end, far in sides)
    return sp.Tuple(sp.Lambda(theta, curve), kept[1:3], hull, 0, given, given + steps)
