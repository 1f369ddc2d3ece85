"""Adaptive sums and integrals. The part with the largest error is refined, until all errors are small."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import lru_cache
from heapq import heappop, heappush
from itertools import count
from math import inf, log2
from typing import Any

from flint import arb, ctx, fmpq

from ..errors import InputError, LimitError, UnableError
from .discs import Disc
from .monomials import tail
from .rules import Panel
from .series import Horizon, Series
from .values import EXACT_BITS, NAN, ONE, ZERO, Value, ball, spread
from .working import precision

GUARD = 64  # the working precision exceeds the goal by this many bits
MOST_OCTAVES = 10**5
MAX_STEPS = 12_000
MAX_TERMS, BLOCK = 10**6, 1024  # for sums that have to be taken term by term
FIRST_TAIL = 8

Function = Callable[..., Value]  # of a value, and of whether constants should stay exact


class NestedRangeError(UnableError):
    """No start and no number of terms will give a series."""


@dataclass(frozen=True)
class Part:
    """The integral of f over [low, high), or its sum over the integers there. `high` is None for a tail."""

    f: Function
    low: fmpq
    high: fmpq | None
    discrete: bool
    panel: Panel | None = None  # None until a bound is needed
    bound: arb = NAN  # of the function on the panel's ellipse, where it is analytic
    sample: arb = NAN  # |f| at the middle, found with the bound
    is_flat: bool = False  # whether the variable is already a logarithm
    lag: fmpq = ZERO  # f(v) stands for g(v - d) exp(d) with one analytic g, and any d between 0 and this
    far: Function | None = None  # stands in for f on complex arguments, in a sum's tail over log x
    bits: int = 0  # the precision that f needs here
    terms: int = 4  # of a tail's series
    is_power: bool = False  # whether that series is in powers of x, so that each term gains a bit as the start doubles

    @property
    def middle(self) -> fmpq:
        """Where to cut it: a wide range has its ratio halved, and not its length."""
        assert self.high is not None
        middle = (self.low + self.high) / 2
        if self.high >= 4 * max(self.low, ONE) and self.low >= 0:
            middle = fmpq(2) ** ((self.low.floor().bit_length() + self.high.floor().bit_length() - 1) // 2)
        return fmpq(middle.floor()) if self.discrete else middle


def expansion(f: Function, start: Value, terms: int) -> Series | None:
    """A series with finite coefficients that encloses f from `start` on."""
    try:
        x = Horizon(start, terms).variable()
        series = x * ZERO + f(x, True)
    except NestedRangeError:
        raise
    except (UnableError, InputError):
        return None
    return series if all(ball(c).is_finite() for _, c in series.terms) else None


def direct_sum(f: Function, low: int, high: int) -> Value:
    total = ZERO
    for k in range(low, high):
        total += f(fmpq(k))
        if isinstance(total, fmpq) and total.height_bits() > EXACT_BITS:
            total = arb(total)
    return total


def magnitude(size: arb) -> float:
    """About log2 of an upper bound, to rank errors of any size."""
    if not size.is_finite():
        return inf
    mantissa, exponent = size.abs_upper().man_exp()
    return max(min(int(exponent) + mantissa.bit_length(), 10**300), -(10**300)) if mantissa else -inf


def octaves(size: arb) -> int:
    """How many bits a size has before the point, for a precision or a degree."""
    if (found := magnitude(size)) > MOST_OCTAVES:
        raise UnableError("A bound on the way to this value is too large.")
    return int(max(found, 0))


def attempt(f: Function, z: Value) -> Value:
    """f on a wide argument, where a failure only means that the argument is too wide."""
    try:
        return f(z)
    except (UnableError, InputError):
        return NAN


class Adaptive:
    """The total of some parts, with an error of about 2**-goal times the total of their sizes."""

    def __init__(self, goal: int) -> None:
        self.goal, self.done, self.scale = goal, arb(0), arb(0)
        self.queue: list[tuple[float, int, Any, Value]] = []
        self.serials = count()

    def _settle(self, steps: int, refine: Callable[[Any, Value], None]) -> Value:
        """Hand the worst part and its enclosure to `refine`, which finishes it or queues others in its place."""
        for _ in range(steps):
            if not self.queue or not self.done.is_finite():
                return self.done
            known = self.scale + sum(abs(entry[3]).abs_lower() for entry in self.queue[:8] if entry[3].is_finite())
            if -self.queue[0][0] <= magnitude(known) - self.goal + 1:
                rest = sum((entry[3] for entry in self.queue), arb(0))
                if rest.rad() * 2**self.goal <= known:
                    return self.done + rest
            refine(*heappop(self.queue)[2:])
        raise UnableError("A sum or integral needs too many pieces. It may oscillate, or be zero or singular inside.")

    def _push(self, part: Any, value: Value) -> None:
        # Among equal errors the newest goes first, so that a singular point is found at once.
        heappush(self.queue, (-magnitude(value.rad() if value.is_finite() else NAN), -next(self.serials), part, value))

    def _finish(self, value: Value) -> None:
        self.done += ball(value)
        self.scale += ball(value).abs_upper()


class Quadrature(Adaptive):
    """Sums and integrals over one variable."""

    def __init__(self, goal: int | None, like: Value) -> None:
        """Without a goal it only looks for a rough bound. `like` is complex if the parameters are."""
        super().__init__(goal or 4)
        self.is_rough, self.like, self.blocks, self.panels = goal is None, like, 0, 0

    def total(self, parts: list[Part]) -> Value:
        for part in parts:
            if not part.discrete:
                part.f(arb(part.low + fmpq(3, 7)))  # an integrand that is not real says so at once
            self._add(part)
        return self._settle(
            80 if self.is_rough else MAX_STEPS,
            lambda part, value: (self._extend if part.high is None else self._refine)(part, value),
        )

    def _add(self, part: Part, inherited: arb = NAN) -> None:
        """Queue a part with its first, cheap enclosure."""
        if part.high is None:
            self._add_tail(part)
            return
        value = ball(attempt(part.f, arb(part.low).union(arb(part.high - int(part.discrete)))))
        if not value.is_finite() or value.rad() > inherited:
            value = spread(inherited, self.like)
        self._push(part, value * (part.high - part.low))

    def _add_tail(self, part: Part) -> None:
        series, value = expansion(part.f, part.low, part.terms) if part.low >= FIRST_TAIL else None, NAN
        if series is not None:
            part = replace(part, is_power=all(m.levels == [0] for m, _ in series.terms))
            with suppress(UnableError):
                value = sum((ball(c) * tail(m, arb(part.low), part.discrete) for m, c in series.terms), arb(0))
        self._push(part, value)

    def _extend(self, part: Part, value: Value) -> None:
        """Give a tail more terms where they help, and otherwise move its start outward."""
        wanted = min(self.goal // 6 + 4, 24 + self.goal // 24)
        is_sharp = value.is_finite() and not value.contains(0)
        # Once many panels were needed, terms cost less than more of them.
        if is_sharp and part.terms < (terms := wanted + 6 * min(self.panels // 50, 3)):
            self._add(replace(part, terms=terms))
            return
        if not value.is_finite() and part.low >= FIRST_TAIL and part.terms < 10:  # cancellation may have used them up
            part = replace(part, terms=part.terms + 1)
        length = part.low.p.bit_length()
        if length > 4 * self.goal + 200:
            raise UnableError("No bound was found for a sum or integral near an end of its range. It may diverge.")
        doublings = max(length - 6, 0) // 2
        if part.is_power and is_sharp:
            doublings = max(doublings, (self.goal - value.rel_accuracy_bits()) // (part.terms + 2))
        start = fmpq(FIRST_TAIL) if part.low < FIRST_TAIL else fmpq(2) ** (length + doublings)
        self._add(replace(part, high=start))
        self._add(replace(part, low=start))

    def _refine(self, part: Part, value: Value) -> None:
        assert part.high is not None
        length = part.high - part.low
        if part.discrete and length <= 32 + self.goal + self.goal**2 // 100:  # cheaper than the weights of a rule
            self._finish(direct_sum(part.f, int(part.low.p), int(part.high.p)))
            return
        if (panel := part.panel) is None:
            part = self._sampled(part)
            # A sum's weights over log x are dear for many digits.
            is_wide = part.high >= 2 * part.low >= 2 and not (part.is_flat or part.discrete and self.goal > 400)
            panel = Panel(part.low, part.high, part.discrete, is_wide)
        width = panel.width
        typical = self.scale / width + part.sample * (part.middle if panel.is_logarithmic else 1)
        enough = typical * 2 ** (24 + self.goal // 2)  # a larger bound would need too high a degree
        if part.panel is None:
            with precision(part.bits):
                panel, bound = self._bound(part.f, panel, enough)
            part = replace(part, panel=panel, bound=bound)
            if bound.is_finite() and not (value.is_finite() and value.rad() <= bound * width):
                self._push(part, spread(bound * width, self.like))
                return
        if part.bound < enough:
            self.panels += 1
            degree = int(max(magnitude(part.bound) - magnitude(typical) + self.goal + 8, 2) / log2(panel.ellipse))
            for bits in part.bits, 2 * part.bits:  # the middle may have needed less than other points
                with precision(bits):
                    nodes, error = panel.rule(degree)
                    # By Cauchy, |g'| <= 5 bound / radius within radius / 20 of the panel. A longer lag needs no slope.
                    error += part.lag * (2 * length + 80)
                    value = sum(w * ball(part.f(x)) for x, w in nodes) + spread(error * part.bound, self.like)
                if self.is_rough or value.rad() * 2**self.goal < typical * width:
                    break
            self._finish(value)
        elif part.discrete and length <= BLOCK and not self._is_smooth(part, enough):
            self._sum_block(part)
        else:
            self._split(part, part.bound / part.low if panel.is_logarithmic else part.bound)

    def _is_smooth(self, part: Part, enough: arb) -> bool:
        return self._bound(part.f, Panel(part.middle - 8, part.middle + 8, False), enough)[1].is_finite()

    def _sum_block(self, part: Part) -> None:
        """Add the terms one by one, and refuse early if that is what a very long range needs."""
        self.blocks += 1
        unbounded = (p.high - p.low for error, _, p, _ in self.queue if error == -inf and p.high is not None)
        if self.blocks > 32 and sum(unbounded) > MAX_TERMS:
            raise LimitError(f"A sum of more than {MAX_TERMS:,} terms needs a term that is analytic in its index.")
        assert part.high is not None
        self._finish(direct_sum(part.f, int(part.low.p), int(part.high.p)))

    def _sampled(self, part: Part) -> Part:
        """The part with the size of f at its middle, and with a precision that makes up for the cancellation there."""
        assert part.high is not None
        middle, length = part.middle, part.high - part.low
        for extra in (0,) if self.is_rough else (0, 64, 256, 1024, 4096):
            with precision(bits := ctx.prec + extra):
                sample = ball(part.f(middle if part.discrete else arb(middle)))
            is_accurate = sample.rad() * 2 ** (self.goal + 4) <= self.scale / length + abs(sample)
            if sample.is_finite() and (self.is_rough or is_accurate):
                return replace(part, sample=sample.abs_upper(), bits=bits + extra // 2)
        return replace(part, sample=sample.abs_upper() if sample.is_finite() else arb(0), bits=ctx.prec)

    def _split(self, part: Part, bound: arb) -> None:
        assert part.high is not None
        if (part.high - part.low) * fmpq(2) ** (2 * self.goal + 100) < 1:
            raise UnableError(
                "The integrand could not be bounded near a point inside the range. Split the range there."
            )
        self._add(replace(part, high=part.middle, panel=None), bound)
        self._add(replace(part, low=part.middle, panel=None), bound)

    def _bound(self, f: Function, panel: Panel, enough: arb) -> tuple[Panel, arb]:
        """A bound on an ellipse around the panel, finite only if the function is analytic there."""
        plain = _size(f, panel, panel.box())
        if plain < enough:
            return panel, plain
        # A model costs as much as many nodes. For a few digits a thin ellipse, which fails less often, is cheaper.
        thin, degree = (panel._replace(ellipse=2), 8) if self.goal < 40 else (panel, 12)
        bound = _by_model(f, thin, degree, ctx.prec // 64)
        return (thin, bound) if bound.is_finite() and not plain < bound else (panel, plain)


def _size(f: Function, panel: Panel, z: Value) -> arb:
    value = attempt(f, x := z.exp()) * x if panel.is_logarithmic else attempt(f, z)
    size = value.bound() if isinstance(value, Disc) else ball(value)
    return size.abs_upper() if size.is_finite() else NAN


@lru_cache(maxsize=4096)
def _by_model(f: Function, panel: Panel, degree: int, words: int) -> arb:
    """Most of a panel's cost. It is remembered, as a few more digits need the same bounds."""
    box = panel.box().real
    return _size(f, panel, Disc.around(box.mid(), box.rad(), degree))
