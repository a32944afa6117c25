"""Limits and long-run rewards of a birth-death model."""

import operator
from functools import partial

import sympy as sp
from sympy import Expr, S

from exactmarkov.algebra.regions.region import Region
from exactmarkov.algebra.spelling.piecewise import answer
from exactmarkov.algebra.spelling.textbook import tidy
from exactmarkov.algebra.substitution import has_infinite_value
from exactmarkov.errors import NoClosedFormError, UndefinedError
from exactmarkov.model.birth_death import BirthDeath
from exactmarkov.model.description import StartLaw
from exactmarkov.results.classification import NULL_RECURRENT, POSITIVE_RECURRENT, TRANSIENT
from exactmarkov.results.distribution import Distribution
from exactmarkov.series import accumulate
from exactmarkov.series.pieces import sequence
from exactmarkov.series.sequence import Seq
from exactmarkov.solve.birth_death.classes import LineClasses
from exactmarkov.solve.birth_death.classify import far_reward
from exactmarkov.solve.birth_death.line import Block
from exactmarkov.solve.birth_death.passage import entering
from exactmarkov.solve.birth_death.solver import BIRTH_DEATH
from exactmarkov.solve.birth_death.structure import spanned
from exactmarkov.solve.classes.longrun import where_defined
from exactmarkov.solve.obstacles import oscillation
from exactmarkov.solve.questions.longrun import AverageReward, Limit, TimeAverage


@BIRTH_DEATH.answers(Limit, TimeAverage)
def _long_run(model: BirthDeath, question: Limit | TimeAverage) -> Distribution:
    """Mix the laws of the positive recurrent classes, by the chance of entering each."""
    view, start = LineClasses(model), question.start
    may_swing = model.discrete and isinstance(question, Limit)

    def compute(region: Region) -> Seq:
        total = Seq.single(S.Zero, model.lowest, region.reduce(model.capacity))
        for block in (one for found in view.settled(region) for one in view.singled_out(found)):
            if (share := tidy(entering(model, block, start, region), region)) != 0:
                if may_swing and view.period(block, None, region) == 2:
                    _require_balance(block, start, region)
                part = view.law(block, region).map(partial(operator.mul, share))
                total = total.combine(part, sp.Add, region)
        if any(_may_get_lost(view, k, region) and not region.vanishes(p) for k, p in start.items()):
            raise UndefinedError(
                "probability escapes to infinity, so the long run is no distribution: each state "
                "outside a positive recurrent class has the limit 0; see classify()"
            )
        return total

    entries = where_defined(view, question.region, compute)
    assert entries is not None  # the computation gives values or raises
    return Distribution(entries, question.region, model.law_name)


def _may_get_lost(view: LineClasses, state: Expr, region: Region) -> bool:
    """Say whether a path from a state may never enter a positive recurrent class."""
    tail = view.parts(region)[-1]
    return (
        view.recurrence(tail, region) != POSITIVE_RECURRENT
        and (tail.closed or view.escapes(tail, region))
        and view.leads_far(view.part_of(region.reduce(state), region), region)
    )


def _require_balance(block: Block, start: StartLaw, region: Region) -> None:
    """A class of period 2 has a limit only if it is entered as often in step as out of step."""
    inside = all(region.at_most(block.first, k) and region.at_most(k, block.last) for k in start)
    if not inside or (len(start) > 1 and not all(k.is_Integer for k in start)):
        raise NoClosedFormError(
            f"cannot tell in which phase the class {spanned(block)} of period 2 is entered; "
            "ask for time_average(start)"
        )
    if len(start) == 1 or not region.vanishes(sp.Add(*(p * (-1) ** k for k, p in start.items()))):
        raise oscillation(f"the class {spanned(block)}", 2)


@BIRTH_DEATH.answers(AverageReward)
def _average_reward(model: BirthDeath, question: AverageReward) -> Expr | None:
    """Without a start, this needs no steady state, but only one place where all paths end."""
    view = LineClasses(model)

    def compute(region: Region) -> Expr:
        rewards = sequence(
            question.reward.rest, model.lowest, region.reduce(model.capacity), region
        )
        end = view.end(region)
        if view.explodes(region):
            raise UndefinedError("the process is irregular, so it has no long run")
        if (kind := view.recurrence(end, region)) == TRANSIENT:
            return far_reward(model, rewards, region)
        masses = view.line(end, region).masses()
        paid = masses.times(rewards, region)
        if kind == NULL_RECURRENT:
            is_finite = accumulate.test(paid, region).converges
            return S.Zero if is_finite else far_reward(model, rewards, region)
        total = accumulate.total(paid, region)
        return total if has_infinite_value(total) else total / accumulate.total(masses, region)

    return answer(question.region, compute) if question.start is None else None
