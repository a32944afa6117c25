"""The words for a formula that was fitted and then proved."""

from exactmarkov.document.equations import letter
from exactmarkov.solve.fitted.samples import Fit
from exactmarkov.teach.explain.page import Page, write


@write.register
def _fit(reason: Fit, page: Page) -> None:
    if reason.letter is None:
        equations, unknown = "balance", page.unused("wx")
        why = "The states are finitely many and all communicate, so only its multiples do."
    else:
        equations, unknown = "first-step", letter(reason.letter)
        why = "A path meets only finitely many states, and cannot go on for ever, so no other does."
    rules = reason.model.rules
    where = "for the first few sizes" if rules.sizes else "on the first few states"
    page.say(
        f"Solved exactly {where}, the {equations} equations suggest",
        show=page.cases(unknown.at(rules.label(rules.coordinates)), reason.formula),
    )
    page.say("This satisfies the equation of a general state identically. ", why)
