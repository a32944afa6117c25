"""Hitting and time-dependent laws of a birth-death model, worked by hand."""

from collections.abc import Callable
from functools import partial

import sympy as sp
from sympy import Expr, S
from sympy.logic.boolalg import Boolean

from exactmarkov.algebra.printing import latex, text
from exactmarkov.algebra.regions.conditions import assuming, describe, where
from exactmarkov.algebra.regions.region import Case, Region
from exactmarkov.document.equations import (
    Math,
    equal,
    formula,
    plus,
    remark,
    scaled,
)
from exactmarkov.errors import NoClosedFormError
from exactmarkov.model.birth_death import BirthDeath
from exactmarkov.model.description import Start
from exactmarkov.results.entries import Indexed
from exactmarkov.solve.relations import Relation, arrivals
from exactmarkov.teach.explain import derivation
from exactmarkov.teach.explain.derivation import Page
from exactmarkov.teach.explain.line import supposing
from exactmarkov.teach.explain.longrun import by_finite_model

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
