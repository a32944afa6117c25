"""A line with two ends, and what a method knows of its eigenvalues."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import sympy as sp
from sympy import Expr, S

from exactmarkov.algebra.regions.region import Case, Region
from exactmarkov.algebra.signs import ZERO
from exactmarkov.model.birth_death import BirthDeath
from exactmarkov.model.countable import Countable
from exactmarkov.model.events import general_place
from exactmarkov.model.jumps import Jump, jumps
from exactmarkov.model.parametric import Parametric
from exactmarkov.solve.walks.recognition import ends, position


class Modes(NamedTuple):
    """The eigenvalues of P or Q: a `family` in K from `first` to `last`, and some `apart`.

    `gap` is asked only where there are two states or more, and may split the region.
    """

    family: Expr
    first: Expr
    last: Expr
    apart: tuple[Expr, ...]
    gap: Callable[[Region], Expr]
    needs_two_states: bool = False


@dataclass(frozen=True)
class Segment:
    """A model on the integers from `low` to `high`."""

    model: BirthDeath | Countable
    low: Expr
    high: Expr

    @classmethod
    def of(cls, model: Parametric) -> Segment | None:
        """Return the segment of a model whose states lie on one."""
        if not isinstance(model, BirthDeath | Countable):
            return None
        if len(model.rules.coordinates) > 1 or not model.rules.is_box:
            return None
        low, high = map(model.domain.reduce, ends(model))
        return None if low.is_infinite or high.is_infinite else cls(model, low, high)

    @property
    def length(self) -> Expr:
        """One less than the number of states."""
        return sp.expand(self.high - self.low)

    @property
    def trivial(self) -> Expr:
        """The eigenvalue of the constants."""
        return sp.Integer(self.model.discrete)

    @cached_property
    def _general(self) -> tuple[Expr, Region]:
        place, states = general_place(self.model, self.model.domain)
        return position(place), states

    @property
    def state(self) -> Expr:
        """A symbol that ranges over the states."""
        return self._general[0]

    @property
    def states(self) -> Region:
        """The domain, with that symbol."""
        return self._general[1]

    @cached_property
    def cases(self) -> list[Case[list[Jump]]]:
        """The moves from that state, the most general case first."""
        rules, (state, states) = self.model.rules, self._general

        def moves(part: Region) -> list[Jump]:
            return [x for x in jumps(rules, (part.reduce(state),), part) if x.weight != 0]

        found = states.cases(moves)
        return sorted(found, key=lambda case: (len(case.region.solved), -len(case.value)))

    def moves_alike(self, key: Callable[[Expr, Region], Expr]) -> bool:
        """Say whether every state has the moves of the general case, and no range of them.

        Moves with the same `key` of their displacement are one, and those with the key 0 are none.
        """
        if any(jump.is_range for _, found in self.cases for jump in found):
            return False
        for region, found in self.cases[1:]:
            signed = [*found, *(x._replace(weight=-x.weight) for x in self.cases[0].value)]
            totals = self.by_step(signed, key, region).values()
            if not all(region.is_always_zero(x) or region.always(x, ZERO) for x in totals):
                return False
        return True

    def by_step(
        self, moves: Iterable[Jump], key: Callable[[Expr, Region], Expr], region: Region
    ) -> dict[Expr, Expr]:
        """Add up the weights of some moves by the key of their displacement."""
        totals: dict[Expr, Expr] = {}
        for jump in moves:
            step = key(sp.expand(region.reduce(position(jump.target) - self.state)), region)
            totals[step] = totals.get(step, S.Zero) + jump.weight
        return {step: weight for step, weight in totals.items() if step != 0}
