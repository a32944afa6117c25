"""Worked derivations of a model's answers."""

from exactmarkov.api.base import Base
from exactmarkov.teach.explain.explainer import Explainer


class Teaching(Base):
    """Explaining."""

    @property
    def explain(self) -> Explainer:
        """Worked derivations: `model.explain.<question>(...)` takes the question's arguments.

        Examples
        --------
        >>> MarkovChain({("try", "pass"): "p"}).explain.mean_hitting_time("pass", "try").result
        1/p
        """
        return Explainer(self, self._model)
