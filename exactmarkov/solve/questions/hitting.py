"""Questions about hitting, return and absorption. Without a start, they are asked of each one."""

from collections.abc import Hashable, Iterator, Sequence
from itertools import chain
from math import factorial
from typing import TypeAlias

from sympy import Dummy, Expr, ImmutableMatrix, S
from sympy.functions.combinatorial.numbers import stirling

from exactmarkov.algebra.printing import mentioned
from exactmarkov.algebra.regions.region import Region
from exactmarkov.algebra.spelling.textbook import tidy
from exactmarkov.algebra.substitution import has_infinite_value
from exactmarkov.errors import InvalidModelError, UndefinedError
from exactmarkov.model.description import StartLaw
from exactmarkov.model.events import is_set
from exactmarkov.model.functions import StateFunction
from exactmarkov.model.parametric import Family, Parametric
from exactmarkov.model.states import Place
from exactmarkov.results.hitting_time import HittingTime
from exactmarkov.results.mapping import StateMap
from exactmarkov.solve.arguments import Kind
from exactmarkov.solve.equations import FirstStep, Totals
from exactmarkov.solve.question import Question, argument

ByStart: TypeAlias = Expr | StateMap
#: The total time of a path, which is finite only if it explodes.
LIFETIME = FirstStep({}, StateFunction.constant(S.One))
_WITH_SEMI_MARKOV = Family.MARKOV | Family.SEMI_MARKOV


class FirstStepSolution(Question[ByStart], what="first-step equations"):
    """The solution x of a first-step problem, whose given values are finite or +∞.

    Hitting probabilities, mean times, rewards and transforms are instances. The subclasses also
    need Gx, G²x, …, where Gx is the total of the reward x until the boundary.
    """

    problem: FirstStep = argument(Kind.VERBATIM)
    start: StartLaw | None = argument(Kind.START, default=None)
    letter: str = "v"  # the name of the mapping from each start
    sums: int = 0  # the highest power of G that is needed

    def equations(self, model: Parametric) -> FirstStep | Totals:
        """Return the problem, with the totals that follow it."""
        if not self.sums:
            return self.problem
        means = tuple(Dummy() for _ in range(self.sums + 1))
        return Totals(self.problem, means, self.combined(iter(means), self.region.declare(means)))

    def combined(self, means: Iterator[Expr], region: Region) -> Expr:
        """Return the answer, given the means of x, Gx, … over the start."""
        return next(means)


class ConditionalTime(FirstStepSolution, what="mean hitting times"):
    """E[T | T < ∞], where x is the probability of a hit."""

    sums: int = 1

    def combined(self, means: Iterator[Expr], region: Region) -> Expr:
        """Time in a state counts with the chance of a hit from there, so Gx = E[T; T < ∞]."""
        if (chance := tidy(next(means), region)) == 0:
            raise UndefinedError(
                "the target cannot be reached from this start, so there is nothing to condition on"
            )
        time = next(means)
        return time if has_infinite_value(time) else time / chance


class TimeMoment(FirstStepSolution, what="the moments of a hitting time"):
    """The moment of order `sums` + 1 of a time T whose mean is x."""

    discrete: bool = False

    def combined(self, means: Iterator[Expr], region: Region) -> Expr:
        """Use r!·Gʳ⁻¹x = E[Tʳ]. For a chain it is E[T(T + 1)⋯(T + r − 1)] instead."""
        order, moment = self.sums + 1, S.Zero
        for r, mean in enumerate(means, start=1):
            if has_infinite_value(mean):
                return mean
            if self.discrete or r == order:  # Stirling's numbers turn rising powers into powers
                moment += (-1) ** (order - r) * stirling(order, r) * factorial(r) * mean
        return moment


class TimeVariance(TimeMoment, what="the variance of a hitting time"):
    """The variance of a time whose mean is x."""

    sums: int = 1

    def combined(self, means: Iterator[Expr], region: Region) -> Expr:
        """Take the square of the mean from the second moment."""
        mean = next(means)
        second = super().combined(chain([mean], means), region)
        return second if has_infinite_value(second) else second - mean**2


#: A solver answers all of these by one method, which finds x, Gx, ….
FIRST_STEP_QUESTIONS = (FirstStepSolution, ConditionalTime, TimeMoment, TimeVariance)


def time_until(target: Sequence[Place], avoid: Sequence[Place] = ()) -> FirstStep:
    """Return the problem of a mean hitting time: time earns 1, and to miss the target costs ∞."""
    boundary = dict.fromkeys(target, S.Zero) | dict.fromkeys(avoid, S.Infinity)
    return FirstStep(boundary, StateFunction.constant(S.One), otherwise=S.Infinity)


def _require_apart(model: Parametric, target: Sequence[Place], avoid: Sequence[Place]) -> None:
    if any(is_set(place) and place in target for place in avoid):
        raise InvalidModelError("the same states are both the target and to be avoided")
    if both := [place for place in avoid if place in target]:
        raise InvalidModelError(
            f"state {mentioned(model.space.state(both[0]))} is both a target and to be avoided"
        )


class HittingProbability(
    Question[ByStart],
    name="hitting_probability",
    title="The hitting probability",
    what="hitting probabilities",
    of=_WITH_SEMI_MARKOV,
):
    """The probability of reaching the target before a state to avoid."""

    target: Sequence[Place] = argument(Kind.STATES)
    start: StartLaw | None = argument(Kind.START, default=None)
    avoid: Sequence[Place] = argument(Kind.STATES, default=None)

    def validate(self, model: Parametric) -> None:
        """Refuse a target that is to be avoided."""
        _require_apart(model, self.target, self.avoid)

    def equations(self, model: Parametric) -> FirstStep:
        """The target is worth 1, and nothing else is."""
        return FirstStep(dict.fromkeys(self.target, S.One) | dict.fromkeys(self.avoid, S.Zero))


class MeanHittingTime(
    Question[ByStart],
    name="mean_hitting_time",
    title="The mean hitting time",
    what="mean hitting times",
):
    """The mean time to the target, or that given that it is reached."""

    target: Sequence[Place] = argument(Kind.STATES)
    start: StartLaw | None = argument(Kind.START, default=None)
    conditional: bool = argument(Kind.FLAG, default=False)
    avoid: Sequence[Place] = argument(Kind.STATES, default=None)

    def validate(self, model: Parametric) -> None:
        """Refuse a target that is to be avoided."""
        _require_apart(model, self.target, self.avoid)

    def equations(self, model: Parametric) -> FirstStep | None:
        """Return those of the plain mean; a conditional one is a `ConditionalTime`."""
        return None if self.conditional else time_until(self.target, self.avoid)


class TotalReward(Question[ByStart], name="total_reward", what="total rewards"):
    """The mean reward until the target, or for ever."""

    reward: StateFunction = argument(Kind.REWARD)
    target: Sequence[Place] = argument(Kind.STATES)
    start: StartLaw | None = argument(Kind.START, default=None)

    @property
    def needs_restating(self) -> bool:
        """The gains and the losses of moves are asked apart, as both may be infinite."""
        return self.reward.gross is not None or super().needs_restating

    def equations(self, model: Parametric) -> FirstStep:
        """Nothing is earned from the target on."""
        return FirstStep(dict.fromkeys(self.target, S.Zero), self.reward)


class DiscountedReward(Question[ByStart], name="discounted_reward", what="a discounted reward"):
    """The mean reward, discounted by a factor in a chain or at a rate in a process."""

    reward: StateFunction = argument(Kind.REWARD)
    discount: Expr = argument(Kind.DISCOUNT)
    start: StartLaw | None = argument(Kind.START, default=None)

    def equations(self, model: Parametric) -> FirstStep | None:
        """Divide a chain's v = r + β·P·v by β, unless that is 0."""
        if not model.space.discrete:
            return FirstStep({}, self.reward, self.discount)
        if (factor := self.discount) == 0:
            return None
        table = {place: value / factor for place, value in self.reward.table.items()}
        reward = self.reward._replace(table=table, rest=self.reward.rest / factor)
        return FirstStep({}, reward, 1 / factor - 1)


class HittingLaw(Question[HittingTime], name="hitting_time", what="the law of a hitting time"):
    """The law of the time to the target, which is ∞ if a state to avoid comes first."""

    target: Sequence[Place] = argument(Kind.STATES)
    start: StartLaw = argument(Kind.START)
    conditional: bool = argument(Kind.FLAG, default=False)
    avoid: Sequence[Place] = argument(Kind.STATES, default=None)

    @property
    def needs_restating(self) -> bool:
        """Paths that count for nothing make it a question about the path, as sets do."""
        return self.conditional or bool(self.avoid) or super().needs_restating

    def validate(self, model: Parametric) -> None:
        """Refuse a target that is to be avoided."""
        _require_apart(model, self.target, self.avoid)


class HittingAt(Question[Expr], what="the law of a hitting time"):
    """The mass or density of the time to the target at one time, or the probability up to it."""

    target: Sequence[Place] = argument(Kind.STATES)
    start: StartLaw = argument(Kind.START)
    time: Expr
    cumulative: bool


class ReturnProbability(Question[Expr], name="return_probability", what="hitting probabilities"):
    """The probability of ever coming back; an absorbing state counts as returned to."""

    state: Place = argument(Kind.STATE)


class MeanReturnTime(
    Question[Expr],
    name="mean_return_time",
    title="The mean return time",
    what="mean hitting times",
    of=_WITH_SEMI_MARKOV,
):
    """The mean time to come back; for a process, from one entry to the next."""

    state: Place = argument(Kind.STATE)


class ExpectedVisits(Question[ByStart], name="expected_visits", what="total rewards"):
    """The mean number of visits; a process visits a state once for each entry."""

    state: Place = argument(Kind.STATE)
    start: StartLaw = argument(Kind.START)


class ExpectedTimeIn(
    Question[ByStart], name="expected_time_in", what="total rewards", of=Family.PROCESS
):
    """The mean time, or number of steps, that is ever spent in a state."""

    state: Place = argument(Kind.STATE)
    start: StartLaw = argument(Kind.START)


class ClosedClasses(Question[dict[Hashable, list[Place]]], what="absorption"):
    """The closed classes by their labels, each with the places at which it can be entered.

    An infinite class of a model with levels is refused. But if every path ends in it and the
    lists need not be `complete`, it is given without places.
    """

    complete: bool = argument(Kind.VERBATIM, default=False)


class AbsorptionProbabilities(
    Question[StateMap],
    name="absorption_probabilities",
    title="Absorption probabilities",
    what="absorption",
):
    """The probability of entering each closed class, from a start or from each."""

    start: StartLaw = argument(Kind.START, default=None)

    @property
    def needs_restating(self) -> bool:
        """Without a start it is asked of each."""
        return self.start is None or super().needs_restating


class MeanAbsorptionTime(
    Question[ByStart],
    name="mean_absorption_time",
    title="The mean time to absorption",
    what="absorption",
):
    """The mean time to enter a closed class."""

    start: StartLaw | None = argument(Kind.START, default=None)


class MeanExplosionTime(
    Question[ByStart],
    name="mean_explosion_time",
    title="The mean time to explosion",
    what="the time of explosion",
    of=Family.PROCESS,
):
    """The mean time by which infinitely many transitions have happened."""

    start: StartLaw | None = argument(Kind.START, default=None)

    def equations(self, model: Parametric) -> FirstStep:
        """It is the total time."""
        return LIFETIME


class FundamentalMatrix(
    Question[ImmutableMatrix], name="fundamental_matrix", what="the fundamental matrix"
):
    """(I − P_T)⁻¹ or (−Q_T)⁻¹, on the transient states."""


class MeanFirstPassageMatrix(
    Question[ImmutableMatrix], name="mean_first_passage_matrix", what="the first-passage matrix"
):
    """The mean hitting time from each state to each."""


class KemenyConstant(Question[Expr], name="kemeny_constant", what="Kemeny's constant"):
    """Σ_j π_j·m_ij."""
