"""The states at which a derivation shows the equations of a model with levels, and its values."""

from collections.abc import Callable, Hashable, Iterable
from contextlib import suppress
from functools import partial

import sympy as sp
from sympy import S
from sympy.logic.boolalg import Boolean

from exactmarkov.algebra.regions.region import Region
from exactmarkov.errors import NoClosedFormError
from exactmarkov.model.countable import Countable
from exactmarkov.model.states import Coordinates
from exactmarkov.solve.classes.reasons import INDEX, Example
from exactmarkov.solve.levels.method import Method
from exactmarkov.solve.levels.methods import choose
from exactmarkov.solve.relations import Relation

_LOW_STATES, _PHASES = 5, 4  # for display: the most whose equations are shown

#: Gives the equation of a state on a region, or None if the state has none.
Build = Callable[[Coordinates, Region], Relation | None]


def examples(model: Countable, region: Region, build: Build, top: int = 0) -> list[Example]:
    """Return the equations of the lowest states, and of a general one in each phase.

    The general one lies above level `top`, and above every jump from a low state.
    """
    levels, point = model.levels, model.levels.layout.point
    jumps = (step.amount for node in levels.nodes(levels.top) for step in levels.row(node))
    first = max(levels.top, top, *(amount + 1 - levels.span for amount in jumps)) + levels.span
    if top == 0 and levels.span > 1:
        first -= 1
    high = region.between(INDEX, sp.Integer(first), S.Infinity) or region
    states = [(point(*node), region, S.true) for node in levels.nodes(first)[:_LOW_STATES]]
    states += [(point(INDEX, i), high, INDEX >= first) for i in sorted(levels.lasting)[:_PHASES]]
    return examples_at(states, build)


def examples_at(
    states: Iterable[tuple[Coordinates, Region, Boolean]], build: Build
) -> list[Example]:
    """Return the equations that have finitely many terms, and one form all over their region."""
    found = []
    for point, region, condition in states:
        with suppress(NoClosedFormError):
            (_, relation), *others = region.cases(partial(build, point))
            if relation is not None and not others:
                found.append(Example(relation, condition))
    return found


def general_states(model: Countable) -> list[Hashable]:
    """Return a general state in each phase that goes on for ever, after the others' states."""
    if len(model.coordinates) == 1:
        return [INDEX]
    levels = model.levels
    nodes = [node for node in levels.nodes(levels.top + 1) if node[1] not in levels.lasting]
    nodes += [(INDEX, phase) for phase in sorted(levels.lasting)]
    return [model.state(levels.layout.point(*node)) for node in nodes]


def method_of(model: Countable) -> type[Method] | None:
    """Return the method for the high levels, if it is the same for all parameters."""
    try:
        cases = model.domain.cases(lambda region: type(choose(model, region)))
    except NoClosedFormError:  # another solver has answered
        return None
    methods = {kind for _, kind in cases}
    return methods.pop() if len(methods) == 1 else None
