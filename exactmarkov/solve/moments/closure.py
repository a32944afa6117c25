"""The search for finitely many functions that the generator maps to combinations of one another."""

from collections.abc import Iterable
from typing import NamedTuple

import sympy as sp
from sympy import Expr, S

from exactmarkov.algebra.field import Field
from exactmarkov.algebra.printing import text
from exactmarkov.linear.echelon import LinearForm, NoSolutionError, solved
from exactmarkov.solve.moments.terms import Combination, NotClosedError, Terms, has_value

# For giving up.
_MOST_TERMS = 60
_MOST_POWERS = 6  # of the generator, on one function
_RISE = 3  # the factor by which the degree may grow


class Closed(NamedTuple):
    """Functions with L f_i = Σ rows[i][j]·f_j, and the one that is asked as Σ weights[j]·f_j."""

    functions: list[Combination]
    rows: list[dict[int, Expr]]
    weights: dict[int, Expr]

    @property
    def terms(self) -> set[Expr]:
        """All the terms of the functions."""
        return {term for function in self.functions for term in function}


def closure(terms: Terms, asked: Combination) -> Closed:
    """Return equations for the mean of a function: term by term, or else for f, Lf, L²f, …."""
    highest = _RISE * max([1, *map(terms.degree, asked)])
    try:
        return _term_by_term(terms, asked, highest)
    except NotClosedError:
        if len(asked.keys() - {S.One}) > 1 and (found := _as_a_whole(terms, asked, highest)):
            return found
        raise


def _term_by_term(terms: Terms, asked: Combination, highest: int) -> Closed:
    def exponentials(some: Iterable[Expr]) -> set[Expr]:
        return set(map(terms.exponential, some)) - {S.One}

    found, rising = list(asked), None
    for term in found:
        for other in terms.image(term):
            if terms.degree(other) > terms.degree(term):
                rising = rising or (term, other)
            if other not in found:
                found.append(other)
        if rising and max(map(terms.degree, found)) > highest:
            lower, higher = (text(terms.action.in_coordinates(x)) for x in rising)
            raise NotClosedError.since(f"the mean of {lower} needs that of {higher}, and so on")
        if len(new := exponentials(found) - exponentials(asked)) > len(exponentials(asked)):
            other = text(terms.action.in_coordinates(next(sp.ordered(new))))
            raise NotClosedError.since(f"they need the mean of {other}, and of other powers")
        if len(found) > _MOST_TERMS:
            raise NotClosedError.since(f"they need more than {_MOST_TERMS} other means")

    def by_position(combination: Combination) -> dict[int, Expr]:
        return {found.index(term): x for term, x in combination.items()}

    rows = [by_position(terms.image(term)) for term in found]
    return Closed([{term: S.One} for term in found], rows, by_position(asked))


def _as_a_whole(terms: Terms, asked: Combination, highest: int) -> Closed | None:
    """Apply L until the result is a combination of the earlier ones and of 1.

    So a total may have an equation although its parts, between which things move, have none.
    """
    functions = [{S.One: S.One}, asked]
    while len(functions) <= _MOST_POWERS and max(map(terms.degree, functions[-1])) <= highest:
        image = terms.applied(functions[-1])
        if not sp.Tuple(*asked.values(), *image.values()).free_symbols <= set(terms.region.symbols):
            return None  # the coefficients change with the time, so L does not pass them
        if (last := _in_terms_of(functions, image, terms)) is not None:
            rows = [{}, *({j + 1: S.One} for j in range(1, len(functions) - 1)), last]
            return Closed(functions, rows, {1: S.One})
        functions.append(image)
    return None


def _in_terms_of(
    functions: list[Combination], wanted: Combination, terms: Terms
) -> dict[int, Expr] | None:
    """Return the coefficients of a function among independent ones, if they have values."""
    field = Field([x for function in (*functions, wanted) for x in function.values()])
    equations: list[LinearForm] = []
    for term in dict.fromkeys(term for function in (*functions, wanted) for term in function):
        known: LinearForm = {None: -field(wanted[term])} if term in wanted else {}
        equations.append(known | {j: field(f[term]) for j, f in enumerate(functions) if term in f})
    try:
        solution = solved(equations, range(len(functions)), field(S.Zero))
    except NoSolutionError:
        return None
    row = {j: field.expr(solution[j]) for j in range(len(functions)) if solution[j]}
    return row if all(has_value(x, terms.region) for x in row.values()) else None
