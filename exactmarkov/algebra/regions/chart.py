"""A region as the image of positive variables, where signs can be read off coefficients.

Under λ < μ, put μ = λ + s; under p < 1, put p = s/(1 + s). A polynomial whose image has
coefficients of one sign has that sign. The test is sufficient, quick, and settles nearly all
that Markov models ask; the rest goes to z3.
"""

from __future__ import annotations

from collections.abc import Container, Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from flint import fmpq, fmpz_mpoly
from sympy import Expr, S, Symbol

from exactmarkov.algebra import names
from exactmarkov.algebra.certified.enclosure import sign_of_number
from exactmarkov.algebra.field import Element, Field
from exactmarkov.algebra.fraction import RationalFunction, coefficients, composed
from exactmarkov.algebra.memo import Memo
from exactmarkov.algebra.signs import (
    ANY,
    NEGATIVE,
    NONNEGATIVE,
    NONPOSITIVE,
    NONZERO,
    POSITIVE,
    ZERO,
    Signs,
    flipped,
    product,
)

_LONG = 4  # for speed: SymPy is slow to substitute in a sum of more terms
_MOST_NESTED = 3  # for speed: the most variables under one bound that are mapped one by one
_STEEP = 300  # giving up: a polynomial of a higher degree is not factored
_MOST_TERMS = 2_000  # nor is one with more terms
_COUNTS = (3, 4, 7, 2, 11)
_FRACTIONS = (fmpq(3, 7), fmpq(2, 13), fmpq(17, 5), fmpq(1, 29), fmpq(31, 3))
#: The number of different choices that `generic_values` has for each symbol.
CHOICES = len(_FRACTIONS)


def generic_values(
    symbols: Iterable[Symbol], integers: Container[Symbol], choice: int
) -> dict[Symbol, fmpq]:
    """Return positive values, among which no simple relation such as λ = μ or λ = 2μ holds."""
    values = {}
    for place, symbol in enumerate(sorted(symbols, key=names.order), start=choice):
        rounds, n = divmod(place, CHOICES)
        whole = symbol in integers
        values[symbol] = fmpq(_COUNTS[n] + rounds) if whole else _FRACTIONS[n] + fmpq(rounds, 11)
    return values


class Span(NamedTuple):
    """The ends between which an atom lies, in either order if it has two; None is infinite."""

    lower: Expr | None
    upper: Expr | None = None
    attained: bool = False  # whether it can equal the lower bound, or else the only bound

    def image(self, variable: Symbol) -> Expr:
        """Map a positive variable onto the interval."""
        if self.upper is None:
            return self.lower + variable
        if self.lower is None:
            return self.upper - variable
        return self.lower + (self.upper - self.lower) * variable / (1 + variable)


@dataclass(frozen=True)
class Chart:
    """Each symbol as a function of variables, which reuse the symbols' names.

    A variable is positive, non-negative, or (if it is not in `ranges`) any real number.
    """

    images: dict[Symbol, Expr] = field(default_factory=dict)
    ranges: dict[Symbol, Signs] = field(default_factory=dict)
    _memo: Memo = field(default_factory=Memo, repr=False, compare=False)

    def declare(self, symbol: Symbol, bounds: Span) -> Chart:
        """Add a new symbol that lies within bounds."""
        image = bounds.image(symbol).xreplace(self.images)
        images = self.images if image == symbol else self.images | {symbol: image}
        return Chart(images, self.ranges | {symbol: NONNEGATIVE if bounds.attained else POSITIVE})

    def signs(self, expr: Expr) -> Signs:
        """Return the signs that a rational function of the symbols may have."""
        return self._memo.remember(expr, lambda: self._of_expression(expr))

    def _of_expression(self, expr: Expr) -> Signs:
        ring, element = self._image(expr)
        if not ring.generators:
            return frozenset({sign_of_number(ring.expr(element))})
        quick = self._of_quotient(ring, element)
        if len(quick) == 1 or max(element.p.degrees()) > _STEEP or len(element.p) > _MOST_TERMS:
            return quick
        constant, factors = ring.factors(element)
        signs = ((self._signs(ring, factor), power) for factor, power in factors)
        return quick & product(signs, 1 if constant > 0 else -1)

    def _of_quotient(self, ring: Field, quotient: RationalFunction) -> Signs:
        return product([(self._signs(ring, quotient.p), 1), (self._signs(ring, quotient.q), -1)])

    def _image(self, expr: Expr) -> tuple[Field, Element]:
        """Return an expression in the variables. SymPy would be slow to put them in a long sum."""
        if len(expr.args) > _LONG and (inner := Field([expr])).generators:
            element = inner(expr)
            if element.q.is_one() and all(g.is_Symbol for g in inner.generators):
                images = [self.images.get(g, g) for g in inner.generators]
                ring = Field(images)
                if ring.generators:
                    return ring, composed(element.p, list(map(ring, images)))
        image = expr.xreplace(self.images)
        ring = Field([image])
        return ring, ring(image)

    def _signs(self, ring: Field, poly: fmpz_mpoly) -> Signs:
        """If all terms have one sign, so has their sum; strictly, if some term cannot be 0."""
        if poly.is_zero():
            return ZERO
        values = poly.coeffs()
        sign = 1 if values[0] > 0 else -1
        if min(values) < 0 < max(values):
            return ANY
        ranges = [self.ranges.get(variable, ANY) for variable in ring.generators]
        weak = [slot for slot, signs in enumerate(ranges) if signs != POSITIVE]
        monomials = poly.monoms() if weak else [()]
        if any(m[slot] % 2 for slot in weak if ranges[slot] == ANY for m in monomials):
            return ANY
        strict = any(not any(m[slot] for slot in weak) for m in monomials)
        return flipped(POSITIVE if strict else NONNEGATIVE, sign)

    def absorb(self, expr: Expr, signs: Signs) -> Chart | None:
        """Return the chart of the part where `expr` has these signs, if a few steps give it."""
        return self._restricted(expr.xreplace(self.images), signs)

    def _restricted(self, image: Expr, signs: Signs) -> Chart | None:
        """Absorb a fact about the variables, if the sign of just one of its factors is open."""
        ring = Field([image])
        if not ring.generators:
            return None
        constant, factors = ring.factors(ring(image))
        signs = flipped(signs, 1 if constant > 0 else -1)
        undecided = []
        for factor, power in factors:
            known = self._signs(ring, factor)
            if len(known) == 1:
                signs = flipped(signs, min(known) ** abs(power))
            else:
                undecided.append((factor, power))
        if len(undecided) != 1 or undecided[0][1] != 1:
            return None
        poly = undecided[0][0]
        return self._simplex(ring, poly, signs) or self._solved(ring, poly, signs)

    def _simplex(self, ring: Field, poly: fmpz_mpoly, signs: Signs) -> Chart | None:
        """Absorb x + y + … < 1 as x/(1 + x + y + …), …, and likewise with positive factors.

        With one denominator, a linear formula stays linear. Bounding one variable after another
        would double its length each time. Under ≤, x is 1/(1 + x + y + …) for a new x ≥ 0.
        """
        if poly.total_degree() != 1 or len(poly) <= _MOST_NESTED + 1:
            return None
        whole, terms = ring.polynomial(poly).as_coeff_Add()
        ends = {x: -whole / slope for x, slope in terms.as_coefficients_dict().items()}
        side = flipped(signs, 1 if whole > 0 else -1)
        are_positive = all(end > 0 and self.ranges.get(x) == POSITIVE for x, end in ends.items())
        if not are_positive or side not in (POSITIVE, NONNEGATIVE):
            return None
        first = min(ends, key=names.order)
        shares = {x: x for x in ends} | ({} if side == POSITIVE else {first: S.One})
        values = {x: ends[x] * share / (1 + sum(ends)) for x, share in shares.items()}
        images = values | {s: image.xreplace(values) for s, image in self.images.items()}
        return Chart(images, self.ranges | {first: side})

    def _solved(self, ring: Field, poly: fmpz_mpoly, signs: Signs) -> Chart | None:
        """Solve for a variable of degree 1; a lower bound is best, since it is a mere shift."""
        moves, ceilings = [], []
        for slot, variable in enumerate(ring.generators):
            if poly.degrees()[slot] == 1:
                offset, slope = coefficients(poly, slot)
                if len(known := self._signs(ring, slope)) == 1:
                    bound = RationalFunction.reduced(-offset, slope)
                    side = flipped(signs, min(known))
                    if move := self._move(ring, variable, bound, side):
                        moves.append(((side <= NONPOSITIVE, len(bound.q), -slot), variable, move))
                    elif side in (NEGATIVE, ZERO) and variable in self.ranges:
                        ceilings.append((variable, ring.expr(bound), side))
        if not moves:
            return self._below(*ceilings[-1]) if ceilings else None
        _, variable, (value, span) = min(moves, key=lambda move: move[0])
        images = {s: e.xreplace({variable: value}) for s, e in self.images.items()}
        images.setdefault(variable, value)
        return Chart(images, self.ranges | {variable: span})

    def _below(self, x: Symbol, bound: Expr, side: Signs) -> Chart | None:
        """Absorb x < bound or x = bound after the sign that it gives the bound.

        So p + q = 1 is absorbed after p < 1.
        """
        span = POSITIVE if side == NEGATIVE else self.ranges[x]
        if Chart(ranges=self.ranges).signs(bound) <= span:
            return None
        inner = Chart(ranges=self.ranges)._restricted(bound, span)
        inner = inner and inner.absorb(x - bound, side)
        if inner is None:
            return None
        images = {s: e.xreplace(inner.images) for s, e in self.images.items()}
        return Chart(inner.images | images, inner.ranges)

    def _move(
        self, ring: Field, x: Symbol, bound: RationalFunction, side: Signs
    ) -> tuple[Expr, Signs] | None:
        """Return x as a function of a new x, and the new range, so that x - bound is on `side`."""
        span, limit = self.ranges.get(x, ANY), ring.expr(bound)
        where = self._of_quotient(ring, bound)
        if side == NONZERO:
            return None
        if side == ZERO:
            return (limit, span) if where <= span else None
        if side <= NONNEGATIVE:
            inside = where <= span or (side == POSITIVE and where <= NONNEGATIVE)
            return (limit + x, side) if inside else None
        if span == ANY:
            return limit - x, flipped(side)
        if where != POSITIVE:
            return None
        if side == NEGATIVE:
            return limit * x / (S.One + x), span
        return (limit / (S.One + x), NONNEGATIVE) if span == POSITIVE else None
