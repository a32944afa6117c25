"""The model that a written matrix makes, unless the words beside it give it a second reading."""

import re
from collections.abc import Hashable, Mapping, Sequence
from contextlib import suppress
from typing import Any

from exactmarkov.algebra.names import LETTERS
from exactmarkov.errors import InvalidModelError, Remedy, RowSumError, TooLargeError
from exactmarkov.io import kinds
from exactmarkov.io.contents import Hints
from exactmarkov.io.tables.captions import (
    FUNCTION_OF_MATRIX,
    not_the_matrix,
    refuse_scale,
    says_columns,
)
from exactmarkov.io.tables.cells import Matrix, located
from exactmarkov.io.tables.numerals import is_number
from exactmarkov.model.finite import Finite
from exactmarkov.model.tables import OTHER_WAY_ROUND, from_table, labels, ordered_or_renamed
from exactmarkov.model.validation import NORMALIZE
from exactmarkov.syntax.functions import FUNCTIONS
from exactmarkov.syntax.grammar import quoted

_THOUSANDS = re.compile(r"[1-9]\d{0,2}\.\d{3}")


def matrix_model(matrix: Matrix, hints: Hints) -> Finite:
    """Build a model, and refuse a scale or a direction that is named beside the matrix."""
    if matrix.incomplete and not hints.normalize:
        raise InvalidModelError(
            *matrix.incomplete.args, "; to take what is missing for 0, ", NORMALIZE
        )
    model = _built(matrix, hints)
    if hints.normalize:
        _refuse_false_weights(matrix, model.discrete)
        if not matrix.is_labelled:
            _refuse_numbered_frame(matrix)
    if not model.discrete:  # the row sums of a chain leave no doubt of its scale
        refuse_scale(matrix.beside, matrix.entries)
    for cell in matrix.beside:
        if FUNCTION_OF_MATRIX.fullmatch(cell.text):
            raise InvalidModelError(f"line {cell.line}: {not_the_matrix(cell.text)}")
        if says_columns(cell.text) is (not hints.columns) and _has_transpose(matrix, hints, model):
            side = "rows" if hints.columns else "columns"
            raise InvalidModelError(
                f"line {cell.line}: by {quoted(cell.text)} the {side} may be 'from', and the "
                "matrix is valid either way; ",
                OTHER_WAY_ROUND[hints.columns],
                ", or take those words out",
            )
    return model


def _refuse_false_weights(matrix: Matrix, discrete: bool) -> None:
    """Refuse entries that may be notes or thousands, now that no row sum tells."""
    cells = list(matrix.entries.values())
    numbers = [cell.text for cell in cells if is_number(cell.text) and cell.text not in ("0", "1")]
    for cell in cells if numbers else ():
        words = set(re.findall("[A-Za-z]+", cell.text)) - {*LETTERS, *FUNCTIONS, "lambda", "e", "E"}
        if any(discrete or len(word) > 2 for word in words):
            raise cell.error(
                f"{cell.text!r} may be a label, a note or a parameter; give rows and columns the "
                "same labels, or give weights with parameters in Python or TOML"
            )
    pointed = [text for text in numbers if "." in text]
    if 0 < len(pointed) < len(numbers) and all(map(_THOUSANDS.fullmatch, pointed)):
        raise InvalidModelError(f"{pointed[0]} may have a decimal mark or a thousands separator")


def _refuse_numbered_frame(matrix: Matrix) -> None:
    """Refuse 1, 2, … along the top and down the side, with a number such as a year between."""
    texts = {edge: cell.text for edge, cell in matrix.entries.items()}
    frame = [(texts.get((0, n)), texts.get((n, 0))) for n in range(1, len(matrix.states))]
    counting = [[(str(n + first),) * 2 for n in range(len(frame))] for first in (0, 1)]
    if frame[1:] and frame in counting and len(texts.get((0, 0), "")) > 1:
        raise matrix.entries[0, 0].error(
            "the first row and column may be labels; empty this corner"
        )


def _has_transpose(matrix: Matrix, hints: Hints, model: Finite) -> bool:
    """Say whether a matrix makes another model if it is read the other way."""
    with suppress(InvalidModelError):
        turned = _built(matrix, hints._replace(columns=not hints.columns))
        return bool(turned.matrix != model.matrix)
    return False


def _rows(matrix: Matrix, order: Sequence[Hashable], diagonal: object) -> list[list[Any]]:
    entries: Mapping[tuple[Hashable, Hashable], Any] = matrix.entries
    return [
        [entries[a, b].text if (a, b) in entries else diagonal if a == b else 0 for b in order]
        for a in order
    ]


def _built(matrix: Matrix, hints: Hints) -> Finite:
    """Build a model. An empty cell is 0, except on the diagonal of what is said to be a process."""
    given = None if hints.states is None else labels(hints.states)
    order, entries = ordered_or_renamed(list(matrix.states), given), matrix.entries
    stated = kinds.is_chain(hints.kind, matrix.kind)
    rows = _rows(matrix, order, ... if stated is False else 0)
    discrete = kinds.has_chain_sums(rows, hints.columns) if stated is None else stated
    assume = [*hints.assume, *matrix.assumed]
    try:
        return from_table(rows, given or order, hints.columns, discrete, assume, hints.normalize)
    except (InvalidModelError, TooLargeError) as error:
        if hints.columns:
            raise located(error, {(b, a): c for (a, b), c in entries.items()}, {}) from None
        is_hollow = not any((a, a) in entries for a in order)
        if stated is None and isinstance(error, RowSumError) and is_hollow:
            remedy = Remedy('give the kind as "process"', "add --kind process")
            error.args += (" (If these are rates, ", remedy, ".)")
        raise located(error, entries, matrix.lines) from None
