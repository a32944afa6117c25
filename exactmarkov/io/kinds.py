"""Whether a file holds a chain or a process."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import sympy as sp

from exactmarkov.algebra.printing import label
from exactmarkov.api.models import MarkovChain, MarkovProcess
from exactmarkov.errors import InvalidModelError
from exactmarkov.syntax.reader import Reader

ModelClass = type[MarkovChain] | type[MarkovProcess]
KINDS: dict[str, ModelClass] = {"chain": MarkovChain, "process": MarkovProcess}


def stated(*claims: object) -> ModelClass | None:
    """Return the kind on which the caller and the file agree, or None if neither says."""
    said = {label(claim).strip().lower() for claim in claims if claim is not None}
    if unknown := said - KINDS.keys():
        raise InvalidModelError(
            f'the kind cannot be {min(unknown)!r}; it is "chain" for probabilities, '
            'or "process" for rates'
        )
    if len(said) > 1:
        raise InvalidModelError(
            "the kind is given both as chain (probabilities) and as process (rates); drop one"
        )
    return KINDS[said.pop()] if said else None


def of_matrix(rows: Sequence[Sequence[Any]], columns: bool = False) -> ModelClass:
    """Return the only kind whose row sums a matrix can have; the model then checks them.

    Rows that sum to 0 need a negative diagonal, which no transition matrix has. Where the signs
    depend on the parameters, the sum of a row decides.

    Examples
    --------
    >>> of_matrix([["p - 1", "1 - p"], [0, 0]]).__name__, of_matrix([["p", "q"], [0, 1]]).__name__
    ('MarkovProcess', 'MarkovChain')
    """
    reader = Reader()
    for i, row in enumerate(zip(*rows, strict=False) if columns else rows):
        with suppress(InvalidModelError, IndexError):  # the model names a bad entry or row
            diagonal = reader.formula(row[i])
            if all(term.as_coeff_Mul()[0] < 0 for term in sp.Add.make_args(diagonal)):
                return MarkovProcess
            if not diagonal.is_number:
                total = sp.cancel(sp.Add(*map(reader.formula, row)))
                if total in (0, 1):
                    return MarkovChain if total else MarkovProcess
    return MarkovChain
