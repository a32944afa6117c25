"""Derivations for countable rules: the equations, the structure that solves them, the result."""

from typing import Any

from sympy import Expr

from exactmarkov.algebra.regions.region import Region
from exactmarkov.model.countable import Countable
from exactmarkov.model.description import Start
from exactmarkov.teach.explain import derivation
from exactmarkov.teach.explain.derivation import Page
from exactmarkov.teach.explain.longrun import by_finite_model


@derivation.at_time.register
def _at_time(
    model: Countable, page: Page, time: Expr, start: Start, end: Any, region: Region
) -> None:
    begin = {model.state(point): weight for point, weight in start.weights.items()}
    by_finite_model(page, time, begin, None if end is None else model.state(end))
