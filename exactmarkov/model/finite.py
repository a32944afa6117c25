"""The description of a finite model, and its weights as elements of a field."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache, cached_property
from typing import Any, NamedTuple, Self

import sympy as sp
from flint import fmpq
from sympy import Expr, S

from exactmarkov import limits
from exactmarkov.algebra.field import Element, Field
from exactmarkov.algebra.memo import Memo
from exactmarkov.algebra.regions.region import Region
from exactmarkov.algebra.spelling.textbook import Writer, tidy
from exactmarkov.algebra.substitution import substitute
from exactmarkov.algebra.unspecified import numbered
from exactmarkov.errors import InvalidModelError, UndecidedError
from exactmarkov.linear.collector import uncollected
from exactmarkov.linear.system import Rows
from exactmarkov.model import validation
from exactmarkov.model.description import Description
from exactmarkov.model.domain import Premises, Values
from exactmarkov.model.functions import (
    as_table,
    is_listing,
    state_names,
)
from exactmarkov.model.states import Labels
from exactmarkov.model.validation import Weights


class Generator:
    """The matrix Q, or P - I, over a field that also holds some other expressions."""

    @uncollected()
    def __init__(self, weights: Weights, region: Region, others: Iterable[Expr] = ()) -> None:
        symbolic = {w for row in weights for w in row.values() if not w.is_Rational}
        self._reduced = {w: region.reduce(w) for w in (*symbolic, *others)}
        self.field = field = Field(self._reduced.values(), region)
        self.write = Writer(field, region)
        self.zero, self.one = field(S.Zero), field(S.One)
        self.remember = Memo().remember  # what several questions share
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


class Annotations(NamedTuple):
    """What comes with a model beside its moves: where it starts, and sets and rewards by name."""

    starts: tuple[Hashable, ...] = ()
    sets: Mapping[str, frozenset[Hashable]] = {}
    rewards: Mapping[str, dict[Hashable, Expr]] = {}

    def substituted(self, values: Values) -> Annotations:
        """Put values in the place of the parameters of the rewards."""
        rewards = {
            name: type(reward)({state: substitute(x, values) for state, x in reward.items()})
            for name, reward in self.rewards.items()
        }
        return self._replace(rewards=rewards)


NO_ANNOTATIONS = Annotations()


@dataclass(frozen=True, eq=False, kw_only=True)
class Finite(Description, Labels):
    """Finitely many labelled states; `weights[i][j]` is positive, and absent for i = j."""

    weights: Weights
    annotations: Annotations = NO_ANNOTATIONS

    @classmethod
    def validated(
        cls,
        states: Iterable[Hashable],
        weights: Weights,
        discrete: bool,
        premises: Premises,
        coordinates: tuple[sp.Symbol, ...] = (),
        written: validation.Written = validation.NOTHING_WRITTEN,
    ) -> Finite:
        """Check the entries, and find the domain on which they make a model."""
        symbolic = {w for row in weights for w in row.values() if not w.is_Rational}
        if named := {w: new for w in symbolic if (new := numbered(w)) != w}:
            weights = [{j: named.get(w, w) for j, w in row.items()} for row in weights]
            loops = {i: numbered(loop) for i, loop in written.loops.items()}
            written, premises = written._replace(loops=loops), premises.numbered()
            symbolic = {named.get(w, w) for w in symbolic}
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
        try:
            domain = validation.Listing(states, weights, outflow, discrete, written).domain(region)
        except InvalidModelError as error:
            error.args += (validation.named_constants([*symbolic, *written.diagonal.values()]),)
            raise
        return model if domain is region else replace(model, domain=domain)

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

    def moves(self, place: int, region: Region) -> dict[int, Expr]:
        """Return the weights from a state to the others."""
        return self.weights[place]

    def arrivals(self, place: int, region: Region) -> dict[int, Expr]:
        """Return the weights into a state from the others."""
        return self._columns[place]

    @cached_property
    def _columns(self) -> Weights:
        columns: Weights = [{} for _ in self.states]
        for i, row in enumerate(self.weights):
            for j, weight in row.items():
                columns[j][i] = weight
        return columns

    def state_letters(self) -> list[str]:
        """Return the model's names for its state; a matrix has none."""
        return state_names(self.coordinates) if self.coordinates else []

    def substituted(self, values: Values, premises: Premises) -> Finite:
        """Return the model with values in the place of parameters."""
        distinct = {w for row in self.weights for w in row.values()}
        new = {w: _decided(substitute(w, values), premises) for w in distinct}
        weights = [{j: new[w] for j, w in row.items()} for row in self.weights]
        model = Finite.validated(self.states, weights, self.discrete, premises, self.coordinates)
        return model.annotated(self.annotations.substituted(values))

    def annotated(self, annotations: Annotations) -> Finite:
        """Return the model with a start and names. A symbol in a reward is a parameter too."""
        if annotations == self.annotations:
            return self
        earned = {x for reward in annotations.rewards.values() for x in reward.values()}
        domain = self.domain.declare(sp.Tuple(*earned).free_symbols)
        return replace(self, annotations=annotations, domain=domain)

    def derived(self, **changes: Any) -> Self:
        """Return a model that is valid on this one's domain. Rewards hold only for these moves."""
        return super().derived(**{"annotations": Annotations(self.annotations.starts)} | changes)

    def scaled(self, factor: object, discrete: bool, premises: Premises) -> Finite:
        """Return the model with the weights from each state multiplied by a function of it."""
        if not is_listing(factor) and ... not in (table := as_table(factor)):
            moving = (state for state, row in zip(self.states, self.weights, strict=True) if row)
            validation.refuse_missing(moving, table)
        function = self._factor(factor, premises)
        factors = self.values(function)
        region = premises.region({*factors, *self.domain.symbols})
        weights = [
            {j: tidy(w * f, region) for j, w in row.items()}
            for row, f in zip(self.weights, factors, strict=True)
        ]
        coordinates = self.coordinates or function.letters
        return Finite.validated(self.states, weights, discrete, premises, coordinates)


def _decided(weight: Expr, premises: Premises) -> Expr:
    """Work out a minimum in a weight, if the premises leave it one value."""
    if weight.is_number or not weight.has(sp.Min):
        return weight
    region = premises.region([weight])
    with suppress(UndecidedError):
        (_, first), *others = region.cases(lambda part: part.resolve(weight))
        return weight if others else tidy(first, region)
    return weight
