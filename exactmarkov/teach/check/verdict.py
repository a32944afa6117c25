"""The outcome of a check."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import sympy as sp
from sympy import Expr, S, Symbol
from sympy.logic.boolalg import Boolean

from exactmarkov.algebra import names
from exactmarkov.algebra.field import cancel
from exactmarkov.algebra.unspecified import is_sequence, specimen
from exactmarkov.document.sentence import Sentence
from exactmarkov.document.shown import Shown, Style


class FailedEquation(NamedTuple):
    """A defining equation that fails, with its two sides at the counterexample."""

    name: str
    state: Hashable
    left: Expr
    right: Expr


def at_point(point: Mapping[Symbol, Expr]) -> list[object]:
    """Return the words and formulas of " at λ = 1, μ = 2"; nothing, if there are no symbols."""
    values = with_formulas(point)
    equations = (sp.Eq(s, values[s], evaluate=False) for s in sorted(point, key=names.order))
    parts = [x for equation in equations for x in (", ", equation)]
    return [" at ", *parts[1:]] if parts else []


def with_formulas(point: Mapping[Symbol, Expr]) -> dict[Symbol, Expr]:
    """Give each sequence at a point the formula that its number stands for."""
    return {s: _term(s, x) if is_sequence(s) else x for s, x in point.items()}


def _term(sequence: Symbol, number: Expr) -> Expr:
    """Return the formula that a number at a point stands for."""
    return cancel(specimen(number, Symbol(names.parts(sequence.name)[1])))


@dataclass(frozen=True, eq=False, repr=False)
class Verdict(Shown):
    """Whether an answer is right; it is truthy if so. It keeps the right answer back.

    Attributes
    ----------
    reason : str
        What was found, in words.
    sentences : list
        The same, one sentence at a time; the `parts` of each are its words and formulas.
    mistake : str or None
        The short name of a known mistake that gives this very answer.
    counterexample : dict or None
        For a wrong answer, values of the symbols at which it is wrong; empty if there are none.
    equation : FailedEquation or None
        The first defining equation that fails: its `name`, `state`, `left` and `right`.
    condition : Boolean
        The part of the domain on which the thing asked for exists.
    line : int or None
        The first false line of a calculation, counted from 1.

    Examples
    --------
    >>> verdict = MarkovChain({("S", "R"): 0.2, ("R", "S"): 0.4}).check.stationary([2, 1])
    >>> bool(verdict), verdict.mistake
    (False, 'not normalised')
    >>> verdict.reveal()
    π = (S: 2/3, R: 1/3)
    """

    right: bool
    sentences: Sequence[Sentence]
    _solve: Callable[[], Any]
    mistake: str | None = None
    counterexample: dict[Symbol, Expr] | None = None
    equation: FailedEquation | None = None
    condition: Boolean = S.true
    line: int | None = None

    def __bool__(self) -> bool:
        return self.right

    @property
    def reason(self) -> str:
        """What was found, in words.

        Examples
        --------
        >>> MarkovChain({("S", "R"): 0.2, ("R", "S"): 0.4}).check.stationary([2, 1]).reason
        'The proportions are right, but the constant in front of them is not. ...'
        """
        return " ".join(self.sentences)

    @property
    def headline(self) -> str:
        """The word "right" or "wrong", and the name of the mistake.

        Examples
        --------
        >>> MarkovChain({("S", "R"): 0.2, ("R", "S"): 0.4}).check.stationary([2, 1]).headline
        'wrong: not normalised'
        """
        return "right" if self.right else "wrong" + (f": {self.mistake}" if self.mistake else "")

    def reveal(self) -> Any:
        """Return the right answer, or raise the question's own error if there is none.

        Examples
        --------
        >>> MarkovChain({("try", "pass"): "p"}).check.mean_hitting_time("p", "pass", "try").reveal()
        1/p
        """
        return self._solve()

    def written(self, style: Style) -> str:
        """Write the verdict, and its grounds beneath it."""
        indent = style.pick("  ", r"\quad ")
        rows = [indent + sentence.written(style) for sentence in self.sentences]
        return style.lines([style.words(self.headline), *rows])
