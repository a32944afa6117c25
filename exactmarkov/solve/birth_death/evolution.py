"""A birth-death model at a given time, where a closed form is known.

With rates that are linear in the state, the individuals of the start have independent families
with a linear-fractional law, and immigrants add a Poisson or a negative binomial number.
"""

from collections.abc import Callable, Iterable, Iterator
from functools import partial, reduce
from typing import NamedTuple

import sympy as sp
from sympy import Expr, S

from exactmarkov.algebra.field import coefficients_in, is_zero
from exactmarkov.algebra.names import K
from exactmarkov.algebra.regions.conditions import assuming, describe
from exactmarkov.algebra.regions.region import Case, Region
from exactmarkov.algebra.signs import ANY
from exactmarkov.algebra.spelling.piecewise import answer, piecewise
from exactmarkov.algebra.spelling.textbook import tidy
from exactmarkov.model.birth_death import BirthDeath
from exactmarkov.results.distribution import Distribution
from exactmarkov.results.entries import Z
from exactmarkov.results.indexed import Indexed
from exactmarkov.results.reasons import Reason
from exactmarkov.series.cases import SeqInCases
from exactmarkov.series.sequence import Piece, Seq
from exactmarkov.series.terms import at, fresh_index
from exactmarkov.solve.birth_death.examples import everywhere
from exactmarkov.solve.birth_death.solver import BIRTH_DEATH
from exactmarkov.solve.birth_death.structure import general_case
from exactmarkov.solve.classes.reasons import INDEX
from exactmarkov.solve.in_time import (
    FewStates,
    Generating,
    InParticular,
    after_steps,
    among_few_states,
    entry_of_the_law,
    general_time,
    steps_in,
)
from exactmarkov.solve.questions.evolution import LawAt, Probability
from exactmarkov.solve.relations import Relation
from exactmarkov.solve.solver import Solution

_WRITTEN_OUT = 3  # from a larger start, the law is a Sum over the number of survivors
_MOST_STEPS = 12  # from a symbolic start, each step adds cases at the ends


class _Law(NamedTuple):
    """Each individual's family survives by chance, and `extra(m, n)` is P(n more | m survive)."""

    survival: Expr
    extra: Callable[[Expr, Expr], Expr] | None
    generating: Callable[[Expr], Expr]
    dies_out: bool = False  # whether, without survivors, there are no more


def _coefficients(model: BirthDeath, region: Region) -> tuple[Expr, Expr, Expr] | None:
    """Return (a, θ, μ) if the weights are a·k + θ up and μ·k down, k above the lowest state."""
    lines = []
    for seq in (rates.shifted(int(model.lowest)) for rates in model.rates(region)):
        main = max(seq.pieces, key=lambda piece: piece.first != piece.last).terms[0]
        parts = coefficients_in(main, K)
        for first, last, terms in seq.pieces:
            gaps = (at(term - main, first) if first == last else term - main for term in terms)
            if parts is None or len(parts) > 2 or not all(is_zero(gap, region) for gap in gaps):
                return None
        lines.append([*(parts or ()), S.Zero])
    return lines[0][1], lines[0][0], lines[1][1]


def _top(model: BirthDeath, region: Region) -> Expr:
    """Return how far the last state lies above the lowest."""
    return region.reduce(model.capacity) - model.lowest


def _binomial(n: Expr, m: Expr, p: Expr, q: Expr) -> Expr:
    return sp.binomial(n, m) * p**m * (q ** (n - m) if q != 0 else sp.KroneckerDelta(n, m))


def _law(model: BirthDeath, time: Expr, region: Region) -> _Law | None:
    if time == 0:
        return _Law(S.One, None, lambda i: Z**i)
    if (found := _coefficients(model, region)) is None:
        return None
    a, theta, mu = (tidy(x, region) for x in found)

    def neat(expr: Expr) -> Expr:
        return tidy(expr, region)

    if model.discrete:
        if a != 0 or mu != 0:
            return None
        return _Law(
            S.One,
            lambda m, n: _binomial(time, n, theta, 1 - theta),
            lambda i: Z**i * (1 - theta + theta * Z) ** time,
        )
    if region.vanishes(a):
        stay = sp.exp(-mu * time)
        mean = theta * time if mu == 0 else theta / mu * (1 - stay)
        poisson = None if theta == 0 else lambda m, n: sp.exp(-mean) * mean**n / sp.factorial(n)
        return _Law(stay, poisson, lambda i: (1 - stay + stay * Z) ** i * sp.exp(mean * (Z - 1)))
    if model.capacity is not S.Infinity:  # each of N units switches on at rate -a and off at rate μ
        fade, size = sp.exp((a - mu) * time), _top(model, region)
        on, stay = neat(-a * (1 - fade) / (mu - a)), neat((mu * fade - a) / (mu - a))
        return _Law(
            stay,
            lambda i, n: _binomial(size - i, n, on, neat(1 - on)),
            lambda i: (1 - stay + stay * Z) ** i * (1 - on + on * Z) ** (size - i),
        )
    if region.vanishes(a - mu):
        lost = grown = a * time / (1 + a * time)
    else:
        fade = sp.exp((mu - a) * time)
        lost, grown = (neat(rate * (1 - fade) / (a - mu * fade)) for rate in (mu, a))
    rest, shape = neat(1 - grown), neat(theta / a)

    def negative_binomial(m: Expr, n: Expr) -> Expr:
        return sp.rf(m + shape, n) / sp.factorial(n) * rest ** (m + shape) * grown**n

    def generating(i: Expr) -> Expr:
        family = rest / (1 - grown * Z)
        return (lost + (1 - lost) * Z * family) ** i * family**shape

    return _Law(neat(1 - lost), negative_binomial, generating, shape == 0)


def _only_on(term: Expr, first: Expr, end: Expr, last: Expr) -> Seq:
    """Return the sequence on 0, …, last that is 0 but from `first` to `end`."""
    after = [] if end is S.Infinity else [Piece(end + 1, last, (S.Zero,))]
    return Seq.joined([Piece(S.Zero, first - 1, (S.Zero,)), Piece(first, end, (term,)), *after])


def _added(parts: Iterable[Seq], region: Region) -> Seq:
    return reduce(lambda total, part: total.combine(part, sp.Add, region), parts)


def _from_state(model: BirthDeath, law: _Law, i: Expr, region: Region) -> Seq:
    """Return the law from the state i, with states counted from the lowest."""
    last, lost = _top(model, region), tidy(1 - law.survival, region)
    extra = law.extra
    if law.dies_out and region.vanishes(i):
        return _only_on(S.One, S.Zero, S.Zero, last)
    if lost == 0:
        return (
            _only_on(S.One, i, i, last)
            if extra is None
            else _only_on(extra(i, K - i), i, last, last)
        )
    if extra is None:
        return _only_on(_binomial(i, K, law.survival, lost), S.Zero, i, last)

    def term(m: Expr) -> Expr:
        """Return the probability of K in all, of which m are survivors."""
        return _binomial(i, m, law.survival, lost) * extra(m if last is S.Infinity else i, K - m)

    def part(m: Expr) -> Seq:
        if m == 0 and law.dies_out:
            return _only_on(lost**i, m, m, last)
        return _only_on(term(m), m, last, last)

    if i.is_Integer and i <= _WRITTEN_OUT:
        return _added((part(sp.Integer(m)) for m in range(i + 1)), region)
    m = fresh_index(i, K, *region.symbols)
    least = sp.Integer(law.dies_out)
    few, many = (sp.Sum(term(m), (m, least, most)) for most in (K, i))
    nobody = Piece(S.Zero, least - 1, (lost**i,))
    return Seq.joined([nobody, Piece(least, i - 1, (few,)), Piece(i, last, (many,))])


def _laws(model: BirthDeath, time: Expr, region: Region) -> list[Case[_Law]]:
    """Return the law on each part of a region, or nothing unless there is one everywhere."""
    cases = region.cases(lambda part: _law(model, time, part))
    found = [Case(part, law) for part, law in cases if law is not None]
    return found if len(found) == len(cases) else []


def _has_few_steps(model: BirthDeath, time: Expr) -> bool:
    return bool(model.discrete and time.is_Integer and time <= _MOST_STEPS)


def _indexed(
    model: BirthDeath, region: Region, compute: Callable[[Region], Seq], pgf: Expr | None = None
) -> Distribution:
    """Return the law that `compute` gives with states counted from the lowest."""
    cases = region.cases(lambda part: compute(part).shifted(-int(model.lowest)))
    formula = SeqInCases(region, cases, model.lowest, model.capacity)
    return Distribution(Indexed(formula, model.coordinates, pgf), region, model.law_name)


def _by_families(model: BirthDeath, question: LawAt, laws: list[Case[_Law]]) -> Distribution:
    time, whole = question.at, question.region
    weights = {state - model.lowest: weight for state, weight in question.start.items()}

    def compute(region: Region) -> Seq:
        law = _law(model, time, region)
        assert law is not None
        parts = (
            _from_state(model, law, region.reduce(state), region).map(partial(sp.Mul, weight))
            for state, weight in weights.items()
        )
        return _added(parts, region)

    pgfs = [
        Case(
            part.declare([Z], ANY),
            Z**model.lowest * sp.Add(*(w * law.generating(k) for k, w in weights.items())),
        )
        for part, law in laws
    ]
    return _indexed(model, whole, compute, piecewise(whole.declare([Z], ANY), pgfs))


def _by_paths(model: BirthDeath, question: LawAt) -> Distribution:
    def compute(region: Region) -> Seq:
        law = after_steps(model, int(question.at), question.start, region)
        low, last = model.lowest, _top(model, region)
        return _added((_only_on(p, k - low, k - low, last) for k, p in law.items()), region)

    return _indexed(model, question.region, compute)


@BIRTH_DEATH.answers(LawAt)
def _distribution(model: BirthDeath, question: LawAt) -> Solution[Distribution] | None:
    is_numbered = all(map(model.is_concrete, question.start))
    if is_numbered and steps_in(model, question.at) is not None:
        return None  # finitely many states are reached, and are best listed
    if laws := _laws(model, question.at, question.region):
        law = _by_families(model, question, laws)
        return Solution(law, partial(_reasons, model, question, law))
    if not is_numbered and _has_few_steps(model, question.at):
        return among_few_states(model, question, _by_paths(model, question))
    return None


def _forward(model: BirthDeath, state: Expr, region: Region) -> Relation:
    """Return the right side of the forward equation of a state."""
    terms = [(weight, source) for source, weight in model.arrivals(state, region).items()]
    if (staying := int(model.discrete) - model.outflow(state, region)) != 0:
        terms.append((staying, state))
    return Relation(state, S.One, S.Zero, terms)


def _reasons(model: BirthDeath, question: LawAt, law: Distribution) -> Iterator[Reason]:
    asked = question.equations(model)
    t, region = general_time(model, question.at, question.region)
    if not (laws := _laws(model, t, region)):  # the time is 0
        yield FewStates(asked, law)
        return
    general = law if t == question.at else _by_families(model, LawAt(region, t, asked.start), laws)
    case = describe(general_case(model), within=model.domain)
    equations = everywhere(model, assuming(region, case) or region, partial(_forward, model))
    equations.sort(key=lambda example: not example.relation.place.is_Integer)
    yield Generating(asked._replace(time=t), case, equations, general)
    if t != question.at:
        yield InParticular(asked, law[INDEX])


@BIRTH_DEATH.answers(Probability)
def _probability(model: BirthDeath, question: Probability) -> Solution[Expr] | None:
    def by_paths(region: Region) -> Expr:
        law = after_steps(model, int(question.at), question.start, region)
        return sp.Add(*(p for k, p in law.items() if model.same(k, question.end, region)))

    if _has_few_steps(model, question.at):
        return among_few_states(model, question, answer(question.region, by_paths))
    return entry_of_the_law(model, question) if _laws(model, question.at, question.region) else None
