"""The description of a branching process: the law of the number of children."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

import sympy as sp
from sympy import Expr, S, Symbol

from exactmarkov import limits
from exactmarkov.algebra import names
from exactmarkov.algebra.names import K
from exactmarkov.algebra.printing import text
from exactmarkov.algebra.regions.conditions import narrowed
from exactmarkov.algebra.regions.region import Region
from exactmarkov.algebra.signs import NONNEGATIVE, POSITIVE
from exactmarkov.algebra.spelling.degenerate import zero_powers_apart
from exactmarkov.algebra.spelling.piecewise import simplified
from exactmarkov.algebra.substitution import has_infinite_value, substitute
from exactmarkov.errors import InvalidModelError
from exactmarkov.model.description import Description, require
from exactmarkov.model.domain import Premises, Values, read_premises
from exactmarkov.model.durations import is_random
from exactmarkov.model.functions import (
    refuse_as_constants,
    state_names,
    state_symbol,
    with_overrides,
)
from exactmarkov.model.parametric import Family, Parametric
from exactmarkov.model.traffic import node
from exactmarkov.model.validation import AlikeRows, unlisted_domain
from exactmarkov.series import accumulate
from exactmarkov.series.cases import SeqInCases
from exactmarkov.series.pieces import counts, sequence
from exactmarkov.series.zeros import zeros_apart
from exactmarkov.syntax.reader import Reader
from exactmarkov.syntax.subscripts import refuse_sequences


@dataclass(frozen=True, eq=False, kw_only=True)
class GaltonWatson(Parametric):
    """Each individual has children by one law, independently. Its masses add up to 1."""

    family = Family.BRANCHING
    given: dict[int, Expr] | Expr  # a table, or a mass function in K
    masses: dict[int, Expr] | SeqInCases  # the positive entries, or the terms for 0, 1, 2, …

    @property
    def space(self) -> Description:
        """The numbers 0, 1, 2, …."""
        return node(S.One, S.One, self.domain)

    def substituted(self, values: Values, premises: Premises) -> GaltonWatson:
        """Return the process with values in the place of parameters."""
        if isinstance(self.given, dict):
            table = {k: substitute(mass, values) for k, mass in self.given.items()}
            return _listed(table, premises, self.coordinates)
        mass = zero_powers_apart(substitute(self.given, values))
        return _formula(mass, premises, self.coordinates)


def read_offspring(given: object, assume: object) -> GaltonWatson:
    """Read a dict (with `...` for all other numbers), a list or a mass function."""
    if is_random(given):
        raise InvalidModelError(
            "give the offspring as a dict or as a mass function in k, such as 'exp(-λ)*λ^k/k!'"
        )
    given = dict(enumerate(given)) if isinstance(given, list | tuple) else given
    raw = dict(given) if isinstance(given, Mapping) else {...: given}
    reader = Reader([], [*raw.values(), assume])
    table: dict[Expr, Expr] = {}
    for key, value in raw.items():
        if key is not ... and not ((key := reader.formula(key)).is_Integer and key >= 0):
            raise InvalidModelError(f"{text(key)} is not a number of children: 0, 1, 2, …")
        table[key] = reader.formula(value)
    premises = read_premises(reader, assume)
    reader.refuse_hidden_products(names.STATE_NAMES if ... in table else ())
    if ... not in table:
        return _listed({int(key): table[key] for key in sorted(table)}, premises, ())
    rest = table.pop(...)
    count = next((s for s in rest.free_symbols if s.name == "k"), None) or state_symbol(
        [rest], premises.assumption.free_symbols, "write k for the number of children"
    )
    letters = () if count is None else (count,)
    refuse_as_constants(premises.assumption.free_symbols, letters)
    refuse_sequences([raw[...]], state_names(letters))
    table = {key: mass.xreplace({count: K}) for key, mass in table.items()}
    return _formula(with_overrides(table, rest.xreplace({count: K})), premises, letters)


def _listed(
    table: dict[int, Expr], premises: Premises, letters: tuple[Symbol, ...]
) -> GaltonWatson:
    region = premises.region(table.values())
    limits.require(max(table, default=0), limits.DEGREE, "the number of children")
    masses = {k: p for k, p in table.items() if not region.is_always_zero(p)}
    for k, p in masses.items():
        complaint = f"the probability of {k} children, {text(p)}, is negative or has no value"
        region = require(region, p, POSITIVE, complaint)
    region = _adding_to_one(simplified(sp.Add(*masses.values()), region), region)
    return GaltonWatson(
        given=table, masses=masses, domain=region, premises=premises, coordinates=letters
    )


def _formula(mass: Expr, premises: Premises, letters: tuple[Symbol, ...]) -> GaltonWatson:
    """Validate a mass function in K; one with the factor binomial(N, K) ends at N."""
    binomials = (f for f in sp.Mul.make_args(mass) if isinstance(f, sp.binomial) and f.args[1] == K)
    last = next((f.args[0] for f in binomials if not f.args[0].has(K)), S.Infinity)
    if last.is_Integer and last >= 0:
        limits.require(last, limits.DEGREE, "the number of children")
        return _listed({k: substitute(mass, {K: S(k)}) for k in range(last + 1)}, premises, letters)
    last = S.Infinity if last.is_number else last
    region = premises.counting(last.free_symbols | counts(mass)).region([mass])
    complaint = f"the most children, {text(last)}, must be a whole number"
    if not (last is S.Infinity or region.is_integer(last)):
        raise InvalidModelError(complaint)

    def rows(part: Region) -> list[AlikeRows]:
        terms = zeros_apart(sequence(mass, S.Zero, part.reduce(last), part), part)
        return [AlikeRows([("the offspring probability", terms)], sp.S)]

    region = require(region, last, NONNEGATIVE, complaint)
    region = unlisted_domain(node(S.One, S.One, region), rows, False)
    masses = SeqInCases.of(sp.Piecewise((mass, K <= last), (0, True)), S.Zero, S.Infinity, region)
    region = _adding_to_one(masses.answer(region, accumulate.total), region)
    premises = premises.counting(region.integers)
    return GaltonWatson(
        given=mass, masses=masses, domain=region, premises=premises, coordinates=letters
    )


def _adding_to_one(total: Expr, region: Region) -> Region:
    """Narrow a region to where the total of the masses is finite; there it must be 1."""
    finite = narrowed(region, lambda part: not has_infinite_value(part.resolve(total)))
    total = total if finite is None else simplified(total, finite)
    if finite is None or not finite.is_always_zero(total - 1):
        advice = f"; if that is meant, add assume='{text(total)} = 1'" if total.free_symbols else ""
        raise InvalidModelError(f"the offspring probabilities sum to {text(total)}, not 1{advice}")
    return finite
