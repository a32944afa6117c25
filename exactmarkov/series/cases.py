"""A sequence over a whole region of the parameters: one `Seq` for each of its cases."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial
from typing import TypeVar

from sympy import Expr

from exactmarkov.algebra import names
from exactmarkov.algebra.names import K
from exactmarkov.algebra.regions.conditions import path
from exactmarkov.algebra.regions.region import Case, Region
from exactmarkov.algebra.spelling.piecewise import joined, outcome
from exactmarkov.algebra.spelling.textbook import tidy
from exactmarkov.series.pieces import split
from exactmarkov.series.sequence import Seq
from exactmarkov.series.sums import with_counted_sums
from exactmarkov.series.terms import along

T = TypeVar("T")
_INDEX = names.dummy("j", "index of an answer")


@dataclass(frozen=True)
class SeqInCases:
    """Terms from `first` to `last`, where the cases partition `region`."""

    region: Region
    cases: list[Case[Seq]]
    first: Expr
    last: Expr

    @classmethod
    def of(cls, expr: Expr, first: Expr, last: Expr, region: Region) -> SeqInCases:
        """Split an expression in K that has a value at each index."""

        def compute(part: Region) -> Seq:
            seq = split(expr, part.reduce(first), part.reduce(last), part)
            return seq.map(partial(with_counted_sums, region=part))

        return cls(region, region.cases(compute), first, last)

    def on_cases(self, region: Region, compute: Callable[[Seq, Region], T]) -> list[Case[T]]:
        """Run a computation on each case, within a region that is narrower or has more symbols."""

        def run(seq: Seq, part: Region) -> T:
            return compute(seq.reduced(part).noted(part), part)

        results = []
        for case in self.cases:
            facts = path(self.region, case.region) if len(self.cases) > 1 else []
            part = region.meet_all(facts)
            if part is not None:
                results += part.cases(partial(run, case.value))
        return results

    def answer(self, region: Region, compute: Callable[[Seq, Region], Expr]) -> Expr:
        """Return the result of a computation as one expression in textbook form."""
        return joined(
            region,
            self.on_cases(region, lambda seq, r: outcome(r, lambda: compute(seq, r))),
            self._main,
        )

    @cached_property
    def _main(self) -> Expr:
        """The general term, whose powers show which way up an answer should write them."""
        region, seq = min(self.cases, key=lambda case: len(case.region.solved))
        terms = (term for piece in seq.pieces for term in piece.terms)
        term = max(terms, key=lambda term: term.has(K))
        return tidy(term.as_independent(K, as_Add=False)[1], along(region))

    @cached_property
    def expr(self) -> Expr:
        """The term as one expression in K."""
        indexed = self.region.between(_INDEX, self.first, self.last) or self.region
        value = self.answer(indexed, lambda seq, part: seq.spelled_out().at(_INDEX, part))
        return value.xreplace({_INDEX: K})
