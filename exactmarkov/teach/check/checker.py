"""`model.check`: every question of a model, with an answer in front of its arguments."""

from __future__ import annotations

import difflib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from numbers import Integral
from typing import Any

from sympy import Expr, S
from sympy.logic.boolalg import Boolean

from exactmarkov import limits
from exactmarkov.algebra import names
from exactmarkov.algebra.printing import mentioned
from exactmarkov.algebra.regions.region import Region
from exactmarkov.document.sentence import Sentence
from exactmarkov.errors import InvalidModelError, NotUniqueError, UndecidedError, UndefinedError
from exactmarkov.model.description import Description
from exactmarkov.model.parametric import Parametric
from exactmarkov.results.mapping import StateMap
from exactmarkov.results.public import plain
from exactmarkov.solve.arguments import REQUIRED
from exactmarkov.solve.misnomers import way_on
from exactmarkov.solve.question import questions_of
from exactmarkov.teach.check.asked import Asked
from exactmarkov.teach.check.judge import judge
from exactmarkov.teach.check.parts import ENTRY, ResultPart
from exactmarkov.teach.check.scope import Scope, ordinary
from exactmarkov.teach.check.steps import check_steps, subscripted
from exactmarkov.teach.check.verdict import Verdict

_WHOLE = object()
_KEYWORDS = ("in_terms_of", "entry", "part", "places")


def _abbreviations(named: dict[str, object], keywords: list[str]) -> dict[str, object]:
    """Take out the names that are none of some keywords, unless one is nearly so."""
    found = {key: named.pop(key) for key in list(named) if key not in keywords}
    for key in found:
        is_word = len(key) > 2 and names.parts(key)[0] not in names.LETTERS
        if is_word and (close := difflib.get_close_matches(key, keywords, 1)):
            raise InvalidModelError(
                f"{key} may be a new name, or be meant for {close[0]}; use in_terms_of for a name"
            )
    return found


@dataclass(frozen=True, repr=False)
class Checker:
    """Checks answers: `check.<question>(answer, ...)` takes the question's arguments after it.

    Each check returns a `Verdict`, and takes more keywords:

    in_terms_of : dict
        Abbreviations that the answer uses. Each may be a keyword itself, as `q="1 - p"`.
    places : int
        A decimal is right if it is the exact value, rounded to so many places or more.
    entry : state
        The one state that the answer is for.
    part : str, tuple or list
        The part of the result that the answer is for: "mean", ("pmf", "n"), or a list of them.

    Examples
    --------
    >>> line = MarkovProcess.birth_death(up="λ", down="μ")
    >>> line.check.stationary("(1 - ρ)ρ^j", rho="λ/μ")
    right
      It is equal to the exact answer wherever that exists, which is for λ < μ.
    >>> bool(line.check.stationary("λ/(μ - λ)", part="mean"))
    True
    """

    _model: Parametric
    _process: Description | None  # the process whose embedded chain the model is
    _published: Callable[[object, Region, Boolean], object]  # makes a result public
    _definitions: Mapping[Any, object] = field(default_factory=dict)

    def __dir__(self) -> list[str]:
        return [*questions_of(self._model), "in_terms_of", "steps"]

    def __repr__(self) -> str:
        return "checks of: " + ", ".join([*sorted(questions_of(self._model)), "steps"])

    def __getattr__(self, name: str) -> Callable[..., Verdict]:
        if name.startswith("_") or (kind := questions_of(self._model).get(name)) is None:
            hint = "" if name.startswith("_") else way_on(name, dir(self))
            raise AttributeError(f"{name!r} is not a question whose answer can be checked{hint}")

        def check(
            answer: object,
            *placed: object,
            in_terms_of: Mapping[Any, object] | None = None,
            entry: object = _WHOLE,
            part: object = None,
            places: int | None = None,
            **named: object,
        ) -> Verdict:
            definitions = {**self._definitions, **(in_terms_of or {})}
            definitions |= _abbreviations(named, [*kind.signature().parameters, *_KEYWORDS])
            if places is not None and not (
                isinstance(places, Integral) and 0 <= places <= limits.DIGITS and places is not True
            ):
                raise InvalidModelError(f"places is a number of decimals, not {mentioned(places)}")
            parts = [
                ResultPart.read(x) for x in plain(part if isinstance(part, list) else [part]) if x
            ]
            if entry is not _WHOLE:
                parts.append(ResultPart(ENTRY, (entry,)))
            question = kind.read(self._model, *plain(placed), **plain(named))
            asked = Asked(self._model, question, parts, self._process).descended()
            reveal = partial(self._revealed, asked)
            return judge(asked, plain(answer), definitions, reveal, places and int(places))

        check.__name__ = check.__qualname__ = name
        check.__doc__ = f"Check an answer to `{name}`; the other arguments are the question's."
        return check

    def _revealed(self, asked: Asked) -> object:
        result, scope = asked.solved()
        return self._published(result, scope.region, scope.existence)

    def in_terms_of(
        self, definitions: Mapping[Any, object] | None = None, /, **named: object
    ) -> Checker:
        """Return a checker that knows some abbreviations.

        Examples
        --------
        >>> check = MarkovProcess.birth_death("λ", "μ").check.in_terms_of(rho="λ/μ")
        >>> bool(check.stationary("1 - ρ", entry=0))
        True
        """
        return replace(self, _definitions={**self._definitions, **(definitions or {}), **named})

    def steps(
        self,
        lines: Sequence[object] | str,
        unknowns: Mapping[Any, Any] | None = None,
        *,
        of: str | StateMap = "stationary",
        in_terms_of: Mapping[Any, object] | None = None,
        **named: object,
    ) -> Verdict:
        """Find the first false line of a calculation.

        Parameters
        ----------
        lines
            Equations or inequalities, as text or in SymPy.
        unknowns
            What each unknown stands for (also by keyword): a state, for its value in `of`, or
            a SymPy expression. A name such as π_S or h2 stands for the state in its subscript.
        of
            A result by state, or the name of a question without arguments.
        in_terms_of
            Abbreviations, such as `{"rho": "λ/μ"}`.

        Examples
        --------
        >>> weather = MarkovChain({("S", "R"): 0.2, ("R", "S"): 0.4})
        >>> weather.check.steps(["0.8x + 0.4y = x", "2x = y", "3x = 1"], x="S", y="R")
        wrong
          Line 2, 2x = y, is false.
          The lines before it are true.
        """
        written = plain(lines)
        if isinstance(lines, str):
            written = [line for line in lines.splitlines() if line.strip()]
        if not written:
            raise InvalidModelError("there are no lines to check")
        definitions = {**self._definitions, **(in_terms_of or {})}
        scope = Scope(ordinary(self._model.domain, self._model), self._model.space)
        meanings = plain({**(unknowns or {}), **named})
        meanings |= subscripted(written, [*meanings, *definitions], scope)
        if isinstance(of, str) and all(isinstance(x, Expr) for x in meanings.values()):
            return check_steps(written, meanings, None, scope, definitions)
        result: object = plain(of)
        if isinstance(of, str):
            kind = questions_of(self._model).get(of)
            if kind is None or any(each.default is REQUIRED for each in kind.arguments):
                raise InvalidModelError(f"{of!r} is not a question without arguments")
            asked = Asked(self._model, kind.read(self._model))
            try:
                result = asked.solved()[0]
            except NotUniqueError as obstacle:  # the lines may hold for each of the solutions
                raise UndecidedError(f"the unknowns have no one value: {obstacle}") from None
            except UndefinedError as obstacle:
                reason = Sentence(f"The unknowns have no one value: {obstacle}.")
                return Verdict(False, [reason], asked.solved, None, {}, condition=S.false)
        if not isinstance(result, StateMap):
            raise InvalidModelError("`of` must have a value for each state, as stationary() has")
        return check_steps(written, meanings, result, scope, definitions)
