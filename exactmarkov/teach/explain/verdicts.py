"""The reasons for a classification and for a period, in words."""

from collections.abc import Iterator

import sympy as sp
from sympy import S
from sympy.core.relational import Relational

from exactmarkov.algebra.printing import label, latex_label
from exactmarkov.algebra.unspecified import Converges
from exactmarkov.document.blocks import Label
from exactmarkov.document.equations import Math, equal, formula, letter, over, times
from exactmarkov.document.sentence import parts
from exactmarkov.model.states import Place
from exactmarkov.results.classification import ClassificationCase, Ground, WorkedSeries
from exactmarkov.results.series import WEIGHTS, Criterion, Series, indexed
from exactmarkov.solve.classes import reasons
from exactmarkov.teach.explain.page import Page, write
from exactmarkov.teach.explain.series import display, on_its_range, work

_NAMED = 8  # for display: the most states of a class or a path that are written out
_GROUPED = 12  # likewise for the cyclic classes together
_LEADS = {
    Criterion.RESISTANCES: "For recurrence, consider",
    Criterion.MASSES: "The recurrence is positive exactly if this series converges:",
    Criterion.FLOWS: "The embedded chain is positive recurrent exactly if this series converges:",
    Criterion.HOLDING_TIMES: "The mean time between transitions is",
    Criterion.BIRTH_TIMES: "To run through all the states takes, in the mean, at least",
    Criterion.REUTER: (
        "By Reuter's criterion the process explodes exactly if this series converges:"
    ),
}
_GENERAL_LEADS = {
    Criterion.FLOWS: "The embedded chain has a stationary law π exactly if this series converges:",
    Criterion.HOLDING_TIMES: "The mean time between transitions is then",
}
_PERIOD = (
    "The period is the greatest common divisor of the lengths of the paths from a state "
    "back to itself, and is the same all over a class."
)


def capitalised(statement: str) -> list[object]:
    """Return the words and formulas of a statement, to begin a sentence."""
    first, *rest = parts(statement)
    return [first[:1].upper() + first[1:] if isinstance(first, str) else first, *rest]


def the_class(page: Page, places: list[Place]) -> list[object]:
    """Return the words that follow "the class": its states, or of many, the first."""
    if len(places) > _NAMED:
        return ["of ", page.state(places[0])]
    return [Label(frozenset(map(page.model.state, places)))]


def _path(page: Page, places: list[Place]) -> Math:
    states = [Math(label(s), latex_label(s)) for s in map(page.model.state, places)]
    if len(states) > _NAMED:
        states = [*states[:4], Math("…", r"\cdots"), states[-1]]
    return Math(" → ".join(s.text for s in states), r" \to ".join(s.latex for s in states))


@write.register
def _ground(reason: Ground, page: Page) -> None:
    if reason.series is None:
        page.say(*capitalised(reason.statement), ".")
    else:
        page.say(*capitalised(reason.statement), ":", show=[reason.series])


@write.register
def _tested(reason: WorkedSeries, page: Page) -> None:
    if reason.jumps is not None:
        rows = on_its_range(page, letter("π"), reason.jumps())
        page.say("The embedded chain has the stationary distribution", show=rows)
    work(page, reason.series, _LEADS[reason.series.criterion])


@write.register
def _holding_times(reason: reasons.HoldingTimes, page: Page) -> None:
    j, series = page.index(), reason.series
    share, rate = (letter(name).at(j, value=S.One) for name in "πν")
    page.given = series.condition
    if series.condition is not S.true:
        page.say("The embedded chain is positive recurrent if ", formula(series.condition), ".")
    page.say(
        *("In the long run a share ", share, " of the transitions is made from state ", formula(j)),
        *(", which is held at a rate ", rate, ", so for a mean time of ", over(1, rate), "."),
    )
    lead = _LEADS[series.criterion]
    if reason.jumps is None:
        page.say(lead, show=[series])
    else:
        rows = on_its_range(page, letter("π"), reason.jumps)
        page.say("The cut equations of the embedded chain give", show=rows)
        work(page, series, lead)
    page.given = S.true
    if series.converges is not S.false:
        when = "As it is finite" if series.converges is S.true else "If it is finite"
        ending = " over that sum, and transitions happen at the rate one over the sum."
        page.say(when, ", the steady state is ", over(share, rate), ending)
    if series.converges is not S.true:
        when = "As it is infinite" if series.converges is S.false else "If it is infinite"
        page.say(when, ", there is no steady state, and the rate of transitions tends to 0.")


def _is_general(case: ClassificationCase) -> bool:
    """Say whether a case rests on the convergence of series in unspecified weights alone."""
    relations = case.condition.atoms(Relational)
    is_worked = all(isinstance(ground, WorkedSeries) for ground in case.grounds)
    return is_worked and bool(relations) and all(x.has(Converges) for x in relations)


def _criteria(cases: list[ClassificationCase], page: Page) -> None:
    """Write each series once, and then the theorem: which verdict follows from which of them."""
    shown: dict[Criterion, Series] = {}
    for series in (series for case in cases for series in case.evidence):
        shown.setdefault(series.criterion, series)
    for criterion in (each for each in Criterion if each in shown):
        display(page, shown[criterion], _GENERAL_LEADS.get(criterion, _LEADS[criterion]))
    for case in cases:
        words: list[object] = []
        for series in case.evidence:
            name = indexed(series.criterion.value, formula(page.index()))
            words += [" and ", name, " converges" if series.converges else " diverges"]
        page.say("If ", *words[1:], f", the {page.kind}", *_conclusions(case))


@write.register
def _verdicts(reason: reasons.Verdicts, page: Page) -> None:
    _legend(page, {series.criterion for case, _ in reason.cases for series in case.evidence})
    if all(subject is None and _is_general(case) for case, subject in reason.cases):
        _criteria([case for case, _ in reason.cases], page)
        return
    for case, subject in reason.cases:
        page.given = case.condition
        if case.condition is not S.true:
            page.say("Suppose that ", formula(case.condition), ".")
        for ground in case.grounds:
            write(ground, page)
        named = (
            ["state ", subject] if isinstance(subject, Label) else [subject or f"the {page.kind}"]
        )
        page.say("So ", *named, *_conclusions(case))
    page.given = S.true


def _legend(page: Page, criteria: set[Criterion]) -> None:
    """Define the letters in some series."""
    j = page.index()
    up, down, nu, w = (letter(name).at(j) for name in "λμνw")
    if any(criterion.needs_weights for criterion in criteria):
        weights = "probabilities" if page.model.discrete else "rates"
        words = [
            "Write ",
            up,
            " and ",
            down,
            f" for the {weights} up and down from state ",
            formula(j),
        ]
        if not page.model.discrete:
            words += [", ", nu, " for their sum,"]
        page.say(
            *words,
            " and ",
            indexed(WEIGHTS, formula(j)),
            ", counting from the first state of the class. An infinite closed class is transient "
            "exactly if the series of ",
            over(1, times(up, w).worth(S.One)),
            " converges.",
        )
    elif Criterion.BIRTH_TIMES in criteria:
        page.say("Write ", up, " for the rate up from state ", formula(j), ".")


def _conclusions(case: ClassificationCase) -> Iterator[str]:
    yield f" is {case.recurrence}."
    if case.embedded_recurrence != case.recurrence:
        yield f" In the embedded chain it is {case.embedded_recurrence}."
    if case.irregular:
        yield " The process is irregular: it can make infinitely many transitions in a finite time."
    if case.zero_rate:
        yield (
            " The process has zero rate: transitions can go on for ever while their number per "
            "unit time tends to 0."
        )


@write.register
def _listed_classes(reason: reasons.ListedClasses, page: Page) -> None:
    subject: list[object] = ["every state"]
    if reason.count == 1:
        page.say(f"Every state leads to every other, so the {page.kind} is irreducible.")
    else:
        subject = ["state ", page.state(reason.place)]
        page.say(f"The states that lead to one another form {reason.count} communicating classes.")
        for places, way_out in reason.ways_out:
            fate: list[object] = [" is closed: no transition leaves it."]
            if way_out:
                move = _path(page, way_out)
                fate = [" is left for good by the transition ", move, ", so it is transient."]
            page.say("The class ", *the_class(page, places), *fate)
    if reason.is_recurrent:
        page.say(
            "A finite closed class is positive recurrent. So ", *subject, " is positive recurrent."
        )
    else:
        page.say("So ", *subject, " is transient.")
    if not page.model.discrete:
        page.say(
            "With finitely many states the holding rates are bounded, so the process is regular."
        )


@write.register
def _continuous_time(reason: reasons.ContinuousTime, page: Page) -> None:
    page.say("A process can hold a state for any length of time, so its period is 1.")


@write.register
def _self_loop(reason: reasons.SelfLoop, page: Page) -> None:
    if reason.place is None:
        page.say(
            "At some state of the class the probabilities up and down sum to less than 1, so "
            "there is a self-loop, a return of length 1. The period is 1."
        )
        return
    page.say(_PERIOD)
    state = page.state(reason.place)
    page.say("State ", state, " has a self-loop, a path of length 1. So the period is 1.")


@write.register
def _parity(reason: reasons.Parity, page: Page) -> None:
    page.say(
        "At every state of the class the probabilities up and down sum to 1, so each step "
        "changes the parity of the state. Every return takes an even number of steps, and a "
        "step up and back takes 2. The period is 2."
    )


@write.register
def _cycles(reason: reasons.Cycles, page: Page) -> None:
    period = sp.Integer(reason.period)
    page.say(_PERIOD)
    for path in reason.paths:
        page.say("The path ", _path(page, path), f" has length {len(path) - 1}.")
    if len(reason.groups) > 1:
        groups = [word for group in reason.groups for word in (", ", Label(group))][1:]
        if sum(map(len, reason.groups)) > _GROUPED:
            groups = [f"{period} groups of states"]
        ending = f" in turn, so the length of every return is a multiple of {period}."
        page.say("The chain visits ", *groups, ending)
    sides = [page.unused("d").worth(period)]
    if len(reason.paths) > 1:
        lengths = ", ".join(str(len(path) - 1) for path in reason.paths)
        sides.append(Math(f"gcd({lengths})", rf"\gcd({lengths})", period))
    page.say("So the period is", show=[equal(*sides, period)])
