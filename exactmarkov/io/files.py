"""Opening a model file, and choosing its reader."""

import io
import math
import re
from os import PathLike
from pathlib import Path
from typing import IO, Any

from exactmarkov import limits
from exactmarkov.algebra.printing import mentioned
from exactmarkov.errors import InvalidModelError, Remedy, TooLargeError
from exactmarkov.io.contents import Hints, ModelFile
from exactmarkov.io.edge_lists import edges_model
from exactmarkov.io.matrices import matrix_model
from exactmarkov.io.prism import from_prism, is_prism
from exactmarkov.io.tables import written_table
from exactmarkov.io.tables.cells import Matrix, title
from exactmarkov.io.tables.delimited import from_delimited
from exactmarkov.io.tables.edges import EdgeList
from exactmarkov.io.tables.pasting import tidied
from exactmarkov.io.toml import from_toml, is_toml
from exactmarkov.io.workbook import is_workbook, sheet_as_text

#: A model is too short a text to tell more code pages apart: ½ and µ would become other letters.
_USUAL = ["ascii", "utf_8", "utf_16", "utf_32", "cp1252"]
_WIDE = ["utf_16", "utf_16_le", "utf_16_be", "utf_32"]  # in which most digits have a zero byte
_FILE_NAME = re.compile(r"[^\n,;]*\.(csv|tsv|txt|toml|tex|md|xlsx|pm|sm|prism)", re.IGNORECASE)

Source = str | PathLike[str] | IO[Any]


def contents(source: Source) -> bytes | str:
    """Return what a file or a stream holds, up to the first byte that is past the limit."""
    try:
        if isinstance(source, str | PathLike):
            with Path(source).open("rb") as stream:
                return stream.read(limits.FILE_BYTES + 1)
        if hasattr(source, "read") and isinstance(
            data := source.read(limits.FILE_BYTES + 1), bytes | str
        ):
            return data
    except OSError as error:
        raise InvalidModelError(f"{name_of(source)}: {error.strerror or error}") from None
    except ValueError as error:  # a closed file, or a character that no path can hold
        raise InvalidModelError(f"{mentioned(source)} cannot be read: {error}") from None
    raise InvalidModelError(f"{mentioned(source)} is not the path of a file, nor an open file")


def name_of(source: Source) -> str:
    """Return the name of a file, for its suffix and for messages."""
    return str(
        source if isinstance(source, str | PathLike) else getattr(source, "name", "the file")
    )


def _decoded(data: bytes, encoding: str | None) -> str:
    if encoding is None:
        from charset_normalizer import from_bytes

        # Formulas are no prose, so none is too messy; and UTF-8 is never Windows-1252 by chance.
        candidates = _WIDE if 8 * data.rstrip(b"\0").count(0) > len(data) else _USUAL
        found = from_bytes(data, cp_isolation=candidates, threshold=math.inf)
        if not found:
            raise InvalidModelError("this is not text; save a workbook as .xlsx or as CSV")
        encoding = min((match.encoding for match in found), key=lambda name: name == "cp1252")
    try:
        return io.TextIOWrapper(io.BytesIO(data), encoding).read()
    except (ValueError, TypeError, LookupError) as error:
        raise InvalidModelError(
            f"{error}; save the file as UTF-8, or name its ", Remedy("encoding", "--encoding")
        ) from None


def _from_table(table: Matrix | EdgeList, hints: Hints) -> ModelFile:
    model = matrix_model(table, hints) if isinstance(table, Matrix) else edges_model(table, hints)
    return ModelFile(model, title(table.above))


def from_text(text: str, hints: Hints, suffix: str = "") -> ModelFile:
    """Read a model with its title and notation; a file's suffix, or else the text, tells how."""
    limits.require(len(text), limits.FILE_BYTES, "the length of the text")
    if not (text := tidied(text)).strip():
        raise InvalidModelError("the file is empty" if suffix else "the text is empty")
    if is_prism(text, suffix):
        return from_prism(text, hints)
    if hints.constants:
        raise InvalidModelError("constants are for a PRISM model; give parameters values with subs")
    if is_toml(text, suffix):
        return from_toml(text, hints)
    if _FILE_NAME.fullmatch(text):
        raise InvalidModelError(f"this is the name of a file; write read({mentioned(text)})")
    return _from_table(written_table(text, hints.columns), hints)


def load(data: bytes | str, name: str, hints: Hints) -> ModelFile:
    """Read the contents of a file."""
    try:
        limits.require(len(data), limits.FILE_BYTES, "the size of the file in bytes")
        if isinstance(data, bytes) and is_workbook(data):
            return _from_table(
                from_delimited(tidied(sheet_as_text(data, hints.sheet)), "\t"), hints
            )
        if hints.sheet is not None:
            raise InvalidModelError("this is no workbook, and has no sheets")
        text = data if isinstance(data, str) else _decoded(data, hints.encoding)
        return from_text(text, hints, Path(name).suffix.lower() or ".")
    except (InvalidModelError, TooLargeError) as error:
        raise error.after(f"{name}: ") from None
