"""Checking an answer that was worked out by hand."""

from exactmarkov.api.base import Base
from exactmarkov.teach.check.checker import Checker


class Checking(Base):
    """Checking."""

    @property
    def check(self) -> Checker:
        """Verdicts on answers: `model.check.<question>(answer, ...)`, and `model.check.steps`.

        Examples
        --------
        >>> MarkovChain({("try", "pass"): "p"}).check.mean_hitting_time("1/p", "pass", "try")
        right
          It is equal to the exact answer.
        """
        return Checker(self, self._model, None, getattr(self, "_jumps_of", None))
