"""The defining equations as plain data: `explain` prints them, and `check` tests them."""

from collections.abc import Sequence
from typing import NamedTuple

import sympy as sp
from sympy import Expr, S

from exactmarkov.algebra.regions.region import Region
from exactmarkov.algebra.spelling.textbook import tidy
from exactmarkov.model.description import Description
from exactmarkov.model.states import Place, as_point


class Relation(NamedTuple):
    """factor·x[place] = constant + Σ coefficient·x[other], with the terms in state order."""

    place: Place
    factor: Expr
    constant: Expr
    terms: Sequence[tuple[Expr, Place]]


def _in_order(weights: dict[Place, Expr], region: Region) -> list[tuple[Expr, Place]]:
    """Return the terms that are not 0, numbered states first and j - 1 before j + 1."""

    def key(other: Place) -> list[tuple[bool, Expr]]:
        return [(not x.is_Integer, x.as_coeff_Add()[0]) for x in sp.Tuple(*as_point(other))]

    terms = ((tidy(weights[other], region), other) for other in sorted(weights, key=key))
    return [(weight, other) for weight, other in terms if weight != 0]


def balance(model: Description, place: Place, region: Region) -> Relation:
    """Return π_j = Σ π_i·P_ij, or for a process ν_j·p_j = Σ p_i·q_ij."""
    inflow, outflow = model.arrivals(place, region), sp.Add(*model.moves(place, region).values())
    if model.discrete:
        return Relation(place, S.One, S.Zero, _in_order(inflow | {place: 1 - outflow}, region))
    return Relation(place, tidy(outflow, region), S.Zero, _in_order(inflow, region))


def first_step(model: Description, place: Place, reward: Expr, region: Region) -> Relation:
    """Return x_i = r + Σ P_ij·x_j, or for a process x_i = r/ν_i + Σ (q_ij/ν_i)·x_j."""
    moves = model.moves(place, region)
    outflow = sp.Add(*moves.values())
    if model.discrete:
        return Relation(place, S.One, reward, _in_order(moves | {place: 1 - outflow}, region))
    if not moves:
        return Relation(place, S.Zero, reward, [])
    jumps = {end: weight / outflow for end, weight in moves.items()}
    return Relation(place, S.One, tidy(reward / outflow, region), _in_order(jumps, region))
