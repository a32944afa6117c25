"""The steps by which a mean along the path is derived."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from enum import Enum, auto
from typing import NamedTuple

from sympy import Expr, Symbol

from exactmarkov.model.events import Event
from exactmarkov.model.paths.sentence import Mean, WholeLaw
from exactmarkov.model.states import Place
from exactmarkov.results.reasons import Reason


class Entrances(Reason):
    """The only states at which a path from the start can first be in a set."""

    states: Event
    places: Sequence[Place]


class Stated(Reason):
    """A mean, with its value."""

    mean: Mean
    value: Expr


class ByDefinition(Reason):
    """A conditional mean or a covariance, from the `plain` means of some formulas."""

    mean: Mean
    plain: Sequence[tuple[Expr, Expr]]
    value: Expr


class Rest(NamedTuple):
    """The mean of a term from a place, with the weight that it has in an equation."""

    weight: Expr
    term: Expr
    place: Place
    value: Expr


class MarkovProperty(Reason):
    """A mean, split by the state and by what is left to ask at the first fixed time."""

    mean: Mean
    time: Expr
    rests: Sequence[Rest]  # none, if there are too many to show
    count: int  # of the pairs of a state and a term, until then
    value: Expr


class TermSteps(Reason):
    """First-step equations for the means of terms: each left side, and its right side."""

    mean: Mean
    opening: Sequence[Rest]
    equations: Sequence[tuple[Rest, Sequence[Rest]]]  # none, if there are too many to show
    count: int
    value: Expr


class InPieces(Reason):
    """A mean that other questions give, by the strong Markov property."""

    mean: Mean
    value: Expr


class Solved(Reason):
    """A mean that the equations before it give."""

    mean: Mean
    value: Expr


class Route(Enum):
    """The ways to a limit."""

    SETTLED = auto()
    AVERAGE = auto()
    PERSISTENT = auto()
    MOMENTS = auto()
    EXACT = auto()


class Combined(Reason):
    """A formula in some means, or its limit."""

    formula: Expr
    means: Mapping[Symbol, Mean]
    limit: Symbol | None
    route: Route | None
    value: Expr


class LawOf(Reason):
    """A whole law."""

    asked: WholeLaw
    law: object
