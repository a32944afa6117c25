"""Words for an invariant measure that is one formula in several coordinates."""

from sympy import Expr, S

from exactmarkov.algebra.substitution import substitute
from exactmarkov.document.equations import equal, times
from exactmarkov.solve.product_form.on_polytope import ClosedNetwork, DetailedBalance
from exactmarkov.teach.explain.page import Page, write


@write.register
def _detailed_balance(reason: DetailedBalance, page: Page) -> None:
    state, w = reason.model.coordinates, page.unused("wuv")
    here, rows = w.at(state, value=reason.weight), []
    for forth, target, back, there in reason.moves:
        value: Expr = substitute(reason.weight, dict(zip(state, target, strict=True)))
        sides = times(forth, here), times(back, w.at(target, value=value))
        rows.append(equal(*sides, condition=there))
    page.given = S.true
    page.say(
        "Try detailed balance: between two neighbouring states, the flows each way are equal.",
        show=rows,
    )
    page.say(
        "Multiplying the ratios along a path from the first state gives a formula that satisfies "
        "all these equations, so Kolmogorov's criterion holds:",
        show=[equal(here, reason.weight)],
    )
    page.say("Every state leads to the first, so a stationary law is this over its total.")


@write.register
def _closed_network(reason: ClosedNetwork, page: Page) -> None:
    here = page.unused("wuv").at(reason.model.coordinates, value=reason.weight)
    page.say(
        "The customers go round a closed network. By the theorem of Gordon and Newell, the "
        "stationary law is in proportion to a product with one factor for each node, which is",
        show=[equal(here, reason.weight)],
    )
