"""Choosing a format, and delivering what was written."""

import json
from argparse import ArgumentParser, Namespace
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from exactmarkov.render.formats import FORMATS

JSON_FORMAT = 1
_SUFFIXES = {".md": "markdown", ".tex": "latex", ".json": "json"}


class Outcome(NamedTuple):
    """What a subcommand prints, when it has an exit status of its own."""

    text: str
    status: int


def add_format_option(parser: ArgumentParser) -> None:
    """Add --format, for a subcommand that writes a document."""
    parser.add_argument(
        "--format", choices=[*FORMATS, "json"], help="by default as OUT's suffix says, or text"
    )


def chosen_format(options: Namespace) -> str:
    """Return the format that was asked for, or else that of the output file."""
    return str(options.format or _SUFFIXES.get(Path(options.output or "").suffix.lower(), "text"))


def as_json(fields: Mapping[str, Any]) -> str:
    """Write an object, with the version of the layout first."""
    return json.dumps({"format": JSON_FORMAT, **fields}, ensure_ascii=False, indent=2)


def deliver(text: str | None, path: str | None) -> None:
    """Print text or write it to a file; None is output that a subcommand has saved itself."""
    if text is None:
        return
    if path in (None, "-"):
        print(text, flush=True)
    else:
        Path(str(path)).write_text(text + "\n", encoding="utf-8")
