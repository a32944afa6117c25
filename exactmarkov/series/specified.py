"""General sums, products and statements, worked out anew once their sequences have formulas."""

from functools import partial

import sympy as sp
from sympy import Basic, Expr, S
from sympy.logic.boolalg import Boolean

from exactmarkov.algebra import names
from exactmarkov.algebra.atoms import has_no_value
from exactmarkov.algebra.names import K
from exactmarkov.algebra.regions.region import Region
from exactmarkov.algebra.signs import NONNEGATIVE
from exactmarkov.algebra.spelling.piecewise import answer
from exactmarkov.algebra.substitution import compared, has_infinite_value
from exactmarkov.algebra.unspecified import STATEMENTS, Converges, LeastSign, Term
from exactmarkov.errors import InvalidModelError
from exactmarkov.series import accumulate
from exactmarkov.series.asymptotics import limit
from exactmarkov.series.pieces import sequence
from exactmarkov.series.sequence import Seq
from exactmarkov.series.signs import failure
from exactmarkov.series.terms import along, unbound
from exactmarkov.series.zeros import zeros_apart

_GENERAL = (sp.Sum, sp.Product, *STATEMENTS)


def value_of(expr: Expr, region: Region) -> Expr:
    """Return a formula with closed forms where there are some. The region may be split.

    Examples
    --------
    >>> from sympy.abc import i, k
    >>> value_of(sp.Sum(sp.Product(1/i, (i, 1, k)), (k, 0, sp.oo)), Region())
    E
    """
    if not expr.has(*_GENERAL):
        return expr
    if isinstance(expr, sp.Piecewise):
        return value_of(next((v for v, when in expr.args if holds(when, region)), S.NaN), region)
    if isinstance(expr, _GENERAL):
        node = region.reduce(expr)
        return region.remember(("worked out", node), lambda: _worked_out(node, region))
    return expr.func(*(value_of(part, region) for part in expr.args))


def holds(condition: Boolean, region: Region) -> bool:
    """Say whether a condition holds. Its series are tested only if their terms are valid."""
    if not condition.has(*_GENERAL):
        return region.decide(condition)
    if isinstance(condition, sp.And | sp.Or):
        parts = (holds(part, region) for part in in_turn(condition.args))
        return all(parts) if isinstance(condition, sp.And) else any(parts)
    if not condition.is_Relational:
        return holds(sp.to_nnf(condition), region)
    if isinstance(condition, sp.Ge) and isinstance(condition.lhs, LeastSign):
        first, last = condition.lhs.ends
        if (term := general_term(condition.lhs.at(K), first, last, region)).has(Term):
            is_negative = along(region, first, last).known_sign(term) == -1
            return not is_negative and region.holds(LeastSign.of(term, first, last), NONNEGATIVE)
    left, right = (value_of(side, region) for side in condition.args)
    return region.decide(compared(left, right, condition.rel_op))


def in_turn(conditions: tuple[Boolean, ...]) -> list[Boolean]:
    """Order conditions so that each makes sense if those before it hold."""

    def rank(condition: Basic) -> tuple[bool, bool, bool, int, object]:
        is_plain = not condition.has(*_GENERAL)
        has_values = condition.has(sp.Sum) and not condition.has(Converges)
        nesting = len(condition.atoms(sp.Sum))
        key = sp.default_sort_key(condition)
        return not is_plain, condition.has(sp.Sum), has_values, nesting, key

    return sorted(conditions, key=rank)


def general_term(term: Expr, first: Expr, last: Expr, region: Region) -> Expr:
    """Work out the sums and products in a term, for all K in a range. Never splits."""
    index = names.dummy("k", f"the index after {len(region.symbols)} symbols")
    if not term.has(*_GENERAL) or (indexed := region.between(index, first, last)) is None:
        return term
    return answer(indexed, partial(value_of, term.xreplace({K: index}))).xreplace({index: K})


def _terms(term: Expr, first: Expr, last: Expr, region: Region) -> Seq:
    if region.plain_signs(last - first) == {-1} if last is not S.Infinity else False:
        return Seq(())
    return sequence(general_term(term, first, last, region), first, last, region)


def _worked_out(node: Expr, region: Region) -> Expr:
    if isinstance(node, LeastSign):
        return _least_sign(node, region)
    if isinstance(node, Converges):
        return sp.Integer(_converges(node.args[0], region))
    term, first, last = unbound(node)
    terms = _terms(term, first, last, region)
    if isinstance(node, sp.Sum):
        return accumulate.total(terms, region)
    if not terms.pieces:
        return S.One
    products = accumulate.running_product(terms, region)
    return (
        _endless(terms, products, region) if last is S.Infinity else products.at(last + 1, region)
    )


def _endless(factors: Seq, products: Seq, region: Region) -> Expr:
    """Return a product of infinitely many chances: a limit, or 1 less what each of them takes."""
    far = products.pieces[-1].terms[0]
    if not far.has(sp.Product):
        return limit(far, region)
    return 1 - accumulate.total(factors.map(lambda f: 1 - f).times(products, region), region)


def _converges(series: Expr, region: Region) -> bool:
    """Test a series. A tail inside its term must converge too, and only its order matters."""
    term, first, last = unbound(series)
    tails = [f for f in sp.Mul.make_args(term) if _is_tail(f)]
    terms = _terms(term / sp.Mul(*tails), first, last, region)
    for tail in tails:
        inner = _terms(unbound(tail)[0], first, last, region)
        if not accumulate.test(inner, region).converges:
            return False
        terms = accumulate.tail_orders(inner, region).times(terms, region)
    return accumulate.test(terms, region).converges


def _is_tail(factor: Expr) -> bool:
    if not isinstance(factor, sp.Sum) or len(factor.limits) > 1:
        return False
    return factor.limits[0][1:] == (K, S.Infinity) and not factor.function.has(K)


def _least_sign(statement: LeastSign, region: Region) -> Expr:
    """Return 1 if all the values are positive, 0 if some are 0 instead, and else -1."""
    first, last = statement.ends
    if not region.at_most(first, last):
        return S.One
    term = statement.at(K)
    term = term if term.has(K) else value_of(term, region)
    if has_no_value(term) or has_infinite_value(term):
        return S.NegativeOne
    try:
        terms = zeros_apart(_terms(term, first, last, region), region)
    except InvalidModelError:  # one of them has no value
        return S.NegativeOne
    strands = [strand for piece in terms.pieces for strand in piece.strands(region)]
    if any(failure(*strand, region) is not None for strand in strands if strand[0] != 0):
        return S.NegativeOne
    return sp.Integer(not any(x == 0 and region.at_most(low, high) for x, low, high in strands))
