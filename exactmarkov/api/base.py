"""What every public model has: parameters, values for them, questions, derivations and checks."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, Generic, Self, TypeVar, cast

from sympy import Symbol
from sympy.logic.boolalg import Boolean

from exactmarkov.document.shown import Shown
from exactmarkov.model import domain
from exactmarkov.model.domain import Premises, Values
from exactmarkov.model.functions import refuse_as_constants
from exactmarkov.model.parametric import Parametric
from exactmarkov.solve.engine import ask
from exactmarkov.solve.question import Question
from exactmarkov.teach.check.checker import Checker
from exactmarkov.teach.explain.explainer import Explainer

D = TypeVar("D", bound=Parametric)
R = TypeVar("R")


class Model(Shown, Generic[D]):
    """An immutable model, whose methods put questions about its description to the solvers."""

    _model: D

    def _answer(self, kind: type[Question[R]], *arguments: object) -> R:
        """Read the arguments of a question, and answer it."""
        return ask(self._model, kind.read(self._model, *arguments))

    def _substituted(self, values: Values, premises: Premises) -> Self:
        return self._of(cast(D, self._model.substituted(values, premises)))

    @classmethod
    def _of(cls, model: D) -> Self:
        public = object.__new__(cls)
        object.__setattr__(public, "_model", model)
        return public

    def __setattr__(self, name: str, value: object) -> None:
        raise AttributeError("a model is immutable; subs and assuming give new ones")

    @property
    def parameters(self) -> tuple[Symbol, ...]:
        """The symbols of the model, in order of name.

        Examples
        --------
        >>> MarkovProcess.birth_death("λ", "μ").parameters
        (lamda, mu)
        """
        return domain.parameters(self._model.domain)

    @property
    def domain(self) -> Boolean:
        """The condition on the parameters under which answers hold.

        A parameter N that must be a whole number is shown so by `Eq(Mod(N, 1), 0)`.

        Examples
        --------
        >>> MarkovChain({("S", "R"): "a"}).domain
        (a > 0) & (a < 1)
        """
        return domain.whole_domain(self._model.domain)

    def subs(self, values: Mapping[Any, object] | None = None, /, **named: object) -> Self:
        """Put values in the place of parameters; any that give a valid model will do, zero too.

        Examples
        --------
        >>> MarkovChain({("S", "R"): "a", ("R", "S"): "b"}).subs(a=0).stationary()
        π = (S: 1, R: 0)
        """
        model = self._model
        given = domain.read_values(model.domain, values, named, model.state_letters())
        refuse_as_constants(domain.incoming(given), model.coordinates)
        return self._substituted(given, model.premises.after(given))

    def assuming(self, condition: object) -> Self:
        """Narrow the domain, so that the cases which it rules out go from the answers.

        Examples
        --------
        >>> MarkovProcess.birth_death("λ", "μ").assuming("λ < μ").transition_rate()
        2*lamda
        """
        premises = domain.narrower_premises(self._model.domain, condition, self._model.premises)
        return self._substituted({}, premises)

    @property
    def explain(self) -> Explainer:
        """Worked derivations: `model.explain.<question>(...)` takes the question's arguments.

        Examples
        --------
        >>> MarkovChain({("try", "pass"): "p"}).explain.mean_hitting_time("pass", "try").result
        1/p
        """
        return Explainer(self, self._model)

    @property
    def check(self) -> Checker:
        """Verdicts on answers: `model.check.<question>(answer, ...)`, and `model.check.steps`.

        Examples
        --------
        >>> MarkovChain({("try", "pass"): "p"}).check.mean_hitting_time("1/p", "pass", "try")
        right
          It is equal to the exact answer.
        """
        return Checker(self, self._model.space, None, getattr(self, "_jumps_of", None))
