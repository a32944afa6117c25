"""The defining equations of a birth-death model at all its states, as a derivation shows them."""

from collections.abc import Callable
from functools import partial

from sympy import Expr

from exactmarkov.algebra.regions.conditions import where
from exactmarkov.algebra.regions.region import Case, Region
from exactmarkov.model.birth_death import BirthDeath
from exactmarkov.solve.classes.reasons import INDEX, Example
from exactmarkov.solve.relations import Relation


def everywhere(
    model: BirthDeath, region: Region, build: Callable[[Expr, Region], Relation | None]
) -> list[Example]:
    """Return the equation of each state that stands apart, and of each range of INDEX."""
    indexed = region.between(INDEX, model.lowest, model.capacity) or region
    cases = indexed.cases(lambda part: build(part.reduce(INDEX), part))
    found = []
    for relation in {repr(each): each for _, each in cases if each is not None}.values():
        condition = where(indexed, [Case(part, each == relation) for part, each in cases])
        if relation.place != INDEX:
            there = condition.subs(INDEX, relation.place) & (relation.place <= model.capacity)
            condition = where(region, region.cases(partial(Region.decide, condition=there)))
        found.append(Example(relation, condition))
    return found
