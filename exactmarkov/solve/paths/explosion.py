"""After an explosion a process has no state, and its count of jumps has no finite value."""

from __future__ import annotations

from contextlib import suppress

from sympy import Expr

from exactmarkov.algebra.regions.region import Region
from exactmarkov.errors import InvalidModelError, NoClosedFormError, UndefinedError
from exactmarkov.model.description import Description
from exactmarkov.model.events import has_finitely_many, is_list
from exactmarkov.model.paths.times import Deadline, Delay
from exactmarkov.model.paths.variables import Quantity, Total, Value, parts_in, quantities
from exactmarkov.solve.engine import ask
from exactmarkov.solve.questions.structure import Classify


def refuse_past_explosion(model: Description, formula: Expr, region: Region) -> None:
    """Refuse a formula that needs the state at a fixed time, if the process may have none by then.

    To be in one of finitely many states is false after an explosion, and so may be asked.
    """
    is_timed = any(isinstance(part, Deadline | Delay) for part in parts_in(formula))
    if model.discrete or has_finitely_many(model) or not is_timed:
        return
    if any(map(_needs_a_state, quantities(formula))) and _explodes(model, region):
        raise UndefinedError(
            "the process is irregular, and has no state once it has exploded; at a fixed time, ask "
            "for finitely many states or for a first time, or see mean_explosion_time"
        )


def _needs_a_state(quantity: Quantity) -> bool:
    if isinstance(quantity, Value):
        return not is_list(quantity.what)
    return isinstance(quantity, Total) and quantity.per_jump


def _explodes(model: Description, region: Region) -> bool:
    """A model without a classification has answers only where finitely many states bear on them."""
    with suppress(NoClosedFormError, InvalidModelError):
        return region.decide(ask(model, Classify(model.domain)).where(irregular=True))
    return False
