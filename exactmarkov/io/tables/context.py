"""What stands around a matrix: prose, its name, a factor, and what must not follow it."""

import re

from exactmarkov.errors import InvalidModelError
from exactmarkov.io.tables.captions import not_the_matrix
from exactmarkov.model.tables import OTHER_WAY_ROUND
from exactmarkov.syntax.grammar import quoted
from exactmarkov.syntax.latex import plain, translated

#: Where a formula begins. A label, a setting and an alignment mark are no part of it.
_OPENING = re.compile(r"(?<!\\)\$|\\\[|\\\(|\\\\|\\begin\{[^{}]*\}(?:\{\d\})?")
_NO_PART = re.compile(
    r"\\(?:label|tag)\{[^{}]*\}|\\(?:renewcommand|setlength)\s*\{?\\\w+\}?\{[^{}]*\}|&"
    r"|\\(?:small|footnotesize|centering|noindent|nonumber|notag)\b"
)
_EQUALS = re.compile(r":?=|\\coloneqq|\\equiv|\\triangleq")
_WORDS = re.compile(r"\\(?:text[a-z]*|mbox|emph|(?:sub)*section\*?|paragraph)\{([^{}]*)\}")
#: Prose ends in a word or in a stop.
_PROSE = re.compile(
    r"(?s).*(?:(?<![\w\\{^])[^\W\d_²³⁴-⁹ⁿᵀ]{2,}(?=\s|$)|[:,;](?![^()]*\)\s*$)|\.(?!\d))"
)
#: A line such as "Exercise 3", or the mark of an item.
_HEADING = re.compile(r"(?m)^[A-Z][a-z]+ \d+(?:\.\d+)*[a-z]?(?=[ \t]*\n)|^[ \t]*\([a-z]\)(?=\s)")
_GROUP = r"(?:\{(?:[^{}]|\{[^{}]*\})*\}|\\?[^\W²³⁴-⁹ⁿᵀ]+)"
_STYLE = r"\\(?:math[a-z]+|text[a-z]+|bm|boldsymbol|(?:wide)?(?:tilde|hat)|bar|(?:over|under)line)"
_NAME = rf"(?:{_STYLE}\s*)?{_GROUP}(?:_{_GROUP})?"
_TRANSPOSED = re.compile(
    r"(?:\^\{?\s*(?:\\math\w+\s*)?\{?(?:[Tt]|\\top|\\intercal|\\prime)\}*|['′ᵀ])$"
)
_PARAMETER = r"\s*(?![hkmnst]\b|\\tau)(?:\\[a-z]+|[a-zα-ω])\s*"  # and not a time, as in P(t)
_SAME = rf"\^\{{\(1\)\}}|\((?:{_PARAMETER},)*{_PARAMETER}\)"  # in P^{(1)} and Q(λ, μ)
_PLAIN_NAME = re.compile(rf"(?!\d)(?:{_NAME}(?:{_SAME})?|[(\[]{_NAME}[)\]](?:_{_GROUP})?)?")
#: The last words before a matrix, where they do something to it.
_SPOKEN_OPERATION = re.compile(
    r"(?<![\w\\])(?:times|twice|minus|(?:half|third|quarter|tenth|negative|inverse|square) of)"
    r"(?=(?: the matrix)?(?:[\s$]|\\[\[(])*$)"
)
_SCALAR = re.compile(r"(?<![\w\\{])(?:[a-zα-ω]|\\[a-z]+)(?:_\w)?\s*$")
_RAISED = re.compile(r"(?<![A-Za-z])[A-Z]\}?\^(?:\{[^$]{1,30}?\}+|\\?\w+)")
_AFTER = re.compile(r"\s*+[)\]]?\s*+(?:$|[.,;]|\\[\])\\]|\\(?:end|label|tag|nonumber|text)\b)")
_OPERATION = re.compile(r"(?:[\s.,;]|\\\\)*+(?:[-+*/^'×·]|\\(?:times|cdot|div|%))")


def factor(before: str, columns: bool) -> str:
    """Return the factor in front of a matrix, or nothing; refuse an equation of another form."""
    *names, written = _EQUALS.split(_NO_PART.sub(" ", _formula_before(before)))
    for name in names[-2:]:
        _check_name(name, columns, last=name is names[-1])
    if spoken := _SPOKEN_OPERATION.search(before[-200:]):
        raise InvalidModelError(
            f"{spoken[0]!r} may or may not change the entries; write any factor after P ="
        )
    if not names:  # the prose may name the matrix
        for name in _RAISED.findall(before.rstrip().rpartition("\n\n")[2])[-1:]:
            _check_name(name, columns, last=True)
    whole = plain(written)
    written = whole if names else _after_prose(_HEADING.sub(" ", whole))
    written = re.sub(r"(?:\\cdot|\\times|\*)$", "", written.rstrip("([ \t\n")).strip()
    if written in ("", "-"):
        return written and "-1"
    outer = _outside_brackets(written)
    if names:  # λ = 2 may be a setting, and A another matrix
        doubtful = bool(_SCALAR.search(names[-1]) or re.search(r"(?<![\\\w])[A-Z]", outer))
    else:
        apart = not whole.lstrip().startswith(written) or (written.isdigit() and "\n" in whole)
        apart |= bool(re.fullmatch(r"\(\d+\)", written))  # the number of an item
        lettered = bool(re.search(r"(?<![\\\w])[A-Za-z]", outer))
        doubtful = lettered or (apart and "frac" not in written)
    bold = re.fullmatch(rf"{_STYLE}\s*\{{?[A-Z]\}}?", written)  # the name of a matrix
    if doubtful or re.search(r"(?<![\\\w])[A-Za-z]{3}|\\text|\\mbox", outer) or bold:
        raise InvalidModelError(
            f"{quoted(written)} may be words, another matrix or a factor; "
            "write P = before the matrix, with any factor after the = in round brackets"
        )
    if re.search(r"(?<=[^eE^\s])\s*[-+−]", outer):
        raise InvalidModelError(f"{quoted(written)} makes the matrix part of a sum; work it out")
    return translated(written)


def _formula_before(before: str) -> str:
    """Return the text back to the start of the formula, and through $…$ that merely adjoin."""
    joined = re.sub(r"(?<=[^\s$])\$[ \t]*\$(?=[\s\\]|$)", " ", before.replace("$$", r"\["))
    joined = re.sub(r"\$([^$=]{1,40}=\s*(?:\\[dt]?frac[^$=]{1,40})?)\$\s*\\\[", r"\\[\1", joined)
    formula = _OPENING.split(joined)[-1]
    return re.split(r"\n[ \t]*\n(?=[ \t]*\S)", formula)[-1]


def _after_prose(text: str) -> str:
    text = _WORDS.sub(r" \1: ", text)
    prose = _PROSE.match(text)
    return text[prose.end() if prose else 0 :].strip()


def _check_name(side: str, columns: bool, last: bool) -> None:
    """Refuse a side of the equation, such as P^2 or I - P, that is not the name of the matrix."""
    line = plain(side).strip().rpartition("\n")[2]
    name = _after_prose(re.sub(rf"_{_GROUP}", "", line))
    if _TRANSPOSED.search(name):
        if not columns:
            raise InvalidModelError(
                f"{quoted(name)} may be the model's matrix or its transpose; ",
                OTHER_WAY_ROUND[False],
                " if the columns are 'from', or else write P =",
            )
    elif last and not _PLAIN_NAME.fullmatch(name):
        raise InvalidModelError(not_the_matrix(name))


def _outside_brackets(formula: str) -> str:
    """Return a formula with 0 in place of whatever is in brackets or braces."""
    depth, outer = 0, ""
    for sign in formula:
        depth += sign in "({["
        if not depth:
            outer += sign
        if sign in ")}]" and not (depth := depth - 1):
            outer += "0"
    return outer


def check_after(text: str) -> None:
    """Refuse a power, a transpose or another term after a matrix."""
    after = plain(text.partition("$")[0].partition("\n\n")[0])
    further = plain(text[:200]).strip()  # past the end of the formula or the paragraph
    if re.match(r"[/^]|\\(?:times|cdot|%)", further):
        after = further
    if not _AFTER.match(after) or _OPERATION.match(_NO_PART.sub(" ", after).lstrip(" \n)]")):
        raise InvalidModelError(follows_the_matrix(after))


def follows_the_matrix(text: str) -> str:
    """Say that something after a matrix may change it."""
    return (
        f"{quoted(text.strip())} follows the matrix; "
        "give the matrix itself, with no power, transpose or other term"
    )
