"""Rules in several coordinates whose stationary law is a product: Jackson's networks.

Each coordinate is a node, whose *marginal* is the birth-death model with the node's total inflow
as its weight up and its service as its weight down. A node that exchanges nothing with the others
may be any birth-death model.

The product w of the marginals' invariant measures solves the balance equations. Its flows are
sums of short cycles x → x + e_i → … → x + e_j → x, so the model's capacities lie within constant
factors of those of the marginals run independently, and the two are recurrent or transient
together.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace

import sympy as sp
from sympy import Expr, S, Symbol
from sympy.logic.boolalg import Boolean

from exactmarkov.algebra.field import cancel, is_zero
from exactmarkov.algebra.names import K
from exactmarkov.algebra.printing import text
from exactmarkov.algebra.regions.region import Region
from exactmarkov.errors import NoClosedFormError, NotUniqueError, UndecidedError, UndefinedError
from exactmarkov.linear.solve import left_kernel
from exactmarkov.linear.system import reachable
from exactmarkov.model.birth_death import BirthDeath
from exactmarkov.model.domain import Premises
from exactmarkov.model.finite import Generator
from exactmarkov.model.rules import Rules
from exactmarkov.results.classification import (
    NULL_RECURRENT,
    POSITIVE_RECURRENT,
    TRANSIENT,
    Classification,
    Ground,
    Nature,
)
from exactmarkov.results.distribution import Distribution
from exactmarkov.results.entries import Indexed
from exactmarkov.results.product import Product
from exactmarkov.series.pieces import sequence
from exactmarkov.series.terms import at
from exactmarkov.solve.birth_death.classify import grounds, nature
from exactmarkov.solve.birth_death.line import blocks
from exactmarkov.solve.engine import ask
from exactmarkov.solve.questions.longrun import Stationary
from exactmarkov.solve.questions.structure import IsIrreducible

#: Where customers come from and leave to.
OUTSIDE = -1
#: Weights that are not zero, by the nodes from and to.
Routes = dict[tuple[int, int], Expr]


def successors(routes: Iterable[tuple[int, int]], size: int) -> dict[int, list[int]]:
    """Return where each node, and the outside, leads."""
    graph: dict[int, list[int]] = {n: [] for n in (OUTSIDE, *range(size))}
    for i, j in routes:
        graph[i].append(j)
    return graph


def visits(routes: Routes, size: int, origin: int, region: Region) -> list[Expr] | None:
    """Solve the traffic equations: the mean visits to each node for one visit to `origin`.

    Return None if some node cannot reach the origin.

    Examples
    --------
    >>> half = S.Half
    >>> visits({(OUTSIDE, 0): S(3), (0, 0): half, (0, OUTSIDE): half}, 1, OUTSIDE, Region())
    [6]
    """
    graph = successors(routes, size)
    if not reachable(successors([(j, i) for i, j in routes], size), [origin]) >= {*range(size)}:
        return None
    order = [origin, *sorted(reachable(graph, [origin]) - {origin})]
    reached = {node: n for n, node in enumerate(order)}
    weights = [{reached[j]: routes[i, j] for j in graph[i] if j != i} for i in reached]
    generator = Generator(weights, region)
    kernel = left_kernel(generator.rows) if len(reached) > 1 else {0: generator.one}
    return [
        generator.write(kernel[reached[node]] / kernel[0]) if node in reached else S.Zero
        for node in range(size)
    ]


def node(
    up: Expr, down: Expr, domain: Region, capacity: Expr = S.Infinity, lowest: Expr = S.Zero
) -> BirthDeath:
    """Return the marginal with some weights, which are known to be valid."""
    premises = Premises(integers=domain.integers)
    return BirthDeath(
        up=up,
        down=down,
        capacity=capacity,
        lowest=lowest,
        discrete=False,
        domain=domain,
        premises=premises,
    )


def marginals(rules: Rules, domain: Region) -> list[BirthDeath] | None:
    """Return a marginal for each coordinate, as a process, or None if there is no product form."""
    size, steps = len(rules.coordinates), _steps(rules)
    if steps is None:
        return None
    linked = {n for pair in steps if OUTSIDE not in pair for n in pair}
    services = [sp.Add(*(w for (i, _), w in steps.items() if i == n)) for n in range(size)]
    routes: Routes = {(n, OUTSIDE): S.One for n in range(size) if n not in linked}
    if any(rules.box[n] != (0, S.Infinity) or _vanishes(services[n], domain) for n in linked):
        return None
    for (i, j), weight in steps.items():
        if {i, j} & linked:
            whole, first = (S.One, S.Zero) if i == OUTSIDE else (services[i], S.One)
            if (share := _constant_ratio(weight, whole, first, domain)) is None:
                return None
            if share != 0:
                routes[i, j] = share
    if (inflows := visits(routes, size, OUTSIDE, domain)) is None:
        return None
    ups = [inflows[n] if n in linked else steps.get((OUTSIDE, n), S.Zero) for n in range(size)]
    return [
        node(ups[n], services[n], domain, capacity, lowest)
        for n, (lowest, capacity) in enumerate(rules.box)
    ]


def _steps(rules: Rules) -> Routes | None:
    """Return the weight of each move of one customer, in the number K at the node that it leaves.

    An arrival may depend on the number at the node that it enters.
    """
    coordinates = rules.coordinates
    bounds = [part for part in sp.And.make_args(rules.where) if part.has(*coordinates)]
    if not (rules.is_box and all(low.is_Integer and low >= 0 for low, _ in rules.box)):
        return None
    steps: Routes = {}
    for move in rules.moves:
        tests = sp.And.make_args(move.guard)
        pinned = {t.lhs: t.rhs for t in tests if isinstance(t, sp.Eq) and t.lhs in coordinates}
        pairs = list(zip(move.target, coordinates, strict=True))
        if sum(target != x for target, x in pairs) == 1:  # staying at 0 is no move
            pairs = [(x - 1 if target == sp.Max(x - 1, 0) else target, x) for target, x in pairs]
        shift = [sp.expand((target - x).xreplace(pinned)) for target, x in pairs]
        if move.spread or sorted(map(str, filter(None, shift))) not in (
            [],
            ["1"],
            ["-1"],
            ["-1", "1"],
        ):
            return None
        if any(shift):
            i, j = (shift.index(step) if step in shift else OUTSIDE for step in (-1, 1))
            guard = sp.And(*(test for test in tests if test not in bounds))
            weight = sp.Piecewise((move.weight, guard), (0, True))
            own = weight.xreplace({coordinates[j if i == OUTSIDE else i]: K})
            steps[i, j] = steps.get((i, j), S.Zero) + own
    return None if any(weight.has(*coordinates) for weight in steps.values()) else steps


def _vanishes(service: Expr, domain: Region) -> bool:
    """Say whether a node that has customers may fail to serve them."""
    model = node(S.One, service, domain)
    return any(value for _, value in domain.cases(lambda part: len(blocks(model, part)) > 1))


def _constant_ratio(part: Expr, whole: Expr, first: Expr, domain: Region) -> Expr | None:
    """Return the quotient of two weights, if it is the same for each K from `first`."""

    def quotients(region: Region) -> list[Expr]:
        above, below = (sequence(weight, first, S.Infinity, region) for weight in (part, whole))
        ratios = above.combine(below, lambda a, b: a / b, region)
        return [
            cancel(at(term, piece.first) if piece.first == piece.last else term, region)
            for piece in ratios.pieces
            for term in piece.terms
        ]

    cases = domain.cases(quotients)
    guess = min(cases, key=lambda case: len(case.region.solved)).value[-1]
    same = not guess.has(K) and all(
        is_zero(region.reduce(ratio - guess), region) for region, found in cases for ratio in found
    )
    return guess if same else None


def _required(rules: Rules, domain: Region) -> list[BirthDeath]:
    if (found := marginals(rules, domain)) is None:
        raise NoClosedFormError(
            "these rules are neither a Jackson network nor independent birth-death coordinates, "
            "so no product form is known; bound the coordinates with numbers in where="
        )
    if rules.origin and any(_has_several_ends(model) for model in found):
        raise NoClosedFormError(
            "the rules have a product form, but the start may lead to only some of its classes; "
            "give the bounds of those in where="
        )
    return found


def _has_several_ends(model: BirthDeath) -> bool:
    """Say whether the paths of a marginal can end up in different classes, or far out."""

    def count(region: Region) -> int:
        every = blocks(model, region)
        ends = [b for b in every if b.closed or (b.infinite and b.exits_up)]
        return sum(1 if block.is_class or block.exits_up else 2 for block in ends)

    return any(ends > 1 for _, ends in model.domain.cases(count))


def is_irreducible(rules: Rules, domain: Region) -> bool | Boolean:
    """Say whether all states communicate, as they do if those of each marginal do.

    A customer can then be led from outside to any node, and from there out again.
    """
    found = sp.And(*(ask(each, IsIrreducible(each.domain)) for each in _required(rules, domain)))
    if rules.origin and found is not S.true:
        raise NoClosedFormError(
            "the rules have a product form, but the start leads to only some of its states; "
            "give the bounds of those in where="
        )
    return bool(found) if found in (S.true, S.false) else found


def joint_law(nodes: Sequence[BirthDeath], coordinates: Sequence[Symbol]) -> Product:
    """Return the product of the marginals' stationary laws, where they all have one."""
    region, laws = nodes[0].domain, []
    for model, coordinate in zip(nodes, coordinates, strict=True):
        try:
            law = ask(replace(model, domain=region), Stationary(region)).entries
        except (UndefinedError, NotUniqueError) as error:
            raise type(error)(f"in the coordinate {text(coordinate)}, {error}") from None
        assert isinstance(law, Indexed)
        laws.append(law)
        region = law.region
    product = Product(tuple(laws), tuple(coordinates), region)
    return product if region is nodes[0].domain else product.mapped(lambda value: value, region)


def stationary(rules: Rules, domain: Region, discrete: bool) -> Distribution:
    """Return the product form, on the part of the domain where each marginal has a steady state."""
    name = "π" if discrete or Symbol("p") in domain.symbols else "p"
    return Distribution(joint_law(_required(rules, domain), rules.coordinates), domain, name)


def classify(rules: Rules, domain: Region, discrete: bool) -> Classification:
    """Classify an irreducible product form by its marginals."""
    nodes = _required(rules, domain)

    def verdict(region: Region) -> Nature:
        found = _joint_nature(nodes, rules.coordinates, region)
        return Nature(found.recurrence, found.recurrence) if discrete else found

    return Classification(domain, domain.cases(verdict), _Grounds(nodes, rules.coordinates))


def _joint_nature(
    nodes: Sequence[BirthDeath], coordinates: Sequence[Symbol], region: Region
) -> Nature:
    natures = []
    for model, coordinate in zip(nodes, coordinates, strict=True):
        block, *others = blocks(model, region)
        if others or not block.is_class:
            raise UndecidedError(
                f"the rules have a product form, but not all values of {text(coordinate)} "
                "communicate; classify that coordinate by itself, with birth_death"
            )
        natures.append(nature(model, block, region))
    irregular = any(own.irregular for own in natures)
    zero_rate = all(own.zero_rate for own in natures)
    null = [m for m, own in zip(nodes, natures, strict=True) if own.recurrence == NULL_RECURRENT]
    if any(own.recurrence == TRANSIENT for own in natures):
        return Nature(TRANSIENT, TRANSIENT, irregular, zero_rate)
    if not null:
        brisk = all(own.embedded_recurrence == POSITIVE_RECURRENT for own in natures)
        return Nature(POSITIVE_RECURRENT, POSITIVE_RECURRENT if brisk else NULL_RECURRENT)
    if len(null) > 1 and not all(_is_simple_walk(model, region) for model in null):
        raise UndecidedError(
            f"the rules have a product form with {len(null)} null recurrent coordinates, so there "
            "is no steady state, but cannot tell whether together they are recurrent"
        )
    kind = NULL_RECURRENT if len(null) <= 2 else TRANSIENT  # Pólya
    return Nature(kind, kind, False, zero_rate)


def _is_simple_walk(model: BirthDeath, region: Region) -> bool:
    """Say whether the weights of a null recurrent marginal are constant beyond some state."""
    tails = (rates.pieces[-1].terms for rates in model.rates(region))
    return not any(term.has(K) for terms in tails for term in terms)


class _Grounds:
    """The argument for a verdict: the theorem, and each marginal's series where it has one."""

    def __init__(self, nodes: Sequence[BirthDeath], coordinates: Sequence[Symbol]) -> None:
        self._named = list(zip(coordinates, nodes, strict=True))

    def __call__(self, verdict: Nature, region: Region) -> list[Ground]:
        factors = "an invariant measure is a product of birth–death factors, and "
        reason = {
            POSITIVE_RECURRENT: "the law has product form, and each marginal is positive recurrent",
            NULL_RECURRENT: factors + "one or two are null recurrent, and the others positive",
            TRANSIENT: factors + "one is transient, or else three are null recurrent walks",
        }
        found = [Ground(reason[verdict.recurrence])]
        of = "for" if verdict.recurrence == POSITIVE_RECURRENT else "for the factor of"
        for coordinate, model in self._named:
            natures = {own for _, own in region.cases(_own_nature(model))}
            if len(natures) == 1:
                found += [
                    Ground(f"{of} {text(coordinate)}, {statement}", series)
                    for statement, series in grounds(model, None, natures.pop(), region)
                ]
        return found


def _own_nature(model: BirthDeath) -> Callable[[Region], Nature]:
    return lambda region: nature(model, blocks(model, region)[0], region)
