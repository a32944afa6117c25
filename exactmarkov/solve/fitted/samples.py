"""A model at the sizes 1, 2, 3, …, and the formula that some values on those models suggest."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import islice, product
from typing import TypeGuard

import sympy as sp
from sympy import Expr, S, Symbol

from exactmarkov.algebra import names
from exactmarkov.algebra.atoms import has_no_value
from exactmarkov.algebra.regions.points import generic_point
from exactmarkov.algebra.regions.region import Region
from exactmarkov.algebra.signs import relation
from exactmarkov.algebra.substitution import substitute
from exactmarkov.algebra.unspecified import sequences_among
from exactmarkov.errors import InvalidModelError, NotUniqueError, TooLargeError, UndefinedError
from exactmarkov.linear.fitting import fit
from exactmarkov.model.countable import Countable
from exactmarkov.model.finite import Finite
from exactmarkov.model.parametric import Parametric
from exactmarkov.model.polytopes import Polytope
from exactmarkov.model.rules import Point
from exactmarkov.results.reasons import Reason
from exactmarkov.solve.engine import ask
from exactmarkov.solve.questions.longrun import Stationary
from exactmarkov.solve.window import process

_SMALL = 2  # sizes up to this one are left out of a fit, as their boundaries may coincide
_LARGEST = 18  # for giving up: the size
_MOST_SYMBOLS = 4  # for giving up: the coordinates and the sizes together
_STATES = 70  # that are solved for each of those symbols, and a little more
_MOST_EXCEPTIONS = 12  # for giving up: the states of small sizes that are cases of their own
_CEILINGS = (60, 16, 10, 7)  # on the total of 1, 2, … coordinates that have no bound
#: What a sample or a wrong fit may raise. It says nothing of the model, so the solver declines.
MISHAPS = (InvalidModelError, NotUniqueError, TooLargeError, UndefinedError, ZeroDivisionError)


class Fit(Reason):
    """Exact solutions suggest a formula, which is then proved in the equations."""

    model: Countable
    formula: Expr  # in the coordinates
    letter: str | None  # of the unknowns of a first-step problem; None for an invariant measure


def is_fittable(model: Parametric) -> TypeGuard[Countable]:
    """Say whether a model has rules, and numbers can stand for its parameters."""
    return type(model) is Countable and not sequences_among(model.domain.symbols)


@dataclass(frozen=True, eq=False)
class Sample:
    """The finite model on some points, with `values` for the sizes and perhaps the parameters."""

    values: dict[Symbol, Expr]
    points: list[Point]
    model: Finite

    @cached_property
    def law(self) -> list[Expr]:
        """The stationary law."""
        law = ask(self.model, Stationary(self.model.domain))
        return [chance for _, chance in law.entries.finite_items()]


#: Some values on a sample, by the position of their states.
Solve = Callable[[Sample], dict[int, Expr]]


@dataclass(frozen=True)
class Samples:
    """A model whose states, in the coordinates `point`, fill a polytope.

    If that is not bounded, no move may raise the total of the coordinates. `constants` are the
    symbols of the question that a fit depends on.
    """

    model: Countable
    region: Region
    point: Sequence[Symbol]
    polytope: Polytope
    constants: frozenset[Symbol] = frozenset()

    @cached_property
    def sizes(self) -> list[Symbol]:
        """The whole parameters, which a fit takes as variables."""
        return sorted(self._parameters & self.region.integers, key=names.order)

    @property
    def _parameters(self) -> frozenset[Symbol]:
        return (self.model.rules.parameters | self.constants) - self.region.solved.keys()

    @property
    def variables(self) -> list[Symbol]:
        """The coordinates that are free, and the sizes."""
        return [*self.polytope.variables, *self.sizes]

    @cached_property
    def numbered(self) -> list[Sample]:
        """The smallest samples, all with the same numbers for the other parameters."""
        generic = generic_point(self.region)
        if generic is None or not 0 < len(self.variables) <= _MOST_SYMBOLS:
            return []
        numbers = {symbol: generic[symbol] for symbol in self._parameters}
        found, left = [], _STATES * len(self.variables) ** 2 // 2
        for sizes in self._in_order():
            facts = (substitute(relation(fact), numbers | sizes) for fact in self.region.facts)
            if S.false not in facts:
                found.append(self._sample(numbers | sizes))
                if (left := left - len(found[-1].points)) < 0:
                    break
        return found

    def _in_order(self) -> Iterator[dict[Symbol, Expr]]:
        values = product(range(_LARGEST + 1), repeat=len(self.sizes))
        for sizes in sorted(values, key=lambda sizes: max(sizes, default=0)):
            yield dict(zip(self.sizes, map(sp.Integer, sizes), strict=True))

    def _sample(self, values: dict[Symbol, Expr]) -> Sample:
        values = values | {s: substitute(x, values) for s, x in self.region.solved.items()}
        rules = self.model.rules.substituted(values)
        if not self.polytope.is_bounded:
            ceiling = _CEILINGS[len(self.variables) - 1]
            rules = rules.within(sp.Add(*rules.coordinates) <= ceiling)
        index = {point: n for n, point in enumerate(rules.points())}
        rates = [{index[y]: w for y, w in rules.weights(x).items() if y != x} for x in index]
        return Sample(values, list(index), process(rates, self.region))

    def _table(self, sample: Sample, solve: Solve) -> dict[Point, Expr]:
        """Return some values by those of the `variables`."""
        axes = [self.point.index(x) for x in self.polytope.variables]
        sizes = [int(sample.values[size]) for size in self.sizes]
        found = solve(sample).items()
        return {(*(sample.points[n][axis] for axis in axes), *sizes): x for n, x in found}

    def formula(self, solve: Solve, harmonic: bool = False) -> Expr | None:
        """Return a rational function that fits, or one with harmonic numbers, and its cases."""
        table = {x: f for sample in self.numbered for x, f in self._table(sample, solve).items()}
        if not table or not all(value.is_Rational for value in table.values()):
            return None
        width = len(self.polytope.variables)

        @cache
        def with_parameters(sizes: Point) -> dict[Point, Expr]:
            if self._parameters <= set(self.sizes):
                return table
            values = dict(zip(self.sizes, map(sp.Integer, sizes), strict=True))
            return self._table(self._sample(values), solve)

        def exact(key: Point) -> Expr:
            return with_parameters(key[width:])[key]

        in_order = sorted(table, key=max)
        large = {x: table[x] for x in in_order if all(size > _SMALL for size in x[width:])}
        found = fit(self.variables, large, exact)
        if found is None and harmonic:
            found = fit(self.variables, large, exact, self._harmonic_numbers())
        return None if found is None else self._with_exceptions(found, table, exact)

    def _harmonic_numbers(self) -> list[Expr]:
        """Return those of the distance to each side, and of each size."""
        counts = dict.fromkeys([*self.polytope.sides, *self.sizes])
        return [sp.harmonic(count) for count in counts if count.has(*self.variables)]

    def _with_exceptions(
        self, formula: Expr, table: dict[Point, Expr], exact: Callable[[Point], Expr]
    ) -> Expr | None:
        """Make a case of each of the few entries that a formula misses."""
        numbers = {s: x for s, x in self.numbered[0].values.items() if s not in self.sizes}
        plain = substitute(formula, numbers)

        def misses(key: Point) -> bool:
            value = plain.xreplace(dict(zip(self.variables, map(sp.Integer, key), strict=True)))
            return has_no_value(value) or value != table[key]

        most = _MOST_EXCEPTIONS if len(self.sizes) < 2 else 0  # one small size has many others
        if len(missed := list(islice(filter(misses, table), most + 1))) > most:
            return None
        cases = ((exact(key), sp.And(*map(sp.Eq, self.variables, key))) for key in missed)
        return sp.Piecewise(*cases, (formula, True))
