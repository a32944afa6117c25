"""Derivations for countable rules: the equations, the structure that solves them, the result."""

from collections.abc import Callable, Hashable, Iterator
from contextlib import suppress
from typing import Any

import sympy as sp
from sympy import Expr, S

from exactmarkov.algebra.regions.region import Region
from exactmarkov.document.blocks import Label
from exactmarkov.document.equations import Equation, Math, equal, formula, remark
from exactmarkov.document.sentence import Sentence, parts
from exactmarkov.errors import NoClosedFormError
from exactmarkov.model.countable import Countable
from exactmarkov.model.description import Start
from exactmarkov.results.classification import POSITIVE_RECURRENT
from exactmarkov.results.mapping import StateMap
from exactmarkov.solve.levels.classify import is_network, representative
from exactmarkov.solve.levels.homogeneous import Homogeneous
from exactmarkov.solve.levels.linear_rates import LinearRates
from exactmarkov.solve.levels.methods import choose, shape
from exactmarkov.solve.levels.one_way import Climbing, CountingDown
from exactmarkov.solve.levels.skip_free import SkipFree
from exactmarkov.solve.questions.hitting import Passage
from exactmarkov.solve.relations import Relation, balance, first_step
from exactmarkov.teach.explain import derivation
from exactmarkov.teach.explain.derivation import Page
from exactmarkov.teach.explain.longrun import by_finite_model, capitalised, only_class, steady_state
from exactmarkov.teach.explain.passage import minimality
from exactmarkov.teach.explain.series import legend

_ROOTS = (
    "is a combination of powers of the roots of the characteristic polynomial. Those that are too "
    "large are ruled out, and the equations near the boundary fix the coefficients of the rest."
)
_CONSTANT = "Far out the coefficients are constant, up to a common factor. "
_BALANCE_ROUTES: dict[type, str] = {
    Homogeneous: f"{_CONSTANT}So there a solution, times that factor, {_ROOTS}",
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
_FIRST_STEP_ROUTES: dict[type, str] = {
    Homogeneous: f"{_CONSTANT}So there, up to a particular one, a solution {_ROOTS}",
    Climbing: (
        "From a high state the only way up is to the next, so each equation there ties one value "
        "to the next."
    ),
    CountingDown: _BALANCE_ROUTES[CountingDown],
}


def _route(model: Countable, page: Page, routes: dict[type, str]) -> None:
    """Name the structure that solves the equations, if it is the same for all parameters."""
    methods = {kind for _, kind in model.domain.cases(lambda region: type(choose(model, region)))}
    if len(methods) == 1 and (route := routes.get(methods.pop())):
        page.say(route)


def _states(
    model: Countable, page: Page, region: Region, top: int = 0
) -> Iterator[tuple[Any, Region, Any]]:
    """Yield the states near the boundary, and a general one in each phase with its range."""
    j = page.index()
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
    for phase in sorted(levels.lasting)[:4]:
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
    """Write the values: by a formula in each phase that goes on for ever, and else one by one."""
    if is_network(model):
        points = [tuple(sp.Symbol(c.name) for c in model.coordinates)]
    elif len(model.coordinates) == 1:
        points = [(page.index(),)]
    else:
        levels, j = model.levels, page.index()
        nodes = [node for node in levels.nodes(levels.top + 1) if node[1] not in levels.lasting]
        points = [levels.layout.point(*node) for node in nodes]
        points += [levels.layout.point(j, phase) for phase in sorted(levels.lasting)]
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
    traps = [] if is_network(model) else shape(model).traps
    if traps:
        members = frozenset(model.levels.layout.label(*node) for node in traps[0])
        only_class(page, Label(members), law, is_alone=False)
    rows = _equations(
        page, _states(model, page, model.domain), lambda p, r: balance(model, p, r), unknown
    )
    page.say(
        "In the steady state the flow out of each state equals the flow in"
        + (". For example," if rows else "."),
        show=rows,
    )
    if is_network(model):
        page.say(
            "The rules are those of a network with product form: in the steady state the "
            "coordinates are independent, each with the law of a birth–death process."
        )
    elif not traps:
        _route(model, page, _BALANCE_ROUTES)
    if not traps:
        _positive_recurrence(page)
    z = page.symbol("zsu")
    if (
        len(model.coordinates) == 1
        and model.rules.box[0][0] == 0
        and not (function := law.pgf(z)).has(sp.Sum)
    ):
        page.say(
            "Normalised, the solution has between 0 and 1 the generating function",
            show=page.cases(page.unused("GF").of(z), function, sp.Lt(z, 1)),
        )
    with suppress(NoClosedFormError):
        page.say("Hence", show=_general(model, page, page.law, law))


def _positive_recurrence(page: Page) -> None:
    """Say why the infinite class is positive recurrent, on each part of the domain where it is."""
    subject = f"the {page.kind}" if page.is_irreducible else "the infinite class"
    for case in page.front.classify().cases:
        if case.recurrence == POSITIVE_RECURRENT:
            when = [] if case.condition is S.true else ["if ", case.condition, ", "]
            reasons = [x for g in case.grounds if not g.series for x in (*parts(g.statement), "; ")]
            words = Sentence(*when, subject, " is positive recurrent: ", *reasons[:-1])
            page.say(*capitalised(words), ".")


@derivation.classify.register
def _classify(model: Countable, page: Page, state: Hashable | None) -> None:
    cases = page.front.classify(state).cases
    legend(page, cases, sp.Symbol("j"))
    if state is None and not is_network(model):
        state = model.levels.layout.label(*representative(model, None))
    subject = [f"the {page.kind}"] if state is None else ["state ", Label(state)]
    for case in cases:
        page.given = case.condition
        if case.condition is not S.true:
            page.say("Suppose that ", formula(case.condition), ".")
        for statement, series in case.grounds:
            if series is None:
                page.say(*capitalised(statement), ".")
            else:
                page.say(*capitalised(statement), ":", show=[series])
        page.conclude(subject, case)
    page.given = S.true


@derivation.period.register
def _period(model: Countable, page: Page, state: Hashable | None) -> None:
    page.say(
        "The period is the greatest common divisor of the lengths of the paths from a state back "
        f"to itself. Here it is {page.front.period(state)}."
    )


@derivation.first_steps.register
def _first_steps(
    model: Countable, page: Page, passage: Passage, name: Math, values: StateMap, reward: Expr
) -> None:
    stops = [*passage.target, *passage.avoid]

    def unknown(point: Any) -> Math:
        return name.at(model.state(point), value=values[model.state(point)])

    def build(point: Any, region: Region) -> Relation | None:
        return None if point in (*stops, *absorbing) else first_step(model, point, reward, region)

    if stops:
        page.say(
            "Where the path stops, the values are known:",
            show=[equal(unknown(p), unknown(p).value) for p in stops],
        )
    trapped = (model.levels.layout.point(*trap[0]) for trap in shape(model).traps if len(trap) == 1)
    if absorbing := [point for point in trapped if point not in stops]:
        page.say(
            "From an absorbing state the target is never reached:",
            show=[equal(unknown(p), unknown(p).value) for p in absorbing],
        )
    top = (
        max((model.levels.layout.node(p, model.domain) or (0, 0))[0] for p in stops) if stops else 0
    )
    rows = _equations(page, _states(model, page, passage.region, top), build, unknown)
    step = "step" if model.discrete else "jump"
    page.say(f"Condition on the first {step}.", " For example," if rows else "", show=rows)
    _route(model, page, _FIRST_STEP_ROUTES)
    page.say(minimality(reward), show=_general(model, page, name, values))


@derivation.at_time.register
def _at_time(
    model: Countable, page: Page, time: Expr, start: Start, end: Any, region: Region
) -> None:
    begin = {model.state(point): weight for point, weight in start.weights.items()}
    by_finite_model(page, time, begin, None if end is None else model.state(end))
