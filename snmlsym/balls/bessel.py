"""Bessel's I and K in terms of their lowest orders, in which the poles of derivatives cancel exactly."""

from collections.abc import Callable
from functools import lru_cache

import sympy as sp


@lru_cache(maxsize=4096)
def lowered_bessel(kind: Callable[..., sp.Expr], order: sp.Expr, z: sp.Expr) -> sp.Expr:
    """Elementary at half-integer orders, and otherwise in terms of orders from 0 to 1, by the recurrence."""
    side = 1 if kind is sp.besselk else -1
    order = abs(order) if side > 0 and order.is_Rational else order
    is_lowered = (2 * order).is_Integer or (side > 0 and order.is_Rational and order > 1)
    if not is_lowered or abs(order) > 20 or order in (0, 1):
        return kind(order, z)
    step = 1 if order > 0 else -1
    if abs(order) == sp.S.Half and side > 0:
        return sp.sqrt(sp.pi / (2 * z)) * sp.exp(-z)
    if abs(order) == sp.S.Half:
        return sp.sqrt(2 / (sp.pi * z)) * ((sp.exp(z) - step * sp.exp(-z)) / 2)
    near, far = (lowered_bessel(kind, order - k * step, z) for k in (1, 2))
    return far + side * step * 2 * (order - step) / z * near
