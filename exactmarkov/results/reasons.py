"""Why an answer is right, as data.

A solver returns its reasons with its answer, in the order of the argument. `teach.explain` has one
way to write each kind, and solves nothing itself, so a derivation cannot contradict the solver.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import dataclass_transform


@dataclass_transform(frozen_default=True, eq_default=False)
class Reason:
    """One step of an argument. A subclass is a frozen dataclass of what the solver found there."""

    def __init_subclass__(cls) -> None:
        dataclass(frozen=True, eq=False)(cls)


#: Reasons are lazy: they are worked out only for someone who asks for a derivation.
Reasons = Callable[[], Iterable[Reason]]
