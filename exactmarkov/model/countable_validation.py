"""The rows of rules on unlisted states, and the proof that rules without structure are valid."""

from collections.abc import Callable, Hashable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial

import sympy as sp
from sympy import Expr, S

from exactmarkov.algebra.field import cancel
from exactmarkov.algebra.names import K
from exactmarkov.algebra.printing import label, text
from exactmarkov.algebra.regions.conditions import narrowed
from exactmarkov.algebra.regions.region import Region
from exactmarkov.algebra.signs import NONNEGATIVE, POSITIVE
from exactmarkov.algebra.unspecified import Term
from exactmarkov.errors import InvalidModelError, MarkovError, NoClosedFormError, UndecidedError
from exactmarkov.model.countable import Countable, total
from exactmarkov.model.description import where_signed
from exactmarkov.model.jumps import Jump, jumps
from exactmarkov.model.levels import REACH, NoLevelsError
from exactmarkov.model.rules import Move, Rules, bounds
from exactmarkov.model.states import Coordinates
from exactmarkov.model.transposed import general_state
from exactmarkov.model.validation import AlikeRows, noun, unlisted_domain
from exactmarkov.series import accumulate
from exactmarkov.series.pieces import sequence, split
from exactmarkov.series.sequence import Seq
from exactmarkov.series.signs import failure
from exactmarkov.series.terms import along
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
    model = replace(model, domain=_with_positive_terms(model))
    model = replace(model, domain=_for_every_size(model))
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


def _with_positive_terms(model: Countable) -> Region:
    """Narrow the domain to sequences whose terms are positive wherever a rule may use them.

    So is the self-loop of a chain in one coordinate, unless it is plainly 0.
    """
    domain = model.domain
    for move in model.rules.moves:
        for term, first, last in _general_factors(move, model.rules):
            part = narrowed(domain, partial(_is_positive, term, first, last))
            if part is None:
                raise _unproved(f"the weight of {quoted(move.text)} is positive", move.weight)
            domain = part
    rules = model.rules
    (low, high), *others = rules.box
    weights = [sp.Piecewise((move.weight, move.guard), (0, True)) for move in rules.moves]
    is_plain = not (others or low.is_infinite or any(move.spread for move in rules.moves))
    if model.discrete and is_plain and (rest := 1 - sp.Add(*weights)).has(Term):
        loop = partial(_is_positive, rules.at(rest, [K]), low, high)
        return narrowed(domain, loop) or domain
    return domain


def _is_positive(term: Expr, first: Expr, last: Expr, region: Region) -> bool:
    terms = sequence(term, region.resolve(first), region.resolve(last), region)
    pieces = zeros_apart(terms, region).pieces
    strands = (strand for piece in pieces for strand in piece.strands(region) if strand[0] != 0)
    return all(failure(*strand, region) is None for strand in strands)


def _general_factors(move: Move, rules: Rules) -> Iterator[tuple[Expr, Expr, Expr]]:
    """Yield each factor of a weight that has unspecified terms, in K, with the range of K."""
    variables, index = rules.variables(move), sp.Dummy(integer=True)
    used = sp.And(rules.where, move.guard, move.over, rules.where_at(move.target))
    for factor in (f for f in sp.Mul.make_args(move.weight) if f.has(Term)):
        indices = {term.index for term in factor.atoms(Term)}
        own = [x for x in variables if factor.has(x)]
        place = own[0] if len(own) == 1 else min(indices, key=sp.default_sort_key)
        if (term := factor.xreplace({place: K}) if own else factor).has(*variables):
            raise UndecidedError(f"cannot tell where {text(factor)} is positive; give it one index")
        first, last = bounds(used & sp.Eq(index, place), [*variables, index])[-1]
        if first is S.NegativeInfinity:
            top = S.NegativeOne if last is S.Infinity else last
            yield term.xreplace({K: top - K}), S.Zero, S.Infinity
            first = top + 1
        yield term, first, last


def _for_every_size(model: Countable) -> Region:
    """Narrow the domain by the weights and rows that depend neither on a size nor on the state.

    So p < 1 is asked of a ring of any size, though on a ring of one the token never moves, and
    of a range of moves with the factor (1 − p)^m.
    """
    rules, domain = model.rules, model.domain
    if not rules.sizes or (states := general_state(model.rules, model.domain)) is None:
        return domain

    for move in (move for move in rules.moves if move.spread is not None):
        powers = (factor.as_base_exp() for factor in sp.Mul.make_args(move.weight))
        for base in (base for base, exponent in powers if exponent.has(move.spread)):
            if base.free_symbols.isdisjoint({*rules.variables(move), *rules.sizes}):
                domain = where_signed(domain, base, POSITIVE) or domain

    def shares(region: Region) -> list[Expr]:
        found = jumps(rules, model.reduced(model.coordinates, region), region)
        if rules.sizes & region.solved.keys() or any(jump.is_range for jump in found):
            return []
        weights = [jump.weight for jump in found]
        return [*weights, 1 - sp.Add(*weights)] if model.discrete else weights

    for share in dict.fromkeys(x for _, found in states.cases(shares) for x in found):
        if (fixed := _without_state(share, model)) is not None:
            domain = where_signed(domain, fixed, POSITIVE) or domain
    return domain


def _without_state(share: Expr, model: Countable) -> Expr | None:
    """Return the factors that hold neither a size nor the state, if the others are positive."""
    varying = (*model.coordinates, *model.rules.sizes)
    fixed, rest = cancel(share).as_independent(*varying, as_Add=False)
    states = general_state(model.rules, model.domain)
    return fixed if fixed.free_symbols and states and states.known_sign(rest) == 1 else None


def _prove_valid(model: Countable) -> None:
    """Show that no weight is negative at any state, and that a chain's never pass 1."""
    if (states := general_state(model.rules, model.domain)) is None:
        return

    def test(region: Region) -> None:
        place, weights = model.reduced(model.coordinates, region), []
        for move in model.rules.moves:
            for jump in jumps(replace(model.rules, moves=(move,)), place, region):
                if not along(region, jump.first, jump.last).always(jump.weight, NONNEGATIVE):
                    claim = f"the weight of {quoted(move.text)} is non-negative"
                    raise _unproved(claim, move.weight)
                if model.discrete:
                    weights.append(_total(jump, place, region))
        if not region.holds(1 - sp.Add(*weights), NONNEGATIVE):
            weight = sp.Add(*(move.weight for move in model.rules.moves))
            raise _unproved("the probabilities sum to at most 1", weight)

    states.cases(test)


def _total(jump: Jump, place: Coordinates, region: Region) -> Expr:
    """Return the weight of a jump, which may be ∞; of a single move, only if it leaves."""
    if not jump.is_range:
        return jump.leaving(place, region)
    converges = accumulate.test(Seq.single(jump.weight, jump.first, jump.last), region).converges
    return jump.total(region) if converges else S.Infinity


def _unproved(claim: str, expr: Expr) -> MarkovError:
    if expr.is_rational_function():
        return InvalidModelError(
            f"it is not true at every state that {claim}; add a guard, or narrow the parameters "
            "with assume="
        )
    return UndecidedError(f"cannot tell whether {claim} at every state")
