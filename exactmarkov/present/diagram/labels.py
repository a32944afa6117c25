"""An outline as labelled nodes and edges, before they have places."""

import re
import unicodedata
from collections.abc import Hashable
from functools import cache

from sympy import Basic, Expr

from exactmarkov.algebra import printing
from exactmarkov.document.lines import width
from exactmarkov.present.diagram.figure import Edge, Text, Vertex
from exactmarkov.present.diagram.outline import Outline, Spot, plainest

_FILLS = ("CFE3F5", "FBDDB5", "CDEBD3", "F3D1E3", "FAF3B4", "DCD5F0", "C5ECEC", "E0E0E0")
_LETTER = 0.19  # the width of a digit, with a little to spare
_PADDING = 0.14 + 0.14j
_WIDEST_CIRCLE = 1.2  # display: centimetres; with a wider label, the states are boxes
_GROUP = r"\{((?:[^{}]|\{(?:[^{}]|\{[^{}]*\})*\})*)\}"
_FRACTION = re.compile(rf"\\frac{_GROUP}{_GROUP}")
_DOTS = Text("⋯", r"\cdots", 0.6 + 0.3j)


def _fraction_width(fraction: re.Match[str]) -> float:
    """Estimate a fraction in a line of text: its type is smaller, with no space around signs."""
    return 0.5 + 0.82 * max(width(re.sub("[-+]", "x", part)) for part in fraction.groups())


def _mathematics(plain: str, latex: str) -> Text:
    height = 0.48 if re.search(r"\\frac|\\binom|\\sum", latex) else 0.36
    height += 0.1 * ("^" in latex) + 0.5 * latex.count(r"\\") + 0.2 * (r"\\" in latex)
    fractions = sum(map(_fraction_width, _FRACTION.finditer(latex)))
    words = 2 * len(re.findall(r"\\(?:log|min|max|sin|cos)", latex))
    letters = width(_FRACTION.sub("", latex)) + fractions + words
    return Text(plain, latex, complex(_LETTER * letters, height) + _PADDING)


def _formula(value: Expr, name: tuple[str, str] = ("", "")) -> Text:
    latex = re.sub(r"\\(?:left|right)(?=[()])", "", written := printing.latex(value))
    tall = r"\frac" in written
    return _mathematics(name[0] + printing.text(value), name[1] + (written if tall else latex))


def _letter_width(letter: str) -> float:
    if letter in "MWmw%&@#<>" or unicodedata.east_asian_width(letter) in "WF":
        return 0.34
    return 0.12 if letter in "fijlt .,'()" else 0.27 if letter.isupper() else _LETTER


def _state(state: Hashable) -> Text:
    plain, latex = printing.label(state), printing.latex_label(state)
    if isinstance(state, int | Basic) and not isinstance(state, bool):
        return _mathematics(plain, latex)
    plain = "".join(c if c.isprintable() else " " for c in plain)
    size = complex(sum(map(_letter_width, plain)), 0.36) + _PADDING
    return Text(plain, latex, size, is_words=True)


def _holding_rate(spot: Spot) -> Text | None:
    if spot.state is ...:
        return None
    return _formula(plainest(spot.outflow, spot.region), ("ν = ", r"\nu = "))


def nodes(outline: Outline, embedded: bool, classes: bool) -> list[Vertex]:
    """Return the nodes: circles of one size if all the labels are short, and else boxes."""
    texts = [_DOTS if spot.state is ... else _state(spot.state) for spot in outline.spots]
    widest = max(text.size.real for text in texts)
    groups = list(dict.fromkeys(s.group for s in outline.spots if s.group is not None))
    found = []
    for spot, text in zip(outline.spots, texts, strict=True):
        if spot.state is ...:
            found.append(Vertex(text, "gap", 0.9 + 0.9j))
            continue
        if widest <= _WIDEST_CIRCLE:
            node = Vertex(text, "circle", max(0.9, round(widest + 0.15, 1)) * (1 + 1j))
        else:
            node = Vertex(text, "box", complex(max(1.2, round(text.size.real + 0.3, 1)), 0.8))
        if classes and spot.group is not None:
            fill = _FILLS[groups.index(spot.group) % len(_FILLS)]
            node = node._replace(fill=fill, bold=spot.closed)
        found.append(node._replace(note=_holding_rate(spot)) if embedded else node)
    return found


def edges(outline: Outline, discrete: bool, embedded: bool, loops: bool) -> list[Edge]:
    """Return the edges, with the probability that is left over as a self-loop."""
    plain = cache(plainest)
    found = [
        Edge(i, j, _formula(plain(weight.doit() / outflow, region) if embedded else weight))
        for i, j, weight, outflow, region in outline.moves
    ]
    for i, spot in enumerate(outline.spots):
        if loops and spot.state is not ... and (discrete or (embedded and spot.outflow == 0)):
            rest = plain(1 - spot.outflow, spot.region)
            found += [Edge(i, i, _formula(rest))] if rest != 0 else []
    return found
