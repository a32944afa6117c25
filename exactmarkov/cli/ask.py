"""`exactmarkov ask`: the answer to one question."""

import inspect
import textwrap
from argparse import ArgumentParser, Namespace
from functools import partial

import sympy as sp

from exactmarkov.algebra.printing import latex_words
from exactmarkov.cli.findings import attempt
from exactmarkov.cli.options import chosen
from exactmarkov.cli.output import add_format_option, as_json, chosen_format
from exactmarkov.cli.question import Call, calls, read_call
from exactmarkov.cli.records import record, subject_record
from exactmarkov.document.blocks import Display, Label, Part
from exactmarkov.document.equations import Math
from exactmarkov.document.formats import FORMATS
from exactmarkov.document.shown import LATEX, TEXT, Shown
from exactmarkov.errors import MarkovError
from exactmarkov.io.contents import label
from exactmarkov.results.conditional import Conditional
from exactmarkov.results.formula import Formula
from exactmarkov.teach.check.parts import ResultPart

SUMMARY = "answer one question: a probability or a mean along the path, or a question by its name"
EXAMPLES = (
    'exactmarkov ask examples/weather.toml "P(X_1 = rainy | X_2 = sunny, X_0 = sunny)"',
    'exactmarkov ask examples/weather.toml "E[count(X_k = rainy for k < n)]" start=stationary',
    "exactmarkov ask examples/weather.toml mean_hitting_time rainy sunny",
    'exactmarkov ask examples/mm1.toml hitting_probability "k >= 3" 1 avoid=0',
    'exactmarkov ask examples/two_tellers.toml waiting_time --part "survival t"',
)


def add_options(parser: ArgumentParser) -> None:
    """Add the question and its arguments."""
    parser.add_argument(
        "question",
        metavar="QUESTION",
        help='a sentence such as "P_a(X_2 = b)", or a name: stationary, mean_hitting_time, ...',
    )
    parser.add_argument(
        "arguments",
        metavar="ARG",
        nargs="*",
        default=[],
        help="the start of a sentence, or the arguments of a named question, as for explain",
    )
    parser.add_argument("--part", help='give one part of the result: mean, "cdf t", ...')
    add_format_option(parser)


def _answer(call: Call, part: str | None) -> object:
    """Return the answer as the library's user gets it, with its condition."""
    member = getattr(call.model, call.kind.name)
    result = member(**call.arguments) if inspect.ismethod(member) else member
    if not part:
        return result
    name, *arguments = part.split(maxsplit=1)
    return ResultPart(name, tuple(map(label, arguments))).of(result)


def _rows(answer: object) -> list[object]:
    """Return the rows that show an answer."""
    if isinstance(answer, bool):
        return [Math(word, latex_words(word)) for word in ["yes" if answer else "no"]]
    if isinstance(answer, Formula):  # with its condition
        return [Math(answer._written(TEXT), answer._written(LATEX))]
    if isinstance(answer, dict):  # the eigenvalues
        return [x for value, count in answer.items() for x in [value] * count]
    if isinstance(answer, list):
        return [x if isinstance(x, Shown) else Label(x) for x in answer] or [
            Math("none", latex_words("none"))
        ]
    return [sp.Integer(answer) if isinstance(answer, int) else answer]


def run(options: Namespace) -> str:
    """Answer the question, and again in the file's new names if that reads differently."""
    subject = chosen(options)
    call = read_call([options.question, *options.arguments], calls(subject.model))
    answer = _answer(call, options.part)
    if (name := chosen_format(options)) == "json":
        fields = {"question": call.kind.name, "result": record(answer)}
        if isinstance(answer, Formula):
            fields["condition"] = record(answer.condition)
        return as_json(subject_record(subject) | fields)
    blocks: list[Part] = [Display(_rows(answer))]
    if subject.names and isinstance(answer, Conditional):
        renamed = attempt(partial(answer.in_terms_of, subject.names))
        if not isinstance(renamed, MarkovError) and repr(renamed) != repr(answer):
            blocks += [subject.naming("With ", ", this is"), Display([renamed])]
    return textwrap.dedent(FORMATS[name].document(blocks))
