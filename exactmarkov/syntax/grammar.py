"""The one grammar for formulas, conditions, rules and questions, as a mathematician types them.

The tokens that are only declared are made of names, by `syntax.tokens` and for questions by
`syntax.sentences`. LaTeX is first translated, by `syntax.latex`.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable
from functools import cache
from typing import TYPE_CHECKING, Any, TypeAlias

from exactmarkov import limits
from exactmarkov.errors import InvalidModelError
from exactmarkov.syntax.functions import FUNCTIONS

if TYPE_CHECKING:
    import lark

_GRAMMAR = rf"""
?start: items | rule | _LIM [subscript] choice -> limit
rule: choice _ARROW sum [_IF tests] [_FOR tests]
    | choice _ARROW sum _FOR tests _IF tests -> guarded_last
?tests: either | either ("," either)+ -> all
?items: choice | choice ("," choice)+ -> all
?choice: either | either _OTHERWISE
    | either _IF either [(_ELSE | ";" _ELSE?) choice] -> piecewise
?either: both | both (_OR both)+
?both: negation | negation (_AND negation)+ -> all
?negation: comparison | _NOT negation -> negation
?comparison: sum | sum (RELATION sum)+ | sum (IN | ELEMENT) members -> among
    | sum ELEMENT "ℤ" -> whole
?sum: term | term (SIGN term)+
?term: signed | signed ((TIMES | OVER | MOD) signed)+
?signed: run | SIGN signed | series | run series -> run
series: BIG span [_POWER atom] term
span: "_" "{{" choice [_DOTS sum] "}}" | "_" "(" choice [_DOTS sum] ")"
    | "_" "{{" NAME ":" comparison "}}" -> roots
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
    | FUNCTION choice ("," choice)* (")" | "]" | "}}") -> call
    | SHORT "(" choice ("," choice)* ")" -> short
    | LOWERED subscript -> lowered
    | OF_AN_ORDER subscript "(" choice ")" -> of_an_order
    | HYPER [listing] ";" [listing] ";" choice ")" -> hypergeometric
    | "(" choice ")" subscript -> rising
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
%declare STEM SHORT LOWERED OF_AN_ORDER OPERATOR IN _LIM

_ARROW.3: "->" | "→"
_POWER.3: "^" | "**"
_IF.2: /if(?![A-Za-z0-9_])/
_ELSE.2: /else(?![A-Za-z0-9_])/
_OTHERWISE.2: /otherwise(?![A-Za-z0-9_])/
_DOTS.2: ".."
BIG.3: /(Σ|∑|∏|Π|sum|prod)(?=_[{{(])/
HYPER.3: /[₀-₉]+F[₀-₉]+\s*\(/
_FOR.2: /for(?![A-Za-z0-9_])/
_OR.2: /or(?![A-Za-z0-9_])|∨/
_AND.2: /and(?![A-Za-z0-9_])|&|∧/
_NOT.2: /not(?![A-Za-z0-9_])|¬/
MOD.2: /mod(?![A-Za-z0-9_(])/
INFINITY.2: /(oo|inf|infinity)(?![A-Za-z0-9_])|∞/
FUNCTION.3: /(?i:{"|".join(FUNCTIONS)})\s*[(\[{{]/
ELEMENT: /[∈∉]/
RELATION.2: /<=|>=|==|!=(?!=)|[<>=≤≥≠⩽⩾]/
SIGN: /[-+−–]/
TIMES: /[*·×⋅∗]/
OVER: /[\/÷⁄∕]/
NUMBER: /([0-9]+(\.(?!\.)[0-9]*)?|\.[0-9]+)([eE][-+−–]?[0-9]+)?/
VULGAR.2: /([0-9]+\s*)?[¼-¾⅐-⅞]/
SUPERSCRIPT: /[⁰¹²³⁴-⁹ⁿⁱʲᵏᵗᴺ⁺⁻]+/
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


def _parsed(text: str, revised: Revision) -> Tree:
    parser, last = _parser().parse_interactive(text), None
    for last in revised(list(_parser().lex(text))):
        parser.feed_token(last)
    tree: Tree = parser.feed_eof(last)  # type: ignore[no-untyped-call]
    return tree


def syntax_tree(text: str, revised: Revision) -> Tree:
    """Parse the `revised` tokens of a text, or say where it stops making sense."""
    import lark

    limits.require(len(text), limits.TEXT_LENGTH, "the length of a formula")
    try:
        tree = _parsed(text, revised)
    except lark.UnexpectedInput as error:
        if isinstance(error, lark.UnexpectedToken) and error.token.type == "$END":
            cause = "it ends too soon" if text.strip() else "it is empty"
        elif text.startswith(("…", "⋯", "⋮", "⋱", "..."), at := error.pos_in_stream or 0):
            cause = "… leaves entries out; write them all, or give a sum, birth_death or rules"
        else:
            cause = f"{text[at]!r} at position {at + 1} is out of place"
        raise InvalidModelError(f"cannot read {quoted(text)}: {cause}") from None
    level, depth = [tree], 0
    while level:
        level = [child for node in level for child in node.children if isinstance(child, lark.Tree)]
        depth += 1
        limits.require(depth, limits.NESTING, "the nesting of a formula")
    return tree
