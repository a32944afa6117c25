"""The defining equations as plain data: `explain` prints them, and `check` tests them."""

from collections.abc import Sequence
from functools import singledispatch
from typing import Any, NamedTuple

import sympy as sp
from sympy import Expr, S

from exactmarkov.algebra.regions.region import Region
from exactmarkov.algebra.spelling.textbook import tidy
from exactmarkov.errors import NoClosedFormError
from exactmarkov.model.birth_death import BirthDeath
from exactmarkov.model.countable import Countable
from exactmarkov.model.description import Description, Place
from exactmarkov.model.finite import Finite
from exactmarkov.solve.finite.graph import graph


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
    if region.at_most(model.lowest + 1, place):
        found[place - 1] = up.at(place - 1, region)
    if region.at_most(place + 1, model.capacity):
        found[place + 1] = down.at(place + 1, region)
    return {source: weight for source, weight in found.items() if weight != 0}


@arrivals.register
def _countable(model: Countable, place: tuple[Any, ...], region: Region) -> dict[Place, Expr]:
    """Try the sources of the shifts, and the low states, whose moves may be others."""
    shifts = {
        tuple(t - c for t, c in zip(m.target, model.coordinates, strict=True))
        for m in model.rules.moves
    }
    sources = []
    if not all(entry.is_Integer for shift in shifts for entry in shift):
        levels = model.levels
        node = levels.layout.node(place, region)
        assert node is not None
        steps = [
            (source, step)
            for source, steps in enumerate(levels.tails)
            for step in steps
            if step.phase == node[1]
        ]
        low = [step for other in levels.nodes(levels.top) for step in levels.row(other)]
        if any(s.fan for s in low) or any(
            s.fan or (s.reset and region.vanishes(sp.sympify(node[0] - s.amount))) for _, s in steps
        ):
            raise NoClosedFormError(
                "the balance equation of this state has infinitely many terms, or a sum of "
                "varying length"
            )
        sources += [
            levels.layout.point(node[0] - step.amount, source)
            for source, step in steps
            if not step.reset
        ]
        sources += [levels.layout.point(*other) for other in levels.nodes(levels.top)]
    else:
        sources += [
            tuple(x - d for x, d in zip(place, shift, strict=True)) for shift in sorted(shifts)
        ]
    found: dict[Place, Expr] = {}
    for source in (model.reduced(source, region) for source in sources):
        inside = region.decide(
            model.rules.where.xreplace(
                dict(zip(model.coordinates, map(sp.sympify, source), strict=True))
            )
        )
        if inside and not any(model.same(source, other, region) for other in found):
            weights = [
                w
                for end, w in model.moves(source, region).items()
                if model.same(end, place, region)
            ]
            found |= {source: sp.Add(*weights)} if weights else {}
    return found


def _in_order(weights: dict[Place, Expr], region: Region) -> list[tuple[Expr, Place]]:
    def key(other: Place) -> list[Expr]:
        entries = other if isinstance(other, tuple) else (other,)
        return [
            sp.sympify(entry).as_coeff_Add()[0] + 10**9 * (not isinstance(entry, int | sp.Integer))
            for entry in entries
        ]

    terms = ((tidy(weights[other], region), other) for other in sorted(weights, key=key))
    return [(weight, other) for weight, other in terms if weight != 0]


def balance(model: Description, place: Place, region: Region) -> Relation:
    """Return π_j = Σ π_i·P_ij, or for a process ν_j·p_j = Σ p_i·q_ij."""
    inflow, outflow = arrivals(model, place, region), sp.Add(*model.moves(place, region).values())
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
