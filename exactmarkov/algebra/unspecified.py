"""Sequences without a formula, such as λ_k: their terms, and statements about them.

A *sequence* is one parameter of a model, and so a Symbol. Its value is a `General`, which a
substitution applies to the index of every `Term`. A *statement* speaks of a whole range of terms.
It is a function with a sign, so that regions split on it as they do on λ - μ.
"""

from collections.abc import Iterable, Iterator, Mapping
from itertools import starmap

import sympy as sp
from sympy import Basic, Expr, Symbol

from exactmarkov.algebra import names

#: The variable of a sequence's value, and of a statement about its terms. A mark tells it from
#: the index of a sum.
INDEX = Symbol("k", integer=True, general=True)
_PENDING = names.dummy("pending", "a term that is yet to be worked out")
_FIRST_TERMS = 60  # for speed: a series that starts later is not related to others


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
    return any(isinstance(value, General) for value in values.values())


class General(Expr):  # type: ignore[misc]
    """A general term: a formula in `INDEX`, which is bound in it. It is called with an index."""

    is_commutative, is_number = True, False

    def __call__(self, index: Expr) -> Expr:
        """Return the term at an index."""
        inner = {general: general for general in self.args[0].atoms(General)}  # they bind their own
        return self.args[0].xreplace({INDEX: index, **inner})

    @property
    def free_symbols(self) -> set[Symbol]:
        """Its parameters."""
        return set(self.args[0].free_symbols) - {INDEX}


class Pending(General):
    """A general term that is applied inside a sum only when that sum is worked out.

    SymPy would take a sum of known terms for a number, which it may not be, and would lift the
    cases of a Piecewise out of it.
    """

    @classmethod
    def of(cls, term: Expr) -> "Pending":
        """Take a formula in `INDEX`, and hide its cases."""
        return cls(term.replace(sp.Piecewise, lambda *pairs: _Cases(*starmap(sp.Tuple, pairs))))

    def __call__(self, index: Expr) -> Expr:
        """Return the term at an index."""
        term = self.args[0].replace(_Cases, lambda *pairs: sp.Piecewise(*map(tuple, pairs)))
        return term.xreplace({INDEX: index})


class _Cases(Expr):  # type: ignore[misc]
    """The branches of a Piecewise, where SymPy does not see them."""

    is_commutative, is_number = True, False


def at_once(values: Mapping[Symbol, Expr]) -> dict[Symbol, Expr]:
    """Return the same values, none of which is pending."""
    return {s: General(x(INDEX)) if isinstance(x, Pending) else x for s, x in values.items()}


class Term(sp.Function):  # type: ignore[misc]
    """`Term(sequence, index)`, which is positive wherever a model uses it.

    Examples
    --------
    >>> mu, j = sequence_named("mu", "k"), Symbol("j")
    >>> text(Term(mu, j + 1)), Term(mu, j + 1).xreplace({mu: General(INDEX**2)})
    ('μ_{j+1}', (j + 1)**2)
    """

    @classmethod
    def eval(cls, sequence: Expr, index: Expr) -> Expr | None:
        """Apply the sequence's value, once it has one."""
        if isinstance(sequence, General):
            is_bound = any(x == INDEX or "bound" in x.assumptions0 for x in index.free_symbols)
            return None if is_bound and isinstance(sequence, Pending) else sequence(index)
        if sequence.is_Rational:
            return specimen(sequence, index)
        return None

    @property
    def free_symbols(self) -> set[Symbol]:
        """Those of its arguments. One that is pending has a mark too, and so is no number."""
        symbols = self.args[0].free_symbols | self.index.free_symbols
        return {*symbols, _PENDING} if isinstance(self.args[0], Pending) else set(symbols)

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

    def _eval_subs(self, old: Basic, new: Basic) -> Expr | None:
        """To SymPy's own `subs`, a value that is no `General` is that of a constant sequence."""
        is_constant = old == self.sequence and not (isinstance(new, General) or new.is_Dummy)
        return new if is_constant and not is_sequence(new) else None


def specimen(x: Expr, index: Expr) -> Expr:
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
    """The statement `LeastSign(General(f), first, last)`: the least sign of f on a range.

    It is 1 just if all those values are positive, as on an empty range.
    """

    @classmethod
    def of(cls, term: Expr, first: Expr, last: Expr) -> Expr:
        """Return the statement about a term in K, counted so that λ_{k+1} becomes λ_k."""
        shift = offset(term, names.K)
        general = term.xreplace({names.K: INDEX - shift})
        return cls(General(general), first + shift, last + shift)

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


def first_terms_apart(atoms: Iterable[Expr]) -> dict[Expr, Expr]:
    """Write series of the same terms through the one that starts last: Σ_{m≥0} is a_0 + Σ_{m≥1}."""
    families: dict[Expr, list[sp.Sum]] = {}
    for atom in atoms:
        if isinstance(atom, sp.Sum) and len(atom.limits) == 1 and atom.has(Term):
            index, first, last = atom.limits[0]
            is_plain = not atom.function.has(sp.Sum, sp.Product)
            if is_plain and first.is_Integer and first <= _FIRST_TERMS and last is sp.oo:
                families.setdefault(atom.function.xreplace({index: INDEX}), []).append(atom)
    changes = {}
    for term, family in families.items():
        *longer, shortest = sorted(sp.ordered(family), key=lambda series: series.limits[0][1])
        for series in longer:
            places = sp.Range(series.limits[0][1], shortest.limits[0][1])
            changes[series] = sp.Add(shortest, *(term.xreplace({INDEX: k}) for k in places))
    return changes


def numbered(expr: Basic) -> Basic:
    """Write each term at a number as a constant of its own, λ_0 or λ_1, as finite models do."""
    fixed = (term for term in expr.atoms(Term) if term.index.is_Integer)
    return expr.xreplace({term: Symbol(f"{term.stem}_{term.index}") for term in fixed})
