"""Documents as plain text, Markdown and LaTeX. A new format is one more entry in `FORMATS`."""

import re
import textwrap
from collections.abc import Callable, Iterable
from typing import NamedTuple

from exactmarkov.algebra.printing import escaped
from exactmarkov.document.blocks import Display, Heading, Paragraph, Part, mathematics
from exactmarkov.document.lines import aligned
from exactmarkov.document.shown import LATEX, TEXT, Style

_WIDTH = 88  # display: characters in a line of text


class Format(NamedTuple):
    """How each kind of block is written."""

    style: Style
    words: Callable[[str], str]
    inline: Callable[[str], str]
    heading: Callable[[str], str]
    display: Callable[[list[str]], str]
    is_latex: bool = False

    def block(self, block: Part) -> str:
        """Write one block."""
        if isinstance(block, Heading):
            return self.heading(self.words(block.title))
        if isinstance(block, Display):
            return self.display([mathematics(row, self.style) for row in block.rows])
        if isinstance(block, Paragraph):
            parts = (
                self.words(part)
                if isinstance(part, str)
                else self.inline(mathematics(part, self.style))
                for part in block.parts
            )
            return "".join(parts) if self.style.is_latex else _wrapped("".join(parts))
        return block.latex if self.is_latex else ""

    def document(self, blocks: Iterable[Part]) -> str:
        """Write a document. In LaTeX a display follows its sentence without a blank line."""
        written = ""
        for block in blocks:
            if text := self.block(block):
                close = isinstance(block, Display) and (self.is_latex or not self.style.is_latex)
                written += ("\n" if close else "\n\n") * bool(written) + text
        return written


def _wrapped(paragraph: str) -> str:
    lines = textwrap.wrap(paragraph, _WIDTH, break_long_words=False, break_on_hyphens=False)
    return "\n".join(lines).replace("\N{NO-BREAK SPACE}", " ")


def _markdown_words(words: str) -> str:
    return re.sub(r"([\\`*_\[\]<>$#&|~])", r"\\\1", words)


FORMATS = {
    "text": Format(
        TEXT,
        str,
        lambda formula: formula.replace(" ", "\N{NO-BREAK SPACE}"),
        lambda title: f"{title}\n{'-' * len(title)}",
        lambda rows: textwrap.indent("\n".join(rows), "    "),
    ),
    "markdown": Format(
        LATEX,
        _markdown_words,
        lambda formula: f"${formula}$",
        lambda title: f"## {title}",
        lambda rows: f"$$\n{aligned(rows, 'aligned')}\n$$",
    ),
    "latex": Format(
        LATEX,
        escaped,
        lambda formula: "$" + re.sub(r"\\text\{ (and|or) \}", r"\g<0> \\allowbreak", formula) + "$",
        lambda title: rf"\section*{{{title}}}",
        lambda rows: aligned(rows, "align*"),
        is_latex=True,
    ),
}
