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


def spectrum_claim(answer: Any, right: Mapping[Expr, int], scope: Scope) -> Claim:
    """Compare eigenvalues through the polynomial that has them as its roots."""
    units = {Symbol(name): S.ImaginaryUnit for name in "iI" if Symbol(name) not in scope.known}

    def read(value: Any) -> Expr:
        if isinstance(value, complex):
            return scope.formula(value.real) + S.ImaginaryUnit * scope.formula(value.imag)
        if isinstance(value, Expr):
            value = Reader(scope.known).adopt(value).xreplace({S.ImaginaryUnit: unit})
            value = value.xreplace(
                {root: hidden.setdefault(root, sp.Dummy()) for root in value.atoms(sp.CRootOf)}
            )
        meanings = units | {unit: S.ImaginaryUnit} | {d: root for root, d in hidden.items()}
        return scope.formula(value, meanings).xreplace(meanings)

    unit, hidden = sp.Dummy(), dict[Expr, Expr]()
    if isinstance(answer, Mapping):
        if not all(isinstance(count, Integral) and int(count) > 0 for count in answer.values()):
            raise InvalidModelError("a multiplicity is a positive whole number")
        counts = [(read(value), int(count)) for value, count in answer.items()]
        if sum(count for _, count in counts) != sum(right.values()):
            raise Mismatch("The number of eigenvalues is wrong.")
        given = [value for value, count in counts for _ in range(count)]
    else:
        given = [read(value) for value in notation.items(answer) or [answer]]
    true = [value for value, count in right.items() for _ in range(count)]
    if len(given) == len(right) and not isinstance(answer, Mapping):
        true = list(right)  # each is named once
    if len(given) != len(true):
        notation.require_plain_layout(answer, notation.items(answer) or [])
        raise Mismatch("The number of eigenvalues is wrong.")
    for value in list(given):
        if value in true:
            given.remove(value)
            true.remove(value)
    x = names.unused("xy", scope.known)
    region = scope.region.declare([x])
    return Claim(
        _polynomial(given, x), _polynomial(true, x), region, "The polynomial with these roots"
    )


def _polynomial(roots: list[Expr], x: Symbol) -> Expr:
    """Multiply out; a full set of numbered roots gives back its own polynomial."""
    left, factors = Counter(roots), []
    for poly in {root.poly for root in roots if isinstance(root, sp.CRootOf)}:
        family = [root for root in left if isinstance(root, sp.CRootOf) and root.poly == poly]
        if len(family) == poly.degree():
            times = min(left[root] for root in family)
            left.subtract(dict.fromkeys(family, times))
            factors.append(poly.monic().as_expr(x) ** times)
    return sp.expand(sp.Mul(*factors, *((x - root) ** n for root, n in left.items())))
