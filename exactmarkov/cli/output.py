"""Choosing a format, and delivering what was written."""

import json
import os
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from exactmarkov.document.formats import FORMATS
from exactmarkov.errors import InvalidModelError
from exactmarkov.present.saving import save

JSON_FORMAT = 1
_DOCUMENTS = (*FORMATS, "json")
#: The suffixes of each format's files, the usual one first.
_SUFFIXES = {
    "text": (".txt",),
    "markdown": (".md", ".markdown", ".qmd", ".rmd"),
    "latex": (".tex", ".latex", ".ltx"),
    "json": (".json",),
    "tikz": (".tex", ".tikz", ".pgf"),
    "dot": (".dot", ".gv"),
    "svg": (".svg",),
    "png": (".png",),
    "pdf": (".pdf",),
}
#: Suffixes that say nothing of what kind of text a file holds.
_ANY_TEXT = (".txt", ".text", ".log", ".out", ".dat", ".tmp")


class Outcome(NamedTuple):
    """What a subcommand prints, when it has an exit status of its own."""

    text: str
    status: int


def add_format_option(parser: ArgumentParser) -> None:
    """Add --format, for a subcommand that writes a document."""
    parser.add_argument(
        "--format", choices=_DOCUMENTS, help="by default as OUT's suffix says, or text"
    )


def chosen_format(options: Namespace) -> str:
    """Return the format of a document: as asked for, or else that of the output file."""
    return fitting_format(options.output, [options.format] if options.format else _DOCUMENTS)


def fitting_format(output: str | None, formats: Sequence[str]) -> str:
    """Return the first of some formats that the suffix of the output file allows."""
    suffix = Path(output or "").suffix.lower()
    if suffix in _ANY_TEXT or not suffix[1:2].isalpha():
        return formats[0]
    for name in formats:
        if suffix in _SUFFIXES[name]:
            return name
    choices = " or ".join(f"{_SUFFIXES[name][0]} for {name}" for name in formats)
    raise InvalidModelError(f"{output}: the output is not a {suffix} file; end it in {choices}")


def refuse_overwriting(file: str, output: str | None) -> None:
    """Refuse an output file that is the model's own, under whatever name."""
    if output is None or output == "-":
        return
    with suppress(OSError):  # one of the two does not exist
        target = Path(os.path.realpath(output))
        source = os.fstat(sys.stdin.fileno()) if file == "-" else Path(file).stat()
        if target.is_file() and os.path.samestat(source, target.stat()):
            raise InvalidModelError(f"{output} is the model's own file; give -o another name")


def as_json(fields: Mapping[str, Any]) -> str:
    """Write an object, with the version of the layout first."""
    return json.dumps({"format": JSON_FORMAT, **fields}, ensure_ascii=False, indent=2)


def deliver(text: str | None, path: str | None) -> None:
    """Print text or write it to a file; None is output that a subcommand has saved itself."""
    if text is None:
        return
    if path is None or path == "-":
        print(text, flush=True)
    else:
        save(path, f"{text}\n".encode(errors="replace"))
