"""The equations that define the answers, as plain data: `explain` prints them, `check` tests them."""

from collections.abc import Sequence
from functools import singledispatch
from typing import NamedTuple

import sympy as sp
from sympy import Expr, S

from exactmarkov.algebra.region import Region
from exactmarkov.algebra.textbook import tidy
from exactmarkov.finite.graph import graph
from exactmarkov.model.birth_death import BirthDeath
from exactmarkov.model.description import Description, Place
from exactmarkov.model.finite import Finite


class Relation(NamedTuple):
    """factor·x[place] = constant + Σ coefficient·x[other], with the terms in state order."""

    place: Place
    factor: Expr
    constant: Expr
    terms: Sequence[tuple[Expr, Place]]


@singledispatch
def arrivals(model: Description, place: Place, region: Region) -> dict[Place, Expr]:
    """Return the weights into a state from the others."""
    raise NotImplementedError


@arrivals.register
def _finite(model: Finite, place: int, region: Region) -> dict[int, Expr]:
    return {i: model.weights[i][place] for i in graph(model).predecessors[place]}


@arrivals.register
def _birth_death(model: BirthDeath, place: Expr, region: Region) -> dict[Expr, Expr]:
    up, down = model.rates(region)
    found = {}
    if region.at_most(S.One, place):
        found[place - 1] = up.at(place - 1, region)
    if region.at_most(place + 1, model.capacity):
        found[place + 1] = down.at(place + 1, region)
    return {source: weight for source, weight in found.items() if weight != 0}


def _in_order(weights: dict[Place, Expr], place: Place, region: Region) -> list[tuple[Expr, Place]]:
    def key(other: Place) -> object:
        return other if isinstance(other, int | tuple) else (other - place).as_coeff_Add()[0]

    terms = ((tidy(weights[other], region), other) for other in sorted(weights, key=key))  # type: ignore[arg-type]
    return [(weight, other) for weight, other in terms if weight != 0]


def balance(model: Description, place: Place, region: Region) -> Relation:
    """Return π_j = Σ π_i·P_ij, or for a process ν_j·p_j = Σ p_i·q_ij."""
    inflow, outflow = arrivals(model, place, region), sp.Add(*model.moves(place, region).values())
    if model.discrete:
        return Relation(
            place, S.One, S.Zero, _in_order(inflow | {place: 1 - outflow}, place, region)
        )
    return Relation(place, tidy(outflow, region), S.Zero, _in_order(inflow, place, region))


def first_step(model: Description, place: Place, reward: Expr, region: Region) -> Relation:
    """Return x_i = r + Σ P_ij·x_j, or for a process x_i = r/ν_i + Σ (q_ij/ν_i)·x_j."""
    moves = model.moves(place, region)
    outflow = sp.Add(*moves.values())
    if model.discrete:
        return Relation(
            place, S.One, reward, _in_order(moves | {place: 1 - outflow}, place, region)
        )
    if not moves:
        return Relation(place, S.Zero, reward, [])
    jumps = {end: weight / outflow for end, weight in moves.items()}
    return Relation(place, S.One, tidy(reward / outflow, region), _in_order(jumps, place, region))
