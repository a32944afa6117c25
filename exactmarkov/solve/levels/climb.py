"""Hitting a level that is a symbol, where the high states climb by one or fall back.

The climb from the first high level ends at the target or in a fall. One state of a process, with
the same chances and the same mean duration, stands for it; what is left is a finite model.
"""

from collections.abc import Callable, Iterable
from typing import Any

import sympy as sp
from sympy import Expr, S

from exactmarkov.algebra.field import cancel
from exactmarkov.algebra.regions.region import Region
from exactmarkov.algebra.spelling.piecewise import answer
from exactmarkov.algebra.spelling.textbook import tidy
from exactmarkov.model.countable import Countable
from exactmarkov.model.description import Description
from exactmarkov.model.domain import Premises
from exactmarkov.model.finite import Finite
from exactmarkov.model.levels import Levels, Step
from exactmarkov.series import accumulate
from exactmarkov.series.pieces import sequence
from exactmarkov.series.sequence import Seq
from exactmarkov.series.terms import along
from exactmarkov.solve.levels.methods import whole_shape
from exactmarkov.solve.levels.one_way import is_climbing
from exactmarkov.solve.questions.hitting import Passage


def is_summit(model: Countable, passage: Passage) -> bool:
    """Say whether a passage climbs from numbered states to one that is a symbol."""
    return (
        len(passage.target) == 1
        and not model.is_concrete(passage.target[0])
        and not passage.avoid
        and passage.start is not None
        and all(map(model.is_concrete, passage.start))
        and is_climbing(model.levels)
    )


def to_summit(
    model: Countable, passage: Passage, ask: Callable[[Description, Passage], Expr]
) -> Expr:
    """Return the probability of a hit, or its mean time, by asking models with numbered targets."""
    levels, layout = model.levels, model.levels.layout

    def compute(region: Region) -> Expr:
        def level(place: Any) -> Expr:
            return sp.sympify(model.node(place, region)[0])

        start = {int(level(place)): weight for place, weight in (passage.start or {}).items()}
        returns = (step.amount + 1 for step in levels.tails[0] if step.reset)
        top, summit = max(whole_shape(model).top, *start, *returns), level(passage.target[0])
        for k, _ in levels.nodes(top + 1):
            if region.at_most(summit, sp.Integer(k)):
                return ask(model, passage._replace(target=[layout.point(k, 0)], region=region))
        rows: list[dict[int, Expr]] = [{} for _ in range(top + 2)]
        for node in levels.nodes(top):
            rows[node[0]] = _merged(levels.row(node), region)
        rows[top] = _climb(levels, top, summit, region)
        finite = Finite(
            states=tuple(range(top + 2)),
            weights=rows,
            discrete=False,
            domain=region,
            premises=Premises(),
        )
        return ask(finite, Passage([top + 1], [], start, region))

    return answer(passage.region, compute)


def _merged(steps: Iterable[Step], region: Region) -> dict[int, Expr]:
    """Return the total weight to each level."""
    row: dict[int, Expr] = {}
    for step in steps:
        row[step.amount] = row.get(step.amount, S.Zero) + region.reduce(step.weight)
    return row


def _climb(levels: Levels, top: int, summit: Expr, region: Region) -> dict[int, Expr]:
    """Return the chance of each end of a climb over its mean duration; `top` + 1 is the summit."""
    falls = _merged((step for step in levels.tails[0] if step.reset), region)
    (up,) = _merged((step for step in levels.tails[0] if not step.reset), region).values()
    outflow = up + sp.Add(*falls.values())

    def on_the_way(weight: Expr) -> Seq:
        return sequence(
            cancel(weight / outflow, along(region)), sp.Integer(top), summit - 1, region
        )

    survival = accumulate.running_product(on_the_way(up), region)

    def earned(reward: Expr) -> Expr:
        return accumulate.total(on_the_way(reward).times(survival, region), region)

    chances = {top + 1: survival.at(summit, region)}
    chances |= {end: earned(falls[end]) for end in list(falls)[1:]}
    chances |= {end: 1 - sp.Add(*chances.values()) for end in list(falls)[:1]}
    duration = earned(S.One)
    return {end: tidy(chance / duration, region) for end, chance in chances.items()}
