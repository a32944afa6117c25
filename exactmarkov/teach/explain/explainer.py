"""`model.explain`: the questions that have a worked derivation."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field, replace
from typing import Any

from exactmarkov.errors import InvalidModelError, NotUniqueError, UndefinedError
from exactmarkov.model.description import Description
from exactmarkov.solve import general, questions
from exactmarkov.syntax.reader import Reader
from exactmarkov.teach.explain import derivation, longrun, passage
from exactmarkov.teach.explain.derivation import Derivation, Notation, Page


@dataclass(frozen=True, repr=False)
class Explainer:
    """Each method takes the arguments of the question with its name, and returns a `Derivation`.

    Call the explainer itself to set the notation: the letters for the matrix, the
    distribution and the general state.

    Examples
    --------
    >>> weather = MarkovChain({("S", "R"): 0.2, ("R", "S"): 0.4})
    >>> weather.explain(matrix="M", law="p").stationary().steps[0]
    The stationary distribution satisfies p·M = p. Written out,
        p_S = (4/5)·p_S + (2/5)·p_R
        p_R = (1/5)·p_S + (3/5)·p_R
    """

    _front: Any
    _model: Description
    _notation: Notation = field(default_factory=Notation)

    def __call__(
        self, matrix: str | None = None, law: str | None = None, index: str | None = None
    ) -> Explainer:
        """Return an explainer with other letters."""
        for name in (matrix, law, index):
            if (
                name is not None
                and name not in ("π", "pi")
                and not Reader().formula(name).is_Symbol
            ):
                raise InvalidModelError(f"{name!r} is not a letter")
        return replace(self, _notation=Notation(matrix, law, index))

    def __repr__(self) -> str:
        return "derivations of: " + ", ".join(
            name for name in dir(self) if not name.startswith("_")
        )

    def _worked(
        self,
        title: str,
        ask: Callable[[], Any],
        work: Callable[[Page, Any], None],
        *absent: type[Exception],
    ) -> Derivation:
        """Answer a question and write its steps; for the errors in `absent`, the steps say why."""
        try:
            result = ask()
        except absent:
            result = None
        page = Page(self._front, self._model, self._notation)
        page.reserve(self._model.domain.symbols)
        work(page, result)
        return Derivation(title, page.steps, result)

    def stationary(self) -> Derivation:
        """Solve the balance equations and normalise, or show why there is no steady state."""
        return self._worked(
            "The stationary distribution",
            self._front.stationary,
            lambda page, _: derivation.stationary(self._model, page),
            UndefinedError,
            NotUniqueError,
        )

    def classify(self, state: Hashable | None = None) -> Derivation:
        """Go through the classes, or the series and their tests."""
        return self._worked(
            "Classification",
            lambda: self._front.classify(state),
            lambda page, _: longrun.classify(page, state),
        )

    def period(self, state: Hashable | None = None) -> Derivation:
        """Find the lengths of the returns."""

        def work(page: Page, _: object) -> None:
            if self._model.discrete:
                derivation.period(self._model, page, state)
            else:
                page.say("A process can hold a state for any length of time, so its period is 1.")

        return self._worked("The period", lambda: self._front.period(state), work)

    def _at(
        self, title: str, ask: Callable[[], Any], at: object, start: object, end: list[Hashable]
    ) -> Derivation:
        def work(page: Page, _: object) -> None:
            time, region = self._model.time(at, self._model.domain)
            begin = None if start is None else self._model.start(start, region)
            places, region = self._model.places(end, region if begin is None else begin.region)
            page.reserve(region.symbols)
            derivation.at_time(
                self._model, page, time, begin, places[0] if places else None, region
            )

        return self._worked(title, ask, work)

    def distribution(self, at: object, start: object) -> Derivation:
        """Multiply step by step, or fit the eigenvalues' powers or exponentials."""
        return self._at(
            "The distribution in time", lambda: self._front.distribution(at, start), at, start, []
        )

    def probability(self, start: object, end: Hashable, at: object) -> Derivation:
        """Work out one transition probability."""
        return self._at(
            "A transition probability",
            lambda: self._front.probability(start, end, at),
            at,
            start,
            [end],
        )

    def transition_matrix(self, at: object = 1) -> Derivation:
        """Work out Pⁿ or e^{Qt}."""
        return self._at(
            "The transition matrix", lambda: self._front.transition_matrix(at), at, None, []
        )

    def hitting_probability(
        self, target: object, start: object = None, avoid: object = None
    ) -> Derivation:
        """Condition on the first step, and solve."""
        way = general.passage(self._model, target, start, avoid)
        return self._worked(
            "The hitting probability",
            lambda: questions.hitting_probability(self._model, way),
            lambda page, result: passage.hitting_probability(page, way, result),
        )

    def mean_hitting_time(
        self, target: object, start: object = None, conditional: bool = False, avoid: object = None
    ) -> Derivation:
        """Condition on the first step, and solve."""
        way = general.passage(self._model, target, start, avoid)
        return self._worked(
            "The mean hitting time",
            lambda: questions.mean_hitting_time(self._model, way, conditional),
            lambda page, result: passage.mean_hitting_time(page, way, conditional, result),
        )

    def mean_return_time(self, state: Hashable) -> Derivation:
        """Find the steady state, and use Kac's formula."""
        return self._worked(
            "The mean return time",
            lambda: self._front.mean_return_time(state),
            lambda page, result: longrun.mean_return_time(page, state, result),
        )

    def absorption_probabilities(self, start: object) -> Derivation:
        """Find the probability of hitting each closed class."""
        return self._worked(
            "Absorption probabilities",
            lambda: self._front.absorption_probabilities(start),
            lambda page, result: passage.absorption_probabilities(page, start, result),
        )

    def mean_absorption_time(self, start: object = None) -> Derivation:
        """Find the mean time to hit the closed classes."""
        return self._worked(
            "The mean time to absorption",
            lambda: self._front.mean_absorption_time(start),
            lambda page, result: passage.mean_absorption_time(page, start, result),
        )

    def transition_rate(self) -> Derivation:
        """Average the holding rate of a process."""
        if self._model.discrete:
            raise UndefinedError("a chain has no transition rate: it takes one step at a time")
        return self._worked(
            "The transition rate", self._front.transition_rate, longrun.transition_rate
        )
