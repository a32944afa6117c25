"""Bursts of any law, or of a size that is a symbol, whose individuals each decay at a rate δ.

With bursts of size d at the rate θ_d, balance says that δ·P′/P = Σ θ_d·(z^d − 1)/(z − 1). The r-th
derivative of log P at 1, a *factorial cumulant*, is thus Σ θ_d·d(d − 1)⋯(d − r + 1)/(r·δ). At z = 0
it gives p_0 = exp(−Σ θ_d·H_d/δ), and the cuts give each probability from those below.
The solver for levels has the whole of P where that is elementary.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import sympy as sp
from sympy import Expr, S, Symbol
from sympy.functions.combinatorial.numbers import stirling

from exactmarkov import limits
from exactmarkov.algebra.field import cancel, coefficients_in
from exactmarkov.algebra.names import K
from exactmarkov.algebra.regions.conditions import assuming
from exactmarkov.algebra.regions.region import Region
from exactmarkov.algebra.signs import ANY, NONNEGATIVE, POSITIVE
from exactmarkov.algebra.spelling.piecewise import answer
from exactmarkov.algebra.substitution import has_infinite_value
from exactmarkov.document.sentence import Sentence
from exactmarkov.errors import NoClosedFormError
from exactmarkov.model.countable import Countable
from exactmarkov.model.functions import StateFunction
from exactmarkov.model.jumps import Jump, jumps
from exactmarkov.model.parametric import Parametric
from exactmarkov.model.rules import Move
from exactmarkov.model.states import Coordinates, Lattice
from exactmarkov.results.classification import POSITIVE_RECURRENT, Classification, Ground, Nature
from exactmarkov.results.distribution import Distribution
from exactmarkov.results.on_demand import OnDemand, Source
from exactmarkov.series import accumulate
from exactmarkov.series.pieces import sequence
from exactmarkov.series.terms import at, exponential_parts, fresh_index
from exactmarkov.solve import one_class
from exactmarkov.solve.classes import reasons
from exactmarkov.solve.engine import ask
from exactmarkov.solve.levels.linear_rates import LinearRates
from exactmarkov.solve.questions.longrun import (
    Limit,
    Stationary,
    TimeAverage,
    TransitionRate,
)
from exactmarkov.solve.questions.structure import Classify
from exactmarkov.solve.solver import Solution, Solver

_HIGHEST = 12  # for giving up: the state whose probability is worked out from the cuts


@dataclass(frozen=True)
class Bursts(Source):
    """The stationary law of a process whose bursts have a finite mean."""

    model: Countable
    decay: Expr

    def _sizes(self, region: Region) -> list[Jump]:
        """The bursts, as the moves from 0."""
        return jumps(self.model.rules, (0,), region)

    def rate(self, function: Callable[[Expr], Expr], region: Region) -> Expr:
        """Return Σ θ_d·f(d)/δ, which may be infinite."""
        total = S.Zero
        for jump in self._sizes(region):
            term = jump.weight * function(sp.sympify(jump.target[0]))
            total += accumulate.total(sequence(term, jump.first, jump.last, region), region)
        return total if has_infinite_value(total) else total / self.decay

    def _at_zero(self, region: Region) -> Expr:
        return sp.exp(-self.rate(sp.harmonic, region))

    def _ratios(self, last: int, region: Region) -> list[Expr]:
        """Return p_k/p_0 up to a state: δ·k·p_k is the flow up through the cut under k."""

        def at_least(size: int) -> Expr:
            return self.rate(lambda d: sp.Piecewise((1, d >= size), (0, True)), region)

        limits.require(last, _HIGHEST, "the state whose probability comes from the cuts")
        tails, ratios = [at_least(n + 1) for n in range(last)], [S.One]
        for k in range(1, last + 1):
            ratios.append(cancel(sp.Add(*(p * tails[k - 1 - i] for i, p in enumerate(ratios))) / k))
        return ratios

    def at(self, place: Coordinates, region: Region) -> Expr:
        """Go up the cuts to a numbered state."""
        if not isinstance(state := place[0], int):
            raise NoClosedFormError(
                "the probabilities have no general formula; ask for one state or a moment"
            )
        return answer(region, lambda r: self._at_zero(r) * self._ratios(state, r)[-1])

    def total(self, function: StateFunction, region: Region) -> Expr:
        """Take the mean of the function's last formula, a polynomial, and mend the first states."""
        term = function.rest.xreplace(dict.fromkeys(function.variables, K))

        def compute(part: Region) -> Expr:
            values = sequence(term, S.Zero, S.Infinity, part)
            first, _, (tail, *periodic) = values.pieces[-1]
            if (z := _base(tail, part)) is not None and not first and not periodic:
                return at(tail, 0) * sp.exp(self.rate(partial(_integral, z), part))
            poly = [] if tail == 0 else coefficients_in(tail, K)
            if periodic or poly is None or not first.is_Integer:
                raise NoClosedFormError(
                    "there is no method for this mean, unless it is a power z^k, or far out a "
                    "polynomial"
                )
            mean = self._of_polynomial(poly, part)
            if not first or has_infinite_value(mean):
                return mean
            ratios = enumerate(self._ratios(int(first) - 1, part))
            gaps = (p * (values.at(sp.Integer(k), part) - at(tail, k)) for k, p in ratios)
            return mean + self._at_zero(part) * sp.Add(*gaps)

        return answer(region, compute)

    def _of_polynomial(self, poly: list[Expr], region: Region) -> Expr:
        """Go from factorial cumulants to factorial moments, and on to powers."""
        cumulants = [self.rate(partial(_falling, r), region) / r for r in range(1, len(poly))]
        if any(map(has_infinite_value, cumulants)):
            if not (sign := region.sign(poly[-1])):
                return self._of_polynomial(poly[:-1], region)
            return sign * S.Infinity
        moments = [S.One]
        for n in range(len(cumulants)):
            terms = (sp.binomial(n, r) * cumulants[r] * moments[n - r] for r in range(n + 1))
            moments.append(sp.Add(*terms))
        return sp.Add(
            *(c * stirling(n, r) * moments[r] for n, c in enumerate(poly) for r in range(n + 1))
        )


def _base(term: Expr, region: Region) -> Expr | None:
    """Return z, if a term is a multiple of z^K, and z is not 1 and at most 1 in size."""
    match exponential_parts(term, region):
        case [(_, z, [_])] if z != 1 and region.always(1 - z**2, NONNEGATIVE):
            return z
    return None


def _integral(z: Expr, size: Expr) -> Expr:
    """Return Σ (z^n − 1)/n for n from 1 to a size: what its bursts add to log P."""
    n = fresh_index(z, size)
    return sp.Sum((z**n - 1) / n, (n, 1, size))


def _falling(order: int, size: Expr) -> Expr:
    return sp.Mul(*(size - n for n in range(order)))


def _structure(model: Parametric) -> Bursts | None:
    """Recognise a process on 0, 1, … with deaths at δ·k, and otherwise constant shifts up."""
    if not isinstance(model, Countable) or model.discrete or len(model.coordinates) > 1:
        return None
    rules, (k,) = model.rules, model.coordinates
    deaths = [move for move in rules.moves if rules.shift(move) == (-1,)]
    others = [move for move in rules.moves if move not in deaths]
    decay = cancel(sp.Add(*(move.weight for move in deaths)) / k)
    parts = (sp.Tuple(m.guard, m.over, m.weight, *rules.shift(m)) for m in others)
    if (
        rules.where != (k >= 0)
        or any(move.guard not in (S.true, k > 0, k >= 1) for move in deaths)
        or sp.Tuple(decay, *parts).has(k)
        or not model.domain.always(decay, POSITIVE)
    ):
        return None
    found = Bursts(model, decay)

    def are_bursts(region: Region) -> bool:
        rise = found.rate(lambda d: d, region)
        return not has_infinite_value(rise) and region.holds(rise, POSITIVE)

    goes_up = all(_is_up(move, k, model.domain) for move in others)
    return found if goes_up and all(x for _, x in model.domain.cases(are_bursts)) else None


def _is_up(move: Move, k: Symbol, domain: Region) -> bool:
    """Say whether a shift is never negative."""
    index = [] if move.spread is None else [move.spread]
    declared = domain.declare(index, ANY, integer=True)
    return assuming(declared, move.guard & move.over & (move.target[0] - k < 0)) is None


BURSTS = Solver("bursts with linear decay", _structure)
one_class.add_methods(BURSTS)  # bursts lead as high as one likes, and deaths pass every state


@BURSTS.answers(Stationary)
def _stationary(found: Bursts, question: Stationary) -> Solution[Distribution]:
    model = found.model
    entries = OnDemand(
        Lattice(rules=model.rules, coordinates=model.coordinates), model.domain, found
    )
    law = Distribution(entries, model.domain, model.law_name)
    return Solution(law, lambda: [reasons.HighLevels(LinearRates), reasons.LawInPhases(law, [0])])


@BURSTS.answers(Limit, TimeAverage)
def _long_run(found: Bursts, question: Limit | TimeAverage) -> Distribution:
    return ask(found.model, Stationary(found.model.domain))


@BURSTS.answers(TransitionRate)
def _transition_rate(found: Bursts, question: TransitionRate) -> Solution[Expr]:
    return one_class.transition_rate(found.model)


@BURSTS.answers(Classify)
def _classify(found: Bursts, question: Classify) -> Solution[Classification]:
    """The state itself is a Lyapunov function for Foster's criterion."""
    domain = found.model.domain
    natures = domain.cases(lambda _: Nature(POSITIVE_RECURRENT, POSITIVE_RECURRENT))
    why = Sentence(
        "the bursts have a finite mean, and each individual changes the mean at the rate ",
        -found.decay,
    )
    result = Classification(domain, natures, lambda nature, region: [Ground(why)])
    return Solution(result, lambda: [reasons.Verdicts([(case, None) for case in result.cases])])
