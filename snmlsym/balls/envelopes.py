"""An integrand as powers times one exponential, in which large terms can cancel. It serves only for bounds."""

from collections import defaultdict
from functools import lru_cache
from typing import NamedTuple

import sympy as sp
from flint import arb, fmpq

from .programs import Point, evaluate, rational
from .values import NAN, Value, ball, sign, spread


class Envelope(NamedTuple):
    """f = exp(exponent) prod(base**power), wherever all of the positives have a positive real part."""

    parts: sp.Tuple  # the exponent, the bases and the positives, so that one program computes them all
    powers: list[fmpq]
    moduli: list[bool]  # whether the base stands for its absolute value, whose root is real whatever its sign
    remainders: list[sp.Symbol]  # in the exponent, for analytic functions of modulus at most 1/12

    def at(self, point: Point) -> tuple[Value, list[tuple[Value, fmpq, bool]]]:
        """The exponent, and each base with its power and with whether it must be positive for f to be real."""
        remainder = spread(arb(fmpq(1, 12)), sum(map(ball, point.values())))
        exponent, bases, positives = evaluate(self.parts, point | dict.fromkeys(self.remainders, remainder))
        rows = zip(bases, self.powers, self.moduli, strict=True)
        factors = [(base, power, power.q > 1 and not is_modulus) for base, power, is_modulus in rows]
        return exponent if all(sign(z) == 1 for z in positives) else NAN, factors


def is_root_of_modulus(factor: sp.Expr) -> bool:
    return bool(factor.is_Pow and isinstance(factor.base, sp.Abs) and factor.exp.is_Rational and factor.exp.q > 1)


@lru_cache(maxsize=64)
def envelope(f: sp.Expr) -> Envelope:
    """Gamma functions go by Stirling's formula at z + 1, whose remainder is at most 1 / (12 Re(z + 1)) (Binet).

    >>> x = sp.Symbol("x")
    >>> envelope(sp.sqrt(x) * 2**x * sp.exp(-x)).parts
    (-x + x*log(2), (x,), (2,))
    """
    positives: list[sp.Expr] = []
    remainders: dict[sp.Expr, sp.Symbol] = defaultdict(sp.Dummy)

    def log(z: sp.Expr) -> sp.Expr:
        if z.func is sp.gamma and z.free_symbols:
            (z,) = z.args
            positives.append(z)
            return (z + sp.S.Half) * sp.log(z + 1) - z - 1 + sp.log(2 * sp.pi) / 2 + remainders[z] - log(z)
        positives.append(z)
        return sp.log(z)

    exponent, powers = sp.S.Zero, defaultdict[sp.Expr, fmpq](fmpq)
    for factor in sp.Mul.make_args(f):
        base, power = factor.args if factor.is_Pow and factor.free_symbols else (factor, sp.S.One)
        if factor.func is sp.exp:
            exponent += factor.exp
        elif power.is_Rational and not (base.func is sp.gamma and base.free_symbols):
            powers[base] += rational(power)
        else:
            exponent += power * log(base)
    moduli = [isinstance(base, sp.Abs) and power.q > 1 for base, power in powers.items()]
    bases = (base.args[0] if is_modulus else base for base, is_modulus in zip(powers, moduli, strict=True))
    parts = sp.Tuple(exponent, sp.Tuple(*bases), sp.Tuple(*positives))
    return Envelope(parts, [*powers.values()], moduli, [*remainders.values()])
