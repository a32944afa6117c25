"""A birth-death model cut into blocks where a weight vanishes, and the sequences of one class."""

from collections.abc import Callable
from typing import NamedTuple

from sympy import Expr, Integer, S

from exactmarkov.algebra.field import cancel
from exactmarkov.algebra.regions.region import Region
from exactmarkov.errors import NoClosedFormError
from exactmarkov.model.birth_death import BirthDeath
from exactmarkov.series import accumulate
from exactmarkov.series.sequence import Seq
from exactmarkov.series.terms import along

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
    return region.remember(
        ("blocks", model.up, model.down, model.capacity), lambda: _blocks(model, region)
    )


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

    def _kept(self, name: str, compute: Callable[[], Seq]) -> Seq:
        key = name, self.model.up, self.model.down, self.model.capacity, self.first, self.last
        return self.region.remember(key, compute)

    def part(self, seq: Seq) -> Seq:
        """Restrict a sequence on all the states to these."""
        return seq.between(self.first, self.last, self.region)

    def _plain(self, term: Expr) -> Expr:
        return cancel(term, along(self.region))

    def masses(self) -> Seq:
        """Return w, which is 1 at the first state."""

        def compute() -> Seq:
            up, down = self.model.rates(self.region)
            steps = up.between(self.first, self.last - 1, self.region)
            ratios = steps.combine(down.shifted(1), lambda a, b: a / b, self.region)
            if not ratios.pieces:
                return Seq.single(S.One, self.first, self.last)
            return accumulate.running_product(ratios, self.region)

        return self._kept("masses", compute)

    def resistances(self, last: Expr) -> Seq:
        """Return 1/(w·up) on the edges up from the states as far as `last`."""
        masses = self.masses().between(self.first, last, self.region)
        return masses.combine(
            self.model.rates(self.region).up, lambda w, up: self._plain(1 / (w * up)), self.region
        )

    def flows(self) -> Seq:
        """Return w·ν, the invariant measure of the jumps."""
        return self.masses().times(self.model.rates(self.region).outflow(self.region), self.region)

    def escapes(self) -> bool:
        """Say whether paths can run off to infinity."""
        return (
            self.last is S.Infinity
            and accumulate.test(self.resistances(self.last), self.region).converges
        )

    def explosion_terms(self, far: bool = False) -> Seq:
        """Return w_j·Σ_{k≥j} 1/(w_k·up_k), the terms of Reuter's series, where paths escape.

        With `far`, only terms of their order, which settle its convergence.
        """
        tails = accumulate.tail_orders if far else accumulate.sums_from
        return tails(self.resistances(self.last), self.region).times(self.masses(), self.region)
