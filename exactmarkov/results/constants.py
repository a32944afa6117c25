"""Letters for the normalising constants of a general law, so that each is written out once."""

from collections.abc import Collection

import sympy as sp
from sympy import Expr, Symbol
from sympy.logic.boolalg import Boolean

from exactmarkov.algebra import names
from exactmarkov.algebra.printers.layout import is_minus
from exactmarkov.algebra.unspecified import Term, sequences_among
from exactmarkov.document.shown import Style


class Constants:
    """Gives a letter to each divisor that adds up unspecified terms, as values are written."""

    def __init__(self, parameters: Collection[Symbol]) -> None:
        self._parameters = set(parameters)
        self._is_general = bool(sequences_among(parameters))
        self._letters: dict[Expr, Symbol] = {}

    def __call__(self, value: Expr) -> Expr:
        """Return a value with letters in the place of its constants."""
        if not self._is_general:
            return value
        divisors = (power.base for power in value.atoms(sp.Pow) if is_minus(power.exp))
        for divisor in sp.ordered(divisors):
            is_total = divisor.has(Term) and divisor.has(sp.Sum)
            is_new = divisor not in self._letters
            if is_total and is_new and divisor.free_symbols <= self._parameters:
                taken = [*self._parameters, *self._letters.values()]
                self._letters[divisor] = names.unused("ZSC", taken)
        return value.xreplace(self._letters)

    def within(self, condition: Boolean) -> Boolean:
        """Return a condition with the letters that have been given."""
        return condition.xreplace(self._letters) if self._letters else condition

    def rows(self, style: Style) -> list[str]:
        """Write what each letter stands for."""
        return [
            style.words("with ") + f"{style.formula(letter)} = {style.formula(constant)}"
            for constant, letter in self._letters.items()
        ]
