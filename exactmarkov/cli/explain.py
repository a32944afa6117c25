"""`exactmarkov explain`: one question, worked as in a lecture."""

from argparse import ArgumentParser, Namespace
from collections.abc import Sequence

from exactmarkov.cli.findings import attempt
from exactmarkov.cli.options import chosen
from exactmarkov.cli.output import add_format_option, as_json, chosen_format
from exactmarkov.cli.question import Call, calls, read_call
from exactmarkov.cli.records import record, subject_record
from exactmarkov.cli.subject import Subject
from exactmarkov.document.blocks import Display, Heading, Part
from exactmarkov.document.formats import FORMATS
from exactmarkov.results.mapping import StateMap
from exactmarkov.solve.questions.longrun import Stationary
from exactmarkov.solve.questions.renewal import Extinction
from exactmarkov.teach.explain.derivation import Derivation

SUMMARY = "work a question step by step"
EXAMPLES = (
    "exactmarkov explain examples/weather.toml",
    "exactmarkov explain examples/rattled.toml classify --format latex",
    "exactmarkov explain examples/weather.toml probability sunny rainy n",
    "exactmarkov explain examples/weather.toml distribution 2 sunny:1/2,rainy:1/2",
    "exactmarkov explain examples/ruin.toml mean_hitting_time 0,4 start=2",
)


def add_options(parser: ArgumentParser) -> None:
    """Add the question and its arguments."""
    parser.add_argument(
        "question",
        metavar="QUESTION",
        nargs="?",
        help="stationary (the default), classify, distribution, probability, transition_matrix, "
        "hitting_probability, mean_hitting_time, mean_return_time, absorption_probabilities, "
        "mean_absorption_time, transition_rate, period, ...",
    )
    parser.add_argument(
        "arguments",
        metavar="ARG",
        nargs="*",
        default=[],
        help="a state, states as a,b, a start as a:1/3,b:2/3, or a time; in order or as name=value",
    )
    add_format_option(parser)


def explained(subject: Subject, words: Sequence[str]) -> Call:
    """Read a question that has a derivation; without words, the usual one."""
    allowed = {name: call for name, call in calls(subject.model).items() if call.kind.title}
    usual = Stationary.name if Stationary.name in allowed else Extinction.name
    return read_call(words or [usual], allowed)


def worked(subject: Subject, call: Call) -> tuple[Derivation, list[Part]]:
    """Return a derivation and its blocks, which end with the result in the file's new names."""
    derivation = getattr(call.model.explain, call.kind.name)(**call.arguments)
    blocks: list[Part] = list(derivation.blocks)
    if subject.renamed is not subject.model and isinstance(derivation.result, StateMap):
        renamed = calls(subject.renamed)[call.kind.name].model
        result = attempt(call._replace(model=renamed).result)
        if isinstance(result, StateMap) and repr(result) != repr(derivation.result):
            blocks += [subject.naming("With ", ", this is"), Display([result])]
    return derivation, blocks


def run(options: Namespace) -> str:
    """Work the question."""
    subject = chosen(options)
    words = [] if options.question is None else [options.question, *options.arguments]
    call = explained(subject, words)
    derivation, steps = worked(subject, call)
    blocks = [Heading(derivation.title), *steps]
    if (name := chosen_format(options)) != "json":
        return FORMATS[name].document(blocks)
    written = {name: each.document(blocks) for name, each in FORMATS.items()}
    answer = {
        "question": call.kind.name,
        "result": record(derivation.result),
        "derivation": written,
    }
    return as_json(subject_record(subject) | answer)
