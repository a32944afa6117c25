"""Diagrams and plots of a model."""

from exactmarkov.front.base import Base
from exactmarkov.render.diagram import TEXT_WIDTH, Diagram, diagram


class Drawing(Base):
    """Diagrams and plots."""

    def diagram(
        self,
        *,
        embedded: bool = False,
        classes: bool = False,
        loops: bool = True,
        width: float = TEXT_WIDTH,
    ) -> Diagram:
        """Return the transition graph, to be written as TikZ, DOT, SVG, PNG or PDF.

        Parameters
        ----------
        embedded
            Draw a process as its embedded chain, with the holding rate ν above each state.
        classes
            Shade each communicating class, and give the closed ones a thick outline.
        loops
            Whether to draw self-loops.
        width
            The width of the text, in centimetres, that the TikZ picture must fit.

        Raises
        ------
        TooLargeError
            If there are more than 64 states or 240 transitions to draw.

        Examples
        --------
        >>> "ν = λ + μ" in MarkovProcess.birth_death("λ", "μ").diagram(embedded=True).dot()
        True
        """
        return diagram(self._model, embedded, classes, loops, width)
