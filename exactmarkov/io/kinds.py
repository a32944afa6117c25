"""Whether a file holds a chain or a process."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import sympy as sp

from exactmarkov.algebra.printing import label
from exactmarkov.errors import InvalidModelError
from exactmarkov.syntax.reader import Reader

KINDS = ("chain", "process")


def is_chain(*claims: object) -> bool | None:
    """Say whether the caller and the file agree on a chain or a process; None if neither says."""
    said = {label(claim).strip().lower() for claim in claims if claim is not None}
    if unknown := said - set(KINDS):
        raise InvalidModelError(
            f'the kind cannot be {min(unknown)!r}; it is "chain" for probabilities, '
            'or "process" for rates'
        )
    if len(said) > 1:
        raise InvalidModelError(
            "the kind is given both as chain (probabilities) and as process (rates); drop one"
        )
    return said == {"chain"} if said else None


def has_chain_sums(rows: Sequence[Sequence[Any]], columns: bool = False) -> bool:
    """Say whether the rows of a matrix can only sum to 1, and not to 0; the model checks them.

    Rows that sum to 0 need a negative diagonal, which no transition matrix has. Where the signs
    depend on the parameters, the sum of a row decides.

    Examples
    --------
    >>> has_chain_sums([["p - 1", "1 - p"], [0, 0]]), has_chain_sums([["p", "q"], [0, 1]])
    (False, True)
    """
    reader = Reader()
    for i, row in enumerate(zip(*rows, strict=False) if columns else rows):
        with suppress(InvalidModelError, IndexError):  # the model names a bad entry or row
            diagonal = reader.formula(row[i])
            if all(term.as_coeff_Mul()[0] < 0 for term in sp.Add.make_args(diagonal)):
                return False
            if not diagonal.is_number:
                total = sp.cancel(sp.Add(*map(reader.formula, row)))
                if total in (0, 1):
                    return bool(total)
    return True
