"""A base for the many small classes that are nothing but fields: questions and reasons."""

from dataclasses import dataclass, field
from threading import Lock
from typing import Self, dataclass_transform

_LOCK = Lock()
_FINISHED: set[type] = set()


@dataclass_transform(frozen_default=True, eq_default=False, field_specifiers=(field,))
class Frozen:
    """Each subclass is a frozen dataclass.

    It is made one when it is first built, since to make them all would slow the import by a third.
    """

    def __new__(cls, *fields: object, **named: object) -> Self:
        """Return an instance, to be filled in by the dataclass's `__init__`."""
        if cls not in _FINISHED:
            with _LOCK:
                for each in reversed(cls.__mro__):
                    if issubclass(each, Frozen) and each not in _FINISHED:
                        _FINISHED.add(dataclass(frozen=True, eq=False)(each))
        return super().__new__(cls)
