"""The indices at which a sequence is 0, whatever the parameters."""

from contextlib import suppress
from functools import cmp_to_key

import sympy as sp
from sympy import Expr, S

from exactmarkov.algebra.atoms import has_no_value, is_rational_function
from exactmarkov.algebra.field import factored, is_zero
from exactmarkov.algebra.names import K
from exactmarkov.algebra.regions.region import Region
from exactmarkov.algebra.signs import ANY
from exactmarkov.series.sequence import Piece, Seq
from exactmarkov.series.signs import runs
from exactmarkov.series.terms import along, at, line


def zeros_apart(seq: Seq, region: Region) -> Seq:
    """Give each state where a formula vanishes, whatever the parameters, its own piece."""
    pieces: list[Piece] = []
    for piece in seq.pieces:
        terms = tuple(S.Zero if _is_zero(term, region) else term for term in piece.terms)
        rest = Seq((piece._replace(terms=terms),))
        for zero in _zeros(rest.pieces[0], region):
            if rest.pieces and region.at_most(rest.first, zero) and region.at_most(zero, rest.last):
                pieces += rest.between(rest.first, zero - 1, region).pieces
                pieces.append(Piece(zero, zero, (S.Zero,)))
                rest = rest.between(zero + 1, rest.last, region)
        pieces += rest.pieces
    return Seq.joined(pieces)


def _is_zero(expr: Expr, region: Region) -> bool:
    # SymPy leaves 0^a as it is, not knowing that a is positive.
    powers = (p for p in expr.atoms(sp.Pow) if p.base == 0 and region.known_sign(p.exp) == 1)
    expr = expr.xreplace(dict.fromkeys(powers, S.Zero))
    with suppress(ZeroDivisionError):
        if not has_no_value(expr) and is_zero(expr, region):
            return True
    if is_rational_function(expr):
        return False
    # An identity must not rest on the equations that `keeping_equations` hides.
    positive = (s for s in expr.free_symbols if region.known_sign(s) == 1)
    return Region().declare(positive).declare(expr.free_symbols, ANY).is_always_zero(expr)


def _zeros(piece: Piece, region: Region) -> list[Expr]:
    first, last, terms = piece
    moving = [t for t in terms if t.has(K) and not along(region, first, last).known_sign(t)]
    if not moving:
        return []
    factors = {f for term in moving for f, n in factored(term)[1].items() if n > 0 and f.has(K)}
    roots = {root for factor in factors for root in _whole_roots(factor, first, last, region)}
    by_size = cmp_to_key(lambda a, b: -1 if region.ordered(a, b) else 1)
    inner = sorted(sp.ordered(roots - {first, last}), key=by_size)
    ordered = [first, *inner, *([] if last is S.Infinity else [last])]
    return [
        index
        for index in dict.fromkeys(ordered)
        if piece.term(index) != 0 and _is_zero(at(piece.term(index), index), region)
    ]


def _whole_roots(factor: Expr, first: Expr, last: Expr, region: Region) -> list[Expr]:
    """Return the states where an irreducible factor is 0: numbers, or a symbol as in k - N."""
    if factor.free_symbols == {K}:
        start = int(first) if first.is_Integer else 0
        found = runs(factor, start, last)
        return [sp.Integer(index) for index, sign in found if sign == 0]
    if (parts := line(factor)) is None or along(region, first, last).known_sign(factor):
        return []
    root = -parts[0] / parts[1]
    return [root] if region.is_integer(root) else []
