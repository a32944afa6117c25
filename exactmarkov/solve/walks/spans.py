"""A function on the integers as a sum of *spans*: formulas that are 0 outside a range."""

from __future__ import annotations

from collections.abc import Iterable
from itertools import permutations
from typing import NamedTuple

import sympy as sp
from sympy import Expr, S

from exactmarkov.algebra import names
from exactmarkov.algebra.field import is_zero
from exactmarkov.algebra.names import K
from exactmarkov.algebra.regions.region import Region
from exactmarkov.algebra.signs import ANY
from exactmarkov.algebra.spelling.textbook import tidy
from exactmarkov.algebra.substitution import substitute
from exactmarkov.errors import NoClosedFormError
from exactmarkov.series.pieces import sequence
from exactmarkov.series.terms import kernels

#: The variable of a span. Unlike K it may be negative.
X = names.dummy("x", "a point of a span", integer=True)


class Span(NamedTuple):
    """A term in X, from `first` to `last`. Either may be infinite, and last ≥ first − 1."""

    first: Expr
    last: Expr
    term: Expr = S.One

    def at(self, point: Expr) -> Expr:
        """Return the term at a point."""
        return substitute(self.term, {X: point})

    def moved(self, by: Expr) -> Span:
        """Return the span whose value at x + by is this one's at x."""
        first, last = (end if end.is_infinite else end + by for end in (self.first, self.last))
        return Span(first, last, self.at(X - by))

    def mirrored(self) -> Span:
        """Return the span whose value at −x is this one's at x."""
        return Span(-self.last, -self.first, self.at(-X))

    def times(self, factor: Expr) -> Span:
        """Multiply the term."""
        return self._replace(term=self.term * factor)

    def within(self, low: Expr, high: Expr, region: Region) -> Span | None:
        """Return the part from `low` to `high`, or None if there is none."""
        if not (region.at_most(self.first, high) and region.at_most(low, self.last)):
            return None
        if self.first == self.last:
            return self
        first = self.first if region.ordered(low, self.first) else low
        last = self.last if region.ordered(self.last, high) else high
        return Span(first, last, self.term)


def spans_of(function: Expr, first: Expr, last: Expr, region: Region) -> list[Span]:
    """Split a function of X on a range that starts at −∞, or at a number that is not negative."""
    if first is S.NegativeInfinity:
        below = spans_of(substitute(function, {X: -X}), S.One, S.Infinity, region)
        above = spans_of(function, S.Zero, last, region)
        return merged([*(span.mirrored() for span in below), *above], region)
    found = []
    for low, high, terms in sequence(substitute(function, {X: K}), first, last, region).pieces:
        if len(terms) > 2:
            raise NoClosedFormError(f"there is no method for a function of period {len(terms)}")
        even, odd = terms[0], terms[-1]
        term = even if even == odd else (even + odd + (-1) ** K * (even - odd)) / 2
        found.append(Span(low, high, term.xreplace({K: X})))
    return merged(found, region)


def merged(spans: Iterable[Span], region: Region) -> list[Span]:
    """Return the same function in as few spans, and as few infinite ones, as can be seen."""
    left = [span for span in spans if span.term != 0 and span.last - span.first != -1]
    for one, other in permutations(range(len(left)), 2):
        if (both := _joined(left[one], left[other], region)) is not None:
            rest = (span for n, span in enumerate(left) if n not in (one, other))
            return merged([both, *rest], region)
    return left


def _joined(one: Span, other: Span, region: Region) -> Span | None:
    if one[:2] == other[:2]:
        parts = (x.xreplace({K: X}) for x in kernels(one.at(K) + other.at(K), region))
        return one._replace(term=sp.Add(*(tidy(x, region.declare([X], ANY)) for x in parts)))
    if one.last + 1 == other.first and is_zero(one.term - other.term, region):
        return one._replace(last=other.last)
    are_opposite = one.last is S.Infinity is other.last and is_zero(one.term + other.term, region)
    if are_opposite and region.at_most(one.first, other.first):
        return one._replace(last=other.first - 1)
    return None
