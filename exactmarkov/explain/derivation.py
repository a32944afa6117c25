"""A derivation, and the page on which a route writes one."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import singledispatch
from typing import TYPE_CHECKING, Any, NamedTuple

import sympy as sp
from sympy import Expr, S
from sympy.logic.boolalg import Boolean

from exactmarkov.errors import NoClosedFormError
from exactmarkov.explain.notation import (
    DOTS,
    Equation,
    Math,
    equal,
    formula,
    letter,
    plus,
    remark,
    scaled,
    times,
)
from exactmarkov.model.description import Description, Place
from exactmarkov.relations import Relation
from exactmarkov.render.document import Block, Display, Label, Paragraph
from exactmarkov.render.formats import FORMATS

if TYPE_CHECKING:
    from functools import _SingleDispatchCallable

_MOST_ROWS = 8


class Step(NamedTuple):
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
    steps: Sequence[Step]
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
    def blocks(self) -> list[Block]:
        """The steps as parts of a document.

        Examples
        --------
        >>> worked = MarkovChain({("S", "R"): 0.2, ("R", "S"): 0.4}).explain.stationary()
        >>> [type(block).__name__ for block in worked.blocks[:2]]
        ['Paragraph', 'Display']
        """
        blocks: list[Block] = []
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


@dataclass(frozen=True)
class Notation:
    """The letters for the matrix, the distribution and the general state; None is the usual one."""

    matrix: str | None = None
    law: str | None = None
    index: str | None = None


@dataclass
class Page:
    """The steps so far, with the model (`front` answers its questions) and the notation."""

    front: Any
    model: Description
    notation: Notation
    steps: list[Step] = field(default_factory=list)
    given: Boolean = S.true  # what the equations from here on take for granted

    @property
    def kind(self) -> str:
        """The word for the model."""
        return "chain" if self.model.discrete else "process"

    @property
    def matrix(self) -> Math:
        """P or Q."""
        return letter(self.notation.matrix or ("P" if self.model.discrete else "Q"))

    @property
    def law(self) -> Math:
        """π or p."""
        return letter(self.notation.law or self.model.law_name)

    def unused(self, choices: str) -> Math:
        """Return the first of some letters that is not a parameter."""
        used = {symbol.name for symbol in self.model.domain.symbols}
        return letter(next((name for name in choices if name not in used), "x"))

    def index(self, *others: Any) -> sp.Symbol:
        """Return the symbol for the general state."""
        used = {s.name for s in self.model.domain.symbols} | set(map(str, others))
        choices = [*([self.notation.index] if self.notation.index else []), "j", "k", "i", "l"]
        return sp.Symbol(next(name for name in choices if name not in used))

    def state(self, place: Place) -> Label:
        """Return a state for a sentence."""
        return Label(self.model.state(place))

    def listed(self, places: Sequence[Place]) -> list[Any]:
        """Return "a, b and c" for a sentence."""
        shown: list[Any] = [self.state(place) for place in places[:6]]
        shown += [f"{len(places) - 6} more"] if len(places) > 6 else []
        joints = [*[", "] * (len(shown) - 2), " and "][: len(shown) - 1]
        return [part for pair in zip(shown, [*joints, ""], strict=True) for part in pair]

    def say(self, *words: Any, show: Sequence[Any] = ()) -> None:
        """Add a step; of many rows, only the first few and the last are shown."""
        rows = [*show[:4], DOTS, show[-1]] if len(show) > _MOST_ROWS else list(show)
        rows = [_granted(row, self.given) for row in rows]
        self.steps.append(Step(Paragraph([word for word in words if word != ""]), rows))

    def equation(
        self, relation: Relation, unknown: Callable[[Place], Math], **options: Any
    ) -> Equation:
        """Write a defining equation in some unknowns."""
        constant = [relation.constant] if relation.constant != 0 else []
        right = plus([*constant, *(scaled(c, unknown(other)) for c, other in relation.terms)])
        return equal(times(relation.factor, unknown(relation.place)), right, **options)

    def cases(
        self, left: Math, value: Expr, condition: Boolean = S.true, note: Math | None = None
    ) -> list[Equation]:
        """Write an answer with one row for each of its cases."""
        if not value.is_Piecewise:
            return [equal(left.worth(value), value, condition=condition, note=note)]
        rows, earlier = [], S.false
        for branch, when in value.args:
            words = Math("otherwise", r"\text{otherwise}") if when is S.true else remark("if", when)
            rows.append(
                equal(
                    left.worth(value),
                    formula(branch),
                    condition=condition & when & ~earlier,
                    note=words,
                )
            )
            earlier |= when
        return rows


def _granted(row: Any, given: Boolean) -> Any:
    if not isinstance(row, Equation) or given is S.true:
        return row
    return Equation(row.sides, row.relation, row.condition & given, row.note)


def route(what: str) -> _SingleDispatchCallable[None]:
    """Make a generic function that writes on a page, for each kind of model to implement."""

    def missing(model: Description, *arguments: Any) -> None:
        raise NoClosedFormError(f"there is no worked derivation of {what} for this kind of model")

    return singledispatch(missing)


stationary = route("the stationary distribution")
classify = route("the classification")
period = route("the period")
at_time = route("the distribution at a time")
first_steps = route("hitting")
