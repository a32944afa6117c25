"""Building a model, and the models derived from it, for both kinds of time."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Mapping
from typing import Any, ClassVar, Self

import sympy as sp

from exactmarkov.api.base import Model
from exactmarkov.api.summary import summary
from exactmarkov.document.shown import Style
from exactmarkov.errors import InvalidModelError
from exactmarkov.io.contents import Hints, listed
from exactmarkov.model.birth_death import read_birth_death
from exactmarkov.model.description import Description
from exactmarkov.model.events import is_steady
from exactmarkov.model.finite import NO_ANNOTATIONS, Annotations, Finite
from exactmarkov.model.from_rules import from_rules
from exactmarkov.model.rules import read_rules
from exactmarkov.model.tables import from_table, read_flag
from exactmarkov.results.public import plain
from exactmarkov.solve.questions.derived import CanonicalForm, Censored, Lumped, Reversed, Truncated
from exactmarkov.solve.questions.longrun import Stationary
from exactmarkov.solve.questions.structure import TheMatrix


def _written(text: str, hints: Hints) -> Description:
    from exactmarkov.io.files import from_text  # on first use, for a quick start

    if not isinstance(model := from_text(text, hints).model, Description):
        raise InvalidModelError("this text is of another sort of model; open it with read")
    return model


class Markov(Model[Description]):
    """What chains and processes share: building one, and the models derived from it."""

    _discrete: ClassVar[bool]

    def __init__(
        self,
        matrix: Any,
        states: Iterable[Hashable] | None = None,
        *,
        columns: bool = False,
        normalize: bool = False,
        assume: object = None,
    ) -> None:
        columns, normalize = read_flag(columns, "columns"), read_flag(normalize, "normalize")
        if isinstance(matrix, str):
            kind = "chain" if self._discrete else "process"
            hints = Hints(kind, listed(assume), columns, normalize, states=states)
            model = _written(matrix, hints)
        else:
            model = from_table(matrix, states, columns, self._discrete, assume, normalize)
        object.__setattr__(self, "_model", model)

    @classmethod
    def birth_death(
        cls,
        up: object,
        down: object,
        capacity: object = sp.oo,
        state: object = None,
        *,
        assume: object = None,
    ) -> Self:
        """Build the model on 0, …, capacity that steps up and down by one.

        `up` and `down` are expressions in the state, or dicts with `...` for all other states.
        The state is whichever one of i, j, k and n occurs, unless `state` names it.

        Examples
        --------
        >>> MarkovProcess.birth_death(up="λ", down="min(k, 2)*μ").stationary().condition
        lamda < 2*mu
        """
        return cls._of(read_birth_death(up, down, capacity, state, cls._discrete, assume))

    @classmethod
    def from_rules(
        cls,
        rules: Mapping[str, object],
        where: object = None,
        start: object = None,
        *,
        assume: object = None,
    ) -> Self:
        """Build a model from rules for its moves.

        `where` bounds the state (by default each coordinate is at least 0), and moves that leave
        it are dropped. `start` keeps only the states that can be reached from it.

        Examples
        --------
        >>> coupons = MarkovChain.from_rules({"k -> k + 1": "(4 - k)/4"}, where="k <= 4")
        >>> coupons.mean_hitting_time(4, 0)
        25/3
        """
        read, premises = read_rules(rules, where, assume)
        return cls._of(from_rules(read, start, cls._discrete, premises))

    @property
    def states(self) -> Any:
        """The states in order: a tuple, or a SymPy Range if they cannot be listed.

        Examples
        --------
        >>> MarkovChain({("S", "R"): 0.2, ("R", "S"): 0.4}).states
        ('S', 'R')
        """
        return self._model.labels

    @property
    def matrix(self) -> sp.ImmutableMatrix:
        """P or Q, of a finite model, with rows as "from".

        Examples
        --------
        >>> MarkovChain({("S", "R"): 0.2, ("R", "S"): 0.4}).matrix.tolist()
        [[4/5, 1/5], [2/5, 3/5]]
        """
        return self._answer(TheMatrix)

    @property
    def _annotations(self) -> Annotations:
        return self._model.annotations if isinstance(self._model, Finite) else NO_ANNOTATIONS

    @property
    def initial(self) -> Hashable:
        """The start of a PRISM model or of `patterns`, from which `ask` starts; else None.

        Examples
        --------
        >>> patterns("HT", ["HH"]).initial
        ''
        """
        if len(starts := self._annotations.starts) > 1:
            raise InvalidModelError(
                f"the model has several initial states: all {len(starts):,}; "
                "name a start, or leave it out for the answer from each"
            )
        return next(iter(starts), None)

    @property
    def labels(self) -> dict[str, frozenset[Hashable]]:
        """The sets of states that a PRISM model names, each of which serves as a target.

        Examples
        --------
        >>> MarkovChain([[1]]).labels
        {}
        """
        return dict(self._annotations.sets)

    @property
    def rewards(self) -> dict[str, dict[Hashable, sp.Expr]]:
        """The rewards that a PRISM model names. A move's counts at the state that it leaves.

        Examples
        --------
        >>> MarkovChain([[1]]).rewards
        {}
        """
        return {name: type(x)(x) for name, x in self._annotations.rewards.items()}

    def truncated(self, last: object) -> Self:
        """Keep the states up to `last`, and drop the moves beyond.

        Examples
        --------
        >>> MarkovProcess.birth_death(1, 2).truncated(2).stationary()
        p = (0: 4/7, 1: 2/7, 2: 1/7)
        """
        return self._of(self._answer(Truncated, last))

    def reversed(self) -> Self:
        """Return the model run backwards in its steady state.

        Examples
        --------
        >>> MarkovChain({(0, 1): 1, (1, 2): 1, (2, 0): 1}).reversed().probability(1, 0, 1)
        1
        """
        return self._of(self._answer(Reversed))

    def lumped(self, partition: Iterable[object]) -> Self:
        """Merge each part of a partition into one state, labelled by its frozenset.

        Examples
        --------
        >>> MarkovChain.random_walk([(0, 1), (1, 2)]).lumped([{0, 2}, {1}]).matrix.tolist()
        [[0, 1], [1, 0]]
        """
        return self._of(self._answer(Lumped, partition))

    def censored(self, states: object) -> Self:
        """Watch the model only while it is in some states.

        Examples
        --------
        >>> MarkovChain.random_walk([(0, 1), (1, 2)]).censored([0, 2]).matrix.tolist()
        [[1/2, 1/2], [1/2, 1/2]]
        """
        return self._of(self._answer(Censored, states))

    def canonical_form(self) -> Self:
        """Return the model with its transient states first, and then each closed class.

        Examples
        --------
        >>> MarkovChain({"won": {}, "playing": {"won": 0.1}}).canonical_form().states
        ('playing', 'won')
        """
        return self._of(self._answer(CanonicalForm))

    def _listed_start(self, start: object) -> object:
        """Return the law that "stationary" stands for, and any other start as it is."""
        return plain(self._answer(Stationary)) if is_steady(self._model, start) else start

    def written(self, style: Style) -> str:
        """Write the model and its domain."""
        return summary(self._model, style)
