"""The steady state, the classification and the period of a birth-death model, worked by hand."""

from collections.abc import Hashable
from functools import partial

import sympy as sp
from sympy import S

from exactmarkov.algebra.regions.conditions import assuming, describe
from exactmarkov.algebra.regions.region import Case, Region
from exactmarkov.algebra.signs import POSITIVE
from exactmarkov.algebra.spelling.textbook import tidy
from exactmarkov.document.blocks import Label
from exactmarkov.document.equations import Math, equal, formula, letter, over, span, summed, times
from exactmarkov.errors import NotUniqueError
from exactmarkov.model.birth_death import BirthDeath
from exactmarkov.results.classification import POSITIVE_RECURRENT, ClassificationCase
from exactmarkov.results.distribution import Distribution, Measure
from exactmarkov.results.entries import Entries
from exactmarkov.results.series import Series
from exactmarkov.series.sequence import Seq
from exactmarkov.series.terms import along, at
from exactmarkov.solve.birth_death.line import Block, blocks
from exactmarkov.solve.birth_death.structure import main_block, members, spanned
from exactmarkov.teach.explain import derivation
from exactmarkov.teach.explain.derivation import Page
from exactmarkov.teach.explain.longrun import capitalised, only_class, steady_state
from exactmarkov.teach.explain.series import apart, by_state, legend, work


def general_case(model: BirthDeath) -> Region:
    """Return the part of the domain on which the rates have their most general form.

    It has the fewest equations, and then the most formulas that can hold for a range of states.
    """

    def rank(case: Case[tuple[list[Block], Seq]]) -> tuple[int, int, int]:
        region, pieces = case.region, case.value[1].pieces
        lengths = (piece.last - piece.first for piece in pieces if piece.last is not S.Infinity)
        ranges = sum(region.meet(length, POSITIVE) is not None for length in lengths)
        return len(region.solved), -ranges, -len(pieces)

    cases = model.domain.cases(
        lambda region: (blocks(model, region), model.rates(region).outflow(region))
    )
    return min(cases, key=rank).region


def supposing(model: BirthDeath, page: Page) -> Region:
    """Return the general case, and say which it is if there are others."""
    region = general_case(model)
    if (usual := describe(region, within=model.domain)) is not S.true:
        page.say("The equations are written for ", formula(usual), "; the result covers all cases.")
    return region


def _cuts(model: BirthDeath, page: Page, block: Block, law: Distribution, region: Region) -> None:
    """Write the balance of the flows across each cut of a class."""
    j = page.index()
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
            here, there = (page.law.at(x, value=law[j].subs(j, x)) for x in (k, k + 1))
            rows.append(
                equal(
                    times(rate_up, here),
                    times(rate_down, there),
                    condition=condition & usual,
                    note=note,
                )
            )
    page.say(
        f"The {page.kind} moves only between neighbours, so the flows across the cut between ",
        formula(j),
        " and ",
        formula(j + 1),
        " balance:",
        show=rows,
    )


def _products(page: Page, block: Block, measure: Measure, start: Math) -> None:
    """Write each probability as a multiple of the first."""
    j = page.index()
    special, general, first = apart(measure[j], j, block.first, block.last)
    if general.is_Piecewise:
        page.say(
            "Multiplying the ratios gives ",
            page.law.at(j),
            " as ",
            times(letter("w").at(j), start),
            ", where",
            show=by_state(page, letter("w"), measure[j], j, block.first, block.last),
        )
        return
    if first == block.last:
        special[first] = general.subs(j, first)
    rows = [
        equal(page.law.at(k, value=w * start.value), times(w, start))
        for k, w in special.items()
        if k != block.first
    ]
    if first != block.last:
        condition, note = span(j, first, block.last)
        left = page.law.at(j, value=measure[j] * start.value)
        rows.append(equal(left, times(general, start), condition=condition, note=note))
    page.say("Multiplying the ratios from the first state on gives", show=rows)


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
    page.given = law.condition
    j, region = page.index(), supposing(model, page)
    block, *others = (block for block in blocks(model, region) if block.closed)
    if not page.is_irreducible:
        only_class(page, Label(members(block)), law, is_alone=not others)
    if block.first != block.last:
        _cuts(model, page, block, law, region)
    if block.first != block.last and not others:
        _normalised(model, page, block, law)
    page.say("Hence", show=by_state(page, page.law, law[j], j, model.lowest, model.capacity))
    page.say(
        "In the long run the " if page.is_irreducible else "Once it is in that class, the ",
        f"{page.kind} spends the fraction ",
        page.law.at(j),
        " of its time in state ",
        formula(j),
        ".",
    )


def _normalised(model: BirthDeath, page: Page, block: Block, law: Distribution) -> None:
    """Multiply out the weights of the only closed class, and find the first probability."""
    j, measure, start = page.index(), page.front.invariant_measure(), law[block.first]
    _products(page, block, measure, page.law.at(block.first, value=start))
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
        irregular = page.front.classify().where(irregular=True)
        if assuming(model.domain, total.converges & irregular) is not None:
            page.say(
                "That is not enough: if ",
                formula(irregular),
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
    row = [
        equal(
            page.law.at(block.first, value=start),
            normaliser,
            *([] if start.is_Piecewise else [start]),
        )
    ]
    page.say(
        *given,
        " gives",
        *([] if block.infinite else [", with ", letter("w").at(j), " for these multiples,"]),
        show=row,
    )


@derivation.classify.register
def _classify(model: BirthDeath, page: Page, state: Hashable | None) -> None:
    cases, j = page.front.classify(state).cases, page.index()
    legend(page, cases, j)
    for case in cases:
        _case(model, page, case, j)
        page.conclude(_main(model, case) if state is None else ["state ", Label(state)], case)
    page.given = S.true


def _main(model: BirthDeath, case: ClassificationCase) -> list[object]:
    """Name the states that a verdict is about if none was asked for."""
    region = assuming(model.domain, case.condition) or model.domain
    found = {block for _, block in region.cases(partial(main_block, model, None))}
    return [f"each state of {spanned(found.pop())}" if len(found) == 1 else "that class"]


def _case(model: BirthDeath, page: Page, case: ClassificationCase, j: sp.Symbol) -> None:
    page.given = case.condition
    if case.condition is not S.true:
        page.say("Suppose that ", formula(case.condition), ".")
    for statement, series in case.grounds:
        if series is None:
            page.say(*capitalised(statement), ".")
            continue
        if "π_j" in series.name and case.embedded_recurrence == POSITIVE_RECURRENT:
            law = _embedded_law(page, case)
            if law is not None:
                page.say(
                    "The embedded chain has the stationary distribution",
                    show=by_state(page, letter("π"), law[j], j, model.lowest, model.capacity),
                )
        lead = next((words for key, words in _LEADS.items() if key in series.name), "Consider")
        work(page, [lead], series, j)


def _embedded_law(page: Page, case: ClassificationCase) -> Distribution | None:
    jumps = page.front.embedded()
    try:
        return (jumps if case.condition is S.true else jumps.assuming(case.condition)).stationary()
    except NotUniqueError:
        return None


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
