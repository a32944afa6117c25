"""Laws that are worked out, and written, with a letter for a number in (0, 1)."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass

from sympy import Expr, S, Sum

from exactmarkov.algebra import names
from exactmarkov.algebra.regions.region import Region
from exactmarkov.algebra.signs import NONNEGATIVE, POSITIVE
from exactmarkov.algebra.spelling.piecewise import piecewise, simplified
from exactmarkov.algebra.spelling.textbook import tidy
from exactmarkov.algebra.substitution import substitute
from exactmarkov.document.shown import Style
from exactmarkov.model.domain import Values
from exactmarkov.model.functions import StateFunction
from exactmarkov.model.states import Interval
from exactmarkov.results.entries import Combine, Entries
from exactmarkov.results.hitting_time import TimeLaw
from exactmarkov.results.indexed import Indexed
from exactmarkov.series.cases import SeqInCases

#: The letter. No text can name it.
ROOT = names.dummy("root in (0, 1)", "an abbreviation")


def with_root(region: Region) -> Region:
    """Declare the letter."""
    return region.declare([ROOT]).meet(1 - ROOT, POSITIVE) or region


@dataclass(frozen=True)
class Abbreviated(Entries):
    """The values of `inner`, in which `ROOT` stands for `root`."""

    inner: Indexed
    root: Expr
    region: Region

    count = S.Infinity

    @classmethod
    def of(cls, term: Expr, root: Expr, region: Region) -> Abbreviated:
        """Take the term, in K and `ROOT`, of a law on 0, 1, …."""
        formula = SeqInCases.of(term, S.Zero, S.Infinity, with_root(region))
        return cls(Indexed(formula), root, region)

    @property
    def space(self) -> Interval:
        """The states 0, 1, …."""
        return self.inner.space

    def states(self) -> Iterator[Hashable]:
        """Yield the states in order."""
        return self.inner.states()

    def at(self, place: Expr, region: Region) -> Expr:
        """Return a term, with the number in the place of the letter."""
        return self.inner.at(place, with_root(region)).xreplace({ROOT: self.root})

    def summed(self, functions: list[StateFunction], combine: Combine, region: Region) -> Expr:
        """Sum with the letter, of which all that matters is that it lies in (0, 1)."""
        return self.inner.summed(functions, combine, with_root(region)).xreplace({ROOT: self.root})

    def scaled(self, factor: Expr, region: Region) -> Abbreviated:
        """Multiply each term."""
        return self.of(factor * self.inner.formula.expr, self.root, region)

    def rebound(self, values: Values, region: Region) -> Abbreviated:
        """Substitute in the term and in the number."""
        return self.of(
            substitute(self.inner.formula.expr, values), substitute(self.root, values), region
        )

    def rows(self, name: str, style: Style, show: Callable[[Expr], str]) -> list[str]:
        """Write the values, and then what the letter stands for."""
        letter = names.unused(["sigma", "xi", "eta", "r"], self.region.symbols)
        rows = self.inner.rows(name, style, lambda v: show(v.xreplace({ROOT: letter})))
        return [*rows, style.words("with ") + f"{style.formula(letter)} = {show(self.root)}"]


def spelled_out(value: Expr, root: Expr, region: Region) -> Expr:
    """Put the number in the place of the letter. One with a Σ reads best as it stands."""
    whole = value.xreplace({ROOT: root})
    if not root.has(Sum):
        return simplified(whole, region)

    def there(part: Region) -> Expr:
        return (
            part.resolve(whole) if part.solved == region.solved else tidy(part.resolve(whole), part)
        )

    return piecewise(region, region.cases(there))


@dataclass(frozen=True)
class AbbreviatedTime(TimeLaw):
    """The law `inner`, in which `ROOT` stands for `root`."""

    inner: TimeLaw
    root: Expr

    def transform(self, value: Expr) -> Expr:
        """Return the transform."""
        region = self.region.declare(value.free_symbols, NONNEGATIVE)
        return spelled_out(self.inner.transform(value), self.root, region)

    def moment(self, order: int) -> Expr:
        """Return a moment."""
        return spelled_out(self.inner.moment(order), self.root, self.region)

    def variance(self) -> Expr:
        """Return the variance."""
        return spelled_out(self.inner.variance(), self.root, self.region)

    def at(self, time: Expr, region: Region, cumulative: bool) -> Expr:
        """Return the density at a time, or the probability up to it."""
        return spelled_out(self.inner.at(time, with_root(region), cumulative), self.root, region)

    def beyond(self, time: Expr, region: Region) -> Expr:
        """Return the probability beyond a time."""
        return spelled_out(self.inner.beyond(time, with_root(region)), self.root, region)
