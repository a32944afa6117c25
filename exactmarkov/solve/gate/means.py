"""A mean at a time, against the first moves from its start.

For a chain, the law is carried step by step to the time. For a process, the r-th derivative at
time 0 must be the mean of Qʳf over the start.
"""

from collections.abc import Iterator
from itertools import islice

import sympy as sp
from flint import fmpq
from sympy import Expr

from exactmarkov.algebra.certified.balls import Value
from exactmarkov.model.functions import StateFunction
from exactmarkov.model.rules import Point
from exactmarkov.results.samples import number_at
from exactmarkov.solve.equations import Backward
from exactmarkov.solve.gate.residuals import Fault, agree
from exactmarkov.solve.gate.specimen import Specimen

# Speed: the most states whose moves are listed, and the most steps and derivatives.
_STATES, _STEPS, _DERIVATIVES = 60, 20, 2
_Weights = dict[Point, Value]


def backward(specimen: Specimen, problem: Backward, answer: Expr) -> Iterator[Fault]:
    """Yield a fault if a mean is not what the first moves give."""
    function = StateFunction({}, problem.function, specimen.model.variables)
    time, point = problem.time, specimen.point

    def fits(value: Expr, weights: _Weights, at: dict[sp.Symbol, Value]) -> bool:
        mean = sum(w * specimen.function(function, state) for state, w in weights.items())
        return agree(number_at(value, {**point, **at}), mean)

    laws = enumerate(_carried(specimen, {specimen.state(problem.start): fmpq(1)}))
    if specimen.model.discrete:
        steps = int(specimen.value(time))
        if any(
            n == steps and not fits(answer, law, {})
            for n, law in islice(laws, min(steps, _STEPS) + 1)
        ):
            yield "the backward equations", ()
    elif _is_free(specimen, problem) and not answer.has(sp.Lambda):
        at_first = {time: fmpq(0)}
        if not all(
            fits(answer.diff(time, r), x, at_first) for r, x in islice(laws, _DERIVATIVES + 1)
        ):
            yield "the backward equations", ()


def _is_free(specimen: Specimen, problem: Backward) -> bool:
    """Say whether the time is a symbol on which nothing else depends."""
    others = sp.Tuple(problem.function, problem.start)
    bounds = (fact for fact, _ in specimen.region.facts if fact != problem.time)
    is_own = problem.time.is_Symbol and problem.time not in specimen.model.domain.symbols
    return (
        is_own
        and not any(x.has(problem.time) for x in (others, *bounds))
        and problem.time not in specimen.region.solved
    )


def _carried(specimen: Specimen, weights: _Weights) -> Iterator[_Weights]:
    """Yield a start times the powers of P or Q, as long as its moves can be listed."""
    met = set(weights)
    while len(met) <= _STATES:
        yield weights
        following = dict(weights) if specimen.model.discrete else {}
        for state, weight in weights.items():
            moves, is_whole = specimen.departures(state)
            if not is_whole:
                return
            for end, x in moves.items():
                following[end] = following.get(end, 0) + weight * x
                following[state] = following.get(state, 0) - weight * x
        weights = following
        met.update(weights)
