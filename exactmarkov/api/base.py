"""What every public model has: parameters, values for them, questions, derivations and checks."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, Generic, Self, TypeVar, cast

from sympy import S, Symbol
from sympy.logic.boolalg import Boolean

from exactmarkov.algebra.printing import text
from exactmarkov.algebra.regions.conditions import describe
from exactmarkov.algebra.regions.region import Region
from exactmarkov.algebra.unspecified import at_once
from exactmarkov.document.shown import Shown
from exactmarkov.errors import InvalidModelError
from exactmarkov.model import domain
from exactmarkov.model.description import Description
from exactmarkov.model.domain import Premises, Values
from exactmarkov.model.functions import refuse_as_constants
from exactmarkov.model.parametric import Family, Parametric
from exactmarkov.results.conditional import Renamable
from exactmarkov.results.formula import Formula
from exactmarkov.results.public import Reasoned, plain, published
from exactmarkov.solve.engine import ask
from exactmarkov.solve.misnomers import way_on
from exactmarkov.solve.question import Question
from exactmarkov.solve.widest import widest
from exactmarkov.syntax.reader import Reader
from exactmarkov.teach.explain.explainer import Explainer

if TYPE_CHECKING:
    from exactmarkov.teach.check.checker import Checker

D = TypeVar("D", bound=Parametric)
R = TypeVar("R")


class Model(Shown, Renamable, Generic[D]):
    """An immutable model, whose methods put questions about its description to the solvers."""

    _model: D
    _jumps_of: Description | None = None  # so that `check` can name a mix-up with the process

    def _answer(self, kind: type[Question[R]], *arguments: object) -> R:
        """Read the arguments of a question, and answer it."""
        own = self._under(arguments)
        question = kind.read(own._model, *map(plain, arguments))
        if (model := widest(own._model, question)) is not own._model:
            question = kind.read(model, *map(plain, arguments))
        answer = published(ask(model, question), question.region, own._stated)
        if isinstance(answer, Reasoned):
            answer = replace(answer, _again=partial(self._answer_anew, kind, arguments))
        return cast(R, answer)

    def _answer_anew(
        self,
        kind: type[Question[R]],
        arguments: tuple[object, ...],
        values: Mapping[Any, object] | None,
        /,
        **named: object,
    ) -> R:
        """Answer a question of the model with some values, which must not be in its arguments."""
        changed = self.subs(values, **named)
        gone = {*self._region.symbols} - {*changed._region.symbols}
        asked = kind.read(changed._model, *map(plain, arguments)).region.symbols
        if both := sorted(map(text, gone.intersection(asked))):
            raise InvalidModelError(
                f"{both[0]} is in the question too; give the model its value, and ask again"
            )
        return changed._answer(kind, *arguments)

    def _under(self, given: Iterable[object]) -> Self:
        """Assume the conditions of the formulas among some values."""
        reader = Reader(self._region.symbols)
        for value in given:
            if isinstance(value, Formula):
                reader.formula(value)
        if reader.provided is S.true:
            return self
        return self._substituted({}, domain.read_premises(reader, None, self._model.premises))

    @property
    def _region(self) -> Region:
        return self._model.domain

    @cached_property
    def _stated(self) -> Boolean:
        """The part of the domain that an answer prints: not what makes probabilities valid."""
        if self._model.family in Family.QUEUE | Family.NETWORK:  # their domain says they are stable
            return describe(self._region)
        return self._model.premises.assumption

    def _rebound(self, values: Values, signed: Collection[Symbol] = ()) -> Self:
        refuse_as_constants(domain.incoming(values), self._model.coordinates)
        premises = self._model.premises
        premises = premises._replace(signed=premises.signed.union(signed))
        return self._substituted(at_once(values), premises.after(values))

    def _substituted(self, values: Values, premises: Premises) -> Self:
        return self._of(cast(D, self._model.substituted(values, premises)))

    @classmethod
    def _of(cls, model: D) -> Self:
        public = object.__new__(cls)
        object.__setattr__(public, "_model", model)
        return public

    if not TYPE_CHECKING:  # so that a type checker still finds a wrong name

        def __getattr__(self, name: str) -> object:
            hint = "" if name.startswith("_") else way_on(name, dir(self))
            raise AttributeError(f"{type(self).__name__} has no attribute {name!r}{hint}")

    def __setattr__(self, name: str, value: object) -> None:
        raise AttributeError("a model is immutable; subs and assuming give new ones")

    @property
    def parameters(self) -> tuple[Symbol, ...]:
        """The symbols of the model, in order of name.

        Examples
        --------
        >>> MarkovProcess.birth_death("λ", "μ").parameters
        (lamda, mu)
        """
        return domain.parameters(self._model.domain)

    @property
    def domain(self) -> Boolean:
        """The condition on the parameters under which answers hold.

        A parameter N that must be a whole number is shown so by `Eq(Mod(N, 1), 0)`.

        Examples
        --------
        >>> MarkovChain({("S", "R"): "a"}).domain
        (a > 0) & (a < 1)
        """
        return domain.whole_domain(self._model.domain)

    def subs(self, values: Mapping[Any, object] | None = None, /, **named: object) -> Self:
        """Put values in the place of parameters; any that give a valid model will do, zero too.

        Examples
        --------
        >>> MarkovChain({("S", "R"): "a", ("R", "S"): "b"}).subs(a=0).stationary()
        π = (S: 1, R: 0)
        """
        letters = self._model.state_letters()
        changed = self._rebound(domain.read_values(self._region, values, named, letters))
        return changed._under([*(values or {}).values(), *named.values()])

    def assuming(self, condition: object) -> Self:
        """Narrow the domain, so that the cases which it rules out go from the answers.

        Examples
        --------
        >>> MarkovProcess.birth_death("λ", "μ").assuming("λ < μ").transition_rate()
        2λ, if λ < μ
        """
        premises = domain.narrower_premises(self._model.domain, condition, self._model.premises)
        return self._substituted({}, premises)

    @property
    def explain(self) -> Explainer:
        """Worked derivations: `model.explain.<question>(...)` takes the question's arguments.

        Examples
        --------
        >>> MarkovChain({("try", "pass"): "p"}).explain.mean_hitting_time("pass", "try").result
        1/p
        """
        return Explainer(self._model, self._stated)

    @property
    def check(self) -> Checker:
        """Verdicts on answers: `model.check.<question>(answer, ...)`, and `model.check.steps`.

        Examples
        --------
        >>> MarkovChain({("try", "pass"): "p"}).check.mean_hitting_time("1/p", "pass", "try")
        right
          It is equal to the exact answer.
        """
        from exactmarkov.teach.check.checker import Checker  # on first use, for a quick start

        return Checker(self._model, self._jumps_of, self._revealed)

    def _revealed(self, result: object, region: Region, condition: Boolean) -> object:
        if isinstance(result, Parametric):
            return DERIVED[result.family]._of(result)
        return published(result, region, self._stated & condition)


#: The public class of each sort of model that a question can give; `api.models` fills it.
DERIVED: dict[Family, type[Model[Any]]] = {}
