"""The steps by which verdicts, periods, stationary laws and transition rates are derived."""

from collections.abc import Hashable, Sequence
from typing import NamedTuple

from sympy import Expr, S, Set
from sympy.logic.boolalg import Boolean

from exactmarkov.algebra import names
from exactmarkov.document.blocks import Label
from exactmarkov.model.states import Place
from exactmarkov.results.classification import ClassificationCase
from exactmarkov.results.distribution import Distribution
from exactmarkov.results.indexed import Indexed
from exactmarkov.results.reasons import Reason
from exactmarkov.results.series import Series
from exactmarkov.series.sequence import Seq
from exactmarkov.solve.relations import Relation

#: The general state, or its level. A page writes it with a letter of its choice.
INDEX = names.dummy("j", "the general state of a reason")


class Verdicts(Reason):
    """The cases of a classification, each with its grounds and the states that it is about.

    These are a state, a class by its name, or None for the whole of an irreducible model.
    """

    cases: Sequence[tuple[ClassificationCase, Label | str | None]]


class HoldingTimes(Reason):
    """Σ π_j/ν_j, with the law π of the embedded chain if that is a formula on a line."""

    series: Series
    jumps: Indexed | None


class ListedClasses(Reason):
    """Some of `count` finite classes, each with a transition out of it if there is one."""

    count: int
    ways_out: Sequence[tuple[list[Place], list[Place] | None]]
    place: Place
    is_recurrent: bool  # of that place


class ContinuousTime(Reason):
    """A process has the period 1."""


class SelfLoop(Reason):
    """A return of length 1, at a known place or where the steps up and down leave room for it."""

    place: Place | None


class Parity(Reason):
    """Every step changes the parity of the state."""


class Cycles(Reason):
    """A period, with paths whose lengths have it as their gcd, and the cyclic classes, if known."""

    period: int
    paths: Sequence[list[Place]] = ()
    groups: Sequence[frozenset[Hashable]] = ()


class NoSteadyState(Reason):
    """No class is positive recurrent."""


class SeveralLaws(Reason):
    """The law of each positive recurrent class."""

    laws: Sequence[Distribution]


class ClassBalance(NamedTuple):
    """The law of a finite class, and the balance equations at its first places and its last.

    If `by_cuts`, each equation is that of the cut between a place and the next.
    """

    places: list[Place]
    law: Distribution
    relations: Sequence[Relation]
    by_cuts: bool


class ListedBalance(Reason):
    """The first few of `count` closed classes of a finite model, and the first one's period."""

    transient: Sequence[Place]
    count: int
    classes: Sequence[ClassBalance]
    period: int


class GeneralCase(Reason):
    """The case of the parameters for which the equations are written."""

    condition: Boolean


class OnlyClass(Reason):
    """The class of a reducible model that is positive recurrent, alone under a condition."""

    members: frozenset[Hashable] | Set
    condition: Boolean
    is_only_closed: bool


class Cuts(Reason):
    """Each edge of a class on a line, as the pair of weights up and down across it."""

    law: Distribution
    edges: Seq
    condition: Boolean


class Multiples(Reason):
    """The law on its class as multiples w_j of its first value, which sum to `total`.

    `irregular` says where a process explodes although the total is finite.
    """

    law: Distribution
    weights: Indexed
    total: Series
    irregular: Boolean


class LawOnALine(Reason):
    """A stationary law on a range of integers."""

    law: Distribution
    is_irreducible: bool


class Example(NamedTuple):
    """A defining equation at a state, or at each value of INDEX that meets a condition."""

    relation: Relation
    condition: Boolean = S.true
    case: Boolean = S.true  # of the parameters, which has been said beforehand


class BalanceExamples(Reason):
    """Some of the infinitely many balance equations."""

    law: Distribution
    examples: Sequence[Example]


class HighLevels(Reason):
    """The method that solves the balance equations of the high levels."""

    method: type


class Independence(Reason):
    """The law has product form."""


class LawInPhases(Reason):
    """A stationary law, with the states whose values show all of it."""

    law: Distribution
    states: Sequence[Hashable]
    on_naturals: bool = False


class MeanRate(Reason):
    """The transition rate, which is Σ p_j·ν_j = `steady` under the condition of the law p.

    `holding` is ν, as the pairs (p_j, ν_j) or as a formula in the state, where that can be shown.
    """

    rate: Expr
    law: Distribution
    steady: Expr
    holding: list[tuple[Expr, Expr]] | Indexed | None
    is_irreducible: bool


class RateWithoutLaw(Reason):
    """The transition rate of a model that has no stationary law, or several."""

    rate: Expr
    has_several: bool
