"""Rows of LaTeX mathematics, aligned at their first relation and broken to fit a page."""

import re
from collections.abc import Iterator

_PAGE = 64  # the width of a page, in characters of print
_TOKEN = re.compile(
    r"\\text\{(?:\\.|[^\\{}])*\}"  # words are never cut, whatever signs they hold
    r"|\\(?:left|right)(?![a-z])|\\(?:begin|end)\{[a-z*]+\}|\\[A-Za-z]+|\\.|.",
    re.DOTALL,
)
_SILENT = re.compile(
    r"\\(?:left|right|text|mathit|operatorname|begin|end|displaystyle)\b"
    r"(?:\{[a-z]+\}(?<=[sdyx]\}))?|[{}&]| "
)
_GROUP = r"\{((?:[^{}]|\{(?:[^{}]|\{(?:[^{}]|\{[^{}]*\})*\})*\})*)\}"


def width(latex: str) -> float:
    """Estimate the printed width of a formula, in characters."""
    if match := re.search(r"\\begin\{(cases|aligned)\}(.*)\\end\{\1\}", latex):
        inside = max(map(width, match[2].split(r"\\")))
        return inside + 3 + width(latex[: match.start()] + latex[match.end() :])
    if match := re.search(r"\\begin\{pmatrix\}(.*?)\\end\{pmatrix\}", latex):
        cells = [row.split("&") for row in match[1].split(r"\\")]
        inside = sum(2 + max(map(width, column)) for column in zip(*cells, strict=False))
        return inside + 2 + width(latex[: match.start()] + latex[match.end() :])
    if match := re.search(rf"\\(?:frac|binom){_GROUP}{_GROUP}", latex):
        inside = max(width(match[1]), width(match[2]))
        return inside + 0.6 + width(latex[: match.start()] + latex[match.end() :])
    if match := re.search(rf"\\text{_GROUP}", latex):
        return 0.9 * len(match[1]) + width(latex[: match.start()] + latex[match.end() :])
    if match := re.search(rf"[_^]{_GROUP}", latex):
        return 0.7 * width(match[1]) + width(latex[: match.start()] + latex[match.end() :])
    plain = re.sub(r"\\[A-Za-z]+", "x", _SILENT.sub("", latex))
    return len(plain) + 1.4 * len(re.findall(r"[-+=<>]", plain))


def _pieces(latex: str, marks: tuple[str, ...]) -> Iterator[str]:
    """Cut a formula before each of some signs that stands outside all brackets."""
    depth, start = 0, 0
    for match in _TOKEN.finditer(latex):
        token = match[0]
        depth += token in ("{", r"\left", "(") or token.startswith(r"\begin")
        depth -= token in ("}", r"\right", ")") or token.startswith(r"\end")
        if depth == 0 and token in marks and latex[match.start() - 1 : match.start()] == " ":
            yield latex[start : match.start()].strip()
            start = match.start()
    yield latex[start:].strip()


def _sides(row: str) -> tuple[str, list[str]]:
    head, *sides = _pieces(row, ("=",))
    return (head, sides) if sides and width(head) <= _PAGE / 2 else ("", [row])


def _broken(head: str, sides: list[str], room: float) -> list[str]:
    lines = [""]
    for side in sides:
        if lines[-1] and width(f"{lines[-1]} {side}") > room:
            lines.append("")
        for term in _pieces(side, ("+", "-", r"\quad")):
            if lines[-1] and width(f"{lines[-1]} {term}") > room:
                lines.append(r"\quad {}" if term[0] in "+-" else "")
            lines[-1] = f"{lines[-1]} {term}".strip()
    return [f"{head} &{lines[0]}".strip(), *(f"&{line}" for line in lines[1:])]


def aligned(rows: list[str], environment: str) -> str:
    """Set rows in an amsmath environment."""
    split = list(map(_sides, rows))
    room = _PAGE - max((width(head) for head, _ in split), default=0)
    body = " \\\\\n".join(f"  {line}" for row in split for line in _broken(*row, room))
    return f"\\begin{{{environment}}}\n{body}\n\\end{{{environment}}}"
