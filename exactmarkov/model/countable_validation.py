"""Whether rules on infinitely many states make a model, and on what domain."""

from __future__ import annotations

import itertools
from collections.abc import Callable
from dataclasses import replace

import sympy as sp
from sympy import Expr, S

from exactmarkov.algebra.conditions import assuming, cubes_where
from exactmarkov.algebra.field import is_zero
from exactmarkov.algebra.grammar import quoted
from exactmarkov.algebra.names import K
from exactmarkov.algebra.piecewise import answer
from exactmarkov.algebra.printing import label, text
from exactmarkov.algebra.reader import substitute
from exactmarkov.algebra.region import Case, Region
from exactmarkov.algebra.signs import ANY, NONNEGATIVE, POSITIVE
from exactmarkov.errors import InvalidModelError, UndecidedError
from exactmarkov.model.countable import Countable, total
from exactmarkov.model.description import Description
from exactmarkov.model.domain import Premises
from exactmarkov.model.levels import REACH, Levels, NoLevelsError
from exactmarkov.model.rules import Move, Rules, bounds
from exactmarkov.series.pieces import sequence
from exactmarkov.series.signs import failure
from exactmarkov.series.sums import summed
from exactmarkov.series.terms import along


def validated(
    rules: Rules,
    discrete: bool,
    premises: Premises,
    rebuild: Callable[[Rules, bool, Premises], Description],
) -> Countable:
    """Check the weights at every state, and find the domain on which they make a model."""
    bound = {*rules.coordinates, *(move.spread for move in rules.moves)}
    symbols = set().union(*(move.weight.free_symbols for move in rules.moves), rules.sizes) - bound
    region = premises._replace(integers=premises.integers | rules.sizes).region(symbols)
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
        cases = region.cases(lambda part: _fault_in_levels(levels, discrete, part))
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
            not is_zero(base.reduce(weight), base) and not region.holds(weight, POSITIVE)
        ):
            return (
                f"a {'probability' if discrete else 'rate'} at state {label(state)}, "
                f"{text(weight)}, is "
                + ("infinite" if weight is S.Infinity else "negative or has no value")
            )
    rest = 1 - sp.Add(*weights)
    if discrete and not is_zero(base.reduce(rest), base) and not region.holds(rest, POSITIVE):
        return (
            f"the probabilities of leaving state {label(state)} sum to {text(1 - rest)}, more "
            "than 1"
        )
    return None


def _fault_in_levels(levels: Levels, discrete: bool, region: Region) -> str | None:
    base, noun = levels.region, "probability" if discrete else "rate"
    for node in levels.nodes(levels.top + 1):
        steps, state = levels.row(node), levels.layout.label(*node)
        for step in (step for step in steps if step.fan):
            for first, last, terms in sequence(
                step.weight.xreplace({REACH: K}), S.Zero, S.Infinity, base
            ).pieces:
                if any(
                    term != 0 and failure(term, first, last, region) is not None for term in terms
                ):
                    return (
                        f"a {noun} at state {label(state)} is negative for some values of its range"
                    )
        if fault := _fault_in_row(
            state, [total(step, region) for step in steps], discrete, base, region
        ):
            return fault
    for phase, tail in enumerate(levels.tails):
        if any(step.fan and _is_entangled(step.weight) for step in tail):
            raise UndecidedError("cannot tell the sign of a spread that changes with the state")
        weights = [total(step, region) for step in tail]
        checks = [(weight, f"a {noun} is negative, zero or without a value") for weight in weights]
        checks += [(1 - sp.Add(*weights), "the probabilities sum to more than 1")] * discrete
        for weight, complaint in checks:
            if not weight.has(K) or is_zero(base.reduce(weight), along(base)):
                continue
            level = failure(weight, sp.Integer(levels.top + 1), S.Infinity, region)
            if level is S.Infinity:
                return f"{complaint} at all large states: see {text(weight)}"
            if level is not None:
                state = label(levels.layout.label(level, phase))
                return f"{complaint} at state {state}: see {text(weight)}"
    return None


def _is_entangled(weight: Expr) -> bool:
    """Say whether some factor of a weight mixes the level with the reach of a fan."""
    return any(
        factor.has(K) and factor.has(REACH)
        for factor in sp.Mul.make_args(sp.expand_power_exp(weight))
    )


def _fault_nearby(model: Countable, region: Region) -> str | None:
    """Test the first few states, which narrows the domain as a finite model would."""
    rules = model.rules
    corners = [0 if low.is_infinite or not low.is_Integer else int(low) for low, _ in rules.box]
    reach = 3 if len(corners) < 4 else 2
    for point in itertools.islice(itertools.product(*(range(c, c + reach) for c in corners)), 300):
        if region.decide(
            substitute(
                rules.where, dict(zip(rules.coordinates, map(sp.Integer, point), strict=True))
            )
        ):
            weights = list(model.moves(point, region.keeping_equations(region.integers)).values())
            if fault := _fault_in_row(
                model.state(point), weights, model.discrete, model.domain, region
            ):
                return fault
    return None


def _prove_valid(model: Countable) -> None:
    """Show that no weight is negative at any state, and that a chain's never pass 1."""
    rules = model.rules
    states = assuming(model.domain.declare(model.coordinates, ANY, integer=True), rules.where)
    for move in rules.moves if states else ():
        assert states is not None
        spread = states.declare([move.spread] if move.spread else [], ANY, integer=True)
        landing = rules.where.xreplace(dict(zip(rules.coordinates, move.target, strict=True)))
        applies = assuming(spread, move.guard & move.over & landing)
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
