"""Entries on levels and phases, from a generating function in `Z` or a formula in K for each phase.

`Generated.on_naturals(region, function)` is the law on 0, 1, 2, … with a given generating function.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import count
from typing import Any, TypeVar

import sympy as sp
from sympy import Expr, S, Symbol

from exactmarkov.algebra import names
from exactmarkov.algebra.atoms import is_rational_function
from exactmarkov.algebra.names import K
from exactmarkov.algebra.regions.conditions import path
from exactmarkov.algebra.regions.region import Case, Region
from exactmarkov.algebra.signs import NONNEGATIVE
from exactmarkov.algebra.spelling.piecewise import joined, outcome
from exactmarkov.algebra.spelling.textbook import tidy
from exactmarkov.algebra.substitution import substitute
from exactmarkov.document.shown import Style
from exactmarkov.errors import InvalidModelError, NoClosedFormError
from exactmarkov.model.countable import locate_point
from exactmarkov.model.domain import Values, incoming, rebound
from exactmarkov.model.functions import (
    Naming,
    on_tuples,
    read_function,
    refuse_as_constants,
    with_constants,
)
from exactmarkov.model.levels import Layout
from exactmarkov.model.rules import Rules
from exactmarkov.results.entries import Combine, Entries, Indexed, Z, indicator
from exactmarkov.results.form import ROOT, Form
from exactmarkov.series import accumulate
from exactmarkov.series.cases import SeqInCases
from exactmarkov.series.convergence import Test
from exactmarkov.series.pieces import sequence
from exactmarkov.series.terms import at
from exactmarkov.transforms.disc import DiscRoot

T = TypeVar("T")
_LEVEL = sp.Dummy("j", dummy_index=7_300_000_000_008)


@dataclass(frozen=True)
class Generated(Entries):
    """A `Form` for each case of a region; `summable` if the values have a finite sum."""

    region: Region
    rules: Rules
    layout: Layout
    cases: list[Case[Form]]
    summable: bool = True

    @classmethod
    def on_naturals(cls, region: Region, function: Expr) -> Generated:
        """Return the law on 0, 1, 2, … with a generating function."""
        k = sp.Dummy("k")
        return cls(
            region,
            Rules((k,), (), k >= 0),
            Layout((k,), ((K,),)),
            [Case(region, Form((function,)))],
        )

    def _on_cases(self, region: Region, compute: Callable[[Form, Region], T]) -> list[Case[T]]:
        results = []
        for part, form in self.cases:
            inner = region if len(self.cases) == 1 else region.meet_all(path(self.region, part))
            results += inner.cases(partial(compute, form)) if inner else []
        return results

    def _answer(self, region: Region, compute: Callable[[Form, Region], Expr]) -> Expr:
        return joined(
            region, self._on_cases(region, lambda f, r: outcome(r, partial(compute, f, r)))
        )

    def states(self) -> Iterator[Hashable]:
        """Yield the states level by level, without end."""
        points = (
            self.layout.point(level, phase)
            for level in count()
            for phase in range(len(self.layout.templates))
        )
        return map(self.rules.label, filter(self.rules.inside, points))

    def size(self) -> int:
        """Refuse: the states cannot be counted."""
        raise InvalidModelError(
            "there are ∞ states, which cannot be listed; ask for one state, for a symbol such "
            "as j, or use truncated"
        )

    def get(self, state: object) -> Expr:
        """Return the value at a state, which may hold symbols."""
        point, region = locate_point(state, self.rules, self.region)

        def compute(form: Form, part: Region) -> Expr:
            node = self.layout.node(point, part)
            return S.Zero if node is None else form.value(*node, part)

        return self._answer(region, compute)

    @cached_property
    def _phases(self) -> list[Indexed]:
        region = self.region.declare([_LEVEL], NONNEGATIVE, integer=True)

        def term(phase: int) -> Expr:
            return self._answer(region, lambda form, part: form.value(_LEVEL, phase, part))

        terms = map(term, range(len(self.layout.templates)))
        return [
            Indexed(SeqInCases.of(term.xreplace({_LEVEL: K}), S.Zero, S.Infinity, self.region))
            for term in terms
        ]

    def sums(self, functions: list[object], combine: Combine, region: Region | None = None) -> Expr:
        """Return `combine` of Σ f(state)·value(state) for each function f."""
        base, coordinates = region or self.region, self.rules.coordinates
        read = (read_function(f, Naming.of_law(base, coordinates)) for f in functions)
        exprs = [
            on_tuples(f, coordinates, lambda state: locate_point(state, self.rules, base)[0])
            for f in read
        ]
        negative = not all(low.is_nonnegative for low, _ in self.rules.box)
        region = with_constants(base, exprs, coordinates, negative)

        def of_phase(expr: Expr, phase: int, form: Form, part: Region) -> Expr:
            along = expr.xreplace(
                dict(zip(self.rules.coordinates, self.layout.templates[phase], strict=True))
            )
            factors = sequence(along, S.Zero, S.Infinity, part)
            first, _, (tail, *others) = factors.pieces[-1]
            usable = (
                self.summable
                and first.is_Integer
                and not others
                and all(
                    at(tail, k).is_finite is not False and at(tail, k) is not S.NaN
                    for k in range(first)
                )
            )
            if not usable or (total := form.transformed(tail, phase, part)) is None:
                return self._phases[phase].sums([along], lambda value: value, part)
            gaps = ((k, factors.at(sp.Integer(k), part) - at(tail, k)) for k in range(first))
            return total + sp.Add(
                *(gap * form.value(k, phase, part) for k, gap in gaps if gap != 0)
            )

        def compute(form: Form, part: Region) -> Expr:
            phases = range(len(self.layout.templates))
            return combine(
                *(
                    _settled(sp.Add(*(of_phase(e, n, form, part) for n in phases)), part)
                    for e in exprs
                )
            )

        return self._answer(region, compute)

    def indicator(self, event: object) -> object:
        """Return the function that is 1 on a set of states, or where a condition holds."""
        return indicator(event, Naming.of_law(self.region, self.rules.coordinates))

    def mapped(self, function: Callable[[Expr], Expr], region: Region) -> Generated:
        """Multiply each value by a constant; the result is a distribution."""
        cases = self._on_cases(region, lambda form, r: form.map(lambda x: r.resolve(function(x))))
        return replace(self, region=region, cases=cases, summable=True)

    def weighted(self, factor: Expr) -> Generated:
        """Multiply each value by an expression in the level K."""
        terms = tuple(phase.formula.expr * factor for phase in self._phases)
        return replace(self, cases=[Case(self.region, Form(None, terms))])

    def rebound(self, values: Values, region: Region) -> Generated:
        """Put values in the place of parameters."""
        refuse_as_constants(incoming(values), self.rules.coordinates)
        cases = []
        for part, form in self.cases:
            if inner := (
                region
                if len(self.cases) == 1
                else rebound(part, values, set(region.symbols) - set(part.symbols))
            ):
                new = form.map(lambda expr: substitute(expr, values))._replace(
                    root=substitute(form.root, values)
                )
                rational = is_rational_function(root := tidy(new.root, inner))
                cases.append(
                    Case(
                        inner,
                        new.map(lambda e: e.xreplace({ROOT: root}))
                        if rational
                        else new._replace(root=root),
                    )
                )
        return replace(self, region=region, cases=cases)

    def tests(self) -> list[Case[Test]]:
        """Test the series of the values, phase by phase."""

        def compute(region: Region) -> Test:
            found = [
                accumulate.test(sequence(p.formula.expr, S.Zero, S.Infinity, region), region)
                for p in self._phases
            ]
            return next((test for test in found if not test.converges), found[0])

        return self.region.cases(compute)

    def rows(self, name: str, style: Style, show: Callable[[Expr], str]) -> list[str]:
        """Write each phase's formula, or where there is none, the generating function."""
        parts = [x for _, form in self.cases for x in (form.root, *(form.terms or ()))]
        letters: dict[Expr, Symbol] = {}
        for root in sp.ordered(sp.Tuple(*parts).atoms(DiscRoot)):
            letters[root] = names.unused("ruvw", [*self.region.symbols, *letters.values()])
        rows = self._rows(name, style, lambda value: show(value.xreplace(letters)))
        for root, r in letters.items():
            rows.append(
                style.words("where ")
                + style.formula(r)
                + style.words(" is the root nearest to 0 of ")
                + style.formula(root.args[0](r))
            )
        return rows

    def _rows(self, name: str, style: Style, show: Callable[[Expr], str]) -> list[str]:
        try:
            phases = self._phases
        except NoClosedFormError:
            z = names.unused("zxy", self.region.symbols)
            j = names.unused("jkil", self.region.symbols)
            function = self._answer(
                self.region.declare([z]),
                lambda form, _: (form.functions or ())[0].xreplace({Z: z, ROOT: form.root}),
            )
            return [
                style.pick(f"Σ_{j} {name}({j})·{z}^{j}", rf"\sum_{j} {name}({j}) \, {z}^{j}")
                + f" = {show(function)}"
            ]
        if self.layout.templates == ((K,),):
            return phases[0].rows(name, style, show)
        return [
            row
            for n, phase in enumerate(phases)
            for row in phase.rows(name, style, show, partial(self._label, n, style))
        ]

    def _label(self, phase: int, style: Style, level: Any) -> str:
        return ", ".join(map(style.label, self.layout.point(level, phase)))

    def as_sum(self, style: Style) -> str:
        """Write the series of the values."""
        return " + ".join(phase.as_sum(style) for phase in self._phases)


def _settled(value: Expr, region: Region) -> Expr:
    """Return a total without branches, or raise why it has no value."""
    result = outcome(region, lambda: value)
    if isinstance(result, Exception):
        raise result
    return result
