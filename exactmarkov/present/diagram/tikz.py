"""A figure as a tikzpicture, written as a person would write it so that it can be edited."""

import math

from exactmarkov.present.diagram.figure import CORNER, Arrow, Caption, Figure, Vertex
from exactmarkov.present.diagram.routing import LOOP_REACH, LOOP_SPREAD

LIBRARIES = r"\usetikzlibrary{automata, arrows.meta, positioning}"
_LONGEST_BEND = 30  # centimetres; past 36, TikZ's `bend` fails with "Dimension too large"


def _point(point: complex) -> str:
    return f"({round(point.real, 2) + 0.0:g}, {round(point.imag, 2) + 0.0:g})"


def _side(label: Caption) -> str:
    upright = {1: "above", 0: "", -1: "below"}[int(label.side.imag)]
    level = {1: "right", 0: "", -1: "left"}[int(label.side.real)]
    return f"{upright} {level}".strip()


def _node(number: int, node: Vertex, fills: list[str]) -> str:
    options = {
        "circle": ["state"],
        "box": ["state", f"minimum width={node.size.real:g}cm"],
        "gap": ["circle", f"minimum size={node.size.real:g}cm"],
    }[node.shape]
    if node.fill:
        options.append(f"fill=class{fills.index(node.fill) + 1}")
    if node.bold:
        options.append("very thick")
    place = _point(node.centre)
    return rf"\node[{', '.join(options)}] (s{number}) at {place} {{${node.text.latex}$}};"


def _arrow(arrow: Arrow) -> str:
    (source, target, text), angle = arrow.edge, arrow.angle
    if source == target:
        out, back = angle + LOOP_SPREAD, angle - LOOP_SPREAD
        shape = f"[loop, out={out}, in={back}, distance={LOOP_REACH:g}cm]"
    else:
        shape = f"[bend {'left' if angle > 0 else 'right'}={abs(angle)}]" if angle else ""
    where = _side(arrow.label) + (f", pos={arrow.position:g}" if arrow.position != 0.5 else "")
    label, curve = f"node[{where}] {{${text.latex}$}}", arrow.curve
    if angle and abs(curve.end - curve.start) > _LONGEST_BEND:
        controls = f"{_point(curve.leaving)} and {_point(curve.arriving)}"
        return rf"\draw[->] (s{source}) .. controls {controls} .. {label} (s{target});"
    return rf"\path[->] (s{source}) edge{shape} {label} (s{target});"


def tikz(figure: Figure, width: float) -> str:
    """Write a figure, shrunk if need be to a width in centimetres."""
    state = next(node for node in figure.nodes if node.shape != "gap")
    scale = math.floor(100 * figure.scale(width)) / 100 or 0.01
    box = f"rectangle, rounded corners={CORNER:g}cm, " if state.shape == "box" else ""
    options = [
        r">={Stealth[round]}, semithick, inner sep=2pt, font=\fontsize{10}{12}\selectfont",
        f"every state/.style={{{box}inner sep=1pt, minimum size={state.size.imag:g}cm}}",
    ]
    fills = list(dict.fromkeys(node.fill for node in figure.nodes if node.fill))
    bounds = [_point(scale * corner) for corner in figure.bounds.corners]
    lines = [
        *(rf"\definecolor{{class{n}}}{{HTML}}{{{fill}}}" for n, fill in enumerate(fills, 1)),
        rf"\useasboundingbox {bounds[0]} rectangle {bounds[1]};",
    ]
    body = [
        *(_node(number, node, fills) for number, node in enumerate(figure.nodes)),
        *(
            rf"\node[{_side(note)}] at {_point(note.point)} {{${note.text.latex}$}};"
            for note in figure.notes.values()
        ),
        *map(_arrow, figure.arrows),
    ]
    if scale < 1:  # unlike `scale`, this shrinks the lines and the arrow tips too
        opening = rf"\begin{{scope}}[transform canvas={{scale={scale:g}}}]"
        body = [opening, *(f"  {line}" for line in body), r"\end{scope}"]
    head = "\\begin{tikzpicture}[" + ",\n    ".join(options) + "]"
    return "\n".join([head, *(f"  {line}" for line in lines + body), r"\end{tikzpicture}"])
