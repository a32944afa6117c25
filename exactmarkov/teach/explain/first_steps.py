"""First-step equations, and how they are solved: by elimination, by differences, or by levels."""

from collections.abc import Callable, Iterable, Sequence
from itertools import pairwise

import sympy as sp
from sympy import Expr, S
from sympy.logic.boolalg import Boolean

from exactmarkov.document.equations import Equation, Math, equal, minus, plus, remark, times
from exactmarkov.model.states import Place
from exactmarkov.results.indexed import Indexed
from exactmarkov.results.mapping import StateMap
from exactmarkov.solve.classes.reasons import INDEX, Example, GeneralCase
from exactmarkov.solve.finite.classes import ends
from exactmarkov.solve.levels.falls import Falling
from exactmarkov.solve.levels.homogeneous import Homogeneous
from exactmarkov.solve.levels.lines import SeparateLines
from exactmarkov.solve.levels.one_way import Climbing, CountingDown
from exactmarkov.solve.levels.skip_free import LongBatches
from exactmarkov.solve.passages.reasons import Differences, Elimination, FirstSteps, SampleSteps
from exactmarkov.solve.relations import first_step
from exactmarkov.solve.sized.examples import Recurrences
from exactmarkov.teach.explain.balance import (
    CONSTANT,
    ROOTS,
    ROUTES,
    example_rows,
    unknowns,
    value_rows,
)
from exactmarkov.teach.explain.page import Page, write
from exactmarkov.teach.explain.series import on_its_range
from exactmarkov.teach.explain.substitution import BY_HAND, substitute

_LETTERS = {"h": "hu", "m": "mkt", "g": "gfv"}  # each with its substitutes
_ROUTES: dict[type | None, str] = {
    Homogeneous: f"{CONSTANT}So there, up to a particular one, a solution {ROOTS}",
    Climbing: (
        "From a high state the only way up is to the next, so each equation there ties one value "
        "to the next."
    ),
    CountingDown: ROUTES[CountingDown],
    Falling: (
        "Subtracting each equation from the next, once both are scaled, removes the sum over the "
        "states below. That leaves a recurrence of the first order for the differences."
    ),
    Recurrences: ROUTES[Recurrences],
    SeparateLines: ROUTES[SeparateLines],
}
_ROUTES[LongBatches] = _ROUTES[Homogeneous]
_Unknown = Callable[[Place], Math]


def named(page: Page, usual: str) -> Math:
    """Return the letter for some values."""
    return page.unused(_LETTERS.get(usual, usual))


def unknowns_of(page: Page, values: StateMap) -> _Unknown:
    """Return the function that writes the unknown of a place, with its value."""
    return unknowns(page, values, named(page, values.name))


def _values(unknown: _Unknown, places: Iterable[Place]) -> list[Equation]:
    return [equal(x, x.value) for x in map(unknown, ends(list(places)))]


def _boundary(page: Page, unknown: _Unknown, stops: Iterable[Place]) -> None:
    if rows := _values(unknown, stops):
        page.say("Where the path stops, the values are known:", show=rows)


@write.register
def _elimination(reason: Elimination, page: Page) -> None:
    unknown, boundary = unknowns_of(page, reason.values), reason.problem.boundary
    _boundary(page, unknown, filter(boundary.__contains__, reason.places))
    free = {i: reason.values[page.model.state(i)] for i in reason.places if i not in boundary}
    inner = [i for i, value in free.items() if value not in (S.Zero, S.Infinity, -S.Infinity)]
    hopeless = sorted(free.keys() - inner)
    if reason.values.name == "v":
        words = {True: "nothing is earned on average", False: "the path may go on earning for ever"}
        for is_zero, verdict in words.items():
            if own := [i for i in hopeless if (free[i] == 0) == is_zero]:
                page.say("From ", *page.listed(own), f" {verdict}, so", show=_values(unknown, own))
    elif hopeless and not boundary and reason.values.name == "m":
        rows = _values(unknown, hopeless)
        page.say("From ", *page.listed(hopeless), " the time goes on for ever, so", show=rows)
    elif hopeless:
        verdict = "cannot be reached first" if S.Zero in boundary.values() else "cannot be reached"
        verdict = "can be missed" if free[hopeless[0]] is S.Infinity else verdict
        rows = _values(unknown, hopeless)
        page.say("From ", *page.listed(hopeless), f" the target {verdict}, so", show=rows)
    if inner:
        _by_hand(reason, page, inner)
    if reason.start is None:
        page.say("In all,", show=_values(unknown, reason.places))


def _by_hand(reason: Elimination, page: Page, inner: list[Place]) -> None:
    """Write the equations of the states that the graph leaves open, and solve them."""
    unknown, reward = unknowns_of(page, reason.values), reason.problem.reward
    relations = [first_step(page.model, i, reward.at(i), reason.region) for i in ends(inner)]
    if page.model.discrete:
        step, cost = "step", "; the step itself counts 1"
    else:
        step = "jump, which goes to each state in proportion to its rate"
        cost = ", after a mean time of one over the total rate"
    rows = [page.equation(relation, unknown) for relation in relations]
    page.say(f"Condition on the first {step}{cost if reward.rest == 1 else ''}:", show=rows)
    if len(inner) > BY_HAND:
        rows = _values(
            unknown, inner if reason.start is None else filter(inner.count, reason.start)
        )
        page.say(
            "Every path leaves these states, so the linear system has one solution:", show=rows
        )
        return
    closed = [
        r._replace(
            constant=r.constant + sum(c * unknown(j).value for c, j in r.terms if j not in inner),
            terms=[(c, j) for c, j in r.terms if j in inner],
        )
        for r in relations
    ]
    if len(closed) > 1 and closed != relations:
        page.say("With the known values put in,", show=[page.equation(r, unknown) for r in closed])
    substitute(page, closed, unknown, reason.region)


def _conditioned(page: Page, equations: Sequence[Example], unknown: _Unknown, lead: str) -> None:
    """Write the equations of the absorbing states, and then those of the others."""
    if absorbing := example_rows(page, [e for e in equations if not e.relation.terms], unknown):
        page.say("From an absorbing state the target is never reached:", show=absorbing)
    rows = example_rows(page, [e for e in equations if e.relation.terms], unknown)
    step = "step" if page.model.discrete else "jump"
    page.say(f"Condition on the first {step}{lead if rows else '.'}", show=rows)


def _minimality(reason: FirstSteps) -> str:
    """Say which solution is meant. The least mean stops the clock at an explosion, a miss."""
    if reason.values.name == "v":  # a total of gains and losses
        return "The true values are the limit of those under a ceiling that recedes:"
    if reason.problem.otherwise == 0:
        return "The true values are the smallest non-negative solution:"
    return (
        "A mean is infinite where the target can be missed, and elsewhere the true values are the "
        "smallest non-negative solution:"
    )


@write.register
def _sample_steps(reason: SampleSteps, page: Page) -> None:
    unknown = unknowns_of(page, reason.values)
    _boundary(page, unknown, reason.problem.boundary)
    _conditioned(page, reason.equations, unknown, ". For example,")
    if reason.method in _ROUTES:
        page.say(_ROUTES[reason.method])
    rows = value_rows(page, named(page, reason.values.name), reason.values, reason.states)
    page.say(_minimality(reason), show=rows)


@write.register
def _differences(reason: Differences, page: Page) -> None:
    j, name, entries = page.index(), named(page, reason.values.name), reason.values.entries
    assert isinstance(entries, Indexed)
    general = entries.get(j)

    def unknown(k: Expr) -> Math:
        return name.at(k, value=general.subs(j, k))

    _boundary(page, unknowns_of(page, reason.values), reason.problem.boundary)
    write(GeneralCase(reason.case), page)
    page.given = reason.case & (j <= entries.formula.last)
    _conditioned(page, reason.equations, unknown, ":")
    summing = ""
    if rows := _recursion(reason.equations, unknown, j, _where_finite(general)):
        page.say("Where the values are finite, this is a recursion for the differences:", show=rows)
        summing = "Summing the differences leaves the first of them unknown"
    page.given = S.true
    if not reason.is_determined:
        words = [summing and f"{summing}. ", _minimality(reason)]
    elif summing:
        words = [f"{summing}, and the boundary fixes that:"]
    else:
        words = ["These equations are solved one after another:"]
    page.say(*words, show=on_its_range(page, name, entries))


def _recursion(
    equations: Sequence[Example], unknown: _Unknown, j: sp.Symbol, finite: Boolean
) -> list[Equation]:
    """Write each general equation that has a step both ways as one between two differences."""
    rows = []
    for (place, _, reward, terms), condition, _ in equations:
        weights = {other - place: weight.xreplace({INDEX: j}) for weight, other in terms}
        if place == INDEX and {-1, 1} <= weights.keys() and finite is not S.false:
            lower, upper = (minus(unknown(b), unknown(a)) for a, b in pairwise([j - 1, j, j + 1]))
            right = times(weights[-1], lower)
            right = right if reward == 0 else plus([right, -reward.xreplace({INDEX: j})])
            when = condition.xreplace({INDEX: j})
            note = None if when is S.true else remark("for", when)
            claimed = when & finite & finite.subs(j, j + 1)
            rows.append(equal(times(weights[1], upper), right, condition=claimed, note=note))
    return rows


def _where_finite(value: Expr) -> Boolean:
    """Return the condition of the finite branches of an answer, where ∞ is always the last."""
    *branches, (last, _) = value.args if value.is_Piecewise else [(value, S.true)]
    if not last.is_infinite:
        return S.true
    return sp.Or(*(when for branch, when in branches if not branch.is_infinite))
