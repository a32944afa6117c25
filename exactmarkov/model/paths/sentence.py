"""A question about the path, once it has been read."""

from __future__ import annotations

from collections.abc import Mapping
from typing import NamedTuple

from sympy import Expr, Symbol

from exactmarkov.model.description import StartLaw
from exactmarkov.model.states import Place


class Mean(NamedTuple):
    """E[Y | B] for one value Y, or Cov(Y, Z | B) for two. B is `given` as its indicator."""

    values: tuple[Expr, ...]
    given: Expr
    start: StartLaw | None
    targets: frozenset[Place] = frozenset()  # each a in a T_a that was typed


class Component(NamedTuple):
    """A number, or a state: its position in a finite model, and else its coordinates."""

    values: tuple[Expr, ...]
    is_state: bool


class WholeLaw(NamedTuple):
    """The law of one component, or the joint law of several."""

    components: tuple[Component, ...]
    given: Expr
    start: StartLaw | None
    targets: frozenset[Place] = frozenset()


class PathSentence(NamedTuple):
    """A formula in some `means`, or one law; or the limit of that as a time tends to ∞.

    A mean may use the symbols of those before it.
    """

    text: str
    asked: Expr | WholeLaw
    means: Mapping[Symbol, Mean]
    limit: Symbol | None
