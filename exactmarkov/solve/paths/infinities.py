"""A mean from the weights of its ends, some of which may be infinite, or have no value."""

from __future__ import annotations

from collections.abc import Iterable

import sympy as sp
from sympy import Expr, S

from exactmarkov.errors import NoClosedFormError, UndecidedError, UndefinedError
from exactmarkov.model.paths.variables import NoValue, variables_in


def refuse_no_value(term: Expr) -> None:
    """Raise the reason for which a term has no value, if there is one."""
    for symbol in variables_in(term):
        if isinstance(own := symbol.quantity, NoValue):
            raise (NoClosedFormError if own.may_exist else UndefinedError)(own.reason)


def infinity(reached: Iterable[tuple[Expr, int]]) -> Expr:
    """Return ±∞, given the products of infinite quantities that paths end in, each with its sign.

    Only the highest products count: (T − 3)² is ∞ where T is.
    """
    signs: dict[Expr, set[int]] = {}
    for term, sign in reached:
        refuse_no_value(term)
        signs.setdefault(term, set()).add(sign)
    highest = [x for x in signs if not any(y != x and sp.denom(y / x) == 1 for y in signs)]
    if any(len(signs[term]) > 1 for term in highest):
        raise UndecidedError(
            "cannot tell whether this mean has a value: it has infinite parts of both signs; "
            "ask for them apart, or condition on the times being finite"
        )
    if len(found := set().union(*(signs[term] for term in highest))) > 1:
        raise UndefinedError("the mean has no value: it holds ∞ − ∞")
    return S.Infinity * found.pop()
