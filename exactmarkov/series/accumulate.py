"""Totals, partial sums and running products of whole sequences."""

from collections.abc import Callable

import sympy as sp
from sympy import Expr, S

from exactmarkov.algebra.field import cancel
from exactmarkov.algebra.names import K
from exactmarkov.algebra.regions.region import Region
from exactmarkov.algebra.spelling.textbook import tidy
from exactmarkov.algebra.unspecified import is_unspecified
from exactmarkov.errors import UndefinedError
from exactmarkov.series import convergence
from exactmarkov.series.asymptotics import eventual_sign
from exactmarkov.series.convergence import Test
from exactmarkov.series.products import product_below
from exactmarkov.series.sequence import Piece, Seq
from exactmarkov.series.sums import evaluated, summed, summed_from, summed_up_to, unless_empty
from exactmarkov.series.terms import alternating, at, by_parity, unbound, whole_periods
from exactmarkov.series.unspecified import without_idle_terms

_PartialSum = Callable[[Expr, Expr, Expr, Region], Expr]


def test(seq: Seq, region: Region) -> Test:
    """Test the series of a sequence; with a period, each remainder by itself."""
    if not seq.pieces or seq.last is not S.Infinity:
        return Test(True, convergence.FINITE)
    results = []
    tail = _exchanged(seq.pieces[-1], region)
    first = tail.first if len(tail.terms) == 1 else None
    for term in _tail_strands(Seq((tail,))):
        if not (result := convergence.test(term, region, first)).converges:
            return result
        results.append(result)
    return min(results, key=lambda result: result.name == convergence.FINITE)


def _exchanged(piece: Piece, region: Region) -> Piece:
    """Return terms with the same total, if the piece's are tails of an unspecified sequence.

    By Fubini's theorem, Σ_k f(k)·Σ_{m≥k} a_m is Σ_m a_m·Σ_{k≤m} f(k). So Σ_k Σ_{m≥k} a_m is a mean.
    """
    if piece.last is not S.Infinity or len(piece.terms) > 1 or not is_unspecified(piece.terms[0]):
        return piece
    term = cancel(piece.terms[0], region)
    tails = [f for f in sp.Mul.make_args(term) if isinstance(f, sp.Sum) and f.has(K)]
    if (
        len(tails) != 1
        or not (weight := term / tails[0]).is_polynomial(K)
        or tails[0].function.has(K)
    ):
        return piece
    inner, start, end = unbound(tails[0])
    if end is not S.Infinity or not (lag := start - K).is_Integer:
        return piece
    weights = at(summed_up_to(weight, piece.first, S.Infinity, region), K + 1 - lag)
    return Piece(piece.first + lag, S.Infinity, (inner * tidy(weights, region),))


def _tail_strands(seq: Seq) -> list[Expr]:
    return [term for term, _, _ in seq.pieces[-1]._replace(first=S.Zero).strands()]


def _steady_strands(seq: Seq, region: Region) -> list[Expr]:
    """Return the strands of the tail, halved where a negative base makes them alternate."""
    return [
        half
        for term in _tail_strands(seq)
        for half in (by_parity(term, S.Zero, region) if _alternates(term, region) else [term])
    ]


def _alternates(term: Expr, region: Region) -> bool:
    """Unspecified terms are never halved: their series is one statement, with one sign."""
    return not is_unspecified(term) and bool(alternating(term, region))


def total(seq: Seq, region: Region) -> Expr:
    """Return the sum of a sequence, or ±∞."""
    if not test(seq, region).converges:
        known = _steady_strands(seq.signs, region) if seq.signs else []
        signs = {eventual_sign(term, region) for term in known} - {0}
        if len(signs) != 1:
            strands = _steady_strands(Seq((_exchanged(seq.pieces[-1], region),)), region)
            diverging = [t for t in strands if not convergence.test(t, region).converges]
            signs = {convergence.direction(term, region) for term in diverging}
        if len(signs) > 1:
            raise UndefinedError(
                "the series has no value: its positive and negative terms both diverge"
            )
        return S.Infinity * signs.pop()
    return convergent_total(seq, region)


def convergent_total(seq: Seq, region: Region) -> Expr:
    """Return the sum of a series that is known to converge absolutely."""
    return sp.Add(*(_piece_total(piece, region) for piece in seq.pieces))


def _piece_total(piece: Piece, region: Region) -> Expr:
    strands = _exchanged(piece, region).strands(region)
    return sp.Add(*(summed(*strand, region) for strand in strands))


def _by_remainder(piece: Piece, region: Region, partial: _PartialSum) -> tuple[Expr, ...]:
    """Return formulas for the sum of a piece below K, or from K onwards."""
    period = len(piece.terms)
    strands = [partial(*strand, region) for strand in piece.strands(region)]
    return tuple(
        sp.Add(*(at(s, (K - r) / period + int(n < r)) for n, s in enumerate(strands)))
        for r in range(period)
    )


def sums_below(seq: Seq, region: Region) -> Seq:
    """Return the sequence of the sums of the terms before K, on the same range and one more."""
    pieces, carried = [], S.Zero
    for piece in seq.pieces:
        single = piece.first == piece.last
        terms = (S.Zero,) if single else _by_remainder(piece, region, summed_up_to)
        pieces.append(piece._replace(terms=tuple(carried + term for term in terms)))
        if piece.last is not S.Infinity:
            carried += _piece_total(piece, region)
    return _with_end(pieces, carried, region)


def sums_from(seq: Seq, region: Region) -> Seq:
    """Return the tails from K of a convergent series, on the same range and one more."""
    pieces, carried = [], S.Zero
    for piece in reversed(seq.pieces):
        single = piece.first == piece.last
        terms = (
            (_piece_total(piece, region),) if single else _by_remainder(piece, region, summed_from)
        )
        pieces.append(piece._replace(terms=tuple(carried + term for term in terms)))
        if piece is not seq.pieces[0]:
            carried += _piece_total(piece, region)
    return _with_end(pieces[::-1], S.Zero, region)


def tail_orders(seq: Seq, region: Region) -> Seq:
    """Return, on the last piece of a convergent positive series, terms of the order of its tails.

    A closed form of a tail, such as ζ(2) - H(k, 2), hides that order in parts that cancel.
    """
    piece = seq.pieces[-1]
    piece = piece._replace(terms=tuple(without_idle_terms(x, region) for x in piece.terms))
    if any(map(is_unspecified, piece.terms)):
        return sums_from(Seq((piece,)), region)
    terms = _by_remainder(piece, region, lambda term, *_: convergence.tail_order(term, region))
    return Seq((piece._replace(terms=terms),))


def _with_end(pieces: list[Piece], value: Expr, region: Region) -> Seq:
    """Add the index after the last, under the last formula if that is one for a range."""
    first, last, terms = pieces[-1]
    if last is S.Infinity:
        return Seq.joined(pieces)
    if first != last:
        return Seq.joined([*pieces[:-1], Piece(first, last + 1, terms)])
    return Seq.joined([*pieces, Piece(last + 1, last + 1, (value,))])


def running_product(seq: Seq, region: Region) -> Seq:
    """Return the sequence of the products of the terms before K, on the same range and one more."""
    pieces, carried = [], S.One
    for piece in seq.pieces:
        if piece.first == piece.last:
            terms, step = (S.One,), at(piece.formula(piece.first, region), piece.first)
        else:
            terms, step = _products(piece, region), S.One
            if piece.last is not S.Infinity:
                end = piece.last + 1
                step = evaluated(piece._replace(terms=terms).formula(end, region), end, region)
                step = unless_empty(step, S.One, piece.first, piece.last, region)
        pieces.append(piece._replace(terms=tuple(carried * term for term in terms)))
        carried = cancel(carried * step, region)
    return _with_end(pieces, carried, region)


def _products(piece: Piece, region: Region) -> tuple[Expr, ...]:
    """Multiply over whole periods, and then over the part of one that is left."""
    period, first = len(piece.terms), piece.first
    if period == 1:
        return (product_below(piece.terms[0], first, piece.last, region),)
    steps = [at(piece.formula(first + n, region), first + period * K + n) for n in range(period)]
    whole = product_below(sp.Mul(*steps), S.Zero, whole_periods(first, piece.last, period), region)
    lefts = (region.remainder(r - first, period) for r in range(period))
    return tuple(at(whole * sp.Mul(*steps[:n]), (K - first - n) / period) for n in lefts)
