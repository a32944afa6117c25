"""Questions about the path: conditioning, the Markov property, first steps and limits."""

from __future__ import annotations

from collections.abc import Sequence

from sympy import Expr, S

from exactmarkov.document.equations import (
    Equation,
    Math,
    equal,
    formula,
    plus,
    scaled,
)
from exactmarkov.model.paths.sentence import Mean
from exactmarkov.solve.paths import reasons as why
from exactmarkov.solve.paths.conditioning import from_plain
from exactmarkov.teach.explain.page import Page, write
from exactmarkov.teach.explain.path_notation import PathNotation, as_atom, filled

_ROUTES = {
    why.Route.SETTLED: "Only late times matter, so the path may start from the limit of its law:",
    why.Route.AVERAGE: "An average over a long time is the mean under the long-run share of time:",
    why.Route.PERSISTENT: (
        "Each mean is a polynomial in the time, but for parts that fade exponentially. "
        "Without those,"
    ),
    why.Route.MOMENTS: (
        "All but a constant part of their solution fades exponentially. So each mean has a finite "
        "limit, at which the equations are at rest:"
    ),
    why.Route.EXACT: "In the limit,",
    None: "In the limit,",
}


def _notation(page: Page) -> PathNotation:
    return PathNotation(page.model, page.symbol("kmj" if page.model.discrete else "suv"))


def _result(page: Page, left: Math, steps: Sequence[Math], value: Expr) -> list[Equation]:
    """Write a chain of equations that ends in a value; one with cases gets a row for each."""
    if value.is_Piecewise:
        return [*([equal(left.worth(value), *steps)] if steps else []), *page.cases(left, value)]
    return [equal(left.worth(value), *steps, value)]


def _unknown(page: Page, rest: why.Rest) -> Math:
    if rest.place is None:
        return formula(rest.value)
    return _notation(page).mean(Mean((rest.term,), S.One, {rest.place: S.One}), rest.value)


def _sum(page: Page, rests: Sequence[why.Rest], as_numbers: bool = False) -> Math:
    return plus(
        scaled(x.weight, formula(x.value) if as_numbers else _unknown(page, x)) for x in rests
    )


@write.register
def _stated(reason: why.Stated, page: Page) -> None:
    page.say("That is,", show=_result(page, _notation(page).mean(reason.mean), [], reason.value))


@write.register
def _solved(reason: why.Solved, page: Page) -> None:
    rows = _result(page, _notation(page).mean(reason.mean), [], reason.value)
    page.say("With their values at the start, these equations give", show=rows)


@write.register
def _in_pieces(reason: why.InPieces, page: Page) -> None:
    page.say(
        "Cut the path at each fixed time, and wherever it meets a set in the question. By the "
        "strong Markov property each piece starts afresh, as a first-step problem or as the law at "
        "a time. Together they give",
        show=_result(page, _notation(page).mean(reason.mean), [], reason.value),
    )


@write.register
def _markov_property(reason: why.MarkovProperty, page: Page) -> None:
    left, rests = _notation(page).mean(reason.mean), reason.rests
    if any(rest.place is not None for rest in rests):
        words = "Split by the state at time ", reason.time, ", from which the path starts afresh:"
        steps = [_sum(page, rests), _sum(page, rests, as_numbers=True)]
    else:
        how = "step by step" if page.model.discrete else "by the forward equations"
        words = (
            f"The state, together with what is left to ask, is again a {page.kind}. Carry "
            f"its law {how} to time ",
            reason.time,
            ", and add up:",
        )
        steps = []
    page.say(*words, show=_result(page, left, steps, reason.value))


@write.register
def _term_steps(reason: why.TermSteps, page: Page) -> None:
    left, step = _notation(page).mean(reason.mean), "step" if page.model.discrete else "jump"
    if reason.equations:
        rows = [equal(_unknown(page, own), _sum(page, right)) for own, right in reason.equations]
        page.say(f"Condition on the first {step}, from each state that can be reached:", show=rows)
        rows = [equal(_unknown(page, own), own.value) for own, _ in reason.equations]
        page.say("The solution is", show=rows)
    elif reason.count:
        page.say(
            f"Conditioning on the first {step} gives {reason.count} linear equations, one for each "
            "state together with what is left to ask there."
        )
    is_shown = len(reason.opening) == 1 and _sum(page, reason.opening).text == left.text
    if not is_shown:
        steps = [_sum(page, reason.opening)] if reason.opening else []
        page.say("From the start,", show=_result(page, left, steps, reason.value))


@write.register
def _by_definition(reason: why.ByDefinition, page: Page) -> None:
    notation, mean = _notation(page), reason.mean

    named = (notation.mean(Mean((x,), S.One, mean.start)) for x, _ in reason.plain)
    *totals, chance = map(as_atom, named)
    right = formula(from_plain(mean, [*totals, S.One if mean.given == 1 else chance]))
    rows = _result(page, notation.mean(mean), [right.worth(reason.value)], reason.value)
    page.say("By definition,", show=rows)


@write.register
def _combined(reason: why.Combined, page: Page) -> None:
    means = {x: as_atom(_notation(page).mean(mean)) for x, mean in reason.means.items()}
    left = formula(reason.formula.xreplace(means))
    if reason.limit is None:
        page.say("Together,", show=_result(page, left, [], reason.value))
        return
    left = filled(
        "lim_{@ → ∞} @", r"\lim_{@ \to \infty} @", formula(reason.limit), left.bracketed()
    )
    page.say(_ROUTES[reason.route], show=_result(page, left, [], reason.value))


@write.register
def _law_of(reason: why.LawOf, page: Page) -> None:
    values = tuple(value for each in reason.asked.components for value in each.values)
    law = _notation(page).mean(Mean(values, reason.asked.given, reason.asked.start), head="law")
    page.say(
        "Each probability and each moment of ",
        law,
        " is a mean along the path. They give",
        show=[reason.law],
    )


@write.register
def _entrances(reason: why.Entrances, page: Page) -> None:
    at = (
        ["can be entered only at ", *page.listed(reason.places)]
        if reason.places
        else ["cannot be entered"]
    )
    page.say(
        "From the start, the set where ", _notation(page).membership(reason.states), " ", *at, "."
    )
