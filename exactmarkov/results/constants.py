"""Letters for the normalising constants of a general law, so that each is written out once."""

from collections.abc import Collection

import sympy as sp
from sympy import Expr, Symbol
from sympy.logic.boolalg import Boolean

from exactmarkov.algebra import names
from exactmarkov.algebra.field import cancel
from exactmarkov.algebra.printers.layout import is_minus
from exactmarkov.algebra.unspecified import Term, sequences_among
from exactmarkov.document.shown import Style


class Constants:
    """Gives a letter to each divisor that adds up unspecified terms, as values are written.

    If all that is to be written is given as the `whole`, a divisor must occur twice in it.
    """

    def __init__(self, parameters: Collection[Symbol], whole: sp.Tuple | None = None) -> None:
        self._parameters, self._whole = set(parameters), whole
        self._is_general = bool(sequences_among(parameters))
        self._letters: dict[Expr, Symbol] = {}

    def __call__(self, value: Expr) -> Expr:
        """Return a value with letters in the place of its constants."""
        if not self._is_general:
            return value
        changes: dict[Expr, Expr] = {}
        divisors = (power.base for power in value.atoms(sp.Pow) if is_minus(power.exp))
        for divisor in sp.ordered(divisors):
            is_total = divisor.has(Term) and divisor.has(sp.Sum)
            is_repeated = self._whole is None or self._whole.count(divisor) > 1
            if is_total and is_repeated and divisor.free_symbols <= self._parameters:
                changes[divisor] = self._named(divisor)
        return value.xreplace(changes | self._letters)

    def _named(self, constant: Expr) -> Expr:
        """Return a multiple of a letter that has been given, or else a new one."""
        for known, letter in self._letters.items():
            if not (ratio := cancel(constant / known)).has(sp.Sum, sp.Product):
                return ratio * letter
        taken = [*self._parameters, *self._letters.values()]
        self._letters[constant] = names.unused("ZSC", taken)
        return self._letters[constant]

    def within(self, condition: Boolean) -> Boolean:
        """Return a condition with the letters that have been given."""
        series = {sp.Sum(*x.args): z for x, z in self._letters.items() if isinstance(x, sp.Sum)}
        return condition.xreplace(self._letters | series) if self._letters else condition

    def rows(self, style: Style) -> list[str]:
        """Write what each letter stands for."""
        return [
            style.words("with ") + f"{style.formula(letter)} = {style.formula(constant)}"
            for constant, letter in self._letters.items()
        ]
