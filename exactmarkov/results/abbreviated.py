"""A formula in the state that is written, and summed, with a letter for a number in (0, 1)."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass, replace

from sympy import Expr, S

from exactmarkov.algebra import names
from exactmarkov.algebra.regions.region import Case, Region
from exactmarkov.algebra.signs import POSITIVE
from exactmarkov.algebra.substitution import substitute
from exactmarkov.document.shown import Style
from exactmarkov.model.domain import Values
from exactmarkov.results.entries import Combine, Entries, Indexed
from exactmarkov.series.cases import SeqInCases
from exactmarkov.series.convergence import Test

#: The letter. No text can name it.
ROOT = names.dummy("root in (0, 1)", "an abbreviation")


def with_root(region: Region) -> Region:
    """Declare the letter."""
    return region.declare([ROOT]).meet(1 - ROOT, POSITIVE) or region


@dataclass(frozen=True)
class Abbreviated(Entries):
    """Values in `ROOT`, which stands for `root`."""

    inner: Indexed
    root: Expr
    region: Region

    @classmethod
    def of(cls, term: Expr, root: Expr, region: Region) -> Abbreviated:
        """Take the term, in K and `ROOT`, of a law on 0, 1, …."""
        return cls(
            Indexed(SeqInCases.of(term, S.Zero, S.Infinity, with_root(region))), root, region
        )

    def states(self) -> Iterator[Hashable]:
        """Yield the states in order."""
        return self.inner.states()

    def size(self) -> int:
        """Refuse, as there are infinitely many states."""
        return self.inner.size()

    def get(self, state: object) -> Expr:
        """Return the value at a state, or at a symbol."""
        return self.inner.get(state).xreplace({ROOT: self.root})

    def sums(self, functions: list[object], combine: Combine, region: Region | None = None) -> Expr:
        """Return `combine` of Σ f(state)·value(state) for each function f."""
        total = self.inner.sums(functions, combine, region and with_root(region))
        return total.xreplace({ROOT: self.root})

    def indicator(self, event: object) -> object:
        """Return the function that is 1 on a set of states, or where a condition holds."""
        return self.inner.indicator(event)

    def mapped(self, function: Callable[[Expr], Expr], region: Region) -> Abbreviated:
        """Apply a function to each value."""
        return Abbreviated(self.inner.mapped(function, with_root(region)), self.root, region)

    def weighted(self, factor: Expr) -> Abbreviated:
        """Multiply each value by an expression in K."""
        return replace(self, inner=self.inner.weighted(factor))

    def rebound(self, values: Values, region: Region) -> Abbreviated:
        """Put values in the place of parameters."""
        inner = self.inner.rebound(values, with_root(region))
        return Abbreviated(inner, substitute(self.root, values), region)

    def tests(self) -> list[Case[Test]]:
        """Test the series of the values."""
        return self.inner.tests()

    def rows(self, name: str, style: Style, show: Callable[[Expr], str]) -> list[str]:
        """Write the values, and then what the letter stands for."""
        letter = names.unused(["sigma", "xi", "eta", "r"], self.region.symbols)
        rows = self.inner.rows(name, style, lambda value: show(value.xreplace({ROOT: letter})))
        return [*rows, style.words("with ") + f"{style.formula(letter)} = {show(self.root)}"]

    def as_sum(self, style: Style) -> str:
        """Write the series of the values."""
        formula = style.formula
        return self.inner.as_sum(
            style._replace(formula=lambda value: formula(value.xreplace({ROOT: self.root})))
        )
