"""A derivation, and the page on which a route writes one."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from exactmarkov.document.blocks import Display, Paragraph, Part
from exactmarkov.document.equations import (
    Equation,
)
from exactmarkov.document.formats import FORMATS


class WorkedStep(NamedTuple):
    """A sentence, and the mathematics that it introduces."""

    words: Paragraph
    rows: Sequence[Any]

    def __repr__(self) -> str:
        return FORMATS["text"].document([self.words, *([Display(self.rows)] if self.rows else [])])


@dataclass(frozen=True, repr=False)
class Derivation:
    """A worked solution. `result` is the answer, or None if the steps show that there is none.

    Examples
    --------
    >>> worked = MarkovChain({("S", "R"): 0.2, ("R", "S"): 0.4}).explain.stationary()
    >>> worked.result, worked.steps[2].rows
    (π = (S: 2/3, R: 1/3), [π_S = 2·π_R])
    """

    title: str
    steps: Sequence[WorkedStep]
    result: Any

    @property
    def equations(self) -> list[Equation]:
        """Every displayed equation, each with the values of its sides.

        Examples
        --------
        >>> worked = MarkovChain({("S", "R"): 0.2, ("R", "S"): 0.4}).explain.stationary()
        >>> worked.equations[0]
        π_S = (4/5)·π_S + (2/5)·π_R
        """
        return [row for step in self.steps for row in step.rows if isinstance(row, Equation)]

    @property
    def blocks(self) -> list[Part]:
        """The steps as parts of a document.

        Examples
        --------
        >>> worked = MarkovChain({("S", "R"): 0.2, ("R", "S"): 0.4}).explain.stationary()
        >>> [type(block).__name__ for block in worked.blocks[:2]]
        ['Paragraph', 'Display']
        """
        blocks: list[Part] = []
        for words, rows in self.steps:
            blocks += [words, Display(rows)] if rows else [words]
        return blocks

    def text(self) -> str:
        """Return the derivation as plain text.

        Examples
        --------
        >>> print(MarkovChain({("S", "R"): 0.2, ("R", "S"): 0.4}).explain.stationary().text())
        The stationary distribution satisfies π·P = π. ...
        """
        return FORMATS["text"].document(self.blocks)

    def markdown(self) -> str:
        """Return the derivation as Markdown, with its mathematics between dollar signs.

        Examples
        --------
        >>> print(MarkovChain({("S", "R"): 0.2, ("R", "S"): 0.4}).explain.stationary().markdown())
        The stationary distribution satisfies $...$. Written out, ...
        """
        return FORMATS["markdown"].document(self.blocks)

    def latex(self) -> str:
        """Return the derivation as a LaTeX fragment that needs only amsmath and amssymb.

        Examples
        --------
        >>> print(MarkovChain({("S", "R"): 0.2, ("R", "S"): 0.4}).explain.stationary().latex())
        The stationary distribution satisfies $...$. Written out, ...
        """
        return FORMATS["latex"].document(self.blocks)

    __repr__ = text
    _repr_markdown_ = markdown

    def _latex(self, printer: object) -> str:
        return self.latex()
