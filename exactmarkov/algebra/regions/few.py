"""Integers that a region leaves only a few values."""

import sympy as sp
from sympy import Expr, Symbol

from exactmarkov.algebra.regions.region import Region
from exactmarkov.algebra.signs import POSITIVE


def few_values(region: Region, largest: int) -> dict[Symbol, Expr]:
    """Split by an integer that is at most so large, and solve for one of its symbols."""
    counts = [*sorted(region.integers, key=sp.default_sort_key), *(f for f, _ in region.facts)]
    for count in dict.fromkeys(map(region.reduce, counts)):
        if count.is_number or not region.is_integer(count):
            continue
        if not any(region.meet(side * count - largest, POSITIVE) for side in (1, -1)):
            values = range(-largest, largest + 1)
            value = next((n for n in values if region.vanishes(count - n)), None)
            symbol = min(count.free_symbols, key=sp.default_sort_key)
            if value is not None and (slope := count.diff(symbol)) in (1, -1):
                return {symbol: sp.expand(symbol - (count - value) * slope)}
    return {}
