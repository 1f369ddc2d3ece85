"""Which signs an expression can take on a region, where it is analytic there, and whether it is zero."""

import math
from collections.abc import Iterable, Iterator, Sequence
from functools import reduce
from itertools import islice, repeat

import sympy as sp

from snmlsym.balls import ZetaDerivative, compare, sign_on_box
from snmlsym.errors import UnableError
from snmlsym.exact import cuts, forms, limits, normalizers
from snmlsym.exact.floats import rough, seen_signs
from snmlsym.exact.functions import COMPLEMENTS, DOMAINS, INCREASING, POSITIVE_WHERE, RANGES, SLOPES, applied, rewritten
from snmlsym.exact.polynomials import as_polynomials, is_power
from snmlsym.exact.regions import Region, Variable, is_infinite, remembered, symbols_of
from snmlsym.text import plain
from snmlsym.text.abridged import Abridged

Signs = frozenset[int]
POSITIVE, NEGATIVE, ZERO = frozenset({1}), frozenset({-1}), frozenset({0})
NONNEGATIVE, NONPOSITIVE, NONZERO = POSITIVE | ZERO, NEGATIVE | ZERO, POSITIVE | NEGATIVE
ANY = NONZERO | ZERO
MOST_ROOTS = 200  # the degree past which isolating them takes too long
MOST_SLOPE_SIZE = 40  # derivatives of larger expressions grow, and rarely show their sign


class Unsettled(UnableError):
    """The sign of `expr` is needed and not known. Cutting the region at its zeros may help."""

    def __init__(self, expr: sp.Expr) -> None:
        super().__init__(expr)
        self.expr = expr

    def __str__(self) -> str:
        return f"the sign of {plain(self.expr, abridge=True)} could not be settled"


def sign(expr: sp.Expr, region: Region, effort: int = 3) -> Signs:
    """A set that holds every sign of the real expression `expr`. `effort` bounds the derivatives taken.

    >>> x = sp.Symbol("x", real=True)
    >>> sign(sp.exp(x) - 1 - x, Region([Variable(x, sp.S.Zero, sp.oo)])) == POSITIVE
    True
    """
    expr = region.pin(expr)
    if expr.is_Add and is_infinite(expr.args[0]):  # the gap to an infinite end
        expr = expr.args[0]
    if expr.is_Rational or is_infinite(expr):
        return frozenset({1 if expr.is_extended_positive else -1 if expr.is_extended_negative else 0})
    return _sign(expr, region.around(expr), effort)


def positive(expr: sp.Expr, region: Region) -> bool:
    return sign(expr, region) == POSITIVE


@remembered
def _sign(expr: sp.Expr, region: Region, effort: int) -> Signs:
    found = ANY
    try:
        for evidence in _evidence(expr, region, effort):
            found &= evidence
            if len(found) <= 1:
                break
    except UnableError:
        pass
    return found or ANY  # evidence can only conflict where the expression is nowhere defined


def _evidence(expr: sp.Expr, region: Region, effort: int) -> Iterator[Signs]:
    """Sets that each hold every sign of `expr`, cheapest first."""
    if expr.has(sp.nan, sp.zoo, sp.I):
        return
    if not symbols_of(expr):
        order = (
            0 if expr.is_Add and not seen_signs(expr, region) and is_zero(expr, region) else compare(expr, sp.S.Zero)
        )
        yield ANY if order is None else frozenset({order})
    elif symbols_of(expr) == set(region.symbols) and all(map(_is_narrow, region)):
        order = sign_on_box(expr, {variable.symbol: variable[1:3] for variable in region})
        yield frozenset({order}) if order else ANY
    yield _by_parts(expr, region, effort)
    if expr.is_Symbol:
        yield _by_coefficients((sp.S.Zero, sp.S.One), region.variable(expr), region, effort)
    if not expr.is_Add or len(seen_signs(expr, region)) == 2:
        if isinstance(expr, sp.Function) and (branch := forms.resolved(expr, region)) != expr:
            yield sign(branch, region, effort)
        if not expr.is_Add:
            return
    form = forms.normal(expr, region)
    if not form.is_Add:
        yield sign(form, region, effort)
    elif len(seen_signs(form, region)) < 2:
        yield from _of_sum(form, region, effort)


def _is_narrow(variable: Variable) -> bool:
    width = variable.hi - variable.lo
    return bool(not variable.outer and width.is_Rational and 1000 * width < 1)


def _of_sum(expr: sp.Expr, region: Region, effort: int) -> Iterator[Signs]:
    yield _by_taylor(expr, region, effort)
    yield _by_argument(expr, region, effort)
    yield _by_means(expr, region)
    yield _by_logarithms(expr, region, effort)
    if expr.has(sp.Function) and _moving_size(expr) > 3 * MOST_SLOPE_SIZE and not expr.is_polynomial():
        return
    order = {symbol: index for index, symbol in enumerate(region.symbols)}
    polynomials = sorted(as_polynomials(expr), key=lambda view: -order.get(view[0], -1))
    # A linear function is extreme where its last variable is, so other orders would only repeat the work.
    linear = all(atom.is_Symbol and len(parts) == 2 and parts[1].is_Rational for atom, parts in polynomials)
    moving = [view for view in polynomials if symbols_of(view[0])]  # balls settle constants better than bounds do
    for atom, coefficients in polynomials[:1] if linear else moving or polynomials:
        yield _by_coefficients(coefficients, _bounds(atom, region), region, 0)
        if len(coefficients) == 3:  # a quadratic with no two real roots
            constant, middle, leading = coefficients
            if (side := sign(leading, region, 0)) in (POSITIVE, NEGATIVE):
                discriminant = sign(middle**2 - 4 * leading * constant, region, 0)
                yield side if discriminant == NEGATIVE else side | ZERO if discriminant <= NONPOSITIVE else ANY
        if len(coefficients) == 2 and _is_outer_root(atom, coefficients):
            constant, root = coefficients[0], coefficients[1] * atom
            square = atom.args[0] ** (2 if isinstance(atom, sp.Abs) else 1)  # SymPy keeps |1/z|², in case z is 0
            larger = sign(coefficients[1] ** 2 * square - constant**2, region, 0)
            yield ANY if larger >= NONZERO else sign(root if 1 in larger else constant, region) | (larger & ZERO)
    if len(polynomials) == 1 and polynomials[0][0].is_Symbol:
        yield _by_roots(expr, region.variable(polynomials[0][0]), region)
    elif len(polynomials) == 1 and all(part.is_Rational for part in polynomials[0][1]):
        atom, value = polynomials[0][0], sp.Dummy(real=True)
        polynomial = sp.Add(*(part * value**k for k, part in enumerate(polynomials[0][1])))
        yield _by_roots(polynomial, _bounds(atom, region)._replace(symbol=value), region)
    if len(expr.args) == 2:
        yield _by_monotony(expr.args[0], expr.args[1], region, effort)
    if effort and expr.count(sp.Basic) > MOST_SLOPE_SIZE:
        if region and region[-1].outer and [len(c) for atom, c in polynomials if atom.has(region[-1].symbol)] == [2]:
            yield _by_slope(expr, region[-1], region, 1)  # a range may be cut at the root, and the slope is a product
    elif effort and not (linear and len(polynomials) > 1):
        starts = sp.Tuple(*(part.args[2:] for part in expr.atoms(ZetaDerivative)))  # each slope doubles their terms
        fixed = symbols_of(starts).union(*(variable.outer for variable in region))
        for variable in reversed(region):
            if variable.symbol in symbols_of(expr) - fixed:
                yield _by_slope(expr, variable, region, effort)
                for atom, parts in polynomials:  # without one exponential, the slope may be a single term
                    if len(parts) == 2 and _is_worth_dividing(expr, atom):
                        yield _by_slope(parts[0] / atom + parts[1], variable, region, effort)
        if (other := rewritten(expr)) != expr and is_analytic(other, region):
            yield sign(other, region, effort - 1)


def _by_monotony(first: sp.Expr, second: sp.Expr, region: Region, effort: int) -> Signs:
    """Two terms that are one function at two places."""
    (scale, one), (other_scale, other) = first.as_coeff_Mul(), second.as_coeff_Mul()
    if (kind := type(one)) is not type(other) or abs(scale) != abs(other_scale) or not isinstance(one, sp.Function):
        return ANY
    (*orders, a), (*other_orders, b) = one.args, other.args
    if kind is sp.besseli and a == b and all(n.is_Integer and n >= 0 for n in orders + other_orders):
        return sign(first if orders < other_orders else second, region, effort)  # |I| falls with the order
    if orders != other_orders or not (scale == -other_scale or INCREASING.get(kind) == 0):
        return ANY
    if kind in INCREASING or (kind in SLOPES and _all_positive(_domain_gaps(one + other), region)):
        return sign(SLOPES[kind] * (scale * a + other_scale * b), region, effort)
    return ANY


def _moving_size(total: sp.Expr) -> int:
    """Of its distinct terms without their constant factors, which cost little."""
    shapes = {sp.Mul(*filter(symbols_of, sp.Mul.make_args(term))) for term in total.args}
    return sum(shape.count(sp.Basic) for shape in shapes)


def _is_worth_dividing(expr: sp.Expr, atom: sp.Expr) -> bool:
    """An exponential beside an error function, or a power of a number beside one of another."""
    if isinstance(atom, sp.exp):
        return bool(expr.has(sp.erf, sp.erfc))
    bases = {part.base for part in expr.atoms(sp.Pow) if part.base.is_Rational and part.base > 0 and symbols_of(part)}
    return atom.is_Pow and atom.base in bases and len(bases) > 1


def _is_outer_root(atom: sp.Expr, coefficients: Sequence[sp.Expr]) -> bool:
    """Whether squaring leaves one root fewer. It does not if that root also lies under another."""
    is_root = isinstance(atom, sp.Abs) or (atom.is_Pow and atom.exp == sp.S.Half)
    return bool(is_root and not (atom.is_Pow and sp.Tuple(*coefficients).has(atom)))


def _times(left: Signs, right: Signs) -> Signs:
    return frozenset(one * other for one in left for other in right)


def _plus(left: Signs, right: Signs) -> Signs:
    if -1 in _times(left, right):
        return ANY
    return frozenset(one or other for one in left for other in right)


def _by_parts(expr: sp.Expr, region: Region, effort: int) -> Signs:
    if expr.is_Add or expr.is_Mul:
        return reduce(_plus if expr.is_Add else _times, (sign(part, region, effort) for part in expr.args))
    if is_power(expr):
        base, exponent = expr.as_base_exp()
        below = POSITIVE if base is sp.E else sign(base, region, effort)
        if below == ZERO and positive(exponent, region):
            return ZERO
        if exponent.is_Integer:  # a negative power is never zero where it is defined
            return frozenset(one ** (2 - exponent.p % 2) for one in (below - ZERO if exponent < 0 else below)) or ANY
        # Where a fractional power is real, its base is not negative.
        return POSITIVE if below == POSITIVE else NONNEGATIVE if below <= NONNEGATIVE or exponent.is_Rational else ANY
    kind = type(expr)
    if kind is sp.Abs:
        return frozenset(map(abs, sign(expr.args[0], region, effort)))
    if kind in (sp.Max, sp.Min):
        pick = max if kind is sp.Max else min
        parts = (sign(part, region, effort) for part in expr.args)
        return reduce(lambda left, right: frozenset(pick(a, b) for a in left for b in right), parts)
    if kind in INCREASING:
        return sign(expr.args[0] - INCREASING[kind], region, effort)
    if kind in POSITIVE_WHERE and _all_positive(DOMAINS[kind](*expr.args) + POSITIVE_WHERE[kind](*expr.args), region):
        return POSITIVE
    if kind in normalizers.NORMALIZERS and is_analytic(expr, region):  # which shows its terms to be positive
        return POSITIVE
    if kind is sp.besseli and expr.args[0].is_Integer:
        return sign(expr.args[1] ** abs(expr.args[0]), region, effort)
    if kind is sp.polygamma and expr.args[0].is_Integer and _all_positive(expr.args, region):
        return POSITIVE if expr.args[0].is_odd else NEGATIVE
    if kind in (sp.tan, sp.cot):
        return sign(sp.sin(expr.args[0]) * sp.cos(expr.args[0]), region, effort)
    if kind in (sp.sin, sp.cos):
        return _of_sine(expr.args[0] + (sp.pi / 2 if kind is sp.cos else 0), region, effort)
    return ANY


def _of_sine(angle: sp.Expr, region: Region, effort: int) -> Signs:
    """Within half a turn of a zero, it has the sign of its tangent there."""
    turns = rough(angle.xreplace(region.sample(repeat(sp.S.One))), {}) / math.pi
    for zero in dict.fromkeys((0, math.floor(turns), math.ceil(turns)) if math.isfinite(turns) else (0,)):
        if _all_positive([sp.pi + (gap := angle - zero * sp.pi), sp.pi - gap], region):
            return sign(-gap if zero % 2 else gap, region, effort)
    return ANY


def _all_positive(exprs: Iterable[sp.Expr], region: Region) -> bool:
    return all(positive(expr, region) for expr in exprs)


def _bounds(atom: sp.Expr, region: Region) -> Variable:
    """An interval that holds every value of an atom."""
    if atom.is_Symbol:
        return region.variable(atom)
    if isinstance(atom, sp.log) and atom.args[0].is_Symbol and not (inner := region.variable(atom.args[0])).outer:
        lo = forms.normal(sp.log(inner.lo), region) if positive(inner.lo, region) else -sp.oo
        if positive(inner.hi, region):
            hi = inner.hi if is_infinite(inner.hi) else forms.normal(sp.log(inner.hi), region)
            return Variable(atom, lo, hi, (inner.closed[0] and not is_infinite(lo), inner.closed[1]))
    if is_power(atom) and positive(atom.as_base_exp()[0], region):
        base, exponent = atom.as_base_exp()
        side = _times(sign(base - 1, region, 0), sign(exponent, region, 0))
        if not side >= NONZERO:
            ends = (sp.S.Zero, sp.S.One) if -1 in side else (sp.S.One, sp.oo)
            return Variable(atom, *ends, (0 in side and -1 not in side, 0 in side and -1 in side))
    # Σ (z + j)⁻² lies so around its integral. With more symbols in z, these bounds only make a search fail slowly.
    if isinstance(atom, sp.polygamma) and atom.args[0] in (0, 1) and len(symbols_of(z := atom.args[1])) == 1:
        ends = (1 / z, 1 / z + 1 / z**2) if atom.args[0] else (sp.log(z) - 1 / z, sp.log(z))
        if positive(z, region):
            return Variable(atom, *ends)
    lo, hi, attained = RANGES.get(type(atom), (-sp.oo, sp.oo, False))
    side, closed = sign(atom, region), [attained, attained and not is_infinite(hi)]
    if isinstance(atom, sp.cos):  # 1 + cos 2z = 2 cos² z, and 1 - cos 2z = 2 sin² z
        closed = [0 in sign(wave(atom.args[0] / 2), region) for wave in (sp.cos, sp.sin)]
    if -1 not in side and lo.is_extended_negative:
        return Variable(atom, sp.S.Zero, hi, (0 in side, closed[1]))
    if 1 not in side:
        return Variable(atom, lo, sp.S.Zero, (closed[0], 0 in side))
    return Variable(atom, lo, hi, (closed[0], closed[1]))


def _by_coefficients(coefficients: Sequence[sp.Expr], variable: Variable, region: Region, effort: int) -> Signs:
    """Descartes: map the interval onto (0, oo), and see whether the polynomial's coefficients then agree in sign."""
    _, lo, hi, closed, _ = variable
    degree = len(coefficients) - 1
    if (is_infinite(lo) and is_infinite(hi)) or degree > 30:
        return ANY
    # The variable is (start + step u) / (1 + bend u).
    start, step, bend = (hi, -1, 0) if is_infinite(lo) else (lo, 1, 0) if is_infinite(hi) else (lo, hi, 1)
    closed = closed[::-1] if is_infinite(lo) else closed
    mapped, total = [], ZERO
    for k in range(degree + 1):
        coefficient = sp.Add(
            *(
                coefficients[j]
                * (math.comb(j, i) * math.comb(degree - j, k - i) * bend ** (k - i))
                * start ** (j - i)
                * step**i
                for j in range(degree + 1)
                for i in range(min(j, k) + 1)
            )
        )
        mapped.append(sign(coefficient, region, effort))
        if (total := _plus(total, mapped[-1])) == ANY:
            return ANY
    return total.union(*(end for end, attained in zip((mapped[0], mapped[-1]), closed, strict=True) if attained))


def _by_roots(expr: sp.Expr, variable: Variable, region: Region) -> Signs:
    """A polynomial with rational coefficients keeps its sign between its real roots."""
    touches = False
    if variable.outer or not expr.is_polynomial(variable.symbol) or sp.degree(expr, variable.symbol) > MOST_ROOTS:
        return ANY
    for root in sp.Poly(expr, variable.symbol).real_roots():
        gaps = sign(root - variable.lo, region), sign(variable.hi - root, region)
        if not any(gap <= NONPOSITIVE for gap in gaps):
            return ANY
        touches |= any(0 in gap and attained for gap, attained in zip(gaps, variable.closed, strict=True))
    return sign(expr.xreplace({variable.symbol: variable.inside()}), region) | (ZERO if touches else frozenset())


def _by_slope(expr: sp.Expr, variable: Variable, region: Region, effort: int) -> Signs:
    """A monotone function lies between its limits."""
    if not is_analytic(expr, region):
        return ANY
    slope = sign(forms.normal(expr.diff(variable.symbol), region), region, effort - 1)
    if slope >= NONZERO:
        return ANY
    found = ANY
    for upper, attained in zip((False, True), variable.closed, strict=True):
        moved = _times(slope, NEGATIVE if upper else POSITIVE) | (ZERO if attained else frozenset())
        try:
            found &= _plus(sign(limits.limit(expr, variable.symbol, upper, region), region, effort - 1), moved)
        except UnableError:
            continue
    return found


def _by_means(expr: sp.Expr, region: Region) -> Signs:
    """Each negative term is the geometric mean of two positive ones, as in a factor 1 - u + u² of 1 + u³."""
    shares = {term: size for size, term in (term.as_coeff_Mul() for term in expr.args)}
    lacking = [term for term, size in shares.items() if size < 0]
    if not 0 < 2 * len(lacking) < len(shares) < 40:
        return ANY
    for term in lacking:
        need = -shares.pop(term) / 2
        pairs = ((one, term**2 / one) for one, size in shares.items() if size >= need and one**2 != term**2)
        if not (pair := next((pair for pair in pairs if shares.get(pair[1], 0) >= need), ())):
            return ANY
        shares.update({one: shares[one] - need for one in pair})
    return POSITIVE if any(shares.values()) and _all_positive(shares, region) else ANY


def _by_logarithms(expr: sp.Expr, region: Region, effort: int) -> Signs:
    """Two products of powers with moving exponents are in the order of their logarithms."""
    moving = [part for part in expr.atoms(sp.Pow, sp.exp) if symbols_of(part.exp)]
    if not (effort and len(expr.args) == 2 and len(moving) > 1):
        return ANY
    terms = {_by_parts(term, region, 0): term for term in expr.args}
    if terms.keys() != {POSITIVE, NEGATIVE}:
        return ANY
    return sign(forms.normal(sp.log(terms[POSITIVE]) - sp.log(-terms[NEGATIVE]), region), region, effort - 1)


def _by_argument(expr: sp.Expr, region: Region, effort: int) -> Signs:
    """An expression that holds its symbols only through the argument of one function, as one of that.

    It is an error function of several symbols, or an exponential of a quotient, as in a truncated family's scale.
    """
    arguments = {part.args[0] for part in expr.atoms(sp.erf, sp.erfc) or expr.atoms(sp.exp)}
    if not effort or len(arguments) != 1 or not region or symbols_of(*arguments) - symbols_of(expr):  # a bound index
        return ANY
    x, value, argument = region[-1].symbol, sp.Dummy(real=True), arguments.pop()
    if not (sp.denom(argument).has(x) or (len(symbols_of(argument)) > 1 and expr.has(sp.erf, sp.erfc))):
        return ANY
    side = sum(seen) if len(seen := sign(argument, region)) == 1 else 0
    argument, line = argument * (side or 1), Variable(value, sp.S.Zero if side else -sp.oo)
    values = region.without(x).plus(line)
    for root in islice(cuts.roots(argument - value, x, region.plus(line)), 4):
        if is_real(root, values) and is_zero(root.xreplace({value: argument}) - x, region):
            plain = forms.normal(expr.xreplace({x: root}), values)
            moving = sp.Mul(*(part for part in sp.Mul.make_args(plain) if part.has(value)))
            if symbols_of(moving) == {value} and is_analytic(plain, values):
                return _times(sign(plain / moving, region), sign(moving, Region([line]), effort))
    return ANY


def _by_taylor(expr: sp.Expr, region: Region, effort: int) -> Signs:
    """A short function less a long polynomial, by Taylor's theorem at the lower end."""
    if not (effort and len(region) == 1 and region[0].lo.is_Rational and 4 < len(expr.args) < 40):
        return ANY
    (x, lo, _, closed, _), total = region[0], ZERO
    polynomial, rest = (
        sp.Add(*part) for part in sp.sift(expr.args, lambda term: bool(term.is_polynomial(x)), binary=True)
    )
    if not (rest.has(x) and rest.count(sp.Basic) < 16 and 2 < (degree := sp.degree(polynomial, x)) < 40):
        return ANY
    if expr.has(*forms.SWITCHES) or not is_analytic(expr, Region([region[0]._replace(closed=(True, closed[1]))])):
        return ANY
    start = sign(expr.xreplace({x: lo}), region) if closed[0] else frozenset()
    for _ in range(degree + 1):
        if (total := _plus(total, sign(expr.xreplace({x: lo}), region))) == ANY:
            return ANY
        expr = expr.diff(x)
    return _plus(total, sign(expr, region, effort - 1)) | start


def settled(expr: sp.Expr, region: Region, strict: bool = False) -> int:
    """The one sign of `expr`, which may also be zero in places unless `strict`; or `Unsettled` for a factor."""
    found = sign(expr, region)
    if len(found) == 1 or not (strict or found >= NONZERO):
        return sum(found)
    parts = [part.as_base_exp()[0] for part in sp.Mul.make_args(forms.normal(expr, region))]
    raise Unsettled(next((part for part in parts if len(sign(part, region)) > 1), expr))


def require_analytic(expr: sp.Expr, region: Region) -> sp.Expr:
    """`expr` with its branches resolved, once it is shown to be real analytic on the region."""
    expr = forms.resolved(expr, region)
    _require_analytic(expr, region.around(expr))
    return expr


@remembered
def _require_analytic(expr: sp.Expr, region: Region) -> None:
    if expr.is_Symbol or expr.is_Rational or expr.is_NumberSymbol or isinstance(expr, sp.CRootOf | Abridged):
        return
    if isinstance(expr, normalizers.NORMALIZERS):
        normalizers.require_convergent(expr, region)
        return
    for part in () if any(isinstance(part, sp.Tuple) for part in expr.args) else expr.args:
        _require_analytic(part, region.around(part))
    if isinstance(expr, forms.SWITCHES):
        for switch in forms.switches(expr, region):
            settled(require_analytic(switch, region), region, strict=True)
    if expr.is_Add or expr.is_Mul or (expr.is_Pow and expr.exp.is_Integer and expr.exp >= 0):
        return
    if expr.is_Pow and expr.base == 0:
        needed = [expr.exp]
    elif expr.is_Pow:
        needed = [expr.base**2 if expr.exp.is_Integer else expr.base]
    elif type(expr) in DOMAINS:
        needed = DOMAINS[type(expr)](*expr.args)
    else:
        raise UnableError(f"{plain(expr, abridge=True)} is not known to be analytic")
    if any(settled(part, region, strict=True) != 1 for part in needed):
        raise UnableError(f"{plain(expr, abridge=True)} is not real and finite on the whole range")


def is_analytic(expr: sp.Expr, region: Region) -> bool:
    try:
        require_analytic(expr, region)
    except UnableError:
        return False
    return True


def _domain_gaps(expr: sp.Basic) -> list[sp.Expr]:
    """What must be positive for all the functions in `expr` to be analytic."""
    return [gap for part in expr.atoms(*DOMAINS) if type(part) in DOMAINS for gap in DOMAINS[type(part)](*part.args)]


def is_real(expr: sp.Expr, region: Region) -> bool:
    """Whether no root, logarithm or other branch is taken outside its real domain. `sign` presumes this."""
    needed = [part.base for part in expr.atoms(sp.Pow) if not cuts.is_whole(part.exp, region)]
    needed += _domain_gaps(expr)
    return not expr.has(sp.I) and all(sign(gap, region) <= NONNEGATIVE for gap in needed)


def may_have_pole(expr: sp.Basic, region: Region) -> bool:
    """Whether a denominator, or the distance to the edge of a function's domain, may be zero."""
    needed = [part.base for part in expr.atoms(sp.Pow) if -1 in sign(part.exp, region)]
    needed += _domain_gaps(expr)
    return any(0 in sign(gap, region) for gap in needed)


def is_zero(expr: sp.Expr, region: Region, effort: int = 2) -> bool:
    """Whether `expr` is proved to vanish wherever it is defined. False only means that no proof was found."""
    expr = forms.resolved(expr, region)
    if expr.has(sp.erf) and expr.has(sp.erfc):  # in floats these cancel too badly for the test below
        expr = applied(expr, {sp.erfc: COMPLEMENTS[sp.erfc]})
    try:
        if forms.normal(expr, region) == 0:
            return True
        if seen_signs(expr, region.around(expr)):
            return False
        if sums := expr.atoms(Abridged):
            return is_zero(expr.xreplace({node: node.definition for node in sums}), region, effort)
        if forms.canonical(expr, region) == 0 or _vanishes_at_root(expr):
            return True
    except UnableError:
        return False
    # A function with the derivative zero on an interval is its value at one point.
    last = region.around(expr)[-1:]
    return bool(effort and last and is_analytic(expr, region)) and (
        is_zero(expr.diff(last[0].symbol), region, 0)
        and is_zero(expr.xreplace({last[0].symbol: last[0].inside()}), region, effort - 1)
    )


def _vanishes_at_root(expr: sp.Expr) -> bool:
    """Whether it is a rational function of one algebraic number, with a multiple of that number's polynomial above."""
    if len(found := expr.atoms(sp.CRootOf)) != 1:
        return False
    (root,), z = found, sp.Dummy()
    above = sp.numer(sp.together(expr.xreplace({root: z})))
    return bool(above.is_polynomial(z) and sp.rem(above, root.poly(z), z) == 0)
