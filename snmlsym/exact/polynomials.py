"""Expressions as quotients of polynomials in their atoms, on FLINT.

The identities used here are ring arithmetic, z**(a + b) = z**a z**b, (z**(1/q))**q = z, and |z|**2 = z**2 for a real z.
"""

from collections.abc import Iterable
from functools import reduce

import sympy as sp
from flint import fmpq, fmpq_mpoly, fmpq_mpoly_ctx, fmpz

from snmlsym.errors import UnableError
from snmlsym.exact.regions import remembered, symbols_of

# FLINT cannot be interrupted, so it gets no job beyond these sizes.
MOST_DEGREE, MOST_TERMS, MOST_FACTORED_DEGREE = 20_000, 200_000, 60

Fraction = tuple[fmpq_mpoly, fmpq_mpoly]
Atom = tuple[sp.Expr, sp.Expr]  # a base, and an exponent with no rational factor


def rational(value: fmpq) -> sp.Rational:
    return sp.Rational(int(value.p), int(value.q))


@remembered
def primes(number: sp.Rational) -> tuple[tuple[sp.Integer, int], ...]:
    """A positive rational as powers of its small primes and of what is left."""
    return tuple(
        (sp.Integer(int(prime)), side * power)
        for side, part in ((1, number.p), (-1, number.q))
        for prime, power in (fmpz(part).factor_smooth(15) if part.bit_length() < 2000 else [(part, 1)])
    )


def radicands(expr: sp.Basic) -> list[sp.Expr]:
    """The sums under its roots."""
    return [part.base for part in expr.atoms(sp.Pow) if part.base.is_Add and part.exp.is_Rational and part.exp.q > 1]


def is_power(expr: sp.Expr) -> bool:
    return bool(expr.is_Pow or isinstance(expr, sp.exp))


@remembered
def _atoms(expr: sp.Expr) -> tuple[tuple[Atom, sp.Rational], ...]:
    """A factor that is no sum, product or integer power, as a product of rational powers of atoms."""
    if not is_power(expr):
        return (((expr, sp.S.One), sp.S.One),)
    base, exponent = expr.as_base_exp()
    bases = primes(base) if base.is_Rational and base > 0 else ((base, 1),)
    pieces = [term.as_coeff_Mul(rational=True) for term in ((exponent,) if exponent.is_Atom else terms(exponent))]
    return tuple(((part, unit), power * multiple) for part, power in bases for multiple, unit in pieces)


def _is_compound(expr: sp.Expr) -> bool:
    return bool(expr.is_Add or expr.is_Mul or expr.is_Rational or is_power(expr))


class Ring:
    """The polynomials in all atoms of some expressions, with the relations between a root and its radicand."""

    def __init__(self, *exprs: sp.Expr) -> None:
        self._steps: dict[Atom, sp.Rational] = {}
        self._seen: set[sp.Expr] = set()
        for expr in exprs:
            self._collect(expr)
        # In the lexicographic order a root then leads its own relation, so that a remainder applies it.
        atoms = sorted(self._steps, key=lambda atom: (-sp.Tuple(*atom).count(sp.Basic), sp.default_sort_key(atom)))
        atoms.sort(key=lambda atom: self._radicand(atom) is None)
        self._context = fmpq_mpoly_ctx.get(("g", len(atoms)), "lex")
        self._gens = dict(zip(atoms, self._context.gens(), strict=True))
        self._known: dict[sp.Expr, Fraction] = {}
        self.one = self._context.constant(1)
        self.generators = [base ** (unit * self._steps[base, unit]) for base, unit in atoms]
        self._relations = []
        for atom in atoms:
            if (radicand := self._radicand(atom)) is not None:
                top, bottom = self._convert(radicand[0])
                if bottom.is_one():
                    self._relations.append(self._gens[atom] ** radicand[1] - top)

    def _radicand(self, atom: Atom) -> tuple[sp.Expr, int] | None:
        base, unit = atom
        if unit == 1 and isinstance(base, sp.Abs):
            return base.args[0] ** 2, 2 * self._steps[atom].q
        return (base, self._steps[atom].q) if unit == 1 and _is_compound(base) else None

    def _collect(self, expr: sp.Expr) -> None:
        if expr.is_Rational or expr in self._seen:
            return
        self._seen.add(expr)
        if expr.is_Add or expr.is_Mul or (expr.is_Pow and expr.exp.is_Integer):
            for part in expr.args:
                self._collect(part)
            return
        if expr.is_Number or expr is sp.zoo:
            raise UnableError(f"{expr} is not an exact finite number")
        for (base, unit), power in _atoms(expr):
            if unit == 1 and _is_compound(base):
                self._collect(base)
                if power.is_Integer:
                    continue
            if isinstance(base, sp.Abs):
                self._collect(base.args[0] ** 2)
            # exp(100) need not be a polynomial of degree 100 in e, nor exp(5x) - 1 one with cyclotomic factors.
            first = abs(power) if base is sp.E and (abs(power) > 2 or not symbols_of(unit)) else sp.S.One
            self._steps[base, unit] = self._steps.get((base, unit), first).gcd(power)

    def _convert(self, expr: sp.Expr) -> Fraction:
        if expr not in self._known:
            self._known[expr] = self._build(expr)
        return self._known[expr]

    def _build(self, expr: sp.Expr) -> Fraction:
        if expr.is_Rational:
            return self._context.constant(fmpq(expr.p, expr.q)), self.one
        if expr.is_Add:
            return reduce(add, map(self._convert, expr.args))
        if expr.is_Mul:
            return reduce(multiply, map(self._convert, expr.args))
        if expr.is_Pow and expr.exp.is_Integer:
            return _power(self._convert(expr.base), int(expr.exp))
        return reduce(multiply, (self._atom(atom, power) for atom, power in _atoms(expr)), (self.one, self.one))

    def _atom(self, atom: Atom, power: sp.Rational) -> Fraction:
        if atom[1] == 1 and _is_compound(atom[0]):
            # Whole powers go to the radicand, which keeps roots out of denominators.
            whole = _power(self._convert(atom[0]), power.p // power.q)
            rest = power % 1
            return multiply(whole, (self._gens[atom] ** int(rest / self._steps[atom]), self.one)) if rest else whole
        return _power((self._gens[atom], self.one), int(power / self._steps[atom]))

    def reduced(self, polynomial: fmpq_mpoly) -> fmpq_mpoly:
        return reduce(lambda rest, relation: rest % relation, self._relations, polynomial)

    def lowest(self, fraction: Fraction) -> Fraction:
        return _lowest(*map(self.reduced, _lowest(*fraction))) if self._relations else _lowest(*fraction)

    def fraction(self, expr: sp.Expr) -> Fraction:
        """Numerator and denominator, in lowest terms."""
        return self.lowest(self._convert(expr))

    def quotient(self, fraction: Fraction) -> sp.Expr:
        return sp.Mul(*(part**power for part, power in factors(self.expr(fraction[0]) / self.expr(fraction[1]))))

    def monomial(self, powers: Iterable[int]) -> sp.Expr:
        return sp.Mul(*(atom ** int(power) for atom, power in zip(self.generators, powers, strict=True) if power))

    def expr(self, polynomial: fmpq_mpoly) -> sp.Expr:
        return sp.Add(*(rational(number) * self.monomial(powers) for powers, number in polynomial.terms()))

    def coefficients(self, polynomial: fmpq_mpoly, index: int) -> list[sp.Expr]:
        """The coefficients of one generator's powers, lowest first."""
        rows: list[dict[tuple[int, ...], fmpq]] = [{} for _ in range(polynomial.degrees()[index] + 1)]
        for powers, number in polynomial.terms():
            rows[powers[index]][(*powers[:index], 0, *powers[index + 1 :])] = number
        return [self.expr(self._context.from_dict(row)) for row in rows]


def _lowest(top: fmpq_mpoly, bottom: fmpq_mpoly) -> Fraction:
    if bottom.is_zero():
        raise UnableError("division by zero")
    common = top.gcd(bottom) * bottom.leading_coefficient()
    return top / common, bottom / common


def add(left: Fraction, right: Fraction) -> Fraction:
    common = left[1].gcd(right[1])
    return left[0] * (right[1] / common) + right[0] * (left[1] / common), left[1] * (right[1] / common)


def multiply(left: Fraction, right: Fraction) -> Fraction:
    if len(left[0]) * len(right[0]) + len(left[1]) * len(right[1]) > 50 * MOST_TERMS:
        raise UnableError("a product is too large to expand")
    return left[0] * right[0], left[1] * right[1]


def _power(base: Fraction, exponent: int) -> Fraction:
    top, bottom = base if exponent >= 0 else base[::-1]
    size = abs(exponent)
    if bottom.is_zero():
        raise UnableError("division by zero")
    if size > MOST_DEGREE or fmpz.bin_uiui(size + max(len(top), len(bottom)) - 1, size) > MOST_TERMS:
        raise UnableError("a power is too large to expand")
    return top**size, bottom**size


@remembered
def factors(expr: sp.Expr) -> tuple[tuple[sp.Expr, int], ...]:
    """A rational number and polynomials, irreducible unless of high degree, with their integer exponents."""
    ring = Ring(expr)
    number, parts = fmpq(1), []
    for side, polynomial in zip((1, -1), ring.fraction(expr), strict=True):
        if polynomial.is_zero():
            return ((sp.S.Zero, 1),)
        if polynomial.total_degree() <= MOST_FACTORED_DEGREE:
            content, found = polynomial.factor()
        else:
            content, found = polynomial.factor_squarefree()
        number *= content**side
        parts += [(ring.expr(part), side * int(power)) for part, power in found]
    return ((rational(number), 1), *parts)


@remembered
def terms(expr: sp.Expr) -> tuple[sp.Expr, ...]:
    """The monomials of the numerator, each over the whole denominator."""
    ring = Ring(expr)
    top, bottom = ring.fraction(expr)
    below = sp.Mul(*(part**-power for part, power in factors(ring.expr(bottom))))
    return tuple(rational(number) * ring.monomial(powers) * below for powers, number in top.terms())


@remembered
def as_polynomials(expr: sp.Expr) -> tuple[tuple[sp.Expr, tuple[sp.Expr, ...]], ...]:
    """For each atom in which `expr` is a polynomial: the atom, and the coefficients of its powers."""
    ring = Ring(expr)
    top, bottom = ring.fraction(expr)
    below = ring.expr(bottom)
    return tuple(
        (atom, tuple(part / below for part in ring.coefficients(top, index)))
        for index, atom in enumerate(ring.generators)
        if 0 < top.degrees()[index] <= MOST_DEGREE and bottom.degrees()[index] == 0
    )
