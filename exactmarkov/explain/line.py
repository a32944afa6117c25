"""The steady state, the classification and the period of a birth-death model, worked by hand."""

from collections.abc import Hashable
from functools import partial

import sympy as sp
from sympy import S

from exactmarkov.algebra.conditions import describe
from exactmarkov.algebra.region import Region
from exactmarkov.algebra.textbook import tidy
from exactmarkov.birthdeath.line import blocks
from exactmarkov.birthdeath.structure import members
from exactmarkov.explain import derivation
from exactmarkov.explain.derivation import Page
from exactmarkov.explain.notation import Math, equal, formula, letter, over, span, summed, times
from exactmarkov.explain.series import by_state, work
from exactmarkov.explain.shared import steady_state
from exactmarkov.model.birth_death import BirthDeath
from exactmarkov.render.document import Label
from exactmarkov.results.classification import POSITIVE_RECURRENT, ClassificationCase
from exactmarkov.results.entries import Entries
from exactmarkov.results.series import Series
from exactmarkov.series.terms import along, at


def general_case(model: BirthDeath) -> Region:
    """Return the part of the domain on which the rates have their most general form."""
    cases = model.domain.cases(
        lambda region: (blocks(model, region), model.rates(region).outflow(region))
    )
    return min(cases, key=lambda case: (len(case.region.solved), -len(case.value[1].pieces))).region


def _masses(model: BirthDeath, page: Page, unknown: Math, first_value: sp.Expr) -> sp.Expr:
    """Write the cut equations and their product; return the first state of the closed class."""
    measure, j, region = page.front.invariant_measure(), page.index(), general_case(model)
    block = next(block for block in blocks(model, region) if block.closed)
    up, down = model.rates(region)
    edges = up.between(block.first, block.last - 1, region).combine(
        down.shifted(1), sp.Tuple, region
    )
    rows, usual = [], describe(region, within=model.domain)
    for first, last, pairs in edges.pieces:
        for r, pair in enumerate(pairs):
            k = first if first == last else j
            condition, note = (S.true, None) if first == last else span(j, first, last)
            if len(pairs) > 1:
                condition, note = (
                    condition & sp.Eq(sp.Mod(j, len(pairs)), r),
                    _congruent(note, j, r, len(pairs)),
                )
            rate_up, rate_down = (
                at(tidy(at(rate, first) if first == last else rate, along(region)), k)
                for rate in pair
            )
            here, there = (
                unknown.at(x, value=measure[j].subs(j, x) * first_value) for x in (k, k + 1)
            )
            rows.append(
                equal(
                    times(rate_up, here),
                    times(rate_down, there),
                    condition=condition & usual,
                    note=note,
                )
            )
    if len(blocks(model, region)) > 1:
        page.say(
            "The only closed class is ",
            Label(members(block)),
            ", and the other states are transient.",
        )
    page.say(
        f"The {page.kind} moves only between neighbours, so the flows across the cut between ",
        formula(j),
        " and ",
        formula(j + 1),
        " balance:",
        show=rows,
    )
    start = unknown.at(block.first, value=first_value)
    if measure[j].is_Piecewise and any(c.free_symbols - {j} for _, c in measure[j].args):
        page.say(
            "Multiplying the ratios gives ",
            times(unknown.at(j), S.One),
            " as ",
            times(letter("w").at(j), start),
            ", where",
            show=by_state(page, letter("w"), measure[j], j, block.first, block.last),
        )
    else:
        page.say(
            "Multiplying the ratios from the first state on gives",
            show=by_state(page, unknown, measure[j], j, block.first, block.last, start),
        )
    return block.first


def _congruent(note: Math | None, j: sp.Symbol, remainder: int, period: int) -> Math:
    index, head = formula(j), note or Math("", "")
    return Math(
        f"{head.text}, {index.text} ≡ {remainder} (mod {period})",
        rf"{head.latex},\ {index.latex} \equiv {remainder} \pmod{{{period}}}",
    )


def _same(entries: Entries) -> Entries:
    return entries


@derivation.stationary.register
def _stationary(model: BirthDeath, page: Page) -> None:
    if (law := steady_state(page)) is None:
        return
    j, region = page.index(), general_case(model)
    block = next(block for block in blocks(model, region) if block.closed)
    if block.first == block.last:
        page.say(
            "State ",
            formula(block.first),
            " is absorbing and every other state is transient, so",
            show=[equal(page.law.at(block.first, value=law[block.first]), 1)],
        )
        return
    page.given = law.condition
    first = _masses(model, page, page.law, law[block.first])
    measure = page.front.invariant_measure()
    total = Series("Σ w_j", r"\sum_j w_j", partial(_same, measure.entries), model.domain)
    if block.infinite:
        work(
            page,
            [
                "Call these multiples ",
                letter("w").at(j),
                ". The probabilities can sum to 1 only if this series converges:",
            ],
            total,
            j,
        )
    if not model.discrete and block.infinite:
        if (
            sp.simplify_logic(total.converges) != sp.simplify_logic(law.condition)
            and page.front.classify().where(irregular=True) is not S.false
        ):
            page.say(
                "That is not enough: if ",
                formula(page.front.classify().where(irregular=True)),
                ", the process is irregular and has no steady state.",
            )
        else:
            page.say(
                "The process is then recurrent, and so regular: the solution is a true steady "
                "state."
            )
    given = (
        ["For ", formula(law.condition), ", normalising"]
        if law.condition is not S.true
        else ["Normalising"]
    )
    normaliser = over(1, summed(letter("w").at(j), j, total.value))
    start = law[first]
    row = [
        equal(page.law.at(first, value=start), normaliser, *([] if start.is_Piecewise else [start]))
    ]
    page.say(
        *given,
        " gives",
        *([] if block.infinite else [", with ", letter("w").at(j), " for these multiples,"]),
        show=row,
    )
    page.say("Hence", show=by_state(page, page.law, law[j], j, model.lowest, model.capacity))
    page.say(
        "In the long run the ",
        f"{page.kind} spends the fraction ",
        page.law.at(j),
        " of its time in state ",
        formula(j),
        ".",
    )


@derivation.classify.register
def _classify(model: BirthDeath, page: Page, state: Hashable | None) -> None:
    verdict, j = page.front.classify(state), page.index(state)
    if any("w_j" in series.name for case in verdict.cases for series in case.evidence):
        up, down, nu = letter("λ").at(j), letter("μ").at(j), letter("ν").at(j)
        product = Math(
            f"w_{j} = λ_0⋯λ_{{{j}−1}}/(μ_1⋯μ_{j})",
            rf"w_{{{j}}} = \frac{{\lambda_0 \cdots \lambda_{{{j}-1}}}}{{\mu_1 \cdots \mu_{{{j}}}}}",
        )
        holding = [] if model.discrete else [", ", nu, " for their sum,"]
        page.say(
            "Write ",
            up,
            " and ",
            down,
            f" for the {'probabilities' if model.discrete else 'rates'} up and down from state ",
            formula(j),
            *holding,
            " and ",
            product,
            ", counting from the first state of the class. The ",
            page.kind,
            " is transient exactly if the series of ",
            over(1, times(up, letter("w").at(j)).worth(S.One)),
            " converges.",
        )
    for case in verdict.cases:
        _case(model, page, case, j)
    page.given = S.true


def _case(model: BirthDeath, page: Page, case: ClassificationCase, j: sp.Symbol) -> None:
    page.given = case.condition
    if case.condition is not S.true:
        page.say("Suppose that ", formula(case.condition), ".")
    for statement, series in case.grounds:
        if series is None:
            page.say(statement[0].upper() + statement[1:] + ".")
            continue
        if "π_j" in series.name and case.embedded_recurrence == POSITIVE_RECURRENT:
            jumps = page.front.embedded()
            law = (
                jumps if case.condition is S.true else jumps.assuming(case.condition)
            ).stationary()
            page.say(
                "The embedded chain has the stationary distribution",
                show=by_state(page, letter("π"), law[j], j, model.lowest, model.capacity),
            )
        lead = next((words for key, words in _LEADS.items() if key in series.name), "Consider")
        work(page, [lead], series, j)
    flags = [
        ", and irregular: it makes infinitely many transitions in a finite time"
    ] * case.irregular
    flags += [
        ", with zero rate: transitions go on for ever, but their number per unit time tends to 0"
    ] * case.zero_rate
    jumps_differ = f" Its embedded chain is {case.embedded_recurrence}." * (
        case.embedded_recurrence != case.recurrence
    )
    page.say("So the ", page.kind, f" is {case.recurrence}", *flags, "." + jumps_differ)


_LEADS = {
    "π_j": "The mean time between transitions is",
    "Σ_{k": "By Reuter's criterion the process explodes exactly if this series converges:",
    "Σ 1/λ": "To run through all the states takes, in the mean, at least",
    "1/(λ": "For recurrence, consider",
    "ν_j": "The embedded chain is positive recurrent exactly if this series converges:",
    "w_j": "The recurrence is positive exactly if this series converges:",
}


@derivation.period.register
def _period(model: BirthDeath, page: Page, state: Hashable | None) -> None:
    if page.front.period(state) == 1:
        page.say(
            "At some state of the class the probabilities up and down sum to less than 1, so "
            "there is a self-loop, a return of length 1. The period is 1."
        )
    else:
        page.say(
            "At every state of the class the probabilities up and down sum to 1, so each step "
            "changes the parity of the state. Every return takes an even number of steps, and a "
            "step up and back takes 2. The period is 2."
        )
