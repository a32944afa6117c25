"""The options that all subcommands share, and the model that they describe."""

import re
import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import Any

from exactmarkov.api.reading import public_model
from exactmarkov.cli.subject import Subject, subject
from exactmarkov.errors import InvalidModelError
from exactmarkov.io.contents import Hints, ModelFile
from exactmarkov.io.files import contents, load
from exactmarkov.io.kinds import KINDS
from exactmarkov.io.prism import is_prism


def add_model_options(parser: ArgumentParser) -> None:
    """Add the file, the options that change its model, and the place of the output."""
    parser.add_argument(
        "file",
        metavar="FILE",
        help="a model in TOML or PRISM, a workbook, or a table as text; - for standard input",
    )
    parser.add_argument("-o", "--output", metavar="OUT", help="write to this file")
    model = parser.add_argument_group("the model")
    repeated: dict[str, Any] = {"action": "append", "default": []}
    model.add_argument(
        "--set", metavar="NAME=VALUE", help="give a parameter a value; may be repeated", **repeated
    )
    model.add_argument(
        "--assume", metavar="CONDITION", help='such as "λ < μ"; may be repeated', **repeated
    )
    model.add_argument(
        "--kind", choices=KINDS, help="probabilities or rates, where the file does not tell"
    )
    model.add_argument("--columns", action="store_true", help='the columns are "from"')
    model.add_argument(
        "--normalize", action="store_true", help="divide each row by its sum, or redo Q's diagonal"
    )
    model.add_argument("--sheet", help="of a workbook with several")
    model.add_argument("--encoding", help="of a file in neither Unicode nor Windows-1252")


def _values(settings: list[str]) -> dict[str, str]:
    values: dict[str, str] = {}
    for setting in (part for given in settings for part in re.split(r",(?=\s*\w+\s*=)", given)):
        name, _, value = (part.strip() for part in setting.partition("="))
        if not name or not value:
            raise InvalidModelError(f"--set takes a name and a value, as λ=2, not {setting!r}")
        if values.setdefault(name, value) != value:
            raise InvalidModelError(f"--set gives {name} two values")
    return values


def _file(options: Namespace, values: dict[str, str]) -> ModelFile:
    """Read the file. A PRISM model takes its constants out of the values."""
    name = "standard input" if options.file == "-" else options.file
    data = contents(sys.stdin.buffer if options.file == "-" else options.file)
    hints = Hints(
        options.kind, (), options.columns, options.normalize, options.encoding, options.sheet
    )
    if isinstance(data, bytes) and is_prism(data.decode("latin-1"), Path(name).suffix.lower()):
        numbers = [key for key, x in values.items() if re.fullmatch(r"[-\d./e]+|true|false", x)]
        hints = hints._replace(constants={key: values.pop(key) for key in numbers})
    try:
        file = load(data, name, hints)
    except InvalidModelError:
        if not options.assume:
            raise
        return load(data, name, hints._replace(assume=options.assume))  # as p + q = 1 for a row
    if not options.assume:
        return file
    # Assumed afterwards, a misspelt parameter is refused and does not become a new one.
    return file._replace(model=public_model(file.model).assuming(options.assume)._model)


def chosen(options: Namespace) -> Subject:
    """Read the file, and apply --assume and --set."""
    values = _values(options.set)
    return subject(_file(options, values), values)
