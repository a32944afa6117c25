"""The refusals that several solvers give."""

from collections.abc import Sequence
from typing import TypeVar

from sympy import S

from exactmarkov.algebra.printing import text
from exactmarkov.algebra.regions.conditions import where
from exactmarkov.algebra.regions.region import Case, Region
from exactmarkov.errors import MarkovError, NoClosedFormError, UndefinedError

E = TypeVar("E", bound=MarkovError)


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


def where_it_holds(domain: Region, cases: Sequence[Case[E | None]]) -> E:
    """Return the error of the most general case that has one, with any condition that it needs."""
    failing = ((len(part.solved), n) for n, (part, error) in enumerate(cases) if error)
    error = cases[min(failing)[1]].value
    assert error is not None
    condition = where(domain, [Case(part, str(other) == str(error)) for part, other in cases])
    return error if condition is S.true else error.after(f"where {text(condition)}, ")
