"""The diagram that a user holds, and the formats that it is written in."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from os import PathLike
from pathlib import Path

from exactmarkov.errors import InvalidModelError, Remedy
from exactmarkov.model.description import Description
from exactmarkov.present import saving
from exactmarkov.present.diagram import dot, image, labels, tikz
from exactmarkov.present.diagram.figure import Edge, Figure, Vertex
from exactmarkov.present.diagram.layout import laid_out
from exactmarkov.present.diagram.outline import outline
from exactmarkov.results.numeric import MissingPackageError

TEXT_WIDTH = 12.0  # centimetres: that of LaTeX's article class


@dataclass(frozen=True, eq=False, repr=False)
class Diagram:
    """The transition graph of a model. It shows itself in Jupyter.

    Examples
    --------
    >>> MarkovChain({("S", "R"): 0.2, ("R", "S"): 0.4}).diagram()
    <Diagram of 2 states and 4 arrows; see tikz(), dot(), svg() and save(path)>
    """

    _nodes: Sequence[Vertex]
    _edges: Sequence[Edge]
    _cells: Sequence[tuple[int, int]] | None
    _width: float

    @cached_property
    def _figure(self) -> Figure:
        return laid_out(self._nodes, self._edges, self._cells, self._width)

    def tikz(self) -> str:
        r"""Return a tikzpicture. It needs amsmath and the libraries automata and arrows.meta.

        Examples
        --------
        >>> print(MarkovProcess({(0, 1): "λ"}).diagram().tikz())
        \begin{tikzpicture}...
          \path[->] (s0) edge node[above] {$\lambda$} (s1);
        \end{tikzpicture}
        """
        return tikz.tikz(self._figure, self._width)

    def dot(self) -> str:
        """Return the graph in Graphviz's DOT language.

        Examples
        --------
        >>> print(MarkovProcess({(0, 1): "λ"}).diagram().dot())
        digraph {
          rankdir=LR;
          s0 [label="0", shape=circle];
          s1 [label="1", shape=circle];
          s0 -> s1 [label="λ"];
        }
        """
        return dot.dot(self._nodes, self._edges)

    def svg(self) -> str:
        """Return an SVG image. It needs matplotlib.

        Examples
        --------
        >>> MarkovProcess({(0, 1): "λ"}).diagram().svg()
        '<svg ...</svg>'
        """
        source = image.image(self._figure, "svg").decode()
        return source[source.index("<svg") :].rstrip()

    def save(self, path: str | PathLike[str]) -> None:
        r"""Write a .tex file (for \input), or a .dot, .svg, .png or .pdf file.

        Examples
        --------
        >>> import tempfile
        >>> with tempfile.TemporaryDirectory() as folder:
        ...     MarkovProcess.birth_death("λ", "μ").diagram().save(f"{folder}/queue.pdf")
        """
        kind = Path(path).suffix.lower().removeprefix(".")
        sources = {
            "tex": lambda: f"% needs \\usepackage{{amsmath, tikz}} {tikz.LIBRARIES}\n{self.tikz()}",
            "dot": self.dot,
            "svg": self.svg,
        }
        if kind in sources:
            contents = f"{sources[kind]()}\n".encode()
        elif kind in ("png", "pdf"):
            contents = image.image(self._figure, kind)
        else:
            raise InvalidModelError(
                f"cannot tell the format of {path}; end it in .tex, .dot, .svg, .png or .pdf"
            )
        saving.save(path, contents)

    def __repr__(self) -> str:
        states = _counted(sum(node.shape != "gap" for node in self._nodes), "state")
        arrows = _counted(len(self._edges), "arrow")
        return f"<Diagram of {states} and {arrows}; see tikz(), dot(), svg() and save(path)>"

    def _repr_svg_(self) -> str | None:
        try:
            return self.svg()
        except MissingPackageError:
            return None


def _counted(count: int, noun: str) -> str:
    return f"1 {noun}" if count == 1 else f"{count} {noun}s"


def diagram(
    model: Description,
    embedded: bool = False,
    classes: bool = False,
    loops: bool = True,
    width: float = TEXT_WIDTH,
) -> Diagram:
    """Return the diagram of a description; the arguments are those of `model.diagram`."""
    if embedded and model.discrete:
        raise InvalidModelError(
            "only a process has an embedded chain; leave out ",
            Remedy("embedded=True", "--embedded"),
        )
    if not isinstance(width, int | float) or not width > 0:
        raise InvalidModelError(f"the width is a positive number of centimetres, not {width!r}")
    shown = outline(model)
    return Diagram(
        labels.nodes(shown, embedded, classes),
        labels.edges(shown, model.discrete, embedded, loops),
        shown.cells,
        width,
    )
