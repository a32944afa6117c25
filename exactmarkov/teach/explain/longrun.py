"""The parts of a derivation that are the same for every kind of model."""

from collections.abc import Hashable, Mapping
from typing import Any

import sympy as sp
from sympy import Expr, S

from exactmarkov.algebra.regions.conditions import assuming
from exactmarkov.algebra.regions.region import Region
from exactmarkov.algebra.spelling.piecewise import simplified
from exactmarkov.document.blocks import Label
from exactmarkov.document.equations import equal, formula, letter, over, plus, summed, times
from exactmarkov.document.sentence import parts
from exactmarkov.errors import NotUniqueError, UndefinedError
from exactmarkov.model.birth_death import BirthDeath
from exactmarkov.model.finite import Finite
from exactmarkov.results.distribution import Distribution
from exactmarkov.results.entries import Listed
from exactmarkov.solve.questions.hitting import MeanReturnTime
from exactmarkov.solve.questions.longrun import Stationary, TransitionRate
from exactmarkov.solve.questions.structure import Classify, Period
from exactmarkov.teach.explain import derivation
from exactmarkov.teach.explain.derivation import Page, by_question
from exactmarkov.teach.explain.series import by_state


def capitalised(statement: str) -> list[Any]:
    """Return the words and formulas of a statement, to begin a sentence."""
    first, *rest = parts(statement)
    return [first[:1].upper() + first[1:] if isinstance(first, str) else first, *rest]


def _located(page: Page, state: Hashable) -> tuple[Hashable, Region]:
    """Read a state, and keep the letters of any symbols in it."""
    place, region = page.model.locate(state, page.model.domain)
    page.reserve(region.symbols)
    return page.model.state(place), region


def classify(page: Page, state: Hashable | None) -> None:
    """Work out the verdicts on a state, or on the main class."""
    derivation.classify(page.model, page, None if state is None else _located(page, state)[0])


def steady_state(page: Page) -> Distribution | None:
    """Return the one stationary law of a countable model, or else write why there is not one."""
    try:
        return page.front.stationary()
    except NotUniqueError:
        page.say(
            "There are several positive recurrent classes. Each has a stationary distribution of "
            "its own, and every mixture of them is stationary too."
        )
        for number, law in enumerate(page.front.stationary_distributions()):
            page.say("Another is" if number else "One is", show=[law])
    except UndefinedError:
        classify(page, None)
        page.say(
            "A stationary distribution needs a positive recurrent class, "
            f"so this {page.kind} has none."
        )
    return None


def only_class(page: Page, members: Label, law: Distribution, is_alone: bool) -> None:
    """Name the class on which a reducible model's stationary law lies."""
    if is_alone:
        page.say("The only closed class is ", members, ", and the other states are transient.")
        return
    when = ["No"] if law.condition is S.true else ["If ", formula(law.condition), ", no"]
    page.say(
        "The class ",
        members,
        " is finite and closed, and so positive recurrent. ",
        *when,
        " other class is, so every other state has the stationary probability 0.",
    )


def by_finite_model(page: Page, time: Expr, start: Mapping[Any, Expr], end: object) -> None:
    """Give a law in time, or one entry of it, on which only finitely many states bear."""
    if end is not None:
        page.say(
            "Only finitely many states bear on this probability, so it is an entry of the "
            "transition matrix of the finite model on them:",
            show=page.cases(page.law.at(end).of(time), page.front.probability(start, end, time)),
        )
        return
    law = page.front.distribution(time, start)
    rows: list[object] = [law]
    if isinstance(law.entries, Listed):
        rows = [r for s, p in law.items() if p != 0 for r in page.cases(page.law.at(s).of(time), p)]
    page.say(
        "Only finitely many states can be reached, so the finite model on them gives", show=rows
    )


def mean_return_time(page: Page, state: Hashable, result: Expr) -> None:
    """Use Kac's formula where the state is positive recurrent."""
    state, region = _located(page, state)
    name = page.unused("mkt").at(state)
    branches = [value for value, _ in result.args] if result.is_Piecewise else [result]
    if set(branches) == {S.Infinity}:  # a process's absorbing state has no return time
        classify(page, state)
        page.say(
            "The mean return time is finite only for a positive recurrent state, so",
            show=page.cases(name, result),
        )
        return
    settled = page.front.classify(state).where(recurrence="positive recurrent")
    laws = page.front.stationary_distributions()
    own = [law for law in laws if law[state] != 0]
    if len(laws) == 1:
        derivation.stationary(page.model, page)
    else:
        page.say("Take the stationary distribution of the class of ", Label(state), ":", show=own)
    share = page.law.at(state, value=sp.Add(*(law[state] for law in own)))
    page.given = settled
    if not page.model.discrete:
        share = times(letter("ν").at(state, value=page.front.holding_rate(state)), share)
    reason = "one step" if page.model.discrete else "one holding time"
    value = result if settled is S.true else simplified(result, assuming(region, settled) or region)
    page.say(
        *(["The"] if settled is S.true else ["If ", formula(settled), ", the"]),
        f" {page.kind} spends {reason} in state ",
        Label(state),
        " from one entry to the next, so by Kac's formula",
        show=[equal(name.worth(result), over(1, share), value)],
    )
    page.given = S.true
    if settled is not S.true:
        page.say("Otherwise the state is not positive recurrent, and the mean is infinite.")


def transition_rate(page: Page, result: Expr) -> None:
    """Average the holding rate over the steady state, or else follow the path far out."""
    j, rate = page.index(), page.unused("Rrc")
    try:
        law = page.front.stationary()
    except NotUniqueError:
        page.say(
            "The rate of transitions is the same whichever class the path ends in:",
            show=page.cases(rate, result),
        )
        return
    except UndefinedError:
        classify(page, None)
        page.say(
            "Without a steady state, the rate of transitions is that of the states where the "
            "path stays in the long run:",
            show=page.cases(rate, result),
        )
        return
    derivation.stationary(page.model, page)
    mean = summed(times(page.law.at(j), letter("ν").at(j)), j, result)
    if isinstance(page.model, Finite):
        terms = plus(times(p, page.front.holding_rate(state)) for state, p in law.items() if p != 0)
        page.say(
            "State ",
            formula(j),
            " is left at the rate ",
            letter("ν").at(j),
            ", so the number of transitions per unit time is",
            show=[equal(rate.worth(result), mean, terms, result)],
        )
        return
    page.given = S.true
    if isinstance(page.model, BirthDeath):
        rates = by_state(
            page, letter("ν"), page.front.holding_rate(j), j, page.model.lowest, page.model.capacity
        )
        page.say("The holding rates are", show=rates)
    value = result if law.condition is S.true else simplified(result, law.entries.region)
    page.say(
        "So in the steady state the number of transitions per unit time is",
        show=[equal(rate.worth(result), mean, value, condition=law.condition)],
    )
    if law.condition is not S.true:
        far = "Otherwise the path stays far out, and the rate is that of the states there. "
        page.say(far if page.is_irreducible else "", "In all,", show=page.cases(rate, result))


@by_question.register
def _stationary(question: Stationary, page: Page, result: object) -> None:
    derivation.stationary(page.model, page)


@by_question.register
def _classify(question: Classify, page: Page, result: object) -> None:
    classify(page, question.given["state"])


@by_question.register
def _period(question: Period, page: Page, result: object) -> None:
    if page.model.discrete:
        derivation.period(page.model, page, question.given["state"])
    else:
        page.say("A process can hold a state for any length of time, so its period is 1.")


@by_question.register
def _mean_return_time(question: MeanReturnTime, page: Page, result: Expr) -> None:
    mean_return_time(page, question.given["state"], result)


@by_question.register
def _transition_rate(question: TransitionRate, page: Page, result: Expr) -> None:
    transition_rate(page, result)
