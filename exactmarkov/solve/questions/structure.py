"""Questions about the graph and the matrix of a model."""

from collections.abc import Hashable, Mapping
from typing import TypeAlias

from sympy import Expr, ImmutableMatrix, Set
from sympy.logic.boolalg import Boolean

from exactmarkov.model.parametric import Family
from exactmarkov.model.states import Place
from exactmarkov.results.classification import Classification
from exactmarkov.solve.arguments import Kind
from exactmarkov.solve.question import Question, argument

Class: TypeAlias = frozenset[Hashable] | Set  # a SymPy set, if the states cannot be listed
SomeStates: TypeAlias = list[Hashable] | Set


class TheMatrix(Question[ImmutableMatrix], name="matrix", what="the matrix"):
    """P or Q."""


class CommunicatingClasses(Question[list[Class]], name="communicating_classes", what="the classes"):
    """The classes, in state order."""


class RecurrentClasses(Question[list[Class]], name="recurrent_classes", what="the classes"):
    """The recurrent classes, in state order."""


class TransientStates(Question[SomeStates], name="transient_states", what="the transient states"):
    """The states that are not recurrent."""


class AbsorbingStates(Question[SomeStates], name="absorbing_states", what="the absorbing states"):
    """The states that are never left."""


class IsIrreducible(Question[bool | Boolean], name="is_irreducible", what="the classes"):
    """Whether all states communicate, or the condition for that."""


class IsReversible(Question[bool | Boolean], name="is_reversible", what="reversibility"):
    """Whether detailed balance can hold, or the condition for that."""


class Period(Question[int], name="period", title="The period", what="the period"):
    """The period of a state, or of the main class."""

    state: Place | None = argument(Kind.STATE, default=None)


class CyclicClasses(Question[list[Class]], name="cyclic_classes", what="the cyclic classes"):
    """The parts of a class that are visited in turn."""

    state: Place | None = argument(Kind.STATE, default=None)


class Classify(
    Question[Classification], name="classify", title="Classification", what="the classification"
):
    """Recurrence, explosion and zero rate of a state, or of the main class."""

    state: Place | None = argument(Kind.STATE, default=None)

    @property
    def is_kept(self) -> bool:  # type: ignore[override]
        """That of the main class is: each case of a limit asks for it again."""
        return self.state is None


class Eigenvalues(Question[Mapping[Expr, int]], name="eigenvalues", what="the eigenvalues"):
    """The eigenvalues of P or Q, with their multiplicities."""


class SpectralGap(Question[Expr], name="spectral_gap", what="the spectral gap"):
    """The distance from the trivial eigenvalue to the others."""


class HoldingRate(Question[Expr], name="holding_rate", what="a holding rate", of=Family.PROCESS):
    """ν at a state."""

    state: Place = argument(Kind.STATE)


class MaxHoldingRate(
    Question[Expr], name="max_holding_rate", what="the largest holding rate", of=Family.PROCESS
):
    """The supremum of ν."""
