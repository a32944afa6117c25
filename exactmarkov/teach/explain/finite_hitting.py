"""First-step analysis of a finite model, worked by hand."""

from sympy import Expr, S

from exactmarkov.document.equations import Math, equal
from exactmarkov.linear.system import reachable
from exactmarkov.model.finite import Finite
from exactmarkov.results.mapping import StateMap
from exactmarkov.solve.finite.graph import graph
from exactmarkov.solve.questions.hitting import Passage
from exactmarkov.solve.relations import first_step
from exactmarkov.teach.explain import derivation
from exactmarkov.teach.explain.derivation import Page
from exactmarkov.teach.explain.finite_balance import ends
from exactmarkov.teach.explain.substitution import BY_HAND, substitute


@derivation.first_steps.register
def _first_steps(
    model: Finite,
    page: Page,
    passage: Passage,
    name: Math,
    values: StateMap,
    reward: Expr | StateMap,
) -> None:
    def unknown(i: int) -> Math:
        return name.at(model.states[i], value=values[model.states[i]])

    def earned(i: int) -> Expr:
        return reward[model.states[i]] if isinstance(reward, StateMap) else reward

    stops = {*passage.target, *passage.avoid}
    onward = {i: row for i, row in graph(model).successors.items() if i not in stops}
    relevant = sorted(
        range(len(model.states)) if passage.start is None else reachable(onward, passage.start)
    )
    possible = graph(model).leading_to(passage.target, passage.avoid)
    hopeless = [
        i
        for i in relevant
        if i not in stops and (i not in possible or unknown(i).value is S.Infinity)
    ]
    inner = [i for i in relevant if i not in stops and i not in set(hopeless)]
    if boundary := [i for i in relevant if i in stops]:
        page.say(
            "Where the path stops, the values are known:",
            show=[equal(unknown(i), unknown(i).value) for i in ends(boundary)],
        )
    if hopeless:
        never = "cannot be reached first" if passage.avoid else "cannot be reached"
        fate = "can be missed" if unknown(hopeless[0]).value is S.Infinity else never
        page.say(
            "From ",
            *page.listed(hopeless),
            f" the target {fate}, so",
            show=[equal(unknown(i), unknown(i).value) for i in ends(hopeless)],
        )
    if not inner:
        return
    relations = [first_step(model, i, earned(i), passage.region) for i in ends(inner)]
    step = "step" if model.discrete else "jump, which goes to each state in proportion to its rate"
    cost = (
        ""
        if reward == 0 or isinstance(reward, StateMap)
        else "; the step itself counts 1"
        if model.discrete
        else ", after a mean time of one over the total rate"
    )
    page.say(
        f"Condition on the first {step}{cost}:", show=[page.equation(r, unknown) for r in relations]
    )
    if len(inner) > BY_HAND:
        shown = inner if passage.start is None else [i for i in passage.start if i in inner]
        page.say(
            "Every path leaves these states, so the linear system has one solution:",
            show=[equal(unknown(i), unknown(i).value) for i in ends(shown)],
        )
        return
    known = set(relevant) - set(inner)
    closed = [
        r._replace(
            constant=r.constant + sum(c * unknown(j).value for c, j in r.terms if j in known),
            terms=[(c, j) for c, j in r.terms if j not in known],
        )
        for r in relations
    ]
    if len(closed) > 1 and closed != relations:
        page.say("With the known values put in,", show=[page.equation(r, unknown) for r in closed])
    substitute(page, closed, unknown, passage.region)
