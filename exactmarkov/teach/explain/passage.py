"""Hitting and absorption: the steps that are the same for every kind of model."""

from collections.abc import Callable, Hashable

import sympy as sp
from sympy import Expr, S

from exactmarkov.document.blocks import Label
from exactmarkov.document.equations import Math, equal, formula, over, plus, times
from exactmarkov.errors import NoClosedFormError
from exactmarkov.model.birth_death import BirthDeath
from exactmarkov.model.description import Description
from exactmarkov.model.finite import Finite
from exactmarkov.model.functions import StateFunction
from exactmarkov.results.mapping import StateMap
from exactmarkov.solve.engine import ask
from exactmarkov.solve.questions.hitting import (
    AbsorptionProbabilities,
    HittingProbability,
    MeanAbsorptionTime,
    MeanHittingTime,
    Passage,
    TotalReward,
)
from exactmarkov.teach.explain import derivation
from exactmarkov.teach.explain.derivation import Page, by_question

_WORKED = 3  # closed classes whose probabilities are worked out
_NAMED = 8  # closed classes that are named in a sentence


def minimality(reward: Expr) -> str:
    """Say which solution of the first-step equations is meant.

    For a mean the least one stops the clock at an explosion, where the target is in fact missed.
    """
    if reward == 0:
        return "The true values are the smallest non-negative solution:"
    return (
        "A mean is infinite where the target can be missed, and elsewhere the true values are the "
        "smallest non-negative solution:"
    )


def _conclude(page: Page, passage: Passage, name: Math, values: StateMap, result: object) -> None:
    if passage.start is None:
        if isinstance(page.model, Finite):
            shown = [*page.model.states[:9], *page.model.states[9:][-1:]]
            page.say("In all,", show=[equal(name.at(s, value=values[s]), values[s]) for s in shown])
        return
    assert isinstance(result, Expr)
    states = {page.model.state(place): weight for place, weight in passage.start.items()}
    if len(states) == 1:
        rows = page.cases(name.at(*states), result)
        if list(map(repr, rows)) == list(map(repr, page.steps[-1].rows)):
            page.say("That is the answer from state ", Label(*states), ".")
        else:
            page.say("So from state ", Label(*states), " the answer is", show=rows)
    else:
        mixture = plus(
            times(weight, name.at(state, value=values[state])) for state, weight in states.items()
        )
        page.say("Averaging over the start gives", show=[equal(mixture, result)])


def _define(page: Page, passage: Passage, letters: str, what: str) -> Math:
    """Introduce the unknowns, and return their letter."""
    page.reserve(passage.region.symbols)
    name, i = page.unused(letters), page.symbol("ijk")
    avoided = [" before ", *page.listed(passage.avoid)] if passage.avoid else []
    goal = (
        ["one of " * (len(passage.target) > 1), *page.listed(passage.target), *avoided]
        if passage.target
        else ["the empty set"]
    )
    page.say("Let ", name.at(i), f" be the {what} ", *goal, " from state ", formula(i), ".")
    return name


def _from_every_state(passage: Passage, asked: Callable[[Passage], StateMap]) -> StateMap:
    try:
        return asked(passage._replace(start=None))
    except NoClosedFormError:
        raise NoClosedFormError(
            "there is no worked derivation of this answer: its equations need the value from "
            "every state, and there is no method for that"
        ) from None


def hitting_probability(page: Page, passage: Passage, result: object) -> None:
    """Work out the probability of hitting."""
    values = _from_every_state(
        passage,
        lambda way: ask(page.model, HittingProbability(way.region, way.target, None, way.avoid)),
    )
    name = _define(page, passage, "hgu", "probability of reaching")
    derivation.first_steps(page.model, page, passage, name, values, S.Zero)
    _conclude(page, passage, name, values, result)


def mean_hitting_time(page: Page, passage: Passage, conditional: bool, result: object) -> None:
    """Work out the mean time to a target."""
    unit = "number of steps" if page.model.discrete else "time"
    if conditional:
        _conditional_mean(page, passage, unit, result)
        return
    values = _from_every_state(
        passage,
        lambda way: ask(page.model, MeanHittingTime(way.region, way.target, avoid=way.avoid)),
    )
    name = _define(page, passage, "mkt", f"mean {unit} to reach")
    derivation.first_steps(page.model, page, passage, name, values, S.One)
    _conclude(page, passage, name, values, result)


def _conditional_mean(page: Page, passage: Passage, unit: str, result: object) -> None:
    """Go by way of E[T; T < ∞]."""
    every = passage._replace(start=None)
    hitting_probability(page, every, None)
    h, i = page.unused("hgu"), page.symbol("ijk")
    g = page.unused(name for name in "gfv" if name != h.text)
    page.say(
        "Let ",
        g.at(i),
        f" be the mean {unit} on the paths that reach the target, with 0 for the others. Time in "
        "a state counts with the chance ",
        h.at(i),
        " of a hit, and the conditional mean from a state is ",
        over(g.at(i, value=S.One), h.at(i, value=S.One)),
        ".",
    )
    if isinstance(page.model, Finite):
        chances = ask(page.model, HittingProbability(every.region, every.target, None, every.avoid))
        stops = every._replace(target=[*passage.target, *passage.avoid], avoid=[])
        totals = ask(
            page.model,
            TotalReward(
                stops.region, StateFunction(dict(enumerate(chances.values()))), stops.target
            ),
        )
        derivation.first_steps(page.model, page, passage, g, totals, chances)
    if not isinstance(result, Expr):
        page.say("So the conditional means are", show=[result])
        return
    mixed = "Each of the two is averaged over the start. " * (len(passage.start or ()) > 1)
    page.say(f"{mixed}So the conditional mean is", show=page.cases(page.unused("mkt"), result))


def _entrances(closed: Hashable) -> object:
    """Return the states of a closed class, or of one on a line that cannot be listed, its ends."""
    if not isinstance(closed, sp.Range):
        return closed
    first, stop, _ = closed.args
    return [first] if stop is S.Infinity else [first, stop - 1]


def _can_be_worked(page: Page, classes: list[Hashable]) -> bool:
    """Name the closed classes, and say whether there is anything to work out."""
    if page.is_irreducible and classes:
        page.say(f"Every state leads to every other, so the {page.kind} starts in a closed class.")
        return False
    kind = "closed class" if isinstance(page.model, Finite | BirthDeath) else "finite closed class"
    if not classes:
        page.say(f"There is no {kind}, so there is no absorption.")
        return False
    listed = [word for closed in classes[:_NAMED] for word in (Label(closed), ", ")][:-1]
    opening = f"Absorption is the first entry into a {kind}: "
    page.say(opening, *listed, ", …" * (len(classes) > _NAMED), ".")
    if any(isinstance(closed, sp.Range) for closed in classes):
        page.say("From outside, a class is entered at one of its ends.")
    return not any(isinstance(x, sp.Set) and not isinstance(x, sp.Range) for x in classes)


def absorption_probabilities(page: Page, start: object, result: StateMap) -> None:
    """Work out the chance of each closed class in turn."""
    classes, is_certain = list(result), isinstance(page.model, Finite)
    if _can_be_worked(page, classes):
        for closed in classes[: min(_WORKED, len(classes) - is_certain)]:
            way = _passage(page.model, _entrances(closed), start)
            if isinstance(closed, sp.Range):
                hitting_probability(page, way._replace(start=None), None)
            else:
                hitting_probability(page, way, result[closed])
    if classes:
        name, shown = page.unused("ab"), [*classes[:9], *classes[9:][-1:]]
        page.say(
            "Absorption is certain, so the probabilities sum to 1:"
            if is_certain
            else "So the probabilities are",
            show=[row for x in shown for row in page.cases(name.at(x), result[x])],
        )


def mean_absorption_time(page: Page, start: object, result: Expr | StateMap) -> None:
    """Work out the mean time to the closed classes."""
    model, way = page.model, _passage(page.model, [], start)
    page.reserve(way.region.symbols)
    if isinstance(model, BirthDeath):
        classes = list(page.front.absorption_probabilities(model.lowest))
    else:
        classes = page.front.recurrent_classes()
    if _can_be_worked(page, classes):
        ends = (model.places(_entrances(closed), way.region)[0] for closed in classes)
        way = way._replace(target=[place for places in ends for place in places])
        if not any(isinstance(closed, sp.Range) for closed in classes):
            mean_hitting_time(page, way, False, result)
            return
        mean_hitting_time(page, way._replace(start=None), False, None)
        page.say("Inside a closed class the time is 0.")
    page.say(
        "So the mean time to absorption is",
        show=page.cases(page.unused("TM"), result) if isinstance(result, Expr) else [result],
    )


def _passage(model: Description, target: object, start: object) -> Passage:
    question = HittingProbability.read(model, target, start)
    return Passage(question.target, [], question.start, question.region)


@by_question.register
def _hitting_probability(question: HittingProbability, page: Page, result: object) -> None:
    way = Passage(question.target, question.avoid, question.start, question.region)
    hitting_probability(page, way, result)


@by_question.register
def _mean_hitting_time(question: MeanHittingTime, page: Page, result: object) -> None:
    way = Passage(question.target, question.avoid, question.start, question.region)
    mean_hitting_time(page, way, question.conditional, result)


@by_question.register
def _absorption(question: AbsorptionProbabilities, page: Page, result: StateMap) -> None:
    absorption_probabilities(page, question.given["start"], result)


@by_question.register
def _absorption_time(question: MeanAbsorptionTime, page: Page, result: Expr | StateMap) -> None:
    mean_absorption_time(page, question.given["start"], result)
