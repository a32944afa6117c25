"""The solver for sizes, thresholds, targets and ranges that are symbols."""

from exactmarkov.model.countable import Countable
from exactmarkov.model.parametric import Parametric
from exactmarkov.solve.sized.axis import Axis
from exactmarkov.solve.sized.tails import TailModel
from exactmarkov.solve.solver import Solver


def axis_of(model: Parametric, has_sizes: bool = False) -> Axis | None:
    """Return the long coordinate of a model whose rules have sizes, or have none."""
    if not isinstance(model, Countable) or isinstance(model, TailModel):
        return None
    return Axis.of(model) if bool(model.rules.sizes) == has_sizes else None


ZONES = Solver("recurrences between breakpoints", axis_of)
#: The same methods, which a model with sizes is given before those for levels.
WITH_SIZES = Solver(ZONES.name, lambda model: axis_of(model, has_sizes=True), ZONES.methods)
