"""The law of independent coordinates: a product of one marginal law for each."""

from __future__ import annotations

import itertools
import math
import operator
from collections import Counter
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, reduce

import sympy as sp
from sympy import Expr, S, Symbol
from sympy.logic.boolalg import Boolean

from exactmarkov.algebra import names
from exactmarkov.algebra.field import cancel
from exactmarkov.algebra.names import K
from exactmarkov.algebra.printing import text
from exactmarkov.algebra.regions.region import Region
from exactmarkov.algebra.signs import NONNEGATIVE
from exactmarkov.algebra.spelling.piecewise import answer, simplified
from exactmarkov.algebra.spelling.textbook import tidy
from exactmarkov.document.shown import Style
from exactmarkov.errors import NoClosedFormError, UndecidedError
from exactmarkov.model.domain import Values
from exactmarkov.model.functions import Naming, StateFunction, read_function, refuse_as_constants
from exactmarkov.model.rules import Rules
from exactmarkov.model.states import Coordinates, Lattice
from exactmarkov.results.entries import Combine, Entries
from exactmarkov.results.indexed import Indexed
from exactmarkov.series.terms import along, at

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


def _operands(expr: Expr, coordinates: list[Symbol]) -> Sequence[Expr]:
    """Return the terms of a sum, or the factors of a product or of a power such as z^(i + j)."""
    if expr.is_Add or expr.is_Mul:
        return expr.args
    base, exponent = expr.as_base_exp()
    if exponent.is_Integer and exponent > 1:
        return [base] * int(exponent)
    powers = sp.Add.make_args(sp.expand(exponent))
    return [] if base.has(*coordinates) or len(powers) == 1 else [base**power for power in powers]


def _times(left: list[_Term], right: list[_Term]) -> list[_Term]:
    """Multiply two sums out, and collect equal terms."""
    counts = Counter(tuple(map(operator.mul, x, y)) for x, y in itertools.product(left, right))
    return [(count * first, *others) for (first, *others), count in counts.items()]


def _side_by_side(factors: list[Expr], style: Style, show: Callable[[Expr], str]) -> str:
    written = (f"({show(factor)})" if factor.is_Add else show(factor) for factor in factors)
    return style.pick(" · ", r" \cdot ").join(written)


@dataclass(frozen=True)
class Product(Entries):
    """Values on tuples, each the product of the marginals' values."""

    marginals: tuple[Indexed, ...]
    coordinates: tuple[Symbol, ...]
    region: Region
    of_laws: bool = True  # each marginal sums to 1, so a constant is its own mean

    @cached_property
    def space(self) -> Lattice:
        """The product of the marginals' ranges."""
        pairs = zip(self.marginals, self.coordinates, strict=True)
        where = sp.And(*(marginal.space.where_at([x]) for marginal, x in pairs))
        return Lattice(rules=Rules(self.coordinates, (), where), coordinates=self.coordinates)

    def states(self) -> Iterator[Hashable]:
        """Yield the states in order of their totals."""
        firsts = [int(marginal.formula.first) for marginal in self.marginals]
        spans = [math.inf if m.count.is_infinite else m.size() - 1 for m in self.marginals]
        for total in itertools.takewhile(lambda n: n <= sum(spans), itertools.count()):
            for steps in compositions(total, len(spans)):
                if all(step <= span for step, span in zip(steps, spans, strict=True)):
                    yield tuple(first + step for first, step in zip(firsts, steps, strict=True))

    @property
    def count(self) -> Expr:
        """The product of the marginals' counts."""
        counts = [marginal.count for marginal in self.marginals]
        return S.Infinity if S.Infinity in counts else sp.Mul(*counts)

    def at(self, place: Coordinates, region: Region) -> Expr:
        """Multiply the marginals' values."""
        value = sp.Mul(*(m.get(k) for m, k in zip(self.marginals, place, strict=True)))
        return simplified(value, region) if value.has(sp.Piecewise) else value

    def _read(self, given: object, naming: Naming, region: Region) -> tuple[StateFunction, Region]:
        """Write a table as a sum of indicators. As cases it would join the coordinates."""
        if isinstance(given, StateFunction):
            return self.space.read(given, naming, region)
        function = read_function(given, naming)
        table = {sp.Tuple(*self.space.locate(s, region)[0]): x for s, x in function.table.items()}
        total = function.rest
        numbered_last = sorted(table, key=lambda point: not point.free_symbols)
        for point in reversed(numbered_last):
            refuse_as_constants(point.free_symbols, self.coordinates)
            beneath = total if point.free_symbols else function.rest  # symbols may coincide
            there = sp.And(*map(sp.Eq, self.coordinates, point))
            total += (table[point] - beneath) * self._one_where(there)
        return self.space.read(function._replace(table={}, rest=total), naming, region)

    def summed(self, functions: list[StateFunction], combine: Combine, region: Region) -> Expr:
        """Sum over each coordinate by itself, as far as the functions come apart."""
        means = [self._mean(self._without_joint_event(f.rest), region) for f in functions]
        return answer(region, lambda part: combine(*(mean(part) for mean in means)))

    def _without_joint_event(self, expr: Expr) -> Expr:
        """Write the indicator of an event by those of single coordinates."""
        if expr.is_Piecewise and [value for value, _ in expr.args] == [1, 0]:
            return self._one_where(expr.args[0][1])
        return expr

    def _one_where(self, condition: Boolean) -> Expr:
        """Write an indicator as a polynomial in those of single coordinates, where possible."""
        if len(condition.free_symbols & set(self.coordinates)) > 1:
            if isinstance(condition, sp.And):
                return sp.Mul(*map(self._one_where, condition.args))
            if isinstance(condition, sp.Or):
                return 1 - sp.Mul(*(1 - self._one_where(part) for part in condition.args))
        return sp.Piecewise((1, condition), (0, True))

    def _separated(self, expr: Expr) -> list[_Term] | None:
        """Write a function as a sum of products of functions of one coordinate each."""
        used = [x for x in self.coordinates if expr.has(x)] or [self.coordinates[0]]
        if len(used) == 1:
            return [tuple(expr.xreplace({x: K}) if x in used else S.One for x in self.coordinates)]
        operands = _operands(expr, used)
        parts = [terms for terms in map(self._separated, operands) if terms is not None]
        if not parts or len(parts) < len(operands):
            return None
        return list(itertools.chain(*parts)) if expr.is_Add else reduce(_times, parts)

    def _mean(self, expr: Expr, region: Region) -> Callable[[Region], Expr]:
        """Return the function that gives the mean on a part of the region."""
        terms = self._separated(expr)
        if terms is None:
            total = self._iterated(expr, region)
            return lambda part: part.resolve(total)
        means = {
            (n, f): self.marginals[n].sums([f], sp.Add, region)
            if f.has(K) or not self.of_laws
            else f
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
            if total.has(held[n]) or not self.of_laws:
                inner = region.declare(total.free_symbols & {*held[n + 1 :]}, NONNEGATIVE, True)
                total = marginal.sums([total.xreplace({held[n]: K})], sp.Add, inner)
        return total

    def scaled(self, factor: Expr, region: Region) -> Product:
        """Multiply the first marginal."""
        first, *others = self.marginals
        marginals = first.scaled(factor, region), *(m.scaled(S.One, region) for m in others)
        return Product(marginals, self.coordinates, region, self.of_laws and factor == 1)

    def rebound(self, values: Values, region: Region) -> Product:
        """Substitute in each marginal."""
        self.space.substituted_states(values)
        marginals = tuple(marginal.rebound(values, region) for marginal in self.marginals)
        return replace(self, marginals=marginals, region=region)

    @property
    def _shared_letter(self) -> str | None:
        """The n of coordinates that are called n₀, n₁, …."""
        stems, indices = zip(*(names.parts(x.name) for x in self.coordinates), strict=True)
        return stems[0] if len(set(stems)) == 1 and all(indices) else None

    @property
    def _subscripts(self) -> list[str]:
        """The subscripts of such coordinates, or else 1, 2, …."""
        if self._shared_letter:
            return [names.parts(x.name)[1] for x in self.coordinates]
        return [str(n + 1) for n in range(len(self.coordinates))]

    def _by_loads(self, style: Style, show: Callable[[Expr], str]) -> tuple[str, list[str]] | None:
        """Write geometric laws as ∏(1 - ρ_i)·ρ_i^n_i, and then say what each ρ_i is."""
        terms = [marginal.formula.expr for marginal in self.marginals]
        loads = [cancel(at(term, K + 1) / term, along(self.region)) for term in terms]
        if not self.of_laws or any(x.has(K) for x in loads) or all(x.is_Symbol for x in loads):
            return None
        taken = {names.parts(x.name)[0] for x in (*self.region.symbols, *self.coordinates)}
        stem = next(x for x in ("rho", "r", "u", "a", "sigma") if x not in taken)
        letters = [Symbol(f"{stem}_{index}") for index in self._subscripts]
        if self._shared_letter:
            load, count = Symbol(f"{stem}_i"), Symbol(f"{self._shared_letter}_i")
            body = style.pick("∏_i ", r"\prod_i ") + style.formula((1 - load) * load**count)
        else:
            factors = [(1 - x) * x**n for x, n in zip(letters, self.coordinates, strict=True)]
            body = _side_by_side(factors, style, style.formula)
        values = (show(tidy(load, self.region)) for load in loads)
        meanings = (f"{style.formula(x)} = {v}" for x, v in zip(letters, values, strict=True))
        return body, [style.words("with ") + style.pick(", ", r",\; ").join(meanings)]

    def rows(self, name: str, style: Style, show: Callable[[Expr], str]) -> list[str]:
        """Write one formula, or else the product and then each marginal."""
        state = ", ".join(map(style.formula, self.coordinates))
        dot, gap = style.pick("·", r" \cdot "), style.gap
        pairs = list(zip(self.marginals, self.coordinates, strict=True))
        spans = {(m.formula.first, m.formula.last) for m in self.marginals}
        if spans == {(0, S.Infinity)} and not any(m.formula.expr.is_Piecewise for m, _ in pairs):
            factors = [m.formula.expr.xreplace({K: x}) for m, x in pairs]
            body, notes = self._by_loads(style, show) or (_side_by_side(factors, style, show), [])
            span = style.words("for ") + state + style.pick(" ≥ 0", r" \geq 0")
            return [f"{name}({state}) = {body}{gap}{span}", *notes]
        letters = [style.pick(f"{name}_{n}", f"{name}_{{{n}}}") for n in self._subscripts]
        named = list(zip(letters, pairs, strict=True))
        body = dot.join(f"{letter}({style.formula(x)})" for letter, (_, x) in named)
        rows = (row for letter, (m, _) in named for row in m.rows(letter, style, show))
        return [f"{name}({state}) = {body}", *rows]
