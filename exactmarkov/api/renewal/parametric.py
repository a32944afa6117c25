"""What the checker, the explainer and the command still need of the models built on chains."""

from typing import Any

from exactmarkov.api.base import Model
from exactmarkov.api.models import MarkovProcess
from exactmarkov.model.parametric import Family
from exactmarkov.teach.check.checker import Checker
from exactmarkov.teach.explain.explainer import Explainer


class Interim(Model[Any]):
    """A model that is neither a chain nor a process."""

    @property
    def explain(self) -> Explainer:
        """Worked derivations: `model.explain.<question>(...)` takes the question's arguments.

        Examples
        --------
        >>> queue("M/D/1", arrival=1, service=2).explain.mean_waiting_time().result
        1/4
        """
        return Explainer(MarkovProcess._of(self._model.space)._plain, self._model)

    @property
    def check(self) -> Checker:
        """Checks of answers: `model.check.<question>(answer, ...)` returns a `Verdict`.

        Examples
        --------
        >>> bool(queue("M/M/1").check.mean_number("ρ/(1 - ρ)", rho="λ/μ"))
        True
        """
        if self._model.family in Family.QUEUE | Family.SEMI_MARKOV:
            self.__dict__["_space"] = self._model.space
        return Checker(self._plain, None, self._region)


Parametric = Interim
