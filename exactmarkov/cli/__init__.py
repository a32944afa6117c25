"""The `exactmarkov` command."""

import argparse
import sys
from collections.abc import Sequence

from exactmarkov.cli.report import report
from exactmarkov.errors import MarkovError
from exactmarkov.io.contents import Hints
from exactmarkov.io.files import load
from exactmarkov.render.formats import FORMATS


def main(arguments: Sequence[str] | None = None) -> int:
    """Run the command, and return its exit status."""
    parser = argparse.ArgumentParser(prog="exactmarkov", description="Solve Markov models exactly.")
    commands = parser.add_subparsers(dest="command", required=True)
    solve = commands.add_parser(
        "solve", help="print the structure, steady state and classification"
    )
    solve.add_argument("file", help="a model in TOML")
    options = parser.parse_args(arguments)
    try:
        print(FORMATS["text"].document(report(load(options.file, Hints()))))
    except MarkovError as error:
        print(f"exactmarkov: {error}", file=sys.stderr)
        return 1
    return 0
