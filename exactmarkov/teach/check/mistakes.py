"""The mistakes that have a name. Each has a test of whether it gives the answer at hand.

The tests are tried in the order in which they stand here, and the first that passes is reported.
To add a mistake, give it a hint, and write its test with the methods of `Attempt`.
"""

import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import permutations, product
from typing import Any, NamedTuple

import sympy as sp
from sympy import Expr, S, Symbol

from exactmarkov.algebra.regions.points import put
from exactmarkov.algebra.signs import NONNEGATIVE
from exactmarkov.errors import NotUniqueError, UndefinedError
from exactmarkov.model.description import Description
from exactmarkov.results.distribution import Distribution, Measure
from exactmarkov.solve.arguments import Kind
from exactmarkov.solve.engine import ask
from exactmarkov.solve.equations import Balance, FirstStep
from exactmarkov.solve.question import Question
from exactmarkov.solve.questions import hitting, queues
from exactmarkov.solve.questions.derived import Embedded
from exactmarkov.solve.questions.evolution import Probability, TransitionMatrix
from exactmarkov.solve.questions.longrun import (
    InvariantMeasure,
    Limit,
    Stationary,
    StationaryDistributions,
    TimeAverage,
)
from exactmarkov.solve.questions.renewal import Extinction
from exactmarkov.solve.questions.structure import Classify, HoldingRate, TheMatrix
from exactmarkov.teach.check.attempt import Attempt, NotApplicable, all_hold
from exactmarkov.teach.check.comparison import Claim
from exactmarkov.teach.check.equations import OUT_OF_REACH, solves
from exactmarkov.teach.check.matrices import as_matrix
from exactmarkov.teach.check.parts import ENTRY
from exactmarkov.teach.check.tables import read_table

_HINTS = {
    "rounded": "A rounded decimal is not the exact value.",
    "periodic chain": (
        "This is the long-run share of time, to which a periodic chain does not converge."
    ),
    "one of several": "This is a stationary distribution, but it is only one of several.",
    "irregular process": (
        "This solves the balance equations, but where the process is irregular that does not "
        "make it a steady state."
    ),
    "< for ≤": "Only the boundary is wrong: look again at < against ≤.",
    "return time for hitting time": (
        "A hitting time is 0 inside the target; a return time counts the way out and back."
    ),
    "conditional mean": (
        "This is the mean given that the target is reached, but the target can be missed."
    ),
    "jumps for time": "This counts the jumps; each stay in a state takes a mean time of 1/ν.",
    "forgotten +1": "The first step, or the stay in the first state, has not been counted.",
    "special case": "The general formula is right, but a boundary needs a case of its own.",
    "boundary state forgotten": (
        "The general formula is right, but a boundary state does not follow it."
    ),
    "not minimal": (
        "This solves the first-step equations, but it is not their least non-negative solution."
    ),
    "off by one": "This is the answer with an index moved by one.",
    "not normalised": "The proportions are right, but the constant in front of them is not.",
    "embedded chain's law": (
        "This is the law of the embedded chain, which counts visits; weigh each by its length 1/ν."
    ),
    "process's law": (
        "This is the law of the process, which counts time; the embedded chain counts visits."
    ),
    "π·ν for π/ν": (
        "The embedded chain's law has been multiplied by the holding rates; divide by them."
    ),
    "ratio upside down": "A ratio is upside down.",
    "transposed": "“From” and “to” have changed places.",
    "W for Wq": "This is the time in the system; the wait in the queue leaves out the service.",
    "Wq for W": "This is the wait in the queue; the time in the system has the service too.",
    "L for Lq": "This is the number in the system; the queue leaves out those in service.",
    "Lq for L": "This is the number in the queue; the system has those in service too.",
    "complement": "This is the probability of the opposite event.",
    "entry by entry": "Each entry has been worked on by itself; use the product of matrices.",
    "the root 1": "1 always solves z = G(z); the probability of extinction is the least root.",
    "start and target swapped": "This is the answer from the target to the start.",
    "state order": "The values are right, for the states in another order.",
}
_LAWS = (Stationary, Limit, TimeAverage)
_WEIGHTS = (*_LAWS, InvariantMeasure)
_PASSAGES = (hitting.MeanHittingTime, hitting.MeanReturnTime, hitting.MeanFirstPassageMatrix)
_TIMES = (*_PASSAGES, hitting.MeanAbsorptionTime)
#: The questions and parts whose values are probabilities, beside those that say so.
_CHANCES = ("cdf", "survival", "pmf", "utilization", "stationary", "distribution", "limit")
_MOST_PERMUTED = 5  # giving up: rows of a matrix
_MOST_SORTED = 40  # giving up: values in a list

_Test = Callable[[Attempt], object]


class Mistake(NamedTuple):
    """A short name, a hint, the test, and the questions that it bears on."""

    name: str
    hint: str
    test: _Test
    questions: tuple[type, ...]
    without_answer: bool  # it is also tried where the thing asked for does not exist


MISTAKES: list[Mistake] = []


def _mistake(
    name: str, *questions: type, without_answer: bool = False, hint: str = ""
) -> Callable[[_Test], _Test]:
    """Register a test for some questions, or for all; a special form has a `hint` of its own."""

    def register(test: _Test) -> _Test:
        kinds = questions or (Question,)
        MISTAKES.append(Mistake(name, hint or _HINTS[name], test, kinds, without_answer))
        return test

    return register


def recognised(attempt: Attempt) -> Mistake | None:
    """Return the first mistake that is proved to give a wrong answer."""
    for mistake in MISTAKES:
        is_possible = attempt.obstacle is None or mistake.without_answer
        if is_possible and isinstance(attempt.asked.question, mistake.questions):
            with suppress(NotApplicable, *OUT_OF_REACH):
                if mistake.test(attempt):
                    return mistake
    return None


@_mistake("rounded")
def rounded(a: Attempt) -> bool:
    """Test for an answer that is wrong only in decimals that were rounded."""
    return all(map(a.agreeing_places, a.failing))


@_mistake("periodic chain", Limit, without_answer=True)
def _periodic(a: Attempt) -> bool:
    return isinstance(a.obstacle, UndefinedError) and a.answers(a.asked.but(TimeAverage))


@_mistake("one of several", *_LAWS, without_answer=True)
def _one_of_several(a: Attempt) -> bool:
    is_stationary = isinstance(a.asked.question, Stationary)
    if a.asked.parts or is_stationary != isinstance(a.obstacle, NotUniqueError):
        return False
    if len(laws := a.asked.aside(StationaryDistributions)) < 2:
        return False
    if any(map(a.gives, laws)):
        return True
    table = read_table(a.answer, laws[0], a.scope)
    values, region = [table(state) for state, _ in table.cover], a.scope.region
    return (
        a.obstacle is not None
        and table.states.is_finite
        and Claim(sp.Add(*values), S.One, region).proved
        and all(region.always(value, NONNEGATIVE) for value in values)
        and solves(table, a.asked.chain, Balance(is_law=True))
    )


@_mistake("irregular process", *_LAWS, without_answer=True)
def _irregular(a: Attempt) -> bool:
    if not a.process or (a.obstacle is None and not all(c.is_condition for c in a.failing)):
        return False
    irregular = a.asked.aside(Classify).where(irregular=True)
    if a.obstacle is None:  # the formula is right, and its condition reaches too far
        found = [claim.difference for claim in a.claims if claim.difference]
        return all(x.given and irregular.xreplace(x.point) is S.true for x in found)
    return irregular is S.true and a.proportional(a.true)


@_mistake("< for ≤")
def _strictness(a: Attempt) -> bool:
    def toggled(claim: Claim) -> bool:
        signs = claim.given.atoms(sp.Lt, sp.Gt, sp.Le, sp.Ge)
        others = {x: x.strict if x == x.weak else x.weak for x in signs}
        options = [others, *({old: new} for old, new in others.items())]
        return any(replace(claim, given=claim.given.xreplace(x)).proved for x in options)

    return all(claim.is_condition and toggled(claim) for claim in a.failing)


def _answers_instead(name: str, given: type[Question[Any]], asked: type[Question[Any]]) -> None:
    """Register the mistake of answering one question for another."""
    _mistake(name, asked)(lambda a: a.answers(a.asked.but(given)))


_answers_instead("W for Wq", queues.MeanSojournTime, queues.MeanWaitingTime)
_answers_instead("W for Wq", queues.Sojourn, queues.Wait)
_answers_instead("Wq for W", queues.MeanWaitingTime, queues.MeanSojournTime)
_answers_instead("Wq for W", queues.Wait, queues.Sojourn)
_answers_instead("L for Lq", queues.MeanNumber, queues.MeanQueueLength)
_answers_instead("Lq for L", queues.MeanQueueLength, queues.MeanNumber)


@_mistake("the root 1", Extinction)
def _trivial_root(a: Attempt) -> bool:
    return a.asked.question.given.get("by") is None and a.gives(S.One)


@_mistake("entry by entry", TransitionMatrix)
def _entrywise(a: Attempt) -> bool:
    matrix, time = a.asked.aside(TheMatrix), a.asked.question.taken(Kind.TIME)
    return a.gives(matrix.applyfunc(lambda x: sp.exp(x * time) if a.process else x**time))


@_mistake("entry by entry", Probability)
def _one_entry(a: Attempt) -> bool:
    time = a.asked.argument(Kind.TIME)
    step = a.asked.but(given={time: 1}).solved()[0]
    is_telling = not a.process and step not in (0, 1)
    return is_telling and a.gives(step ** a.asked.question.taken(Kind.TIME))


@_mistake("return time for hitting time", *_PASSAGES)
def _return_for_hitting(a: Attempt) -> bool:
    back = partial(a.asked.aside, hitting.MeanReturnTime)
    if isinstance(a.asked.question, hitting.MeanReturnTime):
        return a.gives(S.Zero)
    if isinstance(a.right, sp.MatrixBase):
        return a.gives(a.right + sp.diag(*map(back, a.scope.labels or ())))
    if len(a.asked.targets) != 1:
        return False
    (target,) = a.asked.targets
    if isinstance(a.right, Expr):
        return a.gives(back(target))
    return all_hold(
        Claim(a.law(s), back(s) if s == target else a.true(s), region) for s, region in a.law.cover
    )


@_mistake("conditional mean", hitting.MeanHittingTime)
def _conditional(a: Attempt) -> bool:
    is_plain = not a.asked.question.taken(Kind.FLAG)
    return is_plain and a.answers(a.asked.but(given={"conditional": True}))


@_mistake("jumps for time", *_TIMES, hitting.ExpectedTimeIn, hitting.FundamentalMatrix)
def _jumps(a: Attempt) -> bool:
    kind = hitting.ExpectedVisits if isinstance(a.asked.question, hitting.ExpectedTimeIn) else None
    return bool(a.process) and a.answers(a.asked.but(kind, a.asked.aside(Embedded)))


@_mistake("forgotten +1", *_TIMES, hitting.ExpectedVisits, hitting.KemenyConstant)
def _forgotten_step(a: Attempt) -> bool:
    question = a.asked.question
    if a.process and isinstance(question, hitting.MeanReturnTime):
        stay = 1 / a.asked.aside(HoldingRate, question.given["state"])
        return a.gives_changed(lambda x: x - stay)
    if not a.asked.chain or (a.process and not isinstance(question, hitting.ExpectedVisits)):
        return False
    if a.gives_changed(lambda x: x if x == 0 else x - 1):
        return True
    # Without the 1 in each first-step equation, their solution is 0.
    is_solved_for = isinstance(question, hitting.MeanHittingTime | hitting.MeanAbsorptionTime)
    return is_solved_for and a.gives_changed(lambda _: S.Zero)


@_mistake("special case")
def _special_parameters(a: Attempt) -> bool:
    return all(not c.is_condition and c.boundary and c.mostly for c in a.failing)


@_mistake("boundary state forgotten")
def _fails_at_boundary_states(a: Attempt) -> bool:
    if a.table is None or not a.table.rules or a.table.fixed:
        return False
    letters = {*a.table.states.letters, a.start}
    return all(not c.is_condition and c.boundary & letters for c in a.failing)


@_mistake("not minimal")
def _not_minimal(a: Attempt) -> bool:
    problem = a.asked.equations
    if not isinstance(problem, FirstStep) or problem.discount != 0:
        return False
    if a.table is not None:
        return solves(a.table, a.asked.chain, problem)
    return problem.reward.rest == 0 and set(problem.boundary.values()) == {1} and a.gives(S.One)


@_mistake("off by one")
def _off_by_one(a: Attempt) -> bool:
    def shifted(claim: Claim, count: Symbol, step: int) -> Claim:
        region = claim.region.meet(count - 1, NONNEGATIVE) if step < 0 else None
        return Claim(claim.given, put(claim.right, {count: count + step}), region or claim.region)

    question, found = a.asked.question, a.formulas
    if isinstance(question, _WEIGHTS) and a.table and a.table(*a.table.states.first(1)) == 1:
        return False  # these are the bare weights
    counts = set.intersection(*(set(claim.region.integers) for claim in found))
    for count, step in product(sp.ordered(counts), (1, -1)):
        if all_hold(shifted(claim, count, step) for claim in found):
            return True
    time = a.asked.argument(Kind.TIME)
    if a.process or not time or not (at := question.taken(Kind.TIME)).is_Integer:
        return False
    return any(a.answers(a.asked.but(given={time: n})) for n in (at + 1, at - 1) if n >= 0)


@_mistake("not normalised")
def _not_normalised(a: Attempt) -> bool:
    is_shared_out = isinstance(a.asked.question, hitting.AbsorptionProbabilities)
    if not is_shared_out and not isinstance(a.right, Distribution | Measure):
        return False
    return any(not c.is_condition for c in a.failing) and a.proportional(a.true)


def _times_rate(a: Attempt, process: Description | None, power: int) -> bool:
    """Test for the right weights times a power of the holding rates."""
    if process is None or (a.obstacle is not None and a.proportional(a.true)):
        return False
    return a.proportional(lambda s: a.true(s) * ask(process, HoldingRate.read(process, s)) ** power)


@_mistake("embedded chain's law", *_WEIGHTS, without_answer=True)
def _law_of_jumps(a: Attempt) -> bool:
    if a.process and a.asked.parts:
        return a.answers(a.asked.but(model=a.asked.aside(Embedded)))
    return _times_rate(a, a.process, 1)


@_mistake("process's law", *_WEIGHTS, without_answer=True)
def _law_in_time(a: Attempt) -> bool:
    if a.asked.process and a.asked.parts:
        return a.answers(a.asked.but(model=a.asked.process))
    return _times_rate(a, a.asked.process, -1)


@_mistake("π·ν for π/ν", *_WEIGHTS, without_answer=True)
def _multiplied_by_rates(a: Attempt) -> bool:
    return _times_rate(a, a.process, 2)


@_mistake(
    "boundary state forgotten",
    *_WEIGHTS,
    hint="The proportions are right, but for the first state, which has an equation of its own.",
)
def _first_state_left_out(a: Attempt) -> bool:
    return a.law.states.first(1)[0] not in a.law.fixed and a.proportional(a.true, skip=1)


@_mistake("ratio upside down", *_WEIGHTS, without_answer=True)
def _reciprocal_weights(a: Attempt) -> bool:
    is_pair = not a.law.rules and len(a.law.fixed) == 2  # then the order is the likelier slip
    if is_pair or (a.obstacle is not None and a.proportional(a.true)):
        return False
    return a.proportional(lambda state: 1 / a.true(state))


@_mistake("ratio upside down")
def _reciprocal_bases(a: Attempt) -> bool:
    def flipped(claim: Claim) -> Claim:
        powers = (x for x in claim.given.atoms(sp.Pow) if x.exp.has(*claim.region.integers))
        changes = {x: (1 / x.base) ** x.exp for x in powers}
        return replace(claim, given=claim.given.xreplace(changes))

    x = a.right
    if isinstance(x, Expr) and x.is_finite is not False and x != 0 and a.gives(1 / x):
        return True
    return any(not c.is_condition for c in a.failing) and all_hold(map(flipped, a.formulas))


@_mistake("off by one", *_WEIGHTS, hint="The weights have an index moved by one.")
def _weights_off_by_one(a: Attempt) -> bool:
    is_sequence = a.law.rules and len(a.law.states.letters) == 1 and not a.law.states.is_finite
    return bool(is_sequence) and a.proportional(lambda j: a.true(j + 1))


@_mistake(
    "transposed",
    Stationary,
    InvariantMeasure,
    hint="This solves Pπ = π (or Qp = 0); the distribution is a row vector, on the left.",
)
def _right_eigenvector(a: Attempt) -> bool:
    is_zero = all(a.law(state) == 0 for state, _ in a.law.cover)
    return not is_zero and solves(a.law, a.asked.chain, FirstStep({}))


@_mistake("transposed")
def _transposed(a: Attempt) -> bool:
    if isinstance(question := a.asked.question, Probability):
        swapped = {"start": question.given["end"], "end": question.given["start"]}
        return a.answers(a.asked.but(given=swapped))
    matrix = as_matrix(a.right)
    return matrix is not None and matrix.is_square and a.gives(matrix.T)


@_mistake("start and target swapped")
def _the_way_back(a: Attempt) -> bool:
    start, target = a.asked.argument(Kind.START), a.asked.argument(Kind.STATES)
    given = a.asked.question.given
    if given.get(start) is None or len(a.asked.targets) != 1:
        return False
    return a.answers(a.asked.but(given={start: a.asked.targets[0], target: given[start]}))


@_mistake("complement")
def _complement(a: Attempt) -> bool:
    name = a.asked.parts[-1].name if a.asked.parts else a.asked.question.name
    if name == ENTRY or isinstance(a.right, Distribution):
        name = a.asked.question.name if len(a.formulas) == 1 else ""
    is_event = name == "ask" and re.match(
        r"(lim\S* )?P", str(next(iter(a.asked.question.given.values())))
    )
    is_chance = "probabilit" in name or name in _CHANCES or is_event
    return bool(is_chance) and a.gives_changed(lambda x: 1 - x)


@_mistake("state order")
def _reordered(a: Attempt) -> bool:
    matrix, found = as_matrix(a.right), a.formulas
    if matrix is not None and 1 < matrix.rows <= _MOST_PERMUTED:
        orders = map(list, permutations(range(matrix.rows)))
        return any(a.gives(matrix.extract(order, order)) for order in orders)
    if a.law.rules or not 1 < len(found) <= _MOST_SORTED:
        return False
    left = [claim.right for claim in found]
    for claim in found:
        if (match := next((x for x in left if replace(claim, right=x).mostly), None)) is None:
            return False
        left.remove(match)
    return True


@_mistake("special case")
def _special_case(a: Attempt) -> bool:
    return all(not claim.is_condition and claim.boundary for claim in a.failing)
