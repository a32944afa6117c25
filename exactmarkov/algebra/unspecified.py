"""Sequences without a formula, such as λ_k: their terms, and statements about them.

A *sequence* is one parameter of a model, and so a Symbol. Its value is a `Lambda`, which a
substitution applies to the index of every `Term`. A *statement* speaks of a whole range of terms.
It is a function with a sign, so that regions split on it as they do on λ - μ.
"""

from collections.abc import Iterable, Iterator, Mapping

import sympy as sp
from sympy import Basic, Expr, Symbol

from exactmarkov.algebra import names

#: The variable of a sequence's value, and of a statement about its terms. A mark tells it from
#: the index of a sum.
INDEX = Symbol("k", integer=True, general=True)


def sequence_named(stem: str, letter: str) -> Symbol:
    """Return the symbol for a sequence, which a mark tells from a constant of that name."""
    return Symbol(f"{stem}_{letter}", sequence=True)


def is_sequence(symbol: Basic) -> bool:
    """Say whether a symbol stands for a whole sequence."""
    return bool(symbol.is_Symbol and symbol.assumptions0.get("sequence"))


def sequences_among(symbols: Iterable[Symbol]) -> list[Symbol]:
    """Return the sequences among some symbols, in order of name."""
    return sorted(filter(is_sequence, symbols), key=names.order)


def gives_sequences(values: Mapping[Symbol, Expr]) -> bool:
    """Say whether a substitution gives some sequence a formula."""
    return any(isinstance(value, sp.Lambda) for value in values.values())


class Term(sp.Function):  # type: ignore[misc]
    """`Term(sequence, index)`, which is positive wherever a model uses it.

    Examples
    --------
    >>> mu, j = sequence_named("mu", "k"), Symbol("j")
    >>> text(Term(mu, j + 1)), Term(mu, j + 1).xreplace({mu: sp.Lambda(INDEX, INDEX**2)})
    ('μ_{j+1}', (j + 1)**2)
    """

    @classmethod
    def eval(cls, sequence: Expr, index: Expr) -> Expr | None:
        """Apply the sequence's value, once it has one."""
        if isinstance(sequence, sp.Lambda):
            return sequence(index)
        if sequence.is_Rational:
            return _specimen(sequence, index)
        return None

    @property
    def sequence(self) -> Symbol:
        """The sequence that it belongs to."""
        return self.args[0]

    @property
    def index(self) -> Expr:
        """Its place in the sequence."""
        return self.args[1]

    @property
    def stem(self) -> str:
        """The name of the sequence, without its subscript."""
        return names.parts(self.sequence.name)[0]

    def _eval_evalf(self, prec: int) -> None:
        return None


def _specimen(x: Expr, index: Expr) -> Expr:
    """Return a term of the sequence that a number stands for at a point of the parameters.

    Answers are tested at such points. The sequence tends to x, is positive at all the integers,
    and has another shape for each x, so that a wrong index shows.
    """
    return x * (2 * index + 1) / (2 * index + 1 + x / (2 + 2 * x))


class Converges(sp.Function):  # type: ignore[misc]
    """The statement `Converges(series)`: 1 if a Sum of positive terms is finite, and else 0."""

    def _eval_evalf(self, prec: int) -> None:
        return None


class LeastSign(sp.Function):  # type: ignore[misc]
    """The statement `LeastSign(Lambda(k, f), first, last)`: the least sign of f on a range.

    It is 1 just if all those values are positive, as on an empty range.
    """

    @classmethod
    def of(cls, term: Expr, first: Expr, last: Expr) -> Expr:
        """Return the statement about a term in K, counted so that λ_{k+1} becomes λ_k."""
        shift = offset(term, names.K)
        general = term.xreplace({names.K: INDEX - shift})
        return cls(sp.Lambda(INDEX, general), first + shift, last + shift)

    def at(self, index: Expr) -> Expr:
        """Return f at an index."""
        return self.args[0](index)

    @property
    def ends(self) -> tuple[Expr, Expr]:
        """The first and the last index."""
        return self.args[1], self.args[2]

    def _eval_evalf(self, prec: int) -> None:
        return None


STATEMENTS = (Converges, LeastSign)


def free_terms(expr: Basic) -> Iterator[Term]:
    """Yield the terms in a formula that are not inside a sum, a product or a statement."""
    nodes = sp.preorder_traversal(expr)
    for node in nodes:
        if isinstance(node, Term):
            yield node
        if isinstance(node, (Term, sp.Sum, sp.Product, *STATEMENTS)):
            nodes.skip()


def is_unspecified(term: Expr) -> bool:
    """Say whether a formula varies with K through an unspecified sequence."""
    if not term.has(Term):
        return False
    return any(
        node.has(names.K) and node.has(Term) for node in term.atoms(Term, sp.Sum, sp.Product)
    )


def offset(expr: Expr, index: Symbol) -> Expr:
    """Return the least number n for which a formula has a free term at index + n, or else 0."""
    gaps = (term.index - index for term in free_terms(expr))
    return min((gap for gap in gaps if gap.is_Integer), default=sp.S.Zero)


def numbered(expr: Basic) -> Basic:
    """Write each term at a number as a constant of its own, λ_0 or λ_1, as finite models do."""
    fixed = (term for term in expr.atoms(Term) if term.index.is_Integer)
    return expr.xreplace({term: Symbol(f"{term.stem}_{term.index}") for term in fixed})
