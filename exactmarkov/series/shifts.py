"""Sums and products whose ranges differ by a few terms, written with one range."""

from collections.abc import Sequence

import sympy as sp
from sympy import Expr

from exactmarkov.algebra.names import K
from exactmarkov.series.terms import at, unbound


def aligned(exprs: Sequence[Expr]) -> list[Expr]:
    """Give alike sums one last index, so that algebra sees how they are related.

    That index is K − 1 where it depends on K, and else the lowest that occurs.

    Examples
    --------
    >>> from sympy.abc import m, n
    >>> aligned([sp.Sum(1/m, (m, 1, n + 1)) - sp.Sum(1/m, (m, 1, n))])
    [1/(n + 1)]
    """
    whole = sp.Tuple(*exprs).replace(_is_of_reciprocals, _as_reciprocal)
    while changes := _moved(whole):
        whole = whole.xreplace(changes)
    return list(whole)


def _is_of_reciprocals(node: sp.Basic) -> bool:
    return isinstance(node, sp.Product) and sp.numer(node.function) == 1


def _as_reciprocal(product: sp.Product) -> Expr:
    return 1 / sp.Product(1 / product.function, *product.limits)


def _moved(whole: sp.Tuple) -> dict[Expr, Expr]:
    families: dict[tuple[Expr, ...], dict[Expr, Expr]] = {}
    for node in sp.ordered(whole.atoms(sp.Sum, sp.Product)):
        term, first, last = unbound(node)
        offset, moving = last.as_coeff_Add()
        if offset.is_Integer and node.free_symbols <= whole.free_symbols:
            families.setdefault((node.func, term, first, moving), {})[node] = offset
    changes = {}
    for (*_, moving), offsets in families.items():
        model = min(offsets, key=offsets.__getitem__)
        common = -1 if moving == K else offsets[model]
        for node, offset in offsets.items():
            if offset != common or node.limits[-1][0] != model.limits[-1][0]:
                changes[node] = _with_last(model, moving + common, int(offset - common))
    return changes


def _with_last(node: Expr, last: Expr, beyond: int) -> Expr:
    """Return a sum or product that runs to `last` + `beyond`, as one that runs to `last`."""
    term, first, _ = unbound(node)
    *inner, (index, *_) = node.limits
    body = node.func(node.function, *inner, (index, first, last))
    added = [at(term, last + n) for n in range(1, beyond + 1)]
    removed = [at(term, last + n) for n in range(beyond + 1, 1)]
    if isinstance(node, sp.Sum):
        return body + sp.Add(*added) - sp.Add(*removed)
    return body * sp.Mul(*added) / sp.Mul(*removed)
