"""Limits and returns of a countable model."""

from functools import partial

import sympy as sp
from sympy import Expr, S

from exactmarkov.algebra.regions.region import Region
from exactmarkov.algebra.spelling.piecewise import answer
from exactmarkov.errors import NoClosedFormError, UndefinedError
from exactmarkov.model.birth_death import BirthDeath
from exactmarkov.model.countable import Countable
from exactmarkov.model.description import StartLaw
from exactmarkov.model.levels import NoLevelsError, at_level
from exactmarkov.model.states import Coordinates
from exactmarkov.results.classification import POSITIVE_RECURRENT, TRANSIENT
from exactmarkov.results.distribution import Distribution
from exactmarkov.results.entries import Z
from exactmarkov.results.form import ROOT, Form, in_level
from exactmarkov.solve.classes.longrun import where_defined
from exactmarkov.solve.classes.view import Members
from exactmarkov.solve.engine import ask
from exactmarkov.solve.levels.classes import LevelClasses
from exactmarkov.solve.levels.lines import lines
from exactmarkov.solve.levels.solver import LEVELS
from exactmarkov.solve.obstacles import oscillation
from exactmarkov.solve.questions.hitting import HittingProbability, ReturnProbability
from exactmarkov.solve.questions.longrun import Limit, Stationary, TimeAverage
from exactmarkov.solve.questions.structure import Classify


@LEVELS.answers(Limit, TimeAverage)
def _long_run(model: Countable, question: Limit | TimeAverage) -> Distribution:
    """Return the stationary law, if every path ends in its class and does not oscillate there."""
    view, domain = LevelClasses(model), model.domain
    for place in filter(model.is_concrete, question.start):
        view.part_of(place, domain)  # refuses a state that the model's own start does not reach
    if len(closed := view.closed(domain)) > 1:
        return _by_class(view, question)
    law = ask(model, Stationary(domain))
    if _may_miss(view, closed[0], question.start, question.region):
        raise NoLevelsError("some paths may never reach its closed class")
    _require_limit(view, closed[0], question)
    return law


def _require_limit(view: LevelClasses, end: Members, question: Limit | TimeAverage) -> None:
    """Refuse the limit of a chain whose paths end in a periodic class."""
    model, domain = view.model, view.model.domain
    if isinstance(question, TimeAverage) or not model.discrete:
        return
    if (period := view.period(end, None, domain)) == 1:
        return
    homes = [view.part_of(place, domain) for place in filter(model.is_concrete, question.start)]
    if len(question.start) == 1 and (homes == [end] or view.is_irreducible(domain)):
        raise oscillation("the chain", period)
    # The paths may spread evenly over the cyclic classes.
    raise NoClosedFormError(f"the chain has period {period}; ask for time_average(start)")


def _may_miss(view: LevelClasses, end: Members, start: StartLaw, region: Region) -> bool:
    """Say whether a path from a start may stay out of the only closed class that it leads to."""
    model = view.model
    if end.infinite:
        return any(ways for _, ways in model.domain.cases(view.ways_off))
    return ask(model, HittingProbability(region, _points(model, end), start)) != 1


def _points(model: Countable, part: Members) -> list[Coordinates]:
    return [model.levels.layout.point(*node) for node in part.places]


def _by_class(view: LevelClasses, question: Limit | TimeAverage) -> Distribution:
    """Mix the laws of the closed classes, each with the probability that a path ends in it.

    A path that meets a recurrent class meets each of its states, so one of them stands for it.
    """
    model, closed = view.model, view.closed(view.model.domain)
    chances = [
        ask(model, HittingProbability(question.region, _points(model, end)[:1], question.start))
        for end in closed
    ]

    def mixture(region: Region) -> Form | None:
        shares = [(end, region.resolve(x)) for end, x in zip(closed, chances, strict=True)]
        shares = [(end, share) for end, share in shares if not region.is_always_zero(share)]
        if any(view.recurrence(end, region) != POSITIVE_RECURRENT for end, _ in shares):
            return None
        if not region.vanishes(1 - sp.Add(*(share for _, share in shares))):
            return None
        for end, _ in shares:
            _require_limit(view, end, question)
        return _mixed([(share, _form(view, end, region)) for end, share in shares], region)

    if (entries := where_defined(view, question.region, mixture)) is None:
        raise UndefinedError(
            "there is no limit law from this start: some of the probability escapes to infinity, "
            "or ends in a class that is not positive recurrent"
        )
    return Distribution(entries, question.region, model.law_name)


def _form(view: LevelClasses, end: Members, region: Region) -> Form:
    """Return the law of a closed class, in each phase."""
    if isinstance(law := view.law(end, region), Form):
        return law
    pairs = list(zip(end.places, law.values, strict=True))
    phases = view.model.levels.phases
    return Form(tuple(sp.Add(*(p * Z**k for (k, j), p in pairs if j == i)) for i in phases))


def _mixed(laws: list[tuple[Expr, Form]], region: Region) -> Form:
    """Add up some laws with weights, as generating functions if they all have one."""
    roots = {form.root for _, form in laws} - {ROOT}
    if len(roots) > 1:
        raise NoLevelsError("the laws of its closed classes have different characteristic roots")
    first = laws[0][1]
    phases = range(len(first.functions or first.terms or ()))
    if all(form.functions for _, form in laws):
        sums = (sp.Add(*(x * (form.functions or ())[i] for x, form in laws)) for i in phases)
        return Form(tuple(sums), None, next(iter(roots), ROOT))
    return Form(
        None, tuple(sp.Add(*(x * form.term(i, region) for x, form in laws)) for i in phases)
    )


def _return_on_a_line(
    model: Countable, found: list[BirthDeath], place: Coordinates, region: Region
) -> Expr:
    level, phase = model.node(place, region)

    def chance(k: Expr, part: Region) -> Expr:
        return ask(found[phase], ReturnProbability(part, k))

    if isinstance(level, int):
        return chance(sp.Integer(level), region)
    return at_level(in_level(region, chance), level)


@LEVELS.answers(ReturnProbability)
def _return_probability(model: Countable, question: ReturnProbability) -> Expr | None:
    if found := lines(model):
        return answer(question.region, partial(_return_on_a_line, model, found, question.state))
    transient = ask(model, Classify(question.region, question.state)).where(recurrence=TRANSIENT)
    return S.One if transient is S.false else None
