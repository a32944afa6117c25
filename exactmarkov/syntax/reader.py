"""Entries, conditions and names of one model, read together so that they agree."""

import re
from collections.abc import Iterable, Mapping
from itertools import islice
from typing import Any

import sympy as sp
from sympy import Basic, Expr, S, Symbol
from sympy.core.function import AppliedUndef
from sympy.logic.boolalg import Boolean

from exactmarkov import limits
from exactmarkov.algebra import names
from exactmarkov.algebra.atoms import has_no_value
from exactmarkov.algebra.memo import Memo
from exactmarkov.algebra.numbers import exact_number
from exactmarkov.algebra.printing import label, mentioned
from exactmarkov.algebra.substitution import checked_power
from exactmarkov.algebra.unspecified import is_sequence
from exactmarkov.errors import InvalidModelError
from exactmarkov.syntax.grammar import quoted
from exactmarkov.syntax.latex import in_plain_text
from exactmarkov.syntax.parser import parse
from exactmarkov.syntax.subscripts import refuse_functions, with_terms
from exactmarkov.syntax.tokens import factors_of

_ARGUMENTS = ("t", "0", "1")  # a name before one of these in brackets is seldom a factor
_LISTS = (list, tuple, set, frozenset)


class Reader:
    """Reads values in which each name stands for one symbol.

    `known` are the symbols already in use. `values` are all that will be read, lists of
    conditions too: a user's own Symbols among them are what text with the same name means.

    Examples
    --------
    >>> p = Symbol("p", positive=True)
    >>> Reader([], ["1 - p", p]).formula("1 - p") == 1 - p
    True
    """

    def __init__(self, known: Iterable[Symbol] = (), values: Iterable[object] = ()) -> None:
        self._symbols = {names.parts(symbol.name): symbol for symbol in known}
        #: The known symbols, and those in what has been read so far.
        self.met = set(self._symbols.values())
        #: The conditions of the `Formula`s that have been read.
        self.provided: Boolean = S.true
        self._has_sequences = any(map(is_sequence, self.met))
        self._typed: dict[Symbol, str] = {}
        self._texts: list[str] = []
        self._read = Memo()
        opened = (x for value in values for x in (value if isinstance(value, _LISTS) else [value]))
        own = {v for v in map(_unwrapped, opened) if isinstance(v, Basic) and not v.is_Rational}
        symbols = set().union(*(value.free_symbols for value in own)) - {names.K, names.STATE}
        for symbol in sorted(symbols, key=lambda s: (-len(s.assumptions0), sp.srepr(s))):
            self._symbols.setdefault(names.parts(symbol.name), symbol)

    def named(self, name: object) -> Symbol:
        """Return the symbol that a name stands for."""
        if isinstance(name, sp.Dummy):
            return name
        symbol = names.symbol(name) if isinstance(name, str) else name
        if not isinstance(symbol, Symbol):
            raise InvalidModelError(f"{mentioned(name)} is not a name, such as 'λ'")
        if symbol.is_extended_real is False:
            raise InvalidModelError(f"{mentioned(symbol)} is declared not to be a real number")
        return self._symbols.setdefault(names.parts(symbol.name), symbol)

    def adopt(self, value: Any, text: str | None = None) -> Any:
        """Put the model's symbols, and exact numbers, into a SymPy object."""
        changes = {}
        if text is not None:
            self._texts.append(text)
        symbols = value.free_symbols
        if self._has_sequences or any(map(is_sequence, symbols)):
            value = with_terms(value, self._symbols, typed=text is not None)
            symbols = value.free_symbols
        for symbol in sorted(symbols, key=names.order):
            if text is not None and names.parts(symbol.name) not in self._symbols:
                self._typed[symbol] = text
            if self.named(symbol) != symbol:
                changes[symbol] = self.named(symbol)
            self.met.add(self.named(symbol))
        if text is None:
            changes |= {number: exact_number(number) for number in value.atoms(sp.Float)}
            changes |= {  # left unevaluated by the user
                power: checked_power(*power.args)
                for power in value.atoms(sp.Pow)
                if power.base.is_Rational and power.exp.is_Integer
            }
        elif ("e", "") in self._symbols and re.search(r"(?<![\w.])e(?![\w^])", text):
            changes[S.Exp1] = self._symbols["e", ""]
        return value.xreplace(changes) if changes else value

    def formula(self, given: Any) -> Expr:
        """Read a number, a SymPy expression or text."""
        if isinstance(value := _unwrapped(given), sp.Rational):
            return value
        if value is not given and hasattr(given, "_provided_"):
            self.provided &= self.adopt(given._provided_())
        if not isinstance(value, str | Expr | int | float) or isinstance(value, sp.MatrixBase):
            return self._formula(value)
        key: tuple[object, object] = type(value), value  # 1 and True are equal
        return self._read.remember(key, lambda: self._formula(value))

    def _parsed(self, value: object) -> object:
        if not isinstance(value, str):
            return value
        if isinstance(read := parse(value), Basic) and read.has(sp.Sum, sp.Product, sp.RootSum):
            raise InvalidModelError(
                f"{quoted(value)} has a sum or a product whose terms cannot be listed; "
                "outside an answer to check, write its closed form"
            )
        return read

    def _formula(self, value: object) -> Expr:
        result = self._parsed(value)
        if isinstance(result, Expr) and not result.is_Matrix:
            result = self.adopt(result, value if isinstance(value, str) else None)
        elif isinstance(value, str) or (result := exact_number(value)) is None:
            raise InvalidModelError(f"{mentioned(value)} is not a real number or a formula")
        if not result.is_Rational:
            if has_no_value(result):
                raise InvalidModelError(f"{mentioned(value)} has no value (NaN)")
            if _is_complex(result):
                raise InvalidModelError(f"{mentioned(value)} is complex, not real")
            if result.has(AppliedUndef, sp.Indexed):
                raise InvalidModelError(f"{mentioned(value)} holds an unknown function")
        return result

    def condition(self, value: object) -> Boolean:
        """Read text, a SymPy condition, or a list of them that must all hold."""
        if isinstance(value, _LISTS):
            return sp.And(*map(self._condition, collected(value)))
        return self._condition(value)

    def _condition(self, value: object) -> Boolean:
        if value is None or value is True:
            return S.true
        if value is False:
            raise InvalidModelError(
                "the condition is Python's False; write an equation as text ('p + q = 1') "
                "or as Eq(p + q, 1), not with =="
            )
        result = self._parsed(value)
        if isinstance(result, Expr) or not isinstance(result, Boolean):
            raise InvalidModelError(f"{mentioned(value)} is not a condition, such as 'λ < μ'")
        if _is_complex(result):
            raise InvalidModelError(f"{mentioned(value)} compares complex numbers")
        return self.adopt(result, value if isinstance(value, str) else None)

    def _refuse_functions(self, text: str) -> None:
        refuse_functions(text, _ARGUMENTS)

    def refuse_hidden_products(self, states: Iterable[str] = ()) -> None:
        """Refuse a typed name, such as pq, that also spells a product of other names.

        Refuse λ(t) and λ(0) too, which would be read as products and are not meant so.
        """
        for text in self._texts:
            self._refuse_functions(text)
        greek = {*names.LETTERS, "lambda"}
        words = {symbol.name for symbol in self._symbols.values()} | greek | set(states)
        for symbol, text in self._typed.items():
            if names.parts(symbol.name)[0] in greek:
                continue
            if factors := factors_of(symbol.name, words - {symbol.name}):
                raise InvalidModelError(
                    f"{symbol.name!r} in {quoted(text)} may be one name or a product; "
                    f"write {'*'.join(factors)}, or choose another name"
                )


class AnswerReader(Reader):
    """Reads text that can bring in no new name, so that pq is a product and H(n) a function."""

    def __init__(self, known: Iterable[Symbol] = (), values: Iterable[object] = ()) -> None:
        super().__init__(known := list(known), values)
        self._known = frozenset(name for symbol in known for name in spellings_of(symbol))

    def _parsed(self, value: object) -> object:
        return parse(value, self._known) if isinstance(value, str) else value

    def _refuse_functions(self, text: str) -> None:
        refuse_functions(in_plain_text(text, letters_apart=False), _ARGUMENTS, self._known)


def spellings_of(symbol: Symbol) -> set[str]:
    """Return the ways to type a symbol's name, in Latin letters and in Greek."""
    stem, subscript = names.parts(symbol.name)
    stems = {stem, stem.replace("amda", "ambda"), names.LETTERS.get(stem, stem)}
    joints = ("_", "") if subscript.isdigit() else ("_",) if subscript else ("",)
    return {f"{x}{joint}{subscript}" for x in stems for joint in joints}


def is_collection(value: object) -> bool:
    """Say whether a value holds several things. Text does not, and a tuple is one state."""
    single = isinstance(value, str | bytes | tuple | sp.Tuple) or getattr(value, "ndim", 1) == 0
    return isinstance(value, Iterable) and not single


def is_hashable(value: object) -> bool:
    """Say whether a value can be a label; a tuple that holds a list cannot."""
    try:
        hash(value)
    except TypeError:
        return False
    return True


def collected(values: Any) -> list[Any]:
    """List a collection, a set in the order of its labels; refuse one that is too long."""
    what = "the number of states or values in a collection"
    if isinstance(values, sp.Set) and not values.is_finite_set:
        raise InvalidModelError(f"{mentioned(values)} cannot be listed; give finitely many states")
    if isinstance(values, range | sp.Range) and values:
        limits.require((values[-1] - values[0]) // values.step + 1, limits.STATES, what)
    members = list(islice(values, limits.STATES + 1))
    limits.require(len(members), limits.STATES, what)
    return sorted(members, key=label) if isinstance(values, set | frozenset) else members


def named_pairs(given: object, named: Mapping[str, object], example: str) -> list[tuple[Any, Any]]:
    """Join the two ways to give values by name: a dict, and keywords."""
    if given is not None and not isinstance(given, Mapping):
        raise InvalidModelError(f"give values by name, as {example}")
    return [*(given or {}).items(), *named.items()]


def _unwrapped(value: Any) -> object:
    """Return the expression in a Formula, or in anything else with SymPy's hook for conversion."""
    return value._sympy_() if hasattr(type(value), "_sympy_") else value


def _is_fractional(exponent: Expr) -> bool:
    if isinstance(exponent, sp.Piecewise):
        return any(_is_fractional(value) for value, _ in exponent.args)
    return bool(exponent.is_number and not exponent.is_integer)


def _is_complex(expr: Basic) -> bool:
    """Say whether a formula takes a root or a logarithm of what is negative for all parameters."""
    unreal = isinstance(expr, Expr) and expr.is_number and expr.is_extended_real is False
    if unreal or expr.has(S.ImaginaryUnit):
        return True
    roots = [p.base for p in expr.atoms(sp.Pow) if _is_fractional(p.exp)]
    for inner in (*roots, *(call.args[0] for call in expr.atoms(sp.log))):
        plain = (s for s in inner.free_symbols if s.is_real is None)
        signed = {s: sp.Dummy(positive=True) for s in plain if s.name not in names.STATE_NAMES}
        if inner.xreplace(signed).is_negative:
            return True
    return False
