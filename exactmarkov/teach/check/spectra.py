"""Eigenvalues, in any order and complex ones too."""

from collections import Counter
from collections.abc import Mapping
from numbers import Integral
from typing import Any

import sympy as sp
from sympy import Expr, S, Symbol

from exactmarkov.algebra import names
from exactmarkov.errors import InvalidModelError
from exactmarkov.syntax.reader import Reader
from exactmarkov.teach.check import notation
from exactmarkov.teach.check.comparison import Claim
from exactmarkov.teach.check.scope import Mismatch, Scope

_WRONG_NUMBER = "The number of eigenvalues is wrong."


def _complex(value: object, scope: Scope) -> Expr:
    """Read a formula in which i is imaginary. The reader takes only real ones, so hide the rest."""
    if isinstance(value, complex):
        return scope.formula(value.real) + S.ImaginaryUnit * scope.formula(value.imag)
    meanings = {x: S.ImaginaryUnit for x in map(Symbol, "iI") if x not in scope.known}
    if isinstance(value, Expr):
        hidden = {atom: sp.Dummy() for atom in (S.ImaginaryUnit, *value.atoms(sp.CRootOf))}
        value = Reader(scope.known).adopt(value).xreplace(hidden)
        meanings |= {dummy: atom for atom, dummy in hidden.items()}
    return scope.formula(value, meanings).xreplace(meanings)


def _counted(answer: Mapping[object, Any], total: int, scope: Scope) -> list[Expr]:
    """List the eigenvalues of a dict of multiplicities."""
    if not all(isinstance(count, Integral) and int(count) > 0 for count in answer.values()):
        raise InvalidModelError("a multiplicity is a positive whole number")
    counts = [(_complex(value, scope), int(count)) for value, count in answer.items()]
    if sum(count for _, count in counts) != total:
        raise Mismatch(_WRONG_NUMBER)
    return [value for value, count in counts for _ in range(count)]


def spectrum_claim(answer: object, right: Mapping[Expr, int], scope: Scope) -> Claim:
    """Compare eigenvalues through the polynomial that has them as its roots."""
    true = list(Counter(right).elements())
    if isinstance(answer, Mapping):
        given = _counted(answer, len(true), scope)
    else:
        entries = notation.items(answer) or [answer]
        given = [_complex(value, scope) for value in entries]
        if len(given) == len(right):  # each is named once
            true = list(right)
        elif len(given) != len(true):
            notation.require_plain_layout(answer, entries)
            raise Mismatch(_WRONG_NUMBER)
    x = names.unused("xy", scope.known)
    extra = _polynomial(Counter(given) - Counter(true), x)
    missing = _polynomial(Counter(true) - Counter(given), x)
    return Claim(extra, missing, scope.region.declare([x]), "The polynomial with these roots")


def _polynomial(left: Counter[Expr], x: Symbol) -> Expr:
    """Multiply out; a full set of numbered roots gives back its own polynomial."""
    factors = []
    for poly in {root.poly for root in left if isinstance(root, sp.CRootOf)}:
        family = [root for root in left if isinstance(root, sp.CRootOf) and root.poly == poly]
        if len(family) == poly.degree():
            times = min(left[root] for root in family)
            left.subtract(dict.fromkeys(family, times))
            factors.append(poly.monic().as_expr(x) ** times)
    return sp.expand(sp.Mul(*factors, *((x - root) ** n for root, n in left.items())))
