"""Taking a term apart: its ratio, its kernels, and the indices of sums inside it."""

from collections.abc import Iterator

import sympy as sp
from sympy import Expr, S, Symbol

from exactmarkov.algebra import names
from exactmarkov.algebra.atoms import GAMMAS, outermost
from exactmarkov.algebra.field import Field, cancel, coefficients_in
from exactmarkov.algebra.fraction import RationalFunction
from exactmarkov.algebra.names import K
from exactmarkov.algebra.printing import text
from exactmarkov.algebra.regions.region import Region
from exactmarkov.algebra.substitution import substitute
from exactmarkov.errors import UndecidedError

NO_PARAMETERS = Region()
#: For display: the most terms that are written out beside a known series.
LONGEST_PREFIX = 200
_LONGEST_QUOTATION = 70  # characters, for display


def at(term: Expr, index: Expr | int) -> Expr:
    """Put a value in the place of K."""
    return substitute(term, {K: sp.sympify(index)})


def described(term: Expr) -> str:
    """Write a term for a message, unless it is too long to be recognised."""
    written = text(term)
    return written if len(written) <= _LONGEST_QUOTATION else "a formula in the state k"


def line(expr: Expr) -> tuple[Expr, Expr] | None:
    """Return a and b, if an expression is a + b·K and holds K."""
    parts = coefficients_in(expr, K)
    return (parts[0], parts[1]) if parts and len(parts) == 2 else None


def along(region: Region, first: Expr = S.Zero, last: Expr = S.Infinity) -> Region:
    """Return the region with K in a range, for questions of sign that must not split."""
    return region.between(K, first, last) or region


def whole_periods(first: Expr, last: Expr, period: int) -> Expr:
    """Return the largest n with first + n·period ≤ last. SymPy would leave ∞ - c as it is."""
    return last if last is S.Infinity else sp.floor((last - first) / period)


def fresh_index(body: Expr, *ends: Expr) -> Symbol:
    """Return an index for a Sum or Product of a term in K, whose name is not yet in use."""
    inside = [symbol for symbol in body.atoms(Symbol) if symbol != K]
    return names.index(names.unused("kmlrs", [*inside, *ends]).name)


def unbound(operation: Expr) -> tuple[Expr, Expr, Expr]:
    """Return the term of a Sum or Product, in K, and its first and last index."""
    index, first, last, body = outermost(operation)
    return body.xreplace({index: K}), first, last


def moving(term: Expr) -> list[Expr]:
    """Return the sums and products in a term that depend on K."""
    return [node for node in sp.ordered(term.atoms(sp.Sum, sp.Product)) if node.has(K)]


def is_bessel(factor: Expr) -> bool:
    """Say whether a factor is I_(K + c)(x), for a constant x."""
    is_modified = isinstance(factor, sp.besseli)
    return is_modified and factor.order.diff(K) == 1 and not factor.argument.has(K)


def leading_bessel(factor: Expr) -> Expr:
    """Return (x/2)^ν/ν!, to which I_ν(x) is asymptotic as ν grows."""
    if factor.argument == 0:
        return S.Zero
    return (factor.argument / 2) ** factor.order / sp.factorial(factor.order)


def alternating(term: Expr, region: Region) -> list[Expr]:
    """Return the powers b^f(K) in a term whose base is negative."""
    symbols = set(region.symbols) - {K}
    powers = (p for p in term.atoms(sp.Pow) if p.exp.has(K) and p.base.free_symbols <= symbols)
    return [power for power in sp.ordered(powers) if region.sign(power.base) < 0]


def by_parity(term: Expr, first: Expr, region: Region) -> list[Expr]:
    """Return a term at first + 2K and at first + 2K + 1, without its negative bases."""
    minus = sp.Dummy()  # SymPy would make (-2)^K of 2^K·(-1)^K again
    changes = {p: (-p.base) ** p.exp * minus**p.exp for p in alternating(term, region)}
    halves = (at(term.xreplace(changes), first + 2 * K + n) for n in (0, 1))
    strands = [half.xreplace({minus: S.NegativeOne}) for half in halves]
    if any(alternating(strand, region) for strand in strands):
        raise UndecidedError(
            f"cannot tell the sign of {described(term)} where its base is negative; "
            "narrow the parameters with assume="
        )
    return strands


def ratio(term: Expr, region: Region, first: Expr = S.Zero) -> Expr:
    """Return term(K + 1)/term(K), factored, for K from `first` on."""
    quotient = S.One
    for factor in sp.Mul.make_args(term):
        base, exponent = factor.as_base_exp()
        if isinstance(base, sp.Product) and base.has(K):
            body, _, last = unbound(base)
            steps = sp.expand(at(last, K + 1) - last)
            quotient *= sp.Mul(*(at(body, last + n + 1) for n in range(steps))) ** exponent
        elif (
            base.has(K)
            and base.has(sp.Product, *GAMMAS)
            and not (exponent.has(K) or exponent.is_Integer)
        ):
            quotient *= ratio(base, region, first) ** exponent
        elif factor.has(K):
            quotient *= at(factor, K + 1) / factor
    return cancel(quotient, along(region, first))


def kernels(term: Expr, region: Region) -> Iterator[Expr]:
    """Split a term into a sum, each part one product of powers, factorials and the like in K."""
    field = Field([term], along(region))
    slots = [s for s, g in enumerate(field.generators) if g != K and g.has(K)]
    element = field.normal(field(term)) if slots else None
    if element is None or len({tuple(m[s] for s in slots) for m in element.q.monoms()}) > 1:
        yield term
        return
    groups: dict[tuple[int, ...], dict[tuple[int, ...], int]] = {}
    for monomial, coefficient in element.p.terms():
        groups.setdefault(tuple(int(monomial[s]) for s in slots), {})[monomial] = coefficient
    for key in sorted(groups):
        constant, factors = field.factors(
            RationalFunction.reduced(field.context.from_dict(groups[key]), element.q)
        )
        yield sp.Mul(constant, *(field.polynomial(factor) ** n for factor, n in factors))


def geometric_part(term: Expr, region: Region) -> tuple[Expr, Expr, Expr]:
    """Write a product as (its powers z^K)·rest, and return the powers, z and the rest."""
    powers, rest = sp.sift(sp.Mul.make_args(term), lambda f: f.as_base_exp()[1].has(K), binary=True)
    return sp.Mul(*powers), ratio(sp.Mul(*powers), region), sp.Mul(*rest)


def exponential_parts(term: Expr, region: Region) -> list[tuple[Expr, Expr, list[Expr]]] | None:
    """Write a term as Σ z^K·polynomial, and return each power, z and the coefficients."""
    if term == 0:
        return []
    parts = []
    for kernel in kernels(term, region):
        powers, z, rest = geometric_part(kernel, region)
        if (poly := coefficients_in(cancel(rest), K)) is None or z.has(K):
            return None
        parts.append((powers, z, poly))
    return parts
