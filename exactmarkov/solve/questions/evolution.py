"""Questions about a given step or time."""

from collections.abc import Sequence
from typing import Self

from sympy import Expr, ImmutableMatrix, S

from exactmarkov.algebra import names
from exactmarkov.algebra.printing import text
from exactmarkov.errors import InvalidModelError
from exactmarkov.model.description import StartLaw
from exactmarkov.model.functions import StateFunction
from exactmarkov.model.parametric import Parametric
from exactmarkov.model.states import Place
from exactmarkov.results.distribution import Distribution
from exactmarkov.solve.arguments import Kind
from exactmarkov.solve.equations import Forward
from exactmarkov.solve.question import Question, argument
from exactmarkov.syntax.reader import Reader


class LawAt(
    Question[Distribution],
    name="distribution",
    title="The distribution in time",
    what="the distribution at a given time",
):
    """π₀Pⁿ or p(0)e^{Qt}."""

    at: Expr = argument(Kind.TIME)
    start: StartLaw = argument(Kind.START)

    def equations(self, model: Parametric) -> Forward:
        """Return Kolmogorov's forward equations."""
        return Forward(self.at, self.start)


class Probability(
    Question[Expr],
    name="probability",
    title="A transition probability",
    what="the distribution at a given time",
):
    """The probability of one state at a time."""

    start: StartLaw = argument(Kind.START)
    end: Place = argument(Kind.END)
    at: Expr = argument(Kind.TIME)

    def equations(self, model: Parametric) -> Forward:
        """Return Kolmogorov's forward equations."""
        return Forward(self.at, self.start, self.end)


class Taboo(Question[Expr], what="the distribution of the paths that avoid some states"):
    """The probability of a state at a time, on the paths that are in no taboo state before then.

    With a function for the `end`, it is the mean of that on those paths. The start is not taboo.
    """

    start: Place
    end: Place | StateFunction
    at: Expr
    taboo: Sequence[Place]

    def equations(self, model: Parametric) -> Forward | None:
        """Away from the taboo states, they are those of the model that stops there."""
        if isinstance(self.end, StateFunction):
            return None
        return Forward(self.at, {self.start: S.One}, self.end, self.taboo)


class Extreme(Question[Expr], what="the law of a maximum"):
    """The mean of a function of the highest state up to a time; for the side −1, of the lowest."""

    start: Place
    function: StateFunction
    at: Expr
    side: int


class TransitionMatrix(
    Question[ImmutableMatrix],
    name="transition_matrix",
    title="The transition matrix",
    what="the transition matrix",
):
    """Pⁿ or e^{Qt}, or its limit."""

    at: Expr = argument(Kind.TIME, default=1)

    @classmethod
    def read(cls, model: Parametric, /, *placed: object, **named: object) -> Self:
        """Here the time may be ∞."""
        given = cls.signature().bind(*placed, **named).arguments
        if Reader(model.domain.symbols, given.values()).formula(given.get("at", 1)) is S.Infinity:
            return cls(model.domain, S.Infinity, given=given)
        return super().read(model, *placed, **named)

    @property
    def needs_restating(self) -> bool:
        """The limit is asked of each start."""
        return self.at is S.Infinity

    def equations(self, model: Parametric) -> Forward:
        """Return Kolmogorov's forward equations."""
        return Forward(self.at, {})


class PathProbability(Question[Expr], name="path_probability", what="a path's probability"):
    """The probability of a path, given its first state; for a process, that of its jumps."""

    path: list[Place] = argument(Kind.PATH)


class DistanceToStationary(
    Question[Expr], name="distance_to_stationary", what="the distance to the steady state"
):
    """The total variation distance from the stationary distribution."""

    at: Expr = argument(Kind.TIME)
    start: StartLaw = argument(Kind.START)


class MixingTime(Question[Expr], name="mixing_time", title="The mixing time"):
    """The least time at which that distance is at most epsilon from every start."""

    epsilon: Expr = argument(Kind.TOLERANCE, default="1/4")


class AccumulatedReward(Question[Expr], name="accumulated_reward", what="an accumulated reward"):
    """The mean reward of the steps before n, or of the time before t."""

    reward: StateFunction = argument(Kind.REWARD)
    at: Expr = argument(Kind.TIME)
    start: StartLaw = argument(Kind.START)

    def validate(self, model: Parametric) -> None:
        """Refuse a reward that speaks of the time."""
        if timed := self.reward.constants & self.at.free_symbols - set(model.domain.symbols):
            raise InvalidModelError(
                f"{text(min(timed, key=names.order))} is the time, and a reward cannot change with "
                "time; use another letter for a constant"
            )
