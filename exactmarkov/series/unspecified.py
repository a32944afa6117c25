"""Terms that hold an unspecified sequence, of which no test can say more than the region does.

Whether they are positive, and whether their series converges, are statements on which the region
is split. So the answer for all sequences comes out with the conditions that they must meet.
"""

from typing import NamedTuple

import sympy as sp
from sympy import Expr, S

from exactmarkov.algebra.field import factored
from exactmarkov.algebra.names import K
from exactmarkov.algebra.regions.region import Region
from exactmarkov.algebra.signs import POSITIVE
from exactmarkov.algebra.spelling.gathering import earlier, gathered
from exactmarkov.algebra.spelling.textbook import tidy
from exactmarkov.algebra.unspecified import Converges, LeastSign, Term, free_terms, is_unspecified
from exactmarkov.errors import UndecidedError
from exactmarkov.series.asymptotics import eventual_sign
from exactmarkov.series.numeric import InfiniteSum
from exactmarkov.series.terms import along, at, described, fresh_index

#: What stands in the place of the name of a test.
NO_TEST = "by assumption"
_FARTHEST_START = 50  # for display: a series that starts later is not written from the beginning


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
    moving = S.One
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
        constant, moving = constant * sign ** abs(power), moving * (sign * factor) ** power
    return Separated(constant, tidy(moving, indexed))


def converges(term: Expr, first: Expr, region: Region) -> bool:
    """Say whether the series of a term converges, which splits the region if it does not know."""
    constant, positive = separated(term, region)
    statement = region.remember(
        ("series", positive, first), lambda: _statement(positive, first, region)
    )
    return region.holds(statement, POSITIVE) or (
        region.known_sign(constant) is None and region.vanishes(constant)
    )


def _statement(term: Expr, first: Expr, region: Region) -> Converges:
    """Write the series without a constant factor, from the first index that the model uses."""
    if not first.is_Integer:
        first = _numbered_start(term, first, region)
    index = fresh_index(term, first)
    written = gathered(InfiniteSum(term.xreplace({K: index}), (index, first, S.Infinity)))
    series = next(f for f in sp.Mul.make_args(written) if isinstance(f, sp.Sum))
    start = series.limits[-1][1]
    if start.is_Integer and start <= _FARTHEST_START:
        used = _first_terms(int(start) + 1, region)
        while series.limits[-1][1] > 0 and (found := earlier(series, used)):
            if region.known_sign(found[0]) != 1:
                break
            series = found[1]
    return Converges(series)


def _numbered_start(term: Expr, first: Expr, region: Region) -> Expr:
    """Return a number from which a series may start as well as from a symbol, if there is one."""
    statements = (fact for fact, _ in region.facts if isinstance(fact, LeastSign))
    lows = [statement.ends[0] for statement in statements]
    lows += [node.limits[-1][1] for node in term.atoms(sp.Sum, sp.Product) if node.has(K)]
    start = sp.Max(0, *(low for low in lows if not low.has(K))) + 1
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
