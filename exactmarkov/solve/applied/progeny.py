"""The number T who ever live in a branching process that is sure to die out.

From a ancestors, P(T = n) is a/n times the chance that n individuals have n - a children in all
(Otter and Dwass). From one, the generating function solves H = z·G(H).
"""

from dataclasses import dataclass

import sympy as sp
from sympy import Expr, S

from exactmarkov import limits
from exactmarkov.algebra.names import K
from exactmarkov.algebra.regions.conditions import narrowed
from exactmarkov.algebra.regions.region import Region
from exactmarkov.algebra.roots.fixed_point import fixed_point
from exactmarkov.algebra.signs import POSITIVE
from exactmarkov.algebra.spelling.piecewise import answer
from exactmarkov.algebra.substitution import has_infinite_value
from exactmarkov.errors import NoClosedFormError, UndefinedError
from exactmarkov.model.branching import GaltonWatson
from exactmarkov.model.functions import StateFunction
from exactmarkov.model.states import Interval
from exactmarkov.results.distribution import Distribution
from exactmarkov.results.entries import Z
from exactmarkov.results.on_demand import OnDemand, Source
from exactmarkov.results.reasons import Reason
from exactmarkov.series import accumulate
from exactmarkov.series.coefficients import TwoTerms, by_recurrence
from exactmarkov.series.derivatives import composed, inverted
from exactmarkov.series.pieces import sequence, split
from exactmarkov.series.terms import at, exponential_parts
from exactmarkov.solve.applied.offspring import BRANCHING, law_of, mean_of, pgf_of, pgf_on
from exactmarkov.solve.questions.renewal import TotalProgeny
from exactmarkov.solve.solver import Solution


class Dwass(Reason):
    """The law of the total from the powers of G, which is in `Z`."""

    pgf: Expr
    ancestors: Expr
    law: Distribution


@dataclass(frozen=True)
class Progeny(Source):
    """The law of T."""

    model: GaltonWatson

    def at(self, place: Expr, region: Region) -> Expr:
        """Return P(T = place)."""
        return answer(region, lambda part: self._mass(part.reduce(place), part))

    def _mass(self, n: Expr, region: Region) -> Expr:
        ancestors = region.reduce(self.model.ancestors)
        if not region.at_most(ancestors, n):
            return S.Zero
        if (family := TwoTerms.of(pgf_on(self.model, region), Z, region)) is not None:
            return ancestors / n * family.coefficient(n, n - ancestors, region)
        if n.is_Integer and not ancestors.is_Integer:  # few numbers of ancestors are possible
            ancestors = next(a for a in sp.Range(1, n + 1) if region.at_most(ancestors, a))
        if not (children := n - ancestors).is_Integer:
            raise NoClosedFormError(
                "the probabilities have no general formula; ask for one state, a moment or pgf(z)"
            )
        law = law_of(self.model)
        return ancestors / n * by_recurrence(lambda k: region.resolve(law[k]), n, int(children))

    def _moments(self, order: int, region: Region) -> list[Expr]:
        """Return E[T^r] from r = 0. The cumulant function κ of one line has s = κ - log G(e^κ)."""
        own = [region.resolve(law_of(self.model).moment(r)) for r in range(1, order + 1)]
        if not order or region.vanishes(1 - own[0]):
            return [S.One, *(S.Infinity for _ in own)]
        if not (finite := [x for x in own if not has_infinite_value(x)]):
            return [S.One, *own]
        logarithm = [(-1) ** r * sp.factorial(r) for r in range(order)]
        mean, *higher = composed(logarithm, finite)
        cumulants = inverted([1 - mean, *(-x for x in higher)])
        found = composed([S.One] * order, [self.model.ancestors * x for x in cumulants])
        return [S.One, *found, *own[len(finite) :]]

    def _mean(self, y: Expr, poly: list[Expr], region: Region) -> Expr:
        """Return the mean of y^T times a polynomial in T."""
        if region.vanishes(y - 1):
            terms = zip(poly, self._moments(len(poly) - 1, region), strict=True)
            products = [c * moment for c, moment in terms if c != 0]
            return products[-1] if has_infinite_value(products[-1]) else sp.Add(*products)
        if len(poly) > 1 or not (region.holds(y, POSITIVE) and region.holds(1 - y, POSITIVE)):
            raise _no_sum()
        root = fixed_point(sp.Lambda(Z, y * pgf_on(self.model, region)), region)
        return poly[0] * root**self.model.ancestors

    def total(self, function: StateFunction, region: Region) -> Expr:
        """Take the mean of the function's last formula, and mend the values before that."""

        def compute(part: Region) -> Expr:
            factors = sequence(function.rest, S.One, S.Infinity, part)
            first, _, (tail, *periodic) = factors.pieces[-1]
            if periodic or (parts := exponential_parts(tail, part)) is None:
                raise _no_sum()
            whole = sp.Add(*(at(x, 0) * self._mean(y, poly, part) for x, y, poly in parts))
            gaps = factors.between(S.One, first - 1, part).map(lambda factor: factor - tail)
            if not first.is_Integer:
                masses = split(self._general(part), S.One, first - 1, part)
                return whole + accumulate.total(gaps.times(masses, part), part)
            limits.require(first, limits.DEGREE, "the number of terms in a sum without a formula")
            early = ((n, gaps.at(n, part)) for n in sp.Range(1, first))
            return whole + sp.Add(*(gap * self._mass(n, part) for n, gap in early if gap != 0))

        return answer(region, compute)

    def _general(self, region: Region) -> Expr:
        n = sp.Dummy("n")
        return self.at(n, region.declare([n], integer=True)).xreplace({n: K})


def _no_sum() -> NoClosedFormError:
    return NoClosedFormError(
        "the total progeny has probabilities, moments, and pgf(z) from 0 to 1, "
        "but there is no method for other sums"
    )


@BRANCHING.answers(TotalProgeny)
def _total_progeny(model: GaltonWatson, question: TotalProgeny) -> Solution[Distribution]:
    childless = law_of(model)[0]

    def dies_out(part: Region) -> bool:
        return part.at_most(part.resolve(mean_of(model)), S.One) and not part.vanishes(childless)

    if (region := narrowed(model.domain, dies_out)) is None:
        raise UndefinedError(
            "the line may never die out, so the total progeny may be infinite and has no law on "
            "the whole numbers; see extinction_probability()"
        )
    numbers = Interval(lowest=S.One, coordinates=model.coordinates)
    law = Distribution(
        OnDemand(numbers, region, Progeny(model)), model.domain, model.space.law_name
    )
    return Solution(law, lambda: [Dwass(pgf_of(model), model.ancestors, law)])
