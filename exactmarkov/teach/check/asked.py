"""A question as it is put to a model, and the part of its result that an answer is for."""

from __future__ import annotations

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TypeVar

from exactmarkov.algebra.regions.region import Region
from exactmarkov.errors import InvalidModelError
from exactmarkov.model.description import Description
from exactmarkov.model.events import is_set
from exactmarkov.model.network import Stations
from exactmarkov.model.parametric import Parametric
from exactmarkov.model.queue import Station
from exactmarkov.solve.arguments import Kind
from exactmarkov.solve.engine import ask
from exactmarkov.solve.equations import Equations
from exactmarkov.solve.question import Question, questions_of
from exactmarkov.solve.questions.derived import Derived, Embedded
from exactmarkov.solve.questions.hitting import ClosedClasses, MeanAbsorptionTime, time_until
from exactmarkov.teach.check.parts import ResultPart, take
from exactmarkov.teach.check.scope import Scope, ordinary

R = TypeVar("R")


@dataclass(frozen=True)
class Asked:
    """A question of a model. Each of the `parts` is taken from the one before."""

    model: Parametric
    question: Question[object]
    parts: Sequence[ResultPart] = ()
    process: Description | None = None  # the process whose embedded chain the model is

    def descended(self) -> Asked:
        """Where a part is a question of a derived model, return that question."""
        if not self.parts or not isinstance(self.question, Derived):
            return self
        derived, (name, arguments) = ask(self.model, self.question), self.parts[0]
        if (kind := questions_of(derived).get(name)) is None:
            raise InvalidModelError(f"{name!r} is not a question of the {self.question.name} model")
        process = self.chain if isinstance(self.question, Embedded) else None
        return Asked(derived, kind.read(derived, *arguments), self.parts[1:], process).descended()

    @cached_property
    def scope(self) -> Scope:
        """The model's scope, with the symbols of the arguments."""
        region = ordinary(self.question.region, self.model)
        is_condition = self.parts and self.parts[-1].name == "condition"
        return Scope(self.granted if is_condition else region, self.model.space)

    @property
    def granted(self) -> Region:
        """Where a condition of existence is judged: the domain, but for a queue's stability."""
        if not isinstance(self.model, Station | Stations):
            return ordinary(self.question.region, self.model)
        return self.model.granted.declare(self.question.region.symbols)

    @property
    def chain(self) -> Description | None:
        """The model, if it is a chain or a process."""
        return self.model if isinstance(self.model, Description) else None

    @cached_property
    def equations(self) -> Equations | None:
        """The equations that define the answer, for a whole result of a chain or a process."""
        if self.chain is None or self.parts or self.question.needs_restating:
            return None
        if isinstance(self.question, MeanAbsorptionTime):  # its boundary has to be solved for
            closed = ask(self.chain, ClosedClasses(self.question.region))
            return time_until([place for places in closed.values() for place in places])
        return self.question.equations(self.chain)

    def solved(self) -> tuple[object, Scope]:
        """Return the library's answer, and the scope in which it holds."""
        result, scope = ask(self.model, self.question), self.scope
        for part in self.parts:
            result, scope = take(result, part, scope)
        return result, scope.narrowed(result)

    def but(
        self,
        kind: type[Question[object]] | None = None,
        model: Parametric | None = None,
        given: Mapping[str, object] | None = None,
    ) -> Asked:
        """Return a neighbouring question: of another kind or model, or with other arguments."""
        kind, model = kind or type(self.question), model or self.model
        question = kind.read(model, **{**self.question.given, **(given or {})})
        return replace(self, model=model, question=question)

    def aside(self, kind: type[Question[R]], *arguments: object) -> R:
        """Answer another question of the same model."""
        return ask(self.model, kind.read(self.model, *arguments))

    def argument(self, kind: Kind) -> str:
        """Return the name of the question's first argument of a kind, or "" if it has none."""
        return next((each.name for each in self.question.arguments if each.kind is kind), "")

    @cached_property
    def targets(self) -> list[Hashable]:
        """The states of the target, if the question has one."""
        places = self.question.taken(Kind.STATES) if self.argument(Kind.STATES) else []
        return [self.scope.space.state(place) for place in places if not is_set(place)]
