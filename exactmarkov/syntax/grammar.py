"""The one grammar for formulas, conditions, rules and questions, as a mathematician types them.

The tokens that are only declared occur in questions alone; `syntax.sentences` makes them of names.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable
from functools import cache
from typing import TYPE_CHECKING, Any, TypeAlias

import sympy as sp

from exactmarkov import limits
from exactmarkov.errors import InvalidModelError

if TYPE_CHECKING:
    import lark

_KNOWN = [sp.Min, sp.Max, sp.Abs, sp.floor, sp.ceiling, sp.Mod, sp.factorial, sp.binomial]
_KNOWN += [sp.harmonic, sp.exp, sp.log, sp.sqrt, sp.sin, sp.cos, sp.tan, sp.sinh, sp.cosh, sp.tanh]
#: The functions that text may call, by name.
FUNCTIONS = {f.__name__.lower(): f for f in _KNOWN} | {"ln": sp.log, "ceil": sp.ceiling}

_GRAMMAR = rf"""
?start: items | rule | _LIM [subscript] choice -> limit
rule: choice _ARROW sum [_IF tests] [_FOR tests]
    | choice _ARROW sum _FOR tests _IF tests -> guarded_last
?tests: either | either ("," either)+ -> all
?items: choice | choice ("," choice)+ -> all
?choice: either | either _IF either _ELSE choice -> piecewise
?either: both | both (_OR both)+
?both: negation | negation (_AND negation)+ -> all
?negation: comparison | _NOT negation -> negation
?comparison: sum | sum (RELATION sum)+ | sum (IN | ELEMENT) members -> among
?sum: term | term (SIGN term)+
?term: signed | signed ((TIMES | OVER | MOD) signed)+
?signed: run | SIGN signed
?run: power | power power+
?power: postfix | postfix _POWER exponent
?exponent: power | SIGN exponent -> signed
?postfix: atom
    | postfix "!" -> factorial
    | postfix "%" -> percent
    | postfix SUPERSCRIPT -> superscript
    | "√" atom -> root
?atom: NUMBER -> number
    | VULGAR -> vulgar
    | NAME -> name
    | INFINITY -> infinity
    | FUNCTION choice ("," choice)* ")" -> call
    | "(" choice ("," choice)* ")" -> brackets
    | "[" choice "]" -> brackets
    | "{{" choice "}}" -> brackets
    | QUOTED -> quoted
    | STEM subscript -> subscripted
    | OPERATOR [subscript] "(" inside ")" -> operator
    | OPERATOR [subscript] "[" inside "]" -> operator
    | OPERATOR [subscript] "{{" inside "}}" -> operator
    | FUNCTION along ")" -> extreme
?inside: along | (listing | restricted) ["|" listing] -> given
restricted: choice ";" listing
along: choice _FOR tests
listing: choice ("," choice)*
subscript: "_" word | "_" members | "_" "(" choice ("," choice)* ")" -> bracketed
?word: NUMBER -> number | NAME -> name | QUOTED -> quoted | SIGN word -> signed
    | INFINITY -> infinity | STEM subscript -> subscripted
members: "{{" member ("," member)* "}}"
?member: choice | choice _ARROW sum -> move
%declare STEM OPERATOR IN _LIM

_ARROW.3: "->" | "→"
_POWER.3: "^" | "**"
_IF.2: /if(?![A-Za-z0-9_])/
_ELSE.2: /else(?![A-Za-z0-9_])/
_FOR.2: /for(?![A-Za-z0-9_])/
_OR.2: /or(?![A-Za-z0-9_])|∨/
_AND.2: /and(?![A-Za-z0-9_])|&|∧/
_NOT.2: /not(?![A-Za-z0-9_])|¬/
MOD.2: /mod(?![A-Za-z0-9_(])/
INFINITY.2: /(oo|inf|infinity)(?![A-Za-z0-9_])|∞/
FUNCTION.3: /(?i:{"|".join(FUNCTIONS)})\s*\(/
ELEMENT: /[∈∉]/
RELATION.2: /<=|>=|==|!=(?!=)|[<>=≤≥≠⩽⩾]/
SIGN: /[-+−–]/
TIMES: /[*·×⋅∗]/
OVER: /[\/÷⁄∕]/
NUMBER: /([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+−–]?[0-9]+)?/
VULGAR.2: /([0-9]+\s*)?[¼-¾⅐-⅞]/
SUPERSCRIPT: /[⁰¹²³⁴-⁹ⁿⁱʲᵏ⁺⁻]+/
NAME: /([Α-Ωα-ωµϵϑϕϱ]|[A-Za-z][A-Za-z0-9]*)[0-9₀-₉]*(_[A-Za-z0-9]+)*/
QUOTED: /'[^']*'|"[^"]*"|“[^”]*”|‘[^’]*’/
%ignore /\s+/
"""

Tree: TypeAlias = "lark.Tree[Any]"
Revision: TypeAlias = "Callable[[list[lark.Token]], Iterable[lark.Token]]"


@cache
def _parser() -> lark.Lark:
    import lark

    return lark.Lark(_GRAMMAR, parser="lalr", lexer="basic", propagate_positions=True)


def quoted(text: str) -> str:
    """Quote user's text for a message, cut short if it is long."""
    return repr(text if len(text) <= 80 else text[:77] + "...")


def _parsed(text: str, revised: Revision | None) -> Tree:
    if revised is None:
        return _parser().parse(text)
    parser, last = _parser().parse_interactive(text), None
    for last in revised(list(_parser().lex(text))):
        parser.feed_token(last)
    tree: Tree = parser.feed_eof(last)  # type: ignore[no-untyped-call]
    return tree


def syntax_tree(text: str, revised: Revision | None = None) -> Tree:
    """Parse text, or its `revised` tokens, or say where it stops making sense."""
    import lark

    limits.require(len(text), limits.TEXT_LENGTH, "the length of a formula")
    try:
        tree = _parsed(text, revised)
    except lark.UnexpectedInput as error:
        if isinstance(error, lark.UnexpectedToken) and error.token.type == "$END":
            cause = "it ends too soon" if text.strip() else "it is empty"
        else:
            at = error.pos_in_stream or 0
            cause = f"{text[at]!r} at position {at + 1} is out of place"
        raise InvalidModelError(f"cannot read {quoted(text)}: {cause}") from None
    level, depth = [tree], 0
    while level:
        level = [child for node in level for child in node.children if isinstance(child, lark.Tree)]
        depth += 1
        limits.require(depth, limits.NESTING, "the nesting of a formula")
    return tree
