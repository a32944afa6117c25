"""The description of a semi-Markov process: a chain's moves, with any law for the time between."""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any, cast

import sympy as sp
from sympy import Expr, S

from exactmarkov.algebra.names import STATE_NAME
from exactmarkov.algebra.printing import label, text
from exactmarkov.algebra.signs import POSITIVE
from exactmarkov.algebra.spelling.piecewise import simplified
from exactmarkov.algebra.substitution import substitute
from exactmarkov.errors import InvalidModelError
from exactmarkov.model.description import Description, require
from exactmarkov.model.domain import Premises, Values, read_premises
from exactmarkov.model.durations import Duration, constant
from exactmarkov.model.finite import Finite
from exactmarkov.model.functions import as_table, state_names
from exactmarkov.model.parametric import Family, Parametric
from exactmarkov.model.random_variables import is_random, read_duration
from exactmarkov.syntax.reader import Reader

#: Times by (from, to), as positions in a finite chain, with None for any destination.
Times = dict[tuple[int, int | None], Duration]


@dataclass(frozen=True, eq=False, kw_only=True)
class MarkovRenewal(Parametric):
    """An embedded chain, and the mean time τ from entering each state until the next transition."""

    family = Family.SEMI_MARKOV
    chain: Description
    holding: Times | Expr  # with infinitely many states, τ as an expression in the state
    means: dict[Hashable, Expr] | Expr  # τ, by state, but for absorbing ones that were given none
    twin: Description  # the Markov process that makes the chain's moves from i at the rate 1/τ_i

    @classmethod
    def validated(
        cls, chain: Description, holding: Times | Expr, premises: Premises
    ) -> MarkovRenewal:
        """Find the domain on which each τ is positive and finite."""
        inherited = Premises.inherited(chain.domain).joined(premises)
        if isinstance(chain, Finite):
            if not isinstance(holding, dict):  # a symbolic size has become a number
                holding = _by_state(chain, holding)
            means, inherited = _finite_means(chain, holding, inherited)
            rates: object = [1 / means.get(state, S.One) for state in chain.states]
        else:
            means = cast(Expr, holding)
            rates = _reciprocal(means)
        try:
            twin = chain.scaled(rates, False, inherited)
        except InvalidModelError as error:
            raise error.after("each mean holding time must be positive; ") from None
        return cls(
            chain=chain,
            holding=holding,
            means=means,
            twin=twin,
            domain=twin.domain,
            premises=premises,
        )

    @property
    def space(self) -> Description:
        """The Markov process with the same states and mean times."""
        return self.twin

    def substituted(self, values: Values, premises: Premises) -> MarkovRenewal:
        """Return the process with values in the place of parameters."""
        own = {s: value for s, value in values.items() if s in self.chain.domain.symbols}
        holding = (
            {move: time.substituted(values) for move, time in self.holding.items()}
            if isinstance(self.holding, dict)
            else substitute(self.holding, values)
        )
        return MarkovRenewal.validated(self.chain.substituted(own, premises), holding, premises)

    def state_letters(self) -> list[str]:
        """Return the letters that a holding time may call the state."""
        return [*state_names(self.chain.coordinates), STATE_NAME]


def _reciprocal(mean: Expr) -> Expr:
    branches = mean.args if mean.is_Piecewise else [(mean, True)]
    if any(value == 0 for value, _ in branches):
        raise InvalidModelError(f"each mean holding time must be positive: {text(mean)}")
    return sp.Piecewise(*((1 / value, when) for value, when in branches))


def read_semi_markov(chain: Description, holding: object, assume: object) -> MarkovRenewal:
    """Read the arguments of `SemiMarkovProcess`."""
    if isinstance(holding, list | tuple):
        if not isinstance(chain, Finite) or len(holding) != len(chain.states):
            raise InvalidModelError(
                f"there are {len(holding)} holding times, but not as many states; give a dict, "
                "or an expression in the state"
            )
        holding = dict(zip(chain.states, holding, strict=True))
    table = as_table(holding)
    laws = {key: read_duration(value) for key, value in table.items() if is_random(value)}
    plain = {key: value for key, value in table.items() if key not in laws}
    parts = [part for law in laws.values() for part in law.parts]
    reader = Reader(chain.domain.symbols, [*plain.values(), *parts, assume])
    laws = {key: law.changed(reader.adopt) for key, law in laws.items()}
    if isinstance(chain, Finite):
        times = _listed_times(chain, plain, laws, reader)
        return MarkovRenewal.validated(chain, times, read_premises(reader, assume, chain.premises))
    if ... not in table:
        raise InvalidModelError(
            "with infinitely many states, give the mean holding time as an expression in the "
            "state, or as a dict by state with ...: value for all others"
        )
    means = table | {key: law.mean for key, law in laws.items()}
    mean = reader.adopt(chain.function(means, chain.domain)[0].rest)
    premises = chain.premises.adding(sp.And(*(law.condition for law in laws.values())))
    return MarkovRenewal.validated(chain, mean, read_premises(reader, assume, premises))


def _listed_times(
    chain: Finite, plain: dict[Any, object], laws: dict[Any, Duration], reader: Reader
) -> Times:
    """Put the plain means and the laws at their places, over what is given for `...`."""
    times: Times = {}
    if ... in laws:
        times = {(i, None): laws[...] for i in range(len(chain.states))}
    elif ... in plain:
        times = {key: t.changed(reader.adopt) for key, t in _by_state(chain, plain[...]).items()}
    given = {key: constant(reader.formula(x)) for key, x in plain.items() if key is not ...} | laws
    return times | {_move(chain, key): time for key, time in given.items() if key is not ...}


def _by_state(chain: Finite, mean: object) -> Times:
    means = chain.values(chain.function({...: mean}, chain.domain)[0])
    return {(i, None): constant(value) for i, value in enumerate(means)}


def _move(chain: Finite, key: object) -> tuple[int, int | None]:
    if chain.is_state(key) or not (isinstance(key, tuple) and len(key) == 2):
        return chain.locate(key, chain.domain)[0], None
    i, j = (chain.locate(state, chain.domain)[0] for state in key)
    if j not in _row(chain, i):
        raise InvalidModelError(
            f"a holding time is given for {label(key[0])} → {label(key[1])}, which the chain "
            "never does"
        )
    return i, j


def _row(chain: Finite, i: int) -> dict[int, Expr]:
    stay = simplified(1 - chain.outflow(i, chain.domain), chain.domain)
    return chain.weights[i] | ({} if stay == 0 else {i: stay})


def _finite_means(
    chain: Finite, times: Times, premises: Premises
) -> tuple[dict[Hashable, Expr], Premises]:
    """Average the times over the moves from each state, and find where each mean is positive."""
    region = premises.region(part for time in times.values() for part in time.parts)
    means = {}
    for i, state in enumerate(chain.states):
        row = _row(chain, i)
        own = {j: times.get((i, j), times.get((i, None))) for j in row}
        if own == {i: None}:
            continue
        total = S.Zero
        for j, time in own.items():
            move = f"{label(state)} → {label(chain.states[j])}"
            if time is None:
                raise InvalidModelError(
                    f"there is no holding time for {move}; give one for the state or the pair"
                )
            region = time.valid(region, f"the holding time for {move}")
            total += row[j] * time.mean
        if total.is_infinite:
            raise InvalidModelError(f"the mean holding time in {label(state)} is infinite")
        complaint = f"the mean holding time in {label(state)} is {text(total)}, not positive"
        region = require(region, total, POSITIVE, complaint)
        means[state] = total
    return means, Premises.inherited(region)
