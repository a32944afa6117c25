"""Reading and validating the law of the number of children."""

from collections.abc import Mapping
from dataclasses import replace
from typing import TypeAlias

import sympy as sp
from sympy import Expr, S, Symbol

from exactmarkov import limits
from exactmarkov.algebra import names
from exactmarkov.algebra.names import K
from exactmarkov.algebra.printing import text
from exactmarkov.algebra.regions.conditions import narrowed
from exactmarkov.algebra.regions.region import Region
from exactmarkov.algebra.signs import POSITIVE
from exactmarkov.algebra.spelling.piecewise import simplified
from exactmarkov.algebra.substitution import has_infinite_value, substitute
from exactmarkov.api.renewal.durations import is_random
from exactmarkov.api.renewal.parametric import reader_for
from exactmarkov.errors import InvalidModelError
from exactmarkov.model import birth_death
from exactmarkov.model.description import require
from exactmarkov.model.domain import Premises, read_premises
from exactmarkov.model.functions import (
    refuse_as_constants,
    state_names,
    state_symbol,
    with_overrides,
)
from exactmarkov.results.distribution import Distribution
from exactmarkov.results.entries import Indexed, Listed
from exactmarkov.series.cases import SeqInCases
from exactmarkov.syntax.subscripts import refuse_sequences

#: The probability of each number: a table, or an expression in K.
Masses: TypeAlias = dict[int, Expr] | Expr


def read_offspring(given: object, assume: object) -> tuple[Masses, Premises, tuple[Symbol, ...]]:
    """Read a dict (with `...` for all other numbers), a list or a mass function.

    The last value holds the formula's letter for the number of children, if it has one.
    """
    if is_random(given):
        raise InvalidModelError(
            "give the offspring as a dict or as a mass function in k, such as 'exp(-λ)*λ^k/k!'"
        )
    given = dict(enumerate(given)) if isinstance(given, list | tuple) else given
    raw = dict(given) if isinstance(given, Mapping) else {...: given}
    reader = reader_for(raw.values(), assume)
    table: dict[Expr, Expr] = {}
    for key, value in raw.items():
        if key is not ... and not ((key := reader.formula(key)).is_Integer and key >= 0):
            raise InvalidModelError(f"{text(key)} is not a number of children: 0, 1, 2, …")
        table[key] = reader.formula(value)
    premises = read_premises(reader, assume)
    reader.refuse_hidden_products(names.STATE_NAMES if ... in table else ())
    if ... not in table:
        return {int(key): table[key] for key in sorted(table)}, premises, ()
    rest = table.pop(...)
    count = next((s for s in rest.free_symbols if s.name == "k"), None) or state_symbol(
        [rest], premises.assumption.free_symbols, "write k for the number of children"
    )
    letters = () if count is None else (count,)
    refuse_as_constants(premises.assumption.free_symbols, letters)
    refuse_sequences([raw[...]], state_names(letters))
    table = {key: mass.xreplace({count: K}) for key, mass in table.items()}
    return with_overrides(table, rest.xreplace({count: K})), premises, letters


def offspring_law(masses: Masses, premises: Premises, letters: tuple[Symbol, ...]) -> Distribution:
    """Return the law, on the region where its masses are positive and have a finite total."""
    entries = (
        _listed(masses, premises) if isinstance(masses, Mapping) else _formula(masses, premises)
    )
    entries = replace(entries, coordinates=letters)
    total = entries.sums([1], sp.Add)
    region = narrowed(entries.region, lambda part: not has_infinite_value(part.resolve(total)))
    total = total if region is None else simplified(total, region)
    if region is None or not region.is_nothing(total - 1):
        advice = f"; if that is meant, add assume='{text(total)} = 1'" if total.free_symbols else ""
        raise InvalidModelError(f"the offspring probabilities sum to {text(total)}, not 1{advice}")
    name = "π" if sp.Symbol("p") in region.symbols else "p"
    return Distribution(entries.mapped(lambda mass: mass, region), region, name)


def _listed(masses: Mapping[int, Expr], premises: Premises) -> Listed:
    region = premises.region(masses.values())
    limits.require(max(masses, default=0), limits.DEGREE, "the number of children")
    kept = {k: p for k, p in masses.items() if not region.is_nothing(p)}
    for k, p in kept.items():
        complaint = f"the probability of {k} children, {text(p)}, is negative or has no value"
        region = require(region, p, POSITIVE, complaint)
    others = birth_death.BirthDeath(
        up=S.One,
        down=S.One,
        capacity=S.Infinity,
        discrete=False,
        domain=Region(),
        premises=premises,
    )
    return Listed(tuple(kept), tuple(kept.values()), region, rest=others)


def _formula(mass: Expr, premises: Premises) -> Listed | Indexed:
    """Validate a mass function as the weights up of a birth process."""
    binomials = (f for f in sp.Mul.make_args(mass) if isinstance(f, sp.binomial) and f.args[1] == K)
    last = next((f.args[0] for f in binomials if not f.args[0].has(K)), S.Infinity)
    if last.is_Integer and last >= 0:
        limits.require(last, limits.DEGREE, "the number of children")
        return _listed({k: substitute(mass, {K: S(k)}) for k in range(last + 1)}, premises)
    last = S.Infinity if last.is_number else last
    try:
        region = birth_death.validated(mass, S.Zero, last + 1, False, premises).domain
    except InvalidModelError as error:
        raise InvalidModelError(str(error).replace("rate up", "offspring probability")) from None
    within = sp.Piecewise((mass, K <= last), (0, True))
    return Indexed(SeqInCases.of(within, S.Zero, S.Infinity, region))
