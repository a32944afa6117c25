"""One answer to one question, with what the table of mistakes needs to know about it."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import sympy as sp
from sympy import Expr, S

from exactmarkov.algebra.regions.region import Region
from exactmarkov.errors import MarkovError
from exactmarkov.results.mapping import StateMap
from exactmarkov.teach.check.claims import claims
from exactmarkov.teach.check.comparison import Claim, Status
from exactmarkov.teach.check.question import Question, narrow
from exactmarkov.teach.check.scope import Scope
from exactmarkov.teach.check.tables import Table, read_table


def all_hold(found: Iterable[Claim]) -> bool:
    """Say whether some claims hold, but for special values of the parameters."""
    return all(claim.mostly for claim in found)


@dataclass(frozen=True)
class Attempt:
    """An answer, and the right one; or, if there is none, the `obstacle`."""

    question: Question
    answer: Any
    scope: Scope
    right: Any = None
    obstacle: MarkovError | None = None

    @cached_property
    def claims(self) -> list[Claim]:
        """What the answer claims."""
        return list(claims(self.answer, self.right, self.scope, self.question))

    @property
    def failing(self) -> list[Claim]:
        """The claims that are refuted."""
        return [claim for claim in self.claims if claim.difference]

    @property
    def is_process(self) -> bool:
        """Whether the model runs in continuous time."""
        return self.scope.model is not None and not self.scope.model.discrete

    @cached_property
    def table(self) -> Table | None:
        """The answer by state; a formula in a symbolic start is one too."""
        if isinstance(self.right, StateMap):
            return read_table(self.answer, self.right, self.scope)
        question, model = self.question, self.scope.model
        start = question.arguments.get("start")
        if model is None or start is None or question.part or not isinstance(self.right, Expr):
            return None
        if not isinstance(start, str | sp.Symbol) or isinstance(model.labels, tuple):
            return None
        letter = model.locate(start, self.scope.region)[0]
        if not isinstance(letter, sp.Symbol) or letter in question.but(start=None).scope.known:
            return None
        try:
            result, scope = question.but(start=None).solved()
        except MarkovError:
            return None
        if not isinstance(result, StateMap):
            return None
        return read_table({letter: self.claims[0].given}, result, scope)

    def asked(self, name: str | None = None, front: Any = None, **arguments: Any) -> Any:
        """Return the answer to a neighbouring question."""
        question = self.question.but(**arguments)
        return replace(question, name=name or question.name, front=front or question.front).result()

    def gives(self, result: Any) -> bool:
        """Say whether the answer is another result."""
        found = claims(self.answer, result, self.scope, self.question)
        return all_hold(claim for claim in found if claim.subject != "The condition")

    def gives_changed(self, change: Callable[[Expr], Expr]) -> bool:
        """Say whether the answer is the right one with each value changed."""
        return all_hold(replace(claim, right=change(claim.right)) for claim in self.formulas)

    @property
    def formulas(self) -> list[Claim]:
        """The claims about formulas; asking for them where there are none is an error."""
        if not (found := [claim for claim in self.claims if not claim.is_condition]):
            raise MarkovError("the answer holds no formula")
        return found

    @cached_property
    def law(self) -> Table:
        """The answer as a table; where there is no steady state, against the invariant measure."""
        if self.obstacle is None and self.table is not None:
            return self.table
        if self.obstacle is None or self.question.part:
            raise MarkovError("the answer is not by state")
        measure = self.question.front.invariant_measure()
        return read_table(self.answer, measure, narrow(self.scope, measure))

    def true(self, state: Any) -> Expr:
        """Return the right value at a state, or else that of the invariant measure."""
        return self.law.layout.result[state]

    def proportional(self, shape: Callable[[Any], Expr], skip: int = 0) -> bool:
        """Say whether the table is a constant multiple of a shape, from state number `skip` on."""
        table = self.law
        first = table.layout.first(skip + 50)
        anchor = next((state for state in first[skip:] if shape(state) != 0), None)
        if anchor is None or table(anchor) == 0 or len(first) < skip + 2:
            return False

        def claim(state: Any, region: Region) -> Claim:
            given, true = table(state) * shape(anchor), shape(state) * table(anchor)
            if skip and isinstance(state, sp.Symbol):
                true = sp.Piecewise((true, state >= first[skip]))
            return Claim(given, true, region)

        found = (
            claim(state, region) for state, region in table.states if state not in first[:skip]
        )
        return all(c.mostly and c.parts(Status.EQUAL) and c.given is not S.NaN for c in found)
