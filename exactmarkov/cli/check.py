"""`exactmarkov check`: whether an answer, or each line of a calculation, is right."""

import re
from argparse import ArgumentParser, Namespace
from typing import Any

from exactmarkov.algebra.printing import text
from exactmarkov.cli.findings import attempt
from exactmarkov.cli.options import chosen
from exactmarkov.cli.output import Outcome, add_format_option, as_json, chosen_format
from exactmarkov.cli.question import calls, read_call
from exactmarkov.cli.records import record, subject_record
from exactmarkov.cli.subject import Subject
from exactmarkov.document.blocks import Display, Part, say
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
    parser.add_argument(
        "--places", type=int, metavar="N", help="accept decimals rounded to N places or more"
    )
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


def _steps(subject: Subject, options: Namespace) -> Verdict:
    pairs = [re.split(r"\s*=\s*", given.strip(), maxsplit=1) for given in options.unknown]
    if not all(len(pair) == 2 and all(pair) for pair in pairs):
        raise InvalidModelError("--unknown takes a name and a state, as x=sunny")
    call = read_call(options.of.split(), calls(subject.model))
    of: Any = call.result() if call.arguments else call.kind.name
    lines = [options.answer, *options.arguments]
    return call.model.check.steps(lines, dict(pairs), of=of, in_terms_of=subject.names)


def _verdict(subject: Subject, options: Namespace) -> Verdict:
    if options.question == "steps":
        return _steps(subject, options)
    kind, model, arguments = read_call([options.question, *options.arguments], calls(subject.model))
    named = {**arguments, "in_terms_of": subject.names, "places": options.places}
    if options.part:
        named["part"] = tuple(options.part.split(maxsplit=1))
    if options.entry is not None:
        named["entry"] = options.entry
    return getattr(model.check, kind.name)(options.answer, **named)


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
    blocks: list[Part] = [say(verdict.headline), *(say(*x.parts) for x in verdict.sentences)]
    if isinstance(right, Shown):
        blocks += [say("The right answer is"), Display([right])]
    elif options.reveal and not isinstance(right, MarkovError):
        blocks.append(say(f"The right answer is {text(right)}."))
    return Outcome(FORMATS[name].document(blocks), status)
