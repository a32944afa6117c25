"""Sums, products and special functions, as textbooks and this library print them."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

import sympy as sp
from sympy import Expr, S, Symbol
from sympy.logic.boolalg import Boolean

from exactmarkov import limits
from exactmarkov.algebra import names
from exactmarkov.algebra.atoms import outermost
from exactmarkov.algebra.roots.implicit import RootSum
from exactmarkov.algebra.substitution import substitute, written_out
from exactmarkov.algebra.unspecified import Converges, Term, is_sequence, numbered, sequence_named
from exactmarkov.syntax.builder import RELATION_SPELLINGS, Builder
from exactmarkov.syntax.functions import OF_AN_ORDER, SHORT
from exactmarkov.syntax.grammar import Tree

if TYPE_CHECKING:
    from lark import Token

PRODUCTS = ("∏", "Π", "prod")
_HOW_TO_SUM = "write a sum as Σ_{k=0..n} or Σ_{k=0}^{n}"


class Span(NamedTuple):
    """The index of a sum, and its first and last value."""

    index: Symbol
    first: Expr
    last: Expr


class NotationBuilder(Builder):
    """Builds the nodes that bind an index, or that name a function in short."""

    def __init__(self, text: str) -> None:
        super().__init__(text)
        self.terms = 0  # of all the sums that have been written out

    def _series(self, sign: Token, span: Tree, top: Tree | None, body: Tree) -> Expr:
        if self.source(body)[0] in "+-−–":
            raise self.refuse("put the top of a sum in braces, and a term with a sign in brackets")
        if span.data == "roots":
            return self._over_roots(str(span.children[0]), span.children[1], body)
        letter, first, last = self._span(self.range_of(span, top))
        index = names.index(letter.name)
        term = _bound(self.finite(body), letter, index)
        series = (sp.Product if sign in PRODUCTS else sp.Sum)(term, (index, first, last))
        return self._within_limits(series, first, last)

    def _within_limits(self, series: Expr, first: Expr, last: Expr) -> Expr:
        """Write out a sum of a known number of terms, so that none is left for SymPy to try."""
        numbers = (abs(n) for end in (first, last) for n in end.atoms(sp.Rational))
        limits.require(max(numbers, default=0), limits.SUMMANDS, "an end of a sum")
        if not (last - first).is_Integer:
            return series
        self.terms += _terms_in(series, {})
        limits.require(self.terms, limits.SUMMANDS, "the size of the sums in a formula")
        return self.counted(numbered(written_out(series)))

    def range_of(self, span: Tree, top: Tree | None) -> Tree:
        """Return the range of a sum as a comparison: k = 0 to n becomes 0 <= k <= n."""
        bound, *lasts = (node for node in (*span.children, top) if node is not None)
        if bound.data != "comparison" or len(lasts) != (bound.children[1:2] == ["="]):
            raise self.refuse(f"the range of the sum is not plain; {_HOW_TO_SUM}")
        if not lasts:
            return bound
        index, _, first, *more = bound.children
        is_endless = self.source(lasts[0]).strip("(){} ") in ("∞", "oo", "inf")
        parts = [index, ">=", first] if is_endless else [first, "<=", index, "<=", lasts[0]]
        return type(bound)("comparison", [*parts, *more], bound.meta)

    def _span(self, bound: Tree) -> Span:
        """Read k ≥ 0, k ≤ n or 0 ≤ k < n."""
        sides = [self.formula(side) for side in bound.children[::2]]
        match (
            sides,
            [RELATION_SPELLINGS.get(str(sign), str(sign)) for sign in bound.children[1::2]],
        ):
            case [Symbol() as k, first], [">=" | ">" as sign]:
                found = Span(k, first + int(sign == ">"), S.Infinity)
            case [Symbol() as k, last], ["<="]:
                found = Span(k, S.NegativeInfinity, last)
            case [first, Symbol() as k, last], ["<=" | "<" as low, "<=" | "<" as high]:
                found = Span(k, first + int(low == "<"), last - int(high == "<"))
            case _:
                raise self.refuse(f"the range of the sum is not plain; {_HOW_TO_SUM}")
        ends = sp.Tuple(found.first, found.last)
        if ends.has(found.index) or any(
            x.is_number and x.is_finite and not x.is_Integer for x in ends
        ):
            raise self.refuse("the ends of a sum are whole numbers, and do not hold its index")
        return found

    def _over_roots(self, name: str, equation: Tree, body: Tree) -> Expr:
        x, zero = Symbol(name), self.condition(equation)
        if not isinstance(zero, sp.Eq) or not (poly := (zero.lhs - zero.rhs).as_poly(x)):
            raise self.refuse(f"a sum over roots needs a polynomial equation in {name}")
        limits.require(poly.degree(), limits.FACTORS, "the degree under a sum over roots")
        if poly.degree() < 1 or not poly.is_sqf:
            raise self.refuse("a sum over roots needs a polynomial whose roots are simple")
        return RootSum(poly.as_expr(), sp.Lambda(x, self.finite(body)), x)

    def _comparison(self, *parts: Tree) -> Boolean:
        """Read Σ < ∞ and Σ = ∞ as statements of convergence."""
        if len(parts) == 3 and parts[0].data == "series" and parts[2].data == "infinity":
            series = self.formula(parts[0])
            if (
                isinstance(series, sp.Sum)
                and series.limits[-1][2] is S.Infinity
                and parts[1] in ("<", "=")
            ):
                return (
                    sp.Gt(Converges(series), 0) if parts[1] == "<" else sp.Eq(Converges(series), 0)
                )
        return super()._comparison(*parts)

    def _short(self, name: str, *parts: Tree) -> Expr:
        stem = names.parts(str(name))[0]
        if (stem, len(parts)) not in SHORT:
            raise self.refuse(f"{name} does not take {len(parts)} argument(s)")
        return self.called(SHORT[stem, len(parts)], *map(self.formula, parts))

    def _lowered(self, name: Token, subscript: Tree) -> Expr:
        return self._short(name, *self.below(subscript))

    def _power(self, base: Tree, exponent: Tree) -> Expr:
        """Read H_n^(s), whose exponent has brackets of its own, as a harmonic number of order s."""
        is_order = exponent.data == "brackets" and exponent.children[0].data == "brackets"
        if base.data == "lowered" and is_order:
            return self._short(str(base.children[0]), *self.below(base.children[1]), exponent)
        return super()._power(base, exponent)

    def _of_an_order(self, name: Token, subscript: Tree, argument: Tree) -> Expr:
        orders = map(self.formula, self.below(subscript))
        return self.called(OF_AN_ORDER[str(name)], *orders, self.formula(argument))

    def _rising(self, start: Tree, subscript: Tree) -> Expr:
        first, lengths = self.formula(start), list(map(self.formula, self.below(subscript)))
        rising = self.called(sp.rf, first, *lengths)
        if isinstance(rising, sp.rf) and first.is_Integer and first <= 0:  # a pole of Γ
            (n,) = lengths
            return (-1) ** n * sp.factorial(-first) / sp.factorial(-first - n)
        return rising

    def _hypergeometric(self, _: Token, upper: Tree | None, lower: Tree | None, z: Tree) -> Expr:
        lists = ([self.finite(x) for x in row.children] if row else [] for row in (upper, lower))
        return sp.hyper(*lists, self.finite(z))


def _bound(term: Expr, letter: Symbol, index: Symbol) -> Expr:
    """Put a sum's own index in the place of its letter, in a subscript such as that of λ_k too."""
    changes = {letter: index}
    for symbol in term.free_symbols:
        stem, subscript = names.parts(symbol.name)
        if subscript == letter.name and not is_sequence(symbol):
            changes[symbol] = Term(sequence_named(stem, subscript), index)
    return term.xreplace(changes)


def _terms_in(expr: Expr, largest: dict[Symbol, Expr]) -> int:
    """Bound the parts of a formula once its sums are written out, each index at its largest."""
    if not isinstance(expr, sp.Sum | sp.Product):
        return sum(_terms_in(x, largest) for x in expr.args) or 1
    index, *ends, term = outermost(expr)
    sizes = [abs(substitute(end, largest)) for end in ends]
    reach = sum(size for size in sizes if size.is_Integer)
    return int(reach + 1) * _terms_in(term, largest | {index: S(reach)})
