"""The parts of a derivation that are the same for every kind of model."""

from collections.abc import Mapping
from typing import Any

from sympy import Expr

from exactmarkov.results.entries import Listed
from exactmarkov.teach.explain.derivation import Page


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
