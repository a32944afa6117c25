"""Opening a model file, and choosing its reader."""

import io
import re
from collections.abc import Callable
from os import PathLike
from pathlib import Path
from typing import IO

from exactmarkov import limits
from exactmarkov.algebra.printing import mentioned
from exactmarkov.errors import InvalidModelError, Remedy, TooLargeError
from exactmarkov.io.contents import AnyModel, Hints, ModelFile, listed
from exactmarkov.io.latex import BEGIN, from_latex
from exactmarkov.io.pasting import tidied
from exactmarkov.io.spreadsheet import from_spreadsheet
from exactmarkov.io.toml import from_toml

FILE_BYTES = 5_000_000

_Reader = Callable[[str, Hints], ModelFile]
_READERS: dict[str, _Reader] = {
    ".toml": from_toml,
    ".tex": from_latex,
    ".csv": from_spreadsheet,
    ".tsv": from_spreadsheet,
}
_TOML_KEY = re.compile(r"""^[ \t]*(?!sep=)([\w-]+|"[^"\n]*")[ \t]*=[ \t]*["'\[{]""", re.MULTILINE)
#: A model is too short a text to tell more code pages apart: ½ and µ would become other letters.
_ENCODINGS = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252")


def contents(source: str | PathLike[str] | IO[bytes]) -> bytes:
    """Return the bytes of a file or a stream, up to the first that is past the limit."""
    if not isinstance(source, str | PathLike):
        if not hasattr(source, "read"):
            raise InvalidModelError(f"{mentioned(source)} is not the path of a file")
        return source.read(FILE_BYTES + 1)
    try:
        with Path(source).open("rb") as stream:
            return contents(stream)
    except OSError as error:
        raise InvalidModelError(f"{source}: {error.strerror or error}") from None
    except ValueError:  # a character that no path can hold
        raise InvalidModelError(f"{mentioned(source)} is not the path of a file") from None


def _text(data: bytes, encoding: str | None) -> str:
    if encoding is None:
        import chardet

        found = chardet.detect(data, max_bytes=FILE_BYTES, include_encodings=_ENCODINGS)
        if (encoding := found["encoding"]) is None:
            raise InvalidModelError("this is not text; save a workbook as CSV")
    try:
        return tidied(io.TextIOWrapper(io.BytesIO(data), encoding).read())
    except (ValueError, TypeError, LookupError) as error:
        raise InvalidModelError(
            f"{error}; save the file as UTF-8, or name its ", Remedy("encoding", "--encoding")
        ) from None


def _reader(name: str, text: str) -> _Reader:
    if reader := _READERS.get(Path(name).suffix.lower()):
        return reader
    if _TOML_KEY.search(text):
        return from_toml
    return from_latex if BEGIN.search(text) else from_spreadsheet


def load(data: bytes, name: str, hints: Hints) -> ModelFile:
    """Read a model with its title and notation; the name's suffix, or else the text, tells how."""
    try:
        limits.require(len(data), FILE_BYTES, "the size of the file in bytes")
        if not (text := _text(data, hints.encoding)).strip():
            raise InvalidModelError("the file is empty")
        return _reader(name, text)(text, hints)
    except (InvalidModelError, TooLargeError) as error:
        raise error.after(f"{name}: ") from None


def read(
    path: str | PathLike[str],
    kind: str | None = None,
    *,
    assume: object = None,
    columns: bool = False,
    encoding: str | None = None,
) -> AnyModel:
    """Read a model from TOML, from CSV or tab-separated text, or from a LaTeX matrix.

    `kind` is "chain" or "process", where neither row sums nor a header tell. `assume` adds to the
    file's assumptions, and `columns` says that a matrix's columns are "from". Unicode and
    Windows-1252 are recognised; `encoding` names any other.

    Examples
    --------
    >>> read("examples/weather.toml").stationary()
    π = (sunny: 2/3, rainy: 1/3)
    """
    if not isinstance(columns, bool):
        raise InvalidModelError(f"columns is True or False, not {mentioned(columns)}")
    return load(contents(path), str(path), Hints(kind, listed(assume), columns, encoding)).model
