"""Semi-Markov processes: a chain's moves, with any law for the time between them.

With τ_i the mean time in state i, long-run shares and mean times are those of the Markov process
that leaves i at rate 1/τ_i.
"""

from __future__ import annotations

from collections.abc import Hashable, Mapping
from typing import Any, Self

import sympy as sp
from sympy import Expr, S

from exactmarkov.algebra.names import STATE_NAME, K
from exactmarkov.algebra.printing import label, text
from exactmarkov.algebra.regions.region import Region
from exactmarkov.algebra.signs import POSITIVE
from exactmarkov.algebra.spelling.piecewise import answer, simplified
from exactmarkov.algebra.substitution import has_infinite_value, substitute
from exactmarkov.api.models import MarkovChain, MarkovProcess, embedded_description
from exactmarkov.api.renewal.durations import Duration, constant, is_random, read_duration
from exactmarkov.api.renewal.parametric import Parametric, reader_for
from exactmarkov.api.renewal.worked import SemiMarkovExplainer
from exactmarkov.document.shown import Style, some
from exactmarkov.errors import InvalidModelError, UndecidedError
from exactmarkov.model.description import Description, require
from exactmarkov.model.domain import Premises, Values, read_premises
from exactmarkov.model.finite import Finite
from exactmarkov.model.functions import state_names, unknown_state
from exactmarkov.results.distribution import Distribution

#: Times by (from, to), as positions in a finite chain, with None for any destination.
#: A countable chain has one entry, under (None, None): an expression in the state.
Times = dict[tuple[int | None, int | None], Duration]


class SemiMarkovProcess(Parametric):
    """A process that moves as `chain` does, after a holding time of any law.

    `holding` gives a mean or a `sympy.stats` variable for each state or each `(from, to)`, as a
    dict (with `...` for the rest) or a list; or it is a mean as an expression in the state. A
    self-transition counts as a transition.

    Examples
    --------
    >>> flip = MarkovChain({("up", "down"): 1, ("down", "up"): 1})
    >>> SemiMarkovProcess(flip, {"up": "a", "down": "b"}).stationary()
    p = (up: a/(a + b), down: b/(a + b))
    """

    #: The embedded chain.
    chain: MarkovChain
    _times: Times
    _means: Any  # τ: a dict by state, or an expression in the state
    _twin: MarkovProcess

    def __init__(self, chain: MarkovChain, holding: object, *, assume: object = None) -> None:
        model = embedded_description(chain)
        self._build(model, *_read(model, holding, assume))

    def _state_names(self) -> list[str]:
        return [*state_names(self.chain._model.coordinates), STATE_NAME]

    def _build(self, model: Description, times: Times, premises: Premises) -> Self:
        inherited = Premises.inherited(model.domain).joined(premises)
        if isinstance(model, Finite):
            if (None, None) in times:  # a symbolic size has become a number
                times = _by_state(model, times[None, None].mean)
            means, inherited = _finite_means(model, times, inherited)
            rates: Any = [1 / means.get(state, S.One) for state in model.states]
        else:
            means = times[None, None].mean
            rates = _reciprocal(means)
            if rates.has(S.ComplexInfinity):
                raise InvalidModelError(f"each mean holding time must be positive: {text(means)}")
        try:
            twin = model.scaled(rates, False, inherited)
        except InvalidModelError as error:
            raise InvalidModelError(f"each mean holding time must be positive; {error}") from None
        return self._keep(
            chain=MarkovChain._of(model),
            _times=times,
            _means=means,
            _twin=MarkovProcess._of(twin),
            _region=twin.domain,
            _premises=premises,
        )

    def _substituted(self, values: Values, premises: Premises) -> Self:
        old = self.chain._model
        own = {symbol: value for symbol, value in values.items() if symbol in old.domain.symbols}
        times = {key: time.substituted(values) for key, time in self._times.items()}
        return object.__new__(type(self))._build(old.substituted(own, premises), times, premises)

    @property
    def states(self) -> Any:
        """The states of the chain.

        Examples
        --------
        >>> SemiMarkovProcess(MarkovChain([[0, 1], [1, 0]]), [2, 3]).states
        (0, 1)
        """
        return self.chain.states

    def mean_holding_time(self, state: Hashable) -> Expr:
        """Return τ, the mean time from entering a state until the next transition.

        Examples
        --------
        >>> coin = MarkovChain([[0.5, 0.5], [1, 0]])
        >>> SemiMarkovProcess(coin, {(0, 0): 1, (0, 1): 3, 1: 5}).mean_holding_time(0)
        2
        """
        place, region = self.chain._model.locate(state, self._region)
        if not isinstance(self._means, Mapping):
            coordinates = self.chain._model.coordinates if isinstance(place, tuple) else (K,)
            point = map(S, place if isinstance(place, tuple) else (place,))
            return simplified(
                substitute(self._means, dict(zip(coordinates, point, strict=True))), region
            )
        if state not in self._means:
            raise InvalidModelError(f"this needs a holding time for the absorbing {label(state)}")
        return simplified(self._means[state], region)

    def stationary(self) -> Distribution:
        """Return the long-run share of time in each state.

        Examples
        --------
        >>> SemiMarkovProcess(MarkovChain([[0, 1], [1, 0]]), [1, 3]).stationary()
        p = (0: 1/4, 1: 3/4)
        """
        return self._twin.stationary()

    def mean_hitting_time(self, target: object, start: object = None) -> Any:
        """Return the mean time to a target from the moment of entering `start`, or each state.

        Examples
        --------
        >>> SemiMarkovProcess(MarkovChain([[0.5, 0.5], [1, 0]]), [1, 3]).mean_hitting_time(1, 0)
        2
        """
        return self._twin.mean_hitting_time(target, start)

    def hitting_probability(
        self, target: object, start: object = None, avoid: object = None
    ) -> Any:
        """Return the probability of reaching a target, which is that of the embedded chain.

        Examples
        --------
        >>> fork = MarkovChain({(0, 1): 0.25, (0, 2): 0.75})
        >>> SemiMarkovProcess(fork, 1).hitting_probability(1, 0)
        1/4
        """
        return self._twin.hitting_probability(target, start, avoid)

    def mean_return_time(self, state: Hashable) -> Expr:
        """Return the mean time from one transition into a state to the next.

        Examples
        --------
        >>> SemiMarkovProcess(MarkovChain([[0.5, 0.5], [1, 0]]), [1, 3]).mean_return_time(0)
        5/2
        """
        stay, rate = self.mean_holding_time(state), self._twin.holding_rate(state)
        if rate == 0:
            return stay
        cycle = self._twin.mean_return_time(state)

        def compute(part: Region) -> Expr:
            if part.vanishes(rate):
                return stay
            whole = part.resolve(cycle)  # it holds 1/(1 - P_ii) transitions into the state
            return whole if has_infinite_value(whole) else whole * rate * stay

        return answer(self.chain._model.locate(state, self._region)[1], compute)

    def transition_rate(self) -> Expr:
        """Return the number of transitions per unit time in the long run, 1/Σ π_j·τ_j.

        Examples
        --------
        >>> SemiMarkovProcess(MarkovChain([[0, 1], [1, 0]]), [1, 3]).transition_rate()
        1/2
        """
        law, means = self._embedded_law(), self._means
        if law.condition is not S.true:
            raise UndecidedError(
                f"the embedded chain has a steady state only if {text(law.condition)}, and there "
                "is no method for the rate elsewhere; narrow the domain with assuming"
            )
        if isinstance(means, Mapping):
            means = {state: self.mean_holding_time(state) for state in law if law[state] != 0}
        return law.entries.sums([means], lambda mean: 1 / mean)

    def _embedded_law(self) -> Distribution:
        model = self.chain._model.substituted({}, Premises.inherited(self._region))
        return MarkovChain._of(model).stationary()

    @property
    def explain(self) -> SemiMarkovExplainer:
        """Worked derivations of `stationary`, `transition_rate` and `mean_return_time`.

        Examples
        --------
        >>> flip = MarkovChain([[0, 1], [1, 0]])
        >>> SemiMarkovProcess(flip, [1, 3]).explain.transition_rate().result
        1/2
        """
        return SemiMarkovExplainer(self)

    def diagram(self, **options: Any) -> Any:
        """Draw the embedded chain; the options are those of its `diagram`.

        Examples
        --------
        >>> SemiMarkovProcess(MarkovChain([[0, 1], [1, 0]]), [1, 3]).diagram().dot()[:7]
        'digraph'
        """
        return self.chain.diagram(**options)

    def written(self, style: Style) -> str:
        """Write the mean holding times, the domain and the embedded chain."""
        tau = style.pick("τ", r"\tau")
        if isinstance(self._means, Mapping):
            shown = [
                style.pick("…", r"\dots")
                if state is None
                else f"{tau}({style.label(state[0])}) = "
                + style.formula(self.mean_holding_time(state[0]))
                for state in some(list(self._means.items()), style)
            ]
        else:
            shown = [f"{tau} = {style.formula(self._means)}"]
        head = style.words("Semi-Markov process with mean holding times ") + ", ".join(shown)
        chain = style.words("on the ") + self.chain.written(style)
        return style.lines([head + style.provided(self._beyond_positive()), chain])


def _reciprocal(expr: Expr) -> Expr:
    if expr.is_Piecewise:
        return sp.Piecewise(*((1 / value, when) for value, when in expr.args))
    return 1 / expr


def _read(model: Description, holding: Any, assume: object) -> tuple[Times, Premises]:
    """Read the holding times and the assumption."""
    finite = isinstance(model, Finite)
    if isinstance(holding, list | tuple):
        if not finite or len(holding) != len(model.labels):
            raise InvalidModelError(
                f"there are {len(holding)} holding times, but not as many states; give a dict, "
                "or an expression in the state"
            )
        holding = dict(zip(model.labels, holding, strict=True))
    table = dict(holding.items()) if hasattr(holding, "items") else {...: holding}
    laws = {key: read_duration(value) for key, value in table.items() if is_random(value)}
    plain = [value for key, value in table.items() if key not in laws]
    parts = [part for law in laws.values() for part in law.parts]
    reader = reader_for([*plain, *parts], assume, model.domain.symbols)
    laws = {key: law.changed(reader.adopt) for key, law in laws.items()}
    if not isinstance(model, Finite):
        if ... not in table or not hasattr(model, "function"):
            raise InvalidModelError(
                "with infinitely many states, give the mean holding time as an expression in the "
                "state, or as a dict by state with ...: value for all others"
            )
        facts = (sp.Ge(e, 0) if 0 in s else sp.Gt(e, 0) for w in laws.values() for e, s in w.facts)
        means = table | {key: law.mean for key, law in laws.items()}
        mean = constant(model.function(means, model.domain)[0].rest).changed(reader.adopt)
        return {(None, None): mean}, read_premises(
            reader, assume, model.premises.adding(sp.And(*facts))
        )
    times: Times = {}
    if ... in laws:
        times = {(i, None): laws[...] for i in range(len(model.states))}
    elif ... in table:
        default = _by_state(model, table[...])
        times = {key: time.changed(reader.adopt) for key, time in default.items()}
    for key, value in table.items():
        if key is not ...:
            times[_place(model, key)] = (
                laws[key] if key in laws else constant(reader.formula(value))
            )
    return times, read_premises(reader, assume, model.premises)


def _by_state(model: Finite, mean: object) -> Times:
    means = model.values(model.function({...: mean}, model.domain)[0])
    return {(i, None): constant(value) for i, value in enumerate(means)}


def _place(model: Finite, key: Any) -> tuple[int, int | None]:
    if model.is_state(key):
        return model.index[key], None
    if not (isinstance(key, tuple) and len(key) == 2):
        raise unknown_state(key, model.states)
    i, j = (model.locate(state, model.domain)[0] for state in key)
    if j not in _row(model, i):
        raise InvalidModelError(
            f"a holding time is given for {label(key[0])} → {label(key[1])}, which the chain "
            "never does"
        )
    return i, j


def _row(model: Finite, i: int) -> dict[int, Expr]:
    stay = simplified(1 - sp.Add(*model.weights[i].values()), model.domain)
    return model.weights[i] | ({} if stay == 0 else {i: stay})


def _finite_means(
    model: Finite, times: Times, premises: Premises
) -> tuple[dict[Hashable, Expr], Premises]:
    """Return τ for each state, bar absorbing ones without a time, and where each is positive."""
    region = premises.region(part for time in times.values() for part in time.parts)
    means = {}
    for i, state in enumerate(model.states):
        row = _row(model, i)
        own = {j: times.get((i, j), times.get((i, None))) for j in row}
        if own == {i: None}:
            continue
        total = S.Zero
        for j, time in own.items():
            move = f"{label(state)} → {label(model.states[j])}"
            if time is None:
                raise InvalidModelError(
                    f"there is no holding time for {move}; give one for the state or the pair"
                )
            region = time.valid(region, f"the holding time for {move}")
            total += row[j] * time.mean
        complaint = f"the mean holding time in {label(state)} is {text(total)}, not positive"
        if total.is_infinite:
            raise InvalidModelError(f"the mean holding time in {label(state)} is infinite")
        means[state], region = total, require(region, total, POSITIVE, complaint)
    return means, Premises.inherited(region)
