"""The findings on a model, as the sections of a document, or as JSON."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any

from sympy import S

from exactmarkov.algebra.printing import latex, latex_words, text
from exactmarkov.cli.findings import Classified, Findings, Quantity, StateClass
from exactmarkov.cli.records import record, states_writer
from exactmarkov.cli.subject import Subject
from exactmarkov.document.blocks import Display, Heading, Label, Paragraph, Part, say
from exactmarkov.document.equations import Math
from exactmarkov.errors import MarkovError, UndefinedError
from exactmarkov.results.distribution import Distribution

_MOST_CLASSES = 30  # display
_MOST_MEMBERS = 12  # display


def reason(error: MarkovError) -> Paragraph:
    """Make a sentence of an error."""
    message = error.for_command()
    return say(message[0].upper() + message[1:] + ("" if message[-1] in ".?" else "."))


def report(subject: Subject, found: Findings, evidence: bool = True) -> list[Part]:
    """Write the sections that follow the model; where a question has no answer, say why."""
    blocks: list[Part] = [subject.naming("Write ", ".")] if subject.names else []
    if isinstance(found.laws, UndefinedError) and isinstance(found.verdicts, list):
        absent = "there is no stationary distribution, by the classification below"
        found = found._replace(laws=UndefinedError(absent))
    sections: list[tuple[str, object, Callable[[Any], Iterable[Part]]]] = [
        ("Structure", found.classes, _structure),
        ("Steady state", found.laws, _steady_state),
        ("Classification", found.verdicts, _classification if evidence else _verdicts),
        ("Measures", found.measures or None, _measures),
    ]
    for title, answer, write in sections:
        if isinstance(answer, MarkovError):
            blocks += [Heading(title), reason(answer)]
        elif answer is not None:
            blocks += [Heading(title), *write(answer)]
    return blocks


def findings_record(subject: Subject, found: Findings) -> dict[str, object]:
    """Return the same answers as JSON values."""
    states = states_writer(subject.model)

    def of_class(each: StateClass | Classified) -> dict[str, object]:
        if isinstance(each, Classified):
            return {"states": states(each.members), **record(each.classification)}
        return {"states": states(each.members), "kind": each.kind, "period": each.period}

    classes, verdicts = (
        list(map(of_class, x)) if isinstance(x, list) else record(x)
        for x in (found.classes, found.verdicts)
    )
    return {
        "classes": classes,
        "stationary": record(found.laws),
        "classification": verdicts,
        "measures": {key: record(value) for key, _, value in found.measures},
    }


def _nature(each: StateClass) -> str:
    period = {None: "", 1: "aperiodic"}.get(each.period, f"with period {each.period}")
    return ", ".join(filter(None, [each.kind, period]))


def _class(members: object) -> list[object]:
    if isinstance(members, frozenset) and len(members) > _MOST_MEMBERS:
        return ["The class of ", Label(min(members, key=repr)), f" ({len(members):,} states)"]
    return ["The class ", Label(members)]


def _structure(classes: list[StateClass]) -> Iterator[Part]:
    if len(classes) == 1:
        nature = _nature(classes[0])
        yield say(f"Irreducible, {nature}." if nature else "Irreducible.")
        return
    yield say(f"Reducible, with {len(classes):,} communicating classes.")
    for each in classes[:_MOST_CLASSES]:
        yield say(*_class(each.members), f" is {_nature(each) or 'classified below'}.")
    if len(classes) > _MOST_CLASSES:
        yield say(f"The other {len(classes) - _MOST_CLASSES:,} are not listed.")


def _steady_state(laws: list[Distribution]) -> Iterator[Part]:
    if len(laws) > 1:
        yield say(
            "Each positive recurrent class has its own stationary distribution, "
            "and every mixture of these is stationary too."
        )
    yield Display(laws)


def _classification(verdicts: list[Classified]) -> Iterator[Part]:
    for members, classification in verdicts[:_MOST_CLASSES]:
        if members is not None:
            yield say(*_class(members), ":")
        yield Display([classification])
    if len(verdicts) > _MOST_CLASSES:
        yield say(f"The other {len(verdicts) - _MOST_CLASSES:,} classes are not listed.")


def _verdicts(verdicts: list[Classified]) -> Iterator[Part]:
    for members, classification in verdicts[:_MOST_CLASSES]:
        for case in classification.cases:
            when = [] if case.condition is S.true else [" if ", case.condition]
            opening = ["The model"] if members is None else _class(members)
            yield say(*opening, f" is {case.nature.headline()}", *when, ".")


def _measures(measures: list[Quantity]) -> Iterator[Part]:
    known = [(words, x) for _, words, x in measures if not isinstance(x, MarkovError)]
    yield Display([Math(f"{w} = {text(x)}", f"{latex_words(w)} = {latex(x)}") for w, x in known])
    for _, words, value in measures:
        if isinstance(value, MarkovError):
            yield say(f"The {words} is left out: {value.for_command()}.")
