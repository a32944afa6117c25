"""`model.check`: every question of a model, with an answer in front of its arguments."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from sympy import Expr, S

from exactmarkov.algebra import names
from exactmarkov.algebra.regions.region import Region
from exactmarkov.errors import InvalidModelError, NotUniqueError, UndecidedError, UndefinedError
from exactmarkov.model.description import Description
from exactmarkov.results.mapping import StateMap
from exactmarkov.teach.check.judge import judge
from exactmarkov.teach.check.question import Question, bound
from exactmarkov.teach.check.scope import Scope, domain_of, inner_model
from exactmarkov.teach.check.steps import check_steps, subscripted
from exactmarkov.teach.check.verdict import Verdict

_NO_QUESTIONS = frozenset(
    """assuming birth_death check diagram domain explain from_embedded from_rules nodes of
    parameters plot random_walk sample_path states subs written""".split()  # noqa: SIM905
)
_DERIVED = frozenset(
    "canonical_form censored embedded lumped process reversed sampled truncated uniformized".split()  # noqa: SIM905
)
_WHOLE = object()


def _is_greek(name: str) -> bool:
    return names.parts(name)[0] in names.LETTERS


@dataclass(frozen=True, repr=False)
class Checker:
    """Checks answers: `check.<question>(answer, ...)` takes the question's arguments after it.

    Each check returns a `Verdict`, and takes three more keywords:

    in_terms_of : dict
        Abbreviations that the answer uses. A Greek one may be a keyword itself, as `rho="λ/μ"`.
    entry : state
        The one state that the answer is for.
    part : str, tuple or list
        The part of the result that the answer is for: "mean", ("pmf", "n"), or a list of them.

    Parameters
    ----------
    _front
        Any object with questions as methods, and with `parameters` and `domain`.
    _model
        Its description, without which no defining equation is shown.
    _domain
        Its domain as a region, if there is no description.
    _process
        The process, if `_front` is an embedded chain.

    Examples
    --------
    >>> line = MarkovProcess.birth_death(up="λ", down="μ")
    >>> line.check.stationary("(1 - ρ)ρ^j", rho="λ/μ")
    right
      It is equal to the exact answer wherever that exists, which is for λ < μ.
    >>> bool(line.check.stationary("λ/(μ - λ)", part="mean"))
    True
    """

    _front: Any
    _model: Description | None = None
    _domain: Region | None = None
    _process: Any = None
    _definitions: Mapping[Any, object] = field(default_factory=dict)

    @cached_property
    def _scope(self) -> Scope:
        if self._model is not None:
            return Scope(self._model.domain, self._model)
        return Scope(self._domain or domain_of(self._front), locator=inner_model(self._front))

    def _questions(self) -> list[str]:
        public = (name for name in dir(type(self._front)) if not name.startswith("_"))
        return [name for name in public if name not in _NO_QUESTIONS]

    def __dir__(self) -> list[str]:
        return [*self._questions(), "in_terms_of", "steps"]

    def __repr__(self) -> str:
        return "checks of: " + ", ".join([*self._questions(), "steps"])

    def __getattr__(self, name: str) -> Callable[..., Verdict]:
        if name.startswith("_") or name not in self._questions():
            raise AttributeError(f"{name!r} is not a question whose answer can be checked")

        def check(
            answer: Any,
            *placed: Any,
            in_terms_of: Mapping[Any, object] | None = None,
            entry: Any = _WHOLE,
            part: Any = None,
            **named: Any,
        ) -> Verdict:
            greek = {
                key: named.pop(key) for key in list(named) if _is_greek(key) and key != "delta"
            }
            parts = [] if part is None else list(part) if isinstance(part, list) else [part]
            parts += [] if entry is _WHOLE else [("__getitem__", entry)]
            definitions = {**self._definitions, **(in_terms_of or {}), **greek}
            return judge(self._question(name, placed, named, parts), answer, definitions)

        check.__name__ = check.__qualname__ = name
        check.__doc__ = f"Check an answer to `{name}`; the other arguments are the question's."
        return check

    def _question(
        self, name: str, placed: tuple[Any, ...], named: Mapping[str, Any], parts: list[Any]
    ) -> Question:
        is_method = callable(getattr(type(self._front), name))
        arguments = bound(getattr(self._front, name) if is_method else lambda: None, placed, named)
        scope = replace(self._scope, decimals=set())
        question = Question(self._front, name, arguments, [], scope, self._process)
        if not parts or name not in _DERIVED:
            return replace(question, part=parts)
        derived = question.result()  # the part is a question of the derived model
        inner, *rest = parts[0] if isinstance(parts[0], tuple) else (parts[0],)
        checker = Checker(
            derived, derived._model, None, self._front if name == "embedded" else None
        )
        if inner not in checker._questions():
            raise InvalidModelError(f"{inner!r} is not a question of the {name} model")
        return checker._question(inner, tuple(rest), {}, parts[1:])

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
        lines: Sequence[Any] | str,
        unknowns: Mapping[Any, Any] | None = None,
        *,
        of: str | StateMap = "stationary",
        in_terms_of: Mapping[Any, object] | None = None,
        **named: Any,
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
        written = [x for x in lines.splitlines() if x.strip()] if isinstance(lines, str) else lines
        if not written:
            raise InvalidModelError("there are no lines to check")
        definitions = {**self._definitions, **(in_terms_of or {})}
        meanings = {**(unknowns or {}), **named}
        meanings |= subscripted(written, [*meanings, *definitions], self._scope)
        result: Any = None if isinstance(of, str) else of
        if result is None and not all(isinstance(x, Expr) for x in meanings.values()):
            if of not in self._questions():
                raise InvalidModelError(f"{of!r} is not a question")
            question = self._question(str(of), (), {}, [])
            try:
                result = question.result()
            except NotUniqueError as obstacle:  # the lines may hold for each of the solutions
                raise UndecidedError(f"the unknowns have no one value: {obstacle}") from None
            except UndefinedError as obstacle:
                reason = f"The unknowns have no one value: {obstacle}."
                return Verdict(False, [[reason]], question.result, None, {}, condition=S.false)
        if result is not None and not isinstance(result, StateMap):
            raise InvalidModelError("`of` must have a value for each state, as stationary() has")
        return check_steps(written, meanings, result, self._scope, definitions)
