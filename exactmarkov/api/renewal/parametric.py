"""What the checker, the explainer and the command still need of the models built on chains."""

from typing import Any

from exactmarkov.api.base import Model
from exactmarkov.model.parametric import Family
from exactmarkov.teach.check.checker import Checker


class Interim(Model[Any]):
    """A model that is neither a chain nor a process."""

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
