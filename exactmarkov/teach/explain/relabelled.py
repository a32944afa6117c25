"""A derivation on another model, which differs only in the labels of its states."""

from dataclasses import replace

from exactmarkov.solve.relabelled import Restated
from exactmarkov.teach.explain.derivation import Page, write


@write.register
def _restated(reason: Restated, page: Page) -> None:
    if reason.level is not None:
        page.say(
            "Number the states by ",
            reason.level,
            f". That gives a birth–death {page.kind}; from here on, a state goes by its number.",
        )
    other = replace(page, subject=reason.model)  # it shares the list of steps
    for step in reason.reasons:
        write(step, other)
