"""The balance equations of finitely many states, solved by hand."""

from collections.abc import Callable

import sympy as sp
from sympy import Expr, S

from exactmarkov.algebra.spelling.piecewise import simplified
from exactmarkov.document.equations import Equation, Math, equal, formula, plus, times
from exactmarkov.model.states import Place
from exactmarkov.solve.classes.reasons import ClassBalance, ListedBalance
from exactmarkov.solve.finite.classes import ends
from exactmarkov.teach.explain.balance import unknowns
from exactmarkov.teach.explain.page import Page, write
from exactmarkov.teach.explain.substitution import BY_HAND, substitute
from exactmarkov.teach.explain.verdicts import the_class

_SHORT = 40  # for display: the most characters of a value within a sentence
_Unknown = Callable[[Place], Math]


@write.register
def _listed_balance(reason: ListedBalance, page: Page) -> None:
    if reason.transient:
        subject, verb = ("States ", " are") if len(reason.transient) > 1 else ("State ", " is")
        states = page.listed(reason.transient)
        page.say(subject, *states, verb, " transient, with stationary probability 0.")
    if reason.count > 1:
        shown = len(reason.classes)
        page.say(
            f"There are {reason.count} closed classes. Each has a stationary distribution of its "
            "own, and every mixture of them is stationary too.",
            f" Here are the first {shown}." if shown < reason.count else "",
        )
    for each in reason.classes:
        unknown, first = unknowns(page, each.law), each.places[0]
        if len(each.places) == 1:
            row = equal(unknown(first), 1)
            page.say("State ", page.state(first), " is absorbing, so its class has", show=[row])
            continue
        if reason.count > 1:
            page.say("Take the class ", *the_class(page, each.places), ".")
        (_by_cuts if each.by_cuts else _by_balance)(page, each, unknown)
        page.say("Hence", show=[equal(unknown(i), unknown(i).value) for i in ends(each.places)])
        if reason.count == 1:
            share = formula(unknown(first).value)
            swing = f" As the period is {reason.period}, the distribution itself need not converge."
            page.say(
                f"In the long run the {page.kind} spends the fraction ",
                share if len(share.text) < _SHORT else unknown(first),
                " of its time in state ",
                page.state(first),
                ", whatever the start.",
                swing if reason.period > 1 else "",
            )


def _by_balance(page: Page, balance: ClassBalance, unknown: _Unknown) -> None:
    places, _, relations, _ = balance
    discrete = page.model.discrete
    page.say(
        "The stationary distribution satisfies ",
        Equation([times(page.law, page.matrix), page.law if discrete else formula(0)]),
        "" if discrete else " (the flow out of each state equals the flow in)",
        ". Written out,",
        show=[page.equation(relation, unknown) for relation in relations],
    )
    if len(places) > BY_HAND:
        page.say(
            "One of these follows from the others. In its place goes the condition that the "
            "probabilities sum to 1, and the linear system then has one solution.",
            show=[equal(plus(map(unknown, places)), 1)],
        )
        return
    free = max(reversed(relations), key=lambda relation: len(relation.terms)).place
    redundant = "These equations add up to an identity, so one of them is redundant."
    page.say(redundant, " Drop the one for ", page.state(free), ".")
    solved = substitute(page, [r for r in relations if r.place != free], unknown, page.model.domain)
    ratios = {i: S.One if i == free else solved[i][free] for i in places}
    _normalise(page, ratios, unknown, free)


def _by_cuts(page: Page, balance: ClassBalance, unknown: _Unknown) -> None:
    places, first = balance.places, unknown(balance.places[0])
    page.say(
        f"The {page.kind} moves only between neighbours, so in the steady state the flows across "
        "each cut between two states balance:",
        show=[page.equation(relation, unknown) for relation in balance.relations],
    )
    ratios = {i: simplified(unknown(i).value / first.value, page.model.domain) for i in places}
    rows = [equal(unknown(i), times(ratios[i], first)) for i in ends(places[1:])]
    page.say("Each equation gives the next probability from the one before:", show=rows)
    _normalise(page, ratios, unknown, places[0])


def _normalise(page: Page, ratios: dict[Place, Expr], unknown: _Unknown, free: Place) -> None:
    total = simplified(sp.Add(*ratios.values()), page.model.domain)
    multiples = (times(factor, unknown(free)) for factor in (plus(ratios.values()), total))
    page.say("The probabilities sum to 1:", show=[equal(1, plus(map(unknown, ratios)), *multiples)])
