"""Linear algebra whose entries are expressions."""

from collections.abc import Collection, Sequence
from contextlib import suppress
from typing import Any

import sympy as sp
from flint import arb_mat

from snmlsym.balls import precision
from snmlsym.balls.programs import constant
from snmlsym.balls.values import ball
from snmlsym.errors import UnableError
from snmlsym.exact.forms import normal
from snmlsym.exact.polynomials import Fraction, Ring, add, multiply
from snmlsym.exact.regions import Region, symbols_of

_BITS = 256


def _eliminated(rows: list[list[Fraction]], width: int, ring: Ring) -> tuple[list[int], Fraction]:
    """Gauss-Jordan elimination in place: the pivot columns, and the signed product of the pivots."""
    columns: list[int] = []
    volume = ring.one, ring.one
    for column in range(width):
        top = len(columns)
        found = next((index for index in range(top, len(rows)) if not rows[index][column][0].is_zero()), None)
        if found is None:
            continue
        rows[top], rows[found] = rows[found], rows[top]
        above, below = rows[top][column]
        volume = ring.lowest(multiply(volume, (above if found == top else -above, below)))
        rows[top] = [ring.lowest(multiply(entry, (below, above))) for entry in rows[top]]
        for index, row in enumerate(rows):
            if index != top and not row[column][0].is_zero():
                share = -row[column][0], row[column][1]
                rows[index] = [
                    ring.lowest(add(entry, multiply(share, pivot))) for entry, pivot in zip(row, rows[top], strict=True)
                ]
        columns.append(column)
    return columns, volume


def determinant(matrix: Sequence[Sequence[sp.Expr]], region: Region) -> sp.Expr:
    """By elimination in lowest terms, which keeps the entries of a structured matrix short."""
    if len(matrix) == 1:
        return matrix[0][0]
    ring = Ring(*(entry for row in matrix for entry in row))
    rows = [list(map(ring.fraction, row)) for row in matrix]
    columns, volume = _eliminated(rows, len(rows), ring)
    return normal(ring.quotient(volume), region) if len(columns) == len(rows) else sp.S.Zero


def is_independent(vectors: Sequence[Sequence[sp.Expr]]) -> bool:
    """Whether vectors of numbers are seen to be linearly independent: their Gram matrix is positive definite."""
    with suppress(UnableError), precision(_BITS):  # in balls, since an exact determinant swells with each logarithm
        matrix = arb_mat([[ball(constant(entry)) for entry in vector] for vector in vectors])
        return bool((matrix * matrix.transpose()).det() > 0)
    return False


def solve(matrix: Sequence[Sequence[sp.Expr]], right: Sequence[sp.Expr]) -> list[sp.Expr] | None:
    """A solution of matrix · unknowns = right, if there is one."""
    ring = Ring(*right, *(entry for row in matrix for entry in row))
    rows = [list(map(ring.fraction, [*row, value])) for row, value in zip(matrix, right, strict=True)]
    return _solved(rows, ring)


def _solved(rows: list[list[Fraction]], ring: Ring) -> list[sp.Expr] | None:
    width = len(rows[0]) - 1
    columns, _ = _eliminated(rows, width, ring)
    if any(not row[-1][0].is_zero() for row in rows[len(columns) :]):
        return None
    values = {column: ring.quotient(row[-1]) for column, row in zip(columns, rows, strict=False)}
    return [values.get(column, sp.S.Zero) for column in range(width)]


def combination(target: sp.Expr, basis: Sequence[sp.Expr], symbols: Collection[sp.Symbol]) -> list[sp.Expr] | None:
    """Coefficients free of the symbols that combine the basis into the target, if comparing monomials finds them.

    >>> x, k = sp.symbols("x k")
    >>> combination(k * x / (x + 1), [sp.S.One, 1 / (x + 1)], [x])
    [k, -k]
    """
    ring = Ring(target, *basis)
    moving = [bool(symbols_of(atom) & set(symbols)) for atom in ring.generators]
    fractions, common = [ring.fraction(expr) for expr in (*basis, target)], ring.one
    for _, bottom in fractions:
        common *= bottom / common.gcd(bottom)
    rows: dict[tuple[int, ...], list[dict[tuple[int, ...], Any]]] = {}  # one equation for each monomial in the symbols
    for column, (top, bottom) in enumerate(fractions):
        for powers, number in ring.reduced(top * (common / bottom)).terms():
            key = tuple(power * moves for power, moves in zip(powers, moving, strict=True))
            rest = tuple(power - part for power, part in zip(powers, key, strict=True))
            rows.setdefault(key, [{} for _ in fractions])[column][rest] = number
    if not rows:
        return [sp.S.Zero] * len(basis)
    return _solved([[(ring.one.context().from_dict(entry), ring.one) for entry in row] for row in rows.values()], ring)
