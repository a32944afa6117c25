"""What `exactmarkov solve` says of a model: its structure, steady state and classification."""

from collections.abc import Callable, Iterator

from exactmarkov.errors import MarkovError, NotUniqueError
from exactmarkov.front.models import MarkovChain, MarkovProcess
from exactmarkov.io.contents import ModelFile
from exactmarkov.queues.markovian import Queue
from exactmarkov.render.document import Block, Display, Heading, Label, say


def report(file: ModelFile) -> list[Block]:
    """Answer the standard questions; where one has no answer, say why."""
    model = file.model.process if isinstance(file.model, Queue) else file.model
    blocks: list[Block] = [Heading(file.title or "Model"), Display([file.model])]
    sections: dict[str, Callable[[], Iterator[Block]]] = {
        "Structure": lambda: _structure(model),
        "Steady state": lambda: _steady_state(file),
        "Classification": lambda: _classification(model),
    }
    for title, section in sections.items():
        blocks.append(Heading(title))
        try:
            blocks.extend(section())
        except MarkovError as error:
            blocks.append(say(str(error)[0].upper() + str(error)[1:] + "."))
    return blocks


def _structure(model: MarkovChain | MarkovProcess) -> Iterator[Block]:
    if model.is_irreducible() is True:
        period = f", with period {model.period()}" if isinstance(model, MarkovChain) else ""
        yield say(f"Irreducible{period}.")
        return
    for members in model.communicating_classes():
        yield say("Class ", Label(members), ".")


def _steady_state(file: ModelFile) -> Iterator[Block]:
    try:
        laws = [file.model.stationary()]
    except NotUniqueError:
        assert not isinstance(file.model, Queue)
        laws = file.model.stationary_distributions()
        yield say("Each positive recurrent class has its own stationary distribution.")
    for name, meaning in (file.in_terms_of or {}).items():
        yield say(f"With {name} = {meaning}:")
    yield Display([law.in_terms_of(file.in_terms_of) for law in laws])


def _classification(model: MarkovChain | MarkovProcess) -> Iterator[Block]:
    try:
        yield Display([model.classify()])
    except NotUniqueError:
        yield Display(
            [model.classify(next(iter(members))) for members in model.recurrent_classes()]
        )
