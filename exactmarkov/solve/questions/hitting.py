"""Questions about hitting, return and absorption. Without a start, they are asked of each one."""

from collections.abc import Sequence
from typing import NamedTuple, TypeAlias

from sympy import Expr, ImmutableMatrix, S

from exactmarkov.algebra.printing import mentioned
from exactmarkov.algebra.regions.region import Region
from exactmarkov.errors import InvalidModelError
from exactmarkov.model.description import Place, StartLaw
from exactmarkov.model.functions import StateFunction
from exactmarkov.model.parametric import Family, Parametric
from exactmarkov.results.hitting_time import HittingTime
from exactmarkov.results.mapping import StateMap
from exactmarkov.solve.arguments import Kind
from exactmarkov.solve.equations import FirstStep
from exactmarkov.solve.question import Question, argument

ByStart: TypeAlias = Expr | StateMap
_WITH_SEMI_MARKOV = Family.MARKOV | Family.SEMI_MARKOV


class Passage(NamedTuple):
    """Paths from a start (or from each start, if it is None) until a target or a state to avoid."""

    target: Sequence[Place]
    avoid: Sequence[Place]
    start: StartLaw | None
    region: Region


def _require_apart(model: Parametric, target: Sequence[Place], avoid: Sequence[Place]) -> None:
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
        """Time earns 1, and to miss the target costs ∞. A conditional mean is a quotient."""
        boundary = dict.fromkeys(self.target, S.Zero) | dict.fromkeys(self.avoid, S.Infinity)
        time = StateFunction.constant(S.One)
        return None if self.conditional else FirstStep(boundary, time, otherwise=S.Infinity)


class TotalReward(Question[ByStart], name="total_reward", what="total rewards"):
    """The mean reward until the target, or for ever."""

    reward: StateFunction = argument(Kind.REWARD)
    target: Sequence[Place] = argument(Kind.STATES)
    start: StartLaw | None = argument(Kind.START, default=None)

    def equations(self, model: Parametric) -> FirstStep:
        """Nothing is earned from the target on."""
        return FirstStep(dict.fromkeys(self.target, S.Zero), self.reward)


class DiscountedReward(Question[ByStart], name="discounted_reward", what="a discounted reward"):
    """The mean reward, discounted by a factor in a chain or at a rate in a process."""

    reward: StateFunction = argument(Kind.REWARD)
    discount: Expr = argument(Kind.DISCOUNT)
    start: StartLaw | None = argument(Kind.START, default=None)


class HittingLaw(Question[HittingTime], name="hitting_time", what="the law of a hitting time"):
    """The law of the time to the target."""

    target: Sequence[Place] = argument(Kind.STATES)
    start: StartLaw = argument(Kind.START)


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


class AbsorptionProbabilities(
    Question[StateMap],
    name="absorption_probabilities",
    title="Absorption probabilities",
    what="absorption",
):
    """The probability of entering each closed class."""

    start: StartLaw = argument(Kind.START)


class MeanAbsorptionTime(
    Question[ByStart],
    name="mean_absorption_time",
    title="The mean time to absorption",
    what="absorption",
):
    """The mean time to enter a closed class."""

    start: StartLaw | None = argument(Kind.START, default=None)


class MeanExplosionTime(
    Question[ByStart], name="mean_explosion_time", what="the time of explosion", of=Family.PROCESS
):
    """The mean time by which infinitely many transitions have happened."""

    start: StartLaw | None = argument(Kind.START, default=None)

    def equations(self, model: Parametric) -> FirstStep:
        """It is the total time, which is finite only if the path explodes."""
        return FirstStep({}, StateFunction.constant(S.One))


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
