"""Classes, periods and reversibility of a birth-death model."""

from collections.abc import Callable, Hashable
from typing import Any

import sympy as sp
from sympy import S

from exactmarkov import limits
from exactmarkov.algebra.printing import text
from exactmarkov.algebra.regions.conditions import plain, where
from exactmarkov.algebra.regions.region import Case, Region
from exactmarkov.errors import NoClosedFormError, NotUniqueError, UndefinedError
from exactmarkov.model.birth_death import BirthDeath
from exactmarkov.series.terms import at
from exactmarkov.solve.birth_death.line import Block, Line, block_at, blocks
from exactmarkov.solve.birth_death.solver import BIRTH_DEATH
from exactmarkov.solve.questions.structure import (
    AbsorbingStates,
    CommunicatingClasses,
    IsIrreducible,
    IsReversible,
    Period,
    RecurrentClasses,
    TransientStates,
)


def spanned(block: Block) -> str:
    """Write the states of a block for a message."""
    if block.first == block.last:
        return f"{{{text(block.first)}}}"
    return f"{{{text(block.first)}, …" + ("}" if block.infinite else f", {text(block.last)}}}")


def members(block: Block) -> Any:
    """Return the states of a class: a frozenset if they can be listed, and else a Range."""
    if block.first == block.last:
        return frozenset({int(block.first) if block.first.is_Integer else block.first})
    if (
        block.first.is_Integer
        and block.last.is_Integer
        and block.last - block.first < limits.STATES
    ):
        return frozenset(range(block.first, block.last + 1))
    return sp.Range(block.first, block.last + 1)


def singled_out(block: Block) -> list[Block]:
    """Return the classes of a block."""
    if block.is_class:
        return [block]
    if not (count := block.last - block.first + 1).is_Integer:
        raise NoClosedFormError(
            f"each state of {spanned(block)} is a class by itself, so the classes cannot be listed"
        )
    limits.require(count, limits.STATES, "the number of classes")
    return [
        block._replace(first=block.first + n, last=block.first + n, is_class=True)
        for n in range(count)
    ]


def _chosen(model: BirthDeath, what: str, keep: Callable[[Block, Region], bool]) -> list[Block]:
    """Return the blocks that pass a test, if they are the same all over the domain."""
    cases = model.domain.cases(lambda region: [b for b in blocks(model, region) if keep(b, region)])
    general = max(cases, key=lambda case: len(case.value) - len(case.region.solved) / 100).value
    for number, (region, found) in enumerate(cases):  # a class such as {1, …, N - 1} may be empty
        there = [(region.reduce(block.first), region.reduce(block.last)) for block in general]
        if [(a, b) for a, b in there if b - a != -1] == [block[:2] for block in found]:
            cases[number] = Case(region, general)
    return plain(model.domain, cases, what, lambda found: ", ".join(map(spanned, found)) or "none")


def _is_recurrent(model: BirthDeath, block: Block, region: Region) -> bool:
    return block.closed and not (
        block.is_class and Line(model, block.first, block.last, region).escapes()
    )


def _states(found: list[Block]) -> Any:
    sets = [members(block) for block in found]
    if all(isinstance(part, frozenset) for part in sets):
        return [state for part in sets for state in sorted(part)]
    return sp.Union(
        *(sp.FiniteSet(*part) if isinstance(part, frozenset) else part for part in sets),
        evaluate=len(sets) == 1,
    )


@BIRTH_DEATH.answers(CommunicatingClasses, RecurrentClasses)
def _classes(model: BirthDeath, question: CommunicatingClasses | RecurrentClasses) -> list[Any]:
    recurrent = isinstance(question, RecurrentClasses)
    found = _chosen(
        model,
        "the list of classes",
        lambda b, region: not recurrent or _is_recurrent(model, b, region),
    )
    return [members(one) for block in found for one in singled_out(block)]


@BIRTH_DEATH.answers(TransientStates)
def _transient_states(model: BirthDeath, question: TransientStates) -> Any:
    return _states(
        _chosen(
            model,
            "the set of transient states",
            lambda b, region: not _is_recurrent(model, b, region),
        )
    )


@BIRTH_DEATH.answers(AbsorbingStates)
def _absorbing_states(model: BirthDeath, question: AbsorbingStates) -> Any:
    def absorbing(block: Block, region: Region) -> bool:
        return block.closed and (not block.is_class or region.at_most(block.last, block.first))

    return _states(_chosen(model, "the set of absorbing states", absorbing))


def _yes_or_no(model: BirthDeath, test: Any) -> Any:
    condition = where(model.domain, model.domain.cases(test))
    return bool(condition) if condition in (S.true, S.false) else condition


@BIRTH_DEATH.answers(IsIrreducible)
def _is_irreducible(model: BirthDeath, question: IsIrreducible) -> Any:
    return _yes_or_no(model, lambda region: len(blocks(model, region)) == 1)


@BIRTH_DEATH.answers(IsReversible)
def _is_reversible(model: BirthDeath, question: IsReversible) -> Any:
    return _yes_or_no(model, lambda region: all(block.closed for block in blocks(model, region)))


def main_block(model: BirthDeath, state: sp.Expr | None, region: Region) -> Block:
    """Return the block of a state, or else the only infinite block, or else the only closed one."""
    if state is not None:
        return block_at(model, state, region)
    every = blocks(model, region)
    closed = [block for block in every if block.closed]
    if every[-1].infinite and (every[-1].is_class or not closed):
        return every[-1]
    if len(closed) > 1 or not closed[0].is_class:
        raise NotUniqueError(
            f"there are several closed classes, in {', '.join(map(spanned, closed))}; name a state"
        )
    return closed[0]


def located(model: BirthDeath, state: Hashable | None) -> tuple[sp.Expr | None, Region]:
    """Read an optional state."""
    return (None, model.domain) if state is None else model.locate(state, model.domain)


def cycle(model: BirthDeath, first: sp.Expr, last: sp.Expr, region: Region) -> int:
    """Return the period of the class from `first` to `last`, or 0 if no path returns."""
    if not model.discrete:
        return 1
    for start, end, terms in (
        model.rates(region).outflow(region).between(first, last, region).pieces
    ):
        totals = [at(term, start) if start == end else term for term in terms]
        if not all(region.is_nothing(total - 1) for total in totals) and region.at_most(start, end):
            return 1
    return 2 if region.at_most(first + 1, last) else 0


@BIRTH_DEATH.answers(Period)
def _period(model: BirthDeath, question: Period) -> int:
    state = None if question.state is None else model.state(question.state)
    place, domain = located(model, state)

    def compute(region: Region) -> int:
        block = main_block(model, place, region)
        first = block.first if place is None else place
        return cycle(
            model, *((block.first, block.last) if block.is_class else (first, first)), region
        )

    period = plain(domain, domain.cases(compute), "the period", lambda d: str(d or "none"))
    if not period:
        raise UndefinedError("no path returns to this state, so it has no period")
    return period
