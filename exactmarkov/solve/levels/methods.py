"""The choice of a method from the structure of the rules. A new method is one more branch here."""

from sympy import S

from exactmarkov import limits
from exactmarkov.algebra.regions.region import Region
from exactmarkov.model.countable import Countable
from exactmarkov.model.levels import Node, NoLevelsError
from exactmarkov.solve.levels.falls import Falling
from exactmarkov.solve.levels.homogeneous import Homogeneous, common_factor
from exactmarkov.solve.levels.linear_rates import LinearRates, linear_rates
from exactmarkov.solve.levels.lines import SeparateLines, lines
from exactmarkov.solve.levels.method import Method
from exactmarkov.solve.levels.one_way import Climbing, CountingDown, is_climbing, is_counting_down
from exactmarkov.solve.levels.shape import Shape
from exactmarkov.solve.levels.skip_free import LongBatches, SkipFree, is_skip_free

_HIGHEST = 2_000
_SHORT = 3  # for speed: the longest batch whose balance equations are solved by their roots


def whole_shape(model: Countable, regular: int = 0) -> Shape:
    """Return the graph of all the states, in which those under a level need not be alike."""
    limits.require(regular, _HIGHEST, "the level of a start, a target or a change in a reward")
    return model.domain.remember(
        ("window", model, regular), lambda: Shape.of(model.levels, regular)
    )


def shape(model: Countable) -> Shape:
    """Return the graph of the states that the model's start leads to, or of all if it has none."""
    return model.domain.remember(("shape", model), lambda: _reached(model))


def _reached(model: Countable) -> Shape:
    whole = whole_shape(model)
    if not model.rules.origin:
        return whole
    starts = [_lowest_alike(whole, model.node(point, model.domain)) for point in model.rules.origin]
    return whole_shape(model, max(starts)[0] + 1).part(starts)


def from_class(model: Countable, members: list[Node]) -> Shape:
    """Return the graph of the states that a class of `shape` leads to."""
    return model.domain.remember(("from", model, members[0]), lambda: shape(model).part(members))


def _lowest_alike(whole: Shape, node: Node) -> Node:
    """Return the first state of the same class, if that is infinite and the window shows it."""
    alike = [node] if node[0] < whole.middle else whole.band
    return next((part[0] for part in whole.infinite if set(part).issuperset(alike)), node)


def choose(model: Countable, region: Region, graph: Shape | None = None) -> Method:
    """Return the method for a model, or for a part of its graph, on a region."""
    graph = graph or shape(model)
    return region.remember(("method", graph, region), lambda: _choose(model, graph, region))


def _choose(model: Countable, graph: Shape, region: Region) -> Method:
    levels = model.levels
    if levels.has_falls:
        return Falling.of(levels, graph, region)
    factor = common_factor(levels, region, graph.live)
    if factor != 1 and is_climbing(levels):
        return Climbing(levels, graph, region)
    if factor != 1 and is_counting_down(levels):
        return CountingDown(levels, graph, region)
    if factor == 1 and levels.span > _SHORT and is_skip_free(levels) and (0, 0) in graph.main:
        return LongBatches(levels, graph, region, S.One)
    if factor is not None:
        return Homogeneous(levels, graph, region, region.reduce(factor))
    if is_skip_free(levels):
        return SkipFree(levels, graph, region, S.One)
    if not model.discrete and (rates := linear_rates(levels, region)) is not None:
        return LinearRates(levels, graph, region, rates)
    if (found := lines(model)) is not None:
        return SeparateLines(levels, graph, region, found)
    phases = f" with {len(levels.tails)} phases" * (len(levels.tails) > 1)
    raise NoLevelsError(
        f"it has levels{phases}, but far out its weights are neither constant up to a common "
        "factor, nor linear in the state, nor those of steps in one direction"
    )
