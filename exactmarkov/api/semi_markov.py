"""Semi-Markov processes: a chain's moves, with any law for the time between them."""

from __future__ import annotations

from collections.abc import Hashable
from typing import Any

from exactmarkov.algebra.spelling.piecewise import simplified
from exactmarkov.api.base import Model
from exactmarkov.api.models import MarkovChain, chain_description
from exactmarkov.document.shown import Style, some
from exactmarkov.model.domain import unusual
from exactmarkov.model.semi_markov import MarkovRenewal, read_semi_markov
from exactmarkov.present.diagram.result import Diagram
from exactmarkov.results.distribution import Distribution
from exactmarkov.results.formula import Scalar
from exactmarkov.results.mapping import StateMap
from exactmarkov.solve.questions import renewal
from exactmarkov.solve.questions.hitting import HittingProbability, MeanReturnTime
from exactmarkov.solve.questions.longrun import TransitionRate


class SemiMarkovProcess(Model[MarkovRenewal]):
    """A process that moves as `chain` does, after a holding time of any law.

    `holding` gives a mean or a `sympy.stats` variable for each state or each `(from, to)`, as a
    dict (with `...` for the rest) or a list; or it is a mean as an expression in the state. A
    self-transition counts as a transition.

    Examples
    --------
    >>> flip = MarkovChain({("up", "down"): 1, ("down", "up"): 1})
    >>> SemiMarkovProcess(flip, {"up": "a", "down": "b"}).stationary()
    p = (up: a/(a + b), down: b/(a + b))
    """

    def __init__(self, chain: MarkovChain, holding: object, *, assume: object = None) -> None:
        model = read_semi_markov(chain_description(chain), holding, assume)
        object.__setattr__(self, "_model", model)

    @property
    def chain(self) -> MarkovChain:
        """The embedded chain.

        Examples
        --------
        >>> SemiMarkovProcess(MarkovChain([[0, 1], [1, 0]]), [2, 3]).chain.period()
        2
        """
        return MarkovChain._of(self._model.chain)

    @property
    def states(self) -> Any:
        """The states of the chain.

        Examples
        --------
        >>> SemiMarkovProcess(MarkovChain([[0, 1], [1, 0]]), [2, 3]).states
        (0, 1)
        """
        return self.chain.states

    def mean_holding_time(self, state: Hashable) -> Scalar:
        """Return τ, the mean time from entering a state until the next transition.

        Examples
        --------
        >>> coin = MarkovChain([[0.5, 0.5], [1, 0]])
        >>> SemiMarkovProcess(coin, {(0, 0): 1, (0, 1): 3, 1: 5}).mean_holding_time(0)
        2
        """
        return self._answer(renewal.MeanHoldingTime, state)

    def stationary(self) -> Distribution:
        """Return the long-run share of time in each state.

        Examples
        --------
        >>> SemiMarkovProcess(MarkovChain([[0, 1], [1, 0]]), [1, 3]).stationary()
        p = (0: 1/4, 1: 3/4)
        """
        return self._answer(renewal.SharesOfTime)

    def mean_hitting_time(self, target: object, start: object = None) -> Scalar | StateMap:
        """Return the mean time to a target from the moment of entering `start`, or each state.

        Examples
        --------
        >>> SemiMarkovProcess(MarkovChain([[0.5, 0.5], [1, 0]]), [1, 3]).mean_hitting_time(1, 0)
        2
        """
        return self._answer(renewal.MeanTimeFromEntry, target, start)

    def hitting_probability(
        self, target: object, start: object = None, avoid: object = None
    ) -> Scalar | StateMap:
        """Return the probability of reaching a target, which is that of the embedded chain.

        Examples
        --------
        >>> fork = MarkovChain({(0, 1): 0.25, (0, 2): 0.75})
        >>> SemiMarkovProcess(fork, 1).hitting_probability(1, 0)
        1/4
        """
        return self._answer(HittingProbability, target, start, avoid)

    def mean_return_time(self, state: Hashable) -> Scalar:
        """Return the mean time from one transition into a state to the next.

        Examples
        --------
        >>> SemiMarkovProcess(MarkovChain([[0.5, 0.5], [1, 0]]), [1, 3]).mean_return_time(0)
        5/2
        """
        return self._answer(MeanReturnTime, state)

    def transition_rate(self) -> Scalar:
        """Return the number of transitions per unit time in the long run, 1/Σ π_j·τ_j.

        Examples
        --------
        >>> SemiMarkovProcess(MarkovChain([[0, 1], [1, 0]]), [1, 3]).transition_rate()
        1/2
        """
        return self._answer(TransitionRate)

    def diagram(self, **options: Any) -> Diagram:
        """Draw the embedded chain; the options are those of its `diagram`.

        Examples
        --------
        >>> SemiMarkovProcess(MarkovChain([[0, 1], [1, 0]]), [1, 3]).diagram().dot()[:7]
        'digraph'
        """
        return self.chain.diagram(**options)

    def written(self, style: Style) -> str:
        """Write the mean holding times, the domain and the embedded chain."""
        model, tau = self._model, style.pick("τ", r"\tau")
        if isinstance(model.means, dict):
            shown = [
                style.pick("…", r"\dots")
                if pair is None
                else f"{tau}({style.label(pair[0])}) = "
                + style.formula(simplified(pair[1], model.domain))
                for pair in some(list(model.means.items()), style)
            ]
        else:
            shown = [f"{tau} = {style.formula(model.means)}"]
        head = style.words("Semi-Markov process with mean holding times ") + ", ".join(shown)
        chain = style.words("on the ") + self.chain.written(style)
        return style.lines([head + style.provided(unusual(model.domain)), chain])
