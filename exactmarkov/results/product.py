"""The law of independent coordinates: a product of one marginal law for each."""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass, replace
from typing import Any

import sympy as sp
from sympy import Expr, S, Symbol

from exactmarkov.algebra.names import STATE, K
from exactmarkov.algebra.printing import label, mentioned, text
from exactmarkov.algebra.regions.region import Case, Region
from exactmarkov.algebra.signs import NONNEGATIVE
from exactmarkov.algebra.spelling.piecewise import answer, simplified
from exactmarkov.document.shown import Style
from exactmarkov.errors import (
    NoClosedFormError,
    UndecidedError,
    UnknownStateError,
)
from exactmarkov.model.birth_death import locate_integer
from exactmarkov.model.domain import Values, incoming
from exactmarkov.model.functions import (
    Naming,
    no_single_number,
    read_event,
    read_function,
    refuse_as_constants,
    with_constants,
)
from exactmarkov.results.entries import Combine, Entries, Indexed, indicator, is_condition
from exactmarkov.series.convergence import FINITE, Test

#: A product of functions of one coordinate each, as expressions in K.
_Term = tuple[Expr, ...]


def compositions(total: int, parts: int) -> Iterator[tuple[int, ...]]:
    """Yield the ways to write a number as a sum of so many parts, in lexicographic order.

    Examples
    --------
    >>> list(compositions(2, 2))
    [(0, 2), (1, 1), (2, 0)]
    """
    for cuts in itertools.combinations_with_replacement(range(total + 1), parts - 1):
        yield tuple(b - a for a, b in itertools.pairwise((0, *cuts, total)))


@dataclass(frozen=True)
class Product(Entries):
    """Values on tuples, each the product of the marginals' values; every marginal sums to 1."""

    marginals: tuple[Indexed, ...]
    coordinates: tuple[Symbol, ...]
    region: Region

    def states(self) -> Iterator[Hashable]:
        """Yield the states in order of their totals."""
        firsts = [int(marginal.formula.first) for marginal in self.marginals]
        spans = [m.formula.last - m.formula.first for m in self.marginals]
        if not all(span.is_number for span in spans):
            self.size()
        for total in itertools.takewhile(lambda n: n <= sum(spans), itertools.count()):
            for steps in compositions(total, len(spans)):
                if all(step <= span for step, span in zip(steps, spans, strict=True)):
                    yield tuple(first + step for first, step in zip(firsts, steps, strict=True))

    def size(self) -> int:
        """Return the number of states, if it is a number."""
        return math.prod(marginal.size() for marginal in self.marginals)

    def _locate(self, state: object) -> tuple[list[Expr], Region]:
        if not isinstance(state, tuple | sp.Tuple) or len(state) != len(self.marginals):
            raise UnknownStateError(
                f"{mentioned(state)} is not a state; "
                f"the states are tuples {label(self.coordinates)}"
            )
        places, region = [], self.region
        for entry, marginal in zip(state, self.marginals, strict=True):
            place, region = locate_integer(
                entry, marginal.formula.first, marginal.formula.last, region
            )
            places.append(place)
        return places, region

    def get(self, state: object) -> Expr:
        """Return the value at a tuple of numbers or symbols."""
        places, region = self._locate(state)
        value = sp.Mul(*(m.get(place) for m, place in zip(self.marginals, places, strict=True)))
        return simplified(value, region) if value.has(sp.Piecewise) else value

    def sums(self, functions: list[object], combine: Combine, region: Region | None = None) -> Expr:
        """Return `combine` of Σ f(state)·value(state) for each function f."""
        exprs = [self._read(function, region or self.region) for function in functions]
        negative = any(marginal.formula.first.is_negative for marginal in self.marginals)
        whole = with_constants(region or self.region, exprs, self.coordinates, negative)
        means = [self._mean(expr, whole) for expr in exprs]
        return answer(whole, lambda part: combine(*(mean(part) for mean in means)))

    def _read(self, given: object, region: Region) -> Expr:
        """Write a function as one expression in the coordinates, without cases between them."""
        function = read_function(given, Naming.of_law(region, self.coordinates))
        table = {sp.Tuple(*self._locate(state)[0]): x for state, x in function.table.items()}
        numbered = [point for point in table if not point.free_symbols]
        total = function.rest + sp.Add(
            *((table[point] - function.rest) * self._at(point) for point in numbered)
        )
        for point in reversed(table):
            if point.free_symbols:  # it may coincide with another, and must not count twice
                refuse_as_constants(point.free_symbols, self.coordinates)
                total += (table[point] - total) * self._at(point)
        return total.xreplace({STATE: self.coordinates[0]})

    def _at(self, point: sp.Tuple) -> Expr:
        return self._one_where(sp.And(*map(sp.Eq, self.coordinates, point)))

    def _one_where(self, condition: Any) -> Expr:
        """Write an indicator as a polynomial in those of single coordinates, where possible."""
        if len(condition.free_symbols & set(self.coordinates)) > 1:
            if isinstance(condition, sp.And):
                return sp.Mul(*map(self._one_where, condition.args))
            if isinstance(condition, sp.Or):
                return 1 - sp.Mul(*(1 - self._one_where(part) for part in condition.args))
        return sp.Piecewise((1, condition), (0, True))

    def indicator(self, event: object) -> object:
        """Return the function that is 1 on a set of states, or where a condition holds."""
        naming = Naming.of_law(self.region, self.coordinates)
        if is_condition(event):
            return self._one_where(read_event(event, naming))
        return indicator(event, naming)

    def _separated(self, expr: Expr) -> list[_Term] | None:
        """Write a function as a sum of products of functions of one coordinate each."""
        used = [x for x in self.coordinates if expr.has(x)] or [self.coordinates[0]]
        if len(used) == 1:
            return [tuple(expr.xreplace({x: K}) if x in used else S.One for x in self.coordinates)]
        if expr.is_Add or expr.is_Mul:
            arguments = expr.args
        elif expr.is_Pow and expr.exp.is_Integer and expr.exp > 0:
            arguments = (expr.base,) * int(expr.exp)
        else:
            base, exponent = expr.as_base_exp()
            powers = sp.Add.make_args(sp.expand(exponent))
            if base.has(*used) or len(powers) == 1:
                return None
            arguments = tuple(base**power for power in powers)
        parts = [terms for terms in map(self._separated, arguments) if terms is not None]
        if len(parts) < len(arguments):
            return None
        if expr.is_Add:
            return [term for terms in parts for term in terms]
        found = parts[0]
        for terms in parts[1:]:
            pairs = itertools.product(found, terms)
            counts = sp.utilities.iterables.multiset(
                [tuple(a * b for a, b in zip(x, y, strict=True)) for x, y in pairs]
            )
            found = [(count * term[0], *term[1:]) for term, count in counts.items()]
        return found

    def _mean(self, expr: Expr, region: Region) -> Callable[[Region], Expr]:
        """Return the function that gives the mean on a part of the region."""
        terms = self._separated(expr)
        if terms is None:
            total = self._iterated(expr, region)
            return lambda part: part.resolve(total)
        means = {
            (n, f): self.marginals[n].sums([f], sp.Add, region) if f.has(K) else f
            for n, f in {pair for term in terms for pair in enumerate(term)}
        }
        signed = (
            any(not f.is_nonnegative and region.known_sign(f) != 1 for _, f in means)
            and len(expr.free_symbols & set(self.coordinates)) > 1
        )

        def mean(part: Region) -> Expr:
            rows = [[part.resolve(means[pair]) for pair in enumerate(term)] for term in terms]
            if signed and any(mean.is_infinite for row in rows for mean in row):
                raise UndecidedError(
                    f"cannot tell whether {text(expr)} has a mean: parts of it have infinite "
                    "means, and may have either sign"
                )
            return sp.Add(*(sp.Mul(*row) for row in rows if 0 not in row))

        return mean

    def _iterated(self, expr: Expr, region: Region) -> Expr:
        """Sum over one coordinate after another, with the later ones as parameters."""
        held = [sp.Dummy(f"{x.name}′") for x in self.coordinates]
        total = expr.xreplace(dict(zip(self.coordinates, held, strict=True)))
        for n, marginal in enumerate(self.marginals):
            if total.has(S.Infinity, S.NegativeInfinity, sp.Sum) and total.has(*held):
                raise NoClosedFormError(
                    f"there is no method for the mean of {text(expr)}; write it as a sum of "
                    "products of functions of one coordinate each"
                )
            if total.has(held[n]):
                inner = region.declare(total.free_symbols & {*held[n + 1 :]}, NONNEGATIVE, True)
                total = marginal.sums([total.xreplace({held[n]: K})], sp.Add, inner)
        return total

    def mapped(self, function: Callable[[Expr], Expr], region: Region) -> Product:
        """Narrow the region; no other function of the values leaves a product of laws."""
        if function(value := sp.Dummy()) != value:
            raise NoClosedFormError("there is no method for a function of a product form's values")
        marginals = tuple(marginal.mapped(function, region) for marginal in self.marginals)
        return replace(self, marginals=marginals, region=region)

    def weighted(self, factor: Expr) -> Entries:
        """Refuse, as the state is no number."""
        raise no_single_number(self.coordinates)

    def rebound(self, values: Values, region: Region) -> Product:
        """Put values in the place of parameters."""
        refuse_as_constants(incoming(values), self.coordinates)
        marginals = tuple(marginal.rebound(values, region) for marginal in self.marginals)
        return replace(self, marginals=marginals, region=region)

    def tests(self) -> list[Case[Test]]:
        """Test the series of the values, whose total is 1."""
        return [Case(self.region, Test(True, FINITE))]

    def rows(self, name: str, style: Style, show: Callable[[Expr], str]) -> list[str]:
        """Write one formula, or else the product and then each marginal."""
        state = ", ".join(map(style.formula, self.coordinates))
        dot, gap = style.pick("·", r" \cdot "), style.pick("   ", r" \quad ")
        pairs = list(zip(self.marginals, self.coordinates, strict=True))
        spans = {(m.formula.first, m.formula.last) for m in self.marginals}
        if spans == {(0, S.Infinity)} and not any(m.formula.expr.is_Piecewise for m, _ in pairs):
            factors = [m.formula.expr.xreplace({K: x}) for m, x in pairs]
            body = style.pick(" · ", dot).join(
                f"({show(factor)})" if factor.is_Add else show(factor) for factor in factors
            )
            span = style.words("for ") + state + style.pick(" ≥ 0", r" \geq 0")
            return [f"{name}({state}) = {body}{gap}{span}"]
        letters = [style.pick(f"{name}_{n}", f"{name}_{{{n}}}") for n in range(1, len(pairs) + 1)]
        named = list(zip(letters, pairs, strict=True))
        body = dot.join(f"{letter}({style.formula(x)})" for letter, (_, x) in named)
        rows = (row for letter, (m, _) in named for row in m.rows(letter, style, show))
        return [f"{name}({state}) = {body}", *rows]

    def as_sum(self, style: Style) -> str:
        """Write the series of the values."""
        return style.pick("·", r" \cdot ").join(f"({m.as_sum(style)})" for m in self.marginals)
