"""Building a model, and the models derived from it, for both kinds of time."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Mapping
from typing import Any, ClassVar, Self

import sympy as sp
from sympy import Symbol
from sympy.logic.boolalg import Boolean

from exactmarkov.api.summary import summary
from exactmarkov.document.shown import Shown, Style
from exactmarkov.model import domain
from exactmarkov.model.birth_death import read_birth_death
from exactmarkov.model.description import Description
from exactmarkov.model.finite import Finite
from exactmarkov.model.from_rules import from_rules
from exactmarkov.model.functions import refuse_as_constants, state_names
from exactmarkov.model.rules import read_rules
from exactmarkov.model.tables import from_table
from exactmarkov.solve import questions
from exactmarkov.solve.finite import derived


class Base(Shown):
    """An immutable front for one description."""

    _discrete: ClassVar[bool]
    _model: Description

    def __init__(
        self,
        matrix: Any,
        states: Iterable[Hashable] | None = None,
        *,
        columns: bool = False,
        assume: object = None,
    ) -> None:
        object.__setattr__(
            self, "_model", from_table(matrix, states, columns, self._discrete, assume)
        )

    @classmethod
    def _of(cls, model: Description) -> Self:
        front = object.__new__(cls)
        object.__setattr__(front, "_model", model)
        return front

    def __setattr__(self, name: str, value: object) -> None:
        raise AttributeError("a model is immutable; subs and assuming give new ones")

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

    @property
    def matrix(self) -> sp.ImmutableMatrix:
        """P or Q, of a finite model, with rows as "from".

        Examples
        --------
        >>> MarkovChain({("S", "R"): 0.2, ("R", "S"): 0.4}).matrix.tolist()
        [[4/5, 1/5], [2/5, 3/5]]
        """
        return questions.finite(self._model, "the matrix").matrix

    def subs(self, values: Mapping[Any, object] | None = None, /, **named: object) -> Self:
        """Put values in the place of parameters; any that give a valid model will do, zero too.

        Examples
        --------
        >>> MarkovChain({("S", "R"): "a", ("R", "S"): "b"}).subs(a=0).stationary()
        π = (S: 1, R: 0)
        """
        model = self._model
        is_matrix = isinstance(model, Finite) and not model.coordinates
        state = () if is_matrix else state_names(model.coordinates)
        given = domain.read_values(model.domain, values, named, state)
        refuse_as_constants(domain.incoming(given), model.coordinates)
        return self._of(model.substituted(given, model.premises.after(given)))

    def assuming(self, condition: object) -> Self:
        """Narrow the domain, so that the cases which it rules out go from the answers.

        Examples
        --------
        >>> MarkovProcess.birth_death("λ", "μ").assuming("λ < μ").transition_rate()
        2*lamda
        """
        premises = domain.narrower_premises(self._model.domain, condition, self._model.premises)
        return self._of(self._model.substituted({}, premises))

    def truncated(self, last: object) -> Self:
        """Keep the states up to `last`, and drop the moves beyond.

        Examples
        --------
        >>> MarkovProcess.birth_death(1, 2).truncated(2).stationary()
        p = (0: 4/7, 1: 2/7, 2: 1/7)
        """
        return self._of(questions.truncated(self._model, last))

    def reversed(self) -> Self:
        """Return the model run backwards in its steady state.

        Examples
        --------
        >>> MarkovChain({(0, 1): 1, (1, 2): 1, (2, 0): 1}).reversed().probability(1, 0, 1)
        1
        """
        return self._of(questions.time_reversed(self._model))

    def lumped(self, partition: Iterable[object]) -> Self:
        """Merge each part of a partition into one state, labelled by its frozenset.

        Examples
        --------
        >>> MarkovChain.random_walk([(0, 1), (1, 2)]).lumped([{0, 2}, {1}]).matrix.tolist()
        [[0, 1], [1, 0]]
        """
        return self._of(derived.lumped(questions.finite(self._model, "lumping"), partition))

    def censored(self, states: object) -> Self:
        """Watch the model only while it is in some states.

        Examples
        --------
        >>> MarkovChain.random_walk([(0, 1), (1, 2)]).censored([0, 2]).matrix.tolist()
        [[1/2, 1/2], [1/2, 1/2]]
        """
        return self._of(derived.censored(questions.finite(self._model, "censoring"), states))

    def canonical_form(self) -> Self:
        """Return the model with its transient states first, and then each closed class.

        Examples
        --------
        >>> MarkovChain({"won": {}, "playing": {"won": 0.1}}).canonical_form().states
        ('playing', 'won')
        """
        return self._of(derived.canonical_form(questions.finite(self._model, "the canonical form")))

    def written(self, style: Style) -> str:
        """Write the model and its domain."""
        return summary(self._model, style)
