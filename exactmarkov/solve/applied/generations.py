"""The size of a generation, whose generating function is the iterate G(G(…G(z)…))."""

from collections.abc import Iterator

import sympy as sp
from sympy import Expr, S

from exactmarkov import limits
from exactmarkov.algebra import names
from exactmarkov.algebra.field import Field, cancel
from exactmarkov.algebra.names import K
from exactmarkov.algebra.numbers import bits
from exactmarkov.algebra.regions.region import Case, Region
from exactmarkov.algebra.roots.implicit import Iterate
from exactmarkov.algebra.signs import POSITIVE
from exactmarkov.algebra.spelling.piecewise import answer, piecewise
from exactmarkov.algebra.spelling.textbook import Writer, tidy
from exactmarkov.algebra.substitution import checked_power, substitute
from exactmarkov.errors import InvalidModelError, NoClosedFormError
from exactmarkov.model.branching import GaltonWatson
from exactmarkov.progress import tracked
from exactmarkov.results.distribution import Distribution
from exactmarkov.results.entries import Entries, Z
from exactmarkov.results.form import in_level
from exactmarkov.results.generated import Generated
from exactmarkov.results.indexed import Indexed
from exactmarkov.results.listed import Listed
from exactmarkov.results.reasons import Reason
from exactmarkov.series.cases import SeqInCases
from exactmarkov.series.coefficients import TwoTerms, quotient_sides
from exactmarkov.series.sums import summed
from exactmarkov.solve.applied.offspring import BRANCHING, law_of, mean_of, pgf_of, pgf_on
from exactmarkov.solve.questions.renewal import GenerationLaw, GenerationPgf
from exactmarkov.solve.solver import Solution

_VARIABLE = names.dummy("x", "the variable of an iterate")
_MOST_WITH_SYMBOLS = 300  # giving up: the largest size in a listed law with parameters
# For display: a longer iterate is left as such, and has only digits.
_WRITTEN_OUT = 6  # generations in a formula
_MOST_BITS = limits.NUMBER_BITS // 20  # of a fraction


class Composed(Reason):
    """G, in `Z`, is iterated at a point, and the result raised to the number of ancestors."""

    pgf: Expr
    generation: Expr
    ancestors: Expr
    point: Expr
    value: Expr


class Coefficients(Reason):
    """The law is read from its generating function."""

    law: Distribution


def iterated(model: GaltonWatson, point: Expr, generation: Expr, region: Region) -> Expr:
    """Return G(G(…G(point)…)), for one ancestor."""
    if generation == 0 or point == 1:
        return point
    childless = region.resolve(law_of(model)[0])
    if point == 0 and region.vanishes(childless):
        return S.Zero
    if region.vanishes(childless - 1):
        return point if region.vanishes(generation) else S.One
    if generation == 1 and point == 0:
        return childless
    pgf = pgf_on(model, region)
    if generation != 1 and (closed := _closed(model, pgf, point, generation, region)) is not None:
        return closed
    if not generation.is_Integer:
        raise NoClosedFormError(
            "the iterates of this generating function have no formula, as they do for geometric "
            "offspring; give the generation as a number"
        )
    limits.require(generation, limits.DEGREE, "the number of generations")
    value = childless if point == 0 else substitute(pgf, {Z: point})
    for done in range(1, generation):
        is_long = bits(value) > _MOST_BITS if value.is_Rational else done >= _WRITTEN_OUT
        if is_long:
            return Iterate(sp.Lambda(_VARIABLE, pgf.xreplace({Z: _VARIABLE})), generation, point)
        value = substitute(pgf, {Z: value})
    return value


def _closed(
    model: GaltonWatson, pgf: Expr, point: Expr, generation: Expr, region: Region
) -> Expr | None:
    """Iterate a power of z, or a G for which 1/(1 - G(z)) is 1/(m(1 - z)) plus a constant."""
    if not pgf.is_rational_function(Z):
        return None
    m = region.reduce(region.resolve(mean_of(model)))
    if m.is_Integer and pgf == Z**m:
        return checked_power(point, checked_power(m, generation))
    if (constant := cancel(1 / (1 - pgf) - 1 / (m * (1 - Z)), region)).has(Z):
        return None
    growth = S.One if region.vanishes(m - 1) else checked_power(m, generation)
    added = generation if growth == 1 else m * (growth - 1) / (m - 1)  # m + m² + … + mⁿ
    return 1 - growth * (1 - point) / (1 + constant * added * (1 - point))


def _whole(model: GaltonWatson, point: Expr, generation: Expr, region: Region) -> Expr:
    """The lines of the ancestors are independent, so their generating functions multiply."""
    return checked_power(iterated(model, point, generation, region), model.ancestors)


def _composed(model: GaltonWatson, point: Expr, generation: Expr, value: Expr) -> Composed:
    return Composed(pgf_of(model), generation, model.ancestors, point, value)


@BRANCHING.answers(GenerationPgf)
def _generation_pgf(model: GaltonWatson, question: GenerationPgf) -> Solution[Expr]:
    z, generation = question.z, question.generation
    if z.is_number and not isinstance(model.masses, dict) and abs(z) > 1:
        raise InvalidModelError(
            "the generating function is given for |z| ≤ 1; pgf('z').expr is its formula"
        )

    def compute(part: Region) -> Expr:
        if z.is_number:
            return _whole(model, z, generation, part)
        return _whole(model, Z, generation, part).xreplace({Z: z})

    value = answer(question.region, compute)
    return Solution(value, lambda: [_composed(model, z, generation, value)])


def _listed(
    model: GaltonWatson, masses: dict[int, Expr], generation: int, region: Region
) -> Listed:
    """Compose the polynomials in FLINT."""
    most = limits.DEGREE if not region.symbols else _MOST_WITH_SYMBOLS
    what = "the largest size of this generation, whose mean, variance and pgf can still be asked,"
    limits.require(generation, limits.DEGREE, "the number of generations")
    limits.require(max(masses) ** generation * model.ancestors, most, what)
    pgf = region.reduce(sp.Add(*(mass * Z**k for k, mass in masses.items())))
    field = Field([pgf, Z], region)
    value, slot, write = field(Z), field.slot(Z), Writer(field, region)
    for _ in range(generation):
        value = field(pgf).at(slot, value)
    parts = tracked((value ** int(model.ancestors)).coefficients(slot), "writing the answer")
    table = {k: write(mass) for k, mass in enumerate(parts) if mass}
    return Listed(tuple(table), tuple(table.values()), region, model.coordinates, model.space)


def _entries(model: GaltonWatson, generation: Expr, region: Region) -> Entries:
    """List a polynomial, or else find the general coefficient if there is one."""
    if generation == 1 and model.ancestors == 1:
        return law_of(model).entries
    if isinstance(model.masses, dict) and generation.is_Integer and model.ancestors.is_Integer:
        return _listed(model, model.masses, int(generation), region)
    cases = region.cases(lambda part: iterated(model, Z, generation, part))
    functions = [Case(part, checked_power(one, model.ancestors)) for part, one in cases]
    if not all(TwoTerms.of(one, Z, part) or _is_fractional(one) for part, one in cases):
        return Generated.on_naturals(region, functions)

    def mass(size: Expr, part: Region) -> Expr:
        one = iterated(model, Z, generation, part)
        if family := TwoTerms.of(one, Z, part):
            return family.coefficient(model.ancestors, size, part)
        return _of_fraction(one, part.reduce(model.ancestors), size, part)

    formula = SeqInCases.of(in_level(region, mass), S.Zero, S.Infinity, region)
    return Indexed(formula, model.coordinates, piecewise(region, functions))


def _is_fractional(pgf: Expr) -> bool:
    top, bottom = map(len, quotient_sides(pgf, Z))
    return top in (1, 2) and bottom == 2


def _of_fraction(pgf: Expr, ancestors: Expr, size: Expr, region: Region) -> Expr:
    """Each line is empty or else geometric; so K lines that live make a negative binomial law."""
    top, bottom = quotient_sides(pgf, Z)
    empty, ratio = (tidy(x / bottom[0], region) for x in (top[0], -bottom[1]))
    if region.vanishes(size):
        return empty**ancestors
    single = tidy((1 - empty) * (1 - ratio), region)
    ways = sp.binomial(ancestors, K) * sp.binomial(size - 1, K - 1)
    term = ways * empty ** (ancestors - K) * single**K * ratio ** (size - K)
    most = ancestors if region.ordered(ancestors, size) else region.reduce(size)
    return summed(term, S.One, most, region)


@BRANCHING.answers(GenerationLaw)
def _generation_law(model: GaltonWatson, question: GenerationLaw) -> Solution[Distribution]:
    generation, region = question.generation, question.region
    law = Distribution(_entries(model, generation, region), region, model.space.law_name)

    def reasons() -> Iterator[Reason]:
        inside = region.declare([Z]).meet(1 - Z, POSITIVE) or region
        value = answer(inside, lambda part: _whole(model, Z, generation, part))
        yield _composed(model, Z, generation, value)
        yield Coefficients(law)

    return Solution(law, reasons)
