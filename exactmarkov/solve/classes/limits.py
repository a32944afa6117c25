"""The long run from a start on infinitely many states, or on a number that is a symbol."""

from typing import Any

import sympy as sp
from sympy import Expr

from exactmarkov.algebra.regions.region import Region
from exactmarkov.errors import NoClosedFormError, UndefinedError
from exactmarkov.results.classification import POSITIVE_RECURRENT
from exactmarkov.results.distribution import Distribution
from exactmarkov.solve.classes.longrun import where_defined
from exactmarkov.solve.classes.view import AnyClasses, ClassOrRun
from exactmarkov.solve.engine import ask
from exactmarkov.solve.obstacles import oscillation
from exactmarkov.solve.questions.hitting import HittingProbability
from exactmarkov.solve.questions.longrun import Limit, TimeAverage


def mixture(view: AnyClasses, question: Limit | TimeAverage) -> Distribution:
    """Mix the laws of the closed classes, each with the probability that a path ends in it."""
    model = view.model

    def compute(region: Region) -> Any:
        shares = _shares(view, question, region)
        if any(view.recurrence(end, region) != POSITIVE_RECURRENT for end, _ in shares):
            return None
        if not region.vanishes(1 - sp.Add(*(share for _, share in shares))):
            return None
        for end, _ in shares:
            require_limit(view, end, question, region)
        return view.mixed(shares, region)

    if (entries := where_defined(view, question.region, compute)) is None:
        raise UndefinedError(
            "there is no limit law from this start: some of the probability escapes to infinity, "
            "or ends in a class that is not positive recurrent"
        )
    return Distribution(entries, question.region, model.law_name)


def _shares(
    view: AnyClasses, question: Limit | TimeAverage, region: Region
) -> list[tuple[ClassOrRun, Expr]]:
    """A path that meets a recurrent class meets each of its states, so one stands for it."""
    closed = [one for part in view.closed(region) for one in view.singled_out(part)]
    if len(closed) == 1 and not view.ways_off(region):
        return [(closed[0], sp.S.One)]
    hits = (
        HittingProbability(region, [view.member(end, region)], question.start) for end in closed
    )
    chances = [region.resolve(ask(view.model, hit)) for hit in hits]
    return [
        pair for pair in zip(closed, chances, strict=True) if not region.is_always_zero(pair[1])
    ]


def require_limit(
    view: AnyClasses, end: ClassOrRun, question: Limit | TimeAverage, region: Region
) -> None:
    """Refuse the limit of a chain whose paths end in a periodic class."""
    if isinstance(question, TimeAverage) or not view.model.discrete:
        return
    if (period := view.period(end, None, region)) == 1:
        return
    (start, *others) = question.start
    if not others and (view.is_irreducible(region) or view.part_of(start, region) == end):
        raise oscillation("the chain", period)
    # The paths may spread evenly over the cyclic classes.
    raise NoClosedFormError(f"the chain has period {period}; ask for time_average(start)")
