"""A whole LaTeX document around some blocks."""

import unicodedata
from collections.abc import Iterable

from exactmarkov.algebra.printing import escaped
from exactmarkov.document.blocks import Part, Verbatim
from exactmarkov.document.formats import FORMATS

_PREAMBLE = r"""\documentclass[11pt]{article}
\usepackage[T1]{fontenc}
\IfFileExists{lmodern.sty}{\usepackage{lmodern}}{}
\usepackage[a4paper,margin=25mm]{geometry}
\usepackage{amsmath,amssymb,graphicx,tikz}
\usetikzlibrary{automata,arrows.meta,positioning}
\allowdisplaybreaks
\setlength{\parindent}{0pt}
\setlength{\parskip}{0.5\baselineskip}
\setlength{\emergencystretch}{3em}
% Centres its argument, and shrinks it if it is wider than the text.
\newsavebox{\fittedbox}
\newcommand{\fitted}[1]{\sbox{\fittedbox}{#1}\begin{center}%
  \ifdim\wd\fittedbox>\linewidth\resizebox{\linewidth}{!}{\usebox{\fittedbox}}%
  \else\usebox{\fittedbox}\fi\end{center}}"""
_SIGNS = {
    **{"−": "-", "≥": r"\geq", "≤": r"\leq", "≠": r"\neq", "≈": r"\approx", "∞": r"\infty"},
    **{"√": r"\surd", "∏": r"\prod", "⋯": r"\cdots", "→": r"\to", "∈": r"\in", "∅": r"\emptyset"},
    **{raised: f"^{{{unicodedata.digit(raised)}}}" for raised in "⁰⁴⁵⁶⁷⁸⁹"},
    **{lowered: f"_{{{unicodedata.digit(lowered)}}}" for lowered in "₀₁₂₃₄₅₆₇₈₉"},
}
_LATIN_1 = 0xFF


def fitted(latex: str) -> Verbatim:
    """Centre a picture or a table, within the width of the text."""
    return Verbatim(f"\\fitted{{%\n{latex.strip()}}}")


def _declaration(character: str) -> str:
    """Teach pdflatex a character that it lacks: a sign as mathematics, and any other by number."""
    code = f"{ord(character):04X}"
    meaning = rf"\ensuremath{{{_SIGNS[character]}}}" if character in _SIGNS else f"[U+{code}]"
    return (
        rf"\ifcsname u8:\detokenize{{{character}}}\endcsname\else"
        rf"\DeclareUnicodeCharacter{{{code}}}{{{meaning}}}\fi"
    )


def handout(title: str, blocks: Iterable[Part]) -> str:
    """Write a document that compiles with pdflatex."""
    heading = rf"\begin{{center}}\LARGE {escaped(title)}\end{{center}}"
    body = f"{heading}\n\n{FORMATS['latex'].document(blocks)}"
    declarations = [_declaration(c) for c in sorted(set(body)) if ord(c) > _LATIN_1]
    return "\n".join([_PREAMBLE, *declarations, r"\begin{document}", body, r"\end{document}"])
