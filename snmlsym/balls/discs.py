"""Taylor models: bounds on a complex disc that stay tight where large terms cancel and a plain ball would not."""

from functools import partial
from typing import Any

import sympy as sp
from flint import acb, acb_poly, acb_series, arb, ctx, fmpq

from .expansions import Coefficients, at_pole, confluent, exp_coefficients, power_coefficients
from .special import special, taylor_coefficients, taylor_rest
from .values import NAN, ONE, ZERO, Model, Value, ball, is_integer, sign, spread

_COMPLEX = acb(0)
_NO_EXPONENT = acb_poly()


def size(poly: acb_poly) -> arb:
    """A bound on the modulus over the unit disc."""
    return sum(map(acb.abs_upper, poly.coeffs()), arb(0))


def _range(poly: acb_poly) -> acb:
    return poly[0] + spread(size(poly.right_shift(1)), _COMPLEX)


def _middle(poly: acb_poly | acb_series) -> acb_poly:
    return acb_poly([c.mid() for c in poly.coeffs()])


def _about(q: acb_poly) -> acb_poly:
    """q + O(q**2), which holds both q / (1 - q) and log(1 + q), if |q| < 1."""
    most = size(q)
    return q * (1 + spread(most / (1 - most), _COMPLEX)) if most < 1 else acb_poly([NAN])


def _cut(poly: acb_poly, degree: int) -> acb_poly:
    """The same on the unit disc, with the higher terms in the last coefficient."""
    if poly.degree() <= degree:
        return poly
    return poly.truncate(degree) + acb_poly([_range(poly.right_shift(degree))]).left_shift(degree)


def _zeros(poly: acb_poly) -> int:
    return next((k for k, c in enumerate(poly.coeffs()) if not c.is_zero()), 0)


class Disc(Model):
    """exp(exponent(y)) poly(y) / y**pole for |y| <= 1, where the coefficients may vary with y inside their balls.

    A finite model with no pole also says that the function is analytic on the disc.

    >>> z = Disc.around(arb(1000), arb(100))
    >>> bool(abs((z * z - z * z).ball()) < 1e-6)
    True
    """

    is_wide = True
    _flat: acb_poly | None = None
    _ball: acb | None = None

    def __init__(self, poly: acb_poly, degree: int, exponent: acb_poly = _NO_EXPONENT, pole: int = 0) -> None:
        if pole and (common := min(pole, _zeros(poly))):
            poly, pole = poly.right_shift(common), pole - common
        self.poly, self.degree, self.exponent, self.pole = _cut(poly, degree), degree, exponent, pole

    @classmethod
    def around(cls, centre: Value, radius: Value, degree: int = 12) -> "Disc":
        return cls(acb_poly([centre, radius]), degree)

    def _lift(self, other: Value) -> "Disc":
        return other if isinstance(other, Disc) else Disc(acb_poly([ball(other)]), self.degree)

    def zoomed(self, factor: fmpq, degree: int) -> "Disc":
        """The model at factor y. Only for a factor up to 1 is it still an enclosure."""
        line = acb_poly([0, factor])
        exponent = self.exponent if self.exponent is _NO_EXPONENT else self.exponent(line)
        return Disc(self.poly(line) * arb(factor) ** -self.pole, degree, exponent, self.pole)

    def flat(self) -> acb_poly:
        """One polynomial that encloses the function."""
        if self._flat is None:
            self._flat = acb_poly([NAN]) if self.pole else self._rebased(_NO_EXPONENT)
        return self._flat

    def _rebased(self, exponent: acb_poly) -> acb_poly:
        """The polynomial that goes with another exponent."""
        if exponent is self.exponent:
            return self.poly
        return self.poly * Disc(self.exponent - exponent, self.degree)._exponential().poly

    def ball(self) -> acb:
        if self._ball is None:
            self._ball = acb(NAN) if self.pole else _range(self.poly) * _range(self.exponent).exp()
        return self._ball

    def centre(self) -> acb:
        return acb(NAN) if self.pole else self.poly[0] * self.exponent[0].exp()

    def bound(self) -> arb:
        """A bound on the modulus."""
        return NAN if self.pole else size(self.poly) * _range(self.exponent).real.upper().exp()

    def sign(self) -> int | None:
        """The sign on the real diameter."""
        return None if self.pole or not _range(self.exponent).is_finite() else sign(_range(self.poly))

    def __add__(self, other: Value) -> "Disc":
        other = self._lift(other)
        if self.exponent is other.exponent and self.pole == other.pole:
            return Disc(self.poly + other.poly, self.degree, self.exponent, self.pole)
        exponent, pole = self.exponent, max(self.pole, other.pole)
        if other.exponent is not exponent and other._scale() > self._scale():
            exponent = other.exponent
        first, second = (term._rebased(exponent).left_shift(pole - term.pole) for term in (self, other))
        return Disc(first + second, self.degree, exponent, pole)

    def _scale(self) -> arb:
        return (self.exponent[0].real.exp() * size(self.poly)).mid()

    def __mul__(self, other: Value) -> "Disc":
        if not isinstance(other, Disc):
            return Disc(self.poly * ball(other), self.degree, self.exponent, self.pole)
        first, second = self.exponent, other.exponent
        exponent = first if second is _NO_EXPONENT else second if first is _NO_EXPONENT else first + second
        return Disc(self.poly * other.poly, self.degree, exponent, self.pole + other.pole)

    def polynomial(self, coefficients: list[Value]) -> "Disc":
        z, total = _cut(self.flat(), self.degree), acb_poly()
        if z.degree() < 2:
            return Disc(acb_poly(list(map(ball, coefficients)))(z), self.degree)
        for c in reversed(coefficients):
            total = _cut(total * z + ball(c), self.degree)
        return Disc(total, self.degree)

    def _compose(self, coefficients: Coefficients) -> "Disc":
        """f(poly) by Taylor's theorem, or as a plain ball where that is narrower."""
        wide, centre = coefficients(_range(self.poly), self.degree + 1), self.poly[0].mid()
        step = self.poly - centre
        if not all(ball(c).is_finite() for c in wide):
            return self._lift(NAN)
        if abs(wide[-1]) * size(step) ** self.degree > acb(wide[0]).rad():
            return self._lift(wide[0])
        return Disc(step, self.degree).polynomial([*coefficients(centre, self.degree), wide[-1]])

    def _expanded(self, centre: Value, coefficients: list[Value], rest: arb) -> "Disc":
        """A power series in h = poly - centre, whose terms beyond these add up to at most `rest` |h|**degree."""
        if not ball(coefficients[0] + rest).is_finite():
            return self._lift(NAN)
        last = coefficients[-1] + spread(rest, _COMPLEX)
        return Disc(self.poly - centre, self.degree).polynomial([*coefficients[:-1], last])

    def _geometric(self, coefficients: Coefficients, growth: Value) -> "Disc":
        """For a series whose coefficients, from the last on, each grow at most by that factor."""
        centre = self.poly[0].mid()
        terms, ratio = coefficients(centre, self.degree + 1), size(self.poly - centre) * growth
        return self._expanded(centre, terms, abs(terms[-1]) * ratio / (1 - ratio) if ratio < 1 else NAN)

    def _exponential(self) -> "Disc":
        if size(self.poly - self.poly[0].mid()) * 2 < self.degree:
            return self._geometric(exp_coefficients, fmpq(1, self.degree + 1))
        return self._lift(_range(self.poly).exp())

    def _binomial(self, exponent: fmpq) -> "Disc":
        growth = max(abs(exponent - self.degree) / (self.degree + 1), ONE) / self.poly[0].mid().real.abs_lower()
        return self._geometric(partial(power_coefficients, exponent), growth)

    def _by_majorant(self, function: Any, parameters: list[Value]) -> "Disc":
        """Much closer than Lagrange's remainder, for the functions whose later coefficients can be summed."""
        centre = self.poly[0].mid().real
        if not (rest := taylor_rest(function, parameters, centre, size(self.poly - centre), self.degree)).is_finite():
            return self._lift(NAN)
        return self._expanded(centre, taylor_coefficients(function, parameters, centre, self.degree + 1), rest)

    def _inverse(self) -> acb_poly:
        """1 / poly = guess / (1 - miss), where the guess is its Taylor polynomial and miss = 1 - guess poly."""
        if self.poly[0].contains(0) or not size(self.poly).is_finite():
            return acb_poly([NAN])
        ctx.cap = self.degree
        guess = _middle(acb_series(_middle(self.poly).coeffs(), prec=self.degree).inv())
        miss = _cut(1 - guess * self.poly, self.degree)
        return _cut(guess + guess * _about(miss), self.degree)

    def exp(self) -> "Disc":
        return Disc(acb_poly([1]), self.degree, _cut(self.flat(), self.degree))

    def log(self) -> "Disc":
        """For the polynomial p of midpoints, log p is the integral of p' / p, and poly / p is close to 1."""
        if self.pole or sign(self.poly[0]) != 1:
            return self._lift(NAN)
        middle = _middle(self.poly)
        inverse = Disc(middle, self.degree)._inverse()
        main = (middle.derivative() * inverse).integral() + middle[0].log()
        return Disc(main + _about((self.poly - middle) * inverse) + self.exponent, self.degree)

    def power(self, exponent: fmpq) -> "Disc":
        if is_integer(exponent) and 0 <= exponent <= 64:
            if exponent < 2:
                return self if exponent else self._lift(arb(1))
            root = self.power(fmpq(exponent.p // 2))
            return root * root * self if exponent.p % 2 else root * root
        scaled = _NO_EXPONENT if self.exponent is _NO_EXPONENT else self.exponent * arb(exponent)
        if is_integer(exponent) and -64 <= exponent < 0:
            zeros = _zeros(self.poly)
            inverse = Disc(self.poly.right_shift(zeros), self.degree)._inverse().left_shift(self.pole)
            raised = Disc(inverse, self.degree, pole=zeros).power(-exponent)
            return Disc(raised.poly, self.degree, scaled, raised.pole)
        if self.pole:
            return self._lift(NAN)
        base = Disc(self.poly, self.degree)
        if abs(exponent) > 4 and (side := base.sign()) and (side > 0 or is_integer(exponent)):
            logarithm = (base * arb(side)).log().poly
            return Disc(acb_poly([side ** int(exponent.p % 2)]), self.degree, scaled + logarithm * arb(exponent))
        return Disc(base._binomial(exponent).poly, self.degree, scaled)

    def special(self, function: Any, parameters: list[Value]) -> Value:
        z = self if self.exponent is _NO_EXPONENT and not self.pole else Disc(self.flat(), self.degree)
        is_integral = function is sp.uppergamma and is_integer(parameters[0]) and -32 < parameters[0] <= 0
        if (is_integral or function in (sp.loggamma, sp.polygamma, sp.besselk)) and abs(z.ball()) < 1:
            value = at_pole(function, parameters, ZERO, self)
            if value is not None and ball(value).is_finite():
                return value
        elif abs(z.ball()) > 24:
            value = confluent(function, parameters, z, 16)
            if value is not None and ball(value).is_finite():
                return value
        if (value := z._by_majorant(function, parameters)).ball().is_finite():
            return value
        value = z._compose(partial(taylor_coefficients, function, parameters))
        return value if value.ball().is_finite() else special(function, *parameters, z.ball())


def bound_of(value: Value) -> arb:
    """A bound on the modulus, on a disc or a ball."""
    return value.bound() if isinstance(value, Disc) else ball(value).abs_upper()


def centre_of(value: Value) -> arb:
    """The real values, or those at the centre of a disc."""
    return (value.centre() if isinstance(value, Disc) else ball(value)).real
