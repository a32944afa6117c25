"""Syntax trees as exact SymPy objects. Text is never evaluated as Python."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Callable, Sequence
from decimal import Decimal
from itertools import pairwise
from typing import TYPE_CHECKING, Any, NamedTuple, NoReturn

import sympy as sp
from sympy import Basic, Expr, S, Symbol
from sympy.logic.boolalg import Boolean

from exactmarkov import limits
from exactmarkov.algebra import names
from exactmarkov.algebra.numbers import bits, decimal, read_decimal, require_bits
from exactmarkov.algebra.substitution import (
    checked_call,
    checked_power,
    compared,
    has_infinite_value,
)
from exactmarkov.algebra.unspecified import Term, sequence_named
from exactmarkov.errors import InvalidModelError
from exactmarkov.syntax.functions import FUNCTIONS, SPECIAL
from exactmarkov.syntax.grammar import Tree, quoted, syntax_tree

if TYPE_CHECKING:
    from lark import Token

RELATION_SPELLINGS = {"≤": "<=", "⩽": "<=", "≥": ">=", "⩾": ">=", "≠": "!=", "=": "=="}
_CONSTANTS = {"e": S.Exp1, "pi": S.Pi}
_INFINITY_WITHIN = "∞ can stand alone or as a bound, but not within a formula"
_PERCENTAGE = re.compile(r"[\d.]+%")


class Rule(NamedTuple):
    """A rule as typed: `source -> target if guard for spread`."""

    source: Basic
    target: Basic
    guard: Boolean
    spread: Boolean


class Builder:
    """Builds the object for one syntax tree, with a method for each kind of node."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.bits = 0  # of all the numbers that the text has made

    def refuse(self, cause: str) -> InvalidModelError:
        """Return the error for this text."""
        return InvalidModelError(f"cannot read {quoted(self.text)}: {cause}")

    def build(self, node: Tree) -> Any:
        """Build a node of any kind."""
        return getattr(self, "_" + node.data)(*node.children)

    def source(self, node: Tree) -> str:
        """Return a node as it was typed."""
        return self.text[node.meta.start_pos : node.meta.end_pos]

    def formula(self, node: Tree) -> Expr:
        """Build a formula, which may be ±∞."""
        value = self.build(node)
        if not isinstance(value, Expr):
            if re.search(r"\d,\d", self.text):
                raise self.refuse("write a decimal with a point, not a comma")
            raise self.refuse(f"{quoted(self.source(node))} stands where a formula should")
        if value is S.NaN or value is S.ComplexInfinity:
            raise self.refuse(f"{quoted(self.source(node))} has no value (a division by zero?)")
        if (value.is_Add or value.is_Mul) and has_infinite_value(value):
            raise self.refuse(_INFINITY_WITHIN)
        return value

    def counted(self, value: Expr) -> Expr:
        """Count a number towards the limit on those of one text."""
        self.bits += bits(n) if (n := value.as_coeff_Mul()[0]).is_Rational else 0
        require_bits(self.bits)
        return value

    def finite(self, node: Tree) -> Expr:
        """Build a formula without ∞."""
        if has_infinite_value(value := self.formula(node)):
            raise self.refuse(_INFINITY_WITHIN)
        return value

    def raised(self, base: Expr, exponent: Expr) -> Expr:
        """Return a power, if it is within the limits."""
        # 2^(ck) is the k-th power of 2^c, so every number in an exponent counts.
        if not exponent.is_number and base is not S.Exp1:
            largest = _largest_number(exponent)
            limits.require(largest, limits.NUMBER_BITS, "a number in an exponent with symbols")
        if (factor := base.as_coeff_Mul()[0]).is_Rational and not exponent.is_Rational:
            limits.require(bits(factor), limits.BASE_BITS, "the size in bits of a power's base")
        return self.counted(checked_power(base, exponent))

    def condition(self, node: Tree | None) -> Boolean:
        """Build a condition; none is true."""
        if node is None:
            return S.true
        value = self.build(node)
        if isinstance(value, Expr) or not isinstance(value, Boolean):
            if re.fullmatch(r"\s*\d+,\d+\s*%?\s*", self.text):
                raise self.refuse("write a decimal with a point, not a comma")
            raise self.refuse(f"{quoted(self.source(node))} stands where a condition should")
        return value

    def _rule(self, source: Tree, target: Tree, guard: Tree | None, spread: Tree | None) -> Rule:
        ends = self.build(source), self.build(target)
        return Rule(*ends, self.condition(guard), self.condition(spread))

    def _guarded_last(self, source: Tree, target: Tree, spread: Tree, guard: Tree) -> Rule:
        return self._rule(source, target, guard, spread)

    def _all(self, *parts: Tree) -> Boolean:
        return sp.And(*map(self.condition, parts))

    def _either(self, *parts: Tree) -> Boolean:
        return sp.Or(*map(self.condition, parts))

    def _negation(self, part: Tree) -> Boolean:
        return sp.to_nnf(sp.Not(self.condition(part)), simplify=False)

    def _piecewise(self, value: Tree, condition: Tree, otherwise: Tree | None) -> Expr:
        first = self.formula(value), self.condition(condition)
        if otherwise is None:
            return sp.Piecewise(first)
        rest = self.formula(otherwise)
        return sp.Piecewise(first, *(rest.args if rest.is_Piecewise else [(rest, True)]))

    def _comparison(self, *parts: Any) -> Boolean:
        sides = [self.formula(part) for part in parts[::2]]
        if any(side.has(S.ImaginaryUnit) for side in sides):
            raise self.refuse("complex numbers cannot be compared")
        links = zip(parts[1::2], pairwise(sides), strict=True)
        return sp.And(
            *(compared(*pair, RELATION_SPELLINGS.get(sign, sign)) for sign, pair in links)
        )

    def _sum(self, first: Tree, *rest: Any) -> Expr:
        return sp.Add(self.formula(first), *map(self._signed, rest[::2], rest[1::2]))

    def _signed(self, sign: Token, part: Tree) -> Expr:
        return self.formula(part) if sign == "+" else -self.formula(part)

    def _term(self, first: Tree, *rest: Any) -> Expr:
        value = self.formula(first)
        for operator, part in zip(rest[::2], rest[1::2], strict=True):
            factor = self.formula(part)
            if operator.type == "TIMES":
                value *= factor
            elif factor == 0:
                raise self.refuse("it divides by zero")
            elif operator.type == "MOD":
                value = self.applied("mod", value, factor)
            elif part.data == "percent":
                below = self.source(part)
                raise self.refuse(f"'/{below}' is ambiguous; write (…)% or /({below})")
            elif part.data == "run":
                below, head = self.source(part), self.source(part.children[0])
                raise self.refuse(
                    f"'/{below}' is ambiguous; write /({below}) to divide by all of it, "
                    f"or put * after /{head}"
                )
            else:
                value /= factor
        return value

    def _run(self, *parts: Tree) -> Expr:
        if (name := self.source(parts[-2]).lower()) in FUNCTIONS and self._is_argument(parts[-1]):
            before = self._run(*parts[:-2]) if parts[3:] else sp.Mul(*map(self.formula, parts[:-2]))
            return before * self._applied_to(name, parts[-1:])
        for left, right in pairwise(parts):
            digit = self.source(right)[0] in "0123456789." or right.data == "vulgar"
            if left.data == "percent" and (digit or not _PERCENTAGE.fullmatch(self.source(left))):
                raise self.refuse("% means per cent; write a remainder as mod(k, 2)")
            self._refuse_open_argument(left, right)
            is_power = right.data in ("power", "superscript")
            if digit and not (is_power and self.source(left)[-1] not in "0123456789."):
                raise self.refuse(f"an operator is missing before {quoted(self.source(right))}")
            if left.data == "name" and right.data == "brackets":
                self._refuse_unknown_function(self.source(left), len(right.children))
            if left.data == "power" and left.meta.end_pos == right.meta.start_pos:
                self._refuse_open_exponent(left, right)
        return sp.Mul(*map(self.formula, parts))

    def _is_argument(self, node: Tree) -> bool:
        """Say whether the 2 of "ln 2" is plainly the whole argument."""
        is_followed = re.match(r"\s*[*·×⋅∗/÷]", self.text[node.meta.end_pos :])
        return node.data in ("number", "name") and not is_followed

    def _refuse_unknown_function(self, name: str, arguments: int) -> None:
        known = {"sum", "product", "Gamma", "Γ", "log2", "log10", "cot"}
        if arguments > 1 or name in known:
            raise self.refuse(f"{name} is not a known function; for a product, write {name}*(…)")

    def _refuse_open_argument(self, left: Tree, right: Tree) -> None:
        """Refuse log 2k, sin²(x) and √λμ, where no bracket shows what the argument is."""
        head = self.source(left.children[0] if left.data in ("power", "superscript") else left)
        if head.lower() in FUNCTIONS:
            raise self.refuse(f"put the argument of {head} straight after it, in round brackets")
        if left.data == "root" and left.children[0].data == right.data == "name":
            root, rest = self.source(left), self.source(right)
            raise self.refuse(
                f"the end of the root is ambiguous; write √({root[1:]}*{rest}) or {root}*{rest}"
            )

    def _refuse_open_exponent(self, power: Tree, following: Tree) -> None:
        """Refuse e^-λt, e^-(λ+μ)t and 2^2k, which differ between print and programs."""
        base, exponent = power.children
        closed = self.source(exponent)[-1] in ")]}" and exponent.data != "signed"
        if closed or following.data == "brackets":
            return
        numeric = self.formula(base).is_number
        if numeric or (exponent.data == "signed" and not self.formula(exponent).is_number):
            head, top, rest = map(self.source, (base, exponent, following))
            raise self.refuse(
                f"the end of the exponent is ambiguous; write {head}^({top}*{rest}) "
                f"or {head}^{top} * {rest}"
            )

    def _power(self, base: Tree, exponent: Tree) -> Expr:
        return self.raised(self.finite(base), self.finite(exponent))

    def _superscript(self, base: Tree, raised: Token) -> Expr:
        exponent = _simple(re.sub("[ⁿⁱʲᵏᵗᴺ]", r" \g<0> ", raised))
        return self.raised(self.finite(base), exponent)

    def _factorial(self, part: Tree) -> Expr:
        if part.data == "factorial":
            raise self.refuse("double factorials are not known; write (k!)! or a product")
        return self.applied("factorial", self.formula(part))

    def _percent(self, part: Tree) -> Expr:
        return self.formula(part) / 100

    def _root(self, part: Tree) -> Expr:
        return self.applied("sqrt", self.formula(part))

    def _number(self, digits: Token) -> Expr:
        return self.counted(decimal(read_decimal(re.sub("[−–]", "-", digits))))

    def _vulgar(self, digits: Token) -> Expr:
        whole = decimal(Decimal(digits[:-1].strip() or 0))
        return whole + _simple(digits[-1])

    def _infinity(self, _: Token) -> Expr:
        return S.Infinity

    def _name(self, name: Token) -> Expr:
        if name.lower() == "nan":
            raise self.refuse("NaN is not a number; is a value missing?")
        symbol = names.symbol(str(name))
        return _CONSTANTS.get(symbol.name, symbol)

    def below(self, subscript: Tree) -> list[Tree]:
        """Return the parts of a subscript."""
        inside = subscript if subscript.data == "bracketed" else subscript.children[0]
        return inside.children if inside.data in ("bracketed", "members") else [inside]

    def _subscripted(self, stem: Token, subscript: Tree) -> Any:
        """Build μ_{k+1} as a term of a sequence, and μ_{k} or μ_{1} as the name μ_k or μ_1."""
        parts = self.below(subscript)
        name, own = names.parts(str(stem))
        if own or len(parts) > 1 or parts[0].data == "move":
            raise self.refuse(f"{stem} can take only one subscript")
        index = self.finite(parts[0])
        if index.is_Symbol or (index.is_Integer and index >= 0):
            return Symbol(f"{name}_{index}")
        letters = sorted((s.name for s in index.free_symbols), key=lambda s: (s.isupper(), s))
        return Term(sequence_named(name, letters[0] if letters else "k"), index)

    def _call(self, head: Token, *parts: Tree) -> Expr:
        return self._applied_to(head[:-1].strip().lower(), parts)

    def _applied_to(self, name: str, parts: Sequence[Tree]) -> Expr:
        arguments = [self.formula(part) for part in parts]
        if name not in FUNCTIONS:  # ſin matches sin when case is ignored
            raise self.refuse(f"{name} is not a known function")
        if not FUNCTIONS[name].fewest <= len(arguments) <= FUNCTIONS[name].most:
            raise self.refuse(f"{name} does not take {len(arguments)} argument(s)")
        return self.applied(name, *arguments)

    def applied(self, name: str, *arguments: Expr) -> Expr:
        """Apply a known function."""
        if name == "sqrt" and not has_infinite_value(arguments[0]):
            return self.raised(arguments[0], S.Half)
        return self.called(FUNCTIONS[name].apply, *arguments)

    def called(self, function: Callable[..., Expr], *arguments: Expr) -> Expr:
        """Apply a function of SymPy's, if the result is within the limits."""
        if function not in (sp.Min, sp.Max) and any(map(has_infinite_value, arguments)):
            raise self.refuse(_INFINITY_WITHIN)
        if function in (sp.binomial, sp.rf) and not arguments[0].is_Integer:
            bottom = _largest_number(arguments[1])
            limits.require(bottom, limits.FACTORS, "the bottom of this binomial")
        if function in SPECIAL or (function is sp.harmonic and arguments[1:]):
            largest = _largest_number(sp.Tuple(*arguments[: SPECIAL.get(function, 2)]))
            limits.require(largest, limits.FACTORS, "a number in a special function")
        try:
            return self.counted(checked_call(function, *arguments))
        except (ValueError, TypeError) as error:
            raise self.refuse(f"{function.__name__.lower()} has no value here ({error})") from None

    def _move(self, *_: Tree) -> NoReturn:
        raise self.refuse("a move stands where a formula should")

    def _quoted(self, words: Token) -> NoReturn:
        raise self.refuse(f"{words[0]!r} at position {(words.start_pos or 0) + 1} is out of place")

    def _among(self, left: Tree, word: Token, members: Tree) -> Any:
        value = self.formula(left)
        inside = sp.Or(*(compared(value, self.formula(x), "==") for x in members.children))
        return inside if word == "∈" else sp.to_nnf(~inside, simplify=False)

    def _whole(self, left: Tree, word: Token) -> Any:
        return sp.Rel(sp.Mod(self.finite(left), 1), 0, "==" if word == "∈" else "!=")

    def _extreme(self, head: Token, along: Tree) -> Any:
        raise self.refuse(f"{head}… for …) runs along a path, and so belongs in a question to ask")

    def _brackets(self, *parts: Tree) -> Basic:
        return self.build(parts[0]) if len(parts) == 1 else sp.Tuple(*map(self.formula, parts))


def _simple(text: str) -> Expr:
    """Read what a raised exponent or a vulgar fraction spells."""
    text = unicodedata.normalize("NFKC", text)
    return Builder(text).formula(syntax_tree(text, list))


def _largest_number(expr: Expr) -> Expr:
    return max(map(abs, expr.atoms(sp.Rational)), default=S.Zero)
