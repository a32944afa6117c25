"""The sign of a term at every index of a range, however far out it changes."""

from itertools import pairwise

import sympy as sp
from sympy import Expr, S

from exactmarkov.algebra.atoms import GAMMAS
from exactmarkov.algebra.field import Field, factored
from exactmarkov.algebra.names import K
from exactmarkov.algebra.printing import text
from exactmarkov.algebra.region import Region
from exactmarkov.algebra.signs import NONNEGATIVE, NONPOSITIVE, POSITIVE, flipped, sign_of_number
from exactmarkov.errors import InvalidModelError, UndecidedError
from exactmarkov.series.asymptotics import eventual_sign
from exactmarkov.series.terms import along, at

_X = sp.Dummy("x")  # K as a real number
_DERIVATIVES = 12
_NO_PARAMETERS = Region()


def runs(term: Expr, first: int, last: Expr = S.Infinity) -> list[tuple[int, int]]:
    """Return (start, sign) for each run of one sign, of a term without parameters.

    By Rolle's theorem: between the zeros of its derivative a function has one zero at most,
    which bisection brackets.

    Examples
    --------
    >>> runs(2**K - 1000*K, 0)
    [(0, 1), (1, -1), (14, 1)]
    """
    cuts = {first} | _cuts(term, first, last, _DERIVATIVES)
    result: list[tuple[int, int]] = []
    for start in sorted(cuts | {cut + 1 for cut in cuts}):
        if start <= last and (sign := _sign_at(term, start)) not in [s for _, s in result[-1:]]:
            result.append((start, sign))
    return result


def _sign_at(term: Expr, index: int) -> int:
    value = at(term, index)
    if value.has(S.NaN, S.ComplexInfinity, S.Infinity) or value.is_real is False:
        raise InvalidModelError(f"{text(term)} has no real value at state {index}")
    return sign_of_number(value)


def _cuts(term: Expr, first: int, last: Expr, effort: int) -> set[int]:
    """Return indices such that the term has no zero between neighbours that are more than 1 apart."""
    reals = _NO_PARAMETERS.declare([_X])
    cuts: set[int] = set()
    for factor in factored(term)[1]:
        if not factor.has(K) or reals.known_sign(factor.xreplace({K: _X + first})):
            continue
        polynomial = factor.is_polynomial(K)
        if effort == 0 or factor.has(sp.sin, sp.cos, sp.floor, sp.ceiling, sp.Mod, sp.Sum):
            raise UndecidedError(f"cannot tell the sign of {text(factor)} for every k")
        bends = _cuts(_slope(factor), first, last, effort - (not polynomial))
        ends = [sp.Integer(n) for n in sorted({first, first + 1} | bends) if n <= last]
        cuts |= {int(end) for end in ends}
        for low, high in pairwise([*ends, last]):
            cuts |= _bracket(factor, int(low), high)
    return cuts


def _slope(factor: Expr) -> Expr:
    """Differentiate after dividing by the exponential part of one term, which then has less."""
    field = Field([factor])
    if not factor.is_Add:
        base = factor.args[0]
        return base - 1 if isinstance(factor, sp.log) else base
    powers = [f for f in sp.Mul.make_args(factor.args[0]) if f.as_base_exp()[1].has(K)]
    scaled = factor / sp.Mul(*powers)
    if any(isinstance(g, (*GAMMAS, sp.harmonic)) for g in field.generators):
        return at(scaled, K + 1) - scaled
    return scaled.diff(K)


def _bracket(factor: Expr, low: int, high: Expr) -> set[int]:
    """Bracket the one zero that a factor may have between two indices."""
    sign = _sign_at(factor, low)
    if high is S.Infinity:
        if sign in (0, eventual_sign(factor, _NO_PARAMETERS)):
            return set()
        high = sp.Integer(low + 1)
        while _sign_at(factor, int(high)) == sign:
            high *= 2
    elif sign in (0, _sign_at(factor, int(high))):
        return set()
    top = int(high)
    while top - low > 1:
        middle = (low + top) // 2
        low, top = (middle, top) if _sign_at(factor, middle) == sign else (low, middle)
    return {low, top}


def failure(term: Expr, first: Expr, last: Expr, region: Region) -> Expr | None:
    """Return an index at which a term is not positive (∞ for "all large ones"), or None."""
    indexed = region.between(K, first, last)
    if indexed is None or indexed.plain_signs(term) == POSITIVE or not region.at_most(first, last):
        return None
    if not region.holds(at(term, first), POSITIVE):
        return first
    for factor, power in factored(region.reduce(term))[1].items():
        if factor.has(K) and len(indexed.plain_signs(factor)) > 1:
            if factor.free_symbols == {K} and first.is_Integer:
                found = runs(factor, int(first), last if last.is_number else S.Infinity)
                changes = [sp.Integer(start) for start, sign in found[1:] if power % 2 or sign == 0]
                if changes and region.at_most(changes[0], last):
                    return changes[0]
            elif (index := _change_of_sign(factor, first, last, region)) is not None:
                return index
    return None


def _change_of_sign(factor: Expr, first: Expr, last: Expr, region: Region) -> Expr | None:
    sign = region.sign(at(factor, first))
    if last is S.Infinity:
        if eventual_sign(factor, region) != sign:
            return last
    elif not region.holds(sign * at(factor, last), POSITIVE):
        return last
    if is_monotone(factor, first, last, region):
        return None
    for step in range(1, 4):
        if along(region, first, last).always(factor, flipped(POSITIVE, sign)):
            return None
        if region.at_most(first + step, last) and not region.holds(
            sign * at(factor, first + step), POSITIVE
        ):
            return first + step
    raise UndecidedError(
        f"cannot tell where {text(factor)} keeps its sign for every k; "
        "narrow the parameters with assume="
    )


def is_monotone(term: Expr, first: Expr, last: Expr, region: Region) -> bool:
    """Say whether a term plainly never turns, at each point of the region."""
    if not term.is_rational_function(K) and not term.has(
        *GAMMAS, sp.harmonic, sp.floor, sp.ceiling
    ):
        real = region.declare([_X], NONNEGATIVE)
        slope = term.diff(K).xreplace({K: _X + first})
        if _keeps_sign(slope, _X, real):
            return True
    return _keeps_sign(at(term, K + 1) - term, K, along(region, first, last - 1))


def _keeps_sign(slope: Expr, variable: Expr, region: Region) -> bool:
    signs = (region.plain_signs(factor) for factor in factored(slope)[1] if factor.has(variable))
    return all(s <= NONNEGATIVE or s <= NONPOSITIVE for s in signs)
