"""A total reward with gains and losses by moves, which cancel in the mean reward of a state."""

from __future__ import annotations

from dataclasses import replace

from sympy import Expr, S

from exactmarkov.algebra.regions.region import Region
from exactmarkov.algebra.substitution import has_infinite_value
from exactmarkov.errors import NoClosedFormError
from exactmarkov.model.description import Description
from exactmarkov.model.events import general_place
from exactmarkov.model.finite import Finite
from exactmarkov.solve.engine import ask, solve
from exactmarkov.solve.questions.hitting import ByStart, TotalReward
from exactmarkov.solve.sets import BY_SETS
from exactmarkov.solve.solver import Solution


@BY_SETS.answers(TotalReward)
def _total_reward(model: Description, question: TotalReward) -> Solution[ByStart] | None:
    """A finite total of the means is the mean of the total if the sizes have a finite total too."""
    if question.reward.gross is None:
        return None
    net, gross = question.reward._replace(gross=None), question.reward.gross()
    solution = solve(model, replace(question, reward=net))
    if (gross.table, gross.rest) == (net.table, net.rest):
        return solution
    sizes, region = ask(model, replace(question, reward=gross)), question.region
    if isinstance(sizes, Expr):
        pairs = [(solution.value, sizes)]
    elif isinstance(model, Finite):
        pairs = list(zip(solution.value.values(), sizes.values(), strict=True))
    else:
        place, region = general_place(model, region)
        pairs = [(solution.value.entries.at(place, region), sizes.entries.at(place, region))]

    def cancels(part: Region) -> bool:
        return any(
            part.resolve(size) is S.Infinity and not has_infinite_value(part.resolve(x))
            for x, size in pairs
        )

    if any(found for _, found in region.cases(cancels)):
        raise NoClosedFormError(
            "the gains and losses of the moves may both be infinite, and there is no method for "
            "their difference; ask for each by itself"
        )
    return solution
