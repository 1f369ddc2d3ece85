"""A normal form: products of powers of irreducible factors, split as far as the known signs allow.

It equals the expression wherever that is real and has no zero in a denominator or a logarithm.
"""

from collections.abc import Iterable
from itertools import combinations

import sympy as sp

from snmlsym.balls import Peak, RapidSum
from snmlsym.balls.branches import TRUE_SIGNS
from snmlsym.balls.nodes import uncompared
from snmlsym.exact import signs
from snmlsym.exact.functions import rewritten
from snmlsym.exact.polynomials import as_polynomials, factors, is_power, primes, terms
from snmlsym.exact.regions import Region, is_infinite, remembered

Powers = Iterable[tuple[sp.Expr, sp.Expr]]
SWITCHES = (sp.Piecewise, sp.Abs, sp.sign, sp.Max, sp.Min)
FEW_POINTS = 24  # a shorter run of integers is taken point by point


def normal(expr: sp.Expr, region: Region) -> sp.Expr:
    """The normal form on the region.

    >>> from snmlsym.exact import Variable
    >>> x = sp.Symbol("x", real=True)
    >>> normal(sp.sqrt(x**2 + 2 * x + 1) * sp.exp(-sp.log(x + 1) / 2), Region([Variable(x, sp.S.Zero, sp.oo)]))
    sqrt(x + 1)
    """
    expr = resolved(expr, region)
    return _normal(expr, region.around(expr))


def canonical(expr: sp.Expr, region: Region) -> sp.Expr:
    """The normal form over fewer functions: it finds more identities, and reads less well."""
    return normal(rewritten(resolved(expr, region)), region)


@remembered
def _normal(expr: sp.Expr, region: Region) -> sp.Expr:
    if expr.is_Atom or isinstance(expr, sp.Piecewise | sp.concrete.expr_with_limits.ExprWithLimits):
        return expr
    if isinstance(expr, sp.log):
        parts = _positive_powers(expr.args[0], region)
        return sp.Add(*(_inner(exponent, region) * sp.log(base) for base, exponent in parts))
    if expr.is_Add or expr.is_Mul or is_power(expr):
        return _product(_powers(expr, region), region)
    parts = [_inner(part, region) if isinstance(part, sp.Expr) else part for part in expr.args]
    if isinstance(expr, sp.besseli | sp.besselk):  # with no minus sign in front, which SymPy would take out
        parts[1] = _product(_positive_powers(expr.args[1], region), region)
    if isinstance(expr, sp.besseli) and parts[0] == 0:  # an even function
        parts[1] = sp.Mul(*(part.args[0] if isinstance(part, sp.Abs) else part for part in sp.Mul.make_args(parts[1])))
    return _arctangent(parts[0], region) if isinstance(expr, sp.atan) else expr.func(*parts)


def _arctangent(slope: sp.Expr, region: Region) -> sp.Expr:
    for angle in (wave.args[0] for wave in slope.atoms(sp.sin, sp.tan)):
        is_tangent = slope in (sp.tan(angle), sp.sin(angle) / sp.cos(angle))
        if is_tangent and all(signs.positive(sp.pi / 2 + side * angle, region) for side in (1, -1)):
            return angle
    return sp.atan(slope)


def _inner(expr: sp.Expr, region: Region) -> sp.Expr:
    return expr if expr.is_Atom else _normal(expr, region.around(expr))


def _powers(expr: sp.Expr, region: Region) -> list[tuple[sp.Expr, sp.Expr]]:
    if expr.is_Mul:
        return [power for part in expr.args for power in _powers(part, region)]
    if is_power(expr):
        base, exponent = expr.as_base_exp()
        exponent = _inner(exponent, region)
        if _inner(base, region) == 0 and signs.positive(exponent, region):
            return [(sp.S.Zero, sp.S.One)]
        parts = _powers(base, region) if exponent.is_Integer else _positive_powers(base, region)
        return [(part, power * exponent) for part, power in parts]
    value = sp.Add(*(_inner(term, region) for term in expr.args)) if expr.is_Add else _inner(expr, region)
    value = _by_pythagoras(value) if value.is_Add and value.has(sp.sin) else value
    found = factors(value) if value.is_Add else [(part, 1) for part in sp.Mul.make_args(value)]
    split = [(part.as_base_exp() if is_power(part) else (part, sp.S.One), power) for part, power in found]
    return [(base, exponent * power) for (base, exponent), power in split]


def _by_pythagoras(expr: sp.Expr) -> sp.Expr:
    """With 1 - cos² for sin², angle by angle, where that leaves fewer terms."""
    for sine in sp.ordered(expr.atoms(sp.sin)):
        powers = next((powers for atom, powers in as_polynomials(expr) if atom == sine), ())
        if len(powers) > 2 and expr.has(cosine := sp.cos(sine.args[0])):
            reduced = terms(sp.Add(*(c * sine ** (k % 2) * (1 - cosine**2) ** (k // 2) for k, c in enumerate(powers))))
            expr = sp.Add(*reduced) if len(reduced) < len(terms(expr)) else expr
    return expr


def _positive_powers(expr: sp.Expr, region: Region) -> list[tuple[sp.Expr, sp.Expr]]:
    """`expr` as powers of nonnegative bases, and at most one base of unknown sign with the exponent 1."""
    found, rest = [], sp.S.One
    for base, exponent in _merged(_powers(expr, region)).items():
        sign = signs.sign(base, region)
        if sign <= signs.NONPOSITIVE and base != 0 and exponent.is_Integer:
            base, sign, rest = -base, signs.NONNEGATIVE, rest * sp.S.NegativeOne**exponent
        if base.is_Rational and base > 0:
            found += [(prime, power * exponent) for prime, power in primes(base)]
        elif sign <= signs.NONNEGATIVE:
            found.append((base, exponent))
        elif exponent.is_Integer and exponent.is_even:
            found.append((sp.Abs(base), exponent))
        else:
            rest *= base**exponent
    return found if rest == 1 else [*found, (rest, sp.S.One)]


def _merged(powers: Powers) -> dict[sp.Expr, sp.Expr]:
    merged: dict[sp.Expr, sp.Expr] = {}
    for base, exponent in powers:
        merged[base] = merged.get(base, sp.S.Zero) + exponent
    return merged


def _product(powers: Powers, region: Region) -> sp.Expr:
    merged = _merged(powers)
    # b**(c log a) and a**(c log b) meet as exp(c log a log b); exp(c log a) is otherwise a**c.
    logarithm = merged.pop(sp.E, sp.S.Zero)
    for base in [base for base, exponent in merged.items() if exponent.has(sp.log)]:
        logarithm += merged.pop(base) * sp.log(base)
    logarithm = _inner(logarithm, region)
    for atom, coefficients in as_polynomials(logarithm) if logarithm.has(sp.log) else ():
        if isinstance(atom, sp.log) and len(coefficients) == 2 and not coefficients[1].has(sp.log):
            merged[atom.args[0]] = merged.get(atom.args[0], sp.S.Zero) + coefficients[1]
            logarithm -= coefficients[1] * atom
    merged = {base: _inner(exponent, region) for base, exponent in merged.items()}
    sign = sp.S.One
    for base in [base for base in merged if base.is_Add or base.is_Symbol]:
        if -base in merged and merged[base].is_Integer:
            sign *= sp.S.NegativeOne ** merged[base]
            merged[-base] += merged.pop(base)
    return sp.Mul(sign, sp.exp(_inner(logarithm, region)), *(base**exponent for base, exponent in merged.items()))


def is_finite_sum(expr: sp.Basic) -> bool:
    return isinstance(expr, RapidSum) and all(end.is_Integer for end in expr.limits[0][1:])


def resolved(expr: sp.Basic, region: Region) -> sp.Basic:
    """`expr` with the region's points put in, and the branch taken wherever the region decides one."""
    expr = region.pin(expr)
    return _resolved(expr, region.around(expr)) if expr.has(*SWITCHES, RapidSum) else expr


@remembered
def _resolved(expr: sp.Basic, region: Region) -> sp.Basic:
    if isinstance(expr, sp.Piecewise):
        open_branches: list[tuple[sp.Expr, sp.Basic]] = []
        for value, condition in expr.args:
            holds = truth(condition, region)
            if holds and not open_branches:
                return resolved(value, region)
            if holds is not False:
                open_branches.append((value, holds or condition))
            if holds:
                break
        return sp.Piecewise(*open_branches) if open_branches else sp.nan
    if is_finite_sum(expr):
        index, lo, hi = expr.limits[0]
        if -1 <= hi - lo < FEW_POINTS:
            return resolved(sp.Add(*(expr.function.xreplace({index: k}) for k in sp.Range(lo, hi + 1))), region)
    if isinstance(expr, sp.concrete.expr_with_limits.ExprWithLimits):
        return expr
    parts = [resolved(part, region) for part in expr.args]
    if isinstance(expr, SWITCHES) and not all(signs.is_real(part, region) for part in parts):
        return expr.func(*parts, evaluate=False)
    if isinstance(expr, sp.Abs | sp.sign):
        sign = signs.sign(parts[0], region)
        if len(sign) == 1 or (isinstance(expr, sp.Abs) and not sign >= signs.NONZERO):
            return sum(sign) * (parts[0] if isinstance(expr, sp.Abs) else sp.S.One)
    if isinstance(expr, sp.Max | sp.Min):
        return extreme(expr.func, parts, region)
    return expr.func(*parts)


def extreme(kind: type[sp.Expr], values: Iterable[sp.Expr], region: Region) -> sp.Expr:
    """`sp.Max` or `sp.Min` of the values, without those that provably never win."""
    kept: list[sp.Expr] = []

    def beats(one: sp.Expr, other: sp.Expr) -> bool:
        gap = one - other if issubclass(kind, sp.Max) else other - one
        return one == other or signs.sign(gap, region) <= signs.NONNEGATIVE

    for value in values:
        if not any(beats(other, value) for other in kept):
            kept = [other for other in kept if not beats(value, other)] + [value]
    if len(kept) == 1:
        return kept[0]
    best = kind(*kept, evaluate=False)
    return uncompared(best) if best.has(Peak) else best


def truth(condition: sp.Basic, region: Region) -> bool | None:
    """Whether the condition holds on all of the region, on none of it, or neither is known."""
    if condition in (sp.true, sp.false):
        return bool(condition)
    if condition.is_Relational:
        gap, sides = resolved(condition.lhs - condition.rhs, region), resolved(sp.Tuple(*condition.args), region)
        defined = signs.is_real(gap, region) and not signs.may_have_pole(sides, region)
        sign, true = signs.sign(gap, region) if defined else signs.ANY, TRUE_SIGNS[condition.rel_op]
        return True if sign <= true else False if sign.isdisjoint(true) else None
    if isinstance(condition, sp.ITE | sp.Xor):  # SymPy writes a Piecewise inside a condition so
        return truth(condition.to_nnf(simplify=False), region)
    if not isinstance(condition, sp.And | sp.Or | sp.Not):
        return None
    parts = [truth(part, region) for part in condition.args]
    if isinstance(condition, sp.Not):
        return None if parts[0] is None else not parts[0]
    decisive = isinstance(condition, sp.Or)
    return decisive if decisive in parts else None if None in parts else not decisive


def switches(expr: sp.Basic, region: Region) -> list[sp.Expr]:
    """The expressions whose signs select the branch of one unresolved Piecewise, Abs, sign, Max or Min."""
    if isinstance(expr, sp.Piecewise):
        relations = sp.ordered(expr.args[0].cond.atoms(sp.core.relational.Relational))
        return [relation.lhs - relation.rhs for relation in relations if truth(relation, region) is None]
    if isinstance(expr, sp.Max | sp.Min):
        return [one - other for one, other in combinations(expr.args, 2) if not is_infinite(one - other)]
    return [expr.args[0]]
