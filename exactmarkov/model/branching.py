"""The description of a branching process: the law of the number of children."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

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
from exactmarkov.model.durations import Duration
from exactmarkov.model.functions import (
    refuse_as_constants,
    state_names,
    state_symbol,
    with_overrides,
)
from exactmarkov.model.parametric import Family, Parametric
from exactmarkov.model.random_variables import is_random, read_count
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
    given: dict[int, Expr] | Expr | Duration  # a table, a mass function in K, or only moments
    masses: dict[int, Expr] | SeqInCases | None  # the positive entries, or the terms from 0 on
    ancestors: Expr = S.One

    @property
    def space(self) -> Description:
        """The numbers 0, 1, 2, …."""
        return node(S.One, S.One, self.domain)

    def substituted(self, values: Values, premises: Premises) -> GaltonWatson:
        """Return the process with values in the place of parameters."""
        if isinstance(self.given, dict):
            table = {k: substitute(mass, values) for k, mass in self.given.items()}
            model = _listed(table, premises, self.coordinates)
        elif isinstance(self.given, Duration):
            model = _by_moments(self.given.substituted(values), premises)
        else:
            mass = zero_powers_apart(substitute(self.given, values))
            model = _formula(mass, premises, self.coordinates)
        return _descending(model, substitute(self.ancestors, values))


def read_branching(offspring: object, ancestors: object, assume: object) -> GaltonWatson:
    """Read the arguments of `BranchingProcess`."""
    given = offspring if isinstance(offspring, Duration) else _as_table(offspring)
    formulas = given.parts if isinstance(given, Duration) else given.values()
    reader = Reader([], [*formulas, ancestors, assume])
    first = reader.formula(ancestors)
    counted = Premises().counting(first.free_symbols)
    if isinstance(given, Duration):
        model = _by_moments(given.changed(reader.adopt), read_premises(reader, assume, counted))
    else:
        model = _read_offspring(given, reader, assume, counted)
    return _descending(model, first)


def _as_table(given: Any) -> dict[Any, Any]:
    """Return a dict, with `...` for all other numbers, for any way to give the law."""
    given = read_count(given) if is_random(given) else given
    given = dict(enumerate(given)) if isinstance(given, list | tuple) else given
    return dict(given) if isinstance(given, Mapping) else {...: given}


def _descending(model: GaltonWatson, ancestors: Expr) -> GaltonWatson:
    """Return the same process from some number of ancestors."""
    refuse_as_constants(ancestors.free_symbols, model.coordinates)
    region = model.domain.declare(ancestors.free_symbols, integer=True)
    complaint = f"the number of ancestors must be a positive whole number, not {text(ancestors)}"
    if not region.is_integer(ancestors):
        raise InvalidModelError(complaint)
    region = require(region, ancestors, POSITIVE, complaint)
    return model if ancestors == 1 else replace(model, ancestors=ancestors, domain=region)


def _by_moments(moments: Duration, premises: Premises) -> GaltonWatson:
    """Whole numbers with a mean f above one of them have a variance of at least f(1 - f)."""
    what = "the number of children"
    region = moments.valid(premises.region(moments.parts), what)
    mean, *higher = moments.given
    if mean.is_Rational and higher:
        least = (mean % 1) * (1 - mean % 1)
        complaint = f"{what} is impossible: with this mean, the variance is at least {text(least)}"
        region = require(region, higher[0] - mean**2 - least, NONNEGATIVE, complaint)
    return GaltonWatson(given=moments, masses=None, domain=region, premises=premises)


def _read_offspring(
    raw: dict[Any, Any], reader: Reader, assume: object, counted: Premises
) -> GaltonWatson:
    table: dict[Expr, Expr] = {}
    for key, value in raw.items():
        if key is not ... and not ((key := reader.formula(key)).is_Integer and key >= 0):
            raise InvalidModelError(f"{text(key)} is not a number of children: 0, 1, 2, …")
        table[key] = reader.formula(value)
    premises = read_premises(reader, assume, counted)
    reader.refuse_hidden_products(names.STATE_NAMES if ... in table else ())
    if ... not in table:
        return _listed({int(key): table[key] for key in sorted(table)}, premises, ())
    rest = table.pop(...)
    if rest.has(K):  # from a variable of sympy.stats, whose parameters are all constants
        return _formula(rest, premises, ())
    count = next((s for s in rest.free_symbols if s.name == "k"), None) or state_symbol(
        [rest],
        premises.assumption.free_symbols | counted.integers,
        "write k for the number of children",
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
