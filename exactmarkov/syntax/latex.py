"""LaTeX, translated into the library's own grammar. Nothing is expanded or evaluated."""

import re
from collections import deque

from exactmarkov import limits
from exactmarkov.algebra.names import GREEK
from exactmarkov.errors import InvalidModelError
from exactmarkov.syntax.functions import FUNCTIONS
from exactmarkov.syntax.grammar import quoted
from exactmarkov.syntax.ranges import as_conditions
from exactmarkov.syntax.splitting import groups, split

_LOOKS = re.compile(
    r"(\\\\|\\\$)|\\(?:left|right)\.|\\(?:[hv]?phantom|hspace\*?|color|label|tag)\s*\{[^{}]*\}"
    r"|\\(?:left|right|middle|[bB]igg?[lrm]?|(?:display|text|script)style|q?quad|(?:math)?strut"
    r"|(?:no)?limits|nonumber|hline|(?:top|mid|bottom)rule)(?![A-Za-z])|\\[,;:! ]|[~$]"
)
#: What follows \begin{array}.
COLUMNS = r"(?:\[[tbc]\])?\s*\{(?:[^{}]|\{[^{}]*\})*\}"
_BORDERED = re.compile(r"\\[kb]?bordermatrix\s*(?=\{)")
_BLOCK = re.compile(rf"\\begin\{{block\*?\}}{COLUMNS}|\\end\{{block\*?\}}|\\cline\{{[-\d]+\}}")
_KEYWORDS = "if|else|otherwise|for|and|or|not"
_TOKEN = re.compile(
    rf"\\begin\s*\{{(?:array|tabular)\}}{COLUMNS}|\\(?:begin|end)\s*\{{\w+\*?\}}"
    r"|\\\\(?:\[[^\]]*(?:pt|ex|em|mm|cm)\])?|\\[A-Za-z]+|\\.|\{,\}|(?<=\d)[eE][-+]?\d+(?![\w\\])"
    rf"|[₀-₉]F[₀-₉]|(?<![^\s,])(?:{_KEYWORDS})(?=\s|$)|\s+|\S"
)
_HYPERGEOMETRIC = re.compile(r"(?:\{\})?_\{?(\d)\}?\s*F_\{?(\d)\}?\s*")
LETTERS = {"\\" + name.replace("amda", "ambda"): letter for letter, name in GREEK.items()}
LETTERS |= {r"\varepsilon": "ε", r"\vartheta": "θ", r"\varrho": "ρ", r"\varphi": "φ"}
_MEANINGS = {
    "*": "cdot times ast",
    "/": "div",
    "<": "lt",
    ">": "gt",
    "≤": "le leq leqslant",
    "≥": "ge geq geqslant",
    "≠": "ne neq",
    "≈": "approx simeq doteq",
    "∼": "sim",
    "=": "coloneqq",
    "∈": "in",
    "∉": "notin",
    "->": "to rightarrow longrightarrow mapsto",
    "⇒": "Rightarrow implies",
    "|": "mid vert lvert rvert",
    ":": "colon",
    "…": "dots cdots ldots vdots ddots",
    "∞": "infty",
    "∅": "emptyset varnothing",
    "∪": "cup",
    "∖": "setminus",
    "±": "pm",
    "and": "land wedge cap",
    "or": "lor vee",
    "not": "neg lnot",
    "for": "forall",
    "mod": "bmod mod",
    "floor(": "lfloor",
    "ceil(": "lceil",
    ")": "rfloor rceil",
    "ell": "ell",
    "lim": "lim",
    "P": "Pr",
    "Σ": "sum",
    "∏": "prod",
}
_SIGNS = {f"\\{name}": f" {sign} " for sign, words in _MEANINGS.items() for name in words.split()}
_SIGNS |= {command: f" {letter} " for command, letter in LETTERS.items()}
_SIGNS |= {"\\" + c: c for c in "{}%_#"} | dict.fromkeys([r"\(", r"\)", r"\[", r"\]", r"\$"], " ")
_SIGNS |= {"{,}": ".", r"\&": "&"}
_FUNCTIONS = {"\\" + name for name in FUNCTIONS}
_FRACTIONS = {r"\frac", r"\tfrac", r"\dfrac", r"\cfrac", r"\nicefrac", r"\sfrac"}
_BINOMIALS = {r"\binom", r"\tbinom", r"\dbinom"}
_INFIXES = {r"\over": "({})/({})", r"\choose": "binomial({}, {})"}
_WORDS = {r"\text", r"\textrm", r"\textit", r"\textbf", r"\mbox", r"\mathrm", r"\mathit"}
_WORDS |= {r"\operatorname", r"\mathtt", r"\mathsf", r"\mathbb", r"\mathcal", r"\emph"}
_FONTS = {r"\mathbf", r"\boldsymbol", r"\bm", r"\num", r"\vec"}
_FRAMES = {r"\boxed", r"\fbox", r"\underline"}
_NUMBER_SETS = {"Z": "ℤ", "N": "ℕ"}
_LINES = re.compile(r"align(ed)?|gather(ed)?|split|equation|eqnarray|displaymath")
_TABLES = re.compile(r"[pbB]?(small)?matrix|array|tabular")
_SPELLED = "|".join([*FUNCTIONS, *GREEK.values(), "lambda"])
#: What is a product or a power by the rules of print, and is seldom meant as one.
_DOUBTS = {
    rf"(?<![\\A-Za-z{{_])(?:{_SPELLED})(?![A-Za-z])": "may lack its backslash, or be a product",
    r"^(?:NA|N/A|n/a|NaN)$": "may mark a missing value, or be a formula",
    r"(?<=[A-Za-z}])\^\{\(\w+\)\}": "may be an index or a power",
}
_THOUSANDS = re.compile(r"(?<![\d.])[1-9]\d{0,2}\{,\}\d{3}(?!\d)")


def is_latex(text: str) -> bool:
    r"""Say whether a text has a command or a formula in dollars, outside any quotes.

    Examples
    --------
    >>> is_latex(r"\frac12"), is_latex("$p$"), is_latex("X_1 = '$5' or X_1 = '$6'")
    (True, True, False)
    """
    if "\\" not in text and "$" not in text:
        return False
    return bool(re.search(r"\\.|\$[^$]+\$(?!\d)", re.sub(r"'[^']*'|\"[^\"]*\"", "", text)))


def plain(latex: str) -> str:
    """Drop the commands that change only spacing, size or colour."""
    return _LOOKS.sub(lambda match: match[1] or " ", latex)


def with_arrays(latex: str) -> str:
    r"""Write \bordermatrix and blockarray as the arrays that they are. Lines stay put.

    Examples
    --------
    >>> print(with_arrays(r"\bordermatrix{ & a \cr a & 1}"))
    \begin{array}{} & a \\ a & 1\end{array}
    """
    if found := _BORDERED.search(latex):
        rest = latex[found.end() :]
        braces = groups(re.sub(r"\\.|[()\[\]]", lambda other: " " * len(other[0]), rest))
        if not braces:
            raise InvalidModelError(f"the braces of {found[0]} do not match")
        end = braces[0][1]
        array = rf"\begin{{array}}{{}}{rest[1 : end - 1]}\end{{array}}"
        latex = latex[: found.start()] + array + rest[end:]
    latex = _BLOCK.sub("", latex).replace("{blockarray}", "{array}")
    return re.sub(r"(?<!\\)\\cr(?![A-Za-z])", r"\\\\", latex)


def in_plain_text(text: str, letters_apart: bool = True) -> str:
    """Return a text itself, or its translation if it is LaTeX."""
    return translated(text, letters_apart) if is_latex(text) else text


def translated(latex: str, letters_apart: bool = True) -> str:
    r"""Translate a formula. As in print, letters side by side are a product.

    In a question or an answer the model's names tell words from products, and so the letters
    are not set apart. A matrix becomes [a, b; c, d], and a wide space a tab.

    Examples
    --------
    >>> translated(r"\tfrac12 pq - \lambda_{12}^2")
    '((1)/(2)) p q - λ_12^(2)'
    >>> translated(r"\begin{cases} \sqrt k & k \le 2 \\ 0 & \text{otherwise} \end{cases}")
    '(sqrt(k) if k ≤ 2; 0 otherwise)'
    """
    limits.require(len(latex), limits.ANSWER_LENGTH, "the length of a text")
    try:
        written = _Translator(_prepared(latex, letters_apart), letters_apart).run(0, "")
    except InvalidModelError as error:
        raise error.after(f"cannot read {quoted(latex)}: ") from None
    lines = (re.sub(r" *\t\s*", "\t", re.sub(" +", " ", x)) for x in written.split("\n"))
    return "\n".join(line.strip(" ") for line in lines).strip()


def _prepared(latex: str, letters_apart: bool) -> str:
    if found := _THOUSANDS.search(latex):
        raise InvalidModelError(
            f"{found[0]} may have a decimal mark or a thousands separator; write it in another way"
        )
    for pattern, doubt in _DOUBTS.items() if letters_apart else ():
        if found := re.search(pattern, latex):
            raise InvalidModelError(f"{found[0]} {doubt}; write it in another way")
    latex = with_arrays(latex)
    is_displayed = r"\begin" in latex or letters_apart  # then a new line is only a space
    latex = re.sub(r"\s+" if is_displayed else r"[^\S\n]+", " ", latex)
    latex = plain(latex if letters_apart else re.sub(r"(?<!\\)\\q?quad(?![A-Za-z])", "\t", latex))
    latex = _HYPERGEOMETRIC.sub(
        lambda m: f" {chr(8320 + int(m[1]))}F{chr(8320 + int(m[2]))}", latex
    )
    return re.sub(r"(?<=[\d.]) +(?=[\d.])", "", latex) if letters_apart else latex


def _case(row: str) -> str:
    """Write one row of a cases environment."""
    value, _, test = (cell.strip(" \t,.;") for cell in as_conditions(row).partition("&"))
    test = re.sub(r"^(else +if|if|for|when)\b", "", test).strip()
    if test in ("otherwise", "else", "elsewhere", "o.w", "o/w"):
        return f"{value} otherwise"
    test = re.sub(r"= *(\d+(?: *, *\d+)+)$", r"∈ {\1}", test)
    return f"{value} if {' and '.join(split(test, ','))}" if test else value


class _Translator:
    """Takes tokens from the front, as TeX does."""

    def __init__(self, latex: str, letters_apart: bool) -> None:
        self.tokens = deque(_TOKEN.findall(latex))
        self.letters_apart = letters_apart

    def peek(self) -> str:
        """Pass over space, and return the next token."""
        while self.tokens and self.tokens[0].isspace():
            self.tokens.popleft()
        return self.tokens[0] if self.tokens else ""

    def run(self, depth: int, closing: str) -> str:
        """Translate up to a closing token, or with none to the end."""
        pieces: list[str] = []
        top, form = "", ""
        while self.tokens and self.tokens[0] != "}" and not self.tokens[0].startswith(r"\end"):
            token = self.tokens[0]
            if token in ("_", "^"):
                while pieces and pieces[-1].isspace():
                    pieces.pop()
                pieces[-1:] = ["".join(pieces[-1:]).rstrip(), self.scripts(depth)]
            elif token in _INFIXES and not form:
                top, form, pieces = "".join(pieces), _INFIXES[self.tokens.popleft()], []
            else:
                pieces.append(self.piece(depth))
                if token in _FRACTIONS:
                    _refuse_mixed_number(pieces)
        if (self.tokens.popleft().replace(" ", "") if self.tokens else "") != closing:
            is_group = not closing.startswith(r"\end")
            raise InvalidModelError(
                "its braces do not match" if is_group else f"{closing} is missing"
            )
        written = "".join(pieces)
        return form.format(top, written) if form else written

    def argument(self, depth: int) -> str:
        """Translate a group, or else one token."""
        if (token := self.peek()) in ("", "}"):
            raise InvalidModelError("a command lacks an argument")
        if token != "{":
            return self.piece(depth + 1).strip()
        limits.require(depth, limits.NESTING, "the nesting of a formula")
        self.tokens.popleft()
        return self.run(depth + 1, "}").strip()

    def scripts(self, depth: int) -> str:
        """Translate a subscript and an exponent, in that order."""
        scripts: dict[str, str] = {}
        while self.tokens and self.tokens[0] in ("_", "^") and self.tokens[0] not in scripts:
            mark = self.tokens.popleft()
            if self.peek() in ("(", "-"):  # plain text, among LaTeX
                return "".join(scripts.values()) + mark
            inside = self.argument(depth)
            scripts[mark] = self.subscript(inside) if mark == "_" else f"^({inside})"
        written = (scripts.get("_", "") + scripts.get("^", "")).replace("^(+)", "^+")
        is_followed = self.tokens and (self.tokens[0].isalpha() or self.tokens[0][0] == "\\")
        return written + " " if is_followed else written

    def subscript(self, inside: str) -> str:
        """Make a plain subscript part of the name."""
        name = "".join(GREEK.get(c, c) for c in inside)
        name = name.replace(" ", "").replace(",", "_") if self.letters_apart else name
        return f"_{name}" if re.fullmatch(r"[A-Za-z0-9_]+", name) else f"_{{{inside}}}"

    def piece(self, depth: int) -> str:
        """Translate one token, with its arguments."""
        limits.require(depth, limits.NESTING, "the nesting of a formula")
        if self.tokens[0] == "{":
            inside = self.argument(depth)
            return f"({inside})" if re.search(r"[ /]|.[-+]", inside) else inside
        token = self.tokens.popleft()
        if token in _SIGNS:
            return _SIGNS[token]
        if not token.startswith("\\"):
            return f" {token} " if self.letters_apart and token.isalpha() else token
        if token.startswith(r"\begin") and token.endswith("}"):
            return self.environment(re.split("[{}]", token)[1], depth)
        return "\n" if token.startswith("\\\\") else self.command(token, depth)

    def command(self, name: str, depth: int) -> str:
        """Translate a command that takes arguments."""
        if name in _FRACTIONS:
            return f"(({self.argument(depth)})/({self.argument(depth)}))"
        if name in _BINOMIALS:
            return f" binomial({self.argument(depth)}, {self.argument(depth)})"
        if name == r"\sqrt":
            return self.root(depth)
        if name in _FUNCTIONS:
            return self.function(name[1:], depth)
        if name in _WORDS:
            return self.words(name, depth)
        if name in _FONTS:
            inside = self.argument(depth)
            return f" {inside} " if inside.isalpha() else f"({inside})"
        if name in _FRAMES:
            return self.argument(depth)
        raise InvalidModelError(f"the command {name} is not understood; write out what it means")

    def root(self, depth: int) -> str:
        """Translate a square root, or one of a given order."""
        if self.peek() != "[":
            return f" sqrt({self.argument(depth)})"
        self.tokens.popleft()
        order = ""
        while self.peek() not in ("]", ""):
            order += self.piece(depth + 1)
        if self.tokens:
            self.tokens.popleft()
        return f"(({self.argument(depth)})^(1/({order})))"

    def function(self, name: str, depth: int) -> str:
        r"""Translate \cos{x}, \cos^2{x} and \cos\frac12; the grammar takes any other argument."""
        power = self.scripts(depth) if self.peek() == "^" else ""
        token = self.peek()
        is_delimited = token == "{" or token in _FRACTIONS
        if not is_delimited and not power:
            return f" {name} "
        if not is_delimited or "-" in power:
            raise InvalidModelError(f"write a power of \\{name} after its argument, in brackets")
        inside = self.argument(depth)
        follower = _SIGNS.get(self.peek(), self.peek()).strip()
        is_factor = re.match(r"[\w(^*/]", follower) or follower in _FRACTIONS
        if token != "{" and is_factor and not re.fullmatch(_KEYWORDS, follower):
            raise InvalidModelError(f"put the argument of \\{name} in round brackets")
        return f" {name}({inside}){power} "

    def words(self, font: str, depth: int) -> str:
        """Translate text. Where letters stand apart it is one name, but for words such as "if"."""
        is_apart, self.letters_apart = self.letters_apart, False
        words = self.argument(depth)
        self.letters_apart = is_apart
        if font == r"\mathbb":
            words = _NUMBER_SETS.get(words, words)
        is_name = is_apart and not re.search(rf"\b({_KEYWORDS})\b", words)
        return f" {words.replace(' ', '') if is_name else words} "

    def environment(self, name: str, depth: int) -> str:
        """Translate cases, a matrix or aligned lines."""
        body = self.run(depth + 1, rf"\end{{{name}}}")
        rows = [row for row in body.split("\n") if row.strip()]
        if (name := name.rstrip("*")) in ("cases", "dcases"):
            return f"({'; '.join(map(_case, rows))})"
        if _TABLES.fullmatch(name):
            return f"[{'; '.join(row.strip().replace('&', ', ') for row in rows)}]"
        if _LINES.fullmatch(name):
            return "\n".join(row.replace("&", " ") for row in rows)
        raise InvalidModelError(f"the environment {name} is not understood")


def _refuse_mixed_number(pieces: list[str]) -> None:
    r"""Refuse 2\frac12, whose fraction is the last of the pieces."""
    before = next((piece for piece in reversed(pieces[-4:-1]) if not piece.isspace()), "")
    if before.isdigit() and re.fullmatch(r"[\d()/]+", pieces[-1]):
        raise InvalidModelError(
            r"a number before a fraction may add or multiply; write + or \cdot between them"
        )
