"""A derivation on another model, which differs only in the labels of its states."""

from dataclasses import replace

from exactmarkov.document.equations import letter
from exactmarkov.results.indexed import Indexed
from exactmarkov.solve.relabelled import Renumbered, Restated
from exactmarkov.teach.explain.page import Page, write


@write.register
def _restated(reason: Restated, page: Page) -> None:
    other = replace(page, subject=reason.model)  # it shares the list of steps
    for step in reason.reasons:
        write(step, other)


@write.register
def _renumbered(reason: Renumbered, page: Page) -> None:
    page.say(
        "Number the states by ",
        reason.level,
        f". That gives a birth–death {page.kind}, in which a state goes by its number.",
    )
    _restated(reason, page)
    if (result := reason.result) is None:
        return
    rows: list[object] = [result]
    if isinstance(result.entries, Indexed) and len(page.model.coordinates) == 1:
        j = page.index()
        name = page.law if result.name == page.model.law_name else letter(result.name)
        rows = [*page.cases(name.at(j), result.entries.get(j), result.condition)]
    page.say("In the model's own states, that is", show=rows)
