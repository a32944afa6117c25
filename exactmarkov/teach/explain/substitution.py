"""Solving a few linear equations by substitution, as on a blackboard."""

from collections.abc import Callable, Sequence

from sympy import Expr, S

from exactmarkov.algebra.field import Element, Field
from exactmarkov.algebra.regions.region import Region
from exactmarkov.algebra.spelling.textbook import Writer
from exactmarkov.document.equations import Equation, Math, equal, plus, scaled
from exactmarkov.model.description import Place
from exactmarkov.solve.relations import Relation
from exactmarkov.teach.explain.derivation import Page

#: The most unknowns that are solved for by hand.
BY_HAND = 6
_Form = dict[Place | None, Element]  # a coefficient for each unknown, and under None the constant


def substitute(
    page: Page, relations: Sequence[Relation], unknown: Callable[[Place], Math], region: Region
) -> dict[Place, dict[Place | None, Expr]]:
    """Solve each equation for its own unknown, write the steps, and return the solved forms.

    An unknown without an equation stays in the solution, as the free one of a balance does.
    """
    numbers = [
        region.reduce(x)
        for r in relations
        for x in (r.factor, r.constant, *(c for c, _ in r.terms))
    ]
    field = Field(numbers, region)
    write, zero = Writer(field, region), field(S.Zero)

    def element(expr: Expr) -> Element:
        return field(region.reduce(expr))

    def row(place: Place, form: _Form) -> Equation:
        terms = [
            write(c) if other is None else scaled(write(c), unknown(other))
            for other, c in form.items()
            if c
        ]
        return equal(unknown(place), plus(terms))

    def put(form: _Form, solved: dict[Place, _Form]) -> _Form:
        result: _Form = {None: zero}
        for other, coefficient in form.items():
            for inner, c in solved.get(other, {other: zero + 1}).items():
                result[inner] = result.get(inner, zero) + coefficient * c
        return {other: c for other, c in result.items() if c}

    waiting = {
        r.place: {
            other: element(c) / element(r.factor)
            for c, other in [(r.constant, None), *r.terms]
            if c != 0
        }
        for r in relations
    }
    solved: dict[Place, _Form] = {}
    touched: set[Place] = set()
    while waiting:
        place = min(
            waiting, key=lambda p: (len(waiting[p].keys() & waiting.keys() - {p}), len(waiting[p]))
        )
        form = waiting.pop(place)
        own = form.pop(place, zero)
        solved[place] = {other: c / (1 - own) for other, c in form.items()}
        if place in touched:
            page.say(
                "Substituting into the equation for ",
                page.state(place),
                " gives",
                show=[row(place, solved[place])],
            )
        elif own or next(r.factor for r in relations if r.place == place) != 1:
            page.say(
                "The equation for ", page.state(place), " gives", show=[row(place, solved[place])]
            )
        for other in [other for other in waiting if place in waiting[other]]:
            waiting[other] = put(waiting[other], {place: solved[place]})
            touched.add(other)
    back = []
    for place in reversed(list(solved)):
        if solved[place].keys() & solved.keys():
            solved[place] = put(solved[place], solved)
            back.append(row(place, solved[place]))
    if back:
        page.say("Substituting back gives", show=back)
    return {place: {other: write(c) for other, c in form.items()} for place, form in solved.items()}
