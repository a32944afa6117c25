"""The sign of a term at every index of a range, however far out it changes."""

from itertools import pairwise

import sympy as sp
from sympy import Expr, S

from exactmarkov.algebra.atoms import GAMMAS, has_no_value
from exactmarkov.algebra.certified.enclosure import sign_of_number
from exactmarkov.algebra.field import factored
from exactmarkov.algebra.names import K
from exactmarkov.algebra.printing import text
from exactmarkov.algebra.regions.region import Region
from exactmarkov.algebra.signs import NONNEGATIVE, NONPOSITIVE, NONZERO, POSITIVE, ZERO, Signs
from exactmarkov.algebra.substitution import written_out
from exactmarkov.algebra.unspecified import Term
from exactmarkov.errors import InvalidModelError, UndecidedError
from exactmarkov.series import unspecified
from exactmarkov.series.asymptotics import eventual_sign
from exactmarkov.series.terms import (
    NO_PARAMETERS,
    along,
    alternating,
    at,
    by_parity,
    described,
    kernels,
    whole_periods,
)

_X = sp.Dummy("x")  # K as a real number
_EMPTY = range(1)  # the length of a sum or product that is written out to find its sign
_SINGLE_STATES = 4  # are tried for a sign that is not proved; after that it is a refusal
_DERIVATIVES = 12  # past this, or the next limit, the sign is undecided
_MOST_TERMS = 60  # in a derivative; each round doubles its length
_FARTHEST = 2**200  # a change of sign further out is not located, unless it is a polynomial's


def runs(term: Expr, first: int, last: Expr = S.Infinity) -> list[tuple[int, int]]:
    """Return (start, sign) for each run of one sign, of a term without parameters.

    By Rolle's theorem: between the zeros of its derivative a function has one zero at most,
    which bisection brackets.

    Examples
    --------
    >>> runs(2**K - 1000*K, 0)
    [(0, 1), (1, -1), (14, 1)]
    """
    last = last if last.is_number else S.Infinity
    try:
        cuts = {first} | _cuts(term, first, last, _DERIVATIVES)
    except UndecidedError:
        raise UndecidedError(f"cannot tell the sign of {described(term)} for every k") from None
    result: list[tuple[int, int]] = []
    for start in sorted(cuts | {cut + 1 for cut in cuts}):
        if start <= last and (sign := _sign_at(term, start)) not in [s for _, s in result[-1:]]:
            result.append((start, sign))
    return result


def _sign_at(term: Expr, index: int) -> int:
    value = at(term, index)
    if has_no_value(value) or value.has(S.Infinity) or value.is_real is False:
        raise _without_value(term, sp.Integer(index))
    return sign_of_number(value)


def _without_value(term: Expr, index: Expr) -> InvalidModelError:
    return InvalidModelError(f"{described(term)} has no real value at {named_state(index)}")


def named_state(index: Expr) -> str:
    """Write an index for a message; ∞ stands for all large ones."""
    return "all large states" if index is S.Infinity else f"state {text(index)}"


def _cuts(term: Expr, first: int, last: Expr, effort: int) -> set[int]:
    """Return indices such that no zero or pole lies between neighbours more than 1 apart."""
    reals = NO_PARAMETERS.declare([_X])
    cuts: set[int] = set()
    for factor in factored(term)[1]:
        if not factor.has(K) or reals.known_sign(factor.xreplace({K: _X + first})):
            continue
        left = effort if factor.is_polynomial(K) else effort - 1
        grown = left < effort < _DERIVATIVES and len(factor.args) > _MOST_TERMS
        if left < 0 or grown or _may_oscillate(factor, first, last):
            raise UndecidedError(f"cannot tell the sign of {described(factor)} for every k")
        bends = {first}.union(*(_cuts(part, first, last, left) for part in _simpler(factor)))
        near = sorted({bend + step for bend in bends for step in (-1, 0, 1)})
        ends = [sp.Integer(n) for n in near if first <= n <= last]
        cuts |= {int(end) for end in ends}
        for low, high in pairwise([*ends, last]):
            cuts |= _bracket(factor, int(low), high)
    return cuts


def _may_oscillate(factor: Expr, first: int, last: Expr) -> bool:
    """Say whether a part has ever more zeros, poles or jumps, as Γ has below 0."""
    if factor.has(sp.sin, sp.cos, sp.tan, sp.floor, sp.ceiling, sp.Mod, sp.Sum):
        return True
    arguments = (node.args[0] for node in factor.atoms(sp.gamma) if node.has(K))
    return any(sign < 0 for x in arguments for _, sign in runs(x, first, last))


def _simpler(factor: Expr) -> list[Expr]:
    """Return expressions between whose zeros an irreducible factor has one zero at most.

    A sum is divided by one of its parts, less that part's logarithms, and then differentiated;
    so each round removes a part or lowers a power of a logarithm.
    """
    if not factor.is_Add:
        base = factor.args[0] if factor.args else S.One
        return [base - 1 if isinstance(factor, sp.log) else base]
    if factor.is_polynomial(K):
        return [factor.diff(K)]
    part = max(kernels(factor, NO_PARAMETERS), key=lambda p: sum(_logarithms(p).values()))
    divisor = part / sp.Mul(*(base**n for base, n in _logarithms(part).items()))
    scaled = factor / divisor
    discrete = any(node.has(K) for node in factor.atoms(*GAMMAS, sp.harmonic))
    return [divisor, at(scaled, K + 1) - scaled if discrete else scaled.diff(K)]


def _logarithms(part: Expr) -> dict[Expr, int]:
    powers = (factor.as_base_exp() for factor in sp.Mul.make_args(part))
    return {
        base: int(n)
        for base, n in powers
        if isinstance(base, sp.log | sp.harmonic) and base.has(K) and n.is_Integer
    }


def _bracket(factor: Expr, low: int, high: Expr) -> set[int]:
    """Bracket the one zero that a factor may have between two indices."""
    sign = _sign_at(factor, low)
    if high is S.Infinity:
        if sign in (0, eventual_sign(factor, NO_PARAMETERS)):
            return set()
        high = sp.Integer(low + 1)
        while _sign_at(factor, int(high)) == sign:
            high += high - low
            if high > _FARTHEST and not factor.is_polynomial(K):
                raise _unsure(factor)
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
    if indexed is None:
        return None
    reduced = region.reduce(term)
    if has_no_value(reduced) or not has_real_constants(term, region):
        return first if region.at_most(first, last) else None
    if reduced.has(Term):
        term = reduced = unspecified.with_same_signs(reduced, first, last, region)
    factors = factored(reduced)[1]
    doubtful = {f: n for f, n in factors.items() if f.has(K) and not indexed.known_sign(f)}
    plain = not doubtful and indexed.plain_signs(term) == POSITIVE
    if plain or not region.at_most(first, last):
        return None
    alternates = alternating(term, region)  # asked first, so that the cases are those of the bases
    if not region.holds(at(term, first), POSITIVE):
        return first
    if alternates:
        return _failure_by_parity(term, first, last, region)
    return _failure_of_factors(term, doubtful, first, last, region)


def _failure_of_factors(
    term: Expr, factors: dict[Expr, int], first: Expr, last: Expr, region: Region
) -> Expr | None:
    """Try a term that starts positive at the indices where some of its factors change sign."""
    numeric = [f for f in factors if f.free_symbols == {K} and first.is_Integer]
    suspects = [_change_of_sign(f, first, last, region) for f in factors if f not in numeric]
    if numeric:
        together = sp.Mul(*(f ** abs(factors[f]) for f in numeric))
        initial = frozenset({_sign_at(together, int(first))})
        suspects.append(_outside(together, initial, first, last, region))
    found = [index for index in suspects if index is not None]
    for index in found:  # two factors may change sign together
        if index is S.Infinity:
            if eventual_sign(term, region) <= 0:
                return index
        elif not region.holds(at(term, index), POSITIVE):
            return index
    if found:
        raise _unsure(term)
    return None


def has_real_constants(term: Expr, region: Region) -> bool:
    """Say whether the roots and logarithms of parameters in a term are real."""
    for node in sp.postorder_traversal(term):
        allowed = _allowed_argument(node)
        constant = node.free_symbols <= set(region.symbols) - {K}
        if allowed is None or allowed == NONZERO or not constant:
            continue
        whole = node.is_Pow and region.is_integer(node.exp)
        if not whole and not region.holds(node.args[0], allowed):
            return False
    return True


def _failure_by_parity(term: Expr, first: Expr, last: Expr, region: Region) -> Expr | None:
    """Look at every other index, where the powers of negative bases keep their signs."""
    if region.at_most(first + 1, last) and not region.holds(at(term, first + 1), POSITIVE):
        return first + 1
    for start, strand in zip((first, first + 1), by_parity(term, first, region), strict=True):
        index = failure(strand, S.Zero, whole_periods(start, last, 2), region)
        if index is not None:
            return start + 2 * index
    return None


def _unsure(term: Expr) -> UndecidedError:
    return UndecidedError(
        f"cannot tell where {described(term)} keeps its sign for every k; "
        "narrow the parameters with assume="
    )


def require_value(
    term: Expr, first: Expr, last: Expr, region: Region, period: int = 1, remainder: int = 0
) -> None:
    """Refuse a term that divides by 0, or takes a root or logarithm that is not real.

    The index K stands for the state period·K + remainder.
    """
    indexed = along(region, first, last)
    for node in sp.postorder_traversal(term):
        allowed = _allowed_argument(node)
        if allowed is None or not node.args[0].has(K) or node.free_symbols - {K, *region.symbols}:
            continue
        argument = node.args[0]
        if indexed.plain_signs(argument) <= allowed or not region.at_most(first, last):
            continue
        if (index := _outside(argument, allowed, first, last, region)) is not None:
            raise _without_value(at(node, (K - remainder) / period), period * index + remainder)


def _allowed_argument(node: sp.Basic) -> Signs | None:
    """Return the signs that the first argument of a power or a logarithm may have."""
    if not isinstance(node, sp.Pow | sp.log):
        return None
    if isinstance(node, sp.log):
        return POSITIVE
    if node.exp.is_Integer:
        return NONZERO if node.exp < 0 else None
    if node.exp.has(K):
        return None
    return POSITIVE if node.exp.could_extract_minus_sign() else NONNEGATIVE


def _outside(term: Expr, allowed: Signs, first: Expr, last: Expr, region: Region) -> Expr | None:
    """Return an index at which a term does not have an allowed sign, or None."""
    if term.free_symbols == {K} and first.is_Integer:
        found = runs(term, int(first), last)
        index = next((sp.Integer(start) for start, sign in found if sign not in allowed), None)
        return index if index is not None and region.at_most(index, last) else None
    for end in (first, last):
        if end is not S.Infinity and not region.holds(written_out(at(term, end), _EMPTY), allowed):
            return end
    if allowed == NONZERO:  # where it matters, `failure` looks for poles between the ends
        return None
    inside = (first + 1, last - 1) if ZERO <= allowed else (first, last)
    index = failure(term, *inside, region)
    if index is not None and index is not S.Infinity and region.holds(at(term, index), allowed):
        raise _unsure(term)
    return index


def _change_of_sign(factor: Expr, first: Expr, last: Expr, region: Region) -> Expr | None:
    """Return an index at which a factor has not the sign that it has at the first, or None."""
    if isinstance(factor, sp.gamma) and failure(factor.args[0], first, last, region) is None:
        return None
    sign = region.sign(at(factor, first))
    if last is S.Infinity:
        if eventual_sign(factor, region) != sign:
            return last
    elif not region.holds(sign * at(factor, last), POSITIVE):
        return last
    if is_monotone(factor, first, last, region):
        return None
    for step in range(1, _SINGLE_STATES):
        if along(region, first, last).always(sign * factor, POSITIVE):
            return None
        if not region.at_most(first + step, last):
            return None  # every index has been tried
        if not region.holds(sign * at(factor, first + step), POSITIVE):
            return first + step
    raise _unsure(factor)


def is_monotone(term: Expr, first: Expr, last: Expr, region: Region) -> bool:
    """Say whether a term plainly never turns, at each point of the region."""
    jumps = term.has(*GAMMAS, sp.harmonic, sp.floor, sp.ceiling)
    if not (jumps or term.is_rational_function(K)):
        real = region.declare([_X], NONNEGATIVE)
        slope = term.diff(K).xreplace({K: _X + first})
        if _keeps_sign(slope, _X, real):
            return True
    return _keeps_sign(at(term, K + 1) - term, K, along(region, first, last - 1))


def _keeps_sign(slope: Expr, variable: Expr, region: Region) -> bool:
    signs = (region.plain_signs(factor) for factor in factored(slope)[1] if factor.has(variable))
    return all(s <= NONNEGATIVE or s <= NONPOSITIVE for s in signs)
