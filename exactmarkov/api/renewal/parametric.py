"""What the checker, the explainer and the command still need of the models built on chains."""

from typing import Any

from exactmarkov.api.base import Model


class Interim(Model[Any]):
    """A model that is neither a chain nor a process."""


Parametric = Interim
