"""What a solver is: a structure that a model may have, and methods that rest on it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar, Generic, TypeVar

from sympy import Expr

from exactmarkov.algebra.regions.region import Region
from exactmarkov.model.parametric import Parametric
from exactmarkov.model.states import Place
from exactmarkov.results.reasons import Reasons
from exactmarkov.solve.question import Question

R = TypeVar("R")
Proved = TypeVar("Proved")
Answering = TypeVar("Answering", bound=Callable[..., object])

#: The solution of some equations at any state, in any form. It may split the region it is given.
Witness = Callable[[Place, Region], Expr]


@dataclass(frozen=True)
class Solution(Generic[R]):
    """An answer with its reasons.

    An answer for one start is one value of a solution x, or is made of values of x, Gx, …. Its
    `witnesses` give those at any state, which the gate needs; without one for x, the gate asks
    the same question from the other starts.
    """

    value: R
    reasons: Reasons = tuple
    witnesses: Sequence[Witness] = ()
    admitted: tuple[object, object] = (None, None)  # the model and the value that passed the gate


@dataclass(frozen=True, eq=False)
class Solver(Generic[Proved]):
    """`structure` returns what it has proved of a model, or None if this solver does not apply.

    A method takes that structure and a question, and returns a `Solution`, or a bare value if it
    has no reasons to give. It declines by returning None, or with a reason by raising
    `NoClosedFormError` or `UndecidedError`; the next solver is then tried. Any other error, such
    as `UndefinedError`, is its answer.
    """

    name: str
    structure: Callable[[Parametric], Proved | None]
    methods: dict[type, Callable[[Proved, Any], Any]] = field(default_factory=dict)
    restates: ClassVar[bool] = False  # whether it is just for the questions that need restating

    def answers(self, *kinds: type[Question[object]]) -> Callable[[Answering], Answering]:
        """Register the decorated function as the method for some questions."""

        def register(method: Answering) -> Answering:
            self.methods.update(dict.fromkeys(kinds, method))
            return method

        return register

    def attempt(self, model: Parametric, question: Question[R]) -> Solution[R] | None:
        """Return this solver's solution, which has not yet passed the gate."""
        method = self.methods.get(type(question))
        if method is None or (structure := self.structure(model)) is None:
            return None
        if (found := method(structure, question)) is None:
            return None
        return found if isinstance(found, Solution) else Solution(found)


def described_as(kind: type[Proved]) -> Callable[[Parametric], Proved | None]:
    """Return the test for a structure that was proved when the model was built."""
    return lambda model: model if isinstance(model, kind) else None
