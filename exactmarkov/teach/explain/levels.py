"""Derivations for countable rules: the equations, the structure that solves them, the result."""

from typing import Any

from sympy import Expr

from exactmarkov.algebra.regions.region import Region
from exactmarkov.document.equations import Math, equal
from exactmarkov.model.countable import Countable
from exactmarkov.model.description import Start
from exactmarkov.results.mapping import StateMap
from exactmarkov.solve.levels.examples import examples, general_states, method_of
from exactmarkov.solve.levels.homogeneous import Homogeneous
from exactmarkov.solve.levels.methods import shape
from exactmarkov.solve.levels.one_way import Climbing, CountingDown
from exactmarkov.solve.questions.hitting import Passage
from exactmarkov.solve.relations import Relation, first_step
from exactmarkov.teach.explain import derivation
from exactmarkov.teach.explain.balance import CONSTANT, ROOTS, ROUTES, example_rows, value_rows
from exactmarkov.teach.explain.derivation import Page
from exactmarkov.teach.explain.longrun import by_finite_model
from exactmarkov.teach.explain.passage import minimality

_FIRST_STEP_ROUTES: dict[type, str] = {
    Homogeneous: f"{CONSTANT}So there, up to a particular one, a solution {ROOTS}",
    Climbing: (
        "From a high state the only way up is to the next, so each equation there ties one value "
        "to the next."
    ),
    CountingDown: ROUTES[CountingDown],
}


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
    rows = example_rows(page, examples(model, passage.region, build, top), unknown)
    step = "step" if model.discrete else "jump"
    page.say(f"Condition on the first {step}.", " For example," if rows else "", show=rows)
    if route := _FIRST_STEP_ROUTES.get(method_of(model) or object):
        page.say(route)
    page.say(minimality(reward), show=value_rows(page, name, values, general_states(model)))


@derivation.at_time.register
def _at_time(
    model: Countable, page: Page, time: Expr, start: Start, end: Any, region: Region
) -> None:
    begin = {model.state(point): weight for point, weight in start.weights.items()}
    by_finite_model(page, time, begin, None if end is None else model.state(end))
