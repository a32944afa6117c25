"""Proofs that a formula is zero, for those that `Region.is_always_zero` does not settle as written.

Each rewriting holds on the region, and brings related sums, functions or roots to one spelling.
"""

import math
from collections.abc import Iterator
from itertools import combinations, product

import sympy as sp
from sympy import Expr, S

from exactmarkov.algebra import names
from exactmarkov.algebra.atoms import is_rational_function
from exactmarkov.algebra.field import cancel, factored, is_zero
from exactmarkov.algebra.regions.region import Region
from exactmarkov.algebra.roots.implicit import RootSum
from exactmarkov.algebra.signs import NONNEGATIVE
from exactmarkov.algebra.spelling.ranges import common_ranges, kindred_sums
from exactmarkov.algebra.spelling.textbook import tidy
from exactmarkov.errors import MarkovError
from exactmarkov.series import accumulate
from exactmarkov.series.pieces import sequence
from exactmarkov.series.terms import unbound

_INDICES = [names.dummy("m", f"index {n}", integer=True) for n in range(8)]
_ROOT = names.dummy("x", "root in an answer")
_HYPERBOLIC = (sp.sinh, sp.cosh, sp.tanh)
_MOST_RESIDUES = 48  # giving up: combinations of remainders
_MOST_OPERATIONS = 150  # giving up: beyond this, SymPy's own simplification is too slow to try


def with_own_indices(expr: Expr) -> Expr:
    """Rename the index of each sum, so that it clashes with no symbol and equal sums look equal."""

    def renamed(node: Expr) -> Expr:
        used = {v for inner in node.function.atoms(sp.Sum, sp.Product) for v in inner.variables}
        unused = (index for index in _INDICES if not node.has(index) or index in node.variables)
        fresh = [index for index in unused if index not in used]
        if len(node.limits) > 1 or not fresh:
            return node
        index, *ends = node.limits[0]
        return node.func(node.function.xreplace({index: fresh[0]}), (fresh[0], *ends))

    if not expr.has(sp.Sum, sp.Product):
        return expr
    return expr.replace(lambda e: isinstance(e, sp.Sum | sp.Product), renamed)


def with_bases_alike(expr: Expr) -> Expr:
    """Give the bases of powers one spelling, so that (1/p - 1)^N is ((1 - p)/p)^N."""
    powers = (x for x in expr.atoms(sp.Pow) if not x.exp.is_number and not x.base.is_Atom)
    return expr.xreplace({x: cancel(x.base) ** x.exp for x in powers})


def summed(expr: Expr, region: Region, finite: bool) -> Expr:
    """Work out SymPy's own infinite sums, whose digits cannot be trusted, and maybe finite ones."""

    def is_wanted(node: Expr) -> bool:
        return (
            type(node) is sp.Sum
            and len(node.limits) == 1
            and node.free_symbols <= set(region.symbols)
            and (finite or node.limits[0][2] is S.Infinity)
        )

    def total(node: Expr) -> Expr:
        term, first, last = unbound(node)
        if not region.holds(first, NONNEGATIVE) or not region.at_most(first, last + 1):
            return node
        terms = sequence(term, first, last, region)
        return accumulate.total(terms, region) if terms.pieces else S.Zero

    return with_own_indices(expr.replace(is_wanted, total)) if expr.has(sp.Sum) else expr


def sign_with_sums(expr: Expr, region: Region) -> int | None:
    """Return the sign of a formula if it follows from that of the terms of its sums."""
    stand_ins = {}
    for node in expr.atoms(sp.Sum):
        index, first, last = node.limits[0]
        if node.limits[1:] or not node.free_symbols <= set(region.symbols):
            continue
        terms = region.between(index, first, last)
        length = region.plain_signs(last - first + 1)
        if terms and length <= NONNEGATIVE and terms.known_sign(node.function) == 1:
            stand_ins[node] = sp.Dummy()
            region = region.declare([stand_ins[node]], length)
    return region.known_sign(expr.xreplace(stand_ins))


def _arguments_alike(expr: Expr, region: Region) -> Expr:
    """Give the arguments of special functions, and the terms of sums, one spelling."""

    def alike(node: Expr) -> Expr:
        if isinstance(node, sp.Sum):
            term = cancel(node.function, region)
            constant, term = term.as_independent(*node.variables, as_Add=False)
            return constant * node.func(term, *node.limits)
        if isinstance(node, RootSum):
            zero = node.poly.monic().as_expr(_ROOT)
            constant, term = cancel(node.fun(_ROOT)).as_independent(_ROOT, as_Add=False)
            return constant * RootSum(cancel(zero), sp.Lambda(_ROOT, term), _ROOT)
        if isinstance(node, sp.hyper):
            above, below = ([cancel(x) for x in part] for part in (node.ap, node.bq))
            return sp.hyper(above, below, cancel(node.argument))
        return node.func(*(cancel(x) if isinstance(x, Expr) else x for x in node.args))

    return expr.replace(
        lambda e: isinstance(e, sp.Sum | RootSum) or (e.is_Function and not e.is_Piecewise), alike
    )


def _bases_shared(expr: Expr, region: Region) -> Expr:
    """Write powers whose bases hold roots through one base, where they are equal or reciprocal."""
    powers = [x for x in sp.ordered(expr.atoms(sp.Pow)) if not x.exp.is_number]
    changes = {}
    for one, other in combinations((x for x in powers if not is_rational_function(x.base)), 2):
        if one in changes or other in changes:
            continue
        if is_zero(one.base - other.base, region):
            changes[other] = one.base**other.exp
        elif region.is_integer(other.exp) and is_zero(one.base * other.base - 1, region):
            changes[other] = one.base**-other.exp
    return expr.xreplace(changes)


def _periods(expr: sp.Basic, region: Region) -> dict[Expr, int]:
    """Return the sines, cosines and remainders that are periodic in the integer symbols."""
    periods = {}
    for atom in expr.atoms(sp.sin, sp.cos, sp.Mod):
        turns = atom.args[0] / (atom.args[1] if isinstance(atom, sp.Mod) else 2 * sp.pi)
        slopes = [turns.diff(symbol) for symbol in atom.free_symbols]
        if atom.free_symbols <= region.integers and all(slope.is_Rational for slope in slopes):
            periods[atom] = math.lcm(*(slope.q for slope in slopes))
    return periods


def _by_residue(expr: Expr, region: Region) -> Iterator[Expr]:
    """Yield the expression with its periodic parts fixed at each remainder of the integers."""
    alternating = {
        power: (-power.base) ** power.exp * sp.cos(sp.pi * power.exp, evaluate=False)
        for power in expr.atoms(sp.Pow)
        if power.base.is_negative and power.base.is_number and region.is_integer(power.exp)
    }
    expr = expr.xreplace(alternating)
    facts = [fact for fact in region.facts if fact[0].has(sp.Mod)]
    periods = _periods(sp.Tuple(expr, *(fact for fact, _ in facts)), region)
    symbols = list(set().union(*(atom.free_symbols for atom in periods)))
    period = math.lcm(*periods.values())
    if period ** len(symbols) > _MOST_RESIDUES:
        yield expr
        return
    for residues in product(map(sp.Integer, range(period)), repeat=len(symbols)):
        values = dict(zip(symbols, residues, strict=True))
        fixed = {atom: atom.xreplace(values) for atom in periods}
        if all(region.plain_signs(fact.xreplace(fixed)) & signs for fact, signs in facts):
            yield expr.xreplace(fixed)


def with_squares_out(expr: Expr) -> Expr:
    """Take the squares out of each square root: √(1 − 4p(1 − p)) is |1 − 2p|."""
    changes = {}
    for root in expr.atoms(sp.Pow):
        is_root = root.exp.is_Rational and root.exp.q == 2 and root.free_symbols
        if is_root and is_rational_function(root.base):
            constant, powers = factored(root.base)
            outer = sp.Mul(*(abs(factor) ** (n // 2) for factor, n in powers.items()))
            inner = sp.Mul(constant, *(factor ** (n % 2) for factor, n in powers.items()))
            changes[root] = (outer * sp.sqrt(sp.expand(inner))) ** root.exp.p
    return expr.xreplace(changes)


def real_and_imaginary(expr: Expr) -> tuple[Expr, Expr]:
    """Return the two parts of a formula whose symbols, and roots of formulas in them, are real."""
    roots = (x for x in expr.atoms(sp.Pow) if x.free_symbols and not x.exp.is_Integer)
    real = {
        x: sp.Dummy(real=True) for x in (*expr.free_symbols, *roots) if not x.has(S.ImaginaryUnit)
    }
    back = {dummy: x for x, dummy in real.items()}
    parts = expr.xreplace(real).as_real_imag()
    return parts[0].xreplace(back), parts[1].xreplace(back)


def _by_base(gap: Expr, region: Region) -> list[Expr]:
    """Write a formula as Σ c·bⁿ, with complex b for each cosine; return the parts of each c."""
    count = next(iter(sp.ordered(gap.free_symbols & region.integers)), sp.Dummy())
    totals: dict[tuple[Expr, Expr], Expr] = {}
    for term in sp.Add.make_args(
        sp.expand(gap.rewrite([sp.sin, sp.cos], sp.exp), power_base=False)
    ):
        base, coefficient = S.One, S.One
        for factor in sp.Mul.make_args(term):
            b, exponent = (
                (factor.base, factor.exp)
                if factor.is_Pow or factor.func is sp.exp
                else (factor, S.One)
            )
            slope = exponent.diff(count)
            if b.has(count) or slope.has(count):
                slope = S.Zero
            base *= b**slope
            coefficient *= b ** sp.expand(exponent - slope * count)
        parts = real_and_imaginary(base)
        alike = (
            x for x in totals if all(is_zero(a - b, region) for a, b in zip(x, parts, strict=True))
        )
        key = next(alike, parts)
        totals[key] = totals.get(key, S.Zero) + coefficient
    return [part for total in totals.values() for part in real_and_imaginary(total)]


def _rewritings(gap: Expr, region: Region) -> Iterator[Expr]:
    def alike(expr: Expr) -> Expr:
        expr = with_own_indices(expr).rewrite(_HYPERBOLIC, sp.exp)
        return _bases_shared(_arguments_alike(expr, region), region)

    yield alike(gap)
    if roots := gap.atoms(RootSum):  # as they are printed
        yield alike(gap.xreplace({total: total.as_printed().doit() for total in roots}))
    gap = alike(gap)
    if gap.has(sp.Sum):
        for family in kindred_sums(gap):
            yield from (gap.xreplace(changes) for changes in common_ranges(family, region))
        yield alike(tidy(gap, region))
        yield (gap := alike(summed(gap, region, finite=True)))
    yield alike(tidy(gap, region))
    if not gap.has(sp.Sum, sp.Product, sp.hyper) and sp.count_ops(gap) <= _MOST_OPERATIONS:
        yield sp.simplify(gap)


def proved_zero(gap: Expr, region: Region) -> bool:
    """Say whether a formula is proved to be 0 wherever it has a value. May split the region.

    Examples
    --------
    >>> from sympy.abc import a, b
    >>> proved_zero(sp.log(a/b) + sp.log(b) - sp.log(a), Region().declare([a, b]))
    True
    """
    try:
        is_turning = gap.has(S.ImaginaryUnit, sp.atan, sp.acos, sp.asin)
        is_small = sp.count_ops(gap) <= _MOST_OPERATIONS
        if is_turning and is_small and all(map(region.is_always_zero, _by_base(gap, region))):
            return True
        return any(
            all(region.is_always_zero(part) for part in _by_residue(form, region))
            for form in _rewritings(gap, region)
        )
    except (ZeroDivisionError, MarkovError):
        return False
