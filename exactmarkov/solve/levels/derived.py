"""Models made from a countable one, its largest holding rate, and its law after some steps."""

from dataclasses import replace

import sympy as sp
from sympy import Expr, S, Symbol
from sympy.logic.boolalg import Boolean

from exactmarkov.algebra.field import factored
from exactmarkov.algebra.regions.region import Region
from exactmarkov.algebra.spelling.piecewise import answer
from exactmarkov.errors import InvalidModelError
from exactmarkov.model.countable import Countable, total
from exactmarkov.model.description import Description
from exactmarkov.model.domain import Premises
from exactmarkov.model.levels import NoLevelsError
from exactmarkov.solve.birth_death.derived import peaks
from exactmarkov.solve.levels.methods import shape
from exactmarkov.solve.levels.rates import holding_rates
from exactmarkov.solve.levels.solver import LEVELS
from exactmarkov.solve.questions.derived import Embedded, Truncated
from exactmarkov.solve.questions.structure import MaxHoldingRate
from exactmarkov.syntax.reader import Reader


@LEVELS.answers(Truncated)
def _truncated(model: Countable, question: Truncated) -> Description:
    """Bound the unbounded coordinates, or if there are none, those with a symbolic bound."""
    top = Reader(model.domain.symbols, [question.last]).formula(question.last)
    if not top.is_Integer:
        raise InvalidModelError(
            "give the largest value of the unbounded coordinates as a whole number"
        )
    rules, premises = model.rules, Premises.inherited(model.domain)
    is_sized = rules.is_box and not any(end.is_infinite for ends in rules.box for end in ends)
    bounds = [] if is_sized else [rules.where]
    for c, (low, high) in zip(model.coordinates, rules.box, strict=True):
        if is_sized and not high.is_Integer:
            premises = premises.adding(top <= high)
            bounds += [c >= low, c <= top]
        elif is_sized:
            bounds += [c >= low, c <= high]
        if high is S.Infinity:
            bounds.append(c <= top)
        if low.is_infinite:
            bounds.append(c >= -top)
    bounded = replace(rules, where=sp.And(*bounds), decimals=False)
    return model.rebuild(bounded, model.discrete, premises)


@LEVELS.answers(Embedded)
def _embedded(model: Countable, question: Embedded) -> Description:
    rates = holding_rates(model, model.domain)
    inverses = [
        (1 / rate if rate != 0 else S.One, when)
        for rate, when in (rates.args if rates.is_Piecewise else [(rates, True)])
    ]
    rules = model.times(sp.Piecewise(*inverses))
    guarded = (
        new._replace(guard=new.guard & _is_nonzero(old.weight, model.coordinates))
        for old, new in zip(model.rules.moves, rules.moves, strict=True)
    )
    return model.derived(rules=replace(rules, moves=tuple(guarded)), discrete=True)


def _is_nonzero(weight: Expr, coordinates: tuple[Symbol, ...]) -> Boolean:
    """Return the states at which a weight does not vanish; dividing by ν may cancel its zeros."""
    factors = (f for f, power in factored(weight)[1].items() if power > 0 and not f.is_Pow)
    return sp.And(*(sp.Ne(f, 0) for f in factors if f.free_symbols <= set(coordinates)))


@LEVELS.answers(MaxHoldingRate)
def _max_holding_rate(model: Countable, question: MaxHoldingRate) -> Expr:
    levels = model.levels
    nodes, phases = levels.nodes(levels.top + 1), sorted(levels.lasting)
    if model.rules.origin:
        graph = shape(model)
        nodes = [node for node in graph.successors if node[0] < graph.middle]
        phases = sorted(graph.high(graph.successors))

    def compute(region: Region) -> Expr:
        found = [sp.Add(*(total(step, region) for step in levels.row(node))) for node in nodes]
        for steps in (levels.tails[phase] for phase in phases):
            rate = region.reduce(sp.Add(*(total(step, region) for step in steps)))
            _, far, *between = peaks(rate, sp.Integer(levels.top), S.Infinity, region)
            if between and model.rules.origin:  # the start may not lead to those levels
                raise NoLevelsError("its holding rates rise and fall")
            found += [far, *between]
        return region.largest(found)

    return answer(model.domain, compute)
