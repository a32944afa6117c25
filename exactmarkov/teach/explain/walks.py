"""The words for the law of a simple walk at a time: counting, and reflection."""

from typing import Any

import sympy as sp
from sympy import Expr

from exactmarkov.document.blocks import Label
from exactmarkov.document.equations import Math, formula
from exactmarkov.solve.classes.reasons import INDEX
from exactmarkov.solve.lattice.products import Independent
from exactmarkov.solve.walks.methods import FreeWalk, Reflected
from exactmarkov.solve.walks.walls import Folded, Free, Held, OneWall
from exactmarkov.teach.explain.page import Page, write


def _free(page: Page, displacement: Expr) -> Math:
    """Write the law of the displacement."""
    return page.unused("fgu").of(displacement)


@write.register
def _free_walk(reason: FreeWalk, page: Page) -> None:
    page.reserve(reason.time.free_symbols)
    walk, z, d = reason.walk, page.symbol("zsu"), page.symbol("dmr")
    function = page.unused("GF").of(z)
    kind = "independent steps" if walk.discrete else "two independent Poisson streams of steps"
    page.say(
        f"With no wall in the way, the displacement is a sum of {kind}, of weight ",
        formula(walk.up),
        " forwards and ",
        formula(walk.down),
        " backwards. Its generating function is",
        show=page.cases(function, walk.generating(z, reason.time)),
    )
    law = reason.law.xreplace({INDEX: d})
    lead = "The probability of the displacement ", formula(d), " is the coefficient of "
    page.say(*lead, formula(z**d), ":", show=page.cases(_free(page, d), law))


@write.register
def _reflected(reason: Reflected, page: Page) -> None:
    stretch, i, j = reason.stretch, page.symbol("iah"), page.symbol("jlb")
    heights = ["Let ", formula(i), " and ", formula(j), " be the distances of the start and the "]
    heights += ["end from ", formula(stretch.wall), ". "]
    direct = _free(page, j - i)
    if isinstance(stretch, Free):
        page.say("The displacement must be the end less the start.")
    elif isinstance(stretch, Held):
        odds = stretch.walk.up / stretch.walk.down
        page.say(
            *heights,
            "The wall holds the walk back by as much as the free walk would have passed it. By the "
            "reflection principle, the probability is ",
            direct,
            ", plus ",
            *_multiple(odds**j, _free(page, -i - j - 1)),
            *_further(odds, i, j),
            ".",
        )
    elif isinstance(stretch, Folded):
        page.say(
            *heights,
            "By symmetry, the distance moves as the absolute value of the free walk does. So the "
            "probability is ",
            direct,
            ", plus ",
            _free(page, -i - j),
            " unless the end is on the wall.",
        )
    elif isinstance(stretch, OneWall):
        page.say(*heights, *_images(stretch, page, i, j))
    else:
        angle = sp.pi * page.symbol("kmr") / stretch.heights[1]
        page.say(
            *heights,
            "Between the two walls, the eigenvectors are ",
            formula((stretch.walk.down / stretch.walk.up) ** (i / 2) * sp.sin(angle * i)),
            ", since these vanish on both. They are orthogonal, so the law is a sum over them.",
        )
    asked = reason.asked
    end = page.index() if asked.end is None else page.model.state(asked.end)
    page.say(
        "So", show=page.cases(page.law.at(end).of(asked.time), reason.answer.xreplace({INDEX: end}))
    )


@write.register
def _independent(reason: Independent, page: Page) -> None:
    (model, shift, walks), asked = reason.lines, reason.asked
    words: list[object] = ["The displacement is a sum of independent parts"]
    for n, (stride, walk) in enumerate(walks.items()):
        words += ["; " if n else ": ", "a walk in steps of ", Label(model.state(stride))]
        words += [", of weight ", formula(walk.up)]
        if walk.down != 0:
            words += [" forwards and ", formula(walk.down), " backwards"]
    if any(shift):
        words += ["; and ", Label(model.state(tuple(shift))), " at every step"]
    page.say(*words, ".")
    rows: list[Any] = [reason.answer]
    if isinstance(reason.answer, Expr):
        rows = page.cases(page.law.at(page.model.state(asked.end)).of(asked.time), reason.answer)
    page.say("The end state fixes how far each walk goes, so their laws multiply:", show=rows)


def _multiple(factor: Expr, of: Math) -> list[object]:
    return [of] if factor == 1 else [formula(factor), " times ", of]


def _further(odds: Expr, i: Expr, j: Expr) -> list[object]:
    if odds == 1:
        return []
    share = formula((1 - odds) * odds**j)
    return [", plus ", share, " times that of a displacement below ", formula(-i - j - 1)]


def _images(stretch: OneWall, page: Page, i: Expr, j: Expr) -> list[object]:
    up, down, direct = stretch.walk.up, stretch.walk.down, _free(page, j - i)
    if up == 0:
        return ["No path leaves the wall, so away from it the probability is ", direct, "."]
    return [
        "A path that meets the wall, if reflected up to that time, starts as far behind it. So "
        "away from the wall the probability is ",
        direct,
        ", less ",
        *_multiple((down / up) ** i, _free(page, i + j)),
        ". The rest is on the wall.",
    ]
