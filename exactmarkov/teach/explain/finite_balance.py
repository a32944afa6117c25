"""The steady state, the classes and the period of a finite model, worked by hand."""

import math
from collections.abc import Callable, Hashable
from itertools import pairwise

import sympy as sp
from sympy import S

from exactmarkov.algebra.printing import label, latex_label
from exactmarkov.algebra.spelling.piecewise import simplified
from exactmarkov.document.blocks import Label
from exactmarkov.document.equations import Equation, Math, equal, formula, plus, times
from exactmarkov.model.finite import Finite
from exactmarkov.solve.engine import ask
from exactmarkov.solve.finite.graph import graph
from exactmarkov.solve.finite.structure import cycle, main_class, members
from exactmarkov.solve.questions.structure import CyclicClasses
from exactmarkov.solve.relations import balance
from exactmarkov.teach.explain import derivation
from exactmarkov.teach.explain.derivation import Page
from exactmarkov.teach.explain.substitution import BY_HAND, substitute

_SHOWN = 9  # equations that are built for a large model; the page abridges them
_CLASSES = 4  # closed classes whose distributions are worked out


def ends(places: list[int]) -> list[int]:
    """Return enough of many states for a page to abridge."""
    return places if len(places) <= _SHOWN else [*places[:_SHOWN], places[-1]]


@derivation.stationary.register
def _stationary(model: Finite, page: Page) -> None:
    closed, laws = graph(model).closed, page.front.stationary_distributions()
    if transient := graph(model).transient:
        several = len(transient) > 1
        page.say(
            f"State{'s' * several} ",
            *page.listed(transient),
            f" {'are' if several else 'is'} transient, with stationary probability 0.",
        )
    if len(closed) > 1:
        page.say(
            f"There are {len(closed)} closed classes. Each has a stationary distribution of its "
            "own, and every mixture of them is stationary too.",
            f" Here are the first {_CLASSES}." if len(closed) > _CLASSES else "",
        )
    for places, law in list(zip(closed, laws, strict=True))[:_CLASSES]:

        def unknown(i: int, law: dict[Hashable, sp.Expr] = law) -> Math:
            return page.law.at(model.states[i], value=law[model.states[i]])

        if len(places) == 1:
            page.say(
                "State ",
                page.state(places[0]),
                " is absorbing, so its class has",
                show=[equal(unknown(places[0]), 1)],
            )
            continue
        if len(closed) > 1:
            page.say(
                "Take the class ",
                *(
                    [Label(members(model, places))]
                    if len(places) < 9
                    else ["of ", page.state(places[0])]
                ),
                ".",
            )
        on_a_line = all(
            set(model.weights[b]) <= {a, c}
            for a, b, c in zip([-1, *places], places, [*places[1:], -1], strict=False)
        )
        (_by_cuts if on_a_line and len(places) > 3 else _by_balance)(model, page, places, unknown)
        page.say("Hence", show=[equal(unknown(i), unknown(i).value) for i in ends(places)])
    if len(closed) == 1 and len(places := closed[0]) > 1:
        share = formula(laws[0][model.states[places[0]]])
        share = share if len(share.text) < 40 else page.law.at(model.states[places[0]])
        period = cycle(model, places)[0]
        swing = f" As the period is {period}, the distribution itself need not converge." * (
            period > 1
        )
        page.say(
            f"In the long run the {page.kind} spends the fraction ",
            share,
            " of its time in state ",
            page.state(places[0]),
            f", whatever the start.{swing}",
        )


def _by_balance(
    model: Finite, page: Page, places: list[int], unknown: Callable[[int], Math]
) -> None:
    inside = set(places)
    relations = [balance(model, i, model.domain) for i in ends(places)]
    relations = [r._replace(terms=[(c, i) for c, i in r.terms if i in inside]) for r in relations]
    product = times(page.law, page.matrix)
    rule = Equation([product, page.law if model.discrete else formula(0)])
    reading = "" if model.discrete else " (the flow out of each state equals the flow in)"
    page.say(
        "The stationary distribution satisfies ",
        rule,
        f"{reading}. Written out,",
        show=[page.equation(r, unknown) for r in relations],
    )
    total = equal(plus(map(unknown, places)), 1)
    if len(places) > BY_HAND:
        page.say(
            "One of these follows from the others. In its place goes the condition that the "
            "probabilities sum to 1, and the linear system then has one solution.",
            show=[total],
        )
        return
    dropped = max(reversed(relations), key=lambda r: len(r.terms)).place
    page.say(
        "These equations add up to an identity, so one of them is redundant. Drop the one for ",
        page.state(dropped),
        ".",
    )
    solved = substitute(page, [r for r in relations if r.place != dropped], unknown, model.domain)
    _normalise(
        page,
        [solved[i][dropped] if i != dropped else S.One for i in places],
        places,
        dropped,
        unknown,
    )


def _by_cuts(model: Finite, page: Page, places: list[int], unknown: Callable[[int], Math]) -> None:
    cuts = [
        equal(times(model.weights[a][b], unknown(a)), times(model.weights[b][a], unknown(b)))
        for a, b in pairwise(places[: _SHOWN + 1])
    ]
    cuts[-1:] = [
        equal(times(model.weights[a][b], unknown(a)), times(model.weights[b][a], unknown(b)))
        for a, b in [places[-2:]]
    ]
    page.say(
        f"The {page.kind} moves only between neighbours, so in the steady state the flows across "
        "each cut between two states balance:",
        show=cuts,
    )
    first = unknown(places[0])
    ratios = [simplified(unknown(i).value / first.value, model.domain) for i in places]
    shown = [
        equal(unknown(places[n]), times(ratios[n], first))
        for n in ends(list(range(1, len(places))))
    ]
    page.say("Each equation gives the next probability from the one before:", show=shown)
    _normalise(page, ratios, places, places[0], unknown)


def _normalise(
    page: Page, ratios: list[sp.Expr], places: list[int], free: int, unknown: Callable[[int], Math]
) -> None:
    total = simplified(sp.Add(*ratios), page.model.domain)
    sides = [
        plus(map(unknown, places)),
        times(plus(ratios), unknown(free)),
        times(total, unknown(free)),
    ]
    page.say("The probabilities sum to 1:", show=[equal(1, *sides)])


def _path(model: Finite, places: list[int]) -> Math:
    states = [model.states[i] for i in places]
    shown = [
        [*map(write, states[:4]), dots, write(states[-1])]
        if len(states) > 8
        else list(map(write, states))
        for write, dots in ((label, "…"), (latex_label, r"\cdots"))
    ]
    return Math(" → ".join(shown[0]), r" \to ".join(shown[1]))


@derivation.classify.register
def _classify(model: Finite, page: Page, state: Hashable | None) -> None:
    classes, closed = graph(model).classes, graph(model).closed
    own = main_class(model, state)
    if len(classes) == 1:
        page.say(f"Every state leads to every other, so the {page.kind} is irreducible.")
    else:
        page.say(f"The states that lead to one another form {len(classes)} communicating classes.")
    for places in (classes if len(classes) <= 8 else [own]) if len(classes) > 1 else ():
        name = (
            ["The class ", Label(members(model, places))]
            if len(places) < 9
            else ["The class of ", page.state(places[0])]
        )
        if places in closed:
            page.say(*name, " is closed: no transition leaves it.")
        else:
            way_out = next([i, j] for i in places for j in model.weights[i] if j not in places)
            page.say(
                *name,
                " is left for good by the transition ",
                _path(model, way_out),
                ", so it is transient.",
            )
    subject = (
        ["every state"]
        if len(classes) == 1
        else ["state ", page.state(own[0] if state is None else model.index[state])]
    )
    if own in closed:
        page.say(
            "A finite closed class is positive recurrent. So ", *subject, " is positive recurrent."
        )
    else:
        page.say("So ", *subject, " is transient.")
    if not model.discrete:
        page.say(
            "With finitely many states the holding rates are bounded, so the process is regular."
        )


@derivation.period.register
def _period(model: Finite, page: Page, state: Hashable | None) -> None:
    places = graph(model).closed[0] if state is None else main_class(model, state)
    period, home = cycle(model, places)[0], places[0] if state is None else model.index[state]
    page.say(
        "The period is the greatest common divisor of the lengths of the paths from a state "
        "back to itself, and is the same all over a class."
    )
    if loops := [i for i in places if cycle(model, [i])[0]]:
        page.say(
            "State ",
            page.state(loops[0]),
            " has a self-loop, a path of length 1. So the period is 1.",
        )
        return
    if not period:
        page.say("No path returns to ", page.state(home), ", so it has no period.")
        return
    found: dict[int, list[int]] = {}
    inside, steps = set(places), [{home: home}]
    while math.gcd(*found) != period:
        steps.append({j: i for i in steps[-1] for j in model.weights[i] if j in inside})
        if home in steps[-1] and math.gcd(*found, len(steps) - 1) != math.gcd(*found):
            trail = [home]
            for before in reversed(steps[1:]):
                trail.append(before[trail[-1]])
            found[len(steps) - 1] = trail[::-1]
    for length, trail in found.items():
        page.say("The path ", _path(model, trail), f" has length {length}.")
    if period > 1:
        parts = (
            [
                word
                for part in ask(model, CyclicClasses(model.domain, home))
                for word in (Label(part), ", ")
            ][:-1]
            if len(places) < 13
            else [f"{period} groups of states"]
        )
        page.say(
            "The chain visits ",
            *parts,
            f" in turn, so the length of every return is a multiple of {period}.",
        )
    lengths = ", ".join(map(str, found))
    divisor = [Math(f"gcd({lengths})", rf"\gcd({lengths})", sp.Integer(math.gcd(*found)))] * (
        len(found) > 1
    )
    page.say(
        "So the period is",
        show=[equal(page.unused("d").worth(sp.Integer(period)), *divisor, period)],
    )
