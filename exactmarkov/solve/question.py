"""What a question is: frozen data, which the solvers, `explain`, `check` and the command share."""

from collections.abc import Mapping
from dataclasses import Field, field, replace
from functools import cache
from inspect import Parameter, Signature
from typing import Any, ClassVar, Generic, Self, TypeVar, dataclass_transform

from exactmarkov.algebra.regions.region import Region
from exactmarkov.frozen import Frozen
from exactmarkov.model.events import is_set
from exactmarkov.model.parametric import Family, Parametric
from exactmarkov.solve.arguments import REQUIRED, Argument, Kind
from exactmarkov.solve.equations import Equations

R = TypeVar("R", covariant=True)
_OF_STATES = (Kind.STATES, Kind.START, Kind.STATE, Kind.END, Kind.PATH)


def argument(kind: Kind, *, default: object = REQUIRED) -> Any:
    """Declare a field of a question as an argument of its public method."""
    metadata = {"kind": kind, "default": default}
    if default is REQUIRED:
        return field(metadata=metadata)
    if kind is Kind.STATES:
        return field(default_factory=list, metadata=metadata)
    return field(default=default, metadata=metadata)


@dataclass_transform(frozen_default=True, eq_default=False, field_specifiers=(argument, field))
class Question(Frozen, Generic[R]):
    """A question with its arguments, as the solvers know them, and the type of its result.

    A subclass gives the `name` of the public method that asks it, and the family that it is asked
    `of`; one without a name is asked only by solvers. Its fields are that method's arguments, in
    order. `what` is its subject, as in "there is no method for the period". One that has a
    worked derivation gives its `title`, which is then the default for `what`.
    """

    region: Region  # the model's domain, with the symbols of the arguments declared
    given: Mapping[str, object] = field(default_factory=dict, kw_only=True)  # as the user wrote it

    name: ClassVar[str]
    what: ClassVar[str]
    title: ClassVar[str]
    family: ClassVar[Family] = Family.MARKOV
    is_kept: ClassVar[bool] = False  # for speed, if it has no arguments and others build on it
    arguments: ClassVar[tuple[Argument, ...]] = ()

    def __init_subclass__(
        cls, what: str = "", name: str = "", of: Family | None = None, title: str = ""
    ) -> None:
        super().__init_subclass__()
        cls.name = name
        cls.what = what or title[:1].lower() + title[1:]
        cls.family = of or cls.family
        cls.title = title
        declared = ((name, x) for name, x in vars(cls).items() if isinstance(x, Field))
        cls.arguments += tuple(Argument(name, **x.metadata) for name, x in declared if x.metadata)
        if name:
            _PUBLIC.append(cls)

    @classmethod
    @cache
    def signature(cls) -> Signature:
        """Return the signature of the public method."""
        return Signature(
            [
                Parameter(
                    name,
                    Parameter.POSITIONAL_OR_KEYWORD,
                    default=Parameter.empty if default is REQUIRED else default,
                )
                for name, _, default in cls.arguments
            ]
        )

    @classmethod
    def read(cls, model: Parametric, /, *placed: object, **named: object) -> Self:
        """Read the arguments of the public method."""
        call = cls.signature().bind(*placed, **named)
        call.apply_defaults()
        values, region = {}, model.domain
        for each in sorted(cls.arguments, key=lambda each: each.kind):
            values[each.name], region = each.read(model, call.arguments[each.name], region)
        question = cls(region, given=call.arguments, **values)
        question.validate(model)
        return question

    def taken(self, kind: Kind) -> Any:
        """Return the first argument of a kind."""
        return vars(self)[self._name_of(kind)]

    def but(self, kind: Kind, value: Any) -> Self:
        """Return the question with another value for that argument."""
        return replace(self, **{self._name_of(kind): value})

    def _name_of(self, kind: Kind) -> str:
        return next(each.name for each in self.arguments if each.kind is kind)

    @property
    def needs_restating(self) -> bool:
        """Whether it must first be put as plainer questions, as one with a set for a state."""
        for name, kind, _ in self.arguments:
            if (given := vars(self)[name]) is None or kind not in _OF_STATES:
                continue
            if any(map(is_set, [given] if kind in (Kind.STATE, Kind.END) else given)):
                return True
        return False

    def validate(self, model: Parametric) -> None:
        """Refuse arguments that do not fit together."""

    def equations(self, model: Parametric) -> Equations | None:
        """Return the equations that define the answer, if it is the solution of some."""
        return None


_PUBLIC: list[type[Question[object]]] = []


def questions_of(model: Parametric) -> dict[str, type[Question[object]]]:
    """Return the questions that a model is asked, by name."""
    return {kind.name: kind for kind in _PUBLIC if model.family in kind.family}
