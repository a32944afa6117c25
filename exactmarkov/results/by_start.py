"""A result by state for each start, as the rows of a matrix are."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import sympy as sp

from exactmarkov.algebra import names
from exactmarkov.document.shown import Style, some
from exactmarkov.errors import InvalidModelError, NoClosedFormError, UndecidedError
from exactmarkov.model.description import Description
from exactmarkov.results.mapping import StateMap
from exactmarkov.results.public import Result


@dataclass(frozen=True, eq=False, repr=False)
class StartMap(Result, Mapping[Any, StateMap]):
    """A read-only mapping from each start to its answer, which is a mapping by state.

    Examples
    --------
    >>> game = MarkovChain({("play", "win"): 0.1, ("play", "lose"): 0.3})
    >>> game.absorption_probabilities()
    from play: h = (win: 1/4, lose: 3/4)
    from win: h = (win: 1, lose: 0)
    from lose: h = (win: 0, lose: 1)
    """

    _model: Description
    _row: Callable[[Hashable], StateMap]

    def __getitem__(self, start: Hashable) -> StateMap:
        return replace(self._row(start), _stated=self._stated)

    def _starts(self) -> tuple[Hashable, ...]:
        if not isinstance(starts := self._model.labels, tuple):
            raise InvalidModelError(
                "the starts cannot be listed; ask for one, or for a symbol such as i"
            )
        return starts

    def __iter__(self) -> Iterator[Hashable]:
        return iter(self._starts())

    def __len__(self) -> int:
        return len(self._starts())

    def __bool__(self) -> bool:
        return True

    @property
    def matrix(self) -> sp.ImmutableMatrix:
        """The answers as rows, in state order.

        Examples
        --------
        >>> game = MarkovChain({("play", "win"): 0.1, ("play", "lose"): 0.3})
        >>> game.absorption_probabilities().matrix.tolist()
        [[1/4, 3/4], [1, 0], [0, 1]]
        """
        return sp.ImmutableMatrix([list(self._row(start).vector) for start in self])

    def subs(self, *given: Any, **named: object) -> StartMap:
        """Put values in the place of parameters, in each answer.

        Examples
        --------
        >>> game = MarkovChain({("play", "win"): "a", ("play", "lose"): "b"})
        >>> game.absorption_probabilities().subs(a=0.1, b=0.3)["play"]
        h = (win: 1/4, lose: 3/4)
        """
        changed = replace(
            self, _row=partial(_substituted, self, given, named), _stated=self._stated
        )
        changed._row(next(iter(self)) if isinstance(self._model.labels, tuple) else self._general())
        return changed

    def _general(self) -> Hashable:
        point: list[sp.Symbol] = []
        for _ in self._model.variables:
            point.append(
                names.unused("imrab", [*self._model.domain.symbols, *self._model.variables, *point])
            )
        return tuple(point) if len(point) > 1 else point[0]

    def written(self, style: Style) -> str:
        """Write the answer of each start, or of a general one."""
        starts = self._model.labels
        rows = []
        for start in some(starts, style) if isinstance(starts, tuple) else [self._general()]:
            if start is None:
                rows.append(style.pick("…", r"\dots"))
                continue
            opening = style.words("from ") + style.label(start) + style.pick(": ", r"\colon ")
            try:
                rows.append(opening + self[start].written(style))
            except (NoClosedFormError, UndecidedError):
                rows.append(opening + style.words("no general formula; ask for one start"))
        return style.lines(rows)


def _substituted(
    whole: StartMap, given: tuple[Any, ...], named: Mapping[str, Any], start: Hashable
) -> StateMap:
    return whole[start].subs(*given, **named)
