"""Cutting text into its parts, outside all brackets."""

import re

from exactmarkov import limits

OPENING, CLOSING = "([{", ")]}"
EQUALS = r"(?<![<>!=])==?(?![=>])"
#: Space that is not part of an operator, as in "1 - p  p" and "1 -1", but not in "1 - p".
GAP = r"(?<![-+−–*/^·×=<>≤≥\s])\s+(?![-+−–]\s|[*/^·×=<>≤≥\s])"
WIDE_GAP = r"(?<!\s)(?:\t| \s)\s*"


def cut(text: str, separator: str) -> list[tuple[str, str]]:
    """Return each part of a text with the separator before it, outside all brackets."""
    parts, depth, start, before = [], 0, 0, ""
    for match in re.finditer(rf"[(\[{{]|[)\]}}]|(?P<cut>{separator})", text):
        if match["cut"] is None:
            depth += 1 if match[0] in OPENING else -1
            if depth > limits.NESTING:
                limits.require(depth, limits.NESTING, "the nesting of brackets")
        elif depth == 0:
            parts.append((before, text[start : match.start()].strip()))
            start, before = match.end(), match[0]
    return [*parts, (before, text[start:].strip())]


def split(text: str, separator: str = r"[,;\n]") -> list[str]:
    """Split at a pattern, outside all brackets.

    Examples
    --------
    >>> split("min(k, 2), 3"), split("1 - p  p", GAP), split("1 -1", GAP)
    (['min(k, 2)', '3'], ['1 - p', 'p'], ['1', '-1'])
    """
    return [part for _, part in cut(text, separator)]


def groups(text: str) -> list[tuple[int, int]]:
    """Return where each outermost bracket opens, and where it has closed.

    Examples
    --------
    >>> groups("2(a + (b)) [c]")
    [(1, 10), (11, 14)]
    """
    found, depth, start = [], 0, 0
    for match in re.finditer(r"[(\[{)\]}]", text):
        start = start if depth else match.start()
        depth += 1 if match[0] in OPENING else -1
        if depth < 0:
            break
        if depth == 0:
            found.append((start, match.end()))
    return found


def unbracketed(text: str) -> str | None:
    """Return what one pair of brackets around the whole text holds, or None."""
    text = text.strip()
    is_enclosed = text[:1] in OPENING and groups(text) == [(0, len(text))]
    return text[1:-1] if is_enclosed else None
