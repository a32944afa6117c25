"""The model that a command speaks of, with the new names that its file gives."""

from collections.abc import Mapping
from contextlib import suppress
from typing import NamedTuple

import sympy as sp
from sympy import Expr, Symbol

from exactmarkov.algebra.printing import text
from exactmarkov.algebra.substitution import substitute
from exactmarkov.api.models import MarkovChain, MarkovProcess
from exactmarkov.api.queue import Queue
from exactmarkov.api.reading import AnyModel, public_model
from exactmarkov.document.blocks import Paragraph, say
from exactmarkov.errors import InvalidModelError, UndefinedError
from exactmarkov.io.contents import ModelFile
from exactmarkov.model.domain import read_values
from exactmarkov.results.formula import Formula
from exactmarkov.syntax.reader import Reader


def moving(model: AnyModel) -> MarkovChain | MarkovProcess | None:
    """Return a chain or a process itself, the process of an M/M queue, and otherwise None."""
    if isinstance(model, Queue):
        with suppress(UndefinedError):
            return model.process
    return model if isinstance(model, MarkovChain | MarkovProcess) else None


class Subject(NamedTuple):
    """A model as it was given, and the same model in terms of the new names."""

    title: str
    model: AnyModel
    names: Mapping[Symbol, Expr]
    renamed: AnyModel

    def naming(self, opening: str, closing: str) -> Paragraph:
        """Define the new names in a sentence."""
        equations = [sp.Eq(name, meaning, evaluate=False) for name, meaning in self.names.items()]
        parts = [part for equation in equations for part in (" and ", equation)]
        return say(opening, *parts[1:], closing)


def subject(file: ModelFile, settings: Mapping[str, str]) -> Subject:
    """Put values in a file's model, and bring in each new name that still has a parameter."""
    domain = file.model.domain
    values = read_values(domain, None, settings)
    model = public_model(file.model)
    model = model.subs(values) if values else model
    reader = Reader(domain.symbols)
    names: dict[Symbol, Expr] = {}
    used: dict[Symbol, Expr] = {}
    for name, given in (file.in_terms_of or {}).items():
        new, meaning = reader.formula(name), reader.formula(given).xreplace(names)
        if not new.is_Symbol or new in domain.symbols:
            raise InvalidModelError(f"in_terms_of: {name} is not a new name; choose another")
        if unknown := meaning.free_symbols - set(domain.symbols):
            raise InvalidModelError(f"in_terms_of: {min(map(text, unknown))} is not a parameter")
        names[new] = substitute(meaning, values)
        left = Formula(model._model.domain.reduce(names[new]), model._model.domain)
        if left.in_terms_of(used).expr.free_symbols - used.keys():
            used[new] = names[new]
    return Subject(file.title, model, names, model.in_terms_of(used))
