"""What the statements of a region imply: signs of single terms, and the fate of other series."""

from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import permutations
from typing import NamedTuple

import sympy as sp
from sympy import Expr, S

from exactmarkov.algebra import names
from exactmarkov.algebra.atoms import outermost
from exactmarkov.algebra.field import coefficients_in, factored
from exactmarkov.algebra.names import K
from exactmarkov.algebra.regions.bounds import FURTHER, SignsOf
from exactmarkov.algebra.signs import NEGATIVE, NONNEGATIVE, POSITIVE, ZERO, Cube, Fact, Signs
from exactmarkov.algebra.unspecified import Converges, LeastSign, Term, free_terms, offset

_FAR = names.dummy("k", "a large index", integer=True)


def instances(expr: Expr, facts: Iterable[Fact], signs: SignsOf) -> Iterator[Fact]:
    """Yield what facts such as "p_k + q_k < 1 for all k" say of the terms in a formula.

    A formula holds only terms that the model uses, so a fact applies unless its range plainly
    lacks the index.
    """
    terms = set(free_terms(expr))
    for statement, allowed in facts:
        if not isinstance(statement, LeastSign) or not allowed <= NONNEGATIVE:
            continue
        general, (first, last) = statement.at(K), statement.ends
        if not general.has(K) and general.free_symbols & expr.free_symbols:
            yield general, allowed
        for index in sp.ordered(set(_matching(general, terms))):
            if NEGATIVE not in (signs(index - first), last is S.Infinity or signs(last - index)):
                yield from _strictly(statement.at(index)) if 0 in allowed else ()
                yield statement.at(index), allowed


def _strictly(expr: Expr) -> Iterator[Fact]:
    """Yield what follows strictly from 1 - p - q ≥ 0, that 1 - p > 0 and 1 - q > 0."""
    for part in sp.Add.make_args(expr):
        if isinstance(-part, Term):
            yield expr - part, POSITIVE


def _matching(general: Expr, terms: set[Term]) -> Iterator[Expr]:
    """Yield the values of K at which a formula has one of some terms."""
    for own in (own for own in free_terms(general) if own.has(K)):
        start = own.index.xreplace({K: S.Zero})
        slope = sp.expand(own.index.xreplace({K: S.One}) - start)
        for term in (term for term in terms if term.sequence == own.sequence):
            index = sp.expand((term.index - start) / slope) if slope != 0 else S.Zero
            if sp.expand(own.index.xreplace({K: index}) - term.index) == 0:
                yield index


def merged(cube: Cube) -> Cube:
    """Join the facts that terms are positive: p_0 > 0, and p_k > 0 for k ≥ 1, become one."""
    ranges = [fact for fact, signs in cube if isinstance(fact, LeastSign) and signs == POSITIVE]
    others = [(fact, signs) for fact, signs in cube if fact not in ranges]
    for pair in permutations(ranges, 2):
        if (union := _union(*pair)) is not None:
            kept = dict.fromkeys([*(x for x in ranges if x not in pair), union])
            return merged((*others, *((statement, POSITIVE) for statement in kept)))
    return cube


def _union(one: LeastSign, other: LeastSign) -> LeastSign | None:
    """Return one statement for two, if the range of the second meets or touches the first's."""
    general, (first, last) = one.at(K), one.ends
    places = sp.ordered(set(_matching(general, set(free_terms(other.at(K))))))
    index = next((k for k in places if one.at(k) == other.at(K)), None)
    if index is None or (index.has(K) and not (index - K).is_Integer):
        return None
    low, high = (index.xreplace({K: end}) for end in other.ends)
    if _at_most(first, low) and _at_most(high, last):
        return one
    if _at_most(low, first) and _at_most(first, high + 1) and _at_most(high, last):
        return LeastSign(one.args[0], low, last)
    if _at_most(first, low) and _at_most(low, last + 1) and _at_most(last, high):
        return LeastSign(one.args[0], first, high)
    return None


def _at_most(a: Expr, b: Expr) -> bool:
    return b is S.Infinity or bool((b - a).is_Integer and b - a >= 0)


def by_comparison(series: Converges, facts: Iterable[Fact], signs: SignsOf) -> Signs:
    """Return the values that the convergence of a series may have, given that of others."""
    mine = _profile(series)
    if _telescopes(mine.term, signs):
        return POSITIVE
    for other, allowed in facts:
        if _bounds(other, allowed, series.args[0]):
            return POSITIVE
        if not isinstance(other, Converges) or len(allowed) > 1:
            continue
        theirs = _profile(other)
        if allowed == ZERO and _dominates(mine, theirs, signs):
            return ZERO
        if allowed == POSITIVE and _dominates(theirs, mine, signs):
            return POSITIVE
        if allowed == POSITIVE and (
            _excludes(mine, theirs, signs) or _excludes(theirs, mine, signs)
        ):
            return ZERO
    return NONNEGATIVE


def _bounds(fact: Expr, allowed: Signs, series: Expr) -> bool:
    """Say whether a fact bounds a series from above, as Σa < 1 does."""
    claim = fact.at(K) if isinstance(fact, LeastSign) else fact
    slopes = (claim.coeff(node) for node in claim.atoms(sp.Sum) if node.args == series.args)
    return any(x.is_Rational and x != 0 and sp.sign(x) not in allowed for x in slopes)


class _Profile(NamedTuple):
    """The term of a series at a large index, up to a constant factor."""

    term: Expr
    minorant: Expr  # with one term in the place of each sum inside it
    tails: list[Expr]  # the terms of the infinite sums inside it


def _dominates(large: _Profile, small: _Profile, signs: SignsOf) -> bool:
    """Say whether the second series must converge with the first, by the comparison test."""
    majorants = (large.term, large.minorant, *large.tails)
    if any(_is_bounded(small.term / term, signs) for term in majorants):
        return True
    product, ratio = _product_part(small.term)  # it is bounded if Σ|ratio - 1| converges
    steps = (ratio - 1, ratio.xreplace({_FAR: _FAR - 1}) - 1) if ratio != 1 else ()
    is_bounded = any(_is_bounded(step / large.minorant, signs) for step in steps)
    return is_bounded and _is_bounded(small.term / product / large.minorant, signs)


@lru_cache(maxsize=1_000)
def _product_part(term: Expr) -> tuple[Expr, Expr]:
    """Return the running products in a term, and the ratio of their next value to this one."""
    product = sp.Mul(*(f for f in sp.Mul.make_args(term) if f.as_base_exp()[0].func is sp.Product))
    return product, _in_order(product.xreplace({_FAR: _FAR + 1})) / product


def _telescopes(term: Expr, signs: SignsOf) -> bool:
    """Say whether a term is at most a multiple of P_k - P_{k+1}, for a product P that falls."""
    product, ratio = _product_part(term)
    return signs(1 - ratio) == POSITIVE and _is_bounded(term / product / (1 - ratio), signs)


def _excludes(one: _Profile, other: _Profile, signs: SignsOf) -> bool:
    """Say whether Σa and Σb cannot both converge.

    If ab ≥ c > 0, the terms cannot both tend to 0. If a_k/a_{k+1} - 1 ≤ cb_k and Σb converges,
    then so does the product of the ratios, and a_k does not tend to 0.
    """
    fall = one.term / _in_order(one.term.xreplace({_FAR: _FAR + 1})) - 1
    return _is_bounded(1 / (one.minorant * other.minorant), signs) or (
        fall != 0 and _is_bounded(fall / other.minorant, signs)
    )


def _is_bounded(ratio: Expr, signs: SignsOf) -> bool:
    """Say whether a ratio is plainly at most a constant in size.

    It is taken apart as a power of the index, times a geometric term, times the rest.
    """
    if (factors := _unless_wild(ratio)) is None:
        return False
    degree, rate, rest = 0, S.One, S.One
    for factor, power in factors.items():
        base, exponent = factor.as_base_exp()
        if not factor.has(_FAR):
            continue
        if (parts := coefficients_in(factor, _FAR)) and signs(parts[-1]) in (POSITIVE, NEGATIVE):
            degree += (len(parts) - 1) * power
        elif not (base.has(_FAR) or (exponent / _FAR).has(_FAR)) and signs(base) == POSITIVE:
            rate *= base ** (power * exponent / _FAR)
        else:
            rest *= factor.xreplace({_FAR: FURTHER}) ** power
    if not signs(1 - rate) <= (POSITIVE if degree > 0 else NONNEGATIVE):
        return False
    return signs(1 - rest) <= NONNEGATIVE and signs(1 + rest) <= NONNEGATIVE


@lru_cache(maxsize=10_000)
def _unless_wild(ratio: Expr) -> dict[Expr, int] | None:
    """Return the factors of a ratio, unless one is a running product that no other can offset."""
    factors = factored(ratio)[1]
    running = (f for f in factors if isinstance(f, sp.Product) and f.has(_FAR))
    return None if any(sum(x.has(f) for x in factors) == 1 for f in running) else factors


@lru_cache(maxsize=1_000)
def _profile(series: Converges) -> _Profile:
    index, _, _, term = outermost(series.args[0])
    term = term.xreplace({index: _FAR})
    minorant, tails = S.One, []
    for factor in sp.Mul.make_args(term):
        if isinstance(factor, sp.Sum) and factor.has(_FAR):
            inner, first, last, body = outermost(factor)
            factor = body.xreplace({inner: first if last is S.Infinity else last})
            if last is S.Infinity and not body.has(_FAR):
                tails.append(_in_order(body.xreplace({inner: _FAR})))
        minorant *= factor
    return _Profile(_in_order(term), _in_order(minorant), tails)


@lru_cache(maxsize=1_000)
def _in_order(term: Expr) -> Expr:
    """Write the products in a term through those of single factors up to the index itself.

    Then ∏ λ_i/μ_{i+1} and ∏ μ_i/λ_i cancel, whatever their first indices.
    """
    changes = {}
    for node in term.atoms(sp.Product):
        index, first, last, body = outermost(node)
        is_running = (last - _FAR).is_Integer and not sp.Tuple(first, body).has(_FAR)
        if is_running and not body.has(sp.Sum, sp.Product):
            powers = (factor.as_base_exp() for factor in sp.Mul.make_args(body))
            parts = ((f, n) if n.is_Integer else (f**n, 1) for f, n in powers)
            changes[node] = sp.Mul(*(_running(f, index, last) ** n for f, n in parts))
    return term.xreplace(changes)


def _running(factor: Expr, index: sp.Symbol, last: Expr) -> Expr:
    """Return the product of one factor as far as `last`, up to a constant."""
    if not factor.has(index):
        return factor**_FAR
    shift = offset(factor, index)
    factor, steps = factor.xreplace({index: K - shift}), int(last - _FAR + shift)
    whole = sp.Product(factor, (K, 0, _FAR))
    between = range(1, steps + 1) if steps > 0 else range(steps + 1, 1)
    return whole * sp.Mul(*(factor.xreplace({K: _FAR + n}) for n in between)) ** sp.sign(steps)
