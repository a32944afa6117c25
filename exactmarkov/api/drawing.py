"""Diagrams and plots of a model."""

from typing import Any

from exactmarkov.api.markov import Markov
from exactmarkov.present.curves import curves
from exactmarkov.present.diagram import TEXT_WIDTH, Diagram, diagram
from exactmarkov.results.numeric import optional
from exactmarkov.results.plots import plot_curves


class Drawing(Markov):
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

    def plot(self, start: object, until: object, states: object = None, axes: Any = None) -> Any:
        """Plot the probabilities of the states against n or t, and return matplotlib's axes.

        `states` chooses the curves; by default they are the eight that rise highest. The values
        are floats, within 1e-9 of the exact ones (1e-4 if an infinite model spreads very far).

        Examples
        --------
        >>> axes = MarkovChain({("S", "R"): 0.5, ("R", "S"): 0.25}).plot("S", 2)
        >>> axes.lines[0].get_ydata().tolist()
        [1.0, 0.5, 0.375]
        """
        optional("matplotlib")  # installing it brings NumPy too
        times, by_state = curves(self._model, self._listed_start(start), until, states)
        return plot_curves(times, by_state, self._model.discrete, axes)
