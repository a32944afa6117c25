"""A figure as SVG, PNG or PDF, drawn by matplotlib with no window and no LaTeX."""

import io
from typing import Any

from exactmarkov.present.diagram.figure import CORNER, Box, Curve, Figure, Text, Vertex
from exactmarkov.results.numeric import optional

_POINT = 2.54 / 72  # in centimetres
_ZOOM = 1.25  # a screen is read from further away than a page
_MARGIN = 0.3 + 0.3j
_HEAD = 0.2  # display: the length of an arrow's tip, in centimetres
_LINE = 0.8  # display: points
_MOST_PIXELS = 5_000  # display: along the longer side
_SETTINGS = {
    "font.family": ["STIXGeneral", "serif"],
    "mathtext.fontset": "cm",
    "pdf.fonttype": 42,
    "svg.fonttype": "none",
    "svg.hashsalt": "exactmarkov",
}
_UNDATED = {"svg": {"Date": None, "Creator": None}, "pdf": {"CreationDate": None}, "png": {}}


def _xy(point: complex) -> tuple[float, float]:
    return point.real, point.imag


class _Canvas:
    """Axes measured in centimetres."""

    def __init__(self, bounds: Box) -> None:
        self.patches = optional("matplotlib.patches")
        inches = bounds.size * _ZOOM / 2.54
        self.sheet = optional("matplotlib.figure").Figure(figsize=_xy(inches))
        self.axes = self.sheet.add_axes((0, 0, 1, 1))
        low, high = bounds.corners
        self.axes.set(xlim=(low.real, high.real), ylim=(low.imag, high.imag))
        self.axes.set_axis_off()

    def add(self, patch: Any) -> None:
        patch.set_clip_on(False)
        self.axes.add_artist(patch)

    def text(self, text: Text, centre: complex, side: complex = 0j) -> None:
        """Write words as text, and a formula as outlines, so that it needs no font to be seen."""
        shape = None if text.is_words else _outlines(text.latex)
        if shape is None:
            place = {"ha": "center", "va": "center_baseline", "parse_math": False}
            self.axes.text(*_xy(centre), text.plain, fontsize=11 * _ZOOM, **place)
            return
        ink = shape.get_extents()
        slack = max(0, text.size.real - ink.width * _POINT - 0.2) / 2
        move = optional("matplotlib.transforms").Affine2D()
        move.translate(-(ink.x0 + ink.x1) / 2, -(ink.y0 + ink.y1) / 2).scale(_POINT)
        move.translate(*_xy(centre - side.real * slack))
        self.add(self.patches.PathPatch(move.transform_path(shape), fc="black", lw=0, zorder=3))

    def node(self, node: Vertex) -> None:
        style = {"fc": f"#{node.fill or 'FFFFFF'}", "ec": "black", "lw": _LINE * (1 + node.bold)}
        if node.shape == "circle":
            self.add(self.patches.Circle(_xy(node.centre), node.size.real / 2, **style))
        elif node.shape == "box":
            corner, rounded = node.centre - node.size / 2, f"round,pad=0,rounding_size={CORNER}"
            self.add(self.patches.FancyBboxPatch(_xy(corner), *_xy(node.size), rounded, **style))
        self.text(node.text, node.centre)

    def arrow(self, curve: Curve) -> None:
        behind = next(p for p in curve.points(0.02)[::-1] if abs(p - curve.end) >= _HEAD)
        way = (curve.end - behind) / abs(curve.end - behind) * _HEAD
        path = optional("matplotlib.path").Path
        shaft = [*curve[:3], curve.end - 0.4 * way]
        line = path(list(map(_xy, shaft)), [path.MOVETO, *[path.CURVE4] * 3])
        self.add(self.patches.PathPatch(line, fill=False, ec="black", lw=_LINE))
        head = [_xy(curve.end - way * corner) for corner in (0, 1 + 0.36j, 0.72, 1 - 0.36j)]
        self.add(self.patches.Polygon(head, fc="black", lw=0))


def _outlines(latex: str) -> Any:
    """Typeset a formula, or return None if it is beyond matplotlib's part of LaTeX."""
    try:
        return optional("matplotlib.textpath").TextPath((0, 0), f"${latex}$", size=10)
    except ValueError:
        return None


def image(figure: Figure, kind: str) -> bytes:
    """Return the contents of an "svg", "png" or "pdf" file."""
    matplotlib, contents = optional("matplotlib"), io.BytesIO()
    with optional("matplotlib.style").context("default"), matplotlib.rc_context(_SETTINGS):
        bounds = figure.bounds
        canvas = _Canvas(Box(bounds.centre, bounds.size + _MARGIN))
        for node in figure.nodes:
            canvas.node(node)
        for arrow in figure.arrows:
            canvas.arrow(arrow.curve)
        for label in (*(arrow.label for arrow in figure.arrows), *figure.notes.values()):
            canvas.text(label.text, label.box.centre, label.side)
        dpi = min(200, _MOST_PIXELS / max(canvas.sheet.get_size_inches()))
        canvas.sheet.savefig(contents, format=kind, dpi=dpi, metadata=_UNDATED[kind])
    return contents.getvalue()
