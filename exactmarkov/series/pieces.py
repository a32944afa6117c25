"""An expression with min, max, conditions or a period, as a sequence of plain formulas."""

import math
from collections.abc import Iterator

import sympy as sp
from sympy import Expr, S, Symbol
from sympy.core.relational import Relational

from exactmarkov import limits
from exactmarkov.algebra.certified.enclosure import interval, sign_of_number
from exactmarkov.algebra.field import coefficients_in, factored
from exactmarkov.algebra.names import K
from exactmarkov.algebra.regions.constraints import BRANCHING
from exactmarkov.algebra.regions.region import Region
from exactmarkov.algebra.signs import SIGNS
from exactmarkov.algebra.unspecified import Term
from exactmarkov.errors import UndecidedError
from exactmarkov.series.sequence import Piece, Seq
from exactmarkov.series.signs import require_value, runs
from exactmarkov.series.terms import along, at, described, line

_LONGEST_PERIOD = 60  # a longer one is refused


def sequence(expr: Expr, first: Expr, last: Expr, region: Region) -> Seq:
    """Split an expression in K into pieces without branches, and refuse it if it lacks a value.

    Examples
    --------
    >>> [tuple(piece) for piece in sequence(sp.Min(K, 2), S.Zero, S.Infinity, Region()).pieces]
    [(0, 2, (_k,)), (3, oo, (2,))]
    """
    seq = split(expr, first, last, region)
    for piece in seq.pieces:
        for remainder, strand in enumerate(piece.covering_strands()):
            require_value(*strand, region, len(piece.terms), remainder)
    return seq


def split(expr: Expr, first: Expr, last: Expr, region: Region) -> Seq:
    """Split an expression that is known to have a value at each index, as an answer has."""
    if last - first == -1:
        return Seq(())
    expr = region.resolve(region.reduce(expr))
    periods = {atom: period for atom in sp.preorder_traversal(expr) if (period := period_of(atom))}
    if periods:
        return _interleaved(expr, periods, first, last, region)
    switch = next(_switches(expr), None)
    if switch is None:
        return Seq.single(expr, first, last)
    pieces: list[Piece] = []
    ties = not isinstance(switch, sp.Min | sp.Max)
    for start, end, (sign,) in signs_of(_gap(switch), first, last, region, ties).pieces:
        branch = expr.xreplace({switch: _branch(switch, int(sign))})
        pieces += split(branch, start, end, region).pieces
    return _without_lone_pieces(Seq.joined(pieces), region)


def _without_lone_pieces(seq: Seq, region: Region) -> Seq:
    """Give a single index to a neighbouring piece whose formula has the same value there."""
    pieces = list(seq.pieces)
    for n, (first, last, terms) in enumerate(pieces):
        if first != last:
            continue
        for neighbour in [*pieces[n + 1 : n + 2], *pieces[max(n - 1, 0) : n]]:
            term = neighbour.term(first)
            if at(term, first) == at(terms[0], first) and _is_finite_at(term, first, region):
                pieces[n] = Piece(first, last, neighbour.terms)
                break
    return Seq.joined(pieces)


def _is_finite_at(term: Expr, index: Expr, region: Region) -> bool:
    """Look at each power too, since SymPy makes 0 of 1/(1 + 1/0), and of 0·x^(-1)."""
    divisors = (p.base for p in term.atoms(sp.Pow) if p.exp.has(K) and at(p.exp, index).is_negative)
    if any(0 in region.plain_signs(at(base, index)) for base in divisors):
        return False
    values = (at(part, index) for part in (term, *term.atoms(sp.Pow)))
    return all(value.is_finite is not False and value is not S.NaN for value in values)


def counts(expr: Expr) -> set[Symbol]:
    """Return the parameters that are compared with the state itself, as c is in min(k, c).

    Those in the subscript of a term count too.
    """
    found = {s for term in expr.atoms(Term) for s in term.index.free_symbols & expr.free_symbols}
    found -= {K}
    for switch in _switches(expr):
        if any(argument.has(*BRANCHING) for argument in switch.args):
            continue
        for parts in map(line, factored(_gap(switch))[1]):
            if parts and parts[1].is_Integer:
                terms = (term.as_coeff_Mul()[1] for term in sp.Add.make_args(parts[0]))
                found |= {term for term in terms if term.is_Symbol}
    return found


def period_of(atom: sp.Basic) -> int | None:
    """Return the period of Mod(k, 2) or (-1)^k, or of the fractional part in floor(k/2)."""
    if isinstance(atom, sp.Mod) and atom.args[1].is_Integer:
        inner, modulus = atom.args[0], int(atom.args[1])
    elif isinstance(atom, sp.floor | sp.ceiling):
        inner, modulus = atom.args[0], 1
    elif atom.is_Pow and atom.base.is_Rational and atom.base < 0:
        inner, modulus = atom.exp, 2
    elif isinstance(atom, sp.sin | sp.cos):
        inner, modulus = sp.expand(atom.args[0] / sp.pi), 2
    else:
        return None
    parts = coefficients_in(inner, K) if inner.free_symbols == {K} else None
    if parts is None or not all(part.is_Rational for part in parts):
        return None
    return abs(modulus) * math.lcm(*(part.q for part in parts[1:]))


def _interleaved(
    expr: Expr, periods: dict[Expr, int], first: Expr, last: Expr, region: Region
) -> Seq:
    period = math.lcm(*periods.values())
    limits.require(period, _LONGEST_PERIOD, "the period of a rate")

    def on_strand(atom: Expr, r: int) -> Expr:
        if isinstance(atom, sp.floor | sp.ceiling):
            return atom.args[0] + at(atom - atom.args[0], r)
        return (-atom.base) ** atom.exp * (-1) ** at(atom.exp, r) if atom.is_Pow else at(atom, r)

    total = Seq.single(S.Zero, first, last)
    for r in range(period):
        plain = expr.xreplace({atom: on_strand(atom, r) for atom in periods})
        strand = split(plain, first, last, region)
        mask = Seq((Piece(first, last, tuple(sp.Integer(n == r) for n in range(period))),))
        own = strand.combine(mask, lambda term, on: term if on else S.Zero, region)  # it may be ∞
        total = total.combine(own, sp.Add, region)
    return total


def _switches(expr: Expr) -> Iterator[sp.Basic]:
    """Yield the comparisons, minima and the like that depend on K, the innermost first."""
    for node in sp.postorder_traversal(expr):
        if isinstance(node, (Relational, *BRANCHING)) and node.has(K) and not node.is_Piecewise:
            yield node


def _gap(switch: sp.Basic) -> Expr:
    """Return the difference on whose sign a switch turns."""
    if isinstance(switch, sp.Abs):
        return switch.args[0]
    if isinstance(switch, sp.Min | sp.Max):
        a, b, *_ = sorted(switch.args, key=lambda argument: not argument.has(K))
        return a - b
    return switch.args[0] - switch.args[1]


def _branch(switch: sp.Basic, sign: int) -> sp.Basic:
    """Return what a switch becomes where its gap has a sign."""
    if isinstance(switch, sp.Abs):
        return switch.args[0] * (sign or 1)
    if isinstance(switch, sp.KroneckerDelta):
        return sp.Integer(sign == 0)
    if isinstance(switch, sp.Min | sp.Max):
        a, b, *rest = sorted(switch.args, key=lambda argument: not argument.has(K))
        return switch.func(a if (sign > 0) == isinstance(switch, sp.Max) else b, *rest)
    return S.true if sign in SIGNS[type(switch)] else S.false


def signs_of(gap: Expr, first: Expr, last: Expr, region: Region, ties: bool = True) -> Seq:
    """Return the sequence of the signs of a term; without `ties`, a 0 joins the run before it."""
    constant, factors = factored(gap)
    indexed = along(region, first, last)
    total = Seq.single(sp.sign(constant), first, last)
    for factor, power in factors.items():
        if not factor.has(K):
            steps = [(first, region.sign(factor))]
        elif (sign := indexed.known_sign(factor)) is not None:
            steps = [(first, sign)]
        else:
            steps = _steps(factor, region)
        if not ties:
            steps = [step for step in steps if step[1]] or steps
        starts = [S.NegativeInfinity, *(start for start, _ in steps[1:]), S.Infinity]
        pieces = (
            Piece(a, b - 1, (sp.Integer(s) ** abs(power),))
            for a, b, (_, s) in zip(starts, starts[1:], steps, strict=False)
        )
        total = total.times(Seq(tuple(pieces)), region)
    return total


def _steps(factor: Expr, region: Region) -> list[tuple[Expr, int]]:
    """Return (start, sign) for each run of one sign of an irreducible factor."""
    if parts := line(factor):
        if (slope := region.sign(parts[1])) == 0:
            return [(S.Zero, region.sign(parts[0]))]
        return _crossing(-parts[0] / parts[1], slope, region)
    if factor.free_symbols != {K}:
        return _steps_of_power(factor, region)
    start = 0 if at(factor, 0).is_finite else 1
    return [(sp.Integer(index), sign) for index, sign in runs(factor, start)]


def _crossing(root: Expr, slope: int, region: Region) -> list[tuple[Expr, int]]:
    low, high = (root, root) if region.is_integer(root) else rounded(root)
    return [(S.Zero, -slope), (low, 0), (high + 1, slope)]


def rounded(value: Expr) -> tuple[Expr, Expr]:
    """Round up and down; an irrational number by proof, where SymPy would go by its digits."""
    if value.free_symbols or value.is_Rational or (rough := interval(value, 2)) is None:
        return sp.ceiling(value), sp.floor(value)
    low, _ = interval(value, int(abs(rough[0])).bit_length() + 4) or rough
    nearest = sp.floor(low + S.Half)
    side = sign_of_number(value - nearest)
    return nearest + max(side, 0), nearest + min(side, 0)


def _steps_of_power(factor: Expr, region: Region) -> list[tuple[Expr, int]]:
    """Return the runs of a·K^p + b or of a·q^K + b."""
    offset, moving = factor.as_independent(K, as_Add=True)
    scale, power = sp.factor_terms(moving).as_independent(K, as_Add=False)
    base, exponent = power.as_base_exp()
    rate = exponent if base == K else exponent / K * sp.log(base)
    if rate.has(K) or region.sign(rate if base == K else base) <= 0:
        raise UndecidedError(
            f"cannot tell where {described(factor)} changes sign; give its parameters values"
        )
    if not (side := region.sign(scale)) or not (trend := region.sign(rate)):
        return [(S.Zero, region.sign(at(factor, 1)))]
    level = -offset / scale
    if region.sign(level) < (0 if base == K else 1):
        return [(S.Zero, side)]
    root = level ** (1 / rate) if base == K else sp.log(level) / rate
    return _crossing(root, side * trend, region)
