"""Hitting and time-dependent laws of a birth-death model, worked by hand."""

from collections.abc import Callable
from functools import partial
from itertools import pairwise

import sympy as sp
from sympy import Expr, S
from sympy.logic.boolalg import Boolean

from exactmarkov.algebra.printing import latex, text
from exactmarkov.algebra.regions.conditions import assuming, describe, where
from exactmarkov.algebra.regions.region import Case, Region
from exactmarkov.document.equations import (
    Equation,
    Math,
    equal,
    formula,
    minus,
    plus,
    remark,
    scaled,
    times,
)
from exactmarkov.errors import NoClosedFormError
from exactmarkov.model.birth_death import BirthDeath
from exactmarkov.model.description import Start
from exactmarkov.results.entries import Indexed
from exactmarkov.results.mapping import StateMap
from exactmarkov.solve.birth_death.line import blocks
from exactmarkov.solve.questions.hitting import Passage
from exactmarkov.solve.relations import Relation, arrivals, first_step
from exactmarkov.teach.explain import derivation
from exactmarkov.teach.explain.derivation import Page
from exactmarkov.teach.explain.line import supposing
from exactmarkov.teach.explain.longrun import by_finite_model
from exactmarkov.teach.explain.passage import minimality
from exactmarkov.teach.explain.series import by_state

#: An equation, the condition under which it is claimed, and the words that say so.
_Row = tuple[Relation, Boolean, Math | None]


def _everywhere(
    model: BirthDeath, page: Page, region: Region, build: Callable[[Expr, Region], Relation | None]
) -> list[_Row]:
    """Return the equation of each state that stands apart, and of each range."""
    j, usual = page.index(), describe(supposing(model, page), within=model.domain)
    base = assuming(region, usual) or region
    indexed = base.between(j, model.lowest, model.capacity) or base
    cases = indexed.cases(lambda part: build(part.reduce(j), part))
    rows: list[_Row] = []
    for relation in {repr(found): found for _, found in cases if found is not None}.values():
        condition = where(indexed, [Case(part, found == relation) for part, found in cases])
        words = "for"
        if relation.place != j:
            there = condition.subs(j, relation.place)
            condition, words = where(base, base.cases(partial(_holds, there))), "if"
        note = None if condition is S.true else remark(words, condition)
        rows.append((relation, usual & condition & (relation.place <= model.capacity), note))
    return rows


def _holds(condition: Boolean, region: Region) -> bool:
    return region.decide(condition)


@derivation.first_steps.register
def _first_steps(
    model: BirthDeath,
    page: Page,
    passage: Passage,
    name: Math,
    values: StateMap,
    reward: Expr,
) -> None:
    j = page.index()
    general, stops = values[j], [*passage.target, *passage.avoid]

    def unknown(k: Expr) -> Math:
        return name.at(k, value=general.subs(j, k))

    def build(k: Expr, region: Region) -> Relation | None:
        if any(region.vanishes(k - stop) for stop in stops):
            return None
        if not model.moves(k, region):
            return Relation(k, S.One, S.Zero if reward == 0 else S.Infinity, [])
        return first_step(model, k, reward, region)

    def written(rows: list[_Row]) -> list[Equation]:
        return [page.equation(r, unknown, condition=when, note=note) for r, when, note in rows]

    if stops:
        page.say(
            "Where the path stops, the values are known:",
            show=[equal(name.at(k, value=values[k]), values[k]) for k in stops],
        )
    found = _everywhere(model, page, passage.region, build)
    if absorbing := [row for row in found if not row[0].terms]:
        page.say("From an absorbing state the target is never reached:", show=written(absorbing))
    if moving := [row for row in found if row[0].terms]:
        step = "step" if model.discrete else "jump"
        page.say(f"Condition on the first {step}:", show=written(moving))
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
    rows = by_state(page, name, general, j, model.lowest, model.capacity)
    summing = "Summing the differences leaves the first of them unknown"
    if stops and _always_stops(model):
        fixed = f"{summing}, and the boundary fixes that:"
        page.say(
            fixed if differences else "These equations are solved one after another:", show=rows
        )
    else:
        page.say(f"{summing}. " if differences else "", minimality(reward), show=rows)


def _always_stops(model: BirthDeath) -> bool:
    """Say whether every path meets any given state, or else an absorbing one."""

    def is_plain(region: Region) -> bool:
        found = blocks(model, region)
        return len(found) == 1 or all(b.first == b.last for b in found if b.closed)

    return model.capacity is not S.Infinity and all(x for _, x in model.domain.cases(is_plain))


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
    j = page.index()
    t = time if time.is_Symbol else page.symbol("nm" if model.discrete else "ts")
    if not _has_formula(page, t, begin):
        by_finite_model(page, time, begin, end)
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
    for relation, condition, note in _everywhere(model, page, region, build):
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
    page.say(
        "At the start every probability is 0, but for",
        show=[equal(page.law.at(k).of(0, weight), weight) for k, weight in begin.items()],
    )
    z = page.symbol(x for x in "zsu" if x != t.name)
    variables = Math(f"{text(z)}, {text(t)}", f"{latex(z)}, {latex(t)}")
    generating = page.unused("GF").of(variables)
    solved = (
        "a recursion, with the solution"
        if model.discrete
        else (
            "a first-order partial differential equation, since the rates are linear in the "
            "state. Its solution with this start is"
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
    if end is None and time != t:
        later = page.front.distribution(time, begin)[j]
        page.say("In particular,", show=page.cases(page.law.at(j).of(time), later))
    elif end is not None:
        page.say(
            "In particular,",
            show=page.cases(page.law.at(end).of(time), page.front.probability(begin, end, time)),
        )


def _has_formula(page: Page, t: Expr, begin: dict[object, Expr]) -> bool:
    try:
        return isinstance(page.front.distribution(t, begin).entries, Indexed)
    except NoClosedFormError:
        return False
