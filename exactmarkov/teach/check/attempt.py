"""One answer to one question, with what the table of mistakes needs to know about it."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import sympy as sp
from sympy import Expr, S, Symbol

from exactmarkov.algebra.regions.region import Region
from exactmarkov.errors import MarkovError
from exactmarkov.model.description import Description
from exactmarkov.results.mapping import StateMap
from exactmarkov.solve.arguments import Kind
from exactmarkov.solve.questions.longrun import InvariantMeasure
from exactmarkov.teach.check.asked import Asked
from exactmarkov.teach.check.claims import CONDITION, claims
from exactmarkov.teach.check.comparison import Claim
from exactmarkov.teach.check.scope import Scope
from exactmarkov.teach.check.tables import AnswerTable, read_table
from exactmarkov.teach.check.values import agreeing_places, is_rounding

_ANCHORS = 50  # giving up: states among which one with a non-zero value is looked for


class NotApplicable(Exception):
    """The answer is not of the shape that a test for a mistake needs."""


def all_hold(found: Iterable[Claim]) -> bool:
    """Say whether some claims hold, but for special values of the parameters."""
    return all(claim.mostly for claim in found)


@dataclass(frozen=True)
class Attempt:
    """An answer, and the right one; or, if there is none, the `obstacle`."""

    asked: Asked
    answer: object
    scope: Scope
    right: object = None
    obstacle: MarkovError | None = None

    @cached_property
    def claims(self) -> list[Claim]:
        """What the answer claims."""
        return list(claims(self.answer, self.right, self.scope, self.asked))

    @cached_property
    def failing(self) -> list[Claim]:
        """The claims that are refuted, and not merely rounded as they may be."""
        return [claim for claim in self.claims if claim.difference and not self._may_round(claim)]

    def _may_round(self, claim: Claim) -> bool:
        if self.scope.places is None or (written := self.scope.decimals.get(claim.given)) is None:
            return False
        return not claim.is_condition and is_rounding(
            claim.given, written, claim.right, self.scope.places
        )

    def agreeing_places(self, claim: Claim) -> int | None:
        """Return the number of places to which a decimal is the right value."""
        written = None if claim.is_condition else self.scope.decimals.get(claim.given)
        return agreeing_places(claim.given, written, claim.right) if written else None

    @property
    def formulas(self) -> list[Claim]:
        """The claims about formulas, of which there must be some."""
        if not (found := [claim for claim in self.claims if not claim.is_condition]):
            raise NotApplicable
        return found

    @property
    def process(self) -> Description | None:
        """The model, if it is a Markov process."""
        return None if self.scope.space.discrete else self.asked.chain

    @cached_property
    def start(self) -> Symbol | None:
        """The letter for the start, if there is one and it stands for any state."""
        given = self.asked.question.given.get(self.asked.argument(Kind.START))
        if not isinstance(given, str | Symbol) or self.asked.question.needs_restating:
            return None
        (place,) = self.asked.question.taken(Kind.START)
        letter = self.scope.space.state(place)
        return letter if isinstance(letter, Symbol) and self.scope.labels is None else None

    @cached_property
    def table(self) -> AnswerTable | None:
        """The answer by state; a formula in a symbolic start is one too."""
        if isinstance(self.right, StateMap):
            return read_table(self.answer, self.right, self.scope, self.asked.targets)
        if self.start is None or self.asked.parts or not isinstance(self.right, Expr):
            return None
        try:
            result, scope = self.asked.but(given={self.asked.argument(Kind.START): None}).solved()
        except MarkovError:
            return None
        if not isinstance(result, StateMap) or self.start in scope.known:
            return None
        return read_table({self.start: self.claims[0].given}, result, scope)

    @cached_property
    def law(self) -> AnswerTable:
        """The answer as a table; where there is no steady state, against the invariant measure."""
        if self.obstacle is None and self.table is not None:
            return self.table
        if self.obstacle is None or self.asked.parts:
            raise NotApplicable
        measure = self.asked.aside(InvariantMeasure)
        return read_table(self.answer, measure, self.scope.narrowed(measure))

    def true(self, state: Hashable) -> Expr:
        """Return the right value at a state, or else that of the invariant measure."""
        return self.law.states.result[state]

    def gives(self, result: object) -> bool:
        """Say whether the answer is another result."""
        found = claims(self.answer, result, self.scope, self.asked)
        return all_hold(x for x in found if x.subject is not CONDITION and not self._may_round(x))

    def answers(self, other: Asked) -> bool:
        """Say whether the answer is right for another question."""
        return self.gives(other.solved()[0])

    def gives_changed(self, change: Callable[[Expr], Expr]) -> bool:
        """Say whether the answer is the right one with each value changed."""
        changed = (replace(claim, right=change(claim.right)) for claim in self.formulas)
        return all_hold(claim for claim in changed if not self._may_round(claim))

    def proportional(self, shape: Callable[[Any], Expr], skip: int = 0) -> bool:
        """Say whether the table is a constant multiple of a shape, from state number `skip` on."""
        table = self.law
        first = table.states.first(skip + _ANCHORS)
        anchor = next((state for state in first[skip:] if shape(state) != 0), None)
        if anchor is None or table(anchor) == 0 or len(first) < skip + 2:
            return False

        def holds(state: Hashable, region: Region) -> bool:
            given, true = table(state) * shape(anchor), shape(state) * table(anchor)
            if skip and isinstance(state, Symbol):
                true = sp.Piecewise((true, state >= first[skip]))
            return given is not S.NaN and Claim(given, true, region).mostly

        return all(holds(*each) for each in table.cover if each[0] not in first[:skip])
