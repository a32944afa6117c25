"""What the description of any model has: parameters, a domain, and a family of questions."""

from __future__ import annotations

from abc import ABC, abstractmethod
from dataclasses import dataclass, fields
from enum import Flag, auto
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

from sympy import Symbol

from exactmarkov.algebra.memo import Memo
from exactmarkov.algebra.regions.region import Region
from exactmarkov.model.domain import Premises, Values

if TYPE_CHECKING:
    from exactmarkov.model.description import Description


class Family(Flag):
    """The sorts of model. Each is asked its own list of questions."""

    CHAIN = auto()
    PROCESS = auto()
    QUEUE = auto()
    NETWORK = auto()
    BRANCHING = auto()
    SEMI_MARKOV = auto()
    MARKOV = CHAIN | PROCESS


@dataclass(frozen=True, eq=False, kw_only=True)
class Parametric(ABC):
    """A model that is valid on all of `domain`; `premises` is what the user said of that."""

    domain: Region
    premises: Premises
    coordinates: tuple[Symbol, ...] = ()  # the names that the user gave to the state

    @property
    @abstractmethod
    def family(self) -> Family:
        """The sort of model."""

    @property
    @abstractmethod
    def space(self) -> Description:
        """The chain or process among whose states a question's arguments are read."""

    @abstractmethod
    def substituted(self, values: Values, premises: Premises) -> Parametric:
        """Return the model with values in the place of parameters, validated afresh."""

    def state_letters(self) -> list[str]:
        """Return the letters that the model's constructor would have read as the state."""
        return [x.name for x in self.coordinates] or ["k"]

    @cached_property
    def answers(self) -> Memo:
        """The solutions that the engine keeps."""
        return Memo()

    def __getstate__(self) -> dict[str, Any]:
        return {f.name: getattr(self, f.name) for f in fields(self)}  # FLINT's caches do not pickle

    def derived(self, **changes: Any) -> Self:
        """Return a model that is known to be valid on this one's domain."""
        changes.setdefault("premises", Premises.inherited(self.domain))
        return type(self)(**self.__getstate__() | changes)
