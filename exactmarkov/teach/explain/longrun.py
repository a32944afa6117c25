"""The parts of a derivation that are the same for every kind of model."""

from collections.abc import Hashable, Mapping
from typing import Any

import sympy as sp
from sympy import Expr, S

from exactmarkov.algebra.regions.conditions import assuming
from exactmarkov.algebra.regions.region import Region
from exactmarkov.algebra.spelling.piecewise import simplified
from exactmarkov.document.blocks import Label
from exactmarkov.document.equations import equal, formula, letter, over, times
from exactmarkov.results.entries import Listed
from exactmarkov.solve.engine import solve
from exactmarkov.solve.questions.hitting import MeanReturnTime
from exactmarkov.solve.questions.longrun import Stationary
from exactmarkov.solve.questions.structure import Classify
from exactmarkov.teach.explain.derivation import Page, by_question, write


def _located(page: Page, state: Hashable) -> tuple[Hashable, Region]:
    """Read a state, and keep the letters of any symbols in it."""
    place, region = page.model.locate(state, page.model.domain)
    page.reserve(region.symbols)
    return page.model.state(place), region


def by_finite_model(page: Page, time: Expr, start: Mapping[Any, Expr], end: object) -> None:
    """Give a law in time, or one entry of it, on which only finitely many states bear."""
    if end is not None:
        page.say(
            "Only finitely many states bear on this probability, so it is an entry of the "
            "transition matrix of the finite model on them:",
            show=page.cases(page.law.at(end).of(time), page.front.probability(start, end, time)),
        )
        return
    law = page.front.distribution(time, start)
    rows: list[object] = [law]
    if isinstance(law.entries, Listed):
        rows = [r for s, p in law.items() if p != 0 for r in page.cases(page.law.at(s).of(time), p)]
    page.say(
        "Only finitely many states can be reached, so the finite model on them gives", show=rows
    )


def mean_return_time(page: Page, state: Hashable, result: Expr) -> None:
    """Use Kac's formula where the state is positive recurrent."""
    state, region = _located(page, state)
    name = page.unused("mkt").at(state)
    branches = [value for value, _ in result.args] if result.is_Piecewise else [result]
    if set(branches) == {S.Infinity}:  # a process's absorbing state has no return time
        for reason in solve(page.model, Classify.read(page.model, state)).reasons():
            write(reason, page)
        page.say(
            "The mean return time is finite only for a positive recurrent state, so",
            show=page.cases(name, result),
        )
        return
    settled = page.front.classify(state).where(recurrence="positive recurrent")
    laws = page.front.stationary_distributions()
    own = [law for law in laws if law[state] != 0]
    if len(laws) == 1:
        for reason in solve(page.model, Stationary(page.model.domain)).reasons():
            write(reason, page)
    else:
        page.say("Take the stationary distribution of the class of ", Label(state), ":", show=own)
    share = page.law.at(state, value=sp.Add(*(law[state] for law in own)))
    page.given = settled
    if not page.model.discrete:
        share = times(letter("ν").at(state, value=page.front.holding_rate(state)), share)
    unit = "one step" if page.model.discrete else "one holding time"
    value = result if settled is S.true else simplified(result, assuming(region, settled) or region)
    page.say(
        *(["The"] if settled is S.true else ["If ", formula(settled), ", the"]),
        f" {page.kind} spends {unit} in state ",
        Label(state),
        " from one entry to the next, so by Kac's formula",
        show=[equal(name.worth(result), over(1, share), value)],
    )
    page.given = S.true
    if settled is not S.true:
        page.say("Otherwise the state is not positive recurrent, and the mean is infinite.")


@by_question.register
def _mean_return_time(question: MeanReturnTime, page: Page, result: Expr) -> None:
    mean_return_time(page, question.given["state"], result)
