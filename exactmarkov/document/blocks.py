"""A document as plain data: headings, paragraphs and displayed mathematics."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from exactmarkov.document.shown import Shown, Style


class Label(NamedTuple):
    """A state in running text."""

    state: Any


class Heading(NamedTuple):
    """The title of a section."""

    title: str


class Paragraph(NamedTuple):
    """Running text: strings are words, and anything else is inline mathematics."""

    parts: Sequence[Any]


class Display(NamedTuple):
    """Displayed mathematics, one formula or result to a row."""

    rows: Sequence[Any]


class Verbatim(NamedTuple):
    """Source that goes into a LaTeX document as it is, such as a picture; other formats omit it."""

    latex: str


Part = Heading | Paragraph | Display | Verbatim


def say(*parts: Any) -> Paragraph:
    """Make a paragraph."""
    return Paragraph(parts)


def mathematics(item: Any, style: Style) -> str:
    """Write a formula, a state or a result."""
    if isinstance(item, Shown):
        return item.written(style)
    return style.label(item.state) if isinstance(item, Label) else style.formula(item)
