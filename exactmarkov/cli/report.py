"""The findings on a model, as the sections of a document."""

from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

from sympy import Expr, S

from exactmarkov.cli.findings import Findings, StateClass, Verdict, measure_name
from exactmarkov.cli.subject import Subject
from exactmarkov.cli.wording import reworded
from exactmarkov.document.blocks import Block, Display, Heading, Label, Paragraph, say
from exactmarkov.document.shown import Shown, Style
from exactmarkov.errors import MarkovError, UndefinedError
from exactmarkov.results.classification import Nature
from exactmarkov.results.distribution import Distribution

T = TypeVar("T")
_MOST_CLASSES = 30
_MOST_MEMBERS = 12


class _Measure(Shown):
    def __init__(self, name: str, value: Expr) -> None:
        self._name, self._value = name, value

    def written(self, style: Style) -> str:
        return f"{style.words(self._name)} = {style.formula(self._value)}"


def reason(error: MarkovError) -> Paragraph:
    """Make a sentence of an error."""
    message = reworded(error)
    return say(message[0].upper() + message[1:] + "." * (message[-1] not in ".?"))


def report(subject: Subject, found: Findings, evidence: bool = True) -> list[Block]:
    """Write the sections that follow the model; where a question has no answer, say why."""
    blocks: list[Block] = [subject.naming("Write ", ".")] if subject.names else []
    blocks += _section("Structure", found.classes, _structure)
    if isinstance(found.laws, UndefinedError) and isinstance(found.verdicts, list):
        absent = say("There is no stationary distribution, by the classification below.")
        blocks += [Heading("Steady state"), absent]
    else:
        blocks += _section("Steady state", found.laws, _steady_state)
    blocks += _section("Classification", found.verdicts, _classification if evidence else _verdicts)
    return blocks + (_section("Measures", found.measures, _measures) if found.measures else [])


def _section(
    title: str, answer: T | MarkovError | None, write: Callable[[T], Iterable[Block]]
) -> list[Block]:
    if answer is None:
        return []
    return [
        Heading(title),
        *([reason(answer)] if isinstance(answer, MarkovError) else write(answer)),
    ]


def _nature(each: StateClass) -> str:
    period = {None: "", 1: "aperiodic"}.get(each.period, f"with period {each.period}")
    return ", ".join(filter(None, [each.kind, period]))


def _class(members: object) -> list[object]:
    if isinstance(members, frozenset) and len(members) > _MOST_MEMBERS:
        return ["The class of ", Label(min(members, key=repr)), f" ({len(members):,} states)"]
    return ["The class ", Label(members)]


def _structure(classes: list[StateClass]) -> Iterator[Block]:
    if len(classes) == 1:
        nature = _nature(classes[0])
        yield say(f"Irreducible, {nature}." if nature else "Irreducible.")
        return
    yield say(f"Reducible, with {len(classes):,} communicating classes.")
    for each in classes[:_MOST_CLASSES]:
        yield say(*_class(each.members), f" is {_nature(each) or 'classified below'}.")
    if len(classes) > _MOST_CLASSES:
        yield say(f"The other {len(classes) - _MOST_CLASSES:,} are not listed.")


def _steady_state(laws: list[Distribution]) -> Iterator[Block]:
    if len(laws) > 1:
        yield say(
            "Each positive recurrent class has its own stationary distribution, "
            "and every mixture of these is stationary too."
        )
    yield Display(laws)


def _classification(verdicts: list[Verdict]) -> Iterator[Block]:
    for members, classification in verdicts[:_MOST_CLASSES]:
        if members is not None:
            yield say(*_class(members), ":")
        yield Display([classification])
    if len(verdicts) > _MOST_CLASSES:
        yield say(f"The other {len(verdicts) - _MOST_CLASSES:,} classes are not listed.")


def _verdicts(verdicts: list[Verdict]) -> Iterator[Block]:
    for members, classification in verdicts[:_MOST_CLASSES]:
        for case in classification.cases:
            nature = Nature(*(getattr(case, field) for field in Nature._fields))
            when = [] if case.condition is S.true else [" if ", case.condition]
            opening = ["The model"] if members is None else _class(members)
            yield say(*opening, f" is {nature.headline()}", *when, ".")


def _measures(measures: dict[str, Expr | MarkovError]) -> Iterator[Block]:
    known = {name: x for name, x in measures.items() if not isinstance(x, MarkovError)}
    yield Display([_Measure(measure_name(name), value) for name, value in known.items()])
    for name, value in measures.items():
        if isinstance(value, MarkovError):
            yield say(f"The {measure_name(name)} is left out: {reworded(value)}.")
