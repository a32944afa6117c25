"""The Metropolis–Hastings chain, for weights w and a proposal q.

A proposed move is made with the chance min(1, w_j·q_ji/(w_i·q_ij)). So a move has the probability
min(w_i·q_ij, w_j·q_ji)/w_i, which is in detailed balance with w.
"""

from dataclasses import replace

import sympy as sp
from sympy import Expr, S

from exactmarkov.algebra.field import cancel
from exactmarkov.algebra.names import K
from exactmarkov.algebra.printing import label, text
from exactmarkov.algebra.regions.region import Region
from exactmarkov.algebra.signs import NONNEGATIVE, POSITIVE
from exactmarkov.algebra.spelling.textbook import tidy
from exactmarkov.algebra.substitution import substitute
from exactmarkov.errors import InvalidModelError, NoClosedFormError, ParameterDependentError
from exactmarkov.linear.system import reachable
from exactmarkov.model import birth_death
from exactmarkov.model.birth_death import BirthDeath
from exactmarkov.model.countable import Countable
from exactmarkov.model.description import Description, require
from exactmarkov.model.domain import Premises, read_premises
from exactmarkov.model.events import general_place
from exactmarkov.model.finite import Finite
from exactmarkov.model.functions import StateFunction, as_table, is_listing
from exactmarkov.model.rules import Move, Rules
from exactmarkov.syntax.reader import Reader


def metropolis(weights: object, proposal: Description, assume: object) -> Description:
    """Read the weights as a function of the proposal's state, and build the chain."""
    function, region = proposal.function(weights, proposal.domain)
    given = list(weights if is_listing(weights) else as_table(weights).values())
    reader = Reader(region.symbols, [*given, assume])
    premises = read_premises(reader, assume, Premises.inherited(region))
    if isinstance(proposal, Finite):
        return _listed(function, proposal, premises)
    premises = _where_positive(function, proposal, premises)
    if isinstance(proposal, BirthDeath):
        return _on_a_line(function, proposal, premises)
    assert isinstance(proposal, Countable)
    weight = function.rest.xreplace(
        dict(zip(function.variables, proposal.rules.coordinates, strict=False))
    )
    return proposal.rebuild(_by_rules(weight, proposal.rules), True, premises)


def _listed(function: StateFunction, proposal: Finite, premises: Premises) -> Finite:
    weights = proposal.values(function)
    region = premises.region({*weights, *proposal.domain.symbols})
    for weight, state in dict(zip(weights, proposal.states, strict=True)).items():
        complaint = f"the weight of state {label(state)} is {text(weight)}, which is not positive"
        region = require(region, weight, POSITIVE, complaint)

    def accepted(i: int, j: int) -> Expr:
        there, back = (weights[a] * proposal.weights[a][b] for a, b in ((i, j), (j, i)))
        return tidy(_least(there, back, region) / weights[i], region)

    rows = [
        {j: accepted(i, j) for j in row if i in proposal.weights[j]}
        for i, row in enumerate(proposal.weights)
    ]
    coordinates, premises = proposal.coordinates or function.letters, Premises.inherited(region)
    if not any(chance.has(sp.Min) for row in rows for chance in row.values()):
        return Finite.validated(proposal.states, rows, True, premises, coordinates)
    _require_one_period(rows, proposal, region)
    # As rates they need no self-loop to be positive, and as chances they never add up to over 1.
    return replace(
        Finite.validated(proposal.states, rows, False, premises, coordinates), discrete=True
    )


def _require_one_period(rows: list[dict[int, Expr]], proposal: Finite, region: Region) -> None:
    """A state that rejects moves only for some parameters must be on an odd cycle for all."""
    stays = [tidy(1 - sp.Add(*row.values()), region) for row in rows]
    sure = {i for i, stay in enumerate(stays) if region.always(stay, POSITIVE)}
    ends = [[*row, i] if i in sure else list(row) for i, row in enumerate(rows)]
    with_parity = {
        2 * i + odd: [2 * j + 1 - odd for j in row] for i, row in enumerate(ends) for odd in (0, 1)
    }
    for i, stay in enumerate(stays):
        if i not in sure and stay != 0 and 2 * i + 1 not in reachable(with_parity, [2 * i]):
            raise ParameterDependentError(
                f"whether a move from {label(proposal.states[i])} is ever rejected, and so the "
                "period, depends on the parameters; put the weights in order, as in assume='a < b'"
            )


def _least(a: Expr, b: Expr, region: Region) -> Expr:
    """Return the smaller one, or a minimum that is the same for a move and for the move back."""
    for low, high in ((a, b), (b, a)):
        if region.always(high - low, NONNEGATIVE):
            return low
    return sp.Min(tidy(a, region), tidy(b, region))


def _where_positive(function: StateFunction, proposal: Description, premises: Premises) -> Premises:
    """Narrow the premises to where the weights are positive on states that cannot be listed."""
    try:
        domain = proposal.scaled({...: function.rest}, False, premises).domain
    except InvalidModelError:
        raise InvalidModelError("the weights are not positive at every state") from None
    place, states = general_place(proposal, domain)
    if not states.always(function.at(place), POSITIVE):
        raise InvalidModelError(
            "the weights are not positive at every state, or that cannot be shown; "
            "give a formula for all the states, or a dict with ...: value for the others"
        )
    return Premises.inherited(domain)


def _ratio(after: Expr, before: Expr) -> Expr:
    return after / before if before.has(sp.Piecewise) else cancel(after / before)


def _on_a_line(function: StateFunction, proposal: BirthDeath, premises: Premises) -> Description:
    def accepted(there: Expr, back: Expr, step: int) -> Expr:
        weight, returning = (substitute(x, {K: K + step}) for x in (function.rest, back))
        return sp.Min(there, _ratio(weight, function.rest) * returning, evaluate=False)

    up, down = accepted(proposal.up, proposal.down, 1), accepted(proposal.down, proposal.up, -1)
    coordinates = proposal.coordinates or function.letters
    return birth_death.validated(
        up, down, proposal.capacity, True, premises, coordinates, proposal.lowest
    )


def _by_rules(weight: Expr, rules: Rules) -> Rules:
    """Join the rules that make one step, and set them against those that undo it."""
    chances: dict[tuple[Expr, ...], Expr] = {}
    for move in (one for each in rules.moves for one in each.one_by_one()):
        step = rules.shift(move)
        if move.spread is not None or not all(x.is_Integer for x in step):
            raise NoClosedFormError(
                f"the proposal's rule {move.text!r} is no constant step, and there is no method "
                "for that on states that cannot be listed; give the sizes values with subs"
            )
        chances[step] = chances.get(step, S.Zero) + sp.Piecewise(
            (move.weight, move.guard), (0, True)
        )
    moves = []
    for step, there in chances.items():
        if any(step) and (back := chances.get(tuple(-x for x in step))) is not None:
            end = tuple(x + dx for x, dx in zip(rules.coordinates, step, strict=True))
            returning = _ratio(rules.at(weight, end), weight) * rules.at(back, end)
            written = f"{label(rules.label(rules.coordinates))} -> {label(rules.label(end))}"
            moves.append(Move(written, S.true, end, sp.Min(there, returning, evaluate=False)))
    return replace(rules, moves=tuple(moves), decimals=False)
