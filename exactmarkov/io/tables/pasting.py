"""What typing and pasting leave in a text, and no reader can see."""

import re
import unicodedata

_FENCE = re.compile(r"^[ \t]*```\w*[ \t]*$", re.MULTILINE)
_FULL_WIDTH = {
    ord(c) + 0xFEE0: c for c in map(chr, range(0x21, 0x7F)) if c.isalnum() or c in ".-/%"
}
_SPACES = dict.fromkeys(map(ord, "\u00a0\u2009\u202f\u3000"), " ")
_INVISIBLE = dict.fromkeys(map(ord, "\0\x1a\u00ad\u200b\u200e\u200f\u2060\ufeff"), "")


def tidied(text: str) -> str:
    """Give one spelling to characters that look alike, and blank a code fence. Lines stay put.

    Examples
    --------
    >>> tidied("０.５\\N{NO-BREAK SPACE}Cafe\\N{COMBINING ACUTE ACCENT}")
    '0.5 Café'
    """
    text = unicodedata.normalize("NFC", re.sub("\r\n?", "\n", text))
    text = text.translate(_FULL_WIDTH | _SPACES | _INVISIBLE)
    return _FENCE.sub("", text)
