"""Solving a few linear equations by substitution, as on a blackboard."""

from collections.abc import Callable, Sequence

from sympy import Expr, S

from exactmarkov.algebra.field import Field
from exactmarkov.algebra.regions.region import Region
from exactmarkov.algebra.spelling.textbook import Writer
from exactmarkov.document.equations import Equation, Math, equal, plus, scaled
from exactmarkov.linear.echelon import LinearForm, combined
from exactmarkov.model.states import Place
from exactmarkov.solve.relations import Relation
from exactmarkov.teach.explain.page import Page

BY_HAND = 6  # for display: the most unknowns that are solved for by hand


def substitute(
    page: Page, relations: Sequence[Relation], unknown: Callable[[Place], Math], region: Region
) -> dict[Place, dict[Place | None, Expr]]:
    """Solve each equation for its own unknown, write the steps, and return the solved forms.

    An unknown without an equation stays in the solution, as the free one of a balance does.
    """
    field, waiting = _forms(relations, region)
    write, factors = Writer(field, region), {r.place: r.factor for r in relations}
    solved: dict[Place, LinearForm] = {}
    changed: set[Place] = set()

    def row(place: Place) -> Equation:
        form = solved[place].items()
        terms = (write(c) if x is None else scaled(write(c), unknown(x)) for x, c in form)
        return equal(unknown(place), plus(terms))

    def put_into(form: LinearForm) -> LinearForm:
        parts = ((c, solved.get(x, {x: field(S.One)})) for x, c in form.items())
        return combined(parts, {None: field(S.Zero)})

    while waiting:  # the equation with the fewest other unknowns comes next
        place = min(
            waiting, key=lambda p: (len(waiting[p].keys() & waiting.keys() - {p}), len(waiting[p]))
        )
        form = waiting.pop(place)
        own = form.pop(place, field(S.Zero))
        solved[place] = {x: c / (1 - own) for x, c in form.items()}
        if place in changed or own or factors[place] != 1:
            lead = "Substituting into the" if place in changed else "The"
            page.say(f"{lead} equation for ", page.state(place), " gives", show=[row(place)])
        holding = {other: put_into(form) for other, form in waiting.items() if place in form}
        waiting |= holding
        changed.update(holding)
    back = [place for place in reversed(solved) if solved[place].keys() & solved]
    for place in back:
        solved[place] = put_into(solved[place])
    if back:
        page.say("Substituting back gives", show=list(map(row, back)))
    return {place: {x: write(c) for x, c in form.items()} for place, form in solved.items()}


def _forms(relations: Sequence[Relation], region: Region) -> tuple[Field, dict[Place, LinearForm]]:
    """Return a field of the coefficients, and each unknown as a linear form in it."""
    forms = {
        r.place: {
            x: region.reduce(c / r.factor) for c, x in [(r.constant, None), *r.terms] if c != 0
        }
        for r in relations
    }
    field = Field([c for form in forms.values() for c in form.values()], region)
    return field, {place: {x: field(c) for x, c in form.items()} for place, form in forms.items()}
