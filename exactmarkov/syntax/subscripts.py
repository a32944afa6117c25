"""λ_k and μ(k): spellings that mean a sequence in print, and something else in a formula.

In the weights of a chain or a process, λ_k is a term of an unspecified sequence. Where no sequence
can stand it is refused, and so is μ(k) everywhere.
"""

import re
from collections.abc import Collection, Iterable, Mapping

import sympy as sp
from sympy import Basic, Expr, Symbol

from exactmarkov.algebra import names, printing
from exactmarkov.algebra.unspecified import Term, is_sequence, sequence_named
from exactmarkov.errors import InvalidModelError
from exactmarkov.syntax.functions import FUNCTIONS
from exactmarkov.syntax.grammar import quoted
from exactmarkov.syntax.latex import in_plain_text
from exactmarkov.syntax.parser import parse

_STEM = r"(?:(?<![A-Za-z])[A-Za-z]+|[^\W\d_A-Za-z₀-₉])[0-9₀-₉]*"
_SUBSCRIPTED = re.compile(rf"{_STEM}((?:_[A-Za-z0-9]+)+)")
_APPLIED = re.compile(rf"({_STEM}(?:_[A-Za-z0-9]+){{0,9}})\s*[(\[{{]\s*(\w+)\s*[)\]}}]")
_WORDS = {*FUNCTIONS, "if", "else", "for", "and", "or", "not", "otherwise"}
#: The letters that are an index wherever they are the subscript of a known sequence.
_INDICES = (*names.STATE_NAMES, "m", names.STATE_NAME)


def sequences_in(values: Iterable[object], indices: Collection[str]) -> list[Symbol]:
    """Return a sequence for each name that has one of `indices` in its subscript.

    Examples
    --------
    >>> sequences_in(["λ_k + μ_{k+1}", "λ_0", "a_up", 3], ["k"])
    [lamda_k, mu_k]
    """
    found: dict[str, Symbol] = {}
    for value in values:
        expr = parse(value) if isinstance(value, str) else value
        if not isinstance(expr, Basic) or expr.is_Number:
            continue
        written = {names.parts(s.name) for s in expr.free_symbols if not is_sequence(s)}
        written |= {(x.stem, s.name) for x in expr.atoms(Term) for s in x.index.free_symbols}
        for stem, subscript in sorted(written):
            if subscript in indices:
                found.setdefault(stem, sequence_named(stem, subscript))
    return list(found.values())


def with_terms(expr: Basic, known: Mapping[tuple[str, str], Symbol], typed: bool) -> Basic:
    """Write λ_0, λ_k and λ_N as terms, if λ is among the `known` symbols as a sequence.

    In text that was `typed`, a term such as μ_{k+1} of any other sequence is refused.
    """
    sequences = {stem: symbol for (stem, _), symbol in known.items() if is_sequence(symbol)}
    letters = {*_INDICES, *(s.name for s in (*known.values(), *expr.free_symbols))}
    changes: dict[Expr, Expr] = {}
    for symbol in expr.free_symbols:
        stem, subscript = names.parts(symbol.name)
        if stem not in sequences:
            if typed and is_sequence(symbol):
                term = next(x for x in sp.ordered(expr.atoms(Term)) if x.sequence == symbol)
                raise _sequence(printing.text(term), subscript)
        elif is_sequence(symbol):
            changes[symbol] = sequences[stem]
        elif subscript.isdigit() and (stem, subscript) not in known:
            changes[symbol] = Term(sequences[stem], sp.Integer(subscript))
        elif subscript in letters or (stem, subscript) == names.parts(sequences[stem].name):
            changes[symbol] = Term(sequences[stem], Symbol(subscript))
    written = expr.xreplace(changes)
    for term in written.atoms(Term):
        whole = {s: sp.Dummy(integer=True) for s in term.index.free_symbols}
        if term.index.has(Term) or not term.index.xreplace(whole).is_integer:
            raise InvalidModelError(f"the subscript of {printing.text(term)} is not a whole number")
    return written


def refuse_sequences(
    values: Iterable[object], indices: Collection[str], known: Collection[Symbol] = ()
) -> None:
    """Refuse a new name with one of `indices` as its subscript, and any name applied to one.

    Examples
    --------
    >>> refuse_sequences(["μ(N - k)", "λ_0"], ["k"])
    >>> refuse_sequences(["μ(k)"], ["k"])
    Traceback (most recent call last):
    exactmarkov.errors.InvalidModelError: 'μ(k)' may be a product or a function of k; ...
    """
    old = {names.parts(symbol.name) for symbol in known}
    old |= {(names.parts(s.name)[0], k) for s in known if is_sequence(s) for k in indices}
    indices = [*indices, "".join(indices)]  # p_ij has both coordinates
    for value in values:
        if isinstance(value, Basic):
            value = " ".join(sorted(symbol.name for symbol in value.free_symbols))
        if not isinstance(value, str):
            continue
        for match in _SUBSCRIPTED.finditer(in_plain_text(value)):
            used = [part for part in match[1].split("_")[1:] if part in indices]
            if used and names.parts(match[0]) not in old:
                raise _sequence(match[0], used[0])
        refuse_functions(value, indices)


def refuse_functions(
    text: str, variables: Collection[str], only: Collection[str] | None = None
) -> None:
    """Refuse a name that is applied to one of the variables, or is one and is applied to a word.

    If `only` some names are parameters, the others may be functions.

    Examples
    --------
    >>> refuse_functions("X(t) > 2", ["X"])
    Traceback (most recent call last):
    exactmarkov.errors.InvalidModelError: 'X(t)' may be a product or a function of t; ...
    """
    for match in _APPLIED.finditer(in_plain_text(text)):
        name, argument = match.groups()
        varies = any(names.symbol(word).name in variables for word in (name, argument))
        if varies and name.lower() not in _WORDS and (only is None or name in only):
            raise InvalidModelError(
                f"{quoted(match[0])} may be a product or a function of {argument}; write "
                f"{name}*{argument} for the product, or else the function's formula"
            )


def _sequence(term: str, index: str) -> InvalidModelError:
    return InvalidModelError(
        f"{quoted(term)} may be a sequence in {index} or one constant, and a new sequence can only "
        "be among the weights of birth_death or from_rules, with one index; write the sequence's "
        f"formula, or give the constant a name without {index}"
    )
