"""Entries on levels and phases, from a generating function in `Z` or a formula in K for each phase.

`Generated.on_naturals(region, function)` is the law on 0, 1, 2, … with a given generating function.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import count
from typing import TypeVar

import sympy as sp
from sympy import Expr, S, Symbol

from exactmarkov.algebra import names
from exactmarkov.algebra.names import K
from exactmarkov.algebra.regions.conditions import path
from exactmarkov.algebra.regions.region import Case, Region
from exactmarkov.algebra.roots.disc import DiscRoot
from exactmarkov.algebra.signs import NONNEGATIVE
from exactmarkov.algebra.spelling.piecewise import joined, outcome
from exactmarkov.algebra.substitution import substitute
from exactmarkov.document.shown import Style
from exactmarkov.errors import NoClosedFormError
from exactmarkov.model.domain import Values, rebound
from exactmarkov.model.functions import StateFunction
from exactmarkov.model.levels import Layout
from exactmarkov.model.rules import Rules
from exactmarkov.model.states import Coordinates, Lattice
from exactmarkov.results.entries import Combine, Entries, Z
from exactmarkov.results.form import ROOT, Form
from exactmarkov.results.indexed import Indexed
from exactmarkov.series import accumulate
from exactmarkov.series.cases import SeqInCases
from exactmarkov.series.convergence import Test
from exactmarkov.series.pieces import sequence
from exactmarkov.series.terms import at

T = TypeVar("T")
_LEVEL = names.dummy("j", "a level")


@dataclass(frozen=True)
class Generated(Entries):
    """A `Form` for each case of a region; `summable` if the values have a finite sum."""

    region: Region
    rules: Rules
    layout: Layout
    cases: list[Case[Form]]
    summable: bool = True
    last: Expr = S.Infinity  # the highest level

    @classmethod
    def on_naturals(cls, region: Region, functions: list[Case[Expr]]) -> Generated:
        """Return the law on 0, 1, 2, … with a generating function in each case."""
        k = sp.Dummy("k")
        return cls(
            region,
            Rules((k,), (), k >= 0),
            Layout((k,), ((K,),)),
            [Case(part, Form((function,))) for part, function in functions],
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

    @cached_property
    def space(self) -> Lattice:
        """The points of the rules."""
        return Lattice(rules=self.rules, coordinates=self.rules.coordinates)

    @cached_property
    def count(self) -> Expr:
        """The number of states; while it is a symbol, that of all levels in all phases."""
        if self.last.is_Integer:
            return sp.Integer(len(list(self.states())))
        return (self.last + 1) * len(self.layout.templates)

    def states(self) -> Iterator[Hashable]:
        """Yield the states in order, or infinitely many level by level."""
        if self.rules.is_listable:
            return map(self.rules.label, self.rules.points())
        if self.rules.sizes and self.last is not S.Infinity:
            self.size()  # refuses
        phases = range(len(self.layout.templates))
        points = (self.layout.point(level, phase) for level in count() for phase in phases)
        return map(self.rules.label, filter(self.rules.inside, points))

    def at(self, place: Coordinates, region: Region) -> Expr:
        """Return the value at the level and phase of a point."""

        def compute(form: Form, part: Region) -> Expr:
            node = self.layout.node(place, part)
            return S.Zero if node is None else form.value(*node, part)

        return self._answer(region, compute)

    @cached_property
    def _phases(self) -> list[Indexed]:
        region = self.region.declare([_LEVEL], NONNEGATIVE, integer=True)
        if self.last is not S.Infinity:
            region = region.meet(self.last - _LEVEL, NONNEGATIVE) or region

        def term(phase: int) -> Expr:
            return self._answer(region, lambda form, part: form.value(_LEVEL, phase, part))

        terms = map(term, range(len(self.layout.templates)))
        return [
            Indexed(SeqInCases.of(term.xreplace({_LEVEL: K}), S.Zero, self.last, self.region))
            for term in terms
        ]

    def summed(self, functions: list[StateFunction], combine: Combine, region: Region) -> Expr:
        """Sum phase by phase."""

        def compute(form: Form, part: Region) -> Expr:
            phases = range(len(self.layout.templates))
            totals = (
                sp.Add(*(self._total(f.rest, n, form, part) for n in phases)) for f in functions
            )
            return combine(*(_settled(total, part) for total in totals))

        return self._answer(region, compute)

    def _total(self, function: Expr, phase: int, form: Form, region: Region) -> Expr:
        """Sum the function's last formula by the generating function, and mend the first levels."""
        along = self.layout.along(function, phase)
        if form.terms is not None and self.last is not S.Infinity:
            # For speed: as the solver left them, the terms of a law have one denominator.
            terms = SeqInCases.of(form.terms[phase], S.Zero, region.reduce(self.last), region)
            return Indexed(terms).sums([along], sp.Add, region)
        if form.functions is None:
            return self._phases[phase].sums([along], sp.Add, region)
        factors = sequence(along, S.Zero, S.Infinity, region)
        first, _, (tail, *periodic) = factors.pieces[-1]
        if self.summable and first.is_Integer and not periodic:
            early = [at(tail, k) for k in range(first)]
            is_finite = all(x.is_finite is not False and x is not S.NaN for x in early)
            if is_finite and (total := form.transformed(tail, phase, region)) is not None:
                gaps = ((k, factors.at(sp.Integer(k), region) - x) for k, x in enumerate(early))
                return total + sp.Add(
                    *(gap * form.value(k, phase, region) for k, gap in gaps if gap != 0)
                )
        return self._phases[phase].sums([along], sp.Add, region)

    def scaled(self, factor: Expr, region: Region) -> Generated:
        """Multiply each form; only a law, or a measure that is to become one, is scaled."""
        cases = self._on_cases(region, lambda form, r: form.map(lambda x: r.resolve(factor * x)))
        return replace(self, region=region, cases=cases, summable=True)

    def rebound(self, values: Values, region: Region) -> Generated:
        """Substitute in the form of each case that remains."""
        cases = []
        for part, form in self.cases:
            new = set(region.symbols) - set(part.symbols)
            if inner := region if len(self.cases) == 1 else rebound(part, values, new):
                cases += inner.cases(partial(form.substituted, values))
        return replace(
            self,
            region=region,
            rules=self.space.substituted_states(values).rules,
            layout=self.layout.substituted(values),
            cases=cases,
            last=substitute(self.last, values),
        )

    def tests(self) -> list[Case[Test]]:
        """Test the series of the values, phase by phase."""

        def compute(region: Region) -> Test:
            found = [
                accumulate.test(sequence(p.formula.expr, S.Zero, self.last, region), region)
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
        return [
            row
            for n, phase in enumerate(phases)
            for part in (phase.by_ranges() if self.rules.sizes else [phase])
            for row in part.rows(name, style, show, partial(self.layout.point, phase=n))
        ]

    def as_sum(self, style: Style) -> str:
        """Write the series of the values."""
        return " + ".join(phase.as_sum(style) for phase in self._phases)


def _settled(value: Expr, region: Region) -> Expr:
    """Return a total without branches, or raise why it has no value."""
    result = outcome(region, lambda: value)
    if isinstance(result, Exception):
        raise result
    return result
