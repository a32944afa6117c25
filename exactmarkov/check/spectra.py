"""Eigenvalues, in any order and complex ones too."""

from collections.abc import Mapping
from typing import Any

import sympy as sp
from sympy import Expr, S, Symbol

from exactmarkov.algebra.reader import Reader
from exactmarkov.check import notation
from exactmarkov.check.comparison import Claim
from exactmarkov.check.scope import Mismatch, Scope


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
        given = [read(value) for value, count in answer.items() for _ in range(min(count, 999))]
    else:
        given = [read(value) for value in notation.items(answer) or [answer]]
    true = [value for value, count in right.items() for _ in range(count)]
    if len(given) == len(right) and not isinstance(answer, Mapping):
        true = list(right)  # each is named once
    if len(given) != len(true):
        raise Mismatch("The number of eigenvalues is wrong.")
    for value in list(given):
        if value in true:
            given.remove(value)
            true.remove(value)
    x = Symbol(next(n for n in ("x", "y", "x1") if Symbol(n) not in scope.known))
    said, own = (sp.expand(sp.Mul(*(x - value for value in side))) for side in (given, true))
    return Claim(said, own, scope.region.declare([x]), "The polynomial with these roots")
