"""The letter for each symbol of a formula, so that no two variables are printed alike."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property

import sympy as sp
from sympy import Basic, Symbol

from exactmarkov.algebra import names

#: A stem and a subscript, as `names.parts` gives them.
Name = tuple[str, str]
_INDICES, _VARIABLES = "jkimlr", "xyuvw"


class Letters:
    """A user's symbol keeps its name. A Dummy, or the index of a sum, gives way where they meet.

    Examples
    --------
    >>> k = Symbol("k")
    >>> text(sp.Sum(k**names.K, (names.K, 0, k)))
    'Σ_{j=0..k} k^j'
    """

    def __init__(self, formula: object) -> None:
        self.formula = formula
        self._dummies: dict[Symbol, Name] = {}
        self._indices: list[tuple[Symbol, Name]] = []  # of the sums around, the innermost last

    @cached_property
    def _free(self) -> list[Symbol]:
        if not isinstance(self.formula, Basic | sp.MatrixBase):
            return []
        return sorted((s for s in self.formula.free_symbols if s.is_Symbol), key=names.order)

    def is_taken(self, stem: str) -> bool:
        """Say whether a user's symbol in the formula has a name."""
        return any(symbol.name == stem and not symbol.is_Dummy for symbol in self._free)

    def _unused(self, symbol: Symbol) -> Name:
        taken = {names.parts(s.name) for s in self._free if not s.is_Dummy}
        taken |= {*self._dummies.values(), *(name for _, name in self._indices)}
        if not symbol.name.startswith("Dummy_") and names.parts(symbol.name) not in taken:
            return names.parts(symbol.name)
        stems = _INDICES if symbol.name in (*_INDICES, "n") else _VARIABLES
        return names.parts(names.first_free(stems, taken))

    def of(self, symbol: Symbol) -> Name:
        """Return the name under which a symbol is printed here."""
        for index, name in reversed(self._indices):
            if index == symbol:
                return name
        if symbol.is_Dummy and symbol not in self._dummies:
            self._dummies[symbol] = self._unused(symbol)
        return self._dummies.get(symbol) or names.parts(symbol.name)

    @contextmanager
    def binding(self, index: Symbol) -> Iterator[None]:
        """Give the index of a sum a letter of its own, while its term is printed."""
        for symbol in self._free:  # the free ones choose first
            self.of(symbol)
        self._indices.append((index, self._unused(index)))
        yield
        self._indices.pop()
