"""A few linear equations in named unknowns, over any field, with more equations than unknowns."""

from collections.abc import Hashable, Iterable
from typing import Any

#: A coefficient for each unknown, and under None the constant term.
Form = dict[Any, Any]


class NoSolutionError(ArithmeticError):
    """The equations contradict one another, or leave an unknown free."""


def combined(terms: Iterable[tuple[Any, Form]]) -> Form:
    """Return Σ coefficient·form."""
    total: Form = {}
    for coefficient, form in terms:
        for unknown, entry in form.items():
            total[unknown] = (
                total[unknown] + coefficient * entry if unknown in total else coefficient * entry
            )
    return {unknown: entry for unknown, entry in total.items() if entry}


def solved(equations: Iterable[Form], unknowns: Iterable[Hashable], zero: Any) -> dict[Any, Any]:
    """Return the one solution of form = 0 for all the forms.

    Examples
    --------
    >>> from fractions import Fraction as F
    >>> solved([{"x": F(2), None: F(-1)}, {"x": F(4), None: F(-2)}], ["x"], F(0))
    {'x': Fraction(1, 2)}
    """
    waiting = [
        form for form in ({u: c for u, c in form.items() if c} for form in equations) if form
    ]
    pivots: list[tuple[Hashable, Form]] = []
    while waiting:
        form = waiting.pop(
            min(range(len(waiting)), key=lambda n: len(waiting[n]) - (None in waiting[n]))
        )
        if form.keys() == {None}:
            raise NoSolutionError
        unknown = min(
            (u for u in form if u is not None), key=lambda u: sum(u in other for other in waiting)
        )
        scale = -(form.pop(unknown) ** -1)
        value = {u: c * scale for u, c in form.items()}
        pivots.append((unknown, value))
        updated = (
            combined([(1, f), (f.pop(unknown), value)]) if unknown in f else f for f in waiting
        )
        waiting = [form for form in updated if form]
    values: dict[Any, Any] = {}
    if set(unknowns) - {unknown for unknown, _ in pivots}:
        raise NoSolutionError
    for unknown, value in reversed(pivots):
        values[unknown] = sum((c if u is None else c * values[u] for u, c in value.items()), zero)
    return values
