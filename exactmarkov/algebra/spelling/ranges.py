"""Sums of one term over nearly the same range, written over one range so that they combine."""

from collections.abc import Iterator
from itertools import permutations, product

import sympy as sp
from sympy import Expr, S

from exactmarkov.algebra.names import K
from exactmarkov.algebra.regions.region import Region
from exactmarkov.algebra.signs import NONNEGATIVE, POSITIVE, Signs

_INDEX = sp.Dummy("k", integer=True)
_MOST_MOVED = 3  # for display: the most terms by which an end is moved


def kindred_sums(expr: Expr) -> list[list[sp.Sum]]:
    """Group the outermost sums that differ only by a constant factor and a few terms."""
    families: dict[tuple[Expr, ...], list[sp.Sum]] = {}
    nodes = sp.preorder_traversal(expr)
    for node in nodes:
        if isinstance(node, sp.Sum | sp.Product):
            nodes.skip()
        if isinstance(node, sp.Sum) and len(node.limits) == 1:
            ends = (end if end.is_infinite else end.as_coeff_Add()[1] for end in _ends(node))
            family = families.setdefault((_parts(node)[1], *ends), [])
            if node not in family:
                family.append(node)
    return list(families.values())


def common_ranges(family: list[sp.Sum], region: Region) -> Iterator[dict[Expr, Expr]]:
    """Yield the ways to write each sum of a family through one and the same sum."""
    if family[0].has(sp.besseli, sp.binomial) and len(family) != 2:
        return  # these get shorter only where two of them cancel
    firsts, lasts = (list(ends) for ends in zip(*map(_ends, family), strict=True))
    if firsts[0].is_Integer and min(firsts) > 0:
        firsts = [S.Zero, S.One, *firsts]
    for first, last in product(dict.fromkeys(firsts), dict.fromkeys(lasts)):
        if last is not S.Infinity and not region.plain_signs(last - first + 1) <= NONNEGATIVE:
            continue
        shared = family[0].func(family[0].function, (family[0].variables[0], first, last))
        changes = {node: _through(node, shared, region) for node in family}
        if not any(new.has(S.NaN) for new in changes.values()) and family != [shared]:
            yield changes


def _ends(node: sp.Sum) -> tuple[Expr, Expr]:
    return node.limits[0][1], node.limits[0][2]


def _parts(node: sp.Sum) -> tuple[Expr, Expr]:
    """Return the constant factor of a sum's term, and the rest."""
    term = node.function.xreplace({node.variables[0]: _INDEX})
    return term.as_independent(_INDEX, as_Add=False)


def _through(node: sp.Sum, shared: sp.Sum, region: Region) -> Expr:
    """Write a sum through another of its family, or return NaN if that may not be defined."""
    (first, last), (low, high) = _ends(node), _ends(shared)
    constant, term = _parts(node)
    scale = _parts(shared)[0]
    if not _is_regular(1 / scale, region):
        return S.NaN
    above = S.Zero if last is S.Infinity else _few_terms(term, high + 1, last, region)
    return constant * (shared / scale + _few_terms(term, first, low - 1, region) + above)


def _few_terms(term: Expr, first: Expr, last: Expr, region: Region) -> Expr:
    """Add up a short range, whose terms count negatively if it runs backwards."""
    count = last - first + 1
    if abs(count) > _MOST_MOVED:
        return S.NaN
    start, sign = (first, 1) if count >= 0 else (last + 1, -1)
    indices = [start + n for n in range(abs(count))]
    if not all(_is_regular(term, region, index) for index in indices):
        return S.NaN
    return sign * sp.Add(*(term.xreplace({_INDEX: index}) for index in indices))


def _is_regular(term: Expr, region: Region, index: Expr = S.Zero) -> bool:
    """Say whether each part of a term plainly has a value at an index, all over a region."""

    def signs(part: Expr) -> Signs:
        return region.plain_signs(part.xreplace({_INDEX: index}))

    if term.is_Atom:
        return term.is_finite is not False and term is not S.NaN
    if not all(_is_regular(argument, region, index) for argument in term.args):
        return False
    if term.is_Pow:
        counted = term.exp.is_Integer and term.exp > 0
        never_zero = isinstance(term.base, sp.factorial | sp.gamma)
        return bool(counted or never_zero or signs(term.base) == POSITIVE)
    if isinstance(term, sp.gamma):
        return signs(term.args[0]) == POSITIVE
    if isinstance(term, sp.factorial):
        return signs(term.args[0]) <= NONNEGATIVE
    return bool(term.is_Add or term.is_Mul or isinstance(term, sp.exp | sp.besseli | sp.binomial))


def overlapping_sums(expr: Expr, region: Region) -> Iterator[Expr]:
    """Yield an expression with a sum cut after the end of a shorter one, which may then cancel."""
    sums = [node for family in kindred_sums(expr) for node in family if not node.has(K, S.Infinity)]
    for short, long in permutations(sums, 2):
        (first, middle), (start, last) = _ends(short), _ends(long)
        if first == start and _parts(short) == _parts(long) and not (last - middle).is_number:
            gaps = (middle - first + 1, last - middle)
            if all(region.plain_signs(gap) <= NONNEGATIVE for gap in gaps):
                rest = sp.Sum(long.function, (long.variables[0], middle + 1, last))
                yield expr.xreplace({long: short + rest})


def lengthened_harmonics(expr: Expr) -> Iterator[Expr]:
    """Yield an expression with harmonic numbers such as H(N - 1) taken one term further."""
    changes = {}
    for node in sp.ordered(expr.atoms(sp.harmonic)):
        end, order = node.args[0], sp.Mul(*node.args[1:])
        if end.free_symbols <= expr.free_symbols and end.as_coeff_Add()[0] < 0:
            changes[node] = node.func(end + 1, *node.args[1:]) - (end + 1) ** -order
            yield expr.xreplace({node: changes[node]})
    if len(changes) > 1:
        yield expr.xreplace(changes)
