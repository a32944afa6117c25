"""Terms that hold an unspecified sequence, of which no test can say more than the region does.

Whether they are positive, and whether their series converges, are statements on which the region
is split. So the answer for all sequences comes out with the conditions that they must meet.
"""

from typing import NamedTuple

import sympy as sp
from sympy import Expr, S

from exactmarkov.algebra.field import cancel, coefficients_in, factored
from exactmarkov.algebra.names import K
from exactmarkov.algebra.regions.region import Region
from exactmarkov.algebra.signs import POSITIVE
from exactmarkov.algebra.spelling.gathering import earlier, gathered
from exactmarkov.algebra.spelling.textbook import tidy
from exactmarkov.algebra.unspecified import (
    LeastSign,
    Term,
    free_terms,
    is_unspecified,
    offset,
)
from exactmarkov.errors import UndecidedError
from exactmarkov.series.asymptotics import eventual_sign
from exactmarkov.series.terms import along, at, described, fresh_index, moving

_FARTHEST_START = 50  # for display: a series that starts later is not written from the beginning


def without_idle_terms(term: Expr, region: Region) -> Expr:
    """Return a formula without its unspecified terms if they cancel, and else as it is."""
    if is_unspecified(term) and not is_unspecified(plain := cancel(term, along(region))):
        return plain
    return term


def with_same_signs(term: Expr, first: Expr, last: Expr, region: Region) -> Expr:
    """Return a plain formula that is positive all over a range just if a term is.

    That counts as positive only if each unspecified term in it is.
    """
    inner = (node for node in term.atoms(Term) - set(free_terms(term)))
    if any(node.has(K) for node in inner):
        raise UndecidedError(
            f"{described(term)} adds up terms whose index moves with the state; index the "
            "sequence by the size of the jump, or by the state that is reached"
        )

    def throughout(expr: Expr) -> bool:
        statement = LeastSign.of(expr, first, last)
        if first == last or (last is S.Infinity and not expr.has(K)):
            statement = LeastSign.of(at(expr, first), S.Zero, S.Zero)
        return region.holds(statement, POSITIVE)

    if not all(map(throughout, sp.ordered(set(free_terms(term))))):
        return S.NegativeOne
    indexed = along(region, first, last)
    constant, factors = factored(term)
    signs = {f: _sign_for_all(f, indexed) if f.has(Term) else f for f in factors}
    if S.NaN not in signs.values():
        return sp.Mul(constant, *(signs[f] ** n for f, n in factors.items()))
    is_positive = indexed.known_sign(term) != -1 and throughout(tidy(term, indexed))
    return S.One if is_positive else S.NegativeOne


def _sign_for_all(expr: Expr, region: Region) -> Expr:
    """Return the sign that a formula has whatever positive values its terms take, or NaN."""
    letters = {node: sp.Dummy() for node in expr.atoms(Term, sp.Sum) if node.has(Term)}
    sign = region.declare(letters.values()).known_sign(expr.xreplace(letters))
    return S.NaN if sign is None else sp.Integer(sign)


class Separated(NamedTuple):
    """A term as a constant times one that is positive at all large indices."""

    constant: Expr
    positive: Expr


def separated(term: Expr, region: Region) -> Separated:
    """Take the constants and the sign out of a term."""
    indexed = along(region)
    constant, factors = factored(term)
    positive = S.One
    for factor, power in factors.items():
        if not factor.has(K):
            constant *= factor**power
            continue
        if (sign := indexed.known_sign(factor)) is None:
            if is_unspecified(factor):
                raise UndecidedError(
                    f"the sign of {described(factor)} depends on the unspecified terms; "
                    "ask for its positive and its negative part one at a time"
                )
            sign = eventual_sign(factor, region)
        constant *= sign ** abs(power)
        positive *= (sign * factor) ** power
    return Separated(constant, tidy(positive, indexed))


def polynomial_part(term: Expr) -> tuple[list[Expr], Expr]:
    """Write a term as a polynomial in K, by its coefficients, times the rest."""
    factors = (f**n for f, n in factored(term)[1].items() if n > 0 and f.has(K))
    polynomial = sp.Mul(*(factor for factor in factors if coefficients_in(factor, K)))
    return coefficients_in(polynomial, K) or [], cancel(term / polynomial)


def series_of(term: Expr, first: Expr | None, region: Region) -> sp.Sum:
    """Return the plainest series that converges just if that of a positive term does.

    It has no constant factor, and starts at the first index that the model uses.
    """
    if first is None or not first.is_Integer:
        first = _numbered_start(term, first, region)
    if not moving(term):
        shift = offset(term, K)
        term, first = at(term, K - shift), first + shift
    polynomial, rest = polynomial_part(term)
    if region.known_sign(polynomial[-1]) is not None:  # only its leading power matters
        term = separated(K ** (len(polynomial) - 1) * rest, region).positive
    index = fresh_index(term, first)
    written = gathered(sp.Sum(term.xreplace({K: index}), (index, first, S.Infinity)))
    series = next(f for f in sp.Mul.make_args(written) if isinstance(f, sp.Sum))
    start = series.limits[-1][1]
    if start.is_Integer and start <= _FARTHEST_START:
        used = _first_terms(int(start) + 1, region)
        while series.limits[-1][1] > 0 and (found := earlier(series, used)):
            if region.known_sign(found[0]) != 1:
                break
            series = found[1]
    return series


def _numbered_start(term: Expr, first: Expr | None, region: Region) -> Expr:
    """Return a number from which a series may start as well as from a symbol, if there is one."""
    statements = (fact for fact, _ in region.facts if isinstance(fact, LeastSign))
    lows = [statement.ends[0] for statement in statements]
    lows += [node.limits[-1][1] for node in term.atoms(sp.Sum, sp.Product) if node.has(K)]
    start = sp.Max(0, *(low for low in lows if not low.has(K))) + 1
    if first is None:
        return start
    if not start.is_Integer or along(region, start).known_sign(term) != 1:
        return first
    is_used = set(free_terms(at(term, start))) <= set(_first_terms(int(start) + 1, region))
    return start if is_used else first


def _first_terms(count: int, region: Region) -> sp.Tuple:
    """Return the terms that the region says are positive, at the start of each range."""
    found: list[Term] = []
    for statement, signs in region.facts:
        if isinstance(statement, LeastSign) and signs == POSITIVE:
            first, last = statement.ends
            indices = (first + n for n in range(count + 1))
            inside = (k for k in indices if last is S.Infinity or (last - k).is_nonnegative)
            found += [term for k in inside for term in free_terms(statement.at(k))]
    return sp.Tuple(*found)
