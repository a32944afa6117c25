"""The errors of the library, each named for the mathematical obstacle."""

from collections.abc import Callable, Hashable, Iterable
from typing import NamedTuple, Self


class Remedy(NamedTuple):
    """The part of a message that says what to do, in Python and on the command line."""

    in_python: str
    as_option: str


class MarkovError(Exception):
    """The root of every error that the library raises.

    Examples
    --------
    >>> issubclass(UndefinedError, MarkovError)
    True
    """

    def __init__(
        self,
        *message: str | Remedy,
        at: tuple[Hashable, ...] = (),
        reasons: Callable[[], Iterable[object]] = tuple,
    ) -> None:
        super().__init__(*message)
        #: The state whose row is at fault, or the two ends of the transition that is.
        self.at = at
        #: The argument that the thing asked for does not exist, if there is one to `explain`.
        self.reasons = reasons

    def __str__(self) -> str:
        return "".join(part.in_python if isinstance(part, Remedy) else part for part in self.args)

    def for_command(self) -> str:
        """Return the message for someone who runs the command, and writes no Python.

        Examples
        --------
        >>> from exactmarkov.errors import Remedy
        >>> MarkovError("try ", Remedy("columns=True", "--columns")).for_command()
        'try --columns'
        """
        if not any(isinstance(part, Remedy) for part in self.args):
            return str(self)
        return "".join(part.as_option if isinstance(part, Remedy) else part for part in self.args)

    def after(self, opening: str) -> Self:
        """Return this error, with some words in front of its message.

        Examples
        --------
        >>> print(MarkovError("no such state").after("line 3: "))
        line 3: no such state
        """
        self.args = (opening, *self.args)
        return self

    def __reduce__(self) -> tuple[object, ...]:
        return type(self), self.args  # the reasons are lazy, and so do not pickle


class InvalidModelError(MarkovError, ValueError):
    """The input is no model, or an argument does not fit the model.

    Examples
    --------
    >>> MarkovChain([[0.5, 0.5], [1]])
    Traceback (most recent call last):
    exactmarkov.errors.InvalidModelError: the matrix has 2 rows, but row 2 has 1 entries; ...
    """


class UnknownStateError(InvalidModelError, KeyError):
    """A label is not a state of the model. Mappings need it to be a `KeyError`."""


class RowSumError(InvalidModelError):
    """The entries of a row do not add up as they should."""


class UndefinedError(MarkovError):
    """The thing asked for does not exist.

    Examples
    --------
    >>> MarkovChain([[0, 1], [1, 0]]).limit(0)
    Traceback (most recent call last):
    exactmarkov.errors.UndefinedError: ...period 2...
    """


class NotUniqueError(MarkovError):
    """One thing was asked for and there are several.

    Examples
    --------
    >>> MarkovChain([[1, 0], [0, 1]]).stationary()
    Traceback (most recent call last):
    exactmarkov.errors.NotUniqueError: there are 2 positive recurrent classes, ...
    """


class ParameterDependentError(MarkovError):
    """One plain value was asked for, and it varies with the parameters.

    Examples
    --------
    >>> MarkovProcess.birth_death("λ", "μ").classify().recurrence
    Traceback (most recent call last):
    exactmarkov.errors.ParameterDependentError: ...positive recurrent if λ < μ...
    """


class UndecidedError(MarkovError):
    """The library can prove neither answer. It never guesses.

    Examples
    --------
    >>> MarkovProcess.birth_death("2 + sin(k)", 2).classify()
    Traceback (most recent call last):
    exactmarkov.errors.UndecidedError: ...sin...
    """


class NoClosedFormError(MarkovError):
    """The thing asked for exists, but the library has no method for it.

    Examples
    --------
    >>> MarkovProcess.birth_death(1, "min(k, 2)").probability(0, 0, "t")
    Traceback (most recent call last):
    exactmarkov.errors.NoClosedFormError: ...truncated...
    """


class TooLargeError(MarkovError):
    """The input is past a stated limit of size or nesting.

    Examples
    --------
    >>> MarkovProcess({(0, 1): "9^9^9"})
    Traceback (most recent call last):
    exactmarkov.errors.TooLargeError: ...
    """
