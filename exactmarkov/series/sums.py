"""The sum of one formula over one range: a closed form where one is known, else an exact Sum.

An infinite sum must have been proved to converge before it comes here.
"""

import sympy as sp
from flint import fmpq, fmpq_poly
from sympy import Expr, S

from exactmarkov import limits
from exactmarkov.algebra.atoms import GAMMAS, has_no_value, is_rational_function
from exactmarkov.algebra.field import cancel, coefficients_in, factored
from exactmarkov.algebra.names import K
from exactmarkov.algebra.numbers import rational
from exactmarkov.algebra.regions.region import Region, Split
from exactmarkov.algebra.signs import NONNEGATIVE, ZERO
from exactmarkov.algebra.spelling.gathering import gathered
from exactmarkov.algebra.spelling.piecewise import agrees
from exactmarkov.algebra.spelling.textbook import tidy
from exactmarkov.algebra.unspecified import is_unspecified, offset
from exactmarkov.series import convergence
from exactmarkov.series.harmonics import antidifference
from exactmarkov.series.hypergeometric import hypergeometric_sum
from exactmarkov.series.numeric import InfiniteSum
from exactmarkov.series.reciprocals import sum_of_fractions
from exactmarkov.series.root_sums import over_roots
from exactmarkov.series.shifts import aligned
from exactmarkov.series.terms import along, at, fresh_index, kernels, moving, ratio, unbound
from exactmarkov.series.unspecified import polynomial_part, without_idle_terms

_FEW = 4  # for display: a symbolic range that is never longer than this is split by its length
_COUNTED = 200  # terms, for display; a longer Sum stays as it is
_WRITTEN_OUT = 12  # for speed: so many terms are added one by one, without a look for a formula


def summed(term: Expr, first: Expr, last: Expr, region: Region) -> Expr:
    """Return Σ term for K from `first` to `last`, where last ≥ first - 1.

    Examples
    --------
    >>> summed(K / 2**K, S.Zero, S.Infinity, Region())
    2
    """
    term, first, last = map(region.reduce, (term, first, last))
    count = sp.expand(last - first + 1)
    if term == 0 or count == 0:
        return S.Zero
    if count.is_Integer and count <= _WRITTEN_OUT:
        return _one_by_one(term, first, count, region)
    if is_unspecified(term := without_idle_terms(term, region)):
        closed = None if last is S.Infinity else _telescoped(term, first, last, region)
        return _general(term, first, last, region) if closed is None else closed
    # For speed, a normalising constant is kept out of the terms, which are respelled on the way.
    factors = sp.Mul.make_args(term)
    constant = sp.Mul(*(f for f in factors if f.has(sp.Sum, sp.hyper) and not f.has(K)))
    return constant * _by_kernels(term / constant, first, last, region)


def _telescoped(term: Expr, first: Expr, last: Expr, region: Region) -> Expr | None:
    """Sum a multiple of the differences of a product, such as (1 − p_k)·p_0⋯p_{k−1}."""
    (term,) = aligned([term])
    for product in (node for node in moving(term) if isinstance(node, sp.Product)):
        _, step = aligned([product, at(product, K + 1) - product])
        if not (scale := cancel(term / step, along(region))).has(K):
            after, before = (evaluated(product, end, region) for end in (last + 1, first))
            return scale * (after - before)
    return None


def _general(term: Expr, first: Expr, last: Expr, region: Region) -> Expr:
    """Write a sum of unspecified terms. A series Σ polynomial·a_k is made of the moments of a."""
    parts = [term]
    if not moving(term):
        shift = offset(term, K)
        term, first, last = at(term, K - shift), first + shift, last + shift
        polynomial, rest = polynomial_part(term)
        by_powers = [c * K**n * rest for n, c in enumerate(polynomial) if c != 0]
        parts = by_powers if last is S.Infinity else [term]
    return sp.Add(*(gathered(_unevaluated(part, first, last, region)) for part in parts))


def _by_kernels(term: Expr, first: Expr, last: Expr, region: Region) -> Expr:
    """Sum each part of a term by the method for its kind."""
    count = sp.expand(last - first + 1)
    parts = list(kernels(term, region))
    apart = last is S.Infinity and len(parts) > 1
    if apart and not all(convergence.test(part, region).converges for part in parts):
        return _unevaluated(term, first, last, region)
    totals = [_of_kernel(part, first, last, region) for part in parts]
    if last is not S.Infinity and any(total.has(sp.Sum) for total in totals):
        if not count.is_Integer and region.loose and region.always(_FEW - count, NONNEGATIVE):
            count = next(n for n in sp.Range(_FEW + 1) if n == _FEW or region.at_most(count, n))
        if count.is_Integer:
            return _counted(term, first, count, sp.Add(*totals), region)
    return unless_empty(sp.Add(*totals), S.Zero, first, last, region)


def unless_empty(formula: Expr, neutral: Expr, first: Expr, last: Expr, region: Region) -> Expr:
    """Return a formula for a range, having split off the empty range if it is wrong there."""
    empty = None if last is S.Infinity else region.meet(last - first + 1, ZERO)
    if empty is None or agrees(formula, neutral, empty) or region.at_most(first, last):
        return formula
    return neutral


def summed_up_to(term: Expr, first: Expr, last: Expr, region: Region) -> Expr:
    """Return term(first) + … + term(K - 1), for K from `first` to `last` + 1."""
    return _with_free_end(term, first, last, region, onwards=False)


def summed_from(term: Expr, first: Expr, last: Expr, region: Region) -> Expr:
    """Return term(K) + … + term(last), for K from `first` to `last` + 1."""
    return _with_free_end(term, first, last, region, onwards=True)


def _with_free_end(term: Expr, first: Expr, last: Expr, region: Region, onwards: bool) -> Expr:
    """Return one formula in K for all the sums: a Sum, where others would need cases."""
    end = sp.Dummy("k", dummy_index=len(region.symbols))
    region = region.between(end, first, last + 1) or region

    def attempt(low: Expr, high: Expr) -> Expr | None:
        try:
            return summed(term, low, high, region)
        except Split as split:
            if not split.expr.has(end):
                raise
            return None

    start, (first, last) = first, (end, last) if onwards else (first, end - 1)
    total = attempt(first, last)
    if total is None and onwards and last is not S.Infinity and term.has(*GAMMAS):
        # A formula such as k·C(N, k) is not seen to be 0 at N + 1, but needs no case at its start.
        before = attempt(start, end - 1)
        if before is not None and not before.has(sp.Sum):
            total = summed(term, start, last, region) - before
    # One Sum of positive terms shows its order of growth, which parts that cancel would hide.
    if total is None or (last is S.Infinity and total.has(sp.Sum)):
        total = _unevaluated(term, first, last, region)
    return total.xreplace({end: K})


def evaluated(term: Expr, index: Expr, region: Region) -> Expr:
    """Return a term at an index, summing afresh each sum or product whose range that fixes."""
    if not (nodes := moving(term)):
        value = at(term, index)
        if has_no_value(value) and term.has(*GAMMAS):  # as k·Γ(k) at 0
            return at(tidy(term, along(region)), index)
        return value
    changes = {node: node.xreplace({K: index}) for node in nodes}
    for node, placed in changes.items():
        if index.free_symbols and not sp.Tuple(*node.limits).has(K):
            continue  # nothing new is known of it
        body, first, last = unbound(placed)
        if isinstance(node, sp.Sum):
            changes[node] = summed(body, first, last, region)
        elif (count := sp.expand(last - first + 1)).is_Integer:
            limits.require(count, limits.DEGREE, "the number of factors in a product")
            changes[node] = sp.Mul(*(at(body, first + n) for n in range(count)))
    return at(term.xreplace(changes), index)


def with_counted_sums(term: Expr, region: Region) -> Expr:
    """Work out the sums and products whose ends have become numbers, as when a size is given."""
    changes = {}
    for node in term.atoms(sp.Sum, sp.Product):
        body, first, last = unbound(node)
        free = node.free_symbols <= term.free_symbols - {K}
        if free and first.is_Integer and last.is_Integer and 0 <= last - first + 1 <= _COUNTED:
            factors = (evaluated(body, k, region) for k in sp.Range(first, last + 1))
            is_sum = isinstance(node, sp.Sum)
            changes[node] = summed(body, first, last, region) if is_sum else sp.Mul(*factors)
    return term.xreplace(changes)


def _one_by_one(term: Expr, first: Expr, count: Expr, region: Region) -> Expr:
    return sp.Add(*(evaluated(term, first + n, region) for n in range(count)))


def _counted(term: Expr, first: Expr, count: Expr, with_sums: Expr, region: Region) -> Expr:
    """Add up a number of terms that have no formula. Many with symbols are left `with_sums`."""
    limits.require(count, limits.DEGREE, "the number of terms in a sum without a formula")
    if (total := _by_horner(term, first, count, region)) is not None:
        return total
    is_long = count > _COUNTED and any(x.free_symbols for x in with_sums.atoms(sp.Sum))
    return with_sums if is_long else _one_by_one(term, first, count, region)


def _by_horner(term: Expr, first: Expr, count: Expr, region: Region) -> Expr | None:
    """Add many terms in FLINT, if the ratio of each to the one before is a fraction."""
    step = ratio(term, region)
    if not first.is_Integer or step.free_symbols != {K} or not is_rational_function(step):
        return None
    top, bottom = (fmpq_poly(_fractions(side)) for side in step.as_numer_denom())
    total = fmpq(1)
    for k in range(first + count - 2, first - 1, -1):
        if not (top(k) and bottom(k)):
            return None
        total = 1 + total * top(k) / bottom(k)
    lead = evaluated(term, first, region)
    return None if lead == 0 else lead * rational(total)


def _fractions(poly: Expr) -> list[fmpq]:
    return [fmpq(part.p, part.q) for part in coefficients_in(poly, K) or []]


def _of_kernel(term: Expr, first: Expr, last: Expr, region: Region) -> Expr:
    def leftover(part: Expr) -> Expr:
        return _unevaluated(part, first, last, region)

    if moving(term):
        return leftover(term)
    if roots := over_roots(term, region):
        return roots.total(lambda one, inside: summed(one, first, last, inside), region)
    if last is not S.Infinity and any(node.has(K) for node in term.atoms(sp.harmonic)):
        total = _by_parts(term, first, last, region)
        return leftover(term) if total is None or total.has(sp.Sum) else total
    factorials = any(node.has(K) for node in term.atoms(*GAMMAS))
    is_hypergeometric = factorials and ratio(term, region).is_rational_function(K)
    method = hypergeometric_sum if is_hypergeometric else sum_of_fractions
    total = method(term, first, last, region, leftover)
    if total is None or has_no_value(total):
        return leftover(term)
    below = [f for f, n in factored(total)[1].items() if n < 0 and f.is_rational_function()]
    return leftover(term) if any(map(region.vanishes, below)) else total


def _by_parts(term: Expr, first: Expr, last: Expr, region: Region) -> Expr | None:
    part = antidifference(term, lambda f: summed_up_to(f, first, last, region), region)
    if part is None or has_no_value(ends := at(part, last + 1) - at(part, first)):
        return None
    rest = cancel(term - at(part, K + 1) + part, along(region, first, last))
    total = ends + summed(rest, first, last, region)
    return None if has_no_value(total) else total


def _unevaluated(term: Expr, first: Expr, last: Expr, region: Region) -> Expr:
    """Write a Sum with its constant factors in front, so that equal sums are recognised."""
    indexed = along(region, first, last)
    factors = sp.Mul.make_args(cancel(term, indexed))
    inside = sp.Mul(*(f for f in factors if f.has(K)))
    if inside.has(*GAMMAS):  # N! belongs with 1/(N - k)!
        gammas = (f for f in factors if isinstance(f.as_base_exp()[0], sp.gamma) and not f.has(K))
        inside *= sp.Mul(*(f for f in gammas if set() < f.free_symbols <= inside.free_symbols))
    body = tidy(inside, indexed)
    if body.as_coeff_Mul()[0] < 0:
        body, inside = -body, -inside
    index = fresh_index(body, first, last)
    kind = InfiniteSum if last is S.Infinity else sp.Sum
    outside = sp.Mul(*factors) / inside
    return outside * kind(body.xreplace({K: index}), (index, first, last))
