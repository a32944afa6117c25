"""Users' text in LaTeX, spelled so that pdflatex, MathJax and KaTeX all show it as it was typed.

The three share few commands for text (`\\textless` is an error in Jupyter), and Markdown ends a
formula at a dollar sign. So a sign that text mode lacks is set as mathematics between the words.
"""

import re
import unicodedata
from collections.abc import Iterator
from itertools import groupby

from exactmarkov.algebra import names

_IN_TEXT = {c: "\\" + c for c in "&%$#_{}"} | {"`": "‘"}
_SIGNS = {
    **{letter: "\\" + name.replace("amda", "ambda") for letter, name in names.GREEK.items()},
    **dict(zip("ΑΒΕΖΗΙΚΜΝΟΡΤΧ", (rf"\mathrm{{{c}}}" for c in "ABEZHIKMNOPTX"), strict=True)),
    "ο": "o",
    "ς": r"\varsigma",
    "\\": r"\backslash",
    "~": r"{\sim}",
    "^": r"\hat{\ }",
    "<": "{<}",
    ">": "{>}",
    "|": r"\vert",
    "−": "{-}",
    "·": r"{\cdot}",
    "≤": r"{\leq}",
    "≥": r"{\geq}",
    "≠": r"{\neq}",
    "∞": r"\infty",
    "∅": r"\emptyset",
    "→": r"{\to}",
    "←": r"{\leftarrow}",
    "↑": r"{\uparrow}",
    "↓": r"{\downarrow}",
}
_SCRIPTS = {"<sub>": "_", "<super>": "^"}


def sign(character: str) -> str | None:
    """Return the mathematics for a character that text mode lacks, such as λ, < or ₂."""
    script = _SCRIPTS.get(unicodedata.decomposition(character).partition(" ")[0])
    if script is not None:
        return f"{{}}{script}{{{latex_words(unicodedata.normalize('NFKC', character))}}}"
    return _SIGNS.get(character)


def _runs(words: str) -> Iterator[tuple[bool, str]]:
    """Yield the stretches of mathematics (with True) and of text (with False)."""
    for is_text, run in groupby(words, key=lambda character: sign(character) is None):
        if is_text:
            yield False, "".join(_IN_TEXT.get(c, c if c.isprintable() else " ") for c in run)
        else:
            yield True, " ".join(filter(None, map(sign, run)))


def _unjoined(text: str) -> list[str]:
    """Cut text where TeX would join two characters into another, as it makes a dash of --."""
    return re.split(r"(?<=-)(?=-)|(?<=')(?=')|(?<=[‘!?])(?=‘)", text)


def escaped(words: str) -> str:
    """Write a user's text for LaTeX's text mode."""
    return "".join(
        f"${run}$" if is_sign else "{}".join(_unjoined(run)) for is_sign, run in _runs(words)
    )


def latex_words(words: str) -> str:
    r"""Write a user's text for LaTeX's math mode.

    Examples
    --------
    >>> print(latex_words("age <18"))
    \text{age }{<}\text{18}
    """
    return "".join(
        f"{{{run}}}" if is_sign and run[-1].isalpha() else run if is_sign else _boxed(run)
        for is_sign, run in _runs(words)
    )


def _boxed(text: str) -> str:
    return "".join(rf"\text{{{part}}}" for part in _unjoined(text))
