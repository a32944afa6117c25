"""Steps of one on all the integers, from the two half-lines that meet at one state.

A path cannot pass a state without a visit to it. So it is made of excursions from that state, each
on one side, and they are those of the half-line that reflects there.
"""

from dataclasses import replace

import sympy as sp
from sympy import Expr, S

from exactmarkov.algebra.names import K
from exactmarkov.algebra.printing import text
from exactmarkov.algebra.regions.conditions import assuming
from exactmarkov.algebra.regions.region import Case, Region
from exactmarkov.algebra.spelling.piecewise import answer
from exactmarkov.errors import UndecidedError, UndefinedError
from exactmarkov.model.countable import Countable
from exactmarkov.model.levels import Layout
from exactmarkov.model.parametric import Parametric
from exactmarkov.results.classification import (
    NULL_RECURRENT,
    POSITIVE_RECURRENT,
    TRANSIENT,
    Classification,
    ClassificationCase,
    Ground,
    Nature,
)
from exactmarkov.results.distribution import Distribution
from exactmarkov.results.form import Form
from exactmarkov.results.generated import Generated
from exactmarkov.solve.engine import ask
from exactmarkov.solve.questions.hitting import FIRST_STEP_QUESTIONS, FirstStepSolution
from exactmarkov.solve.questions.longrun import Stationary
from exactmarkov.solve.questions.structure import Classify, IsIrreducible
from exactmarkov.solve.solver import Solver


def _half(model: Countable, end: Expr, side: int, region: Region) -> Countable:
    """Return the states from an end upwards (side 1) or downwards (side -1)."""
    (k,) = model.coordinates
    return model.derived(
        rules=model.rules.within(k >= end if side > 0 else k <= end), domain=region
    )


def _on_the_integers(model: Parametric) -> Countable | None:
    if not isinstance(model, Countable) or model.rules.where is not S.true:
        return None
    shifts = {model.rules.shift(move) for move in model.rules.moves}
    return model if shifts <= {(1,), (0,), (-1,)} and not model.rules.origin else None


HALF_LINES = Solver("steps of one on the integers", _on_the_integers)


def _halves(model: Countable) -> list[Countable]:
    """Return the half-lines from 0, if each is one class, so that the whole line is one too."""
    halves = [_half(model, S.Zero, side, model.domain) for side in (1, -1)]
    return halves if all(ask(h, IsIrreducible(model.domain)) is True for h in halves) else []


@HALF_LINES.answers(*FIRST_STEP_QUESTIONS)
def _first_steps(model: Countable, question: FirstStepSolution) -> Expr | None:
    """Paths stay on their side of the lowest state of the boundary."""
    start, boundary = question.start, question.problem.boundary
    if not (start and boundary) or (len(start) > 1 and question.sums):
        return None  # a variance, say, is not the mean of those from each start

    def from_one(k: Expr, region: Region) -> Expr:
        end = -region.largest(-S(x) for (x,) in boundary)
        side = 1 if region.at_most(end, S(k)) else -1
        kept = {p: x for p, x in boundary.items() if side > 0 or region.vanishes(p[0] - end)}
        problem = question.problem._replace(boundary=kept)
        part = replace(question, region=region, problem=problem, start={(k,): S.One})
        return region.resolve(ask(_half(model, end, side, region), part))

    return answer(question.region, lambda r: sum(w * from_one(k, r) for (k,), w in start.items()))


@HALF_LINES.answers(Classify)
def _classify(model: Countable, question: Classify) -> Classification | None:
    if not (halves := _halves(model)):
        return None
    verdicts = [ask(half, Classify(model.domain)) for half in halves]

    def sides(region: Region) -> list[ClassificationCase]:
        return [next(c for c in each.cases if region.decide(c.condition)) for each in verdicts]

    def grounds(nature: Nature, region: Region) -> list[Ground]:
        found = []
        for half, side in zip(halves, region.cases(sides)[0].value, strict=True):
            found += [Ground(f"where {text(half.rules.where)}, it is {side.recurrence}")]
            found += side.grounds
        return found

    return Classification(model.domain, model.domain.cases(lambda r: _joint(sides(r))), grounds)


def _joint(sides: list[ClassificationCase]) -> Nature:
    """An excursion may not end, or takes a mean time of ∞, if that is so on either side."""
    worst = [POSITIVE_RECURRENT, NULL_RECURRENT, TRANSIENT].index
    recurrence = max((side.recurrence for side in sides), key=worst)
    jumps = max((side.embedded_recurrence for side in sides), key=worst)
    # A transient path ends up on a transient side. A recurrent one spends almost all its time on
    # the null recurrent sides, and makes almost all its jumps where their chain is null recurrent.
    slow = {side.zero_rate for side in sides if side.recurrence == recurrence}
    others = {side.embedded_recurrence for side in sides if side.recurrence != recurrence}
    if (
        recurrence == NULL_RECURRENT
        and True in slow
        and (False in slow or NULL_RECURRENT in others)
    ):
        raise UndecidedError("cannot tell the rate of transitions, which is 0 on one side only")
    return Nature(recurrence, jumps, any(side.irregular for side in sides), True in slow)


@HALF_LINES.answers(Stationary)
def _stationary(model: Countable, question: Stationary) -> Distribution | None:
    """By detailed balance, π is in proportion to the law of each half-line on it."""
    if not (halves := _halves(model)):
        return None
    upper, lower = (ask(half, question) for half in halves)
    if (region := assuming(upper.entries.region, lower.condition)) is None:
        raise UndefinedError(
            "there is no stationary distribution: one side is not positive recurrent"
        )
    j, above, below = sp.Dummy("j"), upper.entries.get, lower.entries.get
    at_zero = 1 / (1 / above(0) + 1 / below(0) - 1)
    terms = (above(j) / above(0), below(j).xreplace({j: -j - 1}) / below(0))
    form = Form(None, tuple(at_zero * term.xreplace({j: K}) for term in terms))
    layout = Layout(model.coordinates, ((K,), (-K - 1,)))
    entries = Generated(region, model.rules, layout, [Case(region, form)])
    return Distribution(entries, model.domain, model.law_name)
