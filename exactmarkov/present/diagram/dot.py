"""Nodes and edges in Graphviz's DOT language, which does its own layout."""

import re
from collections.abc import Sequence

from exactmarkov.present.diagram.figure import Edge, Text, Vertex

_SHAPES = {"circle": "circle", "box": "box", "gap": "plaintext"}
_ESCAPES = str.maketrans({"\\": "\\\\", '"': '\\"'})


def _quoted(text: Text) -> str:
    """Quote a label. Graphviz reads entities such as &lt; even here, and so those are escaped."""
    plain = re.sub(r"&(?=#?\w+;)", "&amp;", text.plain)
    return '"' + plain.translate(_ESCAPES) + '"'


def _node(number: int, node: Vertex) -> str:
    options = [f"label={_quoted(node.text)}", f"shape={_SHAPES[node.shape]}"]
    styles = ["rounded"] if node.shape == "box" else []
    if node.fill:
        options += [f'style="{",".join([*styles, "filled"])}"', f'fillcolor="#{node.fill}"']
    elif styles:
        options.append('style="rounded"')
    if node.bold:
        options.append("penwidth=2")
    if node.note:
        options.append(f"xlabel={_quoted(node.note)}")
    return f"s{number} [{', '.join(options)}];"


def dot(nodes: Sequence[Vertex], edges: Sequence[Edge]) -> str:
    """Write a directed graph that runs from left to right."""
    lines = [
        "rankdir=LR;",
        *(_node(number, node) for number, node in enumerate(nodes)),
        *(f"s{i} -> s{j} [label={_quoted(text)}];" for i, j, text in edges),
    ]
    return "\n".join(["digraph {", *(f"  {line}" for line in lines), "}"])
