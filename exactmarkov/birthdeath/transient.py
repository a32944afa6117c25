"""A birth-death model at a given time, where a closed form is known.

With rates that are linear in the state, the individuals of the start have independent families
with a linear-fractional law, and immigrants add a Poisson or a negative binomial number.
"""

from collections.abc import Callable
from typing import NamedTuple

import sympy as sp
from sympy import Expr, S

from exactmarkov import questions
from exactmarkov.algebra.field import coefficients_in, is_zero
from exactmarkov.algebra.names import K
from exactmarkov.algebra.piecewise import joined
from exactmarkov.algebra.region import Case, Region
from exactmarkov.algebra.textbook import tidy
from exactmarkov.birthdeath.line import blocks
from exactmarkov.model.birth_death import BirthDeath
from exactmarkov.model.description import Start
from exactmarkov.nearby import nearby_distribution, window
from exactmarkov.results.distribution import Distribution
from exactmarkov.results.entries import Indexed, Z
from exactmarkov.results.hitting_time import HittingTime
from exactmarkov.series.formula import Formula
from exactmarkov.series.sequence import Piece, Seq
from exactmarkov.series.terms import at, fresh_index


class _Law(NamedTuple):
    """Each individual's family survives with a probability, and `extra(m, n)` is P(n more | m survive)."""

    survival: Expr
    extra: Callable[[Expr, Expr], Expr] | None
    generating: Callable[[Expr], Expr]


def _coefficients(model: BirthDeath, region: Region) -> tuple[Expr, Expr, Expr] | None:
    """Return (a, θ, μ) if the weights are a·k + θ up and μ·k down at every state."""
    lines = []
    for seq in model.rates(region):
        main = max(seq.pieces, key=lambda piece: piece.first != piece.last).terms[0]
        parts = coefficients_in(main, K)
        for first, last, terms in seq.pieces:
            gaps = (at(term - main, first) if first == last else term - main for term in terms)
            if parts is None or len(parts) > 2 or not all(is_zero(gap, region) for gap in gaps):
                return None
        lines.append([*(parts or ()), S.Zero])
    return lines[0][1], lines[0][0], lines[1][1]


def _binomial(n: Expr, m: Expr, p: Expr, q: Expr) -> Expr:
    return sp.binomial(n, m) * p**m * (q ** (n - m) if q != 0 else sp.KroneckerDelta(n, m))


def _law(model: BirthDeath, time: Expr, region: Region) -> _Law | None:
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
    if a == 0:
        stay = sp.exp(-mu * time)
        mean = theta * time if mu == 0 else theta / mu * (1 - stay)
        poisson = None if theta == 0 else lambda m, n: sp.exp(-mean) * mean**n / sp.factorial(n)
        return _Law(stay, poisson, lambda i: (1 - stay + stay * Z) ** i * sp.exp(mean * (Z - 1)))
    if model.capacity is not S.Infinity:  # each of N units switches on at rate -a and off at rate μ
        fade, size = sp.exp((a - mu) * time), region.reduce(model.capacity)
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
        if m + shape == 0:
            return sp.KroneckerDelta(n, 0)
        return sp.rf(m + shape, n) / sp.factorial(n) * rest ** (m + shape) * grown**n

    def generating(i: Expr) -> Expr:
        family = rest / (1 - grown * Z)
        return (lost + (1 - lost) * Z * family) ** i * family**shape

    return _Law(neat(1 - lost), negative_binomial, generating)


def _from_state(model: BirthDeath, law: _Law, i: Expr, region: Region) -> Seq:
    last, lost = region.reduce(model.capacity), tidy(1 - law.survival, region)
    zeros = Seq.single(S.Zero, S.Zero, last)

    def on(term: Expr, first: Expr, end: Expr) -> Seq:
        after = [] if end is S.Infinity else [Piece(end + 1, last, (S.Zero,))]
        return Seq.joined([Piece(S.Zero, first - 1, (S.Zero,)), Piece(first, end, (term,)), *after])

    if law.extra is None:
        return on(_binomial(i, K, law.survival, lost), S.Zero, i)
    extra = law.extra

    def part(m: Expr) -> Expr:
        return _binomial(i, m, law.survival, lost) * extra(m if last is S.Infinity else i, K - m)

    if lost == 0:
        return on(extra(i, K - i), i, last)
    if not i.is_Integer:
        m = fresh_index(i, law.survival, extra(i, i), K)
        return Seq.single(sp.Sum(part(m), (m, 0, K)), S.Zero, last)
    for m in map(sp.Integer, range(i + 1)):
        term = part(m)
        lone = term.has(sp.KroneckerDelta)
        zeros = zeros.combine(
            on(at(term, m) if lone else term, m, m if lone else last), sp.Add, region
        )
    return zeros


@questions.distribution.register
def _distribution(model: BirthDeath, time: Expr, start: Start) -> Distribution:
    laws = start.region.cases(lambda region: _law(model, time, region))
    if (model.discrete and time.is_Integer and all(k.is_Integer for k in start.weights)) or any(
        law is None for _, law in laws
    ):
        return nearby_distribution(model, time, start)

    def compute(region: Region) -> Seq:
        law, total = (
            _law(model, time, region),
            Seq.single(S.Zero, S.Zero, region.reduce(model.capacity)),
        )
        assert law is not None
        for state, weight in start.weights.items():
            total = total.combine(
                _from_state(model, law, region.reduce(state), region),
                lambda a, b, w=weight: a + w * b,
                region,
            )  # type: ignore[misc]
        return total

    formula = Formula(start.region, start.region.cases(compute), S.Zero, model.capacity)
    with_z = start.region.declare([Z])
    pgfs = [
        Case(r.declare([Z]), sp.Add(*(w * law.generating(k) for k, w in start.weights.items())))
        for r, law in laws
        if law
    ]
    return Distribution(
        Indexed(formula, model.coordinates, joined(with_z, pgfs)), start.region, model.law_name
    )


def _ceiling(model: BirthDeath, places: list[Expr]) -> int | None:
    """Return a state that lies above some others, and from which no path comes down."""
    cases = model.domain.cases(lambda region: blocks(model, region)[-1])
    if all(p.is_Integer for p in places) and all(
        b.infinite and not b.is_class and b.exits_up and b.first.is_Integer for _, b in cases
    ):
        return int(max(*places, *(block.first for _, block in cases))) + 1
    return None


@questions.probability.register
def _probability(model: BirthDeath, time: Expr, start: Start, end: Expr) -> Expr:
    if (top := _ceiling(model, [end, *start.weights])) is not None:
        finite = window(model, list(map(sp.Integer, range(top + 1))), start.region)
        return questions.probability(
            finite,
            time,
            Start({int(k): w for k, w in start.weights.items()}, start.region),
            int(end),
        )
    return _distribution(model, time, start)[end]


@questions.hitting_time.register
def _hitting_time(model: BirthDeath, passage: questions.Passage) -> HittingTime:
    places = [*passage.target, *passage.avoid]
    start = passage.start or {}
    if not all(p.is_Integer for p in (*places, *start)) or model.capacity is not S.Infinity:
        raise questions.no_method("the law of a hitting time")
    top = (
        max(places) if places and max(places) >= max(start) else _ceiling(model, [*places, *start])
    )
    if top is None:
        raise questions.no_method("the law of a hitting time from above")
    finite = window(model, list(map(sp.Integer, range(top + 1))), passage.region)
    as_positions = [list(map(int, group)) for group in (passage.target, passage.avoid)]
    return questions.hitting_time(
        finite,
        questions.Passage(*as_positions, {int(k): w for k, w in start.items()}, passage.region),
    )  # type: ignore[call-arg]
