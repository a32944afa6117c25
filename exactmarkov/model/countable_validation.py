"""The rows of rules on unlisted states, and the proof that rules without structure are valid."""

from collections.abc import Callable, Hashable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial

import sympy as sp
from sympy import Expr, S

from exactmarkov.algebra.names import K
from exactmarkov.algebra.printing import label
from exactmarkov.algebra.regions.conditions import assuming
from exactmarkov.algebra.regions.region import Region
from exactmarkov.algebra.signs import ANY, NONNEGATIVE
from exactmarkov.algebra.spelling.piecewise import answer
from exactmarkov.errors import InvalidModelError, MarkovError, NoClosedFormError, UndecidedError
from exactmarkov.model.countable import Countable, total
from exactmarkov.model.levels import REACH, NoLevelsError
from exactmarkov.model.rules import Move, bounds
from exactmarkov.model.validation import AlikeRows, noun, unlisted_domain
from exactmarkov.series.pieces import sequence, split
from exactmarkov.series.sequence import Seq
from exactmarkov.series.sums import summed
from exactmarkov.series.zeros import zeros_apart
from exactmarkov.syntax.grammar import quoted


def validated(model: Countable) -> Countable:
    """Check the weights at every state, and narrow the domain to where they make a model."""
    rules = model.rules
    if model.line is not None:
        line, states = model.line
        return replace(model, domain=line.valid_part(rules.decimals, states.layout))
    decimals = rules.decimals and model.coordinates not in (move.target for move in rules.moves)
    with suppress(NoLevelsError):
        rows = partial(_rows_by_level, model, decimals)
        domain = unlisted_domain(model, rows, decimals)
        return model if domain is model.domain else replace(model, domain=domain)
    model = replace(model, domain=unlisted_domain(model, partial(_first_rows, model), False))
    _prove_valid(model)
    return model


def _always(state: Hashable) -> Callable[[Expr], Hashable]:
    return lambda _: state


def _one_row(
    state: Hashable, weights: list[Expr], discrete: bool, region: Region
) -> Iterator[AlikeRows]:
    """Yield the row of one state, unless it is plainly right."""
    if S.Infinity in weights:
        raise InvalidModelError(f"the total {noun(discrete)} at state {label(state)} is infinite")
    if not all(w.is_Rational and w >= 0 for w in weights) or (discrete and sum(weights) > 1):
        seqs = (zeros_apart(split(weight, S.Zero, S.Zero, region), region) for weight in weights)
        yield AlikeRows([(f"a {noun(discrete)}", seq) for seq in seqs], _always(state))


def _rows_by_level(model: Countable, decimals: bool, region: Region) -> Iterator[AlikeRows]:
    """Yield the row of each low state, and then those of each phase from there on."""

    def onwards(weight: Expr, first: int) -> Seq:
        return zeros_apart(sequence(weight, sp.Integer(first), S.Infinity, region), region)

    levels, layout, discrete = model.levels, model.levels.layout, model.discrete
    for node in levels.nodes(levels.top + 1):
        steps, state = levels.row(node), layout.label(*node)
        for fan in (step.weight.xreplace({REACH: K}) for step in steps if step.fan):
            weights = [(f"a {noun(discrete)} in a range", onwards(fan, 0))]
            yield AlikeRows(weights, _always(state), None)
        yield from _one_row(state, [total(step, region) for step in steps], discrete, region)
    for phase, tail in enumerate(levels.tails):
        if not decimals and not any(step.weight.has(K) for step in tail):
            continue  # they are all like the first
        weights = [(f"a {noun(discrete)}", onwards(total(s, region), levels.top + 1)) for s in tail]
        level = layout.level(layout.coordinates, phase)
        yield AlikeRows(weights, partial(layout.label, phase=phase), level)


def _first_rows(model: Countable, region: Region) -> Iterator[AlikeRows]:
    """Yield the rows of the first few states, which narrow the domain as a finite model's would."""
    for point in model.rules.corner():
        if region.decide(model.where_at(point)):
            with suppress(NoClosedFormError):  # its moves cannot be listed
                weights = list(model.moves(point, region).values())
                yield from _one_row(model.state(point), weights, model.discrete, region)


def _prove_valid(model: Countable) -> None:
    """Show that no weight is negative at any state, and that a chain's never pass 1."""
    rules = model.rules
    states = assuming(model.domain.declare(model.coordinates, ANY, integer=True), rules.where)
    if states is None:
        return
    for move in rules.moves:
        spread = states.declare(rules.variables(move), ANY, integer=True)
        applies = assuming(spread, move.guard & move.over & rules.where_at(move.target))
        if applies and not applies.always(move.weight, NONNEGATIVE):
            raise _unproved(f"the weight of {quoted(move.text)} is non-negative", move.weight)

    def leaves_a_loop(region: Region) -> bool:
        if any(move.spread for move in rules.moves):
            weights = [_spread_total(move, states) for move in rules.moves]
        else:
            weights = [*model.moves(model.reduced(model.coordinates, region), region).values()]
        return region.holds(1 - sp.Add(*weights), NONNEGATIVE)

    if model.discrete and not all(ok for _, ok in states.cases(leaves_a_loop)):
        weight = sp.Add(*(move.weight for move in rules.moves))
        raise _unproved("the probabilities sum to at most 1", weight)


def _spread_total(move: Move, states: Region) -> Expr:
    """Return the total weight of a rule from the general state, dropped moves included."""
    if move.spread is None:
        return sp.Piecewise((move.weight, move.guard), (0, True))
    ((low, high),) = bounds(move.over, [move.spread])
    applies, term = move.guard & (low <= high), move.weight.xreplace({move.spread: K})
    weight = answer(assuming(states, applies) or states, partial(summed, term, low, high))
    return sp.Piecewise((weight, applies), (0, True))


def _unproved(claim: str, expr: Expr) -> MarkovError:
    if expr.is_rational_function():
        return InvalidModelError(
            f"it is not true at every state that {claim}; add a guard, or narrow the parameters "
            "with assume="
        )
    return UndecidedError(f"cannot tell whether {claim} at every state")
