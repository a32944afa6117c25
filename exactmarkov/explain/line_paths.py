"""Hitting and time-dependent laws of a birth-death model, worked by hand."""

from collections.abc import Callable, Iterator
from itertools import pairwise

import sympy as sp
from sympy import Expr, S
from sympy.logic.boolalg import Boolean

from exactmarkov.algebra.conditions import describe
from exactmarkov.algebra.region import Region
from exactmarkov.errors import NoClosedFormError
from exactmarkov.explain import derivation
from exactmarkov.explain.derivation import Page
from exactmarkov.explain.line import general_case
from exactmarkov.explain.notation import Math, equal, formula, minus, plus, remark, scaled, times
from exactmarkov.explain.series import by_state
from exactmarkov.model.birth_death import BirthDeath
from exactmarkov.model.description import Start
from exactmarkov.questions import Passage
from exactmarkov.relations import Relation, arrivals, first_step
from exactmarkov.results.entries import Indexed
from exactmarkov.results.mapping import StateMap


def _everywhere(
    model: BirthDeath,
    region: Region,
    j: sp.Symbol,
    build: Callable[[Expr, Region], Relation | None],
) -> Iterator[tuple[Relation, Boolean, Math | None]]:
    """Yield the equation of each state that stands apart, and of each range, with its condition."""
    usual = describe(general_case(model), within=model.domain)
    base = region.meet_all(general_case(model).facts) or region
    indexed = base.between(j, model.lowest, model.capacity) or base
    seen = set()
    for part, relation in indexed.cases(lambda r: build(r.reduce(j), r)):
        condition = describe(part, within=indexed)
        if (
            relation is not None
            and part.solved.keys() - base.solved.keys() <= {j}
            and repr(relation) not in seen
        ):
            seen.add(repr(relation))
            shown = sp.And(*(c for c in sp.And.make_args(condition) if c.has(j)))
            fixed = j in part.solved
            yield (
                relation,
                usual & (condition.subs(j, part.solved[j]) if fixed else condition),
                None if fixed or shown is S.true else remark("for", shown),
            )


@derivation.first_steps.register
def _first_steps(
    model: BirthDeath,
    page: Page,
    passage: Passage,
    name: Math,
    values: StateMap,
    reward: Expr | StateMap,
) -> None:
    j = page.index(*passage.region.symbols)
    general, stops = values[j], [*passage.target, *passage.avoid]

    def unknown(k: Expr) -> Math:
        return name.at(k, value=general.subs(j, k))

    def build(k: Expr, region: Region) -> Relation | None:
        if any(region.vanishes(k - stop) for stop in stops) or not model.moves(k, region):
            return None
        return first_step(
            model, k, region.resolve(reward[k]) if isinstance(reward, StateMap) else reward, region
        )

    page.say(
        "Where the path stops, the values are known:",
        show=[equal(name.at(k, value=values[k]), values[k]) for k in stops],
    )
    found = list(_everywhere(model, passage.region, j, build))
    rows = [
        page.equation(relation, unknown, condition=condition, note=note)
        for relation, condition, note in found
    ]
    page.say(f"Condition on the first {'step' if model.discrete else 'jump'}:", show=rows)
    finite = _finite(general)
    differences = []
    for relation, condition, note in found:
        k, weights = relation.place, {other - relation.place: c for c, other in relation.terms}
        if k == j and {-1, 1} <= weights.keys() and finite is not S.false:
            lower, upper = (minus(unknown(b), unknown(a)) for a, b in pairwise([k - 1, k, k + 1]))
            right = plus(
                [
                    times(weights[-1], lower),
                    *([-relation.constant] if relation.constant != 0 else []),
                ]
            )
            differences.append(
                equal(
                    times(weights[1], upper),
                    right,
                    condition=condition & finite.subs(j, j + 1) & finite,
                    note=note,
                )
            )
    if differences:
        page.say(
            "Where the values are finite, this is a recursion for the differences:",
            show=differences,
        )
    how = (
        "Summing the differences leaves one constant"
        if differences
        else "These equations are solved one after another"
    )
    if model.capacity is S.Infinity:
        page.say(
            f"{how}. On infinitely many states the equations can have several solutions, and the "
            "true values are the smallest non-negative one:",
            show=by_state(page, name, general, j, model.lowest, model.capacity),
        )
    else:
        page.say(
            how + (", which the boundary fixes:" if differences else ":"),
            show=by_state(page, name, general, j, model.lowest, model.capacity),
        )


def _finite(value: Expr) -> Boolean:
    if not value.is_Piecewise:
        return S.false if value.is_infinite else S.true
    return (
        sp.Or(
            *(when for branch, when in value.args if not branch.is_infinite and when is not S.true)
        )
        if value.has(S.Infinity) and value.args[-1][0].is_infinite
        else S.true
    )


@derivation.at_time.register
def _at_time(
    model: BirthDeath, page: Page, time: Expr, start: Start | None, end: Expr | None, region: Region
) -> None:
    begin = {model.state(k): weight for k, weight in (start.weights if start else {}).items()}
    j = page.index(*region.symbols)
    t = time if time.is_Symbol else sp.Symbol(page.unused("nm" if model.discrete else "ts").text)
    if end is not None and not _has_formula(page, t, begin):
        page.say(
            "Only finitely many states bear on this probability, so it is an entry of the "
            "transition matrix of the finite model on them:",
            show=page.cases(page.law.at(end).of(time), page.front.probability(begin, end, time)),
        )
        return
    if not _has_formula(page, t, begin):
        law = page.front.distribution(time, begin)
        page.say(
            "Only finitely many states can be reached, so the finite model on them gives",
            show=[equal(page.law.at(k).of(time, p), p) for k, p in law.items() if p != 0],
        )
        return
    law = page.front.distribution(t, begin)
    general = law[j]

    def unknown(k: Expr) -> Math:
        return page.law.at(k).of(t, general.subs(j, k))

    def build(k: Expr, part: Region) -> Relation:
        outflow = sp.Add(*model.moves(k, part).values())
        terms = [(w, source) for source, w in arrivals(model, k, part).items()]
        return Relation(
            k,
            S.One,
            S.Zero,
            [
                *terms,
                *([(int(model.discrete) - outflow, k)] if outflow != int(model.discrete) else []),
            ],
        )

    rows = []
    for relation, condition, note in _everywhere(model, region, j, build):
        k, now = relation.place, general.subs(j, relation.place)
        name = page.law.at(k)
        left = (
            name.of(t + 1, now.subs(t, t + 1))
            if model.discrete
            else Math(name.text + "′", f"{{{name.latex}}}'").of(t, sp.Derivative(now, t))
        )
        rows.append(
            equal(
                left,
                plus(scaled(c, unknown(other)) for c, other in relation.terms),
                condition=condition,
                note=note,
            )
        )
    page.say("The forward equations are", show=rows)
    z = sp.Symbol(page.unused("zsu").text)
    generating = Math(f"G({z}, {t})", f"G({z}, {t})")
    solved = (
        "a recursion, with the solution"
        if model.discrete
        else (
            "a first-order partial differential equation, since the rates are linear in the "
            "state. Its solution with the given start is"
        )
    )
    page.say(
        "For the generating function ",
        generating,
        f" of the state they become {solved}",
        show=page.cases(generating, law.pgf(z)),
    )
    page.say(
        "The coefficient of ", formula(z**j), " is", show=page.cases(page.law.at(j).of(t), general)
    )
    if end is not None and (end.is_number or time != t):
        page.say(
            "In particular,",
            show=page.cases(page.law.at(end).of(time), page.front.probability(begin, end, time)),
        )


def _has_formula(page: Page, t: Expr, begin: dict[object, Expr]) -> bool:
    try:
        return isinstance(page.front.distribution(t, begin).entries, Indexed)
    except NoClosedFormError:
        return False
