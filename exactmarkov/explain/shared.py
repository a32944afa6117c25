"""The parts of a derivation that are the same for every kind of model."""

from collections.abc import Hashable

import sympy as sp
from sympy import Expr, S

from exactmarkov import common, questions
from exactmarkov.algebra.piecewise import simplified
from exactmarkov.errors import NotUniqueError, UndefinedError
from exactmarkov.explain import derivation
from exactmarkov.explain.derivation import Page
from exactmarkov.explain.notation import Math, equal, formula, letter, over, plus, summed, times
from exactmarkov.explain.series import by_state
from exactmarkov.model.birth_death import BirthDeath
from exactmarkov.model.finite import Finite
from exactmarkov.questions import Passage
from exactmarkov.render.document import Label
from exactmarkov.results.distribution import Distribution
from exactmarkov.results.mapping import StateMap


def steady_state(page: Page) -> Distribution | None:
    """Return the one stationary law of a countable model, or else write why there is not one."""
    try:
        return page.front.stationary()
    except NotUniqueError:
        page.say(
            "There are several positive recurrent classes. Each has a stationary distribution of "
            "its own, and every mixture of them is stationary too:",
            show=page.front.stationary_distributions(),
        )
    except UndefinedError:
        derivation.classify(page.model, page, None)
        page.say(
            f"Only a positive recurrent {page.kind} has a stationary distribution, "
            "so this one has none."
        )
    return None


def _conclude(page: Page, passage: Passage, name: Math, values: StateMap, result: object) -> None:
    if passage.start is None:
        if isinstance(page.model, Finite):
            page.say(
                "In all,",
                show=[equal(name.at(s, value=v), v) for s, v in list(values.items())[:10]],
            )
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


def _goal(page: Page, passage: Passage) -> list[object]:
    avoided = [" before ", *page.listed(passage.avoid)] if passage.avoid else []
    return (
        ["one of " * (len(passage.target) > 1), *page.listed(passage.target), *avoided]
        if passage.target
        else ["the empty set"]
    )


def hitting_probability(page: Page, passage: Passage, result: object) -> None:
    """Work out the probability of hitting."""
    name, i = page.unused("hgu"), sp.Symbol("i")
    page.say(
        "Let ",
        name.at(i),
        " be the probability of reaching ",
        *_goal(page, passage),
        " from state ",
        formula(i),
        ".",
    )
    values = questions.hitting_probability(page.model, passage._replace(start=None))
    derivation.first_steps(page.model, page, passage, name, values, S.Zero)
    _conclude(page, passage, name, values, result)


def mean_hitting_time(page: Page, passage: Passage, conditional: bool, result: object) -> None:
    """Work out the mean time to a target; given a hit, by way of E[T; T < ∞]."""
    name, i, every = page.unused("mkt"), sp.Symbol("i"), passage._replace(start=None)
    unit = "number of steps" if page.model.discrete else "time"
    if not conditional:
        page.say(
            "Let ",
            name.at(i),
            f" be the mean {unit} to reach ",
            *_goal(page, passage),
            " from state ",
            formula(i),
            ".",
        )
        values = questions.mean_hitting_time(page.model, every, False)
        derivation.first_steps(page.model, page, passage, name, values, S.One)
        _conclude(page, passage, name, values, result)
        return
    chances = questions.hitting_probability(page.model, every)
    hitting_probability(page, every, chances)
    h, g = page.unused("hgu"), page.unused("gfv")
    page.say(
        "Let ",
        g.at(i),
        f" be the mean {unit} on the paths that reach the target, with 0 for the others. Time in "
        "a state counts with the chance ",
        h.at(i),
        " of a hit, and the conditional mean is ",
        over(g.at(i, value=S.One), h.at(i, value=S.One)),
        ".",
    )
    if isinstance(page.model, Finite):
        stops = passage._replace(target=[*passage.target, *passage.avoid], avoid=[], start=None)
        derivation.first_steps(
            page.model,
            page,
            passage,
            g,
            questions.total_reward(page.model, stops, dict(chances)),
            chances,
        )
    if isinstance(result, Expr):
        page.say("So the conditional mean is", show=page.cases(name, result))
    else:
        page.say("So the conditional means are", show=[result])


def _closed_classes(page: Page, start: object) -> list[object]:
    return list(page.front.absorption_probabilities(start))


def _members(page: Page, label: object) -> object:
    return label[0] if isinstance(label, sp.Range) else label


def absorption_probabilities(page: Page, start: object, result: StateMap) -> None:
    """Work out the chance of each closed class in turn."""
    labels = list(result)
    listed = [word for label in labels[:8] for word in (Label(label), ", ")][:-1]
    if not labels:
        page.say("No class is closed, so there is no absorption.")
        return
    page.say(f"The {page.kind} can end in ", *listed, ", …" * (len(labels) > 8), ".")
    complete = isinstance(page.model, Finite) and len(labels) == 2
    for label in (
        labels[: 1 if complete else 3]
        if len(labels) > 1 or not isinstance(page.model, Finite)
        else ()
    ):
        hitting_probability(
            page, common.passage(page.model, _members(page, label), start), result[label]
        )
    closing = (
        "Absorption is certain, so the probabilities sum to 1:"
        if isinstance(page.model, Finite)
        else "So the probabilities are"
    )
    page.say(
        closing,
        show=[
            row for label in labels[:10] for row in page.cases(letter("a").at(label), result[label])
        ],
    )


def mean_absorption_time(page: Page, start: object, result: object) -> None:
    """Work out the mean time to the closed classes."""
    anywhere = (
        page.model.lowest
        if isinstance(page.model, BirthDeath)
        else start or next(iter(page.front.states))
    )
    parts = [
        page.model.places(_members(page, label), page.model.domain)[0]
        for label in _closed_classes(page, anywhere)
    ]
    page.say("Absorption is the first entry into a closed class.")
    passage = common.passage(page.model, start=start)._replace(
        target=[place for part in parts for place in part]
    )
    mean_hitting_time(page, passage, False, result)


def mean_return_time(page: Page, state: Hashable, result: Expr) -> None:
    """Use Kac's formula where the state is positive recurrent."""
    name, settled = (
        page.unused("mkt").at(state),
        page.front.classify(state).where(recurrence="positive recurrent"),
    )
    if settled is S.false:
        derivation.classify(page.model, page, state)
        page.say(
            "The mean return time is finite only for a positive recurrent state, so",
            show=[equal(name.worth(result), result)],
        )
        return
    derivation.stationary(page.model, page)
    shares = [law[state] for law in page.front.stationary_distributions()]
    share = page.law.at(state, value=next(p for p in shares if p != 0))
    page.given = settled
    if not page.model.discrete:
        share = times(letter("ν").at(state, value=page.front.holding_rate(state)), share)
    reason = "one step in each return" if page.model.discrete else "one holding time in each return"
    value = (
        result
        if settled is S.true
        else simplified(result, page.front.assuming(settled)._model.domain)
    )
    page.say(
        f"The {page.kind} spends {reason} in state ",
        Label(state),
        ", so by Kac's formula",
        show=[equal(name.worth(result), over(1, share), value)],
    )
    page.given = S.true
    if settled is not S.true:
        page.say(
            "Unless ",
            formula(settled),
            ", the state is not positive recurrent and the mean is infinite.",
        )


def transition_rate(page: Page, result: Expr) -> None:
    """Average the holding rate over the steady state, or else follow the path far out."""
    j, rate = page.index(), page.unused("Rrc")
    try:
        law = page.front.stationary()
    except (UndefinedError, NotUniqueError):
        derivation.classify(page.model, page, None)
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
        page.say(
            "Otherwise the path stays far out, and the rate is that of the states there. In all,",
            show=page.cases(rate, result),
        )
