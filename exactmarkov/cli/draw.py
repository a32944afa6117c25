"""`exactmarkov draw`: the transition diagram."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from exactmarkov.api.branching import BranchingProcess
from exactmarkov.api.queue import Queue
from exactmarkov.cli.options import chosen
from exactmarkov.cli.output import as_json, fitting_format
from exactmarkov.cli.subject import Subject, moving
from exactmarkov.errors import NoClosedFormError
from exactmarkov.present.diagram import Diagram

SUMMARY = "draw the transition diagram, as TikZ, DOT, SVG, PNG or PDF"
EXAMPLES = (
    "exactmarkov draw examples/weather.toml -o weather.svg",
    "exactmarkov draw examples/ruin.toml --classes > ruin.tex",
    "exactmarkov draw examples/rattled.toml --embedded --format dot",
)

_SOURCES = {"tikz": Diagram.tikz, "dot": Diagram.dot, "svg": Diagram.svg}
#: The formats of the other subcommands: DOT is a diagram's plain text, and Markdown takes SVG.
_ALIASES = {"latex": "tikz", "text": "dot", "markdown": "svg"}


def add_diagram_options(parser: ArgumentParser) -> None:
    """Add the options that change the picture."""
    group = parser.add_argument_group("the diagram")
    group.add_argument(
        "--embedded", action="store_true", help="draw a process as its jumps and holding rates"
    )
    group.add_argument("--classes", action="store_true", help="shade the communicating classes")
    group.add_argument("--no-loops", action="store_true", help="leave out the self-loops")


def add_options(parser: ArgumentParser) -> None:
    """Add the format, and the options of the picture."""
    parser.add_argument(
        "--format",
        choices=[*_SOURCES, *_ALIASES, "json"],
        metavar="{tikz,dot,svg,json}",
        help="by default as OUT's suffix says (.tex, .dot, .svg, .png, .pdf), or tikz",
    )
    add_diagram_options(parser)


def drawn(subject: Subject, options: Namespace) -> Diagram:
    """Return the diagram that the options ask for."""
    model = moving(subject.model) or subject.model
    if isinstance(model, Queue | BranchingProcess):
        raise NoClosedFormError(
            "this kind of model has no transition diagram; solve prints its answers"
        )
    return model.diagram(
        embedded=options.embedded, classes=options.classes, loops=not options.no_loops
    )


def run(options: Namespace) -> str | None:
    """Write the diagram's source, or save its picture."""
    asked = _ALIASES.get(options.format, options.format)
    name = fitting_format(options.output, [asked] if asked else [*_SOURCES, "png", "pdf", "json"])
    diagram = drawn(chosen(options), options)
    if not asked and Path(options.output or "").suffix.lower() in (".tex", ".png", ".pdf"):
        diagram.save(options.output)
        return None
    if name == "json":
        return as_json({name: source(diagram) for name, source in _SOURCES.items()})
    return _SOURCES[name](diagram).rstrip("\n")
