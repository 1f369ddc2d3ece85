"""Textbook families, typed as their users type them, against theory and against mpmath.

Each row restates its density for mpmath, with an estimate derived by hand. No expected value touches the product.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import pytest
import sympy as sp
from mpmath import MPContext

from snmlsym import NML, SNML, Bayes, Family, enclose, shtarkov, verify

mp = MPContext()
mp.dps = 40  # An end point like x^(-1/2) costs the quadrature half of these.
exp, log, sqrt, pi, inf, half = mp.exp, mp.log, mp.sqrt, mp.pi, mp.inf, mp.mpf(0.5)

P, R, U, N = "(0,oo)", "(-oo,oo)", "(0,1)", "0..oo"
POSITIVE, UNIT = sp.Interval.open(0, sp.oo), sp.Interval.open(0, 1)
x, y, z, a, b, c, t, mu = sp.symbols("x y z a b c t mu")
r, s, lam, nu = sp.symbols("r sigma lambda nu", positive=True)
w, m = sp.symbols("w m", real=True)
k = sp.Symbol("k", integer=True, nonnegative=True)

# The initials of the statuses of (a) to (f); a dot leaves one open.
PROVED, REFUTED = "pppppp", "rrrrrr"
MOVING_PROVED, MOVING_REFUTED = "ppii.i", "rriiri"
IRREGULAR_REFUTED = "rrirrr"


# A measure integrates a function of the next outcome. It is told the past, where the function may have corners.


def line(*cuts, corners=lambda past: ()):
    def integral(f, past):
        inner = [point for point in corners(past) if cuts[0] < point < cuts[-1]]
        return mp.quad(f, sorted({*cuts, *inner}))

    return integral


def charted(point, slope, measure):
    """A change of variable, for tails that are too slow for quadrature."""
    return lambda f, past: measure(lambda u: f(point(u)) * slope(u), past)


def periodic(count):
    """The trapezoid rule, which converges geometrically around a circle."""
    return lambda f, past: mp.fsum(f(2 * pi * step / count) for step in range(count)) * 2 * pi / count


def counting(points):
    return lambda f, past: mp.fsum(f(number(point)) for point in points)


def power_series(start):
    """A sum whose terms have an expansion in whole powers of 1/x, which is what Richardson's method needs."""
    return lambda f, past: mp.nsum(f, [start, inf], method="richardson", tol=1e-22)


def with_atom(point, measure):
    return lambda f, past: f(mp.mpf(point)) + measure(f, past)


def product(first, second):
    """For a function that is a product g(x) h(y)."""

    def integral(f, past):
        xs, ys = zip(*past, strict=True)
        return first(lambda u: f((u, ys[0])), xs) * second(lambda v: f((xs[0], v)), ys) / f(past[0])

    return integral


def mean(sample, statistic=lambda u: u):
    return mp.fsum(map(statistic, sample)) / len(sample)


def variance(sample, statistic=lambda u: u):
    centre = mean(sample, statistic)
    return mean(sample, lambda u: (statistic(u) - centre) ** 2)


def means(sample):
    return tuple(map(mean, zip(*sample, strict=True)))


def clamp(value, low, high):
    return min(max(value, mp.mpf(low)), mp.mpf(high))


def normal(u, centre, spread):
    return exp(-((u - centre) ** 2) / (2 * spread)) / sqrt(2 * pi * spread)


def gamma(u, shape, average):
    return u ** (shape - 1) * exp(-shape * u / average) * (shape / average) ** shape / mp.gamma(shape)


def poisson(u, average):
    return exp(-average) * average**u / mp.factorial(u)


def binomial(u, trials, chance):
    return mp.binomial(trials, u) * chance**u * (1 - chance) ** (trials - u)


def negative_binomial(u, successes, average):
    chance = successes / (successes + average)
    return mp.binomial(u + successes - 1, u) * chance**successes * (1 - chance) ** u


def wald(u, average, shape):
    return sqrt(shape / (2 * pi * u**3)) * exp(-shape * (u - average) ** 2 / (2 * average**2 * u))


def compound(u, count, average):
    """A Poisson number of exponential terms, with count^2 / average fixed by the caller."""
    rate = count / average
    return exp(-count - rate * u) * (count * rate * mp.hyp0f1(2, count * rate * u) if u else 1)


def von_mises(u, direction, concentration):
    return exp(concentration * mp.cos(u - direction)) / (2 * pi * mp.besseli(0, concentration))


def solve(function, value, start):
    return mp.findroot(lambda v: function(v) - value, (start, start * 1.01), tol=1e-36)


def direction_and_concentration(sample):
    length, direction = mp.polar(mean(sample, mp.expj))
    return direction, solve(lambda v: mp.besseli(1, v) / mp.besseli(0, v), length, 2 * length / (1 - length**2))


def number(value):
    return tuple(map(number, value)) if isinstance(value, tuple) else mp.mpf(str(value))


HALF_LINE, LINE = line(0, 1, 5, inf), line(-inf, -3, 0, 3, inf)
BELL = line(-30, -6, 0, 6, 30)
FROM_ZERO, WHOLE = line(0, inf, corners=list), line(-inf, inf, corners=list)
LOG_LINE, LOG_BELL = charted(exp, exp, LINE), charted(exp, exp, BELL)
COUNTS = counting(range(150))


@dataclass
class Row:
    typed: tuple
    verdicts: str
    given: list
    sequence: list
    density: Callable
    estimate: Callable
    measure: Callable
    prior: tuple = ()  # The root of the Fisher information, and cuts of the parameter's range.
    at: dict | None = None

    @cached_property
    def family(self):
        density, support, parameters, *options = self.typed
        return Family(density, support, parameters, **dict(*options))

    def fixed(self, value):
        return value.subs({symbol: self.at[symbol.name] for symbol in self.family.constants})

    def likelihood(self, sample, parameter):
        return mp.fprod(self.density(outcome, parameter) for outcome in sample)

    def maximum(self, sample):
        return self.likelihood(sample, self.estimate(sample))

    def normalizer(self, past, steps=1):
        if not steps:
            return self.maximum(past)
        return self.measure(lambda outcome: self.normalizer([*past, outcome], steps - 1), past)

    @cached_property
    def sample(self):
        return [number(outcome) for outcome in self.given + self.sequence]

    @cached_property
    def snml(self):
        ends = range(len(self.given), len(self.sample))
        return mp.fprod(self.maximum(self.sample[: end + 1]) / self.normalizer(self.sample[:end]) for end in ends)

    @property
    def jeffreys(self):
        prior, *cuts = self.prior
        whole, start = (
            mp.quad(lambda parameter, part=part: prior(parameter) * self.likelihood(part, parameter), cuts)
            for part in (self.sample, self.sample[: len(self.given)])
        )
        return whole / start


ROWS = {
    "uniform rectangle": Row(
        ("1/(a*b)", {"x": "[0,a]", "y": "[0,b]"}, {"a": P, "b": P}),
        MOVING_PROVED, [(1, 2)], [(2, 1), (1, 3)], lambda u, v: 1 / mp.fprod(v),
        lambda xs: [*map(max, zip(*xs, strict=True))], product(FROM_ZERO, FROM_ZERO),
    ),
    "competing risks": Row(
        ("a^d*b^(1-d)*exp(-(a+b)*x)", {"x": P, "d": "{0,1}"}, {"a": P, "b": P}),
        REFUTED, [(1, 0)], [(2, 1), (1, 1)], lambda u, v: gamma(u[0], 1, v[0]) * binomial(u[1], 1, v[1]), means,
        product(HALF_LINE, counting(range(2))),
    ),
    "random walk distribution": Row(
        (sp.exp(-((1 - lam * r) ** 2) / (2 * lam**2 * r)) / sp.sqrt(2 * sp.pi * r), {r: POSITIVE}, {lam: POSITIVE}),
        REFUTED, [1], [2, 0.5], lambda u, v: wald(1 / u, v, 1) / u**2, lambda xs: mean(xs, lambda u: 1 / u), HALF_LINE,
    ),
    # Gamma families in disguise.
    "half-life": Row(
        ("log(2)/h*2^(-x/h)", {"x": "[0,oo)"}, {"h": P}),
        PROVED, [1], [2, 0.5], lambda u, v: gamma(u, 1, v), mean, HALF_LINE,
    ),
    "decibel mean": Row(
        (10 ** (-w / 10) * sp.exp(-x * 10 ** (-w / 10)), {x: POSITIVE}, {w: sp.Reals}),
        PROVED, [1], [2, 0.5], lambda u, v: gamma(u, 1, v), mean, HALF_LINE,
    ),
    "survival chance": Row(
        ("-log(q)*q**x", {"x": P}, {"q": U}),
        PROVED, [1], [2, 3], lambda u, v: gamma(u, 1, v), mean, HALF_LINE,
    ),
    "half-normal": Row(
        (sp.sqrt(2) / (s * sp.sqrt(sp.pi)) * sp.exp(-(r**2) / (2 * s**2)), {r: POSITIVE}, {s: POSITIVE}),
        PROVED, [1], [2, 0.5], lambda u, v: 2 * normal(u, 0, v), lambda xs: mean(xs, lambda u: u**2), HALF_LINE,
    ),
    "scaled inverse chi-squared": Row(
        ((s**2 * nu / 2) ** (nu / 2) / sp.gamma(nu / 2) * sp.exp(-nu * s**2 / (2 * x)) / x ** (1 + nu / 2),
         {x: POSITIVE}, {s: POSITIVE}, {"constants": {nu: POSITIVE}}),
        PROVED, [1], [2, 3], lambda u, v: gamma(1 / u, 5 * half, v) / u**2, lambda xs: mean(xs, lambda u: 1 / u),
        HALF_LINE, at={"nu": 5},
    ),
    "Stacy": Row(
        ("p/a^d*x^(d-1)*exp(-(x/a)^p)/gamma(d/p)", {"x": P}, {"a": P}, {"constants": {"d": P, "p": P}}),
        PROVED, [1], [2, 3], lambda u, v: 2 * u * gamma(u**2, 3 * half, v), lambda xs: mean(xs, lambda u: u**2),
        HALF_LINE, at={"d": 3, "p": 2},
    ),
    "Weibull with a decimal shape": Row(
        (1.5 / lam * (x / lam) ** 0.5 * sp.exp(-((x / lam) ** 1.5)), {x: POSITIVE}, {lam: POSITIVE}),
        PROVED, [1], [2, 0.3], lambda u, v: 1.5 * sqrt(u) * gamma(u**1.5, 1, v),
        lambda xs: mean(xs, lambda u: u**1.5), HALF_LINE,
    ),
    "gamma with a log link": Row(
        ("(2.5*x/exp(eta))^2.5*exp(-2.5*x/exp(eta))/(x*gamma(2.5))", {"x": P}, {"eta": R}),
        PROVED, [1], [2, 3], lambda u, v: gamma(u, 2.5, v), mean, HALF_LINE,
    ),
    "exponential with a zero branch": Row(
        (sp.Piecewise((lam * sp.exp(-lam * w), w >= 0), (0, True)), {w: sp.Reals}, {lam: POSITIVE}),
        PROVED, [1], [2, 3], lambda u, v: gamma(u, 1, v), mean, HALF_LINE,
    ),
    "exponential with a step function": Row(
        (lam * sp.exp(-lam * w) * sp.Heaviside(w), {w: sp.Reals}, {lam: POSITIVE}),
        PROVED, [1], [2, 3], lambda u, v: gamma(u, 1, v), mean, HALF_LINE,
    ),
    "double Weibull": Row(
        (3 * lam / 2 * w**2 * sp.exp(-lam * abs(w) ** 3), {w: sp.Reals}, {lam: POSITIVE}),
        PROVED, [1], [-2, 3], lambda u, v: 1.5 * u**2 * gamma(abs(u) ** 3, 1, v),
        lambda xs: mean(xs, lambda u: abs(u) ** 3), LINE,
    ),
    "split normal scale": Row(
        (sp.sqrt(2 / sp.pi) / (3 * s) * sp.Piecewise((sp.exp(-(w**2) / (2 * s**2)), w < 0),
          (sp.exp(-(w**2) / (8 * s**2)), True)),
         {w: sp.Reals}, {s: POSITIVE}),
        PROVED, [1], [-2, 3], lambda u, v: 2 * normal(min(u, 0) + max(u, 0) / 2, 0, v) / 3,
        lambda xs: mean(xs, lambda u: (min(u, 0) + max(u, 0) / 2) ** 2), LINE,
    ),
    "log-Laplace": Row(
        ("exp(-abs(log(x))/b)/(2*b*x)", {"x": P}, {"b": P}),
        PROVED, [2], [0.5, 3], lambda u, v: gamma(abs(log(u)), 1, v) / (2 * u),
        lambda xs: mean(xs, lambda u: abs(log(u))), LOG_LINE,
    ),
    "unit gamma": Row(
        ("b^3/2*x^(b-1)*log(1/x)^2", {"x": U}, {"b": P}),
        PROVED, [0.5], [0.25, 0.9], lambda u, v: gamma(-log(u), 3, v) / u, lambda xs: -mean(xs, log),
        charted(exp, exp, line(-inf, -1, 0)),
    ),
    "Dagum": Row(
        (2 * a / x * x ** (2 * a) / (x**2 + 1) ** (a + 1), {x: POSITIVE}, {a: POSITIVE}),
        PROVED, [1], [2, 3], lambda u, v: gamma(mp.log1p(u**-2), 1, v) * 2 / (u * (1 + u**2)),
        lambda xs: mean(xs, lambda u: mp.log1p(u**-2)), LOG_LINE,
    ),
    "Benini": Row(
        ("2*b*log(x)/x*exp(-b*log(x)^2)", {"x": "(1,oo)"}, {"b": P}),
        PROVED, [2], [3, 5], lambda u, v: gamma(log(u) ** 2, 1, v) * 2 * log(u) / u,
        lambda xs: mean(xs, lambda u: log(u) ** 2), charted(exp, exp, HALF_LINE),
    ),
    "Chen": Row(
        (2 * lam * x * sp.exp(x**2 + lam * (1 - sp.exp(x**2))), {x: POSITIVE}, {lam: POSITIVE}),
        PROVED, [1], [0.5, 2], lambda u, v: gamma(mp.expm1(u**2), 1, v) * 2 * u * exp(u**2),
        lambda xs: mean(xs, lambda u: mp.expm1(u**2)), line(0, 1, 3, 9),
    ),
    "linear hazard": Row(
        ("t*(1+x)*exp(-t*(x+x^2/2))", {"x": P}, {"t": P}),
        PROVED, [1], [2, 3], lambda u, v: gamma(u + u**2 / 2, 1, v) * (1 + u),
        lambda xs: mean(xs, lambda u: u + u**2 / 2), HALF_LINE,
    ),
    "Lehmann alternative to the normal": Row(
        (a * ((1 + sp.erf(x / sp.sqrt(2))) / 2) ** (a - 1) * sp.exp(-(x**2) / 2) / sp.sqrt(2 * sp.pi), {x: sp.Reals},
         {a: POSITIVE}),
        PROVED, [1, 0, -1, 2, 0, 1], [-1], lambda u, v: gamma(-log(mp.ncdf(u)), 1, v) * mp.npdf(u) / mp.ncdf(u),
        lambda xs: mean(xs, lambda u: -log(mp.ncdf(u))), line(-1e4, -300, -20, -3, 0, 3, 12),
    ),
    "reciprocal inverse Gaussian shape": Row(
        ("sqrt(l/(2*pi*x))*exp(-l*(1-2*x)^2/(8*x))", {"x": P}, {"l": P}),
        PROVED, [1], [2, 3], lambda u, v: wald(1 / u, 2, v) / u**2,
        lambda xs: 1 / mean(xs, lambda u: (1 - 2 * u) ** 2 / (4 * u)), HALF_LINE,
    ),
    "simplex dispersion": Row(
        ("exp(-8*(x-1/2)^2/(s^2*x*(1-x)))/sqrt(2*pi*s^2*(x*(1-x))^3)", {"x": U}, {"s": P}),
        PROVED, [0.25, 0.6], [0.9], lambda u, v: normal((4 * u - 2) / sqrt(u * (1 - u)), 0, v) / (u * (1 - u)) ** 1.5,
        lambda xs: mean(xs, lambda u: (4 * u - 2) ** 2 / (u * (1 - u))), line(0, 0.5, 1),
    ),
    # Gaussian locations in disguise.
    "normal with decimals": Row(
        (sp.exp(-0.5 * ((x - mu) / 0.2) ** 2) / (0.2 * sp.sqrt(2 * sp.pi)), {x: sp.Reals}, {mu: sp.Reals}),
        PROVED, [0.1], [0.3, -0.2], lambda u, v: normal(u, v, number(0.04)), mean, line(-6, -1, 0, 1, 6),
    ),
    "Brownian drift": Row(
        ("exp(-(x-v*T)^2/(4*D*T))/sqrt(4*pi*D*T)", {"x": R}, {"v": R}, {"constants": {"D": P, "T": P}}),
        PROVED, [1], [2, -1], lambda u, v: normal(u, v, 2), mean, BELL, at={"D": 1, "T": 1},
    ),
    "lognormal by its median": Row(
        (sp.exp(-(sp.log(r / lam) ** 2) / (2 * s**2)) / (r * s * sp.sqrt(2 * sp.pi)), {r: POSITIVE}, {lam: POSITIVE},
         {"constants": {s: POSITIVE}}),
        PROVED, [1], [2, 3], lambda u, v: normal(log(u), v, 1) / u, lambda xs: mean(xs, log), LOG_BELL, at={"sigma": 1},
    ),
    "Fisher's z": Row(
        ("exp(-(atanh(x)-atanh(rho))^2*2)*sqrt(2/pi)/(1-x^2)", {"x": "(-1,1)"}, {"rho": "(-1,1)"}),
        PROVED, [0.5], [0.2, -0.1], lambda u, v: normal(mp.atanh(u), v, half / 2) / (1 - u**2),
        lambda xs: mean(xs, mp.atanh), charted(mp.tanh, lambda u: mp.sech(u) ** 2, line(-12, -2, 0, 2, 12)),
    ),
    "sinh-normal location": Row(
        (sp.cosh(w) * sp.exp(-((sp.sinh(w) - m) ** 2) / 2) / sp.sqrt(2 * sp.pi), {w: sp.Reals}, {m: sp.Reals}),
        PROVED, [1], [0, -1], lambda u, v: normal(mp.sinh(u), v, 1) * mp.cosh(u), lambda xs: mean(xs, mp.sinh),
        line(-4, -1, 1, 4),
    ),
    # Tweedie families of power 3/2.
    "Tweedie by its Poisson mean": Row(
        (sp.Piecewise((sp.exp(-lam), sp.Eq(x, 0)),
          (sp.exp(-lam - x / lam) * sp.besseli(1, 2 * sp.sqrt(x)) / sp.sqrt(x), x > 0)),
         {x: sp.Interval(0, sp.oo)}, {lam: POSITIVE}, {"atoms": {x: [0]}}),
        PROVED, [1], [0, 2], lambda u, v: compound(u, sqrt(v), v), mean, with_atom(0, line(0, 5, 50, 500, 5000)),
    ),
    "Tweedie regression": Row(
        ("Piecewise((1, Eq(y,0)), (2/(phi*sqrt(y))*besseli(1,4*sqrt(y)/phi), True))"
         "*exp(-2*(y*exp(-eta/2)+exp(eta/2))/phi)",
         {"y": "[0,oo)"}, {"eta": R}, {"atoms": {"y": [0]}, "constants": {"phi": P}}),
        PROVED, [1], [3, 0], lambda u, v: compound(u, 2 * sqrt(v), v), mean, with_atom(0, line(0, 5, 50, 500, 5000)),
        at={"phi": 1},
    ),
    # Several parameters, and vector outcomes.
    "normal by its log deviation": Row(
        (sp.exp(-t - (x - mu) ** 2 * sp.exp(-2 * t) / 2) / sp.sqrt(2 * sp.pi), {x: sp.Reals},
         {mu: sp.Reals, t: sp.Reals}),
        PROVED, [0, 1], [3, -1], lambda u, v: normal(u, *v), lambda xs: (mean(xs), variance(xs)), LINE,
    ),
    "normal by its effect size": Row(
        ("exp(-(x/s-d)^2/2)/(s*sqrt(2*pi))", {"x": R}, {"d": R, "s": P}),
        PROVED, [0, 1], [3, -1], lambda u, v: normal(u, *v), lambda xs: (mean(xs), variance(xs)), LINE,
    ),
    "Johnson SB": Row(
        ("d/(sqrt(2*pi)*x*(1-x))*exp(-(g+d*log(x/(1-x)))^2/2)", {"x": U}, {"g": R, "d": P}),
        PROVED, [0.5, 0.2, 0.7, 0.4, 0.6, 0.3, 0.5, 0.5, 0.4, 0.6, 0.5, 0.5], [0.8],
        lambda u, v: normal(log(u / (1 - u)), *v) / (u * (1 - u)),
        lambda xs: (mean(xs, lambda u: log(u / (1 - u))), variance(xs, lambda u: log(u / (1 - u)))),
        charted(lambda u: 1 / (1 + exp(-u)), lambda u: mp.sech(u / 2) ** 2 / 4, line(-60, -10, -2, 0, 2, 10, 60)),
    ),
    "Maxwell velocities": Row(
        ((2 * sp.pi * t) ** sp.Rational(-3, 2) * sp.exp(-(x**2 + y**2 + z**2) / (2 * t)),
         {x: sp.Reals, y: sp.Reals, z: sp.Reals}, {t: POSITIVE}),
        PROVED, [(1, 0, 1)], [(2, 1, 0), (0, 0, 1)], lambda u, v: mp.fprod(normal(part, 0, v) for part in u),
        lambda xs: mean(xs, lambda u: mp.fdot(u, u)) / 3,
        charted(lambda u: (u, 0, 0), lambda u: 4 * pi * u**2, HALF_LINE),
    ),
    "two arrival times": Row(
        ("l^2*exp(-l*y)", {"x": P, "y": "(x,oo)"}, {"l": P}),
        PROVED, [(1, 2)], [(1, 3), (2, 5)], lambda u, v: v**2 * exp(-v * u[1]), lambda xs: 2 / means(xs)[1],
        charted(lambda u: (0, u), lambda u: u, HALF_LINE),
    ),
    "two instruments, one mean": Row(
        (sp.exp(-((x - mu) ** 2) / 2 - (y - mu) ** 2 / 8) / (4 * sp.pi), {x: sp.Reals, y: sp.Reals}, {mu: sp.Reals}),
        PROVED, [(1, 2)], [(0, 1)], lambda u, v: normal(u[0], v, 1) * normal(u[1], v, 4),
        lambda xs: mp.fdot(means(xs), (4, 1)) / 5,
        lambda f, past: product(BELL, BELL)(lambda u: f((u[0] - u[1] / 5, u[0] + 4 * u[1] / 5)), past),
    ),
    "Rayleigh and Laplace scales": Row(
        (r / s**2 * sp.exp(-(r**2) / (2 * s**2)) * lam / 2 * sp.exp(-lam * abs(w)), {r: POSITIVE, w: sp.Reals},
         {s: POSITIVE, lam: POSITIVE}),
        PROVED, [(1, 2)], [(2, -1), (1, 1)], lambda u, v: u[0] * gamma(u[0] ** 2, 1, v[0]) * gamma(abs(u[1]), 1, v[1]),
        lambda xs: means([(u**2, abs(v)) for u, v in xs]), product(HALF_LINE, LINE),
    ),
    # Supports that move.
    "power function scale": Row(
        (a * x ** (a - 1) / t**a, {x: sp.Interval.Lopen(0, t)}, {t: POSITIVE}, {"constants": {a: POSITIVE}}),
        MOVING_PROVED, [2], [1, 3], lambda u, v: 3 * u**2 / v**3, max, FROM_ZERO, at={"a": 3},
    ),
    "power function": Row(
        ("a*x^(a-1)/t^a", {"x": "(0,t]"}, {"a": P, "t": P}),
        MOVING_PROVED, [1, 2], [3], lambda u, v: v[0] * (u / v[1]) ** v[0] / u,
        lambda xs: (1 / (log(max(xs)) - mean(xs, log)), max(xs)), charted(exp, exp, line(-inf, 0, log(2), inf)),
    ),
    "lopsided uniform": Row(
        (1 / (3 * t), {x: sp.Interval(-t, 2 * t)}, {t: POSITIVE}),
        MOVING_PROVED, [2], [-3, 1], lambda u, v: 1 / (3 * v), lambda xs: max(max(xs) / 2, -min(xs)),
        line(-inf, -3, -1, 2, 6, inf),
    ),
    "uniform by its rate": Row(
        (lam, {x: sp.Interval(0, 1 / lam)}, {lam: POSITIVE}),
        MOVING_PROVED, [2], [1, 3], lambda u, v: 1 / v, max, FROM_ZERO,
    ),
    "guarantee time": Row(
        (sp.Piecewise((sp.exp(-(w - m) / 2) / 2, w >= m), (0, True)), {w: sp.Reals}, {m: sp.Reals}),
        MOVING_PROVED, [2], [1, 3], lambda u, v: exp((v - u) / 2) / 2, min, WHOLE,
    ),
    "nonnegative guarantee time": Row(
        ("exp(-(x-g))", {"x": "[g,oo)"}, {"g": "[0,oo)"}),
        MOVING_REFUTED, [2], [1, 3], lambda u, v: exp(v - u), min, FROM_ZERO,
    ),
    "exponential cut at an unknown point": Row(
        (sp.exp(-x) / (1 - sp.exp(-t)), {x: sp.Interval(0, t)}, {t: POSITIVE}),
        MOVING_REFUTED, [2], [1, 3], lambda u, v: -exp(-u) / mp.expm1(-v), max, FROM_ZERO,
    ),
    # Finite supports.
    "Hardy-Weinberg": Row(
        (sp.Piecewise((t**2, sp.Eq(x, 2)), (2 * t * (1 - t), sp.Eq(x, 1)), ((1 - t) ** 2, sp.Eq(x, 0))),
         {x: sp.FiniteSet(0, 1, 2)}, {t: UNIT}),
        REFUTED, [1], [2, 0, 2], lambda u, v: binomial(u, 2, v), lambda xs: mean(xs) / 2, counting(range(3)),
        (lambda v: 1 / sqrt(v * (1 - v)), 0, 1),
    ),
    "probit coin": Row(
        ("((1+erf(t/sqrt(2)))/2)^x*((1-erf(t/sqrt(2)))/2)^(1-x)", {"x": "{0,1}"}, {"t": R}),
        REFUTED, [1], [0, 1, 1], lambda u, v: binomial(u, 1, v), mean, counting(range(2)),
        (lambda v: 1 / sqrt(v * (1 - v)), 0, 1),
    ),
    "pooled test": Row(
        ((1 - (1 - t) ** 5) ** k * (1 - t) ** (5 * (1 - k)), {k: sp.FiniteSet(0, 1)}, {t: UNIT}),
        REFUTED, [1], [0, 1, 1], lambda u, v: binomial(u, 1, v), mean, counting(range(2)),
        (lambda v: 1 / sqrt(v * (1 - v)), 0, 1),
    ),
    "randomized response": Row(
        ("(0.3+0.4*p)^x*(0.7-0.4*p)^(1-x)", {"x": "{0,1}"}, {"p": "[0,1]"}),
        REFUTED, [1], [0, 1, 1], lambda u, v: binomial(u, 1, v), lambda xs: clamp(mean(xs), "0.3", "0.7"),
        counting(range(2)), (lambda v: 1 / sqrt(v * (1 - v)), number(0.3), number(0.7)),
    ),
    "two-by-two independence": Row(
        (a**x * (1 - a) ** (1 - x) * b**y * (1 - b) ** (1 - y), {x: {0, 1}, y: {0, 1}}, {a: UNIT, b: UNIT}),
        REFUTED, [(0, 1)], [(1, 1), (1, 0)], lambda u, v: binomial(u[0], 1, v[0]) * binomial(u[1], 1, v[1]), means,
        counting([(0, 0), (0, 1), (1, 0), (1, 1)]),
    ),
    "Ising pair": Row(
        ("exp(J*x*y)/(4*cosh(J))", {"x": "{-1,1}", "y": "{-1,1}"}, {"J": R}),
        REFUTED, [(1, 1)], [(1, -1), (-1, -1)], lambda u, v: (1 + v * u[0] * u[1]) / 4, lambda xs: mean(xs, mp.fprod),
        counting([(1, 1), (1, -1), (-1, 1), (-1, -1)]), (lambda v: 1 / sqrt(1 - v**2), -1, 1),
    ),
    # Countable supports.
    "Poisson with exposure": Row(
        ((2.5 * lam) ** k * sp.exp(-2.5 * lam) / sp.factorial(k), {k: sp.Naturals0}, {lam: POSITIVE}),
        REFUTED, [2], [0, 3], poisson, mean, COUNTS, (lambda v: 1 / sqrt(v), 0, 2, 10, 100),
    ),
    "Poisson with a log link": Row(
        ("exp(x*eta-exp(eta))/gamma(x+1)", {"x": N}, {"eta": R}),
        REFUTED, [2], [0, 3], poisson, mean, COUNTS, (lambda v: 1 / sqrt(v), 0, 2, 10, 100),
    ),
    "Poisson with background": Row(
        ("(s+3)^n*exp(-(s+3))/n!", {"n": N}, {"s": "[0,oo)"}),
        REFUTED, [2], [5, 4], poisson, lambda xs: clamp(mean(xs), 3, inf), COUNTS, (lambda v: 1 / sqrt(v), 3, 10, 100),
    ),
    "Planck oscillator": Row(
        ((1 - sp.exp(-1 / t)) * sp.exp(-k / t), {k: sp.Naturals0}, {t: POSITIVE}),
        REFUTED, [2, 1], [0, 3], lambda u, v: negative_binomial(u, 1, v), mean, power_series(0),
        (lambda v: 1 / sqrt(v * (1 + v)), 0, 1, inf),
    ),
    "negative binomial by its mean": Row(
        (sp.gamma(k + 2) / sp.factorial(k) * (2 / (2 + lam)) ** 2 * (lam / (2 + lam)) ** k, {k: sp.Naturals0},
         {lam: POSITIVE}),
        REFUTED, [2], [0, 3], lambda u, v: negative_binomial(u, 2, v), mean, power_series(0),
        (lambda v: 1 / sqrt(v * (2 + v)), 0, 1, inf),
    ),
    "Pascal trials": Row(
        ("binomial(n-1,1)*p^2*(1-p)^(n-2)", {"n": "2..oo"}, {"p": "(0,1]"}),
        REFUTED, [4], [2, 5], lambda u, v: negative_binomial(u - 2, 2, v), lambda xs: mean(xs) - 2, power_series(2),
        (lambda v: 1 / sqrt(v * (2 + v)), 0, 1, inf),
    ),
    "hurdle geometric": Row(
        (sp.Piecewise((a, sp.Eq(k, 0)), ((1 - a) * b * (1 - b) ** (k - 1), True)), {k: sp.Naturals0},
         {a: UNIT, b: UNIT}),
        REFUTED, [0, 2, 1], [3], lambda u, v: (1 - v[0]) * v[1] * (1 - v[1]) ** (u - 1) if u else v[0],
        lambda xs: (mean(xs, lambda u: u == 0), mean(xs, lambda u: u > 0) / mean(xs)), with_atom(0, power_series(1)),
    ),
    # Continuous supports.
    "first passage with drift": Row(
        ("exp(-(1-v*x)^2/(2*x))/sqrt(2*pi*x^3)", {"x": P}, {"v": P}),
        REFUTED, [1], [2, 0.5], lambda u, v: wald(u, 1 / v, 1), lambda xs: 1 / mean(xs), HALF_LINE,
        (lambda v: 1 / sqrt(v), 0, 1, 5, 30),
    ),
    "censored exponential": Row(
        (sp.Piecewise((lam * sp.exp(-lam * x), x < 1), (sp.exp(-lam), True)), {x: sp.Interval(0, 1)}, {lam: POSITIVE},
         {"atoms": {x: [1]}}),
        REFUTED, [0.5], [1, 0.25], lambda u, v: (v if u < 1 else 1) * exp(-v * u),
        lambda xs: mean(xs, lambda u: u < 1) / mean(xs), with_atom(1, line(0, 1 - mp.eps * 8)),
    ),
    "length-biased Lindley": Row(
        (t**3 / (t + 2) * x * (1 + x) * sp.exp(-t * x), {x: POSITIVE}, {t: POSITIVE}),
        REFUTED, [1], [2, 3], lambda u, v: v**3 / (v + 2) * u * (1 + u) * exp(-v * u),
        lambda xs: 6 / (mean(xs) - 1 + sqrt(mean(xs) ** 2 + 4 * mean(xs) + 1)), HALF_LINE,
        (lambda v: sqrt(3 / v**2 - 1 / (v + 2) ** 2), 0, 1, 10, 100),
    ),
    # Restricted ranges.
    "Pareto with a finite mean": Row(
        ("a/x^(a+1)", {"x": "[1,oo)"}, {"a": "(1,oo)"}),
        REFUTED, [2], [3], lambda u, v: v / u ** (v + 1), lambda xs: clamp(1 / mean(xs, log), 1, inf),
        charted(exp, exp, line(0, 2 - log(2), 10, 100)), (lambda v: 1 / v, 1, 10, 150),
    ),
    "variance component": Row(
        (sp.exp(-(w**2) / (2 * (1 + s**2))) / sp.sqrt(2 * sp.pi * (1 + s**2)), {w: sp.Reals}, {s: POSITIVE}),
        REFUTED, [1], [2], lambda u, v: normal(u, 0, v), lambda xs: clamp(mean(xs, lambda u: u**2), 1, inf),
        line(-inf, -1, 1, inf), (lambda v: 1 / v, 1, 10, inf),
    ),
    "two possible means": Row(
        ("exp(-(x-n)^2/2)/sqrt(2*pi)", {"x": R}, {"n": "{-1,1}"}),
        "rr....", [1], [2], lambda u, v: normal(u, v, 1), lambda xs: 1 if mean(xs) > 0 else -1, line(-20, -1, 20),
    ),
    "normal with a bounded variance": Row(
        ("exp(-(x-m)^2/(2*v))/sqrt(2*pi*v)", {"x": R}, {"m": R, "v": U}),
        REFUTED, [0, 1], [2], lambda u, v: normal(u, *v), lambda xs: (mean(xs), min(variance(xs), 1)),
        line(-20, (1 - sqrt(15)) / 2, half, (1 + sqrt(15)) / 2, 20),
    ),
    "von Mises-Fisher concentration": Row(
        ("k*exp(k*x)/(2*sinh(k))", {"x": "(-1,1)"}, {"k": P}),
        REFUTED, [0.5], [0.25], lambda u, v: v * exp(v * u) / (2 * mp.sinh(v)) if v else half,
        lambda xs: solve(lambda v: mp.coth(v) - 1 / v, mean(xs), 3 * mean(xs)) if mean(xs) > 1e-12 else 0,
        line(-1, -half, 1),
    ),
    # Angles.
    "von Mises location": Row(
        ("exp(2*cos(x-m))/(2*pi*besseli(0,2))", {"x": "[-pi,pi)"}, {"m": "[-pi,pi)"}),
        REFUTED, [1], [2], lambda u, v: von_mises(u, v, 2), lambda xs: mp.arg(mean(xs, mp.expj)),
        line(-pi, 1 - pi, pi), (lambda v: 1, -pi, pi),
    ),
    "von Mises with both parameters": Row(
        ("exp(k*cos(x-m))/(2*pi*besseli(0,k))", {"x": "[-pi,pi)"}, {"m": "[-pi,pi)", "k": P}),
        REFUTED, [-1, 0.5], [2], lambda u, v: von_mises(u, *v), direction_and_concentration, periodic(128),
    ),
    "amplitude and phase": Row(
        ("exp(-((x-r*cos(t))^2+(y-r*sin(t))^2)/2)/(2*pi)", {"x": R, "y": R}, {"r": P, "t": "[0,2*pi)"}),
        PROVED, [(1, 2)], [(2, 1)], lambda u, v: normal(u[0], v[0], 1) * normal(u[1], v[1], 1), means,
        product(BELL, BELL),
    ),
    # Outside the theorem.
    "uniform up to one": Row(
        ("1/(1-t)", {"x": "[t,1]"}, {"t": U}),
        MOVING_REFUTED, [0.5], [0.25, 0.75], lambda u, v: 1 / (1 - v), min, line(0, 1, corners=list),
    ),
    "Laplace with both parameters": Row(
        ("exp(-abs(x-m)/b)/(2*b)", {"x": R}, {"m": R, "b": P}),
        IRREGULAR_REFUTED, [0, 1], [3], lambda u, v: exp(-abs(u - v[0]) / v[1]) / (2 * v[1]),
        lambda xs: (sorted(xs)[1], mean(xs, lambda u: abs(u - sorted(xs)[1]))), WHOLE,
    ),
    "triangular": Row(
        ("2*(t-x)/t^2", {"x": "[0,t]"}, {"t": P}),
        MOVING_REFUTED, [1], [2], lambda u, v: 2 * (v - u) / v**2,
        lambda xs: (3 * sum(xs) + sqrt(9 * sum(xs) ** 2 - 32 * xs[0] * xs[1])) / 4, HALF_LINE,
    ),
    "shifted gamma": Row(
        ("(x-m)*exp(m-x)", {"x": "(m,oo)"}, {"m": R}),
        MOVING_REFUTED, [0], [1], lambda u, v: (u - v) * exp(v - u),
        lambda xs: (sum(xs) - 1 - sqrt((xs[0] - xs[1]) ** 2 + 1)) / 2, line(-60, -3, 0, 3, 60),
    ),
    "logistic regression": Row(
        ("exp(y*b*x)/(1+exp(b*x))/2", {"x": "{1,2}", "y": "{0,1}"}, {"b": R}),
        REFUTED, [(1, 0), (1, 1)], [(2, 1), (2, 0)], lambda u, v: binomial(u[1], 1, 1 / (1 + exp(-v * u[0]))) / 2,
        lambda xs: mp.findroot(lambda v: mp.fsum(u * (d - 1 / (1 + exp(-v * u))) for u, d in xs), 0),
        counting([(1, 0), (1, 1), (2, 0), (2, 1)]),
    ),
    "two-piece Laplace location": Row(
        (sp.Piecewise((sp.exp(2 * (w - m)), w < m), (sp.exp(-2 * (w - m)), True)), {w: sp.Reals}, {m: sp.Reals}),
        IRREGULAR_REFUTED, [0], [1, 3], lambda u, v: exp(-2 * abs(u - v)), lambda xs: sorted(xs)[len(xs) // 2], WHOLE,
    ),
}  # fmt: skip


def assert_close(value, expected):
    found = mp.mpf(enclose(value, 18).mid().str(25, radius=False))
    assert abs(found - expected) <= 1e-15 * abs(expected), (found, expected)


def rows(condition=lambda row: True):
    return pytest.mark.parametrize("row", [pytest.param(row, id=name) for name, row in ROWS.items() if condition(row)])


@rows()
def test_verdicts(row):
    report = verify(row.family, timeout=60)
    found = (report[key].status[0] if want != "." else want for key, want in zip("abcdef", row.verdicts, strict=True))
    assert "".join(found) == row.verdicts


@rows()
@pytest.mark.slow_after(10)
def test_snml(row):
    assert_close(row.fixed(SNML(row.family).prob(row.sequence, given=row.given)), row.snml)


@rows(lambda row: row.prior or row.verdicts == PROVED)
def test_jeffreys(row):
    expected = row.jeffreys if row.prior else row.snml
    assert_close(row.fixed(Bayes(row.family).prob(row.sequence, given=row.given)), expected)


def some(*names):
    return pytest.mark.parametrize("row", [ROWS[name] for name in names], ids=names)


@some("Stacy", "Tweedie regression", "guarantee time", "Hardy-Weinberg", "normal by its effect size")
def test_prediction_integrates_to_one(row):
    (outcome,) = row.family.support
    prediction = row.fixed(SNML(row.family).predict(given=row.given))
    past = row.sample[: len(row.given)]
    found = prediction.subs(outcome, sp.Rational(str(row.sequence[0])))
    assert_close(found, row.maximum(row.sample[: len(past) + 1]) / row.normalizer(past))
    names = {name: getattr(mp, name) for name in ("exp", "log", "sqrt", "pi", "e", "mpf", "besseli")}
    density = sp.lambdify(outcome, prediction, [names, "mpmath"])
    assert abs(row.measure(density, past) - 1) < 1e-15


@some("Stacy", "split normal scale", "sinh-normal location", "Poisson with background", "variance component")
def test_symbolic_prefix(row):
    first, *rest = row.given
    value = SNML(row.family).prob(row.sequence, given=[r, *rest])
    assert_close(row.fixed(value.subs(r, sp.Rational(str(first)))), row.snml)


@some("Tweedie regression", "two arrival times", "power function scale", "Ising pair", "censored exponential")
def test_regret(row):
    value = SNML(row.family).regret(row.sequence, given=row.given)
    assert_close(row.fixed(value), log(row.maximum(row.sample) / row.snml))


@some("Stacy", "Tweedie regression", "normal by its effect size", "two arrival times", "guarantee time")
def test_nml_of_an_exchangeable_family_is_snml(row):
    strategy = NML(row.family, horizon=len(row.given) + 4)
    assert_close(row.fixed(strategy.prob(row.sequence, given=row.given)), row.snml)


@some("Hardy-Weinberg", "randomized response", "pooled test")
def test_nml_by_enumeration(row):
    value = NML(row.family, horizon=len(row.sample) + 1).prob(row.sequence, given=row.given)
    assert_close(value, row.normalizer(row.sample) / row.normalizer(row.sample[:1], len(row.sample)))


# For three outcomes: a parameter, the law of the statistic's sum under it, a sample with that sum, and its measure.
SUMS = {
    "Poisson with a log link": (1, lambda u: poisson(u, 3), lambda u: [u, 0, 0], counting(range(400))),
    "Poisson with background": (1, lambda u: poisson(u, 3), lambda u: [u, 0, 0], counting(range(400))),
    "first passage with drift": (1, lambda u: wald(u, 3, 9), lambda u: [u / 3] * 3,
         charted(exp, exp, line(-8, 0, 3, 10, 30, 80))),
    "variance component": (1, lambda u: gamma(u, 3 * half, 3), lambda u: [sqrt(u), 0, 0],
         charted(exp, exp, line(-40, -5, log(3), 10, 30, 80))),
    "Pareto with a finite mean": (1, lambda u: gamma(u, 3, 3), lambda u: [exp(u), 1, 1], line(0, 4 - log(2), 20, 200)),
}  # fmt: skip


@pytest.mark.parametrize("name", SUMS)
def test_normalizer_three_steps_ahead(name):
    row, (parameter, law, spread, measure) = ROWS[name], SUMS[name]
    past = row.sample[: len(row.given)]
    expected = measure(lambda u: row.maximum(past + spread(u)) * law(u) / row.likelihood(spread(u), parameter), past)
    assert_close(shtarkov(row.family, len(past) + 3, given=row.given), expected)
