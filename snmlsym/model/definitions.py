"""Functions that a density may hold, written in those that the reasoning knows."""

from collections import defaultdict
from collections.abc import Callable, Collection
from functools import partial
from itertools import permutations

import sympy as sp

from snmlsym.errors import InputError
from snmlsym.exact import Region, positive, sign, symbols_of
from snmlsym.exact.cuts import is_whole
from snmlsym.exact.functions import applied

MOST_STAIRS = 20
_NO_MASS = "A DiracDelta must be a term such as p*DiracDelta(x - 1), for a point mass of an outcome."


def _series(term: Callable[[sp.Symbol], sp.Expr], first: int = 0, last: sp.Expr = sp.oo) -> sp.Expr:
    index = sp.Dummy("k", real=True)
    return sp.Sum(term(index), (index, first, last))


def _hypergeometric(above: sp.Tuple, below: sp.Tuple, z: sp.Expr) -> sp.Expr:
    def rising(parts: sp.Tuple, k: sp.Symbol) -> sp.Expr:
        return sp.Mul(*(sp.gamma(part + k) / sp.gamma(part) for part in parts))

    return _series(lambda k: rising(above, k) / rising(below, k) * z**k / sp.gamma(k + 1))


def _kummer(a: sp.Expr, c: sp.Expr, z: sp.Expr) -> sp.Expr:
    u = sp.Dummy("u", real=True)
    return sp.Integral(u ** (a - 1) * (1 - u) ** (c - a - 1) * sp.exp(z * u), (u, 0, 1)) / sp.beta(a, c - a)


def _dobinski(n: sp.Expr) -> sp.Expr:
    return sp.Piecewise((1, sp.Eq(n, 0)), (_series(lambda k: (k + 1) ** (n - 1) / sp.gamma(k + 1)) / sp.E, True))


def _binet(n: sp.Expr) -> sp.Expr:
    return _series(lambda k: sp.binomial(n, 2 * k + 1) * 5**k, 0, sp.floor((n - 1) / 2)) / 2 ** (n - 1)


def _double_factorial(n: sp.Expr, declared: Region) -> sp.Expr:
    for odd in (0, 1):
        if is_whole(half := sp.expand_mul((n + odd) / 2), declared) and -1 not in sign(half, declared):
            return 2**half * (sp.gamma(half + sp.S.Half) / sp.sqrt(sp.pi) if odd else sp.factorial(half))
    return sp.factorial2(n)


def _incomplete_beta(a: sp.Expr, b: sp.Expr, lo: sp.Expr, hi: sp.Expr) -> sp.Expr:
    u = sp.Dummy("u", real=True)
    return sp.Integral(u ** (a - 1) * (1 - u) ** (b - 1), (u, lo, hi))


def _slope(line: sp.Expr, x: sp.Symbol) -> sp.Expr:
    """Or nan if it is no line. A derivative alone would miss a jump."""
    return slope if line.is_polynomial(x) and not (slope := line.diff(x)).has(x) else sp.nan


def _product(declared: Region, term: sp.Expr, *limits: sp.Tuple) -> sp.Expr:
    """One whose factors rise by equal steps."""
    (k, lo, hi), *others = limits
    if others or not positive(step := _slope(term, k), declared):
        return sp.Product(term, *limits)
    return step ** (hi - lo + 1) * sp.rf(term.xreplace({k: lo}) / step, hi - lo + 1)


def _kronecker(i: sp.Expr, j: sp.Expr, ends: sp.Tuple | None = None) -> sp.Expr:
    return sp.Piecewise((1, sp.Eq(i, j) & (ends is None or (ends[0] <= i) & (i <= ends[1]))), (0, True))


def _stairs(rounded: type[sp.Function], z: sp.Expr, declared: Region) -> sp.Expr:
    """A line that is rounded on a bounded interval, as for the bins of a histogram, by its cases."""
    lines = declared.only(symbols_of(z))
    if len(symbols_of(z)) == len(lines) == lines.dimension == 1 and _slope(z, x := lines[0].symbol).is_Rational:
        ends = [z.xreplace({x: end}) for end in lines[0][1:3]]
        if all(end.is_Rational for end in ends) and abs(ends[1] - ends[0]) <= MOST_STAIRS:
            *steps, last = range(rounded(min(ends)), rounded(max(ends)) + 1)
            return sp.Piecewise(*((k, z < k + 1 if rounded is sp.floor else z <= k) for k in steps), (last, True))
    return rounded(z)


def _zeta_tail(total: sp.Expr) -> sp.Expr:
    """zeta(s) less its first terms is Hurwitz's, which is seen to be positive."""
    zeta = next((term for term in total.args if isinstance(term, sp.zeta) and len(term.args) == 1), None)
    if zeta is None:
        return total
    (s,), start = zeta.args, 1
    while -(sp.Integer(start) ** -s) in total.args:
        total, start = total + sp.Integer(start) ** -s, start + 1
    return total if start == 1 else total - zeta + sp.zeta(s, start)


def _less(whole: sp.Expr, part: sp.Expr, declared: Region) -> sp.Expr | None:
    """A mass less a part of it, as the mass that is left, which is seen to be positive."""
    if isinstance(part, sp.zeta) and isinstance(whole, sp.zeta):
        first, stop = (tail.args[1] if len(tail.args) == 2 else sp.S.One for tail in (whole, part))
        if whole.args[0] == part.args[0] and first.is_Integer and stop.is_Integer and 0 < first < stop:
            return _series(lambda k: k ** -part.args[0], first, stop - 1)
    if isinstance(part, sp.uppergamma) and whole == sp.gamma(part.args[0]) and positive(part.args[0], declared):
        return sp.lowergamma(*part.args)
    if isinstance(part, sp.betainc | sp.betainc_regularized):
        a, b, lo, hi = part.args
        if whole == (sp.beta(a, b) if isinstance(part, sp.betainc) else 1):
            whole = part.func(a, b, 0, 1)
        if whole.func is part.func and whole.args[:3] == (a, b, lo) and positive(whole.args[3] - hi, declared):
            return part.func(a, b, hi, whole.args[3])
    return None


def _merged(total: sp.Expr, declared: Region) -> sp.Expr:
    if len(total.args) == 2:
        for whole, lost in permutations(total.args):
            scale, part = (-lost).as_coeff_Mul()
            if (left := _less(whole / scale, part, declared)) is not None:
                return scale * left
    return _zeta_tail(total)


def with_masses(formula: sp.Expr, outcomes: Collection[sp.Symbol]) -> tuple[sp.Expr, list[tuple[sp.Symbol, sp.Expr]]]:
    """Dirac's deltas as point masses: the density with respect to those too, and their places."""
    formula = applied(formula, {sp.Derivative: sp.diff})
    marks = defaultdict[tuple[sp.Symbol, sp.Expr], sp.Dummy](sp.Dummy)
    for delta in sp.ordered(formula.atoms(sp.DiracDelta)):
        z, *order = delta.args
        x = next((x for x in outcomes if z.has(x)), None)
        is_bound = sp.Tuple(*formula.atoms(sp.Sum, sp.Integral, sp.Product)).has(delta)
        if x is None or any(order) or is_bound or not (slope := _slope(z, x)).is_Rational:
            raise InputError(_NO_MASS)
        formula = formula.xreplace({delta: marks[x, -z.xreplace({x: sp.S.Zero}) / slope] / abs(slope)})
    places = []
    for (x, place), mark in marks.items():
        mass, formula = formula.diff(mark), formula.xreplace({mark: sp.S.Zero})
        if mass.has(mark):
            raise InputError(_NO_MASS)
        if mass.xreplace({x: place}) != 0:
            places.append((x, place))
            formula = sp.Piecewise((mass, sp.Eq(x, place)), (formula, True))
    return formula, places


def defined(formula: sp.Expr, declared: Region) -> sp.Expr:
    """The same function on the declared sets. A definition that holds for some signs only is used where they do."""

    def all_positive(*parts: sp.Expr) -> bool:
        return all(positive(part, declared) for part in parts)

    def is_count(n: sp.Expr) -> bool:
        return is_whole(n, declared) and all_positive(n + 1)

    def hyper(above: sp.Tuple, below: sp.Tuple, z: sp.Expr) -> sp.Expr:
        is_kummer = len(above) == len(below) == 1 and all_positive(*above, below[0] - above[0])
        if is_kummer and not declared[-1].integer:  # counts are normalized by a series
            return _kummer(above[0], below[0], z)
        is_series = all_positive(*above, *below) and -1 not in sign(z, declared)
        return (_hypergeometric if is_series else sp.hyper)(above, below, z)

    free = declared.without(*(x for node in formula.atoms(sp.Sum, sp.Integral, sp.Product) for x in node.variables))
    return applied(
        formula.replace(lambda part: part.is_Add, lambda total: _merged(total, declared)),
        {
            sp.Heaviside: lambda z, at=sp.S.Half: sp.Piecewise((0, z < 0), (at, sp.Eq(z, 0)), (1, True)),
            sp.KroneckerDelta: _kronecker,
            sp.Contains: lambda z, members: (
                members.as_relational(z) if members.is_Interval else sp.Contains(z, members)
            ),
            sp.Determinant: lambda matrix: matrix.as_explicit().det(),
            sp.Product: partial(_product, free),
            sp.floor: lambda z: _stairs(sp.floor, z, free),
            sp.ceiling: lambda z: _stairs(sp.ceiling, z, free),
            sp.asec: lambda z: sp.acos(1 / z),
            sp.acsc: lambda z: sp.asin(1 / z),
            sp.asech: lambda z: sp.acosh(1 / z),
            sp.acsch: lambda z: sp.asinh(1 / z),
            sp.acoth: lambda z: sp.atanh(1 / z),
            sp.acot: lambda z: sp.acot(z) if 0 in sign(z, declared) else sp.atan(1 / z),
            sp.sinc: lambda z: sp.sin(z) / z,
            sp.erfcinv: lambda z: sp.erfinv(1 - z),
            sp.catalan: lambda n: sp.binomial(2 * n, n) / (n + 1),
            sp.Ei: lambda z: -sp.expint(1, -z) if all_positive(-z) else sp.Ei(z),
            sp.betainc: _incomplete_beta,
            sp.betainc_regularized: lambda a, b, *ends: _incomplete_beta(a, b, *ends) / sp.beta(a, b),
            sp.bell: lambda n, *rest: _dobinski(n) if not rest and is_count(n) else sp.bell(n, *rest),
            sp.harmonic: lambda n, s=1: _series(lambda k: k**-s, 1, n) if is_count(n) else sp.harmonic(n, s),
            sp.fibonacci: lambda n, *rest: _binet(n) if not rest and is_count(n) else sp.fibonacci(n, *rest),
            sp.hyper: hyper,
            sp.factorial2: lambda n: _double_factorial(n, declared),
            sp.airyai: lambda z: (
                sp.sqrt(z / 3) / sp.pi * sp.besselk(sp.S.One / 3, 2 * sp.sqrt(z) ** 3 / 3)
                if all_positive(z)
                else sp.airyai(z)
            ),
            sp.lerchphi: lambda z, s, a: (
                _series(lambda k: z**k / (k + a) ** s) if all_positive(z, 1 - z, a) else sp.lerchphi(z, s, a)
            ),
        },
    )
