"""The `exactmarkov` command. A new subcommand is one more module in `COMMANDS`."""

import argparse
import io
import os
import sys
from collections.abc import Sequence

from exactmarkov.cli import ask, check, draw, explain, notes, solve
from exactmarkov.cli.options import add_model_options
from exactmarkov.cli.output import Outcome, deliver, refuse_overwriting
from exactmarkov.errors import MarkovError

#: Each module has `SUMMARY`, `EXAMPLES`, `add_options(parser)` and `run(options)`, which returns
#: the text to print, or an `Outcome`.
COMMANDS = {
    "solve": solve,
    "ask": ask,
    "explain": explain,
    "check": check,
    "draw": draw,
    "notes": notes,
}

_INTERRUPTED, _PIPE_CLOSED = 130, 141  # as a shell reports SIGINT and SIGPIPE


class _Version(argparse.Action):
    """Looks the version up only when it is asked for, as that takes a while."""

    def __call__(self, parser: argparse.ArgumentParser, *_: object) -> None:
        from importlib.metadata import version

        print(f"exactmarkov {version('exactmarkov')}")
        parser.exit()


def _examples(lines: Sequence[str]) -> str:
    return "examples:\n" + "\n".join(f"  {line}" for line in lines)


def _parsed(arguments: Sequence[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="exactmarkov",
        description="Solve Markov chains and processes exactly, in the form a textbook prints.",
        epilog=_examples([module.EXAMPLES[0] for module in COMMANDS.values()])
        + "\n\n'exactmarkov COMMAND --help' gives the options of a command.",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("--version", action=_Version, nargs=0, help="print the version and exit")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for name, module in COMMANDS.items():
        command = commands.add_parser(
            name,
            help=module.SUMMARY,
            description=module.SUMMARY[0].upper() + module.SUMMARY[1:] + ".",
            epilog=_examples(module.EXAMPLES),
            formatter_class=argparse.RawDescriptionHelpFormatter,
        )
        add_model_options(command)
        module.add_options(command)
        command.set_defaults(run=module.run)
    if arguments and arguments[0] in COMMANDS:  # so that options may stand among the arguments
        return commands.choices[arguments[0]].parse_intermixed_args(arguments[1:])
    return parser.parse_args(arguments or ["--help"])


def main(arguments: Sequence[str] | None = None) -> int:
    """Run the command, and return its exit status."""
    for stream in sys.stdout, sys.stderr:
        if isinstance(stream, io.TextIOWrapper):  # a redirected stream on Windows has no λ
            stream.reconfigure(encoding="utf-8", errors="replace")
    try:
        options = _parsed(sys.argv[1:] if arguments is None else arguments)
        refuse_overwriting(options.file, options.output)
        outcome = options.run(options)
        text, status = outcome if isinstance(outcome, Outcome) else (outcome, 0)
        deliver(text, options.output)
    except MarkovError as error:
        print(f"exactmarkov: {error.for_command()}", file=sys.stderr)
        return 1
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # Python flushes at exit
        return _PIPE_CLOSED
    except OSError as error:
        place = f"{error.filename}: " if error.filename else ""
        print(f"exactmarkov: {place}{error.strerror or error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print("exactmarkov: interrupted", file=sys.stderr)
        return _INTERRUPTED
    return status
