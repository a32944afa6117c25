"""Sequences given by a few formulas in K, each on a range of indices."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from itertools import cycle, islice
from typing import NamedTuple

import sympy as sp
from sympy import Expr

from exactmarkov.algebra.names import K
from exactmarkov.algebra.regions.region import Region
from exactmarkov.series.sums import evaluated
from exactmarkov.series.terms import NO_PARAMETERS, at

_SHORT_PIECE = 3  # indices, for display


class Piece(NamedTuple):
    """The terms from `first` to `last`; `terms[r]` serves the indices that leave remainder r.

    With symbolic ends a piece may be empty (last = first - 1) on part of its region.
    """

    first: Expr
    last: Expr
    terms: tuple[Expr, ...]

    def term(self, index: Expr) -> Expr:
        """Return the formula in K that serves an index."""
        period = len(self.terms)
        if period == 1 or index.is_Integer:
            return self.terms[0 if period == 1 else int(index) % period]
        branches = [(term, sp.Eq(sp.Mod(index, period), r)) for r, term in enumerate(self.terms)]
        return sp.Piecewise(*branches[:-1], (self.terms[-1], True))

    def formula(self, index: Expr, region: Region) -> Expr:
        """Return the formula in K that serves an index, splitting by its remainder."""
        return self.terms[region.remainder(index, len(self.terms))]

    def strands(self, region: Region = NO_PARAMETERS) -> Iterator[tuple[Expr, Expr, Expr]]:
        """Yield (term, first, last) for each remainder, with the index counting periods."""
        period = len(self.terms)
        if period == 1:
            yield self.terms[0], self.first, self.last
            return
        for r, term in enumerate(self.terms):
            first, last = self.first - r, self.last - r
            first += -region.remainder(first, period) % period
            last -= 0 if last.is_infinite else region.remainder(last, period)
            yield at(term, period * K + r), first / period, last / period

    def covering_strands(self) -> Iterator[tuple[Expr, Expr, Expr]]:
        """Yield the strands; with a period and a symbolic end, those of a range that holds it."""
        if len(self.terms) == 1 or (self.first.is_number and self.last.is_number):
            return self.strands()
        first = self.first if self.first.is_number else sp.S.One
        return Piece(first, sp.S.Infinity, self.terms).strands()


@dataclass(frozen=True)
class Seq:
    """A sequence on consecutive pieces, valid on some region of the parameters.

    `signs` is a simpler sequence with the same signs, if one is known. It spares asking for the
    sign of a normalising constant such as ζ(s) - 1, which algebra cannot tell.
    """

    pieces: tuple[Piece, ...]
    signs: Seq | None = field(default=None, compare=False)

    @classmethod
    def single(cls, term: Expr, first: Expr, last: Expr) -> Seq:
        """Return the sequence with one formula."""
        return cls.joined([Piece(first, last, (term,))])

    @classmethod
    def joined(cls, pieces: list[Piece]) -> Seq:
        """Drop the empty pieces, and merge neighbours with the same formulas."""
        kept: list[Piece] = []
        for first, last, terms in pieces:
            if last - first == -1:
                continue
            if first == last and first.is_Integer:
                terms = (terms[int(first) % len(terms)],)
            if len(set(terms)) == 1:
                terms = terms[:1]
            if kept and kept[-1].terms == terms:
                first = kept.pop().first
            kept.append(Piece(first, last, terms))
        return cls(tuple(kept))

    @property
    def first(self) -> Expr:
        """The first index."""
        return self.pieces[0].first

    @property
    def last(self) -> Expr:
        """The last index, or ∞."""
        return self.pieces[-1].last

    def map(self, function: Callable[[Expr], Expr]) -> Seq:
        """Apply a function to each formula."""
        mapped = Seq.joined([p._replace(terms=tuple(map(function, p.terms))) for p in self.pieces])
        return self if mapped == self else mapped

    def reduced(self, region: Region) -> Seq:
        """Use the equations that hold on a smaller region."""
        if not region.solved:
            return self
        ends = [Piece(region.reduce(a), region.reduce(b), terms) for a, b, terms in self.pieces]
        signs = self.signs and self.signs.reduced(region)
        return Seq(Seq.joined(ends).map(region.reduce).pieces, signs)

    def shifted(self, by: int) -> Seq:
        """Return the sequence whose term K is this one's term K + by."""
        pieces = []
        for first, last, terms in self.pieces:
            turned = (terms[(r + by) % len(terms)] for r in range(len(terms)))
            pieces.append(Piece(first - by, last - by, tuple(at(term, K + by) for term in turned)))
        return Seq(tuple(pieces))

    def then(self, other: Seq) -> Seq:
        """Append a sequence that starts where this one ends."""
        return Seq.joined([*self.pieces, *other.pieces])

    def between(self, first: Expr, last: Expr, region: Region) -> Seq:
        """Return the part from `first` to `last`, a range (possibly empty) within this one's."""
        pieces: list[Piece] = []
        for piece in self.pieces:
            if piece is not self.pieces[-1] and region.ordered(piece.last + 1, first):
                continue
            start = pieces[-1].last + 1 if pieces else first
            if piece is self.pieces[-1] or region.ordered(last, piece.last):
                pieces.append(Piece(start, last, piece.terms))
                break
            pieces.append(Piece(start, piece.last, piece.terms))
        return Seq.joined(pieces)

    def combine(self, other: Seq, function: Callable[[Expr, Expr], Expr], region: Region) -> Seq:
        """Apply a function to the terms of two sequences, on the range of this one."""
        pieces = []
        for piece in self.pieces:
            for first, last, terms in other.between(piece.first, piece.last, region).pieces:
                period = math.lcm(len(piece.terms), len(terms))
                pairs = list(islice(zip(cycle(piece.terms), cycle(terms)), period))
                if first == last and first.is_Integer:
                    pairs = [pairs[int(first) % period]]
                pieces.append(Piece(first, last, tuple(function(*pair) for pair in pairs)))
        return Seq.joined(pieces)

    def times(self, other: Seq, region: Region) -> Seq:
        """Multiply term by term."""
        pieces = self.combine(other, operator.mul, region).pieces
        signs = self.noted(region).signs
        return Seq(pieces, signs and signs.combine(other, operator.mul, region))

    def noted(self, region: Region) -> Seq:
        """Share what is known of the signs with every equal sequence on the region."""
        shared = region.remember(("signs", self.pieces), lambda: self.signs)
        return Seq(self.pieces, self.signs or shared)

    def known_positive(self) -> Seq:
        """Record that each formula is 0 or else positive."""
        return Seq(self.pieces, self.map(lambda term: sp.Integer(term != 0)))

    def piece_at(self, index: Expr, region: Region) -> Piece:
        """Return the piece that holds an index."""
        return next((p for p in self.pieces[:-1] if region.at_most(index, p.last)), self.pieces[-1])

    def at(self, index: Expr, region: Region) -> Expr:
        """Return the term at an index, a number or a symbol."""
        piece = self.piece_at(index, region)
        index = region.reduce(index)
        return evaluated(region.reduce(region.resolve(piece.formula(index, region))), index, region)

    def spelled_out(self) -> Seq:
        """Give each index of a short piece its own piece, so that a neighbour may take it over."""
        pieces = []
        for first, last, terms in self.pieces:
            if (count := last - first + 1).is_Integer and count <= _SHORT_PIECE:
                pieces += [Piece(first + n, first + n, terms) for n in range(count)]
            else:
                pieces.append(Piece(first, last, terms))
        return Seq(tuple(pieces))
