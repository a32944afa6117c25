"""`model.explain`: the questions that have a worked derivation."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field, replace

from sympy.logic.boolalg import Boolean

from exactmarkov.errors import InvalidModelError, NoClosedFormError, NotUniqueError, UndefinedError
from exactmarkov.model.parametric import Parametric
from exactmarkov.results.public import plain, published
from exactmarkov.solve.engine import solve
from exactmarkov.solve.misnomers import way_on
from exactmarkov.solve.question import Question, questions_of
from exactmarkov.syntax.reader import Reader
from exactmarkov.teach.explain.derivation import Derivation
from exactmarkov.teach.explain.page import Notation, Page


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

    _model: Parametric
    _stated: Boolean  # the condition that a published answer prints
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

    def _questions(self) -> dict[str, type[Question[object]]]:
        return {name: kind for name, kind in questions_of(self._model).items() if kind.title}

    def __dir__(self) -> list[str]:
        return list(self._questions())

    def __repr__(self) -> str:
        return "derivations of: " + ", ".join(dir(self))

    def __getattr__(self, name: str) -> Callable[..., Derivation]:
        if name.startswith("_") or (kind := self._questions().get(name)) is None:
            hint = "" if name.startswith("_") else way_on(name, dir(self))
            raise AttributeError(f"{name!r} is not a question that has a worked derivation{hint}")
        return lambda *placed, **named: self._worked(
            kind.read(self._model, *plain(placed), **plain(named))
        )

    def _worked(self, question: Question[object]) -> Derivation:
        """Write the reasons for the answer, or for there being none."""
        from exactmarkov.teach.explain.words import write  # on first use, for a quick start

        try:
            solution = solve(self._model, question)
            result, reasons = solution.value, list[object](solution.reasons())
        except (UndefinedError, NotUniqueError) as obstacle:
            result, reasons = None, list(obstacle.reasons())
            if not reasons:
                raise
        if not reasons:
            raise NoClosedFormError(f"there is no worked derivation of {question.what} here")
        page = Page(self._model, self._notation)
        page.reserve(question.region.symbols)
        for reason in reasons:
            write(reason, page)
        return Derivation(
            question.title, page.steps, published(result, question.region, self._stated)
        )
