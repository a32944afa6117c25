"""The description of a finite model, and its weights as elements of a field."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass, replace
from functools import cache, cached_property
from typing import Any, TypeVar

import sympy as sp
from flint import fmpq
from sympy import Expr, S

from exactmarkov import limits
from exactmarkov.algebra.field import Element, Field
from exactmarkov.algebra.regions.region import Region
from exactmarkov.algebra.spelling.textbook import Writer, tidy
from exactmarkov.algebra.substitution import substitute
from exactmarkov.linear.collector import uncollected
from exactmarkov.linear.system import Rows
from exactmarkov.model import validation
from exactmarkov.model.description import Description
from exactmarkov.model.domain import Premises, Values
from exactmarkov.model.functions import (
    StateFunction,
    as_table,
    at_states,
    is_listing,
    on_labels,
    state_names,
    unknown_state,
)
from exactmarkov.syntax.reader import is_hashable

T = TypeVar("T")


class Generator:
    """The matrix Q, or P - I, over a field that also holds some other expressions."""

    @uncollected()
    def __init__(
        self, weights: list[dict[int, Expr]], region: Region, others: Iterable[Expr] = ()
    ) -> None:
        symbolic = {w for row in weights for w in row.values() if not w.is_Rational}
        self._reduced = {w: region.reduce(w) for w in (*symbolic, *others)}
        self.field = field = Field(self._reduced.values(), region)
        self.write = Writer(field, region)
        self.zero, self.one = field(S.Zero), field(S.One)
        self._memo: dict[Hashable, Any] = {}
        self.rows: Rows = {}
        number = cache(fmpq)  # large models repeat a few weights
        for i, row in enumerate(weights):
            if symbolic or field.generators:
                entries = {j: self(w) for j, w in row.items()}
            else:
                entries = {j: number(w.p, w.q) for j, w in row.items()}
            entries[i] = -sum(entries.values(), self.zero)
            self.rows[i] = entries

    def __call__(self, expr: Expr) -> Element:
        """Convert a weight, a rational, or one of the other expressions."""
        return self.field(expr if expr.is_Rational else self._reduced[expr])

    def outflow(self) -> list[Expr]:
        """Return the total weight from each state to the others."""
        whole, expr = -self.one, self.field.expr
        return [S.One if row[i] == whole else expr(-row[i]) for i, row in self.rows.items()]

    def remember(self, key: Hashable, compute: Callable[[], T]) -> T:
        """Compute once what several questions share. An interrupted computation leaves nothing."""
        if key not in self._memo:
            self._memo[key] = compute()
        return self._memo[key]

    def on(self, inside: Iterable[int]) -> Rows:
        """Return the square block on some states, whose rows must not be changed."""
        inside = set(inside)
        if len(inside) == len(self.rows):
            return self.rows
        return {
            i: row if inside.issuperset(row) else {j: w for j, w in row.items() if j in inside}
            for i in sorted(inside)
            for row in [self.rows[i]]
        }


@dataclass(frozen=True, eq=False, kw_only=True)
class Finite(Description):
    """Finitely many labelled states; `weights[i][j]` is positive, and absent for i = j."""

    states: tuple[Hashable, ...]
    weights: list[dict[int, Expr]]

    @classmethod
    def validated(
        cls,
        states: Iterable[Hashable],
        weights: list[dict[int, Expr]],
        discrete: bool,
        premises: Premises,
        coordinates: tuple[sp.Symbol, ...] = (),
        written: validation.Written = validation.NOTHING_WRITTEN,
    ) -> Finite:
        """Check the entries, and find the domain on which they make a model."""
        symbolic = {w for row in weights for w in row.values() if not w.is_Rational}
        region = premises.region([*symbolic, *written.diagonal.values(), *written.loops.values()])
        states = tuple(states)
        weights = validation.without_zeros(states, weights, symbolic, region)
        model = cls(
            states=states,
            weights=weights,
            discrete=discrete,
            domain=region,
            premises=premises,
            coordinates=coordinates,
        )
        generator = model.generator_with(written.diagonal.values())
        outflow = generator.outflow() if discrete or written.diagonal else []
        if discrete and (plain := validation.with_plain_sums(weights, outflow, region)):
            return cls.validated(states, plain, discrete, premises, coordinates, written)
        domain = validation.domain(states, weights, outflow, discrete, written, region)
        return model if domain is region else replace(model, domain=domain)

    @property
    def labels(self) -> tuple[Hashable, ...]:
        """The states, in order."""
        return self.states

    @cached_property
    def index(self) -> dict[Hashable, int]:
        """The position of each state."""
        return {state: i for i, state in enumerate(self.states)}

    @cached_property
    def generator(self) -> Generator:
        """Q, or P - I."""
        return Generator(self.weights, self.domain)

    def generator_with(self, others: Iterable[Expr], region: Region | None = None) -> Generator:
        """Return the generator over a field that also holds some other expressions."""
        others = [expr for expr in others if not expr.is_Rational]
        return Generator(self.weights, region or self.domain, others) if others else self.generator

    @cached_property
    def matrix(self) -> sp.ImmutableMatrix:
        """P or Q."""
        limits.require(len(self.states), limits.MATRIX_STATES, "the size of a matrix")
        rows = [[S.Zero] * len(self.states) for _ in self.states]
        for i, row in enumerate(self.weights):
            for j, weight in row.items():
                rows[i][j] = tidy(weight, self.domain) if self.domain.solved else weight
            rows[i][i] = self.generator.write(self.generator.rows[i][i] + int(self.discrete))
        return sp.ImmutableMatrix(rows)

    def is_state(self, value: object) -> bool:
        """Say whether a value is one of the labels."""
        return is_hashable(value) and value in self.index

    def locate(self, state: object, region: Region) -> tuple[int, Region]:
        """Return the position of a state."""
        try:
            return self.index[state], region
        except (KeyError, TypeError):
            raise unknown_state(state, self.states) from None

    def state(self, place: int) -> Hashable:
        """Return the label at a position."""
        return self.states[place]

    def moves(self, place: int, region: Region) -> dict[int, Expr]:
        """Return the weights from a state to the others."""
        return self.weights[place]

    def function(self, value: object, region: Region) -> tuple[StateFunction, Region]:
        """Read a function of the state, and declare its new symbols."""
        function = on_labels(value, self.states, self.naming(region))
        values, region = at_states(function, self.states, self.coordinates, region)
        return StateFunction(dict(enumerate(values))), region

    def values(self, function: StateFunction) -> list[Expr]:
        """List a function in state order."""
        return list(map(function.at, range(len(self.states))))

    def state_letters(self) -> list[str]:
        """Return the model's names for its state; a matrix has none."""
        return state_names(self.coordinates) if self.coordinates else []

    def substituted(self, values: Values, premises: Premises) -> Finite:
        """Return the model with values in the place of parameters."""
        distinct = {w for row in self.weights for w in row.values()}
        new = {w: substitute(w, values) for w in distinct}
        weights = [{j: new[w] for j, w in row.items()} for row in self.weights]
        return Finite.validated(self.states, weights, self.discrete, premises, self.coordinates)

    def scaled(self, factor: object, discrete: bool, premises: Premises) -> Finite:
        """Return the model with the weights from each state multiplied by a function of it."""
        if hasattr(factor, "keys") and ... not in factor.keys():  # noqa: SIM118
            validation.refuse_missing(
                [s for s, row in zip(self.states, self.weights, strict=True) if row], factor.keys()
            )
        given = factor if is_listing(factor) else as_table(factor)
        function = on_labels(given, self.states, self.factor_naming(premises))
        factors, _ = at_states(function, self.states, self.coordinates, self.domain)
        region = premises.region({*factors, *self.domain.symbols})
        weights = [
            {j: tidy(w * f, region) for j, w in row.items()}
            for row, f in zip(self.weights, factors, strict=True)
        ]
        coordinates = self.coordinates or function.letters
        return Finite.validated(self.states, weights, discrete, premises, coordinates)
