"""The page on which reasons are written as steps, with the letters that are still free."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import singledispatch
from itertools import chain
from typing import Any

import sympy as sp
from sympy import Expr, S
from sympy.logic.boolalg import Boolean

from exactmarkov.algebra import names
from exactmarkov.algebra.printers.layout import lead_in
from exactmarkov.document.blocks import Label, Paragraph
from exactmarkov.document.equations import (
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
from exactmarkov.model.description import Description
from exactmarkov.model.parametric import Parametric
from exactmarkov.model.states import Place
from exactmarkov.solve.relations import Relation
from exactmarkov.teach.explain.derivation import WorkedStep

_MOST_ROWS = 8  # for display: in one step


_MOST_NAMED = 6  # for display: the states in one sentence


_OTHERWISE = Math("otherwise", r"\text{otherwise}")


_SPARE_LETTERS = "xyuvrsbcdfqXYUVRSBCDF"


@dataclass(frozen=True)
class Notation:
    """The letters for the matrix, the distribution and the general state; None is the usual one."""

    matrix: str | None = None
    law: str | None = None
    index: str | None = None


@dataclass
class Page:
    """The steps so far, with the model and the notation."""

    subject: Parametric
    notation: Notation
    steps: list[WorkedStep] = field(default_factory=list)
    given: Boolean = S.true  # what the equations from here on take for granted
    stems: set[str] = field(default_factory=set)  # of the user's symbols, which no step may reuse

    @property
    def model(self) -> Description:
        """The chain or process whose states the steps speak of."""
        return self.subject.space

    def reserve(self, symbols: Iterable[sp.Symbol]) -> None:
        """Keep the letters of the model's or the question's symbols for them."""
        self.stems |= {names.parts(symbol.name)[0] for symbol in symbols}

    @property
    def kind(self) -> str:
        """The word for the model."""
        return "chain" if self.model.discrete else "process"

    @property
    def matrix(self) -> Math:
        """P or Q."""
        return self.unused("PMT" if self.model.discrete else "QGM", self.notation.matrix)

    @property
    def law(self) -> Math:
        """π or p."""
        return self.unused([self.model.law_name, "π"], self.notation.law)

    def symbol(self, choices: Iterable[str], wish: str | None = None) -> sp.Symbol:
        """Return the user's wish, or else the first of some letters that means nothing yet."""
        options = chain(choices, _SPARE_LETTERS)
        return names.symbol(wish or next(x for x in options if names.parts(x)[0] not in self.stems))

    def unused(self, choices: Iterable[str], wish: str | None = None) -> Math:
        """Write the same letter, as a name."""
        return letter(self.symbol(choices, wish).name)

    def index(self) -> sp.Symbol:
        """Return the symbol for the general state."""
        return self.symbol([*filter(None, [self.notation.index]), *"jkil"])

    def state(self, place: Place) -> Label:
        """Return a state for a sentence."""
        return Label(self.model.state(place))

    def listed(self, places: Sequence[Place]) -> list[object]:
        """Return "a, b and c" for a sentence."""
        shown: list[object] = [self.state(place) for place in places[:_MOST_NAMED]]
        if len(places) > _MOST_NAMED:
            shown.append(f"{len(places) - _MOST_NAMED} more")
        parts = [part for each in shown for part in (", ", each)][1:]
        if len(shown) > 1:
            parts[-2] = " and "
        return parts

    def say(self, *words: Any, show: Sequence[Any] = ()) -> None:
        """Add a step; of many rows, only the first few and the last are shown, but all cases."""
        has_cases = any(isinstance(row, Equation) and row.note for row in show)
        rows = list(show) if has_cases or len(show) <= _MOST_ROWS else [*show[:4], DOTS, show[-1]]
        rows = [_granted(row, self.given) for row in rows]
        self.steps.append(WorkedStep(Paragraph([word for word in words if word != ""]), rows))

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
        """Write an answer with a row for each of its cases; the first that fits holds."""
        if not value.is_Piecewise:
            return [equal(left.worth(value), value, condition=condition, note=note)]
        rows: list[Equation] = []
        conditions, earlier = [when for _, when in value.args], S.false
        for branch, when in value.args:
            words = _OTHERWISE if when is S.true else remark(lead_in(conditions, len(rows)), when)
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
    return replace(row, condition=row.condition & given)


@singledispatch
def write(reason: object, page: Page) -> None:
    """Write one reason as steps. Each kind of `Reason` registers its own words."""
    raise NotImplementedError(type(reason))
