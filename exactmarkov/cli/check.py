"""`exactmarkov check`: whether an answer, or each line of a calculation, is right."""

from argparse import ArgumentParser, Namespace
from typing import Any

from exactmarkov.algebra.printing import text
from exactmarkov.cli.findings import attempt
from exactmarkov.cli.options import chosen
from exactmarkov.cli.output import Outcome, add_format_option, as_json, chosen_format
from exactmarkov.cli.question import questions_of, read_question
from exactmarkov.cli.records import record, subject_record
from exactmarkov.cli.subject import Subject, moving
from exactmarkov.document.blocks import Block, Display, say
from exactmarkov.document.formats import FORMATS
from exactmarkov.document.shown import Shown
from exactmarkov.errors import InvalidModelError, MarkovError
from exactmarkov.teach.check.verdict import Verdict

SUMMARY = "say whether an answer is right, and find the slip if it is not"
EXAMPLES = (
    'exactmarkov check examples/mm1.toml stationary "(1 - ρ)ρ^j"',
    'exactmarkov check examples/mm1.toml stationary "ρ/(1 - ρ)" --part mean',
    'exactmarkov check examples/mm1.toml classify "null recurrent if ρ = 1"',
    "exactmarkov check examples/weather.toml mean_hitting_time 5 rainy sunny",
    'exactmarkov check examples/weather.toml steps "x = 2y" --unknown x=sunny --unknown y=rainy',
)
WRONG = 3  # the exit status; 1 is for an error, and 2 for a misuse of the options


def add_options(parser: ArgumentParser) -> None:
    """Add the question, the answer and what it speaks of."""
    parser.add_argument(
        "question",
        metavar="QUESTION",
        help="stationary, classify, mean_hitting_time, ..., or steps",
    )
    parser.add_argument(
        "answer",
        metavar="ANSWER",
        help=f"the exit status is 0 if it is right and {WRONG} if not; one that starts with a "
        "minus sign goes in brackets",
    )
    parser.add_argument(
        "arguments",
        metavar="ARG",
        nargs="*",
        default=[],
        help="the question's arguments, as for explain; after steps, the further lines",
    )
    parser.add_argument("--entry", metavar="STATE", help="the answer is for this one state")
    parser.add_argument("--part", help='the answer is for a part of the result: mean, "pmf n", ...')
    parser.add_argument(
        "--unknown",
        metavar="NAME=STATE",
        action="append",
        default=[],
        help="in steps, the name stands for this state's value; may be repeated",
    )
    parser.add_argument(
        "--of",
        metavar='"QUESTION ARG..."',
        default="stationary",
        help="in steps, the question that gives each state its value (default: stationary)",
    )
    parser.add_argument("--reveal", action="store_true", help="print the right answer too")
    add_format_option(parser)


def _asked(subject: Subject, words: list[str]) -> tuple[Any, str, dict[str, Any]]:
    """Return who answers a question (a queue itself, or else its process), and the question."""
    both: list[Any] = [each for each in (moving(subject.model), subject.model) if each is not None]
    answerers = {
        n: each for each in both for n in questions_of(each.check) if hasattr(type(each), n)
    }
    name = "".join(words[:1]).lower().replace("-", "_")
    model = answerers.get(name, subject.model)
    if name in answerers and not words[1:] and not callable(getattr(type(model), name)):
        return model, name, {}  # an attribute, as the matrix is
    states = getattr(model, "states", None)
    return model, *read_question(words or [""], answerers, model, states)


def _steps(subject: Subject, options: Namespace) -> Verdict:
    pairs = [[part.strip() for part in given.split("=", 1)] for given in options.unknown]
    if not all(len(pair) == 2 and all(pair) for pair in pairs):
        raise InvalidModelError("--unknown takes a name and a state, as x=sunny")
    model, name, arguments = _asked(subject, options.of.split())
    return model.check.steps(
        [options.answer, *options.arguments],
        {unknown: state for unknown, state in pairs},  # noqa: C416
        of=getattr(model, name)(**arguments) if arguments else name,
        in_terms_of=subject.names,
    )


def _verdict(subject: Subject, options: Namespace) -> Verdict:
    if options.question == "steps":
        return _steps(subject, options)
    model, name, arguments = _asked(subject, [options.question, *options.arguments])
    if options.part:
        arguments["part"] = tuple(options.part.split(maxsplit=1))
    if options.entry is not None:
        arguments["entry"] = options.entry
    return getattr(model.check, name)(options.answer, in_terms_of=subject.names, **arguments)


def _record(verdict: Verdict) -> dict[str, Any]:
    point = verdict.counterexample
    return {
        "right": verdict.right,
        "reason": verdict.reason,
        "mistake": verdict.mistake,
        "counterexample": None if point is None else record(point),
        "condition": record(verdict.condition),
        "line": verdict.line,
    }


def run(options: Namespace) -> Outcome:
    """Check the answer."""
    subject = chosen(options)
    verdict = _verdict(subject, options)
    status = 0 if verdict else WRONG
    right = attempt(verdict.reveal) if options.reveal else None
    if (name := chosen_format(options)) == "json":
        fields = _record(verdict) | ({"result": record(right)} if options.reveal else {})
        return Outcome(as_json(subject_record(subject) | fields), status)
    blocks: list[Block] = [say(verdict.headline), *(say(*words) for words in verdict.sentences)]
    if isinstance(right, Shown):
        blocks += [say("The right answer is"), Display([right])]
    elif options.reveal and not isinstance(right, MarkovError):
        blocks.append(say(f"The right answer is {text(right)}."))
    return Outcome(FORMATS[name].document(blocks), status)
