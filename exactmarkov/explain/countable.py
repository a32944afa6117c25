"""Derivations for countable rules: the equations, the structure that solves them, the result."""

from collections.abc import Callable, Hashable, Iterator
from contextlib import suppress
from typing import Any

import sympy as sp
from sympy import Expr, S

from exactmarkov.algebra.region import Region
from exactmarkov.countable.classify import is_network
from exactmarkov.countable.homogeneous import Homogeneous
from exactmarkov.countable.linear_rates import LinearRates
from exactmarkov.countable.methods import choose
from exactmarkov.countable.one_way import Climbing, CountingDown
from exactmarkov.countable.skip_free import SkipFree
from exactmarkov.errors import NoClosedFormError
from exactmarkov.explain import derivation
from exactmarkov.explain.derivation import Page
from exactmarkov.explain.notation import Equation, Math, equal, formula, letter, remark
from exactmarkov.explain.shared import steady_state
from exactmarkov.model.countable import Countable
from exactmarkov.model.description import Start
from exactmarkov.questions import Passage
from exactmarkov.relations import Relation, balance, first_step
from exactmarkov.results.mapping import StateMap
from exactmarkov.results.sentence import parts

_ROUTES = {
    Homogeneous: (
        "Far out the coefficients are constant, up to a common factor, so a solution is a "
        "combination of powers of the roots of the characteristic polynomial. Those that are "
        "too large are ruled out, and the equations near the boundary fix the coefficients of "
        "the rest."
    ),
    SkipFree: (
        "The state falls by at most one at a time, so multiplying the equations by powers of z "
        "and adding gives the generating function."
    ),
    Climbing: (
        "A high state is entered only from the one below, so the equations there multiply out "
        "to a product."
    ),
    CountingDown: (
        "High states are passed one by one on the way down, so the equations there add up to a sum."
    ),
    LinearRates: (
        "The rates are linear in the state, so the equations are a first-order differential "
        "equation for the generating function."
    ),
}


def _route(model: Countable, page: Page) -> None:
    if is_network(model):
        page.say(
            "The rules are those of a network with product form: in the steady state the "
            "coordinates are independent, each with the law of a birth–death process."
        )
    else:
        page.say(_ROUTES[model.domain.cases(lambda region: type(choose(model, region)))[0].value])


def _states(
    model: Countable, page: Page, region: Region, top: int = 0
) -> Iterator[tuple[Any, Region, Any]]:
    """Yield the states near the boundary, and a general one in each phase with its range."""
    j = page.index(*region.symbols)
    if is_network(model):
        free = tuple(sp.Symbol(c.name) for c in model.coordinates)
        point, part = model.locate(free, region)
        yield tuple(int(low) for low, _ in model.rules.box), region, S.true
        yield (
            point,
            part.meet_all((c - 2, frozenset({0, 1})) for c in free) or part,
            sp.And(*(c >= 2 for c in free)),
        )
        return
    levels = model.levels
    first = (
        max(
            levels.top,
            top,
            *(s.amount + 1 - levels.span for n in levels.nodes(levels.top) for s in levels.row(n)),
        )
        + levels.span
        - (top == 0 and levels.span > 1)
    )
    for node in levels.nodes(first)[:5]:
        yield levels.layout.point(*node), region, S.true
    for phase in levels.phases[:4]:
        yield (
            levels.layout.point(j, phase),
            region.between(j, sp.Integer(first), S.Infinity) or region,
            j >= first,
        )


def _equations(
    page: Page,
    states: Any,
    build: Callable[[Any, Region], Relation | None],
    unknown: Callable[[Any], Math],
) -> list[Equation]:
    """Write the equations that have finitely many terms, and one form all over their range."""
    rows = []
    for point, region, condition in states:
        with suppress(NoClosedFormError):
            (_, relation), *others = region.cases(lambda part, p=point: build(p, part))
            if relation is not None and not others:
                rows.append(
                    page.equation(
                        relation,
                        unknown,
                        condition=condition,
                        note=None if condition is S.true else remark("for", condition),
                    )
                )
    return rows


def _general(model: Countable, page: Page, name: Math, values: StateMap) -> list[Equation]:
    j = page.index(*values.entries.region.symbols)
    points = (
        [tuple(sp.Symbol(c.name) for c in model.coordinates)]
        if is_network(model)
        else [model.levels.layout.point(j, phase) for phase in model.levels.phases]
    )
    return [
        row
        for point in points
        for row in page.cases(name.at(model.state(point)), values[model.state(point)])
    ]


@derivation.stationary.register
def _stationary(model: Countable, page: Page) -> None:
    if (law := steady_state(page)) is None:
        return

    def unknown(point: Any) -> Math:
        return page.law.at(model.state(point), value=law[model.state(point)])

    page.given = law.condition
    rows = _equations(
        page, _states(model, page, model.domain), lambda p, r: balance(model, p, r), unknown
    )
    page.say(
        "In the steady state the flow out of each state equals the flow in"
        + (". For example," if rows else "."),
        show=rows,
    )
    _route(model, page)
    case = page.front.classify().cases[0]
    when = ["If ", formula(law.condition), ", the"] if law.condition is not S.true else ["The"]
    page.say(
        *when, f" {page.kind} is positive recurrent: ", *parts(case.grounds[-1].statement), "."
    )
    z = sp.Symbol(page.unused("zsu").text)
    if (
        len(model.coordinates) == 1
        and model.rules.box[0][0] == 0
        and not (function := law.pgf(z)).has(sp.Sum)
    ):
        page.say(
            "Normalised, the solution has the generating function",
            show=page.cases(letter("G").of(z), function, sp.Lt(z, 1))[:1],
        )
    with suppress(NoClosedFormError):
        page.say("Hence", show=_general(model, page, page.law, law))


@derivation.classify.register
def _classify(model: Countable, page: Page, state: Hashable | None) -> None:
    for case in page.front.classify(state).cases:
        page.given = case.condition
        if case.condition is not S.true:
            page.say("Suppose that ", formula(case.condition), ".")
        for statement, series in case.grounds:
            first, *rest = parts(statement)
            page.say(
                first[0].upper() + first[1:],
                *rest,
                "." if series is None else ":",
                show=[] if series is None else [series],
            )
        flags = ", and irregular" * case.irregular + ", with zero rate" * case.zero_rate
        page.say(f"So the {page.kind} is {case.recurrence}{flags}.")
    page.given = S.true


@derivation.period.register
def _period(model: Countable, page: Page, state: Hashable | None) -> None:
    page.say(
        "The graph repeats from level to level, so finitely many levels show the lengths of all "
        f"returns. Their greatest common divisor, the period, is {page.front.period(state)}."
    )


@derivation.first_steps.register
def _first_steps(
    model: Countable, page: Page, passage: Passage, name: Math, values: StateMap, reward: Expr
) -> None:
    stops = [*passage.target, *passage.avoid]

    def unknown(point: Any) -> Math:
        return name.at(model.state(point), value=values[model.state(point)])

    def build(point: Any, region: Region) -> Relation | None:
        return None if point in stops else first_step(model, point, reward, region)

    page.say(
        "Where the path stops, the values are known:",
        show=[equal(unknown(p), unknown(p).value) for p in stops],
    )
    top = (
        max((model.levels.layout.node(p, model.domain) or (0, 0))[0] for p in stops) if stops else 0
    )
    rows = _equations(page, _states(model, page, passage.region, top), build, unknown)
    page.say(
        f"Condition on the first {'step' if model.discrete else 'jump'}. For example,", show=rows
    )
    _route(model, page)
    page.say(
        "The true values are the smallest non-negative solution:",
        show=_general(model, page, name, values),
    )


@derivation.at_time.register
def _at_time(
    model: Countable, page: Page, time: Expr, start: Start, end: Any, region: Region
) -> None:
    law = page.front.distribution(
        time, {model.state(point): weight for point, weight in start.weights.items()}
    )
    states = [state for state, p in law.items() if p != 0] if end is None else [model.state(end)]
    page.say(
        "Only finitely many states can be reached, so the finite model on them gives",
        show=[row for s in states for row in page.cases(page.law.at(s).of(time), law[s])],
    )
