"""The solver for sizes, thresholds, targets and ranges that are symbols."""

from exactmarkov.model.countable import Countable
from exactmarkov.model.parametric import Parametric
from exactmarkov.solve.sized.axis import Axis
from exactmarkov.solve.sized.tails import TailModel
from exactmarkov.solve.solver import Solver


def axis_of(model: Parametric) -> Axis | None:
    """Return the long coordinate of a model with rules."""
    if isinstance(model, Countable) and not isinstance(model, TailModel):
        return Axis.of(model)
    return None


ZONES = Solver("recurrences between breakpoints", axis_of)
#: The same methods, which a model with sizes is given before those for levels.
WITH_SIZES = Solver(
    ZONES.name,
    lambda model: axis_of(model) if isinstance(model, Countable) and model.rules.sizes else None,
    ZONES.methods,
)
