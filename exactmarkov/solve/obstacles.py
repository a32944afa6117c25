"""The refusals that several solvers give."""

from collections.abc import Hashable

from exactmarkov.algebra.printing import mentioned
from exactmarkov.errors import NoClosedFormError, UndefinedError


def no_method(what: str) -> NoClosedFormError:
    """Return the error for a question that this kind of model has no method for."""
    return NoClosedFormError(
        f"there is no method for {what} of this model, whose states cannot be listed; "
        "truncated(m), or subs with a number for its size, gives a finite model that has one"
    )


def oscillation(part: str, period: int) -> UndefinedError:
    """Return the refusal of `limit` on a periodic part of a chain."""
    return UndefinedError(
        f"the distribution oscillates and has no limit: {part} has period {period}. "
        "time_average(start) gives the long-run share of time"
    )


def no_embedded_law() -> UndefinedError:
    """Return the refusal of `holding_time_series` where there is no π."""
    return UndefinedError(
        "Σ π_j/ν_j needs a stationary law π, and the embedded chain is not positive recurrent; "
        "see classify()"
    )


def nothing_to_condition_on() -> UndefinedError:
    """Return the refusal of a conditional mean where the target has no chance."""
    return UndefinedError(
        "the target cannot be reached from this start, so there is nothing to condition on"
    )


def never_entered_again(state: Hashable) -> UndefinedError:
    """Return the error for the return time of a process's absorbing state."""
    return UndefinedError(
        f"state {mentioned(state)} is absorbing: it is never left, so it is never entered again"
    )
