"""The eigenvalues of a model whose size is a symbol."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import sympy as sp
from sympy import Expr, S, Symbol
from sympy.logic.boolalg import Boolean

from exactmarkov import limits
from exactmarkov.algebra import names
from exactmarkov.algebra.names import K
from exactmarkov.algebra.regions.region import Region
from exactmarkov.algebra.spelling.textbook import tidy
from exactmarkov.algebra.substitution import substitute
from exactmarkov.document.shown import Style
from exactmarkov.errors import InvalidModelError
from exactmarkov.model.domain import Values
from exactmarkov.results.conditional import Conditional
from exactmarkov.results.formula import Scalar
from exactmarkov.results.public import Result
from exactmarkov.results.regions import both
from exactmarkov.series.terms import at


@dataclass(frozen=True, eq=False, repr=False)
class Spectrum(Result, Conditional, Mapping[Scalar, Any]):
    """A read-only mapping from eigenvalues to multiplicities, in which one key stands for many.

    That key is a formula in `index`, which runs from `first` to `last`. Once `subs` has made the
    size a number, the result is the plain dict of a finite model.

    Examples
    --------
    >>> urn = MarkovChain.birth_death("1 - k/N", "k/N", capacity="N").eigenvalues()
    >>> urn
    {1 − 2j/N: 1}   for 0 ≤ j ≤ N
    >>> urn.subs(N=2)
    {1: 1, 0: 1, -1: 1}
    """

    _family: Expr  # in K
    first: Expr
    last: Expr
    _apart: tuple[Expr, ...]  # the other eigenvalues, with the trivial one first if it is there
    _declared: Region
    _needed: Boolean = S.true  # what is assumed beyond the model's domain

    @property
    def index(self) -> Symbol:
        """The letter that numbers the eigenvalues: j, unless that is a parameter.

        Examples
        --------
        >>> MarkovProcess.birth_death("j*(N - k)", "k", "N", state="k").eigenvalues().index
        k
        """
        return names.unused("jkmlr", self._declared.symbols)

    @cached_property
    def _counts(self) -> dict[Scalar, Any]:
        region, counts = self._declared, Counter[Any](self._apart)
        if self.last.is_Integer:
            limits.require(self.last, limits.STATES, "the number of eigenvalues")
            counts.update(self._value(j) for j in range(self.first, self.last + 1))
        elif not self._family.has(K):
            counts[self._family] += self.last - self.first + 1
        else:
            counts[at(self._family, self.index)] = 1
            region = region.between(self.index, self.first, self.last) or region
        regions = {x: region if x.has(self.index) else self._declared for x in counts}
        return {self._scalar(x, regions[x], self._needed): n for x, n in counts.items()}

    def _value(self, number: int) -> Expr:
        """Return one eigenvalue, as its real part plus i times its imaginary part."""
        value = at(self._family, number)
        parts = value.xreplace({sp.I: S.Zero}), sp.expand_mul(value).coeff(sp.I)
        real, imaginary = (tidy(part, self._declared) for part in parts)
        return real + sp.I * imaginary

    def __getitem__(self, value: Scalar) -> Any:
        return self._counts[value]

    def __iter__(self) -> Iterator[Scalar]:
        return iter(self._counts)

    def __len__(self) -> int:
        return len(self._counts)

    def __eq__(self, other: object) -> bool:
        if isinstance(other, Spectrum) and (self.first, self.last) != (other.first, other.last):
            return False
        return isinstance(other, Mapping) and dict(self) == dict(other)

    __hash__ = None  # type: ignore[assignment]

    @property
    def _region(self) -> Region:
        return self._declared

    @property
    def _proviso(self) -> Boolean:
        return self._needed

    def _rebound(self, values: Values, signed: Collection[Symbol] = ()) -> Self:
        region = self._region_after(values, signed)
        family, last, needed = (
            substitute(x, values) for x in (self._family, self.last, self._needed)
        )
        apart = tuple(tidy(substitute(x, values), region) for x in self._apart)
        stated = None if self._stated is None else substitute(self._stated, values)
        return type(self)(family, self.first, last, apart, region, needed, _stated=stated)

    def _settled(self) -> Self | dict[Scalar, int]:
        return dict(self) if self.last.is_Integer else self

    def _within(self, other: Conditional) -> Self:
        return replace(self, _declared=both(self._declared, other._region))

    def _guarded(self, symbols: Collection[Symbol]) -> list[Expr]:
        raise InvalidModelError("the eigenvalues cannot be listed; give their number with subs")

    def written(self, style: Style) -> str:
        """Write the eigenvalues with their multiplicities, and the range of the index."""
        pairs = (map(style.formula, map(sp.sympify, pair)) for pair in self.items())
        written = style.pick("{", r"\left\{") + ", ".join(map(": ".join, pairs))
        written += style.pick("}", r"\right\}")
        if self._family.has(K):
            ends = map(style.formula, (self.first, self.index, self.last))
            written += style.gap + style.words("for ")
            written += style.pick(" ≤ ", r" \leq ").join(ends)
        return written + style.provided(self._needed)
