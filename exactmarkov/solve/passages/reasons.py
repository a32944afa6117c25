"""The steps by which hitting probabilities, mean times, absorption and returns are derived."""

from collections.abc import Hashable, Sequence

from sympy import Expr
from sympy.logic.boolalg import Boolean

from exactmarkov.algebra.regions.region import Region
from exactmarkov.model.description import StartLaw
from exactmarkov.model.states import Place
from exactmarkov.results.distribution import Distribution
from exactmarkov.results.mapping import StateMap
from exactmarkov.results.reasons import Reason
from exactmarkov.solve.classes.reasons import Example
from exactmarkov.solve.equations import FirstStep


class Unknowns(Reason):
    """What the values stand for: the probability of a hit, or its mean time."""

    values: StateMap
    is_time: bool
    target: Sequence[Place]
    avoid: Sequence[Place]


class Lifetimes(Reason):
    """The values stand for the mean of the sum of all holding times."""

    values: StateMap


class FirstSteps(Reason):
    """A first-step problem with its solution. Each subclass is one way from one to the other."""

    problem: FirstStep
    values: StateMap
    region: Region


class Elimination(FirstSteps):
    """Finitely many equations, at the `places` that the start (if there is one) leads to."""

    places: list[Place]
    start: StartLaw | None


class Differences(FirstSteps):
    """All the equations on a line, for one `case` of the parameters."""

    equations: Sequence[Example]
    case: Boolean
    is_determined: bool  # whether the boundary alone singles out the solution


class SampleSteps(FirstSteps):
    """Some equations of a model with levels, its method, and the states that show all values."""

    equations: Sequence[Example]
    method: type | None
    states: Sequence[Hashable]


class FromStart(Reason):
    """The mean of the values over a start."""

    values: StateMap
    start: StartLaw
    result: Expr


class TimeOnHits(Reason):
    """E[T; T < ∞] is the total of a reward, which is the probability of a hit."""


class GivenAHit(Reason):
    """The conditional mean, as a quotient."""

    result: Expr | StateMap
    is_mixed: bool  # whether the start is a law on several states


class Absorption(Reason):
    """The closed classes by their labels, or only the finite ones."""

    classes: Sequence[Hashable]
    only_finite: bool


class NoWayOut(Reason):
    """An irreducible model starts in its closed class."""


class AbsorptionChances(Reason):
    """The probability of each closed class."""

    result: StateMap
    is_certain: bool


class AbsorptionTime(Reason):
    """The mean time to absorption, where it is not that to a listed target."""

    result: Expr | StateMap
    from_ends: bool  # whether it follows from the time to the ends of the classes


class NoQuickReturn(Reason):
    """A state that is not positive recurrent has an infinite mean return time."""

    state: Hashable
    result: Expr


class Kac(Reason):
    """Where a state is positive recurrent, its mean return time is 1/(share·rate) = `finite`."""

    state: Hashable
    result: Expr
    condition: Boolean
    laws: Sequence[Distribution]  # that of the state's class, if there are several to choose from
    share: Expr
    rate: Expr
    finite: Expr
