"""The law of a hitting time whose graph depends on a threshold that is a symbol."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import sympy as sp
from sympy import Expr, S

from exactmarkov.algebra.regions.conditions import where
from exactmarkov.algebra.regions.region import Case, Region
from exactmarkov.algebra.signs import ANY
from exactmarkov.algebra.spelling.piecewise import simplified
from exactmarkov.model.description import read_time
from exactmarkov.results.hitting_time import HittingTime


@dataclass(frozen=True, eq=False, repr=False)
class TimeInCases(HittingTime):
    """One law for each part of the region."""

    _cases: list[Case[HittingTime]]

    @classmethod
    def of(cls, region: Region, cases: list[Case[HittingTime]]) -> TimeInCases:
        """Join the laws on the parts of a region."""
        first = cases[0].value
        return cls(S.NaN, first._discrete, region, first._at_once, cases)

    def _joined(self, ask: Callable[[HittingTime], Expr], region: Region) -> Expr:
        branches = [
            (ask(law), where(self._region, [Case(r, r is part) for r, _ in self._cases]))
            for part, law in self._cases
        ]
        value = sp.Piecewise(*branches)
        return simplified(value, region.declare(value.free_symbols, ANY))

    def _at(self, at: object, cumulative: bool) -> Expr:
        _, region = read_time(at, self._discrete, self._region)
        return self._joined(lambda law: law._at(at, cumulative), region)

    def _value(self, s: Expr, region: Region) -> Expr:
        return self._joined(lambda law: law._value(s, region), region)

    def _moment(self, order: int) -> Expr:
        return self._joined(lambda law: law._moment(order), self._region)
