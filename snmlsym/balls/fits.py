"""Choose the nodes and the shares of a mixture. Nothing rests on this."""

from collections.abc import Iterator
from itertools import pairwise
from math import ceil, hypot, sqrt
from typing import NamedTuple

import numpy as np
import sympy as sp
from flint import arb, arb_mat, fmpz_mat

from ..errors import UnableError
from .curves import LOST, Curve, Member
from .programs import constant
from .quadrature import GUARD
from .working import precision

MOST_NODES = 1000
BEND = 0.12  # at most, of η and the mean over a cell, so that their Taylor series converge quickly
_TOO_WIDE = "The likelihood of the prefix falls too slowly for this horizon and these digits. Give more outcomes."
_WALLED = "The estimate may reach an end of its range, where the prefix is too likely for these digits."

Terms = list[tuple[arb, Member]]  # each node with its share


class Cut(NamedTuple):
    """An end of a cell. `need` is the bits of accuracy wanted there, and `skew` the change of the log of the variance
    over the cell that ends in it."""

    member: Member
    need: float
    skew: float = 0


def _bits(value: arb) -> float:
    return float(abs(value).mid().log_base(2)) if value.mid() != 0 else -np.inf


def fit(curve: Curve, goal: int, effort: float) -> tuple[list[Cut], Terms]:
    """Cells from the estimate of the prefix both ways until w is negligible, and a mixture that is close on them."""
    first = Cut(curve.member(curve.top()), goal)
    below, above = (list(_outward(curve, first, side, end)) for side, end in zip((-1, 1), curve.ends, strict=True))
    cuts = [*below[::-1], first, *above]
    counts = [effort * _count(curve, goal, *cell) for cell in pairwise(cuts)]
    if sum(counts) * sqrt(effort) > MOST_NODES:
        raise UnableError(_TOO_WIDE)
    nodes = _spread(curve, cuts, counts)
    inner = [k for k, (one, other) in enumerate(pairwise(cuts)) if curve.is_reached(one.member, other.member)]
    start, stop = max(inner[0] - 1, 0), inner[-1] + 2  # a fit is poor in its outermost cells
    crowding = 2 * sum(counts) / sum(counts[start:stop])
    samples = _spread(curve, cuts[start : stop + 1], [crowding * count for count in counts[start:stop]])
    shares = _shares(curve, nodes, samples, effort)
    return cuts, [(share, node.member) for share, node in zip(shares, nodes, strict=True)]


def _outward(curve: Curve, first: Cut, side: int, end: sp.Expr) -> Iterator[Cut]:
    """Beyond the samples' means, nodes help for as long as their likelihood is felt at the last of those."""
    cut, step, edge = first, (abs(first.member.theta) + 1) * side, None
    for _ in range(MOST_NODES):
        step = step * 1.7 if end.is_infinite else min(step * 1.7, (constant(end) - cut.member.theta) / 2, key=abs)
        new, skew = _next(curve, cut.member, step)
        if edge is None:
            need = first.need + _bits(curve.mass(new) / curve.mass(first.member))
        else:
            need = edge.need + _bits(curve.ratio(new, edge.member, edge.member.mean))
        is_at_end = _deviations(curve, cut.member, new) < 2**-10 and skew < 2**-6
        step, cut = new.theta - cut.member.theta, Cut(new, max(need, 0), skew)
        edge = edge or (cut if curve.side(new) else None)
        yield cut
        if need < 0 or is_at_end and edge:
            return
        if is_at_end:
            raise UnableError(_WALLED)
    raise UnableError(_TOO_WIDE)


def _deviations(curve: Curve, one: Member, other: Member) -> float:
    """The distance between two members, in standard deviations of a whole sample's estimate."""
    return sqrt(abs(float((one.natural - other.natural) * (one.mean - other.mean) * curve.length)))


def _next(curve: Curve, start: Member, step: arb) -> tuple[Member, float]:
    """After a step that is short for the likelihood, and over which η and the mean bend little."""
    for _ in range(200):
        middle, new = (curve.member((start.theta + step * k / 2).mid()) for k in (1, 2))
        rises = [(b.natural - a.natural, b.mean - a.mean) for a, b in pairwise((start, middle, new))]
        bends = [float((b - a) / (b + a)) for a, b in zip(*rises, strict=True)]
        excess = np.max([_deviations(curve, start, new), *(abs(bend) / BEND for bend in bends)])
        if excess <= 1:
            return new, 4 * abs(bends[0] - bends[1])
        step *= max(0.25, 0.95 / excess)
    raise UnableError(LOST)


def _count(curve: Curve, goal: int, one: Cut, other: Cut) -> float:
    """The nodes that a cell would need in a Gaussian or a gamma family. Near the top, a family is like neither."""
    need = max(one.need, other.need) + 8
    gaussian = _deviations(curve, one.member, other.member) * sqrt(need / 11)
    return hypot(gaussian, max(one.skew, other.skew) * need / 22) * (1 + (need / goal) ** 4 / 3)


def _spread(curve: Curve, cuts: list[Cut], counts: list[float]) -> list[Cut]:
    """About that many points in each cell, from the first cut to the last."""
    ranks, found = np.cumsum([0, *counts]), []
    for place in np.interp(np.linspace(0, ranks[-1], ceil(ranks[-1]) + 1), ranks, range(len(cuts))):
        index = min(int(place), len(counts) - 1)
        (low, high), part = cuts[index : index + 2], float(place - index)
        theta = low.member.theta + (high.member.theta - low.member.theta) * part
        found.append(Cut(curve.member(theta.mid()), low.need + (high.need - low.need) * part))
    return found


def _shares(curve: Curve, nodes: list[Cut], samples: list[Cut], effort: float) -> list[arb]:
    """By least squares in fixed point. Close fits need large shares of both signs, which must not be felt at an end."""
    n, ln2 = curve.length, arb.const_log2()
    ends = [end.member for end in (nodes[0], nodes[-1]) if not curve.side(end.member)]
    rooms = ([-_bits(curve.ratio(node.member, end, end.mean)) for end in ends] for node in nodes)
    sizes = [round(min([node.need * effort, *room])) + 2 for node, room in zip(nodes, rooms, strict=True)]
    weights = [arb(2) ** round(sample.need + 12) for sample in samples]
    left = [
        [best.mean * n, -n, weight.log() - best.exponent(best.mean) * n, ln2]
        for (best, *_), weight in zip(samples, weights, strict=True)
    ]
    right = [[node.natural, node.cumulant, 1, size] for (node, *_), size in zip(nodes, sizes, strict=True)]
    exponents = (arb_mat(left) * arb_mat(right).transpose()).entries()
    rows = fmpz_mat(len(left), len(right), [e.exp().mid().floor().fmpz() if e > 0 else 0 for e in exponents])
    gram = arb_mat(rows.transpose() * rows)
    for k in range(len(nodes)):
        gram[k, k] += 2**16
    with precision(2 * (max(sizes) + round(max(sample.need for sample in samples))) + GUARD):
        target = arb_mat(rows.transpose()) * arb_mat(len(weights), 1, weights)
        found = gram.solve(target, nonstop=True, algorithm="approx")
    return [(share * 2**size).mid() for share, size in zip(found.entries(), sizes, strict=True)]
