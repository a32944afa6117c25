"""The refusals that several solvers give."""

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
