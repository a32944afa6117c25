"""The reasons for a stationary law on infinitely many states, and for a transition rate."""

from collections.abc import Callable, Hashable, Sequence
from contextlib import suppress
from typing import Any, cast

import sympy as sp
from sympy import Expr, S
from sympy.logic.boolalg import Boolean

from exactmarkov.document.blocks import Label
from exactmarkov.document.equations import (
    Equation,
    Math,
    equal,
    formula,
    letter,
    over,
    plus,
    remark,
    span,
    summed,
    times,
)
from exactmarkov.errors import NoClosedFormError
from exactmarkov.model.states import Place
from exactmarkov.results.indexed import Indexed
from exactmarkov.results.mapping import StateMap
from exactmarkov.series.terms import at
from exactmarkov.solve.classes import reasons
from exactmarkov.solve.classes.reasons import INDEX, Example
from exactmarkov.solve.levels.falls import Falling
from exactmarkov.solve.levels.homogeneous import Homogeneous
from exactmarkov.solve.levels.linear_rates import LinearRates
from exactmarkov.solve.levels.lines import SeparateLines
from exactmarkov.solve.levels.one_way import Climbing, CountingDown
from exactmarkov.solve.levels.skip_free import LongBatches, SkipFree
from exactmarkov.solve.relations import Relation
from exactmarkov.solve.sized.examples import Recurrences
from exactmarkov.teach.explain.page import Page, write
from exactmarkov.teach.explain.series import apart, on_its_range, work

ROOTS = (
    "is a combination of powers of the roots of the characteristic polynomial. Those that are too "
    "large are ruled out, and the equations near the boundary fix the coefficients of the rest."
)
CONSTANT = "Far out the coefficients are constant, up to a common factor. "
ROUTES: dict[type, str] = {
    Homogeneous: f"{CONSTANT}So there a solution, times that factor, {ROOTS}",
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
    Falling: (
        "A fall lands below with shares that do not depend on where it starts. So the flow down "
        "through a cut is a multiple of one tail sum, and the equations of the cuts multiply out "
        "to a product."
    ),
    SeparateLines: (
        "The jumps have one size and never leave a class, so each class is a birth–death model "
        "in steps of that size."
    ),
    Recurrences: (
        "Between the states at which the rules change, the equations are linear recurrences. "
        "Those states' own equations fix the constants of their general solutions."
    ),
    LinearRates: (
        "The rates are linear in the state, so the equations are a first-order differential "
        "equation for the generating function."
    ),
}
ROUTES[LongBatches] = ROUTES[SkipFree]


def _lettered(page: Page, item: Any) -> Any:
    """Put the page's letter for the general state in a formula, a place or a state."""
    if isinstance(item, tuple):
        return tuple(_lettered(page, entry) for entry in item)
    return item.xreplace({INDEX: page.index()}) if isinstance(item, sp.Basic) else item


def unknowns(page: Page, values: StateMap, name: Math | None = None) -> Callable[[Place], Math]:
    """Return the function that writes the value at a place, by default as a probability."""
    written, state = name or page.law, page.model.state
    return lambda place: written.at(state(place), value=values.entries.get(state(place)))


def example_rows(
    page: Page, examples: Sequence[Example], unknown: Callable[[Place], Math]
) -> list[Equation]:
    """Write some defining equations, each with the range on which it holds."""
    rows = []
    for relation, condition, case in examples:
        place, factor, constant, terms = _lettered(page, (*relation[:3], tuple(relation.terms)))
        when = _lettered(page, condition)
        note = None if when is S.true else remark("for", when)
        lettered = Relation(place, factor, constant, terms)
        rows.append(page.equation(lettered, unknown, condition=when & case, note=note))
    return rows


def value_rows(
    page: Page, name: Math, values: StateMap, states: Sequence[Hashable]
) -> list[Equation]:
    """Write the values at some states, of which some may be general."""
    lettered = (_lettered(page, state) for state in states)
    return [row for s in lettered for row in page.cases(name.at(s), values.entries.get(s))]


@write.register
def _general_case(reason: reasons.GeneralCase, page: Page) -> None:
    if reason.condition is not S.true:
        case = formula(reason.condition)
        page.say("The equations are written for ", case, "; the result covers all cases.")


@write.register
def _no_steady_state(reason: reasons.NoSteadyState, page: Page) -> None:
    page.say(
        f"A stationary distribution needs a positive recurrent class, so this {page.kind} has none."
    )


@write.register
def _several_laws(reason: reasons.SeveralLaws, page: Page) -> None:
    page.say(
        "There are several positive recurrent classes. Each has a stationary distribution of "
        "its own, and every mixture of them is stationary too."
    )
    for number, law in enumerate(reason.laws):
        page.say("Another is" if number else "One is", show=[law])


@write.register
def _only_class(reason: reasons.OnlyClass, page: Page) -> None:
    members = Label(reason.members)
    if reason.is_only_closed:
        page.say("The only closed class is ", members, ", and the other states are transient.")
        return
    when = ["No"] if reason.condition is S.true else ["If ", formula(reason.condition), ", no"]
    rest = " other class is, so every other state has the stationary probability 0."
    page.say(
        "The class ", members, " is finite and closed, and so positive recurrent. ", *when, rest
    )


@write.register
def _cuts(reason: reasons.Cuts, page: Page) -> None:
    page.given = reason.law.condition
    j, rows = page.index(), []
    term = reason.law.entries.get(j)
    for first, last, pairs in reason.edges.pieces:
        for remainder, weights in enumerate(pairs):
            k = first if first == last else j
            condition, note = _range(j, first, last, remainder, len(pairs))
            flows = (
                times(at(weight, k), page.law.at(state, value=term.subs(j, state)))
                for weight, state in zip(weights, (k, k + 1), strict=True)
            )
            rows.append(equal(*flows, condition=condition & reason.condition, note=note))
    lead = f"The {page.kind} moves only between neighbours, so the flows across the cut between "
    page.say(lead, formula(j), " and ", formula(j + 1), " balance:", show=rows)


def _range(
    j: sp.Symbol, first: Expr, last: Expr, remainder: int, period: int
) -> tuple[Boolean, Math | None]:
    """Return the condition that j is in a range and has a remainder, and the note that says so."""
    if first == last:
        return S.true, None
    condition, note = span(j, first, last)
    if period == 1:
        return condition, note
    return condition & sp.Eq(sp.Mod(j, period), remainder), Math(
        f"{note.text}, {formula(j).text} ≡ {remainder} (mod {period})",
        rf"{note.latex},\ {formula(j).latex} \equiv {remainder} \pmod{{{period}}}",
    )


@write.register
def _multiples(reason: reasons.Multiples, page: Page) -> None:
    j, condition = page.index(), reason.law.condition
    w, first = letter("w").at(j), reason.weights.formula.first
    is_infinite = reason.weights.count is S.Infinity
    start = page.law.at(first, value=reason.law.entries.get(first))
    _products(page, reason.weights, start)
    if is_infinite:
        criterion = ". The probabilities can sum to 1 only if this series converges:"
        work(page, reason.total, "Call these multiples ", w, criterion)
    if reason.irregular is not S.false:
        verdict = ", the process is irregular and has no steady state."
        page.say("That is not enough: if ", formula(reason.irregular), verdict)
    elif is_infinite and not page.model.discrete:
        page.say(
            "The process is then recurrent, and so regular: the solution is a true steady state."
        )
    words: list[object] = ["Normalising gives"]
    if condition is not S.true:
        words = ["For ", formula(condition), ", normalising gives"]
    if not is_infinite:
        words += [", with ", w, " for these multiples,"]
    sides = [start, over(1, summed(w, j, reason.total.value))]
    if not start.value.is_Piecewise:
        sides.append(start.value)
    page.say(*words, show=[equal(*sides)])


def _products(page: Page, weights: Indexed, start: Math) -> None:
    """Write each probability as a multiple of the first."""
    j, last = page.index(), weights.formula.last
    special, general, first = apart(weights, j)
    if general.is_Piecewise:
        rows = on_its_range(page, letter("w"), weights)
        multiple = times(letter("w").at(j), start)
        lead = "Multiplying the ratios gives "
        page.say(lead, page.law.at(j), " as ", multiple, ", where", show=rows)
        return
    if first == last:
        special[first] = general.subs(j, first)
    special.pop(weights.formula.first, None)
    rows = [
        equal(page.law.at(k, value=w * start.value), times(w, start)) for k, w in special.items()
    ]
    if first != last:
        condition, note = span(j, first, last)
        left = page.law.at(j, value=general * start.value)
        rows.append(equal(left, times(general, start), condition=condition, note=note))
    page.say("Multiplying the ratios from the first state on gives", show=rows)


@write.register
def _law_on_a_line(reason: reasons.LawOnALine, page: Page) -> None:
    page.given = reason.law.condition
    j = page.index()
    page.say("Hence", show=on_its_range(page, page.law, cast(Indexed, reason.law.entries)))
    when = "In the long run" if reason.is_irreducible else "Once it is in that class,"
    lead = f"{when} the {page.kind} spends the fraction "
    page.say(lead, page.law.at(j), " of its time in state ", formula(j), ".")


@write.register
def _balance_examples(reason: reasons.BalanceExamples, page: Page) -> None:
    page.given = reason.law.condition
    rows = example_rows(page, reason.examples, unknowns(page, reason.law))
    rule = "In the steady state the flow out of each state equals the flow in."
    page.say(rule, " For example," if rows else "", show=rows)


@write.register
def _high_levels(reason: reasons.HighLevels, page: Page) -> None:
    page.say(ROUTES[reason.method])


@write.register
def _recurrences(reason: Recurrences, page: Page) -> None:
    differenced = " Subtracting each from the next removes its sum." if reason.has_ranges else ""
    page.say(ROUTES[Recurrences], differenced)


@write.register
def _independence(reason: reasons.Independence, page: Page) -> None:
    page.say(
        "The rules are those of a network with product form: in the steady state the "
        "coordinates are independent, each with the law of a birth–death process."
    )


@write.register
def _law_in_phases(reason: reasons.LawInPhases, page: Page) -> None:
    page.given = reason.law.condition
    z = page.symbol("zsu")
    if reason.on_naturals and not (function := reason.law.pgf(z)).has(sp.Sum):
        rows = page.cases(page.unused("GF").of(z), function, sp.Lt(z, 1))
        page.say("Normalised, the solution has between 0 and 1 the generating function", show=rows)
    with suppress(NoClosedFormError):
        page.say("Hence", show=value_rows(page, page.law, reason.law, reason.states))


@write.register
def _mean_rate(reason: reasons.MeanRate, page: Page) -> None:
    j, rate, law = page.index(), page.unused("Rrc").worth(reason.rate), reason.law
    nu = letter("ν").at(j)
    mean = summed(times(page.law.at(j), nu), j, reason.rate)
    page.given = S.true
    if isinstance(reason.holding, list) and law.condition is S.true:
        row = equal(rate, mean, plus(times(*pair) for pair in reason.holding), reason.rate)
        result = ", so the number of transitions per unit time is"
        page.say("State ", formula(j), " is left at the rate ", nu, result, show=[row])
        return
    if isinstance(reason.holding, Indexed):
        page.say("The holding rates are", show=on_its_range(page, letter("ν"), reason.holding))
    row = equal(rate, mean, reason.steady, condition=law.condition)
    page.say("So in the steady state the number of transitions per unit time is", show=[row])
    if law.condition is not S.true:
        far = "Otherwise the path stays far out, and the rate is that of the states there. "
        page.say(
            far if reason.is_irreducible else "", "In all,", show=page.cases(rate, reason.rate)
        )


@write.register
def _rate_without_law(reason: reasons.RateWithoutLaw, page: Page) -> None:
    words = (
        "The rate of transitions is the same whichever class the path ends in:"
        if reason.has_several
        else "Without a steady state, the rate of transitions is that of the states where the "
        "path stays in the long run:"
    )
    page.say(words, show=page.cases(page.unused("Rrc"), reason.rate))
