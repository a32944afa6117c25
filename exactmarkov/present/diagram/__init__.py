"""Transition diagrams.

A description gives an `outline` (the states and moves to show), `labels` writes it as nodes and
edges, `layout` makes a `figure` of those, and `tikz`, `dot` and `image` write it out. A new kind
of description registers with `outline.outline`, as `birth_death` does.
"""

from exactmarkov.present.diagram import birth_death, countable
from exactmarkov.present.diagram.result import TEXT_WIDTH, Diagram, diagram

__all__ = ["TEXT_WIDTH", "Diagram", "birth_death", "countable", "diagram"]
