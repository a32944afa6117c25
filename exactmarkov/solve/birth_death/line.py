"""A birth-death model cut into blocks where a weight vanishes, and the sequences of one class."""

import operator
from collections.abc import Callable
from typing import NamedTuple

import sympy as sp
from sympy import Expr, Integer, S

from exactmarkov.algebra.field import cancel
from exactmarkov.algebra.regions.region import Region
from exactmarkov.algebra.spelling.textbook import tidy
from exactmarkov.errors import NoClosedFormError
from exactmarkov.model.birth_death import BirthDeath
from exactmarkov.series import accumulate
from exactmarkov.series.sequence import Seq
from exactmarkov.series.terms import along, at

_UP, _DOWN, _BOTH = Integer(1), Integer(2), Integer(3)  # the directions of an edge, as bits


class Block(NamedTuple):
    """Consecutive states: one class, or a run of alike states that are each a class."""

    first: Expr
    last: Expr
    is_class: bool
    exits_down: bool
    exits_up: bool

    @property
    def closed(self) -> bool:
        """Whether no state of it leads to another class."""
        return not (self.exits_down or self.exits_up)

    @property
    def infinite(self) -> bool:
        """Whether it has no last state."""
        return self.last is S.Infinity


def blocks(model: BirthDeath, region: Region) -> list[Block]:
    """Return the blocks in order."""
    return region.remember(("blocks", model.key), lambda: _blocks(model, region))


def _blocks(model: BirthDeath, region: Region) -> list[Block]:
    up, down = (seq.map(lambda term: Integer(term != 0)) for seq in model.rates(region))
    edges = up.between(up.first, up.last - 1, region).combine(
        down.shifted(1), lambda u, d: u + 2 * d, region
    )
    if any(len(piece.terms) > 1 for piece in edges.pieces):
        raise NoClosedFormError(
            "a rate vanishes periodically, which cuts the states into infinitely many finite "
            "classes; truncated(m) gives a finite model with the first of them"
        )
    present = [p for p in edges.pieces if p.terms == (_BOTH,) or region.at_most(p.first, p.last)]
    found, first, below = [], up.first, S.Zero
    for start, end, (kind,) in Seq.joined(present).pieces:
        if kind != _BOTH:
            found.append(Block(first, start, True, below == _DOWN, kind == _UP))
            if region.at_most(start + 1, end):
                found.append(Block(start + 1, end, start + 1 == end, kind == _DOWN, kind == _UP))
            first, below = end + 1, kind
    if first is not S.Infinity:
        found.append(Block(first, up.last, True, below == _DOWN, False))
    return found


def block_at(model: BirthDeath, state: Expr, region: Region) -> Block:
    """Return the block of a state."""
    *earlier, final = blocks(model, region)
    return next((block for block in earlier if region.at_most(state, block.last)), final)


def reaches(model: BirthDeath, source: Block, goal: Block, region: Region) -> bool:
    """Say whether the states of one block lead into another."""
    every = blocks(model, region)
    i, j = every.index(source), every.index(goal)
    return all(block.exits_up for block in every[i:j]) and all(
        block.exits_down for block in every[j + 1 : i + 1]
    )


class Line(NamedTuple):
    """The states from `first` to `last` of one class."""

    model: BirthDeath
    first: Expr
    last: Expr
    region: Region

    def part(self, seq: Seq) -> Seq:
        """Restrict a sequence on all the states to these."""
        return seq.between(self.first, self.last, self.region)

    def edges(self) -> Seq:
        """Return the pair (up_k, down_{k+1}) for each edge, in textbook form."""
        pieces = []
        for piece in self._across(sp.Tuple).pieces:
            pairs = (
                piece.terms
                if piece.first != piece.last
                else [at(piece.term(piece.first), piece.first)]
            )
            tidied = (sp.Tuple(*(tidy(w, along(self.region)) for w in pair)) for pair in pairs)
            pieces.append(piece._replace(terms=tuple(tidied)))
        return Seq(tuple(pieces))

    def _across(self, function: Callable[[Expr, Expr], Expr]) -> Seq:
        up, down = self.model.rates(self.region)
        steps = up.between(self.first, self.last - 1, self.region)
        return steps.combine(down.shifted(1), function, self.region)

    def masses(self) -> Seq:
        """Return w, which is 1 at the first state."""

        def compute() -> Seq:
            if not (ratios := self._across(operator.truediv)).pieces:
                return Seq.single(S.One, self.first, self.last)
            return accumulate.running_product(ratios, self.region)

        return self.region.remember(("masses", self.model.key, self.first, self.last), compute)

    def resistances(self, last: Expr = S.Infinity) -> Seq:
        """Return 1/(w·up) on the edges up from the states as far as `last`."""
        masses = self.masses().between(self.first, last, self.region)
        up, region = self.model.rates(self.region).up, along(self.region)
        return masses.combine(up, lambda w, rate: cancel(1 / (w * rate), region), self.region)

    def flows(self) -> Seq:
        """Return w·ν, the invariant measure of the jumps."""
        return self.masses().times(self.model.rates(self.region).outflow(self.region), self.region)

    def _per_jump(self, seq: Seq) -> Seq:
        total = tidy(accumulate.total(self.flows(), self.region), self.region)
        return seq.map(lambda term: term / total)

    def jump_law(self) -> Seq:
        """Return π, the stationary law of the embedded chain."""
        return self._per_jump(self.flows())

    def holding_times(self) -> Seq:
        """Return π/ν."""
        return self._per_jump(self.masses())

    def birth_times(self) -> Seq:
        """Return 1/up. Each term of Reuter's series is at least this."""
        return self.part(self.model.rates(self.region).up).map(lambda up: 1 / up)

    def escapes(self) -> bool:
        """Say whether paths can run off to infinity."""
        return (
            self.last is S.Infinity and accumulate.test(self.resistances(), self.region).converges
        )

    def explosion_terms(self, far: bool = False) -> Seq:
        """Return w_j·Σ_{k≥j} 1/(w_k·up_k), the terms of Reuter's series, where paths escape.

        With `far`, only terms of their order, which settle its convergence.
        """
        tails = accumulate.tail_orders if far else accumulate.sums_from
        return tails(self.resistances(), self.region).times(self.masses(), self.region)
