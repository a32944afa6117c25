"""`exactmarkov notes`: a handout with the model, its diagram, classification and derivations."""

import shlex
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator

from exactmarkov.cli.draw import add_diagram_options, drawn
from exactmarkov.cli.explain import explained, worked
from exactmarkov.cli.findings import ABSORBING, Findings, findings
from exactmarkov.cli.handout import fitted, handout
from exactmarkov.cli.options import chosen
from exactmarkov.cli.output import fitting_format
from exactmarkov.cli.question import Call
from exactmarkov.cli.report import reason, report
from exactmarkov.cli.subject import Subject, moving
from exactmarkov.document.blocks import Heading, Part
from exactmarkov.document.shown import LATEX
from exactmarkov.errors import InvalidModelError, MarkovError, NoClosedFormError, TooLargeError
from exactmarkov.results.classification import TRANSIENT
from exactmarkov.solve.questions import hitting, longrun, structure

SUMMARY = "write a handout as a LaTeX document: model, diagram, classification, derivations"
EXAMPLES = (
    "exactmarkov notes examples/rattled.toml -o rattled.tex && pdflatex rattled.tex",
    'exactmarkov notes examples/ruin.toml --classes --explain "hitting_probability 4"',
)


def add_options(parser: ArgumentParser) -> None:
    """Add the choice of derivations, and the options of the picture."""
    parser.add_argument(
        "--explain",
        metavar='"QUESTION [ARG ...]"',
        action="append",
        default=[],
        help="work this question in place of the usual ones; may be repeated",
    )
    parser.add_argument("--format", choices=["latex"], help="a handout is always LaTeX")
    add_diagram_options(parser)


def _usual(subject: Subject, found: Findings) -> Iterator[Call]:
    """Choose the questions that a course would work for such a model."""
    classes = found.classes if isinstance(found.classes, list) else []
    transient = [each for each in classes if each.kind == TRANSIENT]
    if (process := moving(subject.model)) is None:
        yield explained(subject, [])
        return
    if not isinstance(process.states, tuple):
        yield Call(structure.Classify, process, {})
    if len(classes) == 1 and (classes[0].period or 1) > 1:
        yield Call(structure.Period, process, {})
    absorbed = any(each.kind == ABSORBING for each in classes)
    if isinstance(found.laws, list) and len(found.laws) == 1 and not absorbed:
        yield Call(longrun.Stationary, process, {})
    if transient and len(transient) < len(classes):
        if len(classes) - len(transient) > 1:
            yield Call(hitting.AbsorptionProbabilities, process, {"start": transient[0].first})
        yield Call(hitting.MeanAbsorptionTime, process, {})


def _words(question: str) -> list[str]:
    try:
        return shlex.split(question) or [""]
    except ValueError as error:
        raise InvalidModelError(f"cannot read --explain {question!r}: {error}") from None


def _picture(subject: Subject, options: Namespace) -> Part:
    try:
        return fitted(drawn(subject, options).tikz())
    except (TooLargeError, NoClosedFormError) as error:
        return reason(error)


def run(options: Namespace) -> str:
    """Write the handout. A usual question that cannot be worked is left out."""
    fitting_format(options.output, ["latex"])
    subject = chosen(options)
    questions = [explained(subject, _words(question)) for question in options.explain]
    found = findings(subject.renamed)
    table = subject.model.written(LATEX)
    blocks: list[Part] = [
        Heading("Model"),
        fitted(rf"\renewcommand{{\arraystretch}}{{1.4}}$\displaystyle {table}$"),
        _picture(subject, options),
        *report(subject, found, evidence=False),
    ]
    for question in questions or _usual(subject, found):
        try:
            derivation, steps = worked(subject, question)
        except MarkovError:
            if questions:
                raise
            continue
        title = derivation.title[0].lower() + derivation.title[1:]
        blocks += [Heading(f"Derivation: {title}"), *steps]
    return handout(subject.title or "A Markov model", blocks)
