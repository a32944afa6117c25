"""A few linear equations in named unknowns, over any field, with more equations than unknowns."""

from collections.abc import Hashable, Iterable, Mapping

from exactmarkov.algebra.field import Element

#: A coefficient for each unknown, and under None the constant term.
LinearForm = dict[Hashable, Element]


class NoSolutionError(ArithmeticError):
    """The equations contradict one another, or leave an unknown free."""


def combined(
    terms: Iterable[tuple[Element, LinearForm]], start: LinearForm | None = None
) -> LinearForm:
    """Return start + Σ factor·form."""
    total = dict(start or {})
    for factor, form in terms:
        for unknown, entry in form.items():
            product = factor * entry
            total[unknown] = total[unknown] + product if unknown in total else product
    return {unknown: entry for unknown, entry in total.items() if entry}


def value_of(form: LinearForm, values: Mapping[Hashable, Element], zero: Element) -> Element:
    """Return a form at given values of its unknowns."""
    return sum((c if u is None else c * values[u] for u, c in form.items()), zero)


def solved(
    equations: Iterable[LinearForm], unknowns: Iterable[Hashable], zero: Element
) -> dict[Hashable, Element]:
    """Return the one solution of form = 0 for all the forms.

    Examples
    --------
    >>> from fractions import Fraction as F
    >>> solved([{"x": F(2), None: F(-1)}, {"x": F(4), None: F(-2)}], ["x"], F(0))
    {'x': Fraction(1, 2)}
    """
    waiting = [combined([], form) for form in equations]
    eliminated: dict[Hashable, LinearForm] = {}
    while waiting := list(filter(None, waiting)):
        unknown, form = _next_pivot(waiting)
        eliminated[unknown] = value = combined([(-(form.pop(unknown) ** -1), form)])
        waiting = [combined([(f.pop(unknown), value)], f) if unknown in f else f for f in waiting]
    if set(unknowns) - eliminated.keys():
        raise NoSolutionError
    values: dict[Hashable, Element] = {}
    for unknown, value in reversed(eliminated.items()):
        values[unknown] = value_of(value, values, zero)
    return values


def _next_pivot(waiting: list[LinearForm]) -> tuple[Hashable, LinearForm]:
    """Take out the shortest equation, with its unknown that the fewest others hold (Markowitz)."""
    waiting.remove(form := min(waiting, key=lambda form: len(form) - (None in form)))
    if not (unknowns := [unknown for unknown in form if unknown is not None]):
        raise NoSolutionError
    return min(unknowns, key=lambda unknown: sum(unknown in other for other in waiting)), form
