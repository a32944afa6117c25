"""Sums and products of unspecified terms, with the terms beside them gathered in.

p_0·∏_{i=1..j-1} p_i is ∏_{i=0..j-1} p_i, and 1 + Σ_{k≥1} of that is Σ_{k≥0}. A step is taken only
if it makes the formula shorter, and it never brings in a term that the formula did not hold.
"""

from collections.abc import Iterator
from functools import lru_cache
from itertools import combinations, product

import sympy as sp
from sympy import Expr, S, Symbol

from exactmarkov.algebra import names
from exactmarkov.algebra.atoms import has_no_value, outermost
from exactmarkov.algebra.field import cancel
from exactmarkov.algebra.size import size
from exactmarkov.algebra.substitution import written_out
from exactmarkov.algebra.unspecified import Term, free_terms, offset

_EMPTY_OR_SHORT = range(3)


@lru_cache(maxsize=10_000)
def gathered(expr: Expr) -> Expr:
    """Return a formula with its sums and products as long, and as few, as a textbook has them.

    Examples
    --------
    >>> from sympy.abc import i, j, k
    >>> from exactmarkov.algebra.unspecified import sequence_named
    >>> p = lambda n: Term(sequence_named("p", "k"), n)
    >>> text(gathered(1 + p(0)*sp.Sum(sp.Product(p(i), (i, 1, k - 1)), (k, 1, j))))
    'Σ_{k=0..j} ∏_{i=0..k − 1} p_i'
    """
    if not expr.has(sp.Sum, sp.Product):
        return expr
    if isinstance(expr, sp.Sum):
        return _sum(expr)
    if expr.is_Add:
        return _with_neighbours(sp.Add(*map(gathered, expr.args)))
    if expr.is_Pow and not isinstance(expr.base, sp.Product):
        return gathered(expr.base) ** expr.exp
    if expr.is_Mul:
        parts = (f if _product_in(f) else gathered(f) for f in expr.args)
        return _with_constants(_slid(_cancelled(sp.Mul(*parts))))
    return _slid(expr)


def _product_in(factor: Expr) -> sp.Product | None:
    """Return the product of unspecified terms of which a factor is a whole power."""
    base, exponent = factor.as_base_exp()
    is_plain = isinstance(base, sp.Product) and len(base.limits) == 1 and exponent.is_Integer
    return base if is_plain and base.has(Term) else None


def _at(expr: Expr, index: Symbol, value: Expr) -> Expr:
    return expr.xreplace({index: value})


def _sum(node: sp.Sum) -> Expr:
    """Gather the term of a sum, and count so that λ_{k+1} becomes λ_k."""
    index, first, last, term = outermost(node)
    if not term.has(Term):
        return node
    constant, term = gathered(term).as_independent(index, as_Add=False)
    if term.has(sp.Sum, sp.Product):
        return constant * node.func(term, (index, first, last))
    shift, own = offset(term, index), index
    letters = {names.parts(x.sequence.name)[1] for x in term.atoms(Term) if x.has(index)}
    if letters == {"m"} and not sp.Tuple(term, first, last).has(names.index("m")):
        own = names.index("m")  # as in a rule with `for`
    return constant * node.func(_at(term, index, own - shift), (own, first + shift, last + shift))


def _cancelled(expr: Expr) -> Expr:
    """Write out the quotient of two products that differ by a few last factors."""
    plain = (f for f in sp.Mul.make_args(expr) if _product_in(f) == f)
    for one, other in combinations(plain, 2):
        if one.limits == other.limits and one.function * other.function == 1:
            return expr / one / other
    above, below = (sp.Mul.make_args(side) for side in sp.fraction(expr))
    for top, bottom in product(filter(_product_in, above), filter(_product_in, below)):
        if top.is_Pow or bottom.is_Pow or top.function != bottom.function:
            continue
        (index, first, high), (_, start, low) = top.limits[0], bottom.limits[0]
        if first == start and (extra := high - low).is_Integer and abs(extra) in _EMPTY_OR_SHORT:
            ends, sign = ((low + 1, high), 1) if extra > 0 else ((high + 1, low), -1)
            return (
                expr / top * bottom * written_out(sp.Product(top.function, (index, *ends))) ** sign
            )
    return expr


def _slid(expr: Expr) -> Expr:
    """Move the factors of each product up by one, where the next one stands beside it.

    f(b + 1)·∏_{a..b} f is f(a)·∏_{a+1..b+1} f. So 1/(λ_k·∏ λ_i/μ_{i+1}) becomes (∏ μ_i/λ_i)/λ_0.
    """
    for factor in sp.Mul.make_args(expr):
        if (node := _product_in(factor)) is None:
            continue
        (index, first, last), rest, body = node.limits[0], expr / factor, S.One
        if last == first - 1:
            expr = rest
            continue
        for part in sp.Mul.make_args(node.function ** factor.as_base_exp()[1]):
            following, opening = _at(part, index, last + 1), _at(part, index, first)
            if part.has(index) and _divides(following, rest):
                rest, part = rest * opening / following, _at(part, index, index + 1)
            body *= part
        shift = offset(body, index)
        limits = index, first + shift, last + shift
        expr = rest * sp.Product(_at(body, index, index - shift), limits)
    return expr


def _divides(power: Expr, multiple: Expr) -> bool:
    base, exponent = power.as_base_exp()
    powers = (factor.as_base_exp() for factor in sp.Mul.make_args(multiple))
    present = (n for f, n in powers if f == base)
    return not base.is_number and any((n / exponent - 1).is_nonnegative for n in present)


def _longer(node: Expr, beside: Expr) -> Iterator[tuple[Expr, Expr]]:
    """Yield (c, longer) with node = c·longer, where a product in it starts one index earlier."""
    if isinstance(node, sp.Sum):
        index, first, last, term = outermost(node)
        for factor in sp.Mul.make_args(term):
            for constant, longer in _longer(factor, beside):
                if not constant.has(index):
                    yield constant, node.func(term / factor * longer, (index, first, last))
    elif node.is_Pow and node.exp == -1:
        yield from ((1 / constant, 1 / longer) for constant, longer in _longer(node.base, beside))
    elif _product_in(node) == node:
        index, first, last = node.limits[0]
        earlier = _at(node.function, index, first - 1)
        if _is_known(earlier, beside) and earlier != 0:
            yield 1 / earlier, sp.Product(node.function, (index, first - 1, last))


def _is_known(value: Expr, beside: Expr) -> bool:
    """Say whether a value is made of terms that stand beside it, and so are used by the model."""
    if has_no_value(value) or not set(free_terms(value)) <= set(free_terms(beside)):
        return False
    sums = set(map(_nameless, value.atoms(sp.Sum)))
    return not sums or sums <= set(map(_nameless, beside.atoms(sp.Sum)))


@lru_cache(maxsize=10_000)
def _nameless(node: sp.Sum) -> Expr:
    """Return a sum in a form that does not depend on the letters of its indices."""
    return node.as_dummy()


def _with_constants(expr: Expr) -> Expr:
    """Let each product, also inside a sum, take in the factors that come before its first."""
    for factor in sp.Mul.make_args(expr):
        rest = expr / factor
        for constant, longer in _longer(factor, rest):
            if size(rest * constant) < size(rest) or rest * constant == 1:
                return _with_constants(rest * constant * longer)
    return expr


def _with_neighbours(expr: Expr) -> Expr:
    """Let each sum take in the terms that come before its first, or after its last."""
    for summand in sp.Add.make_args(expr):
        rest = expr - summand
        for node in (f for f in sp.Mul.make_args(summand) if isinstance(f, sp.Sum)):
            for scale, option in [(S.One, node), *_longer(node, expr)] if node.has(Term) else []:
                for term, wider in _wider(option, expr):
                    factor = summand / node * scale
                    left = _less(rest, factor * term)
                    if left == 0 or size(left) < size(rest):
                        return _with_neighbours(left + _with_constants(factor * wider))
    return expr


def earlier(series: sp.Sum, known: sp.Tuple) -> tuple[Expr, sp.Sum] | None:
    """Return the term before the first, and the series from it on up to a constant factor.

    That needs all the unspecified terms in it to be `known`.
    """
    for scale, option in [(S.One, series), *_longer(series, known)]:
        for term, wider in _wider(option, known):
            return term * scale, wider
    return None


def _wider(node: sp.Sum, beside: Expr) -> Iterator[tuple[Expr, Expr]]:
    """Yield the term on each side of a sum, with the sum that includes it."""
    index, first, last, term = outermost(node)
    for place, ends in ((first - 1, (first - 1, last)), (last + 1, (first, last + 1))):
        if place is S.Infinity:
            continue
        placed = _at(term, index, place)
        ranges = (x.limits[-1] for x in placed.atoms(sp.Sum, sp.Product))
        if any((high - low + 1).is_negative for _, low, high in ranges):
            continue
        value = written_out(placed, _EMPTY_OR_SHORT)
        if _is_known(sp.Tuple(value, *free_terms(placed)), beside) and value != 0:
            yield value, node.func(term, (index, *ends))


def _less(total: Expr, term: Expr) -> Expr:
    """Subtract, and cancel if that is shorter."""
    term, own = gathered(term), {_nameless(node): node for node in sp.ordered(total.atoms(sp.Sum))}
    difference = total - term.xreplace({x: own.get(_nameless(x), x) for x in term.atoms(sp.Sum)})
    return min(difference, cancel(difference), key=size)
