"""What the grammar of formulas builds, with the variables of the path in it."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from sympy import Expr, Symbol

from exactmarkov.algebra.regions.region import Region
from exactmarkov.errors import InvalidModelError
from exactmarkov.model.description import Description
from exactmarkov.model.finite import Finite
from exactmarkov.model.paths.automaton import totals_in
from exactmarkov.model.paths.sentence import Mean, WholeLaw
from exactmarkov.model.paths.truth import Truth, both
from exactmarkov.model.paths.variables import (
    INDEX,
    Value,
    variable,
)
from exactmarkov.model.states import Place
from exactmarkov.syntax.grammar import Tree, quoted
from exactmarkov.syntax.notations import NotationBuilder
from exactmarkov.syntax.reader import Reader

if TYPE_CHECKING:
    pass

CONDITIONS = ("comparison", "among", "all", "either", "negation")


class FormulaBuilder(NotationBuilder):
    """Builds formulas in variables, events as `Truth`s, and a state at a time as a `Value`."""

    def __init__(self, source: str, model: Description, region: Region) -> None:
        super().__init__(source)
        self.model, self.region = model, region
        self.reader = Reader(region.symbols)
        self.means: dict[Symbol, Mean] = {}
        self.failed_at: int | None = None
        self._built: dict[int, Any] = {}
        self._is_asked = False  # whether this is inside a mean
        self._index: str | None = None  # the name of the index, inside a form along the path
        self._state_letters: set[str] = set()  # inside a target
        self._timed: set[Symbol] = set()  # the symbols that stand in times
        self._targets: set[Place] = set()  # of each T_a in the mean in hand
        self._bases: set[Expr] = set()  # of powers with a random exponent
        self._coordinates = {
            x.name: y
            for x, y in zip(model.coordinates, model.variables, strict=False)
            if not x.is_Dummy
        }

    def build(self, node: Tree) -> Any:
        """Build each node once, and note where the first fault is."""
        if id(node) not in self._built:
            try:
                self._built[id(node)] = super().build(node)
            except InvalidModelError:
                self.failed_at = node.meta.start_pos if self.failed_at is None else self.failed_at
                raise
        return self._built[id(node)]

    def formula(self, node: Tree) -> Expr:
        """As a number, an event is 0 or 1."""
        if isinstance(value := self.build(node), Truth):
            return value.yes
        if isinstance(value, WholeLaw):
            raise self.refuse("law(…) stands alone; take its mean() or its entries afterwards")
        if not isinstance(value, Value):
            if (plain := super().formula(node)).is_extended_real is False:
                raise self.refuse(f"{quoted(self.source(node))} is not real")
            return plain
        if len(point := self._point(value)) > 1:
            example = f"{next(iter(self._coordinates))}{'_n' if self.model.discrete else '(t)'}"
            raise self.refuse(
                f"the state is a tuple, not a number; name a coordinate, as {example}"
            )
        return point[0]

    def _point(self, state: Value) -> list[Expr]:
        if isinstance(self.model, Finite):
            self.model.value_at(self.model.variables[0], 0)  # refuses labels that are no numbers
        return [variable(Value(x, state.time, state.held)) for x in self.model.variables]

    def truth(self, node: Tree) -> Truth:
        """Build an event."""
        if not isinstance(value := self.build(node), Truth):
            raise self.refuse(f"{quoted(self.source(node))} stands where an event should")
        return value

    def _all(self, *parts: Tree) -> Truth:
        return both(self.model, map(self.truth, parts))

    _listing = _all

    def _either(self, *parts: Tree) -> Truth:
        return ~both(self.model, (~self.truth(part) for part in parts))

    def _negation(self, part: Tree) -> Truth:
        return ~self.truth(part)

    def _piecewise(self, value: Tree, condition: Tree, otherwise: Tree | None) -> Expr:
        if otherwise is None:
            raise self.refuse("an if needs its else")
        yes, no = self.truth(condition)
        return yes * self.formula(value) + no * self.formula(otherwise)

    def _brackets(self, *parts: Tree) -> Any:
        if len(parts) > 1 and all(part.data in CONDITIONS for part in parts):
            return self._all(*parts)
        return self.build(parts[0]) if len(parts) == 1 else tuple(parts)

    _bracketed = _brackets

    def _rule(self, *parts: Tree | None) -> Any:
        raise self.refuse("a move belongs in a first time, as in E[T_{a -> b}]")

    _move = _rule

    def _random(self, make: Any, *arguments: object) -> Any:
        if not self._is_asked:
            raise self.refuse("what is random belongs inside P(…), E[…], Var(…), Cov(…) or law(…)")
        return make(*arguments)

    def raised(self, base: Expr, exponent: Expr) -> Expr:
        """Note the base of a transform."""
        if totals_in(exponent) or exponent.has(INDEX):
            self._bases.add(base)
        return super().raised(base, exponent)
