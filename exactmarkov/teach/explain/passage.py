"""Hitting, absorption and returns: the steps that are the same for every kind of model."""

import sympy as sp
from sympy import S

from exactmarkov.document.blocks import Label
from exactmarkov.document.equations import equal, formula, letter, over, plus, times
from exactmarkov.results.mapping import StateMap
from exactmarkov.solve.finite.classes import ends
from exactmarkov.solve.passages import reasons as why
from exactmarkov.teach.explain.first_steps import named, unknowns_of
from exactmarkov.teach.explain.page import Page, write

_NAMED = 8  # for display: the closed classes that are named in a sentence


def _unit(page: Page) -> str:
    return "number of steps" if page.model.discrete else "time"


@write.register
def _unknowns(reason: why.Unknowns, page: Page) -> None:
    name, i = named(page, reason.values.name), page.symbol("ijk")
    what = f"mean {_unit(page)} to reach" if reason.is_time else "probability of reaching"
    goal = ["one of " if len(reason.target) > 1 else "", *page.listed(reason.target)]
    if not reason.target:
        goal = ["the empty set"]
    elif reason.avoid:
        goal += [" before ", *page.listed(reason.avoid)]
    page.say("Let ", name.at(i), f" be the {what} ", *goal, " from state ", formula(i), ".")


@write.register
def _lifetimes(reason: why.Lifetimes, page: Page) -> None:
    name, i = named(page, reason.values.name), page.symbol("ijk")
    page.say(
        "The process explodes at the sum of all its holding times. Let ",
        name.at(i),
        " be the mean of that sum from state ",
        formula(i),
        "; it is infinite if the process may fail to explode.",
    )


@write.register
def _from_start(reason: why.FromStart, page: Page) -> None:
    unknown, (place, *others) = unknowns_of(page, reason.values), reason.start
    if others:
        mixture = plus(times(weight, unknown(place)) for place, weight in reason.start.items())
        page.say("Averaging over the start gives", show=[equal(mixture, reason.result)])
        return
    rows = page.cases(named(page, reason.values.name).at(page.model.state(place)), reason.result)
    if list(map(repr, rows)) == list(map(repr, page.steps[-1].rows)):
        page.say("That is the answer from state ", page.state(place), ".")
    else:
        page.say("So from state ", page.state(place), " the answer is", show=rows)


@write.register
def _time_on_hits(reason: why.TimeOnHits, page: Page) -> None:
    g, h = (named(page, usual).at(page.symbol("ijk"), value=S.One) for usual in "gh")
    meaning = (
        f" be the mean {_unit(page)} on the paths that reach the target, with 0 for the others."
    )
    counts = " Time in a state counts with the chance "
    quotient = " of a hit, and the conditional mean from a state is "
    page.say("Let ", g, meaning, counts, h, quotient, over(g, h), ".")


@write.register
def _given_a_hit(reason: why.GivenAHit, page: Page) -> None:
    if isinstance(reason.result, StateMap):
        page.say("So the conditional means are", show=[reason.result])
        return
    mixed = "Each of the two is averaged over the start. " if reason.is_mixed else ""
    page.say(mixed, "So the conditional mean is", show=page.cases(named(page, "m"), reason.result))


@write.register
def _no_way_out(reason: why.NoWayOut, page: Page) -> None:
    page.say(f"Every state leads to every other, so the {page.kind} starts in a closed class.")


@write.register
def _absorption(reason: why.Absorption, page: Page) -> None:
    kind, classes = "finite closed class" if reason.only_finite else "closed class", reason.classes
    if not classes:
        page.say(f"There is no {kind}, so there is no absorption.")
        return
    listed = [word for closed in classes[:_NAMED] for word in (", ", Label(closed))][1:]
    more = ", …" if len(classes) > _NAMED else ""
    page.say(f"Absorption is the first entry into a {kind}: ", *listed, more, ".")
    if any(isinstance(closed, sp.Range) for closed in classes):
        page.say("From outside, a class is entered at one of its ends.")


@write.register
def _absorption_chances(reason: why.AbsorptionChances, page: Page) -> None:
    name, chances = page.unused("ab"), reason.result
    rows = [row for x in ends(list(chances)) for row in page.cases(name.at(x), chances[x])]
    certain = "Absorption is certain, so the probabilities sum to 1:"
    page.say(certain if reason.is_certain else "So the probabilities are", show=rows)


@write.register
def _absorption_time(reason: why.AbsorptionTime, page: Page) -> None:
    if reason.from_ends:
        page.say("Inside a closed class the time is 0.")
    time = reason.result
    rows = [time] if isinstance(time, StateMap) else page.cases(page.unused("TM"), time)
    page.say("So the mean time to absorption is", show=rows)


@write.register
def _no_quick_return(reason: why.NoQuickReturn, page: Page) -> None:
    rows = page.cases(named(page, "m").at(reason.state), reason.result)
    page.say("The mean return time is finite only for a positive recurrent state, so", show=rows)


@write.register
def _kac(reason: why.Kac, page: Page) -> None:
    state, always = Label(reason.state), reason.condition is S.true
    if reason.laws:
        page.say("Take the stationary distribution of the class of ", state, ":", show=reason.laws)
    entries, unit = page.law.at(reason.state, value=reason.share), "one step"
    if not page.model.discrete:
        entries = times(letter("ν").at(reason.state, value=reason.rate), entries)
        unit = "one holding time"
    page.given = reason.condition
    time = named(page, "m").at(reason.state, value=reason.result)
    page.say(
        *(["The"] if always else ["If ", formula(reason.condition), ", the"]),
        f" {page.kind} spends {unit} in state ",
        state,
        " from one entry to the next, so by Kac's formula",
        show=[equal(time, over(1, entries), reason.finite)],
    )
    page.given = S.true
    if not always:
        page.say("Otherwise the state is not positive recurrent, and the mean is infinite.")
