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
    last = question.last
    top = Reader(model.domain.symbols, [last]).formula(last)
    if not top.is_Integer:
        raise InvalidModelError(
            "give the largest value of the unbounded coordinates as a whole number"
        )
    limits = [
        (c <= top if high is S.Infinity else S.true) & (c >= -top if low.is_infinite else S.true)
        for c, (low, high) in zip(model.coordinates, model.rules.box, strict=True)
    ]
    rules = replace(model.rules, where=sp.And(model.rules.where, *limits), decimals=False)
    return model.rebuild(rules, model.discrete, Premises.inherited(model.domain))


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
