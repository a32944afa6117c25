"""Semi-Markov processes, from their twins.

With τ_i the mean time in state i, the twin is the Markov process that makes the embedded chain's
moves at the rate 1/τ_i. The two have the same long-run shares, hitting probabilities and mean
hitting times. Only the twin does not count a self-transition as a transition.
"""

from collections.abc import Callable, Hashable, Iterable
from functools import partial

import sympy as sp
from sympy import Expr, S

from exactmarkov.algebra.names import K
from exactmarkov.algebra.printing import label, text
from exactmarkov.algebra.regions.region import Region
from exactmarkov.algebra.spelling.piecewise import answer, simplified
from exactmarkov.algebra.substitution import has_infinite_value
from exactmarkov.errors import (
    InvalidModelError,
    NoClosedFormError,
    NotUniqueError,
    UndecidedError,
    UndefinedError,
)
from exactmarkov.model.domain import Premises
from exactmarkov.model.functions import StateFunction
from exactmarkov.model.semi_markov import MarkovRenewal
from exactmarkov.results.distribution import Distribution
from exactmarkov.results.reasons import Reason
from exactmarkov.solve.engine import ask, solve
from exactmarkov.solve.question import Question
from exactmarkov.solve.questions.hitting import (
    ByStart,
    HittingProbability,
    MeanHittingTime,
    MeanReturnTime,
)
from exactmarkov.solve.questions.longrun import Stationary, TransitionRate
from exactmarkov.solve.questions.renewal import MeanHoldingTime, MeanTimeFromEntry, SharesOfTime
from exactmarkov.solve.questions.structure import HoldingRate
from exactmarkov.solve.solver import R, Solution, Solver, described_as


class Twin(Reason):
    """The answer is the twin's, and so are the reasons that follow."""


class Cycle(Reason):
    """The mean time between transitions, Σ π_j·τ_j, and (π_j, τ_j) for each recurrent state."""

    terms: dict[Hashable, tuple[Expr, Expr]]
    step: Expr


class SharesOfCycle(Reason):
    """A state's share of time is its term of the cycle."""

    cycle: Cycle
    law: Distribution


class RateOfCycle(Reason):
    """The transition rate is one over the cycle."""

    cycle: Cycle
    rate: Expr


class CyclesToReturn(Reason):
    """A recurrent state is entered once in 1/π_j transitions."""

    cycle: Cycle
    state: Hashable
    time: Expr


SEMI_MARKOV = Solver("a semi-Markov process", described_as(MarkovRenewal))


def _embedded_law(model: MarkovRenewal) -> Distribution:
    chain = model.chain.substituted({}, Premises.inherited(model.domain))
    try:
        return ask(chain, Stationary(chain.domain))
    except (UndefinedError, NotUniqueError) as error:
        raise type(error)(*error.args) from None  # a derivation is about the twin, not the chain


def _stay(model: MarkovRenewal, state: Hashable) -> Expr:
    return ask(model, MeanHoldingTime.read(model, state))


def _cycle(model: MarkovRenewal) -> Cycle:
    if not isinstance(model.means, dict):
        raise NoClosedFormError("there is no worked derivation with infinitely many states")
    shares = _embedded_law(model).entries.finite_items()
    terms = {state: (share, _stay(model, state)) for state, share in shares if share != 0}
    step = sp.Add(*(share * stay for share, stay in terms.values()))
    return Cycle(terms, simplified(step, model.domain))


@SEMI_MARKOV.answers(MeanHoldingTime)
def _mean_holding_time(model: MarkovRenewal, question: MeanHoldingTime) -> Expr:
    if not isinstance(model.means, dict):
        coordinates = model.chain.coordinates if isinstance(question.state, tuple) else (K,)
        mean = StateFunction({}, model.means, coordinates).at(question.state)
    elif (mean := model.means.get(state := model.chain.state(question.state))) is None:
        raise InvalidModelError(f"this needs a holding time for the absorbing {label(state)}")
    return simplified(mean, question.region)


@SEMI_MARKOV.answers(HittingProbability)
def _by_twin(model: MarkovRenewal, question: Question[R]) -> Solution[R]:
    try:
        found = solve(model.twin, question)
    except (UndefinedError, NotUniqueError) as error:
        raise type(error)(*error.args, reasons=partial(_of_twin, error.reasons)) from None
    return Solution(found.value, partial(_of_twin, found.reasons))


def _of_twin(reasons: Callable[[], Iterable[R]]) -> list[Twin | R]:
    own = list(reasons())
    return [Twin(), *own] if own else []


@SEMI_MARKOV.answers(SharesOfTime)
def _stationary(model: MarkovRenewal, question: SharesOfTime) -> Solution[Distribution]:
    found = _by_twin(model, Stationary(question.region))
    if not isinstance(model.means, dict):
        return found
    return Solution(found.value, lambda: [own := _cycle(model), SharesOfCycle(own, found.value)])


@SEMI_MARKOV.answers(MeanTimeFromEntry)
def _mean_hitting_time(model: MarkovRenewal, question: MeanTimeFromEntry) -> ByStart:
    return ask(model.twin, MeanHittingTime(question.region, question.target, question.start))


@SEMI_MARKOV.answers(MeanReturnTime)
def _mean_return_time(model: MarkovRenewal, question: MeanReturnTime) -> Solution[Expr]:
    """From one entry of the twin to the next, there are 1/(ν·τ) transitions into the state."""
    stay = ask(model, MeanHoldingTime(question.region, question.state))
    rate = ask(model.twin, HoldingRate(question.region, question.state))
    cycle = stay if rate == 0 else _by_twin(model, question).value

    def compute(part: Region) -> Expr:
        if part.vanishes(rate):
            return stay
        whole = part.resolve(cycle)
        return whole if has_infinite_value(whole) else whole * rate * stay

    time, state = answer(question.region, compute), model.chain.state(question.state)
    return Solution(time, lambda: [own := _cycle(model), CyclesToReturn(own, state, time)])


@SEMI_MARKOV.answers(TransitionRate)
def _transition_rate(model: MarkovRenewal, question: TransitionRate) -> Solution[Expr]:
    law, means = _embedded_law(model), model.means
    if law.condition is not S.true:
        raise UndecidedError(
            f"the embedded chain has a steady state only if {text(law.condition)}, and there "
            "is no method for the rate elsewhere; narrow the domain with assuming"
        )
    if isinstance(means, dict):
        means = {state: _stay(model, state) for state, p in law.entries.finite_items() if p != 0}
    rate = law.entries.sums([means], lambda mean: 1 / mean)
    return Solution(rate, lambda: [cycle := _cycle(model), RateOfCycle(cycle, rate)])
