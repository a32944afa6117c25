"""Whether rules on infinitely many states make a model, and on what domain."""

from __future__ import annotations

import itertools
from collections.abc import Callable
from dataclasses import replace

import sympy as sp
from sympy import Expr, S

from exactmarkov.algebra.names import K
from exactmarkov.algebra.printing import label, text
from exactmarkov.algebra.regions.conditions import assuming, cubes_where
from exactmarkov.algebra.regions.region import Case, Region
from exactmarkov.algebra.signs import ANY, NONNEGATIVE, POSITIVE
from exactmarkov.algebra.spelling.piecewise import answer
from exactmarkov.errors import InvalidModelError, NoClosedFormError, UndecidedError
from exactmarkov.model.countable import Countable, total
from exactmarkov.model.description import Description
from exactmarkov.model.domain import Premises
from exactmarkov.model.levels import REACH, NoLevelsError
from exactmarkov.model.rules import Move, Rules, bounds
from exactmarkov.model.validation import refuse_rounded
from exactmarkov.series.pieces import sequence
from exactmarkov.series.signs import failure
from exactmarkov.series.sums import summed
from exactmarkov.series.terms import along
from exactmarkov.series.zeros import zeros_apart
from exactmarkov.syntax.grammar import quoted


def declared(rules: Rules, premises: Premises) -> Region:
    """Return the region of the parameters, before the weights add their conditions."""
    bound = {*rules.coordinates, *(move.spread for move in rules.moves)}
    symbols = set().union(*(move.weight.free_symbols for move in rules.moves), rules.sizes) - bound
    return premises._replace(integers=premises.integers | rules.sizes).region(symbols)


def validated(
    rules: Rules,
    discrete: bool,
    premises: Premises,
    rebuild: Callable[[Rules, bool, Premises], Description],
) -> Countable:
    """Check the weights at every state, and find the domain on which they make a model."""
    region = declared(rules, premises)
    model = Countable(
        discrete=discrete,
        domain=region,
        premises=premises,
        coordinates=rules.coordinates,
        rules=rules,
        rebuild=rebuild,
    )
    try:
        levels = model.levels
        cases = region.cases(lambda part: _fault_in_levels(model, part))
    except NoLevelsError:
        cases = region.cases(lambda part: _fault_nearby(model, part))
        levels = None
    valid = [Case(part, fault is None) for part, fault in cases]
    domain = region if all(ok for _, ok in valid) else region.either(cubes_where(region, valid))
    if domain is None:
        raise InvalidModelError(str(cases[0].value))
    model = model if domain is region else replace(model, domain=domain)
    if levels is None:
        _prove_valid(model)
    return model


def _fault_in_row(
    state: object, weights: list[Expr], discrete: bool, base: Region, region: Region
) -> str | None:
    """Test the weights from one state; what is not identically 0 on `base` must be positive."""
    for weight in weights:
        if weight is S.Infinity or (
            not base.is_nothing(weight) and not region.holds(weight, POSITIVE)
        ):
            return (
                f"a {'probability' if discrete else 'rate'} at state {label(state)}, "
                f"{text(weight)}, is "
                + ("infinite" if weight is S.Infinity else "negative or has no value")
            )
    rest = 1 - sp.Add(*weights)
    if discrete and not base.is_nothing(rest) and not region.holds(rest, POSITIVE):
        return (
            f"the probabilities of leaving state {label(state)} sum to {text(1 - rest)}, more "
            "than 1"
        )
    return None


def _fault_in_levels(model: Countable, region: Region) -> str | None:
    levels, base = model.levels, model.domain
    noun = "probability" if model.discrete else "rate"
    for node in levels.nodes(levels.top + 1):
        steps, state = levels.row(node), levels.layout.label(*node)
        fans = (step.weight.xreplace({REACH: K}) for step in steps if step.fan)
        if any(_failure(weight, 0, base, region) is not None for weight in fans):
            return f"a {noun} at state {label(state)} is negative for some values of its range"
        weights = [total(step, region) for step in steps]
        if fault := _fault_in_row(state, weights, model.discrete, base, region):
            return fault
    for phase, tail in enumerate(levels.tails):
        weights = [total(step, region) for step in tail]
        checks = [(weight, f"a {noun} is negative or has no value") for weight in weights]
        if model.discrete:
            checks.append((1 - sp.Add(*weights), "the probabilities sum to more than 1"))
            if model.rules.decimals and model.coordinates not in (
                m.target for m in model.rules.moves
            ):
                state = levels.layout.label(levels.top, phase)
                refuse_rounded(state, sp.Add(*weights), weights, "write them as fractions")
        for weight, complaint in checks:
            level = _failure(weight, levels.top + 1, base, region) if weight.has(K) else None
            if level is S.Infinity:
                return f"{complaint} at all large states: see {text(weight)}"
            if level is not None:
                state = label(levels.layout.label(level, phase))
                return f"{complaint} at state {state}: see {text(weight)}"
    return None


def _failure(weight: Expr, first: int, base: Region, region: Region) -> Expr | None:
    """Return an index at which a weight in K is neither positive nor 0 all over `base`."""
    if along(base).is_nothing(weight):
        return None
    for piece in zeros_apart(sequence(weight, sp.Integer(first), S.Infinity, base), base).pieces:
        for term in piece.terms:
            if term != 0 and (index := failure(term, piece.first, piece.last, region)) is not None:
                return index
    return None


def _fault_nearby(model: Countable, region: Region) -> str | None:
    """Test the first few states, which narrows the domain as a finite model would."""
    rules = model.rules
    reach = 3 if len(rules.box) < 4 else 2
    corners = [
        int(low) if low.is_Integer else int(high) - reach + 1 if high.is_Integer else 0
        for low, high in rules.box
    ]
    for point in itertools.islice(itertools.product(*(range(c, c + reach) for c in corners)), 300):
        if region.decide(rules.where_at(point)):
            try:
                weights = model.moves(point, region.keeping_equations(region.integers)).values()
            except NoClosedFormError:  # its moves cannot be listed
                continue
            state = model.state(point)
            if fault := _fault_in_row(state, list(weights), model.discrete, model.domain, region):
                return fault
    return None


def _prove_valid(model: Countable) -> None:
    """Show that no weight is negative at any state, and that a chain's never pass 1."""
    rules = model.rules
    states = assuming(model.domain.declare(model.coordinates, ANY, integer=True), rules.where)
    for move in rules.moves if states else ():
        assert states is not None
        spread = states.declare([move.spread] if move.spread else [], ANY, integer=True)
        applies = assuming(spread, move.guard & move.over & rules.where_at(move.target))
        if applies and not applies.always(move.weight, NONNEGATIVE):
            raise _unproved(f"the weight of {quoted(move.text)} is non-negative", move.weight)
    if model.discrete and states:
        if any(move.spread for move in rules.moves):
            sums = [_spread_total(move, states) for move in rules.moves]
            valid = states.always(1 - sp.Add(*sums), NONNEGATIVE)
        else:
            valid = all(
                ok
                for _, ok in states.cases(
                    lambda r: r.holds(
                        1 - sp.Add(*model.moves(model.reduced(model.coordinates, r), r).values()),
                        NONNEGATIVE,
                    )
                )
            )
        if not valid:
            raise _unproved(
                "the probabilities sum to at most 1", sp.Add(*(move.weight for move in rules.moves))
            )


def _spread_total(move: Move, states: Region) -> Expr:
    weight = move.weight
    if move.spread is not None:
        ((low, high),) = bounds(move.over, [move.spread])
        applies = assuming(states, move.guard & (low <= high)) or states
        weight = sp.Piecewise(
            (
                answer(
                    applies, lambda r: summed(move.weight.xreplace({move.spread: K}), low, high, r)
                ),
                low <= high,
            ),
            (0, True),
        )
    return sp.Piecewise((weight, move.guard), (0, True))


def _unproved(claim: str, expr: Expr) -> Exception:
    if expr.is_rational_function():
        return InvalidModelError(
            f"it is not true at every state that {claim}; add a guard, or narrow the parameters "
            "with assume="
        )
    return UndecidedError(f"cannot tell whether {claim} at every state")
