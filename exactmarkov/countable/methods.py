"""The choice of a method from the structure of the rules. A new method is one more branch here."""

from sympy import S

from exactmarkov.algebra.region import Region
from exactmarkov.countable.homogeneous import Homogeneous, common_factor
from exactmarkov.countable.linear_rates import LinearRates, linear_rates
from exactmarkov.countable.method import Method
from exactmarkov.countable.one_way import Climbing, CountingDown, is_climbing, is_counting_down
from exactmarkov.countable.shape import Shape
from exactmarkov.countable.skip_free import SkipFree, is_skip_free
from exactmarkov.model.countable import Countable
from exactmarkov.model.levels import NoLevelsError


def shape(model: Countable) -> Shape:
    """Return the graph of a model, which its questions share."""
    return model.domain.remember(("shape", model), lambda: Shape(model.levels))


def choose(model: Countable, region: Region) -> Method:
    """Return the method for a model, on a region."""
    return region.remember(("method", model, region), lambda: _choose(model, region))


def _choose(model: Countable, region: Region) -> Method:
    levels, graph = model.levels, shape(model)
    factor = common_factor(levels, region)
    if factor != 1 and is_climbing(levels):
        return Climbing(levels, graph, region)
    if factor != 1 and is_counting_down(levels):
        return CountingDown(levels, graph, region)
    if factor is not None:
        return Homogeneous(levels, graph, region, region.reduce(factor))
    if is_skip_free(levels):
        return SkipFree(levels, graph, region, S.One)
    if not model.discrete and (rates := linear_rates(levels, region)) is not None:
        return LinearRates(levels, graph, region, rates)
    phases = f" with {len(levels.tails)} phases" * (len(levels.tails) > 1)
    raise NoLevelsError(
        f"it has levels{phases}, but far out its weights are neither constant up to a common "
        "factor, nor linear in the state, nor those of steps in one direction"
    )
