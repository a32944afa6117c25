"""The law of a closed network: Π f_i(n_i)/G(N), where G is the convolution of the f_i.

With v_i the visits to node i and μ_i(k) its service rate, f_i(k) = v_i^k/(μ_i(1)⋯μ_i(k)).
"""

from __future__ import annotations

import itertools
import math
import operator
from collections.abc import Sequence
from functools import cached_property, partial, reduce

import sympy as sp
from sympy import Expr, S, Symbol

from exactmarkov import limits
from exactmarkov.algebra import names
from exactmarkov.algebra.field import Element, Field
from exactmarkov.algebra.names import K
from exactmarkov.algebra.regions.region import Region
from exactmarkov.algebra.signs import NONNEGATIVE
from exactmarkov.algebra.spelling.piecewise import answer
from exactmarkov.algebra.spelling.textbook import Writer
from exactmarkov.algebra.substitution import substitute
from exactmarkov.errors import NoClosedFormError
from exactmarkov.results.entries import Entries
from exactmarkov.results.indexed import Indexed
from exactmarkov.results.listed import Listed
from exactmarkov.results.product import compositions
from exactmarkov.series import accumulate
from exactmarkov.series.cases import SeqInCases
from exactmarkov.series.pieces import sequence

_MOST_CUSTOMERS = 2_000  # giving up: the convolutions are quadratic in it
_MOST_SYMBOLIC_NODES = 3  # giving up: with more, symbolic loads can coincide in too many ways
_COUNT = names.dummy("n", "the customers at some nodes")


class Counted:
    """A number of customers; sequences are lists from 0 to that number."""

    def __init__(
        self, visits: Sequence[Expr], services: Sequence[Expr], size: Expr, region: Region
    ) -> None:
        customers = int(size)
        limits.require(customers, _MOST_CUSTOMERS, "the number of customers")
        steps = [
            [region.reduce(v / substitute(rate, {K: S(k)})) for k in range(1, customers + 1)]
            for v, rate in zip(visits, services, strict=True)
        ]
        field = Field({step for row in steps for step in row}, region)
        self._write, self._region, self._size = Writer(field, region), region, customers + 1
        self._unit = [field(S.One), *[field(S.Zero)] * customers]
        self._steps = [[field(step) for step in row] for row in steps]
        self._constant = [not rate.has(K) for rate in services]
        self._factors = [
            list(itertools.accumulate(row, operator.mul, initial=self._unit[0]))
            for row in self._steps
        ]

    def _joined(self, totals: list[Element], node: int) -> list[Element]:
        if self._constant[node] and self._size > 1:  # Buzen's recurrence
            load = self._steps[node][0]
            return list(itertools.accumulate(totals, lambda last, own: own + load * last))
        own = self._factors[node]
        return [
            reduce(operator.add, (own[k] * totals[n - k] for k in range(n + 1)))
            for n in range(self._size)
        ]

    @cached_property
    def _totals(self) -> list[Element]:
        return reduce(self._joined, range(len(self._steps)), self._unit)

    def totals(self) -> list[Expr]:
        """Return G(0), …, G(N)."""
        return list(map(self._write, self._totals))

    def marginal(self, node: int) -> Entries:
        """Return the law of the number at one node."""
        rest = reduce(self._joined, (n for n in range(len(self._steps)) if n != node), self._unit)
        pairs = zip(self._factors[node], reversed(rest), strict=True)
        values = tuple(self._write(own * others / self._totals[-1]) for own, others in pairs)
        return Listed(tuple(range(self._size)), values, self._region)

    def joint(self, coordinates: tuple[Symbol, ...]) -> Entries:
        """Return the law of the numbers at all the nodes."""
        count = math.comb(self._size + len(coordinates) - 2, len(coordinates) - 1)
        what = "the number of states (marginal and the means do not list them)"
        limits.require(count, limits.STATES // 10, what)
        states, scale = tuple(compositions(self._size - 1, len(coordinates))), 1 / self._totals[-1]
        values = tuple(
            self._write(reduce(operator.mul, map(operator.getitem, self._factors, state), scale))
            for state in states
        )
        return Listed(states, values, self._region, coordinates)


class Symbolic:
    """A symbol for the number of customers, at single servers; sequences are formulas."""

    def __init__(
        self, visits: Sequence[Expr], services: Sequence[Expr], customers: Expr, region: Region
    ) -> None:
        self._loads = [v / rate for v, rate in zip(visits, services, strict=True)]
        self._customers, self._region = customers, region
        symbolic = len(set(self._loads)) if sp.Tuple(*self._loads).free_symbols else 0
        if sp.Tuple(*self._loads).has(K) or 0 in self._loads or symbolic > _MOST_SYMBOLIC_NODES:
            raise NoClosedFormError(
                "a symbolic number of customers needs single servers that are all visited, with "
                f"at most {_MOST_SYMBOLIC_NODES} different loads if those are symbolic too; "
                "give the number with subs"
            )

    def _joined(self, total: Expr, load: Expr) -> Expr:
        def summed(term: Expr, part: Region) -> Expr:
            return accumulate.total(sequence(term, S.Zero, part.reduce(_COUNT), part), part)

        region = self._region.declare([_COUNT], NONNEGATIVE, integer=True)
        return answer(region, partial(summed, load**K * total.xreplace({_COUNT: _COUNT - K})))

    def marginal(self, node: int) -> Entries:
        """Return the law of the number at one node."""
        size, own = self._customers, self._loads[node]
        others = [load / own for n, load in enumerate(self._loads) if n != node]
        if not others:
            term = sp.Piecewise((1, sp.Eq(K, size)), (0, True))
        else:
            rest = reduce(self._joined, others[1:], others[0] ** _COUNT)
            whole = self._joined(rest, S.One)
            term = rest.xreplace({_COUNT: size - K}) / whole.xreplace({_COUNT: size})
        return Indexed(SeqInCases.of(term, S.Zero, size, self._region))

    def joint(self, coordinates: tuple[Symbol, ...]) -> Entries:
        """Refuse, as the states cannot be listed."""
        raise NoClosedFormError(
            "there is no method for the joint law with a symbolic number of customers; "
            "ask for marginal(node), or give the number with subs"
        )

    def totals(self) -> list[Expr]:
        """Refuse, as G(0), …, G(N) cannot be listed."""
        raise NoClosedFormError("there is no worked derivation for a symbolic population")
