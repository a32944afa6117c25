"""`exactmarkov solve`: the model, its structure, steady state and classification."""

from argparse import Namespace

from exactmarkov.cli.findings import findings
from exactmarkov.cli.options import chosen
from exactmarkov.cli.output import add_format_option, as_json, chosen_format
from exactmarkov.cli.records import subject_record
from exactmarkov.cli.report import findings_record, report
from exactmarkov.document.blocks import Display, Heading
from exactmarkov.document.formats import FORMATS

SUMMARY = "print the structure, steady state and classification, and a queue's measures"
EXAMPLES = (
    "exactmarkov solve examples/mm1.toml",
    "exactmarkov solve examples/mm1.toml --set λ=2 --set mu=3 --format latex",
    'exactmarkov solve examples/mm1.toml --assume "λ < μ"',
    "exactmarkov solve - --format json < examples/weather.csv",
)

add_options = add_format_option


def run(options: Namespace) -> str:
    """Answer the standard questions."""
    name = chosen_format(options)
    subject = chosen(options)
    found = findings(subject.renamed)
    if name == "json":
        return as_json(subject_record(subject) | findings_record(subject, found))
    opening = Heading(subject.title or "Model"), Display([subject.model])
    return FORMATS[name].document([*opening, *report(subject, found)])
